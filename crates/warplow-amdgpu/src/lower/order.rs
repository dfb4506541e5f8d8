//! Tells the scheduler which instructions may move, and past what. An instruction that is not released here stays where
//! it is.

use super::Lowerer;
use super::opcodes::{Meaning, Pseudo, Suffix, Suffixes};
use crate::code::{Instr, Kind, Order, Spaces};
use crate::counters::is_wait;
use crate::hooks::node;
use crate::space;
use warplow_amdgpu_isa::{Format, Op, Operand};
use warplow_codegen::{Alias, Node, Op as NodeOp};
use warplow_ir::{Effects, Flags, Ordering};

impl Lowerer<'_> {
    /// Makes one movable whole of the instructions from `first` on, which are those of the instruction at hand.
    pub(super) fn release_instrs(&mut self, first: usize, meaning: Meaning) {
        if first == self.code.instrs.len() {
            return;
        }
        let order = self.order(meaning);
        let alias =
            if self.dag[self.node].op.accesses_memory() { self.dag.mem(self.node).alias } else { Alias::default() };
        let is_apart = self.dag[self.node].flags.contains(Flags::APART_FROM_COPIES);
        let instrs = &mut self.code.instrs[first..];
        let is_plain = |operand: &Operand| {
            matches!(*operand, Operand::NONE | Operand::VCC) || matches!(meaning, Meaning::Pseudo(Pseudo::SetM0))
        };
        if order == Order::Fixed || !instrs.iter().all(|instr| instr.inst.dst.iter().all(is_plain)) {
            return;
        }
        // A constant may serve later instructions too, which should not have to wait for this one.
        let is_constant = |instr: &Instr| instr.kind == Kind::Copy && !instr.src[0].is_present();
        let is_alone = |instr: &Instr| is_constant(instr) && self.code.vregs[instr.dst[0].vreg(0)].tuple.len == 1;
        let constants = instrs.iter().take_while(|instr| is_alone(instr)).count();
        let constants = if constants != 0 && instrs.iter().any(|instr| instr.tied) { 0 } else { constants };
        for (index, instr) in instrs.iter_mut().enumerate() {
            (instr.order, instr.is_joined) = (if index < constants { Order::Free } else { order }, index > constants);
            instr.alias = alias;
            instr.is_apart_from_copies = is_apart && instr.kind == Kind::Machine;
        }
    }

    fn order(&self, meaning: Meaning) -> Order {
        use Pseudo::*;
        let data = &self.dag[self.node];
        let op = match meaning {
            Meaning::Pseudo(Jump | Branch | Return | Call | StackAllocate | StackSave | StackRestore) => {
                return Order::Fixed;
            }
            Meaning::Pseudo(ScheduleBarrier) if self.code.instrs.last().is_some_and(stops_all) => return Order::Fixed,
            Meaning::Pseudo(ScheduleBarrier | ScheduleGroup) => return Order::Free,
            Meaning::Pseudo(InlineAsm) => return self.asm.order,
            // Its reader is ordered likewise, so no other value of M0 comes between.
            Meaning::Pseudo(SetM0 | AsyncMark | AsyncWait) => return Order::Store(Spaces::ANY),
            Meaning::Real(_, suffixes) if suffixes.contains(Suffix::ToLds) => return Order::Store(Spaces::ANY),
            Meaning::Real(Op::DsLoadB64TrB4 | Op::DsLoadB96TrB6 | Op::DsLoadB64TrB8 | Op::DsLoadB64TrB16, _) => {
                return Order::Load(Spaces::LDS);
            }
            Meaning::Pseudo(Nothing | ReadCycles) => return Order::Fixed,
            Meaning::Pseudo(Fence) if data.flags.contains(Flags::SHARED_ONLY) => return Order::Store(Spaces::LDS),
            Meaning::Pseudo(Fence) => return Order::Store(Spaces::ANY),
            Meaning::Real(op, _) if is_wait(op) => return Order::Store(Spaces::ANY),
            Meaning::Real(Op::GlobalLoadTrB64 | Op::GlobalLoadTrB128, _) => return Order::Load(Spaces::GLOBAL),
            Meaning::Real(_, suffixes) if suffixes.contains(Suffixes::POLICY) => {
                return if data.effects == Effects::Reads {
                    Order::Load(Spaces::GLOBAL)
                } else {
                    Order::Store(Spaces::ANY)
                };
            }
            Meaning::Real(op, _) => self.isa.row(op),
            Meaning::Pseudo(_) => None,
        };
        let is_scalar = op.is_some_and(|row| !row.format.is_vector_alu() && row.format != Format::Ds);
        match data.effects {
            Effects::None => Order::Free,
            _ if data.op.accesses_memory() => self.access_order(),
            // What is pinned for the sake of the execution mask is safe, since nothing moves past a change of that.
            Effects::Pinned if !is_scalar && data.op == NodeOp::Target => Order::Free,
            Effects::Reads if data.op == NodeOp::Target && data.target_op == node::LOAD_ARGUMENTS => Order::Free,
            Effects::Reads => Order::Load(Spaces::ANY),
            _ => Order::Fixed,
        }
    }

    /// Which part of global memory an address lies in, going by the kernel argument that it is an offset from.
    fn global_object(&self, address: Node) -> Spaces {
        let base_of = |&sum: &Node| self.dag.matches(sum, NodeOp::Add).map(|[base, _]| base);
        let root = std::iter::successors(Some(address), base_of).take(8).last();
        let mut exclusive = self.lowering.pointers.iter().filter(|pointer| pointer.1).take(5);
        match exclusive.position(|pointer| Some(pointer.0) == root) {
            Some(index) => Spaces::from_bits_retain(Spaces::SHARED_ARGUMENTS.bits() << (1 + index)),
            None if self.lowering.pointers.iter().any(|pointer| Some(pointer.0) == root) => Spaces::SHARED_ARGUMENTS,
            None => Spaces::GLOBAL,
        }
    }

    fn access_order(&self) -> Order {
        let (data, mem) = (&self.dag[self.node], self.dag.mem(self.node));
        let spaces = match mem.space {
            space::GLOBAL | space::CONSTANT => self.global_object(self.dag.operands(self.node)[0]),
            space::BUFFER_FAT | space::BUFFER_STRIDED => Spaces::GLOBAL,
            space::LDS => Spaces::LDS,
            space::PRIVATE => Spaces::SCRATCH,
            _ => Spaces::ANY,
        };
        match data.op {
            _ if mem.access.ordering != Ordering::NotAtomic || data.flags.contains(Flags::VOLATILE) => {
                Order::Store(Spaces::ANY)
            }
            NodeOp::Load if mem.space == space::CONSTANT || data.flags.contains(Flags::INVARIANT) => Order::Free,
            NodeOp::Load => Order::Load(spaces),
            _ => Order::Store(spaces),
        }
    }
}

fn stops_all(barrier: &Instr) -> bool {
    matches!(barrier.kind, Kind::Barrier(passing) if passing.is_empty())
}

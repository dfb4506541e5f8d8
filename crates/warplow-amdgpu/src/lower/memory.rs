//! The memory model of AMDGPUUsage: the cache policy of each access, and the waits and cache operations that order it.

use super::{Lowerer, Value, Word, Words};
use crate::code::{Async, Instr, Kind, blank, instruction};
use crate::intrinsics::{ASYNC_POLICY, VOLATILE_POLICY};
use crate::processor::{CacheControl, Features};
use crate::space;
use warplow_amdgpu_isa::{self as isa, Inst, Op, Operand, Traits, Waitcnt};
use warplow_codegen::Op as NodeOp;
use warplow_ir::{Flags, Ordering, Scope};

fn releases(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Release | Ordering::AcqRel | Ordering::SeqCst)
}

fn acquires(ordering: Ordering) -> bool {
    matches!(ordering, Ordering::Acquire | Ordering::AcqRel | Ordering::SeqCst)
}

/// How [`CacheControl::Scopes`] names a scope in a load, a store or a cache operation.
fn scope_bits(scope: Scope) -> isa::Flags {
    match scope {
        Scope::Thread | Scope::Wave => isa::Flags::empty(),
        Scope::Block => isa::Flags::GLC,
        Scope::Cluster | Scope::Device => isa::Flags::SC1,
        Scope::System => isa::Flags::GLC | isa::Flags::SC1,
    }
}

impl Lowerer<'_> {
    pub(super) fn access(&mut self, mut instr: Instr) -> Words {
        let (data, mem) = (&self.dag[self.node], self.dag.mem(self.node));
        // Only these take the bits of `volatile` and `nontemporal`. Other atomics go by their scope alone.
        let is_plain = mem.space == space::PRIVATE || mem.access.ordering == Ordering::Unordered;
        let ordering = if is_plain { Ordering::NotAtomic } else { mem.access.ordering };
        // No thread outside the group can see its LDS.
        let scope = if mem.space == space::LDS { mem.access.scope.min(Scope::Block) } else { mem.access.scope };
        let is_volatile = data.flags.contains(Flags::VOLATILE) && ordering == Ordering::NotAtomic;
        let is_cached = self.isa.row(instr.inst.op).is_some_and(|row| row.format.is_vector_memory());
        if is_cached {
            instr.inst.flags |=
                self.cache_policy(data.op, data.flags, (ordering != Ordering::NotAtomic).then_some(scope));
            match data.op {
                NodeOp::Load | NodeOp::Store => {}
                _ if data.uses == 0 => super::resources::discard_result(&mut instr),
                _ => instr.inst.flags |= isa::Flags::GLC,
            }
        }

        match data.op {
            NodeOp::Load if ordering == Ordering::SeqCst => self.wait_for_memory(scope),
            _ if releases(ordering) => self.release(scope),
            _ => {}
        }
        let words = self.issue(instr);
        if acquires(ordering) && data.op != NodeOp::Store {
            self.acquire(scope);
        } else if is_volatile && is_cached {
            self.wait_for_memory(Scope::System);
        }
        words
    }

    /// A buffer intrinsic, whose last operand is its cache policy. An atomic goes past the caches, volatile or not.
    pub(super) fn buffer_access(&mut self, mut instr: Instr, operands: &[Value]) -> Words {
        let is_volatile = matches!(operands.last().map(|policy| policy.words[0]), Some(Word::Constant(bits)) if u64::from(bits) & VOLATILE_POLICY != 0);
        let Some(row) = self.isa.row(instr.inst.op).filter(|row| is_volatile && !row.traits.contains(Traits::ATOMIC))
        else {
            return self.issue(instr);
        };
        let op = if row.traits.contains(Traits::LOAD) { NodeOp::Load } else { NodeOp::Store };
        instr.inst.flags |= self.cache_policy(op, Flags::VOLATILE, None);
        let words = self.issue(instr);
        self.wait_for_memory(Scope::System);
        words
    }

    /// A buffer load has a flag for that, where a global one has an opcode.
    pub(super) fn load_into_lds(&mut self, mut instr: Instr, operands: &[Value]) -> Words {
        instr.inst.flags.set(isa::Flags::LDS, std::mem::take(&mut instr.dst[0]).is_present());
        if operands.last().is_some_and(|policy| u64::from(policy.as_number()) & ASYNC_POLICY != 0) {
            self.push(Instr::new(Kind::Async(Async::Load), Op::SNop));
        }
        self.buffer_access(instr, operands)
    }

    fn cache_policy(&self, op: NodeOp, flags: Flags, atomic: Option<Scope>) -> isa::Flags {
        use isa::Flags as Bits;
        let (is_load, is_update) = (op == NodeOp::Load, !matches!(op, NodeOp::Load | NodeOp::Store));
        let glc_if = |holds: bool| if holds { Bits::GLC } else { Bits::empty() };
        match (self.config.processor.cache_control, atomic) {
            (CacheControl::Scopes, Some(Scope::System)) if is_update => Bits::SC1,
            _ if is_update => Bits::empty(),
            (CacheControl::Scopes, Some(scope)) => scope_bits(scope),
            (CacheControl::Scopes, None) if flags.contains(Flags::VOLATILE) => scope_bits(Scope::System),
            (CacheControl::Scopes, None) if flags.contains(Flags::NONTEMPORAL) => Bits::SLC,
            (CacheControl::Levels, Some(scope)) => glc_if(is_load && self.spans_caches(scope)),
            (CacheControl::Levels, None) if flags.contains(Flags::VOLATILE) => Bits::DLC | glc_if(is_load),
            (CacheControl::Levels, None) if flags.contains(Flags::NONTEMPORAL) => {
                Bits::SLC | Bits::DLC | glc_if(!is_load)
            }
            (CacheControl::Scopes | CacheControl::Levels, None) => Bits::empty(),
        }
    }

    /// Whether the threads of a scope may have different first-level caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Block || (scope == Scope::Block && self.config.spans_two_units())
    }

    pub(super) fn fence(&mut self) -> Words {
        let access = self.dag.mem(self.node).access;
        if self.dag[self.node].flags.contains(Flags::SHARED_ONLY) {
            if access.scope >= Scope::Block {
                self.wait_for(Waitcnt { lgkm: 0, ..Waitcnt::none(self.isa) });
            }
            if releases(access.ordering) {
                self.wait_for_loads_into_lds(access.scope);
            }
            return Words::new();
        }
        if releases(access.ordering) {
            self.release(access.scope);
        }
        if acquires(access.ordering) {
            self.acquire(access.scope);
        }
        Words::new()
    }

    /// Waits until this wave's accesses have reached what the scope's threads share.
    fn wait_for_memory(&mut self, scope: Scope) {
        if scope < Scope::Block {
            return;
        }
        let nothing = Waitcnt::none(self.isa);
        let keeps_order = match self.config.processor.cache_control {
            CacheControl::Scopes => scope == Scope::Block,
            CacheControl::Levels => false,
        };
        self.wait_for(Waitcnt { lgkm: 0, vm: if keeps_order { nothing.vm } else { 0 }, ..nothing });
        if self.config.has(Features::STORE_COUNTER) {
            self.push_inst(instruction(Op::SWaitcntVscnt, &[], &[Operand::NULL]));
        }
    }

    fn wait_for(&mut self, counts: Waitcnt) {
        self.push_inst(Inst { imm: counts.to_imm(self.isa), ..blank(Op::SWaitcnt) });
    }

    /// They write LDS, but count as accesses to memory.
    fn wait_for_loads_into_lds(&mut self, scope: Scope) {
        if self.lowering.loads_into_lds && scope >= Scope::Block {
            self.wait_for(Waitcnt { vm: 0, ..Waitcnt::none(self.isa) });
        }
    }

    fn release(&mut self, scope: Scope) {
        self.wait_for_loads_into_lds(scope);
        match self.config.processor.cache_control {
            CacheControl::Scopes if scope > Scope::Block => {
                self.push_inst(Inst { flags: scope_bits(scope), ..blank(Op::BufferWbl2) })
            }
            CacheControl::Scopes | CacheControl::Levels => {}
        }
        self.wait_for_memory(scope);
    }

    fn acquire(&mut self, scope: Scope) {
        self.wait_for_memory(scope);
        match self.config.processor.cache_control {
            _ if !self.spans_caches(scope) => {}
            CacheControl::Scopes => self.push_inst(Inst { flags: scope_bits(scope), ..blank(Op::BufferInv) }),
            CacheControl::Levels => {
                if scope > Scope::Block {
                    self.push_inst(blank(Op::BufferGl1Inv));
                }
                self.push_inst(blank(Op::BufferGl0Inv));
            }
        }
    }
}

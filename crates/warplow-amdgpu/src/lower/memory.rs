//! The memory model of AMDGPUUsage: the cache policy of each access, and the waits and cache operations that order it.

use super::{Lowerer, Value, Word, Words};
use crate::code::{Async, Instr, Kind, blank};
use crate::counters::{Counter, Wait};
use crate::intrinsics::{ASYNC_POLICY, VOLATILE_POLICY};
use crate::processor::{CacheControl, Errata};
use crate::space;
use warplow_amdgpu_isa::{self as isa, Inst, Op, Traits};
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
        if data.op == NodeOp::Store && ordering == Ordering::NotAtomic {
            self.wait_before_system_store(&instr);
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
        let op = match self.isa.row(instr.inst.op).map(|row| row.traits) {
            Some(traits) if traits.contains(Traits::LOAD) => NodeOp::Load,
            Some(traits) if traits.contains(Traits::STORE) => NodeOp::Store,
            _ => return self.issue(instr),
        };
        if is_volatile {
            instr.inst.flags |= self.cache_policy(op, Flags::VOLATILE, None);
        }
        if op == NodeOp::Store {
            self.wait_before_system_store(&instr);
        }
        let words = self.issue(instr);
        if is_volatile {
            self.wait_for_memory(Scope::System);
        }
        words
    }

    fn wait_before_system_store(&mut self, store: &Instr) {
        if self.config.has(Errata::SYSTEM_STORE) && store.inst.flags.contains(isa::Flags::SCOPE_SYS) {
            self.wait_for(&[Counter::Load, Counter::Store, Counter::Sample, Counter::Ray, Counter::Scalar]);
        }
    }

    /// A buffer load has a flag for that, where a global one may have an opcode.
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
        let bits_if = |holds: bool, bits: Bits| if holds { bits } else { Bits::empty() };
        let (is_volatile, is_streamed) = (flags.contains(Flags::VOLATILE), flags.contains(Flags::NONTEMPORAL));
        match (self.config.processor.cache_control, atomic) {
            (CacheControl::Hints, Some(scope)) => self.scope_field(scope),
            (CacheControl::Scopes, Some(Scope::System)) if is_update => Bits::SC1,
            _ if is_update => Bits::empty(),
            (CacheControl::Hints, None) => bits_if(is_volatile, Bits::SCOPE_SYS) | bits_if(is_streamed, Bits::GLC),
            (CacheControl::Scopes, Some(scope)) => scope_bits(scope),
            (CacheControl::Scopes, None) if is_volatile => scope_bits(Scope::System),
            (CacheControl::Scopes, None) => bits_if(is_streamed, Bits::SLC),
            (CacheControl::Levels { dlc_passes_second: true }, Some(scope)) if is_load && scope > Scope::Block => {
                Bits::GLC | Bits::DLC
            }
            (_, Some(scope)) => bits_if(is_load && self.spans_caches(scope), Bits::GLC),
            (CacheControl::FirstLevel, None) if is_volatile => bits_if(is_load, Bits::GLC),
            (CacheControl::FirstLevel, None) => bits_if(is_streamed, Bits::GLC | Bits::SLC),
            (CacheControl::Levels { dlc_passes_second }, None) if is_volatile => {
                bits_if(is_load, Bits::GLC) | bits_if(is_load || !dlc_passes_second, Bits::DLC)
            }
            (CacheControl::Levels { dlc_passes_second }, None) => {
                bits_if(is_streamed, Bits::SLC | bits_if(!is_load, Bits::GLC) | bits_if(!dlc_passes_second, Bits::DLC))
            }
        }
    }

    /// How [`CacheControl::Hints`] names a scope.
    fn scope_field(&self, scope: Scope) -> isa::Flags {
        match scope {
            _ if !self.spans_caches(scope) => isa::Flags::empty(),
            Scope::System => isa::Flags::SCOPE_SYS,
            Scope::Cluster | Scope::Device => isa::Flags::SCOPE_DEV,
            _ => isa::Flags::SCOPE_SE,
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
                self.wait_for(&[Counter::Lds]);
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
        match self.config.processor.cache_control {
            _ if scope < Scope::Block => {}
            // One compute unit keeps its accesses in order.
            CacheControl::FirstLevel | CacheControl::Scopes if scope == Scope::Block => self.wait_for(&[Counter::Lds]),
            _ => self.wait_for(&[Counter::Lds, Counter::Load, Counter::Store, Counter::Sample]),
        }
    }

    fn wait_for(&mut self, counters: &[Counter]) {
        Wait::until_done(self.isa, counters).instructions(self.isa).for_each(|wait| self.push_inst(wait));
    }

    /// They write LDS, but count as accesses to memory.
    fn wait_for_loads_into_lds(&mut self, scope: Scope) {
        if self.lowering.loads_into_lds && scope >= Scope::Block {
            self.wait_for(&[Counter::Load]);
        }
    }

    fn release(&mut self, scope: Scope) {
        self.wait_for_loads_into_lds(scope);
        match self.config.processor.cache_control {
            CacheControl::Scopes if scope > Scope::Block => {
                self.push_inst(Inst { flags: scope_bits(scope), ..blank(Op::BufferWbl2) })
            }
            CacheControl::FirstLevel if scope == Scope::System => self.push_inst(blank(Op::BufferWbl2)),
            CacheControl::Hints if scope == Scope::System => {
                self.push_inst(Inst { flags: self.scope_field(scope), ..blank(Op::GlobalWb) })
            }
            _ => {}
        }
        self.wait_for_memory(scope);
    }

    fn acquire(&mut self, scope: Scope) {
        self.wait_for_memory(scope);
        match self.config.processor.cache_control {
            _ if !self.spans_caches(scope) => {}
            CacheControl::Scopes => self.push_inst(Inst { flags: scope_bits(scope), ..blank(Op::BufferInv) }),
            CacheControl::Hints => self.push_inst(Inst { flags: self.scope_field(scope), ..blank(Op::GlobalInv) }),
            CacheControl::FirstLevel => {
                if scope == Scope::System {
                    self.push_inst(blank(Op::BufferInvl2));
                }
                self.push_inst(blank(Op::BufferWbinvl1Vol));
            }
            CacheControl::Levels { .. } => {
                if scope > Scope::Block {
                    self.push_inst(blank(Op::BufferGl1Inv));
                }
                self.push_inst(blank(Op::BufferGl0Inv));
            }
        }
    }
}

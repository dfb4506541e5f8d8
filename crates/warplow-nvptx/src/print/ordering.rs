//! The ordering, scope and volatility of memory accesses.
//!
//! PTX has no sequentially consistent accesses: one is a fence followed by an acquire, or for a store a release.
//! `ptxas` removes and merges loads and stores unless they are `.volatile`, which excludes an ordering and means a
//! relaxed access of system scope. So a volatile one gets its ordering from fences. An `atom` is never removed.

use super::function::FunctionPrinter;
use crate::space;
use warplow_codegen::{Node, Op};
use warplow_ir::{Flags, Ordering, Scope};

impl FunctionPrinter<'_> {
    fn scope(&self, node: Node) -> &'static str {
        match self.dag.mem(node).access.scope {
            Scope::Thread | Scope::Wave | Scope::Block => ".cta",
            Scope::Cluster if self.target.config.processor.sm >= 90 => ".cluster",
            Scope::Cluster | Scope::Device => ".gpu",
            Scope::System => ".sys",
        }
    }

    /// The ordering, as far as other threads can tell.
    #[inline]
    fn ordering(&self, node: Node) -> Ordering {
        let mem = self.dag.mem(node);
        match mem.access.ordering {
            ordering if ordering == Ordering::NotAtomic || !space::is_shared_among_threads(mem.space) => {
                Ordering::NotAtomic
            }
            _ if mem.access.scope == Scope::Thread => Ordering::Monotonic,
            ordering => ordering,
        }
    }

    fn is_volatile(&self, node: Node) -> bool {
        let data = &self.dag[node];
        data.flags.contains(Flags::VOLATILE)
            && matches!(data.op, Op::Load | Op::Store)
            && space::is_shared_among_threads(self.dag.mem(node).space)
    }

    pub(super) fn fence(&mut self, node: Node) {
        let (ordering, scope) = (self.ordering(node), self.scope(node));
        if ordering != Ordering::Monotonic {
            put!(
                &mut self.ahead,
                "\tfence.",
                if ordering == Ordering::SeqCst { "sc" } else { "acq_rel" },
                scope,
                ";\n"
            );
        }
    }

    #[inline]
    pub(super) fn leading_fence(&mut self, node: Node) {
        match self.ordering(node) {
            Ordering::SeqCst => self.fence(node),
            Ordering::Release if self.is_volatile(node) => self.fence(node),
            _ => {}
        }
    }

    #[inline]
    pub(super) fn trailing_fence(&mut self, node: Node) {
        if matches!(self.ordering(node), Ordering::Acquire | Ordering::SeqCst) && self.is_volatile(node) {
            let scope = self.scope(node);
            put!(&mut self.body, ";\n\tfence.acq_rel", scope);
        }
    }

    /// The qualifiers between an instruction's name and its type.
    pub(super) fn access(&mut self, node: Node) {
        let (data, space) = (&self.dag[node], self.dag.mem(node).space);
        let (semantics, scope) = match self.ordering(node) {
            _ if self.is_volatile(node) => (".volatile", ""),
            Ordering::NotAtomic => ("", ""),
            Ordering::Unordered | Ordering::Monotonic => (".relaxed", self.scope(node)),
            Ordering::SeqCst if data.op == Op::Store => (".release", self.scope(node)),
            Ordering::Acquire | Ordering::SeqCst => (".acquire", self.scope(node)),
            Ordering::Release => (".release", self.scope(node)),
            Ordering::AcqRel => (".acq_rel", self.scope(node)),
        };
        if !semantics.is_empty() {
            put!(&mut self.body, semantics, scope);
        }
        if data.op != Op::Load && (space == space::CONST || (space == space::PARAM && data.op != Op::Store)) {
            self.fail(node, format!("address space {space} cannot be written"));
        }
        self.space(node, space);
        if data.flags.contains(Flags::INVARIANT)
            && data.op == Op::Load
            && space == space::GLOBAL
            && semantics.is_empty()
        {
            put!(&mut self.body, ".nc");
        }
    }
}

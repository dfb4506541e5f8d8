//! The accesses that read a resource from scalar registers.

use super::Lowerer;
use super::opcodes::{Suffix, Suffixes};
use crate::code::Instr;
use crate::flow::Level;
use std::ops::Range;
use warplow_amdgpu_isa::{Flags, Format, Inst, Op};
use warplow_codegen::Node;

impl Lowerer<'_> {
    /// If the resource or the scalar offset of the instruction at hand may differ between lanes, where they stand among
    /// its `count` operands.
    #[inline]
    pub(super) fn divergent_resource(&self, op: Op, suffixes: Suffixes, count: usize) -> Option<Range<usize>> {
        self.isa.row(op).filter(|row| row.format == Format::Mubuf && row.src[Inst::ADDRESS].is_present())?;
        let operands = self.dag.operands(self.node);
        let diverges = |&node: &Node| self.flow.level_at(self.dag, node, self.here) == Level::Divergent;
        if suffixes.contains(Suffix::Policy) || suffixes.contains(Suffix::ToLds) {
            return [operands[0], operands[1], operands[3]].iter().any(diverges).then(|| count - 5..count - 2);
        }
        self.dag.operands(operands[0])[..4].iter().any(diverges).then(|| count - 6..count - 2)
    }
}

/// Makes an atomic that returns the old value over its data one that returns nothing.
pub(super) fn discard_result(instr: &mut Instr) {
    let result = std::mem::take(&mut instr.dst[0]);
    if std::mem::take(&mut instr.tied) {
        instr.src[Inst::DATA] = result;
        instr.inst.flags -= Flags::GLC;
    }
}

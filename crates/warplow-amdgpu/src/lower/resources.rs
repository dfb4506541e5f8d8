//! The accesses that read a resource from scalar registers.

use super::opcodes::{Suffix, Suffixes};
use super::operands::cache_policy;
use super::{Lowerer, Value, Word, Words};
use crate::code::{Bank, Instr, Kind};
use crate::flow::Level;
use std::ops::Range;
use warplow_amdgpu_isa::{Extension, Flags, Format, ImageModes, Inst, Op, Traits};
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

    /// The same for the resource and the sampler of an image instruction.
    pub(super) fn divergent_image(&self, index: usize) -> Option<Range<usize>> {
        let (row, operands) = (self.isa.row(self.lowering.images[index].op)?, self.dag.operands(self.node));
        let end = operands.len() - 1;
        let scalars = end - usize::from(row.src[Inst::BASE].dwords + row.src[Inst::OFFSET].dwords)..end;
        let diverges = |&node: &Node| self.flow.level_at(self.dag, node, self.here) == Level::Divergent;
        operands[scalars.clone()].iter().any(diverges).then_some(scalars)
    }

    pub(super) fn image(&mut self, index: usize, operands: &[Value]) -> Words {
        let inst = self.lowering.images[index];
        let access = |this: &mut Self, operands: &[Value]| this.image_access(inst, operands).unwrap_or_default();
        match self.divergent_image(index) {
            Some(scalars) => self.for_each_resource(operands, scalars, access),
            None => access(self, operands),
        }
    }

    fn image_access(&mut self, inst: Inst, operands: &[Value]) -> Option<Words> {
        let (row, Extension::Image(image)) = (self.isa.row(inst.op)?, inst.extension) else { return None };
        let is_atomic = row.traits.contains(Traits::ATOMIC);
        let words: Vec<Word> = operands.iter().flat_map(|value| self.plain(value)).collect();
        let (mut instr, mut rest) = (Instr { inst, ..Instr::new(Kind::Machine, inst.op) }, &words[..]);
        instr.inst.flags |= cache_policy(self.isa, row, operands.last()?.as_number());
        if row.dst[0].is_present() {
            instr.dst[0] = self.code.temp(Bank::Vector, row.dst_dwords(&inst, 0).into());
        }
        for (index, bank) in [
            (Inst::DATA, Bank::Vector),
            (Inst::ADDRESS, Bank::Vector),
            (Inst::BASE, Bank::Scalar),
            (Inst::OFFSET, Bank::Scalar),
        ] {
            match rest.split_off(..usize::from(row.src_dwords(&inst, index)))? {
                [] => {}
                // It returns the old value over its data.
                data if index == Inst::DATA && is_atomic => _ = self.copy_into(instr.dst[0], data),
                words => instr.src[index] = self.tuple(words, bank),
            }
        }
        // A fetch that fails leaves the data as it was, and one that does not may leave the status.
        let reports = image.modes.contains(ImageModes::TFE);
        if reports {
            self.copy_into(instr.dst[0], &[Word::Constant(0); 5]);
        }
        instr.tied = is_atomic || reports;
        instr.inst.flags |= if is_atomic { Flags::GLC } else { Flags::empty() };
        Some(self.buffer_access(instr, operands))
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

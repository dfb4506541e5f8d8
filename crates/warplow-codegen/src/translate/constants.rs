//! Constants that have no operands.

use super::FunctionTranslator;
use crate::Nodes;
use smallvec::smallvec;
use warplow_ir::{Inst, Op};

impl FunctionTranslator<'_, '_> {
    pub(super) fn constant(&mut self, inst: &Inst) -> Nodes {
        let b = &mut *self.b;
        let parts = b.parts(inst.ty);
        match inst.op {
            Op::Bits(bits) => smallvec![b.constant(parts[0].vt, bits)],
            Op::Zero => parts.iter().map(|part| b.constant(part.vt, 0)).collect(),
            Op::Bytes(span) => {
                let image = &self.body.values.bytes[span.range()];
                let word = |offset: u64, bits: u32| {
                    let bytes = image.iter().skip(offset as usize / 8).take(bits.div_ceil(8) as usize);
                    bytes.rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
                };
                parts.iter().map(|part| b.constant(part.vt, word(part.offset, part.bits))).collect()
            }
            Op::Global(global) => {
                let target = b.target;
                smallvec![target.global_address(b, global, inst.ty.address_space().unwrap_or(0))]
            }
            _ => b.undefined(inst.ty),
        }
    }
}

//! Fat pointers: a 32-bit offset in the low bits, a resource in the high 128, and in some an index between.
//!
//! Arithmetic changes only the first part, so most operations need nothing special. These are the others.

use super::FunctionTranslator;
use crate::parts::is_fat;
use crate::{Extension, Nodes, Op, Scalar};
use cranelift_entity::EntityRef;
use warplow_ir::{self as ir, CastOp, Type, Value};

const RESOURCE_BITS: u32 = 128;

impl FunctionTranslator<'_, '_> {
    pub(super) fn cast_fat_pointer(&mut self, op: CastOp, to: Type, operand: Value) -> Nodes {
        let (from, types) = (self.ty(operand), &self.b.module.types);
        let (from_bits, bits) = (types.scalar_bits(from), types.scalar_bits(to));
        let is_null = matches!(self.body.values[operand].op, ir::Op::Bits(0) | ir::Op::Zero | ir::Op::Undef);
        let adds_offset = op == CastOp::AddrSpaceCast && from_bits == RESOURCE_BITS;
        if op == CastOp::AddrSpaceCast && !adds_offset && !is_null {
            let [from, space] = [from, to].map(|ty| ty.address_space().unwrap_or(0));
            return self.refuse(to, format!("a pointer cannot be cast from address space {from} to {space}"));
        }
        self.map_lanes(to, &[operand], |b, [x]| {
            let integer = Scalar { words: b.bitcast(&x.words, from.scalar(), Type::int(from_bits)), bits: from_bits };
            if adds_offset {
                let zeros = std::iter::repeat_n(b.int(32, 0).low(), (bits - RESOURCE_BITS) as usize / 32);
                let resource = b.bitcast(&x.words, from.scalar(), Type::I32.with_lanes(4));
                return Scalar { words: zeros.chain(resource).collect(), bits };
            }
            let resized = b.resize(&integer, bits, Extension::Zero);
            Scalar { words: b.bitcast(&resized.words, Type::int(bits), to.scalar()), bits }
        })
    }

    pub(super) fn mask_fat_pointers(&mut self, ty: Type, operands: &[Value]) -> Nodes {
        self.map_lanes(ty, operands, |b, [pointer, mask]| {
            let (mut masked, mask) = (pointer.clone(), b.resize(mask, 32, Extension::Zero).low());
            masked.words[0] = build!(b, And {pointer.low()} mask);
            masked
        })
    }

    /// As integers. The words that both share drop out, which mostly leaves the offsets.
    pub(super) fn compare_fat_pointers(&mut self, op: Op, ty: Type, operands: &[Value]) -> Nodes {
        let unsigned = match op {
            Op::Sgt => Op::Ugt,
            Op::Sge => Op::Uge,
            Op::Slt => Op::Ult,
            Op::Sle => Op::Ule,
            _ => op,
        };
        self.map_lanes(ty, operands, |b, [x, y]| {
            let mut holds = build!(b, {unsigned} {x.low()} {y.low()});
            for index in (1..x.words.len()).filter(|&index| x.words[index] != y.words[index]) {
                let (left, right) = (x.words[index], y.words[index]);
                let order = if index + 1 == x.words.len() { op } else { unsigned };
                holds = build!(b, Select (Eq left right) holds {build!(b, {order} left right)});
            }
            Scalar::new(holds, 1)
        })
    }

    /// Gives a phi the resource of the one pointer that all its values step from, if there is one. That stays uniform
    /// where a phi of it would not.
    pub(super) fn keep_resource(&mut self, phi: Value) {
        const MOST_VISITED: usize = 64;
        if !is_fat(&self.b.module.types, self.ty(phi)) || self.ty(phi).is_vector() {
            return;
        }
        let (values, mut seen, mut root) = (&self.body.values, vec![phi], None);
        let mut next = 0;
        while let Some(&value) = seen.get(next) {
            next += 1;
            let sources = match values[value].op {
                ir::Op::Phi(_) => values.operands(value),
                ir::Op::Select => &values.operands(value)[1..],
                ir::Op::PtrAdd { .. } => &values.operands(value)[..1],
                _ if root.replace(value).is_some() => return,
                _ => &[],
            };
            if seen.len() + sources.len() > MOST_VISITED {
                return;
            }
            for source in sources {
                if !seen.contains(source) {
                    seen.push(*source);
                }
            }
        }
        if let Some((root, own)) =
            root.and_then(|root| self.tables.parts[root.index()]).zip(self.tables.parts[phi.index()])
        {
            self.tables.pool.copy_within(root.range().start + 1..root.range().end, own.start as usize + 1);
        }
    }
}

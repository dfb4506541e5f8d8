//! The known bits of an integer, from the few instructions that it is computed by.

use crate::analysis::evaluate::analysed_bits;
use crate::edit::editor::Editor;
use warplow_ir::{BinaryOp, CastOp, Op, Value};
use warplow_rules::{Known, Operands, low, operation};

const MAX_DEPTH: u32 = 4;

struct Inst<'s, 'a> {
    f: &'s Editor<'a>,
    value: Value,
    depth: u32,
}

impl Operands for Inst<'_, '_> {
    fn known(&self, index: usize) -> Known {
        known_bits(self.f, self.f.operand(self.value, index), self.depth - 1)
    }

    fn amount(&self) -> Option<u64> {
        self.f.constant_operand(self.value, 1)
    }

    fn source_width(&self) -> u64 {
        self.f.types.scalar_bits(self.f[self.f.operand(self.value, 0)].ty).into()
    }
}

/// How many low bits of an integer are known to be zero.
pub(crate) fn trailing_zeros(f: &Editor, value: Value) -> u32 {
    known_bits(f, value, MAX_DEPTH).zeros.trailing_ones()
}

pub(crate) fn of(f: &Editor, value: Value) -> Known {
    known_bits(f, value, MAX_DEPTH + 2)
}

/// It follows only the operations that addresses are made of.
fn known_bits(f: &Editor, value: Value, depth: u32) -> Known {
    use {BinaryOp::*, CastOp::*};
    let Some(width) = analysed_bits(f[value].ty).map(u64::from) else { return Known::nothing() };
    match f[value].op {
        Op::Bits(bits) => Known::constant(bits, width),
        _ if depth == 0 => Known::nothing(),
        Op::Cast(_) if analysed_bits(f[f.operand(value, 0)].ty).is_none() => Known::nothing(),
        op @ (Op::Binary(Shl | LShr | Mul | And | Add | Sub | Or | Xor) | Op::Cast(ZExt | SExt | Trunc)) => {
            operation(op).map_or(Known::nothing(), |op| Known::of(op, width, &Inst { f, value, depth }))
        }
        Op::Select if (1..3).all(|arm| f.is_constant(f.operand(value, arm))) => {
            let [yes, no] = [1, 2].map(|arm| known_bits(f, f.operand(value, arm), 0));
            Known { zeros: yes.zeros & no.zeros, ..Known::nothing() }.within(width)
        }
        Op::Phi(blocks) if blocks.len == 2 => {
            let entry = |index| zeros_of_phi_entry(f, value, f.operand(value, index));
            Known { zeros: low(u64::from(entry(0).min(entry(1)))), ..Known::nothing() }.within(width)
        }
        _ => Known::nothing(),
    }
}

/// Knows constants, and counters that advance by a constant.
fn zeros_of_phi_entry(f: &Editor, phi: Value, entry: Value) -> u32 {
    let is_step = f[entry].op == Op::Binary(BinaryOp::Add) && f.operand(entry, 0) == phi;
    f.body.values.as_bits(if is_step { f.operand(entry, 1) } else { entry }).map_or(0, u64::trailing_zeros)
}

//! Expansions of integer operations on one word.

use crate::{Builder, Node, Op, Vt};

impl Builder<'_> {
    pub(super) fn expand_word(&mut self, op: Op, vt: Vt, operands: &[Node]) -> Option<Node> {
        let (b, last_bit) = (self, vt.bits().saturating_sub(1));
        Some(match (op, operands) {
            (Op::SMin, &[x, y]) => build!(b, Select (Slt x y) x y),
            (Op::SMax, &[x, y]) => build!(b, Select (Sgt x y) x y),
            (Op::UMin, &[x, y]) => build!(b, Select (Ult x y) x y),
            (Op::UMax, &[x, y]) => build!(b, Select (Ugt x y) x y),
            (Op::Abs, &[x]) => build!(b, SMax x (Sub 0 x)),
            (Op::URem, &[x, y]) => build!(b, Sub x (Mul (UDiv x y) y)),
            (Op::SRem, &[x, y]) => build!(b, Sub x (Mul (SDiv x y) y)),
            (Op::Cttz, &[x]) => build!(b, Ctlz (BitReverse x)),
            (Op::BSwap | Op::BitReverse, &[x]) if vt == Vt::I64 => {
                build!(b, Pack ({op} (High x)) ({op} (Trunc: {Vt::I32} x)))
            }
            // The shift the other way is done in two steps, so that it never reaches the width.
            (Op::FShl, &[high, low, by]) => {
                build!(b, Or (Shl high (And by last_bit)) (LShr (LShr low 1) (And (Xor by last_bit) last_bit)))
            }
            (Op::FShr, &[high, low, by]) => {
                build!(b, Or (LShr low (And by last_bit)) (Shl (Shl high 1) (And (Xor by last_bit) last_bit)))
            }
            (Op::ZExt | Op::SExt, &[flag]) if b.vt(flag) == Vt::I1 => {
                build!(b, Select: vt flag {if op == Op::SExt { -1 } else { 1 }} 0)
            }
            _ => return None,
        })
    }
}

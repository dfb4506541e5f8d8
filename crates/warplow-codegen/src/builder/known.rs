//! Known bits. Each integer node gets them once, from its operands, when it is made.

use crate::dag::{low_mask, sign_extend};
use crate::{Dag, Node, Op, Vt};

pub fn leading_zeros(zeros: u64, vt: Vt) -> u32 {
    (zeros << (64 - vt.bits().clamp(1, 64))).leading_ones()
}

/// The bits that are zero, and how many of the highest are equal.
#[inline(always)]
pub fn known_bits(dag: &Dag, op: Op, vt: Vt, operands: &[Node], imm: u64) -> (u64, u8) {
    if !matches!(vt, Vt::I16 | Vt::I32 | Vt::I64) {
        return (0, 1);
    }
    let width = vt.bits();
    let zeros = |index: usize| dag[operands[index]].zeros;
    let signs = |index: usize| u32::from(dag[operands[index]].sign_bits);
    let source = || dag[operands[0]].vt;
    // How many bits an operand needs as an unsigned number.
    let length = |index: usize| width - leading_zeros(zeros(index), vt);
    let trailing = |index: usize| zeros(index).trailing_ones();
    let amount = || dag.as_constant(operands[1]).map(|amount| amount as u32 % width);
    let (known_zeros, sign_bits) = match op {
        Op::Const => {
            let value = sign_extend(imm, width);
            (!imm, (value ^ (value >> 63)).leading_zeros() - (64 - width))
        }
        Op::And => (zeros(0) | zeros(1), signs(0).min(signs(1))),
        Op::Or | Op::Xor | Op::SMin | Op::SMax | Op::UMax => (zeros(0) & zeros(1), signs(0).min(signs(1))),
        Op::UMin => (zeros(0) & zeros(1) | !low_mask(length(0).min(length(1))), 1),
        Op::Select => (zeros(1) & zeros(2), signs(1).min(signs(2))),
        Op::Add | Op::Sub => {
            let high = if op == Op::Add { !low_mask(length(0).max(length(1)) + 1) } else { 0 };
            (high | low_mask(trailing(0).min(trailing(1))), signs(0).min(signs(1)) - 1)
        }
        Op::Mul => {
            let signs = (signs(0) + signs(1)).saturating_sub(width + 1);
            (!low_mask(length(0) + length(1)) | low_mask(trailing(0) + trailing(1)), signs)
        }
        Op::UMulHi => (!low_mask((length(0) + length(1)).saturating_sub(width)), 1),
        Op::UDiv => (!low_mask(length(0)), 1),
        Op::URem => (!low_mask(length(0).min(length(1))), 1),
        Op::Shl => amount()
            .map_or((low_mask(trailing(0)), 1), |by| (zeros(0) << by | low_mask(by), signs(0).saturating_sub(by))),
        Op::LShr => amount().map_or((!low_mask(length(0)), 1), |by| (zeros(0) >> by | !low_mask(width - by), 1)),
        Op::AShr => amount().map_or((0, signs(0)), |by| ((sign_extend(zeros(0), width) >> by) as u64, signs(0) + by)),
        Op::SExtInReg => amount().map_or((0, 1), |bits| (sign_extend(zeros(0), bits) as u64, width - bits + 1)),
        Op::CtPop | Op::Ctlz | Op::Cttz => (!127, 1),
        Op::ZExt => (zeros(0) | !source().mask(), 1),
        Op::SExt => (sign_extend(zeros(0), source().bits()) as u64, signs(0) + width - source().bits()),
        Op::AnyExt => (zeros(0), 1),
        Op::Trunc => (zeros(0), signs(0).saturating_sub(source().bits() - width)),
        Op::High => (zeros(0).checked_shr(width).unwrap_or(0), signs(0)),
        Op::Pack => (zeros(0) | zeros(1) << (width / 2), signs(1)),
        _ => (0, 1),
    };
    let known_zeros = known_zeros & vt.mask();
    (known_zeros, sign_bits.max(leading_zeros(known_zeros, vt)).clamp(1, width) as u8)
}

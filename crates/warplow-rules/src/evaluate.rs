//! Computes operations on scalar constants of at most 64 bits, which are held zero-extended.
//!
//! It declines a shift out of range and a division by zero. It also declines whatever takes or gives a NaN or a
//! subnormal number, since those depend on the target and its modes.

use crate::{Op, Word, low};
use std::cmp::Ordering;

/// `from` is the width of the first operand, and `to` that of the result.
pub fn evaluate(op: Op, from: u64, to: u64, operands: &[u64]) -> Option<u64> {
    if op.is_float() { evaluate_floats(op, from, to, operands) } else { evaluate_integers(op, from, to, operands) }
}

#[inline]
pub fn evaluate_integers<W: Word>(op: Op, from: W, to: W, operands: &[W]) -> Option<W> {
    let (zero, one) = (W::of(0), W::of(1));
    let (a, b) = (operands[0], operands.get(1).copied().unwrap_or(zero));
    let (x, y) = (a.extended(from), b.extended(from));
    // All ones for a negative number.
    let sign = |word: W| zero.minus(word.right(W::of(63)));
    let negated_by = |word: W, sign: W| (word ^ sign).minus(sign);
    let magnitude = |word: W| negated_by(word, sign(word));
    // With the sign flipped, the unsigned order is the signed one.
    let flipped = |word: W| word ^ W::of(1 << 63);
    let result = match op {
        Op::Add => a.plus(b),
        Op::Sub => a.minus(b),
        Op::Mul => a.times(b),
        Op::UMulHi => a.high_product(b, from, false),
        Op::SMulHi => x.high_product(y, from, true),
        Op::UDiv | Op::URem | Op::SDiv | Op::SRem if b == zero => return None,
        Op::UDiv => a.divided(b).0,
        Op::URem => a.divided(b).1,
        Op::SDiv => negated_by(magnitude(x).divided(magnitude(y)).0, sign(x ^ y)),
        Op::SRem => negated_by(magnitude(x).divided(magnitude(y)).1, sign(x)),
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl | Op::LShr | Op::AShr if b >= from => return None,
        Op::Shl => a.left(b),
        Op::LShr => a.right(b),
        Op::AShr => (x ^ sign(x)).right(b) ^ sign(x),
        Op::SMin => flipped(flipped(x).least(flipped(y))),
        Op::SMax => flipped(flipped(x).greatest(flipped(y))),
        Op::UMin => a.least(b),
        Op::UMax => a.greatest(b),
        Op::Abs => magnitude(x),
        Op::CtPop => a.population(),
        Op::Ctlz => from.minus(a.length()),
        Op::Cttz => a.trailing().least(from),
        Op::BitReverse => a.reversed(1).right(W::of(64).minus(from)),
        Op::BSwap => a.reversed(8).right(W::of(64).minus(from)),
        Op::SExtInReg => a.extended(b),
        Op::Trunc | Op::ZExt | Op::AnyExt | Op::Bitcast => a,
        Op::SExt => x,
        Op::High => a.right(to),
        Op::Pack => a | b.left(from),
        Op::PackBytes => operands.iter().rev().fold(zero, |bits, &byte| bits.left(W::of(8)) | byte & W::of(0xff)),
        Op::Eq => (a ^ b).below(one),
        Op::Ne => zero.below(a ^ b),
        Op::Ugt => b.below(a),
        Op::Uge => a.below(b) ^ one,
        Op::Ult => a.below(b),
        Op::Ule => b.below(a) ^ one,
        Op::Sgt => flipped(y).below(flipped(x)),
        Op::Sge => flipped(x).below(flipped(y)) ^ one,
        Op::Slt => flipped(x).below(flipped(y)),
        Op::Sle => flipped(y).below(flipped(x)) ^ one,
        _ => return None,
    };
    Some(result & low(to))
}

/// A double has over twice a float's digits, so rounding these results a second time changes nothing.
fn evaluate_floats(op: Op, from: u64, to: u64, operands: &[u64]) -> Option<u64> {
    let (a, sign) = (operands[0], 1 << (from - 1));
    let float = |index: usize| to_float(*operands.get(index)?, from);
    let whole =
        |least: f64, bits: u64| Some(float(0)?.trunc()).filter(|&it| least <= it && it < (1u128 << bits) as f64);
    let result = match op {
        Op::FNeg => return Some(a ^ sign),
        Op::FAbs => return Some(a & !sign),
        Op::SiToFp if to == 32 => return Some((a.extended(from) as i64 as f32).to_bits().into()),
        Op::UiToFp if to == 32 => return Some((a as f32).to_bits().into()),
        Op::FpToUi => return Some(whole(0.0, to)? as u64),
        Op::FpToSi => return Some(whole(-((1u64 << (to - 1)) as f64), to - 1)? as i64 as u64 & low(to)),
        _ if op.is_comparison() => {
            let outcome = match float(0)?.partial_cmp(&float(1)?)? {
                Ordering::Equal => 1,
                Ordering::Greater => 2,
                Ordering::Less => 4,
            };
            // They are in the order of the sets of outcomes for which they hold.
            return Some(((op as u8 - Op::FOeq as u8 + 1) & outcome != 0).into());
        }
        Op::SiToFp => a.extended(from) as i64 as f64,
        Op::UiToFp => a as f64,
        Op::FpExt | Op::FpTrunc => float(0)?,
        Op::Floor => float(0)?.floor(),
        Op::Ceil => float(0)?.ceil(),
        Op::FTrunc => float(0)?.trunc(),
        Op::Sqrt => float(0)?.sqrt(),
        Op::FAdd => float(0)? + float(1)?,
        Op::FSub => float(0)? - float(1)?,
        Op::FMul => float(0)? * float(1)?,
        Op::FDiv => float(0)? / float(1)?,
        _ => return None,
    };
    let least = match to {
        32 => f32::MIN_POSITIVE.into(),
        64 => f64::MIN_POSITIVE,
        _ => return None,
    };
    (result == 0.0 || result.abs() > least).then(|| float_bits(result, to))
}

fn to_float(bits: u64, width: u64) -> Option<f64> {
    match width {
        32 => Some(f32::from_bits(bits as u32)).filter(|x| !x.is_nan() && !x.is_subnormal()).map(f64::from),
        64 => Some(f64::from_bits(bits)).filter(|x| !x.is_nan() && !x.is_subnormal()),
        _ => None,
    }
}

/// A number as a float, if the width is 32, and else as a double.
#[inline]
pub fn float_bits(value: f64, width: u64) -> u64 {
    if width == 32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

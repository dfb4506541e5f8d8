//! Hands instructions on scalar constants to the evaluator of `warplow-rules`.

use crate::edit::editor::Editor;
use warplow_ir::{Denormal, Function, IntCondition, Kind, Op, Type, Value};
use warplow_rules::{ANALYSED_WIDTHS, comparison, evaluate_integers, operation};

/// The width of a scalar integer that fits a machine word.
pub(crate) fn word_bits(ty: Type) -> Option<u32> {
    ty.int_bits().filter(|&bits| bits <= 64 && !ty.is_vector())
}

/// The same, if known bits and ranges are found for it.
pub(crate) fn analysed_bits(ty: Type) -> Option<u32> {
    word_bits(ty).filter(|bits| ANALYSED_WIDTHS.contains(bits))
}

pub(crate) fn all_ones(bits: u32) -> u64 {
    u64::MAX >> (64 - bits)
}

pub(crate) fn signed(value: u64, bits: u32) -> i64 {
    (value << (64 - bits)) as i64 >> (64 - bits)
}

/// The result of an instruction, if `bits_of` knows all its operands.
#[inline(always)]
pub(crate) fn evaluate(f: &Editor, value: Value, bits_of: impl Fn(Value) -> Option<u64>) -> Option<u64> {
    match *f.body.values.operands(value) {
        [a] => compute(f, value, f[a].ty, &[bits_of(a)?]),
        [a, b] => compute(f, value, f[a].ty, &[bits_of(a)?, bits_of(b)?]),
        _ => None,
    }
}

fn compute(f: &Editor, value: Value, from: Type, operands: &[u64]) -> Option<u64> {
    let width =
        |ty: Type| Some(f.types.scalar_bits(ty).into()).filter(|bits| (1..=64).contains(bits) && !ty.is_vector());
    match f[value].op {
        Op::Freeze => Some(operands[0]),
        Op::ICmp(condition)
            if from.kind() == Kind::Ptr && !matches!(condition, IntCondition::Eq | IntCondition::Ne) =>
        {
            None
        }
        op => warplow_rules::evaluate(operation(op)?, width(from)?, width(f[value].ty)?, operands),
    }
}

pub(crate) fn holds(condition: IntCondition, a: u64, b: u64, bits: u32) -> bool {
    evaluate_integers(comparison(condition), bits.into(), 1, &[a, b]) == Some(1)
}

pub(crate) fn is_signed(condition: IntCondition) -> bool {
    matches!(condition, IntCondition::Sgt | IntCondition::Sge | IntCondition::Slt | IntCondition::Sle)
}

/// The condition that holds where this one does not.
pub(crate) fn negated(condition: IntCondition) -> IntCondition {
    use IntCondition::*;
    [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][condition as usize]
}

/// The same condition, for exchanged operands.
pub(crate) fn mirrored(condition: IntCondition) -> IntCondition {
    use IntCondition::*;
    [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][condition as usize]
}

/// Whether a function's operations are sure to take a subnormal operand of this type as it is, and not as zero.
pub fn keeps_subnormal_operands(function: &Function, ty: Type) -> bool {
    let modes = function.attrs.denormals;
    if ty.kind() == Kind::Float { modes.float } else { modes.other }.input == Denormal::Keep
}

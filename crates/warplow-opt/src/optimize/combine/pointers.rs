//! Compares and subtracts pointers into one object, as C++ does to walk an array.

use crate::analysis::evaluate::{holds, is_signed};
use crate::analysis::offsets::{distance, in_slot};
use crate::edit::editor::Editor;
use warplow_ir::{CastOp, IntCondition, Op, Type, Value};

pub(super) fn compare(f: &mut Editor, value: Value, condition: IntCondition) -> Option<Value> {
    let (left, right) = (f.operand(value, 0), f.operand(value, 1));
    let is_null = f[right].op == Op::Bits(0) && f[right].ty == Type::ptr(0);
    let truth = match (in_slot(f, left), in_slot(f, right), condition) {
        (Some(a), Some(b), _) if a.0 == b.0 && !is_signed(condition) => holds(condition, a.1, b.1, 64),
        (Some(_), None, IntCondition::Eq | IntCondition::Ne) if is_null => condition == IntCondition::Ne,
        (.., IntCondition::Eq | IntCondition::Ne) => holds(condition, distance(f, left, right)? as u64, 0, 64),
        _ => return None,
    };
    Some(f.bits(Type::I1, truth.into()))
}

pub(super) fn difference(f: &mut Editor, value: Value) -> Option<Value> {
    let ty = f[value].ty;
    let pointer = |index| {
        let integer = f.operand(value, index);
        let pointer = (f[integer].op == Op::Cast(CastOp::PtrToInt)).then(|| f.operand(integer, 0))?;
        // A step carries no further than the bits of an index.
        (ty.int_bits()? <= f.types.index_type(f[pointer].ty).int_bits()?.min(64)).then_some(pointer)
    };
    let (to, from) = pointer(0).zip(pointer(1)).filter(|&(to, from)| f[to].ty == f[from].ty && !ty.is_vector())?;
    let bytes = distance(f, from, to)?;
    Some(f.bits(ty, bytes as u64))
}

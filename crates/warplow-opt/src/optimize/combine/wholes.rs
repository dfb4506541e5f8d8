//! Finds a value that has only been taken apart and put together again, as passing it to an inlined function does.

use crate::edit::editor::Editor;
use warplow_ir::{CastOp, Flags, Op, Type, Value};

/// A pointer that went through an integer as wide. clang makes a kernel's global pointers flat that way.
pub(super) fn pointer(f: &mut Editor, value: Value) -> Option<Value> {
    let (integer, ty) = (f.operand(value, 0), f[value].ty);
    let source = (f[integer].op == Op::Cast(CastOp::PtrToInt)).then(|| f.operand(integer, 0))?;
    let widths = [f[source].ty, f[integer].ty].map(|ty| f.types.scalar_bits(ty));
    if widths[0] > widths[1] || widths[0] != f.types.scalar_bits(ty) {
        return None;
    }
    if f[source].ty != ty && [f[source].ty, ty] == [f.target.global_space(), f.target.flat_space()].map(Type::ptr) {
        f.rewrite(value, Op::Cast(CastOp::AddrSpaceCast), &[source], Flags::empty());
        return Some(value);
    }
    (f[source].ty == ty).then_some(source)
}

/// A vector or aggregate made of another's members, each in its place.
pub(super) fn members(f: &Editor, value: Value) -> Option<Value> {
    let source = |index: usize| {
        let member = f.operand(value, index);
        let is_in_place = match f[member].op {
            Op::ExtractElement => f.constant_operand(member, 1) == Some(index as u64),
            Op::ExtractValue(path) => f.body.values.indices[path.range()] == [index as u32],
            _ => false,
        };
        is_in_place.then(|| f.operand(member, 0))
    };
    let mut sources = (0..f.operand_count(value)).map(source);
    sources.next()?.filter(|&first| f[first].ty == f[value].ty && sources.all(|other| other == Some(first)))
}

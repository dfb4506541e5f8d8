//! Addresses that are a constant away from another.

use crate::edit::editor::Editor;
use warplow_ir::{CastOp, Op, Value};

/// How far an address is followed back.
const MAX_STEPS: usize = 8;

/// An address without its constant steps and its casts, and the bytes that they add.
pub(crate) fn base_of(f: &Editor, mut address: Value) -> (Value, i64) {
    let mut offset = 0i64;
    for _ in 0..MAX_STEPS {
        let (base, step) = match f[address].op {
            Op::Cast(CastOp::AddrSpaceCast) => (f.operand(address, 0), 0),
            _ => f.without_offset(address),
        };
        if base == address {
            break;
        }
        (address, offset) = (base, offset.wrapping_add(step));
    }
    (address, offset)
}

/// The alloca that an address is in or just past, the offset, and the bytes that are left.
pub(crate) fn in_slot(f: &Editor, address: Value) -> Option<(Value, u64, u64)> {
    let (base, offset) = base_of(f, address);
    let (Op::Alloca { size, .. }, Ok(offset)) = (f[base].op, u64::try_from(offset)) else { return None };
    Some((base, offset, size.checked_mul(f.constant_operand(base, 0)?)?.checked_sub(offset)?))
}

/// The bytes from one scalar pointer to another of its type, if they are a constant, and few enough not to wrap.
pub(crate) fn distance(f: &Editor, from: Value, to: Value) -> Option<i64> {
    let on_stack = |address| in_slot(f, address).map(|(slot, offset, _)| (slot, offset as i64));
    let (from, to) = on_stack(from).zip(on_stack(to)).unwrap_or_else(|| (f.without_offset(from), f.without_offset(to)));
    let bytes = to.1.checked_sub(from.1)?;
    (f.is_same(from.0, to.0) && f[from.0].op != Op::Undef && i16::try_from(bytes).is_ok()).then_some(bytes)
}

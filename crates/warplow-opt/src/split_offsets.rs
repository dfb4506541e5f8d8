//! Moves the constant part of each address to its last addition.
//!
//! There it folds into the access as `[base + offset]`, and what is left is often common to many addresses.

use crate::editor::{Editor, Point};
use crate::linear::{Extension, Linear, Term};
use warplow_ir::{CastOp, Flags, Op, Value};

pub(crate) fn run(f: &mut Editor) {
    for index in f.all_code() {
        let value = f.body.code[index];
        if matches!(f[value].op, Op::PtrAdd { .. }) && !f[value].ty.is_vector() {
            split(f, value);
        }
    }
}

fn split(f: &mut Editor, address: Value) {
    let is_constant_step =
        |value| matches!(f[value].op, Op::PtrAdd { .. }) && f.body.values.as_bits(f.operand(value, 1)).is_some();
    let (mut base, mut offset) = (f.operand(address, 0), Linear::minimal(f, address));
    offset.add_step(f, address);
    // The base has been through this already, so it has at most one constant step, at its end.
    if is_constant_step(base) {
        offset.add_step(f, base);
        base = f.operand(base, 0);
    } else if offset.terms.is_empty() || offset.constant() == 0 {
        return;
    }
    if i32::try_from(offset.constant()).is_err() {
        return;
    }
    let point = f.before(address);
    f.pos = f[address].pos;
    for &term in &offset.terms {
        base = add_term(f, point, base, term);
    }
    let rebuilt = f.offset_address(point, base, offset.constant());
    f.replace(address, rebuilt);
}

fn add_term(f: &mut Editor, point: Point, base: Value, Term { value, extension, scale }: Term) -> Value {
    let (ty, index_type) = (f[base].ty, f.types.index_type(f[base].ty));
    let index = match extension {
        Extension::None => value,
        Extension::Signed => f.cast(point, CastOp::SExt, value, index_type),
        Extension::Unsigned => f.cast(point, CastOp::ZExt, value, index_type),
    };
    f.insert(point, Op::PtrAdd { scale }, ty, &[base, index], Flags::empty())
}

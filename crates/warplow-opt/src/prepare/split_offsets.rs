//! Moves the constant part of each address to its last addition.
//!
//! There it folds into the access as `[base + offset]`, and what is left is often common to many addresses.

use crate::analysis::known::trailing_zeros;
use crate::analysis::linear::{Extension, Linear, Term};
use crate::edit::editor::{Editor, Point};
use warplow_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

pub(crate) fn run(f: &mut Editor) {
    let tries_harder = f.target.is_last_optimiser();
    let mut rest = f.all_code();
    while let Some(value) = f.next_where(&mut rest, |it| matches!(it.op, Op::PtrAdd { .. }) && !it.ty.is_vector()) {
        if split_small_index(f, value).is_none() && !(tries_harder && split_low_bits(f, value).is_some()) {
            split(f, value);
        }
    }
}

/// An index that stays inside a small object is itself small, and so is what is left of it without a small constant.
/// That rest can be computed in 32 bits, whether or not the arithmetic says that it cannot wrap.
fn split_small_index(f: &mut Editor, address: Value) -> Option<()> {
    let (Op::PtrAdd { scale: scale @ 1..0x1_0000 }, ty) = (f[address].op, f[address].ty) else { return None };
    let index = f.operand(address, 1);
    let word = if matches!(f[index].op, Op::Cast(CastOp::SExt | CastOp::ZExt)) { f.operand(index, 0) } else { index };
    let may_be_inside = f[word].ty == Type::I32 && f[address].flags.contains(Flags::INBOUNDS);
    if !may_be_inside || !f.target.is_small_space(ty.address_space()?) || f.types.index_type(ty) != Type::I64 {
        return None;
    }
    let linear = Linear::of_word(f, word);
    let is_plain = |term: &Term| f[term.value].ty == Type::I32;
    if !(1..1 << 24).contains(&linear.constant().abs()) || !linear.terms.iter().all(is_plain) {
        return None;
    }
    rebuild(f, address, &linear, linear.constant(), Extension::Signed, scale)
}

/// A sum that may wrap can still give up the bits of its constant that lie below all its terms: they cause no carry.
fn split_low_bits(f: &mut Editor, address: Value) -> Option<()> {
    let (Op::PtrAdd { scale }, index) = (f[address].op, f.operand(address, 1)) else { return None };
    let (word, extension) = match f[index].op {
        Op::Cast(CastOp::SExt) => (f.operand(index, 0), Extension::Signed),
        Op::Cast(CastOp::ZExt) => (f.operand(index, 0), Extension::Unsigned),
        _ => (index, Extension::Signed),
    };
    if f[word].ty != Type::I32 || f.types.index_type(f[address].ty) != Type::I64 || f[index].ty.int_bits() > Some(64) {
        return None;
    }
    let (linear, mut usual) = (Linear::of_word(f, word), Linear::minimal(f, address));
    let zeros = |term: &Term| {
        (f[term.value].ty == Type::I32).then(|| trailing_zeros(f, term.value) + term.scale.trailing_zeros())
    };
    let low = linear.constant() & ((1 << linear.terms.iter().map(zeros).min()??.min(16)) - 1);
    if low == 0 || scale >= 1 << 12 {
        return None;
    }
    usual.add_step(f, address);
    (usual.constant() == 0).then(|| rebuild(f, address, &linear, low, extension, scale))?
}

/// Gives an address the 32-bit index `linear - freed`, and adds the freed steps last.
fn rebuild(
    f: &mut Editor,
    address: Value,
    linear: &Linear,
    freed: i64,
    extension: Extension,
    scale: u64,
) -> Option<()> {
    let (point, none, mut rest) = (f.before(address), Flags::empty(), None);
    f.pos = f[address].pos;
    for &Term { mut value, scale, .. } in &linear.terms {
        if scale != 1 {
            let shifts = (scale as u32).is_power_of_two();
            let (op, by) = if shifts { (BinaryOp::Shl, scale.trailing_zeros().into()) } else { (BinaryOp::Mul, scale) };
            let by = f.bits(Type::I32, by);
            value = f.insert(point, Op::Binary(op), Type::I32, &[value, by], none);
        }
        rest =
            Some(rest.map_or(value, |sum| f.insert(point, Op::Binary(BinaryOp::Add), Type::I32, &[sum, value], none)));
    }
    if freed != linear.constant() {
        let kept = f.bits(Type::I32, (linear.constant() - freed) as u64);
        rest = Some(f.insert(point, Op::Binary(BinaryOp::Add), Type::I32, &[rest?, kept], none));
    }
    let (base, base_offset) = f.without_offset(f.operand(address, 0));
    let base = add_term(f, point, base, Term { value: rest?, extension, scale });
    let rebuilt = f.offset_address(point, base, base_offset.wrapping_add(freed * scale as i64));
    f.replace(address, rebuilt);
    Some(())
}

fn split(f: &mut Editor, address: Value) {
    let is_constant_step =
        |value| matches!(f[value].op, Op::PtrAdd { .. }) && f.body.values.as_bits(f.operand(value, 1)).is_some();
    let mut base = f.operand(address, 0);
    if !is_constant_step(base) && !matches!(f[f.operand(address, 1)].op, Op::Binary(_) | Op::Cast(_)) {
        return;
    }
    let mut offset = Linear::minimal(f, address);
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
    // A running sum would be computed twice in each round: as it is, and again from its terms.
    let is_narrow = f.types.index_type(f[address].ty) == Type::I32;
    if is_narrow && offset.terms.len() > 2 && f.loops.index_of(f.block_of(address)).is_some() {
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

pub(crate) fn add_term(f: &mut Editor, point: Point, base: Value, Term { value, extension, scale }: Term) -> Value {
    let (ty, index_type) = (f[base].ty, f.types.index_type(f[base].ty));
    let index = match extension {
        Extension::None => value,
        Extension::Signed => f.cast(point, CastOp::SExt, value, index_type),
        Extension::Unsigned => f.cast(point, CastOp::ZExt, value, index_type),
    };
    f.insert(point, Op::PtrAdd { scale }, ty, &[base, index], Flags::empty())
}

//! Integer arithmetic. A destination keeps only its own width, so results need no truncation here.

use super::{Decoded, compare};
use crate::ptx::code::{Dst, Op, Src};
use crate::ptx::load::Decoder;
use crate::ptx::types::{Kind, Type};

/// The carry flag as a source and as a destination, where the instruction reads or writes it.
fn carry(d: &mut Decoder) -> Option<(Src, Dst)> {
    let (reads, writes) = (d.opcode.ends_with('c'), d.flag("cc"));
    (reads || writes)
        .then_some((if reads { Src::CARRY } else { Src::constant(0) }, if writes { Dst::CARRY } else { Dst::SINK }))
}

pub fn add_sub(d: &mut Decoder) -> Decoded {
    let (ty, subtracts) = (d.ty()?, d.opcode.starts_with("sub"));
    let (dst, [a, b]) = (d.dst(ty)?, d.srcs(ty)?);
    let combine = move |a: i128, b: i128| if subtracts { a - b } else { a + b };
    Ok(if let Some((carry_in, carry_out)) = carry(d) {
        Op::compute_many([dst, carry_out], [a, b, carry_in], move |[a, b, carry]| {
            let result = combine(a.into(), i128::from(b) + i128::from(carry));
            [result as u64, (result >> ty.bits) as u64]
        })
    } else if d.flag("sat") {
        Op::compute(dst, [a, b], move |[a, b]| ty.saturate(combine(ty.int(a), ty.int(b))))
    } else if subtracts {
        Op::map(ty, dst, [a, b], |[a, b]| a.wrapping_sub(b))
    } else {
        Op::map(ty, dst, [a, b], |[a, b]| a.wrapping_add(b))
    })
}

pub fn multiply(d: &mut Decoder) -> Decoded {
    let (mode, ty) = (d.required(&["lo", "hi", "wide"])?, d.ty()?);
    if ty.packed || (mode == "wide" && ty.bits == 64) {
        return Err(d.unsupported());
    }
    let result = if mode == "wide" { Type { bits: 2 * ty.bits, ..ty } } else { ty };
    let (dst, [a, b]) = (d.dst(result)?, d.srcs(ty)?);
    let c = if d.opcode.starts_with("mad") { d.src(result)? } else { Src::constant(0) };
    let (factor, high) = if d.opcode.ends_with("24") { (Type { bits: 24, ..ty }, 16) } else { (ty, ty.bits) };
    let shift = if mode == "hi" { high } else { 0 };
    let product = move |a, b| (factor.int(a).wrapping_mul(factor.int(b)) >> shift) as u64;
    Ok(if let Some((carry_in, carry_out)) = carry(d) {
        Op::compute_many([dst, carry_out], [a, b, c, carry_in], move |[a, b, c, carry]| {
            let sum = u128::from(product(a, b) & result.mask()) + u128::from(c) + u128::from(carry);
            [sum as u64, (sum >> result.bits) as u64]
        })
    } else if d.flag("sat") {
        Op::compute(dst, [a, b, c], move |[a, b, c]| result.saturate(result.int(product(a, b)) + result.int(c)))
    } else {
        Op::compute(dst, [a, b, c], move |[a, b, c]| product(a, b).wrapping_add(c))
    })
}

pub fn divide(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let divide = if d.opcode == "div" { i128::checked_div } else { i128::checked_rem };
    // Division by zero gives an unspecified value and no trap.
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[a, b]| divide(ty.int(a), ty.int(b)).unwrap_or(-1) as u64))
}

pub fn sign(d: &mut Decoder) -> Decoded {
    let (ty, negates) = (d.ty()?, d.opcode == "neg");
    let element = ty.element();
    Ok(Op::map(
        ty,
        d.dst(ty)?,
        d.srcs(ty)?,
        move |[a]| if negates || element.int(a) < 0 { a.wrapping_neg() } else { a },
    ))
}

pub fn min_max(d: &mut Decoder) -> Decoded {
    let (ty, is_min) = (d.ty()?, d.opcode == "min");
    let (element, floor) = (ty.element(), if d.flag("relu") { 0 } else { i128::MIN });
    Ok(Op::map(ty, d.dst(ty)?, d.srcs(ty)?, move |[a, b]| {
        let (a, b) = (element.int(a), element.int(b));
        if is_min { a.min(b) } else { a.max(b) }.max(floor) as u64
    }))
}

pub fn sad(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[a, b, c]| c.wrapping_add(ty.int(a).abs_diff(ty.int(b)) as u64)))
}

pub fn dot_product(d: &mut Decoder) -> Decoded {
    let (count, first_byte) = match d.opcode {
        "dp4a" => (4, 0),
        _ => (2, if d.required(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let (left, right) = (Type { bits: 32 / count, ..d.ty()? }, Type { bits: 8, ..d.ty()? });
    Ok(Op::compute(d.dst(Type::B32)?, d.srcs(Type::B32)?, move |[a, b, c]| {
        let term = |index: u32| left.int(a >> (index * left.bits)) * right.int(b >> (8 * (first_byte + index)));
        c.wrapping_add((0..count).map(term).sum::<i128>() as u64)
    }))
}

/// The SIMD video instructions, on two halves or four bytes.
pub fn video(d: &mut Decoder) -> Decoded {
    let (operation, count) = d.opcode.split_at(d.opcode.len() - 1);
    let count: u32 = if count == "2" { 2 } else { 4 };
    let bits = 32 / count;
    let result = if operation == "vset" { Type { kind: Kind::Unsigned, ..Type::B32 } } else { d.ty()? };
    let [result, left, right] = [result, d.ty()?, d.ty()?].map(|ty| Type { bits, ..ty });
    let apply: Box<dyn Fn(i128, i128) -> i128> = match operation {
        "vadd" => Box::new(|a, b| a + b),
        "vsub" => Box::new(|a, b| a - b),
        "vavrg" => Box::new(|a, b| (a + b + i128::from(a + b >= 0)) >> 1),
        "vabsdiff" => Box::new(|a, b| (a - b).abs()),
        "vmin" => Box::new(i128::min),
        "vmax" => Box::new(i128::max),
        _ => {
            let relation = compare::Relation::decode(d)?;
            Box::new(move |a, b| relation.holds(Some(a.cmp(&b))).into())
        }
    };
    let (saturates, accumulates) = (d.flag("sat"), d.flag("add"));
    // A selector such as `.b3210` lists elements of `{b, a}`, the highest first.
    let select = |d: &mut Decoder, first: u32| -> Vec<u32> {
        let Some(selector) = d.take_selector() else { return (first..first + count).collect() };
        selector.chars().rev().filter_map(|digit| digit.to_digit(2 * count)).collect()
    };
    let (written, dst) = (select(d, 0), d.dst(Type::B32)?);
    let (from_left, a) = (select(d, 0), d.src(Type::B32)?);
    let (from_right, b) = (select(d, count), d.src(Type::B32)?);
    if from_left.len() != count as usize || from_right.len() != count as usize || written.iter().any(|&i| i >= count) {
        return Err(d.error("has an invalid selector"));
    }
    Ok(Op::compute(dst, [a, b, d.src(Type::B32)?], move |[a, b, c]| {
        let element = |ty: Type, from: &[u32], index: u32| ty.int((b << 32 | a) >> (from[index as usize] * bits));
        written.iter().fold(c, |merged, &index| {
            let value = apply(element(left, &from_left, index), element(right, &from_right, index));
            let value = if saturates { result.saturate(value) } else { value as u64 };
            let field = result.mask() << (index * bits);
            if accumulates { merged.wrapping_add(value) } else { merged & !field | value << (index * bits) & field }
        })
    }))
}

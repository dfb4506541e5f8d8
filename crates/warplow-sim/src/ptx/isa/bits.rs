//! Logic, shifts and bit fields.

use super::Decoded;
use crate::ptx::code::{Op, Src};
use crate::ptx::load::Decoder;
use crate::ptx::types::{Type, low_bits};

const B32: Type = Type::B32;
const NOT_FOUND: u64 = u32::MAX as u64;

pub fn logic(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let dst = d.dst(ty)?;
    Ok(match d.opcode {
        "and" => Op::compute(dst, d.srcs(ty)?, |[a, b]| a & b),
        "or" => Op::compute(dst, d.srcs(ty)?, |[a, b]| a | b),
        "xor" => Op::compute(dst, d.srcs(ty)?, |[a, b]| a ^ b),
        "not" => Op::compute(dst, d.srcs(ty)?, |[a]| !a),
        _ => Op::compute(dst, d.srcs(ty)?, |[a]| u64::from(a == 0)),
    })
}

pub fn lop3(d: &mut Decoder) -> Decoded {
    let (ty, is_or) = (d.ty()?, d.one_of(&["and", "or"]) == Some("or"));
    let (dsts, [a, b, c, table]) = (d.dst_pair(ty)?, d.srcs(ty)?);
    Ok(Op::compute_many(dsts, [a, b, c, table, d.src_or(Type::PRED, 0)?], move |[a, b, c, table, q]| {
        let term = |row: u32| {
            [(a, 4), (b, 2), (c, 1)].iter().fold(ty.mask(), |t, &(x, bit)| t & if row & bit != 0 { x } else { !x })
        };
        let result = (0..8).filter(|row| table >> row & 1 == 1).fold(0, |sum, row| sum | term(row));
        [result, if is_or { u64::from(result != 0) | q } else { u64::from(result != 0) & q }]
    }))
}

/// Amounts beyond the width are clamped to it.
pub fn shift(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let (dst, srcs) = (d.dst(ty)?, [d.src(ty)?, d.src(B32)?]);
    Ok(match (d.opcode, ty.is_signed()) {
        ("shl", _) => Op::compute(dst, srcs, |[a, amount]| a.checked_shl(amount as u32).unwrap_or(0)),
        (_, false) => Op::compute(dst, srcs, |[a, amount]| a.checked_shr(amount as u32).unwrap_or(0)),
        (_, true) => Op::compute(dst, srcs, move |[a, amount]| (ty.int(a) as i64 >> amount.min(63)) as u64),
    })
}

/// Takes `.clamp` or `.wrap`, and returns what it makes of a count of bits.
fn limit(d: &mut Decoder) -> Result<impl Fn(u64) -> u32 + use<>, crate::Error> {
    let clamps = d.required(&["clamp", "wrap"])? == "clamp";
    Ok(move |count: u64| if clamps { count.min(32) } else { count % 32 } as u32)
}

pub fn funnel_shift(d: &mut Decoder) -> Decoded {
    let (left, limit, ty) = (d.required(&["l", "r"])? == "l", limit(d)?, d.ty()?);
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[low, high, amount]| {
        (high << 32 | low) >> if left { 32 - limit(amount) } else { limit(amount) }
    }))
}

pub fn count(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let (dst, srcs) = (d.dst(B32)?, d.srcs(ty)?);
    Ok(match d.opcode {
        "popc" => Op::compute(dst, srcs, |[a]| a.count_ones().into()),
        "clz" => Op::compute(dst, srcs, move |[a]| (a.leading_zeros() + ty.bits - 64).into()),
        _ => {
            let from_top = d.flag("shiftamt");
            Op::compute(dst, srcs, move |[a]| {
                let top = if ty.int(a) < 0 { !a & ty.mask() } else { a }.checked_ilog2();
                top.map_or(NOT_FOUND, |top| if from_top { ty.bits - 1 - top } else { top }.into())
            })
        }
    })
}

pub fn brev(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[a]| a.reverse_bits() >> (64 - ty.bits)))
}

pub fn fns(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, |[mask, base, offset]| {
        let (base, offset) = (base % 32, offset as i32);
        let is_set = |bit: &u64| mask >> bit & 1 == 1;
        let found = match offset {
            0 => Some(base).filter(is_set),
            1.. => (base..32).filter(is_set).nth(offset as usize - 1),
            _ => (0..=base).rev().filter(is_set).nth(offset.unsigned_abs() as usize - 1),
        };
        found.unwrap_or(NOT_FOUND)
    }))
}

/// The low `count` bits of `value`, extended as `ty` says.
fn extend(ty: Type, value: u64, count: u32) -> u64 {
    if count == 0 { 0 } else { Type { bits: count, ..ty }.int(value) as u64 }
}

pub fn bfe(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, [d.src(ty)?, d.src(B32)?, d.src(B32)?], move |[a, position, length]| {
        extend(ty, (ty.int(a) >> (position & 0xff).min(64)) as u64, (length & 0xff) as u32)
    }))
}

pub fn bfi(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, [d.src(ty)?, d.src(ty)?, d.src(B32)?, d.src(B32)?], |[a, b, position, length]| {
        let place = |value: u64| value.checked_shl((position & 0xff) as u32).unwrap_or(0);
        let field = place(low_bits((length & 0xff) as u32));
        b & !field | place(a) & field
    }))
}

pub fn szext(d: &mut Decoder) -> Decoded {
    let (limit, ty) = (limit(d)?, d.ty()?);
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[a, count]| extend(ty, a, limit(count))))
}

pub fn bmsk(d: &mut Decoder) -> Decoded {
    let (limit, ty) = (limit(d)?, d.ty()?);
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[position, length]| low_bits(limit(length)) << limit(position)))
}

pub fn prmt(d: &mut Decoder) -> Decoded {
    // Each mode is four selectors of the general form.
    let modes: Option<[u64; 4]> = d.modifier(|mode| match mode {
        "f4e" => Some([0x3210, 0x4321, 0x5432, 0x6543]),
        "b4e" => Some([0x5670, 0x6701, 0x7012, 0x0123]),
        "rc8" => Some([0x0000, 0x1111, 0x2222, 0x3333]),
        "ecl" => Some([0x3210, 0x3211, 0x3222, 0x3333]),
        "ecr" => Some([0x0000, 0x1110, 0x2210, 0x3210]),
        "rc16" => Some([0x1010, 0x3232, 0x1010, 0x3232]),
        _ => None,
    });
    let ty = d.ty()?;
    let (dst, srcs): (_, [Src; 3]) = (d.dst(ty)?, d.srcs(ty)?);
    Ok(Op::compute(dst, srcs, move |[a, b, c]| {
        let (bytes, selectors) = ((b << 32 | a).to_le_bytes(), modes.map_or(c, |modes| modes[c as usize % 4]));
        (0..4).fold(0, |result, index| {
            let selector = (selectors >> (4 * index)) as usize;
            let byte = bytes[selector % 8];
            result | u64::from(if selector & 8 == 0 { byte } else { (byte as i8 >> 7) as u8 }) << (8 * index)
        })
    }))
}

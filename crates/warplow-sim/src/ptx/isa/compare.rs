//! Comparison and selection.

use std::cmp::Ordering;

use super::Decoded;
use super::float::Mode;
use crate::Error;
use crate::ptx::code::{Op, Src};
use crate::ptx::load::Decoder;
use crate::ptx::types::{Kind, Type};

/// The outcomes for which a comparison holds.
#[derive(Clone, Copy)]
pub struct Relation(u8);

impl Relation {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;

    pub fn decode(d: &mut Decoder) -> Result<Self, Error> {
        let ordered = |name| match name {
            "lt" | "lo" => Some(Self::LESS),
            "le" | "ls" => Some(Self::LESS | Self::EQUAL),
            "eq" => Some(Self::EQUAL),
            "ne" => Some(Self::LESS | Self::GREATER),
            "ge" | "hs" => Some(Self::GREATER | Self::EQUAL),
            "gt" | "hi" => Some(Self::GREATER),
            "num" => Some(Self::LESS | Self::EQUAL | Self::GREATER),
            "nan" => Some(Self::UNORDERED),
            _ => None,
        };
        let outcomes =
            d.modifier(|name| ordered(name).or_else(|| Some(ordered(name.strip_suffix('u')?)? | Self::UNORDERED)));
        outcomes.map(Self).ok_or_else(|| d.error("needs a comparison"))
    }

    #[inline]
    pub fn holds(self, outcome: Option<Ordering>) -> bool {
        self.0 & outcome.map_or(Self::UNORDERED, |ordering| 1 << (ordering as i8 + 1)) != 0
    }
}

/// Takes `.ftz`, and returns the order of two scalars of type `ty`.
fn order(d: &mut Decoder, ty: Type) -> impl Fn(u64, u64) -> Option<Ordering> + use<> {
    let flushes = d.flag("ftz");
    move |a, b| match ty.kind {
        Kind::Float(format) => {
            let value = |x| format.to_f64(Mode { flushes, ..Mode::plain(format) }.input(x));
            value(a).partial_cmp(&value(b))
        }
        _ => Some(ty.int(a).cmp(&ty.int(b))),
    }
}

/// The truth table of the operation that combines a comparison with a predicate.
#[derive(Clone, Copy)]
struct Combination(u64);

impl Combination {
    fn of(self, holds: bool, predicate: u64) -> u64 {
        self.0 >> (2 * u64::from(holds) + predicate) & 1
    }
}

/// Takes the operands `a, b{, c}`, and the operation that combines with `c`.
fn operands(d: &mut Decoder, ty: Type) -> Result<([Src; 3], Combination), Error> {
    let [a, b] = d.srcs(ty)?;
    let (table, c): (u64, _) = match d.one_of(&["and", "or", "xor"]) {
        None => (0b1100, Src::constant(0)),
        Some("and") => (0b1000, d.src(Type::PRED)?),
        Some("or") => (0b1110, d.src(Type::PRED)?),
        Some(_) => (0b0110, d.src(Type::PRED)?),
    };
    Ok(([a, b, c], Combination(table)))
}

pub fn setp(d: &mut Decoder) -> Decoded {
    let (relation, ty) = (Relation::decode(d)?, d.ty()?);
    let (element, dsts) = (ty.element(), d.dst_pair(Type::PRED)?);
    let (order, (srcs, combination)) = (order(d, element), operands(d, ty)?);
    Ok(Op::compute_many(dsts, srcs, move |[a, b, c]| {
        let first = relation.holds(order(a & element.mask(), b & element.mask()));
        let second = if ty.packed { relation.holds(order(a >> element.bits, b >> element.bits)) } else { !first };
        [combination.of(first, c), combination.of(second, c)]
    }))
}

pub fn set(d: &mut Decoder) -> Decoded {
    let (relation, result, ty) = (Relation::decode(d)?, d.ty()?, d.ty()?);
    let (dst, truth) = (d.dst(result)?, result.format().map_or(u64::MAX, |format| format.one()));
    let (order, (srcs, combination)) = (order(d, ty.element()), operands(d, ty)?);
    Ok(Op::compute(dst, srcs, move |[a, b, c]| {
        ty.map([a, b], |[a, b]| truth * combination.of(relation.holds(order(a, b)), c))
    }))
}

pub fn selp(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    Ok(Op::compute(d.dst(ty)?, [d.src(ty)?, d.src(ty)?, d.src(Type::PRED)?], |[a, b, c]| if c != 0 { a } else { b }))
}

pub fn slct(d: &mut Decoder) -> Decoded {
    let (ty, condition) = (d.ty()?, d.ty()?);
    let order = order(d, condition);
    Ok(Op::compute(d.dst(ty)?, [d.src(ty)?, d.src(ty)?, d.src(condition)?], move |[a, b, c]| {
        if order(c, 0).is_some_and(Ordering::is_ge) { a } else { b }
    }))
}

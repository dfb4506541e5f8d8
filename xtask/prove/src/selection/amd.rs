//! AMD's integer instructions in one lane, after the pseudo-code of the RDNA 3, RDNA 4 and CDNA 4 manuals.

use super::{State, compare, joined};
use crate::logic::term::{Term, number, truth, variable, word};
use crate::semantics::{magnitude, with_carry};

/// What SDWA reads: one of four bytes, of two halves, or the whole. With 8 added, its sign is extended.
pub fn field(bits: Term, part: u32) -> Term {
    let (from, count) = match part & 7 {
        byte @ 0..4 => (8 * byte, 8),
        half @ 4..6 => (16 * (half - 4), 16),
        _ => (0, 32),
    };
    bits.bits(from, count).extend(32, part & 8 != 0)
}

/// Bit 0 is `op_sel`, which says where the low half comes from, and bit 1 is `op_sel_hi`.
pub fn swizzled(bits: Term, order: u32) -> Term {
    bits.bits(16 * (order >> 1), 16).above(bits.bits(16 * (order & 1), 16))
}

/// The instructions that only regroup words, which the pattern files make up.
pub fn pseudo(name: &str, operands: &[Term], state: &State) -> Option<Term> {
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    Some(match name {
        "low" | "first_lane" => a.resize(32),
        "high" => a.bits(32, 32),
        "upper_half" => a.bits(16, 16),
        "pair" => b.resize(32).above(a.resize(32)),
        "byte_selector" => a | (b + b.like(4)) << b.like(8),
        // Only for a flag that all lanes agree on.
        "any_lane" => state.flag_of(a),
        "branch" => a,
        _ => return None,
    })
}

pub fn execute(name: &str, operands: &[Term], state: &mut State) -> Option<Term> {
    let immediate = |index: usize| Some(operands.get(index)?.constant()?.as_u32());
    if let Some(plain) = name.strip_suffix(".select") {
        return execute(plain, &[field(operands[0], immediate(2)?), field(operands[1], immediate(3)?)], state);
    }
    if let Some(plain) = name.strip_suffix(".halves") {
        let count = if plain.contains("mad") { 3 } else { 2 };
        let sources = (0..count).map(|index| Some(swizzled(operands[index], immediate(count + index)?)));
        return execute(plain, &sources.collect::<Option<Vec<_>>>()?, state);
    }
    if let Some(plain) = name.strip_prefix("v_pk_") {
        let mut half =
            |from| execute(&format!("v_{plain}"), &Vec::from_iter(operands.iter().map(|it| it.bits(from, 16))), state);
        return joined([half(0)?, half(16)?]);
    }
    pseudo(name, operands, state).or_else(|| instruction(name, operands, state))
}

fn instruction(name: &str, operands: &[Term], state: &mut State) -> Option<Term> {
    let (unit, rest) = name.split_once('_')?;
    let (stem, ty) = rest.rsplit_once('_')?;
    let (signed, width) = (ty.starts_with('i'), ty[1..].parse().ok()?);
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(truth(false), |it| it.resize(width)));
    let word_at = |index: usize| operands[index].resize(32);
    let (amount, carry) = (|by: Term| by & by.like(i64::from(width) - 1), state.carry);
    // Nearly every scalar instruction changes SCC.
    state.carry = carry.filter(|_| unit == "v");
    let mut chain = |adds, carry: Option<Term>| {
        let (sum, carry) = with_carry(adds, a, b, carry?);
        state.carry = Some(carry);
        Some(sum)
    };
    let (least, greatest) = (|x: Term, y| x.extreme(y, signed, false), |x: Term, y| x.extreme(y, signed, true));
    let found = |count: Term| a.is(0).select(number(32, u32::MAX), count.resize(32));
    Some(match (unit, stem) {
        ("s", "add" | "sub") if ty == "u32" => chain(stem == "add", Some(truth(false)))?,
        ("v", "add_co" | "sub_co") => chain(stem == "add_co", Some(truth(false)))?,
        ("s", "addc" | "subb") | ("v", "add_co_ci" | "sub_co_ci") => chain(stem.starts_with("add"), carry)?,
        (_, "add" | "add_nc") => a + b,
        (_, "sub" | "sub_nc") => a - b,
        (_, "mul" | "mul_lo") => a * b,
        (_, "mul_hi") => (a.extend(64, signed) * b.extend(64, signed)).bits(32, 32),
        ("v", "mul_u32" | "mul_i32") => a.extend(32, signed) * b.extend(32, signed),
        ("v", "mad_u32" | "mad_i32") => a.extend(32, signed) * b.extend(32, signed) + word_at(2),
        ("v", "mad_u64" | "mad_i64") => a.extend(64, signed) * b.extend(64, signed) + operands[2].resize(64),
        ("v", "mad") => a * b + c,
        (_, "and") => a & b,
        (_, "or") => a | b,
        (_, "xor") => a ^ b,
        ("s", "and_not1") => a & !b,
        ("s", "or_not1") => a | !b,
        ("s", "lshl") => a << amount(b),
        ("s", "lshr") => a >> amount(b),
        ("s", "ashr") => a.ashr(amount(b)),
        ("v", "lshlrev") => b << amount(a),
        ("v", "lshrrev") => b >> amount(a),
        ("v", "ashrrev") => b.ashr(amount(a)),
        (_, "min") => least(a, b),
        (_, "max") => greatest(a, b),
        ("v", "min3") => least(least(a, b), c),
        ("v", "max3") => greatest(greatest(a, b), c),
        ("v", "med3") => {
            let most = greatest(greatest(a, b), c);
            most.equals(a).select(greatest(b, c), most.equals(b).select(greatest(a, c), greatest(a, b)))
        }
        ("v", "add3") => a + b + c,
        ("v", "or3") => a | b | c,
        ("v", "xor3") => a ^ b ^ c,
        ("v", "and_or") => a & b | c,
        ("v", "xad") => (a ^ b) + c,
        // The long one takes three bits of the amount, and promises nothing for more than 4.
        ("v", "lshl_add") if width == 64 => b.ule(word(4)).select(a << b, variable("garbage", 64)) + c,
        ("v", "lshl_add") => (a << amount(b)) + c,
        ("v", "lshl_or") => a << amount(b) | c,
        ("v", "add_lshl") => (a + b) << amount(c),
        ("v", "bfi") => a & b | !a & c,
        ("v", "bitop3") => {
            let (table, side) =
                (operands[3].constant()?.as_u32(), |bits: Term, bit| if bit == 0 { !bits } else { bits });
            let rows = (0..8).filter(|row| table >> row & 1 != 0);
            rows.fold(a.like(0), |all, row| all | side(a, row & 4) & side(b, row & 2) & side(c, row & 1))
        }
        ("v", "bfe") if signed => a.ashr(amount(b)).signed_from(amount(c)),
        ("v", "bfe") => a >> amount(b) & amount(c).low_mask(),
        ("v", "alignbit") => (a.above(b) >> amount(c).resize(64)).resize(32),
        ("v", "perm") => joined((0..4).map(|index| permuted_byte(a.above(b), c.bits(8 * index, 8))))?,
        ("s", "pack_ll_b32") => b.above(a),
        ("s", "sext_i32") => a.extend(32, true),
        ("s", "abs") => magnitude(a),
        ("s", "brev") | ("v", "bfrev") => a.reversed(1),
        ("s", "bcnt1_i32") => a.population().resize(32),
        ("v", "bcnt_u32") => a.population() + b,
        (_, "clz_i32") => found(number(width, width) - a.length()),
        (_, "ctz_i32") => found(a.trailing_zeros()),
        ("s", "cselect") => operands[2].select(a, b),
        ("v", "cndmask") => state.flag_of(operands[2]).select(b, a),
        ("s", _) => compare(stem.strip_prefix("cmp_")?, signed, a, b)?,
        ("v", _) => state.mask_of(compare(stem.strip_prefix("cmp_")?, signed, a, b)?),
        _ => return None,
    })
}

fn permuted_byte(bytes: Term, selector: Term) -> Term {
    let byte = |index: u32| match index {
        0..8 => bytes.bits(8 * index, 8),
        8..12 => bytes.bit(16 * (index - 8) + 15).extend(8, true),
        _ => selector.like(0),
    };
    (0..13).fold(selector.like(-1), |other, index| selector.is(index.into()).select(byte(index), other))
}

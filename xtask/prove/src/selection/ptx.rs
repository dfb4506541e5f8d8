//! PTX's integer instructions, after the semantics in its manual. Division rounds toward zero, as on every GPU.

use super::{State, compare, joined};
use crate::logic::term::{Term, number, truth};
use crate::semantics::{magnitude, signed_quotient, signed_remainder, with_carry};

/// The selector that the printer writes for `$bytes`.
pub fn byte_selector(operands: &[Term]) -> Option<u32> {
    Some(operands[2].constant()?.as_u32() + 16 * (4 + operands[3].constant()?.as_u32()))
}

pub fn execute(template: &str, operands: &[Term], state: &mut State) -> Option<Term> {
    let (name, listed) = template.split_once(' ').unwrap_or((template, ""));
    let (stem, ty) = name.rsplit_once('.')?;
    let signed = ty.starts_with('s');
    if let Some(lane) = name.strip_suffix("x2") {
        let mut half = |from| execute(lane, &Vec::from_iter(operands.iter().map(|it| it.bits(from, 16))), state);
        return joined([half(0)?, half(16)?]);
    }
    let width = if ty == "pred" { 1 } else { ty[1..].parse().ok()? };
    let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(truth(false), |it| it.resize(width)));
    match (stem, listed) {
        (_, "") => {}
        ("mov", "{_, $d}, $0..1" | "{_, $d}, $0") => return Some(a.bits(width / 2, width / 2)),
        ("mov", "{$d, _}, $0") => return Some(a.resize(width / 2)),
        ("mov", "$d, {$0..2}") => return joined([a, b].map(|half| half.resize(width / 2))),
        ("prmt", "$d, $0, $1, $bytes") => return execute(name, &[a, b, number(32, byte_selector(operands)?)], state),
        _ => return None,
    }
    let word_at = |index: usize| operands[index].resize(32);
    let product = || a.extend(2 * width, signed) * b.extend(2 * width, signed);
    Some(match stem {
        "add.cc" | "sub.cc" | "addc.cc" | "subc.cc" => {
            let carry = if stem.contains("c.cc") { state.carry? } else { truth(false) };
            let (sum, carry) = with_carry(stem.starts_with("add"), a, b, carry);
            state.carry = Some(carry);
            sum
        }
        "add" => a + b,
        "sub" => a - b,
        "neg" => -a,
        "abs" => magnitude(a),
        "mul.lo" => a * b,
        "mul.hi" => product().bits(width, width),
        "mul.wide" => product(),
        "mad.lo" => a * b + c,
        "mad.wide" => product() + operands[2],
        "div" if signed => signed_quotient(a, b),
        "div" => a / b,
        "rem" if signed => signed_remainder(a, b),
        "rem" => a % b,
        "min" | "max" => a.extreme(b, signed, stem == "max"),
        "and" => a & b,
        "or" => a | b,
        "xor" => a ^ b,
        "not" => !a,
        // An amount past the width is clamped to it.
        "shl" => a << word_at(1).resize(width),
        "shr" if signed => a.ashr(word_at(1).resize(width)),
        "shr" => a >> word_at(1).resize(width),
        "shf.l.wrap" => (b.above(a) << c.resize(5).resize(64)).bits(32, 32),
        "shf.r.wrap" => (b.above(a) >> c.resize(5).resize(64)).resize(32),
        "brev" => a.reversed(1),
        "popc" => a.population().resize(32),
        "clz" => (number(width, width) - a.length()).resize(32),
        "selp" => operands[2].select(a, b),
        "prmt" => joined((0..4).map(|index| {
            let byte = (b.above(a) >> c.bits(4 * index, 3).above(number(3, 0u8)).resize(64)).resize(8);
            c.bit(4 * index + 3).select(byte.bit(7).extend(8, true), byte)
        }))?,
        // Bits past the highest are the same as it, if the type is signed.
        "bfe" => {
            let [start, length] = [b, c].map(|it| it.resize(8).resize(width));
            let length = length.extreme(number(width, width), false, false);
            if signed { a.ashr(start).signed_from(length) } else { a >> start & length.low_mask() }
        }
        _ if let Some(to) = stem.strip_prefix("cvt.") => a.extend(to[1..].parse().ok()?, signed),
        _ => compare(stem.strip_prefix("setp.")?, signed, a, b)?,
    })
}

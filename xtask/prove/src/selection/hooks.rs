//! What the targets' predicates and splitters promise. They are Rust, and these promises are trusted.

use super::{Node, amd};
use crate::logic::symbol::each;
use crate::logic::term::{Term, number, truth, variable};
use anyhow::{Context, Result, bail};
use warplow_patterns::Op;
use warplow_patterns::selection::Head;

pub fn predicate(name: &str, node: &Node) -> Result<Term> {
    let value = |node: &Node| node.value.with_context(|| format!("`{name}` is asked of an operation"));
    let at_most = |most| value(node).map(|bits| bits.ule(bits.like(most)));
    match name {
        // These only say what pays.
        "scalar" | "has_field_operand" | "has_swizzled_operand" => Ok(truth(true)),
        "in_24_bits" => at_most(0xff_ffff),
        "in_24_signed_bits" => value(node).map(|bits| bits.resize(24).extend(32, true).equals(bits)),
        "small_shift" => at_most(4),
        "leaves_a_byte" => at_most(24),
        "is_clamp" => {
            let (first, second) = (value(&node.operands[0].operands[1])?, value(&node.operands[1])?);
            Ok(match node.head {
                Head::Generic(Op::SMin) => first.sle(second),
                Head::Generic(Op::SMax) => second.sle(first),
                _ => first.ule(second) & !second.is_negative(),
            })
        }
        _ => bail!("the prover does not know the predicate `{name}`"),
    }
}

/// A value that a splitter accepts, and the operands that it gives. The first of them is called `first`.
pub fn split(name: &str, first: &str) -> Result<(Term, Vec<Term>)> {
    let (word, below) = (variable(first, 32), |end: u32| each(&Vec::from_iter(0..end)));
    let immediate = |value: u32| number(32, value);
    Ok(match name {
        "signed_word" | "unsigned_word" => (word.extend(64, name == "signed_word"), vec![word]),
        "low_field" => {
            let width = immediate(below(32));
            (width.low_mask(), vec![width])
        }
        "power_of_two" | "scale" => {
            let exponent = below(31);
            (immediate(exponent), vec![immediate(1 << exponent)])
        }
        "byte_source" => {
            let byte = below(4);
            (variable(&format!("above {first}"), 24).above(word.bits(8 * byte, 8)), vec![word, immediate(byte)])
        }
        "field" => {
            let part = each(&[0, 1, 2, 3, 4, 5, 6, 8, 9, 10, 11, 12, 13]);
            (amd::field(word, part), vec![word, immediate(part)])
        }
        "swizzled" => {
            let order = below(4);
            (amd::swizzled(word, order), vec![word, immediate(order)])
        }
        _ => bail!("the prover does not know the splitter `{name}`"),
    })
}

//! Reassociates sums of integers in which terms cancel, as they do where a position is moved by differences.
//!
//! Each sum is seen as a constant and a few multiples of other values. One that has lost a term is computed anew from
//! those, without flags, so nothing becomes poison that was not. Arithmetic wraps, so the order does not matter.

use crate::analysis::evaluate::{all_ones, word_bits};
use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{BinaryOp, Flags, Op, Value};

const MAX_TERMS: usize = 8;
/// A sum with more terms left is not worth computing anew.
const MAX_REBUILT: usize = 4;

#[derive(Clone, Default)]
struct Sum {
    /// Sorted, each with a factor other than zero.
    terms: SmallVec<[(Value, u64); 4]>,
    constant: u64,
}

impl Sum {
    /// Adds `factor` times another, modulo `mask + 1`, and says whether a term has cancelled.
    fn add(&mut self, other: &Self, factor: u64, mask: u64) -> bool {
        let mut cancelled = false;
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(factor)) & mask;
        for &(term, times) in &other.terms {
            let times = times.wrapping_mul(factor) & mask;
            match self.terms.binary_search_by_key(&term, |own| own.0) {
                Ok(place) => {
                    self.terms[place].1 = self.terms[place].1.wrapping_add(times) & mask;
                    cancelled |= self.terms[place].1 == 0;
                }
                Err(place) => self.terms.insert(place, (term, times)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        cancelled
    }
}

/// Says whether anything has changed.
pub(crate) fn run(f: &mut Editor) -> bool {
    let (mut places, mut sums, mut changed) = (vec![u32::MAX; f.value_count()], Vec::<Sum>::new(), false);
    for index in f.all_code() {
        let value = f.body.code[index];
        let (Op::Binary(op), Some(bits)) = (f[value].op, word_bits(f[value].ty)) else { continue };
        let factors = match (op, f.constant_operand(value, 1)) {
            (BinaryOp::Add, _) => [1, 1],
            (BinaryOp::Or, _) if f[value].flags.contains(Flags::DISJOINT) => [1, 1],
            (BinaryOp::Sub, _) => [1, u64::MAX],
            (BinaryOp::Mul, Some(factor)) => [factor, 0],
            (BinaryOp::Shl, Some(count)) if count < bits.into() => [1 << count, 0],
            _ => continue,
        };
        let (mut sum, mut cancelled) = (Sum::default(), false);
        for (&operand, factor) in f.body.values.operands(value).iter().zip(factors) {
            let alone = match f.body.values.as_bits(operand) {
                Some(constant) => Sum { constant, ..Sum::default() },
                None => Sum { terms: [(operand, 1)][..].into(), constant: 0 },
            };
            cancelled |= sum.add(sums.get(places[operand.index()] as usize).unwrap_or(&alone), factor, all_ones(bits));
        }
        if cancelled && sum.terms.len() <= MAX_REBUILT {
            let rebuilt = build(f, value, &sum, all_ones(bits));
            f.replace(value, rebuilt);
            changed = true;
        }
        if sum.terms.len() <= MAX_TERMS {
            places[value.index()] = sums.len() as u32;
            sums.push(sum);
        }
    }
    changed
}

/// Older terms come first and the constant last, so that sums share what they can.
fn build(f: &mut Editor, value: Value, sum: &Sum, mask: u64) -> Value {
    let (point, ty) = (f.before(value), f[value].ty);
    let binary = |f: &mut Editor, op, a, b| f.insert(point, Op::Binary(op), ty, &[a, b], Flags::empty());
    let mut terms = sum.terms.clone();
    terms.sort_by_key(|&(term, _)| (f.is_instruction(term), f.before(term).index));
    f.locate_at(value);
    let mut total = f.bits(ty, 0);
    for (term, times) in terms {
        let (op, times) = if times > mask / 2 { (BinaryOp::Sub, times.wrapping_neg()) } else { (BinaryOp::Add, times) };
        let times = f.bits(ty, times);
        let product = binary(f, BinaryOp::Mul, term, times);
        total = binary(f, op, total, product);
    }
    let constant = f.bits(ty, sum.constant);
    binary(f, BinaryOp::Add, total, constant)
}

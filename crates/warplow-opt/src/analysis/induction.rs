//! The counters of a loop, and how often it runs.

use crate::analysis::evaluate::{all_ones, evaluate, holds, is_signed, mirrored, negated, signed, word_bits};
use crate::analysis::loops::Loop;
use crate::analysis::offsets::{distance, in_slot};
use crate::analysis::pointer_flow::is_pointer;
use crate::edit::editor::Editor;
use crate::optimize::combine::with_constant;
use warplow_ir::{BinaryOp, IntCondition, Op, Value};

/// A counter that is shifted or multiplied is followed for this many rounds.
const MAX_FOLLOWED: u64 = 64;

/// A phi of a loop's header.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
}

impl Counter {
    pub fn of(f: &Editor, each: &Loop, phi: Value) -> Option<Self> {
        let (entry, latch) = each.entry_and_latch(f)?;
        let is_own = matches!(f[phi].op, Op::Phi(_)) && f.block_of(phi) == each.header;
        is_own.then(|| Self { phi, start: f.entry_from(phi, entry), next: f.entry_from(phi, latch) })
    }

    /// The bytes that a pointer moves by, if that is constant.
    pub fn stride(&self, f: &Editor) -> Option<i64> {
        is_pointer(f[self.phi].ty).then(|| distance(f, self.phi, self.next)).flatten().filter(|&bytes| bytes != 0)
    }

    /// What an integer counter grows by, if that is constant.
    pub fn step(&self, f: &Editor) -> Option<i64> {
        let (counted, step) = with_constant(f, self.next, BinaryOp::Add)?;
        Some(signed(step, word_bits(f[self.phi].ty)?)).filter(|&step| counted == self.phi && step != 0)
    }
}

/// The latch repeats the loop while `tested condition limit` holds.
pub(crate) struct Test {
    pub counter: Counter,
    /// The counter's phi or its next value.
    pub tested: Value,
    pub condition: IntCondition,
    /// It does not change in the loop.
    pub limit: Value,
}

impl Test {
    pub fn of(f: &Editor, each: &Loop) -> Option<Self> {
        let (_, latch) = each.entry_and_latch(f)?;
        let end = f.body.terminator(latch);
        let (Op::Branch(_), &[yes, no]) = (f[end].op, f.body.successors(latch)) else { return None };
        let flag = f.operand(end, 0);
        let (Op::ICmp(condition), false) = (f[flag].op, each.contains(yes) && each.contains(no)) else { return None };
        let condition = if yes == each.header { condition } else { negated(condition) };
        let (left, right) = (f.operand(flag, 0), f.operand(flag, 1));
        let (tested, condition, limit) =
            if each.defines(f, right) { (right, mirrored(condition), left) } else { (left, condition, right) };
        let counter = match f[tested].op {
            Op::Binary(_) | Op::PtrAdd { .. } => {
                Counter::of(f, each, f.operand(tested, 0)).filter(|counter| counter.next == tested)
            }
            _ => Counter::of(f, each, tested),
        };
        counter.filter(|_| !each.defines(f, limit)).map(|counter| Self { counter, tested, condition, limit })
    }

    /// How often the header runs, unless another exit is taken first.
    pub fn trips(&self, f: &Editor) -> Option<u64> {
        let (Counter { phi, start, next }, values) = (self.counter, &f.body.values);
        if let Some(stride) = self.counter.stride(f) {
            // Inside an alloca, an address that has not reached the end is below it.
            let is_below = self.condition == IntCondition::Ult
                && stride > 0
                && in_slot(f, start).and(in_slot(f, self.limit)).is_some();
            let bytes = distance(f, start, self.limit).filter(|bytes| bytes % stride == 0)?;
            let steps =
                u64::try_from(bytes / stride).ok().filter(|_| self.condition == IntCondition::Ne || is_below)?;
            return Some(steps + u64::from(self.tested == phi)).filter(|&trips| trips > 0);
        }
        let (bits, limit, start) = (word_bits(f[phi].ty)?, values.as_bits(self.limit)?, values.as_bits(start)?);
        let advance =
            |now: u64| evaluate(f, next, |operand| if operand == phi { Some(now) } else { values.as_bits(operand) });
        let first = if self.tested == phi { start } else { advance(start)? };
        let repeats = |tested: u64| holds(self.condition, tested & all_ones(bits), limit, bits);
        let Some(step) = self.counter.step(f).map(i128::from).filter(|_| repeats(first)) else {
            let rounds = std::iter::successors(Some(first), |&now| advance(now));
            return (1..=MAX_FOLLOWED).zip(rounds).find(|round| !repeats(round.1)).map(|round| round.0);
        };
        let number =
            |of: u64| if is_signed(self.condition) { signed(of, bits).into() } else { i128::from(of & all_ones(bits)) };
        let steps = match self.condition {
            IntCondition::Eq => return None,
            IntCondition::Ne => {
                let distance = i128::from(signed(limit.wrapping_sub(first), bits));
                (distance % step == 0).then_some(distance / step)?
            }
            _ => {
                // The counter must pass its limit without wrapping.
                let (near, after) = ((number(limit) - number(first)) / step, |steps| number(first) + steps * step);
                (near..=near + 1)
                    .find(|&steps| number(after(steps) as u64) == after(steps) && !repeats(after(steps) as u64))?
            }
        };
        u64::try_from(steps).ok().filter(|&steps| steps > 0)?.checked_add(1)
    }
}

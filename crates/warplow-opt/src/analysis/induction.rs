//! The counters of a loop, and how often it runs.

use crate::analysis::evaluate::{all_ones, evaluate, holds, is_signed, mirrored, negated, signed, word_bits};
use crate::analysis::loops::Loop;
use crate::analysis::offsets::{distance, in_slot};
use crate::analysis::pointer_flow::is_pointer;
use crate::edit::editor::Editor;
use crate::optimize::combine::with_constant;
use smallvec::{SmallVec, smallvec};
use warplow_ir::{BinaryOp, IntCondition, Op, Value};

/// Where no formula gives the count, the test is evaluated for this many rounds, if it needs so few instructions.
const MAX_FOLLOWED: u64 = 64;
const MAX_EVALUATED: usize = 16;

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

    fn trips(&self, f: &Editor) -> Option<u64> {
        let (Counter { phi, start, .. }, values) = (self.counter, &f.body.values);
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
        let step = i128::from(self.counter.step(f)?);
        let first = if self.tested == phi { start } else { start.wrapping_add(step as u64) & all_ones(bits) };
        let repeats = |tested: u64| holds(self.condition, tested & all_ones(bits), limit, bits);
        if !repeats(first) {
            return Some(1);
        }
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

/// How often the header runs, unless another exit than the latch's is taken first.
pub(crate) fn trips(f: &Editor, each: &Loop) -> Option<u64> {
    Test::of(f, each).and_then(|test| test.trips(f)).or_else(|| evaluated_trips(f, each))
}

/// For a test that depends only on constants and on phis that start as constants, such as one of a shifted counter.
fn evaluated_trips(f: &Editor, each: &Loop) -> Option<u64> {
    let (_, latch) = each.entry_and_latch(f)?;
    let (end, values) = (f.body.terminator(latch), &f.body.values);
    let (Op::Branch(_), &[yes, no]) = (f[end].op, f.body.successors(latch)) else { return None };
    let flag = Some(f.operand(end, 0)).filter(|_| !each.contains(yes) || !each.contains(no))?;
    // What the test needs, each with its bits in the current round.
    let mut needed = SmallVec::<[(Value, Option<u64>); MAX_EVALUATED]>::new();
    let mut work: SmallVec<[Value; MAX_EVALUATED]> = smallvec![flag];
    while let Some(value) = work.pop() {
        if values.as_bits(value).is_some() || needed.iter().any(|known| known.0 == value) {
            continue;
        }
        if !each.defines(f, value) || needed.len() == MAX_EVALUATED || f.operand_count(value) > 3 {
            return None;
        }
        let counter = Counter::of(f, each, value);
        needed.push((value, counter.and_then(|counter| values.as_bits(counter.start))));
        work.extend((0..f.operand_count(value)).map(|index| f.operand(value, index)));
    }
    needed.sort_by_key(|known| f.before(known.0));
    let bits_in = |round: &[(Value, Option<u64>)], value: Value| {
        let value = f.resolve(value);
        round.iter().find(|known| known.0 == value).map_or(values.as_bits(value), |known| known.1)
    };
    for round in 1..=MAX_FOLLOWED {
        for index in 0..needed.len() {
            let (value, bits_of) = (needed[index].0, |operand| bits_in(&needed, operand));
            needed[index].1 = match f[value].op {
                Op::Phi(_) => needed[index].1,
                Op::Select => {
                    bits_of(f.operand(value, 0)).and_then(|flag| bits_of(f.operand(value, 2 - flag as usize)))
                }
                _ => evaluate(f, value, bits_of),
            };
        }
        if (bits_in(&needed, flag)? != 0) != (yes == each.header) {
            return Some(round);
        }
        let next = |&(value, _): &(Value, _)| {
            (value, Counter::of(f, each, value).and_then(|counter| bits_in(&needed, counter.next)))
        };
        needed = needed.iter().map(next).collect();
    }
    None
}

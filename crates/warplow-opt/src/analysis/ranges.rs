//! Finds an interval for each integer, from constants, special registers, loop counters, promises, and the branches above it.
//!
//! That decides comparisons, such as Python's test for a negative index, makes signed operations unsigned, and shows
//! that arithmetic cannot wrap, which lets addresses be taken apart. Nothing is shared between instructions here, so
//! no flag that an interval rests on is dropped while the intervals are in use.

use crate::analysis::conditions::{self, Conditions};
use crate::analysis::evaluate::{analysed_bits, mirrored, negated, signed};
use crate::analysis::induction::{Counter, Test, trips};
use crate::edit::editor::Editor;
use crate::edit::rules;
use crate::optimize::combine::with_constant;
use cranelift_entity::EntityRef;
use warplow_ir::{BinaryOp, Block, Flags, Op, Value};
use warplow_rules::{Range, comparison, operation, stage};

fn whole(bits: u32) -> Range {
    Range::of_width(bits.into())
}

/// What the front end says of a result, unless that wraps from the greatest number to the least.
fn promised(f: &Editor, value: Value, bits: u32) -> Option<Range> {
    let [first, end] = f.body.promises.get(&value)?.range?;
    let [least, greatest] = [first, end.wrapping_sub(1)].map(|bound| signed(bound, bits).into());
    (least <= greatest).then_some(Range(least, greatest))
}

#[derive(Default)]
pub(crate) struct Ranges {
    ranges: Vec<(i64, i64)>,
    /// The ranges that the branches on the path from the entry have narrowed, as they were before.
    undo: Vec<(u32, Value, Range)>,
}

impl Ranges {
    pub fn run(&mut self, f: &mut Editor) {
        self.ranges.clear();
        self.ranges.resize(f.value_count(), (i64::MIN, i64::MAX));
        for position in 0..f.dominators.preorder().len() {
            let block = f.dominators.preorder()[position];
            self.leave(f.dominators.depth(block));
            self.narrow(f, block, conditions::on_entry(f, block));
            for index in f.code_of(block) {
                let value = f.body.code[index];
                if let Some(assumed) = conditions::assumed_by(f, value) {
                    self.narrow(f, block, assumed);
                }
                let Some(bits) = analysed_bits(f[value].ty) else { continue };
                let range = self.compute(f, value, bits).unwrap_or(whole(bits));
                let range = promised(f, value, bits).map_or(range, |promised| range.meet(promised));
                self.set(value, range);
                if range.0 == range.1 && f.effects(value) == warplow_ir::Effects::None {
                    let constant = f.bits(f[value].ty, range.0 as u64);
                    f.replace(value, constant);
                } else if let Some(simpler) = self.simplify(f, value) {
                    f.replace(value, simpler);
                }
            }
        }
        self.leave(0);
    }

    /// After a run: whether a value is never negative, and would not be in 32 bits.
    pub fn is_natural_word(&self, f: &Editor, value: Value) -> bool {
        self.get(f, value).is_some_and(|range| range.is_within(Range(0, i32::MAX.into())))
    }

    fn get(&self, f: &Editor, value: Value) -> Option<Range> {
        let bits = analysed_bits(f[value].ty)?;
        let (least, greatest) = match f[value].op {
            Op::Bits(constant) => (signed(constant, bits), signed(constant, bits)),
            _ => *self.ranges.get(value.index())?,
        };
        Some(whole(bits).meet(Range(least.into(), greatest.into())))
    }

    fn set(&mut self, value: Value, range: Range) {
        self.ranges[value.index()] = (range.0 as i64, range.1 as i64);
    }

    /// Forgets what was learnt at this depth of the dominator tree and below.
    fn leave(&mut self, depth: u32) {
        while let Some((_, value, range)) = self.undo.pop_if(|entry| entry.0 >= depth) {
            self.set(value, range);
        }
    }

    fn narrow(&mut self, f: &Editor, block: Block, conditions: Conditions) {
        for (flag, truth) in conditions {
            for value in f.body.values.operands(flag).iter().map(|&operand| f.resolve(operand)) {
                if let (Some(own), Some(narrowed), false) =
                    (self.get(f, value), self.tested(f, value, flag, truth), f.is_constant(value))
                {
                    self.undo.push((f.dominators.depth(block), value, own));
                    self.set(value, narrowed);
                }
            }
        }
    }

    /// Also sets the flags that the operands' ranges justify.
    fn compute(&self, f: &mut Editor, value: Value, bits: u32) -> Option<Range> {
        let range = match f[value].op {
            Op::Select => self.of_arm(f, value, true)?.union(self.of_arm(f, value, false)?),
            Op::Phi(_) => return self.of_phi(f, value, whole(bits)),
            Op::TargetIntrinsic(id) => {
                let name = &f.module.target_intrinsics[id].name;
                match f.target.most_added_by(name) {
                    Some(most) => {
                        let last = self.get(f, f.resolve(*f.body.values.operands(value).last()?))?;
                        Range(last.0, last.1 + i128::from(most))
                    }
                    None => Range(0, i128::from(f.target.bound_of(name, f.function)?) - 1),
                }
            }
            op => {
                let (op, first) = (operation(op)?, f.operand(value, 0));
                let (a, b) = (self.get(f, first)?, self.get(f, f.operand(value, f.operand_count(value) - 1))?);
                let from = analysed_bits(f[first].ty)?;
                return Range::of(op, from.into(), bits.into(), a, b, &mut f.body.values[value].flags);
            }
        };
        range.is_within(whole(bits)).then_some(range)
    }

    /// What a select gives where its flag has this truth. The arm may be what is compared, or that plus a constant.
    fn of_arm(&self, f: &Editor, select: Value, truth: bool) -> Option<Range> {
        let (flag, arm) = (f.operand(select, 0), f.operand(select, if truth { 1 } else { 2 }));
        let (term, added) = with_constant(f, arm, BinaryOp::Add).unwrap_or((arm, 0));
        let (own, bits) = (self.get(f, arm)?, analysed_bits(f[arm].ty)?);
        let moved =
            |range: Range| Range(range.0 + i128::from(signed(added, bits)), range.1 + i128::from(signed(added, bits)));
        let through_term = self.tested(f, term, flag, truth).map(moved).filter(|range| range.is_within(whole(bits)));
        Some(self.tested(f, arm, flag, truth).or(through_term).map_or(own, |range| own.meet(range)))
    }

    /// The range of a value where a comparison of it has this truth.
    fn tested(&self, f: &Editor, value: Value, flag: Value, truth: bool) -> Option<Range> {
        let Op::ICmp(condition) = f[flag].op else { return None };
        let side = (0..2).find(|&side| f.operand(flag, side) == value)?;
        let condition = if truth { condition } else { negated(condition) };
        let other = self.get(f, f.operand(flag, 1 - side))?;
        Some(self.get(f, value)?.given(comparison(if side == 0 { condition } else { mirrored(condition) }), other))
    }

    fn of_phi(&self, f: &Editor, phi: Value, whole: Range) -> Option<Range> {
        let block = f.block_of(phi);
        let Some(each) = f.loops.around(block).filter(|each| each.header == block) else {
            let entry = |(_, entry)| self.get(f, f.resolve(entry));
            return f.body.incoming(phi).map(entry).reduce(|a, b| Some(a?.union(b?)))?;
        };
        let counter = Counter::of(f, &each, phi)?;
        let is_halved = [BinaryOp::LShr, BinaryOp::AShr, BinaryOp::UDiv, BinaryOp::SDiv].into_iter().any(|op| {
            with_constant(f, counter.next, op).is_some_and(|(shrunk, by)| shrunk == phi && i128::from(by) <= whole.1)
        });
        if let Some(start) = self.get(f, counter.start).filter(|start| is_halved && start.0 >= 0) {
            return Some(Range(0, start.1));
        }
        let shrinks = |op| with_constant(f, counter.next, op).is_some_and(|(shrunk, _)| shrunk == phi);
        if let Some(start) = self.get(f, counter.start).filter(|start| start.0 >= 0)
            && [BinaryOp::LShr, BinaryOp::AShr, BinaryOp::UDiv].into_iter().any(shrinks)
        {
            return Some(Range(0, start.1));
        }
        if counter.step(f).is_none() {
            let (_, latch) = each.entry_and_latch(f)?;
            let (end, repeats) = (f.body.terminator(latch), f.body.successors(latch)[0] == each.header);
            let flag = (f.operand_count(end) == 1 && matches!(f[end].op, Op::Branch(_))).then(|| f.operand(end, 0))?;
            return Some(self.tested(f, counter.next, flag, repeats)?.union(self.get(f, counter.start)?));
        }
        let (start, step, test) = (self.get(f, counter.start)?, i128::from(counter.step(f)?), Test::of(f, &each));
        let up_to =
            |last: i128| if step > 0 { Range(start.0, last.max(start.1)) } else { Range(last.min(start.0), start.1) };
        let far_end = |range: Range| if step > 0 { range.1 } else { range.0 };
        let counted = trips(f, &each).map(|trips| up_to(far_end(start) + step * i128::from(trips - 1)));
        let tested = test.filter(|test| test.counter.phi == phi).and_then(|test| {
            let passed = whole.given(comparison(test.condition), self.get(f, test.limit)?);
            let range = up_to(far_end(passed) + if test.tested == phi { step } else { 0 });
            let cannot_wrap =
                f[counter.next].flags.contains(Flags::NSW) || up_to(far_end(range) + step).is_within(whole);
            cannot_wrap.then(|| whole.meet(range))
        });
        let promised = f[counter.next].flags.contains(Flags::NSW).then(|| up_to(far_end(whole)));
        counted.filter(|range| range.is_within(whole)).or(tested).or(promised)
    }

    fn simplify(&self, f: &mut Editor, value: Value) -> Option<Value> {
        rules::apply(f, value, |f, operand| self.get(f, operand), stage::ranges).filter(|&simpler| simpler != value)
    }
}

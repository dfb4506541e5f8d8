//! Cuts a loop of unknown count in two, so that the first runs a multiple of some number of rounds and can be unrolled.
//!
//! The count is only a lower bound, which holds even if the counter wraps. The second loop is a copy with the original
//! test, and does whatever is left. Threads may run one round in different loops, so nothing in it may be convergent.

use crate::analysis::evaluate::word_bits;
use crate::analysis::induction::Test;
use crate::analysis::loops::Loop;
use crate::edit::block_graph::Graph;
use crate::edit::copy_blocks::can_split;
use crate::edit::copy_loops::{can_copy_exits, copy_loop, counterpart};
use crate::edit::editor::Editor;
use warplow_ir::{BinaryOp, Block, Flags, IntCondition, Intrinsic, Op, Type, Value};

pub(crate) struct Remainder {
    test: Test,
    step: Value,
    falls: bool,
    preheader: Block,
    latch: Block,
    exit: Block,
}

impl Remainder {
    pub fn of(f: &Editor, each: &Loop, test: Test) -> Option<Self> {
        use IntCondition::*;
        let (counter, mut exits) = (test.counter, each.exits(f));
        let (latch, exit) = exits.next().filter(|_| exits.next().is_none())?;
        let is_sum = f[counter.next].op == Op::Binary(BinaryOp::Add) && word_bits(f[counter.phi].ty) >= Some(8);
        let side = (0..2).find(|&side| is_sum && f.operand(counter.next, side) == counter.phi)?;
        let step = Some(f.operand(counter.next, 1 - side)).filter(|&step| !each.defines(f, step))?;
        let falls = match test.condition {
            Eq => return None,
            Ne => counter.step(f)? < 0,
            condition => matches!(condition, Ugt | Uge | Sgt | Sge),
        };
        let can_copy = f.body.code[each.code(f)].iter().all(|&value| can_split(f, value));
        let preheader = each.preheader(f).filter(|_| can_copy && can_copy_exits(f, each, each.blocks()))?;
        Some(Self { test, step, falls, preheader, latch, exit })
    }

    /// Computes in the preheader how many rounds are sure to run, rounded down to a multiple of `factor`.
    fn sure_rounds(&self, graph: &mut Graph, f: &mut Editor, factor: u64) -> Value {
        use {BinaryOp::*, IntCondition::*};
        let Test { counter, tested, condition, limit } = self.test;
        let ty = f[limit].ty;
        let is_strict = !matches!(condition, Ule | Uge | Sle | Sge);
        let [zero, one, two, slack, mask] =
            [0, 1, 2, is_strict.into(), factor.wrapping_neg()].map(|bits| f.bits(ty, bits));
        let mut push = |op, ty, operands: &[Value]| graph.push(f, self.preheader, op, ty, operands);
        let first =
            if tested == counter.phi { counter.start } else { push(Op::Binary(Add), ty, &[counter.start, self.step]) };
        let repeats = push(Op::ICmp(condition), Type::I1, &[first, limit]);
        let distance = push(Op::Binary(Sub), ty, &if self.falls { [first, limit] } else { [limit, first] });
        let distance = push(Op::Binary(Sub), ty, &[distance, slack]);
        let step = if self.falls { push(Op::Binary(Sub), ty, &[zero, self.step]) } else { self.step };
        // A step that only a second round would use may be poison.
        let step = push(Op::Freeze, ty, &[step]);
        let step = push(Op::Intrinsic(Intrinsic::UMax), ty, &[step, one]);
        let steps = push(Op::Binary(UDiv), ty, &[distance, step]);
        // One more for the first test, and one for the round after the last that is passed.
        let rounds = push(Op::Binary(Add), ty, &[steps, two]);
        let rounds = push(Op::Binary(And), ty, &[rounds, mask]);
        push(Op::Select, ty, &[repeats, rounds, zero])
    }
}

/// The loop's own blocks become the first loop. `factor` is a power of two.
pub(crate) fn split(graph: &mut Graph, f: &mut Editor, each: &Loop, plan: &Remainder, factor: u64) {
    let (&Remainder { preheader, latch, exit, .. }, header) = (plan, each.header);
    f.locate_at(graph[latch].end);
    let [entry, between, rest] = [(); 3].map(|()| graph.add_block(f));
    let second = copy_loop(graph, f, each, preheader, rest);
    let flags = &mut f.body.values[graph[counterpart(each, second, latch)].end].flags;
    *flags = (*flags - Flags::LOOP_HINTS) | Flags::NO_UNROLL;

    // What the first loop leaves passes through phis, which unrolling keeps right.
    graph[between].predecessors.push(latch);
    graph[rest].predecessors.extend([preheader, between]);
    for (own, copy) in graph[header].phis.clone().into_iter().zip(graph[second].phis.clone()) {
        let next = graph.push_phi(f, between, &[f.entry_from(own, latch)]);
        let start = graph.push_phi(f, rest, &[f.entry_from(own, preheader), next]);
        f.set_entry_from(copy, rest, start);
    }
    graph.rename_edges(f, latch, between, exit);
    for phi in graph[exit].phis.clone() {
        let last = graph.push_phi(f, between, &[f.entry_from(phi, between)]);
        f.set_entry_from(phi, between, last);
    }
    let flag = graph.push_phi(f, between, &[f.operand(graph[latch].end, 0)]);
    let ways = graph.successors(f, latch).into_iter().map(|to| if to == header { rest } else { to });
    graph.set_branch(f, between, Some(flag), &ways.collect::<Vec<_>>());

    let rounds = plan.sure_rounds(graph, f, factor);
    let (ty, is_more) = (f[rounds].ty, Op::ICmp(IntCondition::Ne));
    let [zero, minus_one] = [0, u64::MAX].map(|bits| f.bits(ty, bits));
    let any = graph.push(f, preheader, is_more, Type::I1, &[rounds, zero]);
    graph.set_branch(f, preheader, Some(any), &[entry, rest]);
    graph[entry].predecessors.push(preheader);
    graph.set_branch(f, entry, None, &[header]);
    graph.rename_edges(f, preheader, entry, header);
    let left = graph.push_phi(f, header, &[rounds, rounds]);
    let fewer = graph.push(f, latch, Op::Binary(BinaryOp::Add), ty, &[left, minus_one]);
    f.set_entry_from(left, latch, fewer);
    let more = graph.push(f, latch, is_more, Type::I1, &[fewer, zero]);
    graph.set_branch(f, latch, Some(more), &[header, between]);
}

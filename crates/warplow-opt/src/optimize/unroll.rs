//! Unrolls loops that run a constant number of times: wholly if that is small or asked for, or by a factor of the count.
//!
//! Either way no test is added, so all threads run each copy together as they ran each iteration, and barriers may be
//! copied too. A loop of unknown count is unrolled only if a hint names the factor, and then gets a [`remainder`].

use crate::analysis::cost::cost;
use crate::analysis::induction::{Counter, Test, trips};
use crate::analysis::loops::Loop;
use crate::edit::block_graph::{Graph, MAX_EDGES};
use crate::edit::copy_blocks::{Copies, can_copy};
use crate::edit::copy_loops::{can_copy_exits, copy_round, counterpart, spill_from};
use crate::edit::editor::Editor;
use crate::optimize::remainder::{self, Remainder};
use rustc_hash::FxHashSet;
use warplow_ir::{Block, CastOp, Effects, Flags, Op, Value};

/// What a loop may cost once it is wholly unrolled, leaving out what then folds.
const WHOLE: u64 = 250;
/// The same where that fixes the indices of an array on the stack, which can then live in registers.
const WHOLE_FOR_ARRAYS: u64 = 2500;
/// The same where the source asks for it.
const WHOLE_ON_REQUEST: u64 = 32_000;
/// What the body of a loop may cost once it is unrolled by a factor.
const PARTIAL: u64 = 100;
const MAX_FACTOR: u64 = 16;
/// Each loop of a nest is weighed with all that is inside it, which is quadratic in the depth.
const MAX_DEPTH: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Whole,
    Partial,
}

/// The instructions that all runs together may add to a function.
pub(crate) fn allowance(f: &Editor) -> u64 {
    100_000 + 2 * f.body.code.len() as u64
}

/// Says whether anything has changed, which leaves allocas to promote.
pub(crate) fn run(f: &mut Editor, extent: Extent, allowance: &mut u64) -> bool {
    let mut plans = Vec::new();
    // Inner loops come first, and one around a loop that is unrolled waits for the next run.
    let mut first_planned = None;
    for each in f.loops.list.iter().rev() {
        if first_planned.is_none_or(|header| !each.contains(header))
            && let Some((_, latch)) = each.entry_and_latch(f)
            && let Some((count, remainder)) = plan(f, each, latch, extent)
            && let Some(left) =
                allowance.checked_sub((count + u64::from(remainder.is_some())) * each.code(f).len() as u64)
        {
            (*allowance, first_planned) = (left, Some(each.header));
            plans.push((*each, latch, count, remainder));
        }
    }
    if plans.is_empty() {
        return false;
    }
    spill_from(f, plans.iter().map(|plan| plan.0));
    let mut graph = Graph::open(f);
    for (each, latch, count, remainder) in plans {
        remainder.inspect(|remainder| remainder::split(&mut graph, f, &each, remainder, count));
        unroll(&mut graph, f, &each, latch, count, extent);
    }
    graph.close(f)
}

/// How many copies of its body a loop should have.
fn plan(f: &Editor, each: &Loop, latch: Block, extent: Extent) -> Option<(u64, Option<Remainder>)> {
    let hints = f[f.body.terminator(latch)].flags;
    if let Some(count) = trips(f, each).and_then(|trips| copies_wanted(f, each, latch, trips, extent)) {
        return Some((count, None));
    }
    let asked = hints
        .unroll_count()
        .filter(|_| extent == Extent::Partial && each.is_innermost && !hints.contains(Flags::NO_UNROLL))?;
    let most = asked.min(WHOLE_ON_REQUEST / estimate(f, each, &f.body.code[each.code(f)]).size.max(1));
    let count = Some(1 << most.checked_ilog2()?).filter(|&count| count > 1)?;
    Some((count, Some(Remainder::of(f, each, Test::of(f, each)?)?)))
}

fn copies_wanted(f: &Editor, each: &Loop, latch: Block, trips: u64, extent: Extent) -> Option<u64> {
    let hints = f[f.body.terminator(latch)].flags;
    let is_shallow = f.loops.nest_of(each.header).nth(MAX_DEPTH).is_none();
    if trips > 1 && hints.contains(Flags::NO_UNROLL) || !each.is_innermost && !is_shallow {
        return None;
    }
    let code = &f.body.code[each.code(f)];
    if !code.iter().all(|&value| can_copy(f, value)) {
        return None;
    }
    if !can_copy_exits(f, each, each.blocks().filter(|&block| block != latch)) {
        return None;
    }
    let Estimate { size, indexes_array } = estimate(f, each, code);
    let (size, side_exits) = (size.max(1), each.exits(f).filter(|exit| exit.0 != latch).count() as u64);
    let asked = hints.contains(Flags::UNROLL).then(|| hints.unroll_count().unwrap_or(trips).min(trips));
    let asked = asked.filter(|&count| count <= WHOLE_ON_REQUEST / size && trips.is_multiple_of(count));
    let count = match extent {
        Extent::Whole if trips == 1 || asked == Some(trips) => trips,
        Extent::Whole if asked.is_some() || !each.is_innermost && !indexes_array => return None,
        Extent::Whole => {
            Some(trips).filter(|&trips| trips <= if indexes_array { WHOLE_FOR_ARRAYS } else { WHOLE } / size)?
        }
        Extent::Partial if asked.is_some_and(|count| count < trips) => asked?,
        Extent::Partial if hints.unroll_count().is_some() => return None,
        Extent::Partial if each.header != each.last || code.iter().any(|&value| matches!(f[value].op, Op::Call(_))) => {
            return None;
        }
        Extent::Partial => Some((PARTIAL / size).min(MAX_FACTOR).checked_ilog2()?.min(trips.trailing_zeros()))
            .filter(|&log| log > 0)
            .map(|log| 1 << log)?,
    };
    (count * side_exits <= MAX_EDGES as u64).then_some(count)
}

struct Estimate {
    /// The cost of one copy.
    size: u64,
    indexes_array: bool,
}

/// What depends only on counters with constant starts will fold.
fn estimate(f: &Editor, each: &Loop, code: &[Value]) -> Estimate {
    let (mut folding, mut estimate) = (FxHashSet::default(), Estimate { size: 0, indexes_array: false });
    for &value in code {
        let folds = |operand: &Value| f.is_constant(*operand) || folding.contains(operand);
        let operands = f.body.values.operands(value);
        match f[value].op {
            Op::Phi(_) => {
                let counter = Counter::of(f, each, value);
                estimate.indexes_array |= counter.is_some_and(|it| it.stride(f).is_some() && is_on_stack(f, it.start));
                let counter = counter.filter(|counter| {
                    f.is_constant(counter.start)
                        && matches!(f[counter.next].op, Op::Binary(_))
                        && f.operand(counter.next, 0) == value
                        && f.is_constant(f.operand(counter.next, 1))
                });
                folding.extend(counter.map(|_| value));
            }
            Op::PtrAdd { .. } if folds(&operands[1]) => estimate.indexes_array |= is_on_stack(f, operands[0]),
            Op::Branch(_) if operands.iter().all(folds) => {}
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::Select if operands.iter().all(folds) => {
                folding.insert(value);
            }
            op if op.is_marker() => {}
            _ if f.effects(value) == Effects::Pinned => estimate.size += 4,
            _ => estimate.size += u64::from(cost(f, value)),
        }
    }
    estimate
}

fn is_on_stack(f: &Editor, address: Value) -> bool {
    let base = |&value: &Value| {
        matches!(f[value].op, Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast)).then(|| f.operand(value, 0))
    };
    std::iter::successors(Some(address), base).take(8).any(|value| matches!(f[value].op, Op::Alloca { .. }))
}

/// The loop's own blocks become the first of `count` copies.
fn unroll(graph: &mut Graph, f: &mut Editor, each: &Loop, latch: Block, count: u64, extent: Extent) {
    let (header, ways) = (each.header, graph.successors(f, latch));
    f.body.values[graph[latch].end].flags -= Flags::LOOP_HINTS;
    let exit = ways[usize::from(ways[0] == header)];
    let (mut copies, mut latches, mut headers) = (Copies::default(), vec![latch], Vec::new());
    for _ in 1..count {
        copies = Copies::entering(f, &graph[header].phis, latch, &copies);
        let first = copy_round(graph, f, each, latch, &mut copies);
        headers.push(first);
        latches.push(counterpart(each, first, latch));
    }
    let last = latches[latches.len() - 1];
    for (&from, &to) in latches.iter().zip(&headers) {
        graph.set_branch(f, from, None, &[to]);
        graph[to].predecessors.push(from);
    }
    for to in [exit, header].into_iter().filter(|_| last != latch) {
        graph.add_edge(f, last, to, |f, phi| copies.of(f.entry_from(phi, latch)));
        graph.remove_edges(f, latch, to);
    }
    if extent == Extent::Whole {
        graph.set_branch(f, last, None, &[exit]);
        graph.remove_edges(f, last, header);
    }
}

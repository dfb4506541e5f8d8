//! Takes a branch whose condition does not change out of an innermost loop, by making a loop for each way.
//!
//! Threads that disagree would run the two loops one after the other. So the condition must be the same for all of
//! them, unless one way leaves the loop. What both loops have must be small, and not convergent, and if
//! threads may part, it must not touch memory.

use crate::analysis::cost::cost;
use crate::analysis::loops::Loop;
use crate::edit::block_graph::Graph;
use crate::edit::copy_blocks::{can_copy, can_part, can_split};
use crate::edit::copy_loops::{can_copy_exits, copy_loop, counterpart, spill_from};
use crate::edit::editor::Editor;
use crate::optimize::rotate::normalize;
use cranelift_entity::EntityRef;
use warplow_ir::{Block, Convention, Op, Type, Value};

/// What the blocks that both loops have may cost.
const MAX_COST: u32 = 12;
/// Each branch is weighed against the whole loop.
const MAX_BLOCKS: usize = u64::BITS as usize;
const MAX_UNIFORM_DEPTH: u32 = 4;

/// Says whether anything has changed, which leaves allocas to promote.
pub(crate) fn run(f: &mut Editor) -> bool {
    normalize(f);
    let plans: Vec<_> =
        f.loops.list.iter().filter_map(|each| Some((*each, each.preheader(f)?, fork(f, each)?))).collect();
    if plans.is_empty() {
        return false;
    }
    spill_from(f, plans.iter().map(|plan| plan.0));
    let mut graph = Graph::open(f);
    for (each, preheader, fork) in plans {
        f.locate_at(graph[fork].end);
        // The branch need not be reached, so its condition may be poison.
        let flag = graph.push(f, preheader, Op::Freeze, Type::I1, &[f.operand(graph[fork].end, 0)]);
        let entries = [(); 2].map(|()| graph.add_block(f));
        let second = copy_loop(&mut graph, f, &each, preheader, entries[1]);
        graph.rename_edges(f, preheader, entries[0], each.header);
        graph.set_branch(f, entries[0], None, &[each.header]);
        graph.set_branch(f, preheader, Some(flag), &entries);
        for (entry, (block, truth)) in entries.into_iter().zip([(fork, 1), (counterpart(&each, second, fork), 0)]) {
            graph[entry].predecessors.push(preheader);
            let truth = f.bits(Type::I1, truth);
            f.set_operand(graph[block].end, 0, truth);
        }
    }
    graph.close(f)
}

/// The first block whose branch should be taken out.
fn fork(f: &Editor, each: &Loop) -> Option<Block> {
    let (_, latch) = each.entry_and_latch(f).filter(|_| each.is_innermost && each.blocks().count() <= MAX_BLOCKS)?;
    let bit = |block: Block| if each.contains(block) { 1u64 << (block.index() - each.header.index()) } else { 0 };
    let is_wanted = |&fork: &Block| {
        let end = f.body.terminator(fork);
        let (Op::Branch(_), &[yes, no]) = (f[end].op, f.body.successors(fork)) else { return false };
        if each.defines(f, f.operand(end, 0)) {
            return false;
        }
        let reached = [yes, no].map(|way| {
            each.blocks().fold(1, |reached, block| match reached & bit(block) {
                0 => reached,
                _ if block == fork => reached | bit(way),
                _ => f.body.successors(block).iter().fold(reached, |reached, &to| reached | bit(to)),
            })
        });
        let is_uniform = is_uniform(f, f.operand(end, 0), MAX_UNIFORM_DEPTH);
        let may_be_in_both = if is_uniform { can_split } else { can_part };
        let both = reached[0] & reached[1];
        let mut shared = each.blocks().filter(|&block| both & bit(block) != 0).flat_map(|block| f.body.insts(block));
        let fits = |spent: u32, &value: &Value| {
            Some(spent + cost(f, value)).filter(|&spent| spent <= MAX_COST && may_be_in_both(f, value))
        };
        (both & bit(latch) == 0 || is_uniform) && shared.try_fold(0, fits).is_some()
    };
    // One sweep finds what is reached only if the loop holds no other cycle.
    let goes_forward =
        |from: Block| f.body.successors(from).iter().all(|&to| to > from || from == latch && to == each.header);
    let fork = each.blocks().filter(|&block| block != latch).find(is_wanted)?;
    let is_fit = each.blocks().all(goes_forward) && can_copy_exits(f, each, each.blocks());
    (is_fit && f.body.code[each.code(f)].iter().all(|&value| can_copy(f, value))).then_some(fork)
}

/// Whether a value is computed from a kernel's arguments alone.
fn is_uniform(f: &Editor, value: Value, depth: u32) -> bool {
    match f[value].op {
        Op::Arg(_) => f.function.convention == Convention::Kernel,
        Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select if depth > 0 => {
            f.body.values.operands(value).iter().all(|&operand| is_uniform(f, operand, depth - 1))
        }
        _ => f.is_constant(value),
    }
}

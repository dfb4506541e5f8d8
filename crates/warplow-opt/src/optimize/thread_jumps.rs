//! Removes a small block whose branch is decided by the edge that led to it, as after a function that returns a status.
//!
//! Each predecessor gets a copy and goes straight on. That is done only if it removes the branch altogether, since a
//! half-threaded branch leaves a tangle in which threads are slow to meet again.
//!
//! A block that touches memory stays. The threads that meet there may count on running it in step, as those of ROCm's
//! `printf` do: all fill a packet, and then one sends it.

use crate::analysis::cost::cost;
use crate::analysis::evaluate::evaluate;
use crate::edit::block_graph::Graph;
use crate::edit::copy_blocks::{can_part, copy_into, spill_escaping};
use crate::edit::editor::Editor;
use crate::prepare::simplify::way_taken;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{Block, Op, Value};

const MAX_PREDECESSORS: usize = 8;
const MAX_LENGTH: usize = 24;
/// What the copies of a block may cost beyond the first.
const MAX_GROWTH: u32 = 8;
/// How deep the tested value is followed towards the phis.
const MAX_DEPTH: u32 = 3;

/// Says whether anything has changed, which leaves allocas to promote.
pub(crate) fn run(f: &mut Editor) -> bool {
    let (mut regions, mut plans) = (vec![None; f.body.blocks.len()], Vec::new());
    for block in f.blocks() {
        let is_apart = f.dominators.cfg().predecessors(block).iter().all(|from| regions[from.index()].is_none());
        if let Some(ways) = plan(f, block).filter(|_| is_apart) {
            regions[block.index()] = Some(block);
            plans.push((block, ways));
        }
    }
    if plans.is_empty() {
        return false;
    }
    spill_escaping(f, &regions);
    let mut graph = Graph::open(f);
    for (block, ways) in plans {
        for (from, to) in ways {
            let edge = graph.gather_edges(f, &[from], block);
            copy_into(&mut graph, f, block, edge, Some(to));
        }
    }
    graph.close(f)
}

/// Each predecessor of a block, with the successor that it leads to.
fn plan(f: &Editor, block: Block) -> Option<SmallVec<[(Block, Block); 4]>> {
    let (predecessors, successors) = (f.dominators.cfg().predecessors(block), f.body.successors(block));
    let (end, insts) = (f.body.terminator(block), f.body.insts(block));
    let is_simple = (2..=MAX_PREDECESSORS).contains(&predecessors.len())
        && (2..=MAX_PREDECESSORS).contains(&successors.len())
        && insts.len() <= MAX_LENGTH
        && predecessors.is_sorted_by(|a, b| a < b)
        && predecessors.iter().all(|&from| from < block && f.body.successors(from).len() <= MAX_PREDECESSORS)
        && successors.iter().all(|&to| to > block && f.dominators.cfg().predecessors(to).len() <= 8 * MAX_PREDECESSORS);
    if !is_simple {
        return None;
    }
    let way =
        |&from| Some((from, successors[way_taken(f, end, on_edge(f, f.operand(end, 0), from, block, MAX_DEPTH)?)]));
    let ways = predecessors.iter().map(way).collect::<Option<SmallVec<_>>>()?;
    let size: u32 = insts[..insts.len() - 1].iter().map(|&value| cost(f, value)).sum();
    let is_cheap = size.saturating_sub(1) * (predecessors.len() as u32 - 1) <= MAX_GROWTH;
    (is_cheap && insts.iter().all(|&value| can_part(f, value))).then_some(ways)
}

/// The bits that a value has in `block` when that is entered from `from`.
fn on_edge(f: &Editor, value: Value, from: Block, block: Block, depth: u32) -> Option<u64> {
    if !f.is_instruction(value) || f.block_of(value) != block {
        return before_edge(f, value, from, block);
    }
    match f[value].op {
        Op::Phi(_) => before_edge(f, f.entry_from(value, from), from, block),
        _ => evaluate(f, value, |operand| on_edge(f, operand, from, block, depth.checked_sub(1)?)),
    }
}

/// Knows constants, and a flag on which the edge's source or that block's only predecessor has branched.
fn before_edge(f: &Editor, value: Value, from: Block, to: Block) -> Option<u64> {
    let tested = |from: Block, to: Block| match (f[f.body.terminator(from)].op, f.body.successors(from)) {
        (Op::Branch(_), &[yes, no]) if yes != no && f.operand(f.body.terminator(from), 0) == value => {
            Some((to == yes).into())
        }
        _ => None,
    };
    f.body.values.as_bits(value).or_else(|| tested(from, to)).or_else(|| match *f.dominators.cfg().predecessors(from) {
        [earlier] => tested(earlier, from),
        _ => None,
    })
}

//! Gives loops their usual form: a preheader, one latch, and the test at the bottom.
//!
//! A loop that is tested at the top gets a copy of its header before it, as a guard. The old header then follows the
//! latch, so an iteration takes one branch, and the body runs whenever the loop is entered.

use crate::analysis::cost::cost;
use crate::analysis::loops::Loop;
use crate::edit::block_graph::{Graph, MAX_EDGES};
use crate::edit::copy_blocks::{can_split, copy_into, spill_escaping};
use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{Block, Flags, Op};

/// What a header may cost to be copied.
const MAX_COST: u32 = 16;
/// Placing phis in a nest of rotated loops is quadratic in its depth.
const MAX_DEPTH: usize = 32;

/// Gives each loop a preheader and one latch, unless its header has very many edges.
pub(crate) fn normalize(f: &mut Editor) {
    let is_normal = |each: &Loop| each.preheader(f).is_some() && each.entry_and_latch(f).is_some();
    if f.loops.list.iter().all(is_normal) {
        return;
    }
    let mut graph = Graph::open(f);
    for index in 0..f.loops.list.len() {
        let each = f.loops.list[index];
        if graph[each.header].predecessors.len() > MAX_EDGES {
            continue;
        }
        let mut sources = SmallVec::<[Block; 4]>::from(f.dominators.cfg().predecessors(each.header));
        sources.dedup();
        let (latches, entries): (SmallVec<[Block; 4]>, SmallVec<[Block; 4]>) =
            sources.into_iter().partition(|&from| each.contains(from));
        if each.preheader(f).is_none() {
            graph.gather_edges(f, &entries, each.header);
        }
        if graph[each.header].predecessors.len() > 2 {
            let flags = latches.iter().map(|&from| f[graph[from].end].flags & Flags::LOOP_HINTS).collect();
            let latch = graph.gather_edges(f, &latches, each.header);
            f.body.values[graph[latch].end].flags = flags;
        }
    }
    graph.close(f);
}

/// Says whether anything has changed, which leaves allocas to promote.
pub(crate) fn run(f: &mut Editor) -> bool {
    normalize(f);
    let plans: Vec<_> = f.loops.list.iter().filter_map(|each| plan(f, each)).collect();
    if plans.is_empty() {
        return false;
    }
    let mut regions = vec![None; f.body.blocks.len()];
    plans.iter().for_each(|&[header, ..]| regions[header.index()] = Some(header));
    spill_escaping(f, &regions);
    let mut graph = Graph::open(f);
    for [header, preheader, latch] in plans {
        copy_into(&mut graph, f, header, preheader, None);
        let flags = f[graph[latch].end].flags & Flags::LOOP_HINTS;
        f.body.values[graph[header].end].flags |= flags;
    }
    graph.close(f)
}

/// The header, preheader and latch of a loop that should be rotated.
fn plan(f: &Editor, each: &Loop) -> Option<[Block; 3]> {
    let (header, preheader, (_, latch)) = (each.header, each.preheader(f)?, each.entry_and_latch(f)?);
    let (Op::Branch(_), &[yes, no]) = (f[f.body.terminator(header)].op, f.body.successors(header)) else { return None };
    let (inside, outside) = if each.contains(yes) { (yes, no) } else { (no, yes) };
    let (edges_into, insts) = (|block| f.dominators.cfg().predecessors(block).len(), f.body.insts(header));
    // An exit to an outer header would give that loop a second latch.
    let is_shallow = f.loops.nest_of(header).nth(MAX_DEPTH).is_none();
    let has_shape = is_shallow && outside > each.last && f.body.successors(latch).len() == 1 && edges_into(inside) == 1;
    let is_cheap =
        edges_into(outside) <= MAX_EDGES && insts.iter().map(|&value| cost(f, value)).sum::<u32>() <= MAX_COST;
    (has_shape && is_cheap && insts.iter().all(|&value| can_split(f, value))).then_some([header, preheader, latch])
}

//! Copies the blocks of a loop, as one more round of it or as a second loop.
//!
//! The values that leave the loop must first be [spilled](spill_from).

use crate::analysis::loops::Loop;
use crate::edit::block_graph::{Graph, MAX_EDGES, targets};
use crate::edit::copy_blocks::{Copies, spill_escaping};
use crate::edit::editor::Editor;
use cranelift_entity::EntityRef;
use warplow_ir::Block;

/// Whether each edge that leaves the loop from one of these blocks may be copied. One to the header of an outer loop
/// would give that a second latch.
pub(crate) fn can_copy_exits(f: &Editor, each: &Loop, mut from: impl Iterator<Item = Block>) -> bool {
    let is_fit =
        |&to: &Block| each.contains(to) || to > each.last && f.dominators.cfg().predecessors(to).len() <= MAX_EDGES;
    from.all(|block| f.body.successors(block).iter().all(is_fit))
}

/// For loops of which none is inside another.
pub(crate) fn spill_from(f: &mut Editor, loops: impl Iterator<Item = Loop>) {
    let mut regions = vec![None; f.body.blocks.len()];
    loops.for_each(|each| each.blocks().for_each(|block| regions[block.index()] = Some(each.header)));
    spill_escaping(f, &regions);
}

/// The copy of `block`, where that of the header is `first`.
pub(crate) fn counterpart(each: &Loop, first: Block, block: Block) -> Block {
    if each.contains(block) { Block::new(first.index() + block.index() - each.header.index()) } else { block }
}

/// Gives the copy of the header, which has no phis: `copies` says what they have become. The latch's copy has the
/// original's targets, and no edges yet.
pub(crate) fn copy_round(graph: &mut Graph, f: &mut Editor, each: &Loop, latch: Block, copies: &mut Copies) -> Block {
    copy(graph, f, each, Some(latch), copies)
}

/// Gives the header of a second loop, which `entry` leads to in place of the preheader.
pub(crate) fn copy_loop(graph: &mut Graph, f: &mut Editor, each: &Loop, preheader: Block, entry: Block) -> Block {
    let first = copy(graph, f, each, None, &mut Copies::default());
    graph.rename_edges(f, preheader, entry, first);
    graph.set_branch(f, entry, None, &[first]);
    first
}

/// The loop is cut open after `open_latch`, if there is one.
fn copy(graph: &mut Graph, f: &mut Editor, each: &Loop, open_latch: Option<Block>, copies: &mut Copies) -> Block {
    let new_blocks: Vec<Block> = each.blocks().map(|_| graph.add_block(f)).collect();
    let rename = |block| counterpart(each, new_blocks[0], block);
    for (old, new) in each.blocks().zip(new_blocks.iter().copied()) {
        if old != each.header || open_latch.is_none() {
            graph[new].phis = graph[old].phis.iter().map(|&phi| copies.make(f, phi)).collect();
            graph[new].predecessors = graph[old].predecessors.iter().copied().map(rename).collect();
        }
        graph[new].body = graph[old].body.iter().map(|&value| copies.make(f, value)).collect();
        let end = copies.make(f, graph[old].end);
        f.remove(std::mem::replace(&mut graph[new].end, end));
    }
    for (old, new) in each.blocks().zip(new_blocks.iter().copied()) {
        graph[new].values().for_each(|copy| copies.connect(f, copy));
        graph[new].phis.iter().for_each(|&phi| f.retain_incoming(phi, |from| Some(rename(from))));
        if Some(old) != open_latch {
            let targets = targets(f, graph[new].end).range();
            f.body.block_refs[targets].iter_mut().for_each(|to| *to = rename(*to));
            for to in graph.successors(f, old).into_iter().filter(|&to| !each.contains(to)) {
                graph.add_edge(f, new, to, |f, phi| copies.of(f.entry_from(phi, old)));
            }
        }
    }
    new_blocks[0]
}

//! Simplifies the graph of blocks: merges chains, skips empty blocks, turns small branches into selects, and joins two
//! branches that share a target into one.
//!
//! Blocks are visited last to first, so inner branches go before those around them. No loop gains or loses a header, so
//! threads meet again where they did.

use crate::analysis::cost::{can_speculate, cost, words};
use crate::analysis::loops::arrange;
use crate::edit::block_graph::Graph;
use crate::edit::editor::Editor;
use crate::prepare::simplify::{drop_stale_phi_entries, fold_branch};
use warplow_ir::{Block, Flags, Op, Span, Type, Value};

/// The most that the instructions and selects which replace a branch may cost.
const MAX_COST: u32 = 8;
/// No block with more instructions than this is run speculatively, however cheap they are.
const MAX_LENGTH: usize = 24;

/// Says whether anything has changed.
pub(crate) fn run(f: &mut Editor) -> bool {
    if f.body.blocks.len() == 1 {
        return false;
    }
    let folded = fold_branches(f);
    let mut graph = Graph::open(f);
    for block in graph.blocks().rev() {
        f.locate_at(graph[block].end);
        while graph.is_cheap_to_edit(f, block) && step(&mut graph, f, block) {}
    }
    graph.close(f) | folded
}

/// Folds the branches whose way is known.
pub(crate) fn fold_branches(f: &mut Editor) -> bool {
    let mut folded = false;
    for block in f.blocks() {
        let end = f.body.terminator(block);
        let (Op::Branch(targets) | Op::Switch(targets), 1..) = (f[end].op, f.operand_count(end)) else { continue };
        let is_dead_end = |to: Block| f[f.body.insts(to)[0]].op == Op::Unreachable;
        let mut ways = f.body.successors(block).iter().zip(targets.start..).filter(|way| !is_dead_end(*way.0));
        match ways.next().filter(|first| ways.all(|other| other.0 == first.0)) {
            Some((_, start)) => {
                f.rewrite(end, Op::Branch(Span { start, len: 1 }), &[], f[end].flags);
                folded = true;
            }
            None => folded |= fold_branch(f, end, targets),
        }
    }
    if folded {
        drop_stale_phi_entries(f);
        arrange(f);
    }
    folded
}

fn step(graph: &mut Graph, f: &mut Editor, block: Block) -> bool {
    let successors = graph.successors(f, block);
    let improved = match (f[graph[block].end].op, &successors[..]) {
        (Op::Branch(_), &[next]) => merge(graph, f, block, next),
        (Op::Branch(_), &[yes, no]) if yes != no => {
            make_selects(graph, f, block, [yes, no]) || (0..2).any(|side| join_branches(graph, f, block, side))
        }
        _ => false,
    };
    improved || successors.iter().any(|&next| skip_empty(graph, f, block, next))
}

fn is_header(f: &Editor, block: Block) -> bool {
    f.dominators.cfg().predecessors(block).last().is_some_and(|&from| from >= block)
}

fn merge(graph: &mut Graph, f: &mut Editor, block: Block, next: Block) -> bool {
    if graph[next].predecessors.len() != 1 || next == block || !graph.is_cheap_to_edit(f, next) {
        return false;
    }
    std::mem::take(&mut graph[next].phis).into_iter().for_each(|phi| f.replace(phi, f.operand(phi, 0)));
    graph.move_body(next, block);
    graph.successors(f, next).into_iter().for_each(|to| graph.rename_edges(f, next, block, to));
    let (old, new) = (graph[block].end, graph[next].end);
    (graph[block].end, graph[next].end) = (new, old);
    graph.abandon(f, next);
    true
}

fn skip_empty(graph: &mut Graph, f: &mut Editor, block: Block, empty: Block) -> bool {
    if !graph[empty].body.is_empty() || !graph[empty].phis.is_empty() || is_header(f, empty) {
        return false;
    }
    let [to] = graph.successors(f, empty)[..] else { return false };
    // A loop keeps its preheader, and the latch in which its paths meet.
    let guards_loop = is_header(f, to) && (empty < to || graph[empty].predecessors.len() > 1);
    let conflicts = |&phi: &Value| !f.is_same(f.entry_from(phi, block), f.entry_from(phi, empty));
    if guards_loop
        || !graph.is_cheap_to_edit(f, empty)
        || graph[to].predecessors.contains(&block) && graph[to].phis.iter().any(conflicts)
    {
        return false;
    }
    for _ in 0..graph.retarget(f, block, empty, to) {
        graph.add_edge(f, block, to, |f, phi| f.entry_from(phi, empty));
    }
    inherit_loop_flags(graph, f, block, empty);
    graph.remove_edges(f, block, empty);
    if graph[empty].predecessors.is_empty() {
        graph.remove_edges(f, empty, to);
        graph.abandon(f, empty);
    }
    true
}

fn inherit_loop_flags(graph: &Graph, f: &mut Editor, block: Block, from: Block) {
    let flags = f[graph[from].end].flags & Flags::LOOP_HINTS;
    f.body.values[graph[block].end].flags |= flags;
}

/// What it costs to run a block whichever way its one predecessor branches.
fn speculation_cost(graph: &Graph, f: &Editor, arm: Block) -> Option<u32> {
    let node = &graph[arm];
    let is_plain = node.predecessors.len() == 1 && node.phis.is_empty() && matches!(f[node.end].op, Op::Branch(_));
    if !is_plain || node.body.len() > MAX_LENGTH || !graph.is_cheap_to_edit(f, arm) {
        return None;
    }
    node.body.iter().map(|&value| can_speculate(f, value).then(|| cost(f, value))).sum()
}

/// What it costs to choose between the values that two edges bring to `join`.
fn select_cost(graph: &Graph, f: &Editor, sources: [Block; 2], join: Block) -> u32 {
    let differs = |phi: Value| !f.is_same(f.entry_from(phi, sources[0]), f.entry_from(phi, sources[1]));
    graph[join].phis.iter().filter(|&&phi| differs(phi)).map(|&phi| words(f, f[phi].ty).min(MAX_COST + 1)).sum()
}

/// Replaces the edges into `join` from `sources`, taken if `block`'s condition is true and false, by one from `block`.
fn merge_edges(graph: &mut Graph, f: &mut Editor, block: Block, sources: [Block; 2], join: Block) {
    let (condition, mut chosen) = (f.operand(graph[block].end, 0), Vec::new());
    for phi in graph[join].phis.clone() {
        let [yes, no] = sources.map(|from| f.entry_from(phi, from));
        let is_same = f.is_same(yes, no);
        chosen.push(if is_same { yes } else { graph.push(f, block, Op::Select, f[phi].ty, &[condition, yes, no]) });
    }
    sources.into_iter().for_each(|from| graph.remove_edges(f, from, join));
    let mut chosen = chosen.into_iter();
    graph.add_edge(f, block, join, |_, phi| chosen.next().unwrap_or(phi));
}

fn make_selects(graph: &mut Graph, f: &mut Editor, block: Block, targets: [Block; 2]) -> bool {
    let through = targets.map(|arm| match graph.successors(f, arm)[..] {
        [join] => Some((join, speculation_cost(graph, f, arm)?)),
        _ => None,
    });
    let (sources, join, spent) = match through {
        [Some((join, yes)), Some((other, no))] if join == other => (targets, join, yes + no),
        [Some((join, yes)), _] if join == targets[1] => ([targets[0], block], join, yes),
        [_, Some((join, no))] if join == targets[0] => ([block, targets[1]], join, no),
        _ => return false,
    };
    if spent + select_cost(graph, f, sources, join) > MAX_COST {
        return false;
    }
    let arms = || sources.into_iter().filter(|&arm| arm != block);
    arms().for_each(|arm| graph.move_body(arm, block));
    merge_edges(graph, f, block, sources, join);
    for arm in arms() {
        inherit_loop_flags(graph, f, block, arm);
        graph.abandon(f, arm);
    }
    graph.set_branch(f, block, None, &[join]);
    true
}

/// Turns `if a { if b { goto only } } goto shared` into one branch on `a && b`. The inner branch is on `side`.
fn join_branches(graph: &mut Graph, f: &mut Editor, block: Block, side: usize) -> bool {
    let outer = graph.successors(f, block);
    let (inner, shared) = (outer[side], outer[1 - side]);
    let [yes, no] = graph.successors(f, inner)[..] else { return false };
    let sources = if side == 0 { [inner, block] } else { [block, inner] };
    if (yes == shared) == (no == shared)
        || speculation_cost(graph, f, inner)
            .is_none_or(|spent| spent + 2 * select_cost(graph, f, sources, shared) > MAX_COST / 2)
    {
        return false;
    }
    graph.move_body(inner, block);
    merge_edges(graph, f, block, sources, shared);
    graph.rename_edges(f, inner, block, if yes == shared { no } else { yes });
    // The inner condition may be poison where it was not tested, so it goes through a select.
    let mut operands = [f.operand(graph[block].end, 0); 3];
    (operands[1 + side], operands[2 - side]) =
        (f.operand(graph[inner].end, 0), f.bits(Type::I1, (yes == shared).into()));
    let condition = graph.push(f, block, Op::Select, Type::I1, &operands);
    graph.set_branch(f, block, Some(condition), &[yes, no]);
    inherit_loop_flags(graph, f, block, inner);
    graph.abandon(f, inner);
    true
}

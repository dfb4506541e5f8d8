//! The order in which a wave visits the blocks.
//!
//! Every edge goes forward, except that each loop ends in a latch, which goes back to its header. A loop is a strongly
//! connected component, found again inside itself once the edges to its header are set aside. So a loop may have more
//! than one entry, and irreducible flow needs no transformation.

use cranelift_entity::SecondaryMap;
use warplow_codegen::{Dag, Label, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    Block(Label),
    /// The start of a loop. Its header follows.
    Enter,
    /// The latch of the innermost open loop.
    Latch,
}

enum Task {
    Emit(Stop),
    /// Order a loop's blocks, of which this is the header.
    Loop(Label, Vec<Label>),
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// The search that the block takes part in.
    region: u32,
    /// Tarjan's numbers. The index is zero before the block is found, and `u32::MAX` once its component is.
    index: u32,
    low: u32,
    /// Its place in the graph's layout, which has dominators first.
    rank: u32,
}

/// The blocks that the entry reaches. One that returns from a function comes last.
pub fn order(dag: &Dag, returns_last: bool) -> Vec<Stop> {
    let mut marks: SecondaryMap<Label, Mark> = SecondaryMap::new();
    (0..).zip(&dag.layout).for_each(|(rank, &label)| marks[label].rank = rank);
    let (mut stops, mut tasks, mut region) = (Vec::new(), Vec::new(), 0);
    components(dag, dag.layout[0], region, &mut marks, &mut tasks);
    while let Some(task) = tasks.pop() {
        match task {
            Task::Emit(stop) => stops.push(stop),
            Task::Loop(header, members) => {
                region += 1;
                members.iter().for_each(|&label| (marks[label].region, marks[label].index) = (region, 0));
                // Leaving the header out of the region hides the edges to it.
                marks[header].region = u32::MAX;
                tasks.push(Task::Emit(Stop::Latch));
                components(dag, header, region, &mut marks, &mut tasks);
                tasks.push(Task::Emit(Stop::Enter));
            }
        }
    }
    let returns = |stop: &Stop| matches!(*stop, Stop::Block(label) if dag.block_nodes(label).next_back().is_some_and(|last| dag[last].op == Op::Return));
    if let Some(place) = stops.iter().position(returns).filter(|_| returns_last) {
        stops[place..].rotate_left(1);
    }
    stops
}

/// Pushes the components that `root` reaches within a region, last first.
fn components(dag: &Dag, root: Label, region: u32, marks: &mut SecondaryMap<Label, Mark>, tasks: &mut Vec<Task>) {
    let (mut open, mut path, mut count) = (vec![root], vec![(root, dag.edges_from(root).iter())], 1);
    (marks[root].index, marks[root].low) = (1, 1);
    while let Some((block, edges)) = path.last_mut() {
        let block = *block;
        // The successor that is searched last comes out first, so a branch's first edge stays first.
        match edges.next_back().map(|edge| edge.to) {
            Some(next) if marks[next].region != region => {}
            Some(next) if marks[next].index == 0 => {
                count += 1;
                (marks[next].index, marks[next].low) = (count, count);
                open.push(next);
                path.push((next, dag.edges_from(next).iter()));
            }
            Some(next) => marks[block].low = marks[block].low.min(marks[next].index),
            None => {
                path.pop();
                if let Some(&(parent, _)) = path.last() {
                    marks[parent].low = marks[parent].low.min(marks[block].low);
                }
                if marks[block].low == marks[block].index {
                    let first = open.iter().rposition(|&label| label == block).unwrap_or(0);
                    open[first..].iter().for_each(|&label| marks[label].index = u32::MAX);
                    let repeats =
                        marks[block].region == region && dag.edges_from(block).iter().any(|edge| edge.to == block);
                    tasks.push(match open[first..].iter().copied().min_by_key(|&label| marks[label].rank) {
                        Some(header) if repeats || open.len() > first + 1 => Task::Loop(header, open[first..].to_vec()),
                        _ => Task::Emit(Stop::Block(block)),
                    });
                    open.truncate(first);
                }
            }
        }
    }
}

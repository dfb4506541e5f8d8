//! The blocks of a function, taken apart so that edges and blocks can be changed one by one.
//!
//! While a graph is open, the body's own blocks, its dominators and its loops stay as they were, and nothing may be
//! inserted through the editor. Closing it lays the code out again and [arranges](crate::analysis::loops) it.

use crate::analysis::loops::arrange;
use crate::edit::copy_values::Layout;
use crate::edit::editor::Editor;
use cranelift_entity::{EntityRef, PrimaryMap};
use smallvec::SmallVec;
use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use warplow_ir::{Block, Flags, Op, Span, Type, Value};

/// An edit of an edge costs time in proportion to the other edges of its ends, so a block with more keeps its own.
pub(crate) const MAX_EDGES: usize = 128;

pub(crate) struct Node {
    pub phis: SmallVec<[Value; 4]>,
    pub body: VecDeque<Value>,
    pub end: Value,
    /// One entry for each edge.
    pub predecessors: SmallVec<[Block; 4]>,
}

impl Node {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.phis.iter().chain(&self.body).copied().chain([self.end])
    }
}

pub(crate) struct Graph {
    nodes: PrimaryMap<Block, Node>,
    changed: bool,
}

impl Index<Block> for Graph {
    type Output = Node;

    fn index(&self, block: Block) -> &Node {
        &self.nodes[block]
    }
}

impl IndexMut<Block> for Graph {
    fn index_mut(&mut self, block: Block) -> &mut Node {
        self.changed = true;
        &mut self.nodes[block]
    }
}

impl Graph {
    pub fn open(f: &Editor) -> Self {
        let node = |block| {
            let (insts, phis) = (f.body.insts(block), f.phis(block));
            Node {
                phis: phis.into(),
                body: insts[phis.len()..insts.len() - 1].to_vec().into(),
                end: f.body.terminator(block),
                predecessors: f.dominators.cfg().predecessors(block).into(),
            }
        };
        Self { nodes: f.blocks().map(node).collect(), changed: false }
    }

    /// Says whether anything has changed.
    pub fn close(self, f: &mut Editor) -> bool {
        if self.changed {
            let mut layout = Layout::default();
            layout.code.reserve(f.body.code.len());
            for node in self.nodes.values() {
                layout.code.extend(node.values());
                layout.end_block();
            }
            layout.install(f.body);
            f.locate_instructions();
            f.dominators.compute(f.body);
            arrange(f);
        }
        self.changed
    }

    pub fn successors(&self, f: &Editor, block: Block) -> SmallVec<[Block; 2]> {
        f.body.block_refs[targets(f, self[block].end).range()].into()
    }

    /// Whether a block and its successors all have few enough edges.
    pub fn is_cheap_to_edit(&self, f: &Editor, block: Block) -> bool {
        let successors = &f.body.block_refs[targets(f, self[block].end).range()];
        successors.len() <= MAX_EDGES && successors.iter().all(|&to| self[to].predecessors.len() <= MAX_EDGES)
    }

    /// A block without edges, which ends in `unreachable`.
    pub fn add_block(&mut self, f: &mut Editor) -> Block {
        let end = f.unplaced(Op::Unreachable, Type::VOID, &[], Flags::empty());
        self.changed = true;
        self.nodes.push(Node { phis: SmallVec::new(), body: VecDeque::new(), end, predecessors: SmallVec::new() })
    }

    pub fn push(&mut self, f: &mut Editor, block: Block, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = f.unplaced(op, ty, operands, Flags::empty());
        self[block].body.push_back(value);
        value
    }

    /// Adds a phi with one entry for each predecessor, in their order.
    pub fn push_phi(&mut self, f: &mut Editor, block: Block, entries: &[Value]) -> Value {
        let blocks = Span::append(&mut f.body.block_refs, self[block].predecessors.iter().copied());
        let phi = f.unplaced(Op::Phi(blocks), f[entries[0]].ty, entries, Flags::empty());
        self[block].phis.push(phi);
        phi
    }

    /// Moves all of one block but its phis and terminator to the end of another.
    pub fn move_body(&mut self, from: Block, to: Block) {
        let (mut tail, head) = (std::mem::take(&mut self[from].body), &mut self[to].body);
        // Moving the shorter part keeps a long chain of merges from being quadratic.
        if tail.len() > head.len() {
            head.iter().rev().for_each(|&value| tail.push_front(value));
            *head = tail;
        } else {
            head.extend(tail);
        }
    }

    /// Sets a block's terminator. The phis and predecessors of its targets are the caller's concern.
    pub fn set_branch(&mut self, f: &mut Editor, block: Block, condition: Option<Value>, targets: &[Block]) {
        let (end, targets) = (self[block].end, Span::append(&mut f.body.block_refs, targets.iter().copied()));
        f.rewrite(end, Op::Branch(targets), condition.as_slice(), f[end].flags);
        self.changed = true;
    }

    /// Makes a terminator name `new` where it named `old`, and says how often that was. Nothing else is updated.
    pub fn retarget(&mut self, f: &mut Editor, from: Block, old: Block, new: Block) -> usize {
        self.changed = true;
        let targets = targets(f, self[from].end).range();
        f.body.block_refs[targets].iter_mut().filter(|to| **to == old).map(|to| *to = new).count()
    }

    /// Notes an edge, and gives each phi of its target the value that `entry` chooses.
    pub fn add_edge(&mut self, f: &mut Editor, from: Block, to: Block, mut entry: impl FnMut(&Editor, Value) -> Value) {
        self[to].predecessors.push(from);
        for &phi in &self[to].phis {
            let value = entry(f, phi);
            f.add_incoming(phi, from, value);
        }
    }

    /// Forgets all edges from one block to another.
    pub fn remove_edges(&mut self, f: &mut Editor, from: Block, to: Block) {
        self[to].predecessors.retain(|other| *other != from);
        self[to].phis.iter().for_each(|&phi| f.retain_incoming(phi, |other| (other != from).then_some(other)));
    }

    /// Notes that the edges into `to` that came from `old` now come from `new`.
    pub fn rename_edges(&mut self, f: &mut Editor, old: Block, new: Block, to: Block) {
        let rename = |from| if from == old { new } else { from };
        self[to].predecessors.iter_mut().for_each(|from| *from = rename(*from));
        self[to].phis.iter().for_each(|&phi| f.retain_incoming(phi, |from| Some(rename(from))));
    }

    /// Leaves a block that nothing leads to any more without successors.
    pub fn abandon(&mut self, f: &mut Editor, block: Block) {
        self[block].predecessors.clear();
        f.rewrite(self[block].end, Op::Unreachable, &[], Flags::empty());
    }

    /// Leads the edges from `sources`, which are distinct, to `to` through a new block.
    pub fn gather_edges(&mut self, f: &mut Editor, sources: &[Block], to: Block) -> Block {
        f.locate_at(self[sources[0]].end);
        let middle = self.add_block(f);
        self.set_branch(f, middle, None, &[to]);
        for &from in sources {
            let count = self.retarget(f, from, to, middle);
            self[middle].predecessors.extend(std::iter::repeat_n(from, count));
        }
        let mut merged = Vec::new();
        for phi in self[to].phis.clone() {
            let entries = self[middle].predecessors.iter().map(|&from| f.entry_from(phi, from));
            let entries: SmallVec<[Value; 4]> = entries.collect();
            let is_one_value = entries.iter().all(|&entry| f.is_same(entry, entries[0]));
            merged.push(if is_one_value { entries[0] } else { self.push_phi(f, middle, &entries) });
        }
        sources.iter().for_each(|&from| self.remove_edges(f, from, to));
        let mut merged = merged.into_iter();
        self.add_edge(f, middle, to, |_, phi| merged.next().unwrap_or(phi));
        middle
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.nodes.len()).map(Block::new)
    }
}

pub(crate) fn targets(f: &Editor, terminator: Value) -> Span {
    if let Op::Branch(targets) | Op::Switch(targets) = f[terminator].op { targets } else { Span::default() }
}

//! Blocks and terminators, and the small control structures that expansions need.

use crate::{Builder, DagBlock, Edge, Label, Node, NodeData, Nodes, Op, Vt};
use warplow_ir::{Effects, Span};
use warplow_rules::Known;

/// Where an edge leads, and the values of that block's parameters.
#[derive(Clone, Copy, Debug)]
pub struct Successor {
    pub label: Label,
    args: Span,
}

impl From<Label> for Successor {
    fn from(label: Label) -> Self {
        Self { label, args: Span::default() }
    }
}

impl Builder<'_> {
    pub fn new_block(&mut self) -> Label {
        self.dag.blocks.push(DagBlock::default())
    }

    /// Goes on in `label`, and gives its first parameter. The block before must have ended.
    pub fn start_block(&mut self, label: Label, params: impl IntoIterator<Item = Vt>) -> Node {
        (self.block, self.block_start) = (label, self.dag.nodes.next_key());
        self.dag.layout.push(label);
        for (index, vt) in params.into_iter().enumerate() {
            self.push(Op::Param, vt, &[], index as u64);
            self.dag.blocks[label].params += 1;
        }
        self.block_start
    }

    /// Gives a block's parameters the known bits that all of their values share. Every edge to it must exist.
    pub(crate) fn learn_params(&mut self, label: Label) {
        for index in 0..self.dag.blocks[label].params {
            let values =
                self.dag.edges_into(label).map(|edge| &self.dag[self.dag.operands[(edge.args.start + index) as usize]]);
            let known = values.map(NodeData::known).reduce(Known::or);
            self.dag.nodes[self.block_start.result(index as usize)].set_known(known.unwrap_or(Known::nothing()));
        }
    }

    pub fn successor(&mut self, label: Label, args: &[Node]) -> Successor {
        Successor { label, args: Span::append(&mut self.dag.operands, args.iter().copied()) }
    }

    /// Ends the block.
    pub fn terminate(&mut self, op: Op, operands: &[Node], successors: &[Successor]) {
        let end = self.ordered(op, Effects::Any, &[], operands, 0).as_u32() + 1;
        let edges = Span { start: self.dag.edges.len() as u32, len: successors.len() as u32 };
        for &Successor { label, args } in successors {
            self.spend(args.len as usize * self.node_steps);
            let previous_incoming = self.dag.blocks[label].last_incoming.replace(self.dag.edges.len() as u32);
            self.dag.edges.push(Edge { from: self.block, to: label, args, previous_incoming });
        }
        let start = self.block_start.as_u32();
        let block = &mut self.dag.blocks[self.block];
        (block.nodes, block.edges) = (Span { start, len: end - start }, edges);
    }

    pub fn jump(&mut self, to: Successor) {
        self.terminate(Op::Jump, &[], &[to]);
    }

    /// Both edges stay even if the condition is constant, so that no block loses its last predecessor.
    pub fn branch(&mut self, condition: Node, if_true: Successor, if_false: Successor) {
        match self.dag.matches_with_constant(condition, Op::Xor) {
            _ if if_true.label == if_false.label => self.jump(if_true),
            Some((inverse, _)) => self.terminate(Op::Branch, &[inverse], &[if_false, if_true]),
            None => self.terminate(Op::Branch, &[condition], &[if_true, if_false]),
        }
    }

    /// Starts a block whose parameters have the types of `like`, and gives them.
    fn start_block_like(&mut self, label: Label, like: &[Node]) -> Nodes {
        let types: Vec<Vt> = like.iter().map(|&node| self.vt(node)).collect();
        let first = self.start_block(label, types);
        (0..like.len()).map(|index| first.result(index)).collect()
    }

    /// The values of `then` if the condition holds, which is the only case in which it runs, else `otherwise`.
    pub fn if_then(&mut self, condition: Node, otherwise: &[Node], then: impl FnOnce(&mut Self) -> Nodes) -> Nodes {
        match self.dag.as_constant(condition) {
            Some(0) => return otherwise.into(),
            Some(_) => return then(self),
            None => {}
        }
        let (body, join) = (self.new_block(), self.new_block());
        let skip = self.successor(join, otherwise);
        self.branch(condition, body.into(), skip);
        self.start_block(body, []);
        let values = then(self);
        let done = self.successor(join, &values);
        self.jump(done);
        self.start_block_like(join, otherwise)
    }

    /// Runs one of two pieces of code, and gives its values.
    pub fn if_else(&mut self, condition: Node, mut arm: impl FnMut(&mut Self, bool) -> Nodes) -> Nodes {
        if let Some(known) = self.dag.as_constant(condition) {
            return arm(self, known != 0);
        }
        let [if_true, if_false, join] = [(); 3].map(|()| self.new_block());
        self.branch(condition, if_true.into(), if_false.into());
        let mut values = Nodes::new();
        for (label, taken) in [(if_true, true), (if_false, false)] {
            self.start_block(label, []);
            values = arm(self, taken);
            let done = self.successor(join, &values);
            self.jump(done);
        }
        self.start_block_like(join, &values)
    }

    /// A loop that runs at least once. `body` takes the state and gives the next, and whether to go round again.
    /// The result is the last state that it gave.
    pub fn do_while(&mut self, initial: &[Node], body: impl FnOnce(&mut Self, &[Node]) -> (Nodes, Node)) -> Nodes {
        let (header, exit) = (self.new_block(), self.new_block());
        self.dag.blocks[header].no_unroll = true;
        let enter = self.successor(header, initial);
        self.jump(enter);
        let state = self.start_block_like(header, initial);
        let (next, again) = body(self, &state);
        let repeat = self.successor(header, &next);
        self.branch(again, repeat, exit.into());
        self.start_block(exit, []);
        next
    }
}

//! Blocks, phis and terminators.

use super::{FunctionTranslator, label_of};
use crate::{Nodes, Op, Successor};
use cranelift_entity::EntityRef;
use warplow_ir::{self as ir, Block, Body, Flags, Inst, Span, Value};

/// The value that a phi takes from one predecessor.
#[derive(Clone, Copy)]
pub(super) struct Incoming {
    from: Block,
    to: Block,
    /// The phi's place in its block.
    place: u32,
    value: Value,
}

/// Sorting spares each edge a search through every phi, which is quadratic where many edges meet.
pub(super) fn collect_incoming(body: &Body, out: &mut Vec<Incoming>, firsts: &mut Vec<u32>) {
    let each = |visit: &mut dyn FnMut(Incoming)| {
        for to in body.blocks.keys() {
            for (place, &phi) in (0..).zip(phis(body, to)) {
                body.incoming(phi).for_each(|(from, value)| visit(Incoming { from, to, place, value }));
            }
        }
    };
    // A counting sort. Each block's entry moves from its start to its end, which is the next one's start.
    firsts.clear();
    firsts.resize(body.blocks.len() + 2, 0);
    each(&mut |incoming| firsts[incoming.from.index() + 2] += 1);
    (2..firsts.len()).for_each(|index| firsts[index] += firsts[index - 1]);
    let blank = Incoming { from: Body::ENTRY, to: Body::ENTRY, place: 0, value: Value::new(0) };
    out.resize(firsts[firsts.len() - 1] as usize, blank);
    each(&mut |incoming| {
        let next = &mut firsts[incoming.from.index() + 1];
        out[*next as usize] = incoming;
        *next += 1;
    });
}

fn phis(body: &Body, block: Block) -> &[Value] {
    let insts = body.insts(block);
    &insts[..insts.iter().take_while(|&&value| matches!(body.values[value].op, ir::Op::Phi(_))).count()]
}

impl<'t> FunctionTranslator<'t, '_> {
    /// Makes parameters of the block's phis, and gives its other instructions, unless the function fails.
    pub(super) fn start_block(&mut self) -> Option<&'t [Value]> {
        let (phis, mut types) = (phis(self.body, self.block), smallvec::SmallVec::<[_; 16]>::new());
        for &phi in phis {
            types.extend(self.b.parts(self.ty(phi)).iter().map(|part| part.vt));
            if !self.can_afford(types.len()) {
                return None;
            }
        }
        let mut next = self.b.start_block(label_of(self.block), types);
        for &phi in phis {
            let count = self.b.parts(self.ty(phi)).len();
            let parts = Span::append(&mut self.tables.pool, (0..count).map(|index| next.result(index)));
            self.tables.parts[phi.index()] = Some(parts);
            next = next.result(count);
            if count > 4 {
                self.keep_resource(phi);
            }
        }
        if !self.tables.has_back_edge[self.block.index()] {
            self.b.learn_params(label_of(self.block));
        }
        Some(&self.body.insts(self.block)[phis.len()..])
    }

    /// The edge from this block to `to`, with the values of its phis.
    pub(super) fn edge_to(&mut self, to: Block) -> Successor {
        let key = (self.block, to);
        let (incoming, first) = (&self.tables.incoming, self.tables.first_incoming[self.block.index()] as usize);
        let end = self.tables.first_incoming[self.block.index() + 1] as usize;
        let mut index = first + incoming[first..end].partition_point(|incoming| incoming.to < to);
        let (mut args, mut last_place) = (Nodes::new(), None);
        while let Some(&incoming) =
            self.tables.incoming.get(index).filter(|incoming| (incoming.from, incoming.to) == key)
        {
            // A phi names a predecessor once for each edge from it.
            if last_place.replace(incoming.place) != Some(incoming.place) && self.b.spend(0) {
                let span = self.span(incoming.value);
                self.b.spend(span.len as usize);
                self.tables.pool[span.range()].iter().for_each(|&node| args.push(node));
            }
            index += 1;
        }
        self.b.successor(label_of(to), &args)
    }

    pub(super) fn terminator(&mut self, inst: &Inst, operands: &[Value]) {
        let targets = self.body.successors(self.block);
        if inst.flags.contains(Flags::NO_UNROLL) {
            for &header in targets.iter().filter(|&&target| target <= self.block) {
                self.b.dag.blocks[label_of(header)].no_unroll = true;
            }
        }
        match (inst.op, operands) {
            (ir::Op::Branch(_), []) => {
                let to = self.edge_to(targets[0]);
                self.b.jump(to);
            }
            (ir::Op::Branch(_), _) => {
                let (condition, if_true, if_false) =
                    (self.node(operands[0]), self.edge_to(targets[0]), self.edge_to(targets[1]));
                self.b.branch(condition, if_true, if_false);
            }
            (ir::Op::Switch(_), _) => self.switch(operands[0], &operands[1..], targets),
            (ir::Op::Return, _) => {
                let value = operands.first().map(|&value| self.argument(value));
                self.abi.ret(self.b, value.as_ref());
            }
            _ => self.b.terminate(Op::Unreachable, &[], &[]),
        }
    }
}

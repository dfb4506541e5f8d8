//! Removes unreachable blocks, and numbers the rest so that each comes after its dominators.
//!
//! The source's order is kept as far as that allows: a block that stands before its immediate dominator waits for it.

use crate::editor::{Editor, reset};
use cranelift_entity::{EntityRef, PrimaryMap};
use warplow_ir::{Block, Op, Span};

#[derive(Default)]
pub(crate) struct OrderBlocks {
    order: Vec<Block>,
    new_names: Vec<Option<Block>>,
    stack: Vec<Block>,
}

impl OrderBlocks {
    pub fn run(&mut self, f: &mut Editor) {
        f.dominators.compute(f.body);
        if f.blocks().skip(1).all(|block| f.dominators.immediate_dominator(block).is_some_and(|above| above < block)) {
            return;
        }
        self.choose_order(f);
        for block in f.blocks().filter(|block| self.new_names[block.index()].is_none()) {
            f.code_of(block).for_each(|index| f.remove(f.body.code[index]));
        }
        let (mut blocks, mut code) = (PrimaryMap::new(), Vec::with_capacity(f.body.code.len()));
        for &block in &self.order {
            f.code_of(block).for_each(|index| self.rename_blocks_in(f, index));
            blocks.push(Span::append(&mut code, f.body.insts(block).iter().copied()));
        }
        (f.body.blocks, f.body.code) = (blocks, code);
        f.locate_instructions();
        f.dominators.compute(f.body);
    }

    fn choose_order(&mut self, f: &Editor) {
        self.order.clear();
        reset(&mut self.new_names, f.body.blocks.len(), None);
        for next in f.blocks().filter(|&block| f.dominators.cfg().is_reachable(block)) {
            if f.dominators.immediate_dominator(next).is_none_or(|above| self.new_names[above.index()].is_some()) {
                self.stack.push(next);
            }
            while let Some(block) = self.stack.pop() {
                self.new_names[block.index()] = Some(Block::new(self.order.len()));
                self.order.push(block);
                let base = self.stack.len();
                self.stack.extend(f.dominators.children(block).filter(|&waiting| waiting < next));
                self.stack[base..].reverse();
            }
        }
    }

    /// A phi also loses its entries for the blocks that are gone.
    fn rename_blocks_in(&self, f: &mut Editor, index: usize) {
        let value = f.body.code[index];
        match f[value].op {
            Op::Phi(_) => f.retain_incoming(value, |from| self.new_names[from.index()]),
            Op::Branch(targets) | Op::Switch(targets) => {
                for target in &mut f.body.block_refs[targets.range()] {
                    *target = self.new_names[target.index()].unwrap_or(*target);
                }
            }
            _ => {}
        }
    }
}

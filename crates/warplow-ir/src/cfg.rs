//! The control-flow graph: predecessors and a depth-first walk.

use crate::{Block, Body};
use cranelift_entity::EntityRef;

/// Compute it again after any change to the edges; its buffers are reused.
#[derive(Clone, Debug, Default)]
pub struct Cfg {
    /// Block `b`'s predecessors are `predecessors[starts[b]..starts[b + 1]]`.
    starts: Vec<u32>,
    predecessors: Vec<Block>,
    reverse_postorder: Vec<Block>,
    /// The reachable blocks in depth-first preorder, each with the preorder number of the block that led to it.
    pub(crate) preorder: Vec<(Block, u32)>,
    preorder_numbers: Vec<u32>,
    stack: Vec<(Block, u32)>,
}

impl Cfg {
    const UNREACHABLE: u32 = u32::MAX;

    pub fn compute(&mut self, body: &Body) {
        self.find_predecessors(body);
        self.walk(body);
    }

    fn find_predecessors(&mut self, body: &Body) {
        self.starts.clear();
        self.starts.resize(body.blocks.len() + 2, 0);
        for successor in body.blocks.keys().flat_map(|block| body.successors(block)) {
            self.starts[successor.index() + 2] += 1;
        }
        for index in 2..self.starts.len() {
            self.starts[index] += self.starts[index - 1];
        }
        self.predecessors.resize(self.starts[body.blocks.len() + 1] as usize, Body::ENTRY);
        for block in body.blocks.keys() {
            for successor in body.successors(block) {
                let next = &mut self.starts[successor.index() + 1];
                self.predecessors[*next as usize] = block;
                *next += 1;
            }
        }
    }

    /// Successors are visited last to first, which puts the first one first in reverse postorder.
    fn walk(&mut self, body: &Body) {
        self.reverse_postorder.clear();
        self.preorder.clear();
        self.preorder_numbers.clear();
        self.preorder_numbers.resize(body.blocks.len(), Self::UNREACHABLE);
        self.enter(body, Body::ENTRY, 0);
        while let Some((block, remaining)) = self.stack.pop() {
            if remaining == 0 {
                self.reverse_postorder.push(block);
                continue;
            }
            self.stack.push((block, remaining - 1));
            let successor = body.successors(block)[remaining as usize - 1];
            if !self.is_reachable(successor) {
                self.enter(body, successor, self.preorder_numbers[block.index()]);
            }
        }
        self.reverse_postorder.reverse();
    }

    fn enter(&mut self, body: &Body, block: Block, parent: u32) {
        self.preorder_numbers[block.index()] = self.preorder.len() as u32;
        self.preorder.push((block, parent));
        self.stack.push((block, body.successors(block).len() as u32));
    }

    /// In ascending order, with one entry for each edge, and with those that cannot be reached.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }

    /// The reachable blocks.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.preorder_number(block).is_some()
    }

    pub(crate) fn preorder_number(&self, block: Block) -> Option<u32> {
        Some(self.preorder_numbers[block.index()]).filter(|&number| number != Self::UNREACHABLE)
    }
}

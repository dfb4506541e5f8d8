//! The dominator tree.
//!
//! This is the simple form of Lengauer and Tarjan's algorithm ("A Fast Algorithm for Finding Dominators in a
//! Flowgraph", 1979), with loops in place of recursion. It takes n log n steps on any graph, where the iterative
//! algorithms are quadratic on long ladders.

use crate::{Block, Body, Cfg};
use cranelift_entity::EntityRef;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: Block,
    /// Its subtree is `preorder[start..end]`. An unreachable block has the empty range `NONE..NONE`.
    start: u32,
    end: u32,
    depth: u32,
}

/// The algorithm's state for one block. All fields are depth-first numbers.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    semidominator: u32,
    dominator: u32,
    ancestor: u32,
    /// The vertex with the least semidominator on the compressed path up to `ancestor`.
    least: u32,
    bucket: u32,
    next_in_bucket: u32,
}

/// The dominator tree of a body, with the [`Cfg`] that it was computed from. Its buffers are reused.
#[derive(Clone, Debug, Default)]
pub struct DomTree {
    cfg: Cfg,
    nodes: Vec<Node>,
    preorder: Vec<Block>,
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

impl DomTree {
    pub fn compute(&mut self, body: &Body) {
        self.cfg.compute(body);
        self.find_dominators();
        self.number_tree(body.blocks.len());
    }

    pub fn cfg(&self) -> &Cfg {
        &self.cfg
    }

    /// Nothing for the entry and for unreachable blocks.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let node = &self.nodes[block.index()];
        (node.depth != 0).then_some(node.parent)
    }

    /// A reachable block dominates itself. An unreachable one neither dominates nor is dominated.
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let node = &self.nodes[dominator.index()];
        (node.start..node.end).contains(&self.nodes[block.index()].start)
    }

    /// The entry's depth is zero.
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// The reachable blocks, each followed by those that it dominates. Siblings are in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// Where a reachable block's subtree stands in [`Self::preorder`].
    pub fn subtree(&self, block: Block) -> std::ops::Range<usize> {
        self.nodes[block.index()].start as usize..self.nodes[block.index()].end as usize
    }

    /// In preorder.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + '_ {
        let subtree = self.subtree(block);
        let child_at = move |index: usize| (index < subtree.end).then(|| self.preorder[index]);
        std::iter::successors(child_at(subtree.start.saturating_add(1)), move |&child| {
            child_at(self.subtree(child).end)
        })
    }

    fn find_dominators(&mut self) {
        let count = self.cfg.preorder.len();
        self.vertices.clear();
        self.vertices.extend((0..count as u32).map(|number| Vertex {
            semidominator: number,
            dominator: 0,
            ancestor: NONE,
            least: number,
            bucket: NONE,
            next_in_bucket: NONE,
        }));
        for number in (1..count).rev() {
            let (block, parent) = self.cfg.preorder[number];
            let mut semidominator = parent;
            for from in self.cfg.predecessors(block).iter().filter_map(|&from| self.cfg.preorder_number(from)) {
                let least = least_above(&mut self.vertices, &mut self.path, from);
                semidominator = semidominator.min(self.vertices[least as usize].semidominator);
            }
            let next_in_bucket = std::mem::replace(&mut self.vertices[semidominator as usize].bucket, number as u32);
            self.vertices[number] = Vertex { semidominator, next_in_bucket, ancestor: parent, ..self.vertices[number] };

            let mut waiting = std::mem::replace(&mut self.vertices[parent as usize].bucket, NONE);
            while waiting != NONE {
                let least = least_above(&mut self.vertices, &mut self.path, waiting);
                let deferred = self.vertices[least as usize].semidominator < parent;
                self.vertices[waiting as usize].dominator = if deferred { least } else { parent };
                waiting = self.vertices[waiting as usize].next_in_bucket;
            }
        }
        for number in 1..count {
            let Vertex { dominator, semidominator, .. } = self.vertices[number];
            if dominator != semidominator {
                self.vertices[number].dominator = self.vertices[dominator as usize].dominator;
            }
        }
    }

    fn number_tree(&mut self, blocks: usize) {
        let Self { cfg, nodes, preorder, vertices, .. } = self;
        nodes.clear();
        nodes.resize(blocks, Node { parent: Body::ENTRY, start: NONE, end: NONE, depth: 0 });
        for (&(block, _), vertex) in cfg.preorder.iter().zip(vertices.iter()) {
            nodes[block.index()] =
                Node { parent: cfg.preorder[vertex.dominator as usize].0, start: 0, end: 1, depth: 0 };
        }
        // `end` is first the size of the subtree, then the next free place in it, which finishes at its end.
        for block in cfg.reverse_postorder()[1..].iter().rev() {
            let node = nodes[block.index()];
            nodes[node.parent.index()].end += node.end;
        }
        nodes[0].end = 1;
        preorder.clear();
        preorder.resize(cfg.preorder.len(), Body::ENTRY);
        for &block in &cfg.reverse_postorder()[1..] {
            let Node { parent, end: size, .. } = nodes[block.index()];
            let Node { end: start, depth, .. } = nodes[parent.index()];
            nodes[parent.index()].end += size;
            nodes[block.index()] = Node { parent, start, end: start + 1, depth: depth + 1 };
            preorder[start as usize] = block;
        }
    }
}

/// The vertex with the least semidominator between `vertex` and the root of its tree, compressing the path.
fn least_above(vertices: &mut [Vertex], path: &mut Vec<u32>, vertex: u32) -> u32 {
    let mut top = vertex;
    while let Some(above) = vertices.get(vertices[top as usize].ancestor as usize)
        && above.ancestor != NONE
    {
        path.push(top);
        top = vertices[top as usize].ancestor;
    }
    while let Some(lower) = path.pop() {
        let (own, above) = (vertices[lower as usize], vertices[vertices[lower as usize].ancestor as usize]);
        if vertices[above.least as usize].semidominator < vertices[own.least as usize].semidominator {
            vertices[lower as usize].least = above.least;
        }
        vertices[lower as usize].ancestor = above.ancestor;
    }
    vertices[vertex as usize].least
}

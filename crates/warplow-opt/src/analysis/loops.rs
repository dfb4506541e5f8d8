//! Finds the natural loops, and arranges the blocks so that each loop is one run of them.
//!
//! In an arranged function, an edge goes backward only to a loop's header or into a cycle with several entries, which
//! is not counted as a loop. So whether a block or a value is inside a loop is a comparison of numbers.

use crate::edit::editor::{Editor, reset};
use crate::prepare::order_blocks::put_in_order;
use cranelift_entity::EntityRef;
use std::ops::Range;
use warplow_ir::{Block, Body, DomTree, Value};

#[derive(Clone, Copy)]
pub(crate) struct Loop {
    pub header: Block,
    pub last: Block,
    pub parent: Option<u32>,
    pub is_innermost: bool,
}

impl Loop {
    pub fn contains(&self, block: Block) -> bool {
        (self.header..=self.last).contains(&block)
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + Clone + use<> {
        (self.header.index()..=self.last.index()).map(Block::new)
    }

    pub fn code(&self, f: &Editor) -> Range<usize> {
        f.code_of(self.header).start..f.code_of(self.last).end
    }

    pub fn defines(&self, f: &Editor, value: Value) -> bool {
        self.contains(f.block_of(value))
    }

    /// The edges that leave it.
    pub fn exits<'f>(self, f: &'f Editor) -> impl Iterator<Item = (Block, Block)> + Clone + 'f {
        let edges = self.blocks().flat_map(|block| f.body.successors(block).iter().map(move |&to| (block, to)));
        edges.filter(move |&(_, to)| !self.contains(to))
    }

    /// The block before the loop and the one that repeats it, if there is one of each.
    pub fn entry_and_latch(&self, f: &Editor) -> Option<(Block, Block)> {
        match *f.dominators.cfg().predecessors(self.header) {
            [entry, latch] if entry < self.header => Some((entry, latch)),
            _ => None,
        }
    }

    /// The one block that enters the loop, if it leads nowhere else.
    pub fn preheader(&self, f: &Editor) -> Option<Block> {
        // A cycle with several entries may also enter the loop from further down.
        let (&entry, others) = f.dominators.cfg().predecessors(self.header).split_first()?;
        let is_only_entry = self.contains(*others.first()?) && self.contains(*others.last()?);
        (is_only_entry && !self.contains(entry) && f.body.successors(entry).len() == 1).then_some(entry)
    }
}

#[derive(Clone, Copy)]
struct Nest {
    /// The header of the innermost loop around a block, leaving out its own. The entry stands for the function.
    around: Block,
    /// A step towards the outermost header that is known so far.
    outward: Block,
    is_header: bool,
    /// First the number of blocks in a header's loop, then the next free place in it.
    count: u32,
}

#[derive(Default)]
pub(crate) struct Loops {
    /// In the order of their headers, so each comes before those inside it.
    pub list: Vec<Loop>,
    innermost: Vec<Option<u32>>,
    nests: Vec<Nest>,
    work: Vec<Block>,
}

impl Loops {
    /// The index of the innermost loop that holds a block.
    pub fn index_of(&self, block: Block) -> Option<u32> {
        self.innermost[block.index()]
    }

    pub fn around(&self, block: Block) -> Option<Loop> {
        self.index_of(block).map(|index| self.list[index as usize])
    }

    /// The loops that hold a block, innermost first.
    pub fn nest_of(&self, block: Block) -> impl Iterator<Item = Loop> {
        std::iter::successors(self.around(block), |each| each.parent.map(|index| self.list[index as usize]))
    }

    /// Whether every cycle is a loop.
    pub fn is_reducible(&self, dominators: &DomTree) -> bool {
        let closes_loop = |from: Block, to: Block| from < to || dominators.dominates(to, from);
        dominators
            .preorder()
            .iter()
            .all(|&to| dominators.cfg().predecessors(to).iter().all(|&from| closes_loop(from, to)))
    }

    fn find_nests(&mut self, body: &Body, dominators: &DomTree) {
        let (cfg, nests) = (dominators.cfg(), &mut self.nests);
        nests.clear();
        nests.extend(body.blocks.keys().map(|outward| Nest {
            around: Body::ENTRY,
            outward,
            is_header: false,
            count: 1,
        }));
        for &header in cfg.reverse_postorder().iter().rev() {
            self.work.extend(cfg.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from)));
            nests[header.index()].is_header = !self.work.is_empty();
            while let Some(mut block) = self.work.pop() {
                while nests[block.index()].outward != block {
                    let further = nests[nests[block.index()].outward.index()].outward;
                    (nests[block.index()].outward, block) = (further, further);
                }
                if block != header {
                    (nests[block.index()].around, nests[block.index()].outward) = (header, header);
                    nests[header.index()].count += nests[block.index()].count;
                    self.work.extend(cfg.predecessors(block).iter().filter(|&&from| cfg.is_reachable(from)));
                }
            }
        }
    }

    /// Reverse postorder, except that the blocks of a loop move up to its header.
    fn choose_order(&mut self, reverse_postorder: &[Block]) -> Vec<Block> {
        let mut order = vec![Body::ENTRY; reverse_postorder.len()];
        self.list.clear();
        self.nests[0].count = 1;
        for &block in &reverse_postorder[1..] {
            let Nest { around, is_header, count, .. } = self.nests[block.index()];
            let place = self.nests[around.index()].count;
            self.nests[around.index()].count += count;
            self.nests[block.index()].count = place + 1;
            order[place as usize] = block;
            if is_header {
                let (header, last) = (Block::from_u32(place), Block::from_u32(place + count - 1));
                self.list.push(Loop { header, last, parent: None, is_innermost: true });
            }
        }
        order
    }

    fn link(&mut self, blocks: usize) {
        self.list.sort_unstable_by_key(|each| each.header);
        reset(&mut self.innermost, blocks, None);
        let (mut open, mut next) = (None::<u32>, 0);
        for block in (0..blocks).map(Block::new) {
            while let Some(ended) = open.map(|index| self.list[index as usize]).filter(|each| each.last < block) {
                open = ended.parent;
            }
            if self.list.get(next).is_some_and(|each| each.header == block) {
                open.inspect(|&parent| self.list[parent as usize].is_innermost = false);
                self.list[next].parent = open.replace(next as u32);
                next += 1;
            }
            self.innermost[block.index()] = open;
        }
    }
}

/// Also removes unreachable blocks. The dominators must be current.
pub(crate) fn arrange(f: &mut Editor) {
    f.loops.find_nests(f.body, f.dominators);
    let order = f.loops.choose_order(f.dominators.cfg().reverse_postorder());
    if !order.iter().copied().eq(f.blocks()) {
        put_in_order(f, &order);
    }
    f.loops.link(order.len());
    f.commit();
}

//! The edges between blocks, as points of the code.

use std::ops::Range;

/// From the point after a block's last to another block's first.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    pub waits: bool,
}

#[derive(Default)]
pub struct Edges {
    /// In the order of their targets.
    edges: Vec<Edge>,
    /// By instruction, up to the last target: how many end before it.
    before: Vec<u32>,
    /// By edge: on how many before it lanes wait.
    waiting: Vec<u32>,
    /// A segment tree of the earliest and latest sources.
    outermost: Vec<[u32; 2]>,
}

fn widest(a: [u32; 2], b: [u32; 2]) -> [u32; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl Edges {
    pub fn new(edges: Vec<Edge>) -> Self {
        let mut waiting = vec![0];
        edges.iter().for_each(|edge| waiting.push(waiting[waiting.len() - 1] + u32::from(edge.waits)));
        let mut outermost = vec![[0; 2]; edges.len()];
        outermost.extend(edges.iter().map(|edge| [edge.from; 2]));
        (1..edges.len()).rev().for_each(|node| outermost[node] = widest(outermost[2 * node], outermost[2 * node + 1]));
        let mut before = Vec::new();
        (0..).zip(&edges).for_each(|(count, edge)| before.resize(edge.to as usize / 2 + 1, count));
        Self { edges, before, waiting, outermost }
    }

    /// The numbers of the edges that end at some points.
    pub fn ending_at(&self, points: Range<u32>) -> Range<usize> {
        let first_from =
            |point: u32| self.before.get(point.div_ceil(2) as usize).map_or(self.edges.len(), |&it| it as usize);
        first_from(points.start)..first_from(points.end)
    }

    pub fn any_waits(&self, edges: &Range<usize>) -> bool {
        self.waiting[edges.end] != self.waiting[edges.start]
    }

    pub fn sources(&self, edges: Range<usize>) -> impl Iterator<Item = u32> {
        self.edges[edges].iter().map(|edge| edge.from)
    }

    pub fn outermost_sources(&self, edges: Range<usize>) -> [u32; 2] {
        let (mut low, mut high, mut found) =
            (edges.start + self.edges.len(), edges.end + self.edges.len(), [u32::MAX, 0]);
        while low < high {
            found = widest(found, widest(self.outermost[low], self.outermost[high - 1]));
            (low, high) = (low.div_ceil(2), high / 2);
        }
        found
    }
}

//! Runs of blocks that lanes can enter only at the first. A value that is live somewhere in one, and is not written in
//! it, is live at its start, so liveness can pass over the run in one step. Block by block, many values across many
//! branches would take quadratic time.

use super::Code;
use std::ops::RangeInclusive;

/// The run from `first` to `last`, which holds the block that it belongs to.
#[derive(Clone, Copy)]
struct Step {
    first: u32,
    last: u32,
}

/// Each block has its shortest run, which leads to that of its first block, and so on. One of Myers's skew-binary
/// jumps takes many of those steps at once.
pub struct Stretches {
    steps: Vec<Step>,
    jumps: Vec<Step>,
}

impl Stretches {
    pub fn of(code: &Code) -> Self {
        let (mut steps, mut jumps, mut depths) = (Vec::<Step>::new(), Vec::<Step>::new(), Vec::<u32>::new());
        for (block, Step { mut first, mut last }) in (0u32..).zip(sources(code)) {
            let mut inside = block.saturating_sub(1);
            first = first.min(inside);
            while inside > first {
                let step = steps[inside as usize];
                (first, last, inside) = (first.min(step.first), last.max(step.last), step.first);
            }
            let step = Step { first, last };
            steps.push(step);
            let Some(&near) = jumps.get(first as usize) else {
                jumps.push(step);
                depths.push(0);
                continue;
            };
            let (far, depth) = (jumps[near.first as usize], |block: u32| depths[block as usize]);
            let doubles = depth(first) - depth(near.first) == depth(near.first) - depth(far.first);
            jumps.push(if doubles { Step { first: far.first, last: last.max(near.last).max(far.last) } } else { step });
            depths.push(depths[first as usize] + 1);
        }
        Self { steps, jumps }
    }

    /// The longest run around a block that lies within `bounds`.
    pub fn around(&self, block: u32, bounds: RangeInclusive<u32>) -> RangeInclusive<u32> {
        let (mut first, mut last) = (block, block);
        loop {
            let fits = |step: &Step| step.first < first && bounds.contains(&step.first) && bounds.contains(&step.last);
            match [self.jumps[first as usize], self.steps[first as usize]].into_iter().find(fits) {
                Some(step) => (first, last) = (step.first, last.max(step.last)),
                None => return first..=last,
            }
        }
    }
}

/// By block: the earliest and the latest source of an edge into it or, if it is a header, into its loop.
fn sources(code: &Code) -> Vec<Step> {
    let own = |(block, data): (u32, &super::Block)| {
        let from = || data.predecessors.iter().map(|edge| edge.block);
        Step { first: from().fold(block, u32::min), last: from().fold(block, u32::max) }
    };
    let mut sources: Vec<Step> = (0..).zip(&code.blocks).map(own).collect();
    for header in (0..sources.len()).rev() {
        let mut inner = header + 1;
        while inner <= sources[header].last as usize {
            let Step { first, last } = sources[inner];
            sources[header] = Step { first: sources[header].first.min(first), last: sources[header].last.max(last) };
            inner = last as usize + 1;
        }
    }
    sources
}

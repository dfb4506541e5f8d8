//! Live ranges. Step `i` reads at point `2i` and writes at `2i + 1`.
//!
//! A vector register is written only in active lanes, so it is live along the edges that lanes take, and the two arms
//! of a divergent branch can share it. A scalar register is the whole wave's, so it must also last through whatever
//! the wave runs while the lanes that need it wait.

use super::ranges::{Range, UNKNOWN, normalize};
use crate::code::{Bank, Code, Unit};
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    writes: u32,
    pub reads: u32,
    /// Its reads and writes, weighted by loop depth.
    pub weight: f32,
    /// If it only ever has one value, that one.
    value: u32,
    /// Its last piece, while pieces are collected.
    last_piece: u32,
    /// Its place in [`Liveness::ranges`].
    first: u32,
    len: u32,
}

#[derive(Debug)]
pub struct Liveness {
    /// By unit.
    pub usage: Vec<Usage>,
    ranges: Vec<Range>,
}

/// A range within one block.
#[derive(Clone, Copy)]
struct Piece {
    range: Range,
    block: u32,
    /// It starts with a write, not with the block.
    is_written: bool,
    /// The unit's piece before it.
    previous: u32,
}

impl Liveness {
    pub fn of(code: &Code) -> Self {
        let unused = Usage { writes: 0, reads: 0, weight: 0.0, value: UNKNOWN, last_piece: u32::MAX, first: 0, len: 0 };
        let mut this = Self { usage: vec![unused; code.units.len()], ranges: Vec::with_capacity(code.units.len()) };
        for temp in code.steps.iter().flat_map(|step| &step.dst) {
            temp.units().for_each(|unit| this.usage[unit.index()].writes += 1);
        }
        let pieces = this.scan(code);
        let mut search = Search { code, seen: vec![Seen::default(); code.blocks.len()], pending: Vec::new() };
        for ((unit, data), usage) in code.units.iter().zip(&mut this.usage) {
            let first = this.ranges.len();
            let own = std::iter::successors(pieces.get(usage.last_piece as usize), |piece| {
                pieces.get(piece.previous as usize)
            });
            if data.is_mask {
                this.ranges
                    .extend(own.map(|piece| piece.range).reduce(|later, earlier| Range::new(earlier.start, later.end)));
            } else {
                search.extend(unit, own, usage.value, &mut this.ranges);
                normalize(&mut this.ranges, first);
            }
            (usage.first, usage.len) = (first as u32, (this.ranges.len() - first) as u32);
        }
        this
    }

    fn scan(&mut self, code: &Code) -> Vec<Piece> {
        let mut pieces = Vec::<Piece>::with_capacity(code.units.len() + code.units.len() / 2);
        for (block, data) in (0..).zip(&code.blocks) {
            let weight = (1u32 << (2 * data.loop_depth)) as f32;
            for (at, step) in (data.start..).zip(&code.steps[code.span(block as usize)]) {
                let mut read = |unit: Unit, end: u32| {
                    let usage = &mut self.usage[unit.index()];
                    (usage.reads, usage.weight) = (usage.reads + 1, usage.weight + weight);
                    match pieces.get_mut(usage.last_piece as usize).filter(|piece| piece.block == block) {
                        Some(piece) => piece.range.end = piece.range.end.max(end),
                        None => {
                            let range = Range { start: 2 * data.start, end, value: usage.value };
                            let previous = std::mem::replace(&mut usage.last_piece, pieces.len() as u32);
                            pieces.push(Piece { range, block, is_written: false, previous });
                        }
                    }
                };
                for temp in &step.src {
                    temp.units().for_each(|unit| read(unit, 2 * at + 1 + u32::from(step.writes_early)));
                }
                if step.tied {
                    step.dst[0].units().for_each(|unit| read(unit, 2 * at + 1));
                }
                let copied = step.as_copy().filter(|&(to, from)| code.units[to].bank == code.units[from].bank);
                // The read has just made or lengthened the source's last piece.
                let copied = copied.map(|(_, from)| pieces[self.usage[from.index()].last_piece as usize].range.value);
                let copied = copied.filter(|&value| value != UNKNOWN);
                for unit in step.dst[0].units().chain(step.dst[1].units()) {
                    let usage = &mut self.usage[unit.index()];
                    let value = copied.unwrap_or(pieces.len() as u32);
                    if usage.writes == 1 && code.units[unit].fixed.is_none() {
                        usage.value = value;
                    }
                    usage.weight += weight;
                    let range = Range { start: 2 * at + 1, end: 2 * at + 2, value };
                    let previous = std::mem::replace(&mut usage.last_piece, pieces.len() as u32);
                    pieces.push(Piece { range, block, is_written: true, previous });
                }
            }
        }
        pieces
    }

    pub fn is_live(&self, unit: Unit, point: u32) -> bool {
        let ranges = self.ranges(unit);
        ranges.get(ranges.partition_point(|range| range.end <= point)).is_some_and(|range| range.start <= point)
    }

    /// In order, and apart.
    pub fn ranges(&self, unit: Unit) -> &[Range] {
        let usage = &self.usage[unit.index()];
        &self.ranges[usage.first as usize..][..usage.len as usize]
    }
}

/// What a search knows of a block.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// The unit that the rest is about.
    unit: Option<Unit>,
    is_live_in: bool,
    last_write: Option<Range>,
}

/// Walks back from the blocks that read a unit to those that write it.
struct Search<'a> {
    code: &'a Code,
    seen: Vec<Seen>,
    pending: Vec<u32>,
}

impl Search<'_> {
    /// `pieces` come last first.
    fn extend<'p>(&mut self, unit: Unit, pieces: impl Iterator<Item = &'p Piece>, value: u32, out: &mut Vec<Range>) {
        let (code, fresh) = (self.code, Seen { unit: Some(unit), ..Seen::default() });
        for piece in pieces {
            out.push(piece.range);
            let seen = &mut self.seen[piece.block as usize];
            if seen.unit != fresh.unit {
                *seen = Seen { last_write: piece.is_written.then_some(piece.range), ..fresh };
            }
            if !piece.is_written {
                seen.is_live_in = true;
                self.pending.push(piece.block);
            }
        }
        while let Some(block) = self.pending.pop() {
            for predecessor in &code.blocks[block as usize].predecessors {
                let (span, seen) = (code.span(predecessor.block as usize), &mut self.seen[predecessor.block as usize]);
                let outlasts = predecessor.waits && code.units[unit].bank == Bank::Scalar;
                let end = 2 * if outlasts { code.blocks[block as usize].start } else { span.end as u32 };
                if seen.unit != fresh.unit {
                    *seen = fresh;
                }
                out.push(
                    seen.last_write
                        .map_or(Range { start: 2 * span.start as u32, end, value }, |written| Range { end, ..written }),
                );
                if seen.last_write.is_none() && !std::mem::replace(&mut seen.is_live_in, true) {
                    self.pending.push(predecessor.block);
                }
            }
        }
    }
}

//! Live ranges. Instruction `i` reads at point `2i` and writes at `2i + 1`.
//!
//! A vector register is written only in active lanes, so it is live along the edges that lanes take, and the two arms
//! of a divergent branch can share it. A scalar register is the whole wave's, so it must also last through whatever
//! the wave runs while the lanes that need it wait.

use super::ranges::{Range, RangeSet, UNKNOWN, normalize};
use super::stretches::Stretches;
use crate::code::{Bank, Code, Order, Temp, VReg};
use cranelift_entity::EntityRef;
use warplow_ir::Span;

/// A value is taken to be live all through a run of so many blocks, even in those that lead to no reader.
const LONG_RUN: u32 = 32;
/// How many blocks the searches of a function may visit: a constant, and so many for each instruction. Tangled flow has
/// no long runs, so past that a value is taken to be live wherever it could be, which keeps the time linear.
const MOST_VISITS: (usize, usize) = (1 << 16, 16);

#[derive(Debug)]
pub struct Liveness {
    /// By virtual register.
    lives: Vec<Life>,
    ranges: Vec<Range>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Life {
    /// In [`Liveness::ranges`].
    ranges: Span,
    is_read: bool,
}

/// What one walk through the code finds of a virtual register.
#[derive(Clone, Copy)]
struct Trail {
    /// Most have no other.
    last: Segment,
    /// If it only ever has one value, that one.
    value: u32,
}

const NONE: u32 = u32::MAX;

/// A range within one block.
#[derive(Clone, Copy)]
struct Segment {
    range: Range,
    block: u32,
    /// It starts with a write, not with the block.
    is_written: bool,
    /// It or an earlier one is.
    is_read: bool,
    /// The virtual register's segment before it.
    previous: u32,
}

impl Trail {
    /// Its last segment so far goes to `earlier`.
    #[inline]
    fn start(&mut self, earlier: &mut Vec<Segment>, range: Range, block: u32, is_written: bool) {
        let mut previous = NONE;
        if self.last.block != NONE {
            previous = earlier.len() as u32;
            earlier.push(self.last);
        }
        self.last = Segment { range, block, is_written, previous, ..self.last };
    }
}

impl Liveness {
    pub fn of(code: &Code) -> Self {
        Self::within(code, MOST_VISITS.0 + MOST_VISITS.1 * code.instrs.len())
    }

    pub fn within(code: &Code, visits_left: usize) -> Self {
        let (trails, earlier) = scan(code);
        let (mut lives, mut ranges) = (vec![Life::default(); trails.len()], Vec::with_capacity(2 * trails.len()));
        let mut search = LiveInSearch {
            code,
            stretches: (code.blocks.len() > LONG_RUN as usize).then(|| Stretches::of(code)),
            seen: vec![Seen::default(); code.blocks.len()],
            pending: Vec::new(),
            writers: Vec::new(),
            visits_left,
            nests: Vec::new(),
        };
        for (((vreg, data), Trail { last, value }), life) in code.vregs.iter().zip(&trails).zip(&mut lives) {
            let first = ranges.len();
            let own = std::iter::successors(Some(last), |segment| earlier.get(segment.previous as usize));
            if last.is_written && last.previous == NONE && !data.is_mask {
                ranges.push(last.range);
            } else if last.block == NONE {
                continue;
            } else if data.is_mask {
                ranges.extend(
                    own.map(|segment| segment.range).reduce(|later, earlier| Range::new(earlier.start, later.end)),
                );
            } else {
                search.extend(vreg, own, *value, &mut ranges);
                // The search has gone backwards, so this leaves little to sort.
                ranges[first..].reverse();
                normalize(&mut ranges, first);
            }
            *life = Life {
                ranges: Span { start: first as u32, len: (ranges.len() - first) as u32 },
                is_read: last.is_read,
            };
        }
        Self { lives, ranges }
    }

    /// Catches up with instructions that have moved to `places`. None has passed another write of what it touches, and
    /// the first and the last of each block have stayed, so a range only changes its ends.
    pub fn follow(&mut self, code: &Code, places: &[u32]) {
        let moved = |point: u32| 2 * places[point as usize / 2] + point % 2;
        for range in &mut self.ranges {
            (range.start, range.end) = (moved(range.start), moved(range.end - 1) + 1);
        }
        // The last reader may be another one now.
        for (at, instr) in (0..).zip(&code.instrs).filter(|(_, instr)| instr.order != Order::Fixed) {
            let end = 2 * at + 1 + u32::from(instr.writes_early);
            let mut lengthen = |vreg: VReg| {
                let range = match &mut self.ranges[self.lives[vreg.index()].ranges.range()] {
                    [only] => only,
                    ranges => &mut ranges[ranges.partition_point(|range| range.start <= 2 * at) - 1],
                };
                range.end = range.end.max(end);
            };
            instr.src.iter().for_each(|temp| temp.each(&mut lengthen));
        }
    }

    /// For an operand that no instruction has any more.
    pub fn forget(&mut self, temp: Temp) {
        self.lives[temp.indices()].fill(Life::default());
    }

    /// Whether the two differ in nothing but the numbers of their values.
    pub fn is_like(&self, other: &Self) -> bool {
        let shape = |range: &Range| (range.start, range.end, range.value == UNKNOWN);
        self.lives.len() == other.lives.len()
            && (0..self.lives.len()).map(VReg::new).all(|vreg| {
                self.is_read(vreg) == other.is_read(vreg)
                    && self.ranges(vreg).iter().map(shape).eq(other.ranges(vreg).iter().map(shape))
            })
    }

    /// A set for each virtual register, and their pool, which has room for them to grow.
    pub fn to_sets(&self) -> (Vec<RangeSet>, Vec<Range>) {
        let mut pool = Vec::with_capacity(2 * self.ranges.len());
        pool.extend_from_slice(&self.ranges);
        (self.lives.iter().map(|life| RangeSet::new(life.ranges)).collect(), pool)
    }

    pub fn is_read(&self, vreg: VReg) -> bool {
        self.lives[vreg.index()].is_read
    }

    #[inline]
    pub fn is_live(&self, vreg: VReg, point: u32) -> bool {
        match self.ranges(vreg) {
            [only] => (only.start <= point) & (point < only.end),
            ranges => ranges.get(ranges.partition_point(|it| it.end <= point)).is_some_and(|it| it.start <= point),
        }
    }

    /// In order, and apart.
    #[inline]
    pub fn ranges(&self, vreg: VReg) -> &[Range] {
        &self.ranges[self.lives[vreg.index()].ranges.range()]
    }
}

/// Each virtual register's trail, and the segments that are not the last of theirs.
fn scan(code: &Code) -> (Vec<Trail>, Vec<Segment>) {
    let none = Segment { range: Range::new(0, 0), block: NONE, is_written: false, is_read: false, previous: NONE };
    let (mut trails, writes) = (vec![Trail { last: none, value: UNKNOWN }; code.vregs.len()], code.count_writes());
    let (mut earlier, mut values) = (Vec::with_capacity(code.vregs.len() / 2), 0);
    for (block, data) in (0..).zip(&code.blocks) {
        for (at, instr) in (data.start..).zip(&code.instrs[code.span(block as usize)]) {
            let mut read = |temp: Temp, end: u32| {
                temp.each(&mut |vreg| {
                    let trail = &mut trails[vreg.index()];
                    if trail.last.block != block {
                        trail.start(
                            &mut earlier,
                            Range { start: 2 * data.start, end, value: trail.value },
                            block,
                            false,
                        );
                    }
                    (trail.last.range.end, trail.last.is_read) = (trail.last.range.end.max(end), true);
                })
            };
            instr.src.iter().for_each(|&temp| read(temp, 2 * at + 1 + u32::from(instr.writes_early)));
            if instr.tied {
                read(instr.dst[0], 2 * at + 1);
            }
            let copied = instr.as_copy().filter(|&(to, from)| code.vregs[to].bank == code.vregs[from].bank);
            // The read has just made or lengthened the source's last segment.
            let copied = copied.map_or(UNKNOWN, |(_, from)| trails[from.index()].last.range.value);
            instr.each_write(|vreg| {
                let (trail, value) = (&mut trails[vreg.index()], if copied == UNKNOWN { values } else { copied });
                if writes[vreg.index()] == 1 && code.vregs[vreg].fixed.is_none() {
                    trail.value = value;
                }
                trail.start(&mut earlier, Range { start: 2 * at + 1, end: 2 * at + 2, value }, block, true);
                values += 1;
            });
        }
    }
    (trails, earlier)
}

/// What a search knows of a block.
#[derive(Clone, Copy, Default)]
struct Seen {
    /// The virtual register that the rest is about.
    vreg: Option<VReg>,
    is_live_in: bool,
    is_live_out: bool,
    last_write: Option<Range>,
}

/// Walks back from the blocks that read a virtual register to those that write it.
struct LiveInSearch<'a> {
    code: &'a Code,
    seen: Vec<Seen>,
    pending: Vec<u32>,
    stretches: Option<Stretches>,
    /// The blocks that write the virtual register, last first.
    writers: Vec<u32>,
    visits_left: usize,
    /// By block, once no visits are left: the points of its outermost loop, or its own.
    nests: Vec<Range>,
}

impl LiveInSearch<'_> {
    /// One in which no block writes the virtual register.
    #[inline]
    fn long_run_around(&self, block: u32) -> Option<std::ops::RangeInclusive<u32>> {
        let stretches = self.stretches.as_ref()?;
        let later = self.writers.partition_point(|&writer| writer > block);
        let first = self.writers.get(later).map_or(0, |earlier| earlier + 1);
        let last = later.checked_sub(1).map_or(u32::MAX, |next| self.writers[next] - 1);
        let run = Some(first..=last).filter(|_| first < block).map(|bounds| stretches.around(block, bounds));
        run.filter(|run| run.end() - run.start() >= LONG_RUN)
    }

    /// No path from one of the writers to one of the pending blocks leaves this range.
    #[cold]
    fn hull(&mut self) -> Range {
        let code = self.code;
        while let Some(header) = code.blocks.get(self.nests.len()) {
            let last = header.predecessors.iter().map(|edge| edge.block as usize).fold(self.nests.len(), usize::max);
            self.nests.resize(last + 1, Range::new(2 * header.start, 2 * code.span(last).end as u32));
        }
        let nests = self.pending.drain(..).chain(self.writers.drain(..)).map(|block| self.nests[block as usize]);
        nests.fold(Range::new(u32::MAX, 0), |hull, nest| Range::new(hull.start.min(nest.start), hull.end.max(nest.end)))
    }

    /// `segments` come last first.
    #[inline(never)]
    fn extend<'p>(
        &mut self,
        vreg: VReg,
        segments: impl Iterator<Item = &'p Segment>,
        value: u32,
        out: &mut Vec<Range>,
    ) {
        let (code, first, fresh) = (self.code, out.len(), Seen { vreg: Some(vreg), ..Seen::default() });
        self.writers.clear();
        for segment in segments {
            out.push(segment.range);
            if segment.is_written {
                self.writers.push(segment.block);
            }
            let seen = &mut self.seen[segment.block as usize];
            if seen.vreg != fresh.vreg {
                *seen = Seen { last_write: segment.is_written.then_some(segment.range), ..fresh };
            }
            if !segment.is_written {
                seen.is_live_in = true;
                self.pending.push(segment.block);
            }
        }
        if self.visits_left == 0 && !self.pending.is_empty() && code.vregs[vreg].fixed.is_none() {
            return out.push(self.hull());
        }
        while let Some(block) = self.pending.pop() {
            self.visits_left = self.visits_left.saturating_sub(1);
            if let Some(run) = self.long_run_around(block) {
                let (start, seen) = (code.blocks[*run.start() as usize].start, &mut self.seen[*run.start() as usize]);
                // What follows the block counts only if it leads back to it.
                let is_header = code.blocks[block as usize].predecessors.iter().any(|edge| edge.block >= block);
                let last = code.span(*run.end() as usize);
                let end = if *run.end() == block && !is_header { last.start } else { last.end };
                out.push(Range { start: 2 * start, end: 2 * end as u32, value });
                if seen.vreg != fresh.vreg || !seen.is_live_in {
                    *seen = Seen { is_live_in: true, ..fresh };
                    self.pending.push(*run.start());
                }
                continue;
            }
            for predecessor in &code.blocks[block as usize].predecessors {
                let (span, seen) = (code.span(predecessor.block as usize), &mut self.seen[predecessor.block as usize]);
                let outlasts = predecessor.waits && code.vregs[vreg].bank == Bank::Scalar;
                let end = 2 * if outlasts { code.blocks[block as usize].start } else { span.end as u32 };
                if seen.vreg != fresh.vreg {
                    *seen = fresh;
                }
                if std::mem::replace(&mut seen.is_live_out, true) && !outlasts {
                    continue;
                }
                let through = Range { start: 2 * span.start as u32, end, value };
                let range = seen.last_write.map_or(through, |written| Range { end, ..written });
                // Blocks in a row mostly come last first.
                match out[first..].last_mut().filter(|next| next.start == end && next.value == range.value) {
                    Some(next) => next.start = next.start.min(range.start),
                    None => out.push(range),
                }
                if seen.last_write.is_none() && !std::mem::replace(&mut seen.is_live_in, true) {
                    self.pending.push(predecessor.block);
                }
            }
        }
    }
}

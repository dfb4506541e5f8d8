//! Sets of live ranges: lists that are in order and apart.

use warplow_ir::Span;

/// The value of a range that is not known to equal any other.
pub const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Range {
    pub start: u32,
    pub end: u32,
    /// A number for the write that made its value. Ranges with one value can share a register though they overlap.
    pub value: u32,
}

impl Range {
    pub fn new(start: u32, end: u32) -> Self {
        Self { start, end, value: UNKNOWN }
    }
}

/// Sorts the ranges from `first` on, and joins those that touch.
#[inline(always)]
pub fn normalize(ranges: &mut Vec<Range>, first: usize) {
    if ranges.len() <= first + 1 {
        return;
    }
    ranges[first..].sort_unstable_by_key(|range| u64::from(range.start) << 32 | u64::from(range.end));
    let mut kept = first;
    for index in first..ranges.len() {
        let next = ranges[index];
        match ranges[first..kept].last_mut() {
            _ if next.start >= next.end => {}
            Some(last) if next.start < last.end || (next.start == last.end && next.value == last.value) => {
                let value = if last.value == next.value { last.value } else { UNKNOWN };
                *last = Range { start: last.start, end: last.end.max(next.end), value };
            }
            _ => {
                ranges[kept] = next;
                kept += 1;
            }
        }
    }
    ranges.truncate(kept);
}

/// The first of `ranges` that holds another value than `range` at the same time.
#[inline]
pub fn find_conflict(ranges: &[Range], range: Range) -> Option<Range> {
    let last = ranges.last().filter(|last| last.end > range.start)?;
    let first = if last.start <= range.start {
        ranges.len() - 1
    } else {
        ranges.partition_point(|other| other.end <= range.start)
    };
    let mut overlapping = ranges[first..].iter().copied().take_while(|other| other.start < range.end);
    overlapping.find(|other| other.value != range.value || range.value == UNKNOWN)
}

/// A set that lies in a pool of ranges with others, and can grow.
#[derive(Clone, Copy, Debug, Default)]
pub struct RangeSet {
    span: Span,
    /// How many of the entries after it are its own.
    spare: u32,
}

impl RangeSet {
    pub fn new(span: Span) -> Self {
        Self { span, spare: 0 }
    }

    #[inline]
    pub fn of(self, pool: &[Range]) -> &[Range] {
        &pool[self.span.range()]
    }

    /// Takes in a set that has no conflict with it, and is not needed any more.
    pub fn absorb(&mut self, pool: &mut Vec<Range>, other: Self) {
        if self.span.len == 0 {
            return *self = other;
        }
        if self.spare < other.span.len {
            let start = pool.len() as u32;
            pool.extend_from_within(self.span.range());
            (self.span.start, self.spare) = (start, self.span.len + other.span.len);
            pool.resize(pool.len() + self.spare as usize, Range::new(0, 0));
        }
        for index in other.span.range() {
            let (range, old_len) = (pool[index], self.span.len);
            self.span.len = insert(&mut pool[self.span.start as usize..=self.span.range().end], range) as u32;
            self.spare = self.spare + old_len - self.span.len;
        }
    }
}

/// Adds a range to those in `room`, whose last entry is spare, and gives their new number.
#[inline]
fn insert(room: &mut [Range], mut range: Range) -> usize {
    let len = room.len() - 1;
    if room[len - 1].end <= range.start {
        room[len] = range;
        return len + 1;
    }
    let first = room[..len].partition_point(|other| other.end <= range.start);
    let end = first + room[first..len].iter().take_while(|other| other.start < range.end).count();
    if first != end {
        (range.start, range.end) = (range.start.min(room[first].start), range.end.max(room[end - 1].end));
    }
    if end != first + 1 {
        room.copy_within(end..len, first + 1);
    }
    room[first] = range;
    first + 1 + len - end
}

//! Sets of live ranges: lists that are in order and apart.

use smallvec::SmallVec;

/// The value of a range that is not known to equal any other.
pub const UNKNOWN: u32 = u32::MAX;

pub type Ranges = SmallVec<[Range; 1]>;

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

/// Adds a range that has no conflict with `ranges`.
pub fn insert(ranges: &mut Ranges, range: Range) {
    if ranges.last().is_none_or(|last| last.end <= range.start) {
        return ranges.push(range);
    }
    let first = ranges.partition_point(|other| other.end <= range.start);
    let end = first + ranges[first..].iter().take_while(|other| other.start < range.end).count();
    if first == end {
        return ranges.insert(first, range);
    }
    ranges[first] =
        Range { start: range.start.min(ranges[first].start), end: range.end.max(ranges[end - 1].end), ..range };
    ranges.drain(first + 1..end);
}

//! Gives each group of one bank the lowest registers that are free whenever it needs them.
//!
//! Fixed groups go first, and then the wider before the narrower, which fill the holes. Those of one width go in the
//! order in which they start, in which first fit wastes nothing.

use super::coalesce::Group;
use crate::code::ranges::{Range, Ranges};
use crate::code::{Bank, Clobbers};
use std::collections::VecDeque;

/// The rank at which a group is tried in the place of an argument or a result, before wider ones take that.
const HINTED: u32 = 1;

pub struct Request<'a> {
    pub bank: Bank,
    pub limit: u32,
    pub reserved: u128,
    /// The points at which calls write registers.
    pub calls: &'a [u32],
    pub clobbers: Clobbers,
}

impl Request<'_> {
    #[inline]
    pub fn is_reserved(&self, register: u32) -> bool {
        self.reserved != 0 && self.reserved.checked_shr(register).is_some_and(|bits| bits & 1 == 1)
    }

    /// The calls at some points, unless the register survives them.
    pub fn calls_that_write(&self, register: u32, points: &std::ops::Range<u32>) -> &[u32] {
        let first_from = |point: u32| self.calls.partition_point(|&call| call < point);
        match self.clobbers.spares(self.bank, register) || points.is_empty() {
            true => &[],
            false => &self.calls[first_from(points.start)..first_from(points.end)],
        }
    }

    pub fn allows(&self, register: u32, points: &std::ops::Range<u32>) -> bool {
        !self.is_reserved(register) && self.calls_that_write(register, points).is_empty()
    }

    fn crosses_call(&self, range: &Range) -> bool {
        self.calls.get(self.calls.partition_point(|&call| call <= range.start)).is_some_and(|&call| call < range.end)
    }
}

/// When each register is taken.
struct File {
    /// In order. What is over moves to `past` until the next width starts, so new ranges land near an end.
    taken: [VecDeque<(u32, u32)>; 256],
    past: Vec<(u32, (u32, u32))>,
    /// The range in which each was last found taken, which usually answers the next question too.
    busy: [(u32, u32); 256],
}

impl File {
    /// The next candidate from `first` on that is worth a search. Most fail at once, on the group's first range.
    #[inline]
    fn pass_known_busy(&self, group: &Group, mut first: u32, end: u32) -> u32 {
        let probe = (0..).zip(&group.slots).find_map(|(place, slot)| Some((place, *slot.first()?)));
        let Some((place, range)) = probe else { return first };
        let overlaps = |(start, end): (u32, u32)| (start < range.end) & (range.start < end);
        while first < end && overlaps(self.busy[(first + place) as usize]) {
            first += u32::from(group.align);
        }
        first
    }

    fn rewind(&mut self) {
        self.past.drain(..).rev().for_each(|(register, range)| self.taken[register as usize].push_front(range));
    }

    /// Nothing will start before `now` any more.
    fn is_free(&mut self, register: u32, slot: &[Range], now: u32) -> bool {
        let taken = &mut self.taken[register as usize];
        while let Some(over) = taken.pop_front_if(|first| first.1 <= now) {
            self.past.push((register, over));
        }
        let conflict =
            slot.iter().find_map(|range| taken.get(position(taken, range)).filter(|next| next.0 < range.end));
        conflict.map(|&conflict| self.busy[register as usize] = conflict).is_none()
    }

    fn take(&mut self, register: u32, range: &Range) {
        let taken = &mut self.taken[register as usize];
        match position(taken, range) {
            // Fixed groups may overlap.
            place if taken.get(place).is_some_and(|next| next.0 < range.end) => {
                taken[place] = (taken[place].0.min(range.start), taken[place].1.max(range.end));
            }
            0 => taken.push_front((range.start, range.end)),
            place => taken.insert(place, (range.start, range.end)),
        }
    }
}

/// The first of the ranges that ends after `range` starts.
#[inline]
fn position(taken: &VecDeque<(u32, u32)>, range: &Range) -> usize {
    let is_over = |other: &(u32, u32)| other.1 <= range.start;
    if taken.front().is_some_and(is_over) { taken.partition_point(is_over) } else { 0 }
}

/// Sets `registers[group]` to each group's first, and gives the registers in use, if all groups have found a place.
pub fn assign(groups: &[Group], request: &Request, registers: &mut [u32]) -> Option<[bool; 256]> {
    let mut order = Vec::new();
    for (index, group) in (0u32..).zip(groups).filter(|(_, group)| group.bank == request.bank) {
        let Some(start) = group.start() else { continue };
        order.push((if group.fixed.is_some() { 0 } else { 256 - group.slots.len() as u32 }, start, index));
        if group.hint.is_some() && group.fixed.is_none() {
            order.push((HINTED, start, index));
        }
    }
    order.sort_by_key(|&(rank, start, _)| u64::from(rank) << 32 | u64::from(start));
    let mut used = [false; 256];
    let mut file = File { taken: std::array::from_fn(|_| VecDeque::new()), past: Vec::new(), busy: [(0, 0); 256] };
    let mut is_placed = vec![false; groups.len()];
    let mut last_rank = 0;
    for (rank, now, index) in order {
        if std::mem::replace(&mut last_rank, rank) != rank {
            file.rewind();
        }
        if is_placed[index as usize] {
            continue;
        }
        let group = &groups[index as usize];
        let crosses = |slot: &Ranges| !request.calls.is_empty() && slot.iter().any(|range| request.crosses_call(range));
        let crossing = (0..).zip(&group.slots).fold(0u64, |set, (place, slot)| set | u64::from(crosses(slot)) << place);
        let fits = |file: &mut File, first: u32| {
            (first..).zip(&group.slots).all(|(register, slot)| {
                let is_lost =
                    crossing >> (register - first) & 1 != 0 && !request.clobbers.spares(request.bank, register);
                !is_lost && !request.is_reserved(register) && file.is_free(register, slot, now)
            })
        };
        let end = (request.limit + 1).saturating_sub(group.slots.len() as u32);
        let followed = group.follows.filter(|&(other, _)| is_placed[other as usize]);
        let followed = followed.and_then(|(other, place)| registers[other as usize].checked_add_signed(place));
        let hint = group
            .hint
            .map(u32::from)
            .or(followed)
            .filter(|&hint| hint < end && hint % u32::from(group.align) == group.residue.into());
        let lowest = |file: &mut File| {
            let mut first = file.pass_known_busy(group, group.residue.into(), end);
            while first < end && !fits(file, first) {
                first = file.pass_known_busy(group, first + u32::from(group.align), end);
            }
            (first < end).then_some(first)
        };
        let found = group.fixed.map(u32::from).or_else(|| hint.filter(|&hint| fits(&mut file, hint)));
        let Some(first) = found.or_else(|| if rank == HINTED { None } else { lowest(&mut file) }) else {
            if rank == HINTED {
                continue;
            }
            return None;
        };
        (registers[index as usize], is_placed[index as usize]) = (first, true);
        for (register, slot) in (first..256).zip(&group.slots) {
            slot.iter().for_each(|range| file.take(register, range));
            used[register as usize] |= !slot.is_empty();
        }
    }
    Some(used)
}

//! Gives each group of one bank the lowest registers that are free whenever it needs them.
//!
//! Fixed groups go first, and then the wider before the narrower, which fill the holes. Those of one width go in the
//! order in which they start, in which first fit wastes nothing.

use super::coalesce::{Group, Groups};
use crate::code::ranges::Range;
use crate::code::{Bank, Clobbers};
use std::collections::VecDeque;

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

/// When a register is taken, as a sweep through the code sees it.
struct Register {
    /// Its first gap that the sweep has not left behind. Most questions are answered by this alone.
    free_from: u32,
    free_until: u32,
    /// The ranges after that, in order.
    ahead: VecDeque<(u32, u32)>,
}

/// The `free_from` of one that no group may have.
const RESERVED: u32 = u32::MAX;

impl Register {
    fn look_ahead(&mut self) {
        self.free_until = self.ahead.front().map_or(u32::MAX, |next| next.0);
    }

    #[inline]
    fn is_known_taken(&self, range: Range) -> bool {
        range.start < self.free_from || (range.start <= self.free_until && self.free_until < range.end)
    }
}

struct File {
    registers: Vec<Register>,
    /// The ranges that the sweep has left behind, with their registers, if another sweep will need them.
    past: Option<Vec<(u32, (u32, u32))>>,
    /// Nothing will start before this point in the rest of the sweep.
    now: u32,
}

impl File {
    fn start_sweep(&mut self, request: &Request, is_last: bool) {
        let mut past = self.past.take().unwrap_or_default();
        past.drain(..).rev().for_each(|(register, range)| self.registers[register as usize].ahead.push_front(range));
        self.past = (!is_last).then_some(past);
        for (index, register) in (0..).zip(&mut self.registers) {
            register.free_from = if request.is_reserved(index) { RESERVED } else { 0 };
            register.look_ahead();
        }
    }

    /// A register, with its gap brought up to date. Each is added when it is first asked for.
    #[inline(always)]
    fn register(&mut self, request: &Request, index: u32) -> &mut Register {
        if self.registers.get(index as usize).is_none_or(|register| register.free_until <= self.now) {
            self.advance(request, index);
        }
        &mut self.registers[index as usize]
    }

    fn advance(&mut self, request: &Request, index: u32) {
        for new in self.registers.len() as u32..=index {
            let free_from = if request.is_reserved(new) { RESERVED } else { 0 };
            self.registers.push(Register { free_from, free_until: u32::MAX, ahead: VecDeque::new() });
        }
        let register = &mut self.registers[index as usize];
        while let Some(range) = register.ahead.pop_front_if(|next| next.0 <= self.now) {
            register.free_from = register.free_from.max(range.1);
            self.past.iter_mut().for_each(|past| past.push((index, range)));
        }
        register.look_ahead();
    }

    #[inline(always)]
    fn is_free(&mut self, request: &Request, index: u32, slot: &[Range]) -> bool {
        let register = self.register(request, index);
        let (Some(first), Some(last)) = (slot.first(), slot.last()) else { return register.free_from != RESERVED };
        let ahead = &register.ahead;
        let is_clear = |range: &Range| ahead.get(position(ahead, range)).is_none_or(|next| range.end <= next.0);
        !register.is_known_taken(*first) && (last.end <= register.free_until || slot.iter().all(is_clear))
    }

    /// Fixed groups may overlap.
    #[inline(always)]
    fn take(&mut self, request: &Request, index: u32, range: &Range) {
        let now = self.now;
        let register = self.register(request, index);
        let (start, end) = (range.start.max(register.free_from), range.end);
        if start >= end {
            return;
        }
        if range.start == now && end <= register.free_until {
            register.free_from = end;
            return self.past.iter_mut().for_each(|past| past.push((index, (start, end))));
        }
        let ahead = &mut register.ahead;
        match position(ahead, range) {
            place if ahead.get(place).is_some_and(|next| next.0 < end) => {
                ahead[place] = (ahead[place].0.min(start), ahead[place].1.max(end));
            }
            0 => ahead.push_front((start, end)),
            place => ahead.insert(place, (start, end)),
        }
        register.free_until = register.free_until.min(start);
    }

    /// A group's first register: the hinted one if that is free, or else, if it `searches`, the lowest.
    #[inline(always)]
    fn find(
        &mut self,
        request: &Request,
        group: &Group,
        slots: &[&[Range]],
        hint: Option<u32>,
        searches: bool,
    ) -> Option<u32> {
        let (end, align) = ((request.limit + 1).saturating_sub(slots.len() as u32), u32::from(group.align));
        let crosses = |slot: &[Range]| slot.iter().any(|range| request.crosses_call(range));
        let crossing = match request.calls {
            [] => 0,
            _ => (0..).zip(slots).fold(0u64, |set, (place, slot)| set | u64::from(crosses(slot)) << place),
        };
        let hint = hint.filter(|&hint| hint < end && hint % align == group.residue.into());
        let hint = hint.filter(|&hint| self.fits(request, slots, crossing, hint));
        if hint.is_some() || !searches {
            return hint;
        }
        // Most candidates fail at once, on the group's first range.
        let (place, probe) = (0..).zip(slots).find_map(|(place, slot)| Some((place, *slot.first()?)))?;
        let mut first = u32::from(group.residue);
        loop {
            while self.registers.get((first + place) as usize).is_some_and(|register| register.is_known_taken(probe)) {
                first += align;
            }
            if first >= end || self.fits(request, slots, crossing, first) {
                return (first < end).then_some(first);
            }
            first += align;
        }
    }

    /// `crossing` has a bit for each slot that is live across a call.
    #[inline(always)]
    fn fits(&mut self, request: &Request, slots: &[&[Range]], crossing: u64, first: u32) -> bool {
        if let ([only], 0) = (slots, crossing) {
            return self.is_free(request, first, only);
        }
        (first..).zip(slots).all(|(register, slot)| {
            let is_lost = crossing >> (register - first) & 1 != 0 && !request.clobbers.spares(request.bank, register);
            !is_lost && self.is_free(request, register, slot)
        })
    }
}

/// The first of the ranges that ends after `range` starts.
#[inline]
fn position(taken: &VecDeque<(u32, u32)>, range: &Range) -> usize {
    let is_over = |other: &(u32, u32)| other.1 <= range.start;
    if taken.front().is_some_and(is_over) { taken.partition_point(is_over) } else { 0 }
}

/// The groups of each sweep, as their starts above their numbers. The second sweep tries groups in the place of an
/// argument or a result, before wider ones take that.
fn sweeps(groups: &Groups, bank: Bank) -> Vec<Vec<u64>> {
    let (mut fixed, mut hinted, mut by_width) = (Vec::new(), Vec::new(), Vec::<Vec<u64>>::new());
    for (index, group) in groups.of_bank(bank) {
        let start =
            groups.slots(group).fold(u32::MAX, |start, slot| slot.first().map_or(start, |it| it.start.min(start)));
        if start == u32::MAX {
            continue;
        }
        let key = u64::from(start) << 32 | index as u64;
        if group.fixed.is_some() {
            fixed.push(key);
            continue;
        }
        hinted.extend(group.hint.map(|_| key));
        if by_width.len() < group.width() {
            by_width.resize(group.width(), Vec::new());
        }
        by_width[group.width() - 1].push(key);
    }
    let mut sweeps: Vec<_> = [fixed, hinted].into_iter().chain(by_width.into_iter().rev()).collect();
    sweeps.iter_mut().for_each(|sweep| sweep.sort_unstable());
    sweeps
}

/// Sets `registers[group]` to each group's first, and gives the registers in use, if all groups have found a place.
pub fn assign(groups: &Groups, request: &Request, registers: &mut [u32]) -> Option<[bool; 256]> {
    const HINTED: usize = 1;
    let sweeps = sweeps(groups, request.bank);
    let mut file = File { registers: Vec::with_capacity(request.limit as usize), past: None, now: 0 };
    let (mut used, mut is_placed) = ([false; 256], vec![false; groups.groups.len()]);
    let mut slots = Vec::new();
    for (number, sweep) in sweeps.iter().enumerate().filter(|(_, sweep)| !sweep.is_empty()) {
        file.start_sweep(request, number + 1 == sweeps.len());
        for &key in sweep {
            let index = key as u32 as usize;
            if is_placed[index] {
                continue;
            }
            file.now = (key >> 32) as u32;
            let group = &groups.groups[index];
            slots.clear();
            groups.slots(group).for_each(|slot| slots.push(slot));
            let followed = group.follows.filter(|&(other, _)| is_placed[other as usize]);
            let followed = followed.and_then(|(other, place)| registers[other as usize].checked_add_signed(place));
            let found = match group.fixed {
                Some(fixed) => Some(fixed.into()),
                None => file.find(request, group, &slots, group.hint.map(u32::from).or(followed), number != HINTED),
            };
            if found.is_none() && number == HINTED {
                continue;
            }
            (registers[index], is_placed[index]) = (found?, true);
            for (register, slot) in (registers[index]..256).zip(&slots) {
                slot.iter().for_each(|range| file.take(request, register, range));
                used[register as usize] |= !slot.is_empty();
            }
        }
    }
    Some(used)
}

//! Gives each piece a row of registers, the widest first.
//!
//! The pressure is within the limit, but tuples leave holes that nothing fits. A piece that finds no free row takes the
//! one that the cheapest cuts clear, in itself or in what is there. If its mentions meet others in every row, it is cut
//! into smaller pieces. Nothing that has been placed ever moves, so the work is bounded.

use super::occupants::Occupants;
use super::pieces::{Piece, Stretch, connect, parts_of};
use super::words::{NONE, Words};
use crate::allocate::TooFewRegisters;
use crate::allocate::assign::Request;
use crate::allocate::coalesce::Groups;
use smallvec::SmallVec;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

/// A row that needs more cuts than this for each of its registers is not worth pricing.
const MOST_CUTS: usize = 8;

/// Webs to cut, and their cost.
#[derive(Default)]
struct Cuts {
    webs: SmallVec<[u32; 8]>,
    cost: f32,
}

struct Placer<'a> {
    groups: &'a Groups,
    request: &'a Request<'a>,
    words: &'a mut Words,
    occupants: Occupants,
}

pub fn place(
    groups: &Groups,
    request: &Request,
    words: &mut Words,
    registers: &mut [u32],
) -> Result<Occupants, TooFewRegisters> {
    let mut placer = Placer { groups, request, words, occupants: Occupants::default() };
    placer.place_whole_groups(registers)?;
    let key = |piece: &Piece| (Reverse(piece.width()), piece.start, piece.parts[0]);
    let mut pieces = Vec::new();
    for own in placer.words.words.chunk_by(|a, b| a.group == b.group) {
        pieces.extend(connect(groups, placer.words, parts_of(own.iter())));
    }
    pieces.sort_unstable_by_key(|piece| Reverse(key(piece)));
    // The parts of pieces that found no row wait for their turn here.
    let mut again = BTreeMap::new();
    loop {
        let is_next = |waiting: &_| pieces.last().is_none_or(|piece| *waiting < key(piece));
        let waiting = again.first_entry().filter(|first| is_next(first.key())).map(|first| first.remove());
        let Some(piece) = waiting.or_else(|| pieces.pop()) else { break };
        let stretches = piece.stretches(placer.words);
        if let Some(first) = placer.free_row(&piece, &stretches) {
            piece.occupy(stretches, first, placer.words, &mut placer.occupants);
        } else if let Some((first, cuts)) = placer.cheapest_row(&piece, &stretches) {
            cuts.webs.into_iter().for_each(|web| placer.cut(web));
            piece.occupy(piece.stretches(placer.words), first, placer.words, &mut placer.occupants);
        } else {
            placer.halve(&piece)?;
            again.extend(connect(groups, placer.words, piece.parts).into_iter().map(|piece| (key(&piece), piece)));
        }
    }
    Ok(placer.occupants)
}

impl Placer<'_> {
    /// Fixed groups, and then the reserves, which go to the top to be out of the way.
    fn place_whole_groups(&mut self, registers: &mut [u32]) -> Result<(), TooFewRegisters> {
        let Self { groups, request, .. } = *self;
        let whole = groups.groups.iter().zip(registers).filter(|(group, _)| group.bank == request.bank);
        for (group, first) in whole.filter(|(group, _)| group.fixed.is_some() || group.is_reserve) {
            let mut is_free = |register: u32| {
                let mut ranges = groups.ranges(group).map(|range| range.start..range.end);
                ranges.all(|points| request.allows(register, &points) && self.occupants.is_free(register, &points))
            };
            let width = group.width() as u32;
            let rows = (0..(request.limit + 1).saturating_sub(width)).step_by(group.align.into());
            let highest = || rows.rev().find(|&first| (first..first + width).all(&mut is_free));
            *first = group.fixed.map(u32::from).or_else(highest).ok_or(TooFewRegisters)?;
            for (register, slot) in (*first..256).zip(groups.slots(group)) {
                slot.iter().for_each(|range| self.occupants.take(register, range.start..range.end, NONE));
            }
        }
        Ok(())
    }

    fn rows(&self, piece: &Piece) -> impl Iterator<Item = u32> + use<> {
        (piece.residue..(self.request.limit + 1).saturating_sub(piece.width())).step_by(piece.align as usize)
    }

    /// The rows that would make a copy needless.
    fn hints(&self, piece: &Piece) -> SmallVec<[u32; 4]> {
        let (words, first) = (&*self.words, &self.words.words[piece.words.start as usize]);
        let fixed = self.groups.groups[first.group as usize].hint.map(|hint| u32::from(hint) + first.slot);
        let mentions = piece.parts.iter().filter(|part| !part.is_gap).map(|part| &words.mentions[part.index as usize]);
        let partners = mentions.filter_map(|mention| {
            u32::from(words.mentions.get(mention.partner as usize)?.register?)
                .checked_sub(mention.word - piece.words.start)
        });
        let is_row = |row: &u32| row % piece.align == piece.residue && row + piece.width() <= self.request.limit;
        fixed.into_iter().chain(partners).filter(is_row).take(4).collect()
    }

    fn free_row(&mut self, piece: &Piece, stretches: &[Stretch]) -> Option<u32> {
        self.hints(piece).into_iter().chain(self.rows(piece)).find(|first| {
            stretches.iter().all(|Stretch { word, points }| {
                let register = first + word - piece.words.start;
                self.occupants.is_free(register, points) && self.request.allows(register, points)
            })
        })
    }

    fn cheapest_row(&self, piece: &Piece, stretches: &[Stretch]) -> Option<(u32, Cuts)> {
        self.rows(piece).fold(None, |best: Option<(u32, Cuts)>, first| {
            let bound = best.as_ref().map_or(f32::INFINITY, |best| best.1.cost);
            self.price(piece, stretches, first, bound).map(|cuts| (first, cuts)).or(best)
        })
    }

    /// The cuts that clear a row, if they cost less than `bound`.
    fn price(&self, piece: &Piece, stretches: &[Stretch], first: u32, bound: f32) -> Option<Cuts> {
        let mut cuts = Cuts::default();
        for Stretch { word, points } in stretches {
            let register = first + word - piece.words.start;
            if self.request.is_reserved(register) {
                return None;
            }
            let calls = self.request.calls_that_write(register, points).iter().map(|&call| (NONE, call..call + 1));
            for (occupant, shared) in self.occupants.during(register, points).chain(calls) {
                let choices = [*word, occupant].map(|word| self.clearing(word, &shared, &cuts));
                let more = choices.into_iter().flatten().min_by(|a, b| a.cost.total_cmp(&b.cost))?;
                cuts.webs.extend(more.webs);
                cuts.cost += more.cost;
                if cuts.cost >= bound || cuts.webs.len() > MOST_CUTS * piece.words.len() {
                    return None;
                }
            }
        }
        Some(cuts)
    }

    /// The cuts, beyond those `planned`, that take a word out of its register at some points.
    fn clearing(&self, word: u32, points: &Range<u32>, planned: &Cuts) -> Option<Cuts> {
        let (words, mut cuts) = (&*self.words, Cuts::default());
        words.words.get(word as usize)?;
        for index in words.before(word, points.start + 1)..=words.before(word, points.end) {
            let (mention, gap) = (&words.mentions[index as usize], &words.gaps[index as usize]);
            if !mention.is_border() && mention.end > points.start {
                return None;
            }
            if !gap.is_cut && !planned.webs.contains(&gap.web) && !cuts.webs.contains(&gap.web) {
                cuts.webs.push(gap.web);
                cuts.cost += words.cost(gap.web);
            }
        }
        Some(cuts)
    }

    fn cut(&mut self, web: u32) {
        for web in self.words.cut_with(web).collect::<SmallVec<[u32; 2]>>() {
            for gap in self.words.gaps_of(web) {
                if let Some(register) = self.words.gaps[gap as usize].register {
                    self.words.gap_ranges(gap).for_each(|points| self.occupants.vacate(register.into(), &points));
                }
            }
            self.words.set_cut(web, true);
        }
    }

    /// Cuts the half of a piece's webs that are longest for their cost.
    fn halve(&mut self, piece: &Piece) -> Result<(), TooFewRegisters> {
        let merit =
            |web| self.words.web_ranges(web).map(|points| points.len()).sum::<usize>() as f32 / self.words.cost(web);
        let mut webs: Vec<(f32, u32)> = piece.webs(self.words).map(|web| (merit(web), web)).collect();
        webs.sort_by(|a, b| b.0.total_cmp(&a.0));
        webs[..webs.len().div_ceil(2)].iter().for_each(|&(_, web)| self.cut(web));
        // A cut in another piece of its word may have parted it already.
        let is_stuck = webs.is_empty() && piece.parts.iter().all(|part| !part.is_gap);
        if is_stuck { Err(TooFewRegisters) } else { Ok(()) }
    }
}

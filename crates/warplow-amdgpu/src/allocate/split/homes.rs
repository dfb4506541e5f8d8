//! Finds each spilled word a home: a lane for a scalar, and for a vector an accumulation register or else the frame.

use super::Split;
use super::occupants::Occupants;
use super::sites::Sites;
use super::words::{NONE, Written};
use crate::allocate::assign::Request;
use crate::allocate::coalesce::{Group, Groups};
use crate::code::Bank;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

/// The words that one scratch access moves.
pub const QUAD: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Constant(u32),
    Lane(u32),
    Accumulator(u32),
    /// An offset in the frame.
    Scratch(u32),
}

pub struct Homes {
    /// By bank and word.
    homes: FxHashMap<(Bank, u32), Home>,
    pub lanes: u32,
    frame_start: u32,
    /// How far an instruction's offset reaches.
    reach: i64,
    pub frame_words: u32,
}

impl Homes {
    pub fn new(frame_start: u32, reach: i64) -> Self {
        Self { homes: FxHashMap::default(), lanes: 0, frame_start, reach, frame_words: 0 }
    }

    pub(super) fn of(&self, bank: Bank, word: u32) -> Home {
        self.homes[&(bank, word)]
    }

    pub fn frame_end(&self) -> u32 {
        self.frame_start + 4 * self.frame_words
    }

    /// Whether a home might lie further into the frame than an instruction's offset reaches, whatever is spilled.
    pub fn may_be_far(&self, groups: &Groups) -> bool {
        let words = [Bank::Vector, Bank::Accumulator].map(|bank| {
            let quads = groups.of_bank(bank).flat_map(|(_, group)| {
                (0..group.width()).step_by(QUAD).map(|first| extent(groups, group, first..first + QUAD))
            });
            pack(quads.map(|(life, width)| (life, width, ())).collect(), |(), _| {})
        });
        i64::from(self.frame_start + 4 * (words[0] + words[1])) > self.reach
    }

    /// Gives spare accumulation registers to the words that are moved most often.
    pub fn offer_accumulators(&mut self, sites: &Sites, split: &Split, request: &Request, occupants: &mut Occupants) {
        let mut traffic = BTreeMap::<u32, f32>::new();
        for step in &split.moves {
            *traffic.entry(split.words.mentions[step.mention as usize].word).or_default() +=
                sites.frequency(step.instr);
        }
        let mut busiest: Vec<(u32, f32)> = traffic.into_iter().collect();
        busiest.sort_by(|a, b| b.1.total_cmp(&a.1));
        for (index, word) in busiest.into_iter().map(|(index, _)| (index, &split.words.words[index as usize])) {
            let ranges = || word.ranges.iter().map(|range| range.start..range.end);
            let is_free = |&register: &u32| {
                ranges().all(|points| occupants.is_free(register, &points) && request.allows(register, &points))
            };
            if word.written == Written::Values
                && let Some(register) = (0..request.limit).find(is_free)
            {
                ranges().for_each(|points| occupants.take(register, points, NONE));
                self.homes.insert((split.words.bank, index), Home::Accumulator(register));
            }
        }
    }

    /// Gives a home to each word that is moved and has none yet. The words of a quad lie side by side.
    pub fn settle(&mut self, groups: &Groups, split: &Split) {
        let (words, bank) = (&split.words, split.words.bank);
        let mut moved: Vec<u32> = split.moves.iter().map(|step| words.mentions[step.mention as usize].word).collect();
        moved.sort_unstable();
        moved.dedup();
        moved.retain(|&index| {
            if let Written::Constant(bits) = words.words[index as usize].written {
                self.homes.insert((bank, index), Home::Constant(bits));
            }
            !self.homes.contains_key(&(bank, index))
        });
        let unit = if bank == Bank::Scalar { 1 } else { QUAD };
        let quad_of =
            |index: u32| (words.words[index as usize].group, words.words[index as usize].slot as usize / unit);
        let quads = moved.chunk_by(|&a, &b| quad_of(a) == quad_of(b)).map(|own| {
            let (group, quad) = quad_of(own[0]);
            let (life, width) = extent(groups, &groups.groups[group as usize], quad * unit..(quad + 1) * unit);
            (life, width, own)
        });
        let (base, homes) = (self.frame_end(), &mut self.homes);
        let room = pack(quads.collect(), |own, first| {
            for &index in own {
                let place = first + words.words[index as usize].slot % unit as u32;
                homes
                    .insert((bank, index), if unit == 1 { Home::Lane(place) } else { Home::Scratch(base + 4 * place) });
            }
        });
        *if bank == Bank::Scalar { &mut self.lanes } else { &mut self.frame_words } += room;
    }
}

/// The hull of the lives of those slots that a group has at some places, and their number.
fn extent(groups: &Groups, group: &Group, places: Range<usize>) -> (Range<u32>, u32) {
    let slots = groups.slots(group).skip(places.start).take(places.len());
    let start = slots.clone().filter_map(|slot| Some(slot.first()?.start)).min();
    let end = slots.clone().filter_map(|slot| Some(slot.last()?.end)).max();
    (start.unwrap_or(0)..end.unwrap_or(0), slots.len() as u32)
}

/// Places things of a lifetime and a width, each where one as wide has ended, and gives the room for all.
fn pack<T>(mut things: Vec<(Range<u32>, u32, T)>, mut place: impl FnMut(T, u32)) -> u32 {
    things.sort_by_key(|thing| thing.0.start);
    let (mut placed, mut room) = (<[BinaryHeap<Reverse<(u32, u32)>>; QUAD]>::default(), 0);
    for (life, width, thing) in things {
        let alike = &mut placed[width as usize - 1];
        let first = match alike.peek() {
            Some(&Reverse((end, first))) if end <= life.start => alike.pop().map_or(first, |ended| ended.0.1),
            _ => {
                room += width;
                room - width
            }
        };
        alike.push(Reverse((life.end, first)));
        place(thing, first);
    }
    room
}

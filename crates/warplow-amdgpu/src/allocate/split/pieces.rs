//! A *piece* is the mentions and gaps of a group that the cuts have left connected. It gets one row of registers.

use super::occupants::Occupants;
use super::words::{NONE, Word, Words};
use crate::allocate::coalesce::Groups;
use crate::allocate::sets::DisjointSets;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// A mention, or the gap after it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Part {
    pub index: u32,
    pub is_gap: bool,
}

pub struct Piece {
    /// In order.
    pub parts: Vec<Part>,
    pub words: Range<u32>,
    pub start: u32,
    /// Its first register must be `residue` more than a multiple of `align`.
    pub align: u32,
    pub residue: u32,
}

/// Where one word of a piece needs its register.
#[derive(Clone)]
pub struct Stretch {
    pub word: u32,
    pub points: Range<u32>,
}

impl Part {
    fn is_resident(self, words: &Words) -> bool {
        if self.is_gap { !words.gaps[self.index as usize].is_cut } else { words.is_resident(self.index) }
    }

    fn ranges(self, words: &Words) -> impl Iterator<Item = Range<u32>> {
        let mention = &words.mentions[self.index as usize];
        let points = if self.is_gap { words.gap_points(self.index) } else { mention.start..mention.end };
        words.word_at(self.index).live_in(points)
    }
}

impl Piece {
    pub fn width(&self) -> u32 {
        self.words.len() as u32
    }

    pub fn stretches(&self, words: &Words) -> Vec<Stretch> {
        let mut stretches = Vec::<Stretch>::new();
        for part in self.parts.iter().filter(|part| part.is_resident(words)) {
            let word = words.mentions[part.index as usize].word;
            for points in part.ranges(words) {
                match stretches.last_mut() {
                    Some(last) if last.word == word && last.points.end == points.start => last.points.end = points.end,
                    _ => stretches.push(Stretch { word, points }),
                }
            }
        }
        stretches
    }

    /// Takes the row from `first` on.
    pub fn occupy(&self, stretches: Vec<Stretch>, first: u32, words: &mut Words, occupants: &mut Occupants) {
        for Stretch { word, points } in stretches {
            occupants.take(first + word - self.words.start, points, word);
        }
        for part in &self.parts {
            let mention = &mut words.mentions[part.index as usize];
            let register = Some((first + mention.word - self.words.start) as u8);
            *if part.is_gap { &mut words.gaps[part.index as usize].register } else { &mut mention.register } = register;
        }
    }

    /// Those that are not cut.
    pub fn webs(&self, words: &Words) -> impl Iterator<Item = u32> {
        let gaps = self.parts.iter().filter(|part| part.is_gap && part.is_resident(words)).map(|part| part.index);
        gaps.filter(|&gap| words.gaps[gap as usize].web == gap)
    }
}

pub fn parts_of<'a>(words: impl Iterator<Item = &'a Word>) -> Vec<Part> {
    let mut parts = Vec::new();
    for word in words {
        parts.extend(
            (2 * word.mentions.start..2 * word.mentions.end).map(|it| Part { index: it / 2, is_gap: it % 2 == 1 }),
        );
    }
    parts
}

/// Shares out parts among pieces.
pub fn connect(groups: &Groups, words: &Words, mut parts: Vec<Part>) -> Vec<Piece> {
    // A gap in which the word is dead joins nothing.
    let is_dead =
        |gap: u32| !words.gaps[gap as usize].has_source && words.sink(gap).is_none() && words.shared_web(gap) == NONE;
    parts.retain(|part| {
        part.is_resident(words) && !(part.is_gap && is_dead(part.index) && part.ranges(words).next().is_none())
    });
    let (mut sets, mut firsts) = (DisjointSets::with_len(parts.len()), FxHashMap::<(bool, u32), u32>::default());
    for (here, part) in (0..).zip(&parts) {
        let (index, follows) =
            (part.index as usize, |index, is_gap| here != 0 && parts[here as usize - 1] == Part { index, is_gap });
        let (is_continued, shared) = match part.is_gap {
            true => (words.gaps[index].has_source && follows(part.index, false), words.shared_web(part.index)),
            false => (words.mentions[index].reads && follows(part.index - 1, true), words.mentions[index].operand),
        };
        if is_continued {
            sets.join(here - 1, here);
        }
        if shared != NONE {
            sets.join(*firsts.entry((part.is_gap, shared)).or_insert(here), here);
        }
    }
    let mut order: Vec<(u32, Part)> = (0..).zip(parts).map(|(here, part)| (sets.find(here), part)).collect();
    order.sort_by_key(|entry| entry.0);
    let piece = |own: &[(u32, Part)]| {
        let [first, last] = [own[0].1, own[own.len() - 1].1].map(|part| words.mentions[part.index as usize].word);
        let (word, starts) =
            (&words.words[first as usize], own.iter().filter_map(|entry| entry.1.ranges(words).next()));
        let group = &groups.groups[word.group as usize];
        let align = if first == last { 1 } else { group.align.into() };
        Some(Piece {
            start: starts.map(|points| points.start).min()?,
            parts: own.iter().map(|entry| entry.1).collect(),
            words: first..last + 1,
            align,
            residue: (u32::from(group.residue) + word.slot) % align,
        })
    };
    order.chunk_by(|a, b| a.0 == b.0).filter_map(piece).collect()
}

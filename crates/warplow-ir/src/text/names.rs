//! Tables from names and numbers to what they stand for.

use super::cursor::Name;
use hashbrown::HashTable;
use rustc_hash::{FxHashMap, FxHasher};
use std::hash::Hasher;

/// A map from numbers that are nearly always dense. A number far ahead of the rest costs no memory.
#[derive(Default)]
pub(super) struct Numbered<T> {
    dense: Vec<T>,
    far: FxHashMap<u32, T>,
}

impl<T: Copy + Default> Numbered<T> {
    const REACH: usize = 1024;

    #[inline(always)]
    pub fn slot(&mut self, number: u32) -> &mut T {
        if (number as usize) < self.dense.len() { &mut self.dense[number as usize] } else { self.grow(number) }
    }

    #[inline(never)]
    fn grow(&mut self, number: u32) -> &mut T {
        let old_len = self.dense.len();
        if number as usize > old_len + Self::REACH {
            return self.far.entry(number).or_default();
        }
        self.dense.resize(number as usize + 64 + old_len / 4, T::default());
        if !self.far.is_empty() {
            for (number, slot) in self.dense.iter_mut().enumerate().skip(old_len) {
                *slot = self.far.remove(&(number as u32)).unwrap_or_default();
            }
        }
        &mut self.dense[number as usize]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, T)> {
        (0..).zip(self.dense.iter().copied()).chain(self.far.iter().map(|(&number, &item)| (number, item)))
    }
}

#[derive(Default)]
pub(super) struct Names<'a, T> {
    numbered: Numbered<T>,
    named: HashTable<(&'a [u8], T)>,
    /// At most about how many names there will be.
    pub expected: usize,
}

impl<'a, T: Copy + Default> Names<'a, T> {
    #[inline(always)]
    pub fn slot(&mut self, name: Name<'a>) -> &mut T {
        match name {
            Name::Number(number) => self.numbered.slot(number),
            Name::Text(text) => self.named_slot(text),
        }
    }

    /// A quick look that finds nearly every number that has been set.
    #[inline(always)]
    pub fn dense(&self, number: u64) -> Option<&T> {
        self.numbered.dense.get(number as usize)
    }

    #[inline(never)]
    fn named_slot(&mut self, text: &'a [u8]) -> &mut T {
        // A table that has shown that it is wanted grows at once, since moving its entries reads every name again.
        if self.named.len() == self.named.capacity() && self.named.len() > (self.expected / 32).max(256) {
            self.named.reserve(self.expected.saturating_sub(self.named.len()), |entry| hash(entry.0));
        }
        let entry = self.named.entry(hash(text), |entry| entry.0 == text, |entry| hash(entry.0));
        &mut entry.or_insert_with(|| (text, T::default())).into_mut().1
    }

    /// Takes time in proportion to the last use, not to the largest.
    pub fn clear(&mut self) {
        self.numbered.dense.clear();
        self.numbered.far = FxHashMap::default();
        if self.named.capacity() > 4096 + 8 * self.named.len() {
            self.named = HashTable::new();
        }
        self.named.clear();
    }
}

/// Front ends number their names. Those that differ only in the last byte get neighbouring buckets, which spares a
/// large table most cache misses. The table takes its tags from the highest bits.
#[inline]
fn hash(text: &[u8]) -> u64 {
    let (&last, stem) = text.split_last().unwrap_or((&0, &[]));
    let mut hasher = FxHasher::default();
    hasher.write(stem);
    (hasher.finish() ^ u64::from(last) << 57).wrapping_add(last.into())
}

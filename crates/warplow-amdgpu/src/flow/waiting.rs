//! Sets of places where lanes may be waiting.
//!
//! Each place has one, which differs little from its neighbours' but in a deep nest has an entry for every level. So
//! they are Patricia tries that share their parts, and an operation costs by how much its operands differ.

use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait {
    pub place: u32,
    /// The first place that may have sent any lanes there.
    pub origin: u32,
}

#[derive(Clone, Debug, Default)]
pub enum Waiting {
    #[default]
    Nowhere,
    At(Wait),
    Among(Arc<Fork>),
}

use Waiting::{Among, At, Nowhere};

#[derive(Debug)]
pub struct Fork {
    nearest: Wait,
    /// The highest bit in which its places differ. The second half has it set, and neither is empty.
    bit: u32,
    halves: [Waiting; 2],
}

impl Waiting {
    pub fn nearest(&self) -> Option<Wait> {
        match self {
            Nowhere => None,
            At(wait) => Some(*wait),
            Among(fork) => Some(fork.nearest),
        }
    }

    pub fn is_empty(&self) -> bool {
        matches!(self, Nowhere)
    }

    pub fn contains(&self, place: u32) -> bool {
        match self {
            Nowhere => false,
            At(wait) => wait.place == place,
            Among(fork) => fork.halves[usize::from(place & fork.bit != 0)].contains(place),
        }
    }

    /// Whether the wave can go straight to `target`.
    pub fn is_direct(&self, target: u32) -> bool {
        self.nearest().is_none_or(|nearest| target <= nearest.place)
    }

    /// Nearest first.
    pub fn iter(&self) -> impl Iterator<Item = Wait> + use<> {
        let mut rest = self.clone();
        std::iter::from_fn(move || rest.nearest().inspect(|nearest| rest = rest.without(nearest.place)))
    }

    pub fn add(&mut self, place: u32, origin: u32) {
        *self = self.union(&At(Wait { place, origin }));
    }

    pub fn without(&self, place: u32) -> Self {
        if self.contains(place) { self.difference(&At(Wait { place, origin: 0 })) } else { self.clone() }
    }

    /// A place that both have gets the earlier origin.
    pub fn union(&self, other: &Self) -> Self {
        match (self, other) {
            (Nowhere, only) | (only, Nowhere) => only.clone(),
            _ if self.is_same(other) => self.clone(),
            (At(a), At(b)) if a.place == b.place => At(Wait { origin: a.origin.min(b.origin), ..*a }),
            _ => self.by_halves(other, Self::union),
        }
    }

    /// The places that `other` lacks.
    pub fn difference(&self, other: &Self) -> Self {
        match (self, other) {
            (Nowhere, _) | (_, Nowhere) => self.clone(),
            (At(wait), _) if other.contains(wait.place) => Nowhere,
            (At(_), _) => self.clone(),
            _ if self.is_same(other) => Nowhere,
            _ => self.by_halves(other, Self::difference),
        }
    }

    /// Splits both at the highest bit in which any two of their places differ. The result shares what it can.
    fn by_halves(&self, other: &Self, operation: fn(&Self, &Self) -> Self) -> Self {
        let bit = 1 << (self.bit() | other.bit() | (self.any_place() ^ other.any_place())).ilog2();
        let operands = [self, other].map(|set| set.split(bit));
        let halves = [0, 1].map(|half| operation(operands[0][half], operands[1][half]));
        let is_result = |split: &[&Self; 2]| split[0].is_same(&halves[0]) && split[1].is_same(&halves[1]);
        match (operands.iter().position(is_result), halves[0].nearest()) {
            (Some(index), _) => [self, other][index].clone(),
            (None, None) => halves[1].clone(),
            (None, Some(_)) if halves[1].is_empty() => halves[0].clone(),
            (None, Some(nearest)) => Among(Arc::new(Fork { nearest, bit, halves })),
        }
    }

    fn split(&self, bit: u32) -> [&Self; 2] {
        match self {
            Among(fork) if fork.bit == bit => fork.halves.each_ref(),
            _ if self.any_place() & bit == 0 => [self, &Nowhere],
            _ => [&Nowhere, self],
        }
    }

    fn bit(&self) -> u32 {
        if let Among(fork) = self { fork.bit } else { 0 }
    }

    fn any_place(&self) -> u32 {
        self.nearest().map_or(0, |wait| wait.place)
    }

    /// Whether they are equal, as far as can be told without looking inside.
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Nowhere, Nowhere) => true,
            (At(a), At(b)) => a == b,
            (Among(a), Among(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Waiting;
    use std::collections::BTreeMap;

    #[test]
    fn sets_agree_with_maps() {
        let mut state = 1u32;
        let mut below = |limit: usize| {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) % limit as u32
        };
        let mut sets = vec![(Waiting::Nowhere, BTreeMap::<u32, u32>::new())];
        for _ in 0..3000 {
            let [(mut set, mut map), (other, other_map)] =
                [(); 2].map(|()| sets[sets.len() - 1 - below(sets.len().min(20)) as usize].clone());
            let (place, origin) = (below(70), below(70));
            let mut add = |place, origin: u32| {
                let earliest = map.entry(place).or_insert(origin);
                *earliest = origin.min(*earliest);
            };
            match below(8) {
                0 => (set, _) = (set.without(place), map.remove(&place)),
                1 => {
                    set = set.difference(&other);
                    map.retain(|place, _| !other_map.contains_key(place));
                }
                2 => {
                    set = set.union(&other);
                    other_map.iter().for_each(|(&place, &origin)| add(place, origin));
                }
                _ => {
                    set.add(place, origin);
                    add(place, origin);
                }
            }
            assert!(set.iter().map(|wait| (wait.place, wait.origin)).eq(map.clone()));
            assert!((0..70).all(|place| set.contains(place) == map.contains_key(&place)));
            sets.push((set, map));
        }
        assert!(sets.iter().any(|(_, map)| map.len() > 20));
    }
}

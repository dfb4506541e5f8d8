//! A small generator whose sequence never changes, so that a seed names the same program everywhere.

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0xd6e8_feb8_6659_fd93))
    }

    /// SplitMix64.
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.word() % bound as u64) as usize
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: usize, high: usize) -> usize {
        low + self.below(high - low + 1)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// An index, drawn in proportion to `weights`.
    pub fn weighted(&mut self, weights: &[usize]) -> usize {
        let mut left = self.below(weights.iter().sum());
        weights.iter().take_while(|&&weight| left.checked_sub(weight).map(|rest| left = rest).is_some()).count()
    }

    /// An integer of `bits` bits, most often at an edge: small, near a power of two, or a run of ones.
    pub fn integer(&mut self, bits: usize) -> u128 {
        let width = bits.min(128);
        let value = match self.below(8) {
            0 | 1 => self.below(10) as u128,
            2 => (self.below(4) as u128 + 1).wrapping_neg(),
            3 => (1u128 << self.below(width)).wrapping_sub(self.below(2) as u128),
            4 => (1u128 << (width - 1)).wrapping_sub(self.below(2) as u128),
            5 => u128::MAX >> (127 - self.below(width)) << (self.below(width) & self.pick(&[!0, !7])),
            _ => u128::from(self.word()) << 64 | u128::from(self.word()),
        };
        value & u128::MAX >> (128 - width)
    }
}

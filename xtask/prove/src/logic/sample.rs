//! Values at which arithmetic tends to go wrong.

use super::value::ones;
use ethnum::U256;
use fastrand::Rng;

/// Near zero, near a power of two, near the ends of either order, or random in a random run of bits.
pub fn edge_value(random: &mut Rng, width: u32) -> U256 {
    let bits = U256::from_words(random.u128(..), random.u128(..));
    let near = |centre: U256, random: &mut Rng| centre.wrapping_add(random.u8(..4).into()).wrapping_sub(U256::new(2));
    let value = match random.u8(..10) {
        0 => near(U256::ZERO, random),
        1 => near(U256::ONE << (width - 1), random),
        2 => near(U256::ONE << random.u32(..width), random),
        3 => U256::from(random.u32(..width + 3)),
        4 => bits & ones(random.u32(1..=width)),
        5 => !(bits & ones(random.u32(1..=width))),
        6 => bits << random.u32(..width),
        7 => U256::MAX,
        _ => bits,
    };
    value & ones(width)
}

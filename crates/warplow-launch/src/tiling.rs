//! How a tensor map, which NVIDIA's bulk copies take, divides its buffer.

use serde::{Deserialize, Serialize};

use crate::Array;

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"box\": [64, 64], \"swizzle\": 128}")]
pub struct Tiling {
    /// The elements that one copy moves, in the order of the array's shape.
    #[serde(rename = "box")]
    pub tile: Vec<u32>,
    /// The span of the swizzle in shared memory, in bytes, or 0 for none.
    #[serde(default)]
    pub swizzle: u32,
}

impl Tiling {
    /// The size of a tensor map.
    pub const MAP_BYTES: u64 = 128;

    /// Checks that a map can hold it. A copy checks the rest, as it must for the maps that kernels make.
    pub(crate) fn validate(&self, array: &Array) -> Result<(), &'static str> {
        if !(1..=5).contains(&self.tile.len()) || self.tile.len() != array.shape.len() {
            return Err("`box` needs a length for each dimension of the buffer, which may have 1 to 5");
        }
        if array.shape.iter().any(|&length| length == 0 || length as u64 > u32::MAX.into()) {
            return Err("each dimension of a tensor must have 1 to 2^32 - 1 elements");
        }
        if ![0, 32, 64, 128].contains(&self.swizzle) {
            return Err("`swizzle` must be 0, 32, 64 or 128");
        }
        Ok(())
    }
}

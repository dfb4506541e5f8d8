//! The dependencies that hardware leaves to the compiler. Each check runs before the instruction, along the path taken.

mod barriers;
mod hazards;
mod waits;

pub(super) use barriers::{Stores, Unpublished};
pub(super) use hazards::Hazards;
pub(super) use waits::{Counter, LdsLoads, Reached, Scoreboard};

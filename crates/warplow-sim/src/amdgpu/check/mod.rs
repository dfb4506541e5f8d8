//! The dependencies that hardware leaves to the compiler. Each check runs before the instruction, along the path taken.
//! `paths` applies those of waits, hazards and errata to every path instead.

mod barriers;
pub(super) mod errata;
mod hazards;
mod paths;
mod waits;

pub(super) use barriers::{Stores, Unpublished};
pub(super) use hazards::{Hazards, ScalarWrites};
pub use paths::check_paths;
pub(super) use waits::{Counter, LdsLoads, Reached, Scoreboard, count_awaited};

//! Turns allocas into SSA values.
//!
//! An alloca qualifies if it is only loaded, stored, copied and set, at constant offsets. It is cut into pieces at the
//! edges of every access ([`slices`]), each piece becomes a variable with phis where they are needed ([`phis`]), and a
//! walk down the dominator tree replaces the accesses ([`rewrite`]).

mod phis;
mod rewrite;
mod slices;

use crate::edit::editor::Editor;

/// An alloca whose address was kept in another qualifies only once that one is gone.
const MAX_ROUNDS: u32 = 4;

/// The most bytes that a round's accesses may have, and the most entries of its phis. A long access has many pieces and
/// each may need many phis, so nothing else bounds them. Past this, allocas stay in memory.
fn allowance(f: &Editor) -> usize {
    (1 << 20) + 64 * f.body.code.len()
}

#[derive(Default)]
pub(crate) struct Promote {
    slices: slices::Slices,
    phis: phis::Phis,
}

impl Promote {
    /// Says whether anything has changed.
    pub fn run(&mut self, f: &mut Editor) -> bool {
        for round in 0..MAX_ROUNDS {
            if !self.slices.find(f) || !self.phis.place(f, &self.slices) {
                return round > 0;
            }
            rewrite::run(f, &self.slices, &self.phis);
            f.commit();
            if !self.slices.any_address_stored {
                break;
            }
        }
        true
    }
}

//! Keeps apart the pairs of instructions that hardware does not interlock.
//!
//! The state at a point is the few earlier entries that may still matter, each at its least distance along any path.
//! The file for each kind of [`Hazards`] says which entries matter, for how long, and what parts them from a later one.
//! Nothing is left pending at a call or a return, so functions need not know each other.

mod forwarding;
mod interlocked;
mod scalar_writes;
mod wait_states;

use super::dataflow::{Solver, State};
use super::listing::Listing;
use crate::processor::{Config, Errata, Hazards};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
struct Source {
    entry: u32,
    /// How much longer it matters: in wait states or, where hardware interlocks, in vector instructions.
    left: u8,
    /// Where hardware interlocks, how many more transcendentals make it harmless.
    transcendentals_left: u8,
    /// An entry whose signature shares no bit with this is not affected.
    signature: u64,
}

#[derive(Clone, Default)]
struct Recent {
    sources: SmallVec<[Source; 6]>,
    /// Too many paths join to track their sources, so the next entry is taken to conflict with anything.
    overflowed: bool,
    /// VCCZ does not follow a write to half of VCC.
    vccz_is_stale: bool,
}

const MOST_SOURCES: usize = 48;

impl State for Recent {
    fn join(&mut self, other: &Self) -> bool {
        let flags = (self.overflowed, self.vccz_is_stale);
        self.vccz_is_stale |= other.vccz_is_stale;
        self.overflowed |= other.overflowed || self.sources.len() > MOST_SOURCES;
        let mut changed = flags != (self.overflowed, self.vccz_is_stale);
        for source in other.sources.iter().filter(|_| !self.overflowed) {
            match self.sources.iter_mut().find(|known| known.entry == source.entry) {
                Some(known) => {
                    changed |= source.left > known.left || source.transcendentals_left > known.transcendentals_left;
                    known.left = known.left.max(source.left);
                    known.transcendentals_left = known.transcendentals_left.max(source.transcendentals_left);
                }
                None => {
                    self.sources.push(*source);
                    changed = true;
                }
            }
        }
        changed
    }
}

#[derive(Default)]
pub struct Solvers {
    recent: Solver<Recent>,
    forwarding: Solver<forwarding::Fresh>,
    scalars: Solver<scalar_writes::Exposed>,
}

pub fn avoid(config: &Config, is_kernel: bool, listing: &mut Listing, solvers: &mut Solvers) -> Result<(), String> {
    if config.has(Errata::MULTIPLY_ADD_OVERLAP)
        && let Some(entry) = listing.entries.iter().find(|entry| interlocked::overwrites_own_source(entry))
    {
        let text = config.isa().print(&entry.inst.into());
        return Err(format!("the result of `{text}` overlaps a source, which this processor gets wrong"));
    }
    let (errata, solver) = (config.processor.errata, &mut solvers.recent);
    match config.processor.hazards {
        Hazards::WaitStates(generation) => solver.solve(listing, Recent::default(), |recent, entries, index| {
            wait_states::cross(generation, recent, entries, index)
        }),
        Hazards::Interlocked => solver.solve(listing, Recent::default(), |recent, entries, index| {
            interlocked::cross(errata, recent, entries, index)
        }),
    }
    if config.has_two_passes() && config.has(Errata::PARTIAL_FORWARDING) {
        solvers.forwarding.solve(listing, Default::default(), |fresh, entries, index| fresh.cross(&mut entries[index]));
    }
    let exposed = scalar_writes::Exposed::on_entry(is_kernel);
    if config.has(Errata::SCALAR_WRITE) {
        solvers
            .scalars
            .solve(listing, exposed, |exposed, entries, index| exposed.cross(config.isa(), &mut entries[index]));
    } else if config.has_two_passes() && config.has(Errata::MASK_WRITE) {
        solvers
            .scalars
            .solve(listing, exposed, |exposed, entries, index| exposed.cross_masks(config.isa(), &mut entries[index]));
    }
    if config.has(Errata::EARLY_DENORMAL_MODE) {
        interlocked::delay_denormal_modes(config.isa(), &mut listing.entries);
    }
    if config.replays() {
        wait_states::break_clauses(&mut listing.entries);
    }
    Ok(())
}

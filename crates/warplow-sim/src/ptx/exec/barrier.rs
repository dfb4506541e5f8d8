//! A block's sixteen barriers. They count whole warps.

use crate::ptx::code::WARP_SIZE;

const BARRIERS: usize = 16;

/// The predicates that threads brought to a barrier.
#[derive(Clone, Copy, Default)]
pub struct Votes {
    pub yes: u32,
    pub all: u32,
}

#[derive(Default)]
struct Barrier {
    /// The warps to wait for, or 0 for all that have not exited.
    expected: u32,
    arrived: u32,
    votes: Votes,
    /// The warps that wait, by their index in the block.
    waiting: Vec<usize>,
}

#[derive(Default)]
pub struct Barriers {
    barriers: [Barrier; BARRIERS],
    /// For each warp, the outcome of the barrier that has released it, until the warp collects it.
    released: [Option<Votes>; 32],
}

impl Barriers {
    /// Notes a warp's arrival. `waiter` is its index if it waits.
    pub fn arrive(&mut self, number: u64, threads: u64, votes: Votes, waiter: Option<usize>) -> Result<(), String> {
        let barrier = self.barriers.get_mut(number as usize).ok_or_else(|| format!("there is no barrier {number}"))?;
        if !threads.is_multiple_of(WARP_SIZE as u64) {
            return Err(format!("a barrier's thread count must be a multiple of {WARP_SIZE}, but is {threads}"));
        }
        let expected = (threads / WARP_SIZE as u64) as u32;
        if barrier.arrived > 0 && barrier.expected != expected && barrier.expected != 0 && expected != 0 {
            return Err(format!("warps disagree on the thread count of barrier {number}"));
        }
        barrier.expected = expected;
        barrier.arrived += 1;
        barrier.votes = Votes { yes: barrier.votes.yes + votes.yes, all: barrier.votes.all + votes.all };
        barrier.waiting.extend(waiter);
        if barrier.arrived == expected {
            self.complete(number as usize);
        }
        Ok(())
    }

    /// Completes any barrier at which all `live_warps` have arrived, and says whether a warp can now go on.
    pub fn complete_ready(&mut self, live_warps: u32) -> bool {
        for number in 0..BARRIERS {
            if self.barriers[number].expected == 0 && self.barriers[number].arrived >= live_warps {
                self.complete(number);
            }
        }
        self.released.iter().any(Option::is_some)
    }

    fn complete(&mut self, number: usize) {
        let barrier = std::mem::take(&mut self.barriers[number]);
        barrier.waiting.iter().for_each(|&warp| self.released[warp] = Some(barrier.votes));
    }

    pub fn take_release(&mut self, warp: usize) -> Option<Votes> {
        self.released[warp].take()
    }
}

//! A block's barrier. A wave signals it and then waits for it; `s_barrier` does both.
//!
//! It completes when every wave that has not ended has signalled.

use super::check::Unpublished;
use super::execute::Flow;
use super::wave::{State, Wave};
use super::{Block, Stop};

/// How far a wave is through the barrier.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Arrival {
    None,
    Signalled,
    /// The barrier has completed, and the wave has yet to wait for it.
    Released,
}

#[derive(Default)]
pub(super) struct Barrier {
    signals: u32,
    /// What the waves had not waited for when they signalled.
    in_flight: Unpublished,
    /// When the last of them did.
    time: u64,
}

impl Block<'_> {
    fn has_one_wave(&self) -> bool {
        self.launch.threads_per_block() <= self.cpu.isa.wave_size()
    }

    /// Tells whether the wave is the first to signal.
    pub fn signal(&mut self, wave: &mut Wave) -> Result<bool, Stop> {
        if self.has_one_wave() {
            return Ok(false);
        }
        if wave.arrival != Arrival::None {
            return Err("the wave signals the barrier again before it has waited for it".into());
        }
        wave.arrival = Arrival::Signalled;
        self.barrier.in_flight.add(wave.index, &mut wave.stores, &wave.scoreboard);
        self.barrier.time = self.barrier.time.max(wave.clock.now);
        self.barrier.signals += 1;
        Ok(self.barrier.signals == 1)
    }

    pub fn wait_at_barrier(&self, wave: &mut Wave) -> Result<Flow, Stop> {
        match wave.arrival {
            Arrival::None if self.has_one_wave() => Ok(Flow::Next),
            Arrival::None => Err("deadlock: the wave waits for a barrier that it has not signalled".into()),
            Arrival::Signalled => Ok(Flow::Barrier),
            Arrival::Released => {
                wave.arrival = Arrival::None;
                Ok(Flow::Next)
            }
        }
    }

    /// Completes the barrier, if no wave is still to signal.
    pub fn complete_barrier(&mut self, waves: &mut [Wave]) -> bool {
        let is_missing = |wave: &Wave| wave.state != State::Ended && wave.arrival != Arrival::Signalled;
        if self.barrier.signals == 0 || waves.iter().any(is_missing) {
            return false;
        }
        let Barrier { in_flight, time, .. } = std::mem::take(&mut self.barrier);
        self.unpublished = in_flight;
        for wave in waves.iter_mut().filter(|wave| wave.state != State::Ended) {
            wave.clock.wait_until(time);
            wave.arrival = Arrival::Released;
            if wave.state == State::AtBarrier {
                (wave.state, wave.arrival, wave.pc) = (State::Ready, Arrival::None, wave.pc + 4);
            }
        }
        true
    }
}

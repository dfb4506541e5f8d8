//! Stores that a barrier does not make visible.
//!
//! `s_barrier` waits for waves and not for their stores. By the memory model, a wave must first wait for its LDS
//! stores and, where a block spans two compute units (RDNA's WGP mode), for its global stores. Reading what another
//! wave had not waited for at the last barrier is an error. The stores alone are not: nobody may need them.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::waits::{Counter, Scoreboard, Ticket};
use crate::amdgpu::processor::Processor;

/// No more lanes' stores than this can be outstanding.
const MOST_STORES: usize = 64 * 64;

/// A wave's recent stores, each with its flat address and size.
#[derive(Default)]
pub(in crate::amdgpu) struct Stores(VecDeque<(Counter, Ticket, u64, usize)>);

impl Stores {
    /// Records one lane's store, before its instruction is issued on `counter`.
    #[inline]
    pub fn add(&mut self, scoreboard: &Scoreboard, counter: Counter, address: u64, size: usize) {
        if self.0.len() == MOST_STORES {
            self.0.pop_front();
        }
        self.0.push_back((counter, scoreboard.next_ticket(counter), address, size));
    }
}

/// The bytes that were in flight at the last barrier, with the wave that stored each and the counter it needed.
#[derive(Default)]
pub(in crate::amdgpu) struct Unpublished(FxHashMap<u64, (u32, Counter)>);

impl Unpublished {
    /// Adds what a wave that signals the barrier has not waited for.
    pub fn add(&mut self, wave: u32, stores: &mut Stores, scoreboard: &Scoreboard) {
        stores.0.retain(|&(counter, ticket, ..)| scoreboard.is_pending(counter, ticket));
        for &(counter, _, address, size) in &stores.0 {
            self.0.extend((address..).take(size).map(|byte| (byte, (wave, counter))));
        }
    }

    #[inline]
    pub fn check(&self, cpu: &Processor, reader: u32, address: u64, size: usize) -> Result<(), String> {
        if self.0.is_empty() {
            return Ok(());
        }
        let mut stores = (0..size as u64).filter_map(|byte| self.0.get(&address.wrapping_add(byte)));
        match stores.find(|(wave, _)| *wave != reader) {
            Some((wave, counter)) => {
                let wait = counter.instruction(cpu, 0);
                Err(format!("missing wait: wave {wave}'s store may be in flight; it needs {wait} before the barrier"))
            }
            None => Ok(()),
        }
    }
}

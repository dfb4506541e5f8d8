//! Barriers in shared memory. The state that an arrival returns holds the phase and the pending count.

use super::Decoded;
use super::access::ignore_hints;
use crate::ptx::code::{Op, Src};
use crate::ptx::load::Decoder;
use crate::ptx::shared::{Hold, Mbarrier};
use crate::ptx::spaces::Spaces;
use crate::ptx::types::{Space, Type};

const SIZE: usize = 8;
const COUNT_LIMIT: i64 = 1 << 20;

impl Mbarrier {
    /// Changes the counts, and completes the phase if nothing is left to wait for.
    fn update(&mut self, arrivals: i64, transactions: i64) -> Result<(), String> {
        self.pending -= arrivals;
        self.transactions += transactions;
        if !(0..COUNT_LIMIT).contains(&self.pending) || self.expected < 0 || self.transactions.abs() >= COUNT_LIMIT {
            return Err("a count of the mbarrier left its range".into());
        }
        if self.pending == 0 && self.transactions == 0 {
            (self.phase, self.pending) = (self.phase + 1, self.expected);
        }
        Ok(())
    }

    /// Whether the phase of this parity is complete, and if so what the bulk copies up to it hold.
    ///
    /// Copies report as late as they can: when a thread tests for a phase that is not complete without them.
    fn test(&mut self, parity: u64) -> Result<Option<Vec<Hold>>, String> {
        while self.phase & 1 == parity {
            let Some((bytes, holds)) = self.copies.pop_front() else { return Ok(None) };
            self.reported.push_back((self.phase, holds));
            self.update(0, -bytes)?;
        }
        let count = self.reported.partition_point(|&(phase, _)| phase < self.phase);
        Ok(Some(self.reported.drain(..count).flat_map(|(_, holds)| holds).collect()))
    }
}

/// The shared address that identifies an mbarrier.
fn locate(spaces: &mut Spaces<'_>, space: Space, address: u64, lane: usize) -> Result<u64, String> {
    spaces.read(space, address, SIZE, lane)?;
    match space.resolve(address) {
        (Space::Shared, address) => Ok(address),
        _ => Err("an mbarrier must be in shared memory".into()),
    }
}

pub fn find<'a>(
    spaces: &'a mut Spaces<'_>,
    space: Space,
    address: u64,
    lane: usize,
) -> Result<&'a mut Mbarrier, String> {
    let address = locate(spaces, space, address, lane)?;
    spaces.shared.mbarriers.get_mut(&address).ok_or_else(|| "the mbarrier has not been initialised".into())
}

pub fn mbarrier(d: &mut Decoder) -> Decoded {
    let space = d.space();
    ignore_hints(d);
    d.required(&["b64"])?;
    if let Some(operation) = d.one_of(&["arrive", "arrive_drop"]) {
        return arrive(d, space, operation == "arrive_drop");
    }
    let operations = ["init", "inval", "expect_tx", "complete_tx", "test_wait", "try_wait", "pending_count"];
    Ok(match d.required(&operations)? {
        "pending_count" => Op::compute(d.dst(Type::B32)?, d.srcs(Type::B64)?, |[state]| state >> 32),
        operation @ ("init" | "inval") => {
            let (address, count, creates) = (d.address(space, SIZE)?, d.src_or(Type::B32, 1)?, operation == "init");
            Op::per_thread(move |registers, spaces, lane| {
                let address = locate(spaces, space, address.get(registers, lane), lane)?;
                let count = count.get(registers, lane) as i64;
                if !(1..COUNT_LIMIT).contains(&count) {
                    return Err(format!("an mbarrier cannot count {count} arrivals"));
                }
                let mbarrier = Mbarrier { expected: count, pending: count, ..Mbarrier::default() };
                let mbarriers = &mut spaces.shared.mbarriers;
                if creates {
                    mbarriers.insert(address, mbarrier)
                } else {
                    mbarriers.remove(&address)
                };
                Ok(())
            })
        }
        operation @ ("expect_tx" | "complete_tx") => {
            let (address, count) = (d.address(space, SIZE)?, d.src(Type::B32)?);
            let sign = if operation == "expect_tx" { 1 } else { -1 };
            Op::per_thread(move |registers, spaces, lane| {
                find(spaces, space, address.get(registers, lane), lane)?
                    .update(0, sign * count.get(registers, lane) as i64)
            })
        }
        _ => {
            let state = if d.flag("parity") { Type::B32 } else { Type::B64 };
            let (dst, address, state) = (d.dst(Type::PRED)?, d.address(space, SIZE)?, d.src(state)?);
            d.src_or(Type::B32, 0)?;
            Op::per_thread(move |registers, spaces, lane| {
                let mbarrier = find(spaces, space, address.get(registers, lane), lane)?;
                let finished = mbarrier.test(state.get(registers, lane) & 1)?;
                spaces.device.polls += u32::from(finished.is_none());
                dst.set(registers, lane, finished.is_some().into());
                finished.into_iter().flatten().for_each(|hold| spaces.shared.release(hold));
                Ok(())
            })
        }
    })
}

fn arrive(d: &mut Decoder, space: Space, drops: bool) -> Decoded {
    let may_complete = !d.flag("noComplete");
    let (dst, address, count) = (d.dst(Type::B64)?, d.address(space, SIZE)?, d.src_or(Type::B32, 1)?);
    let (count, transactions) = if d.flag("expect_tx") { (Src::constant(1), count) } else { (count, Src::constant(0)) };
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let mbarrier = find(spaces, space, address.get(registers, lane), lane)?;
        let (phase, pending, count) = (mbarrier.phase, mbarrier.pending, count.get(registers, lane) as i64);
        mbarrier.expected -= if drops { count } else { 0 };
        mbarrier.update(count, transactions.get(registers, lane) as i64)?;
        if !may_complete && mbarrier.phase != phase {
            return Err("an arrival with `.noComplete` completed the phase".into());
        }
        dst.set(registers, lane, (pending as u64) << 32 | phase & Type::B32.mask());
        Ok(())
    }))
}

/// `cp.async.mbarrier.arrive`. The thread's copies complete at once.
pub fn arrive_after_copies(d: &mut Decoder) -> Decoded {
    let (space, arrivals) = (d.space(), i64::from(d.flag("noinc")));
    d.ignore(|name| matches!(name, "async" | "mbarrier" | "arrive" | "b64"));
    let address = d.address(space, SIZE)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        spaces.threads[lane].copies.flush(spaces.shared);
        find(spaces, space, address.get(registers, lane), lane)?.update(arrivals, 0)
    }))
}

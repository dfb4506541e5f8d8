//! Runs a grid.
//!
//! Blocks run one after another, and a block's warps each run until they must wait. That is a legal schedule and an
//! unkind one: code that lacks a barrier tends to fail on it. A warp that seems to spin gives way to the others, and
//! a block in which all warps spin gives way to another block, so that every wait that can end does end.

mod accumulators;
mod barrier;
mod call;
mod collective;
mod runtime;
mod warp;

use std::collections::VecDeque;

use self::barrier::Barriers;
use self::warp::{Turn, Warp};
use super::code::{LoadedPtx, WARP_SIZE};
use super::shared::Shared;
use super::spaces::Device;
use crate::meter::Meter;
use crate::{Error, Launch};

/// The most blocks that can wait for each other.
const MAX_RESIDENT_BLOCKS: usize = 256;

/// Rounds in which a block's warps only poll, after which it counts as waiting for another block.
const IDLE_ROUNDS: u32 = 64;

/// Everything outside a warp that it works with.
struct Machine<'a, 'm> {
    program: &'a LoadedPtx<'a>,
    launch: &'a Launch,
    device: &'a mut Device,
    meter: &'a mut Meter<'m>,
    block: &'a mut BlockState,
}

struct BlockState {
    id: [u32; 3],
    shared: Shared,
    barriers: Barriers,
}

pub fn run_grid(
    program: &LoadedPtx<'_>,
    launch: &Launch,
    device: &mut Device,
    meter: &mut Meter<'_>,
) -> Result<(), Error> {
    let (mut ids, mut resident) = (launch.block_ids(), VecDeque::new());
    loop {
        let next = if resident.len() < MAX_RESIDENT_BLOCKS { ids.next() } else { None };
        let fresh =
            next.map(|id| (BlockState { id, shared: Shared::default(), barriers: Barriers::default() }, Vec::new()));
        let Some((mut block, mut warps)) = fresh.or_else(|| resident.pop_front()) else { return Ok(()) };
        let mut machine = Machine { program, launch, device, meter, block: &mut block };
        if warps.is_empty() {
            let firsts = (0..launch.threads_per_block()).step_by(WARP_SIZE);
            warps = firsts.map(|first| Warp::start(first, &mut machine)).collect::<Result<_, _>>()?;
        }
        if run_block(&mut warps, &mut machine)? {
            meter.finish_block();
        } else {
            resident.push_back((block, warps));
        }
    }
}

/// Runs a block until it has finished (true) or seems to wait for another (false).
fn run_block(warps: &mut Vec<Warp>, machine: &mut Machine<'_, '_>) -> Result<bool, Error> {
    let mut idle_rounds = 0;
    while idle_rounds < IDLE_ROUNDS {
        let (writes, mut moved) = (machine.device.writes, false);
        for warp in warps.iter_mut() {
            moved |= warp.take_turn(machine)? == Turn::Moved;
        }
        warps.retain(|warp| !warp.has_finished());
        let Some(first) = warps.first() else { return Ok(true) };
        let released = machine.block.barriers.complete_ready(warps.len() as u32);
        if !moved && !released {
            return Err(first.deadlock(machine));
        }
        idle_rounds = if machine.device.writes == writes { idle_rounds + 1 } else { 0 };
    }
    Ok(false)
}

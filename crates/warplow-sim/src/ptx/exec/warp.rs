//! A warp, whose threads are scheduled independently.
//!
//! Threads at the same instruction with the same callers form a group, which runs as one. Of the groups that are
//! ready, the one of the lowest rank runs, until it reaches the rank of another; that brings them together again at
//! the first post-dominator. A group that keeps the warp divergent for a whole turn may be spinning on something
//! that another must do, so it rests until the others have had their chance.

use smallvec::SmallVec;

use super::Machine;
use super::accumulators::Accumulators;
use crate::ptx::code::{LoadedPtx, Mask, Op, Row, Trap, WARP_SIZE, lanes_where, line_at};
use crate::ptx::spaces::{Spaces, Thread};
use crate::{Error, Fault};

/// A turn ends after this many polls by threads, or this many instructions.
const TURN_POLLS: u32 = 256;
const TURN_STEPS: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub struct Frame {
    /// The call that made it.
    pub call: u32,
    pub function: usize,
    /// Its first slot.
    pub base: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// At a collective instruction, waiting for these threads of the warp.
    Meeting(Mask),
    /// Waiting for other warps.
    AtBarrier,
}

#[derive(Clone)]
pub struct Group {
    pub lanes: Mask,
    pub pc: u32,
    pub frame: Frame,
    pub callers: SmallVec<[Frame; 2]>,
    pub state: State,
}

impl Group {
    /// The ranks of the calls that led here, outermost first, and then of the instruction.
    fn ranks<'a>(&'a self, program: &'a LoadedPtx<'_>) -> impl Iterator<Item = u32> + 'a {
        let calls = self.callers.iter().chain([&self.frame]).skip(1).map(|frame| frame.call);
        calls.chain([self.pc]).map(|pc| program.code[pc as usize].rank)
    }

    fn is_with(&self, other: &Self) -> bool {
        (self.pc, self.state, self.frame) == (other.pc, other.state, other.frame) && self.callers == other.callers
    }

    /// Takes `lanes` out, into a group of their own.
    pub fn split(&mut self, lanes: Mask) -> Self {
        self.lanes &= !lanes;
        Self { lanes, ..self.clone() }
    }

    /// Takes out the threads for which `key` gives what it gives for the first, and returns them with that value.
    pub fn split_by(&mut self, key: impl Fn(usize) -> u64) -> Option<(Self, u64)> {
        let value = (self.lanes != 0).then(|| key(self.first_lane()))?;
        Some((self.split(lanes_where(self.lanes, |lane| key(lane) == value)), value))
    }

    pub fn first_lane(&self) -> usize {
        self.lanes.trailing_zeros() as usize % WARP_SIZE
    }
}

#[derive(PartialEq)]
pub enum Turn {
    Moved,
    Stuck,
}

pub struct Warp {
    /// The index of its first thread in the block.
    pub first_thread: u32,
    /// The threads that have not exited.
    pub live: Mask,
    resting: Mask,
    pub groups: Vec<Group>,
    pub registers: Vec<Row>,
    pub threads: Vec<Thread>,
    accumulators: Accumulators,
}

impl Warp {
    pub fn start(first_thread: u32, machine: &mut Machine<'_, '_>) -> Result<Self, Error> {
        let count = (machine.launch.threads_per_block() - first_thread).min(WARP_SIZE as u32);
        let live = Mask::MAX >> (WARP_SIZE as u32 - count);
        let threads = std::iter::repeat_with(Thread::default).take(WARP_SIZE).collect();
        let (groups, registers, accumulators) = Default::default();
        let mut warp = Self { first_thread, live, resting: 0, groups, registers, threads, accumulators };
        let frame = Frame { call: 0, function: machine.program.kernel, base: 0 };
        let mut group = Group { lanes: live, pc: 0, frame, callers: SmallVec::new(), state: State::Ready };
        if let Some(body) = &machine.program.functions[frame.function].body {
            group.pc = body.entry;
            warp.make_frame(body, 0, live, machine).map_err(|trap| warp.fault(&group, trap, machine))?;
        }
        warp.groups.push(group);
        Ok(warp)
    }

    pub fn index(&self) -> usize {
        self.first_thread as usize / WARP_SIZE
    }

    pub fn has_finished(&self) -> bool {
        self.live == 0
    }

    /// Runs until every thread waits or has exited, or until the turn is used up.
    pub fn take_turn(&mut self, machine: &mut Machine<'_, '_>) -> Result<Turn, Error> {
        if let Some(votes) = machine.block.barriers.take_release(self.index()) {
            self.leave_barrier(votes, machine);
        }
        machine.device.polls = 0;
        let (mut turn, mut converged) = (Turn::Stuck, false);
        let end = machine.meter.stats.instructions + TURN_STEPS;
        while let Some((group, limit)) = self.pick(machine.program) {
            let lanes = group.lanes;
            (turn, converged) = (Turn::Moved, converged || lanes == self.live);
            self.run(group, limit, end, machine)?;
            if machine.device.polls >= TURN_POLLS || machine.meter.stats.instructions >= end {
                self.resting |= if converged { 0 } else { lanes };
                break;
            }
        }
        Ok(turn)
    }

    /// Takes out the group to run, and returns it with the rank at which another comes first.
    fn pick(&mut self, program: &LoadedPtx<'_>) -> Option<(Group, u32)> {
        let is_awake = |group: &Group, resting: Mask| group.state == State::Ready && group.lanes & !resting != 0;
        if !self.groups.iter().any(|group| is_awake(group, self.resting)) {
            self.resting = 0;
        }
        let awake = self.groups.iter().enumerate().filter(|(_, group)| is_awake(group, self.resting));
        let (index, _) = awake.min_by(|(_, a), (_, b)| a.ranks(program).cmp(b.ranks(program)))?;
        let mut group = self.groups.swap_remove(index);
        self.groups.retain(|other| {
            let joins = other.is_with(&group);
            group.lanes |= if joins { other.lanes } else { 0 };
            !joins
        });
        self.resting &= !group.lanes;
        let depth = group.callers.len();
        let rivals = self.groups.iter().filter(|other| is_awake(other, self.resting));
        let here = rivals.filter(|other| other.ranks(program).take(depth).eq(group.ranks(program).take(depth)));
        let limit = here.filter_map(|other| other.ranks(program).nth(depth)).min().unwrap_or(u32::MAX);
        Some((group, limit))
    }

    /// Runs a group until it splits, waits, changes frame, reaches the rank `limit`, or the turn ends.
    fn run(&mut self, mut group: Group, limit: u32, end: u64, machine: &mut Machine<'_, '_>) -> Result<(), Error> {
        let code = &machine.program.code;
        loop {
            let instruction = &code[group.pc as usize];
            let registers = &mut self.registers[group.frame.base..];
            let active = match instruction.guard {
                Some(guard) => lanes_where(group.lanes, |lane| guard.get(registers, lane) != 0),
                None => group.lanes,
            };
            if let Err(cause) = machine.meter.step(active.count_ones()) {
                return Err(self.fault(&group, Trap { lane: group.first_lane(), cause }, machine));
            }
            if let Some(accesses) = instruction.accesses.as_ref().filter(|_| active != 0)
                && let Err(cause) = self.accumulators.access(accesses, group.frame.base, &self.threads[0].products)
            {
                return Err(self.group_fault(&group, cause, machine));
            }
            machine.device.time += 1;
            match &instruction.op {
                _ if active == 0 => group.pc += 1,
                Op::Plain(operation) => {
                    let (device, shared, threads) =
                        (&mut *machine.device, &mut machine.block.shared, &mut self.threads);
                    if let Err(trap) = operation(registers, &mut Spaces { device, shared, threads }, active) {
                        return Err(self.fault(&group, trap, machine));
                    }
                    group.pc += 1;
                }
                &Op::Branch(target) if active == group.lanes => group.pc = target,
                op => {
                    if active != group.lanes {
                        self.groups.push(Group { pc: group.pc + 1, ..group.split(group.lanes & !active) });
                    }
                    return self.transfer(group, op, machine);
                }
            }
            let turn_is_over = machine.device.polls >= TURN_POLLS || machine.meter.stats.instructions >= end;
            if turn_is_over || code[group.pc as usize].rank >= limit {
                self.groups.push(group);
                return Ok(());
            }
        }
    }

    /// Runs an instruction that may change which groups there are.
    fn transfer(&mut self, mut group: Group, op: &Op, machine: &mut Machine<'_, '_>) -> Result<(), Error> {
        let base = group.frame.base;
        match op {
            Op::Plain(_) => self.groups.push(group),
            &Op::Branch(pc) => self.groups.push(Group { pc, ..group }),
            Op::Switch(index, targets) => {
                while let Some((part, index)) = group.split_by(|lane| index.get(&self.registers[base..], lane)) {
                    let Some(&pc) = targets.get(index as usize) else {
                        let cause = format!("the index {index} is beyond the {} branch targets", targets.len());
                        return Err(self.group_fault(&part, cause, machine));
                    };
                    self.groups.push(Group { pc, ..part });
                }
            }
            Op::Call(call) => {
                while let Some((part, target)) = group.split_by(|lane| call.target.get(&self.registers[base..], lane)) {
                    self.call(part, call, target, machine)?;
                }
            }
            Op::Return if !group.callers.is_empty() => self.return_to_caller(group, machine)?,
            Op::Return | Op::Exit => {
                self.live &= !group.lanes;
                self.hold_meetings(machine)?;
            }
            Op::Collective(collective) => self.join_meeting(group, collective, machine)?,
            Op::Fail(cause) => return Err(self.group_fault(&group, cause.clone(), machine)),
            Op::Unsupported(what) => {
                return Err(Error::Unsupported(format!("{what}, at {}", location(&group, machine.program))));
            }
        }
        Ok(())
    }

    /// The error for a warp in a block that cannot go on.
    pub fn deadlock(&self, machine: &Machine<'_, '_>) -> Error {
        let Some(group) = self.groups.first() else { return Error::Module("a warp has no threads".into()) };
        let cause = match group.state {
            State::Meeting(members) => {
                let absent = members & self.live & !group.lanes;
                format!("deadlock: the lanes {absent:#010x} of the warp never reach this instruction")
            }
            _ => "deadlock: the barrier waits for threads that never reach it".into(),
        };
        self.group_fault(group, cause, machine)
    }

    pub fn group_fault(&self, group: &Group, cause: String, machine: &Machine<'_, '_>) -> Error {
        self.fault(group, Trap { lane: group.first_lane(), cause }, machine)
    }

    pub fn fault(&self, group: &Group, trap: Trap, machine: &Machine<'_, '_>) -> Error {
        let program = machine.program;
        let text = &program.text[program.code[group.pc as usize].span.clone()];
        Error::from(Fault {
            cause: trap.cause,
            instruction: text.split_whitespace().collect::<Vec<_>>().join(" "),
            location: location(group, program),
            block: machine.block.id,
            thread: machine.launch.thread_id(self.first_thread + trap.lane as u32),
        })
    }
}

fn location(group: &Group, program: &LoadedPtx<'_>) -> String {
    let line = line_at(program.text, program.code[group.pc as usize].span.start);
    format!("line {line}, in `{}`", program.functions[group.frame.function].name)
}

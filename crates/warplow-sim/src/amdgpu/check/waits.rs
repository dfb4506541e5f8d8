//! Which memory results may still be in flight, given the `s_waitcnt`s so far.
//!
//! A wait for a count of N guarantees only that at most N operations are outstanding. Among operations that complete
//! in order, that retires all but the last N. The others (scalar loads, messages, and gfx9's flat accesses whose
//! lanes go both to LDS and elsewhere) may overtake or be overtaken, so they do not count towards N and only
//! a wait for zero retires them.

use std::collections::VecDeque;
use std::ops::Range;

use warplow_amdgpu_isa::{Format, Op, Operand, Traits, Waitcnt};

use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::amdgpu) enum Counter {
    Vm,
    /// On RDNA4 it counts only LDS.
    Lgkm,
    /// RDNA4's count of scalar loads and messages.
    Km,
    /// RDNA4's count of what goes through the sampler.
    Sample,
    /// RDNA's count of stores.
    Vs,
}

impl Counter {
    pub const ALL: [Self; 5] = [Self::Vm, Self::Lgkm, Self::Km, Self::Sample, Self::Vs];
    pub const OF_RESULTS: [Self; 4] = [Self::Vm, Self::Lgkm, Self::Km, Self::Sample];

    /// The instruction that waits until at most `count` operations are outstanding.
    pub fn instruction(self, cpu: &Processor, count: u64) -> String {
        match self {
            _ if cpu.architecture == Architecture::Rdna4 => {
                format!("s_wait_{}cnt {count}", ["load", "ds", "km", "sample", "store"][self as usize])
            }
            Self::Vm | Self::Sample => format!("s_waitcnt vmcnt({count})"),
            Self::Lgkm | Self::Km => format!("s_waitcnt lgkmcnt({count})"),
            Self::Vs => format!("s_waitcnt_vscnt null, {count}"),
        }
    }
}

/// No wait can tell more operations apart than this.
const DEPTH: usize = 64;

/// An operation's place on one counter. The default has been retired from the start.
#[derive(Clone, Copy, Default)]
pub(in crate::amdgpu) struct Ticket {
    number: u64,
    unordered: bool,
    samples: bool,
}

/// Operations on one counter. The arrays are for those in order and for the others.
#[derive(Default)]
struct Queue {
    issued: [u64; 2],
    retired: [u64; 2],
    /// When the latest ordered operations complete, oldest first, and when all of the others have.
    times: VecDeque<u64>,
    unordered_time: u64,
}

impl Queue {
    #[inline]
    fn is_pending(&self, ticket: Ticket) -> bool {
        ticket.number > self.retired[usize::from(ticket.unordered)]
    }

    fn push(&mut self, unordered: bool, time: u64) -> Ticket {
        if unordered {
            self.unordered_time = time;
        } else {
            if self.times.len() == DEPTH {
                self.times.pop_front();
            }
            self.times.push_back(time);
        }
        self.issued[usize::from(unordered)] += 1;
        Ticket { number: self.issued[usize::from(unordered)], unordered, samples: false }
    }
}

pub(in crate::amdgpu) struct Scoreboard {
    queues: [Queue; 5],
    /// For each operand number, the load that last wrote it, on each counter of results.
    loads: Vec<[Ticket; 4]>,
}

impl Default for Scoreboard {
    fn default() -> Self {
        Scoreboard { queues: Default::default(), loads: vec![Default::default(); 768] }
    }
}

/// Which memories the lanes of a flat access went to.
#[derive(Clone, Copy, Default)]
pub(in crate::amdgpu) struct Reached {
    pub lds: bool,
    pub other: bool,
}

impl Scoreboard {
    /// Refuses an instruction that reads or overwrites a register that a load may yet write.
    #[inline]
    pub fn check(&self, cpu: &Processor, step: &Step) -> Result<(), String> {
        if self.queues[..4].iter().all(|queue| queue.issued == queue.retired) {
            return Ok(());
        }
        for (spans, is_write) in [(&step.reads[..], false), (&step.writes[..], true)] {
            for register in spans.iter().flat_map(|span| span.registers()) {
                for (counter, ticket) in Counter::OF_RESULTS.into_iter().zip(self.loads[usize::from(register.code())]) {
                    if self.is_pending(counter, ticket)
                        && !(is_write && follows_in_order(cpu, step, counter, ticket.unordered, ticket.samples))
                    {
                        return Err(self.complain(cpu, register, counter, is_write));
                    }
                }
            }
        }
        Ok(())
    }

    #[cold]
    fn complain(&self, cpu: &Processor, register: Operand, counter: Counter, is_write: bool) -> String {
        let ticket = self.loads[usize::from(register.code())][counter as usize];
        let count = if ticket.unordered { 0 } else { self.queues[counter as usize].issued[0] - ticket.number };
        let register = cpu.isa.register_name(register, 1);
        let access = if is_write { "overwritten" } else { "read" };
        format!(
            "missing wait: {register} is {access} while its load may be in flight; it needs {}",
            counter.instruction(cpu, count)
        )
    }

    /// Records an operation that completes at `time`, and gives its ticket on the vector memory counter.
    pub fn issue(&mut self, cpu: &Processor, step: &Step, reached: Reached, time: u64) -> Ticket {
        let (gfx9, flat) = (cpu.is_cdna(), step.row.format == Format::Flat);
        let (counters, unordered) = counters(cpu, step, reached);
        let [vm_ticket, _] = counters.map(|(counter, needed)| {
            // A flat access raises both counters. On RDNA it keeps its place even on the one that it does not need.
            let counted = needed || flat && !gfx9;
            let ticket = if counted { self.queues[counter as usize].push(unordered, time) } else { Ticket::default() };
            if needed && counter != Counter::Vs {
                let ticket = Ticket { samples: step.row.samples(), ..ticket };
                step.awaited().codes().for_each(|code| self.loads[code][counter as usize] = ticket);
            }
            ticket
        });
        vm_ticket
    }

    /// A wait for the barrier is also one for the SCC that its signal writes.
    pub fn pass_barrier(&mut self) {
        self.loads[RegisterRange::SCC.codes()].fill(Default::default());
    }

    /// The ticket that the next ordered operation on `counter` will get.
    pub fn next_ticket(&self, counter: Counter) -> Ticket {
        Ticket { number: self.queues[counter as usize].issued[0] + 1, ..Ticket::default() }
    }

    pub fn is_pending(&self, counter: Counter, ticket: Ticket) -> bool {
        self.queues[counter as usize].is_pending(ticket)
    }

    /// Waits until at most `count` operations are outstanding, and gives the time when that is.
    pub fn wait(&mut self, counter: Counter, count: usize) -> u64 {
        let queue = &mut self.queues[counter as usize];
        queue.retired[0] = queue.retired[0].max(queue.issued[0].saturating_sub(count as u64));
        let time = queue.times.drain(..queue.times.len().saturating_sub(count)).max().unwrap_or(0);
        if count > 0 {
            return time;
        }
        queue.retired[1] = queue.issued[1];
        time.max(queue.unordered_time)
    }
}

/// The two counters that an operation may be on, each with whether it is, and whether it keeps no order.
pub(super) fn counters(cpu: &Processor, step: &Step, reached: Reached) -> ([(Counter, bool); 2], bool) {
    let (gfx9, flat) = (cpu.is_cdna(), step.row.format == Format::Flat);
    let loads = step.result().dwords != 0 || step.has(Traits::LOAD) || step.inst.op == Op::GlobalInv;
    let vm = if gfx9 || loads { Counter::Vm } else { Counter::Vs };
    let vm = if cpu.architecture == Architecture::Rdna4 && step.row.samples() { Counter::Sample } else { vm };
    let is_scalar = !matches!(step.unit, Pipeline::Lds | Pipeline::VectorMemory);
    let lgkm = if is_scalar && cpu.architecture == Architecture::Rdna4 { Counter::Km } else { Counter::Lgkm };
    let on_vm = step.unit == Pipeline::VectorMemory && (reached.other || !reached.lds);
    let on_lgkm = step.unit != Pipeline::VectorMemory || flat && reached.lds;
    let unordered = gfx9 && on_vm && on_lgkm || is_scalar;
    ([(vm, on_vm), (lgkm, on_lgkm)], unordered)
}

/// The count that an instruction waits for on a counter, if it does.
pub(in crate::amdgpu) fn count_awaited(cpu: &Processor, step: &Step, counter: Counter) -> Option<usize> {
    let imm = step.inst.imm;
    let field = |of: fn(Waitcnt) -> u8| {
        Some(of(Waitcnt::from_imm(cpu.isa, imm))).filter(|count| *count < of(Waitcnt::none(cpu.isa))).map(usize::from)
    };
    let below = |count: i32, most: i32| (count & most != most).then_some((count & most) as usize);
    match (step.inst.op, counter) {
        (Op::SWaitcnt, _) if cpu.architecture == Architecture::Rdna4 => Some(0),
        (Op::SWaitcnt, Counter::Vm) => field(|counts| counts.vm),
        (Op::SWaitcnt, Counter::Lgkm) => field(|counts| counts.lgkm),
        (Op::SWaitcntVmcnt, Counter::Vm) | (Op::SWaitcntLgkmcnt, Counter::Lgkm) | (Op::SWaitcntVscnt, Counter::Vs) => {
            Some(imm as usize)
        }
        (Op::SWaitLoadcnt, Counter::Vm)
        | (Op::SWaitStorecnt, Counter::Vs)
        | (Op::SWaitDscnt | Op::SWaitLoadcntDscnt | Op::SWaitStorecntDscnt, Counter::Lgkm) => below(imm, 63),
        (Op::SWaitLoadcntDscnt, Counter::Vm) | (Op::SWaitStorecntDscnt, Counter::Vs) => below(imm >> 8, 63),
        (Op::SWaitSamplecnt, Counter::Sample) => below(imm, 63),
        (Op::SWaitKmcnt, Counter::Km) => below(imm, 31),
        (Op::SWaitIdle, _) => Some(0),
        _ => None,
    }
}

/// Whether `step` is a load that must complete after an earlier one, so that it may share its register.
pub(super) fn follows_in_order(
    cpu: &Processor,
    step: &Step,
    counter: Counter,
    earlier_is_unordered: bool,
    earlier_samples: bool,
) -> bool {
    match (counter, step.unit) {
        // RDNA4 counts its loads in order, but may write their registers in any.
        // So may any processor, where one goes through the sampler and another does not.
        _ if step.row.samples() != earlier_samples => false,
        (Counter::Vm, Pipeline::VectorMemory) => !earlier_is_unordered && cpu.architecture != Architecture::Rdna4,
        (Counter::Lgkm, Pipeline::Lds) => !earlier_is_unordered,
        _ => false,
    }
}

/// Loads from memory straight into LDS that their waves have not waited for.
#[derive(Default)]
pub(in crate::amdgpu) struct LdsLoads(VecDeque<(u32, Ticket, Range<u64>)>);

impl LdsLoads {
    pub fn add(&mut self, wave: u32, ticket: Ticket, bytes: Range<u64>) {
        // Hardware would have stalled until the oldest was done.
        if self.0.len() == 16 * DEPTH {
            self.0.pop_front();
        }
        self.0.push_back((wave, ticket, bytes));
    }

    pub fn retire(&mut self, wave: u32, scoreboard: &Scoreboard) {
        self.0.retain(|load| load.0 != wave || scoreboard.is_pending(Counter::Vm, load.1));
    }

    #[inline]
    pub fn check(&self, offset: u64, size: usize) -> Result<(), String> {
        match self.0.iter().find(|load| offset < load.2.end && load.2.start < offset + size as u64) {
            Some((wave, ..)) => Err(format!(
                "missing wait: wave {wave}'s load into LDS at {offset} may be in flight; it needs s_waitcnt vmcnt"
            )),
            None => Ok(()),
        }
    }
}

//! Waits for each load just before its register is next touched, with the largest count that is safe.
//!
//! A counter holds how many operations are outstanding. If a load completes in order with N later operations, then a
//! count of N proves it done, whatever else is outstanding. Scalar loads, messages and flat accesses keep no order, so
//! they add nothing to N and only a count of zero proves them done. Where paths join, the smaller N holds.
//!
//! A wait is an instruction too, so it also covers the later loads that have had time to arrive.
//!
//! Lanes play no part: a register is pending as a whole, under any execution mask. Stores need no wait, since these
//! processors read their operands at issue.

use super::dataflow::{Solver, State};
use super::entry::{Entry, Role, Span};
use super::listing::Listing;
use crate::counters::{Counter, Wait};
use crate::occupancy::waves_by_registers;
use crate::processor::{Config, Features, Timing};
use crate::program::Program;
use smallvec::SmallVec;
use warplow_amdgpu_isa::{Isa, Op, Pipeline, Row, Traits};

#[derive(Clone, Copy)]
struct Load {
    span: Span,
    counter: Counter,
    in_order: bool,
    /// What goes through the sampler is counted in order with other loads, but may write its registers out of it.
    samples: bool,
    /// The count that proves it done.
    count: u8,
    /// When it has very likely arrived, by [`InFlight::clock`]. Only speed depends on that.
    due: i64,
}

impl Load {
    fn is_like(&self, other: &Self) -> bool {
        (self.span, self.counter, self.in_order, self.samples)
            == (other.span, other.counter, other.in_order, other.samples)
    }
}

/// What may be outstanding at some point.
#[derive(Clone, Default)]
pub struct InFlight {
    loads: SmallVec<[Load; 8]>,
    /// Of the loads' registers.
    signature: u64,
    /// The counters that may be above zero, a bit each.
    busy: u8,
    /// The cycles that the instructions so far take to issue.
    clock: i64,
}

impl State for InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let mut changed = other.busy & !self.busy != 0;
        self.busy |= other.busy;
        self.signature |= other.signature;
        for load in &other.loads {
            let load = Load { due: load.due - other.clock + self.clock, ..*load };
            let Some(known) = self.loads.iter_mut().find(|known| known.is_like(&load)) else {
                self.loads.push(load);
                changed = true;
                continue;
            };
            // The earlier time holds, since that is mostly the one of a loop's later rounds.
            changed |= load.count < known.count || (load.due <= self.clock && self.clock < known.due);
            (known.count, known.due) = (known.count.min(load.count), known.due.min(load.due));
        }
        changed
    }
}

/// How a processor counts.
struct Counting<'a> {
    isa: Isa,
    timing: &'a Timing,
    /// The counters of stores, and of scalar loads and messages.
    stores: Counter,
    scalars: Counter,
    largest: Wait,
    /// Functions wait for this on entry and before they return, by LLVM's convention. It leaves out the stores, if they
    /// are counted apart.
    across_calls: Wait,
    /// A load from memory may overwrite the result of an earlier one without a wait.
    has_ordered_results: bool,
}

impl<'a> Counting<'a> {
    fn of(config: &'a Config) -> Self {
        use Counter::*;
        let isa = config.isa();
        Self {
            isa,
            timing: &config.processor.timing,
            stores: Store.on(isa),
            scalars: Scalar.on(isa),
            largest: Wait::largest(isa),
            across_calls: Wait::until_done(isa, &[Load, Lds, Export, Scalar, Sample, Ray]),
            has_ordered_results: !config.has(Features::UNORDERED_RESULTS),
        }
    }

    fn samples(&self, entry: &Entry) -> bool {
        entry.pipeline == Pipeline::VectorMemory && self.isa.row(entry.inst.op).is_some_and(Row::samples)
    }
}

/// Whether a kernel gains by giving up its vector registers before its last stores complete. One with scratch must not,
/// since that goes with them.
fn may_release_registers(config: &Config, program: &Program) -> bool {
    let usage = &program.usage;
    let has_scratch =
        usage.frame_bytes != 0 || usage.has_dynamic_alloca || usage.calls_indirectly || !usage.callees.is_empty();
    config.has(Features::RELEASES_REGISTERS)
        && program.is_optimised
        && !has_scratch
        && waves_by_registers(config, usage.vgprs) < config.processor.waves_per_simd
}

pub fn insert(
    config: &Config,
    is_kernel: bool,
    program: &Program,
    listing: &mut Listing,
    solver: &mut Solver<InFlight>,
) {
    let counting = &Counting::of(config);
    if let Some(first) = listing.entries.first_mut().filter(|_| !is_kernel) {
        first.asked = first.asked.and(counting.across_calls);
    }
    let entry = InFlight { busy: if is_kernel { 0 } else { 0x7f }, ..InFlight::default() };
    let timing = counting.timing;
    let may_release = is_kernel && may_release_registers(config, program);
    solver.solve(listing, entry, |state, entries, index| {
        let entry = &mut entries[index];
        entry.wait = Wait::NONE;
        if entry.asked != Wait::NONE || entry.touched & state.signature != 0 || entry.is_return() {
            entry.wait = state.with_arrived(state.needed_by(counting, entry));
            state.retire(entry.wait);
        }
        state.clock += i64::from(match entry.pipeline {
            Pipeline::Matrix { passes, .. } => u16::from(passes) * timing.matrix_pass,
            _ => timing.vector.issue,
        });
        if !entry.pipeline.is_vector_alu() {
            entry.releases_registers = may_release
                && (entry.inst.op, entry.role) == (Op::SEndpgm, Role::Plain)
                && state.busy >> Counter::Store as u8 & 1 == 1
                && state.loads.is_empty();
            state.issue(counting, entry);
        }
    });
}

impl InFlight {
    fn needed_by(&self, counting: &Counting, entry: &Entry) -> Wait {
        let mut wait = if entry.is_return() { entry.asked.and(counting.across_calls) } else { entry.asked };
        for load in &self.loads {
            // A load from memory may overwrite the result of one that must complete before it. LLVM waits for LDS.
            let follows = counting.has_ordered_results
                && load.in_order
                && (load.counter, entry.pipeline) == (Counter::Load, Pipeline::VectorMemory)
                && !load.samples
                && !counting.samples(entry);
            if load.span.overlaps_any(&entry.reads) || !follows && load.span.overlaps_any(&entry.writes) {
                wait.require(load.counter, load.count);
            }
        }
        Wait(std::array::from_fn(|counter| if self.busy >> counter & 1 == 1 { wait.0[counter] } else { Wait::ANY }))
    }

    fn with_arrived(&self, mut wait: Wait) -> Wait {
        for load in self.loads.iter().filter(|load| load.in_order && load.due <= self.clock) {
            if wait.0[load.counter as usize] != Wait::ANY {
                wait.require(load.counter, load.count);
            }
        }
        wait
    }

    fn retire(&mut self, wait: Wait) {
        if wait == Wait::NONE {
            return;
        }
        self.loads.retain(|load| load.count < wait.0[load.counter as usize]);
        self.signature = self.loads.iter().fold(0, |all, load| all | load.span.signature());
        for (counter, count) in wait.0.into_iter().enumerate() {
            self.busy &= !(u8::from(count == 0) << counter);
        }
    }

    /// Each asynchronous load is a mark older. The oldest are kept as one, by the latest of them.
    fn mark(&mut self) {
        let oldest = Span { start: Span::ASYNC.end - 1, ..Span::ASYNC };
        for load in self.loads.iter_mut().filter(|load| load.span.overlaps(Span::ASYNC) && load.span != oldest) {
            load.span = Span { start: load.span.end, end: load.span.end + 1 };
            self.signature |= load.span.signature();
        }
        let mut latest = self.loads.iter().filter(|load| load.span == oldest).map(|load| load.count).min();
        self.loads.retain(|load| load.span != oldest || latest.take_if(|count| *count == load.count).is_some());
    }

    fn issue(&mut self, counting: &Counting, entry: &Entry) {
        let &Counting { isa, timing, stores, scalars, largest: Wait(largest), .. } = counting;
        let span = entry.writes[0];
        // Twice the latency leaves room for other waves, and for the loads to queue.
        let delay = if entry.pipeline == Pipeline::Lds { timing.lds } else { timing.vector_memory };
        let due = self.clock + 2 * i64::from(delay.result);
        let samples = counting.samples(entry);
        let mut raise = |counter: Counter, in_order: bool| {
            self.busy |= 1 << counter as u8;
            if in_order {
                for load in self.loads.iter_mut().filter(|load| load.in_order && load.counter == counter) {
                    load.count = (load.count + 1).min(largest[counter as usize]);
                }
            }
            // Which parts of LDS its own loads fill, and when it needs them, only the program knows.
            if span != Span::NONE && (span, entry.role) != (Span::LDS, Role::Verbatim) {
                let load = Load { span, counter, in_order, samples, count: 0, due };
                self.loads.retain(|known| !known.is_like(&load));
                self.loads.push(load);
                self.signature |= span.signature();
            }
        };
        let memory = if span == Span::NONE { stores } else { Counter::Load };
        match (entry.pipeline, entry.inst.op) {
            // Later loads are ordered after these by the hardware, so nothing waits for them.
            (_, Op::BufferGl0Inv | Op::BufferGl1Inv | Op::GlobalInv) => {}
            (Pipeline::VectorMemory, op) => {
                // Cache controls are not known to keep a place in the order.
                let moves_data = Traits::LOAD | Traits::STORE | Traits::ATOMIC;
                let is_control = isa.row(op).is_none_or(|row| !row.traits.intersects(moves_data));
                raise(if samples { Counter::Sample.on(isa) } else { memory }, !is_control);
            }
            (Pipeline::Flat, _) => {
                raise(memory, false);
                raise(Counter::Lds, false);
            }
            (Pipeline::Lds, op) => raise(Counter::Lds, op != Op::DsNop),
            (Pipeline::ScalarMemory, _)
            | (_, Op::SSendmsg | Op::SSendmsghalt | Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64 | Op::SGetBarrierState) => {
                raise(scalars, false);
            }
            _ if span == Span::ASYNC => self.mark(),
            _ if entry.is_call() => {
                self.retire(counting.across_calls);
                self.busy |= 1 << Counter::Store as u8;
            }
            _ if entry.role == Role::Verbatim => self.retire(Wait::of(isa, &entry.inst).unwrap_or(Wait::NONE)),
            _ => {}
        }
    }
}

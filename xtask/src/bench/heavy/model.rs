//! Times the trips of one wave through a loop. It issues in order, and has its compute unit to itself.

use super::code::Instruction;
use super::timing::{Cost, Timing};
use std::ops::Range;
use warplow_amdgpu_isa::{Format, Implicit, Inst, MatrixUnit, Op, Operand, Pipeline, Row, Traits, Type, Waitcnt};

/// What an instruction waited for last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stall {
    Operand,
    VectorPipe,
    TranscendentalPipe,
    MatrixPipe,
    Vmcnt,
    Lgkmcnt,
    Kmcnt,
    Vscnt,
    Nop,
    Jump,
}

/// When an instruction issued, from the start of its trip, and how long after it could have.
#[derive(Clone, Copy)]
pub struct Issue {
    pub cycle: u64,
    pub stall: Option<(Stall, u64)>,
}

pub struct Trip {
    /// The mean, in the steady state.
    pub cycles: f64,
    /// Those of the last trip.
    pub issues: Vec<Issue>,
}

/// Loads may be in flight over several trips, and a short loop may settle into a rhythm of several.
const WARM_UP: u32 = 4;
const TIMED: u32 = 12;

/// `order` has the indices of one trip's instructions.
pub fn steady_state(timing: &Timing, code: &[Instruction], order: &[usize]) -> Trip {
    let mut wave = Wave::new(timing);
    let (mut start, mut issues) = (0, Vec::new());
    for trip in 0..WARM_UP + TIMED {
        let origin = wave.now;
        if trip == WARM_UP {
            start = origin;
        }
        let nexts = order.iter().cycle().skip(1);
        let issue = |(&index, &next): (&usize, &usize)| {
            let issue = wave.issue(&code[index], next != index + 1);
            Issue { cycle: issue.cycle - origin, ..issue }
        };
        issues = order.iter().zip(nexts).map(issue).collect();
    }
    Trip { cycles: (wave.now - start) as f64 / f64::from(TIMED), issues }
}

/// When the operations that a counter counts complete.
#[derive(Default)]
struct Counter(Vec<u64>);

impl Counter {
    /// When no more than `count` are outstanding.
    fn down_to(&mut self, count: u8) -> u64 {
        self.0.sort_unstable();
        self.0.drain(..self.0.len().saturating_sub(count.into())).max().unwrap_or(0)
    }
}

/// A memory pipe. It queues its operations, and returns them in order.
#[derive(Default)]
struct Queue {
    free: u64,
    last_return: u64,
}

impl Queue {
    fn push(&mut self, now: u64, cost: Cost) -> u64 {
        self.free = self.free.max(now) + cost.busy;
        self.last_return = self.last_return.max(self.free + cost.latency);
        self.last_return
    }
}

struct Wave<'a> {
    timing: &'a Timing,
    /// The earliest that the next instruction can issue, and what has put that off last.
    now: u64,
    cause: Stall,
    /// When each register's ALU result can be read, by operand number. Loads are waited for by the counters.
    ready: Vec<u64>,
    vector_free: u64,
    transcendental_free: u64,
    matrix_free: u64,
    /// When all the vector ALU's results are there, all those in SGPRs, and all the scalar ALU's.
    done: [u64; 3],
    lds: Queue,
    memory: Queue,
    vmcnt: Counter,
    lgkmcnt: Counter,
    kmcnt: Counter,
    vscnt: Counter,
}

impl<'a> Wave<'a> {
    fn new(timing: &'a Timing) -> Self {
        Self {
            timing,
            now: 0,
            cause: Stall::Operand,
            ready: vec![0; 1024],
            vector_free: 0,
            transcendental_free: 0,
            matrix_free: 0,
            done: [0; 3],
            lds: Queue::default(),
            memory: Queue::default(),
            vmcnt: Counter::default(),
            lgkmcnt: Counter::default(),
            kmcnt: Counter::default(),
            vscnt: Counter::default(),
        }
    }

    fn wait(&mut self, until: u64, cause: Stall) {
        if until > self.now {
            (self.now, self.cause) = (until, cause);
        }
    }

    fn issue(&mut self, instruction: &Instruction, jumps: bool) -> Issue {
        let (timing, earliest) = (self.timing, self.now);
        let (inst, row) = (&instruction.bundle.first, instruction.row);
        let second = instruction.bundle.second.as_ref().and_then(|inst| Some((inst, timing.isa.row(inst.op)?)));
        let halves = || [(inst, row)].into_iter().chain(second);
        let operands = halves().flat_map(|(inst, row)| reads(inst, row)).flatten().map(|code| self.ready[code]);
        self.wait(operands.max().unwrap_or(0), Stall::Operand);
        let latency = match row.pipeline {
            Pipeline::Scalar => self.scalar(inst, row, jumps),
            pipeline if pipeline.is_vector_alu() => self.vector(inst, row),
            _ => self.access(inst, row),
        };
        for registers in halves().flat_map(|(inst, row)| writes(inst, row)) {
            if !registers.is_empty() && registers.end <= Operand::M0.code().into() {
                let done = &mut self.done[if row.pipeline == Pipeline::Scalar { 2 } else { 1 }];
                *done = (self.now + latency).max(*done);
            }
            self.ready[registers].fill(self.now + latency);
        }
        let issue =
            Issue { cycle: self.now, stall: (self.now > earliest).then_some((self.cause, self.now - earliest)) };
        self.now += if inst.op == Op::SDelayAlu { 0 } else { timing.issue };
        issue
    }

    fn wait_for_counts(&mut self, counts: Waitcnt) {
        let (vm, lgkm) = (self.vmcnt.down_to(counts.vm), self.lgkmcnt.down_to(counts.lgkm));
        self.wait(vm, Stall::Vmcnt);
        self.wait(lgkm, Stall::Lgkmcnt);
    }

    fn wait_for_scalar_loads(&mut self, count: u8) {
        let until = self.kmcnt.down_to(count);
        self.wait(until, Stall::Kmcnt);
    }

    fn wait_for_stores(&mut self, count: u8) {
        let until = self.vscnt.down_to(count);
        self.wait(until, Stall::Vscnt);
    }

    /// This and the next two wait until the instruction can issue, and give the latency of its ALU results.
    fn scalar(&mut self, inst: &Inst, row: &Row, jumps: bool) -> u64 {
        let (timing, none) = (self.timing, Waitcnt::none(self.timing.isa));
        let (low, high) = (inst.imm as u8, (inst.imm >> 8) as u8);
        match inst.op {
            Op::SNop => self.wait(self.now + timing.issue * (inst.imm as u64 & 15), Stall::Nop),
            Op::SWaitcnt => self.wait_for_counts(Waitcnt::from_imm(timing.isa, inst.imm)),
            Op::SWaitLoadcnt => self.wait_for_counts(Waitcnt { vm: low, ..none }),
            Op::SWaitDscnt => self.wait_for_counts(Waitcnt { lgkm: low, ..none }),
            Op::SWaitLoadcntDscnt => self.wait_for_counts(Waitcnt { vm: high, lgkm: low, ..none }),
            Op::SWaitKmcnt => self.wait_for_scalar_loads(low),
            Op::SWaitcntVscnt | Op::SWaitStorecnt => self.wait_for_stores(low),
            Op::SWaitStorecntDscnt => {
                self.wait_for_stores(high);
                self.wait_for_counts(Waitcnt { lgkm: low, ..none });
            }
            Op::SWaitcntDepctr => {
                // `va_vdst`; `va_sdst` and `va_vcc`, which are taken as one; and `sa_sdst`.
                let [vectors, masks, scalars] = self.done;
                for (field, done) in [(15 << 12, vectors), (7 << 9, masks), (2, masks), (1, scalars)] {
                    self.wait(if inst.imm & field == 0 { done } else { 0 }, Stall::Operand);
                }
            }
            // A function starts by waiting for everything. Its body is not timed.
            Op::SSwappcB64 => {
                self.wait_for_counts(Waitcnt { vm: 0, exp: 0, lgkm: 0 });
                self.wait_for_scalar_loads(0);
                self.wait(self.now + 2 * timing.jump, Stall::Jump);
            }
            op if jumps || matches!(op, Op::SBarrier | Op::SBarrierWait) => {
                self.wait(self.now + timing.jump, Stall::Jump)
            }
            _ => {}
        }
        // The scalar unit's floats take twice as long as its integers.
        timing.scalar.latency << u32::from(matches!(row.dst[0].ty, Type::F16 | Type::F32))
    }

    fn vector(&mut self, inst: &Inst, row: &Row) -> u64 {
        let timing = self.timing;
        let is_double = row.src[0].ty == Type::F64 || row.dst[0].ty == Type::F64;
        let multiplies =
            matches!(inst.op, Op::VMulLoU32 | Op::VMulHiU32 | Op::VMulHiI32 | Op::VMadU64U32 | Op::VMadI64I32);
        self.wait(self.vector_free, Stall::VectorPipe);
        let (busy, latency) = match row.pipeline_of(inst) {
            Pipeline::Matrix { unit, passes } => {
                let cycles = timing.matrix_cycles(inst.op, passes);
                self.wait(self.matrix_free, Stall::MatrixPipe);
                self.matrix_free = self.now + cycles;
                // The wider products use the vector unit's multipliers.
                (if timing.has_matrix_pipe && unit == MatrixUnit::Xdl { timing.issue } else { cycles }, cycles)
            }
            Pipeline::Transcendental if timing.has_transcendental_pipe && !is_double => {
                self.wait(self.transcendental_free, Stall::TranscendentalPipe);
                self.transcendental_free = self.now + timing.transcendental.busy;
                (timing.issue, timing.transcendental.latency)
            }
            pipeline => {
                // Packed arithmetic and dot products cannot run beside a matrix product.
                if pipeline == Pipeline::Dot || inst.op.name().starts_with("v_pk_") {
                    self.wait(self.matrix_free, Stall::MatrixPipe);
                }
                let cost = match pipeline {
                    Pipeline::Transcendental if !timing.has_transcendental_pipe => timing.transcendental,
                    _ if is_double => timing.double,
                    _ if multiplies => timing.multiply,
                    _ => timing.vector,
                };
                (cost.busy, cost.latency)
            }
        };
        self.vector_free = self.now + busy;
        self.done[0] = self.done[0].max(self.now + latency);
        latency
    }

    fn access(&mut self, inst: &Inst, row: &Row) -> u64 {
        let timing = self.timing;
        // A full counter holds the wave up.
        let most = Waitcnt::none(timing.isa);
        let is_vector = row.pipeline.is_vector_memory();
        self.wait_for_counts(Waitcnt {
            vm: most.vm - u8::from(is_vector),
            lgkm: most.lgkm - u8::from(!is_vector),
            ..most
        });

        let bytes = |dwords: u8| u64::from(dwords) * 4 * u64::from(timing.isa.wave_size());
        // A load into LDS may have no registers to tell its size.
        let into_lds = [("_b128", 4), ("_b96", 3), ("", 1)].into_iter().find(|size| inst.op.name().ends_with(size.0));
        let into_lds = into_lds.filter(|_| inst.op.name().contains("_lds_")).map_or(0, |size| size.1);
        let (loaded, stored) = (bytes(row.dst_dwords(inst, 0).max(into_lds)), bytes(row.src_dwords(inst, Inst::DATA)));
        match row.pipeline {
            Pipeline::ScalarMemory if timing.has_scalar_counter => self.kmcnt.0.push(self.now + timing.scalar_memory),
            Pipeline::ScalarMemory => self.lgkmcnt.0.push(self.now + timing.scalar_memory),
            Pipeline::Lds => {
                let busy = (loaded + 2 * (stored + bytes(row.src[Inst::BASE].dwords))) / timing.lds_bandwidth;
                self.lgkmcnt.0.push(self.lds.push(self.now, Cost { busy, latency: timing.lds }));
            }
            pipeline => {
                let latency = if row.format == Format::Scratch { timing.scratch } else { timing.memory };
                let cost = Cost { busy: (loaded + stored) / timing.memory_bandwidth, latency };
                if timing.has_store_counter && stored != 0 && inst.dst[0] == Operand::NONE {
                    self.memory.free = self.memory.free.max(self.now) + cost.busy;
                    self.vscnt.0.push(self.memory.free + latency);
                } else {
                    self.vmcnt.0.push(self.memory.push(self.now, cost));
                }
                if pipeline == Pipeline::Flat {
                    self.lgkmcnt.0.push(self.now + timing.lds);
                }
            }
        }
        0
    }
}

/// The numbers of an operand's registers, if it is any.
fn registers(first: Operand, dwords: u8) -> Range<usize> {
    let is_register = first.is_vector() || first == Operand::SCC || first.is_sgpr() && first != Operand::NULL;
    let start = usize::from(first.code());
    if is_register { start..start + usize::from(dwords) } else { 0..0 }
}

fn unnamed(set: Implicit) -> impl Iterator<Item = Range<usize>> {
    let all = [(Implicit::SCC, Operand::SCC), (Implicit::VCC, Operand::VCC), (Implicit::EXEC, Operand::EXEC)];
    all.into_iter().filter(move |(flag, _)| set.contains(*flag)).map(|(_, register)| registers(register, 1))
}

fn reads(inst: &Inst, row: &Row) -> impl Iterator<Item = Range<usize>> {
    let added_to = if row.is_scaled() {
        Some(inst.accumulator())
    } else {
        row.traits.contains(Traits::TIED).then_some(inst.dst[0])
    };
    let tied = added_to.map(|first| registers(first, row.dst[0].dwords));
    let mask = if row.pipeline == Pipeline::Scalar { Implicit::empty() } else { Implicit::EXEC };
    let named = (0..4).map(|index| registers(inst.src[index], row.src_dwords(inst, index)));
    named.chain(tied).chain(unnamed(row.reads | mask))
}

fn writes(inst: &Inst, row: &Row) -> impl Iterator<Item = Range<usize>> {
    (0..2).map(|index| registers(inst.dst[index], row.dst_dwords(inst, index))).chain(unnamed(row.writes))
}

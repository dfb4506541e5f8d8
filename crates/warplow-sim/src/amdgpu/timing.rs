//! A simple latency model, for comparing two schedules of one kernel. docs/guide/running.md describes it.
//!
//! A wave issues in order and has its SIMD to itself. The figures are round estimates, not measurements.

use warplow_amdgpu_isa::{Op, Type};

use super::program::{Pipeline, RegisterRange, Step};
use crate::amdgpu::processor::Processor;

/// Cycles before the next instruction can issue, and before the result can be used.
#[derive(Clone, Copy)]
struct Cost(u64, u64);

pub(super) struct Model {
    scalar: Cost,
    vector: Cost,
    /// 32-bit integer multiplication.
    multiply: Cost,
    transcendental: Cost,
    double: Cost,
    scalar_memory: Cost,
    /// For these two, the issue cycles are for each dword of data.
    lds: Cost,
    vector_memory: Cost,
    taken_branch: u64,
}

pub(super) const CDNA: Model = Model {
    scalar: Cost(4, 4),
    vector: Cost(4, 4),
    multiply: Cost(16, 16),
    transcendental: Cost(16, 16),
    double: Cost(4, 8),
    scalar_memory: Cost(4, 100),
    lds: Cost(4, 64),
    vector_memory: Cost(4, 400),
    taken_branch: 16,
};

pub(super) const RDNA: Model = Model {
    scalar: Cost(1, 2),
    vector: Cost(1, 5),
    multiply: Cost(4, 8),
    transcendental: Cost(4, 10),
    double: Cost(32, 38),
    scalar_memory: Cost(1, 50),
    lds: Cost(1, 32),
    vector_memory: Cost(1, 320),
    taken_branch: 8,
};

pub(super) struct Clock {
    pub now: u64,
    /// When the latest instruction completes.
    pub completion: u64,
    /// When the matrix unit is free.
    matrix_free: u64,
    /// When each register's ALU result is ready, by operand number. Loads are waited for with `s_waitcnt`.
    ready: Vec<u64>,
}

impl Default for Clock {
    fn default() -> Self {
        Clock { now: 0, completion: 0, matrix_free: 0, ready: vec![0; 768] }
    }
}

impl Clock {
    /// Whether an ALU has yet to finish a result for these registers.
    pub fn is_in_pipeline(&self, span: RegisterRange) -> bool {
        self.ready[span.codes()].iter().any(|&ready| ready > self.now)
    }

    #[inline]
    pub fn issue(&mut self, cpu: &Processor, step: &Step) {
        let model = cpu.timing;
        let per_dword = |Cost(issue, latency)| {
            Cost(issue * u64::from(step.result().dwords.max(step.source(1).dwords).max(1)), latency)
        };
        let mut start = step
            .reads
            .iter()
            .flat_map(|span| &self.ready[span.codes()])
            .fold(self.now, |start, ready| start.max(*ready));
        let Cost(issue, latency) = match (step.unit, step.inst.op) {
            (_, Op::SNop) => Cost(model.scalar.0 * (1 + (step.inst.imm as u64 & 15)), 0),
            (_, Op::SDelayAlu) => Cost(0, 0),
            (_, Op::SSleep) => Cost(64 * (step.inst.imm as u64 & 127), 0),
            (_, Op::VMulLoU32 | Op::VMulHiU32 | Op::VMulHiI32 | Op::VMadU64U32 | Op::VMadI64I32) => model.multiply,
            (Pipeline::Scalar, _) => model.scalar,
            (Pipeline::ScalarMemory, _) => model.scalar_memory,
            (Pipeline::Lds, _) => per_dword(model.lds),
            (Pipeline::VectorMemory, _) => per_dword(model.vector_memory),
            (Pipeline::Matrix(shape), _) => {
                start = start.max(self.matrix_free);
                self.matrix_free = start + shape.cycles();
                Cost(model.vector.0, shape.cycles())
            }
            (Pipeline::Transcendental, _)
                if step.row.dst[0].ty != Type::F64 || model.double.0 < model.transcendental.0 =>
            {
                model.transcendental
            }
            _ if step.row.src[0].ty == Type::F64 || step.row.dst[0].ty == Type::F64 => model.double,
            _ => model.vector,
        };
        let second_half =
            if cpu.runs_in_halves() && step.unit != Pipeline::Scalar && step.unit != Pipeline::ScalarMemory {
                issue
            } else {
                0
            };
        let (issue, latency) = (issue + second_half, latency + second_half);
        (self.now, self.completion) = (start + issue, start + latency);
        if !step.unit.is_memory() {
            step.writes.iter().for_each(|span| self.ready[span.codes()].fill(start + latency));
        }
    }

    pub fn jump(&mut self, cpu: &Processor) {
        self.now += cpu.timing.taken_branch;
    }

    pub fn wait_until(&mut self, time: u64) {
        self.now = self.now.max(time);
    }
}

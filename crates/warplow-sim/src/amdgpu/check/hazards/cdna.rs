//! CDNA's wait states, from its manuals (chapters 4 and 7). Where the manual and LLVM differ, the rule is the strictest
//! that `llc`'s output meets.

use std::rc::Rc;

use warplow_amdgpu_isa::{Extension, Format, Inst, Op, Operand, Select, Traits};

use super::Hazards;
use crate::amdgpu::execute::{Pipe, Shape};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};

fn is_double_product(step: &Step) -> bool {
    matches!(step.unit, Pipeline::Matrix(shape) if shape.pipe() == Pipe::Double)
}

impl Hazards {
    /// The age of the oldest instruction, and whether the latest is a product of doubles.
    pub(super) fn cdna_trace(&self, source: &Step, age: u64) -> Option<(u64, usize)> {
        (age < reach(source)).then_some((age, self.follows_double_product().into()))
    }

    fn follows_double_product(&self) -> bool {
        self.recent.back().is_some_and(|(last, since)| *since == self.time && is_double_product(last))
    }

    pub(super) fn check_cdna(&mut self, cpu: &Processor, step: &Rc<Step>) -> Result<(), String> {
        let time = self.time;
        self.recent.retain(|(first, since)| time - since < reach(first));
        // CDNA2 stalls memory instructions for fresh results, except just after a product of doubles.
        let skips_stall =
            cpu.architecture == Architecture::Cdna2 && step.unit.is_memory() && self.follows_double_product();
        for (first, since) in &self.recent {
            let mut need = wait_states(cpu, first, step);
            let is_fresh = first.result().first.is_vector() && first.result().overlaps_any(&step.reads);
            need.add(
                skips_stall && is_fresh && first.unit.is_vector_alu(),
                2,
                "memory reading a fresh result past an f64 MFMA",
            );
            let Need(states, reason) = need;
            if time - since < states {
                let (first, given) = (cpu.isa.print(&first.inst.into()), time - since);
                return Err(format!(
                    "missing wait states: {reason} needs {states}, but there are {given} since `{first}`"
                ));
            }
        }
        self.time += if step.inst.op == Op::SNop { 1 + (step.inst.imm as u64 & 15) } else { 1 };
        if reach(step) > 0 {
            self.recent.push_back((step.clone(), self.time));
        }
        Ok(())
    }
}

/// The most wait states that anything can need after `step`.
#[inline]
fn reach(step: &Step) -> u64 {
    match step.unit {
        Pipeline::Matrix(_) => 20,
        Pipeline::Dot => 3,
        Pipeline::Vector | Pipeline::Transcendental => {
            if step.writes.iter().any(|span| span.first.is_sgpr()) {
                5
            } else {
                2
            }
        }
        Pipeline::VectorMemory if step.source(Inst::DATA).dwords > 2 => 2,
        Pipeline::Scalar if sets_register(step) => 2,
        Pipeline::Scalar => RegisterRange::M0.overlaps_any(&step.writes).into(),
        _ => 0,
    }
}

fn sets_register(step: &Step) -> bool {
    matches!(step.inst.op, Op::SSetregB32 | Op::SSetregImm32B32)
}

fn swaps_lanes(op: Op) -> bool {
    matches!(op, Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32)
}

/// A number of wait states, and what needs them.
struct Need(u64, &'static str);

impl Need {
    #[inline]
    fn add(&mut self, applies: bool, states: u64, reason: &'static str) {
        if applies && states > self.0 {
            *self = Need(states, reason);
        }
    }
}

/// The wait states that must come between two instructions. `reach(first)` is not zero.
fn wait_states(cpu: &Processor, first: &Step, second: &Step) -> Need {
    let mut need = Need(0, "");
    // From CDNA3 on, vector instructions overlap in the pipeline, and several interlocks are gone.
    let (op, overlapping) = (second.inst.op, cpu.architecture != Architecture::Cdna2);
    match first.unit {
        Pipeline::Scalar if sets_register(first) => {
            let same = (sets_register(second) || op == Op::SGetregB32) && (first.inst.imm ^ second.inst.imm) & 63 == 0;
            need.add(same, 2, "using a hardware register after s_setreg");
        }
        Pipeline::Scalar => {
            let implicit = matches!(
                op,
                Op::SSendmsg
                    | Op::SMovrelsB32
                    | Op::SMovrelsB64
                    | Op::SMovreldB32
                    | Op::SMovreldB64
                    | Op::DsLoadAddtidB32
                    | Op::DsStoreAddtidB32
            );
            let to_lds =
                second.unit == Pipeline::VectorMemory && second.has(Traits::LOAD) && second.result().dwords == 0;
            need.add(implicit || to_lds, 1, "using m0 after a scalar write");
        }
        Pipeline::VectorMemory => {
            // What such a store does need is an erratum.
            let exempt = first.row.format == Format::Mubuf && first.inst.src[Inst::OFFSET].is_sgpr();
            let overwrites = second.unit.is_vector_alu() && first.source(Inst::DATA).overlaps_any(&second.writes);
            need.add(
                overwrites && !exempt,
                1 + u64::from(overlapping),
                "overwriting the data of a store wider than 64 bits",
            );
        }
        Pipeline::Matrix(shape) => after_matrix(cpu, first, shape, second, &mut need),
        _ if second.unit == Pipeline::Scalar => {}
        _ => {
            for &written in &first.writes {
                if written.first.is_sgpr() {
                    after_scalar_result(overlapping, written, second, &mut need);
                } else if written.overlaps_any(&second.reads) || written.overlaps_any(&second.writes) {
                    after_vector_result(overlapping, first, written, second, &mut need);
                }
            }
        }
    }
    need
}

/// After a vector ALU instruction wrote the scalar registers `written`.
fn after_scalar_result(overlapping: bool, written: RegisterRange, second: &Step, need: &mut Need) {
    let (op, read) = (second.inst.op, written.overlaps_any(&second.reads));
    need.add(
        read && second.unit == Pipeline::VectorMemory,
        5,
        "vector memory reading an SGPR that a vector instruction wrote",
    );
    if !second.unit.is_vector_alu() {
        return;
    }
    let (vcc, exec) = (written.overlaps(RegisterRange::VCC), written.overlaps(RegisterRange::EXEC));
    let selects_lane = matches!(op, Op::VReadlaneB32 | Op::VWritelaneB32);
    let tests_zero = second.inst.src.iter().any(|source| matches!(*source, Operand::VCCZ | Operand::EXECZ));
    need.add(overlapping && read, 2, "reading an SGPR that a vector instruction wrote");
    need.add((vcc || exec) && tests_zero, 5, "reading vccz or execz after a vector write");
    need.add(selects_lane && written.overlaps(second.source(1)), 4, "a lane number that a vector instruction wrote");
    need.add(vcc && matches!(op, Op::VDivFmasF32 | Op::VDivFmasF64), 4, "v_div_fmas after a vector write of vcc");
    need.add(exec && swaps_lanes(op), 4, "a lane swap after a vector write of exec");
    need.add(exec && second.inst.extension.is_dpp(), 5, "DPP after a vector write of exec");
    need.add(
        overlapping && exec && (selects_lane || op == Op::VReadfirstlaneB32),
        4,
        "a lane access after a vector write of exec",
    );
    need.add(
        exec && matches!(second.unit, Pipeline::Matrix(_)),
        4,
        "a matrix instruction after a vector write of exec",
    );
}

/// After a vector ALU instruction wrote the vector registers `written`, which `second` reads or writes.
fn after_vector_result(overlapping: bool, first: &Step, written: RegisterRange, second: &Step, need: &mut Need) {
    let (op, read, alu) = (second.inst.op, written.overlaps_any(&second.reads), second.unit.is_vector_alu());
    let partial = match first.inst.extension {
        Extension::Sdwa { dst, .. } => dst != Select::Dword,
        _ => {
            first.inst.op_sel & Inst::DST_HIGH != 0
                || first.inst.op.name().starts_with("v_cvt_s") && first.inst.op_sel & 4 != 0
        }
    };
    let reads_lane = matches!(op, Op::VReadlaneB32 | Op::VReadfirstlaneB32);
    need.add(overlapping && alu && partial, 1, "using a register after a write to a selected part of it");
    need.add(overlapping && read && reads_lane, 1, "reading a lane of a fresh result");
    need.add(
        overlapping && read && alu && first.unit == Pipeline::Transcendental && second.unit != Pipeline::Transcendental,
        1,
        "reading a transcendental result",
    );
    need.add(second.inst.extension.is_dpp(), 2, "DPP on a fresh result");
    need.add(read && swaps_lanes(op), 2, "a lane swap of a fresh result");
    need.add(read && matches!(second.unit, Pipeline::Matrix(_)), 2, "a matrix instruction reading a fresh result");
    // Only the same dot product can chain, through its accumulator.
    let chains = op == first.inst.op && !written.overlaps_any(&[second.source(0), second.source(1)]);
    need.add(first.unit == Pipeline::Dot && !chains, 3, "using a dot product's result");
}

fn after_matrix(cpu: &Processor, first: &Step, shape: Shape, second: &Step, need: &mut Need) {
    let (result, passes) = (first.result(), shape.cycles() / 4);
    let is_cdna2 = cpu.architecture == Architecture::Cdna2;
    // CDNA2 has one pipe for all but doubles.
    let pipe_of = |shape: Shape| if is_cdna2 && shape.pipe() == Pipe::Single { Pipe::Narrow } else { shape.pipe() };
    // Until the result is in its registers for the ALU and for memory, and until it can be an overlapping accumulator.
    let (settled, stored, forwarded) = match pipe_of(shape) {
        Pipe::Narrow if is_cdna2 => (passes + 3, passes + 3, passes + u64::from(is_double_product(second))),
        Pipe::Narrow if cpu.architecture == Architecture::Cdna3 => (passes + 3, passes + 3, passes + 1),
        Pipe::Narrow if passes == 2 => {
            (5, 5, 3 + u64::from(matches!(second.unit, Pipeline::Matrix(next) if next.pipe() == Pipe::Narrow)))
        }
        Pipe::Narrow => (passes + 4, passes + 4, passes + 2),
        Pipe::Single => (passes + 2, passes + 2, passes),
        Pipe::Double if passes == 4 => (6, 9, 4),
        Pipe::Double if passes == 8 => (11, 18, 9),
        Pipe::Double => (19, 18, 17),
    };
    if let Pipeline::Matrix(next) = second.unit {
        need.add(second.multiplies(result), settled, "a matrix result as matrix A or B");
        if result == second.accumulator() {
            need.add(passes == 2 && !is_cdna2, 2, "accumulating into a 2-pass matrix result");
            need.add(
                shape.pipe() == Pipe::Double && passes == 4 && next == shape,
                4,
                "accumulating into a 4x4 f64 matrix result",
            );
        } else {
            let exempt = pipe_of(shape) != Pipe::Narrow && pipe_of(next) == Pipe::Narrow;
            need.add(
                result.overlaps(second.accumulator()) && !exempt,
                forwarded,
                "an accumulator that overlaps a matrix result",
            );
        }
        return;
    }
    need.add(
        result.overlaps_any(&second.reads),
        if second.unit.is_memory() { stored } else { settled },
        "reading a matrix result",
    );
    need.add(result.overlaps_any(&second.writes), settled, "overwriting a matrix result");
    let overwrites_accumulator = pipe_of(shape) == Pipe::Narrow && first.accumulator().overlaps_any(&second.writes);
    need.add(overwrites_accumulator, passes - 1, "overwriting the accumulator that a matrix instruction reads");
}

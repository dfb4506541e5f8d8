//! Writes to SGPRs that hardware loses track of, because the vector ALU has read those registers before.
//!
//! On RDNA4 any read does that, to the aligned pair and for good (its manual, 5.7). In RDNA3's waves of 64 a read as a
//! lane mask does, until the next write. Time cures neither: the next read needs `s_waitcnt_depctr`.

use warplow_amdgpu_isa::{Format, Op, Operand};

use crate::amdgpu::check::errata::{MASK_WRITE, SGPR_READ};
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};

/// A bit for each SGPR below M0.
type Set = u128;

const ALL: Set = (1 << Operand::M0.code()) - 1;
const VCC: Set = 3 << Operand::VCC.code();
const EVEN: Set = Set::MAX / 3;

fn set(spans: impl IntoIterator<Item = RegisterRange>) -> Set {
    let scalars = spans.into_iter().filter(|span| span.first.is_sgpr());
    scalars.fold(0, |set, span| set | ((1 << span.dwords) - 1) << span.first.code()) & ALL
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(in crate::amdgpu) struct ScalarWrites {
    /// A write to one of these is at risk.
    exposed: Set,
    /// Such writes that nothing has waited for, by their ALU.
    by_scalar: Set,
    by_vector: Set,
}

impl ScalarWrites {
    pub fn matter_on(cpu: &Processor) -> bool {
        SGPR_READ.affects(cpu) || MASK_WRITE.affects(cpu)
    }

    /// What a function must assume at its start and after a call. LLVM follows no lane mask that far.
    pub fn after_other_code(cpu: &Processor) -> Self {
        Self { exposed: if SGPR_READ.affects(cpu) { ALL } else { 0 }, ..Self::default() }
    }

    /// What may hold after either of two paths.
    pub fn join(self, other: Self) -> Self {
        Self {
            exposed: self.exposed | other.exposed,
            by_scalar: self.by_scalar | other.by_scalar,
            by_vector: self.by_vector | other.by_vector,
        }
    }

    /// Fails if a write is at risk where a function is left.
    pub fn check_settled(self, cpu: &Processor) -> Result<(), String> {
        self.check_read(cpu, ALL, true)
    }

    fn check_read(self, cpu: &Processor, read: Set, by_vector_alu: bool) -> Result<(), String> {
        let from_vector = if by_vector_alu { read & self.by_vector } else { 0 };
        let (early, counter) = match read & self.by_scalar {
            0 if from_vector == 0 => return Ok(()),
            0 if from_vector & VCC != 0 => (from_vector & VCC, "va_vcc"),
            0 => (from_vector, "va_sdst"),
            early => (early, "sa_sdst"),
        };
        let cause = if SGPR_READ.affects(cpu) { SGPR_READ.cause } else { MASK_WRITE.cause };
        let name = cpu.isa.register_name(Operand::sgpr(early.trailing_zeros() as u8), 1);
        Err(format!("missing wait states: {cause}: {name} needs depctr_{counter}(0)"))
    }

    /// For a processor on which they [matter](Self::matter_on).
    #[inline]
    pub fn check(&mut self, cpu: &Processor, step: &Step) -> Result<(), String> {
        let any_read_exposes = cpu.architecture == Architecture::Rdna4;
        if step.inst.op == Op::SWaitcntDepctr {
            let waited = |field: i32, registers: Set| if step.inst.imm & field == 0 { registers } else { 0 };
            self.by_scalar &= !waited(1, ALL);
            self.by_vector &= !(waited(2, VCC) | waited(7 << 9, !VCC));
            return Ok(());
        }
        if step.unit.is_memory() {
            if !any_read_exposes {
                self.exposed &= !set([step.result()]);
            } else if matches!(step.row.format, Format::Smem | Format::Mubuf) {
                // These wait for every scalar result.
                (self.by_scalar, self.by_vector) = (0, 0);
            }
            return Ok(());
        }
        let (read, is_scalar) = (set(step.reads.iter().copied()), step.unit == Pipeline::Scalar);
        self.check_read(cpu, read, !is_scalar)?;
        if is_scalar {
            // The scalar ALU waits by itself for all that the vector ALU writes to VCC, or to the other registers.
            let waited = [VCC, !VCC].into_iter().filter(|kind| read & kind != 0);
            self.by_vector &= !waited.fold(0, |all, kind| all | kind);
        } else if any_read_exposes {
            self.exposed |= ((read | read >> 1) & EVEN) * 3;
        }
        if matches!(step.inst.op, Op::SSwappcB64 | Op::SSetpcB64) {
            self.exposed &= Self::after_other_code(cpu).exposed;
            return Ok(());
        }
        let written = set(step.writes.iter().copied());
        let at_risk = written & self.exposed;
        (self.by_scalar, self.by_vector) = (self.by_scalar & !at_risk, self.by_vector & !at_risk);
        *if is_scalar { &mut self.by_scalar } else { &mut self.by_vector } |= at_risk;
        if !any_read_exposes {
            // An instruction's own carry out is safe, and leaves its carry in exposed.
            self.exposed = self.exposed & !written | set(step.lane_mask());
        }
        Ok(())
    }
}

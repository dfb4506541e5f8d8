//! What an instruction takes of the wave's time, and of which unit.

use crate::code::{Bank, Code, Instr, Kind};
use crate::processor::{Config, Delay};
use warplow_amdgpu_isa::{Format, Inst, Op, Operand, Pipeline, Traits, Type};

/// Later ones prevail in a bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unit {
    /// The scalar unit, or none.
    Scalar,
    Vector,
    /// Packed arithmetic and dot products, which wait for the matrix unit to finish.
    Packed,
    ScalarMemory,
    Lds,
    Memory,
    Matrix,
}

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub unit: Unit,
    /// It brings a result from LDS or from further away.
    pub is_load: bool,
    /// It is a matrix or dot product.
    pub multiplies: bool,
    pub delay: Delay,
    /// For how long it keeps the matrix unit or a memory pipe.
    pub busy: u16,
}

impl Cost {
    pub const NOTHING: Self =
        Self { unit: Unit::Scalar, is_load: false, multiplies: false, delay: Delay { issue: 0, result: 0 }, busy: 0 };

    pub fn of(config: &Config, code: &Code, instr: &Instr) -> Self {
        let timing = &config.processor.timing;
        let plain = |unit, delay| Self { unit, delay, ..Self::NOTHING };
        let row = match (instr.kind, config.isa().row(instr.inst.op)) {
            (Kind::Machine | Kind::Address(_) | Kind::Lane(_), Some(row)) => row,
            (Kind::Copy, _) if !has_code(code, instr) => return Self::NOTHING,
            (Kind::Copy, _) if code.bank(instr.dst[0]) == Bank::Scalar => return plain(Unit::Scalar, timing.scalar),
            (Kind::Copy, _) => return plain(Unit::Vector, timing.vector),
            _ => return Self::NOTHING,
        };
        let access = |unit, delay, bytes_a_cycle: u16| {
            let words = instr.dst[0].len + instr.src[Inst::DATA].len;
            let busy = 4 * u16::from(words) * config.wave_size() as u16 / bytes_a_cycle;
            Self {
                unit,
                is_load: row.dst[0].is_present() && (instr.dst[0].is_present() || row.traits.contains(Traits::LOAD)),
                delay,
                busy,
                multiplies: false,
            }
        };
        match row.pipeline_of(&instr.inst) {
            // It is on the way to a load into LDS, which nothing else would hurry, since memory order ties the two.
            Pipeline::Scalar if instr.inst.dst[0] == Operand::M0 => {
                Self { is_load: true, ..plain(Unit::Scalar, timing.scalar) }
            }
            Pipeline::Scalar => plain(Unit::Scalar, timing.scalar),
            Pipeline::ScalarMemory => Self { busy: 0, ..access(Unit::ScalarMemory, timing.scalar_memory, 1) },
            Pipeline::Lds => access(Unit::Lds, timing.lds, timing.lds_bytes),
            Pipeline::VectorMemory | Pipeline::Flat => access(Unit::Memory, timing.vector_memory, timing.memory_bytes),
            Pipeline::Matrix { passes, .. } => {
                let busy = timing.matrix_pass * u16::from(passes);
                Self {
                    busy,
                    multiplies: true,
                    ..plain(Unit::Matrix, Delay { result: busy + timing.after_matrix, ..timing.vector })
                }
            }
            Pipeline::Dot if row.format == Format::Vop3p => {
                Self { multiplies: true, ..plain(Unit::Packed, timing.vector) }
            }
            _ if row.dst[0].ty == Type::F64 => plain(Unit::Vector, timing.double),
            Pipeline::Transcendental => plain(Unit::Vector, timing.slow),
            _ if matches!(row.op, Op::VMulLoU32 | Op::VMulHiU32 | Op::VMulHiI32 | Op::VMadU64U32 | Op::VMadI64I32) => {
                plain(Unit::Vector, timing.slow)
            }
            _ if row.format == Format::Vop3p && !row.traits.contains(Traits::MIX) => plain(Unit::Packed, timing.vector),
            _ if instr.dst.iter().any(|&temp| temp.is_present() && code.bank(temp) == Bank::Scalar) => {
                plain(Unit::Vector, timing.to_scalar)
            }
            _ => plain(Unit::Vector, timing.vector),
        }
    }

    /// Of this and then `next`.
    pub fn then(self, next: Self) -> Self {
        let result = self.delay.result.max(self.delay.issue.saturating_add(next.delay.result));
        Self {
            unit: self.unit.max(next.unit),
            is_load: self.is_load || next.is_load,
            multiplies: self.multiplies || next.multiplies,
            delay: Delay { issue: self.delay.issue.saturating_add(next.delay.issue), result },
            busy: self.busy.max(next.busy),
        }
    }
}

/// Before allocation, a copy within a bank is expected to be coalesced.
fn has_code(code: &Code, copy: &Instr) -> bool {
    match copy.as_copy() {
        _ if code.vregs[copy.dst[0].vreg(0)].assigned.is_some() => !code.is_idle_copy(copy),
        Some((to, from)) => code.vregs[to].bank != code.vregs[from].bank,
        None => true,
    }
}

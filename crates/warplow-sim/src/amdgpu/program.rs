//! Decodes instructions as they are reached, and keeps with each what it does and which registers it touches.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warplow_amdgpu_isa::{Bundle, Class, Error, Extension, Format, Inst, Op, Operand, Row, Traits, Unused};

use super::Stop;
use super::check::errata::Erratum;
use super::execute::{Action, Shape};
use super::load::{Image, Kernel};
use super::wave::Wave;
use crate::amdgpu::processor::{Architecture, Processor};
use crate::memory::Memory;

/// MODE's bit that turns on gfx9's VGPR indexing.
pub(super) const INDEXING: u32 = 1 << 27;

/// Consecutive registers.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct RegisterRange {
    pub first: Operand,
    pub dwords: u8,
}

impl RegisterRange {
    pub const VCC: RegisterRange = RegisterRange { first: Operand::VCC, dwords: 2 };
    pub const EXEC: RegisterRange = RegisterRange { first: Operand::EXEC, dwords: 2 };
    pub const M0: RegisterRange = RegisterRange { first: Operand::M0, dwords: 1 };
    /// Listed among the reads only where a barrier may be slow to write it.
    pub const SCC: RegisterRange = RegisterRange { first: Operand::SCC, dwords: 1 };

    /// The span of an operand, which is empty unless it is a register.
    pub fn new(first: Operand, dwords: u8) -> RegisterRange {
        let is_register = first.is_vector() || first.is_sgpr() && first != Operand::NULL;
        if is_register { RegisterRange { first, dwords } } else { RegisterRange { first: Operand::ZERO, dwords: 0 } }
    }

    #[inline]
    pub fn codes(self) -> std::ops::Range<usize> {
        usize::from(self.first.code())..usize::from(self.first.code()) + usize::from(self.dwords)
    }

    #[inline]
    pub fn registers(self) -> impl Iterator<Item = Operand> {
        (0..self.dwords).map(move |index| self.first.plus(index.into()))
    }

    #[inline]
    pub fn overlaps(self, other: RegisterRange) -> bool {
        let (a, b) = (self.codes(), other.codes());
        a.start.max(b.start) < a.end.min(b.end)
    }

    #[inline]
    pub fn overlaps_any(self, others: &[RegisterRange]) -> bool {
        others.iter().any(|other| self.overlaps(*other))
    }
}

/// The hardware that runs an instruction.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pipeline {
    Scalar,
    Vector,
    Transcendental,
    Dot,
    Matrix(Shape),
    ScalarMemory,
    Lds,
    VectorMemory,
}

impl Pipeline {
    fn of(cpu: &Processor, row: &Row, inst: &Inst) -> Pipeline {
        let name = row.op.name();
        let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
        match row.format {
            format if format.is_scalar_alu() => Pipeline::Scalar,
            format if format.is_vector_memory() => Pipeline::VectorMemory,
            Format::Smem => Pipeline::ScalarMemory,
            Format::Ds => Pipeline::Lds,
            _ if starts(&["v_s_", "v_exp_", "v_log_", "v_rcp_", "v_rsq_", "v_sqrt_", "v_sin_", "v_cos_"]) => {
                Pipeline::Transcendental
            }
            _ if starts(&["v_dot"]) => Pipeline::Dot,
            _ => Shape::of(cpu, inst).map_or(Pipeline::Vector, Pipeline::Matrix),
        }
    }

    pub fn is_vector_alu(self) -> bool {
        matches!(self, Pipeline::Vector | Pipeline::Transcendental | Pipeline::Dot | Pipeline::Matrix(_))
    }

    pub fn is_memory(self) -> bool {
        matches!(self, Pipeline::ScalarMemory | Pipeline::Lds | Pipeline::VectorMemory)
    }
}

/// An instruction, ready to run.
pub(super) struct Step {
    pub inst: Inst,
    pub row: &'static Row,
    pub action: Action,
    pub unit: Pipeline,
    /// In bytes.
    pub size: u64,
    /// The second half of a VOPD pair.
    pub partner: Option<Box<Step>>,
    /// What the instruction and its partner read, apart from EXEC and M0 where they are not named.
    pub reads: SmallVec<[RegisterRange; 4]>,
    pub writes: SmallVec<[RegisterRange; 2]>,
    pub erratum: Option<&'static Erratum>,
}

impl Step {
    pub fn new(cpu: &Processor, bundle: Bundle, size: u64) -> Result<Step, Stop> {
        let inst = bundle.first;
        let row = cpu.isa.row(inst.op).ok_or("the processor lacks the instruction")?;
        let partner = bundle.second.map(|second| Step::new(cpu, second.into(), size).map(Box::new)).transpose()?;
        let (action, unit) = (Action::of(cpu, row, &inst), Pipeline::of(cpu, row, &inst));
        let mut step = Step {
            inst,
            row,
            action,
            unit,
            size,
            partner: None,
            reads: SmallVec::new(),
            writes: SmallVec::new(),
            erratum: None,
        };

        let mask = |register| RegisterRange::new(register, (cpu.isa.wave_size() / 32) as u8);
        step.reads = (0..4).map(|index| step.source(index)).collect();
        step.writes = (0..2).map(|index| RegisterRange::new(inst.dst[index], row.dst_dwords(&inst, index))).collect();
        if row.traits.contains(Traits::TIED)
            || matches!(inst.extension, Extension::Sdwa { unused: Unused::Preserve, .. } if row.format != Format::Vopc)
        {
            step.reads.push(step.result());
        }
        match inst.op {
            Op::VDivFmasF32 | Op::VDivFmasF64 | Op::SCbranchVccz | Op::SCbranchVccnz => {
                step.reads.push(mask(Operand::VCC))
            }
            Op::VSwapB32 | Op::VSwapB16 | Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32 => {
                step.writes.push(step.source(0))
            }
            _ if let Extension::Image(image) = inst.extension => step.reads.extend(
                image.address_runs(row, &inst).skip(1).map(|(start, dwords)| RegisterRange::new(start, dwords)),
            ),
            _ if let Extension::Scaled { .. } = inst.extension => step.reads.push(step.accumulator()),
            Op::SCbranchScc0
            | Op::SCbranchScc1
            | Op::SCselectB32
            | Op::SCselectB64
            | Op::SCmovB32
            | Op::SCmovB64
            | Op::SCmovkI32
            | Op::SAddcU32
            | Op::SSubbU32
                if cpu.architecture == Architecture::Rdna4 =>
            {
                step.reads.push(RegisterRange::SCC)
            }
            op if op.name().starts_with("v_cmpx") => step.writes.push(mask(Operand::EXEC)),
            _ => {}
        }
        if let Some(partner) = &partner {
            step.reads.extend_from_slice(&partner.reads);
            step.writes.extend_from_slice(&partner.writes);
        }
        step.reads.retain(|span| span.dwords != 0);
        step.writes.retain(|span| span.dwords != 0);
        step.partner = partner;
        Ok(Step { erratum: Erratum::of(cpu, &step), ..step })
    }

    pub fn source(&self, index: usize) -> RegisterRange {
        RegisterRange::new(self.inst.src[index], self.row.src_dwords(&self.inst, index))
    }

    /// The first destination.
    pub fn result(&self) -> RegisterRange {
        RegisterRange::new(self.inst.dst[0], self.row.dst_dwords(&self.inst, 0))
    }

    /// What a product adds to. A sparse one adds in place.
    pub fn accumulator(&self) -> RegisterRange {
        if self.has(Traits::TIED) {
            self.result()
        } else {
            RegisterRange::new(self.inst.accumulator(), self.result().dwords)
        }
    }

    /// Whether a product takes these registers for a factor, or for the indices or scales of one.
    pub fn multiplies(&self, registers: RegisterRange) -> bool {
        let sources = if self.row.src[2].class == Class::Accumulator { 0..2 } else { 0..4 };
        sources.into_iter().any(|index| registers.overlaps(self.source(index)))
    }

    /// What a vector instruction reads a bit a lane, apart from EXEC.
    pub fn lane_mask(&self) -> Option<RegisterRange> {
        let named = self.row.src.iter().position(|slot| slot.class == Class::Mask).map(|index| self.source(index));
        named.or(matches!(self.inst.op, Op::VDivFmasF32 | Op::VDivFmasF64).then_some(RegisterRange::VCC))
    }

    pub fn writes_exec(&self) -> bool {
        RegisterRange::EXEC.overlaps_any(&self.writes) || matches!(&self.action, Action::Scalar(it) if it.writes_exec())
    }

    /// The registers that a counter must be waited for, if the instruction raises one.
    pub fn awaited(&self) -> RegisterRange {
        if self.inst.op == Op::SBarrierSignalIsfirst { RegisterRange::SCC } else { self.result() }
    }

    pub fn has(&self, traits: Traits) -> bool {
        self.row.traits.contains(traits)
    }
}

pub(super) struct DecodedText<'a> {
    image: &'a Image,
    kernel: &'a Kernel,
    steps: FxHashMap<u64, Rc<Step>>,
}

impl<'a> DecodedText<'a> {
    pub fn new(image: &'a Image, kernel: &'a Kernel) -> Self {
        DecodedText { image, kernel, steps: FxHashMap::default() }
    }

    /// The wave's next instruction, with any index from M0 added to its registers.
    #[inline]
    pub fn fetch(&mut self, wave: &Wave, memory: &Memory) -> Result<Rc<Step>, Stop> {
        let step = match self.steps.get(&wave.pc) {
            Some(step) => step.clone(),
            None => self.decode(wave.pc, memory)?,
        };
        match indices(&step, wave) {
            None => Ok(step),
            Some(indices) => self.indexed(&step, indices),
        }
    }

    fn decode(&mut self, pc: u64, memory: &Memory) -> Result<Rc<Step>, Stop> {
        let code = self.image.code(pc, memory).ok_or("execution ran past the end of the code")?;
        let (bundle, size) = self.image.cpu.isa.decode(code).map_err(|error| match error {
            Error::UnsupportedFormat(kind) => Stop::Unsupported(format!("{kind} instructions")),
            _ => format!("illegal instruction: {error}").into(),
        })?;
        let step = self.prepare(bundle, size as u64)?;
        self.steps.insert(pc, step.clone());
        Ok(step)
    }

    fn prepare(&self, bundle: Bundle, size: u64) -> Result<Rc<Step>, Stop> {
        let (cpu, kernel) = (self.image.cpu, self.kernel);
        let step = Step::new(cpu, bundle, size)?;
        for span in step.reads.iter().chain(&step.writes) {
            let (file, declared) = match span.first {
                first if first.is_vgpr() => ("VGPRs", kernel.vgprs),
                first if first.is_agpr() => ("AGPRs", kernel.agprs),
                first if first.code() < cpu.isa.sgpr_count() => ("SGPRs", kernel.sgprs),
                _ => continue,
            };
            if u16::from(span.first.index()) + u16::from(span.dwords) > declared {
                let name = cpu.isa.register_name(span.first, span.dwords);
                return Err(
                    format!("{name} is beyond the {declared} {file} that the kernel's descriptor declares").into()
                );
            }
        }
        Ok(Rc::new(step))
    }

    #[cold]
    fn indexed(&self, step: &Step, indices: [u32; 4]) -> Result<Rc<Step>, Stop> {
        let mut inst = step.inst;
        let ([src0, src1, src2, _], [dst, _]) = (&mut inst.src, &mut inst.dst);
        for (operand, index) in [src0, src1, src2, dst].into_iter().zip(indices) {
            let (is_indexed, file_size) = match step.unit {
                Pipeline::Scalar => (operand.is_sgpr() && index != 0, self.kernel.sgprs),
                _ => (operand.is_vector(), 256),
            };
            if is_indexed {
                if u64::from(operand.index()) + u64::from(index) >= file_size.into() {
                    return Err(format!("the register index {index} in m0 is out of range").into());
                }
                *operand = operand.plus(index as u16);
            }
        }
        self.image.cpu.isa.encode(&inst).map_err(|error| format!("after indexing, {error}"))?;
        self.prepare(inst.into(), step.size)
    }
}

/// What is added to the three sources and the destination, if anything is.
#[inline]
fn indices(step: &Step, wave: &Wave) -> Option<[u32; 4]> {
    let m0 = wave.m0();
    Some(match step.inst.op {
        Op::SMovrelsB32 | Op::SMovrelsB64 | Op::VMovrelsB32 => [m0, 0, 0, 0],
        Op::SMovreldB32 | Op::SMovreldB64 | Op::VMovreldB32 => [0, 0, 0, m0],
        Op::VMovrelsdB32 => [m0, 0, 0, m0],
        Op::SMovrelsd2B32 | Op::VMovrelsd2B32 => [m0 & 0x3ff, 0, 0, m0 >> 16 & 0x3ff],
        _ if wave.mode & INDEXING != 0 && step.unit.is_vector_alu() => {
            std::array::from_fn(|operand| (m0 >> (12 + operand) & 1) * (m0 & 0xff))
        }
        _ => return None,
    })
}

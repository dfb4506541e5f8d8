//! Code that is legal by the encoding, but that some processors get wrong.
//! `docs/internals/amdgpu-processors.md` has the sources.
//!
//! An erratum stops nothing. It is noted, and fails the launch or the static check at its end, so that a caller can
//! allow another compiler's code just the errata that it is known to have.

use std::rc::Rc;

use warplow_amdgpu_isa::{Class, Extension, Format, Inst, Op, Operand, Slot, Type};

use crate::amdgpu::processor::Processor;
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};
use crate::{Error, Outcome};

#[derive(PartialEq)]
pub(in crate::amdgpu) struct Erratum {
    pub name: &'static str,
    pub cause: &'static str,
    /// The size of the waves that have it, if not all do.
    lanes: Option<u32>,
}

macro_rules! errata {
    ($($constant:ident $name:literal $cause:literal $(in $lanes:literal)?,)*) => {$(
        pub(in crate::amdgpu) const $constant: &Erratum = &Erratum { name: $name, cause: $cause, lanes: [$(Some($lanes),)? None][0] };
    )*};
}

errata! {
    DUAL_ISSUE_PARITY "dual-issue-parity" "like sources that are both even or both odd may miss a fresh result",
    DPP_SUBTRACTION "dpp-reversed-subtraction" "DPP permutes the second source here, not the first",
    DPP_SHIFT "dpp-reversed-shift" "DPP permutes the second source here, not the first",
    LONG_CLAUSE "long-clause" "a clause may have at most 32 instructions",
    MIXED_CLAUSE "mixed-clause" "this kind of instruction is illegal inside the clause",
    FP8_CONVERSION "fp8-conversion" "only the SDWA form of this conversion is reliable",
    DOT_ADDEND "dot-addend" "neg_hi takes the absolute value of a dot product's addend",
    DOT_MODIFIERS "dot-modifiers" "a dot product is undefined with these selections or negations",
    DOT_CONSTANT "dot-inline-constant" "dot products differ in the pair that they make of an inline constant",
    SCALAR_REPLAY "scalar-load-replay" "with xnack, a load of several words must not overwrite its own address",
    CLAUSE_REPLAY "clause-replay" "missing wait states: with xnack, a run of loads must not overwrite its inputs",
    STORE_DATA "buffer-store-data" "missing wait states: a wide buffer store is still reading what this overwrites",
    SHIFT_AMOUNT "shift-amount-in-last-register" "a 64-bit shift misreads an amount in the wave's last register",
    NEGATIVE_SCRATCH "negative-scratch-offset" "a negative offset from a scalar scratch address can fault",
    STALE_VCCZ "stale-vccz" "vccz does not follow a write to half of vcc",
    MULTIPLY_ADD "multiply-add-overlap" "a 64-bit multiply-add's result must not overlap its sources",
    TRANSCENDENTAL_USE "transcendental-use" "reading a transcendental result needs s_waitcnt_depctr depctr_va_vdst(0)",
    PERMUTE_AFTER_COMPARE "permute-after-compare" "a lane permute after v_cmpx needs a vector instruction other than v_nop in between",
    SCRATCH_CARRY "scratch-offset-carry" "the two offsets carry out of their low two bits, which misplaces the access",
    IGNORED_TRAP "ignored-trap" "the trap may do nothing, so the wave must then abort its queue itself",
    FEW_INITIAL_SGPRS "few-initial-sgprs" "the initial SGPRs are set wrongly unless there are at least 16" in 32,
    DUAL_ISSUE_OVERWRITE "dual-issue-overwrite" "the first half must not overwrite a source of the second",
    SCALAR_OVERWRITE "scalar-overwrite" "the low lanes' mask overwrites a scalar source before the high lanes read it" in 64,
    PARTIAL_FORWARDING "partial-forwarding" "reading results from both sides of a write to exec needs s_waitcnt_depctr depctr_va_vdst(0)" in 64,
    MASK_WRITE "mask-write" "a write to a register that was read as a lane mask is not interlocked" in 64,
    SGPR_READ "sgpr-read" "a write to a pair of registers that a vector instruction has read is not interlocked",
}

/// How far back a run of memory instructions is followed.
const LONGEST_RUN: usize = 64;

impl Erratum {
    pub fn affects(&self, cpu: &Processor) -> bool {
        self.lanes.is_none_or(|lanes| lanes == cpu.isa.wave_size())
            && cpu.errata.iter().any(|list| list.iter().any(|erratum| erratum.name == self.name))
    }

    /// The erratum that an instruction may meet by itself.
    pub fn of(cpu: &Processor, step: &Step) -> Option<&'static Erratum> {
        let (inst, name) = (&step.inst, step.inst.op.name());
        let is_dpp = inst.extension.is_dpp();
        let is_packed_dot = step.unit == Pipeline::Dot && step.row.format == Format::Vop3p;
        let has_float_addend = step.row.src[2].ty == Type::F32;
        let is_like = |x: Operand, y: Operand| x.is_vgpr() && y.is_vgpr() && x.index() % 2 == y.index() % 2;
        let like_sources = |other: &Step| (0..2).any(|index| is_like(inst.src[index], other.inst.src[index]));
        let is_inline_pair = |index: usize| {
            matches!(step.row.src[index].ty, Type::V2f16 | Type::V2bf16 | Type::V2b16)
                && inst.src[index].is_inline()
                && inst.src[index] != Operand::ZERO
        };
        // The addend's high half may overlap: compilers leave it undefined when only the low result matters.
        let low_sources =
            [0, 1, 2].map(|index| RegisterRange { dwords: step.source(index).dwords.min(1), ..step.source(index) });
        let is_overwritten = |(slot, mask): (&Slot, Operand)| {
            let is_read = |index: usize| {
                step.row.src[index].class != Class::Mask && step.source(index).overlaps(RegisterRange::new(mask, 1))
            };
            slot.class == Class::Mask && (0..3).any(is_read)
        };
        let erratum = match inst.op {
            _ if DUAL_ISSUE_OVERWRITE.affects(cpu)
                && step.partner.as_ref().is_some_and(|second| step.result().overlaps_any(&second.reads)) =>
            {
                DUAL_ISSUE_OVERWRITE
            }
            _ if step.partner.as_deref().is_some_and(like_sources) => DUAL_ISSUE_PARITY,
            _ if is_dpp && name.starts_with("v_subrev_") && !name.starts_with("v_subrev_f") => DPP_SUBTRACTION,
            _ if is_dpp && ["v_lshlrev_", "v_lshrrev_", "v_ashrrev_"].iter().any(|it| name.starts_with(it)) => {
                DPP_SHIFT
            }
            Op::SClause if inst.imm & 63 >= 32 => LONG_CLAUSE,
            Op::VCvtF32Fp8 | Op::VCvtF32Bf8 if !matches!(inst.extension, Extension::Sdwa { .. }) => FP8_CONVERSION,
            _ if is_packed_dot
                && DOT_MODIFIERS.affects(cpu)
                && (inst.op_sel, inst.op_sel_hi) != (0, step.row.op_sel_hi()) =>
            {
                DOT_MODIFIERS
            }
            _ if is_packed_dot && !has_float_addend && inst.neg & 4 | inst.neg_hi != 0 => DOT_MODIFIERS,
            _ if step.unit == Pipeline::Dot && (0..2).any(is_inline_pair) => DOT_CONSTANT,
            _ if is_packed_dot && inst.neg_hi & 4 != 0 => DOT_ADDEND,
            _ if step.unit == Pipeline::ScalarMemory && step.result().dwords > 1 => {
                step.result().overlaps_any(&step.reads).then_some(SCALAR_REPLAY)?
            }
            Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64 if inst.src[0].is_vgpr() => SHIFT_AMOUNT,
            Op::VMadU64U32 | Op::VMadI64I32
                if MULTIPLY_ADD.affects(cpu) && step.result().overlaps_any(&low_sources) =>
            {
                MULTIPLY_ADD
            }
            _ if step.row.dst.iter().zip(inst.dst).any(is_overwritten) => SCALAR_OVERWRITE,
            _ if step.row.format == Format::Scratch && inst.imm < 0 && inst.src[Inst::BASE] != Operand::NONE => {
                NEGATIVE_SCRATCH
            }
            _ => return None,
        };
        erratum.affects(cpu).then_some(erratum)
    }
}

/// What the errata need to know of the instructions just before.
#[derive(Default)]
pub(in crate::amdgpu) struct Watch {
    /// The memory instructions of one kind that came just before.
    run: Vec<Rc<Step>>,
    /// The instructions that are left of an `s_clause`, and their kind once the first has come.
    clause: (i32, Option<Pipeline>),
    /// The last instruction waited for every vector result.
    drained: bool,
    vccz_is_stale: bool,
}

impl Watch {
    /// The errata that the next instruction meets, in a wave with so many VGPRs.
    #[inline]
    pub fn check(
        &mut self,
        cpu: &'static Processor,
        xnack: bool,
        vgprs: u16,
        step: &Rc<Step>,
    ) -> impl Iterator<Item = &'static Erratum> + use<> {
        let drained =
            std::mem::replace(&mut self.drained, step.inst.op == Op::SWaitcntDepctr && step.inst.imm >> 12 == 0);
        let own = step.erratum.filter(|&erratum| match erratum {
            DUAL_ISSUE_PARITY => !drained,
            SCALAR_REPLAY => xnack,
            SHIFT_AMOUNT => (vgprs % 8, vgprs) == (0, u16::from(step.inst.src[0].index()) + 1),
            _ => true,
        });
        let in_sequence = [
            (self.overwrites_stored_data(step), STORE_DATA),
            (self.spoils_run(step) && xnack, CLAUSE_REPLAY),
            (self.breaks_clause(step), MIXED_CLAUSE),
            (self.reads_stale_vccz(step), STALE_VCCZ),
        ];
        in_sequence
            .into_iter()
            .filter(move |(met, erratum)| *met && erratum.affects(cpu))
            .map(|entry| entry.1)
            .chain(own)
    }

    /// The manual exempts a buffer store with a scalar offset from the wait states of other wide stores. It needs one.
    fn overwrites_stored_data(&self, step: &Step) -> bool {
        self.run.last().is_some_and(|store| {
            let data = store.source(Inst::DATA);
            store.row.format == Format::Mubuf
                && data.dwords > 2
                && step.unit.is_vector_alu()
                && data.overlaps_any(&step.writes)
        })
    }

    /// After a page fault, a run of loads is replayed from its start.
    fn spoils_run(&mut self, step: &Rc<Step>) -> bool {
        if self.run.first().is_some_and(|first| first.unit != step.unit) {
            self.run.clear();
        }
        if !matches!(step.unit, Pipeline::ScalarMemory | Pipeline::VectorMemory) {
            return false;
        }
        let follows_load = self.run.iter().any(|earlier| earlier.result().dwords != 0);
        if self.run.len() == LONGEST_RUN {
            self.run.remove(0);
        }
        self.run.push(step.clone());
        let clobbers = |load: &Rc<Step>| self.run.iter().any(|reader| load.result().overlaps_any(&reader.reads));
        follows_load && self.run[self.run.len() - 2..].iter().any(clobbers)
    }

    fn breaks_clause(&mut self, step: &Step) -> bool {
        let (left, kind) = &mut self.clause;
        if *left == 0 {
            if step.inst.op == Op::SClause {
                self.clause = ((step.inst.imm & 63) + 1, None);
            }
            return false;
        }
        *left -= 1;
        let unit = if step.unit.is_vector_alu() { Pipeline::Vector } else { step.unit };
        match step.inst.op {
            Op::SNop | Op::SSleep => kind.is_none(),
            _ => unit == Pipeline::Scalar || *kind.get_or_insert(unit) != unit,
        }
    }

    fn reads_stale_vccz(&mut self, step: &Step) -> bool {
        if let Some(written) = step.writes.iter().find(|span| span.overlaps(RegisterRange::VCC)) {
            self.vccz_is_stale = written.dwords == 1;
        }
        self.vccz_is_stale && matches!(step.inst.op, Op::SCbranchVccz | Op::SCbranchVccnz)
    }
}

/// The first report of each erratum that has been met.
#[derive(Default)]
pub(in crate::amdgpu) struct Findings(Vec<(&'static str, String)>);

impl Findings {
    pub fn has(&self, erratum: &Erratum) -> bool {
        self.0.iter().any(|found| found.0 == erratum.name)
    }

    /// `report` adds the place to a cause.
    pub fn add(&mut self, erratum: &Erratum, report: impl FnOnce(String) -> Error) {
        if !self.has(erratum) {
            self.0.push((erratum.name, report(format!("erratum {}: {}", erratum.name, erratum.cause)).to_string()));
        }
    }

    pub fn conclude(self, outcome: Outcome) -> Result<Outcome, Error> {
        if self.0.is_empty() { Ok(outcome) } else { Err(Error::Errata { found: self.0, outcome: Box::new(outcome) }) }
    }
}

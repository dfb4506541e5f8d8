//! The machine stages of one function, in order.

use crate::abi::Lowering;
use crate::allocate::{self, Budget, TooFewRegisters, allocate};
use crate::clobbers::KnownClobbers;
use crate::code::{Bank, Code, Liveness};
use crate::finish::{self, Finisher, FunctionCode};
use crate::flow::Flow;
use crate::frame::Frame;
use crate::lds::KernelLds;
use crate::lower::lower;
use crate::occupancy::Occupancy;
use crate::program::Usage;
use crate::resolve::resolve;
use crate::schedule::Scheduler;
use crate::{combine, record, verify};
use std::fmt::Display;
use warplow_amdgpu_isa::Isa;
use warplow_codegen::{Selected, Settings, Trace};
use warplow_ir::{Error, Linkage, Module, Result};

/// The names of the passes that correct code does not need.
pub const OPTIONAL_PASSES: [&str; 8] =
    ["fold-dpp", "pair-lds", "schedule", "prefer-vcc", "reschedule", "pair-copies", "peephole", "hints"];

/// In the order of [`OPTIONAL_PASSES`].
#[derive(Clone, Copy)]
enum Pass {
    FoldDpp,
    PairLds,
    Schedule,
    PreferVcc,
    Reschedule,
    PairCopies,
    Peephole,
    Hints,
}

/// [`Settings::disabled_passes`] for a list of names.
pub fn pass_bits(names: &[String]) -> u32 {
    (0..).zip(OPTIONAL_PASSES).map(|(bit, pass)| u32::from(names.iter().any(|name| name == pass)) << bit).sum()
}

/// The stages that this target adds to the pipeline.
pub fn stages() -> impl Iterator<Item = &'static str> {
    let own =
        ["lower", "fold-dpp", "pair-lds", "schedule", "prefer-vcc", "allocate", "reschedule", "resolve", "peephole"];
    own.into_iter().chain(finish::STAGES.iter().copied())
}

/// The buffers of one thread.
#[derive(Default)]
pub struct Buffers {
    /// Selection leaves it for lowering.
    pub flow: Flow,
    scheduler: Scheduler,
    finisher: Finisher,
}

/// A function whose instructions are selected.
pub struct Job<'a> {
    pub module: &'a Module,
    pub settings: Settings,
    /// The module declares a function that it does not define.
    pub imports: bool,
    pub clobbers: &'a KnownClobbers,
    pub lds: KernelLds,
    pub lowering: &'a Lowering,
    pub selected: &'a Selected<'a>,
}

impl Job<'_> {
    pub fn run(&self, buffers: &mut Buffers, trace: &mut Trace) -> Result<FunctionCode> {
        let Self { module, lowering, selected, .. } = *self;
        let (config, isa, occupancy) = (&lowering.config, lowering.config.isa(), self.occupancy());
        if let Some(record) = trace.record() {
            record::describe_selection(record, config, module, lowering, selected);
        }
        let optimises = self.settings.level > 0 && !selected.function.attrs.opt_none;
        let runs = |pass| optimises && self.is_enabled(pass);

        // Needs the selected instructions and the flow. Leaves code on virtual registers, in which phis are copies,
        // branches work on masks, and each instruction says how far it may move.
        let mut code = lower(config, lowering, &buffers.flow, selected, optimises)?;
        code.has_lines = !module.lines.is_empty();
        code.clobbers = self.clobbers.of_calls(selected.id, lowering.calls.iter().map(|call| call.direct));
        self.after("lower", &code, trace)?;

        // These two need the order of the source, in which partners lie close. They leave the same form.
        if runs(Pass::FoldDpp) {
            combine::fold_dpp(config, &mut code);
            self.after("fold-dpp", &code, trace)?;
        }
        if lowering.has_whole_wave {
            allocate::settle_whole_wave(&mut code);
        }
        if runs(Pass::PairLds) {
            combine::pair_lds(&mut code);
            self.after("pair-lds", &code, trace)?;
        }

        // Needs each virtual register to have one writer in a region. Leaves an order that suits the registers, and
        // the live ranges in that order.
        let mut liveness = if runs(Pass::Schedule) || may_overflow_lanes(isa, &occupancy, &code) {
            let liveness = buffers.scheduler.run(config, &occupancy, &mut code);
            self.after("schedule", &code, trace)?;
            liveness
        } else {
            Liveness::of(&code)
        };

        // Needs that order. Leaves flags in VCC between instructions that may no longer move.
        if runs(Pass::PreferVcc) {
            combine::prefer_vcc(isa, &mut code, &mut liveness);
            self.after("prefer-vcc", &code, trace)?;
        }

        // Leaves a register assigned to each virtual one, the code that spills, and the frame's layout.
        let mut frame = Frame::new(lowering, selected.dag, &code);
        let unallocated = code.instrs.len();
        let usage = self.allocate(&occupancy, &mut code, liveness, &mut frame, trace)?;

        // Needs real registers. Leaves the final order, in which the allocator's moves are hidden where they can be.
        if runs(Pass::Reschedule) && code.instrs.len() > unallocated {
            buffers.scheduler.run_after_allocation(config, &mut code);
            self.after("reschedule", &code, trace)?;
        }

        // Needs allocated code and its frame. Leaves real instructions, with labels and symbols.
        let (mut program, starts) =
            resolve(lowering, selected.dag, &code, &frame, usage, self.is_enabled(Pass::PairCopies))
                .map_err(|error| self.error(error))?;
        if let Some(record) = trace.record() {
            program.recorded = allocate::describe(isa, record, selected.dag, &code, &program.items, &starts);
            record::describe_usage(record, config, &occupancy, &program.usage);
        }
        self.clobbers.note(selected.id, &program.usage, (!lowering.calls.is_empty()).then_some(code.clobbers));
        drop(code);
        trace.after("resolve", || program.dump(isa));

        // Needs real registers. Leaves shorter instructions, and pairs for dual issue.
        if optimises && self.is_enabled(Pass::Peephole) {
            finish::shorten(isa, &mut program);
            finish::pair(isa, config.processor.errata, &mut program);
            trace.after("peephole", || program.dump(isa));
        }

        // Needs instructions that will not change again. Leaves their words, with waits, hazards and hints seen to.
        program.is_optimised = optimises && self.is_enabled(Pass::Hints);
        (program.lds_bytes, program.uses_dynamic_lds) = (self.lds_bytes(), self.lds.is_dynamic);
        buffers.finisher.finish(config, module, lowering.is_kernel, program, trace).map_err(|error| self.error(error))
    }

    fn allocate(
        &self,
        occupancy: &Occupancy,
        code: &mut Code,
        liveness: Liveness,
        frame: &mut Frame,
        trace: &mut Trace,
    ) -> Result<Usage> {
        if self.verifies() && !liveness.is_like(&Liveness::of(code)) {
            return Err(self.error("bad machine code after `schedule`: the live ranges are out of date"));
        }
        let (isa, before) = (self.lowering.config.isa(), self.verifies().then(|| code.clone()));
        let budget = self.budget(occupancy, code);
        // A request for few registers is only a wish, and the floor that the budget puts under it is a guess.
        let second_try = budget.leeway.map(|_| code.clone());
        let usage = allocate(isa, budget, code, liveness, frame).or_else(|error| {
            *code = second_try.ok_or(error)?;
            *frame = Frame::new(self.lowering, self.selected.dag, code);
            let mut unasked = self.occupancy();
            unasked.asked_vectors = None;
            allocate(isa, self.budget(&unasked, code), code, Liveness::of(code), frame)
        });
        let usage = usage.map_err(|TooFewRegisters| {
            self.error(format!("the code cannot be fitted into {} vector registers", occupancy.vector_limit))
        })?;
        self.after("allocate", code, trace)?;
        if let Some(before) = before {
            verify::check_allocation(isa, &before, code).map_err(|fault| self.fault("allocate", fault))?;
            trace.after("verify-machine-code", String::new);
        }
        Ok(usage)
    }

    fn budget(&self, occupancy: &Occupancy, code: &Code) -> Budget {
        let mut budget = Budget::of(self.lowering.config.isa(), occupancy, code);
        // A kernel that calls nothing from elsewhere may have taken the whole budget as vector registers.
        if !self.lowering.is_kernel && !self.imports && occupancy.budget <= 256 {
            budget.total = budget.vectors;
        }
        budget
    }

    fn after(&self, stage: &'static str, code: &Code, trace: &mut Trace) -> Result<()> {
        let isa = self.lowering.config.isa();
        trace.after(stage, || code.print(isa));
        #[cfg(test)]
        code.assert_reads_back(isa);
        if self.verifies() {
            verify::validate(isa, code).map_err(|fault| self.fault(stage, fault))?;
            trace.after("verify-machine-code", String::new);
        }
        Ok(())
    }

    fn verifies(&self) -> bool {
        cfg!(debug_assertions) || self.settings.verify_machine_code
    }

    fn is_enabled(&self, pass: Pass) -> bool {
        self.settings.disabled_passes >> pass as u32 & 1 == 0
    }

    fn lds_bytes(&self) -> u32 {
        self.lds.bytes.try_into().unwrap_or(u32::MAX)
    }

    fn occupancy(&self) -> Occupancy {
        let Self { lowering, selected, .. } = *self;
        let is_exported = !lowering.is_kernel && self.module.globals[selected.id].linkage != Linkage::Internal;
        let meets_other_objects = is_exported || (self.is_in_call() && self.imports);
        Occupancy::of(&lowering.config, selected.function, self.lds_bytes(), meets_other_objects)
    }

    /// Whether it calls or is called.
    fn is_in_call(&self) -> bool {
        !self.lowering.is_kernel || !self.lowering.calls.is_empty()
    }

    fn error(&self, message: impl Display) -> Box<Error> {
        Error::at(self.module.globals[self.selected.id].pos, message.to_string())
    }

    fn fault(&self, stage: &str, fault: verify::Fault) -> Box<Error> {
        self.error(format!("bad machine code after `{stage}`: {fault}"))
    }
}

/// Whether, in the order of the source, more scalars might be live than the lanes of half the vector registers hold.
fn may_overflow_lanes(isa: Isa, occupancy: &Occupancy, code: &Code) -> bool {
    let lanes = (occupancy.vector_limit / 2 * isa.wave_size()) as usize;
    code.vregs.len() > lanes && code.vregs.values().filter(|data| data.bank == Bank::Scalar).count() > lanes
}

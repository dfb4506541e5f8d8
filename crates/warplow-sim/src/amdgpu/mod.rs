//! The AMDGPU simulator: it loads a linked code object as the runtime does, and runs its machine code.
//!
//! `load` places the image and builds what a dispatch needs. `program` decodes an instruction the first time that it
//! is reached, and works out once what it does and which registers it touches. `execute` gives it its effect, at once:
//! memory has no latency. The delays of real hardware live in `check`, which tracks what would still be in flight and
//! refuses code that depends on it, and in `timing`, which only estimates cycles.
//!
//! Blocks run one after another. The waves of a block take long turns, which exposes a missing barrier.

mod barrier;
mod check;
mod execute;
mod host;
mod load;
mod processor;
mod program;
mod scratch;
mod timing;
mod wave;

use warplow_amdgpu_isa::Inst;

use self::barrier::Barrier;
pub use self::check::check_paths;
use self::check::errata::{self, Erratum, Findings};
use self::execute::Flow;
pub(crate) use self::load::signatures;
pub use self::load::target_of;
use self::load::{Dispatch, Image};
use self::program::{DecodedText, Step};
use self::wave::{State, Wave};
use crate::amdgpu::processor::Processor;
use crate::memory::{Garbage, Memory};
use crate::meter::Meter;
use crate::{Error, Fault, Launch, Outcome};

/// Instructions in a wave's turn.
const TURN: u32 = 20_000;

const TRAPPED: &str = "the kernel trapped";

/// Why an instruction did not run.
enum Stop {
    /// The kernel's mistake, with the lane that made it if it was one lane's.
    Fault(String, Option<usize>),
    Unsupported(String),
}

impl From<String> for Stop {
    fn from(cause: String) -> Self {
        Stop::Fault(cause, None)
    }
}

impl From<&str> for Stop {
    fn from(cause: &str) -> Self {
        Stop::Fault(cause.into(), None)
    }
}

/// What the waves of a block share.
struct Block<'a> {
    cpu: &'static Processor,
    launch: &'a Launch,
    id: [u32; 3],
    image: &'a Image,
    dispatch: &'a Dispatch,
    memory: &'a mut Memory,
    garbage: &'a mut Garbage,
    host: &'a mut host::Host,
    lds: Vec<u8>,
    lds_loads: check::LdsLoads,
    barrier: Barrier,
    unpublished: check::Unpublished,
    /// How many stores have changed memory. A wave that spins can escape only after this has grown.
    changes: u64,
    findings: Findings,
}

pub(crate) fn run(module: &[u8], launch: &Launch, mut meter: Meter) -> Result<Outcome, Error> {
    let mut memory = Memory::default();
    let mut garbage = Garbage::default();
    let args = memory.place_args(launch)?;
    let (image, kernel) = Image::load(module, launch, &mut memory)?;
    let mut host = host::Host::default();
    let dispatch = Dispatch::new(&image, kernel, launch, &args, &mut memory, &mut garbage, &mut host)?;
    let mut program = DecodedText::new(&image, &dispatch.kernel);

    let (mut cycles, mut findings) = (0, Findings::default());
    for id in launch.block_ids() {
        let mut lds = vec![0; dispatch.lds_bytes];
        garbage.fill(&mut lds);
        let count = launch.threads_per_block().div_ceil(image.cpu.isa.wave_size());
        let mut waves: Vec<_> = (0..count).map(|index| dispatch.start_wave(launch, id, index, &mut garbage)).collect();
        let mut block = Block {
            cpu: image.cpu,
            launch,
            id,
            image: &image,
            dispatch: &dispatch,
            memory: &mut memory,
            garbage: &mut garbage,
            host: &mut host,
            lds,
            lds_loads: Default::default(),
            barrier: Barrier::default(),
            unpublished: Default::default(),
            changes: 0,
            findings,
        };
        if let Err((index, stop)) = block.run(&mut waves, &mut program, &mut meter) {
            let has_trapped = matches!(&stop, Stop::Fault(cause, _) if cause == TRAPPED);
            let reason = block.host.finish(block.memory, &mut meter, has_trapped).ok().flatten();
            return Err(block.report(reason.map_or(stop, Stop::from), &waves[index]));
        }
        findings = block.findings;
        cycles += waves.iter().map(|wave| wave.clock.now).max().unwrap_or(0);
        meter.finish_block();
    }
    host.finish(&memory, &mut meter, false)?;
    meter.stats.cycles = Some(cycles);
    findings.conclude(Outcome { buffers: memory.into_buffers(launch, &args), stats: meter.stats })
}

impl Block<'_> {
    /// Runs the waves to their ends. An error comes with its wave's index.
    fn run(&mut self, waves: &mut [Wave], program: &mut DecodedText, meter: &mut Meter) -> Result<(), (usize, Stop)> {
        loop {
            let mut ran = false;
            for (index, wave) in waves.iter_mut().enumerate() {
                if wave.state == State::Ready
                    || matches!(wave.state, State::Spinning { changes } if changes != self.changes)
                {
                    wave.state = self.take_turn(wave, program, meter).map_err(|stop| (index, stop))?;
                    ran = true;
                }
            }
            if ran || self.complete_barrier(waves) {
                continue;
            }
            let waiting = waves.iter().position(|wave| wave.state == State::AtBarrier);
            return match (waiting, waves.iter().position(|wave| matches!(wave.state, State::Spinning { .. }))) {
                (None, None) => Ok(()),
                (Some(waiting), Some(spinning)) => {
                    let place = self.image.locate(waves[spinning].pc);
                    Err((waiting, format!("deadlock at a barrier: wave {spinning} spins for ever at {place}").into()))
                }
                (None, Some(spinning)) => {
                    Err((spinning, "deadlock: the wave spins for ever (blocks run one after another)".into()))
                }
                (Some(waiting), None) => Err((waiting, "deadlock at a barrier".into())),
            };
        }
    }

    /// On an error, and at a barrier, the wave's `pc` stays at the instruction.
    fn take_turn(&mut self, wave: &mut Wave, program: &mut DecodedText, meter: &mut Meter) -> Result<State, Stop> {
        for _ in 0..TURN {
            let step = program.fetch(wave, self.memory)?;
            meter.step(wave.exec().count_ones())?;
            wave.scoreboard.check(self.cpu, &step)?;
            wave.hazards.check(self.cpu, &step)?;
            if let Some(writes) = &mut wave.scalar_writes {
                writes.check(self.cpu, &step)?;
            }
            for erratum in wave.errata.check(self.cpu, self.image.xnack, self.dispatch.kernel.vgprs, &step) {
                self.meet(erratum, wave, &step);
            }
            wave.clock.issue(self.cpu, &step);
            match execute::execute(self, wave, &step)? {
                Flow::Next => wave.pc += step.size,
                Flow::Jump(target) => {
                    if self.image.code_offset(target).is_none() {
                        return Err(format!("jump to {target:#x}, which is not an instruction").into());
                    }
                    let backward = target <= wave.pc;
                    wave.pc = target;
                    wave.clock.jump(self.cpu);
                    if backward && wave.repeats_itself(self.changes) {
                        return Ok(State::Spinning { changes: self.changes });
                    }
                }
                Flow::Yield => {
                    wave.pc += step.size;
                    break;
                }
                Flow::Interrupt => {
                    self.host.interrupt(self.memory, meter)?;
                    (self.changes, wave.pc) = (self.changes + 1, wave.pc + step.size);
                }
                Flow::Barrier => return Ok(State::AtBarrier),
                Flow::End => return Ok(State::Ended),
            }
        }
        Ok(State::Ready)
    }

    /// Notes an erratum, unless it does no harm this time or the simulator gives hardware's answer.
    fn meet(&mut self, erratum: &'static Erratum, wave: &Wave, step: &Step) {
        let strikes = match erratum {
            errata::DPP_SUBTRACTION | errata::DPP_SHIFT | errata::DOT_ADDEND => false,
            errata::DUAL_ISSUE_PARITY => {
                step.reads.iter().any(|&span| span.first.is_vgpr() && wave.clock.is_in_pipeline(span))
            }
            // An aligned load lies in one page, and a compiler can know that of what the runtime has placed.
            errata::SCALAR_REPLAY => {
                let address = wave.sgpr(step.inst.src[Inst::BASE], 2).wrapping_add_signed(step.inst.imm.into());
                let is_aligned = step.reads.len() == 1 && address.is_multiple_of(4 * u64::from(step.result().dwords));
                !is_aligned || !self.image.is_runtime_address(address)
            }
            _ => true,
        };
        if strikes {
            let mut findings = std::mem::take(&mut self.findings);
            findings.add(erratum, |cause| self.report(cause.into(), wave));
            self.findings = findings;
        }
    }

    fn report(&self, stop: Stop, wave: &Wave) -> Error {
        let location = self.image.locate(wave.pc);
        let decoded = self.image.code(wave.pc, self.memory).and_then(|code| self.cpu.isa.decode(code).ok());
        let instruction = decoded.map(|(bundle, _)| self.cpu.isa.print(&bundle).to_string());
        match (stop, instruction) {
            (Stop::Unsupported(what), Some(text)) => Error::Unsupported(format!("{what} (at {location}: {text})")),
            (Stop::Unsupported(what), None) => Error::Unsupported(format!("{what} (at {location})")),
            (Stop::Fault(cause, lane), instruction) => {
                let lane = lane.or(wave::lanes(wave.exec()).next()).unwrap_or(0);
                let thread = self.launch.thread_id(wave.index * self.cpu.isa.wave_size() + lane as u32);
                let instruction = instruction.unwrap_or_else(|| "(no instruction)".into());
                Fault { cause, instruction, location, block: self.id, thread }.into()
            }
        }
    }
}

impl Step {
    /// The refusal for an instruction that has no model.
    fn unsupported(&self) -> Stop {
        Stop::Unsupported(format!("`{}`", self.row.mnemonic()))
    }
}

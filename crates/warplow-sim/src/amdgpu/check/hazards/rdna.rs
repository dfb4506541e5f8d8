//! RDNA's hazards between vector instructions. AMD publishes only those of WMMA and of lane permutes; the rest are
//! what `llc` guards against.

use std::collections::VecDeque;
use std::rc::Rc;

use warplow_amdgpu_isa::Op;

use super::Hazards;
use crate::amdgpu::check::errata::{PARTIAL_FORWARDING, PERMUTE_AFTER_COMPARE, TRANSCENDENTAL_USE};
use crate::amdgpu::processor::Processor;
use crate::amdgpu::program::{Pipeline, RegisterRange, Step};

/// A transcendental result is safe after more than this many vector instructions, or after two more of its kind.
const TRANS_WINDOW: u64 = 5;

/// Whether an instruction waits until every vector ALU result is written.
fn drains(step: &Step) -> bool {
    matches!(step.unit, Pipeline::Lds | Pipeline::VectorMemory)
        || step.inst.op == Op::SWaitcntDepctr && step.inst.imm >> 12 == 0
}

impl Hazards {
    /// The age of the oldest instruction, and the transcendentals from it on.
    pub(super) fn rdna_trace(&self, source: &Step, age: u64) -> Option<(u64, usize)> {
        let transcendentals = self.recent.iter().filter(|(step, _)| step.unit == Pipeline::Transcendental).count();
        (age == 0 || age <= TRANS_WINDOW && source.unit == Pipeline::Transcendental).then_some((age, transcendentals))
    }

    pub(super) fn check_rdna(&mut self, cpu: &Processor, step: &Rc<Step>) -> Result<(), String> {
        if !step.unit.is_vector_alu() {
            if drains(step) {
                self.recent.retain(|(first, _)| first.unit != Pipeline::Transcendental);
            }
            return Ok(());
        }
        let time = self.time;
        self.recent.retain(|(_, since)| time - since <= TRANS_WINDOW);
        let mut later_transcendentals = 0;
        for (first, since) in self.recent.iter().rev() {
            let adjacent = time == *since;
            let cure = match (first.unit, step.unit) {
                (Pipeline::Transcendental, _) => {
                    later_transcendentals += 1;
                    let early = later_transcendentals <= 2 && first.result().overlaps_any(&step.reads);
                    (early && TRANSCENDENTAL_USE.affects(cpu)).then_some(TRANSCENDENTAL_USE.cause)
                }
                (Pipeline::Matrix(_), Pipeline::Matrix(_)) if adjacent && step.multiplies(first.result()) => {
                    Some("a WMMA result as matrix A or B, or as an index, needs a vector instruction in between")
                }
                (Pipeline::Vector, _) if adjacent && step.inst.op.name().starts_with("v_permlane") => {
                    PERMUTE_AFTER_COMPARE.affects(cpu).then_some(PERMUTE_AFTER_COMPARE.cause)
                }
                _ => None,
            };
            if let Some(cure) = cure {
                return Err(format!("missing wait states: {cure}, after `{}`", cpu.isa.print(&first.inst.into())));
            }
        }
        self.time += 1;
        if matches!(step.unit, Pipeline::Transcendental | Pipeline::Matrix(_))
            || RegisterRange::EXEC.overlaps_any(&step.writes)
        {
            self.recent.push_back((step.clone(), self.time));
        } else if let Some((compare, since)) = self.recent.back_mut()
            && (step.inst.op, compare.unit, *since) == (Op::VNop, Pipeline::Vector, time)
        {
            *since += 1;
        }
        Ok(())
    }
}

/// The most vector instructions between the two writes of a partial forwarding, and from the second to the read.
const BETWEEN_WRITES: usize = 2;
const BEFORE_READ: usize = 4;

/// The latest vector ALU instructions, each with whether the scalar ALU has written EXEC just after it.
#[derive(Clone, Default)]
pub(super) struct Forwarding(VecDeque<(Rc<Step>, bool)>);

impl Forwarding {
    /// Refuses a read of two fresh results with a scalar write of EXEC between them.
    #[inline]
    pub fn check(&mut self, cpu: &Processor, step: &Rc<Step>) -> Result<(), String> {
        if !cpu.runs_in_halves() {
            return Ok(());
        }
        // LLVM looks no further than a call or a return.
        if drains(step) || matches!(step.inst.op, Op::SSwappcB64 | Op::SSetpcB64) {
            self.0.clear();
        } else if step.unit.is_vector_alu() {
            if self.0.iter().any(|entry| entry.1) && self.is_partly_forwarded(step) && PARTIAL_FORWARDING.affects(cpu) {
                return Err(format!("missing wait states: {}", PARTIAL_FORWARDING.cause));
            }
            self.0.push_front((step.clone(), false));
            self.0.truncate(BETWEEN_WRITES + BEFORE_READ + 2);
        } else if let Some(latest) = self.0.front_mut() {
            latest.1 |= step.writes_exec();
        }
        Ok(())
    }

    fn is_partly_forwarded(&self, step: &Step) -> bool {
        let age = |source: &RegisterRange| self.0.iter().position(|(writer, _)| source.overlaps_any(&writer.writes));
        let ages = step.reads.iter().filter(|source| source.first.is_vgpr()).filter_map(age);
        let Some(second) = ages.clone().min().filter(|second| *second <= BEFORE_READ) else { return false };
        let changes_exec = |first: usize| self.0.range(second + 1..=first).any(|entry| entry.1);
        ages.filter(|first| (second + 1..=second + 1 + BETWEEN_WRITES).contains(first)).any(changes_exec)
    }

    /// If `source` can still be the first write: the instructions since, with a null for each write of EXEC.
    pub fn trace(&self, source: &Rc<Step>) -> Option<Vec<*const Step>> {
        let mut oldest_first = self.0.iter().rev();
        let may_match =
            self.0.len() <= BETWEEN_WRITES + 1 || oldest_first.clone().take(BETWEEN_WRITES + 1).any(|it| it.1);
        let marks = |(step, exec): &(Rc<Step>, bool)| [Some(Rc::as_ptr(step)), exec.then(std::ptr::null)];
        let is_oldest = oldest_first.next().is_some_and(|oldest| Rc::ptr_eq(&oldest.0, source));
        (is_oldest && may_match).then(|| self.0.iter().flat_map(marks).flatten().collect())
    }
}

//! Instructions that hardware does not keep far enough apart by itself.

mod cdna;
mod rdna;
mod scalars;

use std::collections::VecDeque;
use std::rc::Rc;

pub(in crate::amdgpu) use self::scalars::ScalarWrites;
use crate::amdgpu::processor::Processor;
use crate::amdgpu::program::Step;

/// The hazards that pass within a few instructions.
#[derive(Clone, Default)]
pub(in crate::amdgpu) struct Hazards {
    /// Instructions that may still matter, each with the value of `time` just after it.
    recent: VecDeque<(Rc<Step>, u64)>,
    /// Wait states so far on CDNA; vector ALU instructions so far on RDNA.
    time: u64,
    forwarding: rdna::Forwarding,
}

/// All that decides which hazards are still to come from one instruction.
#[derive(PartialEq, Eq, Hash)]
pub(in crate::amdgpu) struct Trace(Option<(u64, usize)>, Option<Vec<*const Step>>);

impl Hazards {
    #[inline]
    pub fn check(&mut self, cpu: &Processor, step: &Rc<Step>) -> Result<(), String> {
        if cpu.is_cdna() {
            self.check_cdna(cpu, step)
        } else {
            self.forwarding.check(cpu, step).and_then(|()| self.check_rdna(cpu, step))
        }
    }

    /// If `source` is the oldest instruction that may still matter.
    pub fn trace(&self, cpu: &Processor, source: &Rc<Step>) -> Option<Trace> {
        let oldest = self.recent.front().filter(|oldest| Rc::ptr_eq(&oldest.0, source));
        let pair = oldest.map(|oldest| self.time - oldest.1).and_then(|age| match cpu.is_cdna() {
            true => self.cdna_trace(source, age),
            false => self.rdna_trace(source, age),
        });
        Some(Trace(pair, self.forwarding.trace(source))).filter(|trace| *trace != Trace(None, None))
    }
}

//! A wave's registers and private memory.

use warplow_amdgpu_isa::{Operand, Slot};

use super::barrier::Arrival;
use super::check::errata::Watch;
use super::check::{Hazards, ScalarWrites, Scoreboard, Stores};
use super::load::{Kernel, PRIVATE_APERTURE, SHARED_APERTURE};
use super::timing::Clock;
use crate::amdgpu::processor::Processor;
use crate::memory::Garbage;

pub(super) const MAX_LANES: usize = 64;

/// The lanes whose bits are set.
#[inline]
pub(super) fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum State {
    Ready,
    AtBarrier,
    /// In a loop that it cannot leave while the block's count of memory changes stays at this.
    Spinning {
        changes: u64,
    },
    Ended,
}

/// Register numbers are not checked here: `program` has refused every instruction that names one out of range.
pub(super) struct Wave {
    pub cpu: &'static Processor,
    /// Its position in the block.
    pub index: u32,
    pub state: State,
    pub arrival: Arrival,
    pub pc: u64,
    /// VCC, M0 and EXEC are among these, at their operand numbers.
    pub sgprs: [u32; 128],
    /// The declared VGPRs, then the declared AGPRs.
    pub vectors: Vec<[u32; MAX_LANES]>,
    pub scc: bool,
    pub mode: u32,
    /// Each lane's scratch, as far as it has been touched.
    pub scratch: Vec<Vec<u8>>,
    /// FLAT_SCRATCH, where it is a hardware register and not a pair of SGPRs.
    pub flat_scratch: [u32; 2],
    pub scoreboard: Scoreboard,
    pub stores: Stores,
    pub hazards: Hazards,
    /// `None` where they do not matter.
    pub scalar_writes: Option<ScalarWrites>,
    pub errata: Watch,
    pub clock: Clock,
    vgprs: usize,
    mask_dwords: u8,
    backward_jumps: u64,
    snapshot: Option<Box<Snapshot>>,
}

struct Snapshot {
    place: (u64, u64, bool, u32),
    sgprs: [u32; 128],
    vectors: Vec<[u32; MAX_LANES]>,
}

impl Wave {
    /// A wave with garbage in every register.
    pub fn new(cpu: &'static Processor, kernel: &Kernel, index: u32, garbage: &mut Garbage) -> Self {
        let mut word = |_| garbage.word() as u32;
        Wave {
            cpu,
            index,
            state: State::Ready,
            arrival: Arrival::None,
            pc: 0,
            sgprs: std::array::from_fn(&mut word),
            vectors: (0..kernel.vgprs + kernel.agprs).map(|_| std::array::from_fn(&mut word)).collect(),
            scc: word(0) & 1 == 1,
            mode: 0,
            scratch: vec![Vec::new(); MAX_LANES],
            flat_scratch: [u32::MAX; 2],
            scoreboard: Scoreboard::default(),
            stores: Stores::default(),
            hazards: Hazards::default(),
            scalar_writes: ScalarWrites::matter_on(cpu).then(ScalarWrites::default),
            errata: Watch::default(),
            clock: Clock::default(),
            vgprs: kernel.vgprs.into(),
            mask_dwords: (cpu.isa.wave_size() / 32) as u8,
            backward_jumps: 0,
            snapshot: None,
        }
    }

    pub fn size(&self) -> usize {
        32 * usize::from(self.mask_dwords)
    }

    /// The index in `vectors` of a vector register.
    #[inline]
    pub fn position(&self, register: Operand) -> usize {
        usize::from(register.index()) + if register.is_agpr() { self.vgprs } else { 0 }
    }

    #[inline]
    pub fn vector(&self, register: Operand) -> &[u32; MAX_LANES] {
        &self.vectors[self.position(register)]
    }

    /// One or two dwords of scalar registers.
    #[inline]
    pub fn sgpr(&self, register: Operand, dwords: u8) -> u64 {
        let at = usize::from(register.index());
        match dwords {
            _ if register == Operand::NULL => 0,
            1 => self.sgprs[at].into(),
            _ => u64::from(self.sgprs[at]) | u64::from(self.sgprs[at + 1]) << 32,
        }
    }

    #[inline]
    pub fn set_sgpr(&mut self, register: Operand, dwords: u8, value: u64) {
        if register != Operand::NULL {
            let at = usize::from(register.index());
            self.sgprs[at] = value as u32;
            if dwords > 1 {
                self.sgprs[at + 1] = (value >> 32) as u32;
            }
        }
    }

    /// The value of any operand but a vector register.
    #[inline]
    pub fn scalar(&self, operand: Operand, slot: Slot, literal: u32) -> u64 {
        if operand.is_sgpr() {
            return self.sgpr(operand, slot.dwords);
        }
        let value = match operand {
            Operand::SHARED_BASE => SHARED_APERTURE,
            Operand::SHARED_LIMIT => SHARED_APERTURE + 0xffff_ffff,
            Operand::PRIVATE_BASE => PRIVATE_APERTURE,
            Operand::PRIVATE_LIMIT => PRIVATE_APERTURE + 0xffff_ffff,
            Operand::VCCZ => (self.mask(Operand::VCC) == 0).into(),
            Operand::EXECZ => (self.exec() == 0).into(),
            Operand::SCC => self.scc.into(),
            _ => operand.constant(slot.ty, literal).unwrap_or(0),
        };
        if slot.dwords == 1 { value & 0xffff_ffff } else { value }
    }

    /// A lane mask.
    #[inline]
    pub fn mask(&self, register: Operand) -> u64 {
        self.sgpr(register, self.mask_dwords)
    }

    #[inline]
    pub fn set_mask(&mut self, register: Operand, value: u64) {
        self.set_sgpr(register, self.mask_dwords, value);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(Operand::EXEC)
    }

    pub fn set_exec(&mut self, value: u64) {
        self.set_mask(Operand::EXEC, value);
    }

    pub fn m0(&self) -> u32 {
        self.sgpr(Operand::M0, 1) as u32
    }

    pub fn flat_scratch(&self) -> u64 {
        let [low, high] = self.flat_scratch.map(u64::from);
        if self.cpu.is_cdna() { self.sgpr(Operand::FLAT_SCRATCH, 2) } else { low | high << 32 }
    }

    /// Called after each backward jump. True if the wave has been in this very state before, with memory as it is.
    pub fn repeats_itself(&mut self, changes: u64) -> bool {
        let place = (self.pc, changes, self.scc, self.mode);
        let seen = self.snapshot.as_ref();
        if seen.is_some_and(|seen| seen.place == place && seen.sgprs == self.sgprs && seen.vectors == self.vectors) {
            return true;
        }
        self.backward_jumps += 1;
        if self.backward_jumps.is_multiple_of(1024) {
            self.snapshot = Some(Box::new(Snapshot { place, sgprs: self.sgprs, vectors: self.vectors.clone() }));
        }
        false
    }
}

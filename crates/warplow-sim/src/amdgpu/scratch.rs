//! Where scratch lies in memory, for the processors whose kernels must find it themselves.
//!
//! A wave's part of the backing memory interleaves the dwords of its lanes. Here each lane's bytes are kept apart, so
//! an address that a kernel has made is turned back into an offset, and must be one of the lane's own.

use super::processor::Processor;
use super::wave::Wave;

/// The queue's backing memory. Adding any wave's offset to it carries into the high word.
pub(super) const BACKING: u64 = (0x7000 << 32) - (1 << 20);
/// The most that a wave can have.
const WAVE_BYTES: u32 = 16 << 20;

pub(super) fn wave_offset(index: u32) -> u32 {
    (index + 1) * WAVE_BYTES
}

/// The private segment buffer: swizzled by dwords, with the lane's number for an index, and without a range check.
pub(super) fn resource(cpu: &Processor) -> u128 {
    let index_stride = u128::from(cpu.isa.wave_size().ilog2() - 3);
    let format = if cpu.is_cdna() { 4 << 108 | 4 << 111 } else { 20 << 108 | 1 << 120 | 2 << 124 };
    u128::from(BACKING) | 1 << 63 | u128::from(u32::MAX) << 64 | 0xfac << 96 | index_stride << 117 | 1 << 119 | format
}

/// Whether an address is in the backing memory, or so near that it was meant to be.
pub(super) fn is_backing(address: u64) -> bool {
    address.abs_diff(BACKING) < 1 << 33
}

impl Wave {
    fn scratch_base(&self) -> u64 {
        BACKING + u64::from(wave_offset(self.index))
    }

    /// The offset in a lane's scratch of an address in the backing memory.
    pub fn scratch_offset(&self, lane: usize, address: u64) -> Result<u64, String> {
        let (at, lanes) = (address.wrapping_sub(self.scratch_base()), self.size() as u64);
        if at >= WAVE_BYTES.into() || at / 4 % lanes != lane as u64 {
            return Err(format!("the buffer access at {address:#x} is outside the thread's own scratch"));
        }
        Ok(at / (4 * lanes) * 4 + at % 4)
    }

    /// For a scratch instruction, or a flat one that reaches scratch.
    #[inline]
    pub fn check_flat_scratch(&self) -> Result<(), String> {
        if self.cpu.has_architected_scratch() || self.flat_scratch() == self.scratch_base() {
            return Ok(());
        }
        Err("FLAT_SCRATCH is not set up: it must be the flat scratch init plus the wave's offset".into())
    }
}

//! Which lane gets which item of a transposed load. The manuals hardly say; this is what AMD's own emulator does.

use warplow_amdgpu_isa::Format;

use super::matrix::spread;
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::Wave;

/// `read` has what each lane has read, in items of so many bits. A group of lanes has read a matrix that is as wide as
/// the group, and each lane takes a column.
pub(super) fn distribute(wave: &mut Wave, step: &Step, bits: u32, read: &[u128]) {
    let (width, per_lane) = match step.row.format {
        Format::Global => (8, 8),
        _ => (16, 32 * usize::from(step.result().dwords) / bits as usize),
    };
    let mut columns = vec![0u128; wave.size()];
    for (lane, row) in (0..read.len()).flat_map(|lane| (0..per_lane).map(move |row| (lane, row))) {
        let index = width * row + lane % width;
        let item = read[lane / width * width + index / per_lane] >> (index % per_lane * bits as usize);
        let (lane, row) =
            if read.len() < wave.size() { spread(wave, (lane, row), per_lane, bits) } else { (lane, row) };
        columns[lane] |= (item & ((1 << bits) - 1)) << (row * bits as usize);
    }
    let first = wave.position(step.inst.dst[0]);
    for (dword, register) in wave.vectors[first..][..step.result().dwords.into()].iter_mut().enumerate() {
        register.iter_mut().zip(&columns).for_each(|(word, column)| *word = (column >> (32 * dword)) as u32);
    }
}

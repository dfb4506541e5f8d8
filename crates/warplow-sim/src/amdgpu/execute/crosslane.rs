//! Moves between lanes, and between lanes and scalar registers.

use warplow_amdgpu_isa::{Extension, Flags, Inst, Op};

use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::Step;
use crate::amdgpu::wave::{MAX_LANES, Wave, lanes};

/// Permutes a first source as its DPP control says, and gives the lanes that still write.
pub(super) fn permute_dpp(inst: &Inst, exec: u64, values: &mut [u64]) -> u64 {
    let mut original = [0; MAX_LANES];
    original[..values.len()].copy_from_slice(values);
    let mut active = exec;
    for lane in lanes(exec) {
        let (source, enabled, zero_fill) = match inst.extension {
            Extension::Dpp { control, row_mask, bank_mask } => {
                let enabled = (row_mask >> (lane / 16)) & (bank_mask >> (lane / 4 % 4)) & 1 == 1;
                (dpp_source(control.into(), lane), enabled, inst.flags.contains(Flags::BOUND_CTRL))
            }
            Extension::Dpp8([a, b, c]) => {
                (Some(lane & !7 | (u32::from_le_bytes([a, b, c, 0]) >> (3 * (lane % 8)) & 7) as usize), true, true)
            }
            _ => (Some(lane), true, false),
        };
        let source = source.filter(|source| exec >> source & 1 == 1 || inst.flags.contains(Flags::FETCH_INACTIVE));
        values[lane] = source.map_or(0, |source| original[source]);
        if !enabled || source.is_none() && !zero_fill {
            active &= !(1 << lane);
        }
    }
    active
}

fn dpp_source(control: usize, lane: usize) -> Option<usize> {
    let (row, column, count) = (lane & !15, lane & 15, control & 15);
    match control {
        0..=0xff => Some(lane & !3 | control >> (2 * (lane & 3)) & 3),
        0x100..=0x10f => (column + count < 16).then_some(lane + count),
        0x110..=0x11f => column.checked_sub(count).map(|column| row + column),
        0x120..=0x12f => Some(row + (column + 16 - count) % 16),
        0x130 => (lane < 63).then_some(lane + 1),
        0x134 => Some((lane + 1) % 64),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + 63) % 64),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row + count),
        _ => Some(lane ^ count),
    }
}

fn swizzle_source(control: usize, lane: usize) -> usize {
    let (mask, middle, high) = (control & 31, control >> 5 & 31, control >> 10 & 31);
    let within = match control {
        0xe000.. => usize::from((lane as u8).reverse_bits() >> 3) >> mask.count_ones() | lane & mask,
        0xc000.. => lane & mask | (lane + if high & 1 == 1 { 32 - middle } else { middle }) & !mask,
        0x8000.. => dpp_source(control & 0xff, lane).unwrap_or(lane),
        _ => (lane & mask | middle) ^ high,
    };
    lane & 32 | within & 31
}

/// Runs `step` if it is one of these instructions.
pub(super) fn execute(cpu: &Processor, wave: &mut Wave, step: &Step) -> bool {
    let (inst, exec, size) = (&step.inst, wave.exec(), wave.size());
    let scalar = |index: usize| wave.scalar(inst.src[index], step.row.src[index], inst.literal);
    let vector = |index: usize| *wave.vector(inst.src[index]);
    // A lane that is switched off supplies zero.
    let supplied = |data: [u32; MAX_LANES], lane: usize| if exec >> lane & 1 == 1 { data[lane] } else { 0 };
    // Before RDNA4, each half of an RDNA wave is permuted by itself.
    let reach = if matches!(cpu.architecture, Architecture::Rdna2 | Architecture::Rdna3) { 32 } else { size };
    let addressed = |addresses: &[u32; MAX_LANES], lane: usize| {
        lane / reach * reach + (addresses[lane].wrapping_add(inst.imm as u32) / 4) as usize % reach
    };
    let mut active = exec;
    let values: [u32; MAX_LANES] = match inst.op {
        Op::VReadlaneB32 | Op::VReadfirstlaneB32 => {
            let lane =
                if inst.op == Op::VReadlaneB32 { scalar(1) as usize % size } else { lanes(exec).next().unwrap_or(0) };
            wave.set_sgpr(inst.dst[0], 1, vector(0)[lane].into());
            return true;
        }
        Op::VWritelaneB32 => {
            active = 1 << (scalar(1) as usize % size);
            [scalar(0) as u32; MAX_LANES]
        }
        Op::VSwapB32 | Op::VSwapB16 => {
            let (mask, shifts) = if inst.op == Op::VSwapB32 {
                (u32::MAX, [0; 2])
            } else {
                (0xffff, [inst.op_sel & 1, inst.op_sel >> 3].map(|high| 16 * high))
            };
            let [a, b] = [inst.src[0], inst.dst[0]].map(|register| wave.position(register));
            for lane in lanes(exec) {
                let difference = (wave.vectors[a][lane] >> shifts[0] ^ wave.vectors[b][lane] >> shifts[1]) & mask;
                wave.vectors[a][lane] ^= difference << shifts[0];
                wave.vectors[b][lane] ^= difference << shifts[1];
            }
            return true;
        }
        // The even rows or the lower half of the source, with the others of the destination. Each lane writes its own.
        Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32 => {
            let distance = if inst.op == Op::VPermlane16SwapB32 { 16 } else { 32 };
            let (registers, old) = ([inst.src[0], inst.dst[0]], [*wave.vector(inst.dst[0]), vector(0)]);
            for lane in lanes(exec) {
                let (side, other) = (usize::from(lane & distance != 0), lane ^ distance);
                let is_there = exec >> other & 1 == 1 || inst.flags.contains(Flags::FETCH_INACTIVE);
                if is_there || inst.flags.contains(Flags::BOUND_CTRL) {
                    let position = wave.position(registers[side]);
                    wave.vectors[position][lane] = if is_there { old[side][other] } else { 0 };
                }
            }
            return true;
        }
        Op::VPermlane64B32 if size == 32 => return true,
        Op::VPermlane64B32 => {
            let data = vector(0);
            std::array::from_fn(|lane| data[lane ^ 32])
        }
        Op::VPermlane16B32 | Op::VPermlanex16B32 | Op::VPermlane16VarB32 | Op::VPermlanex16VarB32 => {
            let in_scalars = |lane: usize| ((scalar(1) | scalar(2) << 32) >> (4 * (lane % 16))) as u32;
            let (data, selectors) =
                (vector(0), if inst.src[1].is_vector() { vector(1) } else { std::array::from_fn(in_scalars) });
            let other_row = if matches!(inst.op, Op::VPermlanex16B32 | Op::VPermlanex16VarB32) { 16 } else { 0 };
            let (fetch_inactive, zero_fill) = (inst.op_sel & 1 != 0, inst.op_sel & 2 != 0);
            std::array::from_fn(|lane| {
                let source = (lane & !15 ^ other_row) + (selectors[lane] & 15) as usize;
                if !fetch_inactive && !zero_fill && exec >> source & 1 == 0 {
                    active &= !(1 << lane);
                }
                if fetch_inactive { data[source] } else { supplied(data, source) }
            })
        }
        Op::DsSwizzleB32 => {
            let data = vector(0);
            std::array::from_fn(|lane| supplied(data, swizzle_source(inst.imm as usize, lane)))
        }
        Op::DsBpermuteB32 => {
            let (addresses, data) = (vector(0), vector(1));
            std::array::from_fn(|lane| supplied(data, addressed(&addresses, lane)))
        }
        Op::DsBpermuteFiB32 => {
            let (addresses, data) = (vector(0), vector(1));
            std::array::from_fn(|lane| data[addressed(&addresses, lane)])
        }
        Op::DsPermuteB32 => {
            let (addresses, data, mut values) = (vector(0), vector(1), [0; MAX_LANES]);
            lanes(exec).for_each(|lane| values[addressed(&addresses, lane)] = data[lane]);
            values
        }
        _ => return false,
    };
    let position = wave.position(inst.dst[0]);
    lanes(active).for_each(|lane| wave.vectors[position][lane] = values[lane]);
    if step.unit.is_memory() {
        wave.scoreboard.issue(cpu, step, Default::default(), wave.clock.completion);
    }
    true
}

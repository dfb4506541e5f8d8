//! Whether a write to what was a lane mask has its wait, in gfx11's waves of 64.
//!
//! LLVM puts a wait straight after every such write, even if one follows. Only a read of the register needs it.

use std::collections::HashSet;

use warplow_amdgpu_isa::{Implicit, Inst, Op, Operand, Row};

use super::mir::{Function, Instruction};

/// The counters that such a write may need, with their bits in `s_waitcnt_depctr`.
pub const COUNTERS: [(&str, i32); 3] = [("sa_sdst", 1), ("va_vcc", 2), ("va_sdst", 7 << 9)];

/// The SGPRs below M0 among these, a bit each.
fn sgprs(operands: impl Iterator<Item = (Operand, u8)>, unnamed: Implicit) -> u128 {
    let vcc = unnamed.contains(Implicit::VCC).then_some((Operand::VCC, 2));
    let scalars = operands.chain(vcc).filter(|(first, _)| first.code() < Operand::M0.code());
    scalars.fold(0, |set, (first, dwords)| set | ((1 << dwords) - 1) << first.code())
}

fn reads(inst: &Inst, row: &Row) -> u128 {
    sgprs((0..4).map(|index| (inst.src[index], row.src_dwords(inst, index))), row.reads)
}

fn writes(inst: &Inst, row: &Row) -> u128 {
    sgprs(inst.dst.into_iter().zip(row.dst.map(|slot| slot.dwords)), row.writes)
}

/// The counter of the write at `index`, if on some path an ALU reads its result before a wait for that.
pub fn unguarded(function: &Function, index: usize) -> Option<&'static str> {
    let Instruction { bundle, row: writer, .. } = &function.code[index];
    let (written, by_vector) = (writes(&bundle.first, writer), writer.format.is_vector_alu());
    let is_vcc = written >> Operand::VCC.code() & 3 != 0;
    let (counter, field) = COUNTERS[if by_vector { 2 - usize::from(is_vcc) } else { 0 }];
    let (mut pending, mut seen) = (vec![(index, written)], HashSet::new());
    while let Some((from, left)) = pending.pop() {
        for next in function.successors(from) {
            let Instruction { bundle, row, .. } = &function.code[next];
            let (inst, is_scalar) = (&bundle.first, row.format.is_scalar_alu());
            let is_read = reads(inst, row) & left != 0 && (is_scalar || row.format.is_vector_alu());
            // The scalar ALU waits by itself for what the vector ALU writes.
            if inst.op == Op::SWaitcntDepctr && inst.imm & field == 0 || is_read && is_scalar && by_vector {
                continue;
            }
            if is_read
                || matches!(inst.op, Op::SSwappcB64 | Op::SSetpcB64)
                    && function.successors(next).all(|it| it == next + 1)
            {
                return Some(counter);
            }
            let left = left & !writes(inst, row);
            pending.extend((left != 0 && seen.insert((next, left))).then_some((next, left)));
        }
    }
    None
}

//! Rewrites that the allocated registers allow: shorter instructions, and no branch around a few cheap ones.

use crate::code::blank;
use crate::program::{Item, Program};
use warplow_amdgpu_isa::{Format, Inst, Isa, Op, Operand};

/// So many instructions run with no lanes sooner than a branch is taken.
const CHEAPER_THAN_BRANCH: usize = 5;

pub fn shorten(isa: Isa, program: &mut Program) {
    let items = &mut program.items;
    for item in items.iter_mut() {
        if let Item::Inst(inst) = item {
            shorten_inst(isa, inst);
        }
    }
    let mut needless: Vec<bool> = (0..items.len()).map(|at| skips_little(isa, &items[at..])).collect();
    end_sooner(items, program.label_count, &mut needless);
    program.remove(&needless);
}

/// Where only the end of the program follows, the execution mask no longer matters, and a branch can be the end.
fn end_sooner(items: &mut [Item], label_count: u32, needless: &mut [bool]) {
    let (mut ends_after, mut ends) = (vec![false; label_count as usize], false);
    for (item, is_needless) in items.iter_mut().zip(needless).rev() {
        match *item {
            Item::Label(label) => ends_after[label as usize] = ends,
            Item::Branch(Op::SBranch, label) if ends_after[label as usize] && !ends => {
                (*item, ends) = (Item::Inst(blank(Op::SEndpgm)), true);
            }
            Item::Branch(_, label) if ends_after[label as usize] && ends => *is_needless = true,
            Item::Inst(Inst { op: Op::SMovB32 | Op::SMovB64 | Op::SOrB32 | Op::SOrB64, .. }) if ends => {
                *is_needless = true
            }
            _ => ends = matches!(item, Item::Inst(inst) if inst.op == Op::SEndpgm),
        }
    }
}

fn shorten_inst(isa: Isa, inst: &mut Inst) {
    if inst.abs | inst.op_sel != 0 || !inst.extension.is_none() {
        return;
    }
    let accumulates = inst.dst[0] == inst.src[2];
    match (inst.op, inst.neg) {
        (Op::VFmaF32, 0) if accumulates => (inst.op, inst.src[2]) = (Op::VFmacF32, Operand::NONE),
        (Op::VFmaF64, 0) if accumulates && isa.row(Op::VFmacF64).is_some() => {
            (inst.op, inst.src[2]) = (Op::VFmacF64, Operand::NONE)
        }
        (Op::VAddF32, 1) => (inst.op, inst.neg) = (Op::VSubrevF32, 0),
        (Op::VAddF32, 2) => (inst.op, inst.neg) = (Op::VSubF32, 0),
        _ => return,
    }
    if matches!(inst.op, Op::VFmacF32 | Op::VFmacF64) && !inst.src[1].is_vgpr() {
        inst.src.swap(0, 1);
    }
}

/// Whether the first item is a branch that spares a wave with no lanes only a few instructions that would do nothing.
fn skips_little(isa: Isa, items: &[Item]) -> bool {
    let [Item::Branch(Op::SCbranchExecz, target), rest @ ..] = items else { return false };
    let mut count = 0;
    for item in rest.iter().take(4 * CHEAPER_THAN_BRANCH) {
        count += match item {
            Item::Label(label) if label == target => return count <= CHEAPER_THAN_BRANCH,
            Item::Branch(Op::SBranch, label) if label == target => 0,
            Item::Label(_) => 0,
            Item::Inst(inst) if is_idle_without_lanes(isa, inst) => 1,
            _ => return false,
        };
    }
    false
}

/// Scalar results are those of lanes that are not there, so nothing will read them.
fn is_idle_without_lanes(isa: Isa, inst: &Inst) -> bool {
    let is_allocated = |register: &Operand| {
        !register.is_sgpr() || register.code() < 30 || (35..isa.sgpr_count()).contains(&register.code())
    };
    isa.row(inst.op).is_some_and(|row| match row.format {
        Format::Sop2 | Format::Sopc => inst.dst.iter().all(is_allocated),
        Format::Sop1 => matches!(inst.op, Op::SMovB32 | Op::SMovB64) && inst.dst.iter().all(is_allocated),
        Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => {
            !matches!(inst.op, Op::VReadfirstlaneB32 | Op::VReadlaneB32 | Op::VWritelaneB32)
        }
        Format::Ds => !matches!(inst.op, Op::DsAppend | Op::DsConsume),
        Format::Global => inst.dst[0] == Operand::NONE,
        _ => false,
    })
}

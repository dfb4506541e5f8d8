//! Folds a DPP move into the one instruction that reads its result.

use crate::code::{Bank, Code, Kind, Order};
use crate::lower::commuted;
use crate::processor::{Config, Errata};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Format, Op, Traits};

/// How many instructions may lie between the two.
const REACH: usize = 32;

/// Whether hardware swaps the sources before it applies DPP. Reversed float subtractions only negate, and are right.
fn permutes_second_source(config: &Config, op: Op) -> bool {
    match op {
        Op::VSubrevNcU32 | Op::VSubrevCoU32 | Op::VSubrevCoCiU32 | Op::VSubrevU16 => {
            config.has(Errata::DPP_REVERSED_SUBTRACTION)
        }
        Op::VLshlrevB32 | Op::VLshrrevB32 | Op::VAshrrevI32 | Op::VLshlrevB16 | Op::VLshrrevB16 | Op::VAshrrevI16 => {
            config.has(Errata::DPP_REVERSED_SHIFT)
        }
        _ => false,
    }
}

pub fn fold_dpp(config: &Config, code: &mut Code) {
    if !code.instrs.iter().any(|instr| instr.inst.extension.is_dpp()) {
        return;
    }
    let (reads, isa) = (code.count_reads(), config.isa());
    for at in 0..code.instrs.len() {
        // A move that is tied leaves some lanes as they were.
        let moved = code.instrs[at];
        let is_whole = moved.inst.op == Op::VMovB32 && moved.inst.extension.is_dpp() && !moved.tied;
        if !is_whole || moved.order == Order::Fixed || reads[moved.dst[0].vreg(0).index()] != 1 {
            continue;
        }
        let mut region = code.instrs[at + 1..].iter().take(REACH).take_while(|instr| instr.order != Order::Fixed);
        let Some(user) = region.position(|instr| instr.src.contains(&moved.dst[0])).map(|found| at + 1 + found) else {
            continue;
        };
        let mut instr = code.instrs[user];
        let is_plain = instr.kind == Kind::Machine && !instr.tied && instr.inst == crate::code::blank(instr.inst.op);
        if let Some(swapped) = commuted(instr.inst.op).filter(|_| instr.src[1] == moved.dst[0]) {
            instr.inst.op = swapped;
            instr.src.swap(0, 1);
        }
        let takes_dpp = isa.row(instr.inst.op).is_some_and(|row| {
            let is_simple = row.format == Format::Vop2 && !row.src[2].is_present() && !row.dst[1].is_present();
            is_simple && row.traits.contains(Traits::DPP) && row.src[0].dwords == 1 && !row.src[0].ty.is_16_bit()
        });
        if is_plain
            && takes_dpp
            && !permutes_second_source(config, instr.inst.op)
            && instr.src[0] == moved.dst[0]
            && instr.src[1].is_present()
            && code.bank(instr.src[1]) == Bank::Vector
        {
            (instr.src[0], instr.inst.extension, instr.inst.flags) =
                (moved.src[0], moved.inst.extension, moved.inst.flags);
            code.instrs[user] = instr;
            code.instrs[at].erase();
        }
    }
}

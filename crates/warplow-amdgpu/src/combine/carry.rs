//! Keeps a short-lived flag in VCC, where the short encodings, dual issue and `v_div_fmas` want it.

use crate::code::{Code, Instr, Kind, Order, Temp};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Class, Implicit, Isa, Op, Operand};

/// How many instructions the flag may live.
const REACH: usize = 24;

fn touches_vcc(isa: Isa, instr: &Instr) -> bool {
    let inst = &instr.inst;
    inst.dst.contains(&Operand::VCC)
        || inst.src.contains(&Operand::VCC)
        || isa.row(inst.op).is_some_and(|row| (row.reads | row.writes).contains(Implicit::VCC))
}

/// Whether an instruction only moves `flag` to VCC.
fn sets_vcc(instr: &Instr, flag: Temp) -> bool {
    matches!(instr.inst.op, Op::SMovB32 | Op::SMovB64) && instr.inst.dst[0] == Operand::VCC && instr.src[0] == flag
}

/// How many of `instrs` there are up to the last that reads `flag`, if VCC can hold it until then.
fn life(isa: Isa, instrs: &[Instr], flag: Temp, mut reads: usize) -> Option<usize> {
    for (index, instr) in instrs.iter().enumerate().take(REACH) {
        let as_mask = |&(place, temp): &(usize, &Temp)| {
            *temp == flag
                && isa
                    .row(instr.inst.op)
                    .is_some_and(|row| row.src[place].class == Class::Mask || row.format.is_scalar_alu())
        };
        let is_clear = match instr.kind {
            Kind::Machine if sets_vcc(instr, flag) => reads == 1,
            Kind::Machine => !touches_vcc(isa, instr),
            Kind::Copy | Kind::Marker | Kind::Group { .. } => instr.order != Order::Fixed,
            _ => false,
        };
        reads -= instr.src.iter().enumerate().filter(|source| instr.kind == Kind::Machine && as_mask(source)).count();
        if !is_clear || reads == 0 {
            return is_clear.then_some(index + 1);
        }
    }
    None
}

pub fn prefer_vcc(isa: Isa, code: &mut Code) {
    let reads = code.count_reads();
    // The instructions before this may need what VCC has, or find it changed.
    let mut busy_until = 0;
    for at in 0..code.instrs.len() {
        let instr = &code.instrs[at];
        let Some(row) = isa.row(instr.inst.op).filter(|_| instr.kind == Kind::Machine && at >= busy_until) else {
            continue;
        };
        let Some(place) = row.dst.iter().position(|slot| slot.class == Class::Mask) else { continue };
        let flag = instr.dst[place];
        let Some(count) = flag.vregs().map(|vreg| reads[vreg.index()]).max().filter(|count| (1..8).contains(count))
        else {
            continue;
        };
        let next_use = code.instrs[at + 1..].iter().take(2 * REACH).find(|later| touches_vcc(isa, later));
        let is_dead =
            next_use.is_none_or(|next| next.inst.dst.contains(&Operand::VCC) && !next.inst.src.contains(&Operand::VCC));
        if instr.order == Order::Fixed || instr.is_joined && touches_vcc(isa, instr) || !is_dead {
            continue;
        }
        let Some(length) = life(isa, &code.instrs[at + 1..], flag, count as usize) else { continue };
        (code.instrs[at].dst[place], code.instrs[at].inst.dst[place]) = (Temp::default(), Operand::VCC);
        for instr in &mut code.instrs[at + 1..=at + length] {
            if sets_vcc(instr, flag) {
                instr.erase();
            }
            for (temp, operand) in instr.src.iter_mut().zip(&mut instr.inst.src).filter(|(temp, _)| **temp == flag) {
                (*temp, *operand) = (Temp::default(), Operand::VCC);
            }
        }
        busy_until = at + length;
    }
}

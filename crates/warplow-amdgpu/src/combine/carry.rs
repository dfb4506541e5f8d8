//! Keeps a short-lived flag in VCC, where the short encodings, dual issue and `v_div_fmas` want it.

use crate::code::{Code, Instr, Kind, Liveness, Order, Temp};
use warplow_amdgpu_isa::{Class, Implicit, Isa, Op, Operand, Row};

/// How many instructions the flag may live.
const REACH: usize = 24;
const MOST_READS: usize = 7;

#[inline]
fn touches_vcc(isa: Isa, instr: &Instr) -> bool {
    let inst = &instr.inst;
    inst.has_destination(Operand::VCC)
        || inst.has_source(Operand::VCC)
        || isa.row(inst.op).is_some_and(|row| (row.reads | row.writes).contains(Implicit::VCC))
}

/// Whether an instruction only moves `flag` to VCC.
fn sets_vcc(instr: &Instr, flag: Temp) -> bool {
    matches!(instr.inst.op, Op::SMovB32 | Op::SMovB64) && instr.inst.dst[0] == Operand::VCC && instr.src[0] == flag
}

/// The last instruction that reads a flag, if only the one at `at` writes it and its life is short.
fn last_reader(liveness: &Liveness, flag: Temp, at: usize) -> Option<usize> {
    let last_of = |vreg| match liveness.ranges(vreg) {
        [only] if only.start as usize == 2 * at + 1 => (only.end as usize - 1) / 2,
        _ => usize::MAX,
    };
    flag.vregs().map(last_of).max().filter(|last| (at + 1..=at + REACH).contains(last))
}

/// Whether VCC can hold `flag` through the instructions of its life.
fn fits_vcc(isa: Isa, life: &[Instr], flag: Temp) -> bool {
    let mut reads = 0;
    let is_clear = |(index, instr): (usize, &Instr)| {
        for (place, &temp) in instr.src.iter().enumerate() {
            if temp.first < flag.first + u32::from(flag.len) && flag.first < temp.first + u32::from(temp.len) {
                let takes_vcc = |row: &Row| row.src[place].class == Class::Mask || row.format.is_scalar_alu();
                if temp != flag || instr.kind != Kind::Machine || !isa.row(instr.inst.op).is_some_and(takes_vcc) {
                    return false;
                }
                reads += 1;
            }
        }
        match instr.kind {
            Kind::Machine if sets_vcc(instr, flag) => index + 1 == life.len(),
            Kind::Machine => !touches_vcc(isa, instr),
            Kind::Copy | Kind::Marker | Kind::Group { .. } => instr.order != Order::Fixed,
            _ => false,
        }
    };
    life.iter().enumerate().all(is_clear) && reads <= MOST_READS
}

pub fn prefer_vcc(isa: Isa, code: &mut Code, liveness: &mut Liveness) {
    // The instructions before this may need what VCC has, or find it changed.
    let mut busy_until = 0;
    for at in 0..code.instrs.len() {
        let instr = &code.instrs[at];
        if at < busy_until || instr.kind != Kind::Machine || instr.order == Order::Fixed {
            continue;
        }
        let place = isa.row(instr.inst.op).and_then(|row| row.dst.iter().position(|slot| slot.class == Class::Mask));
        let Some((place, flag)) = place.map(|place| (place, instr.dst[place])) else { continue };
        let Some(last) = last_reader(liveness, flag, at) else { continue };
        if instr.is_joined && touches_vcc(isa, instr) || !fits_vcc(isa, &code.instrs[at + 1..=last], flag) {
            continue;
        }
        // In its life, only its last reader can touch VCC.
        let next_use = code.instrs[last..].iter().take(at + 1 + 2 * REACH - last).find(|later| touches_vcc(isa, later));
        if next_use.is_some_and(|next| !next.inst.has_destination(Operand::VCC) || next.inst.has_source(Operand::VCC)) {
            continue;
        }
        (code.instrs[at].dst[place], code.instrs[at].inst.dst[place]) = (Temp::default(), Operand::VCC);
        for instr in &mut code.instrs[at + 1..=last] {
            if sets_vcc(instr, flag) {
                instr.erase();
            }
            for (temp, operand) in instr.src.iter_mut().zip(&mut instr.inst.src).filter(|(temp, _)| **temp == flag) {
                (*temp, *operand) = (Temp::default(), Operand::VCC);
            }
        }
        liveness.forget(flag);
        busy_until = last;
    }
}

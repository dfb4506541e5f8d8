//! Keeps a short-lived flag in VCC, where the short encodings, dual issue and `v_div_fmas` want it.

use super::{count_reads, erase};
use crate::code::{Code, Kind, Order, Step, Temp};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Class, Op, Operand, Processor};

/// How many steps the flag may live.
const REACH: usize = 24;

fn touches_vcc(step: &Step) -> bool {
    let inst = &step.inst;
    inst.dst.contains(&Operand::VCC)
        || inst.src.contains(&Operand::VCC)
        || matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64)
}

/// Whether a step only moves `flag` to VCC.
fn sets_vcc(step: &Step, flag: Temp) -> bool {
    matches!(step.inst.op, Op::SMovB32 | Op::SMovB64) && step.inst.dst[0] == Operand::VCC && step.src[0] == flag
}

/// How many of `steps` there are up to the last that reads `flag`, if VCC can hold it until then.
fn life(isa: Processor, steps: &[Step], flag: Temp, mut reads: usize) -> Option<usize> {
    for (index, step) in steps.iter().enumerate().take(REACH) {
        let as_mask = |&(place, temp): &(usize, &Temp)| {
            *temp == flag
                && isa
                    .row(step.inst.op)
                    .is_some_and(|row| row.src[place].class == Class::Mask || row.format.is_scalar_alu())
        };
        let is_clear = match step.kind {
            Kind::Machine if sets_vcc(step, flag) => reads == 1,
            Kind::Machine => !touches_vcc(step),
            Kind::Copy | Kind::Marker => step.order != Order::Fixed,
            _ => false,
        };
        reads -= step.src.iter().enumerate().filter(|source| step.kind == Kind::Machine && as_mask(source)).count();
        if !is_clear || reads == 0 {
            return is_clear.then_some(index + 1);
        }
    }
    None
}

pub fn prefer_vcc(isa: Processor, code: &mut Code) {
    let reads = count_reads(code);
    // The steps before this may need what VCC has, or find it changed.
    let mut busy_until = 0;
    for at in 0..code.steps.len() {
        let step = &code.steps[at];
        let Some(row) = isa.row(step.inst.op).filter(|_| step.kind == Kind::Machine && at >= busy_until) else {
            continue;
        };
        let Some(place) = row.dst.iter().position(|slot| slot.class == Class::Mask) else { continue };
        let flag = step.dst[place];
        let Some(count) = flag.units().map(|unit| reads[unit.index()]).max().filter(|count| (1..8).contains(count))
        else {
            continue;
        };
        let next_use = code.steps[at + 1..].iter().take(2 * REACH).find(|later| touches_vcc(later));
        let is_dead =
            next_use.is_none_or(|next| next.inst.dst.contains(&Operand::VCC) && !next.inst.src.contains(&Operand::VCC));
        if step.order == Order::Fixed || step.is_joined && touches_vcc(step) || !is_dead {
            continue;
        }
        let Some(length) = life(isa, &code.steps[at + 1..], flag, count.into()) else { continue };
        (code.steps[at].dst[place], code.steps[at].inst.dst[place]) = (Temp::default(), Operand::VCC);
        for step in &mut code.steps[at + 1..=at + length] {
            if sets_vcc(step, flag) {
                erase(step);
            }
            for (temp, operand) in step.src.iter_mut().zip(&mut step.inst.src).filter(|(temp, _)| **temp == flag) {
                (*temp, *operand) = (Temp::default(), Operand::VCC);
            }
        }
        busy_until = at + length;
    }
}

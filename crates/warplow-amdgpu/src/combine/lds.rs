//! Makes one instruction of two LDS accesses that differ only in their offsets.
//!
//! Two loads meet at the first, and two stores at the second, so no operand is needed before it exists. No other
//! store or fence lies between them, nor between two stores any load.

use crate::code::{Bank, Code, Kind, Order, Spaces, Step, Temp, blank, with_constant};

use warplow_amdgpu_isa::{Inst, Op};

/// How many steps may lie between the two.
const REACH: usize = 64;

/// An access, its two joined forms, and its bytes.
const FORMS: [(Op, [Op; 2], i32); 4] = [
    (Op::DsLoadB32, [Op::DsLoad2addrB32, Op::DsLoad2addrStride64B32], 4),
    (Op::DsLoadB64, [Op::DsLoad2addrB64, Op::DsLoad2addrStride64B64], 8),
    (Op::DsStoreB32, [Op::DsStore2addrB32, Op::DsStore2addrStride64B32], 4),
    (Op::DsStoreB64, [Op::DsStore2addrB64, Op::DsStore2addrStride64B64], 8),
];

/// The instruction and immediate for two offsets, and what must first be added to the address.
fn joined([near, far]: [Op; 2], bytes: i32, offsets: [i32; 2]) -> Option<(Op, i32, i32)> {
    let rebased = offsets[0].min(offsets[1]) & !(256 * bytes - 1);
    [(near, bytes, 0), (far, 64 * bytes, 0), (near, bytes, rebased)].into_iter().find_map(|(op, step, base)| {
        let [first, second] =
            offsets.map(|offset| Some(offset - base).filter(|rest| rest % step == 0 && rest / step < 256));
        Some((op, (first? / step) | (second? / step) << 8, base))
    })
}

fn is_candidate(step: &Step) -> bool {
    let is_plain = matches!(step.order, Order::Load(Spaces::LDS) | Order::Store(Spaces::LDS));
    is_plain && step.kind == Kind::Machine && FORMS.iter().any(|form| form.0 == step.inst.op)
}

/// The later access that the one at `at` can join.
fn partner(steps: &[Step], at: usize, partners: &[Option<usize>]) -> Option<usize> {
    let (first, &(_, ops, bytes)) = (&steps[at], FORMS.iter().find(|form| form.0 == steps[at].inst.op)?);
    let is_store = matches!(first.order, Order::Store(_));
    for (index, step) in steps.iter().enumerate().skip(at + 1).take(REACH) {
        let is_like =
            is_candidate(step) && step.inst.op == first.inst.op && step.src[Inst::ADDRESS] == first.src[Inst::ADDRESS];
        let is_apart = (step.inst.imm - first.inst.imm).abs() >= bytes;
        if is_like
            && is_apart
            && partners[index].is_none()
            && joined(ops, bytes, [first.inst.imm, step.inst.imm]).is_some()
        {
            return Some(index);
        }
        match step.order {
            Order::Fixed => break,
            _ if step.kind != Kind::Machine => {}
            Order::Store(spaces) if spaces.contains(Spaces::LDS) => break,
            Order::Load(spaces) if spaces.contains(Spaces::LDS) && is_store => break,
            _ => {}
        }
    }
    None
}

pub fn pair(code: &mut Code) {
    let mut candidates = (0..code.steps.len()).filter(|&at| is_candidate(&code.steps[at])).peekable();
    if candidates.peek().is_none() {
        return;
    }
    let mut partners = vec![None; code.steps.len()];
    for at in candidates {
        if partners[at].is_none()
            && let Some(other) = partner(&code.steps, at, &partners)
        {
            (partners[at], partners[other]) = (Some(other), Some(at));
        }
    }
    // The addresses that this region has moved, and by how much.
    let mut moved: Vec<(Temp, i32, Temp)> = Vec::new();
    let mut results = vec![Temp::default(); code.steps.len()];
    code.rewrite(|code, old, at| {
        let (mut step, is_store) = (old[at], matches!(old[at].order, Order::Store(_)));
        if step.order == Order::Fixed {
            moved.clear();
        }
        let Some(other) = partners[at] else { return code.steps.push(step) };
        let pair = [old[at.min(other)], old[at.max(other)]];
        if is_store == (other < at)
            && let Some(&(_, ops, bytes)) = FORMS.iter().find(|form| form.0 == step.inst.op)
            && let Some((op, imm, base)) = joined(ops, bytes, pair.map(|step| step.inst.imm))
        {
            (step.inst.op, step.inst.imm) = (op, imm);
            if base != 0 {
                step.src[Inst::ADDRESS] = moved_address(code, &mut moved, &step, base);
            }
            if is_store {
                (step.src[Inst::DATA], step.src[Inst::BASE]) = (pair[0].src[Inst::DATA], pair[1].src[Inst::DATA]);
            } else {
                step.dst[0] = code.temp(Bank::Vector, 2 * usize::from(step.dst[0].len));
                (results[at], results[other]) = (step.dst[0], step.dst[0]);
            }
            code.steps.push(step);
            step.is_joined = true;
        }
        let own = old[at].dst[0];
        for (index, unit) in own.units().enumerate() {
            let from = results[at].unit(index + if other < at { own.len.into() } else { 0 });
            code.steps.push(Step {
                order: Order::Free,
                is_joined: step.is_joined || index != 0,
                ..Step::copy(unit, from)
            });
            code.units[from].replaces = code.units[unit].replaces;
        }
    });
}

fn moved_address(code: &mut Code, moved: &mut Vec<(Temp, i32, Temp)>, access: &Step, by: i32) -> Temp {
    let address = access.src[Inst::ADDRESS];
    if let Some(&(.., sum)) = moved.iter().rev().take(8).find(|entry| (entry.0, entry.1) == (address, by)) {
        return sum;
    }
    let sum = code.temp(Bank::Vector, 1);
    let mut add = Step { order: Order::Free, is_joined: access.is_joined, ..Step::new(Kind::Machine, Op::VAddNcU32) }
        .writing(sum);
    (add.inst, add.src[1]) = (with_constant(blank(Op::VAddNcU32), 0, by as u32), address);

    code.steps.push(add);
    moved.push((address, by, sum));
    sum
}

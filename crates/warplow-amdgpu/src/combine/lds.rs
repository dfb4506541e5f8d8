//! Makes one instruction of two LDS accesses that differ only in their offsets.
//!
//! Two loads meet at the first, and two stores at the second, so no operand is needed before it exists. No other
//! store or fence lies between them, nor between two stores any load.

use crate::code::{Bank, Code, Instr, Kind, Order, Spaces, Temp, blank, with_constant};

use warplow_amdgpu_isa::{Inst, Op};

/// How many instructions may lie between the two.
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
    [(near, bytes, 0), (far, 64 * bytes, 0), (near, bytes, rebased)].into_iter().find_map(|(op, stride, base)| {
        let [first, second] =
            offsets.map(|offset| Some(offset - base).filter(|rest| rest % stride == 0 && rest / stride < 256));
        Some((op, (first? / stride) | (second? / stride) << 8, base))
    })
}

fn is_candidate(instr: &Instr) -> bool {
    let is_plain = matches!(instr.order, Order::Load(Spaces::LDS) | Order::Store(Spaces::LDS));
    is_plain && instr.kind == Kind::Machine && FORMS.iter().any(|form| form.0 == instr.inst.op)
}

/// The later access that the one at `at` can join.
fn partner(instrs: &[Instr], at: usize, partners: &[Option<usize>]) -> Option<usize> {
    let (first, &(_, ops, bytes)) = (&instrs[at], FORMS.iter().find(|form| form.0 == instrs[at].inst.op)?);
    let is_store = matches!(first.order, Order::Store(_));
    for (index, instr) in instrs.iter().enumerate().skip(at + 1).take(REACH) {
        let is_like = is_candidate(instr)
            && instr.inst.op == first.inst.op
            && instr.src[Inst::ADDRESS] == first.src[Inst::ADDRESS];
        let is_apart = (instr.inst.imm - first.inst.imm).abs() >= bytes;
        if is_like
            && is_apart
            && partners[index].is_none()
            && joined(ops, bytes, [first.inst.imm, instr.inst.imm]).is_some()
        {
            return Some(index);
        }
        match instr.order {
            Order::Fixed => break,
            _ if matches!(instr.kind, Kind::Barrier(_)) => break,
            _ if !matches!(instr.kind, Kind::Machine | Kind::Asm(_)) => {}
            Order::Store(spaces) if spaces.contains(Spaces::LDS) => break,
            Order::Load(spaces) if spaces.contains(Spaces::LDS) && is_store => break,
            _ => {}
        }
    }
    None
}

pub fn pair_lds(code: &mut Code) {
    let mut candidates = (0..code.instrs.len()).filter(|&at| is_candidate(&code.instrs[at])).peekable();
    if candidates.peek().is_none() {
        return;
    }
    let mut partners = vec![None; code.instrs.len()];
    for at in candidates {
        if partners[at].is_none()
            && let Some(other) = partner(&code.instrs, at, &partners)
        {
            (partners[at], partners[other]) = (Some(other), Some(at));
        }
    }
    if partners.iter().all(Option::is_none) {
        return;
    }
    // The addresses that this region has moved, and by how much.
    let mut moved: Vec<(Temp, i32, Temp)> = Vec::new();
    let mut results = vec![Temp::default(); code.instrs.len()];
    code.rewrite(|code, old, at| {
        let (mut instr, is_store) = (old[at], matches!(old[at].order, Order::Store(_)));
        if instr.order == Order::Fixed {
            moved.clear();
        }
        let Some(other) = partners[at] else { return code.instrs.push(instr) };
        let pair = [old[at.min(other)], old[at.max(other)]];
        if is_store == (other < at)
            && let Some(&(_, ops, bytes)) = FORMS.iter().find(|form| form.0 == instr.inst.op)
            && let Some((op, imm, base)) = joined(ops, bytes, pair.map(|instr| instr.inst.imm))
        {
            (instr.inst.op, instr.inst.imm, instr.alias) = (op, imm, pair[0].alias.with(pair[1].alias));
            instr.is_apart_from_copies = pair.iter().all(|half| half.is_apart_from_copies);
            if base != 0 {
                instr.src[Inst::ADDRESS] = moved_address(code, &mut moved, &instr, base);
            }
            if is_store {
                (instr.src[Inst::DATA], instr.src[Inst::BASE]) = (pair[0].src[Inst::DATA], pair[1].src[Inst::DATA]);
            } else {
                instr.dst[0] = code.temp(Bank::Vector, 2 * usize::from(instr.dst[0].len));
                (results[at], results[other]) = (instr.dst[0], instr.dst[0]);
            }
            code.instrs.push(instr);
            instr.is_joined = true;
        }
        let own = old[at].dst[0];
        for (index, vreg) in own.vregs().enumerate() {
            let from = results[at].vreg(index + if other < at { own.len.into() } else { 0 });
            code.instrs.push(Instr {
                order: Order::Free,
                is_joined: instr.is_joined || index != 0,
                ..Instr::copy(vreg, from)
            });
            code.vregs[from].replaces = code.vregs[vreg].replaces;
        }
    });
}

fn moved_address(code: &mut Code, moved: &mut Vec<(Temp, i32, Temp)>, access: &Instr, by: i32) -> Temp {
    let address = access.src[Inst::ADDRESS];
    if let Some(&(.., sum)) = moved.iter().rev().take(8).find(|entry| (entry.0, entry.1) == (address, by)) {
        return sum;
    }
    let sum = code.temp(Bank::Vector, 1);
    let mut add = Instr { order: Order::Free, is_joined: access.is_joined, ..Instr::new(Kind::Machine, Op::VAddNcU32) }
        .writing(sum);
    (add.inst, add.src[1]) = (with_constant(blank(Op::VAddNcU32), 0, by as u32), address);

    code.instrs.push(add);
    moved.push((address, by, sum));
    sum
}

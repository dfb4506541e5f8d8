//! Pairs vector instructions for dual issue, on processors that have it.
//!
//! Each instruction that has a dual form looks a little way ahead for another that can move up to it and whose
//! registers lie in other banks.

use super::entry::is_register;
use crate::lower::commuted;
use crate::processor::Errata;
use crate::program::{Item, Program};
use warplow_amdgpu_isa::{Bundle, Implicit, Inst, Isa, Op, Operand, Row};

/// How many instructions the second of a pair may pass.
const REACH: usize = 20;

/// A set of registers, by their operand codes.
#[derive(Default)]
struct Registers([u64; 16]);

impl Registers {
    #[inline(always)]
    fn add(&mut self, first: Operand, dwords: u8) {
        if is_register(first) {
            (first.code()..first.code() + u16::from(dwords))
                .for_each(|code| self.0[usize::from(code / 64 % 16)] |= 1 << (code % 64));
        }
    }

    /// Constants and absent operands are in no set.
    #[inline(always)]
    fn contains(&self, operand: Operand) -> bool {
        self.0[usize::from(operand.code() / 64 % 16)] >> (operand.code() % 64) & 1 == 1
    }
}

/// What the instructions touch that the second of a pair would move ahead of.
#[derive(Default)]
struct Passed {
    reads: Registers,
    writes: Registers,
}

impl Passed {
    /// Where it reads its own result, the write says enough.
    fn add(&mut self, row: &Row, inst: &Inst) {
        let (dst, src) = row.dwords(inst);
        (0..2).for_each(|index| self.writes.add(inst.dst[index], dst[index]));
        (0..4).for_each(|index| self.reads.add(inst.src[index], src[index]));
        if row.reads.contains(Implicit::VCC) {
            self.reads.add(Operand::VCC, 2);
        }
    }

    /// Each operand of a dual form is one word, and it names them all.
    fn allow(&self, later: &Inst) -> bool {
        let [first, second, third, _] = later.src;
        !self.reads.contains(later.dst[0])
            && ![later.dst[0], first, second, third].into_iter().any(|operand| self.writes.contains(operand))
    }
}

#[inline]
fn has_dual_form(row: &Row, inst: &Inst) -> bool {
    let is_plain = inst.neg | inst.abs | inst.op_sel | inst.omod == 0 && inst.flags.is_empty();
    row.dual_code.is_some() && is_plain && inst.extension.is_none()
}

/// The same with its sources in other positions. A move becomes an addition to zero.
fn other_form(inst: &Inst) -> Option<Inst> {
    let [first, second, third, fourth] = inst.src;
    let (op, leading) = match inst.op {
        Op::VMovB32 if first.is_vgpr() => (Op::VAddNcU32, Operand::ZERO),
        Op::VFmacF32 | Op::VFmaakF32 => (inst.op, second),
        op => (commuted(op)?, second),
    };
    Some(Inst { op, src: [leading, first, third, fourth], ..*inst })
}

/// Whether the halves' first sources, or their second ones, are vector registers that are both even or both odd.
pub fn shares_parity(a: &Inst, b: &Inst) -> bool {
    a.src.iter().zip(b.src).take(2).any(|(a, b)| a.is_vgpr() && b.is_vgpr() && (a.index() ^ b.index()) & 1 == 0)
}

fn bundle(isa: Isa, errata: Errata, a: &Inst, b: &Inst) -> Option<Bundle> {
    let leads = |inst: &Inst| isa.row(inst.op).and_then(|row| row.dual_code).is_some_and(|code| code < 16);
    let in_order = |first: &Inst, second: &Inst| {
        // RDNA4's manual lets only the second half overwrite a source of the other. RDNA3's says nothing of either.
        let is_legal = leads(first) && !second.has_source(first.dst[0]) && isa.encode_dual(first, second).is_ok();
        is_legal.then_some(Bundle { first: *first, second: Some(*second) })
    };
    let join = |a: &Inst, b: &Inst| match errata.contains(Errata::DUAL_ISSUE_PARITY) && shares_parity(a, b) {
        true => None,
        false => in_order(a, b).or_else(|| in_order(b, a)),
    };
    let with_either_b = |a: &Inst| join(a, b).or_else(|| join(a, &other_form(b)?));
    with_either_b(a).or_else(|| with_either_b(&other_form(a)?))
}

/// The place in `rest` of an instruction that can issue with `first`, and the two together.
fn find_partner(isa: Isa, errata: Errata, first: &Inst, rest: &[Item], is_taken: &[bool]) -> Option<(usize, Bundle)> {
    isa.row(first.op).filter(|row| has_dual_form(row, first))?;
    // The later one may overwrite a source of the earlier, if it is the second half.
    let (mut passed, mut counted) = (Passed::default(), 0);
    passed.writes.add(first.dst[0], 1);
    for index in (0..rest.len().min(REACH)).filter(|&index| !is_taken[index]) {
        let Item::Inst(inst) = &rest[index] else { break };
        let row = isa.row(inst.op)?;
        if row.format.is_scalar_alu() && !is_plain_scalar(inst) {
            break;
        }
        // What has been counted so far is often enough to rule it out.
        if (inst.dst[0].index() ^ first.dst[0].index()) & 1 == 0 || !has_dual_form(row, inst) || !passed.allow(inst) {
            continue;
        }
        for earlier in std::mem::replace(&mut counted, index)..index {
            if let (Item::Inst(earlier), false) = (&rest[earlier], is_taken[earlier]) {
                passed.add(isa.row(earlier.op)?, earlier);
            }
        }
        if passed.allow(inst)
            && let Some(pair) = bundle(isa, errata, first, inst)
        {
            return Some((index, pair));
        }
    }
    None
}

/// The other scalar instructions may change the mask or the mode, or leave.
fn is_plain_scalar(inst: &Inst) -> bool {
    inst.dst[0] != Operand::EXEC
        && matches!(inst.op, Op::SMovB32 | Op::SAddI32 | Op::SMulI32 | Op::SAddU32 | Op::SAddcU32)
}

pub fn pair(isa: Isa, errata: Errata, program: &mut Program) {
    if isa.row(Op::VMovB32).is_none_or(|row| row.dual_code.is_none()) {
        return;
    }
    let items = &mut program.items;
    let mut is_taken = vec![false; items.len()];
    for at in 0..items.len() {
        if let (Item::Inst(first), false) = (&items[at], is_taken[at])
            && let Some((distance, pair)) = find_partner(isa, errata, first, &items[at + 1..], &is_taken[at + 1..])
        {
            (items[at], is_taken[at + 1 + distance]) = (Item::Pair(Box::new(pair)), true);
            if let Ok([first, second]) = program.recorded.get_disjoint_mut([at, at + 1 + distance]) {
                first.roots.append(&mut second.roots);
                first.mentions.append(&mut second.mentions);
            }
        }
    }
    program.remove(&is_taken);
}

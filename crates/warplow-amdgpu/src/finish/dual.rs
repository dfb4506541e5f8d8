//! Pairs vector instructions for dual issue, on processors that have it.
//!
//! Each instruction that has a dual form looks a little way ahead for another that can move up to it and whose
//! registers lie in other banks.

use super::entry::Span;
use crate::lower::commuted;
use crate::processor::Errata;
use crate::program::{Item, Program};
use smallvec::{SmallVec, smallvec};
use warplow_amdgpu_isa::{Bundle, Extension, Implicit, Inst, Isa, Op, Operand, Row, Traits};

/// How many instructions the second of a pair may pass.
const REACH: usize = 20;

/// The registers that an instruction touches.
#[derive(Clone, Copy)]
struct Touched {
    reads: [Span; 6],
    writes: [Span; 2],
}

impl Touched {
    #[inline]
    fn of(row: &Row, inst: &Inst) -> Self {
        let source = |index: usize| Span::new(inst.src[index], row.src_dwords(inst, index));
        let writes = [0, 1].map(|index| Span::new(inst.dst[index], row.dst_dwords(inst, index)));
        let old = if row.traits.contains(Traits::TIED) || inst.extension.is_dpp() { writes[0] } else { Span::NONE };
        let vcc = if row.reads.contains(Implicit::VCC) { Span::VCC } else { Span::NONE };
        Self { reads: [source(0), source(1), source(2), source(3), old, vcc], writes }
    }

    /// Whether `later` can be moved ahead of it.
    fn allows(&self, later: &Self) -> bool {
        let clashes = |a: &Self, b: &Self| a.writes.iter().any(|span| span.overlaps_any(&b.reads));
        !clashes(self, later)
            && !clashes(later, self)
            && !self.writes.iter().any(|span| span.overlaps_any(&later.writes))
    }
}

fn has_dual_form(row: &Row, inst: &Inst) -> bool {
    let is_plain = inst.neg | inst.abs | inst.op_sel | inst.omod == 0 && inst.flags.is_empty();
    row.dual_code.is_some() && is_plain && inst.extension == Extension::None
}

/// An instruction, and the same with its sources in other positions. A move becomes an addition to zero.
fn forms(inst: Inst) -> impl Iterator<Item = Inst> + Clone {
    let [first, second, third, fourth] = inst.src;
    let other = match inst.op {
        Op::VMovB32 if first.is_vgpr() => Some((Op::VAddNcU32, Operand::ZERO)),
        Op::VFmacF32 | Op::VFmaakF32 => Some((inst.op, second)),
        op => commuted(op).map(|op| (op, second)),
    };
    std::iter::once(inst).chain(other.map(|(op, leading)| Inst { op, src: [leading, first, third, fourth], ..inst }))
}

/// Whether the halves' first sources, or their second ones, are vector registers that are both even or both odd.
pub fn shares_parity(a: &Inst, b: &Inst) -> bool {
    a.src.iter().zip(b.src).take(2).any(|(a, b)| a.is_vgpr() && b.is_vgpr() && (a.index() ^ b.index()) & 1 == 0)
}

fn bundle(isa: Isa, errata: Errata, a: Inst, b: Inst) -> Option<Bundle> {
    let leads = |inst: &Inst| isa.row(inst.op).and_then(|row| row.dual_code).is_some_and(|code| code < 16);
    let pairs = forms(a).flat_map(|a| forms(b).map(move |b| (a, b)));
    pairs
        .filter(|(a, b)| !(errata.contains(Errata::DUAL_ISSUE_PARITY) && shares_parity(a, b)))
        .flat_map(|(a, b)| [(a, b), (b, a)])
        // RDNA4's manual lets only the second half overwrite a source of the other. RDNA3's says nothing of either.
        .filter(|(first, second)| leads(first) && !second.src.contains(&first.dst[0]))
        .map(|(first, second)| Bundle { first, second: Some(second) })
        .find(|pair| isa.encode_bundle(pair).is_ok())
}

/// The place in `rest` of an instruction that can issue with `first`, and the two together.
fn find_partner(isa: Isa, errata: Errata, first: &Inst, rest: &[Item], is_taken: &[bool]) -> Option<(usize, Bundle)> {
    let row = isa.row(first.op).filter(|row| has_dual_form(row, first))?;
    let has_other_parity = |item: &Item| {
        matches!(item, Item::Inst(inst) if (inst.dst[0].index() ^ first.dst[0].index()) & 1 == 1
            && isa.row(inst.op).is_some_and(|row| has_dual_form(row, inst)))
    };
    let mut candidates = (0..rest.len().min(REACH)).filter(|&index| !is_taken[index] && has_other_parity(&rest[index]));
    let mut next = candidates.next()?;
    // The later one may overwrite a source of the earlier, if it is the second half.
    let mut passed: SmallVec<[_; REACH + 1]> = smallvec![Touched { reads: [Span::NONE; 6], ..Touched::of(row, first) }];
    for (index, item) in rest.iter().enumerate().filter(|&(index, _)| !is_taken[index]) {
        let Item::Inst(inst) = item else { break };
        let row = isa.row(inst.op)?;
        // The other scalar instructions may change the mask or the mode, or leave.
        let is_plain_scalar = inst.dst[0] != Operand::EXEC
            && matches!(inst.op, Op::SMovB32 | Op::SAddI32 | Op::SMulI32 | Op::SAddU32 | Op::SAddcU32);
        if row.format.is_scalar_alu() && !is_plain_scalar {
            break;
        }
        let touched = Touched::of(row, inst);
        if index == next {
            if passed.iter().rev().all(|earlier| earlier.allows(&touched))
                && let Some(pair) = bundle(isa, errata, *first, *inst)
            {
                return Some((index, pair));
            }
            next = candidates.next()?;
        }
        passed.push(touched);
    }
    None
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

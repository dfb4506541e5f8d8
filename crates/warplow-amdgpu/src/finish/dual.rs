//! Pairs vector instructions for dual issue, on processors that have it.
//!
//! Each instruction that has a dual form looks a little way ahead for another that can move up to it and whose
//! registers lie in other banks.

use super::entry::Span;
use crate::lower::commuted;
use crate::processor::Errata;
use crate::program::{Item, Program};
use warplow_amdgpu_isa::{Bundle, Extension, Implicit, Inst, Isa, Op, Operand, Row, Traits};

/// How many instructions the second of a pair may pass.
const REACH: usize = 20;

/// The registers that instructions touch, a bit each.
#[derive(Clone, Copy, Default)]
struct Touched {
    reads: [u128; 3],
    writes: [u128; 3],
}

impl Touched {
    fn of(row: &Row, inst: &Inst) -> Self {
        let mut touched = Self::default();
        let add = |set: &mut [u128; 3], span: Span| {
            // Scalar registers have codes below 128, and vector ones from 256.
            (span.start..span.end)
                .for_each(|code| set[usize::from(code >> 7).saturating_sub(1) % 3] |= 1 << (code & 127));
        };
        (0..4).for_each(|index| add(&mut touched.reads, Span::new(inst.src[index], row.src_dwords(inst, index))));
        (0..2).for_each(|index| add(&mut touched.writes, Span::new(inst.dst[index], row.dst_dwords(inst, index))));
        if row.traits.contains(Traits::TIED) || inst.extension.is_dpp() {
            add(&mut touched.reads, Span::new(inst.dst[0], row.dst[0].dwords));
        }
        if row.reads.contains(Implicit::VCC) {
            add(&mut touched.reads, Span::VCC);
        }
        touched
    }

    fn add(&mut self, other: &Self) {
        for word in 0..3 {
            self.reads[word] |= other.reads[word];
            self.writes[word] |= other.writes[word];
        }
    }

    /// Whether `later` can be moved ahead of these.
    fn allows(&self, later: &Self) -> bool {
        (0..3).all(|word| {
            (self.writes[word] & (later.reads[word] | later.writes[word])) | (self.reads[word] & later.writes[word])
                == 0
        })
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
    if (a.dst[0].index() ^ b.dst[0].index()) & 1 == 0 {
        return None;
    }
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
    // The later one may overwrite a source of the earlier, if it is the second half.
    let mut passed = Touched { reads: [0; 3], ..Touched::of(row, first) };
    for (index, item) in rest.iter().enumerate().take(REACH).filter(|&(index, _)| !is_taken[index]) {
        let Item::Inst(inst) = item else { break };
        let row = isa.row(inst.op)?;
        // The other scalar instructions may change the mask or the mode, or leave.
        let is_plain_scalar = inst.dst[0] != Operand::EXEC
            && matches!(inst.op, Op::SMovB32 | Op::SAddI32 | Op::SMulI32 | Op::SAddU32 | Op::SAddcU32);
        if row.format.is_scalar_alu() && !is_plain_scalar {
            break;
        }
        let touched = Touched::of(row, inst);
        if has_dual_form(row, inst)
            && passed.allows(&touched)
            && let Some(pair) = bundle(isa, errata, *first, *inst)
        {
            return Some((index, pair));
        }
        passed.add(&touched);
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

//! The hazards of RDNA that last for a few vector instructions: the manuals' rule for WMMA, and those that `llc` guards
//! against.

use super::{Recent, Source};
use crate::finish::entry::{Entry, Results, Separator, Span};
use crate::processor::Errata;
use warplow_amdgpu_isa::{Isa, Op, Pipeline, Traits};

/// A transcendental result can be read after so many vector instructions, or so many more transcendentals.
const TRANSCENDENTAL_REACH: (u8, u8) = (6, 2);

/// Puts before an entry what it needs, and takes the state across it.
#[inline]
pub fn cross(errata: Errata, recent: &mut Recent, entries: &mut [Entry], index: usize) {
    let entry = &entries[index];
    let overflowed = std::mem::take(&mut recent.overflowed);
    let (mut drains, mut separator) =
        (overflowed || entry.lacks_interlock, overflowed.then_some(Separator::VectorFiller));
    let (leaves, is_alu) = (entry.is_call() || entry.is_return(), entry.pipeline.is_vector_alu());
    for source in recent.sources.iter().filter(|source| leaves || is_alu && source.signature & entry.touched != 0) {
        let first = &entries[source.entry as usize];
        match first.pipeline {
            Pipeline::Transcendental => drains |= leaves || first.writes[0].overlaps_any(&entry.reads),
            Pipeline::Matrix { .. } => {
                // A sparse product adds to its destination, and its third source is an index.
                let factors = &entry.reads[..if entry.reads[Entry::OLD_RESULT] == Span::NONE { 2 } else { 3 }];
                let is_factor =
                    matches!(entry.pipeline, Pipeline::Matrix { .. }) && first.writes[0].overlaps_any(factors);
                separator = separator.or((leaves || is_factor).then_some(Separator::VectorNop));
            }
            _ if leaves || permutes_lanes(entry.inst.op) => {
                separator = Some(Separator::VectorFiller);
            }
            _ => {}
        }
    }
    // Memory instructions wait for every vector result by themselves.
    let drained = drains || matches!(entry.pipeline, Pipeline::Lds | Pipeline::VectorMemory | Pipeline::Flat);
    if drained || leaves || is_alu && entry.inst.op != Op::VNop {
        recent.sources.retain(|source| {
            if entries[source.entry as usize].pipeline != Pipeline::Transcendental {
                return !(is_alu || leaves);
            }
            source.left -= 1;
            source.transcendentals_left -= u8::from(entry.pipeline == Pipeline::Transcendental);
            !drained && source.left > 0 && source.transcendentals_left > 0
        });
    }
    let (left, transcendentals_left) = TRANSCENDENTAL_REACH;
    let mut add =
        |signature| recent.sources.push(Source { entry: index as u32, left, transcendentals_left, signature });
    match entry.pipeline {
        Pipeline::Transcendental if errata.contains(Errata::TRANSCENDENTAL_USE) => add(entry.writes[0].signature()),
        Pipeline::Matrix { .. } => add(entry.writes[0].signature()),
        _ if is_alu && Span::EXEC.overlaps_any(&entry.writes) && errata.contains(Errata::PERMUTE_AFTER_COMPARE) => {
            add(u64::MAX)
        }
        _ => {}
    }
    entries[index].drains.set(Results::VGPRS, drains);
    entries[index].separator = separator;
}

fn permutes_lanes(op: Op) -> bool {
    use Op::*;
    matches!(op, VPermlane16B32 | VPermlanex16B32 | VPermlane64B32 | VPermlane16VarB32 | VPermlanex16VarB32)
}

/// Three wait states must part an atomic on floats from `s_denorm_mode`. Few functions have both, so each gets them.
pub fn delay_denormal_modes(isa: Isa, entries: &mut [Entry]) {
    let is_atomic = |entry: &Entry| isa.row(entry.inst.op).is_some_and(|row| row.traits.contains(Traits::FLOAT));
    if entries.iter().any(|entry| entry.is_call() || entry.pipeline.is_vector_memory() && is_atomic(entry)) {
        for entry in entries.iter_mut().filter(|entry| entry.inst.op == Op::SDenormMode) {
            entry.separator = entry.separator.or(Some(Separator::Nops(3)));
        }
    }
}

/// A 64-bit multiply-add writes the low half of its result before it has read its factors and its addend's low half
/// for the last time. Nothing between instructions cures that.
pub fn overwrites_own_source(entry: &Entry) -> bool {
    let low = |span: &Span| Span { end: span.end.min(span.start + 1), ..*span };
    matches!(entry.inst.op, Op::VMadU64U32 | Op::VMadI64I32)
        && entry.reads[..3].iter().any(|span| low(span).overlaps(entry.writes[0]))
}

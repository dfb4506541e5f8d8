//! The wait states of CDNA: chapters 4 and 7 of its manuals, or what `llc` leaves where that is more.
//!
//! Every instruction is one wait state, and `s_nop N` is N + 1.

use super::{Recent, Source};
use crate::counters::Wait;
use crate::finish::entry::{Entry, Role, Separator, Span};
use crate::processor::Cdna;
use warplow_amdgpu_isa::{Extension, Inst, MatrixUnit, Op, Operand, Pipeline, Select};

const LONGEST: u8 = 19;

/// The state that CDNA4 adds after most products.
fn late(cdna: Cdna) -> u8 {
    u8::from(cdna == Cdna::Four)
}

/// Gives an entry the wait states that it needs, and takes the state across it.
#[inline]
pub fn cross(cdna: Cdna, recent: &mut Recent, entries: &mut [Entry], index: usize) {
    let entry = &entries[index];
    let refreshes_vccz = recent.vccz_is_stale && matches!(entry.inst.op, Op::SCbranchVccz | Op::SCbranchVccnz);
    let mut needed = if std::mem::take(&mut recent.overflowed) { LONGEST + late(cdna) } else { 0 };
    // A call is itself a wait state, and so is the wait that every function starts with.
    let leaves = 2 * u8::from(entry.is_call()) + u8::from(entry.is_return());
    for source in recent.sources.as_slice() {
        if leaves > 0 {
            needed = needed.max(source.left.saturating_sub(leaves));
        } else if source.signature & entry.touched != 0 || source.signature == u64::MAX {
            let first = &entries[source.entry as usize];
            needed = needed.max((between(cdna, first, entry) + source.left).saturating_sub(reach(cdna, first)));
        }
    }
    let given = u8::from(entry.wait != Wait::NONE);
    let own = match entry.role {
        Role::Empty => 0,
        _ if entry.inst.op == Op::SNop => 1 + (entry.inst.imm & 15) as u8,
        _ => 1 + u8::from(entry.is_call()),
    };
    let elapsed = needed.max(given) + own;
    recent.sources.retain(|source| {
        source.left = source.left.saturating_sub(elapsed);
        source.left > 0
    });
    let left = reach(cdna, entry);
    if left > 0 {
        recent.sources.push(Source { entry: index as u32, left, transcendentals_left: 0, signature: affected(entry) });
    }
    if entry.touched & Span::VCC.signature() != 0 {
        let written = entry.writes.iter().find(|span| span.overlaps(Span::VCC));
        recent.vccz_is_stale = written.map_or(recent.vccz_is_stale && !refreshes_vccz, |span| span.len() == 1);
    }
    let entry = &mut entries[index];
    entry.refreshes_vccz = refreshes_vccz;
    entry.separator = (needed > given).then(|| Separator::Nops(needed - given));
}

fn sets_hardware_register(entry: &Entry) -> bool {
    matches!(entry.inst.op, Op::SSetregB32 | Op::SSetregImm32B32 | Op::SSetvskip)
}

fn swaps_lanes(entry: &Entry) -> bool {
    matches!(entry.inst.op, Op::VPermlane16SwapB32 | Op::VPermlane32SwapB32)
}

/// The most wait states that anything needs after an entry.
#[inline]
fn reach(cdna: Cdna, entry: &Entry) -> u8 {
    match entry.pipeline {
        Pipeline::Matrix { unit: MatrixUnit::Dgemm, passes } => (passes + 3).max(18),
        Pipeline::Matrix { passes, .. } => passes + 3 + late(cdna),
        Pipeline::Dot => 3,
        pipeline if pipeline.is_vector_alu() => 2 + 3 * u8::from(entry.writes.iter().any(|span| span.is_scalar())),
        Pipeline::VectorMemory | Pipeline::Flat if entry.reads[Inst::DATA].len() > 2 => 2,
        Pipeline::Scalar if sets_hardware_register(entry) => 2,
        Pipeline::Scalar => u8::from(entry.writes[0] == Span::M0 || entry.is_call()),
        _ => 0,
    }
}

/// The signature of the registers through which an entry affects later ones. It is full if they need not name any.
#[inline]
fn affected(entry: &Entry) -> u64 {
    match entry.pipeline {
        Pipeline::Scalar | Pipeline::Matrix { unit: MatrixUnit::Dgemm, .. } => u64::MAX,
        Pipeline::VectorMemory | Pipeline::Flat => entry.reads[Inst::DATA].signature(),
        Pipeline::Matrix { .. } => entry.writes[0].signature() | matrix_sources(entry).0.signature(),
        _ => entry.writes.iter().fold(0, |all, &span| match span {
            Span::NONE => all,
            _ if span.is_scalar() && span.overlaps_any(&[Span::EXEC, Span::VCC]) => u64::MAX,
            _ => all | span.signature(),
        }),
    }
}

/// The largest number among the rules that apply.
#[inline]
fn most<const N: usize>(rules: [(bool, u8); N]) -> u8 {
    rules.into_iter().fold(0, |most, (applies, states)| most.max(u8::from(applies) * states))
}

/// The wait states needed between two entries, of which the first has some [`reach`].
fn between(cdna: Cdna, first: &Entry, second: &Entry) -> u8 {
    let is_matrix = matches!(second.pipeline, Pipeline::Matrix { .. });
    match first.pipeline {
        // Another compiler's function may write its result just before it returns.
        Pipeline::Scalar if first.is_call() => {
            u8::from(is_matrix || second.inst.extension.is_dpp() || swaps_lanes(second))
        }
        Pipeline::Scalar if sets_hardware_register(first) => most([(
            second.pipeline != Pipeline::Scalar || sets_hardware_register(second) || second.inst.op == Op::SGetregB32,
            2,
        )]),
        Pipeline::Scalar => u8::from(second.reads_m0 || second.loads_into_lds()),
        Pipeline::VectorMemory | Pipeline::Flat => {
            most([(second.pipeline.is_vector_alu() && first.reads[Inst::DATA].overlaps_any(&second.writes), 2)])
        }
        Pipeline::Matrix { unit, passes } => after_matrix(cdna, first, unit, passes, second),
        _ if matches!(second.pipeline, Pipeline::Scalar | Pipeline::ScalarMemory) => 0,
        _ => first.writes.iter().fold(0, |states, &span| match span {
            Span::NONE => states,
            _ if span.is_scalar() => states.max(after_scalar_write(cdna, span, second)),
            _ => states.max(after_vector_write(cdna, first, span, second)),
        }),
    }
}

/// After a vector ALU instruction writes scalar registers.
fn after_scalar_write(cdna: Cdna, span: Span, second: &Entry) -> u8 {
    let (op, is_read) = (second.inst.op, span.overlaps_any(&second.reads));
    if !second.pipeline.is_vector_alu() {
        return most([(is_read && second.pipeline.is_vector_memory(), 5)]);
    }
    let (is_vcc, is_exec) = (span.overlaps(Span::VCC), span.overlaps(Span::EXEC));
    let names_lane = matches!(op, Op::VReadlaneB32 | Op::VWritelaneB32);
    most([
        (is_read && cdna > Cdna::Two, 2),
        (names_lane && span.overlaps(second.reads[1]), 4),
        (is_vcc && second.reads[Entry::UNNAMED] == Span::VCC, 4),
        (
            is_exec
                && (names_lane || op == Op::VReadfirstlaneB32 || matches!(second.pipeline, Pipeline::Matrix { .. })),
            4,
        ),
        (is_exec && swaps_lanes(second), 4),
        (is_exec && second.inst.extension.is_dpp(), 5),
        ((is_vcc || is_exec) && second.inst.src.iter().any(|src| matches!(*src, Operand::VCCZ | Operand::EXECZ)), 5),
    ])
}

/// After a vector ALU instruction writes vector registers.
fn after_vector_write(cdna: Cdna, first: &Entry, span: Span, second: &Entry) -> u8 {
    let (op, is_read) = (second.inst.op, span.overlaps_any(&second.reads));
    if !is_read && !span.overlaps_any(&second.writes) {
        return 0;
    }
    let is_alu = second.pipeline.is_vector_alu();
    let moves_its_result = first.inst.op_sel & Inst::DST_HIGH != 0
        || first.is_partial
        || matches!(first.inst.extension, Extension::Sdwa { dst, .. } if dst != Select::Dword)
        || matches!(first.inst.op, Op::VCvtSrFp8F32 | Op::VCvtSrBf8F32 | Op::VFmaMixhiF16);
    let accumulates = op == first.inst.op && !span.overlaps_any(&second.reads[..2]);
    most([
        (is_alu && moves_its_result && cdna > Cdna::Two, 1),
        (is_read && matches!(op, Op::VReadlaneB32 | Op::VReadfirstlaneB32), 1),
        (
            is_read
                && is_alu
                && cdna > Cdna::Two
                && first.pipeline == Pipeline::Transcendental
                && second.pipeline != Pipeline::Transcendental,
            1,
        ),
        (second.inst.extension.is_dpp() || swaps_lanes(second), 2),
        (is_read && matches!(second.pipeline, Pipeline::Matrix { .. }), 2),
        (first.pipeline == Pipeline::Dot && !accumulates, 3),
    ])
}

/// A matrix instruction's accumulator, and its other sources. A sparse one has an index, and a scaled one two scales.
fn matrix_sources(entry: &Entry) -> (Span, &[Span]) {
    match entry.reads[Entry::OLD_RESULT] {
        Span::NONE if entry.reads[3] == Span::NONE => (entry.reads[2], &entry.reads[..2]),
        accumulator => (accumulator, &entry.reads[..4]),
    }
}

fn after_matrix(cdna: Cdna, first: &Entry, unit: MatrixUnit, passes: u8, second: &Entry) -> u8 {
    let (result, late) = (first.writes[0], late(cdna));
    // CDNA2 has one unit for all but doubles.
    let unit = if (cdna, unit) == (Cdna::Two, MatrixUnit::Sgemm) { MatrixUnit::Xdl } else { unit };
    let is_memory = second.pipeline == Pipeline::Lds || second.pipeline.is_vector_memory();
    // Until the result can be used by the ALU, by memory, as part of an accumulator, and as a whole one.
    let (for_alu, for_memory, for_overlap, for_chain) = match (unit, passes) {
        (MatrixUnit::Dgemm, 4) => (6, 9, 4, 4),
        (MatrixUnit::Dgemm, _) => (passes + 3, 18, passes + 1, 0),
        (MatrixUnit::Sgemm, _) => (passes + 2, passes + 2, passes, 2 * u8::from(passes == 2)),
        (MatrixUnit::Xdl, 2) => (5, 5, 3 + late, 2),
        (MatrixUnit::Xdl, _) => (passes + 3 + late, passes + 3 + late, passes + 1 + late, 0),
    };
    if let Pipeline::Matrix { passes: next_passes, .. } = second.pipeline {
        let (accumulator, factors) = matrix_sources(second);
        // The manuals forward a whole accumulator only between products of as many passes.
        let chains = result == accumulator && passes == next_passes;
        return most([
            (result.overlaps_any(factors), for_alu),
            (result.overlaps(accumulator), if chains { for_chain } else { for_overlap }),
        ]);
    }
    most([
        (result.overlaps_any(&second.reads), if second.pipeline.is_vector_alu() { for_alu } else { for_memory }),
        (result.overlaps_any(&second.writes), for_alu),
        (unit == MatrixUnit::Xdl && matrix_sources(first).0.overlaps_any(&second.writes), passes - 1),
        (unit == MatrixUnit::Dgemm && matches!(second.inst.op, Op::VFmaF64 | Op::VFmacF64), 2),
        // The product does not count as a wait state between a vector result and an access that reads it.
        (unit == MatrixUnit::Dgemm && cdna == Cdna::Two && is_memory, 1),
    ])
}

/// After a page fault, a run of memory instructions of one kind is replayed from its start. So a run of two or more
/// must not overwrite its own inputs, nor store after it has loaded. A branch ends a run, so paths need no thought.
pub fn break_clauses(entries: &mut [Entry]) {
    /// A longer run is cut, to bound the work.
    const LONGEST_RUN: usize = 64;
    let kind = |entry: &Entry| (entry.pipeline == Pipeline::ScalarMemory, entry.pipeline.is_vector_memory());
    let (mut start, mut has_loaded, mut is_spoilt) = (0, false, false);
    for index in 0..entries.len() {
        let entry = &entries[index];
        if entry.role == Role::Empty && !entry.has_prelude() {
            continue;
        }
        let continues = kind(entry) != (false, false) && kind(entry) == kind(&entries[start]) && !entry.has_prelude();
        let result = entry.writes[0];
        let overwrites_own_input = kind(entry) != (false, false) && result.overlaps_any(&entry.reads);
        let conflicts = |earlier: &Entry| {
            earlier.touched & entry.touched != 0
                && (result.overlaps_any(&earlier.reads) || earlier.writes[0].overlaps_any(&entry.reads))
        };
        let must_break = continues
            && (is_spoilt
                || overwrites_own_input
                || has_loaded && entry.reads[Inst::DATA] != Span::NONE
                || index - start >= LONGEST_RUN
                || entries[start..index].iter().any(conflicts));
        if must_break {
            entries[index].separator = Some(Separator::Nops(1));
        }
        if must_break || !continues {
            (start, has_loaded) = (index, false);
        }
        has_loaded |= result != Span::NONE;
        is_spoilt = overwrites_own_input;
    }
}

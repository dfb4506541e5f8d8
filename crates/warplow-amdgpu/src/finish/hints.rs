//! RDNA's hints to the arbiter. Neither changes what a program computes.
//!
//! Without `s_delay_alu`, an instruction whose operand is still in the pipeline holds up every wave of the SIMD; with
//! it, only its own. `s_clause` keeps a run of loads together, so that they share cache lines.

use super::entry::{Entry, Results, Role, Span};
use super::listing::Listing;
use crate::processor::{Config, Errata};
use warplow_amdgpu_isa::{Inst, Op, Pipeline};

/// A shorter run gains less than its `s_clause` costs.
const SHORTEST_CLAUSE: usize = 3;
/// The codes for the last vector instruction and the last transcendental one, and how many before each can be named.
const VECTOR: (u16, u16) = (1, 4);
const TRANSCENDENTAL: (u16, u16) = (5, 3);
/// How many instructions later the second dependency of an `s_delay_alu` may apply.
const MOST_SKIPPED: usize = 5;

fn longest_clause(config: &Config) -> usize {
    if config.has(Errata::LONG_CLAUSE) { 32 } else { 63 }
}

/// Makes an `s_nop` of each `s_clause` of inline assembly that is too long, or that the passes have put a wait inside.
pub fn drop_illegal_clauses(config: &Config, entries: &mut [Entry]) {
    for at in 0..entries.len() {
        let inst = entries[at].inst;
        if inst.op == Op::SClause {
            let length = (inst.imm & 63) as usize + 1;
            if length > longest_clause(config) || entries[at + 1..].iter().take(length).any(Entry::has_prelude) {
                entries[at].inst = Inst { op: Op::SNop, imm: 0, ..inst };
            }
        }
    }
}

pub fn add(config: &Config, listing: &mut Listing) {
    for region in 0..listing.region_count() {
        let span = listing.region(region);
        form_clauses(&mut listing.entries[span.clone()], longest_clause(config));
        if config.isa().row(Op::SDelayAlu).is_some() {
            note_delays(&mut listing.entries[span]);
        }
    }
}

fn form_clauses(entries: &mut [Entry], longest: usize) {
    let is_load = |entry: &Entry| {
        entry.pipeline == Pipeline::VectorMemory
            && entry.role == Role::Plain
            && entry.writes[0].start >= 256
            && entry.writes[0] != Span::LDS
            && entry.reads[1] == Span::NONE
    };
    for run in entries.chunk_by_mut(|last, next| {
        is_load(last) && is_load(next) && last.inst.op == next.inst.op && !next.has_prelude()
    }) {
        for clause in run.chunks_mut(longest).filter(|clause| clause.len() >= SHORTEST_CLAUSE) {
            clause[0].clause = clause.len() as u8;
        }
    }
}

/// The code of the instruction that the last of `entries` has to wait for. Those before `settled` have been waited for.
fn dependency(entries: &[Entry], settled: usize) -> Option<(usize, u16)> {
    let (entry, earlier) = entries.split_last()?;
    let mut distances = [0; 2];
    for index in (settled.max(earlier.len().saturating_sub(8))..earlier.len()).rev() {
        let writer = &earlier[index];
        if !writer.pipeline.is_vector_alu() {
            continue;
        }
        let is_transcendental = writer.pipeline == Pipeline::Transcendental;
        let (first, reach) = if is_transcendental { TRANSCENDENTAL } else { VECTOR };
        let distance = &mut distances[usize::from(is_transcendental)];
        let is_read = |&span: &Span| span != Span::NONE && span.overlaps_any(&entry.reads);
        if writer.touched & entry.touched != 0
            && *distance < reach
            && !matches!(writer.pipeline, Pipeline::Matrix { .. })
            && writer.writes.iter().any(is_read)
        {
            return Some((index, first + *distance));
        }
        *distance += 1;
    }
    None
}

fn note_delays(entries: &mut [Entry]) {
    // The last entry whose `s_delay_alu` has room for a second dependency.
    let (mut settled, mut open) = (0, None::<usize>);
    for at in 0..entries.len() {
        let entry = &entries[at];
        if entry.has_prelude() || entry.role == Role::Empty {
            open = None;
        }
        if entry.drains.contains(Results::VGPRS)
            || matches!(entry.pipeline, Pipeline::Lds | Pipeline::VectorMemory | Pipeline::Flat)
        {
            settled = at;
        }
        let is_ours =
            entry.pipeline.is_vector_alu() && matches!(entry.role, Role::Plain | Role::Pair(_)) && !entry.glued;
        let Some((writer, code)) = is_ours.then(|| dependency(&entries[..=at], settled)).flatten() else { continue };
        settled = writer + 1;
        match open.take().filter(|&first| at - first <= MOST_SKIPPED) {
            Some(first) => entries[first].delay |= ((at - first) as u16) << 4 | code << 7,
            None => (entries[at].delay, open) = (code, Some(at)),
        }
    }
}

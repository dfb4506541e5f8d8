//! RDNA3's hints to the arbiter. Neither changes what a program computes.
//!
//! Without `s_delay_alu`, an instruction whose operand is still in the pipeline holds up every wave of the SIMD; with
//! it, only its own. `s_clause` keeps a run of loads together, so that they share cache lines.

use super::listing::Listing;
use super::step::{Pipeline, Role, Span, Step};

/// A shorter run gains less than its `s_clause` costs, and a longer one cannot be named.
const CLAUSE_LENGTHS: std::ops::RangeInclusive<usize> = 3..=63;
/// The codes for the last vector instruction and the last transcendental one, and how many before each can be named.
const VECTOR: (u16, u16) = (1, 4);
const TRANSCENDENTAL: (u16, u16) = (5, 3);
/// How many instructions later the second dependency of an `s_delay_alu` may apply.
const MOST_SKIPPED: usize = 5;

pub fn add(listing: &mut Listing) {
    for region in 0..listing.region_count() {
        let span = listing.region(region);
        form_clauses(&mut listing.steps[span.clone()]);
        note_delays(&mut listing.steps[span]);
    }
}

fn form_clauses(steps: &mut [Step]) {
    let is_load = |step: &Step| {
        step.unit == Pipeline::VectorMemory
            && step.role == Role::Plain
            && step.writes[0].start >= 256
            && step.writes[0] != Span::LDS
            && step.reads[1] == Span::NONE
    };
    for run in steps.chunk_by_mut(|last, next| {
        is_load(last) && is_load(next) && last.inst.op == next.inst.op && !next.has_prelude()
    }) {
        for clause in run.chunks_mut(*CLAUSE_LENGTHS.end()).filter(|clause| CLAUSE_LENGTHS.contains(&clause.len())) {
            clause[0].clause = clause.len() as u8;
        }
    }
}

/// The code of the instruction that the last of `steps` has to wait for. Those before `settled` have been waited for.
fn dependency(steps: &[Step], settled: usize) -> Option<(usize, u16)> {
    let (step, earlier) = steps.split_last()?;
    let mut distances = [0; 2];
    for (index, writer) in
        earlier.iter().enumerate().skip(settled).rev().take(8).filter(|(_, writer)| writer.unit.is_vector_alu())
    {
        let is_transcendental = writer.unit == Pipeline::Transcendental;
        let (first, reach) = if is_transcendental { TRANSCENDENTAL } else { VECTOR };
        let distance = &mut distances[usize::from(is_transcendental)];
        let feeds =
            writer.touched & step.touched != 0 && writer.writes.iter().any(|span| span.overlaps_any(&step.reads));
        if feeds && *distance < reach && !matches!(writer.unit, Pipeline::Matrix { .. }) {
            return Some((index, first + *distance));
        }
        *distance += 1;
    }
    None
}

fn note_delays(steps: &mut [Step]) {
    // The last step whose `s_delay_alu` has room for a second dependency.
    let (mut settled, mut open) = (0, None::<usize>);
    for at in 0..steps.len() {
        let step = &steps[at];
        if step.has_prelude() || step.role == Role::Empty {
            open = None;
        }
        if step.drains_results || matches!(step.unit, Pipeline::Lds | Pipeline::VectorMemory | Pipeline::Flat) {
            settled = at;
        }
        let is_ours = step.unit.is_vector_alu() && matches!(step.role, Role::Plain | Role::Pair(_)) && !step.glued;
        let Some((writer, code)) = is_ours.then(|| dependency(&steps[..=at], settled)).flatten() else { continue };
        settled = writer + 1;
        match open.take().filter(|&first| at - first <= MOST_SKIPPED) {
            Some(first) => steps[first].delay |= ((at - first) as u16) << 4 | code << 7,
            None => (steps[at].delay, open) = (code, Some(at)),
        }
    }
}

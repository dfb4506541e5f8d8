//! Leaves a loop with fewer counters, and narrower ones.

use crate::analysis::evaluate::{signed, word_bits};
use crate::analysis::induction::Counter;
use crate::analysis::loops::Loop;
use crate::analysis::ranges::Ranges;
use crate::edit::editor::{Editor, Point};
use warplow_ir::{BinaryOp, CastOp, Flags, Op, Type};

/// The counters of every loop, with the point after its phis, as they are before any is changed.
fn all(f: &Editor) -> Vec<(Loop, Point, Counter)> {
    let of = |&each: &Loop| {
        f.phis(each.header)
            .iter()
            .filter_map(move |&phi| Some((each, f.after_phis(each.header), Counter::of(f, &each, phi)?)))
    };
    f.loops.list.iter().flat_map(of).collect()
}

/// Rotating a loop that computes its next index at the top leaves one phi a step ahead of another. It becomes a sum.
pub(crate) fn merge(f: &mut Editor) -> bool {
    let mut changed = false;
    for (each, top, behind) in all(f) {
        if matches!(f[behind.phi].op, Op::Phi(_))
            && let Some(ahead) = Counter::of(f, &each, behind.next)
            && let (Some(step), Some(bits)) = (ahead.step(f), word_bits(f[ahead.phi].ty))
            && let [Some(first), Some(second)] = [behind, ahead].map(|counter| f.body.values.as_bits(counter.start))
            && signed(first, bits).checked_add(step) == Some(signed(second, bits))
        {
            f.locate_at(ahead.next);
            let flags = f[ahead.next].flags & Flags::NSW;
            let sum = f.insert(top, f[ahead.next].op, f[ahead.phi].ty, &[behind.phi, f.operand(ahead.next, 1)], flags);
            f.replace(ahead.phi, sum);
            changed = true;
        }
    }
    changed
}

pub(crate) fn any_is_wide(f: &Editor) -> bool {
    all(f).iter().any(|(.., counter)| f[counter.phi].ty == Type::I64)
}

/// Counts in 32 bits where the ranges that were just found allow it. Numba counts everything in 64.
pub(crate) fn narrow(ranges: &Ranges, f: &mut Editor) -> bool {
    use BinaryOp::*;
    let mut changed = false;
    for (each, top, Counter { phi, start, next }) in all(f) {
        if let (Type::I64, op @ Op::Binary(Add | Shl | LShr | AShr | UDiv), Some((entry, latch))) =
            (f[phi].ty, f[next].op, each.entry_and_latch(f))
            && f.operand(next, 0) == phi
            && let Some(by) = f.body.values.as_signed(f.operand(next, 1))
            && if op == Op::Binary(Add) { i32::try_from(by).is_ok() } else { (1..32).contains(&by) }
            && [phi, next].into_iter().all(|value| ranges.is_natural_word(f, value))
        {
            f.locate_at(phi);
            let (by, short) = (f.bits(Type::I32, by as u64), f.copy_as(phi, Type::I32));
            let first = f.cast(f.end_of(entry), CastOp::Trunc, f.resolve(start), Type::I32);
            let following = f.insert(f.before(next), op, Type::I32, &[short, by], Flags::empty());
            f.set_entry_from(short, entry, first);
            f.set_entry_from(short, latch, following);
            f.rewrite(next, Op::Cast(CastOp::ZExt), &[following], Flags::NNEG);
            let wide = f.insert(top, Op::Cast(CastOp::ZExt), Type::I64, &[short], Flags::NNEG);
            f.replace(phi, wide);
            changed = true;
        }
    }
    changed
}

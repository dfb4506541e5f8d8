//! Replaces a load by what an earlier access read or wrote there, and removes stores that change nothing or that are
//! overwritten unread.
//!
//! In arranged code, whatever can run between an access and one that it dominates stands between them, or in a loop
//! around the later one. So no form of memory SSA is needed: the question is whether a run of the code has a write that
//! may alias. Barriers, fences, atomics, volatile accesses and unknown calls count as writes to everything.

use crate::analysis::events::{Event, Events};
use crate::analysis::memory::MemoryLocation;
use crate::edit::editor::Editor;
use crate::edit::reinterpret::reinterpret;
use rustc_hash::FxHashMap;
use warplow_ir::{Flags, Kind, Op, Type, Value};

pub(crate) fn run(events: &mut Events, f: &mut Editor) {
    events.find(f);
    let is_reducible = f.loops.is_reducible(f.dominators);
    let (mut latest, mut own) = (FxHashMap::<(u32, i64, i64), Event>::default(), Vec::new());
    for position in 0..f.dominators.preorder().len() {
        let block = f.dominators.preorder()[position];
        own.clear();
        own.extend_from_slice(events.within(f.code_of(block)));
        for &event in &own {
            let Some(place) = event.place else { continue };
            let key = (place.class, place.offset, place.size);
            let reaches = |earlier: &&Event| {
                let from = f.block_of(earlier.inst);
                from == block || is_reducible && f.dominators.dominates(from, block)
            };
            match latest.get(&key).filter(reaches) {
                Some(&earlier) if reuse(events, f, earlier, event, &place) => {}
                _ => drop(latest.insert(key, event)),
            }
        }
    }
}

/// What the bytes of an access hold after it.
fn contents(f: &Editor, access: Value) -> Value {
    if matches!(f[access].op, Op::Store(_)) { f.operand(access, 1) } else { access }
}

/// Says whether the later access is gone.
fn reuse(events: &mut Events, f: &mut Editor, earlier: Event, later: Event, place: &MemoryLocation) -> bool {
    let (known, wanted, from) = (contents(f, earlier.inst), contents(f, later.inst), f.block_of(earlier.inst));
    let entered = f.loops.nest_of(f.block_of(later.inst)).take_while(|each| !each.contains(from)).last();
    let between = earlier.index as usize + 1..entered.map_or(later.index as usize, |each| each.code(f).end);
    if wanted == later.inst {
        let is_invariant = (f[earlier.inst].flags & f[later.inst].flags).contains(Flags::INVARIANT);
        if !converts(f, f[known].ty, f[wanted].ty) || !(is_invariant || events.is_unwritten(f, place, between)) {
            return false;
        }
        f.locate_at(wanted);
        f.join_ranges(earlier.inst, wanted);
        let known = reinterpret(f, f.before(wanted), known, f[wanted].ty);
        f.replace(wanted, known);
        return true;
    }
    let fills_bytes = f.types.bits(f[wanted].ty) == 8 * place.size as u64;
    // A store of another type changes what may read the bytes.
    let [first, second] =
        [earlier, later].map(|event| f.body.promises.get(&event.inst).map(|promises| &promises.type_path));
    if fills_bytes && first == second && f.is_same(known, wanted) && events.is_unwritten(f, place, between.clone()) {
        f.remove(later.inst);
        return true;
    }
    // A store of an aggregate need not overwrite its padding.
    let is_overwritten = known != earlier.inst && from == f.block_of(later.inst) && !f[wanted].ty.is_aggregate();
    if is_overwritten && events.is_untouched(f, &MemoryLocation { access: earlier.inst, ..*place }, between) {
        f.remove(earlier.inst);
    }
    false
}

/// Whether bytes that hold one type can be had as another of that size without going through memory.
fn converts(f: &Editor, from: Type, to: Type) -> bool {
    let is_plain = |ty: Type| !ty.is_aggregate() && ty.kind() != Kind::Ptr && f.types.scalar_bits(ty).is_multiple_of(8);
    from == to || is_plain(from) && is_plain(to)
}

//! Keeps a place in memory that a loop updates in a register: it is loaded before the loop and stored after it.
//!
//! Every way through the loop must store there, so no thread writes what it would not have written. Nothing else in
//! the loop may touch the place, or let another thread see it. The accesses go to an alloca, which is then promoted.

use crate::analysis::cost::words;
use crate::analysis::events::{Event, Events};
use crate::analysis::loops::Loop;
use crate::analysis::memory::{MemoryLocation, plain_access};
use crate::edit::block_graph::{Graph, MAX_EDGES};
use crate::edit::editor::Editor;
use crate::optimize::rotate::normalize;
use warplow_ir::{Access, Block, Flags, Op, Type, Value};

/// The registers that one loop may be given.
const MAX_WORDS: u32 = 32;
/// Each store that is tried is compared with all the loop's accesses.
const MAX_TRIED: usize = 64;
/// Each loop of a nest is looked at with all that is inside it.
const MAX_DEPTH: usize = 8;

struct Kept {
    /// One that is sure to run, with its address, type and alignment.
    store: Value,
    address: Value,
    ty: Type,
    access: Access,
    users: Vec<Value>,
}

/// Says whether anything has changed, which leaves allocas to promote.
pub(crate) fn run(events: &mut Events, f: &mut Editor) -> bool {
    let has_fixed_store = |block: Block| {
        let is_fixed = |each: Loop| {
            f.body
                .insts(block)
                .iter()
                .any(|&value| matches!(f[value].op, Op::Store(_)) && !each.defines(f, f.operand(value, 0)))
        };
        f.loops.around(block).is_some_and(is_fixed)
    };
    if !f.blocks().any(has_fixed_store) {
        return false;
    }
    normalize(f);
    events.find(f);
    let (mut write_backs, mut last_changed) = (Vec::new(), None);
    // Inner loops come first, and one around a loop that is changed waits for the next run.
    for index in (0..f.loops.list.len()).rev() {
        let each = f.loops.list[index];
        let is_fit = last_changed.is_none_or(|header| !each.contains(header))
            && f.loops.nest_of(each.header).nth(MAX_DEPTH).is_none();
        let Some((preheader, exit)) = is_fit.then(|| each.preheader(f).zip(only_exit(f, &each))).flatten() else {
            continue;
        };
        for kept in places(events, f, &each, exit.0) {
            last_changed = Some(each.header);
            write_backs.push((exit, redirect(f, &kept, preheader), kept));
        }
    }
    f.commit();
    let mut graph = Graph::open(f);
    for of_loop in write_backs.chunk_by(|a, b| a.0 == b.0) {
        let (from, to) = of_loop[0].0;
        let block = graph.gather_edges(f, &[from], to);
        for (_, slot, kept) in of_loop {
            f.locate_at(kept.store);
            let last = graph.push(f, block, Op::Load(Access::default()), kept.ty, &[*slot]);
            graph.push(f, block, Op::Store(kept.access), Type::VOID, &[kept.address, last]);
        }
    }
    graph.close(f)
}

fn only_exit(f: &Editor, each: &Loop) -> Option<(Block, Block)> {
    let mut exits = each.exits(f);
    exits.next().filter(|&(_, to)| exits.next().is_none() && f.dominators.cfg().predecessors(to).len() <= MAX_EDGES)
}

/// The loop is left only from `last`.
fn places(events: &mut Events, f: &Editor, each: &Loop, last: Block) -> Vec<Kept> {
    let all = events.within(each.code(f)).iter().map(|event: &Event| event.place);
    let Some(all) = all.collect::<Option<Vec<MemoryLocation>>>() else { return Vec::new() };
    let is_sure_store = |place: &&MemoryLocation| {
        matches!(f[place.access].op, Op::Store(_))
            && !each.defines(f, place.address)
            && f.dominators.dominates(f.block_of(place.access), last)
    };
    let (mut kept, mut room) = (Vec::<Kept>::new(), MAX_WORDS);
    for place in all.iter().filter(is_sure_store).take(MAX_TRIED) {
        let Some((ty, access)) = plain_access(f, place.access) else { continue };
        let (own, others): (Vec<&MemoryLocation>, Vec<_>) =
            all.iter().partition(|other| (other.class, other.offset) == (place.class, place.offset));
        let is_alike = |user: &&MemoryLocation| {
            plain_access(f, user.access).is_some_and(|other| other.0 == ty)
                && f.body.promises.get(&user.access).map(|it| &it.type_path)
                    == f.body.promises.get(&place.access).map(|it| &it.type_path)
        };
        if !ty.is_aggregate()
            && words(f, ty) <= room
            && kept.iter().all(|earlier| earlier.users[0] != own[0].access)
            && own.iter().all(is_alike)
            && others.iter().all(|other| events.memory.are_apart(f, place, other))
        {
            room -= words(f, ty);
            let users = own.iter().map(|user| user.access).collect();
            kept.push(Kept { store: place.access, address: place.address, ty, access, users });
        }
    }
    kept
}

/// Gives the alloca, which is filled in the preheader.
fn redirect(f: &mut Editor, kept: &Kept, preheader: Block) -> Value {
    f.locate_at(kept.store);
    let (slot, point, plain) = (f.slot_for(kept.ty), f.end_of(preheader), Access::default());
    let first = f.insert(point, Op::Load(kept.access), kept.ty, &[kept.address], Flags::empty());
    f.insert(point, Op::Store(plain), Type::VOID, &[slot, first], Flags::empty());
    for &user in &kept.users {
        f.body.values[user].op = if matches!(f[user].op, Op::Load(_)) { Op::Load(plain) } else { Op::Store(plain) };
        f.set_operand(user, 0, slot);
        f.body.promises.remove(&user);
    }
    slot
}

//! Gives one phi to the bytes or halves that share a word of a vector, so that a loop carries them in one register.

use crate::edit::editor::{Editor, Point};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warplow_ir::{Block, Flags, Op, Value};

type Group = SmallVec<[Value; 4]>;

pub(crate) fn run(f: &mut Editor) {
    let mut packed = Vec::new();
    for block in f.blocks() {
        // Two entries for one block would have to stay one value.
        if f.phis(block).len() > 1 && f.dominators.cfg().predecessors(block).is_sorted_by(|a, b| a < b) {
            let body = f.after_phis(block);
            groups(f, block).into_iter().for_each(|group| packed.push(pack(f, body, &group)));
        }
    }
    // Last, since an entry may be another of these phis.
    for (phi, entries) in packed {
        f.locate_at(phi);
        for (position, (from, lanes)) in entries.into_iter().enumerate() {
            let point = f.end_of(from);
            // Lanes that are taken out again here do not cross blocks one by one.
            let anew = |&lane: &Value| match source(f, f.resolve(lane)) {
                Some((vector, index)) => f.extract_lane(point, vector, index),
                None => lane,
            };
            let lanes: Group = lanes.iter().map(anew).collect();
            let word = f.insert(point, Op::Aggregate, f[phi].ty, &lanes, Flags::empty());
            f.set_operand(phi, position, word);
        }
    }
}

/// The vector and the lane that a value is taken from.
fn source(f: &Editor, value: Value) -> Option<(Value, u32)> {
    let vector = (f[value].op == Op::ExtractElement).then(|| f.operand(value, 0))?;
    Some((vector, f.constant_operand(value, 1).filter(|&lane| lane < f[vector].ty.lanes().into())? as u32))
}

/// The phis that take a whole word of a vector on one edge, and need no packing on the others.
fn groups(f: &Editor, block: Block) -> Vec<Group> {
    let (mut places, mut found) = (FxHashMap::default(), Vec::<SmallVec<[Option<Value>; 4]>>::new());
    for &phi in f.phis(block).iter().filter(|&&phi| !f[phi].ty.is_vector() && !f[phi].ty.is_aggregate()) {
        let bits @ (8 | 16) = f.types.scalar_bits(f[phi].ty) else { continue };
        let in_vector = |(from, entry)| Some((from, source(f, f.resolve(entry))?));
        let Some((from, (vector, lane))) = f.body.incoming(phi).filter_map(in_vector).min_by_key(|it| it.0) else {
            continue;
        };
        let count = 32 / bits;
        let place = *places.entry((from, vector, lane / count)).or_insert(found.len());
        found.resize(found.len().max(place + 1), SmallVec::from_elem(None, count as usize));
        found[place][(lane % count) as usize].get_or_insert(phi);
    }
    let needs_no_packing = |group: &Group| {
        f.dominators.cfg().predecessors(block).iter().all(|&from| {
            let entries = || group.iter().map(move |&phi| f.entry_from(phi, from));
            let word = |(entry, place): (Value, u32)| {
                source(f, entry).map(|(vector, lane)| (vector, lane.wrapping_sub(place)))
            };
            let mut words = entries().zip(0..).map(word);
            words.next().flatten().is_some_and(|first| words.all(|other| other == Some(first)))
                || entries().all(|entry| f.is_constant(entry) || matches!(f[entry].op, Op::Phi(_)))
        })
    };
    let is_quick = f.dominators.cfg().predecessors(block).len() <= 8;
    found
        .into_iter()
        .filter_map(|group| group.into_iter().collect())
        .filter(|it| is_quick && needs_no_packing(it))
        .collect()
}

/// Gives the new phi, and the lanes of each of its entries.
fn pack(f: &mut Editor, body: Point, group: &[Value]) -> (Value, Vec<(Block, Group)>) {
    let lanes_from = |(from, _)| (from, group.iter().map(|&phi| f.entry_from(phi, from)).collect());
    let entries = f.body.incoming(group[0]).map(lanes_from).collect();
    f.locate_at(group[0]);
    let packed = f.copy_as(group[0], f[group[0]].ty.with_lanes(group.len() as u32));
    for (&phi, lane) in group.iter().zip(0..) {
        let lane = f.extract_lane(body, packed, lane);
        f.replace(phi, lane);
    }
    (packed, entries)
}

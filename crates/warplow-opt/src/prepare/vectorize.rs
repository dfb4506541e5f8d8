//! Merges neighbouring loads, and neighbouring stores, of one block into vector accesses.
//!
//! A block is cut into regions at instructions with unknown effects. Within a region, addresses that differ only by a
//! constant form a class, and sorting by class and offset brings neighbours together. Merged loads stand where the
//! first of them stood and merged stores where the last did, so each must pass the accesses in between. Only so many of
//! those are examined, which keeps the pass near linear.

use crate::analysis::memory::{Memory, MemoryLocation, plain_access};
use crate::edit::editor::Editor;
use crate::edit::reinterpret::reinterpret;
use crate::prepare::alignment::known_alignment;
use smallvec::SmallVec;
use warplow_ir::{Access, Align, Effects, Flags, Inst, Op, Type, Value};

/// How many accesses one may be moved past.
const MAX_CROSSINGS: usize = 256;
/// A longer region is cut, so that sorting it stays within the cache.
const MAX_EVENTS: usize = 4096;

/// A plain load or store.
#[derive(Clone, Copy)]
struct Event {
    inst: Value,
    place: MemoryLocation,
    is_store: bool,
    ty: Type,
    align: Align,
    /// How many stores come before it in its region.
    stores_before: u32,
}

/// Orders the events that may merge: all but the last two fields are equal among them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    is_store: bool,
    class: u32,
    lane_bits: u32,
    flags: u32,
    /// How many earlier candidates have the same address.
    repeat: u32,
    offset: i64,
    event: u32,
}

impl Candidate {
    fn kind(&self) -> impl Eq + use<> {
        (self.is_store, self.class, self.lane_bits, self.flags)
    }
}

#[derive(Default)]
pub(crate) struct Vectorize {
    region: Region,
    candidates: Vec<Candidate>,
}

#[derive(Default)]
struct Region {
    events: Vec<Event>,
    /// Indices into `events`.
    stores: Vec<u32>,
    memory: Memory,
}

impl Vectorize {
    pub fn run(&mut self, f: &mut Editor) {
        self.region.memory.start_function();
        let (mut rest, may_have_effects) = (f.all_code(), |inst: &Inst| !inst.op.is_always_pure());
        while let Some(inst) = f.next_where(&mut rest, may_have_effects) {
            if self.region.events.len() >= MAX_EVENTS {
                self.finish_region(f);
            }
            match f[inst].op {
                _ if let Some((ty, access)) = plain_access(f, inst) => self.region.note(f, inst, ty, access.align),
                _ if self.region.events.is_empty() => {}
                Op::Alloca { .. } => {}
                // A call that touches no memory may still never return.
                op => match f.effects(inst) {
                    Effects::None => {}
                    Effects::Pinned if !matches!(op, Op::Call(_)) => {}
                    _ => self.finish_region(f),
                },
            }
        }
    }

    fn finish_region(&mut self, f: &mut Editor) {
        if self.region.events.len() > 1 && self.find_candidates(f) > 1 {
            let Region { events, memory, .. } = &mut self.region;
            memory.start_classes(events.len());
            events.iter_mut().for_each(|event| memory.classify(f, &mut event.place));
            self.sort_candidates();
            for run in self.candidates.chunk_by(|a, b| a.kind() == b.kind() && a.repeat == b.repeat) {
                if run.len() > 1 {
                    self.region.merge_run(f, run);
                }
            }
        }
        self.region.events.clear();
        self.region.stores.clear();
    }

    /// Says how many there are.
    fn find_candidates(&mut self, f: &Editor) -> usize {
        self.candidates.clear();
        for (event, index) in self.region.events.iter().zip(0..) {
            let (space, lane_bits) =
                (f[event.place.address].ty.address_space().unwrap_or(0), f.types.scalar_bits(event.ty));
            let has_room =
                event.place.size < f.target.widest_access(space).into() && Some(space) != f.target.parameter_space();
            if has_room && matches!(lane_bits, 8 | 16 | 32 | 64) {
                let (is_store, flags) = (event.is_store, f[event.inst].flags.bits());
                self.candidates.push(Candidate {
                    is_store,
                    class: 0,
                    lane_bits,
                    flags,
                    repeat: 0,
                    offset: 0,
                    event: index,
                });
            }
        }
        self.candidates.len()
    }

    fn sort_candidates(&mut self) {
        for candidate in &mut self.candidates {
            let event = &self.region.events[candidate.event as usize];
            (candidate.class, candidate.offset) = (event.place.class, event.place.offset);
        }
        self.candidates.sort_unstable();
        let mut any_repeat = false;
        for same in self.candidates.chunk_by_mut(|a, b| a.kind() == b.kind() && a.offset == b.offset) {
            any_repeat |= same.len() > 1;
            same.iter_mut().zip(0..).for_each(|(candidate, repeat)| candidate.repeat = repeat);
        }
        if any_repeat {
            self.candidates.sort_unstable();
        }
    }
}

impl Region {
    fn note(&mut self, f: &Editor, inst: Value, ty: Type, align: Align) {
        let (is_store, stores_before) = (matches!(f[inst].op, Op::Store(_)), self.stores.len() as u32);
        self.stores.extend(is_store.then_some(self.events.len() as u32));
        let place = MemoryLocation::unclassified(f, inst, ty);
        self.events.push(Event { inst, place, is_store, ty, align, stores_before });
    }

    fn event(&self, candidate: &Candidate) -> Event {
        self.events[candidate.event as usize]
    }

    /// Takes the widest aligned group from each position of a run that is sorted by offset.
    fn merge_run(&mut self, f: &mut Editor, mut run: &[Candidate]) {
        // Every access of a region runs if one does, so the best aligned one speaks for all.
        let Some(witness) = run.iter().map(|candidate| self.event(candidate)).max_by_key(|event| event.align) else {
            return;
        };
        let space = f[witness.place.address].ty.address_space().unwrap_or(0);
        let widest = i64::from(f.target.widest_access(space));
        while let [first, _, ..] = run {
            let (lane_bytes, first, mut size) = (i64::from(first.lane_bits / 8), self.event(first), 0);
            let mut groups = SmallVec::<[(usize, i64, Align); 5]>::new();
            for (count, MemoryLocation { offset, size: own, .. }) in
                (1..).zip(run.iter().map(|each| self.event(each).place))
            {
                // Loads may overlap.
                let start = offset - first.place.offset;
                if start != size && (first.is_store || start > size || start % lane_bytes != 0) || start + own > widest
                {
                    break;
                }
                size = size.max(start + own);
                let needed = (count > 1).then(|| f.target.access_alignment(space, size as u32)).flatten();
                groups.extend(needed.map(|needed| (count, size, needed)));
            }
            let promised = first.align.max(witness.align.at_offset((first.place.offset - witness.place.offset) as u64));
            let chosen = groups.into_iter().rev().find_map(|(count, size, needed)| {
                let natural = Align::covering(size as u64);
                let align = if promised >= natural {
                    natural
                } else {
                    known_alignment(f, first.place.address, 0, natural).max(promised)
                };
                (align >= needed && self.can_gather(f, &run[..count])).then_some((count, size, align))
            });
            if let Some((count, size, align)) = chosen {
                self.merge(f, &run[..count], size, Access::aligned(align));
            }
            run = &run[chosen.map_or(1, |group| group.0)..];
        }
    }

    /// The event at whose place a group's members gather.
    fn leader(group: &[Candidate]) -> usize {
        let events = group.iter().map(|candidate| candidate.event as usize);
        if group[0].is_store { events.max() } else { events.min() }.unwrap_or(0)
    }

    fn can_gather(&mut self, f: &Editor, group: &[Candidate]) -> bool {
        let leader = Self::leader(group);
        group.iter().all(|candidate| {
            let (index, event) = (candidate.event as usize, self.event(candidate));
            if event.is_store {
                return leader - index <= MAX_CROSSINGS
                    && (index + 1..=leader).all(|other| self.are_apart(f, index, other));
            }
            let crossed = self.events[leader].stores_before as usize..event.stores_before as usize;
            crossed.len() <= MAX_CROSSINGS
                && crossed.into_iter().all(|store| self.are_apart(f, index, self.stores[store] as usize))
        })
    }

    /// At least one of the two is a store.
    fn are_apart(&mut self, f: &Editor, a: usize, b: usize) -> bool {
        let (a, b) = (&self.events[a], &self.events[b]);
        let is_invariant = |event: &Event| !event.is_store && f[event.inst].flags.contains(Flags::INVARIANT);
        a.place.class != b.place.class && (is_invariant(a) || is_invariant(b))
            || self.memory.are_apart(f, &a.place, &b.place)
    }

    fn merge(&mut self, f: &mut Editor, group: &[Candidate], size: i64, access: Access) {
        let (index, first, lane_bits) = (Self::leader(group), self.event(&group[0]), group[0].lane_bits);
        let (leader, members) = (self.events[index], || group.iter().map(|candidate| self.event(candidate)));
        let uniform = members().all(|member| member.ty.scalar() == first.ty.scalar());
        let lane = if uniform { first.ty.scalar() } else { Type::int(lane_bits) };
        let ty = lane.with_lanes(size as u32 * 8 / lane_bits);
        let (point, flags, none) = (f.before(leader.inst), Flags::from_bits_retain(group[0].flags), Flags::empty());
        f.pos = f[leader.inst].pos;

        if first.is_store {
            let mut lanes = SmallVec::<[Value; 16]>::new();
            for member in members() {
                let stored = reinterpret(f, point, f.operand(member.inst, 1), lane.with_lanes(member.ty.lanes()));
                lanes.extend((!member.ty.is_vector()).then_some(stored));
                lanes.extend((0..member.ty.lanes()).map(|index| f.extract_lane(point, stored, index)));
                f.remove(member.inst);
            }
            let vector = f.insert(point, Op::Aggregate, ty, &lanes, none);
            f.insert(point, Op::Store(access), Type::VOID, &[first.place.address, vector], flags);
            return;
        }
        let address =
            f.offset_address(point, f.resolve(leader.place.address), first.place.offset - leader.place.offset);
        let vector = f.insert(point, Op::Load(access), ty, &[address], flags);
        for member in members() {
            f.pos = f[member.inst].pos;
            let first_lane = (member.place.offset - first.place.offset) as u32 * 8 / lane_bits;
            let indices = (first_lane..).take(member.ty.lanes().max(1) as usize);
            let lanes: SmallVec<[Value; 8]> = indices.map(|index| f.extract_lane(point, vector, index)).collect();
            let part = match member.ty.lanes() {
                0 => lanes[0],
                count => f.insert(point, Op::Aggregate, lane.with_lanes(count), &lanes, none),
            };
            let part = reinterpret(f, point, part, member.ty);
            f.replace(member.inst, part);
        }
        // Stores are merged after loads, and must not pass what has moved up to here.
        self.events[index] = Event {
            place: MemoryLocation { access: vector, offset: first.place.offset, size, ..leader.place },
            ..leader
        };
    }
}

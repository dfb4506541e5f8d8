//! The instructions of a function that touch memory, and whether a run of the code leaves a place alone.

use crate::analysis::memory::{Memory, MemoryLocation, is_transparent, plain_access};
use crate::edit::editor::Editor;
use rustc_hash::FxHashMap;
use std::ops::Range;
use warplow_ir::{Effects, Op, Value};

/// A question about more events than this is put to an [`Index`].
const MAX_SCANNED: usize = 32;
/// An access that is of a further kind, or is longer, counts as one to all memory there.
const MAX_KINDS: usize = 128;
const MAX_BYTES: i64 = 128;

/// An instruction that may touch memory or order accesses to it.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub inst: Value,
    /// Where it stood in the code.
    pub index: u32,
    /// Only a plain load or store has one.
    pub place: Option<MemoryLocation>,
}

/// The events of a whole function, in the order of the code.
#[derive(Default)]
pub(crate) struct Events {
    all: List,
    /// Those that are more than reads.
    writes: List,
    pub memory: Memory,
}

impl Events {
    pub fn find(&mut self, f: &Editor) {
        for list in [&mut self.all, &mut self.writes] {
            list.events.clear();
            list.index = None;
        }
        self.memory.start_function();
        self.memory.start_classes(f.body.code.len());
        for (&inst, index) in f.body.code.iter().zip(0..) {
            let (op, effects) = (f[inst].op, f.effects(inst));
            if effects == Effects::None
                || op.is_terminator()
                || is_transparent(f, inst)
                || matches!(op, Op::Alloca { .. })
            {
                continue;
            }
            let mut place = plain_access(f, inst).map(|(ty, _)| MemoryLocation::unclassified(f, inst, ty));
            place.iter_mut().for_each(|place| self.memory.classify(f, place));
            self.all.events.push(Event { inst, index, place });
            self.writes.events.extend((effects > Effects::Reads).then_some(Event { inst, index, place }));
        }
    }

    /// Those in a part of the code.
    pub fn within(&self, code: Range<usize>) -> &[Event] {
        part(&self.all.events, &code, |event| event.index)
    }

    /// Whether nothing in this part of the code may write to a place.
    pub fn is_unwritten(&mut self, f: &Editor, place: &MemoryLocation, code: Range<usize>) -> bool {
        self.writes.avoids(&mut self.memory, f, place, code)
    }

    /// Whether nothing in this part of the code may read or write a place.
    pub fn is_untouched(&mut self, f: &Editor, place: &MemoryLocation, code: Range<usize>) -> bool {
        self.all.avoids(&mut self.memory, f, place, code)
    }
}

fn part<'s, T>(sorted: &'s [T], code: &Range<usize>, index: impl Fn(&T) -> u32) -> &'s [T] {
    let [first, end] = [code.start, code.end].map(|at| sorted.partition_point(|item| (index(item) as usize) < at));
    &sorted[first..end]
}

#[derive(Default)]
struct List {
    events: Vec<Event>,
    /// Made when it is first needed.
    index: Option<Index>,
}

impl List {
    fn avoids(&mut self, memory: &mut Memory, f: &Editor, place: &MemoryLocation, code: Range<usize>) -> bool {
        let events = part(&self.events, &code, |event| event.index);
        if events.len() > MAX_SCANNED {
            return self
                .index
                .get_or_insert_with(|| Index::new(memory, f, &self.events))
                .avoids(memory, f, place, code);
        }
        let mut remaining = events.iter().filter(|event| f[event.inst].op != Op::Removed);
        remaining.all(|event| event.place.is_some_and(|other| memory.are_apart(f, place, &other)))
    }
}

/// Answers in a time that does not grow with the length of the run.
#[derive(Default)]
struct Index {
    /// Where the events stand that may touch anything.
    opaque: Vec<u32>,
    kinds: Vec<Kind>,
    /// The class, the offset and the size of the others, with where they stand, sorted.
    bytes: Vec<(u32, i64, i64, u32)>,
}

/// Accesses that are alike in all but their address: loads or stores, in one space and object, with the same promises.
struct Kind {
    first: MemoryLocation,
    members: Vec<Member>,
}

struct Member {
    index: u32,
    class: u32,
    /// From this index of the code up to here, all members are of this class.
    after_other: u32,
}

impl Index {
    fn new(memory: &mut Memory, f: &Editor, events: &[Event]) -> Self {
        let (mut new, mut numbers) = (Self::default(), FxHashMap::default());
        for &Event { inst, index, place } in events.iter().filter(|event| f[event.inst].op != Op::Removed) {
            let Some(place @ MemoryLocation { class, offset, size: ..=MAX_BYTES, .. }) = place else {
                new.opaque.push(index);
                continue;
            };
            let is_load = matches!(f[inst].op, Op::Load(_));
            let key = (is_load, f[place.address].ty, memory.object(f, &place), f.body.promises.get(&inst));
            let next = numbers.len();
            let number = *numbers.entry(key).or_insert(next);
            if number >= MAX_KINDS {
                new.opaque.push(index);
                continue;
            }
            new.kinds.extend((number == next).then(|| Kind { first: place, members: Vec::new() }));
            let members = &mut new.kinds[number].members;
            let after_other =
                members.last().map_or(0, |last| if last.class == class { last.after_other } else { last.index + 1 });
            members.push(Member { index, class, after_other });
            new.bytes.push((class, offset, place.size, index));
        }
        new.bytes.sort_unstable();
        new
    }

    fn avoids(&self, memory: &mut Memory, f: &Editor, place: &MemoryLocation, code: Range<usize>) -> bool {
        let is_comparable = |kind: &Kind| {
            let last = part(&kind.members, &code, |member| member.index).last();
            last.is_none_or(|last| last.class == place.class && last.after_other as usize <= code.start)
                || memory.are_in_different_memory(f, place, &kind.first)
        };
        place.size <= MAX_BYTES
            && part(&self.opaque, &code, |&index| index).is_empty()
            && self.kinds.iter().all(is_comparable)
            && !self.overlaps(place, &code)
    }

    /// Whether an access of the same class in this part of the code has a byte of the place.
    fn overlaps(&self, place: &MemoryLocation, code: &Range<usize>) -> bool {
        let from = |offset| self.bytes.partition_point(|entry| (entry.0, entry.1) < (place.class, offset));
        let mut near = &self.bytes[from(place.offset - MAX_BYTES)..from(place.offset + place.size)];
        while let [(_, offset, size, _), ..] = *near {
            let same;
            (same, near) = near.split_at(near.partition_point(|entry| (entry.1, entry.2) == (offset, size)));
            if offset + size > place.offset && !part(same, code, |entry| entry.3).is_empty() {
                return true;
            }
        }
        false
    }
}

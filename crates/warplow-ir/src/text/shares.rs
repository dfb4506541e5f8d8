//! Reads a large module on several threads, and in little memory.
//!
//! Each thread reads the whole file, but only its share of the function bodies; it skips the others to the first `}`
//! that starts a line. So all end with the same globals in the same order, and only the types and intrinsics of the
//! bodies have to be renumbered. If any thread meets an error, or skips to another place than the body's reader stops
//! at, the module is read again by one, so that neither the result nor the error depends on the number of threads.

use super::Reader;
use crate::link::TypeMap;
use crate::{Body, Evict, Module, Op, Pos, Reading, Result, TargetIntrinsicId, Type, Unit};
use cranelift_entity::PrimaryMap;
use std::ops::Range;

/// A smaller share is read sooner than a thread reads the rest of the file.
const LEAST_SHARE: usize = 2 << 20;
const MOST_SHARES: usize = 8;
/// A reader has the source evicted each time that it has come this far.
const EVICTION_STEP: usize = 1 << 20;

/// Which bodies a reader takes.
pub(super) struct Share<'a> {
    /// Where they start.
    own: Range<usize>,
    /// Where every body ends, its own or not.
    ends: Vec<usize>,
    mapping: Option<&'a dyn Evict>,
    pub next_eviction: usize,
}

impl<'a> Share<'a> {
    pub fn new(own: Range<usize>, reading: Reading<'a>) -> Self {
        Self { own, ends: Vec::new(), mapping: reading.mapping, next_eviction: EVICTION_STEP }
    }
}

impl Reader<'_> {
    /// Reads or skips from the opening brace.
    pub(super) fn shared_body(&mut self, read: impl FnOnce(&mut Self) -> Result<Body>) -> Result<Option<Body>> {
        let (mut body, rest) = (None, self.text.rest());
        if !self.share.own.contains(&self.text.at()) {
            self.text.advance(memchr::memmem::find(rest, b"\n}").map_or(rest.len(), |end| end + 2));
        } else if self.text.source.len() < 2 * LEAST_SHARE {
            body = Some(read(self)?);
        } else {
            body.insert(read(self)?).shrink_to_fit();
        }
        self.share.ends.push(self.text.at());
        Ok(body)
    }

    pub(super) fn evict_source(&mut self) {
        self.share.mapping.inspect(|mapping| mapping.evict());
        self.share.next_eviction = self.text.at() + EVICTION_STEP;
    }

    fn read_share(mut self) -> Option<(Vec<usize>, Unit)> {
        self.read_entities().ok()?;
        Some((std::mem::take(&mut self.share.ends), self.finish().ok()?))
    }
}

/// Nothing, if the module is small or must be read by one thread.
pub(super) fn read<'a>(
    source: &[u8],
    reading: Reading<'a>,
    reader: impl Fn(Share<'a>) -> Reader<'a> + Sync,
) -> Option<Unit> {
    let most = Some((source.len() / LEAST_SHARE).min(MOST_SHARES)).filter(|&most| most > 1)?;
    let count = Some(most.min(crate::most_threads(reading.threads))).filter(|&count| count > 1)?;
    let size = memchr::memmem::rfind(source, b"\n}")?.div_ceil(count);
    let read_share = |index: usize| {
        let end = if index + 1 == count { usize::MAX } else { (index + 1) * size };
        reader(Share::new(index * size..end, reading)).read_share()
    };
    let (first, rest) = std::thread::scope(|scope| {
        let spawn = |index| std::thread::Builder::new().spawn_scoped(scope, move || read_share(index)).ok();
        let others: Vec<_> = (1..count).map(spawn).collect();
        (read_share(0), others.into_iter().map(|other| other?.join().ok()?).collect::<Vec<_>>())
    });
    let (ends, mut whole) = first?;
    for share in rest {
        let (_, unit) =
            share.filter(|share| share.0 == ends && share.1.module.globals.len() == whole.module.globals.len())?;
        absorb(&mut whole, unit);
    }
    Some(whole)
}

fn absorb(whole: &mut Unit, Unit { module: own, mut bodies }: Unit) {
    let Module { types, target_intrinsics, lines, .. } = &mut whole.module;
    lines.append(&own.lines, Pos(0));
    let intrinsics = own.target_intrinsics.values().map(|intrinsic| {
        let same = target_intrinsics.iter().find(|(_, other)| other.name == intrinsic.name).map(|entry| entry.0);
        same.unwrap_or_else(|| target_intrinsics.push(intrinsic.clone()))
    });
    let (intrinsics, mut map) = (intrinsics.collect::<PrimaryMap<TargetIntrinsicId, _>>(), TypeMap::default());
    let mut renumber = |ty: &mut Type| *ty = map.get(&own.types, types, *ty);
    for (_, body) in &mut bodies {
        for inst in body.values.insts.values_mut() {
            if inst.ty.is_aggregate() {
                renumber(&mut inst.ty);
            }
            if let Op::TargetIntrinsic(id) = &mut inst.op {
                *id = intrinsics[*id];
            }
        }
        for call in body.calls.values_mut() {
            let pointees = call.params.iter_mut().chain([&mut call.result]).filter_map(|attrs| attrs.pointee.as_mut());
            pointees.chain([&mut call.signature]).for_each(&mut renumber);
        }
    }
    whole.bodies.append(&mut bodies);
}

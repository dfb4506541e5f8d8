//! Where instructions come from in the program's source, as `!dbg` tells.
//!
//! The table is keyed by [`Pos`], which instructions and nodes have anyway for error messages. So no pass has to carry
//! locations, and a module without them pays nothing. What Warplow inlines gets [positions of its own](InlinedCopies).

use crate::{InlinedCopies, Pos};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// The most inlined calls that are told of for one instruction, and the most scopes that are searched for its function.
pub(crate) const MAX_DEPTH: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

/// The name of a function of the source.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NameId(u32);
entity_impl!(NameId, "name");

/// The place of a call that was inlined before the module was read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct SiteId(u32);
entity_impl!(SiteId, "site");

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub directory: Box<[u8]>,
    /// Relative to the directory, unless it is absolute.
    pub name: Box<[u8]>,
}

impl SourceFile {
    /// The name in its directory, as it stands between quotes in assembly. `ptxas` takes only ASCII, and ends a string
    /// at any quote.
    pub fn escaped_path(&self) -> String {
        let is_absolute = matches!(*self.name, [b'/' | b'\\', ..] | [_, b':', ..]);
        let directory = if is_absolute { &[][..] } else { &self.directory };
        let separator = directory.last().filter(|&&last| last != b'/').map(|_| &b'/');
        let mut path = String::new();
        for &byte in directory.iter().chain(separator).chain(&self.name) {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => path.push(byte.into()),
                _ => path += &format!("\\{byte:03o}"),
            }
        }
        path
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    pub file: FileId,
    /// From 1; zero for code that belongs to no line.
    pub line: u32,
    pub column: u32,
    /// The function of the source that this is in.
    pub function: NameId,
}

/// A `DILocation`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Place {
    pub location: Location,
    pub inlined_at: Option<SiteId>,
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    files: PrimaryMap<FileId, SourceFile>,
    file_index: FxHashMap<SourceFile, FileId>,
    names: PrimaryMap<NameId, Box<[u8]>>,
    name_index: FxHashMap<Box<[u8]>, NameId>,
    /// Each comes after the one that it is inlined at.
    sites: PrimaryMap<SiteId, Place>,
    /// Each holds from its position to the next one's.
    runs: Vec<(Pos, Option<Place>)>,
    pub copies: InlinedCopies,
}

impl Lines {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn files(&self) -> &PrimaryMap<FileId, SourceFile> {
        &self.files
    }

    /// The mangled name, if the function has one.
    pub fn name(&self, id: NameId) -> &[u8] {
        &self.names[id]
    }

    pub fn cursor(&self) -> LineCursor<'_> {
        LineCursor { lines: self, at: 0, pos: Pos::UNKNOWN, latest: Vec::new(), found: Vec::new() }
    }

    pub(crate) fn function(&mut self, name: &[u8]) -> NameId {
        // DWARF's strings end at a zero.
        let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
        *self.name_index.entry(name.into()).or_insert_with(|| self.names.push(name.into()))
    }

    pub(crate) fn site(&mut self, place: Place) -> SiteId {
        self.sites.push(place)
    }

    pub(crate) fn file(&mut self, directory: &[u8], name: &[u8]) -> FileId {
        let file = SourceFile { directory: directory.into(), name: name.into() };
        *self.file_index.entry(file).or_insert_with_key(|file| self.files.push(file.clone()))
    }

    /// Within a function, the positions must ascend. An instruction without a location has that of the one before.
    #[inline]
    pub(crate) fn set_from(&mut self, pos: Pos, place: Option<Place>) {
        if self.runs.last().and_then(|run| run.1) != place {
            self.runs.push((pos, place));
        }
    }

    /// Adds another module's table, whose positions start at `base`.
    pub(crate) fn append(&mut self, other: &Self, base: Pos) {
        if base == Pos::UNKNOWN || other.is_empty() {
            return;
        }
        let files: PrimaryMap<FileId, FileId> =
            other.files.values().map(|file| self.file(&file.directory, &file.name)).collect();
        let names: PrimaryMap<NameId, NameId> = other.names.values().map(|name| self.function(name)).collect();
        let first_site = self.sites.len() as u32;
        let renumber = |Place { location, inlined_at }| Place {
            location: Location { file: files[location.file], function: names[location.function], ..location },
            inlined_at: inlined_at.map(|site| SiteId(first_site + site.0)),
        };
        other.sites.values().for_each(|&site| _ = self.sites.push(renumber(site)));
        self.runs.extend(other.runs.iter().map(|&(pos, place)| (pos.after(base), place.map(renumber))));
    }

    /// Must follow where functions were not read in the order of their positions.
    pub(crate) fn sort(&mut self) {
        self.runs.sort_by_key(|run| run.0);
    }
}

/// Follows the code of a function. It is fastest where the code is in the order of the IR.
pub struct LineCursor<'a> {
    lines: &'a Lines,
    /// The run and the position that were last asked for.
    at: usize,
    pos: Pos,
    latest: Vec<Location>,
    found: Vec<Location>,
}

/// Where an instruction is in the source.
pub struct Frames<'a> {
    /// Each inlined call that leads to it, from the outermost.
    pub calls: &'a [Location],
    pub own: Location,
    /// How many of the calls are as they were for the instruction before, and lead into the same functions.
    pub kept: usize,
}

impl Frames<'_> {
    /// The calls that are not kept, each with the first location inside it.
    pub fn entered(&self) -> impl Iterator<Item = (Location, Location)> {
        let inside = self.calls.iter().skip(1).chain([&self.own]);
        self.calls.iter().copied().zip(inside.copied()).skip(self.kept)
    }
}

impl LineCursor<'_> {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Where `pos` is, if that is known and is not what was last returned.
    pub fn change_at(&mut self, pos: Pos) -> Option<Frames<'_>> {
        if std::mem::replace(&mut self.pos, pos) == pos {
            return None;
        }
        self.found.clear();
        self.find(pos);
        self.found.reverse();
        if self.found.is_empty() || self.found == self.latest {
            return None;
        }
        let pairs = self.found.array_windows().zip(self.latest.array_windows());
        let kept = pairs.take_while(|([a, in_a], [b, in_b])| a == b && in_a.function == in_b.function).count();
        std::mem::swap(&mut self.found, &mut self.latest);
        self.latest.split_last().map(|(&own, calls)| Frames { calls, own, kept })
    }

    /// Adds the locations of `pos`, from the innermost. Copies nest only so far, which bounds the recursion.
    fn find(&mut self, pos: Pos) {
        let Lines { runs, sites, copies, .. } = self.lines;
        if let Some(parts) = copies.parts(pos) {
            return parts.into_iter().for_each(|part| self.find(part));
        }
        let holds = |at: usize| runs.get(at..at + 2).is_some_and(|pair| pair[0].0 <= pos && pos < pair[1].0);
        if !holds(self.at) {
            let searched = || runs.partition_point(|run| run.0 <= pos).checked_sub(1);
            let Some(at) = holds(self.at + 1).then_some(self.at + 1).or_else(searched) else { return };
            self.at = at;
        }
        let places = std::iter::successors(runs[self.at].1, |place| Some(sites[place.inlined_at?]));
        self.found.extend(places.map(|place| place.location).take(MAX_DEPTH - self.found.len()));
    }
}

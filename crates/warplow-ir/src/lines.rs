//! Where instructions come from in the program's source, as `!dbg` tells.
//!
//! The table is keyed by [`Pos`], which instructions and nodes have anyway for error messages. So no pass has to carry
//! locations, and a module without them pays nothing.

use crate::Pos;
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);
entity_impl!(FileId, "file");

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

/// For inlined code, the place in the function that was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    pub file: FileId,
    /// From 1; zero for code that belongs to no line.
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    files: PrimaryMap<FileId, SourceFile>,
    file_index: FxHashMap<SourceFile, FileId>,
    /// Each holds from its position to the next one's.
    runs: Vec<(Pos, Option<Location>)>,
}

impl Lines {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn files(&self) -> &PrimaryMap<FileId, SourceFile> {
        &self.files
    }

    pub fn cursor(&self) -> LineCursor<'_> {
        LineCursor { runs: &self.runs, at: 0, latest: None }
    }

    pub(crate) fn file(&mut self, directory: &[u8], name: &[u8]) -> FileId {
        let file = SourceFile { directory: directory.into(), name: name.into() };
        *self.file_index.entry(file).or_insert_with_key(|file| self.files.push(file.clone()))
    }

    /// Within a function, the positions must ascend. An instruction without a location has that of the one before.
    #[inline]
    pub(crate) fn set_from(&mut self, pos: Pos, location: Option<Location>) {
        if self.runs.last().and_then(|run| run.1) != location {
            self.runs.push((pos, location));
        }
    }

    /// Adds another module's table, whose positions start at `base`.
    pub(crate) fn append(&mut self, other: &Self, base: Pos) {
        if base == Pos::UNKNOWN || other.is_empty() {
            return;
        }
        let files: PrimaryMap<FileId, FileId> =
            other.files.values().map(|file| self.file(&file.directory, &file.name)).collect();
        self.runs.extend(other.runs.iter().map(|&(pos, location)| {
            (pos.after(base), location.map(|location| Location { file: files[location.file], ..location }))
        }));
    }

    /// Must follow where functions were not read in the order of their positions.
    pub(crate) fn sort(&mut self) {
        self.runs.sort_by_key(|run| run.0);
    }
}

/// Follows the code of a function. It is fastest where the code is in the order of the IR.
pub struct LineCursor<'a> {
    runs: &'a [(Pos, Option<Location>)],
    at: usize,
    latest: Option<Location>,
}

impl LineCursor<'_> {
    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// The location of `pos`, if it has one and that is not the one that was last returned.
    pub fn change_at(&mut self, pos: Pos) -> Option<Location> {
        let holds = |at: usize| self.runs.get(at..at + 2).is_some_and(|pair| pair[0].0 <= pos && pos < pair[1].0);
        if !holds(self.at) {
            let searched = || self.runs.partition_point(|run| run.0 <= pos).checked_sub(1);
            self.at = if holds(self.at + 1) { self.at + 1 } else { searched()? };
        }
        let location = self.runs[self.at].1?;
        (self.latest.replace(location) != Some(location)).then_some(location)
    }
}

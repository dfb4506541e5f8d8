//! Reads a file, whichever form its content has.

use crate::bitcode::{self, container};
use crate::build::ChooseLayout;
use crate::{Error, Linkable, Pos, Result, Unit, link, text};

/// The size that a file must stay under.
pub const MAX_INPUT_BYTES: usize = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    /// One module: bare, wrapped, or in an ELF object.
    Bitcode,
    /// Modules of bitcode in an `.a` or `.rlib`.
    Archive,
}

impl Format {
    pub fn of(file: &[u8]) -> Self {
        match container::is_binary(file) {
            true if container::is_archive(file) => Self::Archive,
            true => Self::Bitcode,
            false => Self::Text,
        }
    }

    /// A [`Pos`] is a byte offset times this.
    pub fn positions_per_byte(self) -> usize {
        if self == Self::Text { 1 } else { bitcode::UNITS_PER_BYTE }
    }
}

/// A file that is mapped into memory, and need not stay there while it is read.
pub trait Evict: std::fmt::Debug + Sync + std::panic::RefUnwindSafe {
    /// Is called now and then.
    fn evict(&self);
}

/// How a file is read.
#[derive(Clone, Copy, Debug)]
pub struct Reading<'a> {
    /// The most threads for a large text; zero for as many as the machine has.
    pub threads: usize,
    pub mapping: Option<&'a dyn Evict>,
    /// Whether to read what only the optimiser uses: assumptions, lifetimes, and all [`Promises`](crate::Promises).
    /// It is not done for the members of an archive.
    pub keeps_promises: bool,
}

impl Reading<'_> {
    pub const PLAIN: Self = Self { threads: 1, mapping: None, keeps_promises: false };
}

/// Reads a module. The members of an archive are linked into one.
///
/// `choose_layout` is called for each module, before any type is laid out, with its triple (or an empty one) and its
/// data layout (or the default). It returns the layout to use.
pub fn read(file: &[u8], choose_layout: &mut ChooseLayout) -> Result<Unit> {
    read_with(file, Reading::PLAIN, choose_layout)
}

/// As [`read`], with more to say about how.
pub fn read_with(file: &[u8], reading: Reading, choose_layout: &mut ChooseLayout) -> Result<Unit> {
    if Format::of(check_size(file)?) == Format::Text {
        return text::read(file, reading, choose_layout);
    }
    if let [(whole, Pos(0))] = container::modules(file)?[..] {
        return bitcode::Reader::open(whole, choose_layout)?.read_all(reading.keeps_promises);
    }
    let members = Linkable::open(file, Pos(0), choose_layout)?;
    let mut unit = Unit::default();
    if let Some(first) = members.first() {
        unit.module.types = crate::Types::new(first.module().types.layout().clone());
    }
    link(&mut unit, members, Vec::new()).map(|()| unit)
}

impl<'a> Linkable<'a> {
    /// The modules of a file, whose positions start at `base`. Bitcode's function bodies are read when they are linked.
    pub fn open(file: &'a [u8], base: Pos, choose_layout: &mut ChooseLayout) -> Result<Vec<Self>> {
        if Format::of(check_size(file)?) == Format::Text {
            let unit = text::read(file, Reading::PLAIN, choose_layout).map_err(|error| error.after(base))?;
            return Ok(vec![Self::new(unit, base)]);
        }
        let modules = container::modules(file).map_err(|error| Error::at(base, error.message))?;
        let open = |(bytes, start): (_, Pos)| {
            let base = start.after(base);
            let reader = bitcode::Reader::open(bytes, choose_layout).map_err(|error| error.after(base))?;
            Ok(Self { source: Box::new(reader), base })
        };
        modules.into_iter().map(open).collect()
    }
}

fn check_size(file: &[u8]) -> Result<&[u8]> {
    if file.len() >= MAX_INPUT_BYTES {
        return Err(Error::at(Pos::UNKNOWN, "a file of 1 GiB or more is not supported"));
    }
    Ok(file)
}

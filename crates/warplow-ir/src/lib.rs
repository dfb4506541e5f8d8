//! Warplow's form of LLVM IR.
//!
//! It keeps what a back end needs and nothing else. Readers normalise as they go: pointers are opaque, structs have
//! no names, `getelementptr` is byte arithmetic, intrinsics are enums, and metadata is flags.
//!
//! A function is a few flat vectors. Arguments, constants and instructions are all [`Value`]s in one table, so an
//! analysis is a vector indexed by value. A function owns its constants, and scalar and vector types need no table,
//! so passes change a function while they only read the module, and functions can compile in parallel.

mod bitcode;
mod build;
mod cfg;
mod denormals;
mod dominators;
mod function;
mod inlined;
mod input;
mod inst;
mod intrinsic;
mod kernel;
mod layout;
mod lines;
mod link;
mod module;
mod print;
mod promises;
mod resources;
mod spelling;
mod text;
mod types;
mod verify;

pub use build::{ChooseLayout, MAX_NESTING};
pub use cfg::Cfg;
pub use denormals::*;
pub use dominators::DomTree;
pub use function::*;
pub use inlined::InlinedCopies;
pub use input::{Evict, Format, MAX_INPUT_BYTES, Reading, read, read_with};
pub use inst::*;
pub use intrinsic::*;
pub use kernel::*;
pub use layout::*;
pub use lines::*;
pub use link::{Linkable, Parsed, link, link_program};
pub use module::*;
pub use print::{print_function, print_with_mentions};
pub use promises::*;
pub use resources::{clear_for, most_threads};
pub use types::*;
pub use verify::{Verifier, verify, verify_module};

/// A fault in a module, or something in it that cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub pos: Pos,
    pub message: String,
}

impl Error {
    /// Boxed, so that a `Result` stays small on the paths that succeed.
    #[cold]
    pub fn at(pos: Pos, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { pos, message: message.into() })
    }

    fn after(self, base: Pos) -> Box<Self> {
        Self::at(self.pos.after(base), self.message)
    }
}

pub type Result<T> = std::result::Result<T, Box<Error>>;

/// A place in the module's source: see [`Format::positions_per_byte`]. Each linked source has a range of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pos(pub u32);

impl Pos {
    pub const UNKNOWN: Self = Self(u32::MAX);

    /// This place in a source that starts at `base`; unknown if either is.
    fn after(self, base: Self) -> Self {
        Self(self.0.saturating_add(base.0))
    }
}

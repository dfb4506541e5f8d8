//! Runs GPU kernels without a GPU.
//!
//! The simulators follow the vendors' manuals and share no semantics with the compiler, so that the two cannot agree
//! on a mistake. They are stricter than hardware: whatever the manuals leave undefined is an error or yields garbage.
//!
//! ```no_run
//! use warplow_sim::{Launch, Options};
//!
//! let launch = Launch::read("launch.json".as_ref())?;
//! let outcome = warplow_sim::run(&std::fs::read("kernel.ptx")?, &launch, Options::default())?;
//! assert!(launch.check(&outcome.buffers).is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod amdgpu;
mod error;
pub mod float;
mod memory;
mod meter;
mod printf;
mod ptx;
mod signature;

pub use amdgpu::{check_paths, target_of};
pub use error::{Error, Fault};
pub use meter::{Options, Progress, Stats};
pub use ptx::check_launch as check_ptx_launch;
pub use signature::{Parameter, ParameterKind, Signature, signatures};
pub use warplow_launch::{Arg, Array, Buffer, Element, Launch, Mismatch, Tiling, Tolerance};

/// What a module's bytes hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModuleKind {
    Ptx,
    /// An ELF file, taken to be an AMD code object.
    CodeObject,
}

impl ModuleKind {
    /// Tells the kind from the content. PTX must open with `.version`, so anything else, LLVM IR included, is `None`.
    pub fn of(module: &[u8]) -> Option<Self> {
        if module.starts_with(b"\x7fELF") {
            return Some(Self::CodeObject);
        }
        let mut rest = module.strip_prefix(b"\xef\xbb\xbf").unwrap_or(module);
        loop {
            rest = rest.trim_ascii_start();
            let end: &[u8] = match rest {
                [b'/', b'/', ..] => b"\n",
                [b'/', b'*', ..] => b"*/",
                _ => return rest.starts_with(b".version").then_some(Self::Ptx),
            };
            rest = &rest[2 + rest[2..].windows(end.len()).position(|window| window == end)? + end.len()..];
        }
    }

    fn require(module: &[u8]) -> Result<Self, Error> {
        let neither = || Error::Module("neither PTX (which opens with `.version`) nor an AMD code object".into());
        Self::of(module).ok_or_else(neither)
    }
}

/// What a finished launch left behind.
#[derive(Debug, Default)]
pub struct Outcome {
    /// One entry per argument: a buffer's final bytes, or `None` for any other argument.
    pub buffers: Vec<Option<Vec<u8>>>,
    pub stats: Stats,
}

/// Loads `module` afresh and runs one launch of it to the end.
pub fn run(module: &[u8], launch: &Launch, options: Options<'_>) -> Result<Outcome, Error> {
    launch.validate()?;
    let meter = meter::Meter::new(options, launch);
    match ModuleKind::require(module)? {
        ModuleKind::Ptx => ptx::run(module, launch, meter),
        ModuleKind::CodeObject if launch.has_tensor_maps() => Err(Error::Launch("only PTX takes a tensor map".into())),
        ModuleKind::CodeObject => amdgpu::run(module, launch, meter),
    }
}

//! Warplow's library: it reads and links the inputs, chooses the target, and runs it.
//!
//! The crate `warplow` exports all of it but [`Compilation`] and [`Recording`], which serve the command and may change.
#![deny(missing_docs)]

mod by_name;
mod compilation;
mod compiler;
mod error;
mod input;
mod kernel;
mod marks;
mod options;
mod target;

pub use compilation::{Compilation, Recording};
pub use compiler::Compiler;
pub use error::{Error, ErrorKind, Location};
pub use input::Input;
pub use kernel::{Kernel, LaunchBounds, Number, Parameter, ParameterKind, Resources};
pub use options::{Division, FileType, FpContract, OptLevel, Options};
pub use target::processors;

use std::time::Duration;

/// An input of this size or more is refused.
pub const MAX_INPUT_BYTES: usize = warplow_ir::MAX_INPUT_BYTES;

/// The latest version of PTX that can be asked for, as in 95 for `+ptx95`.
pub const NEWEST_PTX: u32 = warplow_nvptx::NEWEST_PTX;

/// What a compilation made.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output {
    /// The output file.
    pub bytes: Vec<u8>,
    /// With [`Options::with_assembly`], the same code as text, whatever the file type.
    pub assembly: Option<Vec<u8>>,
    /// The kernels that it defines, in its order.
    pub kernels: Vec<Kernel>,
    /// With [`Options::time_passes`], the time that each stage took.
    pub times: Vec<(&'static str, Duration)>,
    /// What [`Options::print_after`] asked for. Its form may change.
    pub dumps: String,
}

/// The names that [`Options::print_after`] takes, in the order in which the stages run. They may change.
pub fn stages() -> Vec<&'static str> {
    let mut stages = vec!["link", "inline", "verify"];
    let common = [warplow_codegen::PASS_NAMES, &["dag", "select"], warplow_nvptx::STAGES].into_iter().flatten();
    for stage in common.copied().chain(warplow_amdgpu::stages()) {
        if !stages.contains(&stage) {
            stages.push(stage);
        }
    }
    stages
}

/// Compiles one module of LLVM IR, as text or bitcode.
pub fn compile(source: &[u8], options: &Options) -> Result<Output, Error> {
    link_and_compile(&[Input::module(source)], options)
}

/// Links modules, and what they need from libraries, and compiles the whole.
pub fn link_and_compile(inputs: &[Input], options: &Options) -> Result<Output, Error> {
    Compilation::new(inputs, options).compile()
}

//! The `warplow` command, with `run`, `explain`, rustc's linker and clang's launcher.
//!
//! It is a library so that both the `warplow` program and the Python package can offer it. It is no stable API.
#![deny(clippy::print_stdout, clippy::print_stderr, reason = "they panic where `streams` reports")]

mod compile;
mod completions;
mod explain;
mod files;
mod flags;
#[cfg(unix)]
mod launcher;
mod linker;
mod option_flags;
mod output;
mod run;
mod streams;
mod tuning_flags;

pub use files::{Work, before_first_input};
#[cfg(unix)]
pub use launcher::{Installed, main as launcher};

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs `warplow` with the arguments that follow the program's name.
pub fn main(args: impl Iterator<Item = OsString>) -> ExitCode {
    let mut args = args.peekable();
    match args.peek().and_then(|first| first.to_str()) {
        Some("completions") => completions::main(args.skip(1)),
        Some("explain") => explain::main(args.skip(1)),
        #[cfg(unix)]
        Some("launcher") => launcher(args.skip(1), None),
        Some("linker") => linker(args.skip(1)),
        Some("run") => run::main(args.skip(1)),
        _ => compile::main(args),
    }
}

/// Runs `warplow-linker` with the arguments that follow the program's name.
pub fn linker(args: impl Iterator<Item = OsString>) -> ExitCode {
    linker::main(args)
}

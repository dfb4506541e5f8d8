//! `warplow._native`, the private half of the Python package.
//!
//! It takes and gives only plain values, and does its work without the GIL. The public names, the defaults and
//! NumPy are in `python/warplow`, where `_native.pyi` states the types of what is here.

mod compile;
mod run;

use pyo3::prelude::*;
use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

pyo3::import_exception!(warplow._error, Error);

/// Runs a program of the command's, and gives its exit status.
fn program(py: Python<'_>, main: impl FnOnce() -> ExitCode + Send) -> u8 {
    let status = py.detach(main);
    // Python's exit knows nothing of Rust's buffer.
    let flushed = std::io::stdout().flush();
    u8::from(status != ExitCode::SUCCESS || flushed.is_err())
}

#[pyfunction]
fn command(py: Python<'_>, args: Vec<OsString>) -> u8 {
    program(py, || warplow_command::main(args.into_iter()))
}

#[pyfunction]
fn linker(py: Python<'_>, args: Vec<OsString>) -> u8 {
    program(py, || warplow_command::linker(args.into_iter()))
}

#[cfg(unix)]
#[pyfunction]
fn launcher(py: Python<'_>, args: Vec<OsString>, launcher: std::path::PathBuf, compiler: std::path::PathBuf) -> u8 {
    program(py, || warplow_command::launcher(args.into_iter(), Some(warplow_command::Installed { launcher, compiler })))
}

#[pyfunction]
fn processors() -> Vec<&'static str> {
    warplow_compiler::processors()
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        command,
        compile::{Compiler, compile},
        linker, processors,
        run::{run, signatures},
    };

    #[cfg(unix)]
    #[pymodule_export]
    use super::launcher;

    #[pymodule_export]
    const NEWEST_PTX: u32 = warplow_compiler::NEWEST_PTX;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}

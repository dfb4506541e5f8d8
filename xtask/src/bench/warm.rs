//! Compile speed in a process that has compiled before, as a JIT's has, and the floor under any compiler's time.

use crate::corpus::Input;
use crate::tools;
use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Sums of CPU seconds.
#[derive(Deserialize)]
pub struct Times {
    /// For single calls, and with one `Compiler`.
    pub library: [f64; 2],
    /// How many modules libNVVM takes. Then the same two with `--optimize` and libdevice, and libNVVM's own.
    pub nvvm: Option<(usize, [f64; 3])>,
}

fn source_of(program: &str) -> PathBuf {
    tools::workspace_root().join("xtask/src/bench/programs").join(program)
}

/// Builds the program whose time is the floor.
pub fn floor(folder: &Path) -> Result<PathBuf> {
    let program = folder.join("floor");
    tools::run(Command::new("rustc").arg("-O").arg(source_of("floor.rs")).arg("-o").arg(&program))?;
    Ok(program)
}

/// Builds the C library for release.
pub fn library() -> Result<PathBuf> {
    let build = ["rustc", "--release", "--package", "warplow-c", "--crate-type", "cdylib"];
    ensure!(tools::cargo().args(build).status()?.success(), "cannot build the library");
    Ok(tools::target_dir().join("release/libwarplow.so"))
}

/// A flag as the name and value of an option.
fn option(flag: &str) -> (&str, &str) {
    let flag = flag.trim_start_matches('-');
    flag.split_once('=').or(flag.strip_prefix('O').map(|level| ("O", level))).unwrap_or((flag, "true"))
}

pub fn measure(library: &Path, inputs: &[&Input], runs: u32) -> Result<Times> {
    let module = |input: &&Input| {
        let options: Vec<_> = input.flags.iter().map(|flag| option(flag)).chain([("mcpu", &*input.cpu)]).collect();
        json!({ "path": input.path, "cpu": input.cpu, "options": options })
    };
    let nvvm = match inputs.iter().all(|input| input.cpu.starts_with("sm_")) {
        true => Some([tools::nvidias_nvvm()?, tools::libdevice()?]),
        false => None,
    };
    let (modules, library) = (Vec::from_iter(inputs.iter().map(module)), std::path::absolute(library)?);
    let request = json!({ "warplow": library, "nvvm": nvvm, "runs": runs, "modules": modules }).to_string();
    let answer = tools::output(Command::new("python3").arg(source_of("warm.py")), request.as_bytes())?;
    Ok(serde_json::from_slice(&answer)?)
}

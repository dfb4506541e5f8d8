//! Finds the reference tools, installing those that are missing, and builds the compiler.

use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub fn workspace_root() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

pub fn target_dir() -> PathBuf {
    std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| workspace_root().join("target"), PathBuf::from)
}

/// Runs a command to its end. Failure is an error that holds what it printed.
pub fn run(command: &mut Command) -> Result<Output> {
    let program = command.get_program().to_string_lossy().into_owned();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.success(),
        "{program}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output)
}

/// Builds the `warplow` command with a Cargo profile.
pub fn warplow(profile: &str) -> Result<PathBuf> {
    let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    cargo.current_dir(workspace_root()).args(["build", "--package", "warplow", "--profile", profile]);
    ensure!(cargo.status()?.success(), "cannot build warplow");
    Ok(target_dir().join(profile).join("warplow"))
}

fn on_path(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(name)).find(|path| path.is_file())
}

/// A tool of LLVM 22, such as `llc`, `clang` or `ld.lld`.
pub fn llvm(tool: &str) -> Result<PathBuf> {
    let name = format!("{tool}-22");
    if let Some(path) = on_path(&name) {
        return Ok(path);
    }
    let package = match tool {
        "clang" => "clang-22",
        "ld.lld" => "lld-22",
        _ => "llvm-22",
    };
    eprintln!("installing {package}");
    run(Command::new("apt-get").arg("update"))
        .and_then(|_| run(Command::new("apt-get").args(["install", "--yes", "--no-install-recommends", package])))
        .with_context(|| format!("{name} is missing: install the package {package}"))?;
    on_path(&name).with_context(|| format!("{package} did not provide {name}"))
}

pub fn ptxas() -> Result<PathBuf> {
    from_wheel("nvidia-cuda-nvcc-cu12==12.9.86", "nvidia/cuda_nvcc/bin/ptxas")
}

pub fn nvdisasm() -> Result<PathBuf> {
    from_wheel("nvidia-cuda-nvdisasm", "nvidia/cu13/bin/nvdisasm")
}

/// A program on the path, or else from a Python wheel unpacked under `target/tools`.
fn from_wheel(requirement: &str, file: &str) -> Result<PathBuf> {
    let name = file.rsplit('/').next().unwrap_or(file);
    if let Some(path) = on_path(name) {
        return Ok(path);
    }
    let folder = target_dir().join("tools").join(name);
    if !folder.join(file).is_file() {
        eprintln!("installing {requirement}");
        let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--upgrade", requirement, "--target"];
        run(Command::new("python3").args(pip).arg(&folder)).with_context(|| format!("{name} is missing"))?;
    }
    if !folder.join(file).is_file() {
        bail!("{requirement} did not provide {name}");
    }
    Ok(folder.join(file))
}

//! `cargo xtask python`: the wheel, installed beside the released front ends, against the tests in `python/tests`.

use crate::tools;
use anyhow::{Context, Result, ensure};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const MAX_RELEASE_BYTES: u64 = 10_000_000;

#[derive(clap::Args)]
pub struct Args {
    /// Only install the front ends and the tools, which needs no build
    #[arg(long)]
    install_only: bool,
    /// Build the wheel that would be released, and check its size
    #[arg(long)]
    release: bool,
    /// Measure each front end's compile time with and without Warplow, in place of the tests
    #[arg(long, requires = "release")]
    bench: bool,
    /// Arguments for pytest, or for the benchmark
    #[arg(last = true)]
    rest: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    let venv = Venv::with_requirements()?;
    if args.install_only {
        return Ok(());
    }
    let folder = tempfile::tempdir()?;
    let wheel = build_wheel(&venv, if args.release { "release" } else { "checked" }, folder.path())?;
    let bytes = wheel.metadata()?.len();
    println!("{} has {bytes} bytes", wheel.file_name().unwrap_or_default().display());
    ensure!(!args.release || bytes < MAX_RELEASE_BYTES, "the wheel is too large");
    tools::run(venv.install().args(["--reinstall", "--no-deps"]).arg(&wheel))?;

    // tinygrad's own back end, which comes back with `disable()`, loads LLVM's library. Left to itself, it takes
    // an older one if the system has any, and that does not know the processors.
    let llvm = tools::llvm_library()?;
    if args.bench {
        return show(venv.program("python").env("LLVM_PATH", llvm).arg("python/tests/benchmark.py").args(&args.rest));
    }
    // Away from the checkout, mypy reads the installed stubs.
    show(venv.program("stubtest").arg("warplow._native").current_dir(&folder))?;
    show(venv.program("pytest").env("LLVM_PATH", llvm).arg("--quiet").args(&args.rest))
}

fn show(command: &mut Command) -> Result<()> {
    ensure!(command.status()?.success(), "{} failed", command.get_program().display());
    Ok(())
}

fn build_wheel(venv: &Venv, profile: &str, folder: &Path) -> Result<PathBuf> {
    show(venv.program("maturin").args(["build", "--locked", "--profile", profile, "--out"]).arg(folder))?;
    Ok(fs::read_dir(folder)?.next().context("maturin made no wheel")??.path())
}

pub struct Venv(PathBuf);

impl Venv {
    /// Makes it, or brings it up to date. If another process is doing that, waits for it.
    pub fn with_requirements() -> Result<Self> {
        let tools_folder = std::path::absolute(tools::target_dir().join("tools"))?;
        fs::create_dir_all(&tools_folder)?;
        let lock = File::create(tools_folder.join("front-ends.lock"))?;
        lock.lock()?;
        let venv = Self(tools_folder.join("front-ends"));
        if !venv.0.join("bin/uv").is_file() {
            eprintln!("installing Triton, tinygrad and numba-cuda");
            tools::run(Command::new("python3").args(["-m", "venv"]).arg(&venv.0))?;
            // It installs these gigabytes several times as fast as pip.
            tools::run(venv.program("pip").args(["install", "--quiet", "uv"]))?;
        }
        tools::run(venv.install().args(["--requirement", "python/tests/requirements.txt"]))?;
        Ok(venv)
    }

    pub fn program(&self, name: &str) -> Command {
        let mut command = Command::new(self.0.join("bin").join(name));
        command.current_dir(tools::workspace_root()).env("VIRTUAL_ENV", &self.0);
        // Many tests start a Python of their own, which would otherwise compile the front ends anew.
        command.env_remove("PYTHONDONTWRITEBYTECODE").env("PYTHONPYCACHEPREFIX", self.0.join("bytecode"));
        command
    }

    fn install(&self) -> Command {
        let mut uv = self.program("uv");
        uv.args(["pip", "install", "--quiet"]);
        uv
    }
}

//! `cargo xtask nvvm`: `libnvvm.so` under a C program that has NVIDIA's header, and under Numba.

use super::launcher::{floats, simulate};
use super::python::Venv;
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::process::Command;

/// Each client's kernel makes `x + sqrt(x)` in a roundabout way.
fn check_kernel(ptx: &[u8]) -> Result<()> {
    tools::assemble_ptx(ptx, "sm_80")?;
    let text = String::from_utf8_lossy(ptx);
    let kernel =
        text.split_once(".entry ").and_then(|(_, rest)| rest.split('(').next()).context("there is no kernel")?;
    simulate(ptx, kernel, [1, 1], vec![floats(&[9.0], Some(&[12.0]))])
}

pub fn run() -> Result<()> {
    // With `warplow` named too, its features stay as the other tasks have them, and it is not built again.
    let build = ["build", "--profile", "checked", "--package", "warplow", "--package", "warplow-nvvm"];
    ensure!(tools::cargo().args(build).status()?.success(), "cannot build the library");
    let library = std::path::absolute(tools::target_dir().join("checked/libnvvm.so"))?;
    let (tests, scratch) = (tools::workspace_root().join("crates/warplow-nvvm/tests"), tempfile::tempdir()?);
    let (libdevice, program) = (tools::libdevice()?, scratch.path().join("client"));

    let mut cc = Command::new("cc");
    cc.args(["-std=c99", "-Wall", "-Wextra", "-Werror", "-I"]).arg(libdevice.with_file_name("../include"));
    tools::run(cc.arg(tests.join("api.c")).arg(&library).arg("-o").arg(&program))?;
    check_kernel(&tools::run(Command::new(program).arg(libdevice).env("LD_PRELOAD", &library))?.stdout)?;
    println!("the C client passes, and its kernel is right");

    let mut python = Venv::with_requirements()?.program("python");
    check_kernel(&tools::run(python.arg(tests.join("numba_client.py")).env("LD_PRELOAD", &library))?.stdout)?;
    println!("Numba compiles with the library, and its kernel is right");
    Ok(())
}

//! Runs the prover, which is a program of its own in `xtask/prove` because it links the compiler.

use crate::tools;
use anyhow::{Result, ensure};
use std::process::Command;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    passed_on: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::from_debian("z3", "z3")?;
    // With `warplow`, the crates have the features that they were built with for it, and are not built again.
    let build = ["build", "--package=warplow", "--package=warplow-prove", "--bin=warplow-prove", "--profile=checked"];
    ensure!(tools::cargo().args(build).status()?.success(), "cannot build the prover");
    let status = Command::new(tools::target_dir().join("checked/warplow-prove")).args(&args.passed_on).status()?;
    std::process::exit(status.code().unwrap_or(1))
}

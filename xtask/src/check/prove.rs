//! Runs the prover, which is a program of its own in `xtask/prove` because it links the compiler.

use crate::tools;
use anyhow::Result;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    passed_on: Vec<String>,
}

pub fn run(args: &Args) -> Result<()> {
    tools::from_debian("z3", "z3")?;
    let mut cargo = tools::cargo();
    cargo.args(["run", "--quiet", "--package", "warplow-prove", "--profile", "checked", "--"]).args(&args.passed_on);
    std::process::exit(cargo.status()?.code().unwrap_or(1))
}

//! `cargo xtask launcher`: `warplow-launcher` before a real clang, under CMake and by itself.

mod commands;
mod projects;
mod toolkits;

pub use projects::{floats, simulate};

use crate::tools;
use anyhow::Result;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Only fetch HIP and the CUDA toolkit, which needs no build
    #[arg(long)]
    install_only: bool,
    /// The warplow-launcher to use, such as the wheel's [default: a new build]
    #[arg(long, value_name = "PATH")]
    launcher: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let (hip, cuda) = (toolkits::hip()?, toolkits::cuda()?);
    if args.install_only {
        return Ok(());
    }
    let build = || anyhow::Ok(tools::warplow("checked")?.with_file_name("warplow-launcher"));
    let launcher = std::path::absolute(args.launcher.clone().map_or_else(build, Ok)?)?;
    projects::hip(&launcher, &hip)?;
    projects::cuda(&launcher, &cuda)?;
    commands::check(&launcher, &cuda)
}

//! `cargo xtask triton`: Triton's kernels against NumPy, on the simulator.
//!
//! `gpu/workloads.py` makes each launch with its expected results.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;
use rayon::prelude::*;
use warplow_sim::{Launch, Options, Stats};

use crate::toolchain::{self, Cpu, Selection, Toolchain};
use crate::tools;

#[derive(clap::Args)]
pub struct Args {
    /// The folder of Triton's modules, `<name>.<cpu>.ll`
    dir: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// The kernels to run
    #[arg(long, value_delimiter = ',', default_values = KERNELS)]
    #[arg(value_parser = PossibleValuesParser::new(KERNELS.iter().chain(&FURTHER_KERNELS)))]
    only: Vec<String>,
}

pub const KERNELS: [&str; 5] = ["matmul_fp16", "flash_attn_causal_fp16", "softmax", "column_sum", "cumsum_i64"];

/// Those that only some processors have.
const FURTHER_KERNELS: [&str; 5] =
    ["matmul_fp32", "matmul_fp8", "matmul_int8", "matmul_tma", "matmul_tma_warp_specialized"];

/// A kernel's IR, ready to compile, and how to launch it.
pub struct Kernel {
    ir: Vec<u8>,
    pub threads: u32,
    pub shared_bytes: u32,
}

impl Kernel {
    pub fn read(dir: &Path, name: &str, cpu: Cpu) -> Result<Self> {
        let path = dir.join(format!("{name}.{cpu}.ll"));
        let text = std::fs::read_to_string(&path).with_context(|| path.display().to_string())?;
        let number_after = |label: &str| {
            let number = text.lines().next().and_then(|line| line.split_once(label)?.1.split(' ').next()?.parse().ok());
            number.with_context(|| format!("{}: the first line has no `{label}N`", path.display()))
        };
        let (threads, shared_bytes) = (number_after("block ")?, number_after("dynamic shared ")?);
        let ir = if text.contains("@__nv_") { link_libdevice(text.as_bytes())? } else { text.into_bytes() };
        Ok(Self { ir, threads, shared_bytes })
    }

    /// Compiles it with the flags that Triton uses.
    pub fn compile(&self, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let mut toolchain = toolchain.clone();
        toolchain.flags.push("-fp-contract=fast".into());
        match toolchain.cpu {
            Cpu::Sm80 | Cpu::Sm90a | Cpu::Sm120a => toolchain.flags.push("-nvptx-short-ptr".into()),
            Cpu::Gfx1100 | Cpu::Gfx1151 => toolchain.flags.push("-mattr=-real-true16".into()),
            _ => {}
        }
        toolchain.compile(&self.ir)
    }
}

fn link_libdevice(ir: &[u8]) -> Result<Vec<u8>> {
    let mut link = Command::new(tools::llvm("llvm-link")?);
    link.args(["--only-needed", "--internalize", "--suppress-warnings", "-S", "-"]).arg(tools::libdevice()?);
    let linked = tools::output(&mut link, ir)?;
    let passes = "-passes=nvvm-reflect,function(simplifycfg),always-inline,globaldce";
    tools::output(Command::new(tools::llvm("opt")?).args([passes, "-mcpu=sm_80", "-S"]), &linked)
}

pub fn check(dir: &Path, name: &str, toolchain: &Toolchain) -> Result<Stats> {
    let (kernel, folder) = (Kernel::read(dir, name, toolchain.cpu)?, tempfile::tempdir()?);
    let mut script = tools::python()?;
    script.arg(tools::workspace_root().join("xtask/gpu/workloads.py")).arg(name);
    tools::output(script.args([kernel.threads, kernel.shared_bytes].map(|n| n.to_string())).arg(folder.path()), b"")?;
    let launch = Launch::read(&folder.path().join("launch.json"))?;
    toolchain::check(&kernel.compile(toolchain)?, &launch, Options::default())
}

pub fn run(args: &Args) -> Result<()> {
    // Installed now, before threads ask for them.
    _ = (tools::python()?, tools::libdevice()?, tools::llvm("opt")?);
    let mut failures = 0;
    for toolchain in args.selection.toolchains()? {
        let results: Vec<_> = args.only.par_iter().map(|name| check(&args.dir, name, &toolchain)).collect();
        for (name, result) in args.only.iter().zip(results) {
            failures += usize::from(result.is_err());
            match result {
                Ok(Stats { instructions, .. }) => {
                    println!("{toolchain}: {name} matches NumPy ({instructions} instructions)")
                }
                Err(error) => println!("{toolchain}: {name} FAILED: {error:#}"),
            }
        }
    }
    ensure!(failures == 0, "{failures} kernels failed");
    Ok(())
}

//! `cargo xtask cases`: launches with known answers, compiled and run on the simulator.
//!
//! A case is a folder with `launch.json` and the IR for each processor, `<cpu>.ll`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use warplow_sim::{Launch, Options, Stats};

use crate::toolchain::{self, Compiler, Cpu, Selection, Toolchain};
use crate::tools;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that holds the cases
    dir: PathBuf,
    #[command(flatten)]
    selection: Selection,
    /// Run only the cases whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// Not every case has IR for every processor
    #[arg(long)]
    sparse: bool,
    /// Print each case's counts
    #[arg(long)]
    stats: bool,
}

/// A case that llc 22.1.8 fails through a fault of its own. It is still run, and must fail in just this way.
pub struct LlcFailure {
    case: &'static str,
    affects: fn(&Toolchain) -> bool,
    levels: &'static [u8],
    /// A part of the error.
    symptom: &'static str,
    evidence: &'static str,
}

const EVERY_LEVEL: &[u8] = &[0, 1, 2, 3];

const TRUE16_BYTE_SWAP: &str = "for llvm.bswap.i64 llc copies 16 bits of each dword (v_mov_b16) and then permutes all \
                                32; with -mattr=-real-true16 the case is right";

fn has_true16(toolchain: &Toolchain) -> bool {
    toolchain.processor().starts_with("gfx11")
}

const SPILLED_LANES: &str = "the answer depends on how llc spills SGPRs to lanes; with \
                             -amdgpu-prealloc-sgpr-spill-vgprs or -amdgpu-spill-sgpr-to-vgpr=0 the case is right";

/// The processors that start with 16 SGPRs happen to get other lanes for their spills.
fn misplaces_spills(toolchain: &Toolchain) -> bool {
    let is_spared = ["gfx1100", "gfx1102", "gfx11-generic"].contains(&toolchain.processor().as_str());
    toolchain.cpu == Cpu::Gfx1100 && !toolchain.is_widened() && !is_spared
}

const LLC_FAILURES: &[LlcFailure] = &[
    LlcFailure {
        case: "flow-irreducible14",
        affects: misplaces_spills,
        levels: &[0],
        symptom: "elements differ",
        evidence: SPILLED_LANES,
    },
    LlcFailure {
        case: "flow-uniform9",
        affects: misplaces_spills,
        levels: &[0],
        symptom: "elements differ",
        evidence: SPILLED_LANES,
    },
    LlcFailure {
        case: "arith-convert128",
        affects: |toolchain| !toolchain.cpu.is_amd(),
        levels: EVERY_LEVEL,
        symptom: "unsupported library call operation",
        evidence: "llc aborts on conversions between i128 and floating point",
    },
    LlcFailure {
        case: "memory-global_cycle",
        affects: |toolchain| !toolchain.cpu.is_amd(),
        levels: EVERY_LEVEL,
        symptom: "Circular dependency found",
        evidence: "llc aborts on an initialiser that points into its own variable",
    },
    LlcFailure {
        case: "memory-global_aggregates",
        affects: |toolchain| !toolchain.cpu.is_amd(),
        levels: EVERY_LEVEL,
        symptom: "elements differ",
        evidence: "llc's initialiser of `recs` gives <3 x float> 12 bytes and its code 16: the `i8 9` that is read \
                   from offset 48 is at offset 44",
    },
    LlcFailure {
        case: "arith-bits128",
        affects: has_true16,
        levels: &[0],
        symptom: "elements differ",
        evidence: TRUE16_BYTE_SWAP,
    },
    LlcFailure {
        case: "arith-int64",
        affects: has_true16,
        levels: &[0],
        symptom: "elements differ",
        evidence: TRUE16_BYTE_SWAP,
    },
];

pub fn llc_failure(case: &str, toolchain: &Toolchain) -> Option<&'static LlcFailure> {
    let matches = |known: &&LlcFailure| {
        known.case == case && (known.affects)(toolchain) && known.levels.contains(&toolchain.level)
    };
    LLC_FAILURES.iter().find(matches).filter(|_| toolchain.compiler == Compiler::Llc)
}

/// The names of the cases in `dir`.
pub fn list(dir: &Path) -> Result<Vec<String>> {
    let entries = std::fs::read_dir(dir).with_context(|| dir.display().to_string())?.flatten();
    let cases = entries.filter(|entry| entry.path().join("launch.json").is_file());
    let mut names: Vec<_> = cases.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect();
    names.sort();
    Ok(names)
}

pub fn compile(case: &Path, toolchain: &Toolchain) -> Result<Vec<u8>> {
    let path = case.join(format!("{}.ll", toolchain.cpu));
    toolchain.compile(&std::fs::read(&path).with_context(|| path.display().to_string())?)
}

pub fn run_case(case: &Path, toolchain: &Toolchain) -> Result<Stats> {
    toolchain::check(&compile(case, toolchain)?, &Launch::read(&case.join("launch.json"))?, Options::default())
}

pub fn run(args: &Args) -> Result<()> {
    let mut names = list(&args.dir)?;
    names.retain(|name| name.contains(&args.only));
    let mut failures = 0;
    for toolchain in args.selection.toolchains()? {
        let is_there = |name: &&String| args.dir.join(name).join(format!("{}.ll", toolchain.cpu)).exists();
        let names: Vec<_> = names.iter().filter(|name| !args.sparse || is_there(name)).cloned().collect();
        ensure!(!names.is_empty(), "{} holds no such cases for {}", args.dir.display(), toolchain.cpu);
        let (start, bar) = (Instant::now(), tools::progress(names.len()));
        let run = |name| run_case(&args.dir.join(name), &toolchain);
        let results: Vec<_> = names.par_iter().map(run).inspect(|_| bar.inc(1)).collect();
        bar.finish_and_clear();
        let (mut right, mut known) = (0, 0);
        for (name, result) in names.iter().zip(results) {
            match (result, llc_failure(name, &toolchain)) {
                (Ok(stats), None) => {
                    right += 1;
                    if args.stats {
                        let cycles = stats.cycles.map(|cycles| format!(", {cycles} cycles")).unwrap_or_default();
                        println!("{name}: {} instructions{cycles}", stats.instructions);
                    }
                }
                (Ok(_), Some(_)) => println!("FAILED {name}: it is listed as a failure of llc, but gives the answer"),
                (Err(error), Some(failure)) if format!("{error:#}").contains(failure.symptom) => {
                    known += 1;
                    println!("known  {name}: {}", failure.evidence);
                }
                (Err(error), _) => println!("FAILED {name}: {error:#}"),
            }
        }
        let (total, time) = (names.len(), start.elapsed());
        let known_note = if known > 0 { format!(", {known} known failures of llc") } else { String::new() };
        println!("{toolchain}: {right} of {total} cases right{known_note}, in {time:.1?}");
        failures += total - right - known;
    }
    ensure!(failures == 0, "{failures} cases failed");
    Ok(())
}

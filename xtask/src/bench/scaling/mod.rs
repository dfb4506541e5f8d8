//! Checks that a module ten times as large takes little more than ten times the work and the memory to compile.

mod shapes;

use crate::corpus::{Compiler, Input, VENDORS, least_seconds, peak_megabytes};
use crate::tools;
use anyhow::{Context, Result, ensure};
use shapes::SHAPES;
use std::path::{Path, PathBuf};
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    /// Only the shapes whose names contain one of these
    filters: Vec<String>,
    #[command(flatten)]
    compiler: Compiler,
    /// The processors to compile for
    #[arg(long, value_delimiter = ',', default_value = "sm_80,gfx942,gfx1100")]
    cpu: Vec<String>,
    /// Give Warplow `--optimize`
    #[arg(long)]
    optimize: bool,
    /// The size of the smaller module
    #[arg(long, default_value_t = 4_000, value_parser = clap::value_parser!(u32).range(16..))]
    steps: u32,
    /// The least of this many runs counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Count executed instructions with valgrind, which other work on the machine does not disturb, instead of timing
    #[arg(long)]
    instructions: bool,
    /// Fail if the larger module takes more than this many times the work or the memory of the smaller one
    #[arg(long, value_name = "RATIO", default_value_t = 13.0)]
    at_most: f64,
    /// Leave the modules in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
}

fn millions_of_instructions(input: &Input, warplow: &Path, folder: &Path) -> Result<f64> {
    let (counts, compile) = (folder.join("counts"), input.command(warplow, &folder.join("output")));
    let mut valgrind = Command::new(tools::from_debian("valgrind", "valgrind")?);
    valgrind.args(["--tool=cachegrind", "--cache-sim=no", &format!("--cachegrind-out-file={}", counts.display())]);
    tools::run(valgrind.arg(compile.get_program()).args(compile.get_args()))?;
    let text = std::fs::read_to_string(counts)?;
    let total = text.lines().find_map(|line| line.strip_prefix("summary:")).context("valgrind gave no total")?;
    Ok(total.trim().parse::<f64>()? / 1e6)
}

/// From the figures of an empty module, the smaller one and the larger one.
fn growth([empty, short, long]: [f64; 3]) -> f64 {
    (long - empty) / (short - empty)
}

pub fn run(args: &Args) -> Result<()> {
    let (warplow, scratch) = (args.compiler.path()?, tempfile::tempdir()?);
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    std::fs::create_dir_all(folder)?;
    let sizes = [args.steps as usize, 10 * args.steps as usize];
    let is_wanted = |name: &str| args.filters.is_empty() || args.filters.iter().any(|filter| name.contains(filter));
    let (unit, mut worst) = (if args.instructions { "M" } else { "ms" }, None::<f64>);
    for cpu in &args.cpu {
        let vendor =
            VENDORS.iter().find(|vendor| vendor.has_processor(cpu)).with_context(|| format!("no vendor has {cpu}"))?;
        println!("{:<32} {:>12} {:>12}  ratio  of peak memory", format!("{cpu}, steps"), sizes[0], sizes[1]);
        for (name, shape) in SHAPES.iter().filter(|(name, _)| is_wanted(name)) {
            let input = |size: usize, text: &str| {
                let mut input =
                    Input::generated(*vendor, cpu, folder, &format!("{}-{size}.{cpu}", name.replace(' ', "-")), text)?;
                input.flags.extend(args.optimize.then_some("--optimize"));
                anyhow::Ok(input)
            };
            let [short, long] = sizes.map(|size| input(size, &shape.text(cpu, size)));
            let inputs = [input(0, "")?, short?, long?];
            let mut work = [0.0; 3];
            if args.instructions {
                for (work, input) in work.iter_mut().zip(&inputs) {
                    *work = millions_of_instructions(input, &warplow, scratch.path())?;
                }
            } else {
                let jobs = inputs.each_ref().map(|input| (input, &*warplow));
                work = least_seconds(jobs, args.runs, scratch.path())?.map(|seconds| seconds * 1e3);
            }
            let peak = |input: &Input| peak_megabytes(&input.command(&warplow, &scratch.path().join("output")));
            let (ratio, of_memory) = (growth(work), peak(&inputs[2])? / peak(&inputs[1])?);
            println!("{name:<32} {:>9.1} {unit:<2} {:>9.1} {unit:<2} {ratio:>6.1} {of_memory:>6.1}", work[1], work[2]);
            worst = Some(worst.unwrap_or(0.0).max(ratio).max(of_memory));
        }
    }
    let worst = worst.context("no shape matches")?;
    ensure!(worst <= args.at_most, "a module ten times as large took {worst:.1} times as much");
    Ok(())
}

//! Compile speed, start-up time and peak memory. Times are CPU times of whole processes, from text to output file.

use super::warm;
use crate::corpus::{Compiler, Input, Selection, least_seconds, peak_megabytes, progress};
use crate::tools;
use anyhow::Result;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: Compiler,
    /// The least of this many runs counts
    #[arg(long, default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
    /// Print every module's times
    #[arg(long, short)]
    verbose: bool,
    /// Draw every module's whole times in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Also time the C library in a warm process, and NVIDIA's libNVVM. It takes a path [default: a release build]
    #[arg(long, value_name = "PATH", num_args = 0..=1, require_equals = true, conflicts_with = "optimize")]
    warm: Option<Option<PathBuf>>,
}

/// The times of `warplow --optimize`, and of `opt` and `llc` together, which pass bitcode.
fn optimizing_seconds(input: &Input, [warplow, llc]: [&Path; 2], runs: u32, folder: &Path) -> Result<[f64; 2]> {
    let (optimized, mut opt) = input.through_opt(&folder.join("optimized.bc"), false)?;
    let opt = (0..runs).try_fold(f64::INFINITY, |least, _| input.seconds(&mut opt).map(|it| it.min(least)))?;
    let [ours, llc] = least_seconds([(&input.with_optimize(), warplow), (&optimized, llc)], runs, folder)?;
    Ok([ours, opt + llc])
}

/// In megabytes. With `opt`, LLVM's is the greater of its two programs'.
fn peaks(input: &Input, [warplow, llc]: [&Path; 2], optimizes: bool, folder: &Path) -> Result<[f64; 2]> {
    let peak = |input: &Input, compiler| peak_megabytes(&input.command(compiler, &folder.join("output")));
    if !optimizes {
        return Ok([peak(input, warplow)?, peak(input, llc)?]);
    }
    let (optimized, opt) = input.through_opt(&folder.join("optimized.bc"), false)?;
    Ok([peak(&input.with_optimize(), warplow)?, peak_megabytes(&opt)?.max(peak(&optimized, llc)?)])
}

pub fn run(args: &Args) -> Result<()> {
    let (vendors, warplow, llc) = (args.selection.by_vendor()?, args.compiler.path()?, tools::llvm("llc")?);
    let folder = tempfile::tempdir()?;
    let both = |input: &Input, runs| match args.selection.optimize {
        true => optimizing_seconds(input, [&warplow, &llc], runs, folder.path()),
        false => least_seconds([(input, &warplow), (input, &llc)], runs, folder.path()),
    };
    let (floor, library) =
        (warm::floor(folder.path())?, args.warm.clone().map(|path| path.map_or_else(warm::library, Ok)));
    let library = library.transpose()?;
    let mut panels = Vec::new();
    for (vendor, inputs) in vendors {
        // Start-up is subtracted once for each module, so it is worth more runs.
        let empty = Input::generated(vendor, &inputs[0].cpu, folder.path(), "empty", "")?;
        let start_up = both(&empty, args.runs * 5)?;

        let bar = progress(vendor, inputs.len())?;
        let mut measured: Vec<(&Input, u64, [f64; 2])> = Vec::new();
        // The least of many runs is below the least of a few, and the machine's speed drifts. So start-up is also timed
        // beside each module, just as the module is.
        let (mut start_ups, mut floor_seconds) = ([0.0; 2], 0.0);
        for input in &inputs {
            bar.set_message(input.label.clone());
            let times = match both(input, args.runs) {
                Ok(times) => times,
                Err(error) => {
                    // Only llc's failure is excused.
                    input.time(&warplow, &folder.path().join("output"))?;
                    bar.suspend(|| println!("left out: {error}"));
                    continue;
                }
            };
            let bytes = input.path.metadata()?.len();
            if args.verbose {
                let [ours, theirs] = times.map(|seconds| seconds * 1e3);
                bar.suspend(|| println!("  {:<46} {bytes:>8} bytes {ours:>8.2} ms  llc {theirs:>8.2} ms", input.label));
            }
            measured.push((input, bytes, times));
            let beside = both(&empty, args.runs)?;
            (0..2).for_each(|compiler| start_ups[compiler] += beside[compiler]);
            let [whole, start_up] = least_seconds([(input, &floor), (&empty, &floor)], args.runs, folder.path())?;
            floor_seconds += whole - start_up;
            bar.inc(1);
        }
        bar.finish_and_clear();

        panels.push((vendor.name(), measured.iter().map(|module| (module.1, module.2)).collect()));
        let megabytes = measured.iter().map(|module| module.1).sum::<u64>() as f64 / 1e6;
        let whole = [0, 1].map(|compiler| measured.iter().map(|module| module.2[compiler]).sum::<f64>());
        let net = [0, 1].map(|compiler| whole[compiler] - start_up[compiler] * measured.len() as f64);
        println!("{}: {} modules, {megabytes:.2} MB of IR", vendor.name(), measured.len());
        if args.selection.optimize {
            println!("  Here warplow has --optimize, and llc's figures include those of opt.");
        }
        println!("  {:<28} {:>10} {:>10} {:>14}", "", "warplow", "llc", "llc / warplow");
        let row = |name: &str, [ours, theirs]: [f64; 2]| {
            println!("  {name:<28} {ours:>10.2} {theirs:>10.2} {:>14.1}", theirs / ours);
        };
        row("less the least start-up, ms", net.map(|seconds| seconds * 1e3));
        let beside = [0, 1].map(|compiler| (whole[compiler] - start_ups[compiler]) * 1e3);
        row("less start-up beside it, ms", beside);
        row("the floor in its place, ms", [floor_seconds * 1e3, beside[1]]);
        row("whole time, ms", whole.map(|seconds| seconds * 1e3));
        row("start-up, ms", start_up.map(|seconds| seconds * 1e3));
        if let Some((largest, ..)) = measured.iter().max_by_key(|module| module.1) {
            row("peak memory, MB", peaks(largest, [&warplow, &llc], args.selection.optimize, folder.path())?);
            println!("  Peak memory is on the largest module, {}.", largest.label);
        }
        println!(
            "  Less start-up, warplow takes {:.1} MB of IR a second, and llc {:.1}.",
            megabytes / net[0],
            megabytes / net[1]
        );
        if let Some(library) = &library {
            let times = warm::measure(library, &Vec::from_iter(measured.iter().map(|module| module.0)), args.runs)?;
            println!("  The library in a warm process, against llc less start-up:");
            row("single calls, ms", [times.library[0] * 1e3, beside[1]]);
            row("one compiler, ms", [times.library[1] * 1e3, beside[1]]);
            if let Some((count @ 1.., seconds)) = times.nvvm {
                let [single, kept, nvvm] = seconds.map(|seconds| seconds * 1e3);
                println!("  With --optimize and libdevice, against libNVVM on the {count} modules that it takes:");
                row("single calls, ms", [single, nvvm]);
                row("one compiler, ms", [kept, nvvm]);
            }
        }
    }
    Ok(args.plot.iter().try_for_each(|path| std::fs::write(path, super::plot::svg(&panels)))?)
}

//! Validity, kernel ABI and code quality, module by module.
//!
//! Both compilers' outputs are left under `target/conform` for reading. What the vendor's tools say of an output is
//! cached there too, by its content, since they are far slower than either compiler.

use crate::corpus::{Compiler, Input, Inspection, Selection, Vendor, is_raw, progress};
use crate::tools;
use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: Compiler,
    /// How many modules to check at once [default: one for each core]
    #[arg(long, short, default_value_t = 0, hide_default_value = true)]
    jobs: usize,
    /// Print every module's figures
    #[arg(long, short)]
    verbose: bool,
    /// Also fail if the mean of instructions or of registers is more than this many times llc's
    #[arg(long, value_name = "RATIO")]
    at_most: Option<f64>,
    /// Check validity and the kernel ABI but not quality, which is several times quicker
    #[arg(long, conflicts_with = "at_most")]
    valid_only: bool,
    /// With --optimize, compare with `opt | warplow` instead, which leaves the back ends out of it
    #[arg(long, requires = "optimize")]
    same_back_end: bool,
    /// The share of each vendor's modules that may be refused with a cause
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    may_refuse: f64,
    /// Pass only every Nth module to the vendor's tools; the others need only compile
    #[arg(long, value_name = "N", default_value = "1", requires = "valid_only")]
    sample: NonZeroUsize,
}

struct Judge<'a> {
    vendor: &'a dyn Vendor,
    tool_versions: String,
    warplow: &'a Path,
    /// The compiler to compare with.
    llc: PathBuf,
    optimize: bool,
    folder: PathBuf,
    valid_only: bool,
}

enum Verdict<'a> {
    Refused(String),
    /// It is not in the sample.
    Compiled,
    /// Without a comparison if llc's output is not valid.
    Valid(Option<Comparison<'a>>),
}

/// A module that both compilers handle.
struct Comparison<'a> {
    label: &'a str,
    ours: Inspection,
    theirs: Inspection,
}

pub fn run(args: &Args) -> Result<()> {
    let (vendors, warplow) = (args.selection.by_vendor()?, args.compiler.path()?);
    let threads = rayon::ThreadPoolBuilder::new().num_threads(args.jobs).build()?;
    let (mut failures, mut worst_mean) = (0, 0f64);
    for (vendor, inputs) in vendors {
        let folder = tools::target_dir().join("conform");
        std::fs::create_dir_all(folder.join("cache"))?;
        let judge = Judge {
            vendor,
            tool_versions: vendor.tool_versions()?,
            warplow: &warplow,
            llc: if args.same_back_end { warplow.clone() } else { tools::llvm("llc")? },
            optimize: args.selection.optimize,
            folder,
            valid_only: args.valid_only,
        };
        let bar = progress(vendor, inputs.len())?;
        let check = |(index, input): (usize, _)| {
            let outcome = judge.check(input, index % args.sample == 0);
            if let Ok(Verdict::Refused(cause)) = &outcome {
                bar.suspend(|| println!("{} is refused: {cause:.300}", input.label));
            }
            if let Err(error) = &outcome {
                let lines: Vec<String> =
                    format!("{error:#}").lines().take(4).map(|line| format!("{line:.300}")).collect();
                bar.suspend(|| println!("FAIL {}: {}", input.label, lines.join("\n    ")));
            }
            bar.set_message(input.label.clone());
            bar.inc(1);
            outcome
        };
        let outcomes: Vec<_> = threads.install(|| inputs.par_iter().enumerate().with_max_len(1).map(check).collect());
        bar.finish_and_clear();

        let (mut valid, mut refused, mut compiled) = (Vec::new(), 0, 0);
        for verdict in outcomes.into_iter().flatten() {
            match verdict {
                Verdict::Refused(_) => refused += 1,
                Verdict::Compiled => compiled += 1,
                Verdict::Valid(comparison) => valid.push(comparison),
            }
        }
        let unjudged = valid.iter().filter(|comparison| comparison.is_none()).count();
        println!("{}: {} of {} modules are valid", vendor.name(), valid.len(), inputs.len());
        if refused + compiled != 0 {
            println!("  {refused} are refused, and {compiled} more compile but are not in the sample");
        }
        if unjudged != 0 {
            println!("  llc gives no valid output for {unjudged} of those, so their kernel ABI is not compared");
        }
        failures +=
            inputs.len() - valid.len() - compiled - refused.min((args.may_refuse * inputs.len() as f64) as usize);
        if args.valid_only {
            continue;
        }
        let optimised =
            valid.into_iter().flatten().filter(|comparison| judge.optimize || counts_for_quality(comparison.label));
        worst_mean = worst_mean.max(report_quality(optimised.collect(), args.verbose));
    }
    ensure!(failures == 0, "{failures} modules failed");
    ensure!(args.at_most.is_none_or(|limit| worst_mean <= limit), "code quality is past the limit");
    Ok(())
}

impl Judge<'_> {
    fn check<'i>(&self, input: &'i Input, inspects: bool) -> Result<Verdict<'i>> {
        let output = |compiler: &str| self.folder.join(format!("{}.{compiler}", input.label.replace('/', "-")));
        let (our_output, their_output) = match (self.optimize, self.llc == self.warplow) {
            (false, _) => (output("warplow"), output("llc")),
            (true, same) => (output("optimize"), output(if same { "opt-warplow" } else { "opt-llc" })),
        };
        let (label, reference) = (&input.label, input);
        let input = &if self.optimize { input.with_optimize() } else { input.clone() };
        match input.compile(self.warplow, &our_output)? {
            Some(cause) => return Ok(Verdict::Refused(cause)),
            None if !inspects => return Ok(Verdict::Compiled),
            None => {}
        }
        let theirs = self.reference(reference, &their_output);
        if theirs.is_ok() && !self.valid_only {
            self.vendor.check_code(&their_output).context("in llc's output")?;
        }
        let our_key = (std::fs::read(&our_output)?, &input.cpu);
        let ours = self.cached(our_key, || {
            if !self.valid_only {
                self.vendor.check_other_forms(input, self.warplow, &our_output)?;
            }
            self.inspect(&our_output, &input.cpu)
        })?;
        self.vendor.check_code(&our_output)?;
        let Ok(theirs) = theirs else { return Ok(Verdict::Valid(None)) };
        // llc 22 reads such an argument where the data layout puts it, as we do, but its metadata says another place.
        let is_misdescribed = |name: &&String| {
            let head = format!("@{}(", name.trim_end_matches(".kd"));
            let is_its_head =
                |line: &str| line.starts_with("define") && line.contains(&head) && line.contains("addrspace(7)");
            std::fs::read_to_string(&input.path).is_ok_and(|source| source.lines().any(is_its_head))
        };
        for name in ours.kernels.keys().chain(theirs.kernels.keys()) {
            let (our_params, their_params) = (ours.kernels.get(name), theirs.kernels.get(name));
            // Each optimiser declines the hidden arguments that it can. The last entry is for the whole segment.
            let has_more = |(ours, theirs): (&Vec<_>, &Vec<_>)| theirs.iter().rev().skip(1).all(|it| ours.contains(it));
            ensure!(
                our_params == their_params
                    || self.optimize && our_params.zip(their_params).is_some_and(has_more)
                    || is_misdescribed(&name),
                "kernel {name} has parameters {our_params:?}; llc's has {their_params:?}"
            );
        }
        Ok(Verdict::Valid(Some(Comparison { label, ours, theirs })))
    }

    fn reference(&self, input: &Input, output: &Path) -> Result<Inspection> {
        let compile = || {
            if !self.optimize {
                return tools::run(&mut input.command(&self.llc, output));
            }
            let (optimized, mut opt) = input.through_opt(&output.with_added_extension("ll"), true)?;
            tools::run(&mut opt).and_then(|_| tools::run(&mut optimized.command(&self.llc, output)))
        };
        if self.llc == self.warplow {
            compile()?;
            return self.cached((std::fs::read(output)?, &input.cpu, "reference"), || self.inspect(output, &input.cpu));
        }
        let key = (std::fs::read(&input.path)?, &input.flags, &input.cpu, &self.llc);
        let inspect = || compile().and_then(|_| self.inspect(output, &input.cpu));
        if self.optimize { self.cached((key, "opt"), inspect) } else { self.cached(key, inspect) }
    }

    fn inspect(&self, output: &Path, cpu: &str) -> Result<Inspection> {
        if self.valid_only { self.vendor.validate(output, cpu) } else { self.vendor.inspect(output, cpu) }
    }

    fn cached(&self, key: impl Hash, inspect: impl FnOnce() -> Result<Inspection>) -> Result<Inspection> {
        let mut hasher = DefaultHasher::new();
        (key, &self.tool_versions).hash(&mut hasher);
        let kind = if self.valid_only { "valid.json" } else { "json" };
        let path = self.folder.join(format!("cache/{:016x}.{kind}", hasher.finish()));
        if let Some(known) = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok()) {
            return Ok(known);
        }
        let inspection = inspect()?;
        std::fs::write(&path, serde_json::to_vec(&inspection)?)
            .with_context(|| format!("cannot write {}", path.display()))?;
        Ok(inspection)
    }
}

/// Raw modules, and those built without optimisation or with full debug information, do not count.
fn counts_for_quality(label: &str) -> bool {
    !is_raw(label) && !["_O0", "-O0", "_g."].iter().any(|mark| label.contains(mark))
}

impl Comparison<'_> {
    fn ratio(&self, figure: fn(&Inspection) -> u64) -> f64 {
        figure(&self.ours).max(1) as f64 / figure(&self.theirs).max(1) as f64
    }

    fn print(&self) {
        let Self { label, ours, theirs } = self;
        let pair = |figure: fn(&Inspection) -> u64| format!("{:>6} /{:>6}", figure(ours), figure(theirs));
        println!(
            "    {label:<46} instructions {:.3} {}  registers {:.3} {}  scratch {}",
            self.ratio(INSTRUCTIONS),
            pair(INSTRUCTIONS),
            self.ratio(REGISTERS),
            pair(REGISTERS),
            pair(|inspection| inspection.scratch)
        );
    }
}

const INSTRUCTIONS: fn(&Inspection) -> u64 = |inspection| inspection.instructions;
const REGISTERS: fn(&Inspection) -> u64 = |inspection| inspection.registers;

/// Returns the greatest of the means.
fn report_quality(mut modules: Vec<Comparison>, verbose: bool) -> f64 {
    if modules.is_empty() {
        return 0.0;
    }
    println!("  quality against llc, as geometric means over {} modules:", modules.len());
    let unlike = modules.iter().filter(|module| module.ours.debug != module.theirs.debug).count();
    let mut worst_mean = 0f64;
    for (name, figure, all) in [("instructions", INSTRUCTIONS, verbose), ("registers", REGISTERS, false)] {
        let mean = |counts: fn(&&Comparison) -> bool| {
            let logs: Vec<f64> = modules.iter().filter(counts).map(|module| module.ratio(figure).ln()).collect();
            (logs.iter().sum::<f64>() / logs.len().max(1) as f64).exp()
        };
        let (whole, alike) = (mean(|_| true), mean(|module| module.ours.debug == module.theirs.debug));
        worst_mean = worst_mean.max(whole).max(alike);
        println!(
            "  {name} {whole:.3}, or {alike:.3} without the {unlike} where only one output is debug code; the worst are"
        );
        modules.sort_by(|a, b| b.ratio(figure).total_cmp(&a.ratio(figure)));
        modules.iter().take(if all { usize::MAX } else { 5 }).for_each(Comparison::print);
    }
    modules.retain(|module| module.ours.scratch != 0 && module.theirs.scratch == 0);
    println!("  {} use scratch where llc uses none", modules.len());
    modules.iter().for_each(Comparison::print);
    worst_mean
}

//! `cargo xtask heavy`: the main loops of matrix kernels against llc's, by a static model of the final code.

mod code;
mod downgrade;
mod loops;
mod model;
#[cfg(test)]
mod tests;
mod timing;

use crate::corpus;
use crate::corpus::{Vendor, amd::Amd};
use crate::tools;
use anyhow::{Context, Result, ensure};
use code::Kernel;
use loops::Loops;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use timing::Timing;

#[derive(clap::Args)]
pub struct Options {
    /// Searched for files named NAME.CPU.ll, for gfx90a, gfx942, gfx950, gfx1030, gfx1100, gfx1151 or gfx1201.
    /// A raw module goes through `opt` for llc, and gets --optimize
    dir: PathBuf,
    /// Only the modules whose FOLDER/NAME.CPU contains one of these
    filters: Vec<String>,
    /// The compiler to measure [default: a build with assertions]
    #[arg(long, value_name = "PATH")]
    warplow: Option<PathBuf>,
    /// Fail if the mean of the cycles is more than this many times llc's, or scratch accesses in loops are more in sum
    #[arg(long, value_name = "RATIO")]
    at_most: Option<f64>,
    /// Fail if one kernel's cycles are more than this many times llc's
    #[arg(long, value_name = "RATIO")]
    worst_at_most: Option<f64>,
    /// Print a compiler's main loops, with the cycle in which each instruction issues and what it waited for
    #[arg(long, value_name = "COMPILER")]
    show: Option<Side>,
    /// Print how often the main loops have each instruction, where the compilers differ
    #[arg(long)]
    mix: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Side {
    Warplow,
    Llc,
}

struct Module {
    path: PathBuf,
    /// `producer/name.cpu`
    label: String,
    flags: Vec<String>,
    timing: &'static Timing,
}

impl Module {
    fn at(path: &Path) -> Option<Self> {
        let stem = corpus::module_stem(path.file_name()?.to_str()?)?;
        let (producer, cpu) = (path.parent()?.file_name()?.to_str()?, stem.rsplit('.').next()?);
        let mut flags = vec![format!("-mcpu={cpu}")];
        flags.extend(Amd.flags(producer, cpu).into_iter().map(str::to_owned));
        Some(Self { path: path.to_owned(), label: format!("{producer}/{stem}"), flags, timing: Timing::of(cpu)? })
    }

    fn by_warplow(&self, warplow: &Path) -> Result<Vec<Kernel>> {
        let object = tempfile::NamedTempFile::new()?;
        let (path, optimize) =
            (corpus::unpacked(self.path.clone())?, corpus::is_raw(&self.label).then_some("--optimize"));
        tools::run(Command::new(warplow).arg(path).args(&self.flags).args(optimize).arg("-o").arg(object.path()))?;
        code::kernels(object.path(), self.timing)
    }

    /// The object is kept, under a hash of all that decides it.
    fn by_llc(&self, llc: &Path, version: &[u8]) -> Result<Vec<Kernel>> {
        let (source, mut hasher) = (std::fs::read(corpus::unpacked(self.path.clone())?)?, DefaultHasher::new());
        // Where scratch is not architected, llc would reach it by buffer instructions, which are not told from others.
        let by_scratch = (!self.timing.isa.has_two_scratch_addresses()).then_some("-mattr=+enable-flat-scratch");
        let flags: Vec<_> = self.flags.iter().map(String::as_str).chain(by_scratch).collect();
        (&source, &flags, version).hash(&mut hasher);
        let folder = tools::target_dir().join("heavy");
        let path = folder.join(format!("{:016x}.o", hasher.finish()));
        if !path.is_file() {
            let source = if corpus::is_raw(&self.label) {
                let mut opt = Command::new(tools::llvm("opt")?);
                tools::output(opt.args(corpus::opt_flags(&self.label)).args([flags[0], "-S"]), &source)?
            } else {
                source
            };
            let text = String::from_utf8(source)?;
            let text = if text.contains("target triple = \"amdgpu") { downgrade::for_llvm_22(&text) } else { text };
            let object = tools::output(Command::new(llc).args(flags), text.as_bytes())?;
            std::fs::create_dir_all(&folder)?;
            let whole = tempfile::NamedTempFile::new_in(&folder)?;
            std::fs::write(&whole, object)?;
            whole.persist(&path)?;
        }
        code::kernels(&path, self.timing)
    }
}

/// Those of a kernel with several main loops are sums.
#[derive(Default)]
struct Figures {
    loops: usize,
    cycles: f64,
    mix: BTreeMap<&'static str, usize>,
    scratch_accesses: usize,
}

fn measure(kernel: &Kernel, timing: &Timing, shows: bool) -> Figures {
    let loops = Loops::new(&kernel.code);
    let mut figures = Figures { scratch_accesses: loops.scratch_accesses(), ..Figures::default() };
    for order in loops.main_trips() {
        let trip = model::steady_state(timing, &kernel.code, &order);
        figures.loops += 1;
        figures.cycles += trip.cycles;
        for bundle in order.iter().map(|&index| kernel.code[index].bundle) {
            for inst in [bundle.first].into_iter().chain(bundle.second) {
                *figures.mix.entry(inst.op.name()).or_default() += 1;
            }
        }
        if shows {
            show(kernel, timing, &order, &trip);
        }
    }
    figures
}

fn show(kernel: &Kernel, timing: &Timing, order: &[usize], trip: &model::Trip) {
    println!("; {}, the loop at {:#x}", kernel.name, kernel.code[order[0]].offset);
    let mut stalls = BTreeMap::<_, u64>::new();
    for (&index, issue) in order.iter().zip(&trip.issues) {
        let stall = issue.stall.map(|(cause, cycles)| format!("+{cycles} {cause:?}")).unwrap_or_default();
        println!("{:>7} {stall:<23} {}", issue.cycle, timing.isa.print(&kernel.code[index].bundle));
        issue.stall.inspect(|&(cause, cycles)| *stalls.entry(cause).or_default() += cycles);
    }
    println!("; {:.0} cycles, {} instructions, stalls {stalls:?}", trip.cycles, order.len());
}

fn print_mix([ours, theirs]: [&Figures; 2]) {
    let count = |figures: &Figures, name| figures.mix.get(name).copied().unwrap_or(0);
    let names = ours.mix.keys().chain(theirs.mix.keys().filter(|name| !ours.mix.contains_key(*name)));
    let mut rows: Vec<_> = names.map(|name| (name, count(ours, name), count(theirs, name))).collect();
    rows.retain(|(_, ours, theirs)| ours != theirs);
    rows.sort_by_key(|&(_, ours, theirs)| theirs as i64 - ours as i64);
    rows.iter().for_each(|(name, ours, theirs)| println!("    {name:<32} {ours:>5} {theirs:>5}"));
}

#[derive(Default)]
struct Summary {
    /// Each kernel's cycles over llc's.
    ratios: Vec<(f64, String)>,
    scratch_accesses: [usize; 2],
}

impl Summary {
    fn add(&mut self, label: String, kernels: [&Kernel; 2], timing: &Timing, options: &Options) -> Result<()> {
        let ours = measure(kernels[0], timing, options.show == Some(Side::Warplow));
        let theirs = measure(kernels[1], timing, options.show == Some(Side::Llc));
        self.scratch_accesses[0] += ours.scratch_accesses;
        self.scratch_accesses[1] += theirs.scratch_accesses;
        ensure!(ours.loops == theirs.loops, "{label} has {} main loops, and llc's {}", ours.loops, theirs.loops);
        if ours.loops == 0 {
            return Ok(());
        }
        let ratio = ours.cycles / theirs.cycles;
        let pairs = [
            [&ours, &theirs].map(|figures| figures.cycles.round() as usize),
            [&ours, &theirs].map(|figures| figures.mix.values().sum()),
            [&ours, &theirs].map(|figures| figures.scratch_accesses),
            kernels.map(|kernel| kernel.registers as usize),
            kernels.map(|kernel| kernel.occupancy as usize),
        ];
        println!("{label:<42} {ratio:>5.2}{}", pairs.map(|[ours, theirs]| format!(" {ours:>6}/{theirs:<6}")).concat());
        if options.mix {
            print_mix([&ours, &theirs]);
        }
        self.ratios.push((ratio, label));
        Ok(())
    }

    fn judge(&self, options: &Options) -> Result<()> {
        let (worst, label) = self.ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)).context("no kernel was measured")?;
        let (count, [ours, theirs]) = (self.ratios.len(), self.scratch_accesses);
        let mean = (self.ratios.iter().map(|(ratio, _)| ratio.ln()).sum::<f64>() / count as f64).exp();
        println!("cycles of {count} kernels: mean {mean:.3}, worst {worst:.3} ({label})");
        println!("scratch accesses in loops: {ours}, and {theirs} with llc");
        ensure!(options.at_most.is_none_or(|limit| mean <= limit), "the mean is past the limit");
        ensure!(options.at_most.is_none() || ours <= theirs, "loops have more scratch accesses than llc's");
        ensure!(options.worst_at_most.is_none_or(|limit| *worst <= limit), "the worst kernel is past the limit");
        Ok(())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let warplow = options.warplow.clone().map_or_else(|| tools::warplow("checked"), Ok)?;
    let llc = tools::llvm("llc")?;
    let version = tools::run(Command::new(&llc).arg("--version"))?.stdout;
    let headings = ["cycles", "instructions", "scratch", "registers", "occupancy"];
    println!("{:<42} ratio{}", "Warplow/llc", headings.map(|heading| format!(" {heading:^13}")).concat());
    let (mut summary, mut failures) = (Summary::default(), 0);
    for entry in walkdir::WalkDir::new(&options.dir).sort_by_file_name() {
        let Some(module) = Module::at(entry?.path()) else { continue };
        if !options.filters.is_empty() && !options.filters.iter().any(|filter| module.label.contains(filter)) {
            continue;
        }
        let mut compare = || {
            let (theirs, ours) = (module.by_llc(&llc, &version)?, module.by_warplow(&warplow)?);
            for (index, reference) in theirs.iter().enumerate() {
                let kernel = ours.iter().find(|kernel| kernel.name == reference.name).context("a kernel is missing")?;
                let number = if theirs.len() > 1 { format!("#{index}") } else { String::new() };
                summary.add(format!("{}{number}", module.label), [kernel, reference], module.timing, options)?;
            }
            anyhow::Ok(())
        };
        if let Err(error) = compare() {
            let lines: Vec<_> = format!("{error:#}").lines().take(2).map(str::to_owned).collect();
            println!("{:<42} {}", module.label, lines.join(": "));
            failures += 1;
        }
    }
    summary.judge(options)?;
    ensure!(failures == 0, "{failures} modules could not be measured");
    Ok(())
}

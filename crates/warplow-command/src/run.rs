//! `warplow run`: one launch of a kernel, on a GPU or on the simulator.

use std::ffi::OsString;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use warplow_sim::{Launch, ModuleKind, Options, Progress};

use crate::files::Files;
use crate::flags::{self, TargetFlags};
use crate::{output, streams};

/// A run shows progress once it has taken this long.
const QUIET_TIME: Duration = Duration::from_secs(1);
/// The time between lines of progress where standard error is not a terminal.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Runs one launch of a kernel, and compares its buffers with what the launch file expects.
#[derive(Parser)]
#[command(name = "warplow run")]
pub struct Args {
    /// PTX, an AMD code object, or LLVM IR
    module: PathBuf,
    /// The launch file: kernel, grid, block and arguments
    #[arg(long, value_name = "FILE")]
    launch: PathBuf,
    /// Where to run [default: a GPU that takes the module, else the simulator]
    #[arg(long)]
    device: Option<Device>,
    /// Write each buffer after the launch as DIR/argN.npy
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the instructions executed and, for AMD, the estimated cycles (simulator)
    #[arg(long, conflicts_with = "time")]
    stats: bool,
    /// Stop a block after this many warp instructions (simulator) [default: 100000000]
    #[arg(long, value_name = "N", conflicts_with = "time")]
    step_limit: Option<u64>,
    /// Let AMD code meet this erratum, as another compiler's may (simulator)
    #[arg(long, value_name = "NAME", value_delimiter = ',', conflicts_with = "time")]
    allow_erratum: Vec<String>,
    /// Launch N more times and print the kernel's time (GPU)
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    time: Option<u32>,
    #[command(flatten, next_help_heading = "For LLVM IR")]
    target: TargetFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Device {
    /// The simulator
    Sim,
    /// The first NVIDIA GPU
    Cuda,
}

type Buffers = Vec<Option<Vec<u8>>>;

/// Runs the command with the arguments that follow `run`.
pub fn main(args: impl Iterator<Item = OsString>) -> ExitCode {
    match flags::parse::<Args>("warplow run", args) {
        Ok(args) => streams::exit_status(run(&args)),
        Err(status) => status,
    }
}

/// Something that can run, and its name for messages.
struct Module {
    bytes: Vec<u8>,
    name: String,
}

/// Reads the module, and compiles it if it is IR. The error is a whole report, in the compiler's form.
fn load(args: &Args) -> Result<Module, String> {
    let files = Files::read(std::slice::from_ref(&args.module), &args.target)?;
    let (name, bytes) = files.first();
    if ModuleKind::of(bytes).is_some() {
        return Ok(Module { bytes: bytes.to_vec(), name: name.clone() });
    }
    let mut options = args.target.options.0.clone();
    options.file_type = warplow_compiler::FileType::Loadable;
    let compiled = files.compilation(&files.inputs(), &options).compile().map_err(|error| files.report(&error))?;
    // A fault's line is one of the output, not of the file.
    Ok(Module { bytes: compiled.bytes, name: format!("the code compiled from {name}") })
}

/// The error is a whole report.
fn run(args: &Args) -> Result<(), String> {
    let module = load(args)?;
    let (launch, files) = Launch::read_with_files(&args.launch).map_err(|error| format!("error: {error}"))?;
    if let Some(folder) = &args.out {
        let inputs = || files.iter().chain([&args.module]).chain(&args.target.link);
        launch.output_files(folder).try_for_each(|path| output::spare(inputs(), &path))?;
    }
    let mut printer = Printer::default();
    let buffers = execute(args, &module.bytes, &launch, &mut printer).with_context(|| module.name.clone());
    let buffers = buffers.map_err(|error| format!("error: {error:#}"))?;

    // A launch without any `expect` is run for its output, so its buffers may change.
    let expects = launch.buffers().any(|(_, buffer)| buffer.expect.is_some());
    let mismatches = if expects { launch.check(&buffers) } else { Vec::new() };
    let save = || args.out.as_ref().map_or(Ok(()), |folder| save(&launch, &buffers, folder));
    let failures = printer.failure.or_else(|| save().err()).into_iter();
    let failures: Vec<_> = failures.chain(mismatches.iter().map(|mismatch| format!("error: {mismatch}"))).collect();
    if !failures.is_empty() {
        return Err(failures.join("\n"));
    }
    if expects {
        streams::note("all buffers are as expected");
    }
    Ok(())
}

fn save(launch: &Launch, buffers: &Buffers, folder: &Path) -> Result<(), String> {
    std::fs::create_dir_all(folder)
        .map_err(|error| format!("{}: error: cannot create this folder: {error}", folder.display()))?;
    let files: Vec<_> = launch.output_files(folder).zip(launch.as_npy(buffers)).collect();
    output::write_all(&files.iter().map(|(path, bytes)| (path.as_path(), &bytes[..])).collect::<Vec<_>>())
}

/// Writes to standard output. If that fails, the launch still runs to its verdict.
#[derive(Default)]
struct Printer {
    failure: Option<String>,
}

impl Printer {
    fn print(&mut self, text: &str) {
        self.failure = self.failure.take().or_else(|| streams::print(text.as_bytes()).err());
    }
}

fn execute(args: &Args, module: &[u8], launch: &Launch, printer: &mut Printer) -> Result<Buffers> {
    let is_ptx = ModuleKind::of(module) == Some(ModuleKind::Ptx);
    let needs_simulator = args.stats || args.step_limit.is_some();
    match args.device {
        Some(Device::Sim) if args.time.is_some() => bail!("`--time` needs a GPU; the simulator has `--stats`"),
        Some(Device::Cuda) if needs_simulator => bail!("`--stats` and `--step-limit` need the simulator"),
        Some(Device::Sim) => {}
        device if device.is_some() || args.time.is_some() => {
            if !is_ptx {
                bail!("a CUDA device runs only PTX");
            }
            // The error's text has its cause already.
            return run_on_gpu(args, module, launch, printer).or_else(|error| bail!("{error}"));
        }
        _ if !is_ptx || needs_simulator => streams::note("running on the simulator"),
        _ => match run_on_gpu(args, module, launch, printer) {
            Ok(buffers) => return Ok(buffers),
            Err(warplow_cuda::Error::Launch(error)) => return Err(error.into()),
            Err(ref error) if let Some(fallback) = error.fallback() => streams::note(fallback.to_string()),
            Err(error) => bail!("{error}\nnote: `--device sim` runs without the GPU"),
        },
    }
    simulate(args, module, launch, printer)
}

fn run_on_gpu(args: &Args, ptx: &[u8], launch: &Launch, printer: &mut Printer) -> Result<Buffers, warplow_cuda::Error> {
    let device = warplow_cuda::Device::open()?;
    streams::note(format!("running on {}", device.description()));
    let run = device.run(ptx, launch, args.time.unwrap_or(0))?;
    if let [shortest, ..] = run.times[..] {
        let (median, count) = (run.times[run.times.len() / 2], run.times.len());
        printer.print(&format!("kernel time: median {median:.2?}, least {shortest:.2?}, of {count} launches\n"));
    }
    Ok(run.buffers)
}

fn simulate(args: &Args, module: &[u8], launch: &Launch, printer: &mut Printer) -> Result<Buffers> {
    let (start, bar) = (Instant::now(), ProgressBar::no_length());
    bar.set_style(ProgressStyle::with_template("{elapsed} {bar:30} {msg}")?);
    let mut logged = start;
    let mut show = |Progress { blocks_done, blocks, instructions }| {
        let message = format!("{blocks_done} of {blocks} blocks, {} million instructions", instructions / 1_000_000);
        if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
            logged = Instant::now();
            streams::note(message);
        } else if start.elapsed() >= QUIET_TIME {
            bar.set_length(blocks);
            bar.set_position(blocks_done);
            bar.set_message(message);
        }
        ControlFlow::Continue(())
    };
    let mut print_aside =
        |text: &str| if bar.length().is_some() { bar.suspend(|| printer.print(text)) } else { printer.print(text) };
    let step_limit = args.step_limit.unwrap_or(Options::DEFAULT_STEP_LIMIT);
    let result = warplow_sim::run(
        module,
        launch,
        Options { step_limit, progress: Some(&mut show), print: Some(&mut print_aside) },
    );
    bar.finish_and_clear();
    let allowed: Vec<&str> = args.allow_erratum.iter().map(String::as_str).collect();
    let outcome = result.or_else(|error| error.allowing(&allowed))?;
    if args.stats {
        let stats = outcome.stats;
        printer.print(&format!(
            "instructions: {}\nthread instructions: {}\n",
            stats.instructions, stats.thread_instructions
        ));
        stats.cycles.inspect(|cycles| printer.print(&format!("estimated cycles: {cycles}\n")));
    }
    Ok(outcome.buffers)
}

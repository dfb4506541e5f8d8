//! `warplow run`: one launch of a kernel, on a GPU or on the simulator.

use std::ffi::OsString;
use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use clap::{Parser, ValueEnum};
use indicatif::{ProgressBar, ProgressStyle};
use warplow_sim::{Launch, ModuleKind, Options, Progress};

use super::files::Files;
use super::flags::{self, TargetFlags};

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
    let args = match flags::parse::<Args>("warplow run", args) {
        Ok(args) => args,
        Err(status) => return status,
    };
    let module = match load(&args) {
        Ok(module) => module,
        Err(report) => {
            eprintln!("{report}");
            return ExitCode::FAILURE;
        }
    };
    run(&args, &module).map_or_else(
        |error| {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Something that can run, and its name for messages.
struct Module {
    bytes: Vec<u8>,
    name: String,
}

/// Reads the module, and compiles it if it is IR. The error is a whole report, in the compiler's form.
fn load(args: &Args) -> Result<Module, String> {
    let files = Files::read(std::slice::from_ref(&args.module), &args.target.link)?;
    let (name, bytes) = files.first();
    if ModuleKind::of(bytes).is_some() {
        return Ok(Module { bytes: bytes.to_vec(), name: name.clone() });
    }
    let mut options = args.target.options();
    options.file_type = crate::FileType::Loadable;
    let compiled = files.compile(&options)?;
    // A fault's line is one of the output, not of the file.
    Ok(Module { bytes: compiled.bytes, name: format!("the code compiled from {name}") })
}

fn run(args: &Args, module: &Module) -> Result<()> {
    let launch = Launch::read(&args.launch)?;
    let buffers = execute(args, &module.bytes, &launch).with_context(|| module.name.clone())?;
    if let Some(folder) = &args.out {
        launch.write_buffers(&buffers, folder).with_context(|| folder.display().to_string())?;
    }

    // A launch without any `expect` is run for its output, so its buffers may change.
    let expectations = launch.buffers().filter(|(_, buffer)| buffer.expect.is_some()).count();
    if expectations > 0 {
        let mismatches: Vec<_> = launch.check(&buffers).iter().map(ToString::to_string).collect();
        if !mismatches.is_empty() {
            bail!("{}", mismatches.join("\n"));
        }
        eprintln!("all buffers are as expected");
    }
    Ok(())
}

fn execute(args: &Args, module: &[u8], launch: &Launch) -> Result<Buffers> {
    let is_ptx = ModuleKind::of(module) == Some(ModuleKind::Ptx);
    let needs_simulator = args.stats || args.step_limit.is_some();
    match args.device {
        Some(Device::Sim) if args.time.is_some() => bail!("`--time` needs a GPU; the simulator has `--stats`"),
        Some(Device::Cuda) if needs_simulator => bail!("`--stats` and `--step-limit` need the simulator"),
        Some(Device::Sim) => {}
        device if device.is_some() || args.time.is_some() => {
            return if is_ptx {
                Ok(run_on_gpu(args, module, launch)??)
            } else {
                Err(anyhow!("a CUDA device runs only PTX"))
            };
        }
        _ if !is_ptx || needs_simulator => eprintln!("running on the simulator"),
        _ => match run_on_gpu(args, module, launch) {
            Ok(Err(error @ warplow_cuda::Error::Module(_))) => eprintln!("{error}\nrunning on the simulator instead"),
            Ok(result) => return Ok(result?),
            Err(_) => eprintln!("running on the simulator: found no NVIDIA GPU"),
        },
    }
    simulate(args, module, launch)
}

/// The outer error is for want of a GPU, and the inner one is from the launch.
fn run_on_gpu(args: &Args, ptx: &[u8], launch: &Launch) -> Result<Result<Buffers, warplow_cuda::Error>> {
    let device = warplow_cuda::Device::open().map_err(|error| anyhow!("{error}"))?;
    eprintln!("running on {}", device.description());
    Ok(device.run(ptx, launch, args.time.unwrap_or(0)).map(|run| {
        if let [shortest, ..] = run.times[..] {
            let (median, count) = (run.times[run.times.len() / 2], run.times.len());
            print(&format!("kernel time: median {median:.2?}, least {shortest:.2?}, of {count} launches\n"));
        }
        run.buffers
    }))
}

fn simulate(args: &Args, module: &[u8], launch: &Launch) -> Result<Buffers> {
    let (start, bar) = (Instant::now(), ProgressBar::no_length());
    bar.set_style(ProgressStyle::with_template("{elapsed} {bar:30} {msg}")?);
    let mut logged = start;
    let mut show = |Progress { blocks_done, blocks, instructions }| {
        let message = format!("{blocks_done} of {blocks} blocks, {} million instructions", instructions / 1_000_000);
        if bar.is_hidden() && logged.elapsed() >= LOG_INTERVAL {
            logged = Instant::now();
            eprintln!("{message}");
        } else if start.elapsed() >= QUIET_TIME {
            bar.set_length(blocks);
            bar.set_position(blocks_done);
            bar.set_message(message);
        }
        ControlFlow::Continue(())
    };
    let mut print_aside = |text: &str| if bar.length().is_some() { bar.suspend(|| print(text)) } else { print(text) };
    let step_limit = args.step_limit.unwrap_or(Options::DEFAULT_STEP_LIMIT);
    let result = warplow_sim::run(
        module,
        launch,
        Options { step_limit, progress: Some(&mut show), print: Some(&mut print_aside) },
    );
    bar.finish_and_clear();
    let outcome = result?;
    if args.stats {
        let stats = outcome.stats;
        print(&format!("instructions: {}\nthread instructions: {}\n", stats.instructions, stats.thread_instructions));
        stats.cycles.inspect(|cycles| print(&format!("estimated cycles: {cycles}\n")));
    }
    Ok(outcome.buffers)
}

/// Writes to standard output. If that is closed, the launch still runs to its verdict.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

//! `warplow-launcher COMPILER ARGS`: clang's own jobs for a command, with Warplow in place of LLVM for device code.
//!
//! This is the only part of Warplow that runs other programs, and it runs those that clang would have.

mod device;
mod jobs;
mod supervisor;

use crate::streams;
use device::DeviceJob;
use jobs::{Job, Plan};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use supervisor::{Stop, Supervisor};

const ABOUT: &str = "Runs clang on HIP or CUDA, with Warplow as the optimiser and back end for device code.

Usage: warplow-launcher [ccache] COMPILER ARGS...

  cmake -DCMAKE_HIP_COMPILER_LAUNCHER=warplow-launcher
  cmake -DCMAKE_CUDA_COMPILER_LAUNCHER=warplow-launcher -DCMAKE_CUDA_COMPILER=clang++

With WARPLOW_FALLBACK=1, what Warplow refuses is left to LLVM, with a warning.
";
const FALLBACK: &str = "WARPLOW_FALLBACK";

/// Where Warplow is, for ccache.
pub struct Installed {
    /// The program `warplow-launcher`.
    pub launcher: PathBuf,
    /// The file that holds the compiler.
    pub compiler: PathBuf,
}

impl Installed {
    fn as_programs() -> std::io::Result<Self> {
        let compiler = std::env::current_exe()?;
        Ok(Self { launcher: compiler.with_file_name("warplow-launcher"), compiler })
    }
}

/// Runs `warplow-launcher` with the arguments that follow the program's name. It ends the process as the compiler would
/// have, with any status or signal. Without `installed`, this process is the program `warplow`.
pub fn main(args: impl Iterator<Item = OsString>, installed: Option<Installed>) -> ExitCode {
    let words: Vec<OsString> = args.collect();
    let outcome = match words.first().map(|first| first.to_str().unwrap_or_default()) {
        None => return streams::exit_status(Err(ABOUT.trim_end().into())),
        Some("-h" | "--help") => return streams::exit_status(streams::print(ABOUT.as_bytes())),
        Some("-V" | "--version") => {
            let version = concat!("warplow-launcher ", env!("CARGO_PKG_VERSION"), "\n");
            return streams::exit_status(streams::print(version.as_bytes()));
        }
        Some(_) => launch(Job(words), installed),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Stop::Error(report)) => streams::exit_status(Err(report)),
        Err(Stop::Status(status)) => std::process::exit(status),
        Err(Stop::Signal(signal)) => {
            _ = signal_hook::low_level::emulate_default_handler(signal);
            ExitCode::FAILURE
        }
    }
}

fn launch(command: Job, installed: Option<Installed>) -> Result<(), Stop> {
    let is_named = |word: &OsString, name: &str| Path::new(word).file_name().is_some_and(|own| own == name);
    let mut unchanged = command.command();
    if is_named(&command.0[0], "ccache") {
        behind_ccache(&mut unchanged, installed.map_or_else(Installed::as_programs, Ok)?);
    } else if command.0.iter().take(2).any(|word| is_named(word, "nvcc")) {
        refuse("warplow-launcher", "nvcc does not hand over its device code; use clang as the CUDA compiler")?;
    } else if !command.has("-###") && run_jobs(&command)? {
        return Ok(());
    }
    Err(command.cannot_start(unchanged.exec()))
}

/// On a miss, ccache puts the launcher before the compiler. Left alone, it would give LLVM's objects the same keys.
fn behind_ccache(ccache: &mut Command, Installed { launcher, compiler }: Installed) {
    let mut add = |variable, separator: &str, paths: &[&Path]| {
        let own = std::env::var_os(variable).filter(|own| !own.is_empty());
        let items = Vec::from_iter(own.into_iter().chain(paths.iter().map(OsString::from)));
        ccache.env(variable, items.join(separator.as_ref()));
    };
    add("CCACHE_PREFIX", " ", &[&launcher]);
    // An object that LLVM may have made must not be found by a build that forbids that.
    add("CCACHE_EXTRAFILES", ":", &[&*compiler, &launcher][..1 + usize::from(falls_back())]);
}

fn falls_back() -> bool {
    std::env::var_os(FALLBACK).is_some_and(|value| !value.is_empty() && value != "0")
}

/// Succeeds if the work may be left to LLVM, which is never done in silence.
fn refuse(place: &str, cause: &str) -> Result<(), Stop> {
    if !falls_back() {
        let note = format!("note: with {FALLBACK}=1, what Warplow refuses is left to LLVM");
        return Err(Stop::Error(format!("{place}: error: {cause}\n{note}")));
    }
    streams::note(format!("{place}: warning: falling back to LLVM: {cause}"));
    Ok(())
}

/// Gives false, with nothing done, if the command makes no device code.
fn run_jobs(command: &Job) -> Result<bool, Stop> {
    let supervisor = Supervisor::new()?;
    let Some(plan) = Plan::of(command, &supervisor)? else { return Ok(false) };
    let device_job = |index: usize| DeviceJob::of(&plan.jobs[index], &plan.jobs[index + 1..]);
    if (0..plan.jobs.len()).all(|index| device_job(index).is_none()) {
        return Ok(false);
    }
    if command.0.iter().any(|word| word.as_encoded_bytes().starts_with(b"-MJ")) {
        return refuse("warplow-launcher", "`-MJ` is not supported").map(|()| false);
    }
    plan.prepare()?;
    for (index, job) in plan.jobs.iter().enumerate() {
        if command.has("-v") {
            streams::note(job);
        }
        let Some(device) = device_job(index) else {
            supervisor.run(job)?;
            continue;
        };
        if let Err(cause) = device.compile(&supervisor)? {
            refuse(&device.source(), &cause)?;
            supervisor.run(job)?;
        }
    }
    Ok(true)
}

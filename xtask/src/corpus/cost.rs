//! The CPU time and the memory that a compiler takes for a module.

use super::Input;
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::path::Path;
use std::process::{Command, Stdio};
use wait4::Wait4;

impl Input {
    /// User and system time, over all threads.
    pub fn seconds(&self, command: &mut Command) -> Result<f64> {
        let (child, compiler) = (command.stderr(Stdio::null()).spawn(), Path::new(command.get_program()));
        let mut child = child.with_context(|| format!("cannot run {}", compiler.display()))?;
        let usage = child.wait4().with_context(|| format!("cannot wait for {}", compiler.display()))?;
        ensure!(usage.status.success(), "{} fails on {}", compiler.display(), self.label);
        Ok((usage.rusage.utime + usage.rusage.stime).as_secs_f64())
    }

    pub fn time(&self, compiler: &Path, output: &Path) -> Result<f64> {
        self.seconds(&mut self.command(compiler, output))
    }
}

/// The least time of each job over `runs` rounds, in which the jobs take turns.
pub fn least_seconds<const N: usize>(jobs: [(&Input, &Path); N], runs: u32, folder: &Path) -> Result<[f64; N]> {
    let mut least = [f64::INFINITY; N];
    for _ in 0..runs {
        for (index, (least, (input, compiler))) in least.iter_mut().zip(jobs).enumerate() {
            *least = least.min(input.time(compiler, &folder.join(format!("output{index}")))?);
        }
    }
    Ok(least)
}

/// The peak resident size. A child's starts at its parent's, so a small program stands between this one and the command.
pub fn peak_megabytes(command: &Command) -> Result<f64> {
    let mut time = Command::new(tools::from_debian("time", "time")?);
    let report = tools::run(time.arg("--format=%M").arg(command.get_program()).args(command.get_args()))?.stderr;
    let kibibytes: f64 = String::from_utf8_lossy(&report).lines().last().context("`time` gave no size")?.parse()?;
    Ok(kibibytes * 1024.0 / 1e6)
}

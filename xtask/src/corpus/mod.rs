//! Folders of modules, and how to compile, time and judge each.
//! Warplow and `llc` both get the same file and the same flags.

pub mod amd;
mod cost;
mod nvidia;

pub use cost::{least_seconds, peak_megabytes};

use crate::retarget::Retarget;
use crate::tools;
use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What differs between GPU vendors.
pub trait Vendor: Sync {
    fn name(&self) -> &'static str;
    fn triple(&self) -> &'static str;
    fn has_processor(&self, cpu: &str) -> bool;
    /// The flags that a producer's modules get, besides `-mcpu`.
    fn flags(&self, producer: &str, cpu: &str) -> Vec<&'static str>;
    /// Tells the versions of the tools that [`Vendor::inspect`] runs, installing them if need be.
    fn tool_versions(&self) -> Result<String>;
    /// Fails if a compiler's output is not valid.
    fn inspect(&self, output: &Path, cpu: &str) -> Result<Inspection>;
    /// Like [`Vendor::inspect`], but need find only the kernels.
    fn validate(&self, output: &Path, cpu: &str) -> Result<Inspection> {
        self.inspect(output, cpu)
    }
    /// The project's own checks, which either compiler's output must pass.
    fn check_code(&self, _output: &Path) -> Result<()> {
        Ok(())
    }
    /// Fails unless Warplow's other forms of output agree with this one.
    fn check_other_forms(&self, _input: &Input, _warplow: &Path, _output: &Path) -> Result<()> {
        Ok(())
    }
}

pub const VENDORS: &[&dyn Vendor] = &[&nvidia::Nvidia, &amd::Amd];

#[derive(Default, Serialize, Deserialize)]
pub struct Inspection {
    /// Each kernel's parameters, as offsets and sizes.
    pub kernels: BTreeMap<String, Vec<(u64, u64)>>,
    pub instructions: u64,
    pub registers: u64,
    pub scratch: u64,
    /// The output asks the vendor's tools for debuggable code, which they hardly optimise.
    pub debug: bool,
}

#[derive(clap::Args)]
pub struct Compiler {
    /// The compiler to measure [default: a release build]
    #[arg(long, value_name = "PATH")]
    pub warplow: Option<PathBuf>,
}

impl Compiler {
    pub fn path(&self) -> Result<PathBuf> {
        self.warplow.clone().map_or_else(|| tools::warplow("release"), Ok)
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// Searched for files named NAME.CPU.ll, .bc or .bc.zst. Folders below it named reports or triton-3.9, which llc cannot judge,
    /// are left out
    pub dir: PathBuf,
    /// Only the modules whose FOLDER/NAME.CPU contains one of these
    pub filters: Vec<String>,
    /// Compare `warplow --optimize` with `opt | llc`, on the raw modules
    #[arg(long)]
    pub optimize: bool,
    /// With --optimize, take every module, raw or not
    #[arg(long, requires = "optimize")]
    pub all: bool,
    /// Compile the AMD modules for this processor instead. A name that ends in -w64 asks for waves of 64
    #[arg(long, value_name = "PROCESSOR")]
    pub retarget: Option<Retarget>,
}

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// `producer/name.cpu`
    pub label: String,
    pub cpu: String,
    pub flags: Vec<&'static str>,
}

impl Selection {
    /// The modules of each vendor that has any.
    pub fn by_vendor(&self) -> Result<Vec<(&'static dyn Vendor, Vec<Input>)>> {
        let mut found: Vec<_> = VENDORS.iter().map(|&vendor| (vendor, Vec::new())).collect();
        let judged = |entry: &walkdir::DirEntry| {
            entry.depth() == 0 || !["reports", "triton-3.9"].iter().any(|name| entry.file_name() == *name)
        };
        for entry in walkdir::WalkDir::new(&self.dir).sort_by_file_name().into_iter().filter_entry(judged) {
            let path = entry?.into_path();
            let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let (file, producer) = (name(&path), path.parent().map(name).unwrap_or_default());
            let Some(stem) = module_stem(&file) else { continue };
            let (cpu, label) = (stem.rsplit('.').next().unwrap_or(stem), format!("{producer}/{stem}"));
            let wanted = self.filters.is_empty() || self.filters.iter().any(|filter| label.contains(filter));
            let wanted = wanted && (!self.optimize || self.all || is_raw(&label));
            if let Some((vendor, inputs)) = found.iter_mut().find(|(vendor, _)| wanted && vendor.has_processor(cpu)) {
                let input =
                    Input { path: unpacked(path)?, label, cpu: cpu.to_owned(), flags: vendor.flags(&producer, cpu) };
                inputs.push(match self.retarget.as_ref().filter(|to| vendor.has_processor(&to.processor)) {
                    Some(to) => input.retargeted(to)?,
                    None => input,
                });
            }
        }
        found.retain(|(_, inputs)| !inputs.is_empty());
        ensure!(!found.is_empty(), "no module under {} matches", self.dir.display());
        Ok(found)
    }
}

/// `NAME.CPU`, if the file is a module.
pub fn module_stem(file: &str) -> Option<&str> {
    [".ll", ".bc", ".bc.zst"].into_iter().find_map(|extension| file.strip_suffix(extension))
}

/// A compressed module's copy under `target/unpacked`, or else the module itself.
pub fn unpacked(path: PathBuf) -> Result<PathBuf> {
    let Some(name) = path.file_stem().filter(|_| path.extension().is_some_and(|extension| extension == "zst")) else {
        return Ok(path);
    };
    let folder = tools::target_dir().join("unpacked");
    std::fs::create_dir_all(&folder)?;
    tools::run(Command::new("zstd").args(["-dqf", "--long"]).arg(&path).arg("-o").arg(folder.join(name)))?;
    Ok(folder.join(name))
}

/// How a module's front end would have run `opt`.
pub fn opt_flags(label: &str) -> &'static [&'static str] {
    match label.split(['/', '-']).next() {
        Some("hip") => &["-O3", "-amdgpu-internalize-symbols"],
        Some("triton") => &["-O3"],
        _ => &["-O2"],
    }
}

/// Whether a module is as its front end made it, before any optimiser.
pub fn is_raw(label: &str) -> bool {
    label.starts_with("numba/") || label.contains("_noopt")
}

impl Input {
    /// Writes a module for the vendor's triple into `folder`.
    pub fn generated(vendor: &dyn Vendor, cpu: &str, folder: &Path, name: &str, text: &str) -> Result<Self> {
        let path = folder.join(format!("{name}.ll"));
        std::fs::write(&path, format!("target triple = \"{}\"\n{text}", vendor.triple()))?;
        Ok(Self { path, label: name.to_owned(), cpu: cpu.to_owned(), flags: vendor.flags("", cpu) })
    }

    /// The same module for another processor, in a copy under `target/retargeted`.
    pub fn retargeted(mut self, to: &Retarget) -> Result<Self> {
        let (label, folder) = (format!("{}.{to}", self.label), tools::target_dir().join("retargeted"));
        let path = folder.join(format!("{}.ll", label.replace('/', "-")));
        std::fs::create_dir_all(folder)?;
        std::fs::write(&path, to.apply(&std::fs::read_to_string(&self.path)?))?;
        self.flags.extend(to.flag());
        Ok(Self { path, label, cpu: to.processor.clone(), flags: self.flags })
    }

    pub fn command(&self, compiler: &Path, output: &Path) -> Command {
        let mut command = Command::new(compiler);
        command.arg(&self.path).arg(format!("-mcpu={}", self.cpu)).args(&self.flags).arg("-o").arg(output);
        command
    }

    /// The same module, for Warplow to optimise first.
    pub fn with_optimize(&self) -> Self {
        Self { flags: [&self.flags[..], &["--optimize"]].concat(), ..self.clone() }
    }

    /// The module that `opt` makes of this in `output`, and the command that writes it.
    pub fn through_opt(&self, output: &Path, as_text: bool) -> Result<(Self, Command)> {
        let mut command = Command::new(tools::llvm("opt")?);
        command.arg(&self.path).args(opt_flags(&self.label)).args([&format!("-mcpu={}", self.cpu), "-o"]).arg(output);
        command.args(self.flags.iter().filter(|flag| flag.starts_with("-mattr"))).args(as_text.then_some("-S"));
        Ok((Self { path: output.to_owned(), ..self.clone() }, command))
    }

    /// Gives the cause if Warplow refuses the module. A fault of its own is an error.
    pub fn compile(&self, warplow: &Path, output: &Path) -> Result<Option<String>> {
        let result = self.command(warplow, output).env("RUST_BACKTRACE", "0").output()?;
        let said = String::from_utf8_lossy(&result.stderr);
        let is_refusal =
            result.status.code() == Some(1) && !said.contains("internal error") && !said.contains("panicked");
        let cause = said.split_once("error: ").and_then(|(_, rest)| rest.lines().next()).filter(|_| is_refusal);
        ensure!(result.status.success() || cause.is_some(), "warplow: {}\n{}", result.status, said.trim());
        Ok(cause.map(str::to_owned))
    }
}

pub fn progress(vendor: &dyn Vendor, steps: usize) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{prefix} {bar:30} {pos}/{len} {wide_msg}")?;
    Ok(ProgressBar::new(steps as u64).with_style(style).with_prefix(vendor.name()))
}

//! `warplow IN -o OUT`: a thin layer on the library.

use crate::files::Files;
use crate::flags::{self, TargetFlags};
use crate::{option_flags, output, streams};
use clap::Parser;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use warplow_compiler::{FileType, Output};

/// Compiles LLVM IR for a GPU. Flags are spelled as llc's are, with one dash or two.
#[derive(Parser)]
#[command(name = "warplow", version, args_override_self = true, after_help = after_help())]
pub struct Args {
    /// LLVM IR as text or bitcode, or an archive of bitcode; - is standard input. Several are linked into one module
    #[arg(default_value = "-", value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The output file, or - for standard output [default: the first input with .s, or - if it is -]
    #[arg(short, value_name = "FILE", allow_hyphen_values = true)]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub target: TargetFlags,
    /// The kind of output; null compiles and writes nothing
    #[arg(long, value_name = "TYPE", default_value = "asm", value_parser = ["asm", "obj", "hsaco", "null"])]
    filetype: String,
    /// The most threads for a large module [default: one a core]
    #[arg(long, value_name = "N", value_parser = option_flags::value_of("threads"))]
    threads: Option<String>,
    /// Show each kernel's shared memory and stack and, for AMD, its registers, spills and occupancy, on standard error
    #[arg(long)]
    resource_usage: bool,
    /// With kernel-resource-usage, the same. There are no other remarks
    #[arg(long, value_name = "PASSES")]
    pass_remarks_analysis: Option<String>,
    /// End assembly with the same, as comments
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = clap::builder::BoolishValueParser::new(), hide_possible_values = true)]
    asm_verbose: Option<bool>,
    /// Show the time that each stage takes, on standard error
    #[arg(long)]
    time_passes: bool,
    /// Show each function after a stage, on standard error
    #[arg(long, value_name = "STAGE", value_delimiter = ',')]
    print_after: Vec<String>,
}

/// What rustc asks of its linker, besides the flags.
#[derive(Default)]
pub struct Linking {
    /// As in a [`Compilation`](warplow_compiler::Compilation).
    pub exports: Option<Vec<String>>,
    pub strips_lines: bool,
    /// The response files and version scripts, which the output must not replace.
    pub files_read: Vec<PathBuf>,
}

fn after_help() -> String {
    let list = |names: Vec<&str>| names.chunks(8).map(|row| format!("  {}\n", row.join(" "))).collect::<String>();
    let (processors, stages) = (list(warplow_compiler::processors()), list(warplow_compiler::stages()));
    format!(
        "Processors:\n{processors}\nStages:\n{stages}\nOther commands, each with its own --help:
  warplow run          Launch a kernel
  warplow explain      Write a page that shows how a module is compiled
  warplow completions  Print completions for a shell"
    )
}

pub fn main(args: impl Iterator<Item = OsString>) -> ExitCode {
    let mut linking = Linking::default();
    let args = match flags::expand_response_files(args.collect(), &mut linking.files_read) {
        Ok(args) => args,
        Err(report) => return streams::exit_status(Err(report)),
    };
    match flags::parse::<Args>("warplow", args.into_iter()) {
        Ok(args) => streams::exit_status(compile(args, &linking)),
        Err(status) => status,
    }
}

pub fn compile(args: Args, linking: &Linking) -> Result<(), String> {
    if args.target.options.0.processor.as_deref() == Some("help") {
        return streams::print((warplow_compiler::processors().join("\n") + "\n").as_bytes());
    }
    let extension = match &*args.filetype {
        "null" => None,
        "asm" => Some("s"),
        "obj" => Some("o"),
        other => Some(other),
    };
    let path = extension.map(|extension| args.output.clone().unwrap_or_else(|| beside(&args.inputs[0], extension)));
    if let Some(path) = &path {
        output::spare(args.inputs.iter().chain(&args.target.link).chain(&linking.files_read), path)?;
    }
    let files = Files::read(&args.inputs, &args.target)?;
    let compiled = args.compile(&files, linking).map_err(|error| files.report(&error))?;
    if !compiled.reports.is_empty() {
        streams::print_aside(compiled.reports.as_bytes())?;
    }
    path.map_or(Ok(()), |path| output::write(&path, &compiled.bytes))
}

pub struct Compiled {
    pub bytes: Vec<u8>,
    /// What was asked for on standard error.
    pub reports: String,
}

impl Args {
    pub fn compile(self, files: &Files, linking: &Linking) -> Result<Compiled, warplow_compiler::Error> {
        let mut options = self.target.options.0;
        let file_type = Some(&*self.filetype).filter(|&name| name != "null");
        for (name, value) in [("filetype", file_type), ("threads", self.threads.as_deref())] {
            value.map_or(Ok(()), |value| options.set(name, value))?;
        }
        (options.time_passes, options.print_after) = (self.time_passes, self.print_after);
        let inputs = files.inputs();
        let mut compilation = files.compilation(&inputs, &options);
        (compilation.exports, compilation.strips_lines) = (linking.exports.as_deref(), linking.strips_lines);
        let Output { mut bytes, kernels, times, dumps, .. } = compilation.compile()?;

        if self.asm_verbose == Some(true) && options.file_type == FileType::Assembly {
            // Both assemblers take this form of comment, which a line break in a name must not end.
            bytes.extend(
                kernels.iter().flat_map(|kernel| format!("// {}\n", kernel.to_string().escape_debug()).into_bytes()),
            );
        }
        let is_usage = |passes: &str| passes == ".*" || !passes.is_empty() && "kernel-resource-usage".contains(passes);
        let shows_usage =
            self.resource_usage || self.pass_remarks_analysis.is_some_and(|it| it.split('|').any(is_usage));
        let usage = kernels.iter().filter(|_| shows_usage).map(|kernel| format!("{kernel}\n"));
        Ok(Compiled { bytes, reports: [dumps, time_table(&times)].into_iter().chain(usage).collect() })
    }
}

/// The default output. Only an IR file's own extension is replaced.
pub fn beside(input: &Path, extension: &str) -> PathBuf {
    match input.extension() {
        _ if input == Path::new("-") => input.to_owned(),
        Some(own) if own == "ll" || own == "bc" => input.with_extension(extension),
        _ => input.with_added_extension(extension),
    }
}

fn time_table(times: &[(&str, Duration)]) -> String {
    let total: Duration = times.iter().map(|entry| entry.1).sum();
    let row = |&(stage, time): &(&str, Duration)| {
        format!("{:>10.3} ms {:>5.1}%  {stage}\n", 1e3 * time.as_secs_f64(), 100.0 * time.div_duration_f64(total))
    };
    times.iter().chain((!times.is_empty()).then_some(&("total", total))).map(row).collect()
}

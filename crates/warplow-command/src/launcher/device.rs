//! A job of clang's that makes device code, done in two steps: clang writes raw IR, and Warplow compiles that.

use super::jobs::Job;
use super::supervisor::{Stop, Supervisor};
use crate::compile::{Args, Linking};
use crate::files::Files;
use crate::{flags, output, streams};
use std::ffi::{OsStr, OsString};
use std::path::Path;

const BITCODE: &str = "-emit-llvm-bc";
const ACTIONS: [&str; 3] = ["-emit-obj", "-S", BITCODE];

pub struct DeviceJob<'a> {
    job: &'a Job,
    action: &'a str,
    output: &'a Path,
    is_nvidia: bool,
}

impl<'a> DeviceJob<'a> {
    /// `later` are the jobs that follow it.
    pub fn of(job: &'a Job, later: &[Job]) -> Option<Self> {
        let triple = job.after("-triple").next_back()?.to_str()?;
        let is_nvidia = triple.starts_with("nvptx");
        let is_gpu = is_nvidia || triple.starts_with("amdg") || job.has("-fcuda-is-device");
        let (action, output) = (ACTIONS.into_iter().find(|action| job.has(action))?, job.outputs().last()?);
        // Bitcode that goes to a linker, now or inside an object, stands for code. Any other was asked for as such.
        let links = |tool: &Job| {
            let name = output.to_string_lossy();
            !tool.is_front_end()
                && !tool.has("-type=bc")
                && tool.0.iter().any(|word| word.to_string_lossy().contains(&*name))
        };
        (job.is_front_end() && is_gpu && (action != BITCODE || later.iter().any(links))).then_some(Self {
            job,
            action,
            output,
            is_nvidia,
        })
    }

    /// For messages.
    pub fn source(&self) -> String {
        let text = |flag| self.job.after(flag).next_back().unwrap_or_default().display();
        format!("{} ({})", text("-main-file-name"), text("-target-cpu"))
    }

    /// The inner error says why Warplow refuses the job.
    pub fn compile(&self, supervisor: &Supervisor) -> Result<Result<(), String>, Stop> {
        let args = match self.check().and_then(|()| self.args()) {
            Ok(args) => args,
            Err(cause) => return Ok(Err(cause)),
        };
        let raw = supervisor.folder().join("raw.bc");
        supervisor.run(&self.front_end(&raw))?;
        let files = Files::of(self.source(), std::fs::read(raw)?);
        let compiled = match supervisor.work(move || args.compile(&files, &Linking::default()))? {
            Ok(compiled) => compiled,
            Err(error) => return Ok(Err(error.message)),
        };
        streams::print_aside(compiled.reports.as_bytes()).map_err(Stop::Error)?;
        output::write(self.output, &compiled.bytes).map(Ok).map_err(Stop::Error)
    }

    /// Refuses what only LLVM's passes would do.
    fn check(&self) -> Result<(), String> {
        let job = self.job;
        let unsupported = [
            (job.has("-fopenmp-is-target-device"), "OpenMP's offloading"),
            (job.joined("-fsanitize=").any(|list| list.contains("address")), "`-fsanitize=address` in device code"),
            (job.joined("-fpass-plugin=").next().is_some(), "`-fpass-plugin` for device code"),
            (self.is_nvidia && self.action == BITCODE, "`-foffload-lto` for CUDA"),
        ];
        unsupported.iter().find(|entry| entry.0).map_or(Ok(()), |(_, what)| Err(format!("{what} is not supported")))
    }

    /// The same job, which stops before LLVM's first pass. It has linked the device libraries by then.
    fn front_end(&self, raw: &Path) -> Job {
        let mut words = Vec::new();
        for word in self.job.0.iter().filter(|word| !word.as_encoded_bytes().starts_with(b"-flto")) {
            match word {
                _ if word == self.action => words.extend([BITCODE.into(), "-disable-llvm-passes".into()]),
                _ if words.last().is_some_and(|last| last == "-o") => words.push(raw.into()),
                _ => words.push(word.clone()),
            }
        }
        Job(words)
    }

    /// What clang would have told LLVM outside the module. At `-O0` it has marked the functions `optnone`, and the
    /// device libraries must still be folded for the processor, so the level is always the same.
    fn args(&self) -> Result<Args, String> {
        let job = self.job;
        let file_type = if self.action == "-S" { "-filetype=asm" } else { "-filetype=obj" };
        // Each other mode is in the IR's flags. Only CUDA's default, for NVIDIA, is not.
        let contraction = job.joined("-ffp-contract=").next_back().or(self.is_nvidia.then_some("fast"));
        let chosen = [
            (true, "--optimize"),
            (true, file_type),
            (contraction == Some("fast"), "-fp-contract=fast"),
            (self.is_nvidia, "--relax-cuda-atomics"),
            // LLVM answers libdevice with a zero where nothing says otherwise.
            (self.is_nvidia, "--define=__CUDA_PREC_DIV=0"),
            (self.is_nvidia && !job.has("-fcuda-prec-sqrt"), "--define=__CUDA_PREC_SQRT=0"),
        ];
        let mut words = Vec::from_iter(chosen.into_iter().filter(|entry| entry.0).map(|entry| OsString::from(entry.1)));
        for (theirs, ours) in [("-target-cpu", "--mcpu="), ("-target-feature", "--mattr=")] {
            words.extend(job.after(theirs).map(|value| OsString::from_iter([OsStr::new(ours), value])));
        }
        words.extend(job.joined("-Rpass-analysis=").map(|passes| format!("--pass-remarks-analysis={passes}").into()));
        words.extend(job.after("-mllvm").map(OsString::from));
        flags::try_parse("warplow", words.into_iter()).map_err(|error| {
            let report = error.to_string();
            format!("in `-mllvm`: {}", report.lines().next().unwrap_or_default().trim_start_matches("error: "))
        })
    }
}

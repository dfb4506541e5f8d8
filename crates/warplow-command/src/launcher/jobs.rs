//! What clang's driver would run for a command, as `-###` tells.

use super::supervisor::{Stop, Supervisor};
use crate::streams;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::process::Command;

/// A program and its arguments.
pub struct Job(pub Vec<OsString>);

impl Job {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.0[0]);
        command.args(&self.0[1..]);
        command
    }

    pub fn cannot_start(&self, error: io::Error) -> Stop {
        Stop::Error(format!("warplow-launcher: error: cannot run `{}`: {error}", self.0[0].display()))
    }

    /// Whether it is clang's front end, rather than a tool.
    pub fn is_front_end(&self) -> bool {
        self.0.get(1).is_some_and(|first| first == "-cc1")
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    /// The word after each `flag`.
    pub fn after<'a>(&'a self, flag: &'a str) -> impl DoubleEndedIterator<Item = &'a OsStr> {
        self.0.array_windows().filter(move |[first, _]| first == flag).map(|[_, value]| &**value)
    }

    /// The rest of each word that starts with `prefix`.
    pub fn joined<'a>(&'a self, prefix: &'a str) -> impl DoubleEndedIterator<Item = &'a str> {
        self.0.iter().filter_map(move |word| word.to_str()?.strip_prefix(prefix))
    }

    /// As clang, the linkers, `ptxas`, `fatbinary` and the bundler spell them.
    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        let separate = ["-o", "--output-file", "--create"].into_iter().flat_map(|flag| self.after(flag));
        separate.map(Path::new).chain(self.joined("-output=").map(Path::new))
    }

    /// The job with more flags, which must not come after a `--`.
    fn with(&self, flags: &[&str]) -> Self {
        let (before, after) = self.0.split_at(self.0.iter().position(|word| word == "--").unwrap_or(self.0.len()));
        Self(before.iter().cloned().chain(flags.iter().map(OsString::from)).chain(after.iter().cloned()).collect())
    }
}

impl fmt::Display for Job {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|word| write!(out, " {word:?}"))
    }
}

pub struct Plan {
    pub jobs: Vec<Job>,
    /// All else that the driver printed.
    lines: Vec<Vec<u8>>,
}

impl Plan {
    /// None if the compiler lists no jobs or finds a fault in the command, which it had best report itself.
    pub fn of(command: &Job, supervisor: &Supervisor) -> Result<Option<Self>, Stop> {
        let mut flags = vec!["-###"];
        // The driver chooses colours by its own standard error, which here is a file.
        let has_choice =
            command.joined("-f").any(|flag| flag.contains("color")) || std::env::var_os("NO_COLOR").is_some();
        if io::stderr().is_terminal() && !has_choice {
            flags.push("-fcolor-diagnostics");
        }
        let ask =
            |flags: &[&str]| Ok(supervisor.standard_error_of(&command.with(flags))?.and_then(|it| Self::parse(&it)));
        match ask(&flags)? {
            Some(plan) if plan.embedding_source().is_some() => {
                ask(&[&flags[..], &["-fhip-dump-offload-linker-script"]].concat())
            }
            plan => Ok(plan),
        }
    }

    fn parse(listing: &[u8]) -> Option<Self> {
        let (mut plan, mut job) = (Self { jobs: Vec::new(), lines: Vec::new() }, Vec::new());
        for line in listing.split_inclusive(|&byte| byte == b'\n') {
            if job.is_empty() && !line.starts_with(b" \"") {
                plan.lines.push(line.into());
                continue;
            }
            // A line break in an argument is printed as it is.
            job.extend(line);
            if let Some(words) = shlex::bytes::split(&job) {
                plan.jobs.push(Job(words.into_iter().map(OsString::from_vec).collect()));
                job.clear();
            }
        }
        // Before version 17, clang exits with 0 all the same.
        let has_failed = plan.diagnostics().any(|line| line.contains("error: "));
        (!has_failed).then_some(plan)
    }

    fn diagnostics(&self) -> impl Iterator<Item = String> {
        let lines = self.lines.iter().map(|line| String::from_utf8_lossy(line).trim_end().to_owned());
        lines.filter(|line| ["error: ", "warning: ", "note: "].iter().any(|kind| line.contains(kind)))
    }

    /// Linking relocatable HIP code assembles a file that the driver writes itself, and that no job makes.
    fn embedding_source(&self) -> Option<&Path> {
        let words = self.jobs.iter().flat_map(|job| &job.0).map(Path::new);
        words.into_iter().find(|word| word.extension().is_some_and(|extension| extension == "mcin"))
    }

    /// Does what the driver would before its first job.
    pub fn prepare(&self) -> io::Result<()> {
        self.diagnostics().for_each(streams::note);
        let Some(path) = self.embedding_source() else { return Ok(()) };
        let is_assembly = |line: &&Vec<u8>| line.starts_with(b"  .") || line.starts_with(b"__hip_");
        std::fs::write(path, Vec::from_iter(self.lines.iter().filter(is_assembly).flatten().copied()))
    }
}

//! Runs jobs so that a failure or an interruption leaves neither a partial output nor a temporary file.

use super::jobs::Job;
use crate::streams;
use shared_child::SharedChild;
use shared_child::unix::SharedChildExt;
use signal_hook::consts::{SIGINT, SIGTERM};
use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::{Arc, mpsc};
use std::{io, thread};

/// A hang-up is not among them, since a handler for it would undo `nohup`.
const INTERRUPTIONS: [i32; 2] = [SIGINT, SIGTERM];

/// Why the launcher ends early.
pub enum Stop {
    /// A whole report.
    Error(String),
    /// A job has failed, and said why.
    Status(i32),
    Signal(i32),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Error(format!("warplow-launcher: error: {error}"))
    }
}

enum Event {
    Signal(i32),
    Finished,
}

pub struct Supervisor {
    /// Every job has it as `TMPDIR`.
    folder: tempfile::TempDir,
    sender: mpsc::Sender<Event>,
    events: mpsc::Receiver<Event>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        let ((sender, events), mut signals) = (mpsc::channel(), signal_hook::iterator::Signals::new(INTERRUPTIONS)?);
        let forward = sender.clone();
        thread::Builder::new().spawn(move || signals.forever().try_for_each(|it| forward.send(Event::Signal(it))))?;
        Ok(Self { folder: tempfile::Builder::new().prefix("warplow-").tempdir()?, sender, events })
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Waits for work that writes no file. An interruption abandons it.
    pub fn work<T: Send + 'static>(&self, work: impl FnOnce() -> T + Send + 'static) -> Result<T, Stop> {
        let sender = self.sender.clone();
        let worker = thread::Builder::new().spawn(move || {
            let result = catch_unwind(AssertUnwindSafe(work));
            _ = sender.send(Event::Finished);
            result
        })?;
        match self.events.recv() {
            Ok(Event::Signal(signal)) => Err(Stop::Signal(signal)),
            _ => Ok(worker.join().flatten().unwrap_or_else(|panic| resume_unwind(panic))),
        }
    }

    pub fn run(&self, job: &Job) -> Result<(), Stop> {
        let outcome = self.status(job, &mut job.command()).and_then(|status| {
            if status.success() {
                return Ok(());
            }
            let has_reported = job.is_front_end() && status.code() == Some(1);
            if !has_reported {
                streams::note(format!("warplow-launcher: error: `{}` failed, with {status}", job.0[0].display()));
            }
            Err(Stop::Status(status.code().unwrap_or(1)))
        });
        if outcome.is_err() {
            job.outputs().filter(|path| *path != "-" && path.is_file()).for_each(|path| _ = fs::remove_file(path));
        }
        outcome
    }

    /// None if the job fails.
    pub fn standard_error_of(&self, job: &Job) -> Result<Option<Vec<u8>>, Stop> {
        let (path, mut command) = (self.folder().join("stderr"), job.command());
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(File::create(&path)?);
        Ok(self.status(job, &mut command)?.success().then(|| fs::read(path)).transpose()?)
    }

    fn status(&self, job: &Job, command: &mut Command) -> Result<ExitStatus, Stop> {
        let child =
            SharedChild::spawn(command.env("TMPDIR", self.folder())).map_err(|error| job.cannot_start(error))?;
        let child = Arc::new(child);
        let awaited = child.clone();
        let ended = self.work(move || awaited.wait());
        if let Err(Stop::Signal(signal)) = ended {
            // Given the chance, LLVM's tools remove what they were writing.
            child.send_signal(signal)?;
            child.wait()?;
        }
        let status = ended??;
        // Ctrl-C reaches the child too, which may end first.
        status.signal().filter(|signal| INTERRUPTIONS.contains(signal)).map_or(Ok(status), |it| Err(Stop::Signal(it)))
    }
}

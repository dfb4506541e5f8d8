//! Reads the input files, and names them in errors.

use crate::flags::TargetFlags;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use warplow_compiler::{Compilation, Error, Input, Options};
use warplow_ir::Evict;

/// Mapping a smaller file costs more than copying it.
const LEAST_MAPPED: u64 = 16 << 10;

/// A larger file is not kept in memory while it is read.
const MOST_RESIDENT: usize = 4 << 20;

static BEFORE_FIRST_INPUT: OnceLock<fn(Work)> = OnceLock::new();

/// What is known of a compilation before it starts.
#[derive(Clone, Copy, Debug)]
pub struct Work {
    /// Of the first input, as text.
    pub source_bytes: u64,
    /// One module is to become PTX, without the optimiser. That takes far less memory than anything else.
    pub is_light: bool,
}

/// Lets a program that owns its process learn what lies ahead, before the command starts any thread.
pub fn before_first_input(prepare: fn(Work)) {
    _ = BEFORE_FIRST_INPUT.set(prepare);
}

#[derive(Debug)]
pub enum Content {
    Copied(Vec<u8>),
    Mapped(memmap2::Mmap),
}

impl Deref for Content {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Copied(bytes) => bytes,
            Self::Mapped(bytes) => bytes,
        }
    }
}

impl Evict for Content {
    #[cfg(unix)]
    #[expect(unsafe_code, reason = "the source would be a third of the memory that a large module takes")]
    fn evict(&self) {
        if let Self::Mapped(file) = self {
            // SAFETY: the mapping is of a file and is never written, so its pages come back as they were.
            _ = unsafe { file.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    #[cfg(not(unix))]
    fn evict(&self) {}
}

pub struct Files {
    /// The name and content of each module, and then of each library.
    files: Vec<(String, Content)>,
    modules: usize,
}

impl Files {
    /// An error is a whole report.
    pub fn read(modules: &[PathBuf], target: &TargetFlags) -> Result<Self, String> {
        let (libraries, options) = (&target.link, &target.options.0);
        let is_for_nvidia = options.processor.as_ref().is_some_and(|name| name.starts_with("sm_"));
        let is_light = is_for_nvidia && !options.optimize && modules.len() + libraries.len() == 1;
        let read = |(index, path): (usize, &PathBuf)| {
            let from_stdin = path == Path::new("-");
            let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
            let prepare = BEFORE_FIRST_INPUT.get().filter(|_| index == 0).copied().unwrap_or(drop);
            let prepare = |source_bytes| prepare(Work { source_bytes, is_light });
            let bytes = if from_stdin { read_stdin(prepare) } else { read_file(path, prepare) };
            bytes.map_err(|error| format!("{name}: error: {error}")).map(|bytes| (name, bytes))
        };
        let files = modules.iter().chain(libraries).enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { files, modules: modules.len() })
    }

    /// One module that is already read.
    pub fn of(name: String, bytes: Vec<u8>) -> Self {
        Self { files: vec![(name, Content::Copied(bytes))], modules: 1 }
    }

    /// The name and content of the first module.
    pub fn first(&self) -> &(String, Content) {
        &self.files[0]
    }

    pub fn name(&self, input: usize) -> &str {
        &self.files[input].0
    }

    pub fn inputs(&self) -> Vec<Input<'_>> {
        let (modules, libraries) = self.files.split_at(self.modules);
        let modules = modules.iter().map(|file| Input::module(&file.1));
        modules.chain(libraries.iter().map(|file| Input::library(&file.1))).collect()
    }

    /// `inputs` are these files'.
    pub fn compilation<'a>(&'a self, inputs: &'a [Input], options: &'a Options) -> Compilation<'a> {
        let mut compilation = Compilation::new(inputs, options);
        if let (_, first @ Content::Mapped(bytes)) = self.first()
            && bytes.len() > MOST_RESIDENT
        {
            compilation.mapping = Some(first);
        }
        compilation
    }

    pub fn report(&self, error: &Error) -> String {
        error.report(self.name(error.input))
    }
}

/// A stream that never ends is read only until it is too long to compile.
fn read_within_limit(source: impl Read, expected: u64) -> io::Result<Content> {
    let mut bytes = Vec::with_capacity(expected as usize);
    source.take(warplow_compiler::MAX_INPUT_BYTES as u64).read_to_end(&mut bytes).map(|_| Content::Copied(bytes))
}

fn read_stdin(prepare: impl Fn(u64)) -> io::Result<Content> {
    read_within_limit(io::stdin(), 0).inspect(|bytes| prepare(bytes.len() as u64))
}

#[expect(unsafe_code, reason = "copying the input takes a fortieth of a compilation")]
fn read_file(path: &Path, prepare: impl Fn(u64)) -> io::Result<Content> {
    let file = File::open(path)?;
    let size = file.metadata()?.len();
    if size >= warplow_compiler::MAX_INPUT_BYTES as u64 {
        return Err(io::Error::other("a file of 1 GiB or more is not supported"));
    }
    let mut options = memmap2::MmapOptions::new();
    if size <= MOST_RESIDENT as u64 {
        options.populate();
    }
    // SAFETY: as with any compiler, the input must not be changed while it is compiled. The output replaces a file
    // without writing into it.
    let mapped = (size >= LEAST_MAPPED).then(|| unsafe { options.map(&file) });
    let content = match mapped {
        Some(Ok(mapped)) => Content::Mapped(mapped),
        _ => read_within_limit(file, size)?,
    };
    // Bitcode holds as much as text of about four times its size.
    prepare(if content.starts_with(b"BC") { 4 * size } else { size });
    Ok(content)
}

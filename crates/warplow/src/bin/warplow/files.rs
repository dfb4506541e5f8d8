//! Reads the input files, and names them in errors.

use crate::heap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use warplow::{Input, Options, Output};

pub struct Files {
    /// The name and content of each module, and then of each library.
    files: Vec<(String, Vec<u8>)>,
    modules: usize,
}

impl Files {
    /// An error is a whole report.
    pub fn read(modules: &[PathBuf], libraries: &[PathBuf]) -> Result<Self, String> {
        let read = |(index, path): (usize, &PathBuf)| {
            let from_stdin = path == Path::new("-");
            let name = if from_stdin { "<stdin>".to_owned() } else { path.display().to_string() };
            let prepare = if index == 0 { heap::prepare } else { drop };
            let bytes = if from_stdin { read_stdin(prepare) } else { read_file(path, prepare) };
            bytes.map_err(|error| format!("{name}: error: {error}")).map(|bytes| (name, bytes))
        };
        let files = modules.iter().chain(libraries).enumerate().map(read).collect::<Result<_, _>>()?;
        Ok(Self { files, modules: modules.len() })
    }

    /// The name and content of the first module.
    pub fn first(&self) -> &(String, Vec<u8>) {
        &self.files[0]
    }

    pub fn compile(&self, options: &Options) -> Result<Output, String> {
        let (modules, libraries) = self.files.split_at(self.modules);
        let modules = modules.iter().map(|file| Input::module(&file.1));
        let inputs: Vec<Input> = modules.chain(libraries.iter().map(|file| Input::library(&file.1))).collect();
        warplow::link_and_compile(&inputs, options).map_err(|error| error.report(&self.files[error.input].0))
    }
}

/// A stream that never ends is read only until it is too long to compile.
fn read_within_limit(source: impl Read, expected: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(expected as usize);
    source.take(warplow::MAX_INPUT_BYTES as u64).read_to_end(&mut bytes).map(|_| bytes)
}

fn read_stdin(prepare: fn(u64)) -> io::Result<Vec<u8>> {
    read_within_limit(io::stdin(), 0).inspect(|bytes| prepare(bytes.len() as u64))
}

fn read_file(path: &Path, prepare: fn(u64)) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let size = file.metadata()?.len();
    if size >= warplow::MAX_INPUT_BYTES as u64 {
        return Err(io::Error::other("a file of 1 GiB or more is not supported"));
    }
    // Bitcode holds as much as text of about four times its size.
    let mut start = [0; 2];
    let length = file.read(&mut start)?;
    prepare(if start == *b"BC" { 4 * size } else { size });
    read_within_limit(start[..length].chain(file), size)
}

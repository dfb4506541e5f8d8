//! The launch file: JSON, with buffers in `.npy` files beside it.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;

use super::{Arg, Array, Buffer, Launch, Tiling, Tolerance};
use crate::Error;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `kernel`, `grid`, `block` and `args`")]
struct LaunchFile {
    kernel: String,
    grid: Vec<u32>,
    block: Vec<u32>,
    #[serde(default)]
    shared_bytes: u32,
    args: Vec<ArgEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object such as {\"i32\": 5} or {\"buffer\": \"a.npy\"}")]
struct ArgEntry {
    buffer: Option<String>,
    tensor_map: Option<Tiling>,
    expect: Option<String>,
    rtol: Option<f64>,
    atol: Option<f64>,
    i8: Option<i8>,
    i16: Option<i16>,
    i32: Option<i32>,
    i64: Option<i64>,
    f32: Option<f64>,
    f64: Option<f64>,
    bytes: Option<String>,
}

impl Launch {
    /// Reads and validates a launch file and the buffers that it names.
    pub fn read(path: &Path) -> Result<Self, Error> {
        Self::read_with_files(path).map(|(launch, _)| launch)
    }

    /// Also gives every file that was read.
    pub fn read_with_files(path: &Path) -> Result<(Self, Vec<PathBuf>), Error> {
        read(path).map_err(|cause| Error(format!("{}: {cause}", path.display())))
    }

    /// For each buffer, `folder/argN.npy`.
    pub fn output_files(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        self.buffers().map(move |(index, _)| folder.join(format!("arg{index}.npy")))
    }

    /// Each buffer as a `.npy` file, from what a run left, which has one entry per argument.
    pub fn as_npy(&self, buffers: &[Option<Vec<u8>>]) -> impl Iterator<Item = Vec<u8>> {
        self.buffers().map(move |(index, Buffer { initial, .. })| {
            let bytes = buffers.get(index).cloned().flatten().unwrap_or_default();
            Array { element: initial.element, shape: initial.shape.clone(), bytes }.to_npy()
        })
    }

    /// Writes the buffers that a run left to their [files](Self::output_files).
    pub fn write_buffers(&self, buffers: &[Option<Vec<u8>>], folder: &Path) -> io::Result<()> {
        fs::create_dir_all(folder)?;
        self.output_files(folder).zip(self.as_npy(buffers)).try_for_each(|(path, bytes)| fs::write(path, bytes))
    }

    /// Writes `launch.json` and its buffers into the existing `folder`.
    pub fn write(&self, folder: &Path) -> io::Result<()> {
        let mut args = Vec::new();
        for (index, arg) in self.args.iter().enumerate() {
            let save = |suffix: &str, array: &Array| {
                let name = format!("arg{index}{suffix}.npy");
                fs::write(folder.join(&name), array.to_npy()).map(|()| name)
            };
            args.push(match arg {
                Arg::Value(bytes) => {
                    json!({ "bytes": bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>() })
                }
                Arg::Alias { .. } => return Err(io::Error::other("a launch file cannot alias its buffers")),
                Arg::Buffer(buffer) | Arg::Tensor(buffer, _) => {
                    let mut entry = json!({ "buffer": save("", &buffer.initial)? });
                    if let Some(expect) = &buffer.expect {
                        entry["expect"] = save(".expected", expect)?.into();
                    }
                    if let Some(Tolerance { rtol, atol }) = buffer.tolerance {
                        (entry["rtol"], entry["atol"]) = (rtol.into(), atol.into());
                    }
                    if let Arg::Tensor(_, tiling) = arg {
                        entry["tensor_map"] = json!(tiling);
                    }
                    entry
                }
            });
        }
        let Self { kernel, grid, block, shared_bytes, .. } = self;
        let file =
            json!({ "kernel": kernel, "grid": grid, "block": block, "shared_bytes": shared_bytes, "args": args });
        fs::write(folder.join("launch.json"), format!("{file}\n"))
    }
}

fn read(path: &Path) -> Result<(Launch, Vec<PathBuf>), String> {
    let text = fs::read_to_string(path).map_err(|error| error.to_string())?;
    let file: LaunchFile =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| error.to_string())?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let names = file.args.iter().flat_map(|entry| entry.buffer.iter().chain(&entry.expect));
    let files = names.map(|name| folder.join(name)).chain([path.to_owned()]).collect();
    let resolve =
        |(index, entry): (usize, ArgEntry)| entry.resolve(folder).map_err(|cause| format!("argument {index}: {cause}"));
    let launch = Launch {
        kernel: file.kernel,
        grid: dimensions("grid", &file.grid)?,
        block: dimensions("block", &file.block)?,
        shared_bytes: file.shared_bytes,
        args: file.args.into_iter().enumerate().map(resolve).collect::<Result<_, _>>()?,
    };
    launch.validate().map_err(|error| error.to_string())?;
    Ok((launch, files))
}

fn dimensions(name: &str, given: &[u32]) -> Result<[u32; 3], String> {
    match *given {
        [x] => Ok([x, 1, 1]),
        [x, y] => Ok([x, y, 1]),
        [x, y, z] => Ok([x, y, z]),
        _ => Err(format!("`{name}` has {} numbers, but takes 1 to 3", given.len())),
    }
}

impl ArgEntry {
    fn resolve(self, folder: &Path) -> Result<Arg, String> {
        if let Some(value) = self.f32.filter(|&value| (value as f32).is_infinite()) {
            return Err(format!("{value:e} is too large for `f32`"));
        }
        let has_tolerance = self.rtol.is_some() || self.atol.is_some();
        if self.expect.is_some() && self.buffer.is_none() {
            return Err("`expect` needs `buffer`".into());
        }
        if self.tensor_map.is_some() && self.buffer.is_none() {
            return Err("`tensor_map` needs `buffer`".into());
        }
        if has_tolerance && self.expect.is_none() {
            return Err("`rtol` and `atol` need `expect`".into());
        }
        let values = [
            self.i8.map(|value| value.to_le_bytes().to_vec()),
            self.i16.map(|value| value.to_le_bytes().to_vec()),
            self.i32.map(|value| value.to_le_bytes().to_vec()),
            self.i64.map(|value| value.to_le_bytes().to_vec()),
            self.f32.map(|value| (value as f32).to_le_bytes().to_vec()),
            self.f64.map(|value| value.to_le_bytes().to_vec()),
            self.bytes.as_deref().map(from_hex).transpose()?,
        ];
        let mut values = values.into_iter().flatten();
        match (self.buffer, values.next(), values.next()) {
            (None, Some(bytes), None) => Ok(Arg::Value(bytes)),
            (Some(name), None, _) => {
                let buffer = Buffer {
                    initial: load(folder, &name)?,
                    name,
                    expect: self.expect.map(|name| load(folder, &name)).transpose()?,
                    tolerance: has_tolerance
                        .then(|| Tolerance { rtol: self.rtol.unwrap_or(0.0), atol: self.atol.unwrap_or(0.0) }),
                };
                Ok(match self.tensor_map {
                    Some(tiling) => Arg::Tensor(buffer, tiling),
                    None => Arg::Buffer(buffer),
                })
            }
            _ => Err("give exactly one of `buffer`, `i8`, `i16`, `i32`, `i64`, `f32`, `f64` and `bytes`".into()),
        }
    }
}

fn load(folder: &Path, name: &str) -> Result<Array, String> {
    let path = folder.join(name);
    let array = fs::read(&path).map_err(|error| error.to_string()).and_then(|bytes| Array::from_npy(&bytes));
    array.map_err(|cause| format!("{}: {cause}", path.display()))
}

fn from_hex(text: &str) -> Result<Vec<u8>, String> {
    let digit = |c: char| c.to_digit(16).ok_or_else(|| format!("`bytes` holds {c:?}, which is not a hex digit"));
    let digits = text.chars().map(digit).collect::<Result<Vec<_>, _>>()?;
    if digits.len() % 2 == 1 {
        return Err("`bytes` has an odd number of hex digits".into());
    }
    Ok(digits.chunks(2).map(|pair| (pair[0] << 4 | pair[1]) as u8).collect())
}

//! The PTX simulator, written from NVIDIA's PTX ISA manual.
//!
//! `load` reads the text, lays out the variables and resolves every name. `isa` turns each instruction into an
//! operation on a warp's registers, once, so that running it looks at no text. `exec` schedules blocks, warps and
//! divergent threads over the state spaces of `spaces` and `shared`.

mod code;
mod exec;
mod isa;
mod load;
mod shared;
mod spaces;
mod tensor_map;
mod types;

use std::borrow::Cow;

use crate::meter::Meter;
use crate::{Error, Launch, Outcome, Signature};

pub(crate) fn run(module: &[u8], launch: &Launch, mut meter: Meter<'_>) -> Result<Outcome, Error> {
    let text = text(module);
    let mut device = spaces::Device::default();
    let args = device.global.place_args(launch)?;
    let program = load::load(&text, launch, &tensor_map::encode_args(launch, &args), &mut device)?;
    exec::run_grid(&program, launch, &mut device, &mut meter)?;
    Ok(Outcome { buffers: device.global.into_buffers(launch, &args), stats: meter.stats })
}

/// Checks, without running anything, that a PTX module has the launch's kernel and that the arguments fit it.
pub fn check_launch(module: &[u8], launch: &Launch) -> Result<(), Error> {
    launch.validate()?;
    load::check_launch(&text(module), launch)
}

pub(crate) fn signatures(module: &[u8]) -> Result<Vec<Signature>, Error> {
    load::signatures(&text(module))
}

fn text(module: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(module.strip_prefix(b"\xef\xbb\xbf").unwrap_or(module))
}

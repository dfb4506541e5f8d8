//! What the runtime and the command processor do before a kernel's first instruction.

mod dispatch;
mod image;
mod kernel;

pub(super) use dispatch::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE};
pub(crate) use image::signatures;
pub(super) use image::{Image, processor_of};
pub(super) use kernel::{Kernel, initial_sgprs, wave_size};

use crate::Error;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Module(format!("invalid code object: {cause}"))
}

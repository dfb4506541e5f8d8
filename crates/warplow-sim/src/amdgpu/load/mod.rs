//! What the runtime and the command processor do before a kernel's first instruction.

mod contents;
mod dispatch;
mod image;
mod kernel;

pub(super) use contents::Contents;
pub use contents::target_of;
pub(super) use dispatch::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE};
pub(super) use image::Image;
pub(crate) use image::signatures;
pub(super) use kernel::{Kernel, initial_sgprs};

use crate::Error;

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::Module(format!("invalid code object: {cause}"))
}

//! The AMD target.

pub mod kernel;
pub mod processor;
pub mod program;
pub mod space;

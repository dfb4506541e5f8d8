//! The AMD target.

pub mod finish;
pub mod kernel;
pub mod output;
pub mod processor;
pub mod program;
pub mod space;

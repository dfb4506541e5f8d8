//! Selection patterns and algebraic rules.
//!
//! A target describes its instructions in `.pat` files. Its build script hands them to [`compile`], which checks them
//! and writes a [`Table`] as Rust source. The one matcher in `warplow-codegen` runs that table. This crate also holds
//! the vocabulary that both sides share: value types ([`Vt`]) and operations ([`Op`]).
//!
//! The [`algebra`] is the part of the language in which a rule gives other operations, and not instructions.
//!
//! `docs/internals/patterns.md` describes the language.

mod compile;
mod op;
mod table;
mod vt;

pub use compile::{
    Argument, Error, FormOperand, Instruction, IntrinsicForm, Output, Source, algebra, build, check_outputs, compile,
    intrinsic_forms, read_sources, selection,
};
pub use op::Op;
pub use table::*;
pub use vt::{Vt, VtSet};

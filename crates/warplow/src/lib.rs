//! Warplow compiles LLVM IR for GPUs, without LLVM.
//!
//! ```
//! let ir = b"define ptx_kernel void @store(ptr %out) {
//!   store i32 42, ptr %out
//!   ret void
//! }";
//! let output = warplow::compile(ir, &warplow::Options::for_processor("sm_80"))?;
//! assert!(String::from_utf8_lossy(&output.bytes).contains(".entry store("));
//! # Ok::<(), warplow::Error>(())
//! ```
//!
//! [`compile`] takes one module and [`link_and_compile`] several, with libraries. Each gives an [`Output`], which
//! holds the file and describes its [`Kernel`]s, or an [`Error`] that says where the fault is. A process that
//! compiles many modules keeps a [`Compiler`].
//!
//! The library keeps no global state, so any number of threads may compile at once. It never prints or exits, and the
//! same input and options give the same bytes. With `default-features = false` the crate leaves out the programs, and
//! all that only they depend on.

pub use warplow_compiler::{
    Compiler, Division, Error, ErrorKind, FileType, FpContract, Input, Kernel, LaunchBounds, Location, MAX_INPUT_BYTES,
    NEWEST_PTX, Number, OptLevel, Options, Output, Parameter, ParameterKind, Resources, compile, link_and_compile,
    processors, stages,
};

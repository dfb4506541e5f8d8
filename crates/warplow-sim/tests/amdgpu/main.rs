//! The AMDGPU simulator on small assembled kernels. `cargo xtask cases` and `triton` prove it on compiled ones.

mod checks;
mod code_object;
mod errata;
mod instructions;
mod loading;
mod matrices;
mod rdna4;
mod robustness;
mod scratch;
mod wave64;

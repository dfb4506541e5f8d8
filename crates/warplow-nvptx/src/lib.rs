//! The NVIDIA target.
//!
//! PTX has unlimited registers and `ptxas` optimises it again, so the selected
//! instructions are printed as they come, unless they work on very long vectors. The instructions are in `patterns/`, the calling convention is in `abi`, and
//! `print` writes the module.

mod abi;
mod hooks;
mod interleave;
mod intrinsics;
mod print;
mod processor;
mod space;
mod target;

pub use hooks::RULE_TEXTS;
pub use print::KernelResources;
pub use processor::{Config, PROCESSORS, Processor, data_layout};

use warplow_codegen::{Settings, Trace};
use warplow_ir::{Result, Unit};

/// The stages that this target adds to the pipeline.
pub const STAGES: &[&str] = &["print"];

/// Compiles a verified module to PTX, and describes its kernels.
pub fn compile(
    mut unit: Unit,
    config: Config,
    settings: Settings,
    trace: &mut Trace,
) -> Result<(Vec<u8>, Vec<KernelResources>)> {
    warplow_codegen::copy_aliased_kernels(&mut unit)?;
    let Unit { mut module, bodies } = unit;
    let intrinsics = intrinsics::resolve(&mut module);
    let backend = target::Nvptx::new(&module, config, settings.contraction, intrinsics);
    warplow_codegen::compile(&backend, &module, bodies, settings, trace)
}

//! The NVIDIA target.
//!
//! PTX has unlimited registers and `ptxas` optimises it again, so the selected
//! instructions are printed as they come, unless they work on very long vectors. The instructions are in `patterns/`, the calling convention is in `abi`, and
//! `print` writes the module.

mod abi;
mod denormals;
mod features;
mod hooks;
mod interleave;
mod intrinsics;
mod launch_bounds;
mod libdevice;
mod nan_bits;
mod print;
mod processor;
mod shared_zeros;
mod space;
mod target;

pub use hooks::RULE_TEXTS;
pub use libdevice::answer_libraries;
pub use print::KernelResources;
pub use processor::{Config, NEWEST_PTX, PROCESSORS, Processor, data_layout, is_own_triple};

use warplow_codegen::{Buffers, Settings, Trace};
use warplow_ir::{GlobalKind, Module, Result, Unit};

/// The stages that this target adds to the pipeline.
pub const STAGES: &[&str] = &["print"];

/// Compiles a verified module to PTX, and describes its kernels.
pub fn compile(
    mut unit: Unit,
    config: Config,
    settings: Settings,
    buffers: Option<&mut Buffers>,
    trace: &mut Trace,
) -> Result<(Vec<u8>, Vec<KernelResources>)> {
    warplow_codegen::copy_aliased_kernels(&mut unit)?;
    let aliases = warplow_codegen::AliasTargets::new(&unit.module)?;
    let shared_zeros = shared_zeros::by_kernel(&unit, &aliases)?;
    let Unit { mut module, mut bodies } = unit;
    require_block_shapes(&mut module);
    let intrinsics = intrinsics::resolve(&mut module);
    let mut backend = target::Nvptx::new(&module, config, settings.contraction, intrinsics, aliases, shared_zeros);
    for (id, body) in &mut bodies {
        if let Some(function) = module.globals[*id].as_function() {
            backend.flushing[*id] = denormals::flush_inputs(&module, config, function.attrs.denormals, body)?;
        }
    }
    warplow_codegen::compile(&backend, &module, bodies, settings, buffers, trace)
}

/// With `.reqntid`, the driver refuses a launch in blocks of another shape than the code was written for.
fn require_block_shapes(module: &mut Module) {
    for global in module.globals.values_mut() {
        if let GlobalKind::Function(function) = &mut global.kind
            && let Some([x, y, z]) = function.attrs.required_size()
            && function.attrs.string("nvvm.reqntid").is_none()
        {
            function.attrs.set_string("nvvm.reqntid", format!("{x},{y},{z}"));
        }
    }
}

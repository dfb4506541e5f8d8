//! The AMD target. Nothing comes after it, so it does all that a back end must:
//!
//! | Stage | Module |
//! | --- | --- |
//! | Hardware modes, LDS layout and needed inputs | `modes`, `lds`, `survey` |
//! | Calling conventions, and operations that take many instructions | `abi`, `intrinsics`, `expand` |
//! | Uniformity, and the wave's way through the blocks | `flow` |
//! | Selection | `patterns/`, `hooks` |
//! | Register banks, execution masks and the memory model | `lower` |
//! | Paired LDS accesses, folded DPP and flags in VCC | `combine` |
//! | The order of instructions | `schedule` |
//! | Coalescing, spilling, allocation and the frame | `allocate`, `frame`, `clobbers` |
//! | Copies, calls and inline assembly as real instructions | `resolve` |
//! | Short forms, dual issue, waits, hazards and encoding | `finish` |
//! | Assembly and code objects | `output` |
//!
//! `pipeline` runs the machine stages, on the instructions of `code`, and `verify` checks what they leave.

mod abi;
mod address;
mod allocate;
mod clobbers;
mod code;
mod combine;
mod counters;
mod enqueue;
mod expand;
mod fat_pointer;
pub mod finish;
mod flow;
mod frame;
mod halves;
mod hidden_arguments;
mod hooks;
mod intrinsics;
pub mod kernel;
mod lds;
mod linkage;
mod lower;
mod modes;
mod module_asm;
mod narrow;
mod occupancy;
mod ocml;
pub mod output;
mod pipeline;
mod printf;
pub mod processor;
pub mod program;
mod record;
mod resolve;
mod schedule;
mod scratch;
mod space;
mod survey;
mod target;
#[cfg(test)]
mod tests;
mod verify;

pub use hooks::RULE_TEXTS;
pub use linkage::internalize_hidden;
pub use modes::configure;
pub use ocml::answer_libraries;
pub use output::{KernelResources, Output};
pub use pipeline::{OPTIONAL_PASSES, pass_bits, stages};
pub use processor::{Config, Format, PROCESSORS, Processor, TargetId, data_layout, is_own_triple, processor_of_triple};

use warplow_codegen::{Buffers, Settings, Trace};
use warplow_ir::{Global, Result, Unit};

/// Compiles a verified module, and says what each of its kernels needs.
pub fn compile(
    mut unit: Unit,
    config: Config,
    settings: Settings,
    buffers: Option<&mut Buffers>,
    trace: &mut Trace,
) -> Result<Output> {
    if settings.optimize {
        hidden_arguments::decline_unread(&mut unit);
    }
    survey::add_implied_kernels(&mut unit)?;
    enqueue::add_handles(&mut unit);
    printf::expand(&mut unit)?;
    let Unit { mut module, mut bodies } = unit;
    modes::settle_denormals(&mut module)?;
    let lds = lds::Layout::new(&mut module, &bodies)?;
    let intrinsics = intrinsics::resolve(&mut module, config.isa());
    let is_opaque = |global: &Global| !linkage::is_defined(global) || linkage::is_replaceable(&config, global);
    let survey = survey::Survey::new(&module, &bodies, is_opaque);
    let is_imported = |global: &Global| !global.has_definition() || linkage::is_replaceable(&config, global);
    let imports = module.globals.values().any(|global| global.as_function().is_some() && is_imported(global));
    let clobbers = clobbers::KnownClobbers::new(&config, &module, &bodies);
    let assembled = module_asm::define(config.isa(), &mut module, &mut bodies)?;
    let features = hooks::TABLE.feature_set(|feature| config.has_pattern_feature(feature));
    let backend = target::Amdgpu {
        assembled,
        module: &module,
        config,
        features,
        settings,
        imports,
        clobbers,
        survey,
        lds,
        intrinsics,
    };
    let output = warplow_codegen::compile(&backend, &module, bodies, settings, buffers, trace)?;
    if let Some(records) = &mut trace.records {
        record::describe_output(records, &config, &module, &output.file, &output.kernels);
    }
    Ok(output)
}

//! The AMD target. Nothing comes after it, so it does all that a back end must:
//!
//! | Stage | Module |
//! | --- | --- |
//! | LDS layout and needed inputs | `survey` |
//! | Calling conventions, and operations that take many instructions | `abi`, `intrinsics`, `expand` |
//! | Uniformity, and the wave's way through the blocks | `flow` |
//! | Selection | `patterns/`, `hooks` |
//! | Register banks, execution masks and the memory model | `lower` |
//! | Paired LDS accesses, folded DPP and flags in VCC | `combine` |
//! | The order of instructions | `schedule` |
//! | Coalescing, spilling, allocation and the frame | `allocate` |
//! | Short forms, dual issue, waits, hazards and encoding | `finish` |
//! | Assembly and code objects | `output` |

mod abi;
mod address;
mod allocate;
mod code;
mod combine;
mod expand;
pub mod finish;
mod flow;
mod hooks;
mod intrinsics;
pub mod kernel;
mod lower;
mod occupancy;
pub mod output;
pub mod processor;
pub mod program;
mod record;
mod schedule;
mod space;
mod survey;
mod target;

pub use hooks::RULE_TEXTS;
pub use output::KernelResources;
pub use processor::{Config, Format, PROCESSORS, Processor, data_layout};

use warplow_codegen::{Settings, Trace};
use warplow_ir::{Result, Unit};

/// The stages that this target adds to the pipeline.
pub fn stages() -> impl Iterator<Item = &'static str> {
    ["lower", "schedule", "allocate"].into_iter().chain(finish::STAGES.iter().copied())
}

/// Compiles a verified module, and says what each of its kernels needs.
pub fn compile(
    mut unit: Unit,
    config: Config,
    settings: Settings,
    trace: &mut Trace,
) -> Result<(Vec<u8>, Vec<KernelResources>)> {
    survey::add_implied_kernels(&mut unit)?;
    let Unit { mut module, bodies } = unit;
    let (intrinsics, survey) = (intrinsics::resolve(&mut module), survey::Survey::new(&module, &bodies)?);
    let imports = module.globals.values().any(|global| global.as_function().is_some_and(|function| !function.defined));
    let backend = target::Amdgpu {
        module: &module,
        config,
        level: settings.level,
        imports,
        contraction: settings.contraction,
        survey,
        intrinsics,
    };
    let (file, kernels) = warplow_codegen::compile(&backend, &module, bodies, settings, trace)?;
    if let Some(records) = &mut trace.records {
        record::describe_output(records, &config, &module, &file, &kernels);
    }
    Ok((file, kernels))
}

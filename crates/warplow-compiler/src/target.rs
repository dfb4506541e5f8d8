//! Chooses the target, from the options or else from the module, and hands each step to it.

use crate::{Error, FileType, Kernel, Options, Output};
use cranelift_entity::EntitySet;
use warplow_amdgpu as amdgpu;
use warplow_codegen::Buffers;
use warplow_codegen::Trace;
use warplow_codegen::patterns::RuleTexts;
use warplow_ir::{DataLayout, GlobalId, Module, Unit};
use warplow_nvptx as nvptx;

/// The names that [`Options::processor`] takes.
pub fn processors() -> Vec<&'static str> {
    let amd = amdgpu::PROCESSORS.iter().map(|processor| processor.name);
    nvptx::PROCESSORS.iter().map(|processor| processor.name).chain(amd).collect()
}

#[derive(Clone, Copy)]
pub enum Target {
    Nvptx(nvptx::Config),
    Amdgpu(amdgpu::Config),
}

impl Target {
    /// Answers what the vendor's libraries ask, with the user's definitions first. Gives the functions that must be
    /// folded even if they are no library's.
    pub fn answer_libraries(
        &self,
        unit: &mut Unit,
        options: &Options,
        has_libraries: bool,
    ) -> warplow_ir::Result<EntitySet<GlobalId>> {
        let given = &|name: &[u8]| options.definitions.iter().rfind(|it| it.0.as_bytes() == name).map(|it| it.1);
        match self {
            Self::Nvptx(config) => nvptx::answer_libraries(unit, config, given),
            Self::Amdgpu(config) if has_libraries => {
                amdgpu::answer_libraries(unit, config, given).map(|()| EntitySet::new())
            }
            Self::Amdgpu(_) => Ok(EntitySet::new()),
        }
    }

    /// Makes internal what the optimiser may take for the module's own.
    pub fn internalize(&self, module: &mut Module) {
        if let Self::Amdgpu(_) = self {
            amdgpu::internalize_hidden(module);
        }
    }

    /// The output, without what the trace holds.
    pub fn compile(
        self,
        unit: Unit,
        options: &Options,
        buffers: Option<&mut Buffers>,
        trace: &mut Trace,
    ) -> warplow_ir::Result<Output> {
        let settings = options.settings(&self);
        let (assembly, bytes, kernels) = match self {
            Self::Nvptx(config) => {
                let (ptx, kernels) = nvptx::compile(unit, config, settings, buffers, trace)?;
                (options.with_assembly.then(|| ptx.clone()), ptx, kernels.into_iter().map(Kernel::of_nvidia).collect())
            }
            Self::Amdgpu(mut config) => {
                (config.with_assembly, config.function_sections) = (options.with_assembly, options.function_sections);
                let output = amdgpu::compile(unit, config, settings, buffers, trace)?;
                (output.assembly, output.file, output.kernels.into_iter().map(Kernel::of_amd).collect())
            }
        };
        Ok(Output { bytes, assembly, kernels, times: Vec::new(), dumps: String::new() })
    }

    pub fn rule_texts(&self) -> &'static RuleTexts {
        match self {
            Self::Nvptx(_) => &nvptx::RULE_TEXTS,
            Self::Amdgpu(_) => &amdgpu::RULE_TEXTS,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    fn of_triple(triple: &str) -> Result<Self, String> {
        match triple {
            _ if nvptx::is_own_triple(triple) => Ok(Self::Nvidia),
            _ if amdgpu::is_own_triple(triple) => Ok(Self::Amd),
            _ => Err(format!(
                "the target `{triple}` is not supported; Warplow compiles for nvptx64 and amdgcn-amd-amdhsa"
            )),
        }
    }

    fn of_processor(name: &str) -> Result<Self, Error> {
        match nvptx::Processor::find(name) {
            Some(_) => Ok(Self::Nvidia),
            None => amd_processor(amdgpu::TargetId::parse(name)).map(|_| Self::Amd),
        }
    }
}

fn nvidia_processor(name: &str) -> Result<nvptx::Processor, Error> {
    nvptx::Processor::find(name).ok_or_else(|| Error::unknown("processor", name, &processors()))
}

fn amd_processor(id: amdgpu::TargetId) -> Result<amdgpu::Processor, Error> {
    amdgpu::Processor::find(id.name).ok_or_else(|| Error::unknown("processor", id.name, &processors()))
}

/// What the options say of the target. The data layout must be settled from it before the module is read, and the
/// processor only after.
pub struct Request<'a> {
    options: &'a Options,
    vendor: Option<Vendor>,
}

impl<'a> Request<'a> {
    pub fn new(options: &'a Options) -> Result<Self, Error> {
        let by_triple = options.triple.as_deref().map(Vendor::of_triple).transpose().map_err(Error::in_options)?;
        let by_processor = options.processor.as_deref().map(Vendor::of_processor).transpose()?;
        if by_triple.zip(by_processor).is_some_and(|(first, second)| first != second) {
            return Err(Error::in_options("the processor and the target triple are of different vendors"));
        }
        Ok(Self { options, vendor: by_triple.or(by_processor) })
    }

    fn vendor(&self, module_triple: &str) -> Result<Vendor, String> {
        match self.vendor {
            Some(vendor) if self.options.triple.is_some() || module_triple.is_empty() => Ok(vendor),
            None if module_triple.is_empty() => {
                Err("the module has no target triple; name a processor with -mcpu".into())
            }
            chosen => match Vendor::of_triple(module_triple)? {
                own if chosen.is_some_and(|chosen| chosen != own) => {
                    Err(format!("the module is for `{module_triple}`, which is not the processor's target"))
                }
                own => Ok(own),
            },
        }
    }

    pub fn data_layout(&self, module_triple: &str, declared: &DataLayout) -> Result<DataLayout, String> {
        match self.vendor(module_triple)? {
            Vendor::Nvidia => nvptx::data_layout(declared, self.options.short_pointers),
            Vendor::Amd => amdgpu::data_layout(),
        }
    }

    /// Fails unless a module for the triple `other` can be linked to one for `own`.
    pub fn check_linkable(&self, own: &str, other: &str) -> Result<(), String> {
        if other.is_empty() || self.options.triple.is_some() || Vendor::of_triple(other)? == self.vendor(own)? {
            return Ok(());
        }
        Err(format!("this module is for `{other}`, and cannot be linked to one for another target"))
    }

    /// Also gives the module the triple that the options name.
    pub fn resolve(&self, module: &mut Module) -> Result<Target, Error> {
        let options = self.options;
        if let Some(triple) = &options.triple {
            module.triple.clone_from(triple);
        }
        let by_triple = amdgpu::processor_of_triple(&module.triple);
        let attribute = |key| module.globals.values().find_map(|global| global.as_function()?.attrs.string(key));
        let processor = options.processor.as_deref().or_else(|| attribute("target-cpu")).or(by_triple.as_deref());
        match self.vendor(&module.triple).map_err(Error::in_options)? {
            Vendor::Amd => {
                let id = processor
                    .map(amdgpu::TargetId::parse)
                    .ok_or_else(|| Error::in_options("the module names no processor; name one with -mcpu"))?;
                let format = match options.file_type {
                    FileType::Assembly => amdgpu::Format::Assembly,
                    FileType::Object => amdgpu::Format::Object,
                    FileType::Hsaco | FileType::Loadable => amdgpu::Format::Loadable,
                };
                let processor = amd_processor(id)?;
                amdgpu::configure(module, processor, &id.features(&options.features), format)
                    .map(Target::Amdgpu)
                    .map_err(Error::in_options)
            }
            Vendor::Nvidia if matches!(options.file_type, FileType::Object | FileType::Hsaco) => {
                Err(Error::in_options("NVPTX has no object files; its only file type is `asm`"))
            }
            Vendor::Nvidia => {
                // The module's PTX version goes with the module's processor.
                let own =
                    attribute("target-features").filter(|_| options.processor.is_none() && options.features.is_empty());
                let processor = nvidia_processor(processor.unwrap_or(nvptx::Processor::DEFAULT))?;
                let config = match own {
                    Some(own) => nvptx::Config::for_module(processor, own),
                    None => nvptx::Config::new(processor, &options.features).map_err(Error::in_options)?,
                };
                Ok(Target::Nvptx(config))
            }
        }
    }
}

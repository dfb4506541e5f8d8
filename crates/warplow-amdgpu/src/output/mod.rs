//! The output file: assembly, a relocatable object, or the shared object that the runtime loads.
//!
//! [`Contents`] gathers what the file holds, whatever its format: the symbols, each kernel's descriptor, and the
//! metadata. `assembly` prints that, and `sections` lays it out for `elf`, which also does the linker's work.

mod assembly;
mod descriptor;
mod document;
mod dwarf;
mod elf;
mod metadata;
mod resources;
mod sections;
mod symbols;

use crate::finish::FunctionCode;
use crate::kernel::code_object_version;
use crate::processor::{Config, Format};
use descriptor::Descriptor;
use document::Document;
use symbols::{Definition, Symbols};
use warplow_ir::{Error, Function, GlobalId, Lines, Module, Pos, Result};

pub use resources::KernelResources;
pub(crate) use resources::wave_limits;

/// A kernel, and what it uses with all that it calls.
struct Kernel<'a> {
    id: GlobalId,
    function: &'a Function,
    /// With the kernel's own modes.
    config: Config,
    code: &'a FunctionCode,
    resources: KernelResources,
    /// Of the code object format.
    version: u8,
}

struct Contents<'a> {
    config: &'a Config,
    /// Of the code object format.
    version: u8,
    symbols: Symbols<'a>,
    descriptors: Vec<Descriptor>,
    metadata: Document,
    lines: &'a Lines,
}

pub struct Output {
    pub file: Vec<u8>,
    /// With [`Config::with_assembly`], the same code as text.
    pub assembly: Option<Vec<u8>>,
    pub kernels: Vec<KernelResources>,
}

pub fn write(config: &Config, module: &Module, functions: &[(GlobalId, FunctionCode)]) -> Result<Output> {
    let version = code_object_version(module)?;
    if version < 6 && config.processor.stands_for.is_some() {
        let message =
            format!("{} needs code object version 6, but the module asks for {version}", config.processor.name);
        return Err(Error::at(Pos::UNKNOWN, message));
    }
    let symbols = Symbols::gather(config, module, functions)?;
    let kernels = resources::kernels(config, module, &symbols, functions, version)?;
    let descriptors = kernels.iter().map(|kernel| Descriptor::new(module, &symbols, kernel));
    let descriptors: Vec<_> = descriptors.collect::<Result<_>>()?;
    check_descriptor_names(&symbols, &descriptors)?;
    let metadata = metadata::describe(config, module, &symbols, &kernels, version);
    let contents = Contents { config, version, symbols, descriptors, metadata, lines: &module.lines };
    let file = match config.format {
        Format::Assembly => assembly::print(&contents)?,
        Format::Object => elf::relocatable(&contents, &sections::lay_out(&contents)?)?,
        Format::Loadable => elf::loadable(&contents, sections::lay_out(&contents)?)?,
    };
    let is_text = config.format == Format::Assembly;
    let assembly = config.with_assembly.then(|| if is_text { Ok(file.clone()) } else { assembly::print(&contents) });
    let assembly = assembly.transpose()?;
    Ok(Output { file, assembly, kernels: kernels.into_iter().map(|kernel| kernel.resources).collect() })
}

fn check_descriptor_names(symbols: &Symbols, descriptors: &[Descriptor]) -> Result<()> {
    let mut suspects = symbols.all.values().filter(|symbol| symbol.name.ends_with(b".kd"));
    let clash = suspects.find(|symbol| {
        !matches!(symbol.definition, Definition::Absent | Definition::Undefined)
            && descriptors.iter().any(|descriptor| descriptor.name == *symbol.name)
    });
    clash.map_or(Ok(()), |symbol| {
        Err(Error::at(symbol.pos, format!("`{}` has the name of a kernel's descriptor", symbol.display_name())))
    })
}

/// Such as `amdgcn-amd-amdhsa--gfx942:xnack-`.
fn target_id(config: &Config) -> String {
    let mut id = format!("amdgcn-amd-amdhsa--{}", config.processor.name);
    for (name, setting) in [(":sramecc", config.sramecc), (":xnack", config.xnack)] {
        if let Some(on) = setting {
            id.extend([name, if on { "+" } else { "-" }]);
        }
    }
    id
}

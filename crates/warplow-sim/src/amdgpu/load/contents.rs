//! The functions and descriptors of an object, linked or not, read without loading it.

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};
use rustc_hash::FxHashSet;
use warplow_amdgpu_isa::{Isa, Operand};

use super::damaged;
use super::image::processor_of;
use super::kernel::wave_size;
use crate::Error;
use crate::amdgpu::processor::Processor;

/// A symbol's name and bytes.
type Defined<'a> = (&'a [u8], &'a [u8]);

pub(in crate::amdgpu) struct Contents<'a> {
    /// In the object's size of wave.
    pub cpu: &'static Processor,
    pub xnack: bool,
    /// By the names of their kernels.
    pub descriptors: Vec<Defined<'a>>,
    pub functions: Vec<Defined<'a>>,
}

impl<'a> Contents<'a> {
    pub fn read(module: &'a [u8]) -> Result<Self, Error> {
        let file = ElfFile64::<LittleEndian>::parse(module).map_err(damaged)?;
        let cpu = processor_of(file.elf_header())?;
        let (mut descriptors, mut functions, mut seen) = (Vec::new(), Vec::new(), FxHashSet::default());
        for symbol in file.symbols().filter(|symbol| symbol.size() > 0) {
            let Some(section) = symbol.section_index() else { continue };
            let name = symbol.name_bytes().map_err(damaged)?;
            let (list, name) = match name.strip_suffix(b".kd") {
                Some(kernel) if symbol.size() == 64 => (&mut descriptors, kernel),
                _ if symbol.kind() == SymbolKind::Text && seen.insert((section, symbol.address())) => {
                    (&mut functions, name)
                }
                _ => continue,
            };
            let bytes =
                file.section_by_index(section).and_then(|section| section.data_range(symbol.address(), symbol.size()));
            list.push((name, bytes.map_err(damaged)?.ok_or_else(|| damaged("a symbol lies outside its section"))?));
        }
        // An object says how wide its waves are only in its descriptors. Without any, its code has to show that.
        let lanes = match descriptors.first() {
            Some(descriptor) => wave_size(descriptor.1),
            None if functions.iter().any(|function| names_wide_exec(cpu.isa, function.1)) => 64,
            None => cpu.isa.wave_size(),
        };
        if descriptors.iter().any(|descriptor| wave_size(descriptor.1) != lanes) {
            return Err(Error::Unsupported("waves of both sizes in one object".into()));
        }
        let cpu = cpu.in_waves_of(lanes).ok_or_else(|| damaged("the wave size is wrong"))?;
        Ok(Self { cpu, xnack: file.elf_header().e_flags(LittleEndian) >> 8 & 1 == 1, descriptors, functions })
    }
}

fn names_wide_exec(isa: Isa, mut code: &[u8]) -> bool {
    while let Ok((bundle, size)) = isa.decode(code) {
        let (inst, name) = (bundle.first, bundle.first.op.name());
        let names_exec = inst.dst.iter().chain(&inst.src).any(|operand| *operand == Operand::EXEC);
        if name.ends_with("exec_b64") || name.starts_with("s_") && name.ends_with("_b64") && names_exec {
            return true;
        }
        code = &code[size..];
    }
    false
}

/// The processor that an AMD object is for, and its instructions in the object's size of wave.
pub fn target_of(module: &[u8]) -> Result<(&'static str, Isa), Error> {
    Contents::read(module).map(|contents| (contents.cpu.name, contents.cpu.isa))
}

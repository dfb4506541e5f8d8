//! Loads a code object's segments into memory and applies its dynamic relocations.

use std::ops::Range;

use object::LittleEndian as Le;
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, SectionTable, Sym};

use super::kernel::Metadata;
use super::{Kernel, damaged};
use crate::amdgpu::processor::{PROCESSORS, Processor};
use crate::memory::Memory;
use crate::{Error, Launch, Signature};

type Header = FileHeader64<Le>;

const MAX_BYTES: u64 = 1 << 30;
const PAGE: u64 = 4096;
const NT_AMDGPU_METADATA: u32 = 32;
const ELFOSABI_AMDGPU_HSA: u8 = 64;

/// A loaded code object.
pub(in crate::amdgpu) struct Image {
    /// In the waves of the launch's kernel.
    pub cpu: &'static Processor,
    /// Whether the code may run with page-fault replay on, and with error-correcting registers.
    pub xnack: bool,
    pub sramecc: bool,
    base: u64,
    size: u64,
    /// Addresses and `PF_*` permissions.
    segments: Vec<(Range<u64>, u32)>,
    /// By address.
    functions: Vec<(u64, String)>,
}

impl Image {
    /// Whether an address is in the image or in what a dispatch places after it, and not in a buffer of the launch.
    pub fn is_runtime_address(&self, address: u64) -> bool {
        address >= self.base
    }

    /// Loads `module` and finds the launch's kernel in it.
    pub fn load(module: &[u8], launch: &Launch, memory: &mut Memory) -> Result<(Image, Kernel), Error> {
        let (header, cpu) = open(module)?;
        let program_headers = header.program_headers(Le, module).map_err(damaged)?;
        let sections = header.sections(Le, module).map_err(damaged)?;

        let loads = || program_headers.iter().filter(|segment| segment.p_type(Le) == elf::PT_LOAD);
        let size = loads().map(|segment| segment.p_vaddr(Le).saturating_add(segment.p_memsz(Le))).max();
        let size = size
            .filter(|size| *size <= MAX_BYTES)
            .ok_or_else(|| damaged("its segments are missing or span over 1 GiB"))?;
        let base = memory.allocate("the code object".into(), size, PAGE)?;
        // A feature is 0 if unsupported, 1 for either setting, 2 for off and 3 for on.
        let may_be_on = |at: u32| header.e_flags(Le) >> at & 1 == 1;
        let mut image =
            Image { cpu, xnack: may_be_on(8), sramecc: may_be_on(10), base, size, segments: vec![], functions: vec![] };
        for segment in loads() {
            let data = segment.data(Le, module).ok().filter(|data| data.len() as u64 <= segment.p_memsz(Le));
            let data = data.ok_or_else(|| damaged("a segment's content does not fit the file or the segment"))?;
            let start = base + segment.p_vaddr(Le);
            memory.write(start, data.len()).map_err(damaged)?.copy_from_slice(data);
            image.segments.push((start..start + segment.p_memsz(Le), segment.p_flags(Le)));
        }
        image.relocate(module, &sections, memory)?;

        let mut exported = Vec::new();
        for kind in [elf::SHT_DYNSYM, elf::SHT_SYMTAB] {
            let table = sections.symbols(Le, module, kind).map_err(damaged)?;
            for symbol in table.iter().filter(|symbol| !symbol.is_undefined(Le)) {
                let name = String::from_utf8_lossy(table.symbol_name(Le, symbol).map_err(damaged)?).into_owned();
                let address = base.wrapping_add(symbol.st_value(Le));
                if symbol.st_type() == elf::STT_FUNC {
                    image.functions.push((address, name));
                } else if kind == elf::SHT_DYNSYM {
                    exported.push((address, name));
                }
            }
        }
        image.functions.sort();

        let kernel = Kernel::find(&mut image, metadata(header, module)?, &exported, launch, memory)?;
        Ok((image, kernel))
    }

    fn relocate(&self, module: &[u8], sections: &SectionTable<Header>, memory: &mut Memory) -> Result<(), Error> {
        let symbols = sections.symbols(Le, module, elf::SHT_DYNSYM).map_err(damaged)?;
        for section in sections.iter().filter(|section| section.sh_flags(Le) & u64::from(elf::SHF_ALLOC) != 0) {
            let Some((relocations, _)) = section.rela(Le, module).map_err(damaged)? else { continue };
            for relocation in relocations {
                let symbol = || {
                    let symbol =
                        symbols.symbol(object::SymbolIndex(relocation.r_sym(Le, false) as usize)).map_err(damaged)?;
                    if !symbol.is_undefined(Le) {
                        let origin = if symbol.is_absolute(Le) { 0 } else { self.base };
                        return Ok(origin.wrapping_add(symbol.st_value(Le)));
                    }
                    let name = String::from_utf8_lossy(symbols.symbol_name(Le, symbol).map_err(damaged)?);
                    if symbol.is_weak() { Ok(0) } else { Err(Error::Module(format!("undefined symbol `{name}`"))) }
                };
                // The value, and which of its bytes are stored.
                let (value, bytes) = match relocation.r_type(Le, false) {
                    0 => continue,
                    1 | 6 => (symbol()?, 0..4), // R_AMDGPU_ABS32_LO, R_AMDGPU_ABS32
                    2 => (symbol()?, 4..8),     // R_AMDGPU_ABS32_HI
                    3 => (symbol()?, 0..8),     // R_AMDGPU_ABS64
                    13 => (self.base, 0..8),    // R_AMDGPU_RELATIVE64
                    other => {
                        return Err(damaged(format_args!("the runtime does not apply relocations of type {other}")));
                    }
                };
                let value = value.wrapping_add_signed(relocation.r_addend(Le)).to_le_bytes();
                let place = self.base + relocation.r_offset(Le).min(MAX_BYTES);
                memory
                    .write(place, bytes.len())
                    .map_err(|_| damaged("a relocation lies outside the image"))?
                    .copy_from_slice(&value[bytes]);
            }
        }
        Ok(())
    }

    fn segment(&self, address: u64, permission: u32) -> Option<&Range<u64>> {
        self.segments
            .iter()
            .find(|(range, flags)| range.contains(&address) && flags & permission != 0)
            .map(|found| &found.0)
    }

    /// Checks an access to global memory against the segments, if it falls in the image.
    #[inline]
    pub fn check_access(&self, address: u64, size: usize, write: bool) -> Result<(), String> {
        if address.wrapping_sub(self.base) >= self.size {
            return Ok(());
        }
        match self.segment(address, if write { elf::PF_W } else { elf::PF_R }) {
            Some(segment) if address + size as u64 <= segment.end => Ok(()),
            _ => {
                let (access, kind) = if write { ("write", "writable") } else { ("read", "readable") };
                let offset = address - self.base;
                Err(format!(
                    "out-of-bounds {access} of {size} bytes at {offset:#x}, outside the image's {kind} segments"
                ))
            }
        }
    }

    /// The offset in the image of an address that an instruction can have.
    #[inline]
    pub fn code_offset(&self, address: u64) -> Option<u64> {
        self.segment(address, elf::PF_X).filter(|_| address.is_multiple_of(4)).map(|_| address - self.base)
    }

    /// The code from `address` to the end of its segment.
    pub fn code<'a>(&self, address: u64, memory: &'a Memory) -> Option<&'a [u8]> {
        memory.read(address, (self.segment(address, elf::PF_X)?.end - address) as usize).ok()
    }

    /// An address as `function+0x40`.
    pub fn locate(&self, address: u64) -> String {
        match self.functions[..self.functions.partition_point(|function| function.0 <= address)].last() {
            Some((start, name)) => format!("{name}+{:#x}", address - start),
            None => format!("offset {:#x}", address.wrapping_sub(self.base)),
        }
    }
}

pub(crate) fn signatures(module: &[u8]) -> Result<Vec<Signature>, Error> {
    Ok(metadata(open(module)?.0, module)?.iter().map(Metadata::signature).collect())
}

fn open(module: &[u8]) -> Result<(&Header, &'static Processor), Error> {
    let header = Header::parse(module).map_err(damaged)?;
    header.endian().map_err(damaged)?;
    let cpu = processor_of(header)?;
    if header.e_type(Le) != elf::ET_DYN {
        return Err(damaged("it is not a shared object; link a relocatable object first, with `ld.lld -shared`"));
    }
    Ok((header, cpu))
}

/// That of every kernel. A linker keeps the note of each object.
fn metadata(header: &Header, module: &[u8]) -> Result<Vec<Metadata>, Error> {
    let mut kernels: Option<Vec<_>> = None;
    for segment in header.program_headers(Le, module).map_err(damaged)? {
        let Some(mut notes) = segment.notes(Le, module).map_err(damaged)? else { continue };
        while let Some(note) = notes.next().map_err(damaged)? {
            if note.name() == b"AMDGPU" && note.n_type(Le) == NT_AMDGPU_METADATA {
                kernels.get_or_insert_default().extend(Metadata::read(note.desc())?);
            }
        }
    }
    kernels.ok_or_else(|| damaged("it has no metadata note"))
}

pub(super) fn processor_of(header: &Header) -> Result<&'static Processor, Error> {
    if header.e_machine(Le) != elf::EM_AMDGPU || header.e_ident.os_abi != ELFOSABI_AMDGPU_HSA {
        return Err(damaged("it is an ELF file, but not one for amdgcn-amd-amdhsa"));
    }
    let version = u32::from(header.e_ident.abi_version) + 2;
    if !(4..=6).contains(&version) {
        return Err(Error::Unsupported(format!("code object version {version} (it has 4 to 6)")));
    }
    let machine = header.e_flags(Le) & 0xff;
    PROCESSORS.iter().find(|cpu| cpu.elf_machine == machine).ok_or_else(|| {
        let known = PROCESSORS.iter().map(|cpu| cpu.name).collect::<Vec<_>>().join(", ");
        Error::Unsupported(format!("the processor with ELF machine number {machine:#x} (it has {known})"))
    })
}

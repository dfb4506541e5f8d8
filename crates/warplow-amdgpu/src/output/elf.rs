//! The two ELF forms. The loadable one is what a linker would make of the relocatable one.
//!
//! It has three segments: read-only (the headers, the metadata note, the dynamic tables and `.rodata`), code, and
//! writable (`.dynamic`, `.got`, `.data` and `.bss`). They are packed in the file, and each lies one more page from its
//! file offset than the one before, so no two share a page in memory.

use super::dwarf::{self, DebugSection};
use super::sections::{Kind, Part, Sections};
use super::symbols::{Binding, Definition, Section};
use super::{Contents, descriptor};
use crate::processor::Features;
use cranelift_entity::SecondaryMap;
use object::write::StringId;
use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};
use rustc_hash::FxHashSet;
use warplow_ir::{Error, GlobalId, Pos, Result};

const ELFOSABI_AMDGPU_HSA: u8 = 64;
const NT_AMDGPU_METADATA: u32 = 32;
const R_AMDGPU_ABS32: u32 = 6;
const PAGE: u64 = 4096;

/// An entry of the symbol table.
struct Entry<'a> {
    name: &'a [u8],
    /// `None` for a descriptor.
    global: Option<GlobalId>,
    place: Option<(Section, u64)>,
    size: u64,
    binding: Binding,
    is_hidden: bool,
    is_function: bool,
    /// The alignment of a common symbol.
    common: Option<u64>,
}

impl Entry<'_> {
    fn to_elf(&self, name: StringId, pieces: &Pieces) -> Sym {
        let binding = [elf::STB_LOCAL, elf::STB_GLOBAL, elf::STB_WEAK][self.binding as usize];
        let is_defined = self.place.is_some() || self.common.is_some();
        let kind = match is_defined {
            true if self.is_function => elf::STT_FUNC,
            true => elf::STT_OBJECT,
            false => elf::STT_NOTYPE,
        };
        let place = self.place.map(|(section, offset)| pieces.locate(section, offset));
        let visibility = match self.binding {
            _ if self.is_hidden => elf::STV_HIDDEN,
            Binding::Global | Binding::Weak if is_defined => elf::STV_PROTECTED,
            _ => elf::STV_DEFAULT,
        };
        Sym {
            name: Some(name),
            section: place.map(|(index, _)| index),
            st_info: binding << 4 | kind,
            st_other: visibility,
            st_shndx: if self.common.is_some() { elf::SHN_COMMON } else { elf::SHN_UNDEF },
            st_value: place.map(|(_, value)| value).or(self.common).unwrap_or(0),
            st_size: self.size,
        }
    }
}

/// The symbol table, local symbols first. Linking makes hidden symbols local and drops undefined ones.
fn entries<'a>(contents: &'a Contents, sections: &Sections, linked: bool) -> Result<Vec<Entry<'a>>> {
    let symbols = &contents.symbols;
    let mut entries = Vec::new();
    for (id, symbol) in symbols.all.iter().filter(|(_, symbol)| !matches!(symbol.definition, Definition::Absent)) {
        let (place, size, is_hidden) = (sections.places[id], symbol.size, symbol.is_hidden);
        let binding = if linked && is_hidden { Binding::Local } else { symbol.binding };
        if place.is_some() || !linked {
            let is_function = symbols.is_function(id);
            let (name, common) =
                (&symbol.name, matches!(symbol.definition, Definition::Common).then_some(symbol.align));
            entries.push(Entry { name, global: Some(id), place, size, binding, is_hidden, is_function, common });
        }
    }
    let taken: FxHashSet<_> = entries.iter().map(|entry| entry.name).filter(|name| name.ends_with(b".kd")).collect();
    for (index, entry) in (0..).zip(&contents.descriptors) {
        let kernel = &symbols.all[entry.kernel];
        if taken.contains(&entry.name[..]) {
            let name = kernel.display_name();
            return Err(Error::at(
                kernel.pos,
                format!("the kernel `{name}` needs the name `{name}.kd`, which is taken"),
            ));
        }
        entries.push(Entry {
            name: &entry.name,
            global: None,
            place: Some((Section::Rodata, index * descriptor::BYTES)),
            size: descriptor::BYTES,
            binding: kernel.binding,
            is_hidden: false,
            is_function: false,
            common: None,
        });
    }
    entries.sort_by_key(|entry| entry.binding != Binding::Local);
    Ok(entries)
}

fn note(contents: &Contents) -> Vec<u8> {
    let (owner, data) = (b"AMDGPU\0", contents.metadata.to_message_pack());
    let mut note = [owner.len() as u32, data.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes).concat();
    for part in [&owner[..], &data] {
        note.extend(part);
        note.resize(note.len().next_multiple_of(4), 0);
    }
    note
}

fn write_header(writer: &mut Writer, contents: &Contents, e_type: u16) -> Result<()> {
    let config = contents.config;
    // 0 if the processor lacks the feature, 1 for either setting, 2 for off and 3 for on.
    let feature =
        |feature: Features, setting: Option<bool>| setting.map_or(config.has(feature).into(), |on| 2 + u32::from(on));
    let header = FileHeader {
        os_abi: ELFOSABI_AMDGPU_HSA,
        abi_version: contents.version - 2,
        e_type,
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: config.processor.elf_machine
            | feature(Features::XNACK, config.xnack) << 8
            | feature(Features::SRAMECC, config.sramecc) << 10
            // The version of a generic processor.
            | u32::from(config.processor.stands_for.is_some()) << 24,
    };
    writer
        .write_file_header(&header)
        .map_err(|error| Error::at(Pos::UNKNOWN, format!("cannot write the object: {error}")))
}

/// Where something lies in the file and in memory.
#[derive(Clone, Copy, Default)]
struct Extent {
    offset: u64,
    address: u64,
    size: u64,
    align: u64,
}

impl Extent {
    /// `shift` is how far its address is from its offset, if it has an address.
    fn reserve(writer: &mut Writer, size: u64, align: u64, shift: Option<u64>) -> Self {
        let offset = writer.reserve(size as usize, align.max(1) as usize) as u64;
        Self { offset, address: shift.map_or(0, |shift| offset + shift), size, align: align.max(1) }
    }

    fn of_section(writer: &mut Writer, sections: &Sections, section: Section, shift: Option<u64>) -> Self {
        let content = &sections.contents[section as usize];
        Self { size: content.size, ..Self::reserve(writer, content.bytes.len() as u64, content.align, shift) }
    }

    fn write(self, writer: &mut Writer, bytes: &[u8]) {
        writer.pad_until(self.offset as usize);
        writer.write(bytes);
    }

    fn header(self, name: StringId, sh_type: u32, flags: u32) -> SectionHeader {
        SectionHeader {
            name: Some(name),
            sh_type,
            sh_flags: (elf::SHF_ALLOC | flags).into(),
            sh_addr: self.address,
            sh_offset: self.offset,
            sh_size: self.size,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: self.align,
            sh_entsize: 0,
        }
    }

    fn section_header(self, name: StringId, section: Section) -> SectionHeader {
        match section {
            Section::Rodata => self.header(name, elf::SHT_PROGBITS, 0),
            Section::Text => self.header(name, elf::SHT_PROGBITS, elf::SHF_EXECINSTR),
            Section::Data => self.header(name, elf::SHT_PROGBITS, elf::SHF_WRITE),
            Section::Bss => self.header(name, elf::SHT_NOBITS, elf::SHF_WRITE),
        }
    }

    fn segment(self, p_type: u32, p_flags: u32) -> ProgramHeader {
        let Self { offset: p_offset, address, size, align: p_align } = self;
        ProgramHeader {
            p_type,
            p_flags,
            p_offset,
            p_vaddr: address,
            p_paddr: address,
            p_filesz: size,
            p_memsz: size,
            p_align,
        }
    }
}

/// A [`Part`] as a section of the file.
struct Piece {
    /// Where in the content it starts.
    start: u64,
    name: StringId,
    index: SectionIndex,
    extent: Extent,
}

/// By [`Section`].
#[derive(Default)]
struct Pieces([Vec<Piece>; 4]);

impl Pieces {
    /// Gives the extent of the whole content.
    fn reserve<'a>(
        &mut self,
        writer: &mut Writer<'a>,
        sections: &Sections<'a>,
        section: Section,
        shift: Option<u64>,
    ) -> Extent {
        let (whole, parts) =
            (Extent::of_section(writer, sections, section, shift), &sections.contents[section as usize].parts);
        let ends = parts.iter().skip(1).map(|part| part.start).chain([whole.size]);
        for (&Part { name, start, align }, end) in parts.iter().zip(ends) {
            let address = shift.map_or(0, |_| whole.address + start);
            let extent = Extent { offset: whole.offset + start, address, size: end - start, align };
            let (name, index) = (writer.add_section_name(name), writer.reserve_section_index());
            self.0[section as usize].push(Piece { start, name, index, extent });
        }
        whole
    }

    /// The section that holds an offset into some content, and the value of a symbol there.
    fn locate(&self, section: Section, offset: u64) -> (SectionIndex, u64) {
        let pieces = &self.0[section as usize];
        let piece = &pieces[pieces.partition_point(|piece| piece.start <= offset) - 1];
        (piece.index, piece.extent.address.wrapping_add(offset - piece.start))
    }

    fn write_headers(&self, writer: &mut Writer, section: Section) {
        for piece in &self.0[section as usize] {
            writer.write_section_header(&piece.extent.section_header(piece.name, section));
        }
    }
}

/// The end of both forms: the symbol table and the names.
struct Tail {
    symtab: SectionIndex,
    names: Vec<StringId>,
    /// The sections that have a symbol, which come before the other symbols.
    sections: Vec<SectionIndex>,
}

impl Tail {
    fn reserve<'a>(writer: &mut Writer<'a>, entries: &[Entry<'a>], sections: Vec<SectionIndex>) -> Self {
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_null_symbol_index();
        sections.iter().for_each(|_| _ = writer.reserve_symbol_index(None));
        let names = entries.iter().map(|entry| (writer.reserve_symbol_index(None), writer.add_string(entry.name)).1);
        let names = names.collect();
        writer.require_strtab();
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        Self { symtab, names, sections }
    }

    /// Writes up to the first real section header.
    fn write(&self, writer: &mut Writer, entries: &[Entry], pieces: &Pieces) {
        writer.write_null_symbol();
        for &index in &self.sections {
            let (section, st_info) = (Some(index), elf::STT_SECTION);
            writer.write_symbol(&Sym {
                name: None,
                section,
                st_info,
                st_other: 0,
                st_shndx: 0,
                st_value: 0,
                st_size: 0,
            });
        }
        for (entry, &name) in entries.iter().zip(&self.names) {
            writer.write_symbol(&entry.to_elf(name, pieces));
        }
        writer.write_strtab();
        writer.write_shstrtab();
        writer.write_null_section_header();
    }

    fn write_headers(&self, writer: &mut Writer, entries: &[Entry]) {
        let locals = self.sections.len() + entries.partition_point(|entry| entry.binding == Binding::Local);
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}

fn add_section(writer: &mut Writer, name: &'static str) -> (StringId, SectionIndex) {
    (writer.add_section_name(name.as_bytes()), writer.reserve_section_index())
}

/// A section of debug information, which is not loaded.
struct DebugPlace {
    index: SectionIndex,
    extent: Extent,
    header: SectionHeader,
}

fn reserve_debug(writer: &mut Writer, debug: &[DebugSection]) -> Vec<DebugPlace> {
    let place = |(section, id): (&DebugSection, gimli::SectionId)| {
        let (name, index) = add_section(writer, id.name());
        let extent = Extent::reserve(writer, section.bytes().len() as u64, 1, None);
        DebugPlace { index, extent, header: SectionHeader { sh_flags: 0, ..extent.header(name, elf::SHT_PROGBITS, 0) } }
    };
    debug.iter().zip(dwarf::SECTIONS).map(place).collect()
}

pub(super) fn relocatable(contents: &Contents, sections: &Sections) -> Result<Vec<u8>> {
    let (entries, note) = (entries(contents, sections, false)?, note(contents));
    let debug = dwarf::describe(contents, sections)?;
    // The symbols of the sections that debug information names come first: those of code, and then its own.
    let texts = if debug.is_empty() { &[][..] } else { &sections.contents[Section::Text as usize].parts };
    let (mut numbers, first_number) = (SecondaryMap::new(), (1 + texts.len() + debug.len()) as u32);
    for (number, entry) in (first_number..).zip(&entries) {
        entry.global.into_iter().for_each(|id| numbers[id] = number);
    }
    let table_names = Section::ALL.map(|section| {
        let parts = sections.contents[section as usize].parts.iter();
        parts.map(|part| [b".rela", part.name].concat()).collect::<Vec<_>>()
    });
    let mut file = Vec::new();
    let writer = &mut Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let (note_name, _) = add_section(writer, ".note");
    let note_extent = Extent::reserve(writer, note.len() as u64, 4, None);
    let mut pieces = Pieces::default();
    let extents = Section::ALL.map(|section| pieces.reserve(writer, sections, section, None));
    let debug_places = reserve_debug(writer, &debug);
    let mut tables = Vec::new();
    let mut add_table = |name, section: SectionIndex, relocations: Vec<Rel>| {
        if !relocations.is_empty() {
            let offset = writer.reserve_relocations(relocations.len(), true);
            writer.reserve_section_index();
            tables.push((writer.add_section_name(name), section, offset, relocations));
        }
    };
    for (section, content) in Section::ALL.into_iter().zip(&sections.contents) {
        let mut rest = &content.relocations[..];
        for (piece, name) in pieces.0[section as usize].iter().zip(&table_names[section as usize]) {
            let count = rest.partition_point(|relocation| relocation.offset < piece.start + piece.extent.size);
            let relocations = rest.split_off(..count).unwrap_or_default().iter().map(|relocation| {
                let (r_offset, r_sym) = (relocation.offset - piece.start, numbers[relocation.global]);
                Rel { r_offset, r_sym, r_type: relocation.kind as u32, r_addend: relocation.addend }
            });
            add_table(&name[..], piece.index, relocations.collect());
        }
    }
    for ((section, place), name) in
        debug.iter().zip(&debug_places).skip(1).zip([".rela.debug_line", ".rela.debug_info", ".rela.debug_ranges"])
    {
        let relocations = section.references().map(|reference| {
            let r_type = if reference.size == 8 { Kind::Abs64 as u32 } else { R_AMDGPU_ABS32 };
            let (number, start) = match reference.target {
                0 => {
                    let count = texts.partition_point(|part| part.start as i64 <= reference.addend);
                    (count, texts[count - 1].start as i64)
                }
                target => (texts.len() + target, 0),
            };
            Rel { r_offset: reference.offset, r_sym: number as u32, r_type, r_addend: reference.addend - start }
        });
        add_table(name.as_bytes(), place.index, relocations.collect());
    }
    let code = pieces.0[Section::Text as usize][..texts.len()].iter().map(|piece| piece.index);
    let tail = Tail::reserve(writer, &entries, code.chain(debug_places.iter().map(|it| it.index)).collect());

    write_header(writer, contents, elf::ET_REL)?;
    note_extent.write(writer, &note);
    extents.iter().zip(&sections.contents).for_each(|(extent, content)| extent.write(writer, &content.bytes));
    debug_places.iter().zip(&debug).for_each(|(place, section)| place.extent.write(writer, section.bytes()));
    for relocation in tables.iter().flat_map(|table| &table.3) {
        writer.write_align_relocation();
        writer.write_relocation(true, relocation);
    }
    tail.write(writer, &entries, &pieces);
    writer.write_section_header(&note_extent.header(note_name, elf::SHT_NOTE, 0));
    Section::ALL.into_iter().for_each(|section| pieces.write_headers(writer, section));
    debug_places.iter().for_each(|place| writer.write_section_header(&place.header));
    for (name, section, offset, relocations) in tables {
        writer.write_relocation_section_header(name, section, tail.symtab, offset, relocations.len(), true);
    }
    tail.write_headers(writer, &entries);
    Ok(file)
}

/// Fills in every distance, and gives the relocations that are left to the loader.
///
/// The only undefined symbols are weak. They are null, so they share the one slot of the GOT, at `got`.
fn link(sections: &mut Sections, addresses: [u64; 4], got: u64) -> Vec<Rel> {
    let mut dynamic = Vec::new();
    for (content, base) in sections.contents.iter_mut().zip(addresses) {
        for relocation in &content.relocations {
            let place = sections.places[relocation.global];
            let symbol = place.map(|(section, offset)| addresses[section as usize].wrapping_add(offset));
            let r_offset = base + relocation.offset;
            let distance = symbol.unwrap_or(got).wrapping_add_signed(relocation.addend).wrapping_sub(r_offset);
            let (value, size) = match (relocation.kind, symbol) {
                (Kind::Rel32Lo | Kind::GotPcRel32Lo, _) => (distance, 4),
                (Kind::Rel32Hi | Kind::GotPcRel32Hi, _) => (distance >> 32, 4),
                (Kind::Rel64, _) => (distance, 8),
                (Kind::Abs64 | Kind::Relative64, None) => (relocation.addend as u64, 8),
                (Kind::Abs64 | Kind::Relative64, Some(symbol)) => {
                    let r_addend = relocation.addend.wrapping_add_unsigned(symbol);
                    dynamic.push(Rel { r_offset, r_sym: 0, r_type: Kind::Relative64 as u32, r_addend });
                    continue;
                }
            };
            content.bytes[relocation.offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
    }
    dynamic
}

pub(super) fn loadable(contents: &Contents, mut sections: Sections) -> Result<Vec<u8>> {
    const SEGMENTS: u32 = 7;
    const GNU_BLOOM_SHIFT: u32 = 26;
    let (entries, note) = (entries(contents, &sections, true)?, note(contents));
    let mut exported: Vec<_> = entries.iter().filter(|entry| entry.binding != Binding::Local).collect();
    let count = exported.len() as u32;
    let (buckets, bloom_words) = (count.div_ceil(4).max(1), count.div_ceil(4).next_power_of_two());
    exported.sort_by_cached_key(|entry| elf::gnu_hash(entry.name) % buckets);
    let addresses_in_data = sections.contents[Section::Data as usize].relocations.iter();
    let relocation_count = addresses_in_data.filter(|relocation| sections.places[relocation.global].is_some()).count();
    let page = sections.contents.iter().map(|content| content.align).fold(PAGE, u64::max);

    let mut file = Vec::new();
    let writer = &mut Writer::new(Endianness::Little, true, &mut file);
    writer.reserve_file_header();
    let table_offset = writer.reserved_len() as u64;
    writer.reserve_program_headers(SEGMENTS);
    let table_size = writer.reserved_len() as u64 - table_offset;
    let (note_name, _) = add_section(writer, ".note");
    let note_extent = Extent::reserve(writer, note.len() as u64, 4, Some(0));
    let dynsym_index = writer.reserve_dynsym_section_index();
    writer.reserve_null_dynamic_symbol_index();
    let names =
        exported.iter().map(|entry| (writer.reserve_dynamic_symbol_index(), writer.add_dynamic_string(entry.name)).1);
    let names: Vec<_> = names.collect();
    let dynsym = writer.reserve_dynsym() as u64;
    writer.reserve_gnu_hash_section_index();
    let gnu_hash = writer.reserve_gnu_hash(bloom_words, buckets, count) as u64;
    writer.reserve_hash_section_index();
    let hash = writer.reserve_hash(count + 1, count + 1) as u64;
    writer.require_dynstr();
    writer.reserve_dynstr_section_index();
    let dynstr = writer.reserve_dynstr() as u64;
    let dynstr_size = writer.reserved_len() as u64 - dynstr;
    let rela_name = (relocation_count > 0).then(|| add_section(writer, ".rela.dyn").0);
    let rela = Extent::reserve(writer, 24 * relocation_count as u64, 8, Some(0));
    let mut tags = vec![
        (elf::DT_SYMTAB, dynsym),
        (elf::DT_SYMENT, 24),
        (elf::DT_STRTAB, dynstr),
        (elf::DT_STRSZ, dynstr_size),
        (elf::DT_GNU_HASH, gnu_hash),
        (elf::DT_HASH, hash),
    ];
    if relocation_count > 0 {
        tags.extend([(elf::DT_RELA, rela.address), (elf::DT_RELASZ, rela.size), (elf::DT_RELAENT, 24)]);
    }
    tags.push((elf::DT_NULL, 0));

    let mut pieces = Pieces::default();
    let mut place =
        |writer: &mut _, section, pages: u64| pieces.reserve(writer, &sections, section, Some(pages * page));
    let (rodata, text) = (place(writer, Section::Rodata, 0), place(writer, Section::Text, 1));
    writer.reserve_dynamic_section_index();
    let offset = writer.reserve_dynamic(tags.len()) as u64;
    let dynamic = Extent { offset, address: offset + 2 * page, size: 16 * tags.len() as u64, align: 8 };
    let (got_name, _) = add_section(writer, ".got");
    let got = Extent::reserve(writer, 8, 8, Some(2 * page));
    let (data, bss) = (place(writer, Section::Data, 2), place(writer, Section::Bss, 2));
    let addresses = [rodata, text, data, bss].map(|extent| extent.address);
    let debug = dwarf::describe(contents, &sections)?;
    let debug_places = reserve_debug(writer, &debug);
    let tail = Tail::reserve(writer, &entries, Vec::new());
    let relocations = link(&mut sections, addresses, got.address);

    write_header(writer, contents, elf::ET_DYN)?;
    let load = |first: Extent, last: Extent, flags| {
        Extent { size: last.offset + last.size - first.offset, align: page, ..first }.segment(elf::PT_LOAD, flags)
    };
    let (read, write) = (elf::PF_R, elf::PF_R | elf::PF_W);
    let segments: [_; SEGMENTS as usize] = [
        Extent { offset: table_offset, address: table_offset, size: table_size, align: 8 }.segment(elf::PT_PHDR, read),
        load(Extent::default(), rodata, read),
        load(text, text, read | elf::PF_X),
        ProgramHeader { p_filesz: load(dynamic, data, write).p_filesz, ..load(dynamic, bss, write) },
        dynamic.segment(elf::PT_DYNAMIC, write),
        Extent::default().segment(elf::PT_GNU_STACK, write),
        note_extent.segment(elf::PT_NOTE, read),
    ];
    writer.write_align_program_headers();
    segments.iter().for_each(|segment| writer.write_program_header(segment));
    note_extent.write(writer, &note);
    writer.write_null_dynamic_symbol();
    for (entry, &name) in exported.iter().zip(&names) {
        writer.write_dynamic_symbol(&entry.to_elf(name, &pieces));
    }
    let name_of = |index: u32| exported[index as usize].name;
    writer.write_gnu_hash(1, GNU_BLOOM_SHIFT, bloom_words, buckets, count, |index| elf::gnu_hash(name_of(index)));
    writer.write_hash(count + 1, count + 1, |index| Some(elf::hash(name_of(index.checked_sub(1)?))));
    writer.write_dynstr();
    rela.write(writer, &[]);
    relocations.iter().for_each(|relocation| writer.write_relocation(true, relocation));
    let bytes = |section: Section| &sections.contents[section as usize].bytes;
    rodata.write(writer, bytes(Section::Rodata));
    text.write(writer, bytes(Section::Text));
    writer.write_align_dynamic();
    tags.into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value));
    got.write(writer, &[0; 8]);
    data.write(writer, bytes(Section::Data));
    bss.write(writer, &[]);
    debug_places
        .iter()
        .zip(&debug)
        .for_each(|(place, section)| place.extent.write(writer, &section.linked(text.address)));
    tail.write(writer, &entries, &pieces);

    writer.write_section_header(&note_extent.header(note_name, elf::SHT_NOTE, 0));
    writer.write_dynsym_section_header(dynsym, 1);
    writer.write_gnu_hash_section_header(gnu_hash);
    writer.write_hash_section_header(hash);
    writer.write_dynstr_section_header(dynstr);
    if let Some(name) = rela_name {
        let header = rela.header(name, elf::SHT_RELA, 0);
        writer.write_section_header(&SectionHeader { sh_link: dynsym_index.0, sh_entsize: 24, ..header });
    }
    pieces.write_headers(writer, Section::Rodata);
    pieces.write_headers(writer, Section::Text);
    writer.write_dynamic_section_header(dynamic.address);
    writer.write_section_header(&got.header(got_name, elf::SHT_PROGBITS, elf::SHF_WRITE));
    pieces.write_headers(writer, Section::Data);
    pieces.write_headers(writer, Section::Bss);
    debug_places.iter().for_each(|place| writer.write_section_header(&place.header));
    tail.write_headers(writer, &entries);
    Ok(file)
}

//! DWARF line tables, with the one compilation unit through which tools find them.

use super::Contents;
use super::sections::Sections;
use super::symbols::Definition;
use gimli::write::{Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString};
use gimli::write::{RelocateWriter, Relocation, RelocationTarget};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use warplow_ir::{Error, Pos, Result};

/// The sections, of which only the last names the others.
pub const SECTIONS: [SectionId; 3] = [SectionId::DebugAbbrev, SectionId::DebugLine, SectionId::DebugInfo];

/// A place that holds an offset into a section.
pub struct Reference {
    pub offset: u64,
    /// 8 bytes for `.text`, and 4 for the others.
    pub size: usize,
    /// Zero for `.text`, and otherwise one more than an index into [`SECTIONS`].
    pub target: usize,
    pub addend: i64,
}

#[derive(Clone)]
pub struct DebugSection {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<Relocation>,
}

impl RelocateWriter for DebugSection {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

impl DebugSection {
    fn new() -> Self {
        Self { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() }
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.slice()
    }

    pub fn references(&self) -> impl ExactSizeIterator<Item = Reference> {
        self.relocations.iter().map(|relocation| {
            let is_target = |&id: &SectionId| relocation.target == RelocationTarget::Section(id);
            let target = SECTIONS.iter().position(is_target).map_or(0, |index| index + 1);
            Reference {
                offset: relocation.offset as u64,
                size: relocation.size.into(),
                target,
                addend: relocation.addend,
            }
        })
    }

    /// The bytes with their references filled in, for code at `text_address`.
    pub fn linked(&self, text_address: u64) -> Vec<u8> {
        let mut bytes = self.bytes().to_vec();
        for Reference { offset, size, target, addend } in self.references() {
            let value = if target == 0 { text_address } else { 0 }.wrapping_add_signed(addend);
            bytes[offset as usize..][..size].copy_from_slice(&value.to_le_bytes()[..size]);
        }
        bytes
    }
}

/// One for each of [`SECTIONS`], or none if no code has a location.
pub(super) fn describe(contents: &Contents, sections: &Sections) -> Result<Vec<DebugSection>> {
    let located = |&id| match (&contents.symbols.all[id].definition, sections.places[id]) {
        (Definition::Code(code), Some((_, start))) if !code.lines.is_empty() => Some((start, *code)),
        _ => None,
    };
    let functions: Vec<_> = contents.symbols.in_order.iter().filter_map(located).collect();
    let (Some(&(low, first)), Some(&(last_start, last))) = (functions.first(), functions.last()) else {
        return Ok(Vec::new());
    };
    let in_text = |offset: u64| Address::Symbol { symbol: 0, addend: offset as i64 };
    // DWARF's strings end at a zero, and here an empty one ends a list.
    let string = |text: &[u8], if_empty: &str| match text.split(|&byte| byte == 0).next() {
        Some(text @ [_, ..]) => text.to_vec(),
        _ => if_empty.into(),
    };
    let sources = contents.lines.files();
    let main = &sources[first.lines[0].1.file];
    let (directory, name) = (string(&main.directory, "."), string(&main.name, "<unknown>"));

    let encoding = Encoding { address_size: 8, format: Format::Dwarf32, version: 4 };
    let steps = LineEncoding { minimum_instruction_length: 4, ..LineEncoding::default() };
    let [own_directory, own_name] = [&directory, &name].map(|text| LineString::String(text.clone()));
    let mut program = LineProgram::new(encoding, steps, own_directory, None, own_name, None);
    let add_file = |file: &warplow_ir::SourceFile| {
        let directory = program.add_directory(LineString::String(string(&file.directory, ".")));
        program.add_file(LineString::String(string(&file.name, "<unknown>")), directory, None)
    };
    let files: Vec<_> = sources.values().map(add_file).collect();
    for &(start, code) in &functions {
        program.begin_sequence(Some(in_text(start)));
        for &(word, location) in &code.lines {
            let row = program.row();
            (row.address_offset, row.file) = (4 * u64::from(word), files[location.file.as_u32() as usize]);
            (row.line, row.column) = (location.line.into(), location.column.into());
            program.generate_row();
        }
        program.end_sequence(4 * code.words.len() as u64);
    }

    let mut dwarf = DwarfUnit::new(encoding);
    dwarf.unit.line_program = program;
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(name));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
    root.set(gimli::DW_AT_low_pc, AttributeValue::Address(in_text(low)));
    root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(last_start + 4 * last.words.len() as u64 - low));
    let mut written = gimli::write::Sections::new(DebugSection::new());
    dwarf.write(&mut written).map_err(|error| Error::at(Pos::UNKNOWN, format!("cannot write the lines: {error}")))?;
    Ok(vec![written.debug_abbrev.0, written.debug_line.0, written.debug_info.0])
}

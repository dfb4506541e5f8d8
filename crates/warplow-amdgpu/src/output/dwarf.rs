//! DWARF line tables, and one compilation unit that says which function, inlined or not, each instruction is of.

use super::Contents;
use super::sections::Sections;
use super::symbols::{Definition, Section};
use crate::finish::FunctionCode;
use gimli::write::{Address, AttributeValue, DwarfUnit, EndianVec, LineProgram, LineString};
use gimli::write::{FileId, Range, RangeList, RelocateWriter, Relocation, RelocationTarget, Unit, UnitEntryId};
use gimli::{Encoding, Format, LineEncoding, LittleEndian, SectionId};
use rustc_hash::FxHashMap;
use warplow_ir::{Error, Frames, Lines, NameId, Pos, Result};

/// The sections. The last is only for code that is in several.
pub const SECTIONS: [SectionId; 4] =
    [SectionId::DebugAbbrev, SectionId::DebugLine, SectionId::DebugInfo, SectionId::DebugRanges];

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

/// Those of [`SECTIONS`] that are needed, which are none if no code has a location.
pub(super) fn describe(contents: &Contents, sections: &Sections) -> Result<Vec<DebugSection>> {
    let located = |&id| match (&contents.symbols.all[id].definition, sections.places[id]) {
        (Definition::Code(code), Some((_, start))) if !code.lines.is_empty() => Some((start, *code)),
        _ => None,
    };
    let functions: Vec<_> = contents.symbols.in_order.iter().filter_map(located).collect();
    let (Some(&(low, first)), Some(&(last_start, last))) = (functions.first(), functions.last()) else {
        return Ok(Vec::new());
    };
    // DWARF's strings end at a zero, and here an empty one ends a list.
    let string = |text: &[u8], if_empty: &str| match text.split(|&byte| byte == 0).next() {
        Some(text @ [_, ..]) => text.to_vec(),
        _ => if_empty.into(),
    };
    let sources = contents.lines.files();
    let Some(main) = contents.lines.cursor().change_at(first.lines[0].1).map(|it| *it.calls.first().unwrap_or(&it.own))
    else {
        return Ok(Vec::new());
    };
    let main = &sources[main.file];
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
    let mut dwarf = DwarfUnit::new(encoding);
    let mut subroutines = Subroutines {
        unit: &mut dwarf.unit,
        lines: contents.lines,
        files: &files,
        origins: FxHashMap::default(),
        open: Vec::new(),
    };
    for &(start, code) in &functions {
        let (mut cursor, size) = (contents.lines.cursor(), 4 * code.words.len() as u64);
        program.begin_sequence(Some(in_text(start)));
        for &(word, pos) in &code.lines {
            let Some(frames) = cursor.change_at(pos) else { continue };
            let row = program.row();
            (row.address_offset, row.file) = (4 * u64::from(word), files[frames.own.file.as_u32() as usize]);
            (row.line, row.column) = (frames.own.line.into(), frames.own.column.into());
            subroutines.move_to(&frames, start + row.address_offset);
            program.generate_row();
        }
        program.end_sequence(size);
        subroutines.close(0, start + size);
    }

    dwarf.unit.line_program = program;
    let size = |code: &FunctionCode| 4 * code.words.len() as u64;
    let ranges = (sections.contents[Section::Text as usize].parts.len() > 1).then(|| {
        let range = |&(start, code)| Range::StartLength { begin: in_text(start), length: size(code) };
        dwarf.unit.ranges.add(RangeList(functions.iter().map(range).collect()))
    });
    let root = dwarf.unit.get_mut(dwarf.unit.root());
    root.set(gimli::DW_AT_name, AttributeValue::String(name));
    root.set(gimli::DW_AT_comp_dir, AttributeValue::String(directory));
    if let Some(ranges) = ranges {
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
    } else {
        root.set(gimli::DW_AT_low_pc, AttributeValue::Address(in_text(low)));
        root.set(gimli::DW_AT_high_pc, AttributeValue::Udata(last_start + size(last) - low));
    }
    let mut written = gimli::write::Sections::new(DebugSection::new());
    dwarf.write(&mut written).map_err(|error| Error::at(Pos::UNKNOWN, format!("cannot write the lines: {error}")))?;
    let always = [written.debug_abbrev.0, written.debug_line.0, written.debug_info.0];
    Ok(always.into_iter().chain(ranges.map(|_| written.debug_ranges.0)).collect())
}

fn in_text(offset: u64) -> Address {
    Address::Symbol { symbol: 0, addend: offset as i64 }
}

/// Makes an entry for each function, and for each unbroken run of an inlined call's code.
struct Subroutines<'a> {
    unit: &'a mut Unit,
    lines: &'a Lines,
    files: &'a [FileId],
    /// The entries that hold the names.
    origins: FxHashMap<NameId, UnitEntryId>,
    /// The function and the calls that the code is in, each with its start.
    open: Vec<(UnitEntryId, u64)>,
}

impl Subroutines<'_> {
    fn move_to(&mut self, frames: &Frames, offset: u64) {
        if self.open.is_empty() {
            self.enter(gimli::DW_TAG_subprogram, frames.calls.first().unwrap_or(&frames.own).function, offset);
        }
        self.close(1 + frames.kept, offset);
        for (call, inside) in frames.entered() {
            let id = self.enter(gimli::DW_TAG_inlined_subroutine, inside.function, offset);
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.files[call.file.as_u32() as usize])));
            entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(call.line.into()));
            entry.set(gimli::DW_AT_call_column, AttributeValue::Udata(call.column.into()));
        }
    }

    fn enter(&mut self, tag: gimli::DwTag, name: NameId, offset: u64) -> UnitEntryId {
        let root = self.unit.root();
        let origin = *self.origins.entry(name).or_insert_with(|| {
            let id = self.unit.add(root, gimli::DW_TAG_subprogram);
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_name, AttributeValue::String(self.lines.name(name).into()));
            entry.set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            id
        });
        let id = self.unit.add(self.open.last().map_or(root, |outer| outer.0), tag);
        let entry = self.unit.get_mut(id);
        entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
        entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(in_text(offset)));
        self.open.push((id, offset));
        id
    }

    fn close(&mut self, kept: usize, end: u64) {
        for (id, start) in self.open.drain(kept.min(self.open.len())..) {
            self.unit.get_mut(id).set(gimli::DW_AT_high_pc, AttributeValue::Udata(end - start));
        }
    }
}

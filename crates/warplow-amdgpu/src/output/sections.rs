//! Lays functions, descriptors and variables out in their sections, with the addresses that are still to be filled in.

use super::symbols::{Definition, Section};
use super::{Contents, descriptor};
use crate::processor::Padding;
use cranelift_entity::SecondaryMap;
use warplow_ir::{Error, GlobalId, Result};

/// `R_AMDGPU_*`, by their numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Abs64 = 3,
    Rel64 = 5,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
}

#[derive(Clone, Copy)]
pub struct Relocation {
    pub offset: u64,
    pub kind: Kind,
    pub global: GlobalId,
    pub addend: i64,
}

#[derive(Default)]
pub struct Content<'a> {
    /// Empty for `.bss`.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub align: u64,
    pub relocations: Vec<Relocation>,
    /// The first has the name of the [`Section`], and the others those that variables and functions give.
    pub parts: Vec<Part<'a>>,
}

/// What of some content is one section of the file.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub name: &'a [u8],
    pub start: u64,
    pub align: u64,
}

pub struct Sections<'a> {
    /// By [`Section`]. The descriptors come first in `.rodata`.
    pub contents: [Content<'a>; 4],
    /// Where each defined symbol is.
    pub places: SecondaryMap<GlobalId, Option<(Section, u64)>>,
}

impl Content<'_> {
    /// Takes room for a symbol, and gives its offset.
    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        (self.size, self.align) = (offset + size, self.align.max(align));
        offset
    }

    fn fill(&mut self, word: u32, end: u64) {
        let count = (end as usize - self.bytes.len()) / 4;
        self.bytes.extend(std::iter::repeat_n(word.to_le_bytes(), count).flatten());
    }

    /// Ends a section of code with what the hardware may fetch ahead. A linker may put any section last.
    fn pad(&mut self, Padding { word, line_bytes, words }: Padding) {
        self.reserve(4 * words, line_bytes);
        self.fill(word, self.size);
    }
}

pub(super) fn lay_out<'a>(contents: &'a Contents) -> Result<Sections<'a>> {
    let symbols = &contents.symbols;
    let mut out = Sections { contents: Default::default(), places: SecondaryMap::new() };
    let code = symbols.all.values().filter(|symbol| matches!(symbol.definition, Definition::Code(_)));
    let padding = contents.config.processor.padding;
    let code_bytes =
        code.map(|symbol| symbol.size + symbol.align.min(256)).sum::<u64>() + padding.line_bytes + 4 * padding.words;
    out.contents[Section::Text as usize].bytes.reserve(code_bytes as usize);
    for entry in &contents.descriptors {
        let rodata = &mut out.contents[Section::Rodata as usize];
        let offset = rodata.reserve(descriptor::BYTES, descriptor::BYTES) + descriptor::ENTRY_OFFSET;
        rodata.bytes.extend(entry.words.iter().flat_map(|word| word.to_le_bytes()));
        let addend = descriptor::ENTRY_OFFSET as i64;
        rodata.relocations.push(Relocation { offset, kind: Kind::Rel64, global: entry.kernel, addend });
    }
    let mut named = symbols.named_sections().peekable();
    for &id in &symbols.in_order {
        let symbol = &symbols.all[id];
        let section = if let Definition::Data(section, _) = symbol.definition { section } else { Section::Text };
        let content = &mut out.contents[section as usize];
        if let Some((name, run)) = named.next_if(|(_, run)| run[0] == id) {
            let align = run.iter().map(|&member| symbols.all[member].align).fold(1, u64::max);
            let start = content.reserve(0, align);
            content.parts.push(Part { name, start, align });
        }
        let start = content.reserve(symbol.size.max(1).next_multiple_of(4), symbol.align);
        out.places[id] = Some((section, start));
        if let Some(name) = &symbol.text_section {
            content.parts.push(Part { name, start, align: symbol.align.max(padding.line_bytes) });
        }
        match &symbol.definition {
            Definition::Code(code) => {
                content.fill(Padding::S_NOP, start);
                content.bytes.extend(code.words.iter().flat_map(|word| word.to_le_bytes()));
                content.size = content.bytes.len() as u64;
                content.relocations.extend(code.references.iter().map(|reference| {
                    let kinds = match symbols.is_undefined(reference.global) {
                        true => [Kind::GotPcRel32Lo, Kind::GotPcRel32Hi],
                        false => [Kind::Rel32Lo, Kind::Rel32Hi],
                    };
                    let (offset, kind) = (start + 4 * u64::from(reference.word), kinds[usize::from(reference.high)]);
                    Relocation { offset, kind, global: reference.global, addend: reference.addend.into() }
                }));
                if symbol.text_section.is_some() {
                    content.pad(padding);
                }
            }
            Definition::Data(Section::Rodata | Section::Data, data) => {
                if content.bytes.try_reserve(content.size as usize - content.bytes.len()).is_err() {
                    let name = symbol.display_name();
                    return Err(Error::at(symbol.pos, format!("there is not enough memory to write `{name}` out")));
                }
                content.bytes.resize(start as usize, 0);
                content.bytes.extend(&data.bytes);
                content.bytes.resize(content.size as usize, 0);
                content.relocations.extend(data.relocations.iter().map(|address| Relocation {
                    offset: start + address.offset,
                    kind: Kind::Abs64,
                    global: address.global,
                    addend: address.addend,
                }));
            }
            _ => {}
        }
    }
    let text = &mut out.contents[Section::Text as usize];
    if text.parts.is_empty() {
        text.pad(padding);
    }
    for (section, content) in Section::ALL.into_iter().zip(&mut out.contents) {
        content.parts.insert(0, Part { name: section.name().as_bytes(), start: 0, align: content.align.max(1) });
    }

    for (id, symbol) in &symbols.all {
        if let Definition::Alias(target, offset) = symbol.definition {
            out.places[id] = out.places[target].map(|(section, start)| (section, start.wrapping_add_signed(offset)));
        }
    }
    Ok(out)
}

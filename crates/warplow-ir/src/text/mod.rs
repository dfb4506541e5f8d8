//! The reader for LLVM's text form.
//!
//! It makes one pass, building values as it goes. What is named before it is defined is dealt with in three ways. A
//! local or global gets a placeholder. A type is looked up ahead and read on the spot, since its layout is needed at
//! once. Attribute groups and metadata, which stand at the end of a module, are applied when the pass is over.
//!
//! The reader checks only what it must in order to go on; [`verify`](crate::verify) checks the rest.

mod attributes;
mod calls;
mod constants;
mod cursor;
mod function;
mod globals;
mod hints;
mod ignored;
mod instructions;
mod lines;
mod literals;
mod metadata;
mod names;
mod opcodes;
mod shares;
mod types;

use crate::build::{Builder, ChooseLayout, MAX_NESTING, too_deep};
use crate::{Body, DataLayout, Error, GlobalId, Pos, Reading, Result, Unit};
use cursor::{Cursor, unescape_into};
use rustc_hash::FxHashMap;

pub fn read(source: &[u8], reading: Reading, choose_layout: &mut ChooseLayout) -> Result<Unit> {
    let text = Cursor::new(source, if source.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
    let target = TargetLines::find(text)?;
    let triple = target.triple.map_or(String::new(), |(_, triple)| cursor::to_string(triple));
    let own_layout = match target.layout {
        Some((pos, layout)) => DataLayout::parse(&cursor::to_string(layout)).map_err(|why| Error::at(pos, why))?,
        None => DataLayout::default(),
    };
    let triple_pos = target.triple.map_or(Pos::UNKNOWN, |(pos, _)| pos);
    let layout = choose_layout(&triple, &own_layout).map_err(|why| Error::at(triple_pos, why))?;

    let builder = || {
        let mut builder = Builder::new(triple.clone(), layout.clone(), source.len());
        builder.keeps_promises = reading.keeps_promises;
        builder
    };
    let reader = |share| Reader {
        text,
        target,
        share,
        ir: builder(),
        bodies: Vec::new(),
        nesting: 0,
        types: Default::default(),
        locals: Default::default(),
        symbols: Default::default(),
        intrinsics: Default::default(),
        attributes: Default::default(),
        metadata: Default::default(),
        hints: Default::default(),
        locations: Vec::new(),
    };
    if let Some(unit) = shares::read(source, reading, reader) {
        return Ok(unit);
    }
    let mut reader = reader(shares::Share::new(0..usize::MAX, reading));
    reader.read_entities()?;
    reader.finish()
}

/// The strings of `target triple` and `target datalayout`, wherever in the module they stand.
#[derive(Clone, Copy, Default)]
struct TargetLines<'a> {
    triple: Option<(Pos, &'a [u8])>,
    layout: Option<(Pos, &'a [u8])>,
}

impl<'a> TargetLines<'a> {
    fn find(start: Cursor<'a>) -> Result<Self> {
        let mut lines = Self::default();
        for at in memchr::memmem::find_iter(start.rest(), "target").map(|offset| start.at() + offset) {
            let before = start.source[start.at()..at].iter().rfind(|byte| !matches!(byte, b' ' | b'\t'));
            let mut text = Cursor::new(start.source, at);
            if matches!(before, None | Some(b'\n' | b'\r')) && text.eat_word("target") {
                if text.at_word("triple") || text.at_word("datalayout") {
                    lines.read_line(&mut text)?;
                }
                if lines.triple.is_some() && lines.layout.is_some() {
                    break;
                }
            }
        }
        Ok(lines)
    }

    /// Reads what follows `target`, and says whether it was news.
    fn read_line(&mut self, text: &mut Cursor<'a>) -> Result<bool> {
        let is_triple = text.eat_word("triple");
        if !is_triple && !text.eat_word("datalayout") {
            return Err(text.expected("`triple` or `datalayout`"));
        }
        text.expect(b'=')?;
        let line = (text.pos(), text.string()?);
        let slot = if is_triple { &mut self.triple } else { &mut self.layout };
        Ok(slot.replace(line).is_none_or(|old| old.1 != line.1))
    }
}

struct Reader<'a> {
    text: Cursor<'a>,
    target: TargetLines<'a>,
    share: shares::Share<'a>,
    ir: Builder,
    bodies: Vec<(GlobalId, Body)>,
    nesting: u32,
    types: types::TypeTable<'a>,
    locals: function::Locals<'a>,
    symbols: globals::Symbols<'a>,
    intrinsics: FxHashMap<&'a [u8], calls::NamedIntrinsic>,
    attributes: attributes::AttributeTable,
    metadata: metadata::MetadataTable,
    hints: hints::Hints,
    /// Each `!dbg` that differs from the one before, and the end of each function that has any.
    locations: Vec<(Pos, Option<metadata::Node>)>,
}

impl Reader<'_> {
    fn read_entities(&mut self) -> Result<()> {
        while !self.text.rest().is_empty() {
            self.top_level_entity()?;
            if self.text.at() >= self.share.next_eviction {
                self.evict_source();
            }
        }
        Ok(())
    }

    fn top_level_entity(&mut self) -> Result<()> {
        let pos = self.text.pos();
        match self.text.peek() {
            b'%' => return self.type_definition(),
            b'@' => return self.global_variable_or_alias(),
            b'!' => return self.metadata_definition(),
            b'$' => return self.comdat_definition(),
            b'^' => {
                self.text.name()?;
                self.text.expect(b'=')?;
                self.text.label().ok_or_else(|| self.text.expected("a summary entry"))?;
                return if self.text.peek() == b'(' { self.text.skip_brackets() } else { self.text.number().map(drop) };
            }
            _ => {}
        }
        if self.text.eat_word("define") {
            self.function(true)
        } else if self.text.eat_word("declare") {
            self.function(false)
        } else if self.text.eat_word("attributes") {
            self.attribute_group()
        } else if self.text.eat_word("target") {
            if self.target.read_line(&mut self.text)? {
                return Err(Error::at(pos, "a `target` line must start its line, and must not contradict another"));
            }
            Ok(())
        } else if self.text.eat_word("source_filename") {
            self.text.expect(b'=')?;
            self.text.string().map(drop)
        } else if self.text.eat_word("module") {
            self.text.expect_word("asm")?;
            unescape_into(self.text.string()?, &mut self.ir.module.asm);
            self.ir.module.asm.push(b'\n');
            Ok(())
        } else if self.text.at_word("uselistorder") || self.text.at_word("uselistorder_bb") {
            self.skip_use_list_order()
        } else {
            Err(self.text.expected("a function, variable, type, attribute group or metadata"))
        }
    }

    fn skip_use_list_order(&mut self) -> Result<()> {
        let line = self.text.rest().split(|&byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        self.text.step(memchr::memrchr(b'{', line).unwrap_or(0));
        self.text.skip_brackets()
    }

    fn finish(mut self) -> Result<Unit> {
        self.check_symbols_defined()?;
        self.check_intrinsic_declarations()?;
        self.ir.module.constants = std::mem::take(&mut self.ir.body.values);
        self.ir.align_variables();
        self.apply_attributes();
        self.apply_metadata()?;
        self.apply_locations()?;
        self.sort_globals();
        self.evict_source();
        Ok(Unit { module: self.ir.module, bodies: self.bodies })
    }

    /// Runs `inner` one level deeper, so that recursion is bounded.
    #[inline]
    fn nested<T>(&mut self, inner: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= MAX_NESTING {
            return Err(too_deep(self.text.pos()));
        }
        self.nesting += 1;
        let result = inner(self);
        self.nesting -= 1;
        result
    }

    /// Reads `item, item, ...` and the closing bracket.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.text.peek() != close {
            item(self)?;
            while self.text.eat(b',') {
                item(self)?;
            }
        }
        self.text.expect(close)
    }
}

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
mod instructions;
mod intrinsics;
mod literals;
mod metadata;
mod names;
mod opcodes;
mod types;

use crate::{Body, DataLayout, Error, Flags, GlobalId, Module, Op, Pos, Result, Span, Type, Types, Unit, Value};
use cursor::{Cursor, unescape_into};

/// How deeply types, constants and metadata may nest.
pub const MAX_NESTING: u32 = 128;

type ChooseLayout<'a> = dyn FnMut(&str, &DataLayout) -> std::result::Result<DataLayout, String> + 'a;

/// Reads a module from its text.
///
/// `choose_layout` is called once, before any type is laid out, with the module's triple (or an empty one) and its
/// data layout (or the default). It returns the layout to use.
pub fn read(source: &[u8], choose_layout: &mut ChooseLayout) -> Result<Unit> {
    if source.len() >= 1 << 31 {
        return Err(Error::at(Pos::UNKNOWN, "a module of 2 GiB or more is not supported"));
    }
    if source.starts_with(b"BC\xc0\xde") || source.starts_with(b"\xde\xc0\x17\x0b") {
        return Err(Error::at(Pos::UNKNOWN, "bitcode is not supported; convert it to text with llvm-dis"));
    }
    let text = Cursor::new(source, if source.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
    let target = TargetLines::find(text)?;
    let triple = target.triple.map_or(String::new(), |(_, triple)| cursor::to_string(triple));
    let own_layout = match target.layout {
        Some((pos, layout)) => DataLayout::parse(&cursor::to_string(layout)).map_err(|why| Error::at(pos, why))?,
        None => DataLayout::default(),
    };
    let triple_pos = target.triple.map_or(Pos::UNKNOWN, |(pos, _)| pos);
    let layout = choose_layout(&triple, &own_layout).map_err(|why| Error::at(triple_pos, why))?;

    let mut reader = Reader {
        text,
        target,
        module: Module { triple, types: Types::new(layout), ..Module::default() },
        bodies: Vec::new(),
        body: Body::default(),
        stack: Vec::new(),
        nesting: 0,
        in_constant: true,
        types: Default::default(),
        constants: Default::default(),
        locals: Default::default(),
        symbols: Default::default(),
        intrinsics: Default::default(),
        attributes: Default::default(),
        metadata: Default::default(),
    };
    while !reader.text.rest().is_empty() {
        reader.top_level_entity()?;
    }
    reader.finish()
}

/// The strings of `target triple` and `target datalayout`, wherever in the module they stand.
#[derive(Default)]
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
            if matches!(before, None | Some(b'\n')) && text.eat_word("target") {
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
    module: Module,
    bodies: Vec<(GlobalId, Body)>,
    /// Where new values go: the function being read or, outside functions, what will be the module's constants.
    body: Body,
    /// The operands of the lists being read, innermost last.
    stack: Vec<Value>,
    nesting: u32,
    /// Whether operations are constant expressions, which stand in no block and cannot name locals.
    in_constant: bool,
    types: types::TypeTable<'a>,
    constants: constants::ConstantCache,
    locals: function::Locals<'a>,
    symbols: globals::Symbols<'a>,
    intrinsics: intrinsics::IntrinsicTable<'a>,
    attributes: attributes::AttributeTable,
    metadata: metadata::MetadataTable,
}

impl Reader<'_> {
    fn top_level_entity(&mut self) -> Result<()> {
        let pos = self.text.pos();
        match self.text.peek() {
            b'%' => return self.type_definition(),
            b'@' => return self.global_variable_or_alias(),
            b'!' => return self.metadata_definition(),
            b'$' => {
                self.text.name()?;
                self.text.expect(b'=')?;
                self.text.expect_word("comdat")?;
                self.text.advance(self.text.peek_word().len());
                return Ok(());
            }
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
            unescape_into(self.text.string()?, &mut self.module.asm);
            self.module.asm.push(b'\n');
            Ok(())
        } else if self.text.at_word("uselistorder") || self.text.at_word("uselistorder_bb") {
            self.skip_use_list_order()
        } else {
            Err(self.text.expected("a function, variable, type, attribute group or metadata"))
        }
    }

    fn skip_use_list_order(&mut self) -> Result<()> {
        let line = self.text.rest().split(|&byte| byte == b'\n').next().unwrap_or_default();
        self.text.step(memchr::memrchr(b'{', line).unwrap_or(0));
        self.text.skip_brackets()
    }

    fn finish(mut self) -> Result<Unit> {
        self.check_symbols_defined()?;
        self.module.constants = std::mem::take(&mut self.body.values);
        self.apply_attributes();
        self.apply_metadata()?;
        Ok(Unit { module: self.module, bodies: self.bodies })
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

    #[inline(always)]
    fn emit<const N: usize>(&mut self, op: Op, ty: Type, operands: [Value; N], flags: Flags, pos: Pos) -> Value {
        let pool = &mut self.body.values.operands;
        let span = Span { start: pool.len() as u32, len: N as u32 };
        pool.extend_from_slice(&operands);
        self.place(crate::Inst { op, ty, operands: span, pos, flags })
    }

    /// Emits an operation whose operands are on the stack from `base` up.
    fn emit_stacked(&mut self, op: Op, ty: Type, base: usize, flags: Flags, pos: Pos) -> Value {
        let operands = Span::append(&mut self.body.values.operands, self.stack.drain(base..));
        self.place(crate::Inst { op, ty, operands, pos, flags })
    }

    #[inline(always)]
    fn place(&mut self, inst: crate::Inst) -> Value {
        let value = self.body.values.insts.push(inst);
        if !self.in_constant {
            self.body.code.push(value);
        }
        value
    }

    #[inline(always)]
    fn type_of(&self, value: Value) -> Type {
        self.body.values[value].ty
    }

    /// An error that ends in a type.
    #[cold]
    fn type_error(&self, pos: Pos, message: &str, ty: Type) -> Box<Error> {
        Error::at(pos, format!("{message} {}", self.module.types.quote(ty)))
    }

    #[cold]
    fn mismatch(&self, pos: Pos, what: impl std::fmt::Display, found: Type, expected: Type) -> Box<Error> {
        let types = &self.module.types;
        Error::at(pos, format!("{what} has type {}, but {} is expected", types.quote(found), types.quote(expected)))
    }
}

fn too_deep(pos: Pos) -> Box<Error> {
    Error::at(pos, format!("nesting more than {MAX_NESTING} deep is not supported"))
}

#[cold]
fn unsupported(pos: Pos, word: &[u8]) -> Box<Error> {
    Error::at(pos, format!("`{}` is not supported on GPUs", String::from_utf8_lossy(word)))
}

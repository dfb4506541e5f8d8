//! Function bodies: their blocks and the names of their locals.

use super::Reader;
use super::cursor::Name;
use super::names::Names;
use crate::{Block, Body, Error, Flags, Kind, Op, Pos, Result, Span, Type, Value};
use cranelift_entity::EntityRef;

#[derive(Clone, Copy, Default)]
enum Local {
    #[default]
    Unknown,
    Value(Value),
    /// An index into `Locals::forward`.
    Forward(u32),
    /// An index into `Locals::labels`.
    Label(u32),
}

/// A name that may be used before it is defined, with where it was first seen.
struct Pending<'a, T> {
    name: Name<'a>,
    pos: Pos,
    definition: Option<T>,
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    names: Names<'a, Local>,
    next_number: u32,
    /// The call of an `invoke` has been read, and its labels have not.
    pub is_invoking: bool,
    /// What the function returns.
    pub result: Option<Type>,
    /// Values that were used early, each with its placeholder, whose key is its index.
    forward: Vec<(Value, Pending<'a, Value>)>,
    /// Values that metadata named early, each with the type that it gave them.
    mentioned: Vec<(Name<'a>, Type, Pos)>,
    /// Until the body ends, its `block_refs` hold indices into this.
    labels: Vec<Pending<'a, Block>>,
    /// How much of the source has been measured for the size of its functions.
    measured: usize,
}

impl<'a> Reader<'a> {
    /// Reads from the opening brace.
    pub(super) fn function_body(&mut self, params: &[(Type, Option<Name<'a>>, Pos)]) -> Result<Body> {
        let fresh = self.body_with_room(params.len());
        let constants = std::mem::replace(&mut self.ir.body, fresh);
        self.locals.names.clear();
        self.locals.next_number = 0;
        for (index, &(ty, name, pos)) in params.iter().enumerate() {
            let arg = self.ir.emit(Op::Arg(index as u32), ty, [], Flags::empty(), pos);
            self.define_any(name, arg, pos)?;
        }
        self.ir.in_constant = false;
        self.text.expect(b'{')?;
        loop {
            self.block()?;
            while self.text.at_word("uselistorder") {
                self.skip_use_list_order()?;
            }
            let end = self.text.pos();
            if self.text.eat(b'}') {
                self.note_location(end, None);
                break;
            }
        }
        self.ir.in_constant = true;
        self.resolve_forward_references()?;
        self.check_mentioned()?;
        Ok(std::mem::replace(&mut self.ir.body, constants))
    }

    /// Sizes the vectors by the number of lines, since growing them would touch twice the memory.
    fn body_with_room(&mut self, params: usize) -> Body {
        let mut body = Body::default();
        if self.text.at() >= self.locals.measured {
            let rest = self.text.rest();
            let length = memchr::memmem::find(rest, b"\n}").unwrap_or(rest.len());
            let lines = memchr::memchr_iter(b'\n', &rest[..length]).count().min(length / 16 + 1);
            self.locals.measured = self.text.at() + length;
            self.locals.names.expected = lines;
            body.block_refs.reserve(lines / 4);
            body.blocks.reserve(lines / 16);
            body.values.insts.reserve(params + lines + lines / 3 + 16);
            body.values.operands.reserve(lines * 2 + lines / 2);
            body.code.reserve(lines + lines / 8);
        }
        body
    }

    fn block(&mut self) -> Result<()> {
        let (pos, start) = (self.text.pos(), self.ir.body.code.len());
        let label = self.text.label();
        let name = self.name_or_next_number(label, pos)?;
        let label = self.label_index(name, pos)?;
        if self.locals.labels[label].definition.replace(self.ir.body.blocks.next_key()).is_some() {
            return Err(defined_twice(name, pos));
        }
        loop {
            while self.text.peek() == b'#' && self.text.rest().starts_with(b"#dbg_") {
                self.check_debug_record()?;
            }
            let pos = self.text.pos();
            let number = if self.text.peek() == b'%' { self.text.numbered_result() } else { None };
            let other_name = if number.is_none() && self.text.peek() == b'%' { Some(self.any_result()?) } else { None };
            let first_new = self.ir.body.code.len();
            let result = self.instruction()?;
            if self.text.peek() == b',' {
                self.attachments(self.ir.body.code[first_new..].last().copied())?;
            }
            match (result.map(|value| (value, &self.ir.body.values[value])), number) {
                (Some((value, inst)), Some(number)) if inst.ty.kind() != Kind::Void => {
                    self.define_value(Some(Name::Number(number)), value, pos)?
                }
                (Some((value, inst)), None) if inst.ty.kind() != Kind::Void => {
                    self.define_any(other_name, value, pos)?
                }
                _ if number.is_some() || other_name.is_some() => {
                    return Err(Error::at(pos, "this instruction has no result to name"));
                }
                (Some((_, inst)), _) if inst.op.is_terminator() => break,
                _ => {}
            }
        }
        self.ir.body.blocks.push(Span { start: start as u32, len: (self.ir.body.code.len() - start) as u32 });
        Ok(())
    }

    #[inline(never)]
    fn any_result(&mut self) -> Result<Name<'a>> {
        let name = self.text.name()?;
        self.text.expect(b'=').map(|()| name)
    }

    #[inline(always)]
    fn name_or_next_number(&mut self, name: Option<Name<'a>>, pos: Pos) -> Result<Name<'a>> {
        let next = self.locals.next_number;
        let name = name.unwrap_or(Name::Number(next));
        if let Name::Number(number) = name {
            if number < next {
                return Err(out_of_order(number, next, pos));
            }
            self.locals.next_number = number.saturating_add(1);
        }
        Ok(name)
    }

    #[inline(never)]
    fn define_any(&mut self, name: Option<Name<'a>>, value: Value, pos: Pos) -> Result<()> {
        self.define_value(name, value, pos)
    }

    /// A numbered result gets a copy of this in which the rest is folded away.
    #[inline(always)]
    fn define_value(&mut self, name: Option<Name<'a>>, value: Value, pos: Pos) -> Result<()> {
        let name = self.name_or_next_number(name, pos)?;
        match std::mem::replace(self.locals.names.slot(name), Local::Value(value)) {
            Local::Unknown => Ok(()),
            Local::Forward(index) => self.define_forward(index, value),
            _ => Err(defined_twice(name, pos)),
        }
    }

    #[inline(never)]
    fn define_forward(&mut self, index: u32, value: Value) -> Result<()> {
        let (placeholder, Pending { name, pos, definition }) = &mut self.locals.forward[index as usize];
        *definition = Some(value);
        let (used_as, ty) = (self.ir.body.values[*placeholder].ty, self.ir.type_of(value));
        if used_as == ty { Ok(()) } else { Err(self.ir.mismatch(*pos, format!("`%{name}`"), ty, used_as)) }
    }

    #[inline(always)]
    pub(super) fn local_value(&mut self, ty: Type) -> Result<Value> {
        if let Some((number, end)) = self.text.few_digits(self.text.at() + 1)
            && let Some(&Local::Value(value)) = self.locals.names.dense(number.into())
            && self.ir.body.values.insts.get(value).is_some_and(|inst| inst.ty == ty)
        {
            self.text.move_to(end);
            return Ok(value);
        }
        self.any_local_value(ty)
    }

    #[inline(never)]
    fn any_local_value(&mut self, ty: Type) -> Result<Value> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        let value = match *self.locals.names.slot(name) {
            Local::Value(value) => value,
            Local::Forward(index) => self.locals.forward[index as usize].0,
            Local::Label(_) => return Err(self.ir.mismatch(pos, format!("`%{name}`"), Type::LABEL, ty)),
            Local::Unknown => {
                let index = self.locals.forward.len() as u32;
                let placeholder = self.ir.placeholder(ty, index);
                self.locals.forward.push((placeholder, Pending { name, pos, definition: None }));
                *self.locals.names.slot(name) = Local::Forward(index);
                placeholder
            }
        };
        let found = self.ir.type_of(value);
        if found == ty { Ok(value) } else { Err(self.ir.mismatch(pos, format!("`%{name}`"), found, ty)) }
    }

    /// Reads `%name` where it is only mentioned, so that no placeholder is needed.
    pub(super) fn check_local(&mut self, ty: Type) -> Result<()> {
        let (pos, name) = (self.text.pos(), self.text.name()?);
        if !matches!(*self.locals.names.slot(name), Local::Value(value) if self.ir.type_of(value) == ty) {
            self.locals.mentioned.push((name, ty, pos));
        }
        Ok(())
    }

    fn check_mentioned(&mut self) -> Result<()> {
        let Locals { names, mentioned, .. } = &mut self.locals;
        mentioned.drain(..).try_for_each(|(name, ty, pos)| match *names.slot(name) {
            Local::Value(value) if self.ir.type_of(value) == ty => Ok(()),
            Local::Value(value) => Err(self.ir.mismatch(pos, format!("`%{name}`"), self.ir.type_of(value), ty)),
            _ => Err(Error::at(pos, format!("the value `%{name}` is not defined"))),
        })
    }

    /// Reads `%name`, and appends that block to the body's `block_refs`.
    pub(super) fn block_reference(&mut self) -> Result<()> {
        let pos = self.text.pos();
        if self.text.peek() != b'%' {
            return Err(self.text.expected("the name of a block"));
        }
        let name = self.text.name()?;
        let label = self.label_index(name, pos)?;
        self.ir.body.block_refs.push(Block::new(label));
        Ok(())
    }

    #[inline(always)]
    fn label_index(&mut self, name: Name<'a>, pos: Pos) -> Result<usize> {
        match self.locals.names.slot(name) {
            Local::Label(index) => Ok(*index as usize),
            slot @ Local::Unknown => {
                *slot = Local::Label(self.locals.labels.len() as u32);
                self.locals.labels.push(Pending { name, pos, definition: None });
                Ok(self.locals.labels.len() - 1)
            }
            _ => Err(Error::at(pos, format!("`%{name}` is a value, not a block"))),
        }
    }

    fn resolve_forward_references(&mut self) -> Result<()> {
        let Locals { forward, labels, .. } = &mut self.locals;
        for block in &mut self.ir.body.block_refs {
            *block = labels[block.index()].resolve("block")?;
        }
        if let Some(&(first, _)) = forward.first() {
            forward.iter().try_for_each(|(_, pending)| pending.resolve("value").map(drop))?;
            self.ir.replace_placeholders(first, |index| forward[index as usize].1.resolve("value"))?;
            forward.drain(..).for_each(|(placeholder, _)| self.ir.body.values[placeholder].operands.start = 0);
        }
        labels.clear();
        Ok(())
    }
}

impl<T: Copy> Pending<'_, T> {
    fn resolve(&self, what: &str) -> Result<T> {
        self.definition.ok_or_else(|| Error::at(self.pos, format!("the {what} `%{}` is not defined", self.name)))
    }
}

#[cold]
fn defined_twice(name: Name, pos: Pos) -> Box<Error> {
    Error::at(pos, format!("`%{name}` is defined twice"))
}

#[cold]
fn out_of_order(number: u32, next: u32, pos: Pos) -> Box<Error> {
    Error::at(pos, format!("`%{number}` is out of order: the next free number is {next}"))
}

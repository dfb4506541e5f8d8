//! One instruction's modifiers and operands, handed out to `isa` as it asks for them.
//!
//! Operands are taken in order and modifiers in any order. Whatever is left over is an error, so no modifier is
//! ignored by accident.

use std::collections::VecDeque;
use std::fmt::Display;

use smallvec::SmallVec;

use super::Symbol;
use super::lexer::{Constant, Cursor, Token};
use super::scope::{Register, Scopes};
use crate::Error;
use crate::ptx::code::{Accesses, CallSlot, Dst, Src, function_address, slot};
use crate::ptx::isa::Fusible;
use crate::ptx::types::{Space, Type, low_bits};

/// An operand with no operands inside it.
#[derive(Clone, Copy)]
pub enum Atom<'s> {
    Name { name: &'s str, selector: Option<&'s str>, negated: bool, offset: u64 },
    Constant(Constant),
}

pub enum WrittenOperand<'s> {
    Atom(Atom<'s>),
    /// `a|b`
    Pair(Atom<'s>, Atom<'s>),
    /// `{a, b}`
    Vector(Vec<Atom<'s>>),
    /// `(a, b)`
    List(Vec<Atom<'s>>),
    /// `[a]`
    Address(Atom<'s>),
    /// `[a, {b, c}]`
    Tensor(Atom<'s>, Vec<Atom<'s>>),
}

/// How a register's width must relate to the instruction's type.
#[derive(Clone, Copy, PartialEq)]
pub enum Width {
    Exact,
    /// For `ld`, `st` and `cvt`, which chop a source and extend a destination.
    AtLeast,
}

pub struct Decoder<'d, 'a, 's> {
    scopes: &'d mut Scopes<'a, 's>,
    scope: usize,
    at: Cursor<'s>,
    cursor: Cursor<'s>,
    pub opcode: &'s str,
    /// The opcode with all its modifiers.
    pub name: &'s str,
    modifiers: SmallVec<[&'s str; 8]>,
    operands: VecDeque<WrittenOperand<'s>>,
    pub reads_noncoherently: bool,
    pub fusible: Option<Fusible>,
    pub accesses: Accesses,
}

impl<'d, 'a, 's> Decoder<'d, 'a, 's> {
    pub(super) fn new(scopes: &'d mut Scopes<'a, 's>, scope: usize, at: Cursor<'s>) -> Self {
        let (modifiers, operands) = Default::default();
        Self {
            scopes,
            scope,
            at,
            cursor: at,
            opcode: "",
            name: "",
            modifiers,
            operands,
            reads_noncoherently: false,
            fusible: None,
            accesses: Accesses::default(),
        }
    }

    /// Reads up to the operands, and returns the guard.
    pub(super) fn parse_head(&mut self) -> Result<Option<Src>, Error> {
        let guard = self.cursor.eat('@').then(|| parse_atom(&mut self.cursor, false)).transpose()?;
        let start = self.cursor.start;
        self.opcode = self.cursor.name()?;
        let mut end = start + self.opcode.len();
        while let Token::Dot(modifier) = self.cursor.token {
            end = self.cursor.start + 1 + modifier.len();
            self.modifiers.push(modifier);
            self.cursor.advance();
        }
        self.name = &self.at.text[start..end];
        let guard = guard.map(|guard| self.read(guard, Type::PRED, Width::Exact)).transpose();
        // A guarded copy is still a copy.
        self.accesses.reads.clear();
        guard
    }

    pub fn parse_operands(&mut self) -> Result<(), Error> {
        let is_call = self.opcode == "call";
        self.operands = self.cursor.list(';', |cursor| parse_operand(cursor, is_call))?.into();
        Ok(())
    }

    /// Checks that everything has been taken.
    pub fn finish(&self) -> Result<(), Error> {
        self.finish_modifiers()?;
        if self.has_operand() { Err(self.error("has too many operands")) } else { Ok(()) }
    }

    pub fn finish_modifiers(&self) -> Result<(), Error> {
        match self.modifiers.first() {
            Some(modifier) => Err(Error::Unsupported(format!("`.{modifier}` in `{}`", self.name))),
            None => Ok(()),
        }
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.at.error(format_args!("`{}` {cause}", self.name))
    }

    pub fn unsupported(&self) -> Error {
        Error::Unsupported(format!("`{}`", self.name))
    }

    /// Takes the first modifier that `parse` accepts.
    pub fn modifier<T>(&mut self, parse: impl Fn(&'s str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.iter().enumerate();
        let (index, value) = modifiers.find_map(|(index, modifier)| Some((index, parse(modifier)?)))?;
        self.modifiers.remove(index);
        Some(value)
    }

    pub fn one_of(&mut self, names: &[&'static str]) -> Option<&'static str> {
        self.modifier(|modifier| names.iter().copied().find(|&name| name == modifier))
    }

    pub fn required(&mut self, names: &[&'static str]) -> Result<&'static str, Error> {
        self.one_of(names).ok_or_else(|| self.unsupported())
    }

    pub fn flag(&mut self, name: &str) -> bool {
        self.modifier(|modifier| (modifier == name).then_some(())).is_some()
    }

    /// Drops modifiers that mean nothing to the simulator.
    pub fn ignore(&mut self, test: impl Fn(&str) -> bool) {
        self.modifiers.retain(|modifier| !test(modifier));
    }

    /// Takes the next type, of any width.
    pub fn any_type(&mut self) -> Result<Type, Error> {
        self.modifier(Type::parse).ok_or_else(|| self.unsupported())
    }

    /// Takes the next type, which must fit a slot.
    pub fn ty(&mut self) -> Result<Type, Error> {
        self.any_type().and_then(|ty| if ty.bits <= 64 { Ok(ty) } else { Err(self.unsupported()) })
    }

    pub fn has_float_type(&self) -> bool {
        self.modifiers.iter().any(|modifier| Type::parse(modifier).is_some_and(|ty| ty.format().is_some()))
    }

    pub fn space(&mut self) -> Space {
        self.modifier(Space::parse).unwrap_or(Space::Generic)
    }

    /// Takes `.v2` and its kin. A scalar has length 1.
    pub fn vector_length(&mut self) -> usize {
        self.one_of(&["v2", "v4", "v8"]).map_or(1, |name| usize::from(name.as_bytes()[1] - b'0'))
    }

    pub fn has_operand(&self) -> bool {
        !self.operands.is_empty()
    }

    pub fn operands_left(&self) -> usize {
        self.operands.len()
    }

    pub fn peek(&self, index: usize) -> Option<&WrittenOperand<'s>> {
        self.operands.get(index)
    }

    /// The name that an operand is, if it is one.
    pub fn peek_name(&self, index: usize) -> Option<&'s str> {
        match self.peek(index) {
            Some(&WrittenOperand::Atom(Atom::Name { name, .. })) => Some(name),
            _ => None,
        }
    }

    pub fn operand(&mut self) -> Result<WrittenOperand<'s>, Error> {
        self.operands.pop_front().ok_or_else(|| self.error("has too few operands"))
    }

    pub fn skip_operands(&mut self) {
        self.operands.clear();
    }

    fn atom(&mut self) -> Result<Atom<'s>, Error> {
        match self.operand()? {
            WrittenOperand::Atom(atom) => Ok(atom),
            // Inline assembly often writes a scalar as a vector of one.
            WrittenOperand::Vector(atoms) if atoms.len() == 1 => Ok(atoms[0]),
            _ => Err(self.error("needs a register or a number here")),
        }
    }

    pub fn src(&mut self, ty: Type) -> Result<Src, Error> {
        self.src_with(ty, Width::Exact)
    }

    pub fn src_with(&mut self, ty: Type, width: Width) -> Result<Src, Error> {
        self.atom().and_then(|atom| self.read(atom, ty, width))
    }

    pub fn srcs<const N: usize>(&mut self, ty: Type) -> Result<[Src; N], Error> {
        let mut srcs = [Src::constant(0); N];
        for src in &mut srcs {
            *src = self.src(ty)?;
        }
        Ok(srcs)
    }

    /// The next operand, or `default` if there is none.
    pub fn src_or(&mut self, ty: Type, default: u64) -> Result<Src, Error> {
        if self.has_operand() { self.src(ty) } else { Ok(Src::constant(default)) }
    }

    /// An operand that must be a number, of 32 bits.
    pub fn immediate(&mut self) -> Result<u64, Error> {
        match self.atom()? {
            Atom::Constant(constant) => Ok(constant.bits(Type::B32) & Type::B32.mask()),
            Atom::Name { .. } => Err(self.error("needs a number here")),
        }
    }

    /// The index of the warp in its block.
    pub fn warp_rank(&mut self) -> Src {
        Src { slot: self.scopes.special("%warpid", 0).unwrap_or(slot::ZERO), offset: 0, mask: u64::MAX }
    }

    pub fn dst(&mut self, ty: Type) -> Result<Dst, Error> {
        self.dst_with(ty, Width::Exact)
    }

    pub fn dst_with(&mut self, ty: Type, width: Width) -> Result<Dst, Error> {
        self.atom().and_then(|atom| self.write(atom, ty, width))
    }

    /// A destination that may be followed by `|` and a predicate.
    pub fn dst_pair(&mut self, ty: Type) -> Result<[Dst; 2], Error> {
        let Some(&WrittenOperand::Pair(first, second)) = self.peek(0) else { return Ok([self.dst(ty)?, Dst::SINK]) };
        self.operand()?;
        Ok([self.write(first, ty, Width::Exact)?, self.write(second, Type::PRED, Width::Exact)?])
    }

    /// The slots of `count` sources: one each, or two for `.b128`.
    pub fn src_vector(&mut self, count: usize, ty: Type, width: Width) -> Result<Vec<Src>, Error> {
        let mut srcs = Vec::with_capacity(count);
        for atom in self.elements(count)? {
            let src = self.read(atom, ty, width)?;
            srcs.push(src);
            if ty.bits > 64 {
                srcs.push(if src.slot == slot::ZERO { Src::constant(0) } else { Src { slot: src.slot + 1, ..src } });
            }
        }
        Ok(srcs)
    }

    /// The slots of `count` destinations: one each, or two for `.b128`.
    pub fn dst_vector(&mut self, count: usize, ty: Type, width: Width) -> Result<Vec<Dst>, Error> {
        let mut dsts = Vec::with_capacity(count);
        for atom in self.elements(count)? {
            let dst = self.write(atom, ty, width)?;
            dsts.push(dst);
            if ty.bits > 64 {
                dsts.push(if dst.slot == slot::SINK { dst } else { Dst { slot: dst.slot + 1, ..dst } });
            }
        }
        Ok(dsts)
    }

    fn elements(&mut self, count: usize) -> Result<Vec<Atom<'s>>, Error> {
        match self.operand()? {
            WrittenOperand::Vector(atoms) if atoms.len() == count => Ok(atoms),
            WrittenOperand::Atom(atom) if count == 1 => Ok(vec![atom]),
            WrittenOperand::Atom(Atom::Name { name, selector: None, negated, offset }) if count <= 4 => {
                let element = |&selector| Atom::Name { name, selector: Some(selector), negated, offset };
                Ok(["x", "y", "z", "w"][..count].iter().map(element).collect())
            }
            _ => Err(self.error(format_args!("needs a vector of {count}"))),
        }
    }

    /// Takes an operand such as `a.b3210`, and returns it without the selector.
    pub fn take_selector(&mut self) -> Option<&'s str> {
        match self.operands.front_mut() {
            Some(WrittenOperand::Atom(Atom::Name { selector, .. })) => selector.take(),
            _ => None,
        }
    }

    /// Takes the `rank` coordinates out of the operand `[a, {b, c}]`, and leaves `[a]`.
    pub fn take_coordinates(&mut self, rank: usize) -> Result<Vec<Src>, Error> {
        match self.operand()? {
            WrittenOperand::Tensor(map, coordinates) if coordinates.len() == rank => {
                self.operands.push_front(WrittenOperand::Address(map));
                coordinates.into_iter().map(|atom| self.read(atom, Type::B32, Width::Exact)).collect()
            }
            _ => Err(self.error(format_args!("needs a tensor map and {rank} coordinates here"))),
        }
    }

    /// The operand `[a]` of an access to `size` bytes in `space`.
    pub fn address(&mut self, space: Space, size: usize) -> Result<Src, Error> {
        let WrittenOperand::Address(atom) = self.operand()? else { return Err(self.error("needs an address here")) };
        let Atom::Name { name, offset, .. } = atom else { return self.read(atom, Type::B64, Width::Exact) };
        let (home, limit) = match self.scopes.lookup(self.scope, name) {
            Some((Symbol::Register { bits: bits @ 16..=64, .. }, _)) => {
                return self.read(atom, Type::bits(bits), Width::Exact);
            }
            Some((Symbol::Variable { space, size, .. } | Symbol::InFrame { space, extent: size, .. }, _)) => {
                (space, size)
            }
            _ => return self.read(atom, Type::B64, Width::Exact),
        };
        if space != home && space != Space::Generic {
            return Err(self.error(format_args!("cannot reach `{name}`, which is in another state space")));
        }
        // Parameters are neighbours on the stack, where a check at run time would not tell them apart.
        if home == Space::Param && offset.checked_add(size as u64).is_none_or(|end| end > limit) {
            return Err(self.error(format_args!("is out of bounds of `{name}`, which has {limit} bytes")));
        }
        let src = self.read(atom, Type::B64, Width::Exact)?;
        let home = if src.slot == slot::FRAME { Space::Local } else { home };
        Ok(Src { offset: src.offset.wrapping_add(if space == Space::Generic { home.window() } else { 0 }), ..src })
    }

    pub fn label(&mut self) -> Result<u32, Error> {
        let name = self.name_operand()?;
        self.label_named(name)
    }

    fn label_named(&self, name: &'s str) -> Result<u32, Error> {
        match self.scopes.lookup(self.scope, name) {
            Some((Symbol::Label(target), _)) => Ok(target),
            _ => Err(self.error(format_args!("names the unknown label `{name}`"))),
        }
    }

    pub fn branch_targets(&mut self) -> Result<Vec<u32>, Error> {
        let name = self.name_operand()?;
        let Some((Symbol::BranchTargets(index), _)) = self.scopes.lookup(self.scope, name) else {
            return Err(self.error(format_args!("needs a `.branchtargets` list, which `{name}` is not")));
        };
        self.scopes.branch_targets[index].iter().map(|name| self.label_named(name)).collect()
    }

    fn name_operand(&mut self) -> Result<&'s str, Error> {
        let name = self.peek_name(0).ok_or_else(|| self.error("needs a name here"))?;
        self.operand().map(|_| name)
    }

    /// The `(a, b)` of a call, if that comes next.
    pub fn places(&mut self) -> Result<Vec<CallSlot>, Error> {
        let Some(WrittenOperand::List(atoms)) = self.operands.front_mut() else { return Ok(Vec::new()) };
        let atoms = std::mem::take(atoms);
        self.operand()?;
        let place = |atom| match atom {
            Atom::Name { name, .. } => self.place_of(name),
            Atom::Constant(constant) => {
                Ok(CallSlot::Register { src: Src::constant(constant.bits(Type::B64)), dst: Dst::SINK, size: None })
            }
        };
        atoms.into_iter().map(place).collect()
    }

    pub(super) fn place_of(&mut self, name: &'s str) -> Result<CallSlot, Error> {
        if let Some((Symbol::InFrame { space: Space::Param, offset, size, .. }, _)) =
            self.scopes.lookup(self.scope, name)
        {
            return Ok(CallSlot::Frame { offset, size: size as usize });
        }
        let Some(Register { slot, width: 1, bits: bits @ ..=64 }) = self.scopes.register(self.scope, name) else {
            return Err(self.at.error(format_args!("`{name}` is neither a `.param` variable nor a scalar register")));
        };
        *self.scopes.writers.entry(slot).or_default() += 1;
        let (mask, size) = (low_bits(bits), Some(Type::bits(bits).size()));
        Ok(CallSlot::Register { src: Src { slot, offset: 0, mask }, dst: Dst { slot, mask }, size })
    }

    fn read(&mut self, atom: Atom<'s>, ty: Type, width: Width) -> Result<Src, Error> {
        let mask = ty.mask();
        let (name, selector, offset) = match atom {
            Atom::Constant(constant) => return Ok(Src::constant(constant.bits(ty) & mask)),
            Atom::Name { name, negated: true, .. } if ty != Type::PRED => {
                return Err(self.error(format_args!("negates `{name}`, which is not a predicate")));
            }
            // Adding one flips a predicate.
            Atom::Name { name, selector, negated, offset } => (name, selector, offset.wrapping_add(negated.into())),
        };
        if let Some(register) = self.register(name, selector, ty, width)? {
            self.accesses.reads.push(register.slot);
            return Ok(Src { slot: register.slot, offset, mask });
        }
        let (slot, base) = match self.scopes.lookup(self.scope, name) {
            _ if ty.bits > 64 => return Err(self.error(format_args!("needs a register in place of `{name}`"))),
            Some((Symbol::Variable { address, .. }, _)) => (slot::ZERO, address),
            Some((Symbol::InFrame { offset, .. }, _)) => (slot::FRAME, offset),
            Some((Symbol::Function(index), _)) => (slot::ZERO, function_address(index)),
            Some((Symbol::Undefined, _)) => return Err(Error::Unsupported(format!("the external variable `{name}`"))),
            Some(_) => return Err(self.error(format_args!("uses the label `{name}` as a value"))),
            None => match self.scopes.special(name, selector.and_then(axis).unwrap_or(0) as usize) {
                Some(slot) => (slot, 0),
                None if is_other_special(name) => return Err(Error::Unsupported(format!("the register `{name}`"))),
                None => return Err(self.error(format_args!("uses `{name}`, which is not declared"))),
            },
        };
        Ok(Src { slot, offset: base.wrapping_add(offset), mask })
    }

    fn write(&mut self, atom: Atom<'s>, ty: Type, width: Width) -> Result<Dst, Error> {
        match atom {
            Atom::Name { name: "_", .. } => Ok(Dst::SINK),
            Atom::Name { name, selector, negated: false, offset: 0 } => {
                let register = self.register(name, selector, ty, width)?;
                let register = register.ok_or_else(|| self.error(format_args!("writes `{name}`, not a register")))?;
                *self.scopes.writers.entry(register.slot).or_default() += 1;
                self.accesses.writes.push(register.slot);
                Ok(Dst { slot: register.slot, mask: low_bits(register.bits) })
            }
            _ => Err(self.error("needs a register to write")),
        }
    }

    /// The scalar register or vector element that `name` is, checked against the instruction's type.
    fn register(
        &mut self,
        name: &'s str,
        selector: Option<&str>,
        ty: Type,
        width: Width,
    ) -> Result<Option<Register>, Error> {
        let Some(mut register) = self.scopes.register(self.scope, name) else { return Ok(None) };
        match (register.width, selector.map(axis)) {
            (1, None) => {}
            (2.., Some(Some(index))) if index < register.width => register.slot += index * register.stride(),
            _ => return Err(self.error(format_args!("uses `{name}` with the wrong number of elements"))),
        }
        if register.bits != ty.bits && (width == Width::Exact || register.bits < ty.bits || register.bits > 64) {
            let (has, needs) = (register.bits, ty.bits);
            return Err(self.error(format_args!("needs a register of {needs} bits, but `{name}` has {has}")));
        }
        Ok(Some(register))
    }

    /// Whether the next operand is a predicate register.
    pub fn next_is_predicate(&self) -> bool {
        let symbol = self.peek_name(0).and_then(|name| self.scopes.lookup(self.scope, name));
        matches!(symbol, Some((Symbol::Register { bits: 1, .. }, _)))
    }
}

fn axis(selector: &str) -> Option<u32> {
    ["x", "y", "z", "w", "r", "g", "b", "a"].iter().position(|&name| name == selector).map(|index| index as u32 % 4)
}

fn is_other_special(name: &str) -> bool {
    ["%envreg", "%pm", "%reserved_smem", "%total_smem", "%aggr_smem", "%current_graph", "%clock", "%globaltimer"]
        .iter()
        .any(|prefix| name.starts_with(prefix))
}

fn parse_operand<'s>(cursor: &mut Cursor<'s>, is_call: bool) -> Result<WrittenOperand<'s>, Error> {
    let atom = |cursor: &mut Cursor<'s>| parse_atom(cursor, true);
    if cursor.eat('{') {
        return cursor.list('}', atom).map(WrittenOperand::Vector);
    }
    if is_call && cursor.eat('(') {
        return cursor.list(')', atom).map(WrittenOperand::List);
    }
    if cursor.eat('[') {
        let address = atom(cursor)?;
        let operand = match cursor.eat(',') {
            true => WrittenOperand::Tensor(address, cursor.expect('{').and_then(|()| cursor.list('}', atom))?),
            false => WrittenOperand::Address(address),
        };
        return cursor.expect(']').map(|()| operand);
    }
    let first = atom(cursor)?;
    Ok(if cursor.eat('|') { WrittenOperand::Pair(first, atom(cursor)?) } else { WrittenOperand::Atom(first) })
}

fn parse_atom<'s>(cursor: &mut Cursor<'s>, with_suffixes: bool) -> Result<Atom<'s>, Error> {
    let mut ahead = *cursor;
    let negated = ahead.eat('!');
    match ahead.advance() {
        Token::Name(name) if name != "WARP_SZ" => {
            *cursor = ahead;
            let (selector, offset) = if with_suffixes { (cursor.eat_dot(), cursor.offset()?) } else { (None, 0) };
            Ok(Atom::Name { name, selector, negated, offset })
        }
        _ => cursor.constant().map(Atom::Constant),
    }
}

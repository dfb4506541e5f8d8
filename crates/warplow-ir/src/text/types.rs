//! Types. Names of structs and the pointees of typed pointers are dropped here.

use super::Reader;
use super::cursor::{Cursor, Name};
use super::names::Names;
use crate::build::{int_type, lane_count, unsupported};
use crate::{Compound, Error, Kind, Result, Type};

#[derive(Clone, Copy, Default)]
enum Named {
    #[default]
    Unknown,
    /// Its definition has been found ahead, and its body starts here.
    At(u32),
    BeingRead,
    /// With the start and end of its body.
    Read(Type, u32, u32),
}

#[derive(Default)]
pub(super) struct TypeTable<'a> {
    named: Names<'a, Named>,
    /// How far the search for definitions has got.
    searched: usize,
    /// The latest literal aggregates with their text. Front ends repeat long ones on line after line.
    recent: [Option<(&'a [u8], Type)>; 8],
    next_recent: usize,
    /// That of the latest typed pointer, with where the pointer ends.
    pub latest_pointee: Option<(Type, usize)>,
    in_definition: bool,
    /// During a trial reading: whether a name was met that has no type yet.
    trial: Option<bool>,
}

impl<'a> Reader<'a> {
    /// The commonest types are known by their bytes, where what follows shows that the type goes no further.
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let bytes = u64::from_le_bytes(self.text.window(self.text.at()));
        let (ty, length) = match (bytes as u32).to_le_bytes() {
            word if word == *b"i32 " => (Type::I32, 4),
            word if word == *b"ptr " => (Type::ptr(0), 4),
            word if word == *b"i64 " => (Type::I64, 4),
            _ if bytes << 16 == u64::from_le_bytes(*b"\0\0float ") => (Type::FLOAT, 6),
            _ => return self.any_type(),
        };
        if !matches!((bytes >> (8 * length)) as u8, b'%' | b'-' | b'0'..=b'9') {
            return self.any_type();
        }
        self.text.step(length);
        Ok(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Type> {
        let Some((ty, length)) = self.common_type() else { return self.uncommon_type() };
        self.text.advance(length);
        if matches!(self.text.peek(), b'*' | b'a' | b'(') { self.derived_type(ty) } else { Ok(ty) }
    }

    #[inline(never)]
    fn uncommon_type(&mut self) -> Result<Type> {
        let ty = self.base_type()?;
        self.derived_type(ty)
    }

    /// Reads what makes a typed pointer or a signature of `ty`.
    #[inline(never)]
    fn derived_type(&mut self, mut ty: Type) -> Result<Type> {
        loop {
            ty = match self.text.peek() {
                b'*' => {
                    self.text.advance(1);
                    self.types.latest_pointee = Some((ty, self.text.at()));
                    Type::ptr(0)
                }
                b'a' if self.text.at_word("addrspace") => {
                    let space = self.address_space()?.unwrap_or(0);
                    self.text.expect(b'*')?;
                    self.types.latest_pointee = Some((ty, self.text.at()));
                    Type::ptr(space)
                }
                b'(' => self.nested(|this| this.function_type(ty))?,
                _ => return Ok(ty),
            };
        }
    }

    /// The next commonest types, as LLVM prints them, with their length.
    #[inline(always)]
    fn common_type(&self) -> Option<(Type, usize)> {
        let bytes: &[u8; 16] = self.text.bytes(self.text.at())?;
        let number = |digit: u8| u32::from(digit - b'0');
        let ends = |length: usize| matches!(bytes[length], b' ' | b',' | b'\n' | b'*' | b')');
        Some(match *bytes {
            [b'i', b'1', b'6', ..] if ends(3) => (Type::I16, 3),
            [b'i', b'1', ..] if ends(2) => (Type::I1, 2),
            [b'i', b'8', ..] if ends(2) => (Type::I8, 2),
            [b'i', b'3', b'2', ..] if ends(3) => (Type::I32, 3),
            [b'i', b'6', b'4', ..] if ends(3) => (Type::I64, 3),
            [b'p', b't', b'r', b' ', b'a', .., space @ b'0'..=b'9', b')'] if bytes.starts_with(b"ptr addrspace(") => {
                (Type::ptr(number(space)), 16)
            }
            [b'p', b't', b'r', b',', ..] | [b'p', b't', b'r', b' ', b'@' | b'[' | b'b'..=b'z', ..] => (Type::ptr(0), 3),
            [b'f', ..] if bytes.starts_with(b"float") && ends(5) => (Type::FLOAT, 5),
            [b'd', ..] if bytes.starts_with(b"double") && ends(6) => (Type::DOUBLE, 6),
            [b'h', ..] if bytes.starts_with(b"half") && ends(4) => (Type::HALF, 4),
            [b'v', ..] if bytes.starts_with(b"void") && ends(4) => (Type::VOID, 4),
            [b'<', count @ b'1'..=b'9', b' ', b'x', b' ', ref rest @ ..] => match rest {
                _ if rest.starts_with(b"float>") => (Type::FLOAT.with_lanes(number(count)), 11),
                _ if rest.starts_with(b"half>") => (Type::HALF.with_lanes(number(count)), 10),
                _ if rest.starts_with(b"i32>") => (Type::I32.with_lanes(number(count)), 9),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// A type that has a size.
    #[inline]
    pub(super) fn sized_type(&mut self) -> Result<Type> {
        let pos = self.text.pos();
        let ty = self.ty()?;
        self.ir.check_sized(ty, pos)
    }

    #[inline(always)]
    fn base_type(&mut self) -> Result<Type> {
        let pos = self.text.pos();
        match self.text.peek() {
            // A byte type such as `b32` differs from an integer only for optimisers.
            b'i' | b'b' if self.text.peek_second().is_ascii_digit() => {
                let (bits, end) = self.text.digits(self.text.at() + 1);
                self.text.move_to(end);
                return int_type(bits, pos);
            }
            b'p' if self.text.eat_word("ptr") => return Ok(Type::ptr(self.address_space()?.unwrap_or(0))),
            b'%' => return self.named_type(),
            b'<' if self.text.peek_second().is_ascii_digit() => return self.nested(Self::vector_type),
            b'<' | b'[' | b'{' => return self.bracketed_type(),
            _ => {}
        }
        let word = self.text.peek_word();
        let ty = match word {
            b"float" => Type::FLOAT,
            b"void" => Type::VOID,
            b"half" => Type::HALF,
            b"double" => Type::DOUBLE,
            b"bfloat" => Type::BFLOAT,
            b"fp128" => Type::FP128,
            b"label" => Type::LABEL,
            b"metadata" => Type::METADATA,
            b"token" => Type::TOKEN,
            b"target" => {
                self.text.advance(word.len());
                self.text.skip_brackets()?;
                return Ok(Type::OPAQUE);
            }
            b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" => return Err(unsupported(pos, word)),
            _ => return Err(self.text.expected("a type")),
        };
        self.text.advance(word.len());
        Ok(ty)
    }

    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<u32>> {
        if !self.text.eat_word("addrspace") {
            return Ok(None);
        }
        self.text.expect(b'(')?;
        let space = if self.text.peek() == b'"' { self.symbolic_space()? } else { self.text.small_number()? };
        self.text.expect(b')')?;
        Ok(Some(space))
    }

    #[cold]
    fn symbolic_space(&mut self) -> Result<u32> {
        let pos = self.text.pos();
        match self.text.string()? {
            b"A" => Ok(self.ir.module.types.layout().alloca_space),
            b"G" => Ok(self.ir.module.types.layout().global_space),
            b"P" => Ok(0),
            _ => Err(Error::at(pos, "this is not the name of an address space")),
        }
    }

    fn vector_type(&mut self) -> Result<Type> {
        let pos = self.text.pos();
        self.text.advance(1);
        if self.text.at_word("vscale") {
            return Err(Error::at(pos, "scalable vectors are not supported on GPUs"));
        }
        let lanes = lane_count(self.text.number()?, pos)?;
        self.text.expect_word("x")?;
        let lane = self.member_type()?;
        if lane.is_vector() || !(lane.is_float() || matches!(lane.kind(), Kind::Int | Kind::Ptr)) {
            return self.excuse_in_trial(self.ir.type_error(pos, "a vector cannot hold", lane));
        }
        self.text.expect(b'>')?;
        Ok(lane.with_lanes(lanes))
    }

    /// A fault that may be due only to a name that a trial reading did not follow.
    fn excuse_in_trial(&mut self, error: Box<Error>) -> Result<Type> {
        if self.types.trial == Some(true) && self.text.eat(b'>') { Ok(Type::OPAQUE) } else { Err(error) }
    }

    fn bracketed_type(&mut self) -> Result<Type> {
        let rest = self.text.rest();
        // Two of the bytes turn most away without a call of `memcmp`.
        let agrees = |text: &[u8], at: usize| text.get(at) == rest.get(at);
        let is_next = |text: &[u8]| agrees(text, text.len() - 1) && agrees(text, 1) && rest.starts_with(text);
        if let Some(&(text, ty)) = self.types.recent.iter().flatten().find(|recent| is_next(recent.0)) {
            self.text.advance(text.len());
            return Ok(ty);
        }
        let mut after_angle = self.text;
        if after_angle.eat(b'<') && after_angle.peek() != b'{' {
            return self.nested(Self::vector_type);
        }
        let (start, pos) = (self.text.at(), self.text.pos());
        let (compound, close) = self.nested(Self::aggregate_type)?;
        let text = &self.text.source[start..(self.text.at() + 1).min(self.text.source.len())];
        self.text.expect(close)?;
        let ty = self.ir.intern(compound, pos)?;
        if self.types.trial.is_none() {
            self.types.recent[self.types.next_recent] = Some((text, ty));
            self.types.next_recent = (self.types.next_recent + 1) % self.types.recent.len();
        }
        Ok(ty)
    }

    /// Reads up to the closing bracket, and returns which that must be.
    fn aggregate_type(&mut self) -> Result<(Compound, u8)> {
        if self.text.eat(b'[') {
            let len = self.text.number()?;
            self.text.expect_word("x")?;
            return Ok((Compound::Array { element: self.storable_member()?, len }, b']'));
        }
        let packed = self.text.eat(b'<');
        self.text.expect(b'{')?;
        let mut fields = Vec::new();
        while if fields.is_empty() { self.text.peek() != b'}' } else { self.text.eat(b',') } {
            fields.push(self.storable_member()?);
        }
        if packed {
            self.text.expect(b'}')?;
        }
        Ok((Compound::Struct { fields: fields.into(), packed }, if packed { b'>' } else { b'}' }))
    }

    fn storable_member(&mut self) -> Result<Type> {
        let pos = self.text.pos();
        let ty = self.member_type()?;
        if ty.is_storable() { Ok(ty) } else { Err(self.ir.type_error(pos, "an array or struct cannot hold", ty)) }
    }

    /// With typed pointers a definition may refer to itself, behind a `*` that comes only later. So a member is first
    /// read on trial, without following names, to see whether it is a pointer.
    fn member_type(&mut self) -> Result<Type> {
        if !self.types.in_definition || self.types.trial.is_some() {
            return self.ty();
        }
        let start = self.text;
        self.types.trial = Some(false);
        let tried = self.ty();
        let incomplete = self.types.trial.take() == Some(true);
        if !incomplete || matches!(tried, Ok(ty) if ty.kind() == Kind::Ptr) {
            return tried;
        }
        self.text = start;
        self.ty()
    }

    fn function_type(&mut self, result: Type) -> Result<Type> {
        let pos = self.text.pos();
        self.text.advance(1);
        let (mut params, mut variadic) = (Vec::new(), false);
        self.list(b')', |this| {
            variadic = this.ellipsis()?;
            if !variadic {
                params.push(this.ty()?);
            }
            Ok(())
        })?;
        self.ir.intern(Compound::Function { result, params: params.into(), variadic }, pos)
    }

    /// Takes a `...`, which must end its list.
    #[inline(always)]
    pub(super) fn ellipsis(&mut self) -> Result<bool> {
        if self.text.peek() != b'.' || !self.text.rest().starts_with(b"...") {
            return Ok(false);
        }
        self.text.advance(3);
        if self.text.peek() == b')' { Ok(true) } else { Err(self.text.expected("`)`")) }
    }

    fn named_type(&mut self) -> Result<Type> {
        let pos = self.text.pos();
        let name = self.text.name()?;
        if let Named::Read(ty, ..) = *self.types.named.slot(name) {
            return Ok(ty);
        }
        if self.types.trial.is_some() {
            self.types.trial = Some(true);
            return Ok(Type::OPAQUE);
        }
        self.search_for_definition(name);
        match *self.types.named.slot(name) {
            Named::At(body) => {
                let resume = self.text;
                self.text.jump_to(body as usize);
                let ty = self.nested(|this| this.type_body(name))?;
                self.text = resume;
                Ok(ty)
            }
            Named::BeingRead if self.text.peek() == b'*' => Ok(Type::OPAQUE),
            Named::BeingRead => Err(Error::at(pos, format!("the type `%{name}` contains itself"))),
            _ => Err(Error::at(pos, format!("the type `%{name}` is not defined"))),
        }
    }

    /// Notes the definitions on the lines ahead, until that of `wanted` is among them.
    fn search_for_definition(&mut self, wanted: Name<'a>) {
        let source = self.text.source;
        while matches!(self.types.named.slot(wanted), Named::Unknown) {
            let from = self.types.searched.max(self.text.at()).min(source.len());
            let Some(length) = memchr::memchr2(b'\n', b'\r', &source[from..]) else { return };
            let mut line = Cursor::new(source, from + length);
            self.types.searched = line.at();
            if line.peek() == b'%'
                && let Ok(name) = line.name()
                && line.eat(b'=')
                && line.eat_word("type")
                && let slot @ Named::Unknown = self.types.named.slot(name)
            {
                *slot = Named::At(line.at() as u32);
            }
        }
    }

    pub(super) fn type_definition(&mut self) -> Result<()> {
        let pos = self.text.pos();
        let name = self.text.name()?;
        self.text.expect(b'=')?;
        self.text.expect_word("type")?;
        match *self.types.named.slot(name) {
            Named::Read(_, start, end) if start as usize == self.text.at() => self.text.jump_to(end as usize),
            Named::Read(..) => return Err(Error::at(pos, format!("the type `%{name}` is defined twice"))),
            _ => drop(self.type_body(name)?),
        }
        Ok(())
    }

    fn type_body(&mut self, name: Name<'a>) -> Result<Type> {
        let start = self.text.at() as u32;
        *self.types.named.slot(name) = Named::BeingRead;
        let outer = std::mem::replace(&mut self.types.in_definition, true);
        let ty = if self.text.eat_word("opaque") { Type::OPAQUE } else { self.ty()? };
        self.types.in_definition = outer;
        *self.types.named.slot(name) = Named::Read(ty, start, self.text.at() as u32);
        Ok(ty)
    }
}

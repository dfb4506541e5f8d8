//! Operands: locals, globals, constants and constant expressions.

use super::cursor::unescape_into;
use super::{Reader, unsupported};
use crate::{Compound, Error, Flags, Kind, Op, Pos, Result, Span, Type, Value};
use cranelift_entity::EntityRef;

/// Recent constants without operands, by hash. An entry is checked before use, so the cache is never cleared.
pub(super) struct ConstantCache([Value; 256]);

impl Default for ConstantCache {
    fn default() -> Self {
        Self([Value::new(0); 256])
    }
}

impl Reader<'_> {
    #[inline(always)]
    pub(super) fn typed_value(&mut self) -> Result<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// A comma, then a type and a value.
    #[inline(always)]
    pub(super) fn next_typed_value(&mut self) -> Result<Value> {
        self.text.expect(b',')?;
        self.typed_value()
    }

    #[inline(never)]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.text.peek() == b'%' && !self.in_constant { self.local_value(ty) } else { self.constant(ty) }
    }

    #[inline(always)]
    fn shared(&mut self, op: Op, key: u64, ty: Type) -> Value {
        let hash =
            (key ^ u64::from(ty.int_bits().unwrap_or(ty.lanes() + 1000)) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.constants.0[(hash >> 56) as usize];
        if !self.body.values.insts.get(*slot).is_some_and(|inst| inst.ty == ty && inst.op == op) {
            *slot = self.body.values.constant(op, ty);
        }
        *slot
    }

    /// A scalar of at most 64 bits.
    #[inline]
    pub(super) fn bits(&mut self, ty: Type, bits: u64) -> Value {
        let bits = bits & u64::MAX >> (64 - ty.int_bits().unwrap_or(64).min(64));
        self.shared(Op::Bits(bits), bits, ty)
    }

    pub(super) fn undef(&mut self, ty: Type) -> Value {
        self.shared(Op::Undef, 1 << 40, ty)
    }

    pub(super) fn global_address(&mut self, global: crate::GlobalId, ty: Type) -> Value {
        self.shared(Op::Global(global), 1 << 41 | global.index() as u64, ty)
    }

    fn bytes(&mut self, ty: Type, bytes: impl IntoIterator<Item = u8>) -> Value {
        let span = Span::append(&mut self.body.values.bytes, bytes);
        self.body.values.constant(Op::Bytes(span), ty)
    }

    fn zero(&mut self, ty: Type) -> Value {
        match self.module.types.scalar_bits(ty) {
            1..=64 if !ty.is_vector() => self.bits(ty, 0),
            bits @ 65.. if !ty.is_vector() && ty.kind() != Kind::Ptr => {
                self.bytes(ty, (0..bits.div_ceil(8)).map(|_| 0))
            }
            _ => self.shared(Op::Zero, 1 << 42, ty),
        }
    }

    /// Takes a plain literal of a scalar type of at most 64 bits, if one is next.
    #[inline(always)]
    fn small_literal(&mut self, ty: Type) -> Result<Option<u64>> {
        Ok(match ty.kind() {
            _ if ty.is_vector() => None,
            Kind::Int if matches!(self.text.peek(), b'0'..=b'9' | b'-') => match ty.int_bits() {
                Some(bits @ ..=64) => Some(self.text.decimal()? & u64::MAX >> (64 - bits)),
                _ => None,
            },
            Kind::Half | Kind::BFloat | Kind::Float | Kind::Double if self.text.at_float() => {
                Some(self.text.float(ty.kind())? as u64)
            }
            _ => None,
        })
    }

    #[inline(never)]
    fn constant(&mut self, ty: Type) -> Result<Value> {
        match self.small_literal(ty)? {
            Some(bits) => Ok(self.shared(Op::Bits(bits), bits, ty)),
            None => self.other_constant(ty),
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        let pos = self.text.pos();
        if matches!(ty.kind(), Kind::Void | Kind::Function | Kind::Label | Kind::Metadata) {
            return Err(self.type_error(pos, "no operand can have type", ty));
        }
        let scalar = if ty.is_vector() { Kind::Void } else { ty.kind() };
        let word = self.text.peek_word();
        let simple = match word {
            b"poison" | b"undef" => self.undef(ty),
            b"none" if scalar == Kind::Token => self.undef(ty),
            b"zeroinitializer" => self.zero(ty),
            b"null" if scalar == Kind::Ptr => self.zero(ty),
            b"true" | b"false" if ty == Type::I1 => self.bits(ty, (word == b"true").into()),
            _ if self.text.peek() == b'@' => return self.global_value(ty),
            _ => {
                let outer = std::mem::replace(&mut self.in_constant, true);
                let value = self.nested(|this| this.composite_constant(ty, scalar, word))?;
                self.in_constant = outer;
                return self.check_type(value, ty, pos);
            }
        };
        self.text.advance(word.len());
        Ok(simple)
    }

    fn check_type(&self, value: Value, ty: Type, pos: Pos) -> Result<Value> {
        let found = self.type_of(value);
        if found == ty { Ok(value) } else { Err(self.mismatch(pos, "this constant", found, ty)) }
    }

    fn composite_constant(&mut self, ty: Type, scalar: Kind, word: &[u8]) -> Result<Value> {
        let pos = self.text.pos();
        match (self.text.rest(), scalar) {
            ([b'0'..=b'9' | b'-', ..] | [b'u' | b's', b'0', b'x', ..], Kind::Int) => {
                let bytes = self.text.integer_bytes(self.module.types.scalar_bits(ty))?;
                if bytes.len() > 8 {
                    return Ok(self.bytes(ty, bytes));
                }
                Ok(self.bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
            }
            (_, Kind::Fp128) if self.text.at_float() => {
                let bits = self.text.float(scalar)?;
                Ok(self.bytes(ty, bits.to_le_bytes()))
            }
            ([b'c', b'"', ..], Kind::Array) => self.string_constant(),
            ([b'[', ..], Kind::Array) => match self.plain_array(ty)? {
                Some(array) => Ok(array),
                None => self.members(ty, b']'),
            },
            ([b'{' | b'<', ..], Kind::Struct) => {
                let packed = matches!(self.module.types.compound(ty), Some(Compound::Struct { packed: true, .. }));
                if self.text.eat(b'<') != packed || self.text.peek() != b'{' {
                    return Err(self.type_error(pos, "these brackets do not suit", ty));
                }
                let value = self.members(ty, b'}')?;
                if packed {
                    self.text.expect(b'>')?;
                }
                Ok(value)
            }
            ([b'<', ..], _) if ty.is_vector() => self.members(ty, b'>'),
            _ if ty.is_vector() && self.text.eat_word("splat") => {
                self.text.expect(b'(')?;
                let lane = self.typed_value()?;
                self.check_type(lane, ty.scalar(), pos)?;
                self.text.expect(b')')?;
                let base = self.stack.len();
                self.stack.resize(base + ty.lanes() as usize, lane);
                Ok(self.emit_stacked(Op::Aggregate, ty, base, Flags::empty(), pos))
            }
            _ if self.text.eat_word("dso_local_equivalent") || self.text.eat_word("no_cfi") => self.constant(ty),
            _ if matches!(word, b"blockaddress" | b"ptrauth") => Err(unsupported(pos, word)),
            _ => match self.constant_expression()? {
                Some(value) => Ok(value),
                None => Err(self.text.expected(&format!("a value of type {}", self.module.types.quote(ty)))),
            },
        }
    }

    fn string_constant(&mut self) -> Result<Value> {
        let (pos, start) = (self.text.pos(), self.body.values.bytes.len());
        self.text.step(1);
        unescape_into(self.text.string()?, &mut self.body.values.bytes);
        let len = (self.body.values.bytes.len() - start) as u64;
        let ty = self.intern(Compound::Array { element: Type::I8, len }, pos)?;
        Ok(self.body.values.constant(Op::Bytes(Span { start: start as u32, len: len as u32 }), ty))
    }

    /// Reads an array of plain numbers straight into its memory image. Leaves any other array unread.
    fn plain_array(&mut self, ty: Type) -> Result<Option<Value>> {
        let Some((element, _)) = self.module.types.member(ty, 0) else { return Ok(None) };
        let (len, size) = (self.module.types.member_count(ty), self.module.types.size(element) as usize);
        let (text, start) = (self.text, self.body.values.bytes.len());
        let mut count = 0;
        while size <= 8 && self.text.eat(if count == 0 { b'[' } else { b',' }) && self.ty()? == element {
            let Some(bits) = self.small_literal(element)? else { break };
            self.body.values.bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
            count += 1;
            if count == len && self.text.eat(b']') {
                let span = Span { start: start as u32, len: (self.body.values.bytes.len() - start) as u32 };
                return Ok(Some(self.body.values.constant(Op::Bytes(span), ty)));
            }
        }
        self.text = text;
        self.body.values.bytes.truncate(start);
        Ok(None)
    }

    fn members(&mut self, ty: Type, close: u8) -> Result<Value> {
        let (pos, base) = (self.text.pos(), self.stack.len());
        self.text.advance(1);
        self.list(close, |this| {
            let (member_pos, index) = (this.text.pos(), (this.stack.len() - base) as u64);
            let member = this.typed_value()?;
            let expected = this.module.types.member(ty, index).map(|member| member.0);
            if let Some(expected) = expected.or(ty.is_vector().then_some(ty.scalar())) {
                this.check_type(member, expected, member_pos)?;
            }
            this.stack.push(member);
            Ok(())
        })?;
        let (found, expected) = (self.stack.len() - base, self.module.types.member_count(ty) + u64::from(ty.lanes()));
        if found as u64 != expected {
            let ty = self.module.types.quote(ty);
            return Err(Error::at(pos, format!("{ty} has {expected} members, but this constant has {found}")));
        }
        Ok(if found == 0 { self.zero(ty) } else { self.emit_stacked(Op::Aggregate, ty, base, Flags::empty(), pos) })
    }
}

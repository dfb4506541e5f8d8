//! Operands: locals, globals, constants and constant expressions.

use super::Reader;
use super::cursor::unescape_into;
use crate::build::unsupported;
use crate::{Compound, Kind, Op, Result, Span, Type, Value};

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
        if self.text.peek() == b'%' && !self.ir.in_constant { self.local_value(ty) } else { self.constant(ty) }
    }

    /// Takes a plain literal of a scalar type of at most 64 bits, if one is next.
    #[inline(always)]
    pub(super) fn small_literal(&mut self, ty: Type) -> Result<Option<u64>> {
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
            Some(bits) => Ok(self.ir.exact_bits(ty, bits)),
            None => self.other_constant(ty),
        }
    }

    #[inline(never)]
    fn other_constant(&mut self, ty: Type) -> Result<Value> {
        let pos = self.text.pos();
        if matches!(ty.kind(), Kind::Void | Kind::Function | Kind::Label | Kind::Metadata) {
            return Err(self.ir.type_error(pos, "no operand can have type", ty));
        }
        let scalar = if ty.is_vector() { Kind::Void } else { ty.kind() };
        let word = self.text.peek_word();
        let simple = match word {
            b"poison" | b"undef" => self.ir.undef(ty),
            b"none" if scalar == Kind::Token => self.ir.undef(ty),
            b"zeroinitializer" => self.ir.zero(ty),
            b"null" if scalar == Kind::Ptr => self.ir.zero(ty),
            b"true" | b"false" if ty == Type::I1 => self.ir.bits(ty, (word == b"true").into()),
            _ if self.text.peek() == b'@' => return self.global_value(ty),
            _ => {
                let outer = std::mem::replace(&mut self.ir.in_constant, true);
                let value = self.nested(|this| this.composite_constant(ty, scalar, word))?;
                self.ir.in_constant = outer;
                return self.ir.check_constant(value, ty, pos);
            }
        };
        self.text.advance(word.len());
        Ok(simple)
    }

    fn composite_constant(&mut self, ty: Type, scalar: Kind, word: &[u8]) -> Result<Value> {
        let pos = self.text.pos();
        match (self.text.rest(), scalar) {
            ([b'0'..=b'9' | b'-', ..] | [b'u' | b's', b'0', b'x', ..], Kind::Int) => {
                let bytes = self.text.integer_bytes(self.ir.module.types.scalar_bits(ty))?;
                if bytes.len() > 8 {
                    return Ok(self.ir.bytes(ty, bytes));
                }
                Ok(self.ir.bits(ty, bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
            }
            (_, Kind::Fp128) if self.text.at_float() => {
                let bits = self.text.float(scalar)?;
                Ok(self.ir.bytes(ty, bits.to_le_bytes()))
            }
            ([b'c', b'"', ..], Kind::Array) => self.string_constant(),
            ([b'[', ..], Kind::Array) => match self.plain_array(ty)? {
                Some(array) => Ok(array),
                None => self.members(ty, b']'),
            },
            ([b'{' | b'<', ..], Kind::Struct) => {
                let packed = matches!(self.ir.module.types.compound(ty), Some(Compound::Struct { packed: true, .. }));
                if self.text.eat(b'<') != packed || self.text.peek() != b'{' {
                    return Err(self.ir.type_error(pos, "these brackets do not suit", ty));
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
                self.text.expect(b')')?;
                self.ir.splat(ty, lane, pos)
            }
            _ if self.text.eat_word("dso_local_equivalent") || self.text.eat_word("no_cfi") => self.constant(ty),
            _ if matches!(word, b"blockaddress" | b"ptrauth") => Err(unsupported(pos, word)),
            _ => match self.constant_expression()? {
                Some(value) => Ok(value),
                None => Err(self.text.expected(&format!("a value of type {}", self.ir.module.types.quote(ty)))),
            },
        }
    }

    fn string_constant(&mut self) -> Result<Value> {
        let (pos, start) = (self.text.pos(), self.ir.body.values.bytes.len());
        self.text.step(1);
        unescape_into(self.text.string()?, &mut self.ir.body.values.bytes);
        let len = (self.ir.body.values.bytes.len() - start) as u64;
        let ty = self.ir.intern(Compound::Array { element: Type::I8, len }, pos)?;
        Ok(self.ir.body.values.constant(Op::Bytes(Span { start: start as u32, len: len as u32 }), ty))
    }

    /// Reads an array of plain numbers straight into its memory image. Leaves any other array unread.
    fn plain_array(&mut self, ty: Type) -> Result<Option<Value>> {
        let Some((element, _)) = self.ir.module.types.member(ty, 0) else { return Ok(None) };
        let (len, size) = (self.ir.module.types.member_count(ty), self.ir.module.types.size(element) as usize);
        let (text, start) = (self.text, self.ir.body.values.bytes.len());
        let mut count = 0;
        while size <= 8 && self.text.eat(if count == 0 { b'[' } else { b',' }) && self.ty()? == element {
            let Some(bits) = self.small_literal(element)? else { break };
            self.ir.body.values.bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
            count += 1;
            if count == len && self.text.eat(b']') {
                let span = Span { start: start as u32, len: (self.ir.body.values.bytes.len() - start) as u32 };
                return Ok(Some(self.ir.body.values.constant(Op::Bytes(span), ty)));
            }
        }
        self.text = text;
        self.ir.body.values.bytes.truncate(start);
        Ok(None)
    }

    fn members(&mut self, ty: Type, close: u8) -> Result<Value> {
        let (pos, base) = (self.text.pos(), self.ir.stack.len());
        self.text.advance(1);
        self.list(close, |this| {
            let (member_pos, member) = (this.text.pos(), this.typed_value()?);
            this.ir.push_member(ty, base, member, member_pos)
        })?;
        self.ir.aggregate(ty, base, pos)
    }
}

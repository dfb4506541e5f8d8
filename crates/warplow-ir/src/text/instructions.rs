//! Instructions other than calls. Constant expressions share this code, with their operands in parentheses.

use super::opcodes::{Opcode, Pure};
use super::{Reader, unsupported};
use crate::{Access, Align, CastOp, Compound, Error, Flags, FloatCondition, IntCondition, Kind, Op};
use crate::{Ordering, Pos, Result, RmwOp, Scope, Span, Type, Value};

impl Reader<'_> {
    /// Returns the result, or nothing for an instruction that is dropped.
    #[inline(always)]
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let (start, pos) = (self.text, self.text.pos());
        let Some((opcode, length)) = self.text.peek_opcode() else { return Err(self.not_an_instruction()) };
        self.text.advance(length);
        let value = match opcode {
            Opcode::Pure(opcode) => self.pure_operation(opcode, pos)?,
            Opcode::Call => return self.call(pos),
            Opcode::Tail => {
                self.text.expect_word("call")?;
                return self.call(pos);
            }
            Opcode::Load => self.load(pos)?,
            Opcode::Store => self.store(pos)?,
            Opcode::Phi => self.phi(pos)?,
            Opcode::Branch => self.branch(pos)?,
            Opcode::Switch => self.switch(pos)?,
            Opcode::Alloca => self.alloca(pos)?,
            Opcode::AtomicRmw => self.atomic_rmw(pos)?,
            Opcode::CmpXchg => self.cmpxchg(pos)?,
            Opcode::Fence => {
                let (scope, ordering) = (self.scope()?, self.ordering()?);
                self.emit(Op::Fence(ordering, scope), Type::VOID, [], Flags::empty(), pos)
            }
            Opcode::VaArg => {
                let list = self.typed_value()?;
                self.text.expect(b',')?;
                let ty = self.sized_type()?;
                self.emit(Op::VaArg, ty, [list], Flags::empty(), pos)
            }
            Opcode::Return => match self.ty()? {
                ty if Some(ty) != self.locals.result => {
                    return Err(self.mismatch(pos, "the returned value", ty, self.locals.result.unwrap_or(Type::VOID)));
                }
                Type::VOID => self.emit(Op::Return, Type::VOID, [], Flags::empty(), pos),
                ty => {
                    let value = self.value(ty)?;
                    self.emit(Op::Return, Type::VOID, [value], Flags::empty(), pos)
                }
            },
            Opcode::Unreachable => self.emit(Op::Unreachable, Type::VOID, [], Flags::empty(), pos),
            Opcode::Unsupported => return Err(unsupported(pos, start.peek_word())),
        };
        Ok(Some(value))
    }

    #[cold]
    fn not_an_instruction(&self) -> Box<Error> {
        if self.text.peek() == b'}' || { self.text }.label().is_some() {
            return Error::at(self.text.pos(), "the block before this does not end in a terminator");
        }
        self.text.expected("an instruction")
    }

    /// Nothing, if no constant expression is next.
    pub(super) fn constant_expression(&mut self) -> Result<Option<Value>> {
        let (Some((Opcode::Pure(opcode), length)), pos) = (self.text.peek_opcode(), self.text.pos()) else {
            return Ok(None);
        };
        self.text.advance(length);
        let value = self.pure_operation(opcode, pos)?;
        self.text.expect(b')')?;
        Ok(Some(value))
    }

    /// Wrap, exactness and fast-math flags. Those that do not suit the operation have no effect.
    #[inline(always)]
    pub(super) fn flags(&mut self) -> Flags {
        let mut flags = Flags::empty();
        loop {
            let text = &mut self.text;
            flags |= match text.peek() {
                b'n' if text.eat_word("nuw") => Flags::NUW,
                b'n' if text.eat_word("nsw") || text.eat_word("nusw") => Flags::NSW,
                b'n' if text.eat_word("nneg") => Flags::NNEG,
                b'n' if text.eat_word("nnan") => Flags::NNAN,
                b'n' if text.eat_word("ninf") => Flags::NINF,
                b'n' if text.eat_word("nsz") => Flags::NSZ,
                b'i' if text.eat_word("inbounds") => Flags::INBOUNDS | Flags::NSW,
                b'c' if text.eat_word("contract") => Flags::CONTRACT,
                b'd' if text.eat_word("disjoint") => Flags::DISJOINT,
                b'e' if text.eat_word("exact") => Flags::EXACT,
                b'a' if text.eat_word("arcp") => Flags::ARCP,
                b'a' if text.eat_word("afn") => Flags::AFN,
                b'r' if text.eat_word("reassoc") => Flags::REASSOC,
                b'f' if text.eat_word("fast") => Flags::FAST,
                b's' if text.eat_word("samesign") => Flags::empty(),
                _ => return flags,
            };
        }
    }

    #[inline(always)]
    fn open_operands(&mut self) -> Result<()> {
        if self.in_constant { self.text.expect(b'(') } else { Ok(()) }
    }

    /// Two operands of one type.
    #[inline]
    fn operand_pair(&mut self) -> Result<(Type, [Value; 2])> {
        self.open_operands()?;
        let ty = self.ty()?;
        let left = self.value(ty)?;
        self.text.expect(b',')?;
        let right_ty = if self.in_constant { self.ty()? } else { ty };
        Ok((ty, [left, self.value(right_ty)?]))
    }

    fn first_operand(&mut self) -> Result<(Type, Value)> {
        self.open_operands()?;
        let ty = self.ty()?;
        Ok((ty, self.value(ty)?))
    }

    fn pure_operation(&mut self, opcode: Pure, pos: Pos) -> Result<Value> {
        let flags = self.flags();
        Ok(match opcode {
            Pure::Binary(op) => {
                let (ty, operands) = self.operand_pair()?;
                self.emit(Op::Binary(op), ty, operands, flags, pos)
            }
            Pure::Cast(op) => {
                let (from, value) = self.first_operand()?;
                self.text.expect_word("to")?;
                let to = self.ty()?;
                if op == CastOp::Bitcast && from == to {
                    return Ok(self.same_value(value, pos));
                }
                self.emit(Op::Cast(op), to, [value], flags, pos)
            }
            Pure::FNeg | Pure::Freeze => {
                let (ty, value) = self.first_operand()?;
                self.emit(if matches!(opcode, Pure::FNeg) { Op::FNeg } else { Op::Freeze }, ty, [value], flags, pos)
            }
            Pure::ICmp | Pure::FCmp => {
                let op = self.text.keyword(|word| match opcode {
                    Pure::ICmp => IntCondition::named(word).map(Op::ICmp),
                    _ => FloatCondition::named(word).map(Op::FCmp),
                });
                let op = op.ok_or_else(|| self.text.expected("a condition"))?;
                let (ty, operands) = self.operand_pair()?;
                self.emit(op, Type::I1.with_lanes(ty.lanes()), operands, flags, pos)
            }
            Pure::Select => {
                let operands = [self.first_operand()?.1, self.next_typed_value()?, self.next_typed_value()?];
                self.emit(Op::Select, self.type_of(operands[1]), operands, flags, pos)
            }
            Pure::GetElementPtr => self.get_element_ptr(flags, pos)?,
            Pure::ExtractElement => {
                let ((ty, vector), index) = (self.first_operand()?, self.next_typed_value()?);
                self.emit(Op::ExtractElement, ty.scalar(), [vector, index], flags, pos)
            }
            Pure::InsertElement => {
                let (ty, vector) = self.first_operand()?;
                let operands = [vector, self.next_typed_value()?, self.next_typed_value()?];
                self.emit(Op::InsertElement, ty, operands, flags, pos)
            }
            Pure::ShuffleVector => {
                let ((ty, left), right) = (self.first_operand()?, self.next_typed_value()?);
                let mask = self.shuffle_mask()?;
                self.emit(Op::ShuffleVector(mask), ty.with_lanes(mask.len), [left, right], flags, pos)
            }
            Pure::ExtractValue => {
                let (ty, aggregate) = self.first_operand()?;
                let (path, member) = self.member_path(ty)?;
                self.emit(Op::ExtractValue(path), member, [aggregate], flags, pos)
            }
            Pure::InsertValue => {
                let ((ty, aggregate), member) = (self.first_operand()?, self.next_typed_value()?);
                let (path, _) = self.member_path(ty)?;
                self.emit(Op::InsertValue(path), ty, [aggregate, member], flags, pos)
            }
        })
    }

    fn shuffle_mask(&mut self) -> Result<Span> {
        self.text.expect(b',')?;
        let pos = self.text.pos();
        let mask = self.typed_value()?;
        let values = &mut self.body.values;
        let (mask, start) = (values[mask], values.indices.len() as u32);
        let invalid = || Error::at(pos, "a shuffle's mask must be a constant vector of `i32`");
        if !mask.ty.is_vector() || mask.ty.scalar() != Type::I32 {
            return Err(invalid());
        }
        for lane in 0..mask.ty.lanes() {
            let op = match mask.op {
                Op::Aggregate => values[values.operands[(mask.operands.start + lane) as usize]].op,
                whole => whole,
            };
            values.indices.push(match op {
                Op::Zero => 0,
                Op::Undef => u32::MAX,
                Op::Bits(index) => index as u32,
                _ => return Err(invalid()),
            });
        }
        Ok(Span { start, len: mask.ty.lanes() })
    }

    /// Takes a comma, unless it starts the instruction's metadata.
    #[inline(always)]
    fn more_operands(&mut self) -> bool {
        let mut ahead = self.text;
        let more = ahead.eat(b',') && ahead.peek() != b'!';
        if more {
            self.text = ahead;
        }
        more
    }

    fn member_path(&mut self, mut ty: Type) -> Result<(Span, Type)> {
        let mut path = Span { start: self.body.values.indices.len() as u32, len: 0 };
        self.text.expect(b',')?;
        while path.len == 0 || self.more_operands() {
            let (pos, index) = (self.text.pos(), self.text.small_number()?);
            let member = self.module.types.member(ty, index.into());
            ty = member.ok_or_else(|| self.type_error(pos, &format!("there is no member {index} in"), ty))?.0;
            self.body.values.indices.push(index);
            path.len += 1;
        }
        Ok((path, ty))
    }

    /// Neighbouring constant indices become one offset. The order of the additions is kept, so the flags hold for each.
    fn get_element_ptr(&mut self, flags: Flags, pos: Pos) -> Result<Value> {
        if self.text.eat_word("inrange") {
            self.text.skip_brackets()?;
        }
        self.open_operands()?;
        let mut element = self.sized_type()?;
        let mut address = self.next_typed_value()?;
        if self.type_of(address).kind() != Kind::Ptr {
            return Err(self.type_error(pos, "`getelementptr` needs a pointer, not", self.type_of(address)));
        }
        let (mut offset, mut first) = (0u64, true);
        while self.more_operands() {
            self.text.eat_word("inrange");
            let index_pos = self.text.pos();
            let index_ty = self.ty()?;
            let index = self.value(index_ty)?;
            if index_ty.kind() != Kind::Int {
                return Err(self.type_error(index_pos, "an index must be an integer, not", index_ty));
            }
            let types = &self.module.types;
            let scale = match types.compound(element) {
                _ if std::mem::take(&mut first) => types.size(element),
                Some(Compound::Array { element: inner, .. }) => {
                    element = *inner;
                    types.size(element)
                }
                Some(Compound::Struct { .. }) => {
                    let field = self.body.values.as_splat_bits(index).and_then(|field| types.member(element, field));
                    let (field, field_offset) =
                        field.ok_or_else(|| self.type_error(index_pos, "this index names no field of", element))?;
                    (element, offset) = (field, offset.wrapping_add(field_offset));
                    0
                }
                _ if element.is_vector() => {
                    element = element.scalar();
                    types.size(element)
                }
                _ => return Err(self.type_error(index_pos, "there is nothing to index in", element)),
            };
            if let Some(constant) = self.body.values.as_signed(index) {
                offset = offset.wrapping_add(scale.wrapping_mul(constant as u64));
            } else if scale != 0 || index_ty.is_vector() {
                address = self.add_offset(address, std::mem::take(&mut offset), flags, pos);
                let ty = self.type_of(address);
                let ty = if ty.is_vector() { ty } else { ty.with_lanes(index_ty.lanes()) };
                address = self.emit(Op::PtrAdd { scale }, ty, [address, index], flags, pos);
            }
        }
        let address = self.add_offset(address, offset, flags, pos);
        Ok(self.same_value(address, pos))
    }

    fn add_offset(&mut self, address: Value, offset: u64, flags: Flags, pos: Pos) -> Value {
        if offset == 0 {
            return address;
        }
        let ty = self.type_of(address);
        let offset = self.bits(self.module.types.index_type(ty), offset);
        self.emit(Op::PtrAdd { scale: 1 }, ty, [address, offset], flags, pos)
    }

    /// The number after `align`.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<Align> {
        let (pos, bytes) = (self.text.pos(), self.text.number()?);
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return Err(Error::at(pos, "an alignment must be a power of two, and at most 2^32"));
        }
        Ok(Align::from_log2(bytes.trailing_zeros()))
    }

    #[inline(always)]
    fn trailing_alignment(&mut self) -> Result<Option<Align>> {
        if !self.more_operands() {
            return Ok(None);
        }
        self.text.expect_word("align")?;
        self.alignment().map(Some)
    }

    #[inline(always)]
    fn volatility(&mut self) -> Flags {
        if self.text.eat_word("volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    fn scope(&mut self) -> Result<Scope> {
        if !self.text.eat_word("syncscope") {
            return Ok(Scope::System);
        }
        self.text.expect(b'(')?;
        let (pos, name) = (self.text.pos(), self.text.string()?);
        self.text.expect(b')')?;
        // Ordering every address space serves where only one is asked for.
        Ok(match name.strip_suffix(b"-one-as").unwrap_or(name) {
            b"singlethread" => Scope::Thread,
            b"wavefront" => Scope::Wave,
            b"workgroup" | b"block" => Scope::Block,
            b"cluster" => Scope::Cluster,
            b"agent" | b"device" => Scope::Device,
            b"" | b"one-as" | b"system" => Scope::System,
            _ => return Err(Error::at(pos, format!("the scope `{}` is not known", String::from_utf8_lossy(name)))),
        })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = self.text.keyword(|word| Ordering::named(word).filter(|&known| known != Ordering::NotAtomic));
        ordering.ok_or_else(|| self.text.expected("an ordering"))
    }

    /// The scope, ordering and alignment that end an access to a value of type `ty`.
    #[inline(always)]
    fn access(&mut self, atomic: bool, ty: Type) -> Result<Access> {
        let (scope, ordering) = if atomic { (self.scope()?, self.ordering()?) } else { Default::default() };
        let align = match self.trailing_alignment()? {
            Some(align) => align,
            None if atomic => Align::covering(self.module.types.store_size(ty)),
            None => self.module.types.align(ty),
        };
        Ok(Access { align, ordering, scope })
    }

    fn load(&mut self, pos: Pos) -> Result<Value> {
        let (atomic, flags, ty) = (self.text.eat_word("atomic"), self.volatility(), self.sized_type()?);
        let address = self.next_typed_value()?;
        let access = self.access(atomic, ty)?;
        Ok(self.emit(Op::Load(access), ty, [address], flags, pos))
    }

    fn store(&mut self, pos: Pos) -> Result<Value> {
        let (atomic, flags) = (self.text.eat_word("atomic"), self.volatility());
        let (value, address) = (self.typed_value()?, self.next_typed_value()?);
        let access = self.access(atomic, self.type_of(value))?;
        Ok(self.emit(Op::Store(access), Type::VOID, [address, value], flags, pos))
    }

    fn atomic_rmw(&mut self, pos: Pos) -> Result<Value> {
        let flags = self.volatility();
        let op = self.text.keyword(RmwOp::named);
        let op = op.ok_or_else(|| self.text.expected("an atomic operation"))?;
        let (address, value) = (self.typed_value()?, self.next_typed_value()?);
        let ty = self.type_of(value);
        let access = self.access(true, ty)?;
        Ok(self.emit(Op::AtomicRmw(op, access), ty, [address, value], flags, pos))
    }

    fn cmpxchg(&mut self, pos: Pos) -> Result<Value> {
        // A strong exchange serves for a weak one.
        self.text.eat_word("weak");
        let flags = self.volatility();
        let operands = [self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?];
        let (ty, scope) = (self.type_of(operands[1]), self.scope()?);
        let ordering = match (self.ordering()?, self.ordering()?) {
            (Ordering::Unordered, _) | (_, Ordering::Unordered | Ordering::Release | Ordering::AcqRel) => {
                return Err(Error::at(pos, "`cmpxchg` cannot have these orderings"));
            }
            (_, Ordering::SeqCst) => Ordering::SeqCst,
            (Ordering::Monotonic, failure) => failure,
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (success, _) => success,
        };
        let align = self.trailing_alignment()?.unwrap_or(Align::covering(self.module.types.store_size(ty)));
        let result = self.intern(Compound::Struct { fields: [ty, Type::I1].into(), packed: false }, pos)?;
        Ok(self.emit(Op::CmpXchg(Access { align, ordering, scope }), result, operands, flags, pos))
    }

    fn alloca(&mut self, pos: Pos) -> Result<Value> {
        let _ = (self.text.eat_word("inalloca"), self.text.eat_word("swifterror"));
        let ty = self.sized_type()?;
        let (mut count, mut align, mut space) = (None, self.module.types.align(ty), 0);
        while self.more_operands() {
            if self.text.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(given) = self.address_space()? {
                space = given;
            } else if count.is_none() {
                count = Some(self.typed_value()?);
            } else {
                return Err(self.text.expected("`align` or `addrspace`"));
            }
        }
        let count = count.unwrap_or_else(|| self.bits(Type::I32, 1));
        let op = Op::Alloca { size: self.module.types.size(ty), align };
        Ok(self.emit(op, Type::ptr(space), [count], Flags::empty(), pos))
    }

    /// The blocks that have been read since `block_refs` had this length.
    fn blocks_since(&self, start: usize) -> Span {
        Span { start: start as u32, len: (self.body.block_refs.len() - start) as u32 }
    }

    fn phi(&mut self, pos: Pos) -> Result<Value> {
        let (flags, ty) = (self.flags(), self.ty()?);
        let (base, start) = (self.stack.len(), self.body.block_refs.len());
        while if self.stack.len() == base { self.text.peek() == b'[' } else { self.more_operands() } {
            self.text.expect(b'[')?;
            let value = self.value(ty)?;
            self.stack.push(value);
            self.text.expect(b',')?;
            self.block_reference()?;
            self.text.expect(b']')?;
        }
        Ok(self.emit_stacked(Op::Phi(self.blocks_since(start)), ty, base, flags, pos))
    }

    fn next_label(&mut self) -> Result<()> {
        self.text.expect(b',')?;
        self.text.expect_word("label")?;
        self.block_reference()
    }

    fn branch(&mut self, pos: Pos) -> Result<Value> {
        let start = self.body.block_refs.len();
        if self.text.eat_word("label") {
            self.block_reference()?;
            return Ok(self.emit(Op::Branch(self.blocks_since(start)), Type::VOID, [], Flags::empty(), pos));
        }
        let condition = self.typed_value()?;
        self.next_label()?;
        self.next_label()?;
        Ok(self.emit(Op::Branch(self.blocks_since(start)), Type::VOID, [condition], Flags::empty(), pos))
    }

    fn switch(&mut self, pos: Pos) -> Result<Value> {
        let (base, start) = (self.stack.len(), self.body.block_refs.len());
        let value = self.typed_value()?;
        self.stack.push(value);
        self.next_label()?;
        self.text.expect(b'[')?;
        while !self.text.eat(b']') {
            let case = self.typed_value()?;
            self.stack.push(case);
            self.next_label()?;
        }
        Ok(self.emit_stacked(Op::Switch(self.blocks_since(start)), Type::VOID, base, Flags::empty(), pos))
    }
}

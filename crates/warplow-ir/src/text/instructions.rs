//! Instructions other than calls. Constant expressions share this code, with their operands in parentheses.

use super::Reader;
use super::cursor::Cursor;
use super::opcodes::{Opcode, Pure};
use crate::build::{exchange_ordering, scope_named, unsupported};
use crate::{Access, Align, Error, Flags, FloatCondition, IntCondition, Op};
use crate::{Ordering, Pos, Result, RmwOp, Scope, Span, Type, Value};

impl Reader<'_> {
    /// Returns the result, or nothing for an instruction that is dropped.
    #[inline(always)]
    pub(super) fn instruction(&mut self) -> Result<Option<Value>> {
        let (source, pos) = (self.text.source, self.text.pos());
        let start = || Cursor::new(source, pos.0 as usize);
        let Some((opcode, length)) = self.text.peek_opcode() else { return Err(self.not_an_instruction()) };
        self.text.advance(length);
        let value = match opcode {
            Opcode::Pure(opcode) => self.pure_operation(opcode, pos)?,
            Opcode::Call => return self.call(Flags::empty(), pos),
            Opcode::Tail => {
                self.text.expect_word("call")?;
                let must = length == "musttail".len();
                return self.call(if must { Flags::MUST_TAIL } else { Flags::empty() }, pos);
            }
            Opcode::Invoke => {
                let call = self.call(Flags::empty(), pos)?;
                self.locals.is_invoking = true;
                return { self.text }.expect_word("to").map(|()| call);
            }
            Opcode::InvokeTargets if std::mem::take(&mut self.locals.is_invoking) => self.invoke_targets(pos)?,
            Opcode::InvokeTargets => return Err(start().expected("an instruction")),
            Opcode::LandingPad => self.landing_pad()?,
            Opcode::Resume => {
                self.typed_value()?;
                self.ir.emit(Op::Unreachable, Type::VOID, [], Flags::empty(), pos)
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
                self.ir.emit(Op::Fence(ordering, scope), Type::VOID, [], Flags::empty(), pos)
            }
            Opcode::VaArg => {
                let list = self.typed_value()?;
                self.text.expect(b',')?;
                let ty = self.sized_type()?;
                self.ir.emit(Op::VaArg, ty, [list], Flags::empty(), pos)
            }
            Opcode::Return => match self.ty()? {
                ty if Some(ty) != self.locals.result => {
                    return Err(self.ir.mismatch(
                        pos,
                        "the returned value",
                        ty,
                        self.locals.result.unwrap_or(Type::VOID),
                    ));
                }
                Type::VOID => self.ir.emit(Op::Return, Type::VOID, [], Flags::empty(), pos),
                ty => {
                    let value = self.value(ty)?;
                    self.ir.emit(Op::Return, Type::VOID, [value], Flags::empty(), pos)
                }
            },
            Opcode::Unreachable => self.ir.emit(Op::Unreachable, Type::VOID, [], Flags::empty(), pos),
            Opcode::Unsupported => return Err(unsupported(pos, start().peek_word())),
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
        match self.text.bytes(self.text.at()) {
            Some([b'i', b'0'..=b'9'] | [b'f', b'l'] | [b'<' | b'p' | b'%' | b'{' | b'v', _]) => Flags::empty(),
            _ => self.any_flags(),
        }
    }

    #[inline(never)]
    fn any_flags(&mut self) -> Flags {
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
        if self.ir.in_constant { self.text.expect(b'(') } else { Ok(()) }
    }

    /// Two operands of one type.
    #[inline(always)]
    fn operand_pair(&mut self) -> Result<(Type, [Value; 2])> {
        self.open_operands()?;
        let ty = self.ty()?;
        let left = self.value(ty)?;
        self.text.expect(b',')?;
        let right_ty = if self.ir.in_constant { self.ty()? } else { ty };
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
                self.ir.emit(Op::Binary(op), ty, operands, flags, pos)
            }
            Pure::Cast(op) => {
                let (_, value) = self.first_operand()?;
                self.text.expect_word("to")?;
                let to = self.ty()?;
                self.ir.cast(op, value, to, flags, pos)
            }
            Pure::FNeg | Pure::Freeze => {
                let (ty, value) = self.first_operand()?;
                self.ir.emit(if matches!(opcode, Pure::FNeg) { Op::FNeg } else { Op::Freeze }, ty, [value], flags, pos)
            }
            Pure::ICmp | Pure::FCmp => {
                let op = self.text.keyword(|word| match opcode {
                    Pure::ICmp => IntCondition::named(word).map(Op::ICmp),
                    _ => FloatCondition::named(word).map(Op::FCmp),
                });
                let op = op.ok_or_else(|| self.text.expected("a condition"))?;
                let (ty, operands) = self.operand_pair()?;
                self.ir.emit(op, Type::I1.with_lanes(ty.lanes()), operands, flags, pos)
            }
            Pure::Select => {
                let operands = [self.first_operand()?.1, self.next_typed_value()?, self.next_typed_value()?];
                self.ir.emit(Op::Select, self.ir.type_of(operands[1]), operands, flags, pos)
            }
            Pure::GetElementPtr => self.get_element_ptr(flags, pos)?,
            Pure::ExtractElement => {
                let ((ty, vector), index) = (self.first_operand()?, self.next_typed_value()?);
                self.ir.emit(Op::ExtractElement, ty.scalar(), [vector, index], flags, pos)
            }
            Pure::InsertElement => {
                let (ty, vector) = self.first_operand()?;
                let operands = [vector, self.next_typed_value()?, self.next_typed_value()?];
                self.ir.emit(Op::InsertElement, ty, operands, flags, pos)
            }
            Pure::ShuffleVector => {
                let [left, right, mask] = [self.first_operand()?.1, self.next_typed_value()?, self.next_typed_value()?];
                self.ir.shuffle([left, right], mask, pos)?
            }
            Pure::ExtractValue => {
                let (ty, aggregate) = self.first_operand()?;
                let (path, member) = self.member_path(ty)?;
                self.ir.emit(Op::ExtractValue(path), member, [aggregate], flags, pos)
            }
            Pure::InsertValue => {
                let ((ty, aggregate), member) = (self.first_operand()?, self.next_typed_value()?);
                let (path, _) = self.member_path(ty)?;
                self.ir.emit(Op::InsertValue(path), ty, [aggregate, member], flags, pos)
            }
        })
    }

    /// Takes a comma, unless it starts the instruction's metadata.
    #[inline(always)]
    fn more_operands(&mut self) -> bool {
        if self.text.peek() != b',' {
            return false;
        }
        let comma = self.text.at();
        self.text.advance(1);
        let more = self.text.peek() != b'!';
        if !more {
            self.text.jump_to(comma);
        }
        more
    }

    fn member_path(&mut self, mut ty: Type) -> Result<(Span, Type)> {
        let mut path = Span { start: self.ir.body.values.indices.len() as u32, len: 0 };
        self.text.expect(b',')?;
        while path.len == 0 || self.more_operands() {
            let (pos, index) = (self.text.pos(), self.text.small_number()?);
            ty = self.ir.step_into(ty, index, pos)?;
            path.len += 1;
        }
        Ok((path, ty))
    }

    fn get_element_ptr(&mut self, flags: Flags, pos: Pos) -> Result<Value> {
        if self.text.eat_word("inrange") {
            self.text.skip_brackets()?;
        }
        self.open_operands()?;
        let (element, base) = (self.sized_type()?, self.next_typed_value()?);
        let mut address = self.ir.start_address(element, base, flags, pos)?;
        while self.more_operands() {
            self.text.eat_word("inrange");
            let (index_pos, index) = (self.text.pos(), self.typed_value()?);
            self.ir.add_index(&mut address, index, index_pos)?;
        }
        Ok(self.ir.finish_address(address))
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
        scope_named(name, pos)
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let ordering = self.text.keyword(|word| Ordering::named(word).filter(|&known| known != Ordering::NotAtomic));
        ordering.ok_or_else(|| self.text.expected("an ordering"))
    }

    /// The scope, ordering and alignment that end an access to a value of type `ty`.
    #[inline(always)]
    fn access(&mut self, atomic: bool, ty: Type) -> Result<Access> {
        let (scope, ordering) = if atomic { (self.scope()?, self.ordering()?) } else { Default::default() };
        let align = self.trailing_alignment()?.unwrap_or_else(|| self.ir.implied_alignment(ty, ordering));
        Ok(Access { align, ordering, scope })
    }

    fn load(&mut self, pos: Pos) -> Result<Value> {
        let (atomic, flags, ty) = (self.text.eat_word("atomic"), self.volatility(), self.sized_type()?);
        let address = self.next_typed_value()?;
        let access = self.access(atomic, ty)?;
        Ok(self.ir.emit(Op::Load(access), ty, [address], flags, pos))
    }

    fn store(&mut self, pos: Pos) -> Result<Value> {
        let (atomic, flags) = (self.text.eat_word("atomic"), self.volatility());
        let (value, address) = (self.typed_value()?, self.next_typed_value()?);
        let access = self.access(atomic, self.ir.type_of(value))?;
        Ok(self.ir.emit(Op::Store(access), Type::VOID, [address, value], flags, pos))
    }

    fn atomic_rmw(&mut self, pos: Pos) -> Result<Value> {
        let flags = self.volatility();
        // To change a whole vector at once serves where each lane is asked for.
        self.text.eat_word("elementwise");
        let op = self.text.keyword(RmwOp::named);
        let op = op.ok_or_else(|| self.text.expected("an atomic operation"))?;
        let (address, value) = (self.typed_value()?, self.next_typed_value()?);
        let ty = self.ir.type_of(value);
        let access = self.access(true, ty)?;
        Ok(self.ir.emit(Op::AtomicRmw(op, access), ty, [address, value], flags, pos))
    }

    fn cmpxchg(&mut self, pos: Pos) -> Result<Value> {
        // A strong exchange serves for a weak one.
        self.text.eat_word("weak");
        let flags = self.volatility();
        let operands = [self.typed_value()?, self.next_typed_value()?, self.next_typed_value()?];
        let (ty, scope) = (self.ir.type_of(operands[1]), self.scope()?);
        let ordering = exchange_ordering(self.ordering()?, self.ordering()?, pos)?;
        let align = self.trailing_alignment()?.unwrap_or(self.ir.implied_alignment(ty, ordering));
        self.ir.compare_exchange(operands, Access { align, ordering, scope }, flags, pos)
    }

    fn alloca(&mut self, pos: Pos) -> Result<Value> {
        let _ = (self.text.eat_word("inalloca"), self.text.eat_word("swifterror"));
        let ty = self.sized_type()?;
        let (mut count, mut align, mut space) = (None, None, 0);
        while self.more_operands() {
            if self.text.eat_word("align") {
                align = Some(self.alignment()?);
            } else if let Some(given) = self.address_space()? {
                space = given;
            } else if count.is_none() {
                count = Some(self.typed_value()?);
            } else {
                return Err(self.text.expected("`align` or `addrspace`"));
            }
        }
        let count = count.unwrap_or_else(|| self.ir.bits(Type::I32, 1));
        Ok(self.ir.alloca(ty, count, align, space, pos))
    }

    fn phi(&mut self, pos: Pos) -> Result<Value> {
        let (flags, ty) = (self.flags(), self.ty()?);
        let (base, start) = (self.ir.stack.len(), self.ir.body.block_refs.len());
        while if self.ir.stack.len() == base { self.text.peek() == b'[' } else { self.more_operands() } {
            self.text.expect(b'[')?;
            let value = self.value(ty)?;
            self.ir.stack.push(value);
            self.text.expect(b',')?;
            self.block_reference()?;
            self.text.expect(b']')?;
        }
        Ok(self.ir.emit_stacked(Op::Phi(self.ir.blocks_since(start)), ty, base, flags, pos))
    }

    fn next_label(&mut self) -> Result<()> {
        self.text.expect(b',')?;
        self.text.expect_word("label")?;
        self.block_reference()
    }

    fn branch(&mut self, pos: Pos) -> Result<Value> {
        let start = self.ir.body.block_refs.len();
        if self.text.eat_word("label") {
            self.block_reference()?;
            return Ok(self.ir.emit(Op::Branch(self.ir.blocks_since(start)), Type::VOID, [], Flags::empty(), pos));
        }
        let condition = self.typed_value()?;
        self.next_label()?;
        self.next_label()?;
        Ok(self.ir.emit(Op::Branch(self.ir.blocks_since(start)), Type::VOID, [condition], Flags::empty(), pos))
    }

    #[cold]
    fn invoke_targets(&mut self, pos: Pos) -> Result<Value> {
        let start = self.ir.body.block_refs.len();
        self.text.expect_word("label")?;
        self.block_reference()?;
        self.text.expect_word("unwind")?;
        self.text.expect_word("label")?;
        self.block_reference()?;
        Ok(self.ir.end_invoke(start, pos))
    }

    #[cold]
    fn landing_pad(&mut self) -> Result<Value> {
        let ty = self.sized_type()?;
        self.text.eat_word("cleanup");
        while self.text.eat_word("catch") || self.text.eat_word("filter") {
            self.typed_value()?;
        }
        Ok(self.ir.undef(ty))
    }

    fn switch(&mut self, pos: Pos) -> Result<Value> {
        let (base, start) = (self.ir.stack.len(), self.ir.body.block_refs.len());
        let value = self.typed_value()?;
        self.ir.stack.push(value);
        self.next_label()?;
        self.text.expect(b'[')?;
        while !self.text.eat(b']') {
            let case = self.typed_value()?;
            self.ir.stack.push(case);
            self.next_label()?;
        }
        Ok(self.ir.emit_stacked(Op::Switch(self.ir.blocks_since(start)), Type::VOID, base, Flags::empty(), pos))
    }
}

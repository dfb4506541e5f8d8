//! Constants.

use super::Builder;
use crate::{Error, Flags, GlobalId, Kind, Op, Pos, Result, Span, Type, Value};
use cranelift_entity::EntityRef;

/// Recent constants without operands, by hash. An entry is checked before use, so the cache is never cleared.
pub(super) struct Cache([Value; 256]);

impl Default for Cache {
    fn default() -> Self {
        Self([Value::new(0); 256])
    }
}

impl Builder {
    #[inline(always)]
    fn shared(&mut self, op: Op, key: u64, ty: Type) -> Value {
        let hash =
            (key ^ u64::from(ty.int_bits().unwrap_or(ty.lanes() + 1000)) << 20).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.recent_constants.0[(hash >> 56) as usize];
        let is_same = |known: Op| match op {
            Op::Bits(bits) => matches!(known, Op::Bits(own) if own == bits),
            _ => known == op,
        };
        if !self.body.values.insts.get(*slot).is_some_and(|inst| inst.ty == ty && is_same(inst.op)) {
            *slot = self.body.values.constant(op, ty);
        }
        *slot
    }

    /// A scalar of at most 64 bits. An integer is truncated to its type.
    #[inline]
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.exact_bits(ty, bits & u64::MAX >> (64 - ty.int_bits().unwrap_or(64).min(64)))
    }

    /// A scalar whose bits fit its type.
    #[inline(always)]
    pub fn exact_bits(&mut self, ty: Type, bits: u64) -> Value {
        self.shared(Op::Bits(bits), bits, ty)
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.shared(Op::Undef, 1 << 40, ty)
    }

    pub fn global_address(&mut self, global: GlobalId, ty: Type) -> Value {
        self.shared(Op::Global(global), 1 << 41 | global.index() as u64, ty)
    }

    pub fn bytes(&mut self, ty: Type, bytes: impl IntoIterator<Item = u8>) -> Value {
        let span = Span::append(&mut self.body.values.bytes, bytes);
        self.body.values.constant(Op::Bytes(span), ty)
    }

    pub fn zero(&mut self, ty: Type) -> Value {
        match self.module.types.scalar_bits(ty) {
            1..=64 if !ty.is_vector() => self.bits(ty, 0),
            bits @ 65.. if !ty.is_vector() && ty.kind() != Kind::Ptr => {
                self.bytes(ty, (0..bits.div_ceil(8)).map(|_| 0))
            }
            _ => self.shared(Op::Zero, 1 << 42, ty),
        }
    }

    pub fn splat(&mut self, ty: Type, lane: Value, pos: Pos) -> Result<Value> {
        self.check_constant(lane, ty.scalar(), pos)?;
        self.spend(size_of::<Value>() * ty.lanes() as usize, pos)?;
        let base = self.stack.len();
        self.stack.resize(base + ty.lanes() as usize, lane);
        Ok(self.emit_stacked(Op::Aggregate, ty, base, Flags::empty(), pos))
    }

    /// Stacks the next member of a constant of type `ty`, whose first is at `base`.
    pub fn push_member(&mut self, ty: Type, base: usize, member: Value, pos: Pos) -> Result<()> {
        let expected = self.module.types.member(ty, (self.stack.len() - base) as u64).map(|member| member.0);
        if let Some(expected) = expected.or(ty.is_vector().then_some(ty.scalar())) {
            self.check_constant(member, expected, pos)?;
        }
        self.stack.push(member);
        Ok(())
    }

    /// The vector, array or struct whose members are on the stack from `base` up.
    pub fn aggregate(&mut self, ty: Type, base: usize, pos: Pos) -> Result<Value> {
        let (found, expected) = (self.stack.len() - base, self.module.types.member_count(ty) + u64::from(ty.lanes()));
        if found as u64 != expected {
            let ty = self.module.types.quote(ty);
            return Err(Error::at(pos, format!("{ty} has {expected} members, but this constant has {found}")));
        }
        Ok(if found == 0 { self.zero(ty) } else { self.emit_stacked(Op::Aggregate, ty, base, Flags::empty(), pos) })
    }

    pub fn check_constant(&self, value: Value, ty: Type, pos: Pos) -> Result<Value> {
        let found = self.type_of(value);
        if found == ty { Ok(value) } else { Err(self.mismatch(pos, "this constant", found, ty)) }
    }

    /// Counts memory that is out of proportion to the source that asks for it.
    pub fn spend(&mut self, bytes: usize, pos: Pos) -> Result<()> {
        let left = self.budget.checked_sub(bytes);
        self.budget = left.ok_or_else(|| Error::at(pos, "the constants of this module expand to too much memory"))?;
        Ok(())
    }
}

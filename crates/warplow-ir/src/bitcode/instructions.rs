//! Instructions other than calls, and the numbers of operations and flags.

use super::globals::alignment;
use super::stream::{Record, signed};
use super::{Reader, look_up, malformed};
use crate::build::{exchange_ordering, scope_named, unsupported};
use crate::{Access, BinaryOp, CastOp, Error, Flags, FloatCondition, IntCondition, Op, Ordering, Pos, Result, RmwOp};
use crate::{Scope, Span, Type, Value};

const BINARY: u64 = 2;
const CAST: u64 = 3;
const EXTRACT_ELEMENT: u64 = 6;
const INSERT_ELEMENT: u64 = 7;
const SHUFFLE: u64 = 8;
const RETURN: u64 = 10;
const BRANCH: u64 = 11;
const SWITCH: u64 = 12;
pub(super) const INVOKE: u64 = 13;
const UNREACHABLE: u64 = 15;
const PHI: u64 = 16;
const ALLOCA: u64 = 19;
const LOAD: u64 = 20;
const VA_ARG: u64 = 23;
const EXTRACT_VALUE: u64 = 26;
const INSERT_VALUE: u64 = 27;
const COMPARE: u64 = 28;
const SELECT: u64 = 29;
const CALL: u64 = 34;
const FENCE: u64 = 36;
const UNTYPED_ATOMIC_RMW: u64 = 38;
const RESUME: u64 = 39;
const ATOMIC_LOAD: u64 = 41;
const ADDRESS: u64 = 43;
const STORE: u64 = 44;
const ATOMIC_STORE: u64 = 45;
const COMPARE_EXCHANGE: u64 = 46;
const LANDING_PAD: u64 = 47;
const NEGATE: u64 = 56;
const FREEZE: u64 = 58;
const ATOMIC_RMW: u64 = 59;

impl Reader<'_> {
    /// Returns the result, or nothing for an instruction that is dropped.
    #[inline(always)]
    pub(super) fn instruction(&mut self, code: u64, mut record: Record) -> Result<Option<Value>> {
        let (pos, none) = (record.pos, Flags::empty());
        let record = &mut record;
        Ok(Some(match code {
            CALL => return self.call(Record { rest: record.rest, pos }),
            INVOKE => return self.invoke(record),
            BINARY => {
                let (ty, operands) = self.operand_pair(record)?;
                let (op, flags) = binary_operation(record.take()?, ty, record.at(0), pos)?;
                self.ir.emit(op, ty, operands, flags, pos)
            }
            COMPARE => {
                let ((ty, operands), op) = (self.operand_pair(record)?, comparison(record.take()?, pos)?);
                let flags = if ty.is_float() { fast_math(record.at(0)) } else { none };
                self.ir.emit(op, Type::I1.with_lanes(ty.lanes()), operands, flags, pos)
            }
            CAST => {
                let (value, to) = (self.typed_value(record)?, self.take_type(record)?);
                let (op, flags) = cast_operation(record.take()?, record.at(0), pos)?;
                self.ir.cast(op, value, to, flags, pos)
            }
            NEGATE | FREEZE => {
                let (value, op) = (self.typed_value(record)?, if code == NEGATE { Op::FNeg } else { Op::Freeze });
                self.ir.emit(op, self.ir.type_of(value), [value], fast_math(record.at(1)), pos)
            }
            SELECT => {
                let ((ty, [if_true, if_false]), condition) = (self.operand_pair(record)?, self.typed_value(record)?);
                self.ir.emit(Op::Select, ty, [condition, if_true, if_false], fast_math(record.at(0)), pos)
            }
            ADDRESS => {
                let (flags, element) = (address_flags(record.take()?), self.take_sized_type(record)?);
                let base = self.typed_value(record)?;
                let mut address = self.ir.start_address(element, base, flags, pos)?;
                while !record.rest.is_empty() {
                    let index = self.typed_value(record)?;
                    self.ir.add_index(&mut address, index, pos)?;
                }
                self.ir.finish_address(address)
            }
            EXTRACT_ELEMENT => {
                let operands = [self.typed_value(record)?, self.typed_value(record)?];
                self.ir.emit(Op::ExtractElement, self.ir.type_of(operands[0]).scalar(), operands, none, pos)
            }
            INSERT_ELEMENT => {
                let vector = self.typed_value(record)?;
                let ty = self.ir.type_of(vector);
                let operands = [vector, self.value(record, ty.scalar())?, self.typed_value(record)?];
                self.ir.emit(Op::InsertElement, ty, operands, none, pos)
            }
            SHUFFLE => {
                let ((_, operands), mask) = (self.operand_pair(record)?, self.typed_value(record)?);
                self.ir.shuffle(operands, mask, pos)?
            }
            EXTRACT_VALUE => {
                let aggregate = self.typed_value(record)?;
                let (path, member) = self.member_path(aggregate, record)?;
                self.ir.emit(Op::ExtractValue(path), member, [aggregate], none, pos)
            }
            INSERT_VALUE => {
                let operands = [self.typed_value(record)?, self.typed_value(record)?];
                let (path, _) = self.member_path(operands[0], record)?;
                self.ir.emit(Op::InsertValue(path), self.ir.type_of(operands[0]), operands, none, pos)
            }
            LOAD | ATOMIC_LOAD => {
                let (address, ty) = (self.typed_value(record)?, self.take_sized_type(record)?);
                let (access, flags) = self.plain_access(record, ty, code == ATOMIC_LOAD)?;
                self.ir.emit(Op::Load(access), ty, [address], flags, pos)
            }
            STORE | ATOMIC_STORE => {
                let operands = [self.typed_value(record)?, self.typed_value(record)?];
                let (access, flags) = self.plain_access(record, self.ir.type_of(operands[1]), code == ATOMIC_STORE)?;
                self.ir.emit(Op::Store(access), Type::VOID, operands, flags, pos)
            }
            PHI => self.phi(record)?,
            BRANCH => self.branch(record)?,
            _ => self.rare_instruction(code, record)?,
        }))
    }

    fn rare_instruction(&mut self, code: u64, record: &mut Record) -> Result<Value> {
        let (pos, none) = (record.pos, Flags::empty());
        Ok(match code {
            RETURN => {
                let base = self.ir.stack.len();
                let value = if record.rest.is_empty() { None } else { Some(self.typed_value(record)?) };
                let (ty, expected) = (value.map_or(Type::VOID, |it| self.ir.type_of(it)), self.locals.result);
                if Some(ty) != expected {
                    return Err(self.ir.mismatch(pos, "the returned value", ty, expected.unwrap_or(Type::VOID)));
                }
                self.ir.stack.extend(value);
                self.ir.emit_stacked(Op::Return, Type::VOID, base, none, pos)
            }
            UNREACHABLE | RESUME => self.ir.emit(Op::Unreachable, Type::VOID, [], none, pos),
            SWITCH => self.switch(record)?,
            ALLOCA => {
                let (ty, [count_type, count, bits]) = (self.take_sized_type(record)?, record.take_array()?);
                let count = self.numbered_value(count as u32, self.types.get(count_type, pos)?, pos)?;
                // Three flags stand in the middle of the alignment.
                let align = alignment(bits & 0x1f | (bits >> 8 & 7) << 5, pos)?;
                self.ir.alloca(ty, count, align, record.optional().map_or(self.alloca_space, |it| it as u32), pos)
            }
            ATOMIC_RMW | UNTYPED_ATOMIC_RMW => {
                let address = self.typed_value(record)?;
                // The older form has no type for an operand that is still to come, and no value has type `void`.
                let value =
                    if code == ATOMIC_RMW { self.typed_value(record)? } else { self.value(record, Type::VOID)? };
                let (ty, [op, volatile, order, scope]) = (self.ir.type_of(value), record.take_array()?);
                let (order, op) = (ordering(order, pos)?, ATOMIC_OPERATIONS.get((op & !ELEMENTWISE) as usize));
                let op = op.filter(|_| order != Ordering::NotAtomic);
                let op = *op.ok_or_else(|| Error::at(pos, "this form of `atomicrmw` is not supported"))?;
                let op = Op::AtomicRmw(op, self.access(ty, record.at(0), order, scope, pos)?);
                self.ir.emit(op, ty, [address, value], volatility(volatile), pos)
            }
            COMPARE_EXCHANGE => {
                let (address, (ty, [expected, new])) = (self.typed_value(record)?, self.operand_pair(record)?);
                let [volatile, success, scope, failure] = record.take_array()?;
                let ordering = exchange_ordering(ordering(success, pos)?, ordering(failure, pos)?, pos)?;
                let access = self.access(ty, record.at(1), ordering, scope, pos)?;
                self.ir.compare_exchange([address, expected, new], access, volatility(volatile), pos)?
            }
            FENCE => {
                let op = Op::Fence(ordering(record.take()?, pos)?, self.scope(record.take()?, pos)?);
                self.ir.emit(op, Type::VOID, [], none, pos)
            }
            VA_ARG => {
                let list_type = self.take_type(record)?;
                let (list, ty) = (self.value(record, list_type)?, self.take_sized_type(record)?);
                self.ir.emit(Op::VaArg, ty, [list], none, pos)
            }
            LANDING_PAD => {
                let ty = self.take_sized_type(record)?;
                self.ir.undef(ty)
            }
            31 => return Err(unsupported(pos, b"indirectbr")),
            57 => return Err(unsupported(pos, b"callbr")),
            _ => return Err(Error::at(pos, format!("the instruction with bitcode number {code} is not supported"))),
        })
    }

    /// A call, and then the end of its block. Gives the call.
    #[cold]
    fn invoke(&mut self, record: &mut Record) -> Result<Option<Value>> {
        let ([attributes, convention, normal, unwind], pos) = (record.take_array()?, record.pos);
        let as_call = [&[attributes, (convention & 0x3ff) << 1][..], record.rest].concat();
        let (call, start) = (self.call(Record { rest: &as_call, pos })?, self.ir.body.block_refs.len());
        self.block_reference(normal, pos)?;
        self.block_reference(unwind, pos)?;
        self.ir.end_invoke(start, pos);
        Ok(call)
    }

    /// Two operands of one type.
    #[inline(always)]
    fn operand_pair(&mut self, record: &mut Record) -> Result<(Type, [Value; 2])> {
        let left = self.typed_value(record)?;
        let ty = self.ir.type_of(left);
        Ok((ty, [left, self.value(record, ty)?]))
    }

    fn member_path(&mut self, aggregate: Value, record: &mut Record) -> Result<(Span, Type)> {
        let path = Span { start: self.ir.body.values.indices.len() as u32, len: record.rest.len() as u32 };
        let mut ty = self.ir.step_into(self.ir.type_of(aggregate), record.take()? as u32, record.pos)?;
        for &index in record.rest {
            ty = self.ir.step_into(ty, index as u32, record.pos)?;
        }
        Ok((path, ty))
    }

    fn scope(&self, number: u64, pos: Pos) -> Result<Scope> {
        scope_named(look_up(&self.scopes, number, "scope", pos)?, pos)
    }

    #[inline(always)]
    fn access(&self, ty: Type, align: u64, ordering: Ordering, scope: u64, pos: Pos) -> Result<Access> {
        let align = alignment(align, pos)?.unwrap_or_else(|| self.ir.implied_alignment(ty, ordering));
        let scope = if ordering == Ordering::NotAtomic { Scope::default() } else { self.scope(scope, pos)? };
        Ok(Access { align, ordering, scope })
    }

    /// How a load or store ends.
    #[inline(always)]
    fn plain_access(&self, record: &mut Record, ty: Type, atomic: bool) -> Result<(Access, Flags)> {
        let ([align, volatile], pos) = (record.take_array()?, record.pos);
        let [order, scope] = if atomic { record.take_array()? } else { [0, 0] };
        Ok((self.access(ty, align, ordering(order, pos)?, scope, pos)?, volatility(volatile)))
    }

    fn phi(&mut self, record: &mut Record) -> Result<Value> {
        let (ty, pos) = (self.take_type(record)?, record.pos);
        let (base, start) = (self.ir.stack.len(), self.ir.body.block_refs.len());
        let (entries, flags) = record.rest.as_chunks();
        for &[distance, block] in entries {
            let value = self.numbered_value(self.absolute(signed(distance)), ty, pos)?;
            self.ir.stack.push(value);
            self.block_reference(block, pos)?;
        }
        let flags = fast_math(flags.first().copied().unwrap_or(0));
        Ok(self.ir.emit_stacked(Op::Phi(self.ir.blocks_since(start)), ty, base, flags, pos))
    }

    fn branch(&mut self, record: &mut Record) -> Result<Value> {
        let (base, start, pos) = (self.ir.stack.len(), self.ir.body.block_refs.len(), record.pos);
        self.block_reference(record.take()?, pos)?;
        if let Some(otherwise) = record.optional() {
            self.block_reference(otherwise, pos)?;
            let condition = self.value(record, Type::I1)?;
            self.ir.stack.push(condition);
        }
        Ok(self.ir.emit_stacked(Op::Branch(self.ir.blocks_since(start)), Type::VOID, base, Flags::empty(), pos))
    }

    fn switch(&mut self, record: &mut Record) -> Result<Value> {
        let (base, start, pos) = (self.ir.stack.len(), self.ir.body.block_refs.len(), record.pos);
        let ty = self.take_type(record)?;
        let value = self.value(record, ty)?;
        self.ir.stack.push(value);
        self.block_reference(record.take()?, pos)?;
        while let Some(case) = record.optional() {
            let case = self.constant(case, pos)?;
            self.ir.stack.push(case);
            self.block_reference(record.take()?, pos)?;
        }
        Ok(self.ir.emit_stacked(Op::Switch(self.ir.blocks_since(start)), Type::VOID, base, Flags::empty(), pos))
    }
}

const ORDERINGS: [Ordering; 7] = {
    use Ordering::*;
    [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst]
};

/// A bit of an atomic operation's number. To change a whole vector at once serves where each lane is asked for.
const ELEMENTWISE: u64 = 1 << 5;

#[rustfmt::skip]
const ATOMIC_OPERATIONS: [RmwOp; 21] = {
    use RmwOp::*;
    [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap, UDecWrap, USubCond,
        USubSat, FMaximum, FMinimum,
    ]
};

#[inline(always)]
fn ordering(number: u64, pos: Pos) -> Result<Ordering> {
    look_up(&ORDERINGS, number, "ordering", pos).copied()
}

fn volatility(bit: u64) -> Flags {
    if bit != 0 { Flags::VOLATILE } else { Flags::empty() }
}

/// Those of `flags` whose place among them is a set bit.
#[inline(always)]
fn pick<const N: usize>(bits: u64, flags: [Flags; N]) -> Flags {
    (0..N).filter(|bit| bits >> bit & 1 != 0).fold(Flags::empty(), |all, bit| all | flags[bit])
}

/// Bit 0 is the `fast` of the first LLVMs. The others are in the order of [`Flags`].
#[inline(always)]
pub(super) fn fast_math(bits: u64) -> Flags {
    if bits & 1 != 0 { Flags::FAST } else { Flags::from_bits_retain((bits as u32 >> 1 & 0x7f) * Flags::NNAN.bits()) }
}

#[inline(always)]
pub(super) fn address_flags(bits: u64) -> Flags {
    pick(bits, [Flags::INBOUNDS | Flags::NSW, Flags::NSW, Flags::NUW])
}

#[inline(always)]
pub(super) fn binary_operation(number: u64, ty: Type, bits: u64, pos: Pos) -> Result<(Op, Flags)> {
    use BinaryOp::*;
    let op =
        *look_up(&[Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor], number, "operation", pos)?;
    let (op, flags) = match op {
        Add if ty.is_float() => (FAdd, fast_math(bits)),
        Sub if ty.is_float() => (FSub, fast_math(bits)),
        Mul if ty.is_float() => (FMul, fast_math(bits)),
        SDiv if ty.is_float() => (FDiv, fast_math(bits)),
        SRem if ty.is_float() => (FRem, fast_math(bits)),
        Add | Sub | Mul | Shl => (op, pick(bits, [Flags::NUW, Flags::NSW])),
        UDiv | SDiv | LShr | AShr => (op, pick(bits, [Flags::EXACT])),
        Or => (op, pick(bits, [Flags::DISJOINT])),
        _ => (op, Flags::empty()),
    };
    Ok((Op::Binary(op), flags))
}

#[inline(always)]
pub(super) fn cast_operation(number: u64, bits: u64, pos: Pos) -> Result<(CastOp, Flags)> {
    use CastOp::*;
    #[rustfmt::skip]
    const CASTS: [CastOp; 14] = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr, Bitcast, AddrSpaceCast,
        PtrToInt,
    ];
    Ok(match *look_up(&CASTS, number, "cast", pos)? {
        Trunc => (Trunc, pick(bits, [Flags::NUW, Flags::NSW])),
        ZExt => (ZExt, pick(bits, [Flags::NNEG])),
        UiToFp => (UiToFp, pick(bits, [Flags::NNEG]) | fast_math(bits >> 1)),
        op @ (SiToFp | FpTrunc | FpExt) => (op, fast_math(bits)),
        op => (op, Flags::empty()),
    })
}

#[inline(always)]
pub(super) fn comparison(number: u64, pos: Pos) -> Result<Op> {
    const FLOATS: [FloatCondition; 16] = {
        use FloatCondition::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };
    use IntCondition::*;
    Ok(match number {
        0..16 => Op::FCmp(FLOATS[number as usize]),
        32..42 => Op::ICmp([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][number as usize - 32]),
        _ => return Err(malformed(pos, &format!("there is no condition {number}"))),
    })
}

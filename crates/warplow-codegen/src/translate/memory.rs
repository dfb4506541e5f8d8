//! Allocas, memory access, masked access and variadic arguments.

use super::FunctionTranslator;
use crate::{Address, Alias, Extension, Mem, Node, Nodes, Op, Scalar, Vt};
use smallvec::smallvec;
use warplow_ir::{self as ir, Access, Align, Body, Effects, Flags, Inst, Intrinsic, MemOp, Ordering, Type, Value};

impl FunctionTranslator<'_, '_> {
    fn address(&mut self, pointer: Value, access: Access, flags: Flags) -> Address {
        let (own, span) = (self.space(pointer), self.span(pointer));
        let address = self.b.address(&self.tables.pool[span.range()], own, access.align);
        let space = self.b.target.accessed_through(own).unwrap_or(own);
        Address { pointer: self.b.cast_address(address.pointer, own, space), space, access, flags, ..address }
    }

    fn space(&self, pointer: Value) -> u32 {
        self.ty(pointer).address_space().unwrap_or(0)
    }

    /// An unsigned integer as a word of this type.
    fn unsigned(&mut self, value: Value, vt: Vt) -> Node {
        let (ty, words) = (self.ty(value), self.parts(value));
        let value = self.b.lane(ty, &words, 0);
        self.b.resize(&value, vt.bits(), Extension::Zero).low()
    }

    pub(super) fn alloca(&mut self, ty: Type, count: Value, size: u64, align: Align) -> Nodes {
        let stack = self.b.target.stack_space();
        let pointer = match self.body.values.as_bits(count) {
            Some(count) if self.block == Body::ENTRY => self.b.stack_slot(size.saturating_mul(count), align),
            _ => {
                let vt = self.b.pointer_vt(stack);
                let (count, b) = (self.unsigned(count, vt), &mut *self.b);
                let (target, bytes) = (b.target, build!(b, Mul count size));
                let operands = [target.dynamic_stack_bytes(b, bytes), b.constant(Vt::I32, align.bytes())];
                b.ordered(Op::StackAllocate, Effects::Any, &[vt], &operands, 0)
            }
        };
        smallvec![self.b.cast_address(pointer, stack, ty.address_space().unwrap_or(stack))]
    }

    pub(super) fn stack_pointer(&mut self, ty: Type, restore_to: Option<Value>) -> Nodes {
        let stack = self.b.target.stack_space();
        let Some(saved) = restore_to else {
            let pointer = self.b.ordered(Op::StackSave, Effects::Any, &[self.b.pointer_vt(stack)], &[], 0);
            return smallvec![self.b.cast_address(pointer, stack, ty.address_space().unwrap_or(stack))];
        };
        let (pointer, space) = (self.node(saved), self.space(saved));
        let pointer = self.b.cast_address(pointer, space, stack);
        self.b.ordered(Op::StackRestore, Effects::Any, &[], &[pointer], 0);
        Nodes::new()
    }

    pub(super) fn memory(&mut self, own: Value, inst: &Inst, operands: &[Value]) -> Nodes {
        match inst.op {
            ir::Op::Load(access) if access.ordering != Ordering::NotAtomic => {
                let address = self.address(operands[0], access, inst.flags);
                return self.b.atomic_load(inst.ty, address);
            }
            ir::Op::Store(access) if access.ordering != Ordering::NotAtomic => {
                let (address, value) = (self.address(operands[0], access, inst.flags), self.parts(operands[1]));
                self.b.atomic_store(self.ty(operands[1]), &value, address);
            }
            ir::Op::Load(access) => {
                let address = self.address(operands[0], access, inst.flags | self.apart_from_copies(own));
                let address = Address { alias: self.alias(own, operands[0]), ..address };
                let parts = self.b.load(inst.ty, address);
                self.b.dag.most_loaded_parts = self.b.dag.most_loaded_parts.max(parts.len());
                return parts;
            }
            ir::Op::Store(access) => {
                let (address, value) = (self.address(operands[0], access, inst.flags), self.span(operands[1]));
                let address = Address { alias: self.alias(own, operands[0]), ..address };
                self.b.store(self.body.values[operands[1]].ty, &self.tables.pool[value.range()], address);
            }
            ir::Op::AtomicRmw(op, access) => {
                let (address, value) = (self.address(operands[0], access, inst.flags), self.parts(operands[1]));
                return self.b.atomic_rmw(op, inst.ty, address, &value);
            }
            ir::Op::CmpXchg(access) => {
                let (address, ty) = (self.address(operands[0], access, inst.flags), self.ty(operands[1]));
                let (expected, new) = (self.parts(operands[1]), self.parts(operands[2]));
                return self.b.compare_exchange(ty, address, &expected, &new);
            }
            ir::Op::Fence(ordering, scope) => {
                let mem = Mem {
                    space: self.b.target.flat_space(),
                    bytes: 0,
                    access: Access { align: Align::ONE, ordering, scope },
                    alias: Alias::default(),
                    resource: Default::default(),
                };
                self.b.memory_node(Op::Fence, &[], &[], mem, inst.flags);
            }
            ir::Op::MemOp { op, dest_align, source_align } => {
                let to = self.address(operands[0], Access::aligned(dest_align), inst.flags);
                let short = self.body.values.as_bits(operands[2]).is_some_and(|length| length <= u32::MAX.into());
                let vt = if short { Vt::I32 } else { Vt::word(self.b.module.types.scalar_bits(self.ty(operands[2]))) };
                let length = self.unsigned(operands[2], vt);
                if op == MemOp::Set {
                    let byte = self.node(operands[1]);
                    self.b.fill_memory(to, byte, length);
                } else {
                    let from = self.address(operands[1], Access::aligned(source_align), inst.flags);
                    self.b.copy_memory(to, from, length, op == MemOp::Move);
                }
            }
            _ => {}
        }
        Nodes::new()
    }

    /// The masked intrinsics: each lane is accessed under a branch of its own.
    pub(super) fn masked_access(&mut self, intrinsic: Intrinsic, align: Align, operands: &[Value]) -> Nodes {
        use Intrinsic::*;
        let loads = intrinsic.effects() == Effects::Reads;
        let [pointer, mask, data] = if loads { [0, 1, 2] } else { [1, 2, 0] }.map(|index| operands[index]);
        let (ty, pointer_type, space) = (self.ty(data), self.ty(pointer), self.space(pointer));
        let (mut pointers, mask, data) = (self.parts(pointer), self.parts(mask), self.parts(data));
        let bits = self.b.module.types.scalar_bits(ty);
        if !bits.is_multiple_of(8) && !pointer_type.is_vector() {
            return self.refuse(ty, "masked access to lanes that are not whole bytes is not supported");
        }
        let step = u64::from(bits / 8);
        let result = self.b.build_lanes(ty, |b, index| {
            let (enabled, lane) = (mask[index as usize], b.lane(ty, &data, index));
            let pointer = b.lane(pointer_type, &pointers, index);
            let first = b.address(&pointer.words, space, align);
            let address = match intrinsic {
                MaskedLoad(_) | MaskedStore(_) => b.offset_address(first, step * u64::from(index)),
                MaskedGather(_) | MaskedScatter(_) => first,
                _ => {
                    pointers[0] = build!(b, Select enabled (Add {first.pointer} step) {first.pointer});
                    Address { access: Access::aligned(align.at_offset(step)), ..first }
                }
            };
            if loads {
                return Scalar { words: b.if_then(enabled, &lane.words, |b| b.load(ty.scalar(), address)), bits };
            }
            b.if_then(enabled, &[], |b| {
                b.store(ty.scalar(), &lane.words, address);
                Nodes::new()
            });
            lane
        });
        if loads { result } else { Nodes::new() }
    }

    /// A `va_list` is a flat pointer to the next argument.
    fn variadic_list(&mut self, list: Value) -> (Address, Type) {
        let cursor = Type::ptr(self.b.target.flat_space());
        (self.address(list, Access::aligned(self.b.module.types.align(cursor)), Flags::empty()), cursor)
    }

    /// `va_start`, or with a list to copy, `va_copy`.
    pub(super) fn start_variadic(&mut self, list: Value, copied: Option<Value>) -> Nodes {
        let first = match copied.map(|copied| self.variadic_list(copied)) {
            Some((from, cursor)) => self.b.load(cursor, from)[0],
            None => self.abi.variadic_arguments(self.b),
        };
        let (list, cursor) = self.variadic_list(list);
        self.b.store(cursor, &[first], list);
        Nodes::new()
    }

    pub(super) fn next_variadic(&mut self, ty: Type, list: Value) -> Nodes {
        let (list, cursor) = self.variadic_list(list);
        let (types, b) = (&self.b.module.types, &mut *self.b);
        let align = b.target.variadic_align(types.align(ty));
        let pointer = build!(b, And (Add {b.load(cursor, list)[0]} {align.bytes() - 1}) {!(align.bytes() - 1)});
        let next = build!(b, Add pointer {types.size(ty)});
        b.store(cursor, &[next], list);
        b.load(ty, Address::new(pointer, b.target.flat_space(), align))
    }
}

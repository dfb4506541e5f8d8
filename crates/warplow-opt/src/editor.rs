//! A function being edited.
//!
//! The code is one flat vector and values have no lists of uses, so edits are collected and then made together by
//! [`Editor::commit`], in one sweep. Until then the old code can still be walked by index. A pass that changes nothing
//! pays nothing.

use crate::TargetInfo;
use cranelift_entity::EntityRef;
use std::ops::{Index, Range};
use warplow_ir::{
    Block, Body, CastOp, DomTree, Effects, Flags, Function, Inst, Module, Op, Pos, Span, Type, Types, Value,
};

/// The gap before one instruction of the code. What is inserted at one point stands in the order of insertion.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Point {
    pub index: u32,
    pub block: Block,
}

#[derive(Clone, Copy)]
struct Slot {
    /// For an argument or a constant, the index is `NOWHERE`.
    point: Point,
    /// The value itself, unless it has been replaced.
    replacement: Value,
}

const NOWHERE: Point = Point { index: u32::MAX, block: Body::ENTRY };

/// An editor's buffers, which outlive it.
#[derive(Default)]
pub(crate) struct Buffers {
    dominators: DomTree,
    slots: Vec<Slot>,
    insertions: Vec<(u32, Value)>,
    code: Vec<Value>,
}

pub(crate) struct Editor<'a> {
    pub module: &'a Module,
    pub types: &'a Types,
    pub target: &'a dyn TargetInfo,
    pub function: &'a Function,
    pub body: &'a mut Body,
    pub dominators: &'a mut DomTree,
    /// The source position that new instructions get.
    pub pos: Pos,
    slots: &'a mut Vec<Slot>,
    insertions: &'a mut Vec<(u32, Value)>,
    spare_code: &'a mut Vec<Value>,
    changed: bool,
}

impl Index<Value> for Editor<'_> {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.body.values[value]
    }
}

impl<'a> Editor<'a> {
    pub fn new(
        module: &'a Module,
        function: &'a Function,
        body: &'a mut Body,
        target: &'a dyn TargetInfo,
        buffers: &'a mut Buffers,
    ) -> Self {
        let Buffers { dominators, slots, insertions, code: spare_code } = buffers;
        slots.clear();
        slots.extend(body.values.insts.keys().map(|value| Slot { point: NOWHERE, replacement: value }));
        let (types, pos) = (&module.types, Pos::UNKNOWN);
        let mut editor = Self {
            module,
            types,
            target,
            function,
            body,
            dominators,
            pos,
            slots,
            insertions,
            spare_code,
            changed: false,
        };
        editor.locate_instructions();
        editor
    }

    /// Must follow any direct change to the blocks.
    pub fn locate_instructions(&mut self) {
        for (block, span) in self.body.blocks.iter() {
            for (value, index) in self.body.code[span.range()].iter().zip(span.start..) {
                self.slots[value.index()].point = Point { index, block };
            }
        }
    }

    pub fn value_count(&self) -> usize {
        self.slots.len()
    }

    pub fn blocks(&self) -> impl DoubleEndedIterator<Item = Block> + use<> {
        (0..self.body.blocks.len()).map(Block::new)
    }

    /// The indices into the code of every instruction. Outside phis, a definition comes before its uses.
    pub fn all_code(&self) -> Range<usize> {
        0..self.body.code.len()
    }

    pub fn code_of(&self, block: Block) -> Range<usize> {
        self.body.blocks[block].range()
    }

    pub fn effects(&self, value: Value) -> Effects {
        self.module.effects(self.body, value)
    }

    pub fn is_instruction(&self, value: Value) -> bool {
        self.slots[value.index()].point.index != NOWHERE.index
    }

    pub fn is_constant(&self, value: Value) -> bool {
        !self.is_instruction(value) && !matches!(self[value].op, Op::Arg(_))
    }

    /// The entry, for arguments and constants.
    pub fn block_of(&self, value: Value) -> Block {
        self.slots[value.index()].point.block
    }

    pub fn before(&self, instruction: Value) -> Point {
        self.slots[instruction.index()].point
    }

    pub fn start_of(&self, block: Block) -> Point {
        Point { index: self.body.blocks[block].start, block }
    }

    pub fn after_phis(&self, block: Block) -> Point {
        let phis = self.body.insts(block).partition_point(|&value| matches!(self[value].op, Op::Phi(_)));
        Point { index: self.body.blocks[block].start + phis as u32, block }
    }

    /// What stands for `value` after the replacements so far.
    #[inline]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self.slots[value.index()].replacement != value {
            value = self.slots[value.index()].replacement;
        }
        value
    }

    /// One operand, after the replacements so far.
    #[inline]
    pub fn operand(&self, value: Value, index: usize) -> Value {
        self.resolve(self.body.values.operands(value)[index])
    }

    /// Whether two values are one, or are equal scalar constants.
    pub fn is_same(&self, a: Value, b: Value) -> bool {
        let (x, y) = (&self[a], &self[b]);
        a == b || matches!(x.op, Op::Bits(_) | Op::Global(_)) && x.op == y.op && x.ty == y.ty
    }

    /// Keeps the entries of a phi for which `keep` gives a block, as coming from that block.
    pub fn retain_incoming(&mut self, phi: Value, mut keep: impl FnMut(Block) -> Option<Block>) {
        let Body { values, block_refs, .. } = &mut *self.body;
        let inst = &mut values.insts[phi];
        let Op::Phi(span) = &mut inst.op else { return };
        let (blocks, operands) = (&mut block_refs[span.range()], &mut values.operands[inst.operands.range()]);
        let mut kept = 0;
        for entry in 0..blocks.len() {
            if let Some(block) = keep(blocks[entry]) {
                (blocks[kept], operands[kept]) = (block, operands[entry]);
                kept += 1;
            }
        }
        (span.len, inst.operands.len) = (kept as u32, kept as u32);
    }

    pub fn operand_count(&self, value: Value) -> usize {
        self[value].operands.len as usize
    }

    pub fn set_operand(&mut self, value: Value, index: usize, operand: Value) {
        self.body.values.operands_mut(value)[index] = operand;
    }

    /// A constant or a constant expression.
    pub fn constant(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.body.values.add(op, ty, operands, Flags::empty(), self.pos);
        self.slots.push(Slot { point: NOWHERE, replacement: value });
        value
    }

    /// A scalar of at most 64 bits. An integer is truncated to its type.
    pub fn bits(&mut self, ty: Type, bits: u64) -> Value {
        self.constant(Op::Bits(bits & u64::MAX >> (64 - ty.int_bits().unwrap_or(64))), ty, &[])
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.constant(Op::Undef, ty, &[])
    }

    pub fn insert(&mut self, point: Point, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let value = self.body.values.add(op, ty, operands, flags, self.pos);
        self.slots.push(Slot { point, replacement: value });
        self.insertions.push((point.index, value));
        self.changed = true;
        value
    }

    pub fn cast(&mut self, point: Point, op: CastOp, value: Value, ty: Type) -> Value {
        if self[value].ty == ty { value } else { self.insert(point, Op::Cast(op), ty, &[value], Flags::empty()) }
    }

    pub fn extract_lane(&mut self, point: Point, vector: Value, lane: u32) -> Value {
        if self[vector].op == Op::Aggregate {
            return self.operand(vector, lane as usize);
        }
        let index = self.bits(Type::I32, lane.into());
        self.insert(point, Op::ExtractElement, self[vector].ty.scalar(), &[vector, index], Flags::empty())
    }

    /// `address + offset`, in bytes.
    pub fn offset_address(&mut self, point: Point, mut address: Value, mut offset: i64) -> Value {
        if let Op::PtrAdd { scale } = self[address].op
            && let Some(steps) = self.body.values.as_signed(self.operand(address, 1)).filter(|_| offset != 0)
        {
            (address, offset) = (self.operand(address, 0), offset.wrapping_add(steps.wrapping_mul(scale as i64)));
        }
        if offset == 0 {
            return address;
        }
        let ty = self[address].ty;
        let offset = self.bits(self.types.index_type(ty), offset as u64);
        self.insert(point, Op::PtrAdd { scale: 1 }, ty, &[address, offset], Flags::empty())
    }

    /// Takes out an instruction that has no uses left.
    pub fn remove(&mut self, value: Value) {
        let inst = &mut self.body.values[value];
        (inst.op, inst.operands) = (Op::Removed, Span::default());
        self.changed = true;
    }

    /// Takes out an instruction, and gives its uses to `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.slots[old.index()].replacement = self.resolve(new);
        self.remove(old);
    }

    pub fn commit(&mut self) {
        if !std::mem::take(&mut self.changed) {
            return;
        }
        let Body { values, blocks, code: old_code, .. } = &mut *self.body;
        // New phis go before whatever else is inserted at the start of their block.
        self.insertions.sort_by_key(|&(index, value)| (index, !matches!(values[value].op, Op::Phi(_))));
        let mut insertions = self.insertions.drain(..).peekable();
        let code = &mut *self.spare_code;
        code.clear();
        code.reserve(old_code.len() + insertions.len());
        for (block, span) in blocks.iter_mut() {
            let start = code.len();
            let mut keep = |value: Value| {
                let inst = &values.insts[value];
                if !matches!(inst.op, Op::Removed) {
                    for operand in &mut values.operands[inst.operands.range()] {
                        *operand = compress(self.slots, *operand);
                    }
                    self.slots[value.index()].point = Point { index: code.len() as u32, block };
                    code.push(value);
                }
            };
            for index in span.range() {
                while let Some((_, value)) = insertions.next_if(|next| next.0 as usize == index) {
                    keep(value);
                }
                keep(old_code[index]);
            }
            *span = Span { start: start as u32, len: (code.len() - start) as u32 };
        }
        std::mem::swap(old_code, code);
    }
}

/// Follows a chain of replacements, and halves it for the next time.
#[inline]
fn compress(slots: &mut [Slot], mut value: Value) -> Value {
    while slots[value.index()].replacement != value {
        let further = slots[slots[value.index()].replacement.index()].replacement;
        slots[value.index()].replacement = further;
        value = further;
    }
    value
}

/// Empties a table that is indexed by value or block, and fills it with `len` copies of `item`.
pub(crate) fn reset<T: Clone>(table: &mut Vec<T>, len: usize, item: T) {
    table.clear();
    table.resize(len, item);
}

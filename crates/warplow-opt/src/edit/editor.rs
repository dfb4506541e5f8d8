//! A function being edited.
//!
//! The code is one flat vector and values have no lists of uses, so edits are collected and then made together by
//! [`Editor::commit`], in one sweep. Until then the old code can still be walked by index. A pass that changes nothing
//! pays nothing.

use crate::TargetInfo;
use crate::analysis::loops::Loops;
use cranelift_entity::{EntityRef, packed_option::ReservedValue};
use std::ops::{Index, Range};
use warplow_ir::{
    Block, Body, CastOp, DomTree, Effects, Flags, Function, Inst, Module, Op, Pos, Span, Type, Types, Value, clear_for,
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
    pub dominators: DomTree,
    loops: Loops,
    slots: Vec<Slot>,
    insertions: Vec<(u32, Value)>,
    code: Vec<Value>,
    removals: Vec<Value>,
    replaced: Vec<Value>,
    vacated: Vec<u32>,
}

pub(crate) struct Editor<'a> {
    pub module: &'a Module,
    pub types: &'a Types,
    pub target: &'a dyn TargetInfo,
    pub function: &'a Function,
    pub body: &'a mut Body,
    pub dominators: &'a mut DomTree,
    /// Current only while the function is [arranged](crate::analysis::loops).
    pub loops: &'a mut Loops,
    /// The source position that new instructions get.
    pub pos: Pos,
    slots: &'a mut Vec<Slot>,
    insertions: &'a mut Vec<(u32, Value)>,
    spare_code: &'a mut Vec<Value>,
    removals: &'a mut Vec<Value>,
    replaced: &'a mut Vec<Value>,
    /// Where the instructions that have moved stood.
    vacated: &'a mut Vec<u32>,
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
        let Buffers { dominators, loops, slots, insertions, code: spare_code, removals, replaced, vacated } = buffers;
        clear_for(slots, body.values.insts.len() * 9 / 8);
        let values = (0..body.values.insts.len() as u32).map(Value::from_u32);
        slots.extend(values.map(|value| Slot { point: NOWHERE, replacement: value }));
        let (types, pos) = (&module.types, Pos::UNKNOWN);
        let mut editor = Self {
            module,
            types,
            target,
            function,
            body,
            dominators,
            loops,
            pos,
            slots,
            insertions,
            spare_code,
            removals,
            replaced,
            vacated,
        };
        editor.locate_instructions();
        editor
    }

    /// Must follow any direct change to the blocks.
    pub fn locate_instructions(&mut self) {
        let slots = &mut self.slots[..];
        for (block, span) in self.body.blocks.iter() {
            for (value, index) in self.body.code[span.range()].iter().zip(span.start..) {
                slots[value.index()].point = Point { index, block };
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

    /// Takes indices from `rest`, up to that of the next instruction that is `wanted`. A pass that looks at few
    /// instructions passes over the others fastest in this way.
    #[inline(always)]
    pub fn next_where(&self, rest: &mut Range<usize>, wanted: impl Fn(&Inst) -> bool) -> Option<Value> {
        let mut values = self.body.code[rest.clone()].iter();
        let found = values.find(|&&value| wanted(&self[value]));
        rest.start = rest.end - values.len();
        found.copied()
    }

    pub fn code_of(&self, block: Block) -> Range<usize> {
        self.body.blocks[block].range()
    }

    #[inline(always)]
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

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = self.body.insts(block);
        &insts[..insts.partition_point(|&value| matches!(self[value].op, Op::Phi(_)))]
    }

    pub fn after_phis(&self, block: Block) -> Point {
        Point { index: self.body.blocks[block].start + self.phis(block).len() as u32, block }
    }

    /// Just before the terminator.
    pub fn end_of(&self, block: Block) -> Point {
        Point { index: self.code_of(block).end as u32 - 1, block }
    }

    /// New instructions take their place in the source from this one.
    pub fn locate_at(&mut self, value: Value) {
        self.pos = self[value].pos;
    }

    /// The first point at which a value that was there at the last commit can be used.
    pub fn after(&self, value: Value) -> Point {
        let Point { index, block } = self.before(value);
        match self[value].op {
            _ if !self.is_instruction(value) => self.start_of(Body::ENTRY),
            Op::Phi(_) => self.after_phis(block),
            _ => Point { index: index + 1, block },
        }
    }

    /// What stands for `value` after the replacements so far.
    #[inline(always)]
    pub fn resolve(&self, mut value: Value) -> Value {
        while self.slots[value.index()].replacement != value {
            value = self.slots[value.index()].replacement;
        }
        value
    }

    /// One operand, after the replacements so far.
    #[inline(always)]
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

    /// What a phi takes from one of its predecessors.
    pub fn entry_from(&self, phi: Value, from: Block) -> Value {
        self.body.incoming(phi).find(|entry| entry.0 == from).map_or(phi, |entry| self.resolve(entry.1))
    }

    pub fn set_entry_from(&mut self, phi: Value, from: Block, value: Value) {
        self.retain_incoming(phi, |other| (other != from).then_some(other));
        self.add_incoming(phi, from, value);
    }

    pub fn add_incoming(&mut self, phi: Value, from: Block, value: Value) {
        let Body { values, block_refs, .. } = &mut *self.body;
        let inst = &mut values.insts[phi];
        let Op::Phi(blocks) = &mut inst.op else { return };
        grow(block_refs, blocks, from);
        grow(&mut values.operands, &mut inst.operands, value);
    }

    /// Makes an instruction compute its result another way.
    pub fn rewrite(&mut self, value: Value, op: Op, operands: &[Value], flags: Flags) {
        let values = &mut self.body.values;
        let inst = &mut values.insts[value];
        if operands.len() <= inst.operands.len as usize {
            inst.operands.len = operands.len() as u32;
            values.operands[inst.operands.range()].copy_from_slice(operands);
        } else {
            inst.operands = Span::append(&mut values.operands, operands.iter().copied());
        }
        (inst.op, inst.flags) = (op, flags);
    }

    /// The bits of one operand, if it is a scalar constant.
    #[inline]
    pub fn constant_operand(&self, value: Value, index: usize) -> Option<u64> {
        self.body.values.as_bits(self.operand(value, index))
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
        let value = self.unplaced(op, ty, operands, flags);
        self.place(value, point);
        value
    }

    /// An instruction for a block of a [`Graph`](crate::edit::block_graph::Graph).
    pub fn unplaced(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let value = self.constant(op, ty, operands);
        self.body.values[value].flags = flags;
        value
    }

    /// A copy of an instruction, with the same operands, for a block of a [`Graph`](crate::edit::block_graph::Graph).
    pub fn duplicate(&mut self, value: Value) -> Value {
        let (mut inst, Body { values, block_refs, .. }) = (self[value], &mut *self.body);
        copy_to_end(&mut values.operands, &mut inst.operands);
        if let Op::Phi(blocks) | Op::Branch(blocks) | Op::Switch(blocks) = &mut inst.op {
            copy_to_end(block_refs, blocks);
        }
        let copy = values.insts.push(inst);
        self.slots.push(Slot { point: NOWHERE, replacement: copy });
        if let Some(promises) = self.body.promises.get(&value) {
            self.body.promises.insert(copy, promises.clone());
        }
        copy
    }

    /// Puts beside an instruction a copy of it that has another type, and the same operands so far.
    pub fn copy_as(&mut self, value: Value, ty: Type) -> Value {
        let point = if matches!(self[value].op, Op::Phi(_)) { self.before(value) } else { self.after(value) };
        let copy = self.duplicate(value);
        self.body.values[copy].ty = ty;
        self.body.promises.remove(&copy);
        self.place(copy, point);
        copy
    }

    /// Gives an [unplaced](Self::unplaced) instruction its place.
    pub fn place(&mut self, value: Value, point: Point) {
        self.slots[value.index()].point = point;
        self.insertions.push((point.index, value));
    }

    /// Moves an instruction that has not been inserted or moved since the last commit.
    pub fn move_to(&mut self, value: Value, point: Point) {
        self.vacated.push(self.before(value).index);
        self.place(value, point);
    }

    /// An alloca for one value.
    pub fn slot_for(&mut self, ty: Type) -> Value {
        let (one, op) =
            (self.bits(Type::I32, 1), Op::Alloca { size: self.types.size(ty), align: self.types.align(ty) });
        self.insert(self.start_of(Body::ENTRY), op, Type::ptr(self.target.stack_space()), &[one], Flags::empty())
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

    /// An address without its last step if that is constant, and that step's bytes.
    pub fn without_offset(&self, address: Value) -> (Value, i64) {
        if let Op::PtrAdd { scale } = self[address].op
            && let Some(steps) = self.body.values.as_signed(self.operand(address, 1))
        {
            return (self.operand(address, 0), steps.wrapping_mul(scale as i64));
        }
        (address, 0)
    }

    /// `address + offset`, in bytes.
    pub fn offset_address(&mut self, point: Point, address: Value, offset: i64) -> Value {
        let (address, earlier) = if offset == 0 { (address, 0) } else { self.without_offset(address) };
        let offset = offset.wrapping_add(earlier);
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
        self.removals.push(value);
    }

    /// Takes out an instruction, and gives its uses to `new`.
    pub fn replace(&mut self, old: Value, new: Value) {
        self.slots[old.index()].replacement = self.resolve(new);
        self.replaced.push(old);
        self.remove(old);
    }

    /// Before `kept` stands in for `gone`, so that it is poison no more often.
    #[inline]
    pub fn join_ranges(&mut self, kept: Value, gone: Value) {
        let range = self.body.promises.get(&gone).and_then(|promises| promises.range);
        if let Some(promises) = self.body.promises.get_mut(&kept).filter(|promises| promises.range != range) {
            promises.range = None;
        }
    }

    pub fn commit(&mut self) {
        if !self.replaced.is_empty() {
            self.apply_replacements();
        }
        if !self.insertions.is_empty() || !self.removals.is_empty() {
            self.rebuild_code();
        }
    }

    fn apply_replacements(&mut self) {
        // A value is replaced by one that is current at the time, so from last to first each chain has one more step.
        for old in self.replaced.drain(..).rev() {
            self.slots[old.index()].replacement = self.slots[self.slots[old.index()].replacement.index()].replacement;
        }
        let slots = &self.slots[..];
        self.body.values.operands.iter_mut().for_each(|operand| *operand = slots[operand.index()].replacement);
    }

    fn rebuild_code(&mut self) {
        let Body { values, blocks, code: old_code, .. } = &mut *self.body;
        for removed in self.removals.drain(..) {
            let point = std::mem::replace(&mut self.slots[removed.index()].point, NOWHERE);
            if let Some(entry) = old_code.get_mut(point.index as usize).filter(|entry| **entry == removed) {
                *entry = Value::reserved_value();
            }
        }
        self.vacated.drain(..).for_each(|index| old_code[index as usize] = Value::reserved_value());
        // New phis go before whatever else is inserted at the start of their block.
        self.insertions.retain(|&(_, value)| !matches!(values[value].op, Op::Removed));
        self.insertions.sort_by_key(|&(index, value)| (index, !matches!(values[value].op, Op::Phi(_))));
        let (slots, code) = (&mut self.slots[..], &mut *self.spare_code);
        reset(code, old_code.len() + self.insertions.len(), Value::reserved_value());
        let (mut insertions, mut end, places) = (&self.insertions[..], 0, &mut code[..]);
        for (block, span) in blocks.iter_mut() {
            let (start, mut rest) = (end, span.range());
            let mut keep = |value: Value| {
                // The mark of a gap is no value's number.
                if let Some(slot) = slots.get_mut(value.index()) {
                    (places[end], slot.point) = (value, Point { index: end as u32, block });
                    end += 1;
                }
            };
            loop {
                let inserted = insertions.first().filter(|next| (next.0 as usize) < rest.end);
                let before = inserted.map_or(rest.end, |next| next.0 as usize);
                old_code[rest.start..before].iter().copied().for_each(&mut keep);
                let Some(&(_, value)) = inserted else { break };
                keep(value);
                (rest.start, insertions) = (before, &insertions[1..]);
            }
            *span = Span { start: start as u32, len: (end - start) as u32 };
        }
        code.truncate(end);
        std::mem::swap(old_code, code);
        self.insertions.clear();
    }
}

fn copy_to_end<T: Copy>(pool: &mut Vec<T>, span: &mut Span) {
    pool.extend_from_within(span.range());
    span.start = pool.len() as u32 - span.len;
}

/// Adds an item to a run of a pool, which moves to the pool's end unless it is there.
fn grow<T: Copy>(pool: &mut Vec<T>, span: &mut Span, item: T) {
    if span.range().end != pool.len() {
        copy_to_end(pool, span);
    }
    pool.push(item);
    span.len += 1;
}

/// Empties a table that is indexed by value or block, and fills it with `len` copies of `item`.
pub(crate) fn reset<T: Clone>(table: &mut Vec<T>, len: usize, item: T) {
    clear_for(table, len);
    table.resize(len, item);
}

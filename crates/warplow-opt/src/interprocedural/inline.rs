//! Puts copies of functions in the place of calls.
//!
//! The caller is laid out once for all its calls. A call's block is cut at the call, the callee's blocks go between the
//! halves, and the call itself becomes the phi of the returned values, so its users need no change.

use crate::edit::copy_values::{Layout, copy_values};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use warplow_ir::{
    Block, Body, Flags, GlobalId, InlinedCopies, Inst, Intrinsic, MemOp, Module, Op, Promises, Span, Type, Value,
};

/// Whether the instruction at this index of the code is an alloca that has a place in the frame.
pub(super) fn is_fixed_slot(body: &Body, index: usize) -> bool {
    let (values, value) = (&body.values, body.code[index]);
    matches!(values[value].op, Op::Alloca { .. })
        && body.blocks[Body::ENTRY].range().contains(&index)
        && values.as_bits(values.operands(value)[0]).is_some()
}

/// `calls` are in the order of the code. Only the optimiser may ask for markers, since it takes them out again.
pub(super) fn expand(
    module: &Module,
    copies: &mut InlinedCopies,
    body: &mut Body,
    calls: &[(Value, GlobalId, &Body)],
    marks_lifetimes: bool,
) {
    let old_terminators: Vec<Value> = body.blocks.keys().map(|block| body.terminator(block)).collect();
    let mut inliner = Inliner {
        module,
        copies,
        body,
        layout: Layout::default(),
        slots: Vec::new(),
        shared: FxHashMap::default(),
        marks_lifetimes,
    };
    // The entry is a new block for the allocas, which are known only at the end.
    inliner.layout.end_block();
    let (mut calls, mut parts, mut phis) = (calls.iter().peekable(), Vec::new(), Vec::new());
    for block in inliner.body.blocks.keys() {
        let first = inliner.layout.current_block();
        for index in inliner.body.blocks[block].range() {
            let value = inliner.body.code[index];
            phis.extend(matches!(inliner.body.values[value].op, Op::Phi(_)).then_some(value));
            match calls.next_if(|call| call.0 == value) {
                Some(&(call, id, callee)) => inliner.expand(call, id, callee),
                None if is_fixed_slot(inliner.body, index) => inliner.slots.push(value),
                None => inliner.layout.code.push(value),
            }
        }
        parts.push((first, inliner.layout.end_block()));
    }
    for &value in old_terminators.iter().chain(&phis) {
        let (blocks, is_phi) = match inliner.body.values[value].op {
            Op::Phi(blocks) => (blocks, true),
            Op::Branch(blocks) | Op::Switch(blocks) => (blocks, false),
            _ => continue,
        };
        for block in &mut inliner.body.block_refs[blocks.range()] {
            *block = if is_phi { parts[block.index()].1 } else { parts[block.index()].0 };
        }
    }
    inliner.finish(old_terminators[0]);
}

struct Inliner<'a> {
    module: &'a Module,
    copies: &'a mut InlinedCopies,
    body: &'a mut Body,
    layout: Layout,
    slots: Vec<Value>,
    /// Two calls of one function never run at once, so its copies share each of its allocas.
    shared: FxHashMap<(GlobalId, Value), Value>,
    marks_lifetimes: bool,
}

impl Inliner<'_> {
    /// An instruction that stands at the same place of the source as `beside`.
    fn make(&mut self, beside: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let values = &mut self.body.values;
        let operands = Span::append(&mut values.operands, operands.iter().copied());
        values.insts.push(Inst { op, ty, operands, flags: Flags::empty(), ..values[beside] })
    }

    fn emit(&mut self, beside: Value, op: Op, ty: Type, operands: &[Value]) -> Value {
        let value = self.make(beside, op, ty, operands);
        self.layout.code.push(value);
        value
    }

    fn jump(&mut self, to: usize) -> Op {
        Op::Branch(Span::append(&mut self.body.block_refs, [Block::new(to)]))
    }

    fn expand(&mut self, call: Value, id: GlobalId, callee: &Body) {
        let arguments = self.pass_arguments(call, id);
        let is_dynamic = |&index: &usize| {
            matches!(callee.values[callee.code[index]].op, Op::Alloca { .. }) && !is_fixed_slot(callee, index)
        };
        let stack = (0..callee.code.len()).find(is_dynamic).map(|index| {
            self.emit(call, Op::Intrinsic(Intrinsic::StackSave), callee.values[callee.code[index]].ty, &[])
        });
        let first_block = self.layout.current_block().index() + 1;
        let enter = self.jump(first_block);
        self.emit(call, enter, Type::VOID, &[]);
        self.layout.end_block();

        let first_operand = self.body.values.operands.len();
        // A scope holds for one call, and the caller may make several.
        let copies = copy_values(self.body, callee, &arguments, first_block, Promises::without_scopes);
        let (mut returns, mut results, mut reused) = (Vec::new(), Vec::new(), FxHashMap::default());
        for span in callee.blocks.values() {
            for index in span.range() {
                let (original, copy) = (callee.code[index], copies[callee.code[index].index()]);
                if !self.module.lines.is_empty() {
                    self.body.values[copy].pos =
                        self.copies.add(callee.values[original].pos, self.body.values[call].pos);
                }
                if is_fixed_slot(callee, index) {
                    let slot = *self.shared.entry((id, original)).or_insert(copy);
                    if slot == copy {
                        self.slots.push(slot);
                    } else {
                        self.discard(copy);
                        reused.insert(copy, slot);
                    }
                    if self.marks_lifetimes {
                        self.emit(call, Op::Intrinsic(Intrinsic::LifetimeStart), Type::VOID, &[slot]);
                    }
                    continue;
                }
                if callee.values[original].op == Op::Return {
                    returns.push(self.layout.current_block());
                    results.extend_from_slice(self.body.values.operands(copy));
                    let leave = self.jump(first_block + callee.blocks.len());
                    (self.body.values[copy].op, self.body.values[copy].operands) = (leave, Span::default());
                }
                self.layout.code.push(copy);
            }
            self.layout.end_block();
        }
        if self.body.values[call].ty == Type::VOID {
            self.discard(call);
        } else {
            let phi = &mut self.body.values.insts[call];
            phi.op = Op::Phi(Span::append(&mut self.body.block_refs, returns));
            (phi.operands, phi.flags) = (Span::append(&mut self.body.values.operands, results), Flags::empty());
            self.layout.code.push(call);
        }
        for operand in self.body.values.operands[first_operand..].iter_mut().filter(|_| !reused.is_empty()) {
            *operand = reused.get(operand).copied().unwrap_or(*operand);
        }
        if let Some(stack) = stack {
            self.emit(call, Op::Intrinsic(Intrinsic::StackRestore), Type::VOID, &[stack]);
        }
    }

    fn discard(&mut self, value: Value) {
        (self.body.values[value].op, self.body.values[value].operands) = (Op::Removed, Span::default());
    }

    /// The callee gets its own copy of each `byval` argument, and none of the variadic ones.
    fn pass_arguments(&mut self, call: Value, id: GlobalId) -> Vec<Value> {
        let (types, mut arguments) = (&self.module.types, Vec::new());
        let params = self.module.globals[id].as_function().map_or(&[][..], |function| &function.params);
        for (index, attrs) in params.iter().enumerate() {
            let given = self.body.values.operands(call)[index];
            let Some(ty) = attrs.by_value() else {
                arguments.push(given);
                continue;
            };
            let Op::Call(site) = self.body.values[call].op else { continue };
            let source_align = self.body.calls[site].params[index].align.unwrap_or_default();
            let (size, align) = (types.size(ty), attrs.align.unwrap_or_default().max(types.align(ty)));
            let [one, length] = [1, size].map(|bits| self.body.values.constant(Op::Bits(bits), Type::I64));
            let slot = self.make(call, Op::Alloca { size, align }, self.body.values[given].ty, &[one]);
            self.slots.push(slot);
            self.emit(
                call,
                Op::MemOp { op: MemOp::Copy, dest_align: align, source_align },
                Type::VOID,
                &[slot, given, length],
            );
            arguments.push(slot);
        }
        arguments
    }

    fn finish(mut self, beside: Value) {
        let start = self.jump(1);
        let start = self.make(beside, start, Type::VOID, &[]);
        self.slots.push(start);
        install_with_entry(self.body, self.layout, self.slots);
    }
}

/// Gives a body a layout whose first block is empty, and `entry` as the code of that block.
pub(super) fn install_with_entry(body: &mut Body, layout: Layout, entry: Vec<Value>) {
    layout.install(body);
    let count = entry.len() as u32;
    body.code.splice(0..0, entry);
    body.blocks.values_mut().for_each(|span| span.start += count);
    body.blocks[Body::ENTRY] = Span { start: 0, len: count };
}

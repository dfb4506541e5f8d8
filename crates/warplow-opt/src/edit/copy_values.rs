//! Copies instructions, within a body or from one to another.
//!
//! Every copy of an instruction is made by [`copy_value`] or [`Editor::duplicate`](crate::edit::editor::Editor::duplicate).

use cranelift_entity::{EntityRef, PrimaryMap};
use warplow_ir::{Block, Body, InlineAsm, Inst, Op, Promises, Span, Value, Values};

/// Copies the values that the code of `from` needs to `to`, and gives what each has become. The blocks that they name
/// are counted from `first_block`. Nothing is placed in a block. `keep` says what remains of their promises.
pub(crate) fn copy_values(
    to: &mut Body,
    from: &Body,
    arguments: &[Value],
    first_block: usize,
    keep: fn(&Promises) -> Promises,
) -> Vec<Value> {
    let mut needed = vec![false; from.values.insts.len()];
    from.code.iter().for_each(|value| needed[value.index()] = true);
    let mut work = from.code.clone();
    while let Some(user) = work.pop() {
        let operands = from.values.operands(user).iter();
        work.extend(operands.filter(|operand| !std::mem::replace(&mut needed[operand.index()], true)));
    }
    let (mut copies, mut next) = (arguments.to_vec(), to.values.insts.len());
    for &needed in &needed[arguments.len()..] {
        copies.push(Value::new(next));
        next += usize::from(needed);
    }
    for value in from.values.insts.keys().skip(arguments.len()).filter(|value| needed[value.index()]) {
        copy_value(to, from, value, &copies, first_block);
    }
    let promised = from.promises.iter().filter(|(value, _)| needed[value.index()]);
    to.promises.extend(promised.map(|(value, promises)| (copies[value.index()], keep(promises))));
    copies
}

fn copy_value(to: &mut Body, from: &Body, value: Value, copies: &[Value], first_block: usize) {
    let mut blocks = |span: Span| {
        let renamed = from.block_refs[span.range()].iter().map(|block| Block::new(first_block + block.index()));
        Span::append(&mut to.block_refs, renamed)
    };
    let op = match from.values[value].op {
        Op::Phi(span) => Op::Phi(blocks(span)),
        Op::Branch(span) => Op::Branch(blocks(span)),
        Op::Switch(span) => Op::Switch(blocks(span)),
        Op::Call(call) => Op::Call(to.calls.push(from.calls[call].clone())),
        Op::Asm(asm) => {
            let asm = from.asms[asm];
            let [template, constraints] =
                [asm.template, asm.constraints].map(|span| copy_bytes(&mut to.values, &from.values, span));
            Op::Asm(to.asms.push(InlineAsm { template, constraints, ..asm }))
        }
        op => with_pooled_data(&mut to.values, &from.values, op),
    };
    let operands = from.values.operands(value).iter().map(|operand| copies[operand.index()]);
    let operands = Span::append(&mut to.values.operands, operands);
    to.values.insts.push(Inst { op, operands, ..from.values[value] });
}

/// The operation as it is spelled in `to`, whose pools get what it refers to.
pub(crate) fn with_pooled_data(to: &mut Values, from: &Values, op: Op) -> Op {
    let mut indices = |span: Span| Span::append(&mut to.indices, from.indices[span.range()].iter().copied());
    match op {
        Op::ShuffleVector(span) => Op::ShuffleVector(indices(span)),
        Op::ExtractValue(span) => Op::ExtractValue(indices(span)),
        Op::InsertValue(span) => Op::InsertValue(indices(span)),
        Op::Bytes(span) => Op::Bytes(copy_bytes(to, from, span)),
        _ => op,
    }
}

fn copy_bytes(to: &mut Values, from: &Values, span: Span) -> Span {
    Span::append(&mut to.bytes, from.bytes[span.range()].iter().copied())
}

/// Drops the values that the code no longer needs.
pub(crate) fn compact(body: &mut Body) {
    let mut new = Body::default();
    let arguments = body.values.insts.values().take_while(|inst| matches!(inst.op, Op::Arg(_)));
    let arguments: Vec<Value> = arguments.map(|&inst| new.values.insts.push(inst)).collect();
    let copies = copy_values(&mut new, body, &arguments, 0, Promises::clone);
    body.code.iter_mut().for_each(|value| *value = copies[value.index()]);
    let (blocks, code) = (std::mem::take(&mut body.blocks), std::mem::take(&mut body.code));
    *body = Body { blocks, code, declares_scopes: body.declares_scopes, ..new };
}

/// Blocks and their code, laid out anew.
#[derive(Default)]
pub(crate) struct Layout {
    blocks: PrimaryMap<Block, Span>,
    pub code: Vec<Value>,
    start: usize,
}

impl Layout {
    /// Makes a block of the code since the last one.
    pub fn end_block(&mut self) -> Block {
        let start = std::mem::replace(&mut self.start, self.code.len());
        self.blocks.push(Span { start: start as u32, len: (self.start - start) as u32 })
    }

    pub fn current_block(&self) -> Block {
        self.blocks.next_key()
    }

    pub fn install(self, body: &mut Body) {
        (body.blocks, body.code) = (self.blocks, self.code);
    }
}

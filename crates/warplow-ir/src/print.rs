//! Prints a function for people and tests. The text is close to LLVM's, but shows Warplow's own operations.

use crate::{Access, Body, Flags, GlobalId, Intrinsic, MAX_NESTING, Module, Op, Ordering, Scope, Span, Type, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use std::fmt::{Result, Write};
use std::ops::Range;

/// Values are numbered in the order in which they stand, so the text does not depend on how a body was edited.
pub fn print_function(module: &Module, function: GlobalId, body: &Body) -> String {
    print_with_mentions(module, function, body).0
}

/// The text, which has a line for the head, each label and each instruction, and the bytes of it that name values.
pub fn print_with_mentions(module: &Module, function: GlobalId, body: &Body) -> (String, Vec<(Range<usize>, Value)>) {
    let mut printer = Printer { module, body, numbers: SecondaryMap::new(), out: String::new(), mentions: Vec::new() };
    // Writing to a string cannot fail.
    let _ = printer.function(function);
    (printer.out, printer.mentions)
}

struct Printer<'a> {
    module: &'a Module,
    body: &'a Body,
    numbers: SecondaryMap<Value, Option<u32>>,
    out: String,
    mentions: Vec<(Range<usize>, Value)>,
}

impl Printer<'_> {
    fn function(&mut self, function: GlobalId) -> Result {
        let (body, types) = (self.body, &self.module.types);
        let args = || body.values.insts.keys().take_while(|&value| matches!(body.values[value].op, Op::Arg(_)));
        let placed = body.blocks.keys().flat_map(|block| body.insts(block).iter().copied());
        for (number, value) in args().chain(placed).filter(|&value| body.values[value].ty != Type::VOID).enumerate() {
            self.numbers[value] = Some(number as u32);
        }
        self.out.push_str("define ");
        self.global(function)?;
        self.out.push('(');
        for arg in args() {
            self.out.push_str(if arg.index() == 0 { "" } else { ", " });
            self.operand(arg, 0)?;
            write!(self.out, ": {}", types.display(body.values[arg].ty))?;
        }
        self.out.push_str(") {\n");
        for block in body.blocks.keys() {
            writeln!(self.out, "{block}:")?;
            for &value in body.insts(block) {
                self.out.push_str("  ");
                if self.numbers[value].is_some() {
                    self.operand(value, 0)?;
                    write!(self.out, ": {} = ", types.display(body.values[value].ty))?;
                }
                self.operation(value, 0)?;
                self.out.push('\n');
            }
        }
        self.out.write_str("}\n")
    }

    fn global(&mut self, id: GlobalId) -> Result {
        match self.module.globals[id].display_name() {
            name if name.is_empty() => write!(self.out, "{id}"),
            name => write!(self.out, "@{}", name.replace('\n', "\\0A")),
        }
    }

    fn operation(&mut self, value: Value, depth: u32) -> Result {
        let (values, inst) = (&self.body.values, self.body.values[value]);
        match inst.op {
            Op::TargetIntrinsic(id) => self.out.push_str(&self.module.target_intrinsics[id].name),
            op => self.out.push_str(op.name()),
        }
        let fast = if inst.flags.contains(Flags::FAST) { Flags::FAST } else { Flags::empty() };
        for (name, _) in (inst.flags - fast).iter_names() {
            write!(self.out, " {}", name.to_lowercase())?;
        }
        self.out.push_str(if fast.is_empty() { "" } else { " fast" });
        match inst.op {
            Op::ICmp(condition) => write!(self.out, " {}", condition.name())?,
            Op::FCmp(condition) => write!(self.out, " {}", condition.name())?,
            Op::AtomicRmw(op, _) => write!(self.out, " {}", op.name())?,
            Op::Intrinsic(Intrinsic::Reduce(reduction)) => write!(self.out, " {}", reduction.name())?,
            Op::Asm(asm) => {
                let text = |span: Span| values.bytes[span.range()].escape_ascii();
                let asm = self.body.asms[asm];
                write!(self.out, " \"{}\" \"{}\"", text(asm.template), text(asm.constraints))?;
            }
            _ => {}
        }
        for (index, &operand) in values.operands(value).iter().enumerate() {
            self.out.push_str(if index == 0 { " " } else { ", " });
            self.operand(operand, depth)?;
            if let Op::Phi(blocks) = inst.op {
                write!(self.out, " from {}", self.body.block_refs[blocks.range()][index])?;
            }
        }
        match inst.op {
            Op::PtrAdd { scale } if scale != 1 => write!(self.out, " x {scale}"),
            Op::ShuffleVector(span) | Op::ExtractValue(span) | Op::InsertValue(span) => {
                write!(self.out, ", {:?}", values.indices[span.range()].iter().map(|&i| i as i32).collect::<Vec<_>>())
            }
            Op::Alloca { size, align } => write!(self.out, " x {size}, align {}", align.bytes()),
            Op::Load(access) | Op::Store(access) | Op::AtomicRmw(_, access) | Op::CmpXchg(access) => {
                let Access { align, ordering, scope } = access;
                self.ordering(ordering, scope)?;
                write!(self.out, ", align {}", align.bytes())
            }
            Op::Fence(ordering, scope) => self.ordering(ordering, scope),
            Op::MemOp { dest_align, source_align, .. } => {
                write!(self.out, ", align {} and {}", dest_align.bytes(), source_align.bytes())
            }
            Op::Branch(targets) | Op::Switch(targets) => {
                self.out.push_str(" to");
                self.body.block_refs[targets.range()].iter().try_for_each(|block| write!(self.out, " {block}"))
            }
            _ => Ok(()),
        }
    }

    fn ordering(&mut self, ordering: Ordering, scope: Scope) -> Result {
        if ordering == Ordering::NotAtomic {
            return Ok(());
        }
        write!(self.out, " {} {}", ordering.name(), format!("{scope:?}").to_lowercase())
    }

    fn operand(&mut self, value: Value, depth: u32) -> Result {
        if let Some(number) = self.numbers[value] {
            let start = self.out.len();
            write!(self.out, "%{number}")?;
            self.mentions.push((start..self.out.len(), value));
            return Ok(());
        }
        let (values, inst) = (&self.body.values, self.body.values[value]);
        write!(self.out, "{} ", self.module.types.display(inst.ty))?;
        match inst.op {
            Op::Bits(bits) => match values.as_signed(value) {
                Some(signed) if inst.ty != Type::I1 => write!(self.out, "{signed}"),
                _ if inst.ty.is_float() => write!(self.out, "{bits:#x}"),
                _ => write!(self.out, "{bits}"),
            },
            Op::Bytes(span) => write!(self.out, "c\"{}\"", values.bytes[span.range()].escape_ascii()),
            Op::Zero => self.out.write_str("zero"),
            Op::Undef => self.out.write_str("undef"),
            Op::Global(id) => self.global(id),
            _ if depth > MAX_NESTING => self.out.write_str("..."),
            _ => {
                self.out.push('(');
                self.operation(value, depth + 1)?;
                self.out.write_str(")")
            }
        }
    }
}

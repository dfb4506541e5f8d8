//! Function bodies: their blocks, their operands, and calls.

use super::constants::{Constant, Slot};
use super::instructions::fast_math;
use super::stream::{Entry, Extent, Record, chars};
use super::{Reader, block, look_up, malformed};
use crate::build::attributes::Facts;
use crate::build::check_bundle;
use crate::build::global_metadata::name_param;
use crate::build::intrinsics::{IntrinsicCall, check_string_argument};
use crate::build::metadata::{Attachment, Nodes, names_register};
use crate::{Block, Body, CallSite, Convention, Effects, Error, Flags, GlobalId, InlineAsm, Inst, Op, Pos, Result};
use crate::{Span, Type, Value};
use cranelift_entity::EntityRef;

const DECLARE_BLOCKS: u64 = 1;
const SAME_LOCATION: u64 = 33;
const LOCATION: u64 = 35;
const OPERAND_BUNDLE: u64 = 55;
const BLOCK_ADDRESS_USERS: u64 = 60;
const DEBUG_RECORDS: std::ops::RangeInclusive<u64> = 61..=66;

#[derive(Default)]
pub(super) struct Locals {
    /// What the function returns.
    pub result: Option<Type>,
    block_count: u64,
    /// For each instruction, the length of the code after it.
    pub ends: Vec<u32>,
    placeholders: Vec<(Value, Pos)>,
    /// The number of the first argument.
    first_value: u64,
    /// The tags of the operand bundles of the next call.
    bundles: Vec<u64>,
}

impl Reader<'_> {
    pub(super) fn function_body(&mut self, id: GlobalId) -> Result<Body> {
        let global = &self.ir.module.globals[id];
        let (Some(extent), Some(function)) = (self.functions[id].body, global.as_function()) else {
            return Err(malformed(global.pos, "a body is missing"));
        };
        let (signature, name_pos) = (function.signature, global.pos);
        let shared = (self.values.slots.len(), self.values.constants.len(), self.metadata.len());
        let outcome = self.arguments(signature, extent, name_pos).and_then(|()| self.instructions(id, extent));
        self.values.slots.truncate(shared.0);
        self.values.constants.truncate(shared.1);
        self.metadata.truncate(shared.2);
        let body = std::mem::take(&mut self.ir.body);
        outcome.map(|()| body).map_err(|error| {
            let name = self.ir.module.globals[id].display_name();
            Error::at(error.pos, format!("{}, in function `{name}`", error.message))
        })
    }

    fn arguments(&mut self, signature: Type, extent: Extent, pos: Pos) -> Result<()> {
        let (result, params, _) = self.ir.module.types.signature(signature).unwrap_or((Type::VOID, &[], false));
        // Few instructions take less room than this, and growing the vectors would touch twice the memory.
        let (body, count, instructions) = (&mut self.ir.body, params.len(), extent.bytes() / 6);
        body.values.insts.reserve(count + instructions + instructions / 3);
        body.values.operands.reserve(2 * instructions);
        body.code.reserve(instructions);
        self.locals.first_value = self.values.slots.len() as u64;
        for (index, &ty) in (0..).zip(params) {
            self.values.slots.push(Slot::Local(body.values.add(Op::Arg(index), ty, &[], Flags::empty(), pos)));
        }
        (self.locals.result, self.locals.block_count, self.ir.in_constant) = (Some(result), 0, false);
        self.locals.ends.clear();
        self.locals.bundles.clear();
        self.locals.placeholders.clear();
        self.ir.spend(count * size_of::<Inst>(), pos)
    }

    fn instructions(&mut self, id: GlobalId, extent: Extent) -> Result<()> {
        let (mut stream, mut operands) = (self.enter(extent), Vec::with_capacity(64));
        // Where the current block starts, and where the latest instruction is if it left any code.
        let (mut start, mut latest, mut location) = (0, None, [0; 4]);
        loop {
            let code = match stream.next(&mut operands)? {
                Entry::Record(code) => code,
                Entry::End => break,
                Entry::Block(inner) => {
                    match inner.id {
                        block::CONSTANTS => self.read_constants(inner)?,
                        block::METADATA => self.read_metadata(inner)?,
                        block::ATTACHMENTS => self.read_attachments(id, inner)?,
                        block::SYMBOL_NAMES if self.functions[id].is_kernel => self.name_parameters(id, inner)?,
                        _ => {}
                    }
                    continue;
                }
            };
            let mut record = Record { rest: &operands, pos: stream.pos };
            match code {
                DECLARE_BLOCKS => self.locals.block_count = record.take()?.min(stream.bits_left() as u64),
                LOCATION | SAME_LOCATION => {
                    location = if code == LOCATION { record.take_array()? } else { location };
                    if let Some(pos) = latest.take() {
                        self.set_location(pos, location)?;
                    }
                }
                OPERAND_BUNDLE => self.locals.bundles.push(record.take()?),
                BLOCK_ADDRESS_USERS => {}
                _ if DEBUG_RECORDS.contains(&code) => {}
                _ => {
                    let before = self.ir.body.code.len();
                    let result = self.instruction(code, record)?;
                    let (end, body) = (self.ir.body.code.len() as u32, &mut self.ir.body);
                    latest = (end as usize > before).then_some(stream.pos);
                    self.locals.ends.push(end);
                    match result.map(|value| (value, &body.values[value])) {
                        Some((value, inst)) if inst.ty != Type::VOID => self.values.slots.push(Slot::Local(value)),
                        Some((_, inst)) if inst.op.is_terminator() => {
                            body.blocks.push(Span { start, len: end - start });
                            start = end;
                        }
                        _ => {}
                    }
                    if code == super::instructions::INVOKE {
                        body.blocks.push(Span { start, len: end - start });
                        start = end;
                    }
                }
            }
        }
        self.end_locations(stream.pos);
        let body = &self.ir.body;
        if start as usize != body.code.len() || body.blocks.len() as u64 != self.locals.block_count {
            return Err(malformed(stream.pos, "a block is missing, or does not end in a terminator"));
        }
        self.resolve_forward_references()
    }

    fn name_parameters(&mut self, id: GlobalId, extent: Extent) -> Result<()> {
        const VALUE: u64 = 1;
        let (mut stream, mut operands, global) = (self.enter(extent), Vec::new(), &mut self.ir.module.globals[id]);
        let count = global.as_function().map_or(0, |function| function.params.len());
        while let Some(code) = stream.record(&mut operands)? {
            if let (VALUE, [number, name @ ..]) = (code, &operands[..])
                && let Some(index) = number.checked_sub(self.locals.first_value).filter(|&index| index < count as u64)
            {
                name_param(global, index as usize, &chars(name).collect::<Vec<_>>());
            }
        }
        Ok(())
    }

    fn resolve_forward_references(&mut self) -> Result<()> {
        let Some(&(first, first_pos)) = self.locals.placeholders.first() else { return Ok(()) };
        let slots = &self.values.slots;
        let definition = |number: u32, pos| match slots.get(number as usize) {
            Some(&Slot::Local(value)) => Ok(value),
            _ => Err(malformed(pos, &format!("the value {number} is not defined"))),
        };
        for &(placeholder, pos) in &self.locals.placeholders {
            let used = self.ir.body.values[placeholder];
            let found = self.ir.type_of(definition(used.operands.start, pos)?);
            if found != used.ty {
                return Err(self.ir.mismatch(pos, "an operand", found, used.ty));
            }
        }
        self.ir.replace_placeholders(first, |number| definition(number, first_pos))?;
        self.locals.placeholders.iter().for_each(|entry| self.ir.body.values[entry.0].operands.start = 0);
        Ok(())
    }

    /// Operands count back from the value that is being defined.
    #[inline(always)]
    pub(super) fn absolute(&self, distance: u64) -> u32 {
        (self.values.slots.len() as u32).wrapping_sub(distance as u32)
    }

    /// The value of this number, unless it is still to come.
    #[inline(always)]
    fn known_value(&mut self, number: u32, pos: Pos) -> Option<Result<Value>> {
        Some(match *self.values.slots.get(number as usize)? {
            Slot::Local(value) => Ok(value),
            Slot::Constant(index) => self.build_constant(index, pos),
        })
    }

    fn forward_reference(&mut self, number: u32, ty: Type, pos: Pos) -> Value {
        let placeholder = self.ir.placeholder(ty, number);
        self.locals.placeholders.push((placeholder, pos));
        placeholder
    }

    /// `ty` serves if the value is still to come. Otherwise it is for the verifier to check.
    #[inline(always)]
    pub(super) fn numbered_value(&mut self, number: u32, ty: Type, pos: Pos) -> Result<Value> {
        self.known_value(number, pos).unwrap_or_else(|| Ok(self.forward_reference(number, ty, pos)))
    }

    /// An operand whose type follows from the others.
    #[inline(always)]
    pub(super) fn value(&mut self, record: &mut Record, ty: Type) -> Result<Value> {
        self.numbered_value(self.absolute(record.take()?), ty, record.pos)
    }

    /// An operand that is followed by its type if it is still to come.
    #[inline(always)]
    pub(super) fn typed_value(&mut self, record: &mut Record) -> Result<Value> {
        let number = self.absolute(record.take()?);
        self.known_value(number, record.pos)
            .unwrap_or_else(|| Ok(self.forward_reference(number, self.take_type(record)?, record.pos)))
    }

    /// Appends a block to the body's `block_refs`.
    #[inline]
    pub(super) fn block_reference(&mut self, number: u64, pos: Pos) -> Result<()> {
        if number >= self.locals.block_count {
            return Err(malformed(pos, &format!("there is no block {number}")));
        }
        self.ir.body.block_refs.push(Block::new(number as usize));
        Ok(())
    }

    pub(super) fn call(&mut self, mut record: Record) -> Result<Option<Value>> {
        const MUST_TAIL: u64 = 1 << 14;
        const HAS_FLAGS: u64 = 1 << 17;
        let ([attributes, markers], pos) = (record.take_array()?, record.pos);
        self.ir.check_call_convention(Convention::from_number(markers as u32 >> 1 & 0x3ff), pos)?;
        let flags = if markers & HAS_FLAGS != 0 { fast_math(record.take()?) } else { Flags::empty() };
        let signature_number = record.take()?;
        let signature = self.types.get(signature_number, pos)?;
        let shape = self.ir.module.types.signature(signature).map(|(result, params, _)| (result, params.len()));
        let (result, fixed) = shape.ok_or_else(|| self.ir.type_error(pos, "a call cannot have type", signature))?;

        let special = match self.values.slots.get(self.absolute(record.at(0)) as usize) {
            Some(&Slot::Constant(index)) => Some(index as usize),
            _ => None,
        };
        let special =
            special.filter(|&it| matches!(self.values.constants[it], Constant::Intrinsic(..) | Constant::Asm { .. }));
        let is_assumption =
            |it| matches!(&self.values.constants[it], Constant::Intrinsic(name, _) if **name == *b"llvm.assume");
        for tag in self.locals.bundles.drain(..).filter(|_| !special.is_some_and(is_assumption)) {
            check_bundle(look_up(&self.bundle_tags, tag, "operand bundle", pos)?, pos)?;
        }
        let callee =
            if special.is_some() { record.take().map(|_| None)? } else { Some(self.typed_value(&mut record)?) };

        let (base, mut last_node) = (self.ir.stack.len(), None);
        for index in 0..fixed {
            let ty = self.ir.module.types.signature(signature).map_or(Type::VOID, |signature| signature.1[index]);
            let argument = match ty {
                Type::METADATA => {
                    let node = self.absolute(record.take()?);
                    check_string_argument(self.metadata.string(u64::from(node) + 1), pos)?;
                    last_node = Some(u64::from(node));
                    self.ir.undef(ty)
                }
                _ => self.value(&mut record, ty)?,
            };
            self.ir.stack.push(argument);
        }
        while !record.rest.is_empty() {
            let argument = self.typed_value(&mut record)?;
            self.ir.stack.push(argument);
        }

        let list = self.attributes.list(attributes, pos)?;
        let params = self.param_attributes(list, signature_number, self.ir.stack.len() - base, pos)?;
        let range = list.result_range;
        if let Some(callee) = callee {
            let mut site = CallSite {
                signature,
                result: list.result,
                params: params.into_vec(),
                effects: Effects::Any,
                no_return: false,
            };
            let facts = match self.ir.body.values[callee].op {
                Op::Global(id) => list.facts | self.functions[id].facts,
                _ => list.facts,
            };
            site.learn(facts);
            let tail = if markers & MUST_TAIL != 0 { Flags::MUST_TAIL } else { Flags::empty() };
            let call = Some(self.ir.call(site, callee, base, flags | tail | facts.call_flags(), pos).1);
            self.ir.promise_range(call, range, pos);
            return Ok(call);
        }
        match special.map(|index| &mut self.values.constants[index]) {
            Some(Constant::Intrinsic(name, meaning)) => {
                let meaning =
                    *meaning.get_or_insert_with(|| self.ir.intrinsic_named(&String::from_utf8_lossy(name), pos));
                let register = last_node.filter(|_| names_register(name));
                let call =
                    self.ir.intrinsic_call(meaning, IntrinsicCall { result, base, params: &params, flags, pos })?;
                if let Some((call, node)) = call.zip(register) {
                    self.effect(Attachment::Register, node)?.apply(&mut self.ir.body, call);
                }
                self.ir.promise_range(call, range, pos);
                Ok(call)
            }
            Some(Constant::Asm { side_effect, template, constraints }) => {
                self.ir.spend(template.len() + constraints.len(), pos)?;
                let effects = (list.facts | Facts::of_asm(*side_effect, constraints)).effects();
                let [template, constraints] = [template, constraints]
                    .map(|text| Span::append(&mut self.ir.body.values.bytes, text.iter().copied()));
                let asm = self.ir.body.asms.push(InlineAsm { template, constraints, effects });
                Ok(Some(self.ir.emit_stacked(Op::Asm(asm), result, base, flags | list.facts.call_flags(), pos)))
            }
            _ => Err(malformed(pos, "a call has no callee")),
        }
    }
}

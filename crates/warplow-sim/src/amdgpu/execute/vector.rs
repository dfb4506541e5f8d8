//! The path of a vector ALU instruction: sources, their selections and modifiers, a function applied in each lane,
//! the output modifiers, and the write. The functions are in `integer` and `real`.

use warplow_amdgpu_isa::{Class, Extension, Flags, Format, Inst, Op, Operand, Row, Select, Traits, Type, Unused};

use super::number::{Mode, Number, Predicate, split};
use super::{Action, crosslane, integer, real};
use crate::amdgpu::Stop;
use crate::amdgpu::check::errata::{DPP_SHIFT, DPP_SUBTRACTION};
use crate::amdgpu::processor::Processor;
use crate::amdgpu::program::{Pipeline, Step};
use crate::amdgpu::wave::{MAX_LANES, Wave, lanes};
use crate::float::{self, Round};

/// What a lane's function sees. A tied destination is the last source.
pub(super) struct Lane {
    pub a: u64,
    pub b: u64,
    pub c: u64,
    /// On entry the lane's bit of the mask source; on exit its bit of the mask result.
    pub bit: bool,
    pub index: u32,
    /// The types in the mnemonic.
    pub to: Number,
    pub from: Number,
    pub mode: Mode,
    /// The rounding mode of `to`.
    pub round: Round,
    pub clamp: bool,
    /// The instruction's bits, for the operations that give them a meaning of their own.
    pub neg: u8,
    pub op_sel: u8,
    pub table: u8,
    predicate: Predicate,
}

impl Lane {
    /// The sources of a scalar instruction.
    pub fn alone([a, b, c]: [u64; 3], to: Number, from: Number, mode: Mode) -> Self {
        let (round, predicate) = (mode.round(to.format), Predicate::default());
        Lane {
            a,
            b,
            c,
            bit: false,
            index: 0,
            to,
            from,
            mode,
            round,
            clamp: false,
            neg: 0,
            op_sel: 0,
            table: 0,
            predicate,
        }
    }
}

pub(super) type Function = fn(&mut Lane) -> u64;
type Values = [u64; MAX_LANES];

pub(in crate::amdgpu) struct Operation {
    function: Function,
    to: Number,
    from: Number,
    predicate: Predicate,
    /// The function runs on each half.
    packed: bool,
    /// Its sources keep their denormals whatever the mode.
    exact_inputs: bool,
    /// Its result is one of its sources, which the mode of results does not flush.
    selects: bool,
    /// The destination's old value is the third source.
    reads_result: bool,
    writes_exec: bool,
}

/// What an instruction computed, before any of it is written.
struct Results {
    values: Values,
    mask: u64,
    /// The lanes that write.
    active: u64,
}

fn float_format(ty: Type) -> Option<float::Format> {
    match ty {
        Type::F16 | Type::V2f16 => Some(float::F16),
        Type::F32 | Type::V2f32 => Some(float::F32),
        Type::F64 => Some(float::F64),
        _ => None,
    }
}

fn is_pair(ty: Type) -> bool {
    matches!(ty, Type::V2b16 | Type::V2f16 | Type::V2bf16 | Type::V2f32)
}

/// The first bit and the width of an SDWA selection.
fn part(select: Select) -> (u32, Number) {
    let (first, bits) = [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][select as usize];
    (first, Number { bits, ..Number::B32 })
}

impl Operation {
    pub fn of(cpu: &Processor, row: &Row, inst: &Inst) -> Option<Self> {
        let name = row.op.name().strip_prefix("v_")?;
        let (stem, to, from) = split(name.trim_start_matches("pk_"));
        let (to, from) = (to.on(cpu), from.on(cpu));
        let (kind, condition) = stem.split_once('_').unwrap_or((stem, ""));
        let compares = matches!(kind, "cmp" | "cmpx");
        let function: Function = match condition {
            "class" if compares => real::class,
            _ if compares => |l| {
                l.bit = l.predicate.holds(l.from.compare(l.a, l.b));
                0
            },
            _ if to.is_float || from.is_float => real::function(stem, to, from)?,
            _ => integer::function(stem, from)?,
        };
        // Elsewhere op_sel is for 16-bit operands only.
        let writes_part = matches!(stem, "cvt_pk" | "cvt_sr") && to.is_float && to.bits == 8 || stem == "cvt_sr";
        let reads_byte = stem == "cvt" && from.is_float && from.bits == 8;
        let slots = [row.src[0], row.src[1], row.src[2], row.dst[0]];
        let stray = slots.iter().enumerate().any(|(bit, slot)| inst.op_sel >> bit & 1 == 1 && !slot.ty.is_16_bit());
        if stray && row.format != Format::Vop3p && !reads_byte && !(writes_part && inst.op_sel & 3 == 0)
            || row.dst[0].dwords > 2
        {
            return None;
        }
        Some(Operation {
            function,
            to,
            from,
            predicate: Predicate::parse(condition).unwrap_or_default(),
            packed: name.starts_with("pk_") && inst.op != Op::VPkMovB32,
            exact_inputs: matches!(stem, "cmp_class" | "cmpx_class" | "div_fmas" | "mov")
                || row.traits.contains(Traits::MIX),
            selects: real::selects(stem),
            reads_result: row.traits.contains(Traits::TIED) && !row.src[2].is_present() || writes_part,
            writes_exec: kind == "cmpx",
        })
    }

    pub fn execute(&self, cpu: &Processor, wave: &mut Wave, step: &Step) -> Result<(), Stop> {
        let results = self.compute(wave, step);
        // Both halves of a pair read before either writes.
        if let Some(partner) = &step.partner {
            let Action::Vector(operation) = &partner.action else { return Err(partner.unsupported()) };
            let results = operation.compute(wave, partner);
            operation.commit(cpu, wave, partner, &results);
        }
        self.commit(cpu, wave, step, &results);
        Ok(())
    }

    fn compute(&self, wave: &Wave, step: &Step) -> Results {
        let (inst, row, mode) = (&step.inst, step.row, Mode::of(wave));
        let mut sources = [[0; MAX_LANES]; 3];
        let mut active = wave.exec();
        let permuted = usize::from(matches!(step.erratum, Some(DPP_SUBTRACTION | DPP_SHIFT)));
        let mut mask_in =
            if matches!(inst.op, Op::VDivFmasF32 | Op::VDivFmasF64) { wave.mask(Operand::VCC) } else { 0 };
        for (index, values) in sources.iter_mut().enumerate() {
            let values = &mut values[..wave.size()];
            let ty = match row.src[index].class {
                Class::Mask => {
                    mask_in = wave.mask(inst.src[index]);
                    continue;
                }
                Class::Absent if index == 2 && self.reads_result => {
                    read(wave, inst.dst[0], row.dst[0].dwords, values);
                    take_half(row.dst[0].ty, inst.op_sel & Inst::DST_HIGH != 0, values);
                    row.dst[0].ty
                }
                Class::Absent => continue,
                _ => {
                    fetch(wave, step, index, values);
                    if index == permuted && inst.extension.is_dpp() {
                        active = crosslane::permute_dpp(inst, active, values);
                    }
                    modify(step, mode, index, values);
                    row.src[index].ty
                }
            };
            if let Some(format) = float_format(ty).filter(|format| mode.flushes_inputs(*format) && !self.exact_inputs) {
                let bits = format.bits();
                for value in values {
                    let halves = || format.flush(*value & ((1 << bits) - 1)) | format.flush(*value >> bits) << bits;
                    *value = if is_pair(ty) { halves() } else { format.flush(*value) };
                }
            }
        }

        let mut lane = Lane {
            clamp: inst.flags.contains(Flags::CLAMP),
            neg: inst.neg,
            op_sel: inst.op_sel,
            table: inst.imm as u8,
            predicate: self.predicate,
            ..Lane::alone([0; 3], self.to, self.from, mode)
        };
        let is_adjusted =
            |format| lane.clamp || inst.omod != 0 || mode.flushes_results(format) || mode.saturates_small_floats();
        let output = float_format(row.dst[0].ty)
            .filter(|format| self.to.is_float && (self.packed || !is_pair(row.dst[0].ty)) && is_adjusted(*format));
        let mut results = Results { values: [0; MAX_LANES], mask: 0, active };
        for index in lanes(active) {
            lane.index = index as u32;
            let mut apply = |[a, b, c]: [u64; 3]| {
                (lane.a, lane.b, lane.c, lane.bit) = (a, b, c, mask_in >> index & 1 == 1);
                let value = (self.function)(&mut lane);
                output.map_or(value, |format| real::finish(&lane, format, inst.omod, self.selects, value))
            };
            let inputs = [sources[0][index], sources[1][index], sources[2][index]];
            results.values[index] = if self.packed {
                let half = self.from;
                let [low, high] =
                    [0, 1].map(|which| apply(inputs.map(|input| half.element(input, which))) & half.mask());
                low | high << half.bits
            } else {
                apply(inputs)
            };
            results.mask |= u64::from(lane.bit) << index;
        }
        results
    }

    fn commit(&self, cpu: &Processor, wave: &mut Wave, step: &Step, results: &Results) {
        let (inst, row) = (&step.inst, step.row);
        for (slot, register) in row.dst.iter().zip(inst.dst) {
            if slot.class == Class::Mask {
                wave.set_mask(register, results.mask);
            }
        }
        if self.writes_exec {
            wave.set_exec(results.mask);
        }
        if !inst.dst[0].is_vector() {
            return;
        }
        // Where the value goes, how wide it is, and what becomes of the other bits.
        let (first, width, unused) = match inst.extension {
            Extension::Sdwa { dst, unused, .. } if dst != Select::Dword => (part(dst).0, part(dst).1, unused),
            _ if !row.dst[0].ty.is_16_bit() => (0, Number::B32, Unused::Pad),
            _ => {
                // gfx9 clears the high half, except in the instructions that can choose a half.
                let keeps = !cpu.is_cdna() || row.op_sel != 0;
                let high = inst.op_sel & Inst::DST_HIGH != 0 || inst.op == Op::VFmaMixhiF16;
                (16 * u32::from(high), part(Select::Word0).1, if keeps { Unused::Preserve } else { Unused::Pad })
            }
        };
        let kept = if unused == Unused::Preserve { !(width.mask() << first) as u32 } else { 0 };
        let width = Number { signed: unused == Unused::Sext, ..width };
        let position = wave.position(inst.dst[0]);
        for dword in 0..usize::from(row.dst[0].dwords) {
            let register = &mut wave.vectors[position + dword];
            for lane in lanes(results.active) {
                register[lane] =
                    register[lane] & kept | (width.value(results.values[lane] >> (32 * dword)) as u32) << first;
            }
        }
    }
}

#[inline]
fn read(wave: &Wave, register: Operand, dwords: u8, values: &mut [u64]) {
    values.iter_mut().zip(wave.vector(register)).for_each(|(value, low)| *value = (*low).into());
    if dwords > 1 {
        values.iter_mut().zip(wave.vector(register.plus(1))).for_each(|(value, high)| *value |= u64::from(*high) << 32);
    }
}

#[inline]
fn fetch(wave: &Wave, step: &Step, index: usize, values: &mut [u64]) {
    let (operand, mut slot) = (step.inst.src[index], step.row.src[index]);
    if operand.is_vector() {
        return read(wave, operand, slot.dwords, values);
    }
    if step.has(Traits::MIX) && step.inst.op_sel_hi >> index & 1 == 0 {
        slot.ty = Type::F32;
    }
    values.fill(wave.scalar(operand, slot, step.inst.literal));
}

#[inline]
fn take_half(ty: Type, high: bool, values: &mut [u64]) {
    if ty.is_16_bit() {
        values.iter_mut().for_each(|value| *value = *value >> (16 * u32::from(high)) & 0xffff);
    }
}

/// Applies a source's selections, then its `abs` and `neg`.
#[inline]
fn modify(step: &Step, mode: Mode, index: usize, values: &mut [u64]) {
    let (inst, ty) = (&step.inst, step.row.src[index].ty);
    let has = |mask: u8| mask >> index & 1 == 1;
    let mut each = |change: &dyn Fn(u64) -> u64| values.iter_mut().for_each(|value| *value = change(*value));
    let mut sign = 1u64 << if ty.is_16_bit() { 15 } else { 32 * u32::from(step.row.src[index].dwords) - 1 };
    if let Extension::Sdwa { src, .. } = inst.extension {
        let (first, width) = part(src[index % 2]);
        let width = Number { signed: has(inst.sext), ..width };
        each(&|value| (width.value(value >> first) as u32).into());
    }
    if step.has(Traits::MIX) {
        // Each source becomes an f32.
        let flush =
            |format: float::Format, value| if mode.flushes_inputs(format) { format.flush(value) } else { value };
        let half = |value: u64| flush(float::F16, value >> (16 * u32::from(has(inst.op_sel))) & 0xffff);
        let widen = |value| float::F16.convert(half(value), float::F32, Round::NearestEven);
        each(&|value| if has(inst.op_sel_hi) { widen(value) } else { flush(float::F32, value) });
        sign = 1 << 31;
    } else if step.row.format == Format::Vop3p && is_pair(ty) {
        let half = Number { bits: if ty == Type::V2f32 { 32 } else { 16 }, ..Number::B32 };
        let selects = if has(step.row.op_sel) { [has(inst.op_sel), has(inst.op_sel_hi)] } else { [false, true] };
        let signs = (u64::from(has(inst.neg)) | u64::from(has(inst.neg_hi)) << half.bits) << (half.bits - 1);
        return each(&|value| {
            (half.element(value, selects[0].into()) | half.element(value, selects[1].into()) << half.bits) ^ signs
        });
    } else if step.unit == Pipeline::Dot && ty == Type::B32 {
        // Here `neg` says that the elements are signed.
        return;
    } else {
        take_half(ty, has(inst.op_sel), values);
    }
    // What is left with `neg_hi` is a dot product's addend, of which it takes the absolute value.
    if has(inst.abs | inst.neg_hi | inst.neg) {
        let (cleared, flipped) = (sign * u64::from(has(inst.abs | inst.neg_hi)), sign * u64::from(has(inst.neg)));
        values.iter_mut().for_each(|value| *value = *value & !cleared ^ flipped);
    }
}

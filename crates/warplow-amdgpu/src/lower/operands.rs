//! Builds a real instruction, and copies each operand that its position cannot take as it is.

use super::opcodes::{Suffix, Suffixes, commuted, storing_upper_half};
use super::{Lowerer, Value, Word, Words, words_of};
use crate::code::{Bank, Instr, Kind, Temp, VReg, is_long_shift, with_constant};
use crate::hooks::SIGN_EXTENDS;
use crate::intrinsics::FORMAT_SHIFT;
use crate::processor::{Config, Errata};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{
    Class, Extension, Flags, Format, Immediate, Implicit, Inst, Isa, Op, Operand, Pipeline, Row, Select, Slot, Traits,
    Type, Unused,
};
use warplow_codegen::{MachineInst, Vt};

/// A copy is used again for this many instructions a word. Keeping it longer costs more in registers than it saves.
const RECENT_INSTRS: usize = 96;

/// The words of one source position, and the modifiers that it takes.
#[derive(Clone, Default)]
struct Source {
    words: Words,
    neg: bool,
    abs: bool,
    upper: bool,
}

impl Source {
    fn is_modified(&self) -> bool {
        self.neg || self.abs || self.upper
    }
}

/// The scalar values that a vector instruction reads, of which it can have only one or two.
#[derive(Default)]
struct ConstantBus<'a> {
    read: [&'a [Word]; 4],
    len: usize,
}

impl<'a> ConstantBus<'a> {
    fn take(&mut self, words: &'a [Word], room: usize) -> bool {
        let is_new = !self.read[..self.len].contains(&words);
        if is_new && self.len < room {
            self.read[self.len] = words;
            self.len += 1;
            return true;
        }
        !is_new
    }
}

impl Lowerer<'_> {
    pub(super) fn is_vector(&self, word: Word) -> bool {
        matches!(word, Word::VReg(vreg) if self.code.vregs[vreg].bank != Bank::Scalar)
    }

    /// Only a value that is the same in all lanes may be copied to a scalar register.
    fn copy(&mut self, to: VReg, from: Word) {
        let mut instr = Instr::new(Kind::Copy, Op::VMovB32).writing(to.into());
        match from {
            Word::Undefined => instr.kind = Kind::Marker,
            // No instruction writes a literal to an accumulation register.
            Word::Constant(bits)
                if self.code.vregs[to].bank == Bank::Accumulator
                    && Operand::inline(Type::B32, bits.into()).is_none() =>
            {
                instr.src[0] = self.tuple(&[from], Bank::Vector)
            }
            Word::Constant(bits) => instr.inst = with_constant(instr.inst, 0, bits),
            Word::Reserved(register) => instr.inst.src[0] = register,
            Word::VReg(vreg) => instr.src[0] = vreg.into(),
        }
        self.push(instr);
    }

    pub(super) fn copy_into(&mut self, to: Temp, words: &[Word]) -> Temp {
        to.vregs().zip(words).for_each(|(vreg, &word)| self.copy(vreg, word));
        to
    }

    /// The words as they lie, if that is in a row, in this bank and suitably aligned.
    fn in_place(&self, words: &[Word], bank: Bank) -> Option<Temp> {
        let Word::VReg(first) = words[0] else { return None };
        let (data, temp) = (&self.code.vregs[first], Temp { first: first.as_u32(), len: words.len() as u8 });
        let position = temp.first - data.tuple.first;
        let align = words.len().min(if bank == Bank::Scalar { 4 } else { 2 }) as u32;
        let fits =
            data.bank == bank && position + u32::from(temp.len) <= data.tuple.len.into() && position & (align - 1) == 0;
        (fits && temp.vregs().map(Word::VReg).eq(words.iter().copied())).then_some(temp)
    }

    /// The words in consecutive registers of a bank.
    #[inline]
    pub(super) fn tuple(&mut self, words: &[Word], bank: Bank) -> Temp {
        match *words {
            [Word::VReg(vreg)] if self.code.vregs[vreg].bank == bank => vreg.into(),
            _ => self.any_tuple(words, bank),
        }
    }

    fn any_tuple(&mut self, words: &[Word], bank: Bank) -> Temp {
        if let Some(temp) = self.in_place(words, bank) {
            return temp;
        }
        if let Some(temp) = (bank == Bank::Scalar).then(|| self.invariant_tuple(words)).flatten() {
            return temp;
        }
        let (key, now) = ((bank, Words::from_slice(words)), self.code.instrs.len());
        if let Some((temp, used)) =
            self.recent.get_mut(&key).filter(|(_, used)| now - used < RECENT_INSTRS * words.len())
        {
            *used = now;
            return *temp;
        }
        let temp = self.code.temp(bank, words.len());
        self.recent.insert(key, (temp, now));
        self.copy_into(temp, words)
    }

    /// The words of a value with its modifiers applied.
    #[inline]
    pub(super) fn plain(&mut self, value: &Value) -> Words {
        if value.is_modified() { self.apply_modifiers(value) } else { value.to_words() }
    }

    fn apply_modifiers(&mut self, value: &Value) -> Words {
        let mut words = value.to_words();
        if value.upper {
            let whole = words[0];
            words[0] = match self.shifted.get(&whole) {
                Some(&shifted) => shifted,
                None => self.compute(Op::VLshrrevB32, &[Value::number(16), Value::of(&[whole])])[0],
            };
            self.shifted.insert(whole, words[0]);
        }
        if let Some(last) = words.last_mut().filter(|_| value.neg || value.abs) {
            let (op, mask) = match (value.abs, value.neg) {
                (true, true) => (Op::VOrB32, value.sign),
                (true, false) => (Op::VAndB32, !value.sign),
                _ => (Op::VXorB32, value.sign),
            };
            *last = self.compute(op, &[Value::number(mask), Value::of(&[*last])])[0];
        }
        words
    }

    /// An instruction that has no suffixes and orders no memory.
    pub(super) fn compute(&mut self, op: Op, operands: &[Value]) -> Words {
        self.build(op, Suffixes::default(), operands, false)
            .map_or_else(|| [Word::Undefined; 4].into(), |instr| self.issue(instr))
    }

    pub(super) fn real(&mut self, op: Op, suffixes: Suffixes, operands: &[Value], inst: &MachineInst) -> Words {
        let gives_flag = inst.results == 2 && self.machine.types[inst.first_result.index() + 1] == Vt::I1;
        let is_access = self.dag[inst.node].op.accesses_memory()
            && self.isa.row(op).is_some_and(|row| row.imm == Immediate::Offset);
        match self.build(op, suffixes, operands, gives_flag) {
            Some(instr) if is_access => self.access(instr),
            Some(instr) if suffixes.contains(Suffix::Policy) => self.buffer_access(instr, operands),
            Some(instr) if suffixes.contains(Suffix::ToLds) => self.load_into_lds(instr, operands),
            Some(instr) => self.issue(instr),
            None => [Word::Undefined; 4].into(),
        }
    }

    /// Adds an instruction, and gives the words of its results.
    #[inline]
    pub(super) fn issue(&mut self, instr: Instr) -> Words {
        self.push(instr);
        let mut words = words_of(instr.dst[0]);
        instr.dst[1].vregs().for_each(|vreg| words.push(Word::VReg(vreg)));
        words
    }

    /// Takes from `operands` what fills a position of this type.
    #[inline(never)]
    fn gather(&mut self, source: &mut Source, operands: &mut &[Value], row: &Row, index: usize, slot: Slot) {
        let is_address = row.format.is_vector_memory() && index == Inst::ADDRESS;
        while source.words.len() < slot.dwords.into() {
            let Some(value @ &Value { neg, abs, upper, .. }) = take_operand(operands) else { break };
            if !value.is_modified() {
                value.words().iter().for_each(|&word| source.words.push(word));
            } else if value.len == slot.dwords
                && (!upper || (self.is_vector(value.words[0]) && takes_upper_half(row, index, slot.ty)))
                && (!(neg || abs) || takes_modifiers(row, index, slot.ty, value))
            {
                return *source = Source { words: value.to_words(), neg, abs, upper };
            } else {
                source.words.extend_from_slice(&self.apply_modifiers(value));
            }
            // A structured buffer's address is an index and an offset, which is more than its row says.
            if value.len == 0 || is_address {
                return;
            }
        }
        source.words.truncate(slot.dwords.into());
    }

    /// These two forms of a fused multiply-add take a literal even without wide literals, and are shorter.
    fn with_literal_form(&self, sources: &mut [Source; 4]) -> Option<Op> {
        let is_literal = |source: &Source| matches!(source.words[..], [Word::Constant(bits)] if Operand::inline(Type::F32, bits.into()).is_none());
        let kinds = [0, 1, 2].map(|index| (is_literal(&sources[index]), self.is_vector(sources[index].words[0])));
        match kinds {
            _ if sources.iter().any(Source::is_modified) => None,
            [(_, true), (_, true), (true, _)] => Some(Op::VFmaakF32),
            [(_, true), (true, _), (_, true)] => Some(Op::VFmamkF32),
            [(true, _), (_, true), (_, true)] => {
                sources.swap(0, 1);
                Some(Op::VFmamkF32)
            }
            _ => None,
        }
    }

    fn build(&mut self, op: Op, suffixes: Suffixes, all: &[Value], gives_flag: bool) -> Option<Instr> {
        let Some(mut row) = self.isa.row(op) else {
            self.fail(format!("the processor has no instruction `{}`", op.name()));
            return None;
        };
        let mut operands = all;
        let mut instr = Instr { inst: row.inst(&[], &[]), ..Instr::new(Kind::Machine, op) };
        let is_mixed = suffixes.contains(Suffix::Mix);
        let mut initial = suffixes.ties(row).then(|| {
            let mut initial = Source::default();
            self.gather(&mut initial, &mut operands, row, Inst::OFFSET, row.dst[0]);
            initial.words
        });
        let mut sources: [Source; 4] = Default::default();
        for (index, source) in sources.iter_mut().enumerate() {
            let slot = row.src[index];
            if slot.dwords == 0 {
                continue;
            }
            // Mostly one value fills a position as it is.
            if let [value, rest @ ..] = operands
                && value.len == slot.dwords
                && !value.is_modified()
            {
                (source.words, operands) = (value.to_words(), rest);
                continue;
            }
            let is_float = is_mixed && index < 3 && all[all.len() - 3 + index].words[0] == Word::Constant(0);
            self.gather(
                source,
                &mut operands,
                row,
                index,
                Slot { ty: if is_float { Type::F32 } else { slot.ty }, ..slot },
            );
        }
        let variant = match op {
            Op::VFmaF32 => self.with_literal_form(&mut sources),
            _ => storing_upper_half(op).filter(|_| std::mem::take(&mut sources[Inst::DATA].upper)),
        };
        if let Some(variant) = variant.and_then(|op| self.isa.row(op)) {
            (row, instr.inst.op) = (variant, variant.op);
        }
        // The short encoding has a vector register second.
        let is_backwards = |_: &Op| self.is_vector(sources[0].words[0]) && !self.is_vector(sources[1].words[0]);
        if let Some(swapped) = commuted(op)
            .filter(|op| is_backwards(op) && !suffixes.contains(Suffix::Select))
            .and_then(|op| self.isa.row(op))
        {
            (row, instr.inst.op) = (swapped, swapped.op);
            sources.swap(0, 1);
        }
        if self.take_immediates(&mut instr.inst, row, suffixes, operands).is_none() {
            self.fail(format!("an immediate of `{}` is missing or is not a constant", op.name()));
            return None;
        }
        select_upper_halves(&mut instr.inst, row, &sources);
        // Then every active lane is written.
        if matches!(instr.inst.extension, Extension::Dpp { row_mask: 15, bank_mask: 15, .. })
            && instr.inst.flags.contains(Flags::BOUND_CTRL)
        {
            initial = None;
        }

        let is_matrix = matches!(row.pipeline, Pipeline::Matrix { .. });
        if is_matrix {
            initial = product_operands(&instr.inst, row, &mut sources, initial);
        }
        // An instruction has one tied operand, so the two registers that are exchanged are a pair.
        if row.traits.contains(Traits::SWAP) {
            initial.iter_mut().for_each(|words| words.append(&mut sources[0].words));
        }
        // A buffer atomic returns the old value over its data, which may be the wider.
        if row.format == Format::Mubuf && row.traits.contains(Traits::ATOMIC) {
            initial = Some(std::mem::take(&mut sources[Inst::DATA].words));
            instr.inst.flags |= Flags::GLC;
        }
        self.place_sources(&mut instr, row, &sources);
        for (index, slot) in row.dst.iter().enumerate() {
            match slot.class {
                Class::Absent => {}
                Class::Mask if index == 1 && !gives_flag => instr.inst.dst[1] = Operand::VCC,
                Class::Mask | Class::Sgpr | Class::Scalar => {
                    instr.dst[index] = self.code.temp(Bank::Scalar, slot.dwords.into())
                }
                _ => instr.dst[index] = self.code.temp(Bank::Vector, slot.dwords.into()),
            }
        }
        if let Some(initial) = initial {
            if initial.len() > instr.dst[0].len.into() {
                instr.dst[0] = self.code.temp(Bank::Vector, initial.len());
            }
            self.copy_into(instr.dst[0], &initial);
            instr.tied = true;
        }
        instr.writes_early = is_matrix || self.must_spare_sources(&instr, row);
        if row.format == Format::Mubuf {
            instr.inst.flags |= Flags::OFFEN;
            instr.inst.flags.set(Flags::IDXEN, sources[Inst::ADDRESS].words.len() == 2);
        }
        Some(instr)
    }

    /// The instruction's own immediate, and then those of each suffix.
    #[inline]
    fn take_immediates(&self, inst: &mut Inst, row: &Row, suffixes: Suffixes, mut operands: &[Value]) -> Option<()> {
        let mut next =
            || if let Word::Constant(bits) = take_operand(&mut operands)?.words[0] { Some(bits) } else { None };
        inst.imm = match row.imm {
            Immediate::None | Immediate::Optional => 0,
            Immediate::Offset => next()? as i32,
            _ => next()? as i32 & 0xffff,
        };
        for suffix in suffixes.iter() {
            let mut numbers = [0; 4];
            for number in &mut numbers[..suffix.operands()] {
                *number = next()?;
            }
            apply_suffix(inst, row, suffix, self.config, numbers);
        }
        Some(())
    }

    /// Whether hardware may read a source after it has written part of the result.
    fn must_spare_sources(&self, instr: &Instr, row: &Row) -> bool {
        match row.op {
            Op::VMadU64U32 | Op::VMadI64I32 => self.config.has(Errata::MULTIPLY_ADD_OVERLAP),
            // The amount may have to move to the result's registers first.
            op if is_long_shift(op) => {
                self.config.has(Errata::SHIFT_AMOUNT_IN_LAST_REGISTER)
                    && instr.src[0].is_present()
                    && self.code.bank(instr.src[0]) == Bank::Vector
            }
            // The first half of the wave would write part of a mask before the second had read its scalars.
            _ if self.config.has_two_passes() && row.dst.iter().any(|slot| slot.class == Class::Mask) => {
                let is_scalar = |temp: &Temp| temp.is_present() && self.code.bank(*temp) == Bank::Scalar;
                let writes_mask = instr.dst.iter().any(is_scalar);
                writes_mask
                    && instr.src.iter().zip(row.src).any(|(temp, slot)| slot.class != Class::Mask && is_scalar(temp))
            }
            // It converts in several passes.
            Op::VCvtScalef32SrPkFp4F32 | Op::VCvtScalef32SrPkFp4F16 | Op::VCvtScalef32SrPkFp4Bf16 => true,
            _ if row.format == Format::Vop3 => row.dst[0].dwords > 2,
            // A load of several words can be replayed when some have arrived.
            _ => row.format == Format::Smem && instr.dst[0].len > 1 && self.config.replays(),
        }
    }

    /// How many scalar values the positions that could also take a vector register may have.
    fn bus_room(&self, inst: &Inst, row: &Row) -> usize {
        let reads_vcc = row.reads.contains(Implicit::VCC);
        let claimed = row.src.iter().filter(|slot| matches!(slot.class, Class::Mask | Class::Scalar)).count()
            + usize::from(reads_vcc);
        if inst.extension.is_dpp() { 0 } else { self.isa.constant_bus(row.op).saturating_sub(claimed) }
    }

    fn place_sources(&mut self, instr: &mut Instr, row: &Row, sources: &[Source; 4]) {
        let mut bus = ConstantBus::default();
        for (index, source) in sources.iter().enumerate() {
            let slot = &row.src[index];
            if !slot.is_present() {
                continue;
            }
            if source.neg || source.abs {
                instr.inst.neg |= u8::from(source.neg) << index;
                instr.inst.abs |= u8::from(source.abs) << index;
                // On a source that is not a pair, such as a dot product's addend, this bit would mean `abs`.
                instr.inst.neg_hi |= u8::from(source.neg && row.format == Format::Vop3p && is_pair(slot.ty)) << index;
            }
            let wants_scalar = matches!(slot.class, Class::Sgpr | Class::Scalar | Class::Mask);
            match source.words[..] {
                [Word::VReg(vreg)]
                    if self.code.vregs[vreg].bank == if wants_scalar { Bank::Scalar } else { Bank::Vector } =>
                {
                    instr.src[index] = vreg.into()
                }
                _ => self.place_source(instr, row, sources, index, &mut bus),
            }
        }
    }

    /// One that is not simply a register of the right bank.
    #[inline(never)]
    fn place_source<'s>(
        &mut self,
        instr: &mut Instr,
        row: &Row,
        sources: &'s [Source; 4],
        index: usize,
        bus: &mut ConstantBus<'s>,
    ) {
        let (mut words, mut slot) = (&sources[index].words[..], row.src[index]);
        // A packed float instruction can take one word for both halves.
        if slot.ty == Type::V2f32 && row.format == Format::Vop3p && words[0] == words[1] {
            (words, slot) = (&words[..1], Slot { ty: Type::F32, dwords: 1, ..slot });
            instr.inst.op_sel_hi &= !(1 << index);
        }
        match *words {
            [] => return instr.inst.src[index] = if slot.class == Class::Mask { Operand::VCC } else { Operand::NONE },
            [Word::Constant(0)] if row.format == Format::Mubuf && slot.class == Class::Sgpr => {
                return instr.inst.src[index] = Operand::NULL;
            }
            [Word::VReg(_), ..] => {}
            _ => {
                let has_bus =
                    |inst: &Inst| self.takes_literal(row, sources, index) && bus.take(words, self.bus_room(inst, row));
                if place_constant(&mut instr.inst, row, index, slot, words, has_bus) {
                    return;
                }
            }
        }
        let has_vector = || words.iter().any(|&word| self.is_vector(word));
        let bank = match slot.class {
            Class::Sgpr | Class::Scalar | Class::Mask => Bank::Scalar,
            Class::Any if !has_vector() && bus.take(words, self.bus_room(&instr.inst, row)) => Bank::Scalar,
            _ => Bank::Vector,
        };
        match words[0] {
            Word::Reserved(register) if bank == Bank::Scalar => instr.inst.src[index] = register,
            _ => instr.src[index] = self.tuple(words, bank),
        }
    }

    /// Without wide literals, only the first source of a 32-bit vector encoding can be one.
    fn takes_literal(&self, row: &Row, sources: &[Source; 4], index: usize) -> bool {
        let is_short = || {
            matches!(row.format, Format::Vop1 | Format::Vop2)
                && !sources.iter().any(Source::is_modified)
                && sources[1].words.iter().all(|&word| self.is_vector(word))
                && !row.src[2].is_present()
        };
        row.src[index].class == Class::Any && (self.isa.has_wide_literals() || (index == 0 && is_short()))
    }

    /// 1 where a flag is set, else 0. Unlike a mask, this keeps what inactive lanes had.
    pub(super) fn flag_as_word(&mut self, flag: Value) -> Value {
        match flag.words[0] {
            Word::VReg(_) => Value::of(&self.compute(Op::VCndmaskB32, &[Value::number(0), Value::number(1), flag])),
            Word::Constant(bits) => Value::number(bits & 1),
            _ => Value::of(&[Word::Undefined]),
        }
    }

    pub(super) fn nonzero(&mut self, word: Value) -> Value {
        Value::of(&self.compute(Op::VCmpNeU32, &[Value::number(0), word]))
    }
}

/// The next one that is not glue.
#[inline]
fn take_operand<'v>(operands: &mut &'v [Value]) -> Option<&'v Value> {
    std::iter::from_fn(|| operands.split_off_first()).find(|value| !value.is_glue)
}

/// Makes an inline constant or the literal of a source, if it can be one. `has_bus` claims the constant bus for the
/// literal of a vector instruction.
#[inline]
fn place_constant(
    inst: &mut Inst,
    row: &Row,
    index: usize,
    slot: Slot,
    words: &[Word],
    has_bus: impl FnOnce(&Inst) -> bool,
) -> bool {
    let takes_constant = matches!(slot.class, Class::Scalar | Class::Any | Class::Accumulator | Class::Literal);
    // The manuals do not say in which format a mixed instruction reads a constant.
    let is_unclear = row.traits.contains(Traits::MIX) && words != [Word::Constant(0)];
    // A 16-bit constant has no upper half.
    let is_upper = slot.ty.is_16_bit() && inst.op_sel >> index & 1 == 1;
    if !takes_constant || inst.extension.is_dpp() || is_unclear || is_upper {
        return false;
    }
    let Some(bits) = constant(words, slot) else { return false };
    let inline = Operand::inline(slot.ty, bits).filter(|_| slot.class != Class::Literal);
    if let Some(inline) = inline {
        // Each dot product and conversion has its own way to make a pair of an inline constant.
        let is_ambiguous =
            is_pair(slot.ty) && bits != 0 && (row.pipeline == Pipeline::Dot || row.format == Format::Vop3);
        if !is_ambiguous {
            inst.src[index] = inline;
        }
        return !is_ambiguous;
    }
    // A literal is the upper word of a double.
    let is_short_double = slot.ty == Type::F64 && bits as u32 == 0;
    let bits = if is_short_double { bits >> 32 } else { bits };
    let fits = (slot.dwords == 1 || is_short_double)
        && (!inst.has_literal() || u64::from(inst.literal) == bits)
        && (row.format.is_scalar_alu() || slot.class == Class::Literal || (inst.extension.is_none() && has_bus(inst)));
    if fits {
        (inst.src[index], inst.literal) = (Operand::LITERAL, bits as u32);
    }
    fits
}

/// Cuts a product's factors to their formats, and gives the accumulator unless it is zero. That is tied to the result,
/// which may not partly overlap it.
fn product_operands(inst: &Inst, row: &Row, sources: &mut [Source; 4], tied: Option<Words>) -> Option<Words> {
    for (side, factor) in sources[..2].iter_mut().enumerate() {
        factor.words.truncate(row.src_dwords(inst, side).into());
    }
    let is_zero = |words: &Words| words.iter().all(|&word| word == Word::Constant(0));
    match tied {
        Some(_) if row.src[2].class == Class::Accumulator => Some(std::mem::take(&mut sources[2].words)),
        Some(words) => Some(words).filter(|words| !(row.is_scaled() && is_zero(words))),
        None => (!is_zero(&sources[2].words)).then(|| std::mem::take(&mut sources[2].words)),
    }
}

fn is_pair(ty: Type) -> bool {
    matches!(ty, Type::V2b16 | Type::V2f16 | Type::V2bf16 | Type::V2f32)
}

/// Whether a position has modifiers, and they change the very bits that the value's are meant to.
fn takes_modifiers(row: &Row, index: usize, ty: Type, value: &Value) -> bool {
    // Instructions that write a carry have no room for `abs`, and packed ones have none at all.
    let has_abs = !row.dst[1].is_present() && row.format != Format::Vop3p;
    let sign = match ty {
        _ if row.neg >> index & 1 == 0 || (value.abs && !has_abs) => return false,
        Type::F16 => 0x8000,
        Type::V2f16 if row.format == Format::Vop3p => 0x8000_8000,
        Type::F32 | Type::F64 => 0x8000_0000,
        _ if row.op == Op::VCndmaskB32 => 0x8000_0000,
        _ => return false,
    };
    value.sign == sign
}

fn takes_upper_half(row: &Row, index: usize, ty: Type) -> bool {
    let is_stored = index == Inst::DATA && storing_upper_half(row.op).is_some();
    let has_selector = row.op_sel >> index & 1 != 0 || (row.traits.contains(Traits::SDWA) && index < 2);
    is_stored || (ty == Type::F16 && has_selector)
}

fn select_upper_halves(inst: &mut Inst, row: &Row, sources: &[Source; 4]) {
    let upper = (0..3).fold(0, |set, index| set | u8::from(sources[index].upper) << index);
    if upper & !row.op_sel == 0 {
        inst.op_sel |= upper;
    } else {
        let src = [0, 1].map(|index| if sources[index].upper { Select::Word1 } else { Select::Dword });
        let unused = if row.format == Format::Vopc { Unused::Preserve } else { Unused::Pad };
        inst.extension = Extension::Sdwa { dst: Select::Dword, unused, src };
    }
}

/// The bits of a source that is all constants. A wide accumulator repeats one.
fn constant(words: &[Word], slot: Slot) -> Option<u64> {
    let bits = words.iter().take(2).rev().try_fold(0u64, |bits, word| match *word {
        Word::Constant(word) => Some(bits << 32 | u64::from(word)),
        Word::Undefined => Some(bits << 32),
        _ => None,
    })?;
    match slot.ty {
        ty if ty.is_16_bit() => Some(bits & 0xffff),
        ty if words.len() > 1 && !ty.is_64_bit() => (bits == 0).then_some(0),
        _ => Some(bits),
    }
}

fn apply_suffix(inst: &mut Inst, row: &Row, suffix: Suffix, config: &Config, numbers: [u32; 4]) {
    let [first, second, third, fourth] = numbers;
    let [bit, second_bit, third_bit, _] = numbers.map(|number| number as u8 & 1);
    match suffix {
        Suffix::Keep => {}
        Suffix::Signs => inst.neg |= bit | second_bit << 1,
        Suffix::Mix => inst.op_sel_hi = bit | second_bit << 1 | third_bit << 2,
        Suffix::Negate => (inst.neg, inst.neg_hi) = (first as u8, first as u8),
        Suffix::Clamp => inst.flags.set(Flags::CLAMP, bit != 0),
        Suffix::Dpp => {
            inst.extension =
                Extension::Dpp { control: first as u16, row_mask: second as u8 & 15, bank_mask: third as u8 & 15 };
            inst.flags.set(Flags::BOUND_CTRL, fourth != 0);
        }
        Suffix::Dpp8 => inst.extension = Extension::Dpp8([0, 8, 16].map(|shift| (first >> shift) as u8)),
        Suffix::Permute if row.traits.contains(Traits::SWAP) => {
            inst.flags.set(Flags::FETCH_INACTIVE, bit != 0);
            inst.flags.set(Flags::BOUND_CTRL, second_bit != 0);
        }
        Suffix::Permute => inst.op_sel = bit | second_bit << 1,
        Suffix::Half if row.op_sel & Inst::DST_HIGH == 0 => {
            let dst = [Select::Word0, Select::Word1][usize::from(bit)];
            inst.extension = Extension::Sdwa { dst, unused: Unused::Preserve, src: [Select::Dword; 2] };
        }
        Suffix::Select => {
            let src = [first, second].map(|part| Select::ALL[(part & !SIGN_EXTENDS) as usize]);
            let unused = if row.format == Format::Vopc { Unused::Preserve } else { Unused::Pad };
            inst.extension = Extension::Sdwa { dst: Select::Dword, unused, src };
            inst.sext = u8::from(first & SIGN_EXTENDS != 0) | u8::from(second & SIGN_EXTENDS != 0) << 1;
        }
        Suffix::Halves => {
            let bits = |half: u32| (0..3).fold(0, |set, index| set | (numbers[index] >> half & 1) << index) as u8;
            (inst.op_sel, inst.op_sel_hi) = (bits(0) & row.op_sel, bits(1) & row.op_sel);
        }
        Suffix::Half => inst.op_sel |= bit * Inst::DST_HIGH,
        Suffix::FromHalf => inst.op_sel |= bit,
        Suffix::FromByte => inst.op_sel |= first as u8 & 3,
        Suffix::ToByte => inst.op_sel |= (first as u8 & 3) << 2,
        Suffix::Scaled => {
            inst.extension = Extension::Scaled { cbsz: first as u8, blgp: second as u8, accumulator: Operand::ZERO };
            [inst.op_sel, inst.op_sel_hi] = [0, 1].map(|place| (third >> place & 1 | (fourth >> place & 1) << 1) as u8);
        }
        Suffix::Upper => inst.op_sel = bit << 2,
        Suffix::Part if first == 0 && !config.has(Errata::FP8_CONVERSION) => {}
        // The bits of a byte's number lie the other way round.
        Suffix::Part if row.op_sel == 3 => inst.op_sel = bit << 1 | (first >> 1 & 1) as u8,
        Suffix::Part if !row.traits.contains(Traits::SDWA) => inst.op_sel = bit,
        Suffix::Part => {
            let is_word = matches!(inst.op, Op::VCvtPkF32Fp8 | Op::VCvtPkF32Bf8);
            let part = Select::ALL[if is_word { 4 + usize::from(bit) } else { first as usize & 3 }];
            inst.extension = Extension::Sdwa { dst: Select::Dword, unused: Unused::Pad, src: [part, Select::Dword] };
        }
        Suffix::Broadcast => {
            let [cbsz, abid, blgp, _] = numbers.map(|control| control as u8);
            inst.extension =
                if cbsz | abid | blgp == 0 { Extension::None } else { Extension::Broadcast { cbsz, abid, blgp } };
        }
        Suffix::Policy if row.is_typed() => {
            inst.flags |= cache_policy(config.isa(), row, first);
            inst.extension = Extension::Typed((first >> FORMAT_SHIFT) as u8 & 127);
        }
        Suffix::Policy | Suffix::ToLds => inst.flags |= cache_policy(config.isa(), row, first),
    }
}

/// The flags for the bits of a buffer intrinsic's last operand. Those that the processor lacks are only hints.
pub(super) fn cache_policy(isa: Isa, row: &Row, policy: u32) -> Flags {
    let rest: &[_] = match () {
        _ if isa.has_temporal_hints() => &[(4, Flags::DLC), (8, Flags::SCOPE_SE), (16, Flags::SCOPE_DEV)],
        _ if isa.has_scope_bits() => &[(16, Flags::SC1)],
        _ if isa.has_agprs() => &[],
        _ => &[(4, Flags::DLC)],
    };
    let all = [(1, Flags::GLC), (2, Flags::SLC)].iter().chain(rest);
    let flags: Flags = all.filter(|(mask, _)| policy & mask != 0).map(|entry| entry.1).collect();
    match row.traits.contains(Traits::ATOMIC) {
        // These hints do not go with returning the old value.
        true if flags.contains(Flags::SCOPE_SYS) => flags - Flags::DLC - Flags::SLC,
        true => flags - Flags::DLC,
        false => flags,
    }
}

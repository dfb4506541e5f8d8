//! Instructions to text.

use std::fmt::{self, Display, Formatter, Write};

use super::*;
use crate::validate::sdwa_selects_result;
use crate::{Bundle, Class, Extension, Type};

impl Isa {
    /// The text of an instruction, as `llvm-mc` prints it. A branch's target is its distance in words.
    pub fn print(self, bundle: &Bundle) -> impl Display + use<> {
        Text(self, *bundle)
    }

    /// The name of `dwords` registers from `first`, such as `v[4:7]` or `vcc_lo`.
    pub fn register_name(self, first: Operand, dwords: u8) -> impl Display + use<> {
        Register(self, first, dwords)
    }
}

struct Register(Isa, Operand, u8);

impl Display for Register {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Register(isa, operand, dwords) = *self;
        let (file, first) = match operand.code() {
            code if code < isa.sgpr_count() => ("s", code),
            code @ 108..=123 => ("ttmp", code - 108),
            code @ 256..=511 => ("v", code - 256),
            code @ 512..=767 => ("a", code - 512),
            code => {
                return match name_of(&PAIRS, Operand(code & !1)) {
                    Some(pair) if dwords > 1 => f.write_str(pair),
                    Some(pair) => write!(f, "{pair}{}", if code % 2 == 0 { "_lo" } else { "_hi" }),
                    None => f.write_str(name_of(&SPECIALS, operand).unwrap_or("off")),
                };
            }
        };
        if dwords > 1 {
            write!(f, "{file}[{first}:{}]", first + u16::from(dwords) - 1)
        } else {
            write!(f, "{file}{first}")
        }
    }
}

struct Text(Isa, Bundle);

impl Display for Text {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Text(isa, bundle) = self;
        for (index, inst) in std::iter::once(&bundle.first).chain(&bundle.second).enumerate() {
            f.write_str(if index == 0 { "" } else { " :: " })?;
            match isa.row(inst.op) {
                Some(row) => Printer { isa: *isa, row, inst, out: f }.inst(bundle.second.is_some())?,
                None => f.write_str(inst.op.name())?,
            }
        }
        Ok(())
    }
}

struct Printer<'a, 'f> {
    isa: Isa,
    row: &'static Row,
    inst: &'a Inst,
    out: &'a mut Formatter<'f>,
}

impl Printer<'_, '_> {
    fn inst(&mut self, dual: bool) -> fmt::Result {
        let (row, inst) = (self.row, self.inst);
        let wide = inst.wide || row.format >= Format::Vop3;
        let suffix = match inst.extension {
            Extension::Sdwa { .. } => "_sdwa",
            extension if extension.is_dpp() && wide => "_e64_dpp",
            extension if extension.is_dpp() => "_dpp",
            _ if inst.wide => "_e64",
            _ if row.vop3_code.is_some() => "_e32",
            _ => "",
        };
        match row.mnemonic().strip_prefix("v_") {
            Some(name) if dual => write!(self.out, "v_dual_{name}")?,
            _ => write!(self.out, "{}{suffix}", row.mnemonic())?,
        }
        let mut separator = " ";
        for position in positions(row, inst) {
            let silent = match position {
                Position::Src(index) => dual && row.src[index].class == Class::Mask,
                Position::Imm => row.imm == Immediate::Optional && inst.imm == 0,
                _ => false,
            };
            if !silent {
                self.out.write_str(std::mem::replace(&mut separator, ", "))?;
                self.position(position)?;
            }
        }
        if row.format.is_vector_alu() { self.alu_modifiers(wide) } else { self.memory_modifiers() }
    }

    fn position(&mut self, position: Position) -> fmt::Result {
        let (row, inst) = (self.row, self.inst);
        match position {
            Position::Dst(index) => self.operand(
                inst.dst[index],
                Slot { dwords: row.dst_dwords(inst, index), ..row.dst[index] },
                Inst::DST_HIGH,
            ),
            Position::Src(Inst::ADDRESS) if let Extension::Image(image) = inst.extension => {
                self.out.write_str(&image::print_address(self.isa, row, inst, image))
            }
            Position::Src(index) => {
                let slot = Slot { dwords: row.src_dwords(inst, index), ..row.src[index] };
                let has = |mask: u8| mask >> index & 1 != 0;
                let constant = inst.src[index].is_inline() || inst.src[index] == Operand::LITERAL;
                let listed = row.format == Format::Vop3p && !row.traits.contains(Traits::MIX);
                let (open, close) = match (has(inst.neg) && !listed, has(inst.abs)) {
                    _ if has(inst.sext) => ("sext(", ")"),
                    (true, true) => ("-|", "|"),
                    (true, false) if constant => ("neg(", ")"),
                    (true, false) => ("-", ""),
                    (false, true) => ("|", "|"),
                    (false, false) => ("", ""),
                };
                self.out.write_str(open)?;
                self.operand(inst.src[index], slot, 1 << index)?;
                self.out.write_str(close)
            }
            Position::Accumulator => self.operand(inst.accumulator(), row.dst[0], 0),
            Position::Imm => self.out.write_str(&immediate::print(self.isa, row.imm, inst.imm)),
            Position::ScalarOffset => {
                let hex = format!("{}{:#x}", if inst.imm < 0 { "-" } else { "" }, inst.imm.unsigned_abs());
                let omits_zero = inst.imm == 0 && self.isa.encoding() != Encoding::Gfx12;
                match inst.src[Inst::OFFSET] {
                    Operand::NONE if omits_zero && self.isa.encoding().has_null() => self.out.write_str("null"),
                    Operand::NONE => self.out.write_str(&hex),
                    register if omits_zero => Register(self.isa, register, 1).fmt(self.out),
                    register => write!(self.out, "{} offset:{hex}", Register(self.isa, register, 1)),
                }
            }
        }
    }

    fn operand(&mut self, operand: Operand, slot: Slot, high_bit: u8) -> fmt::Result {
        if let Some(value) = operand.inline_int() {
            write!(self.out, "{value}")
        } else if let Some((text, ..)) = operand.inline_float() {
            self.out.write_str(if slot.ty.is_64_bit() && INVERSE_TWO_PI_F64.starts_with(text) {
                INVERSE_TWO_PI_F64
            } else {
                text
            })
        } else if operand == Operand::LITERAL {
            let literal = self.inst.literal & if slot.ty.is_16_bit() { 0xffff } else { u32::MAX };
            match Operand::inline(Type::B32, literal.into()) {
                Some(inline) if self.row.op == Op::SSetregImm32B32 => self.operand(inline, slot, 0),
                // An assembler would make an inline constant of the plain number.
                _ if slot.class != Class::Literal && Operand::inline(slot.ty, literal.into()).is_some() => {
                    write!(self.out, "lit({literal:#x})")
                }
                _ => write!(self.out, "{literal:#x}"),
            }
        } else {
            Register(self.isa, operand, slot.dwords).fmt(self.out)?;
            if operand.is_vgpr() && is_half(self.isa, self.row, slot) {
                self.out.write_str(if self.inst.op_sel & high_bit != 0 { ".h" } else { ".l" })?;
            }
            Ok(())
        }
    }

    fn list(&mut self, name: &str, values: impl Iterator<Item = u32>) -> fmt::Result {
        write!(self.out, " {name}:")?;
        for (index, value) in values.enumerate() {
            write!(self.out, "{}{value}", if index == 0 { '[' } else { ',' })?;
        }
        self.out.write_char(']')
    }

    fn flags(&mut self, words: &[(&str, Flags)]) -> fmt::Result {
        words
            .iter()
            .filter(|(_, flag)| self.inst.flags.contains(*flag))
            .try_for_each(|(word, _)| write!(self.out, " {word}"))
    }

    fn numbers(&mut self, values: &[(&str, i32)]) -> fmt::Result {
        values.iter().filter(|(_, value)| *value != 0).try_for_each(|(name, value)| write!(self.out, " {name}:{value}"))
    }

    fn alu_modifiers(&mut self, wide: bool) -> fmt::Result {
        let (row, inst) = (self.row, self.inst);
        let sources = |mask: u8| (0..source_count(row)).map(move |bit| u32::from(mask) >> bit & 1);
        match inst.imm {
            0 => {}
            table @ ..=10 => write!(self.out, " bitop3:{table}")?,
            table => write!(self.out, " bitop3:{table:#x}")?,
        }
        if let Some((name, [low, high])) = selector(self.isa, row) {
            self.numbers(&[(name, (inst.op_sel >> low & 1 | (inst.op_sel >> high & 1) << 1).into())])?;
        } else if wide && inst.op_sel != 0 && row.op != Op::VCndmaskB16 {
            let accumulator = if row.op == Op::VFmacF16 { inst.op_sel >> 1 & 4 } else { 0 };
            let bits = op_sel_bits(row, inst.extension.is_dpp());
            self.list("op_sel", bits.map(|bit| u32::from(inst.op_sel | accumulator) >> bit & 1))?;
        }
        if inst.op_sel_hi != row.inst(&[], &[]).op_sel_hi || row.is_scaled() {
            self.list("op_sel_hi", sources(inst.op_sel_hi))?;
        }
        if row.format == Format::Vop3p && !row.traits.contains(Traits::MIX) {
            for (name, mask) in [("neg_lo", inst.neg), ("neg_hi", inst.neg_hi)] {
                if mask != 0 {
                    self.list(name, sources(mask))?;
                }
            }
        }
        self.flags(&[("clamp", Flags::CLAMP)])?;
        if let Some(word) = OUTPUT_MODIFIERS.get(usize::from(inst.omod).wrapping_sub(1)) {
            write!(self.out, " {word}")?;
        }
        match inst.extension {
            Extension::None | Extension::Typed(_) | Extension::Image(_) => {}
            Extension::Sdwa { dst, unused, src } => {
                if sdwa_selects_result(row) {
                    write!(self.out, " dst_sel:{} dst_unused:{}", SELECTS[dst as usize], UNUSED[unused as usize])?;
                }
                for (index, select) in src.into_iter().enumerate().take(source_count(row) as usize) {
                    write!(self.out, " src{index}_sel:{}", SELECTS[select as usize])?;
                }
            }
            Extension::Dpp { control, row_mask, bank_mask } => {
                match (name_of(&DPP_WORDS, control), name_of(&dpp_ranges(self.isa), control & !15)) {
                    (Some(word), _) => write!(self.out, " {word}")?,
                    (_, Some(name)) => write!(self.out, " {name}:{}", control & 15)?,
                    _ => self.list("quad_perm", (0..4).map(|lane| u32::from(control) >> (2 * lane) & 3))?,
                }
                write!(self.out, " row_mask:{row_mask:#x} bank_mask:{bank_mask:#x}")?;
            }
            Extension::Dpp8([a, b, c]) => {
                self.list("dpp8", (0..8).map(|lane| u32::from_le_bytes([a, b, c, 0]) >> (3 * lane) & 7))?;
            }
            Extension::Broadcast { .. } | Extension::Scaled { .. } => {
                let [cbsz, abid, blgp] = inst.extension.matrix_controls();
                self.numbers(&[("cbsz", cbsz.into()), ("abid", abid.into())])?;
                if row.dst[0].ty == Type::F64 && blgp != 0 && self.isa.has_scope_bits() {
                    self.list("neg", sources(blgp))?;
                } else {
                    self.numbers(&[("blgp", blgp.into())])?;
                }
            }
        }
        self.flags(&[("bound_ctrl:1", Flags::BOUND_CTRL), ("fi:1", Flags::FETCH_INACTIVE)])
    }

    fn memory_modifiers(&mut self) -> fmt::Result {
        let (row, imm) = (self.row, self.inst.imm);
        let [early, late] = match self.inst.extension {
            Extension::Typed(format) if format != 1 => {
                [format!(" format:{}", self.isa.print_format(format)), String::new()]
            }
            Extension::Image(image) => image::print_modifiers(self.isa, image),
            _ if row.is_grid_sync() => [String::new(), " gds".into()],
            _ => Default::default(),
        };
        self.out.write_str(&early)?;
        self.flags(&ADDRESS_FLAGS)?;
        match row.imm {
            Immediate::Offset if row.format != Format::Smem => self.numbers(&[("offset", imm)])?,
            Immediate::OffsetPair => self.numbers(&[("offset0", imm & 255), ("offset1", imm >> 8)])?,
            Immediate::Swizzle if imm != 0 => write!(self.out, " offset:{}", immediate::print(self.isa, row.imm, imm))?,
            _ => {}
        }
        if self.isa.has_temporal_hints() {
            policy::words(row, self.inst.flags).try_for_each(|(key, name)| write!(self.out, " {key}:{name}"))?;
        }
        self.flags(memory_flags(self.isa, row))?;
        self.out.write_str(&late)
    }
}

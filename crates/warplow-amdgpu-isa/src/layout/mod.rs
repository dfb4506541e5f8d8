//! Where each field of an instruction lies in its words. One description serves both directions.
//!
//! A [`Mover`] *moves* fields between an instruction and its bits, clearing the side that it reads. Whatever is
//! left on that side afterwards has no place in the encoding, and is an error.

pub(crate) mod image;
mod memory;

use crate::{Class, Encoding, Extension, Flags, Format, Immediate, Inst, Isa, Operand, Row, Select, Traits, Unused};

/// Values of the first source field that announce an extension word.
pub(crate) const SDWA: u32 = 249;
pub(crate) const DPP: u32 = 250;
pub(crate) const DPP8: u32 = 233;
pub(crate) const DPP8_FETCH_INACTIVE: u32 = 234;

/// When decoding, the instruction starts with register 0 of the right file in each operand that it has.
pub(crate) struct Mover<const DECODE: bool> {
    pub bits: u128,
    isa: Isa,
    encoding: Encoding,
    /// Cleared when a value does not fit its field.
    pub fits: bool,
}

impl<const DECODE: bool> Mover<DECODE> {
    pub fn new(isa: Isa, bits: u128) -> Self {
        Mover { bits, isa, encoding: isa.encoding(), fits: true }
    }

    /// Writes `value` or reads the field, and returns the field either way.
    #[inline(always)]
    pub fn field(&mut self, at: u32, width: u32, value: u32) -> u32 {
        let mask = (1u128 << width) - 1;
        if DECODE {
            let value = (self.bits >> at & mask) as u32;
            self.bits &= !(mask << at);
            value
        } else {
            self.fits &= u128::from(value) <= mask;
            self.bits |= (u128::from(value) & mask) << at;
            value
        }
    }

    #[inline(always)]
    fn boolean(&mut self, at: u32, value: bool) -> bool {
        self.field(at, 1, value.into()) != 0
    }

    /// Moves `width` bits of `mask`, from bit `first`.
    #[inline(always)]
    fn mask(&mut self, at: u32, width: u32, mask: &mut u8, first: u32) {
        let part = ((1 << width) - 1) << first;
        let value = self.field(at, width, u32::from(*mask & part) >> first) as u8;
        *mask = if DECODE { *mask | value << first } else { *mask & !part };
    }

    #[inline(always)]
    fn flags(&mut self, flags: &mut Flags, places: &[(u32, Flags)]) {
        for &(at, flag) in places {
            let set = self.boolean(at, flags.contains(flag));
            flags.set(flag, DECODE && set);
        }
    }

    #[inline(always)]
    fn unsigned(&mut self, at: u32, width: u32, imm: &mut i32) {
        let value = self.field(at, width, *imm as u32);
        *imm = if DECODE { value as i32 } else { 0 };
    }

    #[inline(always)]
    fn signed(&mut self, at: u32, width: u32, imm: &mut i32) {
        let extend = |value: i32| value << (32 - width) >> (32 - width);
        self.fits &= extend(*imm) == *imm;
        *imm &= (1 << width) - 1;
        self.unsigned(at, width, imm);
        *imm = extend(*imm);
    }

    /// gfx11 swaps the numbers of M0 and NULL.
    #[inline(always)]
    fn renumber(&self, code: u32) -> u32 {
        code ^ u32::from(self.encoding >= Encoding::Gfx11 && code | 1 == 125)
    }

    /// An operand by its number, of which the low `shift` bits are zero and not stored.
    #[inline(always)]
    fn shifted(&mut self, at: u32, width: u32, shift: u32, operand: &mut Operand) {
        if *operand != Operand::NONE {
            let field = self.field(at, width, self.renumber(operand.0.into()) >> shift);
            let code = self.renumber(field << shift) as u16;
            let agpr = if operand.is_agpr() && code >= 256 { 256 } else { 0 };
            *operand = if DECODE { Operand(code + agpr) } else { Operand::NONE };
        }
    }

    #[inline(always)]
    fn source(&mut self, at: u32, width: u32, operand: &mut Operand) {
        self.shifted(at, width, 0, operand);
    }

    #[inline(always)]
    fn vector(&mut self, at: u32, operand: &mut Operand) {
        if *operand != Operand::NONE {
            let index = self.field(at, 8, u32::from(operand.0).wrapping_sub(256)) as u16;
            *operand = if DECODE { Operand(operand.0.max(256) + index) } else { Operand::NONE };
        }
    }

    /// An operand that has no field because it can be only one thing.
    #[inline(always)]
    fn implied(&mut self, operand: &mut Operand, value: Operand) {
        if *operand != Operand::NONE {
            self.fits &= DECODE || *operand == value;
            *operand = if DECODE { value } else { Operand::NONE };
        }
    }

    /// A bit that makes all of these vector operands AGPRs. It comes before their own fields.
    #[inline(always)]
    fn file<const N: usize>(&mut self, at: u32, operands: [&mut Operand; N]) {
        let agprs = self.boolean(at, operands.iter().any(|operand| operand.is_agpr()));
        if agprs {
            for operand in operands.into_iter().filter(|operand| operand.is_vector()) {
                self.fits &= DECODE || operand.is_agpr();
                operand.0 = if DECODE { 512 } else { 256 + u16::from(operand.index()) };
            }
        }
    }

    /// A scalar register field in which `off` stands for no operand.
    #[inline(always)]
    fn optional(&mut self, at: u32, operand: &mut Operand, off: Operand) {
        self.fits &= *operand != off;
        if *operand == Operand::NONE {
            *operand = off;
        }
        self.source(at, 7, operand);
        if *operand == off {
            *operand = Operand::NONE;
        }
    }

    #[inline(always)]
    pub fn inst(&mut self, row: &Row, inst: &mut Inst) {
        match row.format {
            Format::Sop1 | Format::Sop2 | Format::Sopk | Format::Sopc | Format::Sopp => self.scalar_alu(row, inst),
            Format::Smem => self.scalar_memory(row, inst),
            Format::Vop1 | Format::Vop2 | Format::Vopc if !inst.wide => self.narrow_alu(row, inst),
            Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 => self.wide_alu(row, inst),
            Format::Vop3p => self.packed_alu(row, inst),
            Format::Mai if row.is_scaled() => self.scaled_matrix(inst),
            Format::Mai => self.matrix(inst),
            Format::Ds => self.lds(row, inst),
            Format::Flat | Format::Scratch | Format::Global => self.flat(row, inst),
            Format::Mubuf => self.buffer(row, inst),
            Format::Mimg => self.image(row, inst),
        }
    }

    fn scalar_alu(&mut self, row: &Row, inst: &mut Inst) {
        self.source(16, 7, &mut inst.dst[0]);
        if row.src[0].class == Class::Literal {
            self.implied(&mut inst.src[0], Operand::LITERAL);
        } else if row.format == Format::Sopk {
            self.source(16, 7, &mut inst.src[0]);
        } else {
            self.source(0, 8, &mut inst.src[0]);
            self.source(8, 8, &mut inst.src[if row.src[1].class == Class::Literal { 2 } else { 1 }]);
            self.implied_sources(row, inst);
        }
        match row.format {
            _ if row.imm == Immediate::None => {}
            Format::Sop1 => self.unsigned(0, 8, &mut inst.imm),
            Format::Sopc => self.unsigned(8, 4, &mut inst.imm),
            _ => self.unsigned(0, 16, &mut inst.imm),
        }
    }

    /// In gfx11's 32-bit encodings, bit 7 of a 16-bit operand's VGPR number selects the high half.
    fn halves(&mut self, row: &Row, inst: &mut Inst) {
        let ([dst, _], [src0, src1, src2, _]) = (&mut inst.dst, &mut inst.src);
        let operands = [(src0, row.src[0]), (src1, row.src[1]), (src2, row.src[2]), (dst, row.dst[0])];
        for (bit, (operand, slot)) in operands.into_iter().enumerate() {
            if slot.ty.is_16_bit() && operand.is_vgpr() {
                let high = if DECODE { operand.index() >> 7 } else { inst.op_sel >> bit & 1 };
                self.fits &= DECODE || operand.index() < 128;
                operand.0 ^= u16::from(high) << 7;
                inst.op_sel ^= high << bit;
            }
        }
    }

    fn narrow_alu(&mut self, row: &Row, inst: &mut Inst) {
        let true16 = self.encoding.has_true16();
        if true16 && !DECODE {
            self.halves(row, inst);
        }
        let sdwa = matches!(inst.extension, Extension::Sdwa { .. });
        if sdwa {
            self.sdwa(row, inst);
        } else {
            if matches!(inst.extension, Extension::Dpp { .. }) {
                for (source, at) in [(0, 52), (1, 54)] {
                    self.mask(at, 1, &mut inst.neg, source);
                    self.mask(at + 1, 1, &mut inst.abs, source);
                }
            }
            self.first_source(0, 32, inst);
            let second = if row.src[1].class == Class::Literal { 2 } else { 1 };
            self.vector(9, &mut inst.src[second]);
        }
        match row.dst[0].class {
            Class::Mask if sdwa => {}
            Class::Mask => self.implied(&mut inst.dst[0], Operand::VCC),
            Class::Sgpr => self.source(17, 8, &mut inst.dst[0]),
            _ => self.vector(17, &mut inst.dst[0]),
        }
        self.implied(&mut inst.dst[1], Operand::VCC);
        self.implied_sources(row, inst);
        if true16 && DECODE {
            self.halves(row, inst);
        }
    }

    fn implied_sources(&mut self, row: &Row, inst: &mut Inst) {
        for index in 1..3 {
            match row.src[index].class {
                Class::Mask => self.implied(&mut inst.src[index], Operand::VCC),
                Class::Literal => self.implied(&mut inst.src[index], Operand::LITERAL),
                _ => {}
            }
        }
    }

    /// The first source: in its field at `at`, or in the DPP word at `word`.
    #[inline(always)]
    fn first_source(&mut self, at: u32, word: u32, inst: &mut Inst) {
        match &mut inst.extension {
            Extension::Dpp { control, row_mask, bank_mask } => {
                self.field(at, 9, DPP);
                *control = self.field(word + 8, 9, (*control).into()) as u16;
                *bank_mask = self.field(word + 24, 4, (*bank_mask).into()) as u8;
                *row_mask = self.field(word + 28, 4, (*row_mask).into()) as u8;
                self.flags(&mut inst.flags, &[(word + 19, Flags::BOUND_CTRL)]);
                if self.encoding >= Encoding::Gfx10 {
                    self.flags(&mut inst.flags, &[(word + 18, Flags::FETCH_INACTIVE)]);
                }
            }
            Extension::Dpp8(lanes) => {
                let marker = self.field(at, 9, DPP8 + u32::from(inst.flags.contains(Flags::FETCH_INACTIVE)));
                inst.flags.set(Flags::FETCH_INACTIVE, DECODE && marker == DPP8_FETCH_INACTIVE);
                for (byte, at) in lanes.iter_mut().zip([8, 16, 24]) {
                    *byte = self.field(word + at, 8, (*byte).into()) as u8;
                }
            }
            _ => return self.source(at, 9, &mut inst.src[0]),
        }
        self.vector(word, &mut inst.src[0]);
    }

    fn choice<T: Copy + PartialEq>(&mut self, at: u32, width: u32, all: &[T], value: &mut T) {
        let index = all.iter().position(|choice| choice == value).unwrap_or(0);
        match all.get(self.field(at, width, index as u32) as usize) {
            Some(choice) => *value = *choice,
            None => self.fits = false,
        }
    }

    fn sdwa(&mut self, row: &Row, inst: &mut Inst) {
        let Extension::Sdwa { dst, unused, src } = &mut inst.extension else { return };
        self.field(0, 9, SDWA);
        for (index, (register, at)) in [(32, 48), (9, 56)].into_iter().enumerate() {
            if !row.src[index].is_present() {
                self.fits &= src[index] == Select::Dword;
                continue;
            }
            if self.boolean(at + 7, !inst.src[index].is_vgpr()) {
                self.source(register, 8, &mut inst.src[index]);
            } else {
                self.vector(register, &mut inst.src[index]);
            }
            self.choice(at, 3, &Select::ALL, &mut src[index]);
            self.mask(at + 3, 1, &mut inst.sext, index as u32);
            self.mask(at + 4, 1, &mut inst.neg, index as u32);
            self.mask(at + 5, 1, &mut inst.abs, index as u32);
        }
        if row.format == Format::Vopc {
            self.fits &= *dst == Select::Dword;
            if self.boolean(47, row.dst[0].is_present() && inst.dst[0] != Operand::VCC) {
                self.source(40, 7, &mut inst.dst[0]);
            } else {
                self.implied(&mut inst.dst[0], Operand::VCC);
            }
            return;
        }
        if crate::validate::sdwa_selects_result(row) {
            self.choice(40, 3, &Select::ALL, dst);
            self.choice(43, 2, &Unused::ALL, unused);
        } else {
            self.fits &= *dst == Select::Dword;
            self.field(40, 5, Select::Dword as u32);
        }
        self.flags(&mut inst.flags, &[(45, Flags::CLAMP)]);
        self.mask(46, 2, &mut inst.omod, 0);
    }

    /// The sources of a 64-bit encoding. Hardware ignores the fields of those that the instruction lacks.
    #[inline(always)]
    fn wide_sources(&mut self, inst: &mut Inst) {
        self.first_source(32, 64, inst);
        self.source(41, 9, &mut inst.src[1]);
        self.source(50, 9, &mut inst.src[2]);
        self.field(32, 27, 0);
    }

    fn wide_alu(&mut self, row: &Row, inst: &mut Inst) {
        match row.dst[0].class {
            Class::Mask | Class::Sgpr => self.source(0, 8, &mut inst.dst[0]),
            // Since gfx10, v_cmpx has no destination but EXEC.
            Class::Absent => {
                self.field(0, 8, if row.format == Format::Vopc { Operand::EXEC.0.into() } else { 0 });
            }
            _ => self.vector(0, &mut inst.dst[0]),
        }
        if row.imm == Immediate::TruthTable {
            return self.truth_table(inst);
        }
        if row.dst[1].is_present() {
            self.source(8, 7, &mut inst.dst[1]);
        } else if row.traits.contains(Traits::SWAP) {
            self.flags(&mut inst.flags, &[(11, Flags::FETCH_INACTIVE), (12, Flags::BOUND_CTRL)]);
        } else {
            self.mask(8, 3, &mut inst.abs, 0);
            // A 16-bit accumulator is also the third source, and is the same half.
            if row.traits & (Traits::TIED | Traits::PARTIAL) == Traits::TIED && row.op_sel & 12 == Inst::DST_HIGH {
                self.boolean(13, inst.op_sel & Inst::DST_HIGH != 0);
            }
            self.mask(11, 4, &mut inst.op_sel, 0);
        }
        self.flags(&mut inst.flags, &[(15, Flags::CLAMP)]);
        self.wide_sources(inst);
        self.mask(59, 2, &mut inst.omod, 0);
        self.mask(61, 3, &mut inst.neg, 0);
    }

    /// It lies where `neg`, `abs` and `omod` would.
    fn truth_table(&mut self, inst: &mut Inst) {
        let mut table = inst.imm as u8;
        for (at, width, first) in [(61, 3, 0), (8, 3, 3), (59, 2, 6)] {
            self.mask(at, width, &mut table, first);
        }
        inst.imm = inst.imm & !0xff | i32::from(table);
        self.mask(11, 4, &mut inst.op_sel, 0);
        self.wide_sources(inst);
    }

    fn packed_alu(&mut self, row: &Row, inst: &mut Inst) {
        self.vector(0, &mut inst.dst[0]);
        self.mask(8, 3, if row.traits.contains(Traits::MIX) { &mut inst.abs } else { &mut inst.neg_hi }, 0);
        self.mask(11, 3, &mut inst.op_sel, 0);
        self.flags(&mut inst.flags, &[(15, Flags::CLAMP)]);
        self.wide_sources(inst);
        self.mask(61, 3, &mut inst.neg, 0);
        // The op_sel_hi bits that mean nothing are set.
        inst.op_sel_hi |= 7 & !row.op_sel_hi();
        self.mask(59, 2, &mut inst.op_sel_hi, 0);
        self.mask(14, 1, &mut inst.op_sel_hi, 2);
        inst.op_sel_hi &= row.op_sel_hi();
    }

    fn matrix(&mut self, inst: &mut Inst) {
        let [a, b, c, _] = &mut inst.src;
        // The third source of a sparse product is an index, and is always a VGPR.
        if inst.op.name().starts_with("v_smfmac") {
            self.file(15, [&mut inst.dst[0]]);
        } else {
            self.file(15, [&mut inst.dst[0], c]);
        }
        self.file(59, [a]);
        self.file(60, [b]);
        self.vector(0, &mut inst.dst[0]);
        self.wide_sources(inst);
        let controls = inst.extension.matrix_controls().map(u32::from);
        let [cbsz, abid, blgp] =
            [self.field(8, 3, controls[0]), self.field(11, 4, controls[1]), self.field(61, 3, controls[2])];
        if cbsz | abid | blgp != 0 {
            inst.extension = Extension::Broadcast { cbsz: cbsz as u8, abid: abid as u8, blgp: blgp as u8 };
        }
    }

    /// Two words with the scales, and then the product's own two, with an `abid` of 1.
    fn scaled_matrix(&mut self, inst: &mut Inst) {
        let Extension::Scaled { cbsz, blgp, accumulator } = inst.extension else { return };
        self.source(32, 9, &mut inst.src[2]);
        self.source(41, 9, &mut inst.src[3]);
        self.mask(11, 2, &mut inst.op_sel, 0);
        self.mask(59, 2, &mut inst.op_sel_hi, 0);

        let scales = [inst.src[2], inst.src[3]];
        (inst.src[2], inst.extension) = (accumulator, Extension::Broadcast { cbsz, abid: 1, blgp });
        self.bits = self.bits.rotate_right(64);
        self.matrix(inst);
        self.bits = self.bits.rotate_left(64);
        let [cbsz, abid, blgp] = inst.extension.matrix_controls();
        self.fits &= abid == 1 && (DECODE || inst.src[2] == Operand::NONE);
        inst.extension = Extension::Scaled { cbsz, blgp, accumulator: inst.src[2] };
        [inst.src[2], inst.src[3]] = scales;
    }

    /// One half of a VOPD pair, but for its destination. `at` is 0 for the first half and 32 for the second.
    pub fn dual_sources(&mut self, at: u32, row: &Row, inst: &mut Inst) {
        self.source(at, 9, &mut inst.src[0]);
        self.vector(at + 9, &mut inst.src[if row.src[1].class == Class::Literal { 2 } else { 1 }]);
        self.field(at + 9, 8, 0);
        self.implied_sources(row, inst);
    }
}

//! The rules that a field's width does not enforce: operand classes, alignment, modifiers and the constant bus.

use crate::{
    Class, Encoding, Error, Extension, Flags, Format, Implicit, Inst, Isa, Op, Operand, Pipeline, Row, Slot, Traits,
    Type,
};

#[cold]
pub(crate) fn illegal(row: &Row, reason: &'static str) -> Error {
    Error::Illegal { mnemonic: row.mnemonic(), reason }
}

/// Whether a memory instruction's flags leave it its destination.
#[inline]
pub(crate) fn has_result(row: &Row, inst: &Inst) -> bool {
    let silent = row.traits.contains(Traits::ATOMIC) && row.format != Format::Ds && !inst.flags.contains(Flags::GLC);
    row.dst[0].is_present() && !silent && !inst.flags.contains(Flags::LDS)
}

/// Whether the SDWA form has `dst_sel` and `dst_unused`.
pub(crate) fn sdwa_selects_result(row: &Row) -> bool {
    row.format != Format::Vopc
        && !matches!(row.op, Op::VCvtF32Fp8 | Op::VCvtF32Bf8 | Op::VCvtPkF32Fp8 | Op::VCvtPkF32Bf8)
}

type Verdict = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// The distinct scalar values that a vector instruction reads.
#[derive(Default)]
struct ConstantBus {
    values: [(u16, u8); 8],
    len: usize,
}

impl ConstantBus {
    #[inline]
    fn read(&mut self, operand: Operand, dwords: u8) {
        let value = (operand.code(), dwords);
        let scalar = operand.code() < 256 && !operand.is_inline() && operand != Operand::NULL;
        if scalar && !self.values[..self.len].contains(&value) {
            self.values[self.len] = value;
            self.len += 1;
        }
    }
}

impl Isa {
    #[inline]
    pub(crate) fn validate(self, row: &Row, inst: &Inst) -> Result<(), Error> {
        let rules = if row.format.is_vector_alu() { self.vector_rules(row, inst) } else { self.other_rules(row, inst) };
        self.operands(row, inst).and(rules).map_err(|reason| illegal(row, reason))
    }

    fn operands(self, row: &Row, inst: &Inst) -> Verdict {
        let (dst, src) = row.dwords(inst);
        self.destination(inst, 0, Slot { dwords: dst[0], ..row.dst[0] }, has_result(row, inst))?;
        self.destination(inst, 1, Slot { dwords: dst[1], ..row.dst[1] }, row.dst[1].is_present())?;
        self.source(row, inst, 0, src[0])?;
        self.source(row, inst, 1, src[1])?;
        self.source(row, inst, 2, src[2])?;
        self.source(row, inst, 3, src[3])
    }

    #[inline(always)]
    fn destination(self, inst: &Inst, index: usize, slot: Slot, is_wanted: bool) -> Verdict {
        let operand = inst.dst[index];
        require(is_wanted == (operand != Operand::NONE), "wrong number of destinations")?;
        if !is_wanted {
            return Ok(());
        }
        require(operand.is_vector() || operand.is_sgpr(), "a destination must be a register")?;
        // Only this tuple may start anywhere.
        if inst.op == Op::DsLoadB96TrB6 && operand.is_vector() && operand.index() % 2 == 1 {
            return require(operand.index() < 254, "a register tuple runs past the last register");
        }
        self.operand(operand, slot)
    }

    #[inline(always)]
    fn source(self, row: &Row, inst: &Inst, index: usize, dwords: u8) -> Verdict {
        match (inst.src[index], dwords) {
            (Operand::NONE, 0) => Ok(()),
            (_, 0) => Err("too many sources"),
            (Operand::NONE, _) => match (row.format, index) {
                (Format::Scratch, Inst::ADDRESS | Inst::BASE)
                | (Format::Global, Inst::BASE)
                | (Format::Smem, Inst::OFFSET) => Ok(()),
                _ => Err("a source is missing"),
            },
            (operand, _) => self.operand(operand, Slot { dwords, ..row.src[index] }),
        }
    }

    /// Most are one VGPR, which cannot be out of place.
    #[inline(always)]
    fn operand(self, operand: Operand, slot: Slot) -> Verdict {
        match slot.class {
            Class::Vgpr | Class::Vector | Class::Accumulator | Class::Any if operand.is_vgpr() && slot.dwords == 1 => {
                Ok(())
            }
            _ => self.any_operand(operand, slot),
        }
    }

    #[inline(never)]
    fn any_operand(self, operand: Operand, slot: Slot) -> Verdict {
        let vector = operand.is_vgpr() || operand.is_agpr() && self.has_agprs();
        let allowed = match slot.class {
            Class::Absent => false,
            Class::Sgpr | Class::Mask => operand.is_sgpr(),
            Class::Scalar => operand.code() < 256,
            Class::Vgpr => operand.is_vgpr(),
            Class::Agpr => operand.is_agpr(),
            Class::Vector => vector,
            Class::Accumulator => vector || operand.is_inline(),
            Class::Any => operand.code() < 512,
            Class::Literal => operand == Operand::LITERAL,
        };
        require(allowed, "an operand is of the wrong kind")?;

        let (first, dwords) = (u16::from(operand.index()), u16::from(slot.dwords));
        if vector {
            require(first + dwords <= 256, "a register tuple runs past the last register")?;
            return require(
                dwords == 1 || first % 2 == 0 || !self.aligns_tuples(),
                "a vector tuple must start at an even register",
            );
        }
        let end = match operand {
            Operand::NULL => return require(self.encoding().has_null() && dwords <= 2, "null is not available here"),
            Operand::VCCZ | Operand::EXECZ => {
                return require(self.encoding() < Encoding::Gfx11, "vccz and execz are not sources on this processor");
            }
            Operand::LITERAL | Operand::SCC | Operand(235..=238) => return Ok(()),
            // Processors disagree on what a 16-bit integer operation reads from an inline float.
            _ if operand.is_inline() => {
                return require(
                    slot.ty != Type::B16 || operand.inline_int().is_some(),
                    "a 16-bit integer cannot be an inline float",
                );
            }
            _ if first < self.sgpr_count() => self.sgpr_count(),
            Operand(108..=123) if dwords != 3 => 124,
            Operand::M0 => 125,
            _ if operand.is_sgpr() => (first | 1) + 1,
            _ => return Err("an operand has a reserved number"),
        };
        require(first + dwords <= end, "a register tuple runs past the last register")?;
        require(first & (dwords.next_power_of_two().min(4) - 1) == 0, "a scalar tuple is misaligned")
    }

    fn other_rules(self, row: &Row, inst: &Inst) -> Verdict {
        let has_form = match inst.extension {
            Extension::None => row.format != Format::Mimg,
            Extension::Typed(_) => row.is_typed(),
            Extension::Image(image) => row.format == Format::Mimg && image.check(self, row).map(|()| true)?,
            _ => false,
        };
        require(!inst.wide && has_form, "it has no such encoding")?;
        if row.reads.contains(Implicit::M0) && self.aligns_tuples() && row.is_grid_sync() {
            require(
                inst.src[0] == Operand::NONE || inst.src[0].index().is_multiple_of(2),
                "its register must be even",
            )?;
        }
        if matches!(inst.op, Op::SBarrierSignal | Op::SBarrierSignalIsfirst | Op::SGetBarrierState) {
            let barrier = inst.src[0];
            return require(barrier == Operand::M0 || barrier.inline_int().is_some(), "a barrier is a number, or m0");
        }
        if row.format.is_scalar_alu() {
            let waits =
                matches!(inst.op, Op::SWaitcntVscnt | Op::SWaitcntVmcnt | Op::SWaitcntExpcnt | Op::SWaitcntLgkmcnt);
            return require(!waits || inst.src[0] == Operand::NULL, "its register must be null");
        }
        if !row.traits.intersects(Traits::LOAD | Traits::STORE | Traits::ATOMIC) {
            let allowed = match inst.op {
                Op::BufferInv | Op::BufferWbl2 if self.has_scope_bits() => Flags::GLC | Flags::SC1,
                Op::GlobalInv | Op::GlobalWb | Op::GlobalWbinv => Flags::SCOPE_SYS,
                _ => Flags::empty(),
            };
            require(allowed.contains(inst.flags), "it does not take that flag")?;
        }
        require(!inst.flags.contains(Flags::SC1) || self.has_scope_bits(), "it does not take that flag")?;
        if self.encoding() == Encoding::Gfx10 && row.traits.contains(Traits::ATOMIC) && row.format == Format::Mubuf {
            require(!inst.flags.contains(Flags::DLC), "it does not take that flag")?;
        }
        if self.has_temporal_hints() {
            require(crate::syntax::temporal_hint(row, inst.flags).is_some(), "it has no such temporal hint")?;
        }
        if row.format == Format::Scratch {
            let [vector, scalar] = [Inst::ADDRESS, Inst::BASE].map(|index| inst.src[index] != Operand::NONE);
            require(!(vector && scalar) || self.has_two_scratch_addresses(), "it takes only one address")?;
            require(vector || scalar || self.has_constant_scratch_addresses(), "it needs an address")?;
        }
        require(row.format != Format::Global || inst.src[Inst::BASE] != Operand::EXEC, "exec cannot be an address")?;
        if inst.dst[0].is_agpr()
            && row.traits.contains(Traits::ATOMIC)
            && matches!(row.format, Format::Flat | Format::Global)
        {
            require(!row.traits.contains(Traits::FLOAT), "a float atomic cannot return into an AGPR")?;
        }
        require(!inst.has_literal(), "a memory instruction cannot take a literal")?;
        require(!inst.flags.contains(Flags::LDS) || row.traits.contains(Traits::TO_LDS), "it cannot load into LDS")?;
        require(inst.imm == 0 || row.imm != crate::Immediate::None, "it takes no offset")?;
        if row.format == Format::Smem {
            let data = [inst.dst[0], inst.src[Inst::DATA]];
            require(
                !data.iter().any(|data| matches!(*data, Operand::M0 | Operand::EXEC | Operand::EXEC_HI)),
                "scalar memory cannot use m0 or exec as data",
            )?;
            require(self.encoding() != Encoding::Gfx10 || inst.src[Inst::BASE] != Operand::NULL, "null is no address")?;
            require(inst.imm >= 0 || row.src[Inst::BASE].dwords == 2, "a buffer offset cannot be negative")?;
        }
        Ok(())
    }

    fn vector_rules(self, row: &Row, inst: &Inst) -> Verdict {
        let wide = inst.wide || row.format >= Format::Vop3;
        require(!inst.wide || row.vop3_code.is_some(), "it has only one encoding")?;
        require(
            !wide || self.has_wide_literals() || !inst.has_literal(),
            "a 64-bit encoding cannot take a literal on this processor",
        )?;

        let sdwa = matches!(inst.extension, Extension::Sdwa { .. });
        let modifiers = (inst.neg | inst.abs | inst.neg_hi) & !row.neg
            | inst.sext & !row.sext
            | inst.op_sel & !row.op_sel
            | inst.op_sel_hi & !row.op_sel_hi();
        require(modifiers == 0, "an operand does not take that modifier")?;
        require(inst.omod == 0 || row.traits.contains(Traits::OMOD), "it takes no output modifier")?;
        require(!inst.flags.contains(Flags::CLAMP) || sdwa || row.traits.contains(Traits::CLAMP), "it cannot clamp")?;
        self.extension(row, inst, wide)?;

        // Every bus carries one value.
        let may_take_bus = |index: usize| u8::from(inst.src[index].code() < 256);
        if may_take_bus(0) + may_take_bus(1) + may_take_bus(2) > 1 || row.reads.intersects(Implicit::VCC | Implicit::M0)
        {
            self.bus_rules(row, inst)?;
        }
        if row.dst[0].class == Class::Sgpr {
            require(inst.dst[0] != Operand::M0, "a lane cannot be read into m0")?;
            let is_exec = matches!(inst.dst[0], Operand::EXEC | Operand::EXEC_HI);
            require(!is_exec || row.pipeline != Pipeline::Transcendental, "it cannot write exec")?;
        }
        if self.encoding() == Encoding::Gfx12 {
            require(wide || inst.op_sel == 0, "a high half needs the 64-bit encoding")?;
            let is_integer = matches!(row.pipeline, Pipeline::Matrix { .. }) && row.dst[0].ty == Type::B32;
            require(!is_integer || inst.neg_hi == 0, "an operand does not take that modifier")?;
        }
        if inst.op == Op::VPkFmacF16 {
            require(wide || inst.neg | inst.abs == 0, "an operand does not take that modifier")?;
            let is_known = self.encoding() < Encoding::Gfx11 || !inst.src[0].is_inline();
            require(is_known, "its inline constants are not supported")?;
        }
        if inst.op == Op::VCndmaskB16 {
            let scalar_high = (0..2).any(|index| inst.op_sel >> index & 1 == 1 && !inst.src[index].is_vgpr());
            require(!scalar_high, "only a VGPR has a high half here")?;
        }
        if row.traits.contains(Traits::MIX) {
            require(!inst.has_literal() || inst.literal <= 0xffff, "its literal has 16 bits")?;
        }
        if row.src[2].class == Class::Accumulator && row.format == Format::Vop3p {
            require(inst.src[2] != Operand(248), "the accumulator cannot be 1/(2 pi)")?;
        }
        if matches!(inst.op, Op::VReadlaneB32 | Op::VWritelaneB32) {
            require(inst.src[1] != Operand::LITERAL, "a lane number cannot be a literal")?;
        }
        if row.format == Format::Mai { self.matrix_rules(row, inst) } else { Ok(()) }
    }

    fn bus_rules(self, row: &Row, inst: &Inst) -> Verdict {
        let mut bus = ConstantBus::default();
        for index in 0..3 {
            bus.read(inst.src[index], row.src[index].dwords);
        }
        if row.reads.contains(Implicit::VCC) {
            bus.read(Operand::VCC, 0);
        }
        if row.reads.contains(Implicit::M0) {
            bus.read(Operand::M0, 1);
        }
        let names_lane_by_m0 = inst.op == Op::VWritelaneB32 && inst.src[1] == Operand::M0;
        let limit = if names_lane_by_m0 { 2 } else { self.constant_bus(inst.op) };
        require(bus.len <= limit, "it reads more scalar values than the constant bus carries")
    }

    fn matrix_rules(self, row: &Row, inst: &Inst) -> Verdict {
        let ([cbsz, abid, blgp], accumulator) = (inst.extension.matrix_controls(), inst.accumulator());
        require(row.is_scaled() == matches!(inst.extension, Extension::Scaled { .. }), "it takes no such scales")?;
        if row.traits.contains(Traits::TIED) {
            return require(blgp == 0, "it takes no such broadcast");
        }
        if row.traits.contains(Traits::FORMATS) {
            require(cbsz <= 4 && blgp <= 4 && abid == 0, "there is no such format")?;
            self.operand(accumulator, Slot { class: Class::Accumulator, ..row.dst[0] })?;
        }
        let (apart, dwords) = (inst.dst[0].code().abs_diff(accumulator.code()), row.dst[0].dwords);
        require(
            dwords <= 4 || apart == 0 || apart >= dwords.into() || accumulator.is_inline(),
            "the accumulator partly overlaps the result",
        )
    }

    #[inline]
    fn extension(self, row: &Row, inst: &Inst, wide: bool) -> Verdict {
        match inst.extension {
            Extension::None => return Ok(()),
            Extension::Typed(_) | Extension::Image(_) => return Err("it has no such encoding"),
            Extension::Broadcast { .. } | Extension::Scaled { .. } => {
                return require(row.format == Format::Mai, "it takes no such broadcast");
            }
            Extension::Sdwa { .. } => {
                require(row.traits.contains(Traits::SDWA) && !wide, "it has no SDWA form")?;
                require(
                    inst.omod == 0 || matches!(row.dst[0].ty, Type::F16 | Type::F32),
                    "only a float can be scaled",
                )?;
                // `llvm-mc` takes such a source for the carry.
                let has_carry = row.dst[1].is_present() && row.dst[1].dwords == 1;
                require(!has_carry || inst.src[0] != Operand::VCC, "vcc cannot be its first source")?;
                let extends_constant = (0..2).any(|index| inst.sext >> index & 1 == 1 && inst.src[index].is_inline());
                require(!extends_constant, "a constant cannot be sign-extended")?;
                let plain = inst.sext | inst.omod == 0 && inst.flags.is_empty();
                require(
                    plain || row.format == Format::Vopc || sdwa_selects_result(row),
                    "it takes only a source selection",
                )?;
            }
            Extension::Dpp8(_) => require(self.has_dpp8(), "this processor has no DPP8")?,
            Extension::Dpp { control, .. } => {
                let known = match control {
                    0x150..=0x15f => true,
                    _ if row.src[0].dwords > 1 || row.dst[0].class == Class::Vgpr && row.dst[0].dwords > 1 => false,
                    0..=0xff | 0x101..=0x10f | 0x111..=0x11f | 0x121..=0x12f | 0x140 | 0x141 => true,
                    _ => match self.encoding() {
                        Encoding::Gfx9 => matches!(control, 0x130 | 0x134 | 0x138 | 0x13c | 0x142 | 0x143),
                        _ => matches!(control, 0x160..=0x16f),
                    },
                };
                require(known, "the DPP control is not available")?;
            }
        }
        if inst.extension.is_dpp() {
            require(row.traits.contains(if wide { Traits::WIDE_DPP } else { Traits::DPP }), "it has no DPP form")?;
            let takes_any =
                !row.src[1].is_present() || wide && row.format != Format::Vop3p && self.has_scalars_in_dpp();
            let is_of_bytes = row.pipeline == Pipeline::Dot && row.src[0].ty == Type::B32 && row.dst[0].ty == Type::F32;
            require(!is_of_bytes || inst.src[2].is_vgpr(), "DPP's third source must be a VGPR")?;
            require(takes_any || inst.src[1].is_vgpr(), "DPP's second source must be a VGPR")?;
        }
        require(!inst.has_literal(), "SDWA and DPP cannot take a literal")
    }

    pub(crate) fn validate_dual(self, rows: [&Row; 2], pair: [&Inst; 2]) -> Result<(), Error> {
        let mut bus = ConstantBus::default();
        for (row, inst) in rows.into_iter().zip(pair) {
            if row.dual_code.is_none() || inst.wide || !inst.extension.is_none() {
                return Err(illegal(row, "it cannot be half of a dual instruction"));
            }
            self.validate(row, inst)?;
            for (operand, slot) in inst.src.iter().zip(row.src).take(3) {
                // An implied VCC counts apart from one that is named.
                bus.read(*operand, u8::from(slot.class != Class::Mask));
            }
        }
        // Each source position has one read port per bank. An accumulator is read through the third.
        let port = |half: usize, index: usize| {
            let tied = index == 2 && rows[half].traits.contains(Traits::TIED);
            let operand = if tied { pair[half].dst[0] } else { pair[half].src[index] };
            operand.is_vgpr().then_some(operand.index() % if index == 2 { 2 } else { 4 })
        };
        // So, on gfx12, is the source of the second of two moves.
        let are_moves = self.encoding() == Encoding::Gfx12 && pair.iter().all(|inst| inst.op == Op::VMovB32);
        let conflict = !are_moves && (0..3).any(|index| port(0, index).is_some() && port(0, index) == port(1, index));
        let [x, y] = pair;
        require(!conflict, "the halves of a dual instruction read the same register bank")
            .and(require((x.dst[0].index() ^ y.dst[0].index()) & 1 == 1, "one destination must be even and one odd"))
            .and(require(!(x.has_literal() && y.has_literal()) || x.literal == y.literal, "the literals differ"))
            .and(require(bus.len <= 2, "it reads more scalar values than the constant bus carries"))
            .map_err(|reason| illegal(rows[0], reason))
    }
}

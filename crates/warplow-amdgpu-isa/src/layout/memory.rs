//! The fields of memory instructions, which each generation has moved.

use super::Mover;
use crate::{Encoding, Flags as F, Format, Immediate, Implicit, Inst, Operand, Row};

/// gfx12's scope and temporal hint, in a vector memory instruction.
pub(super) const POLICY: [(u32, F); 5] =
    [(50, F::SCOPE_SE), (51, F::SCOPE_DEV), (52, F::GLC), (53, F::SLC), (54, F::DLC)];

impl<const DECODE: bool> Mover<DECODE> {
    /// The one field that holds what is stored, what is loaded, or both (an atomic that returns its old value).
    pub(super) fn shared_data(&mut self, inst: &mut Inst, mut place: impl FnMut(&mut Self, &mut Operand)) {
        if inst.src[Inst::DATA] == Operand::NONE {
            return place(self, &mut inst.dst[0]);
        }
        let before = inst.src[Inst::DATA];
        place(self, &mut inst.src[Inst::DATA]);
        self.implied(&mut inst.dst[0], if DECODE { inst.src[Inst::DATA] } else { before });
    }

    /// Moves the flags, and drops the destination that they say is not there.
    #[inline(always)]
    pub(super) fn memory_flags(&mut self, row: &Row, inst: &mut Inst, places: [&[(u32, F)]; 4]) {
        self.flags(&mut inst.flags, self.encoding.pick(places));
        if DECODE && !crate::validate::has_result(row, inst) {
            inst.dst[0] = Operand::NONE;
        }
    }

    pub(super) fn scalar_memory(&mut self, row: &Row, inst: &mut Inst) {
        let places: [&[_]; 4] = [
            &[(16, F::GLC)],
            &[(16, F::GLC), (14, F::DLC)],
            &[(14, F::GLC), (13, F::DLC)],
            &[(21, F::SCOPE_SE), (22, F::SCOPE_DEV), (23, F::GLC), (24, F::SLC)],
        ];
        self.memory_flags(row, inst, places);
        self.shared_data(inst, |mover, data| mover.source(6, 7, data));
        self.shifted(0, 6, 1, &mut inst.src[Inst::BASE]);
        if row.imm == Immediate::None {
            return;
        }
        let offset = &mut inst.src[Inst::OFFSET];
        if self.encoding.has_null() {
            self.optional(57, offset, Operand::NULL);
        } else if !self.boolean(17, inst.imm != 0 || *offset == Operand::NONE) {
            return self.source(32, 7, offset);
        } else if self.boolean(14, *offset != Operand::NONE) {
            self.source(57, 7, offset);
        } else {
            *offset = Operand::NONE;
        }
        self.signed(32, self.encoding.pick([21, 21, 21, 24]), &mut inst.imm);
    }

    pub(super) fn lds(&mut self, row: &Row, inst: &mut Inst) {
        if row.reads.contains(Implicit::M0) && row.is_grid_sync() {
            let is_global = self.boolean(self.encoding.pick([16, 17, 17, 17]), true);
            self.fits &= is_global;
        }
        let [address, data, second_data, _] = &mut inst.src;
        if self.encoding == Encoding::Gfx9 {
            self.file(25, [&mut inst.dst[0], &mut *data, &mut *second_data]);
        }
        self.unsigned(0, 16, &mut inst.imm);
        self.vector(32, address);
        self.vector(40, data);
        self.vector(48, second_data);
        self.vector(56, &mut inst.dst[0]);
    }

    pub(super) fn flat(&mut self, row: &Row, inst: &mut Inst) {
        let encoding = self.encoding;
        let places: [&[_]; 4] = [
            match self.isa.has_scope_bits() {
                true => &[(16, F::GLC), (17, F::SLC), (25, F::SC1)],
                false => &[(16, F::GLC), (17, F::SLC), (13, F::LDS)],
            },
            &[(16, F::GLC), (17, F::SLC), (12, F::DLC), (13, F::LDS)],
            &[(14, F::GLC), (15, F::SLC), (13, F::DLC)],
            &POLICY,
        ];
        self.memory_flags(row, inst, places);
        let [address, data, base, _] = &mut inst.src;
        if encoding == Encoding::Gfx9 {
            self.file(55, [&mut inst.dst[0], &mut *data]);
        }
        let (base_at, off) = (encoding.pick([48, 48, 48, 0]), self.no_base());
        match row.format {
            Format::Scratch if !self.isa.has_two_scratch_addresses() => self.one_scratch_address(address, base),
            Format::Scratch | Format::Global if row.src[Inst::BASE].is_present() => {
                let vector_at = encoding.pick([13, 0, 55, 49]);
                if row.format == Format::Scratch && !self.boolean(vector_at, *address != Operand::NONE) {
                    *address = Operand::NONE;
                }
                self.optional(base_at, base, off);
            }
            _ => _ = self.field(base_at, 7, if encoding.has_null() { self.renumber(off.0.into()) } else { 0 }),
        }
        let (at, width) = encoding.pick([(0, 13), (0, 12), (0, 13), (72, 24)]);
        if row.format == Format::Flat && encoding != Encoding::Gfx12 {
            self.unsigned(at, width - 1, &mut inst.imm);
        } else {
            self.signed(at, width, &mut inst.imm);
        }
        let [address_at, data_at, result_at] = if encoding == Encoding::Gfx12 { [64, 55, 32] } else { [32, 40, 56] };
        self.vector(address_at, address);
        self.vector(data_at, data);
        self.vector(result_at, &mut inst.dst[0]);
    }

    /// What the scalar address's field holds when there is none.
    fn no_base(&self) -> Operand {
        if self.encoding.has_null() { Operand::NULL } else { Operand::EXEC_HI }
    }

    /// The scalar field alone says which address there is. On gfx10, `exec_hi` there means neither.
    fn one_scratch_address(&mut self, address: &mut Operand, base: &mut Operand) {
        let (off, neither) = (self.no_base(), Operand::EXEC_HI);
        self.fits &= *base != off && *base != neither;
        if *base == Operand::NONE {
            *base = if *address == Operand::NONE { neither } else { off };
        }
        self.source(48, 7, base);
        if DECODE && *base != off {
            *address = Operand::NONE;
        }
        if *base == off || *base == neither {
            *base = Operand::NONE;
        }
    }

    pub(super) fn buffer(&mut self, row: &Row, inst: &mut Inst) {
        let places: [&[_]; 4] = [
            match row.is_typed() {
                true => &[(12, F::OFFEN), (13, F::IDXEN), (14, F::GLC), (53, F::SC1), (54, F::SLC)],
                false => &[(12, F::OFFEN), (13, F::IDXEN), (14, F::GLC), (15, F::SC1), (16, F::LDS), (17, F::SLC)],
            },
            &[(12, F::OFFEN), (13, F::IDXEN), (14, F::GLC), (15, F::DLC), (16, F::LDS), (54, F::SLC)],
            &[(54, F::OFFEN), (55, F::IDXEN), (14, F::GLC), (12, F::SLC), (13, F::DLC)],
            &[(62, F::OFFEN), (63, F::IDXEN), POLICY[0], POLICY[1], POLICY[2], POLICY[3], POLICY[4]],
        ];
        self.memory_flags(row, inst, places);
        if DECODE && row.src_dwords(inst, Inst::ADDRESS) == 0 {
            inst.src[Inst::ADDRESS] = Operand::NONE;
        }
        if row.is_typed() {
            self.typed(inst);
        } else if self.encoding == Encoding::Gfx12 {
            // Only a typed access reads the format. LLVM gives the others 1, since 0 is not a valid one.
            self.field(55, 1, 1);
        }
        if self.encoding == Encoding::Gfx12 {
            self.unsigned(72, 23, &mut inst.imm);
            self.vector(64, &mut inst.src[Inst::ADDRESS]);
            self.shared_data(inst, |mover, data| mover.vector(32, data));
            self.source(41, 7, &mut inst.src[Inst::BASE]);
            return self.source(0, 7, &mut inst.src[Inst::OFFSET]);
        }
        if self.encoding == Encoding::Gfx9 {
            self.file(55, [&mut inst.dst[0], &mut inst.src[Inst::DATA]]);
        }
        self.unsigned(0, 12, &mut inst.imm);
        self.vector(32, &mut inst.src[Inst::ADDRESS]);
        self.shared_data(inst, |mover, data| mover.vector(40, data));
        self.shifted(48, 5, 2, &mut inst.src[Inst::BASE]);
        self.source(56, 8, &mut inst.src[Inst::OFFSET]);
    }
}

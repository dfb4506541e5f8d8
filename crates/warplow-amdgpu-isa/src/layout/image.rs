//! Image instructions and typed buffer accesses: their opcodes, which some generations split, and their fields.

use super::Mover;
use super::memory::POLICY;
use crate::{Dimension, Encoding, Extension, Flags as F, Format, Image, ImageModes as M, Inst, Isa, Row};

/// The bits that mark the format and hold the opcode, for a row of `Mimg` or a typed one.
pub(crate) fn opcode(encoding: Encoding, row: &Row) -> u128 {
    let code = u128::from(row.code & 255);
    match (row.format, encoding) {
        (Format::Mimg, Encoding::Gfx9 | Encoding::Gfx10) => 0xf000_0000 | (code & 127) << 18 | code >> 7,
        (Format::Mimg, Encoding::Gfx11) => 0xf000_0000 | code << 18,
        (Format::Mimg, Encoding::Gfx12) => code << 14 | if row.code < 256 { 0xd000_0000 } else { 0xe400_0000 },
        (_, Encoding::Gfx9 | Encoding::Gfx11) => 0xe800_0000 | code << 15,
        (_, Encoding::Gfx10) => 0xe800_0000 | (code & 7) << 16 | (code >> 3) << 53,
        (_, Encoding::Gfx12) => 0xc420_0000 | code << 14,
    }
}

/// The row of such an instruction, from its first two words.
pub(crate) fn row_of(isa: Isa, bits: u64) -> Option<&'static Row> {
    let field = |at: u32, width: u32| (bits >> at) as u16 & ((1 << width) - 1);
    let (format, code) = match (isa.encoding(), field(26, 6)) {
        (Encoding::Gfx12, 0x34) => (Format::Mimg, field(14, 8)),
        (Encoding::Gfx12, 0x39) => (Format::Mimg, 256 + field(14, 8)),
        (Encoding::Gfx12, 0x31) if field(21, 1) == 1 => (Format::Mubuf, 256 + field(14, 7)),
        (Encoding::Gfx12, _) => return None,
        (Encoding::Gfx11, 0x3c) => (Format::Mimg, field(18, 8)),
        (_, 0x3c) => (Format::Mimg, field(18, 7) | field(0, 1) << 7),
        (Encoding::Gfx10, 0x3a) => (Format::Mubuf, 256 + field(16, 3) + 8 * field(53, 1)),
        (_, 0x3a) => (Format::Mubuf, 256 + field(15, 4)),
        _ => return None,
    };
    isa.row_by_code(format, code)
}

impl<const DECODE: bool> Mover<DECODE> {
    /// What a typed access has besides, or elsewhere than, another buffer access.
    pub(super) fn typed(&mut self, inst: &mut Inst) {
        let format = if let Extension::Typed(format) = inst.extension { format } else { 1 };
        let format = self.field(self.encoding.pick([19, 19, 19, 55]), 7, format.into()) as u8;
        inst.extension = if format == 1 { Extension::None } else { Extension::Typed(format) };
    }

    pub(super) fn image(&mut self, row: &Row, inst: &mut Inst) {
        let Extension::Image(mut image) = inst.extension else { return };
        let policy: [&[_]; 4] = [
            &[(13, F::GLC), (25, F::SLC)],
            &[(13, F::GLC), (25, F::SLC), (7, F::DLC)],
            &[(14, F::GLC), (12, F::SLC), (13, F::DLC)],
            &POLICY,
        ];
        self.memory_flags(row, inst, policy);
        let modes: [&[_]; 4] = [
            &[(12, M::UNORM), (15, M::A16), (63, M::D16)],
            &[(12, M::UNORM), (62, M::A16), (63, M::D16), (16, M::TFE), (17, M::LWE), (1, M::SCATTERED)],
            &[(7, M::UNORM), (16, M::A16), (17, M::D16), (53, M::TFE), (54, M::LWE), (0, M::SCATTERED)],
            match row.code < 256 {
                true => &[(6, M::A16), (5, M::D16), (55, M::TFE)],
                false => &[(13, M::UNORM), (6, M::A16), (5, M::D16), (3, M::TFE), (40, M::LWE)],
            },
        ];
        let placed =
            self.encoding.pick(modes).iter().filter(|&&(at, mode)| self.boolean(at, image.modes.contains(mode)));
        let modes: M = placed.map(|place| place.1).collect();
        // gfx12 has no bit for this.
        let implied = if self.encoding == Encoding::Gfx12 { M::SCATTERED } else { M::empty() };
        self.fits &= DECODE || modes == image.modes - implied;
        let dmask = self.field(self.encoding.pick([8, 8, 8, 22]), 4, image.dmask.into()) as u8;
        let dimension = match self.encoding {
            Encoding::Gfx9 => {
                [Dimension::Line, Dimension::LineArray][usize::from(self.boolean(14, image.dimension.is_array()))]
            }
            encoding => Dimension::ALL[self.field(encoding.pick([0, 3, 2, 0]), 3, image.dimension as u32) as usize],
        };
        if DECODE {
            image = Image::new(row, dmask, dimension, modes);
            image.address = if self.encoding == Encoding::Gfx9 { 1 } else { image.address };
        }
        self.image_address(row, image, inst);

        if self.encoding == Encoding::Gfx12 {
            self.shared_data(inst, |mover, data| mover.vector(32, data));
            self.source(41, 7, &mut inst.src[Inst::BASE]);
            return self.source(55, 7, &mut inst.src[Inst::OFFSET]);
        }
        self.shared_data(inst, |mover, data| mover.vector(40, data));
        self.shifted(48, 5, 2, &mut inst.src[Inst::BASE]);
        self.shifted(self.encoding.pick([53, 53, 58, 0]), 5, 2, &mut inst.src[Inst::OFFSET]);
    }

    /// gfx12 names the registers of every address. The others have a third word for those of a scattered one.
    fn image_address(&mut self, row: &Row, mut image: Image, inst: &mut Inst) {
        let (is_gfx12, given) = (self.encoding == Encoding::Gfx12, image.address_runs(row, inst));
        self.vector(if is_gfx12 { 64 } else { 32 }, &mut inst.src[Inst::ADDRESS]);
        if is_gfx12 || image.modes.contains(M::SCATTERED) {
            let mut later = [0; 4];
            for (index, (start, dwords)) in given.skip(1).enumerate() {
                let at = if is_gfx12 { [72, 80, 88, 56][index] } else { 64 + 8 * index as u32 };
                later[index] = self.field(at, 8, start.index().into()) as u8;
                self.fits &= u32::from(later[index]) + u32::from(dwords) <= 256;
            }
            inst.literal = u32::from_le_bytes(later);
            image.modes |= M::SCATTERED;
        }
        if DECODE {
            if is_gfx12 && image.lies_in_a_row(row, inst) {
                (image.modes, inst.literal) = (image.modes - M::SCATTERED, 0);
            }
            inst.extension = Extension::Image(image);
        }
    }
}

/// Whether an image instruction before gfx12 has that third word.
pub(crate) fn is_scattered(encoding: Encoding, first_word: u32) -> bool {
    first_word & encoding.pick([0, 2, 1, 0]) != 0
}

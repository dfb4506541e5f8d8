//! Encoding and decoding: the opcode and length of each format. `layout` places the other fields.

use crate::layout::{self, Mover};
use crate::validate::illegal;
use crate::{
    Bundle, Class, Dimension, Encoding, Error, Extension, Format, Image, ImageModes, Inst, Isa, Op, Operand, Row,
};

/// The words of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoded {
    words: [u32; 4],
    len: u8,
}

impl Encoded {
    fn new(bits: u128, len: u32, literal: Option<u32>) -> Self {
        let bits = bits | u128::from(literal.unwrap_or(0)).wrapping_shl(32 * len);
        let words = [bits as u32, (bits >> 32) as u32, (bits >> 64) as u32, (bits >> 96) as u32];
        Encoded { words, len: (len + u32::from(literal.is_some())).min(4) as u8 }
    }

    /// A literal, if there is one, is the last word.
    pub fn words(&self) -> &[u32] {
        &self.words[..usize::from(self.len)]
    }

    pub fn bytes(&self) -> impl Iterator<Item = u8> {
        self.words().iter().flat_map(|word| word.to_le_bytes())
    }
}

/// The bits of the first word that mark a format, and where its opcode lies.
struct Header {
    mask: u32,
    value: u32,
    code_at: u32,
    code_width: u32,
}

#[inline(always)]
fn header(encoding: Encoding, format: Format) -> Header {
    let segment = |number: u32| match encoding {
        Encoding::Gfx9 | Encoding::Gfx10 => (0xfc00_c000, 0xdc00_0000 | number << 14, 18, 7),
        Encoding::Gfx11 => (0xfc03_0000, 0xdc00_0000 | number << 16, 18, 7),
        Encoding::Gfx12 => (0xff00_0000, 0xec00_0000 | number << 24, 14, 8),
    };
    let since_gfx10 = |gfx9: u32, later: u32| encoding.pick([gfx9, later, later, later]);
    let (mask, value, code_at, code_width) = match format {
        Format::Sop1 => (0xff80_0000, 0xbe80_0000, 8, 8),
        Format::Sopc => (0xff80_0000, 0xbf00_0000, 16, 7),
        Format::Sopp => (0xff80_0000, 0xbf80_0000, 16, 7),
        Format::Sopk => (0xf000_0000, 0xb000_0000, 23, 5),
        Format::Sop2 => (0xc000_0000, 0x8000_0000, 23, 7),
        Format::Smem if encoding == Encoding::Gfx12 => (0xfc00_0000, 0xf400_0000, 13, 6),
        Format::Smem => (0xfc00_0000, since_gfx10(0xc000_0000, 0xf400_0000), 18, 8),
        Format::Vop1 => (0xfe00_0000, 0x7e00_0000, 9, 8),
        Format::Vopc => (0xfe00_0000, 0x7c00_0000, 17, 8),
        Format::Vop2 => (0x8000_0000, 0, 25, 6),
        Format::Vop3p | Format::Mai => (0xff80_0000, since_gfx10(0xd380_0000, 0xcc00_0000), 16, 7),
        Format::Vop3 => (0xfc00_0000, since_gfx10(0xd000_0000, 0xd400_0000), 16, 10),
        Format::Ds => (0xfc00_0000, 0xd800_0000, since_gfx10(17, 18), 8),
        Format::Flat => segment(0),
        Format::Scratch => segment(1),
        Format::Global => segment(2),
        Format::Mubuf if encoding == Encoding::Gfx12 => (0xfc00_0000, 0xc400_0000, 14, 8),
        // `layout::image` has the opcodes of images, and of typed accesses.
        Format::Mubuf | Format::Mimg => (0xfc00_0000, 0xe000_0000, 18, since_gfx10(7, 8)),
    };
    Header { mask, value, code_at, code_width }
}

const DUAL: u32 = 0xc800_0000;
/// The upper half of a scaled product's first word, and what its row adds to its opcode.
const SCALES: u32 = 0xd3ac_0000;
const SCALED_CODES: u16 = 128;

/// Formats that overlap use opcodes that the other leaves free, so at most one of these has a row for a word.
const FORMATS: [Format; 17] = {
    use Format::*;
    [Vop1, Vopc, Vop2, Vop3p, Mai, Vop3, Sop1, Sopc, Sopp, Sopk, Sop2, Smem, Ds, Flat, Scratch, Global, Mubuf]
};

/// Words before the literal.
#[inline]
fn length(encoding: Encoding, format: Format, extension: Extension) -> u32 {
    let narrow = format.is_scalar_alu() || matches!(format, Format::Vop1 | Format::Vop2 | Format::Vopc);
    match extension {
        _ if encoding == Encoding::Gfx12 && format.is_vector_memory() => 3,
        Extension::Image(image) if image.modes.contains(ImageModes::SCATTERED) => 3,
        Extension::None | Extension::Broadcast { .. } | Extension::Typed(_) | Extension::Image(_) => {
            2 - u32::from(narrow)
        }
        Extension::Scaled { .. } => 4,
        _ => 3 - u32::from(narrow),
    }
}

/// Whether the encoder found a place for everything.
#[inline]
fn is_spent(inst: &Inst) -> bool {
    let modifiers = inst.neg | inst.abs | inst.neg_hi | inst.sext | inst.op_sel | inst.op_sel_hi | inst.omod;
    modifiers == 0
        && inst.imm == 0
        && inst.flags.is_empty()
        && inst.dst == [Operand::NONE; 2]
        && inst.src == [Operand::NONE; 4]
}

/// Where decoding starts: register 0 in each operand that the row has.
fn blank(row: &Row) -> Inst {
    let first = |class| match class {
        Class::Absent => Operand::NONE,
        Class::Agpr => Operand::agpr(0),
        _ => Operand::vgpr(0),
    };
    Inst { op_sel_hi: 0, ..row.inst(&row.dst.map(|slot| first(slot.class)), &row.src.map(|slot| first(slot.class))) }
}

const NO_PLACE: &str = "an operand, offset or modifier does not fit this encoding";

impl Isa {
    #[inline]
    pub(crate) fn row_of(self, inst: &Inst) -> Result<&'static Row, Error> {
        self.row(inst.op).ok_or(Error::NotOnProcessor(inst.op))
    }

    /// Encodes an instruction, if it is legal.
    pub fn encode(self, inst: &Inst) -> Result<Encoded, Error> {
        let row = self.row_of(inst)?;
        self.validate(row, inst)?;
        let (format, code) = match row.vop3_code {
            Some(code) if inst.wide => (Format::Vop3, code),
            _ => (row.format, row.code),
        };
        let header = header(self.encoding(), format);
        let opcode = |code: u16| u128::from(header.value | u32::from(code) << header.code_at);
        let bits = match format {
            Format::Mai if row.is_scaled() => opcode(code - SCALED_CODES) << 64 | u128::from(SCALES),
            Format::Mubuf | Format::Mimg if format == Format::Mimg || row.is_typed() => {
                layout::image::opcode(self.encoding(), row)
            }
            _ => opcode(code),
        };
        let mut mover = Mover::<false>::new(self, bits);
        let mut rest = *inst;
        // Where the opcode says that an operand is an AGPR, the field holds a VGPR's number.
        for (operand, slot) in [(&mut rest.dst[0], row.dst[0]), (&mut rest.src[0], row.src[0])] {
            if slot.class == Class::Agpr {
                *operand = Operand::vgpr(operand.index());
            }
        }
        mover.inst(row, &mut rest);
        if !mover.fits || !is_spent(&rest) {
            return Err(illegal(row, NO_PLACE));
        }
        Ok(Encoded::new(
            mover.bits,
            length(self.encoding(), format, inst.extension),
            inst.has_literal().then_some(inst.literal),
        ))
    }

    /// `inst` in its 32-bit encoding if that can hold it, and otherwise in its 64-bit one.
    pub fn shortest(self, inst: Inst) -> Inst {
        let has_both = self.row(inst.op).is_some_and(|row| row.vop3_code.is_some());
        let narrow = Inst { wide: false, ..inst };
        Inst { wide: has_both && self.encode(&narrow).is_err(), ..inst }
    }

    /// Encodes two instructions as one VOPD pair, if they make a legal one.
    pub fn encode_dual(self, x: &Inst, y: &Inst) -> Result<Encoded, Error> {
        let rows = [self.row_of(x)?, self.row_of(y)?];
        self.validate_dual(rows, [x, y])?;
        let mut mover = Mover::<false>::new(self, DUAL.into());
        mover.field(22, 4, rows[0].dual_code.map_or(u32::MAX, u32::from));
        mover.field(17, 5, rows[1].dual_code.map_or(u32::MAX, u32::from));
        mover.field(56, 8, x.dst[0].index().into());
        mover.field(49, 7, (y.dst[0].index() >> 1).into());
        for (at, row, mut rest) in [(0, rows[0], *x), (32, rows[1], *y)] {
            mover.dual_sources(at, row, &mut rest);
            rest.dst[0] = Operand::NONE;
            if !mover.fits || !is_spent(&rest) {
                return Err(illegal(row, NO_PLACE));
            }
        }
        Ok(Encoded::new(mover.bits, 2, [x, y].iter().find(|inst| inst.has_literal()).map(|inst| inst.literal)))
    }

    pub fn encode_bundle(self, bundle: &Bundle) -> Result<Encoded, Error> {
        match &bundle.second {
            Some(second) => self.encode_dual(&bundle.first, second),
            None => self.encode(&bundle.first),
        }
    }

    /// Decodes the instruction at the start of `code`, if it is legal, and gives its length in bytes.
    pub fn decode(self, code: &[u8]) -> Result<(Bundle, usize), Error> {
        let word = |index: u32| {
            let bytes = code.get(4 * index as usize..).and_then(|rest| rest.first_chunk());
            bytes.map(|bytes| u32::from_le_bytes(*bytes)).ok_or(Error::Truncated)
        };
        let first = word(0)?;
        let is_dual = self.encoding() >= Encoding::Gfx11 && first & 0xfc00_0000 == DUAL;
        let (mut bundle, mut len) = if is_dual {
            (self.decode_dual(u64::from(first) | u64::from(word(1)?) << 32)?, 2)
        } else {
            let (inst, len) = self.decode_single(word)?;
            (inst.into(), len)
        };
        let literal = word(len);
        let mut has_literal = false;
        for inst in std::iter::once(&mut bundle.first).chain(&mut bundle.second).filter(|inst| inst.has_literal()) {
            inst.literal = literal.clone()?;
            has_literal = true;
        }
        len += u32::from(has_literal);
        // llc sets gfx942's scope bits in gfx90a's write-back, which has none.
        if bundle.first.op == Op::BufferWbl2 && !self.has_scope_bits() {
            bundle.first.flags = crate::Flags::empty();
        }
        self.encode_bundle(&bundle)?;
        Ok((bundle, 4 * len as usize))
    }

    fn decode_single(self, word: impl Fn(u32) -> Result<u32, Error>) -> Result<(Inst, u32), Error> {
        let first = word(0)?;
        let lds_code = first >> (header(self.encoding(), Format::Ds).code_at - 1);
        if first >> 26 == 0x36
            && lds_code & 1 == 1
            && !self.row_by_code(Format::Ds, lds_code as u16 >> 1 & 255).is_some_and(Row::is_grid_sync)
        {
            return Err(Error::UnsupportedFormat("global data share (gds)"));
        }
        if let Some(row) = layout::image::row_of(self, u64::from(first) | u64::from(word(1).unwrap_or(0)) << 32) {
            let is_scattered = !row.is_typed() && layout::image::is_scattered(self.encoding(), first);
            let len = length(self.encoding(), row.format, Extension::None) + u32::from(is_scattered);
            let bits = (0..len).try_fold(0, |bits, index| Ok(bits | u128::from(word(index)?) << (32 * index)))?;
            let image = Extension::Image(Image::new(row, 0, Dimension::Line, ImageModes::empty()));
            let inst = Inst { extension: if row.is_typed() { Extension::None } else { image }, ..blank(row) };
            return Ok((self.decode_fields(row, inst, bits ^ layout::image::opcode(self.encoding(), row))?, len));
        }
        if first & 0xffff_0000 == SCALES && self.row(Op::VMfmaScaleF3216x16x128F8f6f4).is_some() {
            let bits = (0..4).try_fold(0, |bits, index| Ok(bits | u128::from(word(index)?) << (32 * index)))?;
            return Ok((self.decode_scaled(bits)?, 4));
        }
        let found = FORMATS.into_iter().find_map(|format| {
            let header = header(self.encoding(), format);
            let code_mask = (1 << header.code_width) - 1;
            let code = (first & header.mask == header.value).then_some(first >> header.code_at & code_mask)?;
            Some((format, self.row_by_code(format, code as u16)?, header.mask | code_mask << header.code_at))
        });
        let (format, row, header_bits) = found.ok_or_else(|| self.unknown(first))?;

        let mut inst = blank(row);
        inst.wide = format != row.format;
        if format.is_vector_alu() && row.src[0].is_present() {
            inst.extension = match word(length(self.encoding(), format, Extension::None) - 1)? & 0x1ff {
                layout::SDWA => Extension::WHOLE_DWORDS,
                layout::DPP => Extension::Dpp { control: 0, row_mask: 0, bank_mask: 0 },
                layout::DPP8 | layout::DPP8_FETCH_INACTIVE => Extension::Dpp8([0; 3]),
                _ => Extension::None,
            };
        }
        let len = length(self.encoding(), format, inst.extension);
        let mut bits = u128::from(first & !header_bits);
        for index in 1..len {
            bits |= u128::from(word(index)?) << (32 * index);
        }
        Ok((self.decode_fields(row, inst, bits)?, len))
    }

    fn decode_scaled(self, bits: u128) -> Result<Inst, Error> {
        let (header, third) = (header(self.encoding(), Format::Mai), (bits >> 64) as u32);
        let code = (third >> header.code_at) as u16 | SCALED_CODES;
        let row = self.row_by_code(Format::Mai, code & 0xff).filter(|_| third & header.mask == header.value);
        let row = row.ok_or(Error::UnknownOpcode(bits as u32))?;
        let extension = Extension::Scaled { cbsz: 0, blgp: 0, accumulator: Operand::vgpr(0) };
        self.decode_fields(row, Inst { extension, ..blank(row) }, bits & !(0xffff_0000 << 64 | 0xffff_0000))
    }

    /// `bits` are without the format and the opcode.
    #[inline]
    fn decode_fields(self, row: &Row, mut inst: Inst, bits: u128) -> Result<Inst, Error> {
        let mut mover = Mover::<true>::new(self, bits);
        mover.inst(row, &mut inst);
        if mover.bits != 0 || !mover.fits {
            return Err(illegal(row, "a reserved or unsupported field is set"));
        }
        Ok(inst)
    }

    fn decode_dual(self, bits: u64) -> Result<Bundle, Error> {
        let mut mover = Mover::<true>::new(self, bits.into());
        let x_dst = mover.field(56, 8, 0) as u8;
        let y_dst = (mover.field(49, 7, 0) as u8) << 1 | !x_dst & 1;
        let [x_code, y_code] = [mover.field(22, 4, 0), mover.field(17, 5, 0)];
        let mut half = |at, code, dst| {
            let row = self.rows().find(|row| row.dual_code == Some(code as u8));
            let row = row.ok_or(Error::UnknownOpcode(bits as u32))?;
            let mut inst = blank(row);
            inst.dst[0] = Operand::vgpr(dst);
            mover.dual_sources(at, row, &mut inst);
            Ok(inst)
        };
        Ok(Bundle { first: half(0, x_code, x_dst)?, second: Some(half(32, y_code, y_dst)?) })
    }

    fn unknown(self, word: u32) -> Error {
        Error::UnsupportedFormat(match (self.encoding(), word >> 24) {
            (Encoding::Gfx10 | Encoding::Gfx11 | Encoding::Gfx12, 0xf8..=0xfb) => "export (exp)",
            (Encoding::Gfx10, 0xc8..=0xcb) | (Encoding::Gfx11 | Encoding::Gfx12, 0xcd) => "interpolation (v_interp_*)",
            (Encoding::Gfx11 | Encoding::Gfx12, 0xce) => "direct LDS (lds_*)",
            _ => return Error::UnknownOpcode(word),
        })
    }
}

//! The instruction type. It is plain data; the encoder decides whether a value is legal.

use crate::{Encoding, Isa, Op, Operand};

/// One instruction. Start from [`Row::inst`](crate::Row::inst).
///
/// ALU operands come in the order of the assembly text, VCC included. Memory instructions have fixed positions:
/// `dst[0]` is what is loaded, and the sources are [`ADDRESS`](Self::ADDRESS), [`DATA`](Self::DATA),
/// [`BASE`](Self::BASE) and [`OFFSET`](Self::OFFSET), each [`Operand::NONE`] when unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Inst {
    pub op: Op,
    /// Use the VOP3 encoding of a VOP1, VOP2 or VOPC instruction. See [`Isa::shortest`].
    pub wide: bool,
    pub dst: [Operand; 2],
    pub src: [Operand; 4],
    /// The value of every [`Operand::LITERAL`].
    /// An image instruction keeps a [scattered address](crate::ImageModes::SCATTERED) here.
    pub literal: u32,
    /// The row's [`Immediate`](crate::Immediate).
    pub imm: i32,
    pub flags: Flags,
    /// One bit a source, as are the next five. In packed math this negates the low half.
    pub neg: u8,
    pub abs: u8,
    pub neg_hi: u8,
    pub sext: u8,
    /// Selects high halves; bit 3 is the destination's. On gfx11 this is `.h`, in every encoding.
    pub op_sel: u8,
    pub op_sel_hi: u8,
    /// 1, 2 and 3 multiply the result by 2, 4 and 0.5.
    pub omod: u8,
    pub extension: Extension,
}

impl Inst {
    /// The vector address.
    pub const ADDRESS: usize = 0;
    /// What is stored.
    pub const DATA: usize = 1;
    /// The scalar base or buffer resource; for LDS, the second data operand.
    pub const BASE: usize = 2;
    /// The scalar offset of a scalar or buffer access; for an image, the sampler.
    pub const OFFSET: usize = 3;
    /// The destination's bit in `op_sel`.
    pub const DST_HIGH: u8 = 8;

    /// What a dense product adds to.
    #[inline]
    pub fn accumulator(&self) -> Operand {
        if let Extension::Scaled { accumulator, .. } = self.extension { accumulator } else { self.src[2] }
    }

    #[inline]
    pub fn has_source(&self, operand: Operand) -> bool {
        let [a, b, c, d] = self.src;
        a == operand || b == operand || c == operand || d == operand
    }

    #[inline]
    pub fn has_destination(&self, operand: Operand) -> bool {
        self.dst[0] == operand || self.dst[1] == operand
    }

    #[inline]
    pub fn has_literal(&self) -> bool {
        self.has_source(Operand::LITERAL)
    }
}

/// What issues at once: an instruction, or a VOPD pair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bundle {
    pub first: Inst,
    pub second: Option<Inst>,
}

impl From<Inst> for Bundle {
    fn from(first: Inst) -> Self {
        Bundle { first, second: None }
    }
}

bitflags::bitflags! {
    /// One-bit modifiers.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Flags: u16 {
        const CLAMP = 1;
        /// `sc0` on gfx942's vector memory. On an atomic it asks for the old value. On gfx12, this and the next two
        /// are the bits of the temporal hint, from the lowest.
        const GLC = 1 << 1;
        /// `nt` on gfx942.
        const SLC = 1 << 2;
        const DLC = 1 << 3;
        const SC1 = 1 << 4;
        const OFFEN = 1 << 5;
        const IDXEN = 1 << 6;
        const LDS = 1 << 7;
        /// DPP: a lane with no source reads zero, where it would otherwise be left unwritten.
        const BOUND_CTRL = 1 << 8;
        /// DPP: read inactive lanes too.
        const FETCH_INACTIVE = 1 << 9;
        /// gfx12's scopes. Without one, it is the compute unit.
        const SCOPE_SE = 1 << 10;
        const SCOPE_DEV = 1 << 11;
        const SCOPE_SYS = 3 << 10;
    }
}

/// Controls that only some encodings carry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extension {
    None,
    Sdwa {
        dst: Select,
        unused: Unused,
        src: [Select; 2],
    },
    /// `control` is the manuals' DPP_CTRL.
    Dpp {
        control: u16,
        row_mask: u8,
        bank_mask: u8,
    },
    /// Eight 3-bit lane numbers, little-endian.
    Dpp8([u8; 3]),
    /// MFMA's broadcast controls, when any is not zero.
    Broadcast {
        cbsz: u8,
        abid: u8,
        blgp: u8,
    },
    /// The formats of a scaled product's factors, and its fifth source. Bit N of `op_sel` and of `op_sel_hi` choose the
    /// byte of scale N.
    Scaled {
        cbsz: u8,
        blgp: u8,
        accumulator: Operand,
    },
    /// The format of a typed buffer access. Without this it is 1, which is `8_UNORM`.
    Typed(u8),
    Image(crate::Image),
}

impl Extension {
    pub const WHOLE_DWORDS: Self = Self::Sdwa { dst: Select::Dword, unused: Unused::Preserve, src: [Select::Dword; 2] };

    /// `cbsz`, `abid` and `blgp`.
    pub fn matrix_controls(self) -> [u8; 3] {
        match self {
            Self::Broadcast { cbsz, abid, blgp } => [cbsz, abid, blgp],
            Self::Scaled { cbsz, blgp, .. } => [cbsz, 0, blgp],
            _ => [0; 3],
        }
    }

    /// The registers of a factor in the format that `cbsz` or `blgp` names: fp8, bf8, fp6, bf6 or fp4.
    pub fn factor_dwords(format: usize) -> Option<u8> {
        [8, 8, 6, 6, 4].get(format).copied()
    }

    #[inline]
    pub fn is_none(self) -> bool {
        matches!(self, Self::None)
    }

    pub fn is_dpp(self) -> bool {
        matches!(self, Self::Dpp { .. } | Self::Dpp8(_))
    }
}

/// The part of a register that SDWA reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Select {
    Byte0,
    Byte1,
    Byte2,
    Byte3,
    Word0,
    Word1,
    Dword,
}

impl Select {
    pub const ALL: [Self; 7] =
        [Self::Byte0, Self::Byte1, Self::Byte2, Self::Byte3, Self::Word0, Self::Word1, Self::Dword];
}

/// What SDWA puts in the rest of the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unused {
    Pad,
    Sext,
    Preserve,
}

impl Unused {
    pub const ALL: [Self; 3] = [Self::Pad, Self::Sext, Self::Preserve];
}

/// The operand of `s_waitcnt`: how many operations of each kind may stay outstanding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// The largest counts, which wait for nothing.
    pub fn none(isa: Isa) -> Self {
        Self::from_imm(isa, 0xffff)
    }

    pub fn from_imm(isa: Isa, imm: i32) -> Self {
        let field = |at: u32, width: u32| (imm >> at & ((1 << width) - 1)) as u8;
        match isa.encoding() {
            Encoding::Gfx9 => Self { vm: field(0, 4) | field(14, 2) << 4, exp: field(4, 3), lgkm: field(8, 4) },
            Encoding::Gfx10 => Self { vm: field(0, 4) | field(14, 2) << 4, exp: field(4, 3), lgkm: field(8, 6) },
            Encoding::Gfx11 | Encoding::Gfx12 => Self { vm: field(10, 6), exp: field(0, 3), lgkm: field(4, 6) },
        }
    }

    /// A count too large for its field becomes the largest that fits.
    pub fn to_imm(self, isa: Isa) -> i32 {
        let most = Self::none(isa);
        let [vm, exp, lgkm] = [self.vm.min(most.vm), self.exp.min(most.exp), self.lgkm.min(most.lgkm)].map(i32::from);
        match isa.encoding() {
            Encoding::Gfx9 | Encoding::Gfx10 => vm & 15 | exp << 4 | lgkm << 8 | (vm >> 4) << 14,
            Encoding::Gfx11 | Encoding::Gfx12 => exp | lgkm << 4 | vm << 10,
        }
    }
}

//! The opcode tables and the types that describe a row. `build.rs` compiles the data from `tables/`.

use crate::{Extension, Flags, Inst, Operand};

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// The start and length of a mnemonic in `NAME_TEXT`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Name(u32, u8);

impl Name {
    fn text(self) -> &'static str {
        &NAME_TEXT[self.0 as usize..][..usize::from(self.1)]
    }
}

impl Op {
    /// `op as usize` is below this.
    pub const COUNT: usize = OP_NAMES.len();

    pub fn name(self) -> &'static str {
        OP_NAMES[self as usize].text()
    }

    /// Finds an operation by any processor's mnemonic for it.
    pub fn from_name(name: &str) -> Option<Op> {
        SPELLINGS.binary_search_by_key(&name, |entry| entry.0.text()).ok().map(|found| SPELLINGS[found].1)
    }
}

/// The encoding families of AMD's manuals. `Mai` is the matrix variant of VOP3P.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    Smem,
    Vop1,
    Vop2,
    Vopc,
    Vop3,
    Vop3p,
    Mai,
    Ds,
    Flat,
    Scratch,
    Global,
    /// With the typed accesses, which the manuals call MTBUF.
    Mubuf,
    /// With gfx12's VIMAGE and VSAMPLE.
    Mimg,
}

impl Format {
    pub fn is_scalar_alu(self) -> bool {
        self <= Format::Sopp
    }

    pub fn is_vector_alu(self) -> bool {
        (Format::Vop1..=Format::Mai).contains(&self)
    }

    /// Flat, scratch, global, buffer and image access.
    pub fn is_vector_memory(self) -> bool {
        self >= Format::Flat
    }
}

/// The three matrix pipelines, by the names of the CDNA manuals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MatrixUnit {
    /// Factors of 16 bits or fewer, and xf32.
    Xdl,
    /// Single precision.
    Sgemm,
    /// Double precision.
    Dgemm,
}

/// What executes an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A tag of its own is quicker to test than one among the values of `unit`.
#[repr(u8)]
pub enum Pipeline {
    Scalar,
    ScalarMemory,
    Lds,
    VectorMemory,
    /// It may go to LDS or to memory.
    Flat,
    Vector,
    Transcendental,
    Dot,
    /// A pass takes four cycles.
    Matrix {
        unit: MatrixUnit,
        passes: u8,
    },
}

impl Pipeline {
    #[inline]
    pub fn is_vector_alu(self) -> bool {
        matches!(self, Self::Vector | Self::Transcendental | Self::Dot | Self::Matrix { .. })
    }

    #[inline]
    pub fn is_vector_memory(self) -> bool {
        matches!(self, Self::VectorMemory | Self::Flat)
    }
}

bitflags::bitflags! {
    /// Registers that an instruction reads or writes without naming them.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Implicit: u8 {
        const SCC = 1;
        const VCC = 1 << 1;
        /// Every vector instruction runs under EXEC. That is not listed as a read.
        const EXEC = 1 << 2;
        /// A buffer load with [`Flags::LDS`] reads it too.
        const M0 = 1 << 3;
    }
}

/// What an operand may be in the instruction's widest encoding. The 32-bit encodings, SDWA and DPP allow less.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Absent,
    /// A scalar register.
    Sgpr,
    /// A scalar register or a constant.
    Scalar,
    /// Scalar registers that hold one bit a lane.
    Mask,
    Vgpr,
    Agpr,
    /// A VGPR or, where there are any, an AGPR.
    Vector,
    /// A `Vector` or an inline constant.
    Accumulator,
    /// A VGPR, a scalar register or a constant.
    Any,
    /// The literal that follows the instruction.
    Literal,
}

/// How an operand's bits are read, which decides what an inline constant or a literal stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    B16,
    F16,
    Bf16,
    B32,
    F32,
    B64,
    /// Like `B64`, but a literal is sign-extended.
    I64,
    F64,
    V2b16,
    V2f16,
    V2bf16,
    V2f32,
}

impl Type {
    pub fn is_16_bit(self) -> bool {
        matches!(self, Type::B16 | Type::F16 | Type::Bf16)
    }

    pub fn is_64_bit(self) -> bool {
        matches!(self, Type::B64 | Type::I64 | Type::F64)
    }
}

/// One operand position of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub class: Class,
    pub ty: Type,
    /// Registers covered. For a vector memory address see [`Row::src_dwords`].
    pub dwords: u8,
}

impl Slot {
    const ABSENT: Slot = Slot { class: Class::Absent, ty: Type::B32, dwords: 0 };

    pub fn is_present(self) -> bool {
        self.class != Class::Absent
    }
}

/// What [`Inst::imm`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Immediate {
    None,
    /// A count or a code.
    Number,
    /// Sixteen bits of data.
    Hex,
    /// A signed distance in words from the next instruction, as its low 16 bits.
    Branch,
    /// A number that is written only when it is not zero.
    Optional,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Message,
    GprIndex,
    /// A byte offset.
    Offset,
    /// Two 8-bit element offsets, the first in the low byte.
    OffsetPair,
    Swizzle,
    /// The result for each value of three bits, of which the first source's is the highest.
    TruthTable,
}

bitflags::bitflags! {
    /// Yes-or-no facts about a row.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        const SDWA = 1;
        /// The 32-bit encoding takes DPP.
        const DPP = 1 << 1;
        /// The 64-bit encoding takes DPP.
        const WIDE_DPP = 1 << 2;
        const CLAMP = 1 << 3;
        const OMOD = 1 << 4;
        /// `op_sel_hi` is 0 by default and marks the sources that are f16, and `abs` takes the place of `neg_hi`.
        const MIX = 1 << 5;
        /// The first destination is also read.
        const TIED = 1 << 6;
        const LOAD = 1 << 7;
        const STORE = 1 << 8;
        /// Outside LDS, it has a destination only with [`Flags::GLC`].
        const ATOMIC = 1 << 9;
        /// It can load straight into LDS, with [`Flags::LDS`] and no destination.
        const TO_LDS = 1 << 10;
        /// An atomic that works on floats.
        const FLOAT = 1 << 11;
        /// The first source is also written.
        const SWAP = 1 << 12;
        /// M0 is added to the numbers of its registers, or of those of the instructions after it.
        const INDEXED = 1 << 13;
        /// A conversion that writes the byte or half of its destination that `op_sel` names, and keeps the rest.
        const PARTIAL = 1 << 14;
        /// A product whose `cbsz` and `blgp` are the formats of its factors: fp8, bf8, fp6, bf6 or fp4.
        const FORMATS = 1 << 15;
    }
}

/// How one instruction set spells and encodes an operation, and what the operation does besides its operands.
#[derive(Debug)]
pub struct Row {
    pub op: Op,
    name: Name,
    pub format: Format,
    /// That of a [scaled product](Self::is_scaled) has 128 added, and that of a [typed access](Self::is_typed) or of one
    /// in the VSAMPLE format has 256.
    pub code: u16,
    /// The VOP3 opcode of a VOP1, VOP2 or VOPC instruction.
    pub vop3_code: Option<u16>,
    /// The VOPD opcode. Only those below 16 can come first in a pair.
    pub dual_code: Option<u8>,
    pub dst: [Slot; 2],
    pub src: [Slot; 4],
    pub imm: Immediate,
    pub traits: Traits,
    pub pipeline: Pipeline,
    pub reads: Implicit,
    pub writes: Implicit,
    /// The sources that take `neg` and `abs` (or `neg_hi`), a bit each.
    pub neg: u8,
    /// The sources that take `sext` in SDWA.
    pub sext: u8,
    /// The bits of [`Inst::op_sel`] that may be set.
    pub op_sel: u8,
}

impl Row {
    pub fn mnemonic(&self) -> &'static str {
        self.name.text()
    }

    /// An instruction with these operands, in the shortest encoding, with no modifiers. Operands past the last
    /// position are ignored.
    #[inline]
    pub fn inst(&self, dst: &[Operand], src: &[Operand]) -> Inst {
        Inst {
            op: self.op,
            wide: false,
            dst: std::array::from_fn(|index| dst.get(index).copied().unwrap_or(Operand::NONE)),
            src: std::array::from_fn(|index| src.get(index).copied().unwrap_or(Operand::NONE)),
            literal: 0,
            imm: 0,
            flags: Flags::empty(),
            neg: 0,
            abs: 0,
            neg_hi: 0,
            sext: 0,
            op_sel: 0,
            op_sel_hi: if self.format == Format::Vop3p && !self.traits.contains(Traits::MIX) {
                self.op_sel_hi()
            } else {
                0
            },
            omod: 0,
            extension: Extension::None,
        }
    }

    /// The bits of [`Inst::op_sel_hi`] that may be set.
    #[inline]
    pub fn op_sel_hi(&self) -> u8 {
        if matches!(self.format, Format::Vop3p | Format::Mai) && !self.is_sparse() { self.op_sel } else { 0 }
    }

    /// Whether it is a product whose last two sources scale its factors. It takes [`Extension::Scaled`].
    #[inline]
    pub fn is_scaled(&self) -> bool {
        self.traits.contains(Traits::FORMATS) && self.src[3].is_present()
    }

    /// Whether it is a product whose third source is an index into its second, and which adds to its destination.
    #[inline]
    pub fn is_sparse(&self) -> bool {
        matches!(self.pipeline, Pipeline::Matrix { .. }) && self.traits.contains(Traits::TIED)
    }

    /// Whether it is a buffer access that names the format of its data. It takes [`Extension::Typed`].
    #[inline]
    pub fn is_typed(&self) -> bool {
        self.format == Format::Mubuf && self.code >= 256
    }

    /// Whether it is one of the instructions that synchronise the waves of a grid. They are written with `gds`.
    pub fn is_grid_sync(&self) -> bool {
        self.format == Format::Ds && self.op.name().starts_with("ds_gws_")
    }

    /// How many registers destination `index` of `inst` covers.
    #[inline]
    pub fn dst_dwords(&self, inst: &Inst, index: usize) -> u8 {
        match inst.extension {
            Extension::Image(image) if self.dst[index].is_present() => image.data_dwords(self),
            _ => self.dst[index].dwords,
        }
    }

    /// How many registers each destination and each source of `inst` covers.
    #[inline(always)]
    pub fn dwords(&self, inst: &Inst) -> ([u8; 2], [u8; 4]) {
        let ([d0, d1], [s0, s1, s2, s3]) = (&self.dst, &self.src);
        match self.format {
            Format::Mai | Format::Global | Format::Mubuf | Format::Mimg => self.varying_dwords(inst),
            _ => ([d0.dwords, d1.dwords], [s0.dwords, s1.dwords, s2.dwords, s3.dwords]),
        }
    }

    #[inline(never)]
    fn varying_dwords(&self, inst: &Inst) -> ([u8; 2], [u8; 4]) {
        let source = |index| self.src_dwords(inst, index);
        ([self.dst_dwords(inst, 0), self.dst_dwords(inst, 1)], [source(0), source(1), source(2), source(3)])
    }

    /// What executes `inst`. A product with no 8-bit factor takes half of its row's passes.
    #[inline(always)]
    pub fn pipeline_of(&self, inst: &Inst) -> Pipeline {
        match self.pipeline {
            Pipeline::Matrix { unit, passes } if self.has_narrow_factors(inst) => {
                Pipeline::Matrix { unit, passes: passes / 2 }
            }
            pipeline => pipeline,
        }
    }

    #[inline(never)]
    fn has_narrow_factors(&self, inst: &Inst) -> bool {
        (0..2).all(|side| self.src_dwords(inst, side) < self.src[side].dwords)
    }

    /// How many registers source `index` of `inst` covers. An address's width depends on the addressing mode, and
    /// a factor's may on its format.
    #[inline(always)]
    pub fn src_dwords(&self, inst: &Inst, index: usize) -> u8 {
        match self.format {
            Format::Global if index == Inst::ADDRESS && inst.src[Inst::BASE] != Operand::NONE => {
                self.src[index].dwords / 2
            }
            Format::Mubuf if index == Inst::ADDRESS => {
                u8::from(inst.flags.contains(Flags::OFFEN)) + u8::from(inst.flags.contains(Flags::IDXEN))
            }
            Format::Mimg if let Extension::Image(image) = inst.extension => match index {
                Inst::ADDRESS if image.modes.contains(crate::ImageModes::SCATTERED) => 1,
                Inst::ADDRESS => image.address,
                Inst::DATA if self.src[index].is_present() => image.data_dwords(self),
                _ => self.src[index].dwords,
            },
            Format::Mai if index < 2 && self.traits.contains(Traits::FORMATS) => {
                let format = inst.extension.matrix_controls()[2 * index];
                Extension::factor_dwords(format.into()).unwrap_or(self.src[index].dwords)
            }
            _ => self.src[index].dwords,
        }
    }
}

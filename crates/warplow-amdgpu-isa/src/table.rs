//! The opcode tables and the types that describe a row. `build.rs` compiles the data from `tables/`.

use crate::{Extension, Flags, Inst, Operand};

include!(concat!(env!("OUT_DIR"), "/tables.rs"));

/// A processor with an opcode table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Processor {
    Gfx942,
    Gfx1100,
}

/// Processors of one family lay out their instruction words alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Gfx9,
    Gfx11,
}

struct Table {
    rows: &'static [Row],
    by_op: &'static [u16],
    by_code: &'static [(Format, u16, u16)],
}

impl Processor {
    pub const ALL: [Processor; 2] = [Processor::Gfx942, Processor::Gfx1100];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|cpu| cpu.name() == name)
    }

    pub const fn name(self) -> &'static str {
        match self {
            Self::Gfx942 => "gfx942",
            Self::Gfx1100 => "gfx1100",
        }
    }

    pub const fn family(self) -> Family {
        match self {
            Self::Gfx942 => Family::Gfx9,
            Self::Gfx1100 => Family::Gfx11,
        }
    }

    /// Lanes in a wave. It sets the width of lane masks in the table.
    pub const fn wave_size(self) -> u32 {
        match self {
            Self::Gfx942 => 64,
            Self::Gfx1100 => 32,
        }
    }

    /// How many registers `s0`, `s1`, ... there are.
    pub const fn sgpr_count(self) -> u16 {
        match self.family() {
            Family::Gfx9 => 102,
            Family::Gfx11 => 106,
        }
    }

    /// Whether there are accumulation registers. Such processors also start every vector tuple at an even register.
    pub const fn has_agprs(self) -> bool {
        matches!(self, Self::Gfx942)
    }

    #[inline]
    fn table(self) -> Table {
        match self {
            Self::Gfx942 => Table { rows: &GFX942_ROWS, by_op: &GFX942_BY_OP, by_code: &GFX942_BY_CODE },
            Self::Gfx1100 => Table { rows: &GFX1100_ROWS, by_op: &GFX1100_BY_OP, by_code: &GFX1100_BY_CODE },
        }
    }

    pub fn rows(self) -> &'static [Row] {
        self.table().rows
    }

    /// This processor's row for `op`, if it has the operation.
    #[inline]
    pub fn row(self, op: Op) -> Option<&'static Row> {
        let table = self.table();
        table.rows.get(usize::from(table.by_op[op as usize]))
    }

    pub(crate) fn row_by_code(self, format: Format, code: u16) -> Option<&'static Row> {
        let table = self.table();
        let found = table.by_code.binary_search_by_key(&(format, code), |entry| (entry.0, entry.1)).ok()?;
        Some(&table.rows[usize::from(table.by_code[found].2)])
    }
}

/// The start and length of a mnemonic in `NAME_TEXT`.
#[derive(Clone, Copy, Debug)]
struct Name(u32, u8);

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
    Mubuf,
}

impl Format {
    pub fn is_scalar_alu(self) -> bool {
        self <= Format::Sopp
    }

    pub fn is_vector_alu(self) -> bool {
        (Format::Vop1..=Format::Mai).contains(&self)
    }

    /// Flat, scratch, global and buffer access.
    pub fn is_vector_memory(self) -> bool {
        self >= Format::Flat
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
    }
}

/// How one processor spells and encodes an operation.
#[derive(Debug)]
pub struct Row {
    pub op: Op,
    name: Name,
    pub format: Format,
    pub code: u16,
    /// The VOP3 opcode of a VOP1, VOP2 or VOPC instruction.
    pub vop3_code: Option<u16>,
    /// The VOPD opcode. Only those below 16 can come first in a pair.
    pub dual_code: Option<u8>,
    pub dst: [Slot; 2],
    pub src: [Slot; 4],
    pub imm: Immediate,
    pub traits: Traits,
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
            op_sel_hi: if self.traits.contains(Traits::MIX) { 0 } else { self.op_sel_hi() },
            omod: 0,
            extension: Extension::None,
        }
    }

    /// The bits of [`Inst::op_sel_hi`] that may be set.
    #[inline]
    pub fn op_sel_hi(&self) -> u8 {
        if self.format == Format::Vop3p { self.op_sel } else { 0 }
    }

    /// How many registers source `index` of `inst` covers. An address's width depends on the addressing mode.
    #[inline]
    pub fn src_dwords(&self, inst: &Inst, index: usize) -> u8 {
        match self.format {
            Format::Global if index == Inst::ADDRESS && inst.src[Inst::BASE] != Operand::NONE => {
                self.src[index].dwords / 2
            }
            Format::Mubuf if index == Inst::ADDRESS => {
                u8::from(inst.flags.contains(Flags::OFFEN)) + u8::from(inst.flags.contains(Flags::IDXEN))
            }
            _ => self.src[index].dwords,
        }
    }
}

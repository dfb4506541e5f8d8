//! The instruction sets: an opcode table, how it is encoded, and the lanes of a wave.

use crate::table::*;
use std::ops::Range;

/// A generation of instruction encodings. Only this crate tells them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Encoding {
    Gfx9,
    Gfx10,
    Gfx11,
    Gfx12,
}

impl Encoding {
    /// This generation's one of four values, of which gfx9's is the first.
    #[inline(always)]
    pub fn pick<T: Copy>(self, values: [T; 4]) -> T {
        values[self as usize]
    }

    /// Whether there is a register that reads as zero and takes any write.
    pub fn has_null(self) -> bool {
        self >= Self::Gfx10
    }

    /// Whether a 32-bit encoding takes bit 7 of a 16-bit operand's VGPR number for the half.
    pub fn has_true16(self) -> bool {
        self >= Self::Gfx11
    }

    /// Whether the text has `.l` and `.h`. For gfx12, `llvm-mc` 22 reads them only if it is told to.
    pub fn names_halves(self) -> bool {
        self == Self::Gfx11
    }
}

struct Table {
    /// The first processor to have it.
    name: &'static str,
    encoding: Encoding,
    sgprs: u16,
    constant_bus: u8,
    has_agprs: bool,
    aligns_tuples: bool,
    has_wide_literals: bool,
    has_dpp8: bool,
    has_scalars_in_dpp: bool,
    has_scope_bits: bool,
    has_wave32: bool,
    /// Each operation's place in `ROWS`, for waves of 32 and of 64.
    by_op: [&'static [u16; Op::COUNT]; 2],
    by_code: &'static [(Format, u16, Op)],
}

const CDNA3: Table = Table {
    name: "gfx942",
    encoding: Encoding::Gfx9,
    sgprs: 102,
    constant_bus: 1,
    has_agprs: true,
    aligns_tuples: true,
    has_wide_literals: false,
    has_dpp8: false,
    has_scalars_in_dpp: false,
    has_scope_bits: true,
    has_wave32: false,
    by_op: [&GFX942_WAVE64; 2],
    by_code: &GFX942_BY_CODE,
};

const RDNA3: Table = Table {
    name: "gfx1100",
    encoding: Encoding::Gfx11,
    sgprs: 106,
    constant_bus: 2,
    has_agprs: false,
    aligns_tuples: false,
    has_wide_literals: true,
    has_dpp8: true,
    has_scalars_in_dpp: false,
    has_scope_bits: false,
    has_wave32: true,
    by_op: [&GFX1100_WAVE32, &GFX1100_WAVE64],
    by_code: &GFX1100_BY_CODE,
};

static TABLES: [Table; Isa::ALL.len()] = [
    CDNA3,
    Table { name: "gfx950", by_op: [&GFX950_WAVE64; 2], by_code: &GFX950_BY_CODE, ..CDNA3 },
    Table { name: "gfx9-4-generic", by_op: [&GFX9_4_GENERIC_WAVE64; 2], by_code: &GFX9_4_GENERIC_BY_CODE, ..CDNA3 },
    RDNA3,
    Table {
        name: "gfx1150",
        has_scalars_in_dpp: true,
        by_op: [&GFX1150_WAVE32, &GFX1150_WAVE64],
        by_code: &GFX1150_BY_CODE,
        ..RDNA3
    },
    Table {
        name: "gfx1200",
        encoding: Encoding::Gfx12,
        has_scalars_in_dpp: true,
        by_op: [&GFX1200_WAVE32, &GFX1200_WAVE64],
        by_code: &GFX1200_BY_CODE,
        ..RDNA3
    },
    Table { name: "gfx90a", has_scope_bits: false, by_op: [&GFX90A_WAVE64; 2], by_code: &GFX90A_BY_CODE, ..CDNA3 },
    Table {
        name: "gfx1030",
        encoding: Encoding::Gfx10,
        by_op: [&GFX1030_WAVE32, &GFX1030_WAVE64],
        by_code: &GFX1030_BY_CODE,
        ..RDNA3
    },
];

/// An instruction set, in waves of one size. Several processors may have the same.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Isa {
    table: u8,
    is_wave64: bool,
}

impl std::fmt::Debug for Isa {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} in waves of {}", self.table_name(), self.wave_size())
    }
}

impl Isa {
    pub const GFX942: Self = Self { table: 0, is_wave64: true };
    pub const GFX950: Self = Self { table: 1, is_wave64: true };
    /// What gfx942 and gfx950 do alike.
    pub const GFX9_4_GENERIC: Self = Self { table: 2, is_wave64: true };
    pub const GFX1100: Self = Self { table: 3, is_wave64: false };
    pub const GFX1150: Self = Self { table: 4, is_wave64: false };
    pub const GFX1200: Self = Self { table: 5, is_wave64: false };
    pub const GFX90A: Self = Self { table: 6, is_wave64: true };
    pub const GFX1030: Self = Self { table: 7, is_wave64: false };
    /// Each table, in the waves that LLVM gives it by default.
    pub const ALL: [Self; 8] = [
        Self::GFX942,
        Self::GFX950,
        Self::GFX9_4_GENERIC,
        Self::GFX1100,
        Self::GFX1150,
        Self::GFX1200,
        Self::GFX90A,
        Self::GFX1030,
    ];

    /// The remainder spares every question a check of the bounds.
    #[inline(always)]
    fn table(self) -> &'static Table {
        &TABLES[usize::from(self.table) % TABLES.len()]
    }

    /// The same instructions in waves of so many lanes, if there are such waves.
    pub fn in_waves_of(self, lanes: u32) -> Option<Self> {
        (lanes == 64 || lanes == 32 && self.table().has_wave32).then_some(Self { is_wave64: lanes == 64, ..self })
    }

    /// The name of its file in `tables/`, which is that of one processor that has it.
    pub fn table_name(self) -> &'static str {
        self.table().name
    }

    pub fn from_table_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|isa| isa.table_name() == name)
    }

    #[inline]
    pub(crate) fn encoding(self) -> Encoding {
        self.table().encoding
    }

    /// Lanes in a wave. The rows' lane masks are as wide.
    #[inline]
    pub const fn wave_size(self) -> u32 {
        if self.is_wave64 { 64 } else { 32 }
    }

    /// How many registers `s0`, `s1`, ... there are.
    #[inline]
    pub fn sgpr_count(self) -> u16 {
        self.table().sgprs
    }

    /// Whether there are accumulation registers.
    #[inline]
    pub fn has_agprs(self) -> bool {
        self.table().has_agprs
    }

    /// Whether every vector tuple starts at an even register.
    #[inline]
    pub fn aligns_tuples(self) -> bool {
        self.table().aligns_tuples
    }

    /// Whether a 64-bit vector encoding can take a literal.
    #[inline]
    pub fn has_wide_literals(self) -> bool {
        self.table().has_wide_literals
    }

    pub fn has_dpp8(self) -> bool {
        self.table().has_dpp8
    }

    /// Whether the second source of a 64-bit encoding with DPP can be scalar.
    pub(crate) fn has_scalars_in_dpp(self) -> bool {
        self.table().has_scalars_in_dpp
    }

    /// Whether vector memory instructions have `sc0`, `sc1` and `nt`, in place of `glc`, `dlc` and `slc`.
    pub fn has_scope_bits(self) -> bool {
        self.table().has_scope_bits
    }

    /// Whether memory instructions have `th` and `scope`, in place of either set.
    pub fn has_temporal_hints(self) -> bool {
        self.encoding() == Encoding::Gfx12
    }

    /// The offsets that global and scratch instructions can hold.
    #[inline]
    pub fn global_offsets(self) -> Range<i64> {
        let reach = 1 << self.encoding().pick([12, 11, 12, 23]);
        -reach..reach
    }

    /// Those that buffer instructions can.
    #[inline]
    pub fn buffer_offsets(self) -> Range<i64> {
        0..1 << self.encoding().pick([12, 12, 12, 23])
    }

    /// Whether a scratch access can have both a vector and a scalar address.
    pub fn has_two_scratch_addresses(self) -> bool {
        self.has_scope_bits() || self.encoding() >= Encoding::Gfx11
    }

    /// Whether it can have neither.
    pub fn has_constant_scratch_addresses(self) -> bool {
        self.has_scope_bits() || self.encoding() >= Encoding::Gfx10
    }

    /// How many scalar values a vector instruction can read, those that it does not name included.
    #[inline]
    pub fn constant_bus(self, op: Op) -> usize {
        match op {
            Op::VLshlrevB64 | Op::VLshrrevB64 | Op::VAshrrevI64 => 1,
            _ => self.table().constant_bus.into(),
        }
    }

    #[inline(always)]
    fn by_op(self) -> &'static [u16; Op::COUNT] {
        self.table().by_op[usize::from(self.is_wave64)]
    }

    pub fn rows(self) -> impl Iterator<Item = &'static Row> + Clone {
        self.by_op().iter().filter_map(|&place| ROWS.get(usize::from(place)))
    }

    /// The row for `op`, if there is such an operation here.
    #[inline(always)]
    pub fn row(self, op: Op) -> Option<&'static Row> {
        ROWS.get(usize::from(self.by_op()[op as usize]))
    }

    pub(crate) fn row_by_code(self, format: Format, code: u16) -> Option<&'static Row> {
        let by_code = self.table().by_code;
        let found = by_code.binary_search_by_key(&(format, code), |entry| (entry.0, entry.1)).ok()?;
        self.row(by_code[found].2)
    }
}

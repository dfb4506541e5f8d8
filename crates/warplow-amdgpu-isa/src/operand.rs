//! Operands, numbered as in a VOP3 source field, with the AGPRs after the VGPRs.

use crate::Type;

/// The first register of a tuple, an inline constant, or the instruction's literal. The row gives the width.
///
/// The numbering is the same on all processors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Operand(pub(crate) u16);

const FIRST_FLOAT: u16 = 240;

/// The inline floats as text and as f16, f32 and f64.
pub(crate) const INLINE_FLOATS: [(&str, u16, u32, u64); 9] = [
    ("0.5", 0x3800, 0x3f00_0000, 0x3fe0 << 48),
    ("-0.5", 0xb800, 0xbf00_0000, 0xbfe0 << 48),
    ("1.0", 0x3c00, 0x3f80_0000, 0x3ff0 << 48),
    ("-1.0", 0xbc00, 0xbf80_0000, 0xbff0 << 48),
    ("2.0", 0x4000, 0x4000_0000, 0x4000 << 48),
    ("-2.0", 0xc000, 0xc000_0000, 0xc000 << 48),
    ("4.0", 0x4400, 0x4080_0000, 0x4010 << 48),
    ("-4.0", 0xc400, 0xc080_0000, 0xc010 << 48),
    ("0.15915494", 0x3118, 0x3e22_f983, 0x3fc4_5f30_6dc9_c882),
];

impl Operand {
    /// An absent operand, or `off`.
    pub const NONE: Self = Self(u16::MAX);
    pub const FLAT_SCRATCH: Self = Self(102);
    pub const VCC: Self = Self(106);
    pub const VCC_HI: Self = Self(107);
    pub const TTMP0: Self = Self(108);
    pub const M0: Self = Self(124);
    pub const NULL: Self = Self(125);
    pub const EXEC: Self = Self(126);
    pub const EXEC_HI: Self = Self(127);
    pub const ZERO: Self = Self(128);
    pub const SHARED_BASE: Self = Self(235);
    pub const SHARED_LIMIT: Self = Self(236);
    pub const PRIVATE_BASE: Self = Self(237);
    pub const PRIVATE_LIMIT: Self = Self(238);
    pub const VCCZ: Self = Self(251);
    pub const EXECZ: Self = Self(252);
    pub const SCC: Self = Self(253);
    /// Stands for [`Inst::literal`](crate::Inst::literal).
    pub const LITERAL: Self = Self(255);

    /// Scalar register `index`, which must be below 128. From 106 up these are VCC and the other named registers.
    pub const fn sgpr(index: u8) -> Self {
        if index < 128 { Self(index as u16) } else { Self::NONE }
    }

    pub const fn vgpr(index: u8) -> Self {
        Self(256 + index as u16)
    }

    pub const fn agpr(index: u8) -> Self {
        Self(512 + index as u16)
    }

    /// 0 to 127 for scalar registers, 128 to 255 for constants, 256 up for VGPRs and 512 up for AGPRs.
    pub const fn code(self) -> u16 {
        self.0
    }

    /// The register `count` places on.
    pub const fn plus(self, count: u16) -> Self {
        Self(self.0.saturating_add(count))
    }

    /// Whether this is a scalar register, numbered or named.
    pub const fn is_sgpr(self) -> bool {
        self.0 < 128
    }

    pub const fn is_vgpr(self) -> bool {
        self.0 >> 8 == 1
    }

    pub const fn is_agpr(self) -> bool {
        self.0 >> 8 == 2
    }

    pub const fn is_vector(self) -> bool {
        self.is_vgpr() || self.is_agpr()
    }

    pub const fn is_inline(self) -> bool {
        matches!(self.0, 128..=208 | 240..=248)
    }

    /// A register's number within its file.
    pub const fn index(self) -> u8 {
        self.0 as u8
    }

    /// The inline constant for an integer from -16 to 64.
    pub const fn int(value: i64) -> Option<Self> {
        match value {
            0..=64 => Some(Self(128 + value as u16)),
            -16..=-1 => Some(Self((192 - value) as u16)),
            _ => None,
        }
    }

    pub(crate) fn inline_int(self) -> Option<i64> {
        match self.0 {
            128..=192 => Some(i64::from(self.0) - 128),
            193..=208 => Some(192 - i64::from(self.0)),
            _ => None,
        }
    }

    pub(crate) fn inline_float(self) -> Option<&'static (&'static str, u16, u32, u64)> {
        INLINE_FLOATS.get(usize::from(self.0.checked_sub(FIRST_FLOAT)?))
    }

    /// The inline constant that an operand of type `ty` reads as `bits` (zero-extended), if there is one.
    pub fn inline(ty: Type, bits: u64) -> Option<Self> {
        let signed = match ty {
            _ if ty.is_16_bit() => i64::from(u16::try_from(bits).ok()? as i16),
            _ if ty.is_64_bit() => bits as i64,
            _ => i64::from(u32::try_from(bits).ok()? as i32),
        };
        let mut floats = (FIRST_FLOAT..FIRST_FLOAT + 9).map(Self);
        Self::int(signed).or_else(|| floats.find(|float| ty != Type::B16 && float.constant(ty, 0) == Some(bits)))
    }

    /// The bits that an operand of type `ty` reads from this inline constant, or from the literal. A 16-bit type
    /// gets 32 bits, of which the instruction selects a half.
    pub fn constant(self, ty: Type, literal: u32) -> Option<u64> {
        if self == Self::LITERAL {
            return Some(match ty {
                Type::F64 => u64::from(literal) << 32,
                Type::I64 => literal as i32 as u64,
                _ => u64::from(literal),
            });
        }
        if let Some(value) = self.inline_int() {
            return Some(if ty.is_64_bit() { value as u64 } else { u64::from(value as u32) });
        }
        let &(_, half, single, double) = self.inline_float()?;
        Some(match ty {
            Type::F16 | Type::V2f16 => u64::from(half),
            Type::Bf16 | Type::V2bf16 => u64::from(single >> 16),
            _ if ty.is_64_bit() => double,
            _ => u64::from(single),
        })
    }
}

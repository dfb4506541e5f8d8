use crate::float::{BF16, E4M3, E5M2, F16, F32, F64, Format, TF32};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bits,
    Unsigned,
    Signed,
    Float(Format),
}

/// An instruction's or a variable's type. A predicate is one untyped bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub kind: Kind,
    /// The whole width, both halves of a packed type included.
    pub bits: u32,
    /// Whether it holds two elements, like `.f16x2`.
    pub packed: bool,
}

impl Type {
    pub const PRED: Self = Self::bits(1);
    pub const B32: Self = Self::bits(32);
    pub const B64: Self = Self::bits(64);

    pub const fn bits(bits: u32) -> Self {
        Self { kind: Kind::Bits, bits, packed: false }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (element, packed) = name.strip_suffix("x2").map_or((name, false), |element| (element, true));
        let (kind, bits) = match element {
            "f16" => (Kind::Float(F16), 16),
            "bf16" => (Kind::Float(BF16), 16),
            "f32" => (Kind::Float(F32), 32),
            "e4m3" => (Kind::Float(E4M3), 8),
            "e5m2" => (Kind::Float(E5M2), 8),
            "u16" => (Kind::Unsigned, 16),
            "s16" => (Kind::Signed, 16),
            _ if packed => return None,
            "tf32" => (Kind::Float(TF32), 32),
            "f64" => (Kind::Float(F64), 64),
            "pred" => (Kind::Bits, 1),
            "b1" | "b8" | "b16" | "b32" | "b64" | "b128" => (Kind::Bits, element[1..].parse().ok()?),
            "u2" | "u4" | "u8" | "u32" | "u64" => (Kind::Unsigned, element[1..].parse().ok()?),
            "s2" | "s4" | "s8" | "s32" | "s64" => (Kind::Signed, element[1..].parse().ok()?),
            _ => return None,
        };
        Some(Self { kind, bits: bits << u32::from(packed), packed })
    }

    pub fn size(self) -> usize {
        self.bits.div_ceil(8) as usize
    }

    /// One element of a packed type, or the type itself.
    pub fn element(self) -> Self {
        Self { bits: self.bits >> u32::from(self.packed), packed: false, ..self }
    }

    #[inline]
    pub fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub fn format(self) -> Option<Format> {
        match self.kind {
            Kind::Float(format) => Some(format),
            _ => None,
        }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        low_bits(self.bits)
    }

    /// The integer in the low bits of `value`.
    #[inline]
    pub fn int(self, value: u64) -> i128 {
        let unused = 64u32.saturating_sub(self.bits);
        if self.is_signed() { ((value << unused) as i64 >> unused).into() } else { (value & self.mask()).into() }
    }

    /// The value of a matrix's element. The low bits of a `.tf32` are ignored.
    pub fn factor(self, element: u64) -> f64 {
        match self.format() {
            Some(format) => format.to_f64(element >> (self.bits - format.bits())),
            None => self.int(element) as f64,
        }
    }

    /// The nearest integer that the type holds, sign-extended if it is signed.
    #[inline]
    pub fn saturate(self, value: i128) -> u64 {
        let max = i128::from(self.mask() >> u32::from(self.is_signed()));
        value.clamp(if self.is_signed() { -max - 1 } else { 0 }, max) as u64
    }

    /// Applies `operation` to the operands, or to each half of them if the type is packed.
    #[inline]
    pub fn map<const N: usize>(self, operands: [u64; N], operation: impl Fn([u64; N]) -> u64) -> u64 {
        if !self.packed {
            return operation(operands);
        }
        let (half, mask) = (self.bits / 2, self.element().mask());
        operation(operands.map(|x| x & mask)) & mask | (operation(operands.map(|x| x >> half & mask)) & mask) << half
    }
}

/// A mask of the low `count` bits, or of all 64.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Const,
    Param,
    Local,
}

impl Space {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "global" => Self::Global,
            // Without clusters, a block is a cluster of its own.
            "shared" | "shared::cta" | "shared::cluster" => Self::Shared,
            "const" => Self::Const,
            "param" | "param::entry" | "param::func" => Self::Param,
            "local" => Self::Local,
            _ => return None,
        })
    }
}

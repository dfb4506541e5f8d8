//! The types that nodes have.

/// A legal type. Integer arithmetic happens in `I32` and `I64`; `I16` and `I128` only carry bits to and from the
/// instructions that need them, and the pairs only exist around packed arithmetic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vt {
    Void,
    I1,
    I16,
    I32,
    I64,
    I128,
    F16,
    BF16,
    F32,
    F64,
    V2I16,
    V2F16,
    V2BF16,
    V2F32,
    /// State that one node leaves for the very next one, such as a carry flag.
    Glue,
}

impl Vt {
    pub const ALL: [Self; 15] = {
        use Vt::*;
        [Void, I1, I16, I32, I64, I128, F16, BF16, F32, F64, V2I16, V2F16, V2BF16, V2F32, Glue]
    };

    pub const fn bits(self) -> u32 {
        match self {
            Self::Void | Self::Glue => 0,
            Self::I1 => 1,
            Self::I16 | Self::F16 | Self::BF16 => 16,
            Self::I32 | Self::F32 | Self::V2I16 | Self::V2F16 | Self::V2BF16 => 32,
            Self::I64 | Self::F64 | Self::V2F32 => 64,
            Self::I128 => 128,
        }
    }

    /// Whether this is a scalar integer.
    pub const fn is_int(self) -> bool {
        VtSet::INT.or(VtSet::of(&[Self::I1, Self::I128])).contains(self)
    }

    /// The bits that a value of this type has, up to 64.
    pub const fn mask(self) -> u64 {
        if self.bits() >= 64 { u64::MAX } else { (1 << self.bits()) - 1 }
    }

    /// The narrowest integer type that holds this many bits, up to 128.
    pub const fn int(bits: u32) -> Self {
        match bits {
            0..=1 => Self::I1,
            2..=16 => Self::I16,
            17..=32 => Self::I32,
            33..=64 => Self::I64,
            _ => Self::I128,
        }
    }

    /// The type in which arithmetic on this many bits happens, a word at a time if they are more than 64.
    pub const fn word(bits: u32) -> Self {
        if bits <= 32 { Self::I32 } else { Self::I64 }
    }

    /// The integer type of the same width.
    pub const fn as_int(self) -> Self {
        Self::int(self.bits())
    }

    /// The bits of a float's fraction, without the implied one.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            _ => 52,
        }
    }

    /// A float's exponent bias.
    pub const fn bias(self) -> u32 {
        (1 << (self.bits() - self.fraction_bits() - 2)) - 1
    }

    /// The bits of a float's positive infinity, which are also the mask of its exponent.
    pub const fn infinity(self) -> u64 {
        (self.mask() >> 1) & !((1 << self.fraction_bits()) - 1)
    }

    /// The highest bit.
    pub const fn sign_bit(self) -> u64 {
        self.mask() ^ (self.mask() >> 1)
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VtSet(pub u16);

impl VtSet {
    pub const ALL: Self = Self::of(&Vt::ALL);
    pub const VALUE: Self = Self(Self::ALL.0 & !Self::of(&[Vt::Void, Vt::Glue]).0);
    pub const INT: Self = Self::of(&[Vt::I16, Vt::I32, Vt::I64]);
    pub const POINTER: Self = Self::of(&[Vt::I32, Vt::I64]);
    pub const FLOAT: Self = Self::of(&[Vt::F16, Vt::BF16, Vt::F32, Vt::F64, Vt::V2F16, Vt::V2BF16, Vt::V2F32]);

    pub const fn of(types: &[Vt]) -> Self {
        let (mut set, mut i) = (0, 0);
        while i < types.len() {
            set |= 1 << types[i] as u16;
            i += 1;
        }
        Self(set)
    }

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn and(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub const fn contains(self, vt: Vt) -> bool {
        self.0 >> vt as u16 & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Vt> {
        Vt::ALL.into_iter().filter(move |&vt| self.contains(vt))
    }
}

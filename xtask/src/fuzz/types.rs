//! The types of generated programs, and constants of them.

use std::fmt;

use warplow_sim::float::{BF16, F16, F32, F64, Format, Round};

use super::random::Random;

/// AMD's numbers for the address spaces. NVIDIA's differ only in that its allocas are generic.
#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    Generic = 0,
    Global = 1,
    Shared = 3,
    Constant = 4,
    Private = 5,
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Int(usize),
    Float(Format),
    Vector(usize, Box<Type>),
    Array(usize, Box<Type>),
    Struct { fields: Vec<Type>, packed: bool },
    Pointer(Space),
}

pub const I1: Type = Type::Int(1);
pub const I32: Type = Type::Int(32);
pub const I64: Type = Type::Int(64);

impl Type {
    /// A vector's element, or the type itself.
    pub fn scalar(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    pub fn length(&self) -> Option<usize> {
        if let Self::Vector(length, _) = self { Some(*length) } else { None }
    }

    /// The same shape with another element.
    pub fn with(&self, scalar: Self) -> Self {
        match self {
            Self::Vector(length, _) => Self::Vector(*length, scalar.into()),
            _ => scalar,
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self.scalar(), Self::Int(_))
    }

    pub fn format(&self) -> Option<Format> {
        if let Self::Float(format) = self.scalar() { Some(*format) } else { None }
    }

    /// Whether it is a number or a vector of numbers.
    pub fn is_numeric(&self) -> bool {
        self.is_int() || self.format().is_some()
    }

    /// The width of a numeric type.
    pub fn bits(&self) -> usize {
        match self {
            Self::Int(bits) => *bits,
            Self::Float(format) => format.bits() as usize,
            Self::Vector(length, element) => length * element.bits(),
            _ => 0,
        }
    }

    /// Whether every bit of its bytes in memory is defined, and the same on every target.
    pub fn is_plain_bytes(&self) -> bool {
        let element = self.scalar().bits();
        self.is_numeric() && element.is_multiple_of(8) && (self.length().is_none() || element.is_power_of_two())
    }

    pub fn fields(&self) -> Vec<Self> {
        match self {
            Self::Array(length, element) => vec![(**element).clone(); *length],
            Self::Struct { fields, .. } => fields.clone(),
            _ => Vec::new(),
        }
    }

    /// Its part of an intrinsic's name.
    pub fn suffix(&self) -> String {
        match self {
            Self::Float(BF16) => "bf16".into(),
            Self::Float(format) => format!("f{}", format.bits()),
            Self::Vector(length, element) => format!("v{length}{}", element.suffix()),
            Self::Pointer(space) => format!("p{}", *space as u32),
            _ => self.to_string(),
        }
    }

    /// The constant whose every element is the integer `value`, taken as signed.
    pub fn splat(&self, value: i128) -> String {
        let scalar = match *self.scalar() {
            Self::Float(format) => float_literal(format, format.round_int(value, Round::NearestEven)),
            Self::Int(bits @ ..128) => (value << (128 - bits) >> (128 - bits)).to_string(),
            _ => value.to_string(),
        };
        self.splat_literal(scalar)
    }

    pub fn splat_literal(&self, scalar: String) -> String {
        if self.length().is_some() { format!("splat ({} {scalar})", self.scalar()) } else { scalar }
    }

    pub fn constant(&self, random: &mut Random) -> String {
        let list = |types: Vec<Self>, random: &mut Random| {
            types.iter().map(|ty| format!("{ty} {}", ty.constant(random))).collect::<Vec<_>>().join(", ")
        };
        match self {
            &Self::Int(bits) => self.splat(random.integer(bits) as i128),
            &Self::Float(format) => float_literal(format, float_bits(format, random)),
            Self::Pointer(_) => "null".into(),
            _ if random.percent(10) => "zeroinitializer".into(),
            Self::Vector(_, element) if random.percent(40) => self.splat_literal(element.constant(random)),
            Self::Vector(length, element) => format!("<{}>", list(vec![(**element).clone(); *length], random)),
            Self::Array(..) => format!("[{}]", list(self.fields(), random)),
            Self::Struct { packed: false, .. } => format!("{{ {} }}", list(self.fields(), random)),
            Self::Struct { packed: true, .. } => format!("<{{ {} }}>", list(self.fields(), random)),
        }
    }
}

/// A float that is not a NaN: ordinary, or at an edge of the format or of a conversion.
pub fn float_bits(format: Format, random: &mut Random) -> u64 {
    let nearest = |value: f64| format.round_f64(value, Round::NearestEven);
    let magnitude = match random.below(10) {
        0 => random.pick(&[0, 1, format.largest(false), format.infinity(false), 1 << format.fraction_bits]),
        1 => nearest(2f64.powi(random.pick(&[7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64]))) - random.below(2) as u64,
        2 => random.word() % format.largest(false),
        3..6 => nearest(random.below(12) as f64 / 2.0),
        _ => nearest(random.word() as f64 / 2f64.powi(random.between(52, 68) as i32)),
    };
    if random.percent(35) { magnitude | format.sign_bit() } else { magnitude }
}

pub fn float_literal(format: Format, bits: u64) -> String {
    match format {
        F16 => format!("0xH{bits:04X}"),
        BF16 => format!("0xR{bits:04X}"),
        _ => format!("0x{:016X}", format.convert(bits, F64, Round::NearestEven)),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(F16) => f.write_str("half"),
            Self::Float(BF16) => f.write_str("bfloat"),
            Self::Float(F32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Vector(length, element) => write!(f, "<{length} x {element}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct { fields, packed } => {
                let fields = fields.iter().map(Self::to_string).collect::<Vec<_>>().join(", ");
                if *packed { write!(f, "<{{ {fields} }}>") } else { write!(f, "{{ {fields} }}") }
            }
            Self::Pointer(Space::Generic) => f.write_str("ptr"),
            Self::Pointer(space) => write!(f, "ptr addrspace({})", *space as u32),
        }
    }
}

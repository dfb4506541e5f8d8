//! The formats of texels and of buffers' elements, and how their components pass to and from registers.

use crate::amdgpu::Stop;
use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::program::RegisterRange;
use crate::amdgpu::wave::Wave;
use crate::float::{F16, F32, Round};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}
use Kind::*;

/// CDNA's data formats from 1: the bits of each component, from the lowest.
const LAYOUTS: [&[u32]; 14] = [
    &[8],
    &[16],
    &[8; 2],
    &[32],
    &[16; 2],
    &[11, 11, 10],
    &[10, 11, 11],
    &[2, 10, 10, 10],
    &[10, 10, 10, 2],
    &[8; 4],
    &[32; 2],
    &[16; 4],
    &[32; 3],
    &[32; 4],
];
const KINDS: [Kind; 7] = [Unorm, Snorm, Uscaled, Sscaled, Uint, Sint, Float];

/// As registers hold them.
pub(super) type Components = [u32; 4];

#[derive(Clone, Copy)]
pub(super) struct TexelFormat {
    widths: &'static [u32],
    kind: Kind,
    /// For each register, a constant (0 or 1) or a component (from 4), in three bits.
    selects: u64,
    /// Registers hold 16 bits of each component.
    is_short: bool,
}

impl TexelFormat {
    /// `code` is RDNA's number, or CDNA's data format plus 16 times its number format. Without `selects`, each register
    /// has its own component, or zero.
    pub fn new(cpu: &Processor, code: u64, selects: Option<u64>, is_short: bool) -> Result<Self, Stop> {
        // RDNA numbers the pairs that it has, in order.
        let exists = |&(widths, kind): &(&[u32], Kind)| match widths {
            [32, ..] => matches!(kind, Uint | Sint | Float),
            [_, 11, _] => cpu.architecture == Architecture::Rdna2 || kind == Float,
            [2, ..] if cpu.architecture != Architecture::Rdna2 => matches!(kind, Unorm | Snorm | Uint | Sint),
            _ => kind != Float || widths[0] == 16,
        };
        let mut pairs = LAYOUTS.into_iter().flat_map(|widths| KINDS.map(|kind| (widths, kind))).filter(exists);
        let kind = [0, 1, 2, 3, 4, 5, 7].into_iter().position(|number| number == code >> 4).map(|index| KINDS[index]);
        let pair = match cpu.is_cdna() {
            true => LAYOUTS.get((code as usize & 15).wrapping_sub(1)).copied().zip(kind).filter(exists),
            false => pairs.nth((code as usize).wrapping_sub(1)),
        };
        let pair = pair.filter(|(widths, _)| !widths.contains(&11));
        let (widths, kind) = pair.ok_or_else(|| Stop::Unsupported(format!("the data format {code}")))?;
        let selects = selects.unwrap_or(0o7654 & ((1 << (3 * widths.len())) - 1));
        Ok(Self { widths, kind, selects, is_short })
    }

    pub fn bytes(self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    pub fn component_count(self) -> usize {
        self.widths.len()
    }

    fn is_integer(self) -> bool {
        matches!(self.kind, Uint | Sint)
    }

    pub fn one(self) -> u32 {
        if self.is_integer() {
            1
        } else if self.is_short {
            F16.one() as u32
        } else {
            F32.one() as u32
        }
    }

    /// The least and the greatest integer of a component, and the one that stands for 1.0.
    fn range(self, width: u32) -> [i64; 3] {
        let is_signed = matches!(self.kind, Snorm | Sscaled | Sint);
        let most = (1 << (width - u32::from(is_signed))) - 1;
        [if is_signed { -most - 1 } else { 0 }, most, if matches!(self.kind, Unorm | Snorm) { most } else { 1 }]
    }

    pub fn unpack(self, mut bits: u128) -> Components {
        let (mut components, float) = ([0; 4], if self.is_short { F16 } else { F32 });
        for (component, &width) in components.iter_mut().zip(self.widths) {
            let (raw, [least, most, unit]) = (bits as u64 & ((1 << width) - 1), self.range(width));
            let value = if raw as i64 > most { raw as i64 + 2 * least } else { raw as i64 };
            *component = match (self.kind, width) {
                (Uint | Sint, _) => value as u64,
                (Float, _) if width == float.bits() => raw,
                (Float, 16) => F16.convert(raw, F32, Round::NearestEven),
                (Float, _) => F32.convert(raw, F16, Round::Zero),
                (Snorm, _) => float.round_f64(value.max(-unit) as f64 / unit as f64, Round::NearestEven),
                _ => float.round_f64(value as f64 / unit as f64, Round::NearestEven),
            } as u32;
            bits >>= width;
        }
        self.select(components)
    }

    pub fn select(self, components: Components) -> Components {
        std::array::from_fn(|index| match self.selects >> (3 * index) & 7 {
            1 => self.one(),
            select @ 4.. => components[select as usize - 4],
            _ => 0,
        })
    }

    pub fn pack(self, components: Components) -> Result<u128, Stop> {
        if (self.selects ^ 0o7654) & ((1 << (3 * self.widths.len())) - 1) != 0 {
            return Err(Stop::Unsupported("a store that changes the order of the components".into()));
        }
        let float = if self.is_short { F16 } else { F32 };
        let field = |register: u32, width: u32| {
            let ([least, most, unit], raw) = (self.range(width), u64::from(register));
            let value = match self.kind {
                Float if width == float.bits() => return raw,
                Float if width == 16 => return F32.convert(raw, F16, Round::Zero),
                Float => return F16.convert(raw, F32, Round::NearestEven),
                Uint => register.into(),
                Sint if self.is_short => (register as i16).into(),
                Sint => (register as i32).into(),
                Snorm => {
                    (float.to_f64(raw).max(-1.0) * unit as f64).round_ties_even() as i64 * i64::from(!float.is_nan(raw))
                }
                _ => (float.to_f64(raw) * unit as f64).round_ties_even() as i64,
            };
            value.clamp(least, most) as u64 & ((1 << width) - 1)
        };
        Ok(components
            .into_iter()
            .zip(self.widths)
            .rev()
            .fold(0, |bits, (register, &width)| bits << width | u128::from(field(register, width))))
    }
}

/// The values that a lane has in some registers: two in each if they are short.
pub(super) fn read_values(wave: &Wave, registers: RegisterRange, lane: usize, is_short: bool) -> Vec<u32> {
    let words = registers.registers().map(|register| wave.vector(register)[lane]);
    if is_short { words.flat_map(|word| [word & 0xffff, word >> 16]).collect() } else { words.collect() }
}

/// Puts values in a lane's registers. What they do not fill stays.
pub(super) fn write_values(
    wave: &mut Wave,
    registers: RegisterRange,
    lane: usize,
    is_short: bool,
    first: usize,
    values: &[u32],
) {
    for (index, &value) in (first..).zip(values) {
        let (register, shift, mask) = if is_short { (index / 2, index % 2 * 16, 0xffff) } else { (index, 0, u32::MAX) };
        let position = wave.position(registers.first) + register;
        let word = &mut wave.vectors[position][lane];
        *word = *word & !(mask << shift) | (value & mask) << shift;
    }
}

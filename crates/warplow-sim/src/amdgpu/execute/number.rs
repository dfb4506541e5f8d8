//! The types that mnemonics name, and the float modes.

use std::cmp::Ordering;

use crate::amdgpu::processor::{Architecture, Processor};
use crate::amdgpu::wave::Wave;
use crate::float::{self, Format, Round};

/// A type such as `u24` or `bf16`.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::amdgpu) struct Number {
    pub bits: u32,
    pub signed: bool,
    /// `iu8` and `iu4`: each source's `neg` bit says whether it is signed.
    pub sign_varies: bool,
    pub is_float: bool,
    /// Meaningful only for a float.
    pub format: Format,
}

impl Number {
    pub const B32: Number = Number { bits: 32, signed: false, sign_varies: false, is_float: false, format: float::F32 };

    pub fn parse(word: &str) -> Option<Number> {
        let float = |format: Format| {
            Some(Number { bits: format.bits(), signed: true, sign_varies: false, is_float: true, format })
        };
        match word {
            "f16" => float(float::F16),
            "bf16" => float(float::BF16),
            "f32" | "xf32" => float(float::F32),
            "f64" => float(float::F64),
            "fp8" => float(float::E4M3_FNUZ),
            "bf8" => float(float::E5M2_FNUZ),
            "fp6" => float(float::E2M3),
            "bf6" => float(float::E3M2),
            "fp4" => float(float::E2M1),
            _ => {
                let bits = word.strip_prefix(['b', 'i', 'u'])?.trim_start_matches('u').parse().ok()?;
                Some(Number { bits, signed: word.starts_with('i'), sign_varies: word.starts_with("iu"), ..Self::B32 })
            }
        }
    }

    /// On CDNA4 and RDNA4, fp8 and bf8 are the Open Compute Project's.
    pub fn on(self, cpu: &Processor) -> Number {
        let format = match (cpu.architecture, self.format) {
            (Architecture::Cdna4 | Architecture::Rdna4, float::E4M3_FNUZ) => float::E4M3,
            (Architecture::Cdna4 | Architecture::Rdna4, float::E5M2_FNUZ) => float::E5M2,
            (_, format) => format,
        };
        Number { format, ..self }
    }

    /// Item `index` of consecutive registers, which `dword` reads.
    pub fn item(self, index: usize, dword: impl Fn(usize) -> u32) -> u64 {
        let (first, last) = (index * self.bits as usize, (index + 1) * self.bits as usize - 1);
        (u64::from(dword(first / 32)) | u64::from(dword(last / 32)) << 32) >> (first % 32) & self.mask()
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The integer in the low bits of `raw`.
    #[inline]
    pub fn value(self, raw: u64) -> i128 {
        let spare = 64 - self.bits;
        if self.signed { ((raw << spare) as i64 >> spare).into() } else { (raw & self.mask()).into() }
    }

    /// Element `index` of a packed register.
    #[inline]
    pub fn element(self, raw: u64, index: u32) -> u64 {
        raw >> (index * self.bits) & self.mask()
    }

    #[inline]
    pub fn saturate(self, value: i128) -> u64 {
        let most = i128::from(self.mask() >> u32::from(self.signed));
        value.clamp(if self.signed { -most - 1 } else { 0 }, most) as u64 & self.mask()
    }

    /// `None` if either is a NaN.
    #[inline]
    pub fn compare(self, a: u64, b: u64) -> Option<Ordering> {
        if self.is_float {
            self.format.to_f64(a).partial_cmp(&self.format.to_f64(b))
        } else {
            Some(self.value(a).cmp(&self.value(b)))
        }
    }
}

/// A mnemonic without its prefix, taken apart: `cvt_f32_i32` is `cvt`, to `f32`, from `i32`. One type is both.
pub(super) fn split(name: &str) -> (&str, Number, Number) {
    fn last(name: &str) -> Option<(&str, Number)> {
        name.rsplit_once('_').and_then(|(stem, word)| Some((stem, Number::parse(word)?)))
    }
    let (stem, from) = last(name).unwrap_or((name, Number::B32));
    let (stem, to) = last(stem).unwrap_or((stem, from));
    (stem, to, from)
}

/// A comparison, as the outcomes that satisfy it: less, equal, greater and unordered, a bit each.
#[derive(Clone, Copy, Default)]
pub(super) struct Predicate(u8);

impl Predicate {
    pub fn parse(word: &str) -> Option<Self> {
        let all = ["f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"];
        all.iter()
            .position(|known| *known == if word == "ne" { "lg" } else { word })
            .map(|outcomes| Self(outcomes as u8))
    }

    #[inline]
    pub fn holds(self, outcome: Option<Ordering>) -> bool {
        self.0 >> outcome.map_or(3, |ordering| ordering as i8 + 1) & 1 == 1
    }
}

/// The MODE register.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    bits: u32,
    /// RDNA4 has no clamp or IEEE mode. It follows IEEE 754-2019, and always applies output modifiers.
    pub is_fixed: bool,
}

impl Mode {
    #[inline]
    pub fn of(wave: &Wave) -> Self {
        Mode { bits: wave.mode, is_fixed: wave.cpu.architecture == Architecture::Rdna4 }
    }

    /// f32 has its own two bits of each setting; f16 and f64 share the next two.
    #[inline]
    fn setting(self, at: u32, format: Format) -> u32 {
        self.bits >> (at + if format == float::F32 { 0 } else { 2 }) & 3
    }

    #[inline]
    pub fn round(self, format: Format) -> Round {
        [Round::NearestEven, Round::Up, Round::Down, Round::Zero][self.setting(0, format) as usize]
    }

    #[inline]
    pub fn flushes_inputs(self, format: Format) -> bool {
        self.setting(4, format) & 1 == 0
    }

    #[inline]
    pub fn flushes_results(self, format: Format) -> bool {
        self.setting(4, format) & 2 == 0
    }

    pub fn clamps_nan_to_zero(self) -> bool {
        self.is_fixed || self.bits >> 8 & 1 == 1
    }

    pub fn is_ieee(self) -> bool {
        self.bits >> 9 & 1 == 1
    }

    /// Whether f16 and fp8 results that overflow become the largest finite value.
    pub fn saturates_small_floats(self) -> bool {
        self.bits >> 23 & 1 == 1
    }
}

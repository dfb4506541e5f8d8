//! Floating-point operations of one lane, on bit patterns.
//!
//! Hardware's reciprocals, roots and transcendentals are approximate, and AMD does not publish their bits. Here they
//! are rounded from the exact value, except that the square roots err as far as hardware's may: code that takes them
//! for correctly rounded should fail.

use std::cmp::Ordering;
use std::f64::consts::TAU;

use super::number::{Mode, Number};
use super::vector::{Function, Lane};
use crate::float::{F16, F32, F64, Format, Round};

/// The first 1201 bits of the fraction 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b0000,
];

impl Lane {
    #[inline]
    fn format(&self) -> Format {
        self.from.format
    }

    #[inline]
    fn real(&self, raw: u64) -> f64 {
        self.format().to_f64(raw)
    }

    fn rounded(&self, value: f64) -> u64 {
        self.to.format.round_f64(value, self.round)
    }

    /// An approximate function. In f32 these take and give no denormals, whatever the mode.
    fn approximate(&self, function: fn(f64) -> f64, round: Round) -> u64 {
        let format = self.format();
        let flush = |raw| if format == F32 { format.flush(raw) } else { raw };
        flush(format.round_f64(function(self.real(flush(self.a))), round))
    }

    fn is_signalling(&self, raw: u64) -> bool {
        self.format().is_nan(raw) && raw & self.format().nan() != self.format().nan()
    }

    /// The lesser or the greater, with -0 below +0. A quiet NaN loses to a number.
    fn extreme(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let format = self.format();
        match [a, b].into_iter().find(|raw| self.is_signalling(*raw) && self.mode.is_ieee()) {
            Some(signalling) => signalling | format.nan(),
            None if self.mode.is_fixed && format.is_nan(a) && format.is_nan(b) => a | format.nan(),
            None if format.is_nan(b) => a,
            None if format.is_nan(a) => b,
            None if self.real(a).total_cmp(&self.real(b)) == wanted => a,
            None => b,
        }
    }

    fn least(&self, a: u64, b: u64) -> u64 {
        self.extreme(a, b, Ordering::Less)
    }

    fn greatest(&self, a: u64, b: u64) -> u64 {
        self.extreme(a, b, Ordering::Greater)
    }

    /// The biased exponent.
    fn exponent(&self, raw: u64) -> i32 {
        (self.format().abs(raw) >> self.format().fraction_bits) as i32
    }

    /// The power of two that brings the first source into [0.5, 1). Zero where there is none.
    fn frexp(&self) -> i32 {
        let (format, magnitude) = (self.format(), self.format().abs(self.a));
        if !format.is_finite(self.a) || magnitude == 0 {
            return 0;
        }
        let below_normal = i32::from(format.fraction_bits) - magnitude.ilog2().min(format.fraction_bits.into()) as i32;
        self.exponent(self.a).max(1) - below_normal - self.exponent(format.one()) + 1
    }

    fn to_integer(&self, raw: u64, round: Round) -> u64 {
        self.to.saturate(self.format().to_int(raw, round))
    }

    fn normalised(&self, raw: u64) -> u64 {
        let most = (self.to.mask() >> u32::from(self.to.signed)) as f64;
        self.to.saturate((self.real(raw).clamp(-1.0, 1.0) * most).round_ties_even() as i128)
    }

    fn to_fp8(&self, raw: u64) -> u64 {
        to_small_float(self.to.format, self.mode, self.real(raw))
    }

    /// The lesser or the greater, or a NaN if either is one.
    fn strict_extreme(&self, a: u64, b: u64, wanted: Ordering) -> u64 {
        let nan = [a, b].into_iter().find(|raw| self.format().is_nan(*raw));
        nan.map_or_else(|| self.extreme(a, b, wanted), |nan| nan | self.format().nan())
    }

    fn minimum(&self, a: u64, b: u64) -> u64 {
        self.strict_extreme(a, b, Ordering::Less)
    }

    fn maximum(&self, a: u64, b: u64) -> u64 {
        self.strict_extreme(a, b, Ordering::Greater)
    }

    /// Not fused, and without denormals.
    fn unfused(&self) -> u64 {
        let format = self.format();
        let [a, b, c] = [self.a, self.b, self.c].map(|raw| format.flush(raw));
        format.flush(format.add(format.flush(format.mul(a, b, self.round)), c, self.round))
    }

    /// The face of a cube map that the sources point at, their two coordinates on it, and twice the major one.
    fn cube(&self) -> [u64; 4] {
        let [x, y, z] = [self.a, self.b, self.c].map(|raw| self.real(F32.flush(raw)));
        let flipped = |value: f64, major: f64| if major < 0.0 { -value } else { value };
        let (axis, s, t, major) = match (x.abs(), y.abs(), z.abs()) {
            (width, height, depth) if depth >= width && depth >= height => (2.0, flipped(x, z), -y, z),
            (width, height, _) if height >= width => (1.0, x, flipped(z, y), y),
            _ => (0.0, flipped(-z, x), -y, x),
        };
        [2.0 * axis + f64::from(major < 0.0), s, t, 2.0 * major].map(|value| self.rounded(value))
    }

    /// The first source rounded by the second, which is random.
    fn stochastic(&self) -> u64 {
        round_stochastically(self.to.format, self.mode, self.real(self.a), self.b as u32)
    }

    /// Two floats as a pair of 16-bit ones, whatever the rounding mode.
    fn narrowed_pair(&self) -> u64 {
        let (format, flushes) = (self.to.format, self.to.format == F16 && self.mode.flushes_results(F16));
        let [low, high] = [self.a, self.b].map(|raw| F32.convert(raw, format, Round::NearestEven));
        if flushes { F16.flush(low) | F16.flush(high) << 16 } else { low | high << 16 }
    }

    /// The third source with `width` bits from bit `first` replaced.
    fn insert(&self, value: u64, first: u64, width: u64) -> u64 {
        self.c & !(((1 << width) - 1) << first) | value << first
    }

    fn mixed_fma(&self) -> u64 {
        F32.convert(F32.fma(self.a, self.b, self.c, self.mode.round(F32)), self.to.format, self.round)
    }

    /// The third source plus the products of packed elements, of type `first` in the first source. Rounded once.
    fn dot(&self, first: Number, result: Format) -> u64 {
        let element = |ty: Number, raw, index| ty.format.to_f64(ty.element(raw, index));
        let products = (0..32 / first.bits).map(|at| element(first, self.a, at) * element(self.from, self.b, at));
        result.round_f64(products.fold(result.to_f64(self.c), |sum, product| sum + product), Round::NearestEven)
    }
}

/// Rounds to a float of 8 bits or fewer.
pub(super) fn to_small_float(small: Format, mode: Mode, value: f64) -> u64 {
    let limit = if mode.saturates_small_floats() { small.to_f64(small.largest(false)) } else { f64::INFINITY };
    small.round_f64(value.clamp(-limit, limit), Round::NearestEven)
}

/// Adds the top bits of `random` below the last place that `small` keeps of an f32, and truncates.
pub(super) fn round_stochastically(small: Format, mode: Mode, value: f64, random: u32) -> u64 {
    let fraction_bits = i32::from(small.fraction_bits);
    let power = f64::from_bits(value.abs().to_bits() >> 52 << 52);
    let unit = (power / 2f64.powi(fraction_bits)).max(small.to_f64(1));
    let noise = f64::from(random >> (9 + fraction_bits)) / 2f64.powi(23 - fraction_bits);
    let rounded = if value.is_finite() { ((value.abs() / unit + noise).floor() * unit).copysign(value) } else { value };
    if small.bits() <= 8 { to_small_float(small, mode, rounded) } else { small.round_f64(rounded, Round::NearestEven) }
}

/// Whether an operation's result is one of its sources, which the mode of results does not flush.
pub(super) fn selects(stem: &str) -> bool {
    ["min", "max", "med3"].iter().any(|start| stem.starts_with(start))
}

pub(super) fn function(stem: &str, to: Number, from: Number) -> Option<Function> {
    Some(match stem {
        "add" => |l| l.format().add(l.a, l.b, l.round),
        "sub" => |l| l.format().sub(l.a, l.b, l.round),
        "subrev" => |l| l.format().sub(l.b, l.a, l.round),
        "mul" => |l| l.format().mul(l.a, l.b, l.round),
        "fma" | "fmac" | "fmaak" | "fmamk" | "fma_legacy" => |l| l.format().fma(l.a, l.b, l.c, l.round),
        "fma_mix" | "fma_mixlo" | "fma_mixhi" => |l| l.mixed_fma(),
        "mad_legacy" if from.bits == 32 => |l| {
            if [l.a, l.b].iter().any(|raw| F32.is_zero(F32.flush(*raw))) {
                (l.a, l.b) = (0, 0);
            }
            l.unfused()
        },
        "mad" | "mac" | "madak" | "madmk" | "mad_legacy" => |l| l.unfused(),
        "mul_dx9_zero" => |l| if F32.is_zero(l.a) || F32.is_zero(l.b) { 0 } else { F32.mul(l.a, l.b, l.round) },
        "fma_dx9_zero" | "fmac_dx9_zero" => {
            |l| if F32.is_zero(l.a) || F32.is_zero(l.b) { l.c } else { F32.fma(l.a, l.b, l.c, l.round) }
        }
        "dot2" | "dot2acc" | "dot2c" => |l| l.dot(l.from, l.to.format),
        // The two types that end its name are those of its factors.
        "dot4_f32" => |l| l.dot(l.to, F32),

        "min" => |l| l.least(l.a, l.b),
        "max" => |l| l.greatest(l.a, l.b),
        "min3" => |l| l.least(l.least(l.a, l.b), l.c),
        "max3" => |l| l.greatest(l.greatest(l.a, l.b), l.c),
        "minimum" => |l| l.minimum(l.a, l.b),
        "maximum" => |l| l.maximum(l.a, l.b),
        "minimum3" => |l| l.minimum(l.minimum(l.a, l.b), l.c),
        "maximum3" => |l| l.maximum(l.maximum(l.a, l.b), l.c),
        "minimummaximum" => |l| l.maximum(l.minimum(l.a, l.b), l.c),
        "maximumminimum" => |l| l.minimum(l.maximum(l.a, l.b), l.c),
        "minmax" => |l| l.greatest(l.least(l.a, l.b), l.c),
        "maxmin" => |l| l.least(l.greatest(l.a, l.b), l.c),
        "med3" => |l| {
            let (low, high) = (l.least(l.a, l.b), l.greatest(l.a, l.b));
            if [l.a, l.b, l.c].iter().any(|raw| l.format().is_nan(*raw)) {
                l.least(low, l.c)
            } else {
                l.greatest(low, l.least(high, l.c))
            }
        },

        "trunc" => |l| l.format().round_to_integral(l.a, Round::Zero),
        "ceil" => |l| l.format().round_to_integral(l.a, Round::Up),
        "floor" => |l| l.format().round_to_integral(l.a, Round::Down),
        "rndne" => |l| l.format().round_to_integral(l.a, Round::NearestEven),
        "fract" => |l| {
            let format = l.format();
            let fraction = format.sub(l.a, format.round_to_integral(l.a, Round::Down), l.round);
            if fraction == format.one() { fraction - 1 } else { fraction }
        },
        "ldexp" if from.bits == 16 => |l| F16.scale(l.a, (l.b as i16).into(), l.round),
        "ldexp" => |l| l.format().scale(l.a, l.b as i32, l.round),
        "frexp_exp" => |l| l.frexp() as u64,
        "frexp_mant" => |l| l.format().scale(l.a, -l.frexp(), l.round),

        "rcp" | "rcp_iflag" => |l| l.approximate(|x| 1.0 / x, Round::NearestEven),
        "rsq" => |l| l.approximate(|x| 1.0 / x.sqrt(), Round::NearestEven),
        "sqrt" if from.bits == 16 => |l| F16.sqrt(l.a, l.round),
        "sqrt" if from.bits == 32 => |l| l.approximate(f64::sqrt, Round::Zero),
        "sqrt" => |l| F64.sqrt(l.a, Round::Zero) & !0xfff_ffff,
        "exp" | "exp_legacy" => |l| l.approximate(libm::exp2, Round::NearestEven),
        "log" | "log_legacy" => |l| l.approximate(libm::log2, Round::NearestEven),
        "sin" => |l| l.rounded(sine_of_turns(l.real(l.a))),
        "cos" => |l| l.rounded(sine_of_turns(l.real(l.a).fract() + 0.25)),
        "cubeid" => |l| l.cube()[0],
        "cubesc" => |l| l.cube()[1],
        "cubetc" => |l| l.cube()[2],
        "cubema" => |l| l.cube()[3],
        "mullit" => |l| match (l.real(l.b) > l.real(F32.largest(true)), l.real(l.c) > 0.0) {
            (true, true) if F32.is_zero(l.a) || F32.is_zero(l.b) => 0,
            (true, true) => F32.mul(l.a, l.b, l.round),
            _ => F32.largest(true),
        },
        "trig_preop" => trig_preop,
        "div_scale" => div_scale,
        "div_fmas" => div_fmas,
        "div_fixup" | "div_fixup_legacy" => div_fixup,

        "cvt" if !from.is_float => |l| l.to.format.round_int(l.from.value(l.a), l.round),
        "cvt" if !to.is_float => |l| l.to_integer(l.a, Round::Zero),
        // The bits of `op_sel` are in the other order.
        "cvt" if from.bits == 8 => |l| l.rounded(l.real(l.a >> [0, 16, 8, 24][usize::from(l.op_sel & 3)] & 0xff)),
        "cvt_sr" if to.bits == 8 => |l| l.insert(l.stochastic(), u64::from(l.op_sel & 12) * 2, 8),
        "cvt_sr" => |l| l.insert(l.stochastic(), u64::from(l.op_sel & 8) * 2, 16),
        "cvt" => |l| l.rounded(l.real(l.a & l.from.mask())),
        "cvt_floor" => |l| l.to_integer(l.a, Round::Down),
        "cvt_nearest" => |l| l.to.saturate((l.real(l.a) + 0.5).floor() as i128),
        "cvt_off" => |l| l.rounded(l.from.value(l.a) as f64 / 16.0),
        "cvt_norm" => |l| l.normalised(l.a),
        "cvt_pk_norm" => |l| l.normalised(l.a) | l.normalised(l.b) << 16,
        "cvt_pk_rtz" => |l| {
            let flush = |half| if l.mode.flushes_results(F16) { F16.flush(half) } else { half };
            flush(F32.convert(l.a, F16, Round::Zero)) | flush(F32.convert(l.b, F16, Round::Zero)) << 16
        },
        "cvt_pk" if from.bits == 8 => |l| l.rounded(l.real(l.a & 0xff)) | l.rounded(l.real(l.a >> 8 & 0xff)) << 32,
        "cvt_pk" if to.is_float && to.bits == 16 => |l| l.narrowed_pair(),
        "cvt_pk" if to.is_float => |l| l.insert(l.to_fp8(l.a) | l.to_fp8(l.b) << 8, u64::from(l.op_sel & 8) * 2, 16),
        "cvt_pk" | "cvt_pkaccum" if to.bits == 8 => {
            |l| l.insert(l.to_integer(l.a, Round::NearestEven), 8 * (l.b & 3), 8)
        }
        "cvt_pk" => |l| l.to_integer(l.a, Round::Zero) | l.to_integer(l.b, Round::Zero) << 16,
        "pack" => |l| l.a | l.b << 16,
        _ => return None,
    })
}

/// Exactly zero at every half turn.
fn sine_of_turns(turns: f64) -> f64 {
    if turns != 0.0 && turns % 0.5 == 0.0 { 0.0 } else { libm::sin(turns % 1.0 * TAU) }
}

/// Tests the first source against a mask of classes.
pub(super) fn class(l: &mut Lane) -> u64 {
    let format = l.format();
    let size = match l.a {
        raw if format.is_zero(raw) => 0,
        raw if format.is_denormal(raw) => 1,
        raw if format.is_finite(raw) => 2,
        _ => 3,
    };
    let class = match l.a {
        raw if format.is_nan(raw) => u32::from(!l.is_signalling(raw)),
        raw if format.is_negative(raw) => 5 - size,
        _ => 6 + size,
    };
    l.bit = l.b >> class & 1 == 1;
    0
}

/// Applies the output modifier, the clamp and the modes to a result.
pub(super) fn finish(l: &Lane, format: Format, omod: u8, keeps_denormals: bool, mut value: u64) -> u64 {
    let flushes = l.mode.flushes_results(format);
    if omod != 0 && (l.mode.is_fixed || flushes && !l.mode.is_ieee()) {
        value = format.flush(format.scale(value, [1, 2, -1][usize::from(omod - 1) % 3], l.round));
        value = if format.is_zero(value) { 0 } else { value };
    }
    if format == F16 && l.mode.saturates_small_floats() && F16.is_infinite(value) {
        let overflowed = !l.from.is_float || [l.a, l.b, l.c].iter().all(|raw| l.format().is_finite(*raw));
        value = if overflowed { F16.largest(F16.is_negative(value)) } else { value };
    }
    if l.clamp {
        value = match value {
            nan if format.is_nan(nan) => {
                if l.mode.clamps_nan_to_zero() {
                    0
                } else {
                    nan
                }
            }
            negative if format.is_negative(negative) => 0,
            _ => value.min(format.one()),
        };
    }
    if flushes && !keeps_denormals { format.flush(value) } else { value }
}

/// The power of two by which division scales its operands.
fn division_step(format: Format) -> i32 {
    if format == F32 { 64 } else { 128 }
}

/// Scales the numerator `c` or the denominator `b`, whichever `a` is, away from the ends of the range. The mask bit
/// says that only one of them is scaled. The manual's pseudocode scales a huge denominator up where the quotient is
/// denormal; that overflows, and hardware divides such numbers correctly, so here it is scaled down.
fn div_scale(l: &mut Lane) -> u64 {
    let (format, step) = (l.format(), division_step(l.format()));
    if format.is_zero(l.b) || format.is_zero(l.c) {
        return format.nan();
    }
    let is_tiny = |quotient: f64| quotient.abs() < l.real(1 << format.fraction_bits);
    let (denominator, numerator) = (l.real(l.b), l.real(l.c));
    let (of_denominator, of_numerator) = match (is_tiny(1.0 / denominator), is_tiny(numerator / denominator)) {
        _ if l.exponent(l.c) - l.exponent(l.b) >= if format == F32 { 96 } else { 768 } => (step, 0),
        _ if format.is_denormal(l.b) => (step, step),
        (true, true) => (-step, 0),
        (true, false) => (-step, -step),
        (false, true) => (0, step),
        _ if l.exponent(l.c) <= if format == F32 { 23 } else { 53 } => (step, step),
        _ => (0, 0),
    };
    l.bit = of_denominator != of_numerator;
    format.scale(l.a, if l.a == l.b { of_denominator } else { of_numerator }, l.round)
}

/// The last step of a division, which undoes a one-sided scaling before it rounds.
fn div_fmas(l: &mut Lane) -> u64 {
    let (format, step) = (l.format(), division_step(l.format()));
    let power = if format.abs(l.c) >= format.one() { step } else { -step };
    format.scaled_fma(l.a, l.b, l.c, if l.bit { power } else { 0 }, l.round)
}

/// The quotient `a` of `c / b`, with the special cases put right.
fn div_fixup(l: &mut Lane) -> u64 {
    let format = l.format();
    let ordinary = |raw| format.is_finite(raw) && !format.is_zero(raw);
    let negative = format.is_negative(l.b ^ l.c);
    let far_below = l.exponent(l.c) - l.exponent(l.b) < -l.exponent(format.one()) - i32::from(format.fraction_bits);
    if !ordinary(l.b) || !ordinary(l.c) || far_below {
        format.div(l.c, l.b, l.round)
    } else if !format.is_finite(l.a) {
        format.scale(format.largest(negative), 1, l.round)
    } else {
        format.abs(l.a) | (format.sign_bit() * u64::from(negative))
    }
}

/// 53 bits of 2/pi, from where the argument's exponent and the segment number say.
fn trig_preop(l: &mut Lane) -> u64 {
    let exponent = l.exponent(l.a);
    let first = 53 * (l.b as usize & 31) + (exponent - 1077).max(0) as usize;
    let word = |index: usize| u128::from(TWO_OVER_PI.get(first / 64 + index).copied().unwrap_or(0));
    let bits = (word(0) << 64 | word(1)) << (first % 64) >> (128 - 53);
    let power = -53 - first as i32 + if exponent >= 1968 { 128 } else { 0 };
    F64.scale(F64.round_int(bits as i128, Round::Zero), power, Round::Zero)
}

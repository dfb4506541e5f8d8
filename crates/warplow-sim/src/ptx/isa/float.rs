//! Floating-point arithmetic.
//!
//! Approximate instructions give the correctly rounded result, which lies within every bound that the manual states.
//! An `add` or `mul` without a rounding modifier rounds to nearest, unless [`fusion`](super::fusion) pairs it.

use super::Decoded;
use super::fusion::Fusible;
use crate::Error;
use crate::float::{F64, Format, Round};
use crate::ptx::code::{Op, Src};
use crate::ptx::load::Decoder;
use crate::ptx::types::Type;

/// The NaN that hardware produces.
pub fn canonical_nan(format: Format) -> u64 {
    if format == F64 { F64.nan() | F64.sign_bit() } else { format.sign_bit() - 1 }
}

pub fn rounding(d: &mut Decoder) -> Option<Round> {
    d.modifier(|name| match name {
        "rn" => Some(Round::NearestEven),
        "rna" => Some(Round::NearestAway),
        "rz" => Some(Round::Zero),
        "rm" => Some(Round::Down),
        "rp" => Some(Round::Up),
        _ => None,
    })
}

/// What `.ftz`, `.sat` and `.relu` do to operands and results.
#[derive(Clone, Copy)]
pub struct Mode {
    pub format: Format,
    pub flushes: bool,
    pub saturates: bool,
    pub rectifies: bool,
}

impl Mode {
    pub fn plain(format: Format) -> Self {
        Self { format, flushes: false, saturates: false, rectifies: false }
    }

    pub fn decode(d: &mut Decoder) -> Result<(Type, Self), Error> {
        let ty = d.ty()?;
        let format = ty.format().filter(|format| format.bits() == ty.element().bits).ok_or_else(|| d.unsupported())?;
        Ok((ty, Self { format, flushes: d.flag("ftz"), saturates: d.flag("sat"), rectifies: d.flag("relu") }))
    }

    #[inline]
    pub fn input(self, value: u64) -> u64 {
        if self.flushes { self.format.flush(value) } else { value }
    }

    #[inline]
    pub fn output(self, value: u64) -> u64 {
        let format = self.format;
        if format.is_nan(value) {
            if self.saturates { 0 } else { canonical_nan(format) }
        } else if (self.saturates || self.rectifies) && format.is_negative(value) {
            0
        } else {
            self.input(if self.saturates { value.min(format.one()) } else { value })
        }
    }
}

fn operation<const N: usize>(
    d: &mut Decoder,
    ty: Type,
    mode: Mode,
    compute: impl Fn([u64; N]) -> u64 + 'static,
) -> Decoded {
    Ok(Op::map(ty, d.dst(ty)?, d.srcs(ty)?, move |operands| mode.output(compute(operands.map(|x| mode.input(x))))))
}

pub fn arithmetic(d: &mut Decoder) -> Decoded {
    let (ty, mode) = Mode::decode(d)?;
    // The mixed-precision forms have a second type.
    if d.has_float_type() {
        return Err(d.unsupported());
    }
    let (format, named) = (mode.format, rounding(d));
    let round = named.unwrap_or_default();
    match d.opcode {
        "add" | "sub" | "mul" if named.is_none() => Fusible::decode(d, ty, mode),
        "add" => operation(d, ty, mode, move |[a, b]| format.add(a, b, round)),
        "sub" => operation(d, ty, mode, move |[a, b]| format.sub(a, b, round)),
        "mul" => operation(d, ty, mode, move |[a, b]| format.mul(a, b, round)),
        "mad" | "fma" => operation(d, ty, mode, move |[a, b, c]| format.fma(a, b, c, round)),
        _ => {
            // The fast division multiplies by a reciprocal, which is zero for a huge divisor.
            let by_reciprocal = d.one_of(&["approx", "full"]) == Some("approx");
            operation(d, ty, mode, move |[a, b]| match format.to_f64(b).abs() {
                divisor if by_reciprocal && divisor > 2f64.powi(126) => format.mul(a, b & format.sign_bit(), round),
                _ => format.div(a, b, round),
            })
        }
    }
}

pub fn function(d: &mut Decoder) -> Decoded {
    let (ty, mode) = Mode::decode(d)?;
    let (format, round, approximate) = (mode.format, rounding(d).unwrap_or_default(), d.flag("approx"));
    let function: fn(f64) -> f64 = match d.opcode {
        "rcp" if !approximate => return operation(d, ty, mode, move |[a]| format.div(format.one(), a, round)),
        "sqrt" => return operation(d, ty, mode, move |[a]| format.sqrt(a, round)),
        "rcp" => f64::recip,
        "rsqrt" => |x| x.sqrt().recip(),
        "sin" => libm::sin,
        "cos" => libm::cos,
        "lg2" => libm::log2,
        "ex2" => libm::exp2,
        _ => libm::tanh,
    };
    // The fast forms for `.f64` read and write the upper word only.
    let kept = if format == F64 && mode.flushes { u64::MAX << 32 } else { u64::MAX };
    operation(d, ty, mode, move |[a]| format.round_f64(function(format.to_f64(a & kept)), round) & kept)
}

pub fn sign(d: &mut Decoder) -> Decoded {
    let ((ty, mode), negates) = (Mode::decode(d)?, d.opcode == "neg");
    let format = mode.format;
    Ok(Op::map(ty, d.dst(ty)?, d.srcs(ty)?, move |[a]| match negates {
        // `abs.f64` passes a NaN through, sign and all. The others give an unspecified one.
        false if format == F64 && format.is_nan(a) => a,
        false => mode.output(format.abs(a)),
        true => mode.output(a ^ format.sign_bit()),
    }))
}

pub fn copysign(d: &mut Decoder) -> Decoded {
    let (ty, Mode { format, .. }) = Mode::decode(d)?;
    Ok(Op::compute(d.dst(ty)?, d.srcs(ty)?, move |[sign, magnitude]| sign & format.sign_bit() | format.abs(magnitude)))
}

/// The lesser or greater, with -0 below +0. A NaN wins if `propagates`, and otherwise loses.
pub fn extreme(format: Format, is_min: bool, propagates: bool, a: u64, b: u64) -> u64 {
    match (format.is_nan(a), format.is_nan(b)) {
        (false, false) if format.to_f64(a).total_cmp(&format.to_f64(b)).is_lt() == is_min => a,
        (false, false) => b,
        (true, false) if !propagates => b,
        (false, true) if !propagates => a,
        _ => canonical_nan(format),
    }
}

pub fn min_max(d: &mut Decoder) -> Decoded {
    let ((ty, mode), is_min) = (Mode::decode(d)?, d.opcode == "min");
    let (format, propagates) = (mode.format, d.flag("NaN"));
    let dropped = if d.flag("abs") { format.sign_bit() } else { 0 };
    let xored = if d.flag("xorsign") { format.sign_bit() } else { 0 };
    let (dst, [a, b]): (_, [Src; 2]) = (d.dst(ty)?, d.srcs(ty)?);
    let c = if d.has_operand() { d.src(ty)? } else { b };
    Ok(Op::map(ty, dst, [a, b, c], move |operands| {
        let [a, b, c] = operands.map(|x| mode.input(x) & !dropped);
        let result = extreme(format, is_min, propagates, extreme(format, is_min, propagates, a, b), c);
        if format.is_nan(result) { result } else { result | (operands[0] ^ operands[1]) & xored }
    }))
}

pub fn testp(d: &mut Decoder) -> Decoded {
    let (ty, Mode { format, .. }) = Mode::decode(d)?;
    let test: fn(Format, u64) -> bool =
        match d.required(&["finite", "infinite", "number", "notanumber", "normal", "subnormal"])? {
            "finite" => Format::is_finite,
            "infinite" => Format::is_infinite,
            "number" => |format, a| !format.is_nan(a),
            "notanumber" => Format::is_nan,
            // Zeros count as normal.
            "normal" => |format, a| format.is_finite(a) && !format.is_denormal(a),
            _ => Format::is_denormal,
        };
    Ok(Op::compute(d.dst(Type::PRED)?, d.srcs(ty)?, move |[a]| test(format, a).into()))
}

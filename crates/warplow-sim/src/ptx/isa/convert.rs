//! `cvt`.

use super::Decoded;
use super::float::{Mode, rounding};
use crate::float::{F32, F64, Round, TF32};
use crate::ptx::code::Op;
use crate::ptx::load::{Decoder, Width};
use crate::ptx::types::Type;

pub fn cvt(d: &mut Decoder) -> Decoded {
    if d.flag("pack") {
        return pack_integers(d);
    }
    let (to, from) = (d.ty()?, d.ty()?);
    let to_integral = d.modifier(|name| match name {
        "rni" => Some(Round::NearestEven),
        "rzi" => Some(Round::Zero),
        "rmi" => Some(Round::Down),
        "rpi" => Some(Round::Up),
        _ => None,
    });
    if from.format() == Some(TF32) || (from.packed && !to.packed) {
        return Err(d.unsupported());
    }
    let (flushes, saturates) = (d.flag("ftz"), d.flag("sat"));
    let source = from.format().map(|format| Mode { flushes: flushes && format == F32, ..Mode::plain(format) });
    let (dst, a) = (d.dst_with(to, Width::AtLeast)?, d.src_with(from, Width::AtLeast)?);

    let Some(format) = to.format() else {
        return Ok(match source {
            None if saturates => Op::compute(dst, [a], move |[a]| to.saturate(from.int(a))),
            None => Op::compute(dst, [a], move |[a]| to.int(from.int(a) as u64) as u64),
            Some(source) => {
                let round = to_integral.ok_or_else(|| d.error("needs an integer rounding modifier"))?;
                let nan = if source.format == F64 || to.bits == 64 { to.int(1 << (to.bits - 1)) as u64 } else { 0 };
                Op::compute(dst, [a], move |[a]| match source.format {
                    format if format.is_nan(a) => nan,
                    format => to.saturate(format.to_int(source.input(a), round)),
                })
            }
        });
    };

    let result = Mode { format, flushes: flushes && format == F32, saturates, rectifies: d.flag("relu") };
    let (round, stays_finite) = (rounding(d).unwrap_or_default(), d.flag("satfinite"));
    let element = to.element();
    let convert = move |a: u64| {
        let Some(source) = source else { return result.output(format.round_int(from.int(a), round)) };
        let a = source.input(a);
        let a = to_integral.map_or(a, |round| source.format.round_to_integral(a, round));
        let mut value = source.format.convert(a, format, round);
        if stays_finite && !format.is_finite(value) && !source.format.is_nan(a) {
            value = format.largest(source.format.is_negative(a));
        }
        // A `.tf32` sits at the top of its register.
        result.output(value) << (element.bits - format.bits())
    };
    let half = from.element();
    Ok(match (to.packed, from.packed) {
        (false, _) => Op::compute(dst, [a], move |[a]| convert(a)),
        (true, true) => {
            Op::compute(dst, [a], move |[a]| convert(a >> half.bits) << element.bits | convert(a & half.mask()))
        }
        (true, false) => Op::compute(dst, [a, d.src(from)?], move |[a, b]| convert(a) << element.bits | convert(b)),
    })
}

fn pack_integers(d: &mut Decoder) -> Decoded {
    d.required(&["sat"])?;
    let (to, from) = (d.ty()?, d.ty()?);
    if to.bits > 16 {
        return Err(d.unsupported());
    }
    d.flag("b32");
    let (dst, [a, b]) = (d.dst(Type::B32)?, d.srcs(from)?);
    Ok(Op::compute(dst, [a, b, d.src_or(Type::B32, 0)?], move |[a, b, rest]| {
        [a, b].iter().fold(rest, |packed, &x| packed << to.bits | to.saturate(from.int(x)) & to.mask())
    }))
}

//! Barriers, and exchanges between the threads of a warp.

use super::Decoded;
use super::atomic::Operation;
use super::float::extreme;
use crate::Error;
use crate::ptx::code::{Action, Collective, Dst, Mask, Op, Row, Src, Trap, lanes, lanes_where};
use crate::ptx::load::Decoder;
use crate::ptx::spaces::Spaces;
use crate::ptx::types::Type;

pub const WHOLE_WARP: Src = Src::constant(Mask::MAX as u64);

/// Finishes an instruction whose last operand, if it has `.sync`, is the member mask.
fn exchange(
    d: &mut Decoder,
    outputs: &[Dst],
    inputs: &[Src],
    action: impl Fn(&[Row], &mut [Row], &mut Spaces<'_>, Mask) -> Result<(), Trap> + 'static,
) -> Decoded {
    let members = if d.flag("sync") { Some(d.src(Type::B32)?) } else { None };
    Ok(Op::Collective(Box::new(Collective {
        name: d.name.into(),
        members,
        aligned: false,
        inputs: inputs.into(),
        outputs: outputs.into(),
        action: Action::Exchange(Box::new(action)),
    })))
}

/// An exchange whose results for a lane are a function of the first input's row.
fn gather<const N: usize>(
    d: &mut Decoder,
    outputs: [Dst; N],
    input: Src,
    results: impl Fn(&Row, Mask, usize) -> [u64; N] + 'static,
) -> Decoded {
    exchange(d, &outputs, &[input], move |inputs, outputs, _, mask| {
        for lane in lanes(mask) {
            outputs.iter_mut().zip(results(&inputs[0], mask, lane)).for_each(|(row, value)| row[lane] = value);
        }
        Ok(())
    })
}

pub fn barrier(d: &mut Decoder) -> Decoded {
    if d.flag("warp") {
        return exchange(d, &[], &[], |_, _, _, _| Ok(()));
    }
    if d.flag("cluster") {
        return Err(Error::Unsupported(format!("clusters (`{}`)", d.name)));
    }
    d.flag("cta");
    let aligned = d.flag("aligned") || d.opcode == "bar";
    let form = d.required(&["sync", "arrive", "red"])?;
    let mut reduce: fn(u32, u32) -> u64 = |yes, _| yes.into();
    let mut dst = Dst::SINK;
    if form == "red" {
        match d.required(&["popc", "and", "or"])? {
            "and" => reduce = |yes, all| (yes == all).into(),
            "or" => reduce = |yes, _| (yes > 0).into(),
            _ => {}
        }
        let ty = d.ty()?;
        dst = d.dst(ty)?;
    }
    let number = d.src(Type::B32)?;
    let count = if d.operands_left() > usize::from(form == "red") { d.src(Type::B32)? } else { Src::constant(0) };
    Ok(Op::Collective(Box::new(Collective {
        name: format!("barrier.{form}"),
        members: Some(WHOLE_WARP),
        aligned,
        inputs: vec![number, count, d.src_or(Type::PRED, 0)?],
        outputs: vec![dst],
        action: Action::Barrier { waits: form != "arrive", reduce },
    })))
}

pub fn shuffle(d: &mut Decoder) -> Decoded {
    // The lane to read and whether it is in range, from the lane, the operand, the segment mask and the bound.
    let source: fn(i32, i32, i32, i32) -> (i32, bool) = match d.required(&["up", "down", "bfly", "idx"])? {
        "up" => |lane, b, _, bound| (lane - b, lane - b >= bound),
        "down" => |lane, b, _, bound| (lane + b, lane + b <= bound),
        "bfly" => |lane, b, _, bound| (lane ^ b, lane ^ b <= bound),
        _ => |lane, b, segment, bound| (lane & segment | b & !segment, lane & segment | b & !segment <= bound),
    };
    let ty = d.ty()?;
    let (dsts, srcs) = (d.dst_pair(ty)?, d.srcs::<3>(ty)?);
    exchange(d, &dsts, &srcs, move |inputs, outputs, spaces, mask| {
        for lane in lanes(mask) {
            let (b, c) = (inputs[1][lane] as i32 & 31, inputs[2][lane] as i32);
            let segment = c >> 8 & 31;
            let (from, in_range) = source(lane as i32, b, segment, lane as i32 & segment | c & 31 & !segment);
            let from = if in_range { from as usize } else { lane };
            outputs[0][lane] = if mask >> from & 1 == 1 { inputs[0][from] } else { spaces.device.garbage.word() };
            outputs[1][lane] = in_range.into();
        }
        Ok(())
    })
}

pub fn vote(d: &mut Decoder) -> Decoded {
    let result: fn(Mask, Mask) -> u64 = match d.required(&["all", "any", "uni", "ballot"])? {
        "all" => |yes, all| (yes == all).into(),
        "any" => |yes, _| (yes != 0).into(),
        "uni" => |yes, all| (yes == 0 || yes == all).into(),
        _ => |yes, _| yes.into(),
    };
    let ty = d.ty()?;
    let (dst, predicate) = (d.dst(ty)?, d.src(Type::PRED)?);
    gather(d, [dst], predicate, move |row, mask, _| [result(lanes_where(mask, |lane| row[lane] != 0), mask)])
}

pub fn match_values(d: &mut Decoder) -> Decoded {
    let (needs_all, ty) = (d.required(&["any", "all"])? == "all", d.ty()?);
    let (dsts, value) = (d.dst_pair(Type::B32)?, d.src(ty)?);
    gather(d, dsts, value, move |row, mask, lane| match lanes_where(mask, |other| row[other] == row[lane]) {
        same if needs_all && same != mask => [0, 0],
        same => [same.into(), 1],
    })
}

pub fn redux(d: &mut Decoder) -> Decoded {
    let (operation, ty) = (d.modifier(Operation::parse).ok_or_else(|| d.unsupported())?, d.ty()?);
    let (dst, mut value, propagates) = (d.dst(ty)?, d.src(ty)?, d.flag("NaN"));
    if d.flag("abs") {
        value.mask &= ty.mask() >> 1;
    }
    let combine = move |a, b| match ty.format() {
        Some(format) => extreme(format, operation == Operation::Min, propagates, a, b),
        None => operation.apply(ty, false, a, b),
    };
    gather(d, [dst], value, move |row, mask, _| [lanes(mask).map(|lane| row[lane]).reduce(combine).unwrap_or(0)])
}

pub fn elect(d: &mut Decoder) -> Decoded {
    let dsts = d.dst_pair(Type::B32)?;
    gather(d, dsts, Src::constant(0), |_, mask, lane| {
        [mask.trailing_zeros().into(), (lane as u32 == mask.trailing_zeros()).into()]
    })
}

pub fn activemask(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    let dst = d.dst(ty)?;
    gather(d, [dst], Src::constant(0), |_, mask, _| [mask.into()])
}

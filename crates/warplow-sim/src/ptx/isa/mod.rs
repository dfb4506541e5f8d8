//! The instruction set. Each function here takes an instruction's modifiers and operands from the decoder, and
//! returns what the instruction does.

mod access;
mod atomic;
mod bits;
mod bulk;
mod compare;
mod control;
mod convert;
mod float;
mod fusion;
mod integer;
mod matrix;
mod mbarrier;
mod warp;
mod wgmma;

pub use fusion::{Fusible, fuse};

use super::code::Op;
use super::load::Decoder;
use crate::Error;

type Decoded = Result<Op, Error>;

pub fn decode(d: &mut Decoder<'_, '_, '_>) -> Decoded {
    let decode: fn(&mut Decoder<'_, '_, '_>) -> Decoded = match d.opcode {
        "add" | "sub" | "mul" | "mad" | "fma" | "div" if d.has_float_type() => float::arithmetic,
        "abs" | "neg" if d.has_float_type() => float::sign,
        "min" | "max" if d.has_float_type() => float::min_max,
        "rcp" | "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => float::function,
        "copysign" => float::copysign,
        "testp" => float::testp,

        "add" | "addc" | "sub" | "subc" => integer::add_sub,
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::multiply,
        "div" | "rem" => integer::divide,
        "abs" | "neg" => integer::sign,
        "min" | "max" => integer::min_max,
        "sad" => integer::sad,
        "dp4a" | "dp2a" => integer::dot_product,
        "vadd2" | "vsub2" | "vavrg2" | "vabsdiff2" | "vmin2" | "vmax2" | "vset2" => integer::video,
        "vadd4" | "vsub4" | "vavrg4" | "vabsdiff4" | "vmin4" | "vmax4" | "vset4" => integer::video,

        "and" | "or" | "xor" | "not" | "cnot" => bits::logic,
        "lop3" => bits::lop3,
        "shl" | "shr" => bits::shift,
        "shf" => bits::funnel_shift,
        "popc" | "clz" | "bfind" => bits::count,
        "brev" => bits::brev,
        "fns" => bits::fns,
        "bfe" => bits::bfe,
        "bfi" => bits::bfi,
        "szext" => bits::szext,
        "bmsk" => bits::bmsk,
        "prmt" => bits::prmt,

        "setp" => compare::setp,
        "set" => compare::set,
        "selp" => compare::selp,
        "slct" => compare::slct,
        "cvt" => convert::cvt,

        "mov" => access::mov,
        "ld" | "ldu" => access::load,
        "st" => access::store,
        "cvta" => access::cvta,
        "isspacep" => access::isspacep,
        "alloca" | "stacksave" | "stackrestore" => access::stack,
        "createpolicy" => access::createpolicy,
        "cp" if d.name.contains(".bulk") => bulk::copy,
        "tensormap" => bulk::tensormap,
        "cp" if d.name.contains(".mbarrier") => mbarrier::arrive_after_copies,
        "cp" => access::copy_async,
        "atom" | "red" => atomic::atomic,
        "mbarrier" => mbarrier::mbarrier,

        "bra" | "brx" | "call" | "ret" | "exit" | "trap" | "brkpt" => control::transfer,
        "nanosleep" => control::nanosleep,
        "fence" if d.name.contains(".proxy.async") && !d.name.contains(".global") => control::proxy_fence,
        "membar" | "fence" | "prefetch" | "prefetchu" | "applypriority" | "discard" | "griddepcontrol" | "pmevent"
        | "setmaxnreg" => control::hint,

        "bar" | "barrier" => warp::barrier,
        "shfl" => warp::shuffle,
        "vote" => warp::vote,
        "match" => warp::match_values,
        "redux" => warp::redux,
        "elect" => warp::elect,
        "activemask" => warp::activemask,

        "mma" => matrix::mma,
        "wmma" => matrix::wmma,
        "wgmma" => wgmma::wgmma,
        "ldmatrix" | "stmatrix" => matrix::transfer,
        "movmatrix" => matrix::transpose,

        "tex" | "tld4" | "txq" | "istypep" => return Err(Error::Unsupported(format!("textures (`{}`)", d.name))),
        "suld" | "sust" | "sured" | "suq" => return Err(Error::Unsupported(format!("surfaces (`{}`)", d.name))),
        "tcgen05"
        | "multimem"
        | "mapa"
        | "getctarank"
        | "clusterlaunchcontrol"
        | "vadd"
        | "vsub"
        | "vabsdiff"
        | "vmin"
        | "vmax"
        | "vshl"
        | "vshr"
        | "vmad"
        | "vset" => return Err(d.unsupported()),
        _ => return Err(d.error("is not an instruction")),
    };
    d.parse_operands()?;
    let op = decode(d)?;
    d.finish().map(|()| op)
}

//! Finds the module's intrinsics in the pattern table, and lowers those that work on any type or take many steps.

mod atomic;
mod buffer;
pub mod image;
mod into_lds;
mod matrix;
mod overload;
mod reduce;

pub use buffer::{FORMAT_SHIFT, VOLATILE_POLICY};
pub use into_lds::ASYNC_POLICY;

use crate::hooks::{TABLE, intrinsic, node};
use crate::processor::table_has;
use crate::space;
use crate::survey::input_of_intrinsic;
use smallvec::smallvec;
use std::borrow::Cow;
use warplow_amdgpu_isa::Isa;
use warplow_codegen::{
    Argument, Builder, DeclaredIntrinsic, Extension, Node, Nodes, Op, Part, Scalar, Vt, build, effects_of,
    is_pure_intrinsic,
};
use warplow_ir::{Effects, Module, RmwOp, Type};

/// Those that move each word of a value of any type between lanes, and which of their operands are such values.
const LANE_MOVES: [(&str, &[usize]); 11] = [
    ("readfirstlane", &[0]),
    ("readlane", &[0]),
    ("writelane", &[0, 2]),
    ("update.dpp", &[0, 1]),
    ("mov.dpp", &[0]),
    ("permlane16", &[0, 1]),
    ("permlanex16", &[0, 1]),
    ("permlane64", &[0]),
    ("mov.dpp8", &[0]),
    ("set.inactive", &[0, 1]),
    ("strict.wwm", &[0]),
];

/// Also tells the module what each intrinsic's effects are.
pub fn resolve(module: &mut Module, isa: Isa) -> Vec<Option<DeclaredIntrinsic>> {
    let resolved = module.target_intrinsics.values_mut().map(|intrinsic| {
        let name = intrinsic.name.as_str();
        // The function's `Lowering` must see those of whole-wave mode.
        let declared = DeclaredIntrinsic::find(&TABLE, &declared_name(name, isa)).filter(|_| !name.contains(".wwm"));
        let is = |family: &str| name.strip_prefix("llvm.amdgcn.").is_some_and(|name| name.starts_with(family));
        intrinsic.effects = match declared {
            Some(declared) => effects_of(&TABLE, declared.op),
            None if input_of_intrinsic(name).is_some()
                || is("wave.id")
                || is("make.buffer")
                || is("is.")
                || is("wavefrontsize")
                || is("mul.") =>
            {
                Effects::None
            }
            None if is_pure_intrinsic(name) => Effects::None,
            None if LANE_MOVES.iter().any(|entry| is(entry.0))
                || ["icmp", "fcmp", "wwm", "wave.reduce.", "mfma.scale.", "swmmac."].into_iter().any(is) =>
            {
                Effects::Pinned
            }
            None => overload::effects(name).unwrap_or(Effects::Any),
        };
        declared
    });
    resolved.collect()
}

/// Some declarations are checked against the call's types, so those in the name can go. The lanes of a wave share out a
/// matrix, so an intrinsic on one is declared for each way that they do.
fn declared_name(name: &str, isa: Isa) -> Cow<'_, str> {
    let stem = || {
        let is_type = |at: &usize| ["v", "i32"].iter().any(|start| name[at + 1..].starts_with(start));
        // The result's own type comes before the shape.
        let dots = name.match_indices('.').map(|(at, _)| at).skip(4);
        &name[..dots.into_iter().find(is_type).unwrap_or(name.len())]
    };
    match name.strip_prefix("llvm.amdgcn.") {
        Some(rest) if ["wmma.", "global.load.tr."].iter().any(|family| rest.starts_with(family)) => {
            let is_repeated = table_has(isa, "repeated_wmma") == Some(true) && rest.starts_with("wmma.");
            format!("{}.{}w{}", stem(), if is_repeated { "repeated." } else { "" }, isa.wave_size()).into()
        }
        Some(rest) if rest.starts_with("ds.read.tr") => stem().into(),
        _ => name.into(),
    }
}

/// A node for an intrinsic of the pattern table, by its name after `amdgcn.`.
pub fn call(b: &mut Builder, name: &str, results: &[Vt], operands: &[Node]) -> Node {
    let op = TABLE.find_target_op(&["amdgcn.", name].concat()).expect("the pattern files declare it");
    b.target_node(op, results, operands, 0)
}

/// Whether a flat address is in LDS or in private memory.
pub fn points_into(b: &mut Builder, address: Node, space: u32) -> Node {
    build!(b, Eq (High address) {b.target_node(node::APERTURE, &[Vt::I32], &[], space.into())})
}

/// The division of a value's image into 32-bit words.
pub fn word_parts(bits: u64) -> Vec<Part> {
    (0..bits).step_by(32).map(|offset| Part { vt: Vt::I32, bits: (bits - offset).min(32) as u32, offset }).collect()
}

pub fn to_words(b: &mut Builder, value: &Argument) -> Nodes {
    let parts = b.parts(value.ty);
    b.regroup(&parts, &value.parts, &word_parts(8 * b.module.types.store_size(value.ty)))
}

pub fn from_words(b: &mut Builder, words: &[Node], ty: Type) -> Nodes {
    let parts = b.parts(ty);
    b.regroup(&word_parts(32 * words.len() as u64), words, &parts)
}

pub fn lower(b: &mut Builder, name: &str, args: &[Argument], result: Type, isa: Isa) -> Option<Nodes> {
    let wave_size = isa.wave_size();
    let name = match (name, args, result) {
        ("llvm.get.rounding", [], Type::I32) => return Some(smallvec![rounding(b)]),
        // The other bits are not about floats.
        ("llvm.get.fpmode" | "llvm.get.fpmode.i32", [], Type::I32) => {
            return Some(smallvec![build!(b, And {read_mode(b, 24)} 0x87_f3ff)]);
        }
        _ => name.strip_prefix("llvm.amdgcn.")?,
    };
    let is_named = |family| name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if let Some(&(family, values)) =
        LANE_MOVES.iter().find(|entry| is_named(entry.0) && !name.contains(".var") && !name.ends_with(".swap"))
    {
        return move_lanes(b, family, values, args, result);
    }
    let words: Vec<&str> = name.split('.').collect();
    match (&words[..], args) {
        // It is only a hint.
        (["s", "prefetch", "data", ..], [_, _]) if result == Type::VOID => Some(Nodes::new()),
        (["wavefrontsize"], []) if result == Type::I32 => Some(smallvec![b.constant(Vt::I32, wave_size.into())]),
        (["wwm", ..], _) => move_lanes(b, "strict.wwm", &[0], args, result),
        // It asks for whole quads only where something else does, as in a pixel shader.
        (["softwqm", ..], [value]) if value.ty == result => Some(value.parts.clone()),
        (["if", "break", ..], [leaves, left])
            if leaves.ty == Type::I1 && left.ty == result && matches!(result, Type::I32 | Type::I64) =>
        {
            let lanes = b.target_node(intrinsic::BALLOT_I64, &[Vt::I64], &leaves.parts, 0);
            let lanes = b.resize_node(lanes, b.vt(left.parts[0]), Extension::Zero);
            Some(smallvec![build!(b, Or lanes {left.parts[0]})])
        }
        (["is", kind @ ("shared" | "private")], [pointer])
            if pointer.ty == Type::ptr(space::FLAT) && result == Type::I1 =>
        {
            let space = if *kind == "shared" { space::LDS } else { space::PRIVATE };
            Some(smallvec![points_into(b, pointer.parts[0], space)])
        }
        (["icmp" | "fcmp", ..], _) if matches!(result, Type::I32 | Type::I64) => {
            compare_lanes(b, args.try_into().ok()?, result)
        }
        (["mul", kind @ ("u24" | "i24"), ..], [x, y]) if result == Type::I64 => {
            let factor = |value: &Argument| (value.ty == Type::I32).then(|| Scalar::new(value.parts[0], 24));
            let extension = Extension::of(*kind == "i24");
            let [x, y] = [factor(x)?, factor(y)?].map(|factor| b.resize(&factor, 64, extension));
            Some(b.int_binary(Op::Mul, &x, &y).words)
        }
        (["global", "atomic", "csub", ..], _) if result == Type::I32 => {
            atomic::clamped_subtract(b, args.try_into().ok()?)
        }
        (["ds", way @ ("append" | "consume"), ..], [pointer, _]) if result == Type::I32 => {
            atomic::count_lanes(b, if *way == "append" { RmwOp::Add } else { RmwOp::Sub }, pointer)
        }
        (["make", "buffer", "rsrc", ..], [base, stride, size, flags])
            if [space::BUFFER_FAT, space::BUFFER_RESOURCE, space::BUFFER_STRIDED].map(Type::ptr).contains(&result)
                && b.module.types.bits(base.ty) == 64
                && (stride.ty, flags.ty) == (Type::I16, Type::I32) =>
        {
            let (base, size) =
                (base.parts[0], *size.parts.first().filter(|_| matches!(size.ty, Type::I32 | Type::I64))?);
            let high = build!(b, Or (And (High base) 0xffff) (Shl {stride.parts[0]} 16));
            let resource = [build!(b, Trunc: {Vt::I32} base), high, build!(b, Trunc: {Vt::I32} size), flags.parts[0]];
            let zeros = std::iter::repeat_n(b.constant(Vt::I32, 0), b.module.types.bits(result) as usize / 32 - 4);
            Some(from_words(b, &zeros.chain(resource).collect::<Nodes>(), result))
        }
        (
            ["raw" | "struct", .., "buffer", "load", "lds"] | ["raw" | "struct", .., "buffer", "load", "async", "lds"],
            _,
        ) if result == Type::VOID => into_lds::from_buffer(b, args, words.contains(&"async")),
        (
            ["global", "load", "lds"]
            | ["global", "load", "async", "lds"]
            | ["load", "to", "lds", ..]
            | ["load", "async", "to", "lds", ..],
            _,
        ) if result == Type::VOID => into_lds::from_global(b, args.try_into().ok()?, words.contains(&"async")),
        (["mfma", "scale", "f32", shape, "f8f6f4", ..], _) => matrix::scaled(b, shape, args.try_into().ok()?, result),
        (["swmmac", rest @ ..], _) => matrix::sparse(b, rest, args, result, wave_size),
        ([kind @ ("raw" | "struct"), name @ ..], _) => buffer::lower(b, *kind == "struct", name, args, result),
        (["buffer" | "tbuffer", ..], _) => buffer::lower_older(b, isa, &words, args, result),
        (["wave", "reduce", op] | ["wave", "reduce", op, _], [value, _]) if value.ty == result => {
            reduce::lower(b, op, value)
        }
        (["s", "buffer", "load", ..], _) => buffer::scalar_load(b, args.try_into().ok()?, result),
        _ => overload::lower(b, name, args, result),
    }
}

/// An operation on two values, lane by lane. Floats must each have a register type.
fn combine(b: &mut Builder, op: Op, ty: Type, x: &[Node], y: &[Node]) -> Nodes {
    b.build_lanes(ty, |b, index| {
        let [x, y] = [x, y].map(|parts| b.lane(ty, parts, index));
        if ty.is_float() { Scalar::new(build!(b, {op} {x.low()} {y.low()}), x.bits) } else { b.int_binary(op, &x, &y) }
    })
}

fn move_lanes(b: &mut Builder, family: &str, values: &[usize], args: &[Argument], ty: Type) -> Option<Nodes> {
    let op = TABLE.find_target_op(&format!("amdgcn.{family}.i32"))?;
    let words = values.iter().map(|&place| args.get(place).filter(|arg| arg.ty == ty).map(|arg| to_words(b, arg)));
    let (words, mut args, mut moved) = (words.collect::<Option<Vec<Nodes>>>()?, args.to_vec(), Nodes::new());
    for index in 0..words[0].len() {
        for (&place, words) in values.iter().zip(&words) {
            args[place] = Argument { ty: Type::I32, parts: smallvec![words[index]] };
        }
        moved.extend(b.declared_intrinsic(op, &args, Type::I32)?);
    }
    Some(from_words(b, &moved, ty))
}

/// The lanes in which a comparison holds. LLVM numbers the conditions on floats from 0, and on integers from 32.
fn compare_lanes(b: &mut Builder, [x, y, condition]: &[Argument; 3], result: Type) -> Option<Nodes> {
    let (ty, condition) = (x.ty, b.dag.as_constant(*condition.parts.first()?)? as usize);
    if y.ty != ty || ty.is_vector() || ty == Type::FP128 || b.module.types.scalar_bits(ty) == 0 {
        return None;
    }
    let [x, y] = [x, y].map(|value| b.lane(ty, &value.parts, 0));
    let holds = match (ty.is_float(), condition) {
        (true, 0 | 15) => b.constant(Vt::I1, condition as u64),
        (true, 1..15) => build!(b, {Op::ALL[Op::FOeq as usize + condition - 1]} {x.low()} {y.low()}),
        (false, 32..42) => b.int_compare(Op::ALL[Op::Eq as usize + condition - 32], &x, &y),
        _ => return Some(b.undefined(result)),
    };
    let lanes = b.target_node(intrinsic::BALLOT_I64, &[Vt::I64], &[holds], 0);
    Some(b.resize(&Scalar::new(lanes, 64), result.int_bits()?, Extension::Zero).words)
}

/// So many low bits of the register of float modes.
fn read_mode(b: &mut Builder, bits: u64) -> Node {
    const MODE: u64 = 1;
    let field = b.constant(Vt::I32, MODE | (bits - 1) << 11);
    b.target_node(intrinsic::S_GETREG, &[Vt::I32], &[field], 0)
}

/// `FLT_ROUNDS`. If floats and doubles round differently, it is AMDGPUUsage's number for the pair, from 8 on.
fn rounding(b: &mut Builder) -> Node {
    let mode = read_mode(b, 4);
    let (single, double) = (build!(b, And mode 3), build!(b, LShr mode 2));
    let mixed = build!(b, Add (Add (Mul single 3) double) (Select (Ugt double single) 7 8));
    build!(b, Select (Eq single double) (And (Add single 1) 3) mixed)
}

/// Where waves run privileged, as gfx11's do, `s_trap` may do nothing. So the wave then asks for its queue to be
/// aborted, as the trap handler would, and halts.
pub fn abort_queue(b: &mut Builder) {
    const GET_DOORBELL: u64 = 128;
    const INTERRUPT: u64 = 1;
    const WAVE_ABORT: u32 = 1 << 10;
    let [ask, interrupt, halt] = [GET_DOORBELL, INTERRUPT, 5].map(|number| b.constant(Vt::I32, number));
    let doorbell = b.target_node(intrinsic::S_SENDMSG_RTN_I32, &[Vt::I32], &[ask], 0);
    let payload = build!(b, Or (And doorbell {WAVE_ABORT - 1}) WAVE_ABORT);
    b.target_node_with(intrinsic::S_SENDMSG, Effects::Pinned, &[], &[interrupt, payload], 0);
    b.target_node(intrinsic::S_SETHALT, &[], &[halt], 0);
}

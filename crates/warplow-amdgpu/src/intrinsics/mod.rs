//! Finds the module's intrinsics in the pattern table, and lowers those that work on any type or take many steps.

use crate::hooks::{TABLE, node};
use crate::space;
use crate::survey::input_of_intrinsic;
use smallvec::smallvec;
use warplow_codegen::{
    Argument, Builder, DeclaredIntrinsic, Extension, Node, Nodes, Op, Part, Scalar, Vt, build, effects_of,
    is_pure_intrinsic,
};
use warplow_ir::{Effects, Module, Type};

/// Those that move each word of a value of any type between lanes, and which of their operands are such values.
const LANE_MOVES: [(&str, &[usize]); 8] = [
    ("readfirstlane", &[0]),
    ("readlane", &[0]),
    ("writelane", &[0, 2]),
    ("update.dpp", &[0, 1]),
    ("mov.dpp.", &[0]),
    ("permlane16", &[0, 1]),
    ("permlanex16", &[0, 1]),
    ("permlane64", &[0]),
];

const BUFFER_ATOMICS: [(&str, u16); 16] = [
    ("swap", node::BUFFER_SWAP),
    ("cmpswap", node::BUFFER_CMPSWAP),
    ("add", node::BUFFER_ADD),
    ("sub", node::BUFFER_SUB),
    ("and", node::BUFFER_AND),
    ("or", node::BUFFER_OR),
    ("xor", node::BUFFER_XOR),
    ("smax", node::BUFFER_SMAX),
    ("smin", node::BUFFER_SMIN),
    ("umax", node::BUFFER_UMAX),
    ("umin", node::BUFFER_UMIN),
    ("inc", node::BUFFER_INC),
    ("dec", node::BUFFER_DEC),
    ("fadd", node::BUFFER_FADD),
    ("fmax", node::BUFFER_FMAX),
    ("fmin", node::BUFFER_FMIN),
];

/// Also tells the module what each intrinsic's effects are.
pub fn resolve(module: &mut Module) -> Vec<Option<DeclaredIntrinsic>> {
    let resolved = module.target_intrinsics.values_mut().map(|intrinsic| {
        let name = intrinsic.name.as_str();
        // The declaration of a matrix product is checked against the call's types, so those in its name can go.
        let declared = DeclaredIntrinsic::find(
            &TABLE,
            name.split_once(".v").filter(|_| name.contains(".wmma.")).map_or(name, |pair| pair.0),
        );
        let is = |family: &str| name.strip_prefix("llvm.amdgcn.").is_some_and(|name| name.starts_with(family));
        intrinsic.effects = match declared {
            Some(declared) => effects_of(&TABLE, declared.op),
            None if input_of_intrinsic(name).is_some() || is("make.buffer") || is("is.") || is("wavefrontsize") => {
                Effects::None
            }
            None if is_pure_intrinsic(name) => Effects::None,
            None if LANE_MOVES.iter().any(|entry| is(entry.0)) || is("icmp") => Effects::Pinned,
            None => Effects::Any,
        };
        declared
    });
    resolved.collect()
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

pub fn lower(b: &mut Builder, name: &str, args: &[Argument], result: Type, wave_size: u32) -> Option<Nodes> {
    let name = name.strip_prefix("llvm.amdgcn.")?;
    if let Some(&(family, values)) = LANE_MOVES.iter().find(|entry| name.starts_with(entry.0) && !name.contains(".var"))
    {
        return move_lanes(b, family.trim_end_matches('.'), values, args, result);
    }
    let words: Vec<&str> = name.split('.').collect();
    match (&words[..], args) {
        (["wavefrontsize"], []) if result == Type::I32 => Some(smallvec![b.constant(Vt::I32, wave_size.into())]),
        (["is", kind @ ("shared" | "private")], [pointer])
            if pointer.ty == Type::ptr(space::FLAT) && result == Type::I1 =>
        {
            let space = if *kind == "shared" { space::LDS } else { space::PRIVATE };
            Some(smallvec![points_into(b, pointer.parts[0], space)])
        }
        (["icmp", ..], [x, y, condition])
            if x.ty == y.ty && x.ty.int_bits().is_some() && matches!(result, Type::I32 | Type::I64) =>
        {
            // LLVM numbers the integer conditions from 32, in the order of `Op`.
            let op = Op::ALL[Op::Eq as usize
                + b.dag.as_constant(*condition.parts.first()?)?.checked_sub(32).filter(|&index| index < 10)? as usize];
            let [x, y] = [x, y].map(|value| b.lane(value.ty, &value.parts, 0));
            let holds = b.int_compare(op, &x, &y);
            let lanes = call(b, "ballot.i64", &[Vt::I64], &[holds]);
            Some(b.resize(&Scalar::new(lanes, 64), result.int_bits()?, Extension::Zero).words)
        }
        (["make", "buffer", "rsrc", ..], [base, stride, size, flags])
            if result == Type::ptr(space::BUFFER_RESOURCE)
                && b.module.types.bits(base.ty) == 64
                && (stride.ty, flags.ty) == (Type::I16, Type::I32) =>
        {
            let (base, size) =
                (base.parts[0], *size.parts.first().filter(|_| matches!(size.ty, Type::I32 | Type::I64))?);
            let high = build!(b, Or (And (High base) 0xffff) (Shl {stride.parts[0]} 16));
            Some(smallvec![
                build!(b, Pack (Trunc: {Vt::I32} base) high),
                build!(b, Pack (Trunc: {Vt::I32} size) {flags.parts[0]})
            ])
        }
        (["raw", "ptr", "buffer", "load", _] | ["raw", "buffer", "load", _], _) => buffer_access(b, None, args, result),
        (["raw", "ptr", "buffer", "store", _] | ["raw", "buffer", "store", _], [value, rest @ ..])
            if result == Type::VOID =>
        {
            buffer_access(b, Some(value), rest, value.ty)
        }
        (["raw", "ptr", "buffer", "atomic", op, _] | ["raw", "buffer", "atomic", op, _], _) => {
            let (values, place) = args.split_at_checked(1 + usize::from(*op == "cmpswap"))?;
            let (op, mut operands) = (BUFFER_ATOMICS.iter().find(|entry| entry.0 == *op)?.1, buffer_place(b, place)?);
            for value in values {
                let is_one_register = matches!(b.module.types.bits(result), 32 | 64) && value.parts.len() == 1;
                operands.push(*value.parts.first().filter(|_| value.ty == result && is_one_register)?);
            }
            Some(smallvec![b.target_node(op, &[b.vt(values[0].parts[0])], &operands, 0)])
        }
        _ => None,
    }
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

/// The operands that every buffer node starts with.
fn buffer_place(b: &mut Builder, args: &[Argument]) -> Option<Nodes> {
    let [resource, lane, wave, policy] = args else { return None };
    if b.module.types.bits(resource.ty) != 128 || [lane, wave, policy].iter().any(|arg| arg.ty != Type::I32) {
        return None;
    }
    b.dag.as_constant(policy.parts[0])?;
    let resource = b.bitcast(&resource.parts, resource.ty, Type::int(128));
    Some(smallvec![resource[0], resource[1], lane.parts[0], wave.parts[0], policy.parts[0]])
}

fn buffer_access(b: &mut Builder, stored: Option<&Argument>, args: &[Argument], ty: Type) -> Option<Nodes> {
    let place = buffer_place(b, args)?;
    let (size, stored) = (b.module.types.store_size(ty), stored.map(|value| to_words(b, value)));
    let (mut offset, mut words) = (0, Nodes::new());
    while offset < size {
        let (bytes, load, store) = match size - offset {
            16.. => (16, node::BUFFER_LOAD_16, node::BUFFER_STORE_16),
            12.. => (12, node::BUFFER_LOAD_12, node::BUFFER_STORE_12),
            8.. => (8, node::BUFFER_LOAD_8, node::BUFFER_STORE_8),
            4.. => (4, node::BUFFER_LOAD_4, node::BUFFER_STORE_4),
            2 => (2, node::BUFFER_LOAD_2, node::BUFFER_STORE_2),
            1 => (1, node::BUFFER_LOAD_1, node::BUFFER_STORE_1),
            _ => return None,
        };
        let count = u64::div_ceil(bytes, 4) as usize;
        let mut operands = place.clone();
        operands[2] = build!(b, Add {place[2]} offset);
        if let Some(stored) = &stored {
            operands.extend_from_slice(&stored[offset as usize / 4..][..count]);
            b.target_node(store, &[], &operands, 0);
        } else {
            let first = b.target_node(load, &[Vt::I32; 4][..count], &operands, 0);
            words.extend((0..count).map(|index| first.result(index)));
        }
        offset += bytes;
    }
    Some(if stored.is_some() { words } else { from_words(b, &words, ty) })
}

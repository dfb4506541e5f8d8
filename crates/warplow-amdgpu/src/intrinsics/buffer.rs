//! Loads, stores and atomics through a buffer resource.

use super::{combine, from_words, to_words};
use crate::hooks::node;
use smallvec::smallvec;
use warplow_amdgpu_isa::Isa;
use warplow_codegen::{Argument, Builder, Node, Nodes, Op, Vt, build};
use warplow_ir::{Effects, Type};

/// The bit of a cache policy that makes the access volatile.
pub const VOLATILE_POLICY: u64 = 1 << 31;

/// Where the policy of a typed access holds its format.
pub const FORMAT_SHIFT: u32 = 16;

/// Those on bits, of which every processor has both widths.
const ATOMICS: [(&str, u16); 13] = [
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
];

/// The loads and stores that convert from the resource's format: by the number of lanes, of 32 bits and then of 16.
const CONVERTING: [(u16, u16); 8] = [
    (node::BUFFER_LOAD_FORMAT_X, node::BUFFER_STORE_FORMAT_X),
    (node::BUFFER_LOAD_FORMAT_XY, node::BUFFER_STORE_FORMAT_XY),
    (node::BUFFER_LOAD_FORMAT_XYZ, node::BUFFER_STORE_FORMAT_XYZ),
    (node::BUFFER_LOAD_FORMAT_XYZW, node::BUFFER_STORE_FORMAT_XYZW),
    (node::BUFFER_LOAD_D16_FORMAT_X, node::BUFFER_STORE_D16_FORMAT_X),
    (node::BUFFER_LOAD_D16_FORMAT_XY, node::BUFFER_STORE_D16_FORMAT_XY),
    (node::BUFFER_LOAD_D16_FORMAT_XYZ, node::BUFFER_STORE_D16_FORMAT_XYZ),
    (node::BUFFER_LOAD_D16_FORMAT_XYZW, node::BUFFER_STORE_D16_FORMAT_XYZW),
];

/// The same, from a format that the instruction names.
const TYPED: [(u16, u16); 8] = [
    (node::TBUFFER_LOAD_FORMAT_X, node::TBUFFER_STORE_FORMAT_X),
    (node::TBUFFER_LOAD_FORMAT_XY, node::TBUFFER_STORE_FORMAT_XY),
    (node::TBUFFER_LOAD_FORMAT_XYZ, node::TBUFFER_STORE_FORMAT_XYZ),
    (node::TBUFFER_LOAD_FORMAT_XYZW, node::TBUFFER_STORE_FORMAT_XYZW),
    (node::TBUFFER_LOAD_D16_FORMAT_X, node::TBUFFER_STORE_D16_FORMAT_X),
    (node::TBUFFER_LOAD_D16_FORMAT_XY, node::TBUFFER_STORE_D16_FORMAT_XY),
    (node::TBUFFER_LOAD_D16_FORMAT_XYZ, node::TBUFFER_STORE_D16_FORMAT_XYZ),
    (node::TBUFFER_LOAD_D16_FORMAT_XYZW, node::TBUFFER_STORE_D16_FORMAT_XYZW),
];

/// `name` is what follows `raw` or `struct`. A structured buffer takes an index before its offsets.
pub fn lower(b: &mut Builder, is_structured: bool, name: &[&str], args: &[Argument], result: Type) -> Option<Nodes> {
    if name.contains(&"tbuffer") {
        return typed(b, is_structured, name, args, result);
    }
    let (values, place) = args.split_at_checked(args.len().checked_sub(4 + usize::from(is_structured))?)?;
    let place = Place::new(b, place)?;
    match (name.strip_prefix(&["ptr"]).unwrap_or(name), values) {
        (["buffer", "load", "format", ..], []) => convert(b, &place, &CONVERTING, None, result),
        (["buffer", "store", "format", ..], [value]) if result == Type::VOID => {
            convert(b, &place, &CONVERTING, Some(value), value.ty)
        }
        (["buffer", "load"] | ["buffer", "load", _], []) => transfer(b, &place, None, result),
        (["atomic", "buffer", "load", ..], []) => transfer(b, &Place { is_observable: true, ..place }, None, result),
        (["buffer", "store"] | ["buffer", "store", _], [value]) if result == Type::VOID => {
            transfer(b, &place, Some(value), value.ty)
        }
        (["buffer", "atomic", "sub", "clamp", "u32", ..], _) => update(b, &place, "sub_clamp", values, result),
        (["buffer", "atomic", "cond", "sub", "u32", ..], _) => update(b, &place, "cond_sub", values, result),
        (["buffer", "atomic", op] | ["buffer", "atomic", op, _], _) => update(b, &place, op, values, result),
        _ => None,
    }
}

fn number(b: &Builder, argument: &Argument) -> Option<u64> {
    b.dag.as_constant(*argument.parts.first()?)
}

fn word(b: &mut Builder, bits: u64) -> Argument {
    Argument { ty: Type::I32, parts: smallvec![b.constant(Vt::I32, bits)] }
}

/// Its format comes before its policy.
fn typed(b: &mut Builder, is_structured: bool, name: &[&str], args: &[Argument], result: Type) -> Option<Nodes> {
    let [others @ .., format, policy] = args else { return None };
    let (format, policy) = (number(b, format).filter(|&format| format < 128)?, number(b, policy)?);
    let (values, place) = others.split_at_checked(others.len().checked_sub(3 + usize::from(is_structured))?)?;
    let policy = word(b, policy & !(127 << FORMAT_SHIFT) | format << FORMAT_SHIFT);
    let place = Place::new(b, &[place, &[policy]].concat())?;
    match (name.strip_prefix(&["ptr"]).unwrap_or(name), values) {
        (["tbuffer", "load", ..], []) => convert(b, &place, &TYPED, None, result),
        (["tbuffer", "store", ..], [value]) if result == Type::VOID => {
            convert(b, &place, &TYPED, Some(value), value.ty)
        }
        _ => None,
    }
}

/// The intrinsics that LLVM had until version 19, which are neither `raw` nor `struct`. An index of zero stands for none.
pub fn lower_older(b: &mut Builder, isa: Isa, name: &[&str], args: &[Argument], result: Type) -> Option<Nodes> {
    let (is_atomic, is_typed) = (name.get(1) == Some(&"atomic"), name[0] == "tbuffer");
    // `glc` and `slc`, or for an atomic only the second.
    let (args, bits) = args.split_at_checked(args.len().checked_sub(2 - usize::from(is_atomic))?)?;
    let policy =
        bits.iter().rev().try_fold(0, |policy, bit| Some(policy << 1 | number(b, bit)? & 1))? << u32::from(is_atomic);
    let (first, index, rest) = match args {
        [first @ .., index, lane, wave, offset, layout, kind] if is_typed && lane.ty == Type::I32 => {
            let format = isa.typed_format(number(b, layout)?.try_into().ok()?, number(b, kind)?.try_into().ok()?)?;
            let lane =
                Argument { ty: Type::I32, parts: smallvec![build!(b, Add {lane.parts[0]} {number(b, offset)?})] };
            (first, index, vec![lane, wave.clone(), word(b, format.into())])
        }
        [first @ .., index, offset] if !is_typed => (first, index, vec![offset.clone(), word(b, 0)]),
        _ => return None,
    };
    let index = Some(index.clone()).filter(|index| number(b, index) != Some(0));
    let args = [first, index.as_slice(), &rest, &[word(b, policy)]].concat();
    lower(b, index.is_some(), name, &args, result)
}

/// An atomic on a value of one or two words. If no instruction does it, it is a loop of compare-and-swap.
fn update(b: &mut Builder, place: &Place, name: &str, values: &[Argument], ty: Type) -> Option<Nodes> {
    let bits = Some(b.module.types.bits(ty)).filter(|bits| matches!(bits, 32 | 64))?;
    if values.len() != 1 + usize::from(name == "cmpswap") || values.iter().any(|value| value.ty != ty) {
        return None;
    }
    let cell = Type::int(bits as u32);
    let data: Nodes = values.iter().map(|value| b.bitcast(&value.parts, ty, cell)[0]).collect();
    let issue = |b: &mut Builder, op: u16, data: &[Node]| {
        let operands = [&place.at(b, 0)[..], data].concat();
        b.target_node(op, &[b.vt(data[0])], &operands, 0)
    };
    let on_bits = ATOMICS.iter().find(|entry| entry.0 == name).filter(|_| name.ends_with("swap") || ty == cell);
    let is_halves = ty.scalar() == Type::HALF && bits == 32;
    let native = match (name, ty) {
        ("fadd", Type::FLOAT) => Some(node::BUFFER_FADD_F32),
        ("fadd", Type::DOUBLE) => Some(node::BUFFER_FADD_F64),
        ("fadd", _) if is_halves => Some(node::BUFFER_FADD_V2F16),
        ("fadd", _) if ty.scalar() == Type::BFLOAT && bits == 32 => Some(node::BUFFER_FADD_V2BF16),
        ("fmax", Type::FLOAT) => Some(node::BUFFER_FMAX_F32),
        ("fmax", Type::DOUBLE) => Some(node::BUFFER_FMAX_F64),
        ("fmin", Type::FLOAT) => Some(node::BUFFER_FMIN_F32),
        ("fmin", Type::DOUBLE) => Some(node::BUFFER_FMIN_F64),
        ("sub_clamp", Type::I32) => Some(node::BUFFER_SUB_CLAMP_I32),
        _ => on_bits.map(|entry| entry.1),
    };
    if let Some(op) = native.filter(|&op| b.can_select(op)) {
        let old = issue(b, op, &data);
        return Some(b.bitcast(&[old], cell, ty));
    }
    let on_floats = [("fadd", Op::FAdd), ("fmax", Op::MaxNum), ("fmin", Op::MinNum)];
    let on_floats = on_floats.into_iter().find(|entry| entry.0 == name && ty.is_float());
    if on_floats.is_none() && !(matches!(name, "sub_clamp" | "cond_sub") && ty == Type::I32) {
        return None;
    }
    // The first round is likely to fail, and then gives the value. Out of range it finds its zero, and is the last.
    let guess = b.constant(b.vt(data[0]), 0);
    let old = b.do_while(&[guess], |b, state| {
        let (old, value) = (state[0], data[0]);
        let new = match on_floats {
            Some((_, op)) => {
                let old = b.bitcast(&[old], cell, ty);
                let new = combine(b, op, ty, &old, &values[0].parts);
                b.bitcast(&new, ty, cell)[0]
            }
            None if name == "cond_sub" => build!(b, Select (Uge old value) (Sub old value) old),
            None => build!(b, Sub (UMax old value) value),
        };
        let found = issue(b, node::BUFFER_CMPSWAP, &[new, old]);
        (smallvec![found], build!(b, Ne found old))
    });
    Some(b.bitcast(&old, cell, ty))
}

/// A load that the scalar unit could do. The vector unit gives the same.
pub fn scalar_load(b: &mut Builder, [resource, offset, policy]: &[Argument; 3], result: Type) -> Option<Nodes> {
    let zero = word(b, 0);
    let place = Place::new(b, &[resource.clone(), offset.clone(), zero, policy.clone()])?;
    transfer(b, &place, None, result)
}

pub struct Place {
    /// The halves of the resource, the offsets of the lane and of the wave, and the cache policy.
    operands: Nodes,
    index: Option<Node>,
    /// Even a load must happen, once, and in its place among other accesses.
    is_observable: bool,
}

impl Place {
    pub fn new(b: &mut Builder, args: &[Argument]) -> Option<Self> {
        let [resource, index @ .., lane, wave, policy] = args else { return None };
        if b.module.types.bits(resource.ty) != 128 || args[1..].iter().any(|arg| arg.ty != Type::I32) {
            return None;
        }
        let is_observable = b.dag.as_constant(policy.parts[0])? & VOLATILE_POLICY != 0;
        let resource = b.bitcast(&resource.parts, resource.ty, Type::int(128));
        let operands = smallvec![resource[0], resource[1], lane.parts[0], wave.parts[0], policy.parts[0]];
        Some(Self { operands, index: index.first().map(|index| index.parts[0]), is_observable })
    }

    /// The operands of a node. An index and an offset make a pair.
    pub fn at(&self, b: &mut Builder, offset: u64) -> Nodes {
        let mut operands = self.operands.clone();
        let lane = build!(b, Add {operands[2]} offset);
        operands[2] = self.index.map_or(lane, |index| build!(b, Pack index lane));
        operands
    }
}

/// Stores the words if there are any, and else loads `count`.
fn access(
    b: &mut Builder,
    place: &Place,
    offset: u64,
    (load, store): (u16, u16),
    stored: &[Node],
    count: usize,
) -> Nodes {
    let operands = [&place.at(b, offset)[..], stored].concat();
    let (op, count) = if stored.is_empty() { (load, count) } else { (store, 0) };
    let effects = if stored.is_empty() && !place.is_observable { Effects::Reads } else { Effects::Any };
    let first = b.target_node_with(op, effects, &[Vt::I32; 4][..count], &operands, 0);
    (0..count).map(|index| first.result(index)).collect()
}

fn convert(
    b: &mut Builder,
    place: &Place,
    nodes: &[(u16, u16); 8],
    stored: Option<&Argument>,
    ty: Type,
) -> Option<Nodes> {
    let (bits, lanes) = (b.module.types.scalar_bits(ty), ty.lanes().max(1));
    if !matches!((bits, lanes), (16 | 32, ..=4)) {
        return None;
    }
    let ops = nodes[(lanes - 1 + if bits == 16 { 4 } else { 0 }) as usize];
    let data = stored.map(|value| to_words(b, value)).unwrap_or_default();
    let words = access(b, place, 0, ops, &data, (bits * lanes).div_ceil(32) as usize);
    Some(if stored.is_some() { words } else { from_words(b, &words, ty) })
}

fn transfer(b: &mut Builder, place: &Place, stored: Option<&Argument>, ty: Type) -> Option<Nodes> {
    let (size, data) = (b.module.types.store_size(ty), stored.map(|value| to_words(b, value)).unwrap_or_default());
    let (mut offset, mut words) = (0, Nodes::new());
    while offset < size {
        let (bytes, ops) = match size - offset {
            16.. => (16, (node::BUFFER_LOAD_16, node::BUFFER_STORE_16)),
            12.. => (12, (node::BUFFER_LOAD_12, node::BUFFER_STORE_12)),
            8.. => (8, (node::BUFFER_LOAD_8, node::BUFFER_STORE_8)),
            4.. => (4, (node::BUFFER_LOAD_4, node::BUFFER_STORE_4)),
            2 => (2, (node::BUFFER_LOAD_2, node::BUFFER_STORE_2)),
            1 => (1, (node::BUFFER_LOAD_1, node::BUFFER_STORE_1)),
            _ => return None,
        };
        let (first, count) = (offset as usize / 4, u64::div_ceil(bytes, 4) as usize);
        words.extend(access(b, place, offset, ops, data.get(first..first + count).unwrap_or_default(), count));
        offset += bytes;
    }
    Some(if stored.is_some() { words } else { from_words(b, &words, ty) })
}

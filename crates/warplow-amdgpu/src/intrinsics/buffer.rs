//! Loads, stores and atomics through a buffer resource.

use super::{from_words, to_words};
use crate::hooks::node;
use smallvec::smallvec;
use warplow_codegen::{Argument, Builder, Node, Nodes, Vt, build};
use warplow_ir::Type;

const ATOMICS: [(&str, u16); 16] = [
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

/// `name` is what follows `buffer`. A structured buffer takes an index before its offsets.
pub fn lower(b: &mut Builder, is_structured: bool, name: &[&str], args: &[Argument], result: Type) -> Option<Nodes> {
    let (values, place) = args.split_at_checked(args.len().checked_sub(4 + usize::from(is_structured))?)?;
    let mut place = Place::new(b, place)?;
    match (name, values) {
        (["load", "format", ..], []) => convert(b, &place, None, result),
        (["store", "format", ..], [value]) if result == Type::VOID => convert(b, &place, Some(value), value.ty),
        (["load"] | ["load", _], []) => transfer(b, &place, None, result),
        (["store"] | ["store", _], [value]) if result == Type::VOID => transfer(b, &place, Some(value), value.ty),
        (["atomic", op] | ["atomic", op, _], _) if values.len() == 1 + usize::from(*op == "cmpswap") => {
            let &(_, op) = ATOMICS.iter().find(|entry| entry.0 == *op)?;
            let is_one_register = matches!(b.module.types.bits(result), 32 | 64) && !result.is_vector();
            for value in values {
                place.operands.push(*value.parts.first().filter(|_| value.ty == result && is_one_register)?);
            }
            let operands = place.at(b, 0);
            Some(smallvec![b.target_node(op, &[b.vt(values[0].parts[0])], &operands, 0)])
        }
        _ => None,
    }
}

/// A load that the scalar unit could do. The vector unit gives the same.
pub fn scalar_load(b: &mut Builder, [resource, offset, policy]: &[Argument; 3], result: Type) -> Option<Nodes> {
    let zero = Argument { ty: Type::I32, parts: smallvec![b.constant(Vt::I32, 0)] };
    let place = Place::new(b, &[resource.clone(), offset.clone(), zero, policy.clone()])?;
    transfer(b, &place, None, result)
}

struct Place {
    /// The halves of the resource, the offsets of the lane and of the wave, and the cache policy.
    operands: Nodes,
    index: Option<Node>,
}

impl Place {
    fn new(b: &mut Builder, args: &[Argument]) -> Option<Self> {
        let [resource, index @ .., lane, wave, policy] = args else { return None };
        if b.module.types.bits(resource.ty) != 128 || args[1..].iter().any(|arg| arg.ty != Type::I32) {
            return None;
        }
        b.dag.as_constant(policy.parts[0])?;
        let resource = b.bitcast(&resource.parts, resource.ty, Type::int(128));
        let operands = smallvec![resource[0], resource[1], lane.parts[0], wave.parts[0], policy.parts[0]];
        Some(Self { operands, index: index.first().map(|index| index.parts[0]) })
    }

    /// The operands of a node. An index and an offset make a pair.
    fn at(&self, b: &mut Builder, offset: u64) -> Nodes {
        let mut operands = self.operands.clone();
        let lane = build!(b, Add {operands[2]} offset);
        operands[2] = self.index.map_or(lane, |index| build!(b, Pack index lane));
        operands
    }
}

/// Stores the words if there are any, and else loads `count`.
fn access(b: &mut Builder, (load, store): (u16, u16), mut operands: Nodes, stored: &[Node], count: usize) -> Nodes {
    operands.extend_from_slice(stored);
    let (op, count) = if stored.is_empty() { (load, count) } else { (store, 0) };
    let first = b.target_node(op, &[Vt::I32; 4][..count], &operands, 0);
    (0..count).map(|index| first.result(index)).collect()
}

fn convert(b: &mut Builder, place: &Place, stored: Option<&Argument>, ty: Type) -> Option<Nodes> {
    let (bits, lanes) = (b.module.types.scalar_bits(ty), ty.lanes().max(1));
    if !matches!((bits, lanes), (16 | 32, ..=4)) {
        return None;
    }
    let (ops, operands) = (CONVERTING[(lanes - 1 + if bits == 16 { 4 } else { 0 }) as usize], place.at(b, 0));
    let data = stored.map(|value| to_words(b, value)).unwrap_or_default();
    let words = access(b, ops, operands, &data, (bits * lanes).div_ceil(32) as usize);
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
        let (first, count, operands) = (offset as usize / 4, u64::div_ceil(bytes, 4) as usize, place.at(b, offset));
        words.extend(access(b, ops, operands, data.get(first..first + count).unwrap_or_default(), count));
        offset += bytes;
    }
    Some(if stored.is_some() { words } else { from_words(b, &words, ty) })
}

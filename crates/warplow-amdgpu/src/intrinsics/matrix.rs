//! The products whose intrinsics take operands of several types.

use super::to_words;
use crate::hooks::{TABLE, node};
use warplow_amdgpu_isa::Extension;
use warplow_codegen::{Argument, Builder, Nodes, Vt};
use warplow_ir::Type;

/// The factors are vectors of any length that holds their format, of 8, 6 or 4 bits.
pub fn scaled(b: &mut Builder, shape: &str, args: &[Argument; 9], result: Type) -> Option<Nodes> {
    let (unscaled, scaled, length) = match shape {
        "16x16x128" => (node::UNSCALED_16X16X128, node::SCALED_16X16X128, 4),
        "32x32x64" => (node::UNSCALED_32X32X64, node::SCALED_32X32X64, 16),
        _ => return None,
    };
    let [x, y, sum, words @ ..] = args;
    let is_made_of = |value: &Argument, vt| value.parts.iter().all(|&part| b.vt(part) == vt);
    let has_types = words.iter().all(|word| word.ty == Type::I32)
        && [x, y].iter().all(|factor| is_made_of(factor, Vt::I32))
        && (sum.ty, sum.parts.len()) == (result, length)
        && is_made_of(sum, Vt::F32);
    if !has_types || !b.can_select(scaled) {
        return None;
    }
    let [x_format, y_format, x_byte, x_scale, y_byte, y_scale] = words.each_ref().map(|word| word.parts[0]);
    let mut factors = Nodes::new();
    for (factor, format) in [(x, x_format), (y, y_format)] {
        let words = usize::from(Extension::factor_dwords(b.dag.as_constant(format)? as usize)?);
        factors.extend_from_slice(factor.parts.get(..words)?);
        factors.extend(std::iter::repeat_n(b.undef(Vt::I32), 8 - words));
    }
    b.dag.as_constant(x_byte).and(b.dag.as_constant(y_byte))?;
    // LLVM takes two constant zeros for no scaling, and front ends count on that.
    let (op, operands) = if [x_scale, y_scale].iter().all(|&scale| b.dag.as_constant(scale) == Some(0)) {
        (unscaled, [&factors[..], &sum.parts, &[x_format, x_scale, y_format]].concat())
    } else {
        (scaled, [&sum.parts[..], &factors, &[x_scale, y_scale, x_format, y_format, x_byte, y_byte]].concat())
    };
    let product = b.target_node(op, &[Vt::F32; 16][..length], &operands, 0);
    Some((0..length).map(|index| product.result(index)).collect())
}

/// Sparse WMMA, whose indices are an integer of any width. `name` is what follows `swmmac`.
pub fn sparse(b: &mut Builder, name: &[&str], args: &[Argument], result: Type, wave_size: u32) -> Option<Nodes> {
    let stem = name.split(|word| word.starts_with('v')).next()?.join(".");
    let op = TABLE.find_target_op(&format!("amdgcn.swmmac.{stem}.w{wave_size}")).filter(|&op| b.can_select(op))?;
    let (x, y, sum, indices, flags) = match args {
        [x, y, sum, indices] => (x, y, sum, indices, vec![]),
        [x_is_signed, x, y_is_signed, y, sum, indices, clamps] => {
            (x, y, sum, indices, vec![x_is_signed, y_is_signed, clamps])
        }
        _ => return None,
    };
    indices.ty.int_bits().filter(|&bits| bits <= 32 && !indices.ty.is_vector())?;
    let indices = Argument { ty: Type::I32, parts: to_words(b, indices) };
    let operands: Vec<Argument> = [sum, x, y, &indices].into_iter().chain(flags).cloned().collect();
    b.declared_intrinsic(op, &operands, result)
}

//! Raises the alignment of accesses to what their addresses are known to have, so that fewer are split.

use crate::analysis::known::trailing_zeros;
use crate::analysis::linear::Linear;
use crate::edit::editor::Editor;
use warplow_ir::{Align, CastOp, MemOp, Op, Value};

pub(crate) fn run(f: &mut Editor) {
    let mut rest = f.all_code();
    while let Some(value) = f.next_where(&mut rest, |it| matches!(it.op, Op::Load(_) | Op::Store(_) | Op::MemOp { .. }))
    {
        let mut op = f[value].op;
        match &mut op {
            Op::Load(access) => raise(f, f.operand(value, 0), f.types.store_size(f[value].ty), &mut access.align),
            Op::Store(access) => {
                raise(f, f.operand(value, 0), f.types.store_size(f[f.operand(value, 1)].ty), &mut access.align);
            }
            Op::MemOp { op, dest_align, source_align } => {
                let length = f.body.values.as_bits(f.operand(value, 2)).unwrap_or(u64::MAX);
                if *op == MemOp::Set {
                    raise(f, f.operand(value, 0), length, dest_align);
                } else {
                    // Aligning one side of a copy beyond the other gains nothing.
                    raise(f, f.operand(value, 0), length.min(source_align.bytes()), dest_align);
                    raise(f, f.operand(value, 1), length.min(dest_align.bytes()), source_align);
                }
            }
            _ => continue,
        }
        f.body.values[value].op = op;
    }
}

#[inline]
fn raise(f: &mut Editor, address: Value, size: u64, align: &mut Align) {
    if align.bytes() * 2 > size {
        return;
    }
    let widest = f.target.widest_access(f[address].ty.address_space().unwrap_or(0));
    let wanted = Align::from_log2(size.min(widest.max(1).into()).ilog2());
    if wanted > *align {
        *align = known_alignment(f, address, 0, wanted).max(*align);
    }
}

/// The alignment of `address + offset`, up to `wanted`. An alloca is aligned further where that helps.
pub(crate) fn known_alignment(f: &mut Editor, address: Value, offset: i64, wanted: Align) -> Align {
    let mut linear = Linear::canonical(f, address);
    let mut root = linear.add_address(f, address);
    if f[root].op == Op::Cast(CastOp::AddrSpaceCast) {
        root = f.operand(root, 0);
    }
    let terms =
        linear.terms.iter().map(|term| Align::from_log2(term.scale.trailing_zeros() + trailing_zeros(f, term.value)));
    let reachable = terms.fold(wanted, Align::min).at_offset(linear.constant().wrapping_add(offset) as u64);
    let of_root = match &mut f.body.values[root].op {
        Op::Alloca { align, .. } => {
            *align = reachable.max(*align);
            Some(*align)
        }
        Op::Arg(index) => f.function.params[*index as usize].align,
        Op::Global(id) => f.module.globals[*id].align,
        _ => None,
    };
    reachable.min(of_root.unwrap_or(Align::ONE))
}

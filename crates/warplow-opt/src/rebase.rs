//! Where a block's accesses lie further from their base than an instruction's offset reaches, gives neighbours among
//! them a nearer base to share. What is left to add is added at the access, so that it holds no registers before.

use crate::editor::Editor;
use warplow_ir::{BinaryOp, CastOp, Flags, Op, Type, Value};

#[derive(Default)]
pub(crate) struct Rebase {
    /// The base, the offset and the instruction of each access that is out of reach.
    far: Vec<(Value, i64, Value)>,
}

impl Rebase {
    pub fn run(&mut self, f: &mut Editor) {
        for block in f.blocks() {
            for &access in
                f.body.insts(block).iter().filter(|&&value| matches!(f[value].op, Op::Load(_) | Op::Store(_)))
            {
                let (base, offset) = f.without_offset(f.operand(access, 0));
                if offset.unsigned_abs() < 1 << 31 && reach(f, base).is_some_and(|reach| !reach.contains(&offset)) {
                    self.far.push((base, offset, access));
                }
            }
            self.far.sort_unstable();
            let mut rest = &self.far[..];
            while let [(base, least, _), ..] = *rest {
                let reach = reach(f, base).unwrap_or(0..1);
                let group;
                (group, rest) =
                    rest.split_at(rest.partition_point(|far| far.0 == base && far.1 - least < reach.end - reach.start));
                let anchor = if group[group.len() - 1].1 - least < reach.end { least } else { least - reach.start };
                share_base(f, group, anchor);
            }
            self.far.clear();
        }
    }
}

fn reach(f: &Editor, base: Value) -> Option<std::ops::Range<i64>> {
    f.target.offset_reach(f[base].ty.address_space()?)
}

fn share_base(f: &mut Editor, group: &[(Value, i64, Value)], anchor: i64) {
    let (base, first) = (group[0].0, group.iter().map(|far| f.before(far.2)).min());
    let (mut near, mut moved) = (base, 0);
    f.locate_at(group[0].2);
    // The distance goes into the index, since the selector would add a constant step to the offsets again.
    if let (Op::PtrAdd { scale: scale @ 1..=256 }, Some(first), 3..) = (f[base].op, first, group.len())
        && anchor % scale as i64 == 0
        && f[f.operand(base, 1)].ty.int_bits().is_some_and(|bits| bits <= 64)
    {
        let (index, steps) = (
            f.cast(first, CastOp::SExt, f.operand(base, 1), Type::I64),
            f.bits(Type::I64, (anchor / scale as i64) as u64),
        );
        let index = f.insert(first, Op::Binary(BinaryOp::Add), Type::I64, &[index, steps], Flags::empty());
        (near, moved) = (f.insert(first, f[base].op, f[base].ty, &[f.operand(base, 0), index], Flags::empty()), anchor);
    }
    for &(_, offset, access) in group {
        let address = f.offset_address(f.before(access), near, offset - moved);
        f.set_operand(access, 0, address);
    }
}

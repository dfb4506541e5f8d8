//! Folds what hides constants and pointers from the later passes: members of aggregates that were just built, phis of
//! one value, integer arithmetic on constants, and branches on constants. Unoptimised front ends emit much of this.

use crate::editor::{Editor, reset};
use crate::members::known_member;
use crate::order_blocks::OrderBlocks;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{BinaryOp, CastOp, IntCondition, Op, Span, Type, Value};

pub(crate) fn run(order_blocks: &mut OrderBlocks, f: &mut Editor) {
    let mut edges_removed = false;
    for index in f.all_code() {
        let value = f.body.code[index];
        if let Op::Branch(targets) | Op::Switch(targets) = f[value].op {
            edges_removed |= targets.len > 1 && fold_branch(f, value, targets);
        } else if let Some(simpler) = simplify(f, value) {
            f.replace(value, simpler);
        }
    }
    if edges_removed {
        f.commit();
        drop_stale_phi_entries(f);
        order_blocks.run(f);
    }
}

#[inline]
fn simplify(f: &mut Editor, value: Value) -> Option<Value> {
    let (ty, values) = (f[value].ty, &f.body.values);
    match f[value].op {
        Op::Binary(op) if ty.int_bits().is_some() => simplify_binary(f, value, op),
        Op::Cast(op) => {
            let operand = f.operand(value, 0);
            match (op, f[operand].op) {
                (CastOp::Trunc | CastOp::ZExt, Op::Bits(bits)) if ty.int_bits()? <= 64 => Some(f.bits(ty, bits)),
                (CastOp::SExt, Op::Bits(_)) if ty.int_bits()? <= 64 => {
                    Some(f.bits(ty, values.as_signed(operand)? as u64))
                }
                _ => None,
            }
        }
        Op::ICmp(condition) => {
            let outcome = compare(f, condition, f.operand(value, 0), f.operand(value, 1))?;
            Some(f.bits(ty, outcome.into()))
        }
        Op::Select if f.is_same(f.operand(value, 1), f.operand(value, 2)) => Some(f.operand(value, 1)),
        Op::Select => Some(f.operand(value, if values.as_bits(f.operand(value, 0))? != 0 { 1 } else { 2 })),
        Op::PtrAdd { .. } => (values.as_bits(f.operand(value, 1))? == 0).then(|| f.operand(value, 0)),
        Op::ExtractValue(path) => {
            let aggregate = f.operand(value, 0);
            if !matches!(f[aggregate].op, Op::InsertValue(_) | Op::Aggregate | Op::Zero) {
                return None;
            }
            let path = SmallVec::<[u32; 4]>::from_slice(&values.indices[path.range()]);
            known_member(f, aggregate, &path, ty)
        }
        Op::Phi(_) => {
            let mut others =
                values.operands(value).iter().map(|&other| f.resolve(other)).filter(|&other| other != value);
            others.next().filter(|&first| others.all(|other| other == first))
        }
        _ => None,
    }
}

fn simplify_binary(f: &mut Editor, value: Value, op: BinaryOp) -> Option<Value> {
    use BinaryOp::*;
    let (left, right, ty) = (f.operand(value, 0), f.operand(value, 1), f[value].ty);
    let bits = match (op, f.body.values.as_bits(left), f.body.values.as_bits(right)) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul, _, Some(1)) => return Some(left),
        (Add | Or | Xor, Some(0), _) | (Mul, Some(1), _) => return Some(right),
        (And, _, Some(0)) => return Some(right),
        (And, Some(0), _) => return Some(left),
        (And, Some(1), _) | (Or, _, Some(1)) if ty == Type::I1 => return Some(right),
        (And, _, Some(1)) | (Or, Some(1), _) if ty == Type::I1 => return Some(left),
        (Add, Some(a), Some(b)) => a.wrapping_add(b),
        (Sub, Some(a), Some(b)) => a.wrapping_sub(b),
        (Mul, Some(a), Some(b)) => a.wrapping_mul(b),
        (And, Some(a), Some(b)) => a & b,
        (Or, Some(a), Some(b)) => a | b,
        (Xor, Some(a), Some(b)) => a ^ b,
        (Shl, Some(a), Some(b @ ..64)) => a << b,
        (LShr, Some(a), Some(b @ ..64)) => a >> b,
        _ => return None,
    };
    Some(f.bits(ty, bits))
}

fn compare(f: &Editor, condition: IntCondition, left: Value, right: Value) -> Option<bool> {
    use IntCondition::*;
    let values = &f.body.values;
    let order = match condition {
        Sgt | Sge | Slt | Sle => values.as_signed(left)?.cmp(&values.as_signed(right)?),
        _ => values.as_bits(left)?.cmp(&values.as_bits(right)?),
    };
    Some(match condition {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    })
}

fn fold_branch(f: &mut Editor, branch: Value, targets: Span) -> bool {
    let values = &f.body.values;
    let Some(bits) = values.as_bits(f.operand(branch, 0)) else { return false };
    let taken = match f[branch].op {
        Op::Branch(_) => usize::from(bits == 0),
        _ => values.operands(branch)[1..]
            .iter()
            .position(|&case| values.as_bits(case) == Some(bits))
            .map_or(0, |case| case + 1),
    };
    let inst = &mut f.body.values[branch];
    (inst.op, inst.operands) = (Op::Branch(Span { start: targets.start + taken as u32, len: 1 }), Span::default());
    true
}

/// Leaves each phi with one entry for each edge that remains.
fn drop_stale_phi_entries(f: &mut Editor) {
    f.dominators.compute(f.body);
    let mut edges = Vec::new();
    reset(&mut edges, f.body.blocks.len(), 0u32);
    for block in f.blocks() {
        for index in f.code_of(block) {
            let phi = f.body.code[index];
            if !matches!(f[phi].op, Op::Phi(_)) {
                break;
            }
            f.dominators.cfg().predecessors(block).iter().for_each(|from| edges[from.index()] += 1);
            f.retain_incoming(phi, |from| {
                edges[from.index()] = edges[from.index()].checked_sub(1)?;
                Some(from)
            });
        }
    }
}

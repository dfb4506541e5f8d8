//! Folds what hides constants and pointers from the later passes: members of aggregates that were just built, phis of
//! one value, integer arithmetic on constants, and branches on constants. Unoptimised front ends emit much of this.

use crate::analysis::evaluate::evaluate;
use crate::analysis::members::known_member;
use crate::edit::editor::{Editor, reset};
use crate::edit::rules;
use crate::prepare::order_blocks::OrderBlocks;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{CastOp, Inst, Op, Span, Value};
use warplow_rules::stage;

pub(crate) fn run(order_blocks: &mut OrderBlocks, f: &mut Editor) {
    let mut edges_removed = false;
    let may_fold = |inst: &Inst| match inst.op {
        Op::Binary(_) => inst.ty.int_bits().is_some(),
        Op::Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt),
        Op::ICmp(_) | Op::Select | Op::PtrAdd { .. } | Op::ExtractValue(_) | Op::Phi(_) => true,
        op => matches!(op, Op::Branch(_) | Op::Switch(_)),
    };
    let mut rest = f.all_code();
    while let Some(value) = f.next_where(&mut rest, may_fold) {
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

/// An existing value or a constant that equals an instruction.
#[inline]
fn simplify(f: &mut Editor, value: Value) -> Option<Value> {
    match f[value].op {
        Op::Binary(_) => identity(f, value).or_else(|| fold_constants(f, value)),
        Op::Cast(_) | Op::ICmp(_) => fold_constants(f, value),
        Op::Select => identity(f, value),
        _ => structure(f, value),
    }
}

#[inline]
fn identity(f: &mut Editor, value: Value) -> Option<Value> {
    rules::apply(f, value, |_, _| None, stage::prepare)
}

/// The same for what is not arithmetic.
#[inline]
pub(crate) fn structure(f: &mut Editor, value: Value) -> Option<Value> {
    let (ty, values) = (f[value].ty, &f.body.values);
    match f[value].op {
        Op::PtrAdd { .. } => (values.as_bits(f.operand(value, 1))? == 0).then(|| f.operand(value, 0)),
        Op::ExtractValue(path) => {
            let aggregate = f.operand(value, 0);
            if !matches!(f[aggregate].op, Op::InsertValue(_) | Op::Aggregate | Op::Zero | Op::Bytes(_)) {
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

#[inline(always)]
pub(crate) fn fold_constants(f: &mut Editor, value: Value) -> Option<Value> {
    let bits = evaluate(f, value, |operand| f.body.values.as_bits(f.resolve(operand)))?;
    Some(f.bits(f[value].ty, bits))
}

pub(crate) fn fold_branch(f: &mut Editor, branch: Value, targets: Span) -> bool {
    let Some(bits) = f.constant_operand(branch, 0) else { return false };
    let taken = way_taken(f, branch, bits);
    let inst = &mut f.body.values[branch];
    (inst.op, inst.operands) = (Op::Branch(Span { start: targets.start + taken as u32, len: 1 }), Span::default());
    true
}

/// Which of its successors a branch or switch takes if it tests these bits.
pub(crate) fn way_taken(f: &Editor, branch: Value, bits: u64) -> usize {
    let values = &f.body.values;
    match f[branch].op {
        Op::Branch(_) => usize::from(bits == 0),
        _ => values.operands(branch)[1..]
            .iter()
            .position(|&case| values.as_bits(case) == Some(bits))
            .map_or(0, |case| case + 1),
    }
}

/// Leaves each phi with one entry for each edge that remains.
pub(crate) fn drop_stale_phi_entries(f: &mut Editor) {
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

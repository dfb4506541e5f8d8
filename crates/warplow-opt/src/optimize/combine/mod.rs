//! What the optimiser does for single instructions: the algebraic rules of `warplow-rules`, and those for addresses,
//! phis, lanes and loads, which that language cannot say.
//!
//! A rule replaces an instruction by an existing value, or rewrites it in place.

mod initializers;
mod joins;
mod pointers;
mod wholes;

use crate::analysis::evaluate::mirrored;
use crate::analysis::pointer_flow::is_pointer;
use crate::edit::editor::Editor;
use crate::edit::rules::{self, is_defined};
use crate::prepare::simplify::{fold_constants, structure};
use warplow_ir::{BinaryOp, CastOp, Effects, Flags, Op, Type, Value};
use warplow_rules::{operation, stage};

/// How often in a row one instruction is rewritten.
const MAX_REWRITES: u32 = 6;
/// How far a lane is followed through insertions and shuffles.
const MAX_LANE_STEPS: u32 = 64;

pub(crate) fn run(f: &mut Editor) {
    for index in f.all_code() {
        let value = f.body.code[index];
        if let Some(simpler) = instruction(f, value) {
            f.replace(value, simpler);
        }
    }
}

/// Improves an instruction, and gives the value that should replace it, if there is one.
pub(crate) fn instruction(f: &mut Editor, value: Value) -> Option<Value> {
    f.locate_at(value);
    for _ in 0..MAX_REWRITES {
        let outcome = structure(f, value).or_else(|| fold_constants(f, value)).or_else(|| apply_rules(f, value))?;
        if outcome != value {
            return Some(outcome);
        }
    }
    None
}

/// Gives the instruction itself if it has been rewritten.
fn apply_rules(f: &mut Editor, value: Value) -> Option<Value> {
    put_constant_last(f, value);
    if let Some(simpler) = reassembled(f, value) {
        return Some(simpler);
    }
    match f[value].op {
        Op::Branch(targets) if targets.len == 2 => {
            let condition = complemented(f, f.operand(value, 0))?;
            f.set_operand(value, 0, condition);
            f.body.block_refs[targets.range()].swap(0, 1);
            Some(value)
        }
        Op::Cast(CastOp::PtrToInt) => {
            let (pointer, ty) = (f.operand(value, 0), f[value].ty);
            let fits = f.types.scalar_bits(ty) <= f.types.scalar_bits(f[pointer].ty);
            operand_of(f, pointer, Op::Cast(CastOp::IntToPtr)).filter(|&source| fits && f[source].ty == ty)
        }
        Op::PtrAdd { scale } => address(f, value, scale),
        Op::Phi(_) => phi(f, value),
        Op::ExtractElement => lane(f, value),
        Op::Load(_) if f.effects(value) == Effects::Reads => initializers::load(f, value),
        _ => rules::apply(f, value, |_, _| None, stage::optimize),
    }
}

/// What follows from the objects that pointers and aggregates were made of.
fn reassembled(f: &mut Editor, value: Value) -> Option<Value> {
    match f[value].op {
        Op::ICmp(condition) if is_pointer(f[f.operand(value, 0)].ty) => pointers::compare(f, value, condition),
        Op::Binary(BinaryOp::Sub) => pointers::difference(f, value),
        Op::Cast(CastOp::IntToPtr) => wholes::pointer(f, value),
        Op::Select => joins::select_after_branch(f, value),
        Op::Aggregate => wholes::members(f, value),
        _ => None,
    }
}

pub(crate) fn is_commutative(op: Op) -> bool {
    operation(op).is_some_and(|op| op.is_commutative() && !op.is_comparison())
}

fn put_constant_last(f: &mut Editor, value: Value) {
    let op = match f[value].op {
        Op::ICmp(condition) => Op::ICmp(mirrored(condition)),
        op if is_commutative(op) => op,
        _ => return,
    };
    let (left, right) = (f.operand(value, 0), f.operand(value, 1));
    if f.is_constant(left) && !f.is_constant(right) {
        f.rewrite(value, op, &[right, left], f[value].flags);
    }
}

fn rewritten(f: &mut Editor, value: Value, op: Op, operands: &[Value], flags: Flags) -> Option<Value> {
    f.rewrite(value, op, operands, flags);
    Some(value)
}

/// The first operand of a value that is this operation.
fn operand_of(f: &Editor, value: Value, op: Op) -> Option<Value> {
    (f[value].op == op).then(|| f.operand(value, 0))
}

/// `x` and `c`, if a value is `x op c`.
pub(crate) fn with_constant(f: &Editor, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
    Some((operand_of(f, value, Op::Binary(op))?, f.constant_operand(value, 1)?))
}

/// The flag whose opposite this is.
pub(crate) fn complemented(f: &Editor, flag: Value) -> Option<Value> {
    with_constant(f, flag, BinaryOp::Xor).filter(|&(_, bits)| bits == 1 && f[flag].ty == Type::I1).map(|pair| pair.0)
}

/// Adds constant steps up, as bytes.
fn address(f: &mut Editor, value: Value, scale: u64) -> Option<Value> {
    let (inner, ty) = (f.operand(value, 0), f[value].ty);
    let steps = f.body.values.as_signed(f.operand(value, 1)).filter(|_| !ty.is_vector())?;
    let (base, earlier) = f.without_offset(inner);
    let index_type = f.types.index_type(ty);
    if base == inner && scale == 1 && f[f.operand(value, 1)].ty == index_type {
        return None;
    }
    let offset = f.bits(index_type, steps.wrapping_mul(scale as i64).wrapping_add(earlier) as u64);
    let flags = f[value].flags & Flags::INBOUNDS & if base == inner { Flags::all() } else { f[inner].flags };
    rewritten(f, value, Op::PtrAdd { scale: 1 }, &[base, offset], flags)
}

/// A phi of one value and `undef` is that value, if it is available.
fn phi(f: &Editor, value: Value) -> Option<Value> {
    let entries = f.body.values.operands(value).iter().map(|&entry| f.resolve(entry)).filter(|&entry| entry != value);
    let mut defined = entries.clone().filter(|&entry| f[entry].op != Op::Undef);
    let Some(first) = defined.next() else { return entries.clone().next() };
    let (from, here) = (f.block_of(first), f.block_of(value));
    let is_available = from != here && f.dominators.dominates(from, here);
    let is_only = is_available && defined.all(|other| f.is_same(other, first));
    (is_only && (is_defined(f, first) || entries.clone().all(|entry| f[entry].op != Op::Undef))).then_some(first)
}

fn lane(f: &mut Editor, value: Value) -> Option<Value> {
    let (mut vector, ty) = (f.operand(value, 0), f[value].ty);
    let mut lane = f.constant_operand(value, 1).filter(|&lane| lane < f[vector].ty.lanes().into())?;
    for _ in 0..MAX_LANE_STEPS {
        match f[vector].op {
            Op::Aggregate => return Some(f.operand(vector, lane as usize)),
            Op::Undef => return Some(f.undef(ty)),
            Op::Zero if f.types.bits(ty) <= 64 => return Some(f.bits(ty, 0)),
            Op::InsertElement if f.constant_operand(vector, 2)? == lane => return Some(f.operand(vector, 1)),
            Op::InsertElement => vector = f.operand(vector, 0),
            Op::ShuffleVector(mask) => {
                let (chosen, count) =
                    (f.body.values.indices[mask.range()][lane as usize], f[f.operand(vector, 0)].ty.lanes());
                if chosen == u32::MAX {
                    return Some(f.undef(ty));
                }
                (vector, lane) = (f.operand(vector, (chosen / count) as usize), (chosen % count).into());
            }
            _ if vector == f.operand(value, 0) => return None,
            _ => break,
        }
    }
    let lane = f.bits(Type::I32, lane);
    rewritten(f, value, Op::ExtractElement, &[vector, lane], Flags::empty())
}

//! The intrinsics that are atomic updates: older spellings of `atomicrmw`, and the counters of a wave.

use crate::hooks::intrinsic;
use crate::space;
use smallvec::smallvec;
use warplow_codegen::{Address, Argument, Builder, Nodes, Vt, build};
use warplow_ir::{Access, Align, Flags, Ordering, RmwOp, Scope, Type};

/// The ordering is the third operand, by LLVM's number. Without one the strongest is meant, as LLVM takes it.
pub fn update(b: &mut Builder, operation: &str, args: &[Argument], result: Type) -> Option<Nodes> {
    let [pointer, value, rest @ ..] = args else { return None };
    // Pairs of bfloats were once passed as integers.
    let ty = if result == Type::I16.with_lanes(2) { Type::BFLOAT.with_lanes(2) } else { result };
    let op = match operation {
        "inc" => RmwOp::UIncWrap,
        "dec" => RmwOp::UDecWrap,
        "csub" => RmwOp::USubSat,
        "fadd" => RmwOp::FAdd,
        "fmin" => RmwOp::FMin,
        "fmax" => RmwOp::FMax,
        _ => return None,
    };
    let fits = if operation.starts_with('f') { ty.is_float() } else { matches!(ty, Type::I32 | Type::I64) };
    let space = pointer.ty.address_space().filter(|_| fits && value.ty == result && !pointer.ty.is_vector())?;
    let number = |place: usize| b.dag.as_constant(*rest.get(place)?.parts.first()?);
    let ordering = match number(0) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    let flags = if rest.len() == 3 && number(2) != Some(0) { Flags::VOLATILE } else { Flags::empty() };
    let access = Access { align: Align::covering(b.module.types.store_size(ty)), ordering, scope: Scope::Device };
    Some(b.atomic_rmw(op, ty, Address { pointer: pointer.parts[0], space, access, flags }, &value.parts))
}

/// `ds.append` and `ds.consume`: one lane changes a word of LDS by the number of active lanes, and all get its old value.
pub fn count_lanes(b: &mut Builder, op: RmwOp, pointer: &Argument) -> Option<Nodes> {
    if pointer.ty != Type::ptr(space::LDS) {
        return None;
    }
    let (all, zero) = (b.constant(Vt::I1, 1), b.constant(Vt::I32, 0));
    let lanes = b.target_node(intrinsic::BALLOT_I64, &[Vt::I64], &[all], 0);
    let halves =
        [(intrinsic::MBCNT_LO, build!(b, Trunc: {Vt::I32} lanes)), (intrinsic::MBCNT_HI, build!(b, High lanes))];
    let before = halves.into_iter().fold(zero, |sum, (op, half)| b.target_node(op, &[Vt::I32], &[half, sum], 0));
    let (is_first, count) = (build!(b, Eq before 0), build!(b, CtPop lanes));
    let access = Access { align: Align::covering(4), ordering: Ordering::Monotonic, scope: Scope::Block };
    let address = Address { access, ..Address::new(pointer.parts[0], space::LDS, access.align) };
    let old = b.if_then(is_first, &[zero], |b| b.atomic_rmw(op, Type::I32, address, &[count]));
    Some(smallvec![b.target_node(intrinsic::READFIRSTLANE_I32, &[Vt::I32], &old, 0)])
}

//! The intrinsics that are atomic updates.

use crate::hooks::intrinsic;
use crate::space;
use smallvec::smallvec;
use warplow_codegen::{Address, Argument, Builder, Nodes, Vt, build};
use warplow_ir::{Access, Align, Ordering, RmwOp, Scope, Type};

/// `global.atomic.csub`, with the ordering and scope that LLVM gives it.
pub fn clamped_subtract(b: &mut Builder, [pointer, value]: &[Argument; 2]) -> Option<Nodes> {
    let space = pointer.ty.address_space().filter(|_| value.ty == Type::I32 && !pointer.ty.is_vector())?;
    let access = Access { align: Align::covering(4), ordering: Ordering::SeqCst, scope: Scope::Device };
    let address = Address { access, ..Address::new(pointer.parts[0], space, access.align) };
    Some(b.atomic_rmw(RmwOp::USubSat, Type::I32, address, &value.parts))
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

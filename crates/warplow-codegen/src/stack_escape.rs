//! Finds the flat atomics that cannot be on the stack, and so need no test for it.

use cranelift_entity::{EntitySet, SecondaryMap};
use std::cell::LazyCell;
use warplow_ir::{self as ir, Body, CastOp, Convention, Flags, Function, GlobalId, Inst, Intrinsic, Linkage};
use warplow_ir::{Module, Ordering, Type, Value};

/// Gives [`Flags::NOT_STACK`] to the atomics on variables and on a kernel's buffers, and to all in a function that no
/// address of the stack can reach.
///
/// The stack holds only the frames of a function and its callers. So one of those must let an address escape, or be
/// unknown. The bodies need not be verified.
pub fn mark_atomics_off_stack(module: &Module, bodies: &mut [(GlobalId, Body)]) {
    let mut atomics = Vec::new();
    for (place, (id, body)) in bodies.iter().enumerate() {
        let Some(function) = module.globals[*id].as_function() else { continue };
        let atomic = body.values.insts.values().enumerate().filter(|(_, inst)| is_atomic(inst));
        for value in atomic.map(|(index, _)| Value::from_u32(index as u32)) {
            let Some(&pointer) = body.values.operands(value).first() else { continue };
            let is_known = match origin(body, pointer) {
                Some(ir::Op::Global(_)) => true,
                Some(ir::Op::Arg(index)) => function.convention == Convention::Kernel && !is_copied(function, index),
                _ => false,
            };
            // Only a flat pointer is tested, and both vendors number that space 0.
            if body.values[pointer].ty == Type::ptr(0) && !body.values[value].flags.contains(Flags::NOT_STACK) {
                atomics.push((place, value, is_known));
            }
        }
    }
    let exposed = LazyCell::new(|| exposed_functions(module, bodies));
    atomics.retain(|&(place, _, is_known)| is_known || !exposed.contains(bodies[place].0));
    drop(exposed);
    for (place, value, _) in atomics {
        bodies[place].1.values[value].flags |= Flags::NOT_STACK;
    }
}

fn is_atomic(inst: &Inst) -> bool {
    match inst.op {
        ir::Op::Load(access) | ir::Op::Store(access) => access.ordering != Ordering::NotAtomic,
        op => matches!(op, ir::Op::AtomicRmw(..) | ir::Op::CmpXchg(_)),
    }
}

fn is_copied(function: &Function, parameter: u32) -> bool {
    function.params.get(parameter as usize).is_none_or(|attrs| attrs.by_value().is_some())
}

/// What a pointer is an offset or a cast of. `None` if the chain is too long to follow.
fn origin(body: &Body, mut pointer: Value) -> Option<ir::Op> {
    const LONGEST_CHAIN: usize = 64;
    for _ in 0..LONGEST_CHAIN {
        match body.values[pointer].op {
            ir::Op::PtrAdd { .. } | ir::Op::Cast(CastOp::AddrSpaceCast) => {
                pointer = *body.values.operands(pointer).first()?
            }
            op => return Some(op),
        }
    }
    None
}

/// The functions in which a pointer of unknown origin may point to the stack.
fn exposed_functions(module: &Module, bodies: &[(GlobalId, Body)]) -> EntitySet<GlobalId> {
    let named = |inst: &Inst| if let ir::Op::Global(id) = inst.op { Some(id) } else { None };
    let is_kernel =
        |id: GlobalId| module.globals[id].as_function().is_some_and(|it| it.convention == Convention::Kernel);
    let (mut callees, mut pending) = (SecondaryMap::<GlobalId, Vec<GlobalId>>::new(), Vec::new());
    let mut taken: Vec<_> = module.constants.insts.values().filter_map(named).collect();
    for (id, body) in bodies {
        for (value, inst) in &body.values.insts {
            let operands = body.values.operands(value);
            let (others, callee) = operands.split_at(operands.len() - usize::from(matches!(inst.op, ir::Op::Call(_))));
            callees[*id].extend(callee.iter().filter_map(|&callee| named(&body.values[callee])));
            taken.extend(others.iter().filter_map(|&operand| named(&body.values[operand])));
        }
        let global = &module.globals[*id];
        let is_exported = global.linkage != Linkage::Internal && !is_kernel(*id);
        if is_exported || global.as_function().is_none_or(|function| lets_stack_escape(function, body)) {
            pending.push(*id);
        }
    }
    pending.extend(taken.into_iter().filter(|&id| !is_kernel(id)));
    let mut exposed = EntitySet::new();
    while let Some(id) = pending.pop() {
        if exposed.insert(id) {
            pending.extend(&callees[id]);
        }
    }
    exposed
}

/// Whether an address in the function's frame is used for anything but plain accesses and comparisons.
fn lets_stack_escape(function: &Function, body: &Body) -> bool {
    let values = &body.values;
    let may_be_in_frame = |pointer| match origin(body, pointer) {
        Some(ir::Op::Arg(index)) => is_copied(function, index),
        origin => matches!(origin, None | Some(ir::Op::Alloca { .. })),
    };
    values.insts.iter().any(|(value, inst)| {
        let harmless = match inst.op {
            _ if is_atomic(inst) => 0,
            ir::Op::Intrinsic(Intrinsic::VaStart | Intrinsic::StackSave) => return true,
            ir::Op::Load(_) | ir::Op::Store(_) | ir::Op::PtrAdd { .. } | ir::Op::Cast(CastOp::AddrSpaceCast) => 1,
            ir::Op::ICmp(_) | ir::Op::MemOp { .. } => 2,
            _ => 0,
        };
        values.operands(value).iter().skip(harmless).any(|&operand| may_be_in_frame(operand))
    })
}

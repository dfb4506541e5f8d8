//! The part of `--optimize` that needs the whole module. The rest runs on each function, before it is prepared.

use crate::target::Target;
use warplow_codegen::Trace;
use warplow_ir::{Convention, GlobalKind, Op, Result, Unit, Value, print_function};

/// The intrinsics that lead to a kernel's hidden arguments.
const READERS: [&str; 3] = ["implicitarg.ptr", "kernarg.segment.ptr", "queue.ptr"];

pub(crate) fn module(unit: &mut Unit, target: &Target, trace: &mut Trace) -> Result<()> {
    warplow_opt::inline_and_fold(unit, &|_| true)?;
    if let Target::Amdgpu(_) = target {
        decline_hidden_arguments(unit);
    }
    trace.after("inline", || unit.bodies.iter().map(|(id, body)| print_function(&unit.module, *id, body)).collect());
    Ok(())
}

/// A kernel that cannot read the runtime's hidden arguments is not given them.
fn decline_hidden_arguments(Unit { module, bodies, .. }: &mut Unit) {
    for (id, body) in bodies {
        let may_read_them = |&value: &Value| match body.values[value].op {
            Op::TargetIntrinsic(id) => READERS.iter().any(|name| module.target_intrinsics[id].name.contains(name)),
            op => matches!(op, Op::Call(_) | Op::Asm(_)),
        };
        if !body.code.iter().any(may_read_them)
            && let GlobalKind::Function(function) = &mut module.globals[*id].kind
            && function.convention == Convention::Kernel
        {
            function.attrs.set_string("amdgpu-no-implicitarg-ptr", String::new());
        }
    }
}

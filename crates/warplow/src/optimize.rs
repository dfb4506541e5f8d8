//! The part of `--optimize` that needs the whole module. The rest runs on each function, before it is prepared.

use crate::target::Target;
use warplow_codegen::Trace;
use warplow_ir::{Convention, GlobalKind, Op, Result, Unit, print_function};

pub(crate) fn module(unit: &mut Unit, target: &Target, trace: &mut Trace) -> Result<()> {
    warplow_opt::inline_and_fold(unit, &|_| true)?;
    if let Target::Amdgpu(_) = target {
        decline_hidden_arguments(unit);
    }
    trace.after("inline", || unit.bodies.iter().map(|(id, body)| print_function(&unit.module, *id, body)).collect());
    Ok(())
}

/// A kernel that calls nothing gets the runtime's hidden arguments only if its own code reads them.
fn decline_hidden_arguments(Unit { module, bodies, .. }: &mut Unit) {
    for (id, body) in bodies {
        if let GlobalKind::Function(function) = &mut module.globals[*id].kind
            && function.convention == Convention::Kernel
            && !body.code.iter().any(|&value| matches!(body.values[value].op, Op::Call(_) | Op::Asm(_)))
        {
            function.attrs.set_string("amdgpu-no-implicitarg-ptr", String::new());
        }
    }
}

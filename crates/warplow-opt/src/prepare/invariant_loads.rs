//! Marks the loads that can only read constant variables or a kernel's `noalias readonly` arguments.

use crate::analysis::objects::{self, Object, Objects};
use crate::analysis::pointer_flow::is_pointer;
use crate::edit::editor::Editor;
use warplow_ir::{Convention, Effects, Flags, Op, ParamFlags};

pub(crate) fn run(objects: &mut Objects, f: &mut Editor) {
    let any_constant = f.body.values.insts.values().any(|inst| match inst.op {
        Op::Arg(index) => objects::argument(f, index).is_constant(),
        Op::Global(id) => objects::variable(f, id).is_constant(),
        _ => false,
    });
    if !any_constant {
        return;
    }
    objects::find(objects, f);
    mark(objects, f, Object::is_constant);
}

/// Also for the `noalias` arguments that are only loaded from, which raw IR does not say.
pub(crate) fn infer(objects: &mut Objects, f: &mut Editor) {
    let is_exclusive = |flags: ParamFlags| flags & (ParamFlags::NO_ALIAS | ParamFlags::BY_VAL) == ParamFlags::NO_ALIAS;
    let mut unwritten: Vec<bool> = f.function.params.iter().map(|param| is_exclusive(param.flags)).collect();
    if f.function.convention != Convention::Kernel || !unwritten.contains(&true) {
        return run(objects, f);
    }
    objects::find(objects, f);
    for &user in &f.body.code {
        for &operand in f.body.values.operands(user) {
            if let object @ Object::Argument { index, .. } = objects.fact(operand) {
                let is_derived = is_pointer(f[user].ty) && objects.fact(user) == object;
                unwritten[index as usize] &=
                    is_derived || matches!(f[user].op, Op::Load(_)) && f.effects(user) == Effects::Reads;
            }
        }
    }
    mark(objects, f, |object| {
        object.is_constant() || matches!(object, Object::Argument { index, .. } if unwritten[index as usize])
    });
}

fn mark(objects: &Objects, f: &mut Editor, is_constant: impl Fn(Object) -> bool) {
    let mut rest = f.all_code();
    while let Some(value) = f.next_where(&mut rest, |inst| matches!(inst.op, Op::Load(_))) {
        if f.effects(value) == Effects::Reads && is_constant(objects.fact(f.operand(value, 0))) {
            f.body.values[value].flags |= Flags::INVARIANT;
        }
    }
}

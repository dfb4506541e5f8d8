//! Marks the loads that can only read constant variables or a kernel's `noalias readonly` arguments.

use crate::editor::Editor;
use crate::objects::{self, Objects};
use warplow_ir::{Effects, Flags, Op};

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
    for index in f.all_code() {
        let value = f.body.code[index];
        if matches!(f[value].op, Op::Load(_))
            && f.effects(value) == Effects::Reads
            && objects.fact(f.operand(value, 0)).is_constant()
        {
            f.body.values[value].flags |= Flags::INVARIANT;
        }
    }
}

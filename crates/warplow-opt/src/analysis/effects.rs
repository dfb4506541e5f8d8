//! What a call of a function can do, from its body.

use crate::analysis::induction::{Test, trips};
use crate::analysis::loops::Loop;
use crate::analysis::memory::plain_access;
use crate::analysis::objects::{self, Object, Objects};
use crate::edit::editor::Editor;
use warplow_ir::{Effects, IntCondition, Op};

/// The function must be arranged. What it does to its own allocas does not count.
pub(crate) fn of_function(objects: &mut Objects, f: &Editor) -> Effects {
    let (mut effects, mut knows_objects) = (Effects::None, false);
    for &value in f.body.code.iter().filter(|&&value| f.effects(value) != Effects::None) {
        let op = f[value].op;
        if op.is_terminator() || op.is_marker() || matches!(op, Op::Alloca { .. }) {
            continue;
        }
        if plain_access(f, value).is_some() {
            if !std::mem::replace(&mut knows_objects, true) {
                objects::find(objects, f);
            }
            if let Object::Stack(_) = objects.fact(f.operand(value, 0)) {
                continue;
            }
        }
        if f.effects(value) > Effects::Reads {
            return Effects::Any;
        }
        effects = Effects::Reads;
    }
    let returns = f.loops.list.iter().all(|each| is_sure_to_end(f, each)) && f.loops.is_reducible(f.dominators);
    if returns { effects } else { Effects::Any }
}

fn is_sure_to_end(f: &Editor, each: &Loop) -> bool {
    use IntCondition::*;
    // A counter that takes every value in turn must meet one that fails a strict test.
    let meets_limit = |test: &Test| {
        matches!(test.counter.step(f), Some(1 | -1)) && matches!(test.condition, Ne | Ult | Ugt | Slt | Sgt)
    };
    Test::of(f, each).is_some_and(|test| meets_limit(&test)) || trips(f, each).is_some()
}

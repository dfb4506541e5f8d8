//! Removes the instructions that nothing with an effect depends on, cycles of phis included.

use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use warplow_ir::{Effects, Op, Value};

#[derive(Default)]
pub(crate) struct DeadCode {
    live: Vec<bool>,
    /// Live values that the backward sweep has already passed: those that a phi takes from further on.
    late: Vec<Value>,
    /// What was not live when the sweep passed it.
    unused: Vec<Value>,
}

impl DeadCode {
    pub fn run(&mut self, f: &mut Editor) {
        reset(&mut self.live, f.value_count(), false);
        let (module, body, live) = (f.module, &*f.body, &mut self.live[..]);
        for (index, &value) in body.code.iter().enumerate().rev() {
            if !live[value.index()] && module.effects(body, value) <= Effects::Reads {
                self.unused.push(value);
            } else if !matches!(body.values[value].op, Op::Phi(_)) {
                body.values.operands(value).iter().for_each(|operand| live[operand.index()] = true);
            } else {
                self.late.push(value);
                while let Some(user) = self.late.pop() {
                    for &operand in body.values.operands(user) {
                        let newly_live = !std::mem::replace(&mut live[operand.index()], true);
                        if newly_live && f.is_instruction(operand) && f.before(operand).index as usize > index {
                            self.late.push(operand);
                        }
                    }
                }
            }
        }
        self.unused.drain(..).filter(|value| !live[value.index()]).for_each(|value| f.remove(value));
    }
}

//! What a branch tells of the block that only it leads to, and an assumption of the code after it.

use crate::edit::editor::Editor;
use crate::optimize::combine::complemented;
use smallvec::{SmallVec, smallvec};
use warplow_ir::{BinaryOp, Block, Intrinsic, Op, Value};

/// How many flags a conjunction is taken apart into.
const MAX_FLAGS: usize = 16;

/// Flags, each with its truth.
pub(crate) type Conditions = SmallVec<[(Value, bool); 4]>;

/// What holds in `block` and in all that this dominates.
pub(crate) fn on_entry(f: &Editor, block: Block) -> Conditions {
    let mut known = SmallVec::new();
    if let [from] = *f.dominators.cfg().predecessors(block)
        && let (Op::Branch(_), &[yes, _]) = (f[f.body.terminator(from)].op, f.body.successors(from))
    {
        known.push((f.operand(f.body.terminator(from), 0), block == yes));
    }
    with_parts(f, known)
}

/// What holds after an instruction, if that is an assumption.
pub(crate) fn assumed_by(f: &Editor, value: Value) -> Option<Conditions> {
    (f[value].op == Op::Intrinsic(Intrinsic::Assume)).then(|| with_parts(f, smallvec![(f.operand(value, 0), true)]))
}

fn with_parts(f: &Editor, mut known: Conditions) -> Conditions {
    for next in 0..MAX_FLAGS {
        let Some(&(flag, truth)) = known.get(next) else { break };
        let (operand, is) =
            (|index| f.operand(flag, index), |index, bit: bool| f.constant_operand(flag, index) == Some(bit.into()));
        match (f[flag].op, truth) {
            (Op::Binary(BinaryOp::And), true) | (Op::Binary(BinaryOp::Or), false) => {
                known.extend([(operand(0), truth), (operand(1), truth)]);
            }
            (Op::Select, _) if is(2, !truth) => known.extend([(operand(0), true), (operand(1), truth)]),
            (Op::Select, _) if is(1, !truth) => known.extend([(operand(0), false), (operand(2), truth)]),
            _ => known.extend(complemented(f, flag).map(|opposite| (opposite, !truth))),
        }
    }
    known.retain(|(flag, _)| !f.is_constant(*flag));
    known
}

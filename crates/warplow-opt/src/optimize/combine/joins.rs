//! Drops a select that makes again the choice that a branch has made.

use crate::edit::editor::Editor;
use warplow_ir::{Block, Op, Value};

/// One arm is a phi, which holds the other arm already where the flag would choose that.
pub(super) fn select_after_branch(f: &Editor, select: Value) -> Option<Value> {
    let is_enough = |way: usize| {
        let (phi, other) = (f.operand(select, 1 + way), f.operand(select, 2 - way));
        let join = (matches!(f[phi].op, Op::Phi(_)) && f.operand_count(phi) == 2).then(|| f.block_of(phi))?;
        let fork = f.dominators.immediate_dominator(join)?;
        let (end, &[yes, no]) = (f.body.terminator(fork), f.body.successors(fork)) else { return None };
        let taken = [yes, no][way];
        let is_on_way = |from: Block| match f.dominators.cfg().predecessors(taken) {
            _ if taken == join => from == fork,
            [_] => f.dominators.dominates(taken, from),
            _ => false,
        };
        let agrees = |(from, entry)| from < join && (is_on_way(from) || f.is_same(f.resolve(entry), other));
        let has_flag = matches!(f[end].op, Op::Branch(_)) && yes != no && f.operand(end, 0) == f.operand(select, 0);
        (has_flag && f.body.incoming(phi).all(agrees)).then_some(phi)
    };
    is_enough(0).or_else(|| is_enough(1))
}

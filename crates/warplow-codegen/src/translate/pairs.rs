//! Vectors of floats two lanes at a time, on targets that have such instructions.
//!
//! A pair is two registers side by side. Two lanes are computed together only if their operands can lie so without
//! being copied, or the copy serves several instructions, since it costs what one pairing saves.

use super::FunctionTranslator;
use crate::{Builder, Dag, Node, Nodes, Op, Vt};
use smallvec::SmallVec;
use warplow_ir::{Flags, Type, Value};

/// The tuple of registers that a float is made in, and its place there.
fn home(dag: &Dag, lane: Node) -> Option<(Node, usize)> {
    let bits = dag.matches(lane, Op::Bitcast).map_or(lane, |[bits]| bits);
    match dag[bits].op {
        Op::Trunc => Some((dag.operands(bits)[0], 0)),
        Op::High => Some((dag.operands(bits)[0], 1)),
        Op::Result => Some((dag.producer(bits), dag[bits].imm as usize)),
        _ => (dag[bits].results > 1).then_some((bits, 0)),
    }
}

fn lies_side_by_side(dag: &Dag, low: Node, high: Node) -> bool {
    match (home(dag, low), home(dag, high)) {
        _ if low == high => true,
        (Some((tuple, place)), Some(next)) => place % 2 == 0 && next == (tuple, place + 1),
        (None, None) => dag.is_floating(low) == dag.is_floating(high),
        _ => false,
    }
}

fn pair(b: &mut Builder, low: Node, high: Node) -> Node {
    build!(b, Bitcast: {Vt::V2F32} (Pack (Bitcast: {Vt::I32} low) (Bitcast: {Vt::I32} high)))
}

impl FunctionTranslator<'_, '_> {
    pub(super) fn float_pairs(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Nodes {
        let inputs: SmallVec<[Nodes; 3]> = operands.iter().map(|&operand| self.parts(operand)).collect();
        let is_shared: SmallVec<[bool; 3]> =
            operands.iter().map(|&operand| !self.tables.has_one_use(self.body, operand)).collect();
        let (b, lanes, mut results) = (&mut *self.b, ty.lanes() as usize, Nodes::new());
        for first in (0..lanes).step_by(2) {
            let suits = |(input, &is_shared): (&Nodes, &bool)| {
                let could_fuse = matches!(op, Op::FAdd | Op::FSub) && b.dag[input[first]].op == Op::FMul && !is_shared;
                !could_fuse && (is_shared || lies_side_by_side(&b.dag, input[first], input[first + 1]))
            };
            if first + 1 < lanes && inputs.iter().zip(&is_shared).all(suits) {
                let pairs: Nodes = inputs.iter().map(|input| pair(b, input[first], input[first + 1])).collect();
                let both = build!(b, Bitcast: {Vt::I64} {b.make(op, Vt::V2F32, &pairs, flags)});
                results.push(build!(b, Bitcast: {Vt::F32} (Trunc: {Vt::I32} both)));
                results.push(build!(b, Bitcast: {Vt::F32} (High both)));
                continue;
            }
            for lane in first..lanes.min(first + 2) {
                let sources: Nodes = inputs.iter().map(|input| input[lane]).collect();
                results.push(b.make(op, Vt::F32, &sources, flags));
            }
        }
        results
    }
}

//! Brings global addresses nearer to what one instruction takes: a scalar base, a 32-bit offset for each lane, and a
//! small constant.

use crate::hooks::node;
use std::ops::Range;
use warplow_codegen::{Builder, Dag, Node, Op, Vt, build};

/// A guess, made before the real analysis, that all lanes have the same value. Only speed depends on it.
fn looks_uniform(dag: &Dag, value: Node, depth: u32) -> bool {
    let data = &dag[dag.producer(value)];
    match data.op {
        Op::Const | Op::GlobalAddress => true,
        Op::Target if data.target_op == node::INPUT => data.imm < 256,
        Op::Target => data.target_op == node::LOAD_ARGUMENTS,
        Op::Param => false,
        _ => {
            depth > 0 && dag.operands(dag.producer(value)).iter().all(|&operand| looks_uniform(dag, operand, depth - 1))
        }
    }
}

/// A constant that is too large is cut in two, so that neighbouring accesses share one sum with its larger part.
pub fn shape(b: &mut Builder, address: Node, offsets: Range<i64>) -> Node {
    let (base, offset) = b.dag.base_and_offset(address);
    // A scalar load takes a much larger constant.
    if offsets.contains(&offset) || b.vt(address) != Vt::I64 || (offset > 0 && looks_uniform(&b.dag, base, 6)) {
        return address;
    }
    let large = offset.wrapping_sub(offsets.start) & !(offsets.end - offsets.start - 1);
    let sum = match b.dag.matches(base, Op::Add) {
        Some([start, lane]) if b.dag[lane].op == Op::ZExt => build!(b, Add (Add start large) lane),
        _ => build!(b, Add base large),
    };
    let small = b.constant(Vt::I64, offset.wrapping_sub(large) as u64);
    // The combiner would put the two constants together again.
    if large == offset { sum } else { b.verbatim(Op::Add, Vt::I64, &[sum, small]) }
}

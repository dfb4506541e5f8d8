//! Buffer fat pointers. The parts of one are its offset, its index if it is strided, and the four words of its resource.

use crate::hooks::node;
use warplow_codegen::{Builder, Mem, Node, Nodes, Vt, build};

/// A fat pointer's parts above its offset.
pub struct Buffer {
    pub index: Option<Node>,
    pub resource: [Node; 4],
}

impl Buffer {
    pub fn new(parts: &[Node]) -> Option<Self> {
        parts.split_last_chunk().map(|(index, &resource)| Self { index: index.first().copied(), resource })
    }

    pub fn of(b: &Builder, mem: &Mem) -> Option<Self> {
        Self::new(b.dag.resource(mem))
    }

    /// The address operand of a buffer instruction. An index and an offset make a pair.
    pub fn lane_operand(&self, b: &mut Builder, offset: Node) -> Node {
        self.index.map_or(offset, |index| build!(b, Pack index offset))
    }

    /// The node that the rules for loads, stores and atomics take apart.
    pub fn address(&self, b: &mut Builder, offset: Node) -> Node {
        let operands: Nodes = self.resource.into_iter().chain([self.lane_operand(b, offset)]).collect();
        b.target_node(node::BUFFER_ADDRESS, &[Vt::I32], &operands, 0)
    }

    pub fn flat_address(&self, b: &mut Builder, offset: Node) -> Node {
        let [low, high, ..] = self.resource;
        let start = build!(b, Add (Pack low (And high 0xffff)) (ZExt: {Vt::I64} offset));
        let Some(index) = self.index else { return start };
        let stride = build!(b, And (LShr high 16) 0x3fff);
        build!(b, Add start (Mul (ZExt: {Vt::I64} index) (ZExt: {Vt::I64} stride)))
    }
}

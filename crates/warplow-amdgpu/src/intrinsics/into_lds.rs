//! Loads that write LDS, and no register.

use super::buffer::Place;
use crate::fat_pointer::Buffer;
use crate::hooks::node;
use crate::space;
use smallvec::smallvec;
use warplow_codegen::{Argument, Builder, Node, Nodes, Vt, build};
use warplow_ir::Type;

/// In a cache policy: the program waits for the load by itself, with marks.
pub const ASYNC_POLICY: u64 = 1 << 30;
/// What these instructions hold on every processor that has them.
const OFFSETS: std::ops::Range<i64> = 0..2048;

/// The bytes of a lane, and the nodes for a buffer and for global memory.
const LOADS: [(u64, u16, u16); 5] = [
    (1, node::BUFFER_LOAD_LDS_1, node::GLOBAL_LOAD_LDS_1),
    (2, node::BUFFER_LOAD_LDS_2, node::GLOBAL_LOAD_LDS_2),
    (4, node::BUFFER_LOAD_LDS_4, node::GLOBAL_LOAD_LDS_4),
    (12, node::BUFFER_LOAD_LDS_12, node::GLOBAL_LOAD_LDS_12),
    (16, node::BUFFER_LOAD_LDS_16, node::GLOBAL_LOAD_LDS_16),
];

/// What both kinds of load have.
struct Transfer {
    from_buffer: u16,
    from_global: u16,
    /// What the instruction holds of the offset, and what is left to add to the source.
    offset: Node,
    rest: u64,
    target: Node,
}

impl Transfer {
    fn new(b: &mut Builder, target: &Argument, size: &Argument, offset: &Argument) -> Option<Self> {
        if (target.ty, size.ty, offset.ty) != (Type::ptr(space::LDS), Type::I32, Type::I32) {
            return None;
        }
        let (_, from_buffer, from_global) =
            LOADS.into_iter().find(|load| b.dag.as_constant(size.parts[0]) == Some(load.0))?;
        let whole = b.dag.as_signed(offset.parts[0])?;
        let held = if OFFSETS.contains(&whole) { whole } else { 0 };
        let (offset, rest) = (b.constant(Vt::I32, held as u64), (whole - held) as u64);
        Some(Self { from_buffer, from_global, offset, rest, target: build!(b, Add {target.parts[0]} rest) })
    }

    fn issue(&self, b: &mut Builder, op: u16, source: &[Node]) -> Option<Nodes> {
        let op = Some(op).filter(|&op| b.can_select(op))?;
        b.target_node(op, &[], &[source, &[self.offset, self.target]].concat(), 0);
        Some(Nodes::new())
    }
}

fn marked_policy(b: &mut Builder, policy: &Argument, is_async: bool) -> Option<Argument> {
    let bits = b.dag.as_constant(*policy.parts.first()?).filter(|_| policy.ty == Type::I32)?;
    let bits = if is_async { bits | ASYNC_POLICY } else { bits & !ASYNC_POLICY };
    Some(Argument { ty: Type::I32, parts: smallvec![b.constant(Vt::I32, bits)] })
}

pub fn from_buffer(b: &mut Builder, args: &[Argument], is_async: bool) -> Option<Nodes> {
    let [resource, target, size, offsets @ .., offset, policy] = args else { return None };
    let transfer = Transfer::new(b, target, size, offset).filter(|_| matches!(offsets.len(), 2 | 3))?;
    let policy = marked_policy(b, policy, is_async)?;
    let place: Vec<_> = [resource].into_iter().chain(offsets).chain([&policy]).cloned().collect();
    let source = Place::new(b, &place)?.at(b, transfer.rest);
    transfer.issue(b, transfer.from_buffer, &source)
}

pub fn from_global(
    b: &mut Builder,
    [source, target, size, offset, policy]: &[Argument; 5],
    is_async: bool,
) -> Option<Nodes> {
    let transfer = Transfer::new(b, target, size, offset)?;
    let is_global = [space::FLAT, space::GLOBAL, space::BUFFER_FAT].map(Type::ptr).contains(&source.ty);
    let policy = marked_policy(b, policy, is_async).filter(|_| is_global)?.parts[0];
    let address = build!(b, Add {source.parts[0]} {transfer.rest});
    let Some(Buffer { resource: [x, y, z, w], .. }) = Buffer::new(&source.parts[1..]) else {
        return transfer.issue(b, transfer.from_global, &[address, policy]);
    };
    let place = [build!(b, Pack x y), build!(b, Pack z w), address, b.constant(Vt::I32, 0), policy];
    transfer.issue(b, transfer.from_buffer, &place)
}

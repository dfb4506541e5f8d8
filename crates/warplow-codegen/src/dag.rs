//! The graph of one function.
//!
//! Nodes lie in one vector in the order they were made, which is a valid schedule, and a block is a run of it. A node
//! may use any node of a dominating block, so patterns and known bits reach across blocks. Phis are block parameters.
//! Each node names the last side effect before it: that is its chain.

use crate::record::Log;
use crate::{Op, Vt};
use cranelift_entity::{EntityRef, PrimaryMap, entity_impl};
use std::fmt::Write;
use std::ops::Index;
use warplow_ir::{Access, Align, Effects, Flags, Pos, Span};
use warplow_patterns::Table;
use warplow_rules::Known;

/// A node, and at the same time its first result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Node(u32);
entity_impl!(Node, "t");

impl Node {
    /// Result `index` of this node. Further results lie right after it.
    pub fn result(self, index: usize) -> Self {
        Self(self.0 + index as u32)
    }
}

/// A block of the graph. The blocks of the IR keep their numbers; expansions add more.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Label(u32);
entity_impl!(Label, "bb");

#[derive(Clone, Copy, Debug)]
pub struct NodeData {
    pub op: Op,
    pub vt: Vt,
    pub effects: Effects,
    /// How many of the highest bits are known to be equal.
    pub sign_bits: u8,
    /// For [`Op::Target`], the index in the pattern table.
    pub target_op: u16,
    pub results: u16,
    pub flags: Flags,
    pub operands: Span,
    /// A constant's bits, the index of a memory access, or whatever else the operation says.
    pub imm: u64,
    /// The bits that are known to be zero, and those known to be one.
    pub zeros: u64,
    pub ones: u64,
    pub chain: Node,
    pub block: Label,
    /// How often live nodes and edges use it. Set by [`Dag::count_uses`].
    pub uses: u32,
    pub pos: Pos,
}

impl NodeData {
    #[inline(always)]
    pub fn known(&self) -> Known {
        Known { zeros: self.zeros, ones: self.ones, signs: self.sign_bits.into() }
    }

    #[inline(always)]
    pub(crate) fn set_known(&mut self, known: Known) {
        (self.zeros, self.ones, self.sign_bits) = (known.zeros, known.ones, known.signs as u8);
    }
}

/// A memory access.
#[derive(Clone, Copy, Debug)]
pub struct Mem {
    pub space: u32,
    /// Of one element.
    pub bytes: u32,
    pub access: Access,
    pub alias: Alias,
    /// The words of a fat pointer above its offset, which [`Dag::resource`] gives.
    pub resource: Span,
}

/// Sets of accesses that one access is in, and sets that it overlaps no member of. The bits hold within one block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Alias {
    pub own: u16,
    pub apart: u16,
}

impl Alias {
    pub fn is_apart_from(self, other: Self) -> bool {
        (self.own & other.apart) | (other.own & self.apart) != 0
    }

    /// Of an access that does the work of both.
    pub fn with(self, other: Self) -> Self {
        Self { own: self.own & other.own, apart: self.apart & other.apart }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct DagBlock {
    /// Its parameters first, its terminator last.
    pub nodes: Span,
    pub params: u32,
    /// In [`Dag::edges`].
    pub edges: Span,
    /// The last edge that leads here.
    pub(crate) last_incoming: Option<u32>,
    /// It heads a loop that must not be unrolled.
    pub no_unroll: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub from: Label,
    pub to: Label,
    /// In [`Dag::operands`]: a value for each parameter of `to`.
    pub args: Span,
    pub(crate) previous_incoming: Option<u32>,
}

#[derive(Clone, Debug, Default)]
pub struct Dag {
    pub nodes: PrimaryMap<Node, NodeData>,
    pub operands: Vec<Node>,
    pub blocks: PrimaryMap<Label, DagBlock>,
    /// The blocks in the order of their nodes. Each comes after its dominators.
    pub layout: Vec<Label>,
    pub edges: Vec<Edge>,
    pub accesses: Vec<Mem>,
    pub frame_size: u64,
    pub frame_align: Align,
    /// The most parts that one load of the IR has.
    pub most_loaded_parts: usize,
    /// Only while the compilation is recorded.
    pub(crate) log: Option<Box<Log>>,
}

impl Index<Node> for Dag {
    type Output = NodeData;

    #[inline]
    fn index(&self, node: Node) -> &NodeData {
        &self.nodes[node]
    }
}

impl Dag {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.operands.clear();
        self.blocks.clear();
        self.layout.clear();
        self.edges.clear();
        self.accesses.clear();
        (self.frame_size, self.frame_align, self.most_loaded_parts) = (0, Align::ONE, 0);
    }

    /// Whether the later stages are to note what they do with it.
    #[inline]
    pub fn is_recorded(&self) -> bool {
        self.log.is_some()
    }

    #[inline]
    pub fn operands(&self, node: Node) -> &[Node] {
        &self.operands[self[node].operands.range()]
    }

    /// The first `N` operands of `node`, if it is an `op`.
    #[inline]
    pub fn matches<const N: usize>(&self, node: Node, op: Op) -> Option<[Node; N]> {
        if self[node].op == op { self.operands(node).first_chunk().copied() } else { None }
    }

    /// `(x, c)` if `node` is `op(x, c)` for a constant `c`.
    #[inline]
    pub fn matches_with_constant(&self, node: Node, op: Op) -> Option<(Node, u64)> {
        let [value, constant] = self.matches(node, op)?;
        Some((value, self.as_constant(constant)?))
    }

    /// A constant's bits, zero-extended.
    #[inline]
    pub fn as_constant(&self, node: Node) -> Option<u64> {
        let data = &self[node];
        (data.op == Op::Const).then_some(data.imm)
    }

    /// A constant's bits, sign-extended.
    #[inline]
    pub fn as_signed(&self, node: Node) -> Option<i64> {
        self.as_constant(node).map(|bits| sign_extend(bits, self[node].vt.bits()))
    }

    /// Whether the node is a constant or undefined, and so belongs to no block.
    #[inline]
    pub fn is_floating(&self, node: Node) -> bool {
        matches!(self[node].op, Op::Const | Op::Undef)
    }

    /// Whether the value is known to be less than `2^bits`.
    #[inline]
    pub fn fits_unsigned(&self, node: Node, bits: u32) -> bool {
        (!self[node].zeros & self[node].vt.mask()).checked_shr(bits).unwrap_or(0) == 0
    }

    /// Whether the value is known to be the sign extension of its low `bits` bits.
    #[inline]
    pub fn fits_signed(&self, node: Node, bits: u32) -> bool {
        u32::from(self[node].sign_bits) + bits > self[node].vt.bits()
    }

    pub fn is_nonnegative(&self, node: Node) -> bool {
        self[node].zeros & self[node].vt.sign_bit() != 0
    }

    /// An address as a base and a constant offset.
    pub fn base_and_offset(&self, address: Node) -> (Node, i64) {
        let disjoint = |&(base, bits): &(Node, u64)| bits & !self[base].zeros == 0;
        let sum = self.matches_with_constant(address, Op::Add);
        let sum = sum.or_else(|| self.matches_with_constant(address, Op::Or).filter(disjoint));
        sum.map_or((address, 0), |(base, bits)| (base, sign_extend(bits, self[address].vt.bits())))
    }

    /// A word that holds the low byte of `node`, and which of its bytes that is.
    pub fn low_byte_source(&self, node: Node) -> (Node, u32) {
        let masked = self.matches_with_constant(node, Op::And).filter(|&(_, mask)| mask & 0xff == 0xff);
        let unmasked = masked.map_or(node, |(unmasked, _)| unmasked);
        let shifted = self.matches_with_constant(unmasked, Op::LShr).filter(|&(_, bits)| bits % 8 == 0);
        shifted.map_or((unmasked, 0), |(word, bits)| (word, bits as u32 / 8))
    }

    /// The access of a load, store, atomic or fence.
    #[inline]
    pub fn mem(&self, node: Node) -> &Mem {
        &self.accesses[self[node].imm as usize]
    }

    pub fn edges_from(&self, block: Label) -> &[Edge] {
        &self.edges[self.blocks[block].edges.range()]
    }

    pub fn edges_into(&self, block: Label) -> impl Iterator<Item = &Edge> {
        let edge = |index: u32| &self.edges[index as usize];
        std::iter::successors(self.blocks[block].last_incoming.map(edge), move |last| last.previous_incoming.map(edge))
    }

    /// The live parameters of an edge's target, each with the value that the edge gives it.
    pub fn edge_copies(&self, edge: &Edge) -> impl Iterator<Item = (Node, Node)> {
        let pairs = self.params(edge.to).zip(self.operands[edge.args.range()].iter().copied());
        pairs.filter(|&(param, _)| self[param].uses != 0)
    }

    pub fn params(&self, block: Label) -> impl Iterator<Item = Node> + use<> {
        self.block_nodes(block).take(self.blocks[block].params as usize)
    }

    pub fn block_nodes(&self, block: Label) -> impl DoubleEndedIterator<Item = Node> + use<> {
        self.blocks[block].nodes.range().map(Node::new)
    }

    /// The node that has `node` as a result.
    pub fn producer(&self, node: Node) -> Node {
        if self[node].op == Op::Result { Node(node.0 - self[node].imm as u32) } else { node }
    }

    /// Counts the uses that side effects depend on. What the builder made and then did not need keeps a count of zero.
    #[inline(never)]
    pub(crate) fn count_uses(&mut self) {
        // Users come after their operands, so one sweep back finds nearly all. Only a value that goes round a loop is
        // reached after the sweep has passed it.
        let mut passed = Vec::new();
        for front in self.nodes.keys().rev() {
            match self[front] {
                NodeData { uses: 0, effects: Effects::None | Effects::Reads, .. } => {}
                NodeData { op: Op::Param | Op::Result, .. } => self.count_uses_by(front, &mut passed),
                NodeData { operands, .. } => {
                    self.operands[operands.range()].iter().for_each(|&operand| self.nodes[operand].uses += 1);
                }
            }
        }
    }

    /// Counts what `front` uses, and all that this brings to life behind the sweep.
    #[inline]
    fn count_uses_by(&mut self, front: Node, passed: &mut Vec<Node>) {
        let mut next = Some(front);
        while let Some(node) = next {
            let (NodeData { op, block, imm, operands, .. }, producer) = (self[node], self.producer(node));
            let mut count = |operand: Node| {
                let data = &mut self.nodes[operand];
                data.uses += 1;
                if operand > front && data.uses == 1 && data.effects < Effects::Pinned {
                    passed.push(operand);
                }
            };
            match op {
                Op::Result => count(producer),
                Op::Param => {
                    let mut incoming = self.blocks[block].last_incoming;
                    while let Some(edge) = incoming.map(|index| &self.edges[index as usize]) {
                        count(self.operands[edge.args.start as usize + imm as usize]);
                        incoming = edge.previous_incoming;
                    }
                }
                _ => self.operands[operands.range()].iter().copied().for_each(count),
            }
            next = passed.pop();
        }
    }

    pub fn resource(&self, mem: &Mem) -> &[Node] {
        &self.operands[mem.resource.range()]
    }

    pub fn op_name(&self, node: Node, table: &Table) -> &'static str {
        match self[node].op {
            Op::Target => table.text(table.target_ops[self[node].target_op as usize].name),
            op => op.name(),
        }
    }

    /// The live nodes, as text.
    pub fn dump(&self, table: &Table) -> String {
        let list = |nodes: &[Node]| {
            let names = nodes.iter().map(|&node| match self[node].op {
                Op::Const => format!("{:#x}", self[node].imm),
                Op::Undef => "undef".into(),
                _ => node.to_string(),
            });
            names.collect::<Vec<_>>().join(", ")
        };
        let mut out = String::new();
        for &block in &self.layout {
            _ = writeln!(out, "{block}:");
            for node in self.block_nodes(block).filter(|&node| !self.is_floating(node)) {
                let data = &self[node];
                if data.uses != 0 || data.effects >= Effects::Pinned {
                    let (name, operands) = (self.op_name(node, table), list(self.operands(node)));
                    let chain =
                        if data.effects == Effects::None { String::new() } else { format!(" after {}", data.chain) };
                    _ = writeln!(out, "  {node}: {} = {name}({operands}){chain}", data.vt.name());
                }
            }
            for edge in self.edges_from(block) {
                _ = writeln!(out, "  -> {}({})", edge.to, list(&self.operands[edge.args.range()]));
            }
        }
        out
    }
}

#[inline]
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    (value << unused) as i64 >> unused
}

/// The lowest `bits` bits.
#[inline]
pub(crate) fn low_mask(bits: u32) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

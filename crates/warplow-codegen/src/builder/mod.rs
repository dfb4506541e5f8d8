//! The node factory. Every node is folded, checked for legality and numbered on its way into the graph.

mod combine;
mod control;
mod divide;
mod known;

pub use control::Successor;

use crate::parts::{MAX_PARTS, PartTable, Parts};
use crate::{Dag, Label, Mem, Node, NodeData, Op, Settings, Target, Vt, budget};
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_ir::{Align, Effects, Error, Flags, GlobalId, Module, Pos, Span, Type};
use warplow_patterns::{Effect, Table};

/// The parts of a value, or any other short list of nodes.
pub type Nodes = SmallVec<[Node; 4]>;

const NUMBERING_BITS: u32 = 12;
/// The part of an entry that is a node. Of more nodes than that, the later are never found.
const NODE_MASK: u32 = (1 << 24) - 1;

pub struct Builder<'a> {
    pub module: &'a Module,
    pub target: &'a dyn Target,
    pub dag: Dag,
    /// The function that is being built.
    pub function: GlobalId,
    pub(crate) table: &'static Table,
    pub(crate) features: u64,
    pub settings: Settings,
    /// Of the instruction that is being translated.
    pub(crate) pos: Pos,
    pub(crate) error: Option<Box<Error>>,
    /// Whether zero stands for whatever is undefined.
    pub(crate) avoids_undef: bool,
    /// What the function has taken of the [budget](crate::budget).
    pub(crate) steps: usize,
    pub(crate) most_steps: usize,
    pub(crate) node_steps: usize,
    parts: PartTable,
    /// By the top bits of a hash: its last node, below the hash's next bits. Forgetting older ones bounds the work, and only
    /// loses distant repeats. Those bits spare most visits to a node that has long left the cache.
    numbering: Box<[u32; 1 << NUMBERING_BITS]>,
    block: Label,
    block_start: Node,
    chain: Node,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(module: &'a Module, target: &'a dyn Target, settings: Settings, dag: Dag) -> Self {
        Self {
            module,
            target,
            dag,
            function: GlobalId::new(0),
            table: target.table(),
            features: 0,
            settings,
            pos: Pos::UNKNOWN,
            error: None,
            avoids_undef: false,
            steps: 0,
            most_steps: usize::MAX,
            node_steps: 0,
            parts: PartTable::default(),
            numbering: Box::new([0; 1 << NUMBERING_BITS]),
            block: Label::new(0),
            block_start: Node::new(0),
            chain: Node::new(0),
        }
    }

    /// Records why the function cannot be compiled. The caller goes on with any value, and the translator stops after
    /// the instruction.
    #[cold]
    pub fn fail(&mut self, message: impl Into<String>) {
        self.error.get_or_insert_with(|| Error::at(self.pos, message));
    }

    pub fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    /// Takes steps from the budget, and says whether it had them. If not, the function has failed.
    #[inline]
    pub(crate) fn spend(&mut self, steps: usize) -> bool {
        self.steps += steps;
        let is_within = self.steps <= self.most_steps;
        if !is_within {
            self.fail(budget::EXHAUSTED);
        }
        is_within
    }

    /// Starts on a function that may take `most_steps`.
    pub(crate) fn start_function(&mut self, function: GlobalId, features: u64, most_steps: usize) {
        (self.function, self.features, self.pos) = (function, features, self.module.globals[function].pos);
        (self.steps, self.most_steps) = (0, most_steps);
        self.node_steps = budget::node_steps(self.target, self.dag.is_recorded());
        self.dag.clear();
        self.parts.forget_long();
    }

    #[inline]
    pub fn vt(&self, node: Node) -> Vt {
        self.dag[node].vt
    }

    #[inline]
    pub fn parts(&mut self, ty: Type) -> Parts {
        self.parts.get(&self.module.types, ty, &mut self.steps).unwrap_or_else(|| {
            self.fail(format!(
                "a value of type `{}` needs more than {MAX_PARTS} registers",
                self.module.types.display(ty)
            ));
            Parts::Many([].into())
        })
    }

    pub fn pointer_vt(&self, space: u32) -> Vt {
        Vt::word(self.module.types.layout().pointer(space).bits)
    }

    /// Whether the target has an instruction for every `op` that gives `vt` from a first operand of type `source`.
    #[inline]
    pub fn is_legal(&self, op: Op, vt: Vt, source: Vt) -> bool {
        let mut rules = self.table.rules_for(op, vt).iter().rev();
        rules.any(|rule| rule.total && rule.features & !self.features == 0 && rule.source.contains(source))
    }

    #[inline(never)]
    pub fn constant(&mut self, vt: Vt, bits: u64) -> Node {
        self.number_inline(Op::Const, 0, vt, &[], bits & vt.mask(), Flags::empty())
    }

    /// `value` must be zero or infinite, or exact and normal in `vt`.
    pub fn float_constant(&mut self, vt: Vt, value: f64) -> Node {
        let bits = value.abs().to_bits();
        let magnitude = match value {
            0.0 => 0,
            _ if value.is_infinite() => vt.infinity(),
            _ => (bits - (u64::from(Vt::F64.bias() - vt.bias()) << 52)) >> (52 - vt.fraction_bits()),
        };
        self.constant(vt, magnitude | if value.is_sign_negative() { vt.sign_bit() } else { 0 })
    }

    pub fn undef(&mut self, vt: Vt) -> Node {
        self.leaf(if self.avoids_undef { Op::Const } else { Op::Undef }, vt, 0)
    }

    /// An undefined value of any type.
    pub fn undefined(&mut self, ty: Type) -> Nodes {
        self.parts(ty).iter().map(|part| self.undef(part.vt)).collect()
    }

    /// A pure node without operands.
    pub fn leaf(&mut self, op: Op, vt: Vt, imm: u64) -> Node {
        self.number(op, 0, vt, &[], imm, Flags::empty())
    }

    /// The value of a pure operation: a simpler node that is equal to it, a new node, or an expansion.
    pub fn make(&mut self, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Node {
        // The rest of a long expansion then takes neither room nor much time.
        if !self.spend(1) {
            return self.undef(vt);
        }
        let (target, source) = (self.target, self.vt(operands[0]));
        if self.dag.is_floating(operands[0]) && op.is_commutative() && !self.dag.is_floating(operands[1]) {
            return self.make_swapped(op, vt, operands, flags);
        }
        if let Some(simpler) = self.combine(op, vt, operands, flags).or_else(|| target.combine(self, op, vt, operands))
        {
            debug_assert_eq!(self.vt(simpler), vt, "{op:?}");
            return simpler;
        }
        if !self.is_legal(op, vt, source)
            && let Some(expansion) = self.expand(op, vt, operands, flags)
        {
            debug_assert_eq!(self.vt(expansion), vt, "{op:?}");
            return expansion;
        }
        self.number(op, 0, vt, operands, 0, flags)
    }

    #[inline(never)]
    fn make_swapped(&mut self, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Node {
        let mut swapped = Nodes::from_slice(operands);
        swapped.swap(0, 1);
        self.make(op, vt, &swapped, flags)
    }

    /// A legal pure operation, just as it is given.
    pub fn verbatim(&mut self, op: Op, vt: Vt, operands: &[Node]) -> Node {
        self.number(op, 0, vt, operands, 0, Flags::empty())
    }

    /// A node of the target's own, with the effects that its declaration gives it.
    pub fn target_node(&mut self, op: u16, results: &[Vt], operands: &[Node], imm: u64) -> Node {
        self.target_node_with(op, effects_of(self.table, op), results, operands, imm)
    }

    pub fn target_node_with(&mut self, op: u16, effects: Effects, results: &[Vt], operands: &[Node], imm: u64) -> Node {
        match (effects, results) {
            (Effects::None, &[vt]) => self.number(Op::Target, op, vt, operands, imm, Flags::empty()),
            _ => {
                let node = self.ordered(Op::Target, effects, results, operands, imm);
                self.dag.nodes[node].target_op = op;
                node
            }
        }
    }

    /// A node that is never merged with another: it has effects, glue or several results.
    pub fn ordered(&mut self, op: Op, effects: Effects, results: &[Vt], operands: &[Node], imm: u64) -> Node {
        let count = u16::try_from(results.len()).unwrap_or_else(|_| {
            self.fail(format!("an instruction can have at most {} results", u16::MAX));
            0
        });
        let first = self.new_node(op, results.first().copied().unwrap_or(Vt::Void), operands, imm);
        let node = self.dag.nodes.push(NodeData { effects, results: count, ..first });
        for (index, &vt) in results.iter().enumerate().skip(1) {
            self.push(Op::Result, vt, &[], index as u64);
        }
        if effects >= Effects::Pinned {
            self.chain = node;
        }
        node
    }

    /// A load, store, atomic or fence.
    pub fn memory_node(&mut self, op: Op, results: &[Vt], operands: &[Node], mem: Mem, flags: Flags) -> Node {
        if !self.target.can_access(mem.space) {
            self.fail(format!("access to address space {} is not supported", mem.space));
        }
        let plain = mem.access.ordering == warplow_ir::Ordering::NotAtomic && !flags.contains(Flags::VOLATILE);
        let effects = if op == Op::Load && plain { Effects::Reads } else { Effects::Any };
        self.dag.accesses.push(mem);
        let (target, index) = (self.target, self.dag.accesses.len() as u64 - 1);
        let address = operands.first().map(|&address| target.shape_address(self, address, &mem));
        let node = self.ordered(op, effects, results, operands, index);
        if let Some(address) = address {
            let first = self.dag[node].operands.start as usize;
            self.dag.operands[first] = address;
        }
        self.dag.nodes[node].flags = flags;
        if op == Op::Load && results[0] == Vt::I32 {
            (0..results.len()).for_each(|index| self.assume_less(node.result(index), 1 << (8 * mem.bytes)));
        }
        node
    }

    /// The address of `size` fresh bytes of the stack frame.
    pub fn stack_slot(&mut self, size: u64, align: Align) -> Node {
        let offset = align.round_up(self.dag.frame_size);
        self.dag.frame_size = offset.saturating_add(size.max(1));
        self.dag.frame_align = self.dag.frame_align.max(align);
        if self.dag.frame_size > i32::MAX as u64 {
            self.fail("the stack frame is larger than 2 GiB");
        }
        let address = self.leaf(Op::FrameAddress, self.pointer_vt(self.target.stack_space()), offset);
        self.assume_aligned(address, align);
        address
    }

    #[inline(always)]
    fn push(&mut self, op: Op, vt: Vt, operands: &[Node], imm: u64) -> Node {
        let data = self.new_node(op, vt, operands, imm);
        self.dag.nodes.push(data)
    }

    /// A node whose operands are in the pool, and that is about to be added.
    #[inline(always)]
    fn new_node(&mut self, op: Op, vt: Vt, operands: &[Node], imm: u64) -> NodeData {
        self.steps += self.node_steps;
        let span = Span::append_few(&mut self.dag.operands, operands);
        NodeData {
            op,
            vt,
            effects: Effects::None,
            sign_bits: 1,
            target_op: 0,
            results: 1,
            flags: Flags::empty(),
            operands: span,
            imm,
            zeros: 0,
            ones: 0,
            chain: self.chain,
            block: self.block,
            uses: 0,
            pos: self.pos,
        }
    }

    #[inline(always)]
    fn hash(op: Op, target_op: u16, vt: Vt, operands: &[Node], imm: u64) -> u32 {
        let mix = |hash: u64, word: u64| (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let head = mix(mix(0, op as u64 | (vt as u64) << 8 | u64::from(target_op) << 16), imm);
        let add = |hash: u64, node: &Node| mix(hash, node.index() as u64);
        let hash = match operands {
            [x] => add(head, x),
            [x, y] => add(add(head, x), y),
            _ => operands.iter().fold(head, add),
        };
        (hash >> 32) as u32
    }

    #[inline]
    fn bucket(hash: u32) -> usize {
        (hash >> (32 - NUMBERING_BITS)) as usize
    }

    #[inline]
    fn tag(hash: u32) -> u32 {
        hash << NUMBERING_BITS & !NODE_MASK
    }

    #[inline(always)]
    fn lookup(&self, hash: u32, op: Op, vt: Vt, operands: &[Node]) -> Option<(Node, &NodeData)> {
        let node = Some(self.numbering[Self::bucket(hash)] ^ Self::tag(hash)).filter(|&node| node <= NODE_MASK)?;
        let node = Node::from_u32(node);
        let data = self.dag.nodes.get(node).filter(|data| data.op == op && data.vt == vt)?;
        let visible = node >= self.block_start || matches!(op, Op::Const | Op::Undef);
        (visible && data.results == 1 && data.effects == Effects::None && self.dag.operands(node).iter().eq(operands))
            .then_some((node, data))
    }

    /// An equal node that this block already has.
    pub(crate) fn existing(&self, op: Op, vt: Vt, operands: &[Node]) -> Option<Node> {
        self.lookup(Self::hash(op, 0, vt, operands, 0), op, vt, operands).map(|found| found.0)
    }

    #[inline(never)]
    fn number(&mut self, op: Op, target_op: u16, vt: Vt, operands: &[Node], imm: u64, flags: Flags) -> Node {
        self.number_inline(op, target_op, vt, operands, imm, flags)
    }

    /// Constants are the commonest nodes, and get a copy of this with nearly everything folded away.
    #[inline(always)]
    fn number_inline(&mut self, op: Op, target_op: u16, vt: Vt, operands: &[Node], imm: u64, flags: Flags) -> Node {
        let hash = Self::hash(op, target_op, vt, operands, imm);
        if let Some((node, data)) = self.lookup(hash, op, vt, operands)
            && (data.imm, data.target_op, data.flags) == (imm, target_op, flags)
        {
            return node;
        }
        let known = known::known_bits(&self.dag, op, vt, operands, imm);
        let mut data = NodeData { target_op, flags, ..self.new_node(op, vt, operands, imm) };
        data.set_known(known);
        let node = self.dag.nodes.push(data);
        self.numbering[Self::bucket(hash)] = Self::tag(hash) | node.as_u32() & NODE_MASK;
        node
    }
}

/// The effects of a node or intrinsic that a pattern file declares.
pub fn effects_of(table: &Table, op: u16) -> Effects {
    match table.target_ops[op as usize].effect {
        Effect::Pure => Effects::None,
        Effect::Reads => Effects::Reads,
        Effect::Pinned => Effects::Pinned,
        Effect::Writes => Effects::Any,
    }
}

//! The DAG builder: one walk over a function's instructions, in an order where definitions come before uses.
//!
//! Each IR value maps to the nodes of its legal parts. Constants are made where they are used.

mod aggregates;
mod alias;
mod arithmetic;
mod asm;
mod calls;
mod constants;
mod fat_pointers;
mod flow;
mod frozen;
mod intrinsics;
mod memory;
mod named;
mod pairs;
mod switch;
mod words;

pub use named::is_pure_intrinsic;

use crate::{Abi, Argument, Builder, Dag, Label, Node, Nodes, Settings, Target};
use cranelift_entity::EntityRef;
use smallvec::smallvec;
use warplow_ir::{self as ir, Block, Body, Module, Result, Span, Type, Value, clear_for};

/// Turns the functions of one module into graphs, and reuses its buffers from one to the next.
pub struct Translator<'a> {
    builder: Builder<'a>,
    tables: Tables,
}

/// What a translator can hand on to that of another module.
#[derive(Default)]
pub(crate) struct TranslatorBuffers(Dag, Tables);

#[derive(Default)]
struct Tables {
    /// By value: its parts in `pool`, once they are known.
    parts: Vec<Option<Span>>,
    pool: Vec<Node>,
    /// By value: how many operands name it, up to 255. Empty until it is first wanted.
    uses: Vec<u8>,
    /// By value: whether it must have no undefined bits. Empty if none must.
    is_frozen: Vec<bool>,
    /// By block: whether a block that is not before it leads to it.
    has_back_edge: Vec<bool>,
    /// Each phi's value from each predecessor, sorted by predecessor and then by the phi's block.
    incoming: Vec<flow::Incoming>,
    /// By block: its first entry in `incoming`.
    first_incoming: Vec<u32>,
    alias_bits: alias::AliasBits,
    /// How many values the graph's buffers are taken to have room for.
    room: usize,
}

impl<'a> Translator<'a> {
    pub(crate) fn new(
        module: &'a Module,
        target: &'a dyn Target,
        settings: Settings,
        buffers: TranslatorBuffers,
    ) -> Self {
        let TranslatorBuffers(dag, tables) = buffers;
        Self { builder: Builder::new(module, target, settings, dag), tables }
    }

    pub(crate) fn into_buffers(self) -> TranslatorBuffers {
        TranslatorBuffers(self.builder.dag, self.tables)
    }

    /// Makes the next graph one that is recorded.
    pub(crate) fn start_log(&mut self) {
        self.builder.dag.log = Some(Box::default());
    }

    /// The body must be verified, have no unreachable block, and number each block after its dominators.
    /// The steps of the [budget](crate::budget) that it takes are taken from `steps_left`.
    pub fn translate(
        &mut self,
        function: ir::GlobalId,
        body: &Body,
        features: u64,
        abi: &mut dyn Abi,
        steps_left: &mut usize,
    ) -> Result<&Dag> {
        let (b, tables) = (&mut self.builder, &mut self.tables);
        b.start_function(function, features, *steps_left);
        // Room that is not used costs nothing, while growing leaves copies behind.
        let values = body.values.insts.len();
        if values > tables.room {
            (b.dag.nodes, tables.room) = (Default::default(), values + values / 4);
            b.dag.nodes.reserve(2 * values);
            clear_for(&mut b.dag.operands, 4 * values);
        }
        b.dag.blocks.reserve(body.blocks.len() + 16);
        b.dag.edges.reserve(2 * body.blocks.len());
        tables.reset(body);
        frozen::find(b.module, body, &mut tables.is_frozen);
        body.blocks.keys().for_each(|_| _ = b.new_block());
        FunctionTranslator { b, tables, body, abi, block: Body::ENTRY }.run()?;
        b.dag.count_uses();
        b.error.take().map_or(Ok(()), Err)?;
        *steps_left -= b.steps;
        Ok(&self.builder.dag)
    }
}

impl Tables {
    fn reset(&mut self, body: &Body) {
        clear_for(&mut self.pool, body.values.insts.len());
        clear_for(&mut self.parts, body.values.insts.len());
        self.parts.resize(body.values.insts.len(), None);
        self.uses.clear();
        self.incoming.clear();
        self.has_back_edge.clear();
        self.has_back_edge.resize(body.blocks.len(), false);
        for from in body.blocks.keys() {
            for to in body.successors(from).iter().filter(|&&to| to <= from) {
                self.has_back_edge[to.index()] = true;
            }
        }
        flow::collect_incoming(body, &mut self.incoming, &mut self.first_incoming);
    }

    fn has_one_use(&mut self, body: &Body, value: Value) -> bool {
        if self.uses.is_empty() {
            self.uses.resize(body.values.insts.len(), 0);
            for &user in body.blocks.keys().flat_map(|block| body.insts(block)) {
                for operand in body.values.operands(user) {
                    self.uses[operand.index()] = self.uses[operand.index()].saturating_add(1);
                }
            }
        }
        self.uses[value.index()] == 1
    }
}

struct FunctionTranslator<'t, 'a> {
    b: &'t mut Builder<'a>,
    tables: &'t mut Tables,
    body: &'t Body,
    abi: &'t mut dyn Abi,
    block: Block,
}

fn label_of(block: Block) -> Label {
    Label::new(block.index())
}

impl FunctionTranslator<'_, '_> {
    fn run(&mut self) -> Result<()> {
        let body = self.body;
        self.find_scopes_of_copies();
        for block in body.blocks.keys() {
            self.block = block;
            self.share_out_alias_bits();
            // A failure may have left an edge without its values.
            let Some(rest) = self.b.error.is_none().then(|| self.start_block()).flatten() else { break };
            if block == Body::ENTRY {
                self.receive_arguments();
            }
            if self.b.dag.is_recorded() {
                self.translate_and_log(rest)?;
                continue;
            }
            for &value in rest {
                if let Some(error) = self.b.error.take() {
                    return Err(error);
                }
                self.instruction(value);
            }
        }
        if self.b.error.is_none() {
            self.abi.finish(self.b);
        }
        self.b.error.take().map_or(Ok(()), Err)
    }

    /// Translates the instructions that follow a block's phis, and logs all of its values.
    #[cold]
    fn translate_and_log(&mut self, rest: &[Value]) -> Result<()> {
        let (body, insts) = (self.body, self.body.insts(self.block));
        let is_argument = |&value: &Value| self.block == Body::ENTRY && matches!(body.values[value].op, ir::Op::Arg(_));
        let arguments: Vec<Value> = body.values.insts.keys().take_while(is_argument).collect();
        let mut first = if arguments.is_empty() { self.b.dag.nodes.len() } else { 0 };
        for &value in arguments.iter().chain(&insts[..insts.len() - rest.len()]) {
            self.log(value, std::mem::replace(&mut first, self.b.dag.nodes.len()));
        }
        for &value in rest {
            self.b.error.take().map_or(Ok(()), Err)?;
            let first = self.b.dag.nodes.len();
            self.instruction(value);
            self.log(value, first);
        }
        Ok(())
    }

    /// The parts are copied at once, since an insertion may change them in place.
    fn log(&mut self, value: Value, first_node: usize) {
        /// Past this, an insertion is logged as what it inserts. Else a chain of them would take quadratic room.
        const MOST_PARTS: u32 = 256;
        let mut span = self.tables.parts[value.index()].unwrap_or_default();
        if span.len > MOST_PARTS && matches!(self.body.values[value].op, ir::Op::InsertValue(_) | ir::Op::InsertElement)
        {
            span = self.tables.parts[self.body.values.operands(value)[1].index()].unwrap_or_default();
        }
        if let Some(log) = &mut self.b.dag.log {
            log.values.push((value, self.tables.pool[span.range()].to_vec(), first_node..self.b.dag.nodes.len()));
        }
    }

    fn receive_arguments(&mut self) {
        let arguments = self.body.values.insts.values().take_while(|inst| matches!(inst.op, ir::Op::Arg(_)));
        let types: Vec<Type> = arguments.map(|inst| inst.ty).collect();
        if !self.can_afford_all((0..types.len()).map(Value::new)) {
            return;
        }
        for (index, parts) in self.abi.arguments(self.b, &types).iter().enumerate() {
            self.define(Value::new(index), parts);
        }
    }

    /// Whether the budget has a node for each of so many parts. If not, the function has failed.
    fn can_afford(&mut self, parts: usize) -> bool {
        let steps = parts * self.b.node_steps;
        self.b.steps + steps <= self.b.most_steps || self.b.spend(steps)
    }

    /// The same for values that are all handed to the target at once.
    fn can_afford_all(&mut self, mut values: impl Iterator<Item = Value>) -> bool {
        let mut parts = 0;
        values.all(|value| {
            let ty = self.ty(value);
            parts += match self.tables.parts[value.index()] {
                Some(span) => span.len as usize,
                None if self.b.module.types.is_sized(ty) => self.b.parts(ty).len(),
                None => 0,
            };
            self.can_afford(parts)
        })
    }

    #[inline(always)]
    fn instruction(&mut self, value: Value) {
        let inst = &self.body.values[value];
        if inst.pos != ir::Pos::UNKNOWN {
            self.b.pos = inst.pos;
        }
        if let Some(node) = self.single_word(inst, self.body.values.operands(value)) {
            self.tables.parts[value.index()] = Some(Span { start: self.tables.pool.len() as u32, len: 1 });
            return self.tables.pool.push(node);
        }
        if inst.ty.lanes() != 0 || inst.ty.is_aggregate() {
            // Refuses a type that is too large before anything relies on its parts.
            self.b.parts(inst.ty);
            if self.b.error.is_some() {
                return;
            }
        }
        let span = self.compute(value);
        self.tables.parts[value.index()] = Some(span);
    }

    /// Translates an instruction or a constant.
    fn compute(&mut self, value: Value) -> Span {
        let is_frozen = self.tables.is_frozen.get(value.index()) == Some(&true);
        let of_user = std::mem::replace(&mut self.b.avoids_undef, is_frozen);
        let span = self.dispatch(value);
        self.b.avoids_undef = of_user;
        span
    }

    #[inline(always)]
    fn dispatch(&mut self, value: Value) -> Span {
        use ir::Op::*;
        let inst = &self.body.values[value];
        let (ty, operands) = (inst.ty, self.body.values.operands(value));
        let nodes = match inst.op {
            Bits(_) | Bytes(_) | Zero | Undef | Global(_) => self.constant(inst),
            Binary(op) => self.binary(op, inst, operands),
            FNeg => self.float_lanes(crate::Op::FNeg, inst, operands),
            Cast(op) => self.cast(op, inst, operands[0]),
            ICmp(condition) => self.int_comparison(condition, ty, operands),
            FCmp(condition) => self.float_comparison(condition, inst, operands),
            Select => self.select(ty, operands),
            Freeze => return self.span(operands[0]),
            PtrAdd { scale } => self.pointer_sum(ty, operands, scale),

            Aggregate => self.aggregate(ty, operands),
            ExtractElement => self.extract_element(operands),
            InsertElement => return self.insert_element(operands),
            ShuffleVector(mask) => self.shuffle(ty, operands, mask),
            ExtractValue(path) => return self.extract_value(ty, operands[0], path),
            InsertValue(path) => return self.insert_value(operands, path),

            Alloca { size, align } => self.alloca(ty, operands[0], size, align),
            Load(_) | Store(_) | AtomicRmw(..) | CmpXchg(_) | Fence(..) | MemOp { .. } => {
                self.memory(value, inst, operands)
            }
            VaArg => self.next_variadic(ty, operands[0]),

            Call(_) | TargetIntrinsic(_) | Asm(_) if !self.can_afford_all(operands.iter().copied()) => Nodes::new(),
            Call(call) => self.call(ty, operands, &self.body.calls[call]),
            Intrinsic(intrinsic) => self.intrinsic(intrinsic, inst, operands),
            TargetIntrinsic(id) => self.target_intrinsic(id, value, inst, operands),
            Asm(asm) => self.inline_asm(ty, operands, &self.body.asms[asm]),

            Branch(_) | Switch(_) | Return | Unreachable => {
                self.terminator(inst, operands);
                Nodes::new()
            }
            Arg(_) | Phi(_) | Removed => self.refuse(ty, "a value is used where it is not defined"),
        };
        self.b.spend(nodes.len());
        Span::append_few(&mut self.tables.pool, &nodes)
    }

    fn refuse(&mut self, ty: Type, message: impl Into<String>) -> Nodes {
        self.b.fail(message);
        self.b.undefined(ty)
    }

    fn define(&mut self, value: Value, parts: &[Node]) {
        self.tables.parts[value.index()] = Some(Span::append(&mut self.tables.pool, parts.iter().copied()));
    }

    #[inline(always)]
    fn span(&mut self, value: Value) -> Span {
        self.tables.parts[value.index()].unwrap_or_else(|| self.constant_span(value))
    }

    #[inline(never)]
    fn constant_span(&mut self, value: Value) -> Span {
        let span = match self.word_constant(&self.body.values[value]) {
            Some(node) => Span::append(&mut self.tables.pool, [node]),
            None => self.compute(value),
        };
        // An address or an expression has instructions, which the next use may not be dominated by.
        if self.tables.pool[span.range()].iter().all(|&node| self.b.dag.is_floating(node)) {
            self.tables.parts[value.index()] = Some(span);
        }
        span
    }

    fn parts(&mut self, value: Value) -> Nodes {
        let span = self.span(value);
        match &self.tables.pool[span.range()] {
            &[node] => smallvec![node],
            nodes => Nodes::from_slice(nodes),
        }
    }

    /// The first part, which for a pointer or a narrow scalar is the only one.
    #[inline(always)]
    fn node(&mut self, value: Value) -> Node {
        let span = self.span(value);
        self.tables.pool[span.start as usize]
    }

    #[inline]
    fn ty(&self, value: Value) -> Type {
        self.body.values[value].ty
    }

    fn argument(&mut self, value: Value) -> Argument {
        Argument { ty: self.ty(value), parts: self.parts(value) }
    }
}

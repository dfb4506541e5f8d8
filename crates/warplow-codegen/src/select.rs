//! The selector: covers the graph with instructions by running the target's matcher table.
//!
//! It goes from the last node to the first, so a node's users are selected before it is. A node that all of its users
//! have folded is never wanted, and costs nothing. Instructions keep the order of their roots, which keeps side
//! effects in chain order and glued nodes side by side.

use crate::record::Selection;
use crate::{Dag, MachineFunction, MachineInst, Node, Op, Operand, Reg, Vt};
use cranelift_entity::EntityRef;

use warplow_ir::{Effects, Error, Result, Span, clear_for};
use warplow_patterns::{MatchStep, Rule, SLOTS, Table};

/// The predicates and splitters that a target's patterns name. The pattern compiler writes the implementation.
pub trait Hooks {
    fn predicate(&self, id: u16, node: Node) -> bool;
    /// `root` is the node whose instruction will read the operands.
    fn split(&self, id: u16, node: Node, root: Node, out: &mut [Operand]) -> bool;
}

/// Selects the instructions of `dag` into `out`, whose buffers are reused.
#[inline(never)]
pub fn select(dag: &Dag, table: &Table, features: u64, hooks: &impl Hooks, out: &mut MachineFunction) -> Result<()> {
    clear_for(&mut out.insts, dag.nodes.len());
    clear_for(&mut out.operands, dag.operands.len() + dag.operands.len() / 2);
    out.blocks.clear();
    out.features_used = 0;
    out.types.clear();
    out.types.extend(dag.nodes.values().map(|node| node.vt));
    out.homes.clear();
    out.homes.extend((0..dag.nodes.len() as u32).map(Reg::from_u32));
    out.wanted.clear();
    out.wanted.extend(dag.nodes.values().map(|node| node.effects >= Effects::Pinned));
    for (_, arg) in dag.edges.iter().flat_map(|edge| dag.edge_copies(edge)) {
        out.wanted[arg.index()] = true;
    }

    let (slots, aliases) = (&mut [Operand::Undef(Vt::Void); SLOTS], &mut Vec::new());
    let mut selector = Selector { dag, table, features, hooks, out, slots, origin: Node::new(0), aliases };
    for &block in dag.layout.iter().rev() {
        let start = selector.out.insts.len();
        for node in dag.block_nodes(block).rev() {
            selector.visit(node)?;
        }
        selector.out.blocks.push(Span { start: start as u32, len: (selector.out.insts.len() - start) as u32 });
    }
    finish(dag, aliases, out);
    Ok(())
}

/// All its methods are inlined, so that its fields can stay in registers.
struct Selector<'a, H> {
    dag: &'a Dag,
    table: &'a Table,
    features: u64,
    hooks: &'a H,
    out: &'a mut MachineFunction,
    slots: &'a mut [Operand; SLOTS],
    /// The load that the rule being tried has folded, or else its root.
    origin: Node,
    aliases: &'a mut Vec<(Node, Node)>,
}

impl<H: Hooks> Selector<'_, H> {
    #[inline(always)]
    fn visit(&mut self, node: Node) -> Result<()> {
        if !self.out.wanted[node.index()] {
            return Ok(());
        }
        let data = &self.dag[node];
        let rules = match data.op {
            Op::Const | Op::Undef | Op::Param => return Ok(()),
            Op::Result => {
                self.out.wanted[self.dag.producer(node).index()] = true;
                return Ok(());
            }
            Op::Target => self.table.rules_for_target(data.target_op),
            op => self.table.rules_for(op, data.vt),
        };
        self.slots[0] = node.into();
        let operands = self.dag.operands(node);
        let source = operands.first().map_or(Vt::Void, |&first| self.dag[first].vt);
        let dag = self.dag;
        let has = |(place, op): (u8, Op)| operands.get(usize::from(place)).is_some_and(|&it| dag[it].op == op);
        for rule in rules {
            if !(rule.needs.is_none_or(has) && rule.features & !self.features == 0 && rule.source.contains(source)) {
                continue;
            }
            let steps = &self.table.steps[rule.steps as usize..];
            let (checks, actions) = steps.split_at(rule.checks.into());
            if self.check(checks, node).is_none() {
                continue;
            }
            self.out.features_used |= rule.features;
            // No instruction names its glue, but it needs the one that makes it.
            if let Some(&glue) = operands.last().filter(|&&last| self.dag[last].vt == Vt::Glue) {
                self.out.wanted[glue.index()] = true;
            }
            let first_operand = self.out.operands.len();
            match *actions {
                // Most rules do no more.
                [MatchStep::PushOperands(0, 0, count), MatchStep::Emit(opcode), ..]
                    if operands.len() <= count.into() =>
                {
                    for &operand in operands {
                        self.push(operand);
                    }
                    self.end_instruction(opcode, node.into(), data.results, first_operand);
                }
                _ => self.emit(actions, node),
            }
            if self.dag.is_recorded() {
                std::hint::cold_path();
                let (rule, operands) =
                    (self.table.rules.element_offset(rule).unwrap_or(0), &self.out.operands[first_operand..]);
                let (dag, origin, slots) = (self.dag, self.origin, &*self.slots);
                self.out.matches[node] =
                    Some(Selection { dag, root: node, origin, rule, steps, slots, operands }.to_match());
            }
            return Ok(());
        }
        Err(cannot_select(self.dag, self.table, self.features, node, rules, source))
    }

    #[inline(always)]
    fn node(&self, slot: u8) -> Node {
        match self.slots[slot as usize] {
            Operand::Reg(reg) => Node::new(reg.index()),
            // Only a splitter puts anything else in a slot, and then no step looks into it.
            _ => Node::new(0),
        }
    }

    /// Nothing, unless all pass.
    #[inline(always)]
    fn check(&mut self, checks: &[MatchStep], root: Node) -> Option<()> {
        let dag = self.dag;
        self.origin = root;
        for &step in checks {
            let passed = match step {
                MatchStep::Operand(slot, parent, position) => {
                    self.slots[slot as usize] = (*dag.operands(self.node(parent)).get(position as usize)?).into();
                    true
                }
                MatchStep::OperandWithOp(slot, parent, position, op) => {
                    let operand = *dag.operands(self.node(parent)).get(position as usize)?;
                    self.slots[slot as usize] = operand.into();
                    dag[operand].op == op
                }
                MatchStep::Arity(slot, count) => dag[self.node(slot)].operands.len == count.into(),
                MatchStep::IsOp(slot, op) => dag[self.node(slot)].op == op,
                MatchStep::IsTargetOp(slot, op) => {
                    let data = &dag[self.node(slot)];
                    data.op == Op::Target && data.target_op == op
                }
                MatchStep::HasType(slot, types) => types.contains(dag[self.node(slot)].vt),
                MatchStep::Equals(slot, value) => dag.as_signed(self.node(slot)) == Some(value.into()),
                MatchStep::Same(a, b) => self.slots[a as usize] == self.slots[b as usize],
                MatchStep::Foldable(slot) => {
                    let node = self.node(slot);
                    self.origin = if dag[node].effects == Effects::Reads { node } else { self.origin };
                    self.is_foldable(node, root)
                }
                MatchStep::Repeatable(slot) => {
                    let data = &dag[self.node(slot)];
                    data.effects == Effects::None && data.results == 1
                }
                MatchStep::Predicate(slot, id) => self.hooks.predicate(id, self.node(slot)),
                MatchStep::Split(slot, id, first) => {
                    self.hooks.split(id, self.node(slot), root, &mut self.slots[first as usize..])
                }
                _ => true,
            };
            if !passed {
                return None;
            }
        }
        Some(())
    }

    /// Folding moves a node down to the root. That must not repeat it, take it into a loop, take a read past a side
    /// effect, or part it from its glue.
    #[inline(always)]
    fn is_foldable(&self, node: Node, root: Node) -> bool {
        let (data, root) = (&self.dag[node], &self.dag[root]);
        let may_move = match data.effects {
            Effects::None => data.results == 1,
            Effects::Reads => data.results == 1 && data.chain == root.chain,
            Effects::Pinned | Effects::Any => false,
        };
        self.dag.is_floating(node) || (may_move && data.uses == 1 && data.block == root.block)
    }

    #[inline(always)]
    fn push(&mut self, node: Node) {
        let data = &self.dag[node];
        self.out.operands.push(match data.op {
            Op::Const => Operand::Imm(data.imm, data.vt),
            Op::Undef => Operand::Undef(data.vt),
            _ => {
                self.out.wanted[node.index()] = true;
                node.into()
            }
        });
    }

    #[inline(always)]
    fn emit(&mut self, steps: &[MatchStep], root: Node) {
        let (first_inst, first_inner, mut start) =
            (self.out.insts.len(), self.out.types.len(), self.out.operands.len());
        for &step in steps {
            let (opcode, first_result, results) = match step {
                MatchStep::Emit(opcode) => (opcode, root.into(), self.dag[root].results),
                MatchStep::EmitInner(opcode, vt) => {
                    self.out.types.push(vt);
                    (opcode, Reg::new(self.out.types.len() - 1), 1)
                }
                MatchStep::Alias(slot) => {
                    let source = self.node(slot);
                    self.out.wanted[source.index()] = true;
                    return self.aliases.push((root, source));
                }
                _ => {
                    self.push_operands(step, first_inner);
                    continue;
                }
            };
            self.end_instruction(opcode, first_result, results, start);
            start = self.out.operands.len();
            if matches!(step, MatchStep::Emit(_)) {
                // The whole list is reversed at the end.
                if self.out.insts.len() > first_inst + 1 {
                    self.out.insts[first_inst..].reverse();
                }
                return;
            }
        }
    }

    /// Its operands are those that have been pushed since there were `start`.
    #[inline(always)]
    fn end_instruction(&mut self, opcode: u16, first_result: Reg, results: u16, start: usize) {
        let operands = Span { start: start as u32, len: (self.out.operands.len() - start) as u32 };
        self.out.insts.push(MachineInst { opcode, results, first_result, operands, node: self.origin });
    }

    #[inline(always)]
    fn push_operands(&mut self, step: MatchStep, first_inner: usize) {
        match step {
            MatchStep::Push(slot) => match self.slots[slot as usize] {
                Operand::Reg(reg) => self.push(Node::new(reg.index())),
                operand => self.out.operands.push(operand),
            },
            MatchStep::PushOperands(slot, from, to) => {
                let all = self.dag.operands(self.node(slot));
                let end = if to == u8::MAX { all.len() } else { all.len().min(to.into()) };
                for &operand in all.get(from.into()..end).unwrap_or_default() {
                    self.push(operand);
                }
            }
            MatchStep::PushInt(value) => self.out.operands.push(Operand::int(value.into())),
            MatchStep::PushInner(index) => {
                self.out.operands.push(Operand::Reg(Reg::new(first_inner + usize::from(index))))
            }
            _ => {}
        }
    }
}

/// Puts everything in forward order, and replaces aliases by what they stand for.
fn finish(dag: &Dag, aliases: &[(Node, Node)], out: &mut MachineFunction) {
    out.insts.reverse();
    out.blocks.reverse();
    for block in &mut out.blocks {
        block.start = out.insts.len() as u32 - block.start - block.len;
    }
    if aliases.is_empty() {
        return;
    }
    for &(alias, source) in aliases.iter().rev() {
        debug_assert!(!dag.is_floating(source), "the combiner folds casts of constants");
        out.homes[alias.index()] = out.homes[source.index()];
    }
    for operand in &mut out.operands {
        if let Operand::Reg(reg) = operand {
            *reg = out.homes.get(reg.index()).copied().unwrap_or(*reg);
        }
    }
}

#[cold]
fn cannot_select(dag: &Dag, table: &Table, features: u64, node: Node, rules: &[Rule], source: Vt) -> Box<Error> {
    let operands: Vec<_> = dag.operands(node).iter().map(|&operand| dag[operand].vt.name()).collect();
    let (name, result) = (dag.op_name(node, table), dag[node].vt.name());
    let mut message = format!("no instruction for `{name}({}) -> {result}`", operands.join(", "));
    let missing = rules.iter().filter(|rule| rule.source.contains(source)).map(|rule| rule.features & !features);
    if let Some(missing) = missing.min_by_key(|missing| missing.count_ones()).filter(|&missing| missing != 0) {
        message += &format!(" (it needs {})", table.feature_names(missing).collect::<Vec<_>>().join(" and "));
    }
    Error::at(dag[node].pos, message)
}

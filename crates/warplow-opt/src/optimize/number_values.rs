//! The optimiser's value numbering. In one walk down the dominator tree, each instruction is given what the branches
//! and assumptions above it have shown of its operands, is [combined](crate::optimize::combine), and is replaced by an equal one that dominates it.

use crate::analysis::conditions::{self, Conditions};
use crate::analysis::evaluate::{negated, word_bits};
use crate::edit::block_graph::MAX_EDGES;
use crate::edit::editor::{Editor, reset};
use crate::optimize::combine::{self, is_commutative};
use crate::prepare::common_values::Table;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use warplow_ir::{Block, Effects, IntCondition, Op, Type, Value};

/// An operand of a comparison: a constant, or else a value's number.
type Compared = Result<u64, Value>;

#[derive(Default)]
pub(crate) struct NumberValues {
    table: Table,
    /// The bits that a value has in all that a block dominates.
    known: Vec<Option<(Block, u64)>>,
    /// The comparisons that hold in all that a block dominates.
    holding: FxHashMap<(IntCondition, Value, Compared), Block>,
}

impl NumberValues {
    pub fn run(&mut self, f: &mut Editor) {
        self.table.start(f);
        self.holding = FxHashMap::default();
        reset(&mut self.known, f.value_count(), None);
        for position in 0..f.dominators.preorder().len() {
            let block = f.dominators.preorder()[position];
            self.learn(f, block, conditions::on_entry(f, block));
            for index in f.code_of(block) {
                self.visit(f, f.body.code[index], block);
            }
            self.resolve_phi_entries(f, block);
        }
    }

    fn learn(&mut self, f: &Editor, block: Block, conditions: Conditions) {
        for (flag, truth) in conditions {
            self.note(f, flag, block, truth.into());
            let Op::ICmp(condition) = f[flag].op else { continue };
            let key @ (condition, left, right) =
                comparison(f, flag, if truth { condition } else { negated(condition) });
            self.holding.insert(key, block);
            if let (IntCondition::Eq, Some(_), Ok(bits)) = (condition, word_bits(f[left].ty), right) {
                self.note(f, left, block, bits);
            }
        }
    }

    fn note(&mut self, f: &Editor, value: Value, block: Block, bits: u64) {
        if let Some(known) = self.known.get_mut(value.index()).filter(|_| !f.is_constant(value)) {
            *known = Some((block, bits));
        }
    }

    fn bits_in(&self, f: &Editor, value: Value, block: Block) -> Option<u64> {
        let (from, bits) = (*self.known.get(value.index())?)?;
        f.dominators.dominates(from, block).then_some(bits)
    }

    /// The arm that a select has taken, if a branch has tested its flag.
    fn chosen_arm(&self, f: &Editor, value: Value, block: Block) -> Option<Value> {
        let truth = self.bits_in(f, (f[value].op == Op::Select).then(|| f.operand(value, 0))?, block)?;
        Some(f.operand(value, if truth != 0 { 1 } else { 2 }))
    }

    fn visit(&mut self, f: &mut Editor, value: Value, block: Block) {
        let is_phi = matches!(f[value].op, Op::Phi(_));
        for position in 0..if is_phi { 0 } else { f.operand_count(value) } {
            let operand = f.operand(value, position);
            let operand = match self.bits_in(f, operand, block) {
                Some(bits) => f.bits(f[operand].ty, bits),
                None => self.chosen_arm(f, operand, block).unwrap_or(operand),
            };
            f.set_operand(value, position, operand);
        }
        if let Some(assumed) = conditions::assumed_by(f, value) {
            return if assumed.is_empty() { f.remove(value) } else { self.learn(f, block, assumed) };
        }
        if let Some(simpler) = combine::instruction(f, value).or_else(|| self.decided(f, value, block)) {
            return f.replace(value, simpler);
        }
        if is_commutative(f[value].op)
            && !f.is_constant(f.operand(value, 1))
            && f.operand(value, 0) > f.operand(value, 1)
        {
            f.body.values.operands_mut(value).swap(0, 1);
        }
        if f.effects(value) == Effects::None && f.types.is_sized(f[value].ty) && !matches!(f[value].op, Op::Call(_)) {
            self.table.share(f, value, if is_phi { block.as_u32() } else { 0 });
        } else if let Op::TargetIntrinsic(id) = f[value].op
            && f.target.repeats_in_block(&f.module.target_intrinsics[id].name)
        {
            self.table.share(f, value, block.as_u32());
        }
    }

    fn decided(&self, f: &mut Editor, flag: Value, block: Block) -> Option<Value> {
        let (Op::ICmp(condition), Type::I1) = (f[flag].op, f[flag].ty) else { return None };
        let holds = |condition| {
            self.holding.get(&comparison(f, flag, condition)).is_some_and(|&from| f.dominators.dominates(from, block))
        };
        let truth = if holds(condition) { 1 } else { holds(negated(condition)).then_some(0)? };
        Some(f.bits(Type::I1, truth))
    }

    fn resolve_phi_entries(&self, f: &mut Editor, block: Block) {
        for way in 0..f.body.successors(block).len().min(2) {
            let to = f.body.successors(block)[way];
            if f.dominators.cfg().predecessors(to).len() > MAX_EDGES {
                continue;
            }
            for index in f.code_of(to) {
                let phi = f.body.code[index];
                let blocks = match f[phi].op {
                    Op::Phi(blocks) => blocks,
                    Op::Removed => continue,
                    _ => break,
                };
                for (position, entry) in blocks.range().enumerate() {
                    if f.body.block_refs[entry] == block
                        && let Some(arm) = self.chosen_arm(f, f.operand(phi, position), block)
                    {
                        f.set_operand(phi, position, arm);
                    }
                }
            }
        }
    }
}

fn comparison(f: &Editor, flag: Value, condition: IntCondition) -> (IntCondition, Value, Compared) {
    (condition, f.operand(flag, 0), f.constant_operand(flag, 1).ok_or(f.operand(flag, 1)))
}

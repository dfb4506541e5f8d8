//! What a DAG stores, if it has no loop and all its accesses are at constant offsets from one pointer.

use super::{Machine, Type, Value, with_carry};
use crate::logic::term::{Term, any, number, truth, word};
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use warplow_codegen::{Dag, Label, Node};
use warplow_patterns::algebra::Level;
use warplow_patterns::{Op, Table};

/// One of the AMD target's own operations on integers.
pub fn target_node(name: &str, operands: &[Term]) -> Result<Term> {
    Ok(match (name, operands) {
        ("unsigned_product", &[a, b]) => a.resize(64) * b.resize(64),
        ("signed_product", &[a, b]) => a.extend(64, true) * b.extend(64, true),
        ("settle", &[a]) => a,
        _ => bail!("the prover has no meaning for `{name}`"),
    })
}

/// Memory is a row of slots, each of this many bytes.
pub const SLOT: usize = 32;

/// The first slots hold the inputs. Gives the bits that are stored in the next one.
pub fn run(dag: &Dag, table: &Table, inputs: &[Term]) -> Result<Term> {
    let (values, reached, base) = Default::default();
    let mut run = Run { dag, table, inputs, values, reached, base, machine: Machine::new(Level::Dag) };
    let mut stored = Vec::new();
    for &block in &dag.layout {
        let edges = dag.edges_into(block).map(|edge| run.is_taken(edge.from, block)).collect::<Result<Vec<_>>>()?;
        run.reached.insert(block, truth(block == dag.layout[0]) | any(edges));
        for store in dag.block_nodes(block).filter(|&node| dag[node].op == Op::Store) {
            let (start, bits) = (run.offset(store)?, 8 * dag.mem(store).bytes);
            for (&element, place) in dag.operands(store)[1..].iter().zip((start..).step_by(bits as usize)) {
                stored.push((place, run.value(element)?.resize(bits), run.reached[&block]));
            }
        }
    }
    stored.sort_by_key(|store| store.0);
    let (mut end, mut result) = ((8 * SLOT * inputs.len()) as u32, None::<Term>);
    for (place, bits, reached) in stored {
        ensure!(place == end, "the stores are not side by side");
        let bits = reached.select(bits, run.machine.choose(bits.width(), &[]));
        (end, result) = (end + bits.width(), Some(result.map_or(bits, |low| bits.above(low))));
    }
    result.context("nothing is stored")
}

struct Run<'a> {
    dag: &'a Dag,
    table: &'a Table,
    inputs: &'a [Term],
    values: FxHashMap<Node, Term>,
    reached: FxHashMap<Label, Term>,
    base: Option<Node>,
    machine: Machine,
}

impl Run<'_> {
    fn is_taken(&mut self, from: Label, to: Label) -> Result<Term> {
        let reached = *self.reached.get(&from).context("an edge leads back")?;
        let end = self.dag.block_nodes(from).next_back().context("a block is empty")?;
        match self.dag[end].op {
            Op::Jump => Ok(reached),
            Op::Branch => {
                let condition = self.value(self.dag.operands(end)[0])?;
                Ok(reached & if self.dag.edges_from(from)[0].to == to { condition } else { !condition })
            }
            op => bail!("the prover has no meaning for `{}`", op.name()),
        }
    }

    /// In bits.
    fn offset(&mut self, access: Node) -> Result<u32> {
        let (base, offset) = self.dag.base_and_offset(self.dag.operands(access)[0]);
        ensure!(*self.base.get_or_insert(base) == base, "the accesses have two bases");
        Ok(8 * offset as u32)
    }

    fn value(&mut self, node: Node) -> Result<Term> {
        if let Some(&known) = self.values.get(&node) {
            return Ok(known);
        }
        // Each use of an undefined node may see other bits.
        if self.dag[node].op == Op::Undef {
            return Ok(self.machine.choose(self.dag[node].vt.bits(), &[]));
        }
        let value = self.compute(node)?;
        self.values.insert(node, value);
        Ok(value)
    }

    fn compute(&mut self, node: Node) -> Result<Term> {
        let (dag, producer, width) = (self.dag, self.dag.producer(node), self.dag[node].vt.bits());
        let (op, index) = (dag[producer].op, if producer == node { 0 } else { dag[node].imm as u32 });
        match op {
            Op::Const => return Ok(number(width, dag[node].imm)),
            Op::Load => {
                let bits = 8 * dag.mem(producer).bytes;
                let (place, slot) = (self.offset(producer)? + index * bits, 8 * SLOT as u32);
                return Ok(self.inputs[(place / slot) as usize].bits(place % slot, bits).resize(width));
            }
            Op::Param => {
                let mut result = None;
                for edge in dag.edges_into(dag[node].block) {
                    let given = self.value(dag.operands[edge.args.range()][dag[node].imm as usize])?;
                    result = Some(self.is_taken(edge.from, edge.to)?.select(given, result.unwrap_or(given)));
                }
                return result.context("a parameter has no value");
            }
            _ => {}
        }
        let operands = dag.operands(producer).iter().map(|&operand| self.value(operand)).collect::<Result<Vec<_>>>()?;
        match op {
            Op::Target => target_node(dag.op_name(node, self.table), &operands),
            Op::AddFirst | Op::AddNext | Op::SubFirst | Op::SubNext => {
                let (adds, carry) = (matches!(op, Op::AddFirst | Op::AddNext), operands.get(2).copied());
                let (sum, carry) = with_carry(adds, operands[0], operands[1], carry.unwrap_or(truth(false)));
                Ok(if index == 0 { sum } else { carry })
            }
            _ => {
                let (from, values) = (Type::int(operands[0].width()), operands.into_iter().map(Value::from));
                let result = self.machine.apply(op, word(0), from, Type::int(width), &values.collect::<Vec<_>>())?;
                // An expansion may divide by zero, if it then leaves the result unused.
                let undefined = std::mem::replace(&mut self.machine.undefined, truth(false));
                Ok(undefined.select(self.machine.choose(width, &[]), result.bits))
            }
        }
    }
}

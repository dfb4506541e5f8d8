//! What a function of the IR returns, if it computes on integers and has no loop.

use super::{Machine, Type, Value};
use crate::logic::term::{Term, number, truth, word};
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use warplow_ir::{self as ir, Block, Body, Intrinsic};
use warplow_patterns::Op;
use warplow_patterns::algebra::Level;
use warplow_rules::operation;

/// The result, and whether the function has undefined behaviour. Each block must come after all that lead to it.
pub fn run(body: &Body, arguments: &[Value]) -> Result<(Value, Term)> {
    let (values, edges) = Default::default();
    let mut run = Run { body, arguments, values, edges, machine: Machine::new(Level::Ir) };
    let (mut result, mut undefined) = (None, truth(false));
    for block in body.blocks.keys() {
        let reached = run.edges.iter().filter(|edge| edge.1 == block).fold(truth(block == Body::ENTRY), |a, b| a | b.2);
        for &value in body.insts(block) {
            match body.values[value].op {
                ir::Op::Return => result = merged(result, reached, run.operands(value)?[0]),
                _ => run.instruction(value, block, reached)?,
            }
        }
        undefined = undefined | (reached & std::mem::replace(&mut run.machine.undefined, truth(false)));
    }
    Ok((result.context("the function never returns")?, undefined))
}

fn merged(earlier: Option<Value>, condition: Term, value: Value) -> Option<Value> {
    let earlier = earlier.unwrap_or(value);
    Some(Value::new(condition.select(value.bits, earlier.bits), condition.select(value.poison, earlier.poison)))
}

struct Run<'a> {
    body: &'a Body,
    arguments: &'a [Value],
    /// Of an alloca, what it holds. Of a pair, the flag above the number.
    values: FxHashMap<ir::Value, Value>,
    /// From where, to where, and whether it is taken.
    edges: Vec<(Block, Block, Term)>,
    machine: Machine,
}

impl Run<'_> {
    fn value(&self, value: ir::Value) -> Result<Value> {
        let inst = self.body.values[value];
        match (inst.op, inst.ty.int_bits()) {
            (ir::Op::Arg(index), _) => Ok(self.arguments[index as usize]),
            (ir::Op::Bits(bits), Some(width)) => Ok(number(width, bits).into()),
            (ir::Op::Bytes(span), Some(width)) => {
                let bytes = self.body.values.bytes[span.range()].iter().rev();
                Ok(number(width, bytes.fold(ethnum::U256::ZERO, |bits, &byte| bits << 8 | u128::from(byte))).into())
            }
            (op, _) => self.values.get(&value).copied().with_context(|| format!("{op:?} has no value here")),
        }
    }

    fn operands(&self, value: ir::Value) -> Result<Vec<Value>> {
        self.body.values.operands(value).iter().map(|&operand| self.value(operand)).collect()
    }

    fn instruction(&mut self, value: ir::Value, block: Block, reached: Term) -> Result<()> {
        let (inst, named) = (self.body.values[value], self.body.values.operands(value));
        let result = match inst.op {
            ir::Op::Alloca { .. } => return Ok(()),
            ir::Op::Load(_) => self.value(named[0])?,
            ir::Op::Store(_) => {
                let held = merged(self.values.get(&named[0]).copied(), reached, self.value(named[1])?);
                self.values.extend(held.map(|held| (named[0], held)));
                return Ok(());
            }
            ir::Op::Branch(_) => {
                let condition = self.operands(value)?.first().copied().unwrap_or(truth(true).into());
                self.machine.undefined = self.machine.undefined | condition.poison;
                for (&to, taken) in self.body.successors(block).iter().zip([condition.bits, !condition.bits]) {
                    ensure!(to > block, "an edge leads back");
                    self.edges.push((block, to, reached & taken));
                }
                return Ok(());
            }
            ir::Op::Phi(_) => {
                let mut result = None;
                for (from, entry) in self.body.incoming(value) {
                    for edge in self.edges.iter().filter(|edge| (edge.0, edge.1) == (from, block)) {
                        result = merged(result, edge.2, self.value(entry)?);
                    }
                }
                result.context("a phi has no entry")?
            }
            ir::Op::ExtractValue(path) => {
                let Value { bits, poison, .. } = self.value(named[0])?;
                let is_flag = self.body.values.indices[path.range()] == [1];
                Value::new(if is_flag { bits.bit(bits.width() - 1) } else { bits.resize(bits.width() - 1) }, poison)
            }
            _ => self.compute(inst, &self.operands(value)?)?,
        };
        self.values.insert(value, result);
        Ok(())
    }

    fn compute(&mut self, inst: ir::Inst, operands: &[Value]) -> Result<Value> {
        use Intrinsic::*;
        let (a, from) = (operands[0].bits, Type::int(operands[0].bits.width()));
        let (to, flags) = (inst.ty.int_bits().map_or(from, Type::int), word(inst.flags.bits().into()));
        let intrinsic = match (inst.op, operation(inst.op)) {
            (_, Some(op @ (Op::Abs | Op::Ctlz | Op::Cttz))) => {
                let result = self.machine.apply(op, flags, from, to, &operands[..1])?;
                let is_barred = if op == Op::Abs { result.bits.is_negative() } else { a.is(0) };
                return Ok(Value::new(result.bits, result.poison | (operands[1].bits & is_barred)));
            }
            (_, Some(op)) => return self.machine.apply(op, flags, from, to, operands),
            (ir::Op::Intrinsic(FShl), _) => return self.machine.apply(Op::FShl, flags, from, to, operands),
            (ir::Op::Intrinsic(FShr), _) => return self.machine.apply(Op::FShr, flags, from, to, operands),
            (ir::Op::Intrinsic(intrinsic), _) if operands.len() == 2 => intrinsic,
            (op, _) => bail!("the prover has no meaning for {op:?}"),
        };
        let signed = matches!(
            intrinsic,
            SAddWithOverflow | SSubWithOverflow | SMulWithOverflow | SAddSat | SSubSat | SShlSat | SCmp
        );
        let (b, mut poison, width) = (operands[1].bits, operands[0].poison | operands[1].poison, from.room);
        let is_long = matches!(intrinsic, SMulWithOverflow | UMulWithOverflow | SShlSat | UShlSat);
        let [x, y] = [a, b].map(|bits| bits.extend(if is_long { 2 * width } else { width + 2 }, signed));
        let exact = match intrinsic {
            SAddWithOverflow | UAddWithOverflow | SAddSat | UAddSat => x + y,
            SSubWithOverflow | USubWithOverflow | SSubSat | USubSat => x - y,
            SMulWithOverflow | UMulWithOverflow => x * y,
            SShlSat | UShlSat => {
                poison = poison | number(width, width).ule(b);
                x << b.resize(2 * width)
            }
            SCmp | UCmp => return Ok(Value::new(y.slt(x).resize(to.room) - x.slt(y).resize(to.room), poison)),
            _ => bail!("the prover has no meaning for {intrinsic:?}"),
        };
        let wrapped = exact.resize(width);
        let overflows = !wrapped.extend(exact.width(), signed).equals(exact);
        let greatest = a.like(-1) >> a.like(signed.into());
        let saturated = overflows.select(exact.is_negative().select(!greatest, greatest), wrapped);
        Ok(Value::new(if inst.ty.is_aggregate() { overflows.above(wrapped) } else { saturated }, poison))
    }
}

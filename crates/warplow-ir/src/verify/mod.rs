//! The verifier. Everything after it may rely on what it checks: the types of operands, the shape of blocks, that phis
//! match their predecessors, and that in reachable code definitions dominate their uses.
//!
//! It trusts what readers establish by construction: that indices are in range, that constants fit their types, and
//! that a returned value has the function's result type.

mod attributes;
mod intrinsics;
mod typing;

use crate::{Block, Body, Convention, DomTree, Error, GlobalKind, Kind, Module, Op, Result, Type, Value, Values};
use cranelift_entity::EntityRef;

/// Checks one function. A [`Verifier`] does the same without allocating each time.
pub fn verify(module: &Module, body: &Body) -> Result<()> {
    Verifier::default().verify(module, body)
}

/// Checks everything but the function bodies.
pub fn verify_module(module: &Module) -> Result<()> {
    let constants = &module.constants;
    constants.insts.keys().try_for_each(|value| typing::check_constant(module, constants, value))?;
    for global in module.globals.values() {
        let fault = match &global.kind {
            GlobalKind::Variable(variable) if variable.thread_local => Some("is thread-local, which is not supported"),
            GlobalKind::Variable(variable) => {
                (variable.initializer.is_some() && !module.types.is_sized(variable.ty)).then_some("has no size")
            }
            GlobalKind::Function(function) => match module.types.signature(function.signature) {
                Some((result, params, variadic)) => {
                    let mut attributed = params.iter().zip(&function.params);
                    if !typing::is_signature(module, result, params) {
                        Some("has a parameter or result of a type that cannot be passed")
                    } else if attributed.any(|(&ty, attrs)| !typing::attributes_suit(ty, attrs)) {
                        Some("has a parameter whose attributes do not suit its type")
                    } else if function.convention == Convention::Kernel && (result != Type::VOID || variadic) {
                        Some("is a kernel, so it can neither return a value nor be variadic")
                    } else {
                        None
                    }
                }
                None => Some("has no signature"),
            },
            GlobalKind::Alias(_) => None,
        };
        if let Some(fault) = fault.map(str::to_owned).or_else(|| attributes::fault(global.as_function()?)) {
            return Err(Error::at(global.pos, format!("`@{}` {fault}", global.display_name())));
        }
    }
    check_aliases(module)
}

/// Each alias must lead, through other aliases and constant expressions, to something that is not one.
fn check_aliases(module: &Module) -> Result<()> {
    let mut reached_from = vec![None; module.globals.len()];
    for (start, alias) in module.globals.iter() {
        let mut id = start;
        while let (GlobalKind::Alias(target), None) = (&module.globals[id].kind, reached_from[id.index()]) {
            reached_from[id.index()] = Some(start);
            let bases =
                std::iter::successors(Some(*target), |&value| module.constants.operands(value).first().copied());
            match bases.last().map(|base| module.constants[base].op) {
                Some(Op::Global(next)) if reached_from[next.index()] != Some(start) => id = next,
                _ => return Err(Error::at(alias.pos, format!("the alias `@{}` leads nowhere", alias.display_name()))),
            }
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct Position {
    block: Block,
    /// One more than the index into the code; zero for arguments and constants.
    order: u32,
}

/// The order of a value that has been removed, which comes before no use.
const NEVER: u32 = u32::MAX;

#[derive(Default)]
pub struct Verifier {
    /// Of the last body that was verified.
    pub dominators: DomTree,
    places: Vec<Position>,
    expressions: Vec<Value>,
    incoming: Vec<(Block, Value)>,
}

impl Verifier {
    pub fn verify(&mut self, module: &Module, body: &Body) -> Result<()> {
        self.place_instructions(body)?;
        self.dominators.compute(body);
        if let Some(&from) = self.dominators.cfg().predecessors(Body::ENTRY).first() {
            return fault(&body.values, body.terminator(from), "the entry block cannot be branched to");
        }
        for (index, (inst, place)) in body.values.insts.values().zip(&mut self.places).enumerate() {
            match inst.op {
                _ if place.order != 0 => {}
                Op::Removed => place.order = NEVER,
                _ if inst.operands.len != 0 => self.expressions.push(Value::new(index)),
                _ => {}
            }
        }
        self.expressions.iter().try_for_each(|&value| self.check_constant_expression(module, body, value))?;
        for block in body.blocks.keys() {
            let phis =
                body.insts(block).iter().take_while(|&&value| matches!(body.values[value].op, Op::Phi(_))).count();
            if phis != 0 {
                self.check_phis(body, block, &body.insts(block)[..phis])?;
            }
            self.check_block(module, body, block, phis)?;
        }
        Ok(())
    }

    fn place_instructions(&mut self, body: &Body) -> Result<()> {
        self.expressions.clear();
        crate::clear_for(&mut self.places, body.values.insts.len());
        self.places.resize(body.values.insts.len(), Position { block: Body::ENTRY, order: 0 });
        if body.blocks.is_empty() || body.blocks.values().any(|span| span.len == 0) {
            return Err(Error::at(crate::Pos::UNKNOWN, "a function needs a block, and each block a terminator"));
        }
        for (block, span) in body.blocks.iter() {
            for (&value, order) in body.insts(block).iter().zip(span.start + 1..) {
                if std::mem::replace(&mut self.places[value.index()], Position { block, order }).order != 0 {
                    return fault(&body.values, value, "this instruction stands in two places");
                }
            }
        }
        Ok(())
    }

    fn check_constant_expression(&self, module: &Module, body: &Body, value: Value) -> Result<()> {
        let is_constant = |operand: &Value| {
            self.places[operand.index()].order == 0 && !matches!(body.values[*operand].op, Op::Arg(_))
        };
        if !body.values.operands(value).iter().all(is_constant) {
            return fault(&body.values, value, "a constant expression has an operand that is not constant");
        }
        typing::check_constant(module, &body.values, value)
    }

    #[inline(never)]
    fn check_block(&self, module: &Module, body: &Body, block: Block, phis: usize) -> Result<()> {
        let (values, insts, start) = (&body.values, body.insts(block), body.blocks[block].start);
        let reachable = self.dominators.cfg().is_reachable(block);
        for (index, &value) in insts.iter().enumerate() {
            let (inst, operands) = (&values[value], values.operands(value));
            if inst.op.is_terminator() != (index + 1 == insts.len()) {
                return fault(values, value, "a block must have one terminator, at its end");
            }
            typing::check(module, values, Some(body), value, inst, operands)?;
            if matches!(inst.op, Op::Phi(_)) {
                if index < phis {
                    continue;
                }
                return fault(values, value, "a phi must come before the other instructions of its block");
            }
            let here = Position { block, order: start + index as u32 + 1 };
            if !operands.iter().all(|&operand| self.is_available(operand, here)) && reachable {
                return fault(values, value, "an operand is not defined on every path that leads here");
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_available(&self, value: Value, user: Position) -> bool {
        match self.places[value.index()] {
            Position { block, order } if block == user.block => order < user.order,
            Position { block: Body::ENTRY, order } => order != NEVER,
            Position { block, .. } => self.dominators.dominates(block, user.block),
        }
    }

    fn check_phis(&mut self, body: &Body, block: Block, phis: &[Value]) -> Result<()> {
        let (values, cfg) = (&body.values, self.dominators.cfg());
        let predecessors = cfg.predecessors(block);
        let has_repeats = predecessors.windows(2).any(|pair| pair[0] == pair[1]);
        let mut last_checked = predecessors;
        for &phi in phis {
            let Op::Phi(blocks) = values[phi].op else { continue };
            let blocks = &body.block_refs[blocks.range()];
            if has_repeats || blocks != last_checked {
                self.incoming.clear();
                self.incoming.extend(body.incoming(phi));
                self.incoming.sort_unstable();
                if !self.incoming.iter().map(|entry| &entry.0).eq(predecessors) {
                    return fault(values, phi, "a phi needs one entry for each edge into its block, and no others");
                }
                let differ = |a: Value, b: Value| a != b && !self.may_be_equal_constants(values, a, b);
                if self.incoming.windows(2).any(|pair| pair[0].0 == pair[1].0 && differ(pair[0].1, pair[1].1)) {
                    return fault(values, phi, "this phi has two values for one predecessor");
                }
                last_checked = blocks;
            }
            for (from, value) in body.incoming(phi) {
                if !self.is_available(value, Position { block: from, order: NEVER }) && cfg.is_reachable(from) {
                    return fault(values, phi, "a value of this phi is not defined on every path to its predecessor");
                }
            }
        }
        Ok(())
    }

    fn may_be_equal_constants(&self, values: &Values, a: Value, b: Value) -> bool {
        let same_op =
            values[a].op == values[b].op || matches!((values[a].op, values[b].op), (Op::Bytes(_), Op::Bytes(_)));
        same_op && self.places[a.index()].order == 0 && self.places[b.index()].order == 0
    }
}

#[cold]
fn fault(values: &Values, value: Value, message: &str) -> Result<()> {
    Err(Error::at(values[value].pos, message))
}

fn is_int(ty: Type) -> bool {
    ty.kind() == Kind::Int
}

fn is_scalar_int(ty: Type) -> bool {
    is_int(ty) && !ty.is_vector()
}

fn is_scalar_pointer(ty: Type) -> bool {
    ty.kind() == Kind::Ptr && !ty.is_vector()
}

/// The type of a comparison of two values of type `ty`.
fn mask_for(ty: Type) -> Type {
    Type::I1.with_lanes(ty.lanes())
}

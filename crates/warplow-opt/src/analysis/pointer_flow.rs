//! Carries a fact about pointers forward through address arithmetic, casts, selects and phis.

use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use std::ops::Range;
use warplow_ir::{CastOp, Inst, Kind, Op, Type, Value};

/// A lattice of small height.
pub(crate) trait Fact: Copy + Eq {
    /// Joins with anything to give that thing.
    const UNSEEN: Self;
    /// Joins with anything to give itself.
    const UNKNOWN: Self;

    fn join(self, other: Self) -> Self;

    /// What holds of a `PtrAdd` if this holds of its base.
    fn after_step(self, _f: &Editor, _step: Value) -> Self {
        self
    }
}

pub(crate) fn is_pointer(ty: Type) -> bool {
    ty.kind() == Kind::Ptr && !ty.is_vector()
}

/// False for arithmetic, which is most of any function.
#[inline(always)]
pub(crate) fn may_take_pointers(inst: &Inst) -> bool {
    match inst.op {
        Op::Binary(_) | Op::FNeg | Op::FCmp(_) | Op::Branch(_) | Op::ExtractElement | Op::ExtractValue(_) => false,
        Op::Cast(op) => matches!(op, CastOp::PtrToInt | CastOp::Bitcast | CastOp::AddrSpaceCast),
        Op::Phi(_) | Op::Select | Op::InsertElement => inst.ty.kind() == Kind::Ptr,
        _ => true,
    }
}

/// Which operands an operation's pointer result is made from.
pub(crate) fn pointer_operands(f: &Editor, value: Value) -> Range<usize> {
    match f[value].op {
        Op::PtrAdd { .. } | Op::Cast(CastOp::AddrSpaceCast) => 0..1,
        Op::Select => 1..3,
        Op::Phi(_) => 0..f.operand_count(value),
        _ => 0..0,
    }
}

pub(crate) struct PointerFlow<F> {
    facts: Vec<F>,
    derived: Vec<Value>,
}

impl<F> Default for PointerFlow<F> {
    fn default() -> Self {
        Self { facts: Vec::new(), derived: Vec::new() }
    }
}

impl<F: Fact> PointerFlow<F> {
    /// Enough for any real nest of loops. Past it, nothing is known of phis.
    const MAX_SWEEPS: u32 = 10;

    /// `source` gives the fact for a pointer, or nothing if it follows from the pointer's operands.
    pub fn solve(&mut self, f: &Editor, source: impl Fn(Value) -> Option<F>) {
        reset(&mut self.facts, f.value_count(), F::UNSEEN);
        self.derived.clear();
        // Readers and passes make a constant's operands before the constant.
        let pointers = f.body.values.insts.values().enumerate().filter(|(_, inst)| is_pointer(inst.ty));
        for value in pointers.map(|(index, _)| Value::new(index)) {
            match source(value) {
                Some(fact) => self.facts[value.index()] = fact,
                None if f.is_instruction(value) => self.derived.push(value),
                None => self.facts[value.index()] = self.derive(f, value),
            }
        }
        self.derived.sort_by_key(|&value| f.before(value).index);
        let has_phis = self.derived.iter().any(|&value| matches!(f[value].op, Op::Phi(_)));
        for sweep in 0.. {
            let mut changed = false;
            for &value in &self.derived {
                let give_up = sweep >= Self::MAX_SWEEPS && matches!(f[value].op, Op::Phi(_));
                let fact = if give_up { F::UNKNOWN } else { self.derive(f, value) };
                changed |= std::mem::replace(&mut self.facts[value.index()], fact) != fact;
            }
            if !changed || !has_phis {
                break;
            }
        }
    }

    fn derive(&self, f: &Editor, value: Value) -> F {
        let operands = f.body.values.operands(value)[pointer_operands(f, value)].iter();
        let fact = operands.map(|operand| self.facts[operand.index()]).reduce(F::join).unwrap_or(F::UNKNOWN);
        if matches!(f[value].op, Op::PtrAdd { .. }) { fact.after_step(f, value) } else { fact }
    }

    /// Nothing is known of values that were made since [`Self::solve`].
    pub fn fact(&self, pointer: Value) -> F {
        self.facts.get(pointer.index()).copied().unwrap_or(F::UNKNOWN)
    }
}

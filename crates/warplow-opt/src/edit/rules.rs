//! Runs the algebraic rules of `warplow-rules` on an instruction.

use crate::analysis::evaluate::{keeps_subnormal_operands, word_bits};
use crate::analysis::known;
use crate::edit::editor::Editor;
use warplow_ir::{self as ir, Flags, Kind, Type, Value};
use warplow_rules::{Host, Known, Op, Range, Types, Vt, instruction, low, operation};

/// One of the functions of [`warplow_rules::stage`].
pub(crate) trait Stage<H>: Fn(&mut H, Op, Type, &[Value], Flags) -> Option<Value> {}

impl<H, F: Fn(&mut H, Op, Type, &[Value], Flags) -> Option<Value>> Stage<H> for F {}

/// An instruction, and what is known of the ranges around it.
pub(crate) struct Site<'s, 'a, R> {
    f: &'s mut Editor<'a>,
    root: Value,
    range_of: R,
    /// The instruction that the rule has made last. It stands in no block yet, in case it is the result.
    made: Option<Value>,
}

/// The value that should replace an instruction, which is the instruction itself if it has been rewritten.
#[inline(always)]
pub(crate) fn apply<'s, 'a, R: Fn(&Editor, Value) -> Option<Range>>(
    f: &'s mut Editor<'a>,
    root: Value,
    range_of: R,
    stage: impl Stage<Site<'s, 'a, R>>,
) -> Option<Value> {
    let (op, ty, flags) = (operation(f[root].op)?, f[root].ty, f[root].flags);
    let (operands, count) = match *f.body.values.operands(root) {
        [a] => ([f.resolve(a); 3], 1),
        [a, b] => ([f.resolve(a), f.resolve(b), b], 2),
        [a, b, c] => ([f.resolve(a), f.resolve(b), f.resolve(c)], 3),
        _ => return None,
    };
    let mut site = Site { f, root, range_of, made: None };
    let result = stage(&mut site, op, ty, &operands[..count], flags)?;
    if site.made != Some(result) {
        return Some(result);
    }
    let (new, old) = (site.f[result], &mut site.f.body.values[root]);
    (old.op, old.operands, old.flags) = (new.op, new.operands, new.flags);
    site.f.remove(result);
    Some(root)
}

/// Whether a value is sure not to be poison, and so may take the place of `undef`.
pub(crate) fn is_defined(f: &Editor, value: Value) -> bool {
    use ir::Op::*;
    matches!(f[value].op, Bits(_) | Bytes(_) | Zero | Undef | Global(_) | Freeze | Alloca { .. })
}

impl<R: Fn(&Editor, Value) -> Option<Range>> Host for Site<'_, '_, R> {
    type Value = Value;
    type Type = Type;

    #[inline]
    fn op(&self, value: Value) -> Op {
        operation(self.f[value].op).unwrap_or(Op::Param)
    }

    #[inline]
    fn operand(&self, value: Value, index: usize) -> Value {
        self.f.operand(value, index)
    }

    #[inline]
    fn bits(&self, constant: Value) -> u64 {
        self.f.body.values.as_bits(constant).unwrap_or(0)
    }

    #[inline]
    fn flags(&self, value: Value) -> Flags {
        self.f[value].flags
    }

    #[inline]
    fn is_same(&self, a: Value, b: Value) -> bool {
        self.f.is_same(a, b)
    }

    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.f[value].ty
    }

    fn type_for(&self, vt: Vt) -> Type {
        match vt {
            Vt::F16 => Type::HALF,
            Vt::BF16 => Type::BFLOAT,
            Vt::F32 => Type::FLOAT,
            Vt::F64 => Type::DOUBLE,
            _ => Type::int(vt.bits()),
        }
    }

    fn kind(&self, ty: Type) -> Types {
        match (word_bits(ty), ty.kind()) {
            (Some(bits), _) if Vt::int(bits).bits() == bits => Types::of(Vt::int(bits)),
            (Some(_), _) => Types::ODD,
            (_, Kind::Half | Kind::BFloat | Kind::Float | Kind::Double) if ty.is_vector() => Types::of(Vt::V2F32),
            (_, Kind::Half) => Types::of(Vt::F16),
            (_, Kind::BFloat) => Types::of(Vt::BF16),
            (_, Kind::Float) => Types::of(Vt::F32),
            (_, Kind::Double) => Types::of(Vt::F64),
            (_, Kind::Ptr) if !ty.is_vector() && self.width(ty) <= 64 => Types::POINTER,
            _ => Types::OTHER,
        }
    }

    #[inline]
    fn width(&self, ty: Type) -> u64 {
        ty.int_bits().unwrap_or_else(|| self.f.types.scalar_bits(ty)).into()
    }

    fn keeps_subnormals(&self, ty: Type) -> bool {
        keeps_subnormal_operands(self.f.function, ty)
    }

    fn known(&self, value: Value) -> Known {
        let possible = (self.range_of)(self.f, value).and_then(Range::possible_bits);
        let zeros = possible.map_or(0, |possible| !possible as u64 & low(self.width(self.f[value].ty)));
        let known = known::of(self.f, value);
        Known { zeros: known.zeros | zeros & !known.ones, ..known }
    }

    fn range(&self, value: Value) -> (i64, i64) {
        (self.range_of)(self.f, value).map_or((i64::MIN, i64::MAX), |range| (range.0 as i64, range.1 as i64))
    }

    fn is_defined(&self, value: Value) -> bool {
        is_defined(self.f, value)
    }

    fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.f.bits(ty, bits & low(self.width(ty)))
    }

    fn undef(&mut self, ty: Type) -> Value {
        self.f.undef(ty)
    }

    #[inline(never)]
    fn make(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Value {
        let Some(op) = instruction(op) else { return self.root };
        self.made.inspect(|&part| self.f.place(part, self.f.before(self.root)));
        self.f.locate_at(self.root);
        *self.made.insert(self.f.unplaced(op, ty, operands, flags))
    }
}

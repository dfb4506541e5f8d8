//! A short cut for the instructions that make up most of any module: one word in, one word out.
//!
//! It makes the nodes that the general code would, without cutting values into lanes and parts.

use super::FunctionTranslator;
use crate::{Node, Op, Vt};
use warplow_ir::{self as ir, BinaryOp, CastOp, Flags, Inst, Kind, Type, Value};

impl FunctionTranslator<'_, '_> {
    /// The register of a type that fills exactly one.
    #[inline(always)]
    fn word_type(&self, ty: Type) -> Option<Vt> {
        match ty {
            Type::I32 => Some(Vt::I32),
            Type::I64 => Some(Vt::I64),
            Type::FLOAT => Some(Vt::F32),
            Type::DOUBLE => Some(Vt::F64),
            _ if ty.kind() != Kind::Ptr || ty.is_vector() => None,
            _ => match self.b.module.types.scalar_bits(ty) {
                32 => Some(Vt::I32),
                64 => Some(Vt::I64),
                _ => None,
            },
        }
    }

    pub(super) fn word_constant(&mut self, inst: &Inst) -> Option<Node> {
        let ir::Op::Bits(bits) = inst.op else { return None };
        Some(self.b.constant(self.word_type(inst.ty)?, bits))
    }

    #[inline(always)]
    pub(super) fn single_word(&mut self, inst: &Inst, operands: &[Value]) -> Option<Node> {
        let vt = self.word_type(inst.ty)?;
        Some(match (inst.op, operands) {
            (ir::Op::Binary(op), &[x, y]) => {
                let (op, flags) = match op {
                    BinaryOp::Add => (Op::Add, Flags::empty()),
                    BinaryOp::Sub => (Op::Sub, Flags::empty()),
                    BinaryOp::Mul => (Op::Mul, Flags::empty()),
                    BinaryOp::Xor => (Op::Xor, Flags::empty()),
                    BinaryOp::Shl if vt == Vt::I32 => (Op::Shl, Flags::empty()),
                    BinaryOp::LShr if vt == Vt::I32 => (Op::LShr, Flags::empty()),
                    BinaryOp::And => (Op::And, Flags::empty()),
                    BinaryOp::Or => (Op::Or, Flags::empty()),
                    BinaryOp::FAdd => (Op::FAdd, inst.flags),
                    BinaryOp::FSub => (Op::FSub, inst.flags),
                    BinaryOp::FMul => (Op::FMul, inst.flags),
                    _ => return None,
                };
                let nodes = [self.node(x), self.node(y)];
                self.b.make(op, vt, &nodes, flags)
            }
            (ir::Op::Select, &[condition, x, y]) => {
                let nodes = [self.node(condition), self.node(x), self.node(y)];
                self.b.make(Op::Select, vt, &nodes, Flags::empty())
            }
            (ir::Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)), &[x]) if self.ty(x) == Type::I32 => {
                let node = self.node(x);
                self.b.make(if op == CastOp::ZExt { Op::ZExt } else { Op::SExt }, vt, &[node], Flags::empty())
            }
            (ir::Op::PtrAdd { scale }, &[base, index]) if matches!(self.ty(index), Type::I32 | Type::I64) => {
                let (base, index) = (self.node(base), self.node(index));
                self.b.scaled_sum(base, index, scale)
            }
            _ => return None,
        })
    }
}

impl crate::Builder<'_> {
    /// `base + index * scale`. It keeps constants outermost, where an addressing mode can take them.
    pub(super) fn scaled_sum(&mut self, base: Node, index: Node, scale: u64) -> Node {
        let vt = self.vt(base);
        let index = self.resize_node(index, vt, crate::Extension::Sign);
        let offset = if scale == 1 { index } else { build!(self, Mul index scale) };
        match self.dag.matches_with_constant(base, Op::Add) {
            Some((inner, constant)) if self.settings.level > 0 => build!(self, Add (Add inner offset) constant),
            _ => self.make(Op::Add, vt, &[base, offset], Flags::empty()),
        }
    }
}

//! Arithmetic, comparisons, casts and selects, lane by lane.

use super::FunctionTranslator;
use crate::parts::{is_fat, is_packed};
use crate::{Builder, Extension, Node, Nodes, Op, Scalar, Vt};
use smallvec::{SmallVec, smallvec};
use warplow_ir::{
    self as ir, BinaryOp, CastOp, Flags, FloatCondition, Inst, IntCondition, Kind, ParamFlags, Type, Value,
};

impl<'a> FunctionTranslator<'_, 'a> {
    /// The parts of a result of type `ty`, from the same lane of each operand.
    #[inline]
    pub(super) fn map_lanes<const N: usize>(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut lane: impl FnMut(&mut Builder<'a>, &[Scalar; N]) -> Scalar,
    ) -> Nodes {
        self.map_lanes_by(ty, operands, &mut lane)
    }

    /// One copy serves all callers, where one for each would take 100 kB.
    #[inline(never)]
    fn map_lanes_by<const N: usize>(
        &mut self,
        ty: Type,
        operands: &[Value],
        lane: &mut dyn FnMut(&mut Builder<'a>, &[Scalar; N]) -> Scalar,
    ) -> Nodes {
        let inputs: [_; N] = std::array::from_fn(|index| (self.ty(operands[index]), self.span(operands[index])));
        let pool = &self.tables.pool;
        self.b.build_lanes(ty, |b, index| {
            let lanes = inputs.map(|(ty, span)| b.lane(ty, &pool[span.range()], index));
            lane(b, &lanes)
        })
    }

    /// An operation on whole parts, of operands that all have the same.
    fn map_parts(&mut self, operands: &[Value], mut part: impl FnMut(&mut Builder<'a>, &[Node]) -> Node) -> Nodes {
        let spans: SmallVec<[_; 3]> = operands.iter().map(|&operand| self.span(operand)).collect();
        let parts = (0..spans[0].len).map(|index| {
            let nodes: Nodes = spans.iter().map(|span| self.tables.pool[(span.start + index) as usize]).collect();
            part(self.b, &nodes)
        });
        parts.collect()
    }

    /// An operation on pairs of 16-bit lanes, if the type has pairs and the target has the instruction.
    fn map_pairs(&mut self, op: Op, ty: Type, operands: &[Value], flags: Flags) -> Option<Nodes> {
        let vt = match ty.kind() {
            _ if ty.lanes() < 2 => return None,
            Kind::Half => Vt::V2F16,
            Kind::BFloat => Vt::V2BF16,
            _ if ty.int_bits() == Some(16) => Vt::V2I16,
            _ => return None,
        };
        self.b.is_legal(op, vt, vt).then(|| {
            self.map_parts(operands, |b, words| {
                let pairs: Nodes = words.iter().map(|&word| build!(b, Bitcast: vt word)).collect();
                build!(b, Bitcast: {Vt::I32} {b.make(op, vt, &pairs, flags)})
            })
        })
    }

    pub(super) fn binary(&mut self, op: BinaryOp, inst: &Inst, operands: &[Value]) -> Nodes {
        let op = match op {
            BinaryOp::Add => Op::Add,
            BinaryOp::Sub => Op::Sub,
            BinaryOp::Mul => Op::Mul,
            BinaryOp::UDiv => Op::UDiv,
            BinaryOp::SDiv => Op::SDiv,
            BinaryOp::URem => Op::URem,
            BinaryOp::SRem => Op::SRem,
            BinaryOp::Shl => Op::Shl,
            BinaryOp::LShr => Op::LShr,
            BinaryOp::AShr => Op::AShr,
            BinaryOp::And => Op::And,
            BinaryOp::Or => Op::Or,
            BinaryOp::Xor => Op::Xor,
            BinaryOp::FAdd => Op::FAdd,
            BinaryOp::FSub => Op::FSub,
            BinaryOp::FMul => Op::FMul,
            BinaryOp::FDiv => Op::FDiv,
            BinaryOp::FRem => Op::FRem,
        };
        if op.is_float() { self.float_lanes(op, inst, operands) } else { self.int_lanes(op, inst, operands) }
    }

    pub(super) fn int_lanes(&mut self, op: Op, inst: &Inst, operands: &[Value]) -> Nodes {
        let ty = inst.ty;
        if ty == Type::I32 || (ty == Type::I64 && !matches!(op, Op::Shl | Op::LShr | Op::AShr)) {
            let nodes = [self.node(operands[0]), self.node(operands[1])];
            return smallvec![self.b.make(op, self.b.vt(nodes[0]), &nodes, Flags::empty())];
        }
        if matches!(op, Op::And | Op::Or | Op::Xor) {
            return self.map_parts(operands, |b, parts| build!(b, {op} {parts[0]} {parts[1]}));
        }
        let pairs = self.map_pairs(op, ty, operands, Flags::empty());
        pairs.unwrap_or_else(|| self.map_lanes(ty, operands, |b, [x, y]| b.int_binary(op, x, y)))
    }

    /// An operation whose operands and result have one floating-point type.
    pub(super) fn float_lanes(&mut self, op: Op, inst: &Inst, operands: &[Value]) -> Nodes {
        let (ty, flags) = (inst.ty, inst.flags);
        if ty.lanes() > 1 && ty.kind() == Kind::Float && self.b.is_legal(op, Vt::V2F32, Vt::V2F32) {
            return self.float_pairs(op, ty, operands, flags);
        }
        if !is_packed(&self.b.module.types, ty) && ty.kind() != Kind::Fp128 {
            return self.map_parts(operands, |b, nodes| b.make(op, b.vt(nodes[0]), nodes, flags));
        }
        self.map_pairs(op, ty, operands, flags).unwrap_or_else(|| {
            let inputs: SmallVec<[Nodes; 3]> = operands.iter().map(|&operand| self.parts(operand)).collect();
            self.b.build_lanes(ty, |b, index| {
                let lanes: SmallVec<[Scalar; 3]> = inputs.iter().map(|input| b.lane(ty, input, index)).collect();
                b.float_operation(op, &lanes, flags)
            })
        })
    }

    pub(super) fn int_comparison(&mut self, condition: IntCondition, ty: Type, operands: &[Value]) -> Nodes {
        let op = match condition {
            IntCondition::Eq => Op::Eq,
            IntCondition::Ne => Op::Ne,
            IntCondition::Ugt => Op::Ugt,
            IntCondition::Uge => Op::Uge,
            IntCondition::Ult => Op::Ult,
            IntCondition::Ule => Op::Ule,
            IntCondition::Sgt => Op::Sgt,
            IntCondition::Sge => Op::Sge,
            IntCondition::Slt => Op::Slt,
            IntCondition::Sle => Op::Sle,
        };
        if matches!(self.ty(operands[0]), Type::I32 | Type::I64) {
            let nodes = [self.node(operands[0]), self.node(operands[1])];
            return smallvec![self.b.make(op, Vt::I1, &nodes, Flags::empty())];
        }
        if is_fat(&self.b.module.types, self.ty(operands[0])) {
            return self.compare_fat_pointers(op, ty, operands);
        }
        self.map_lanes(ty, operands, |b, [x, y]| Scalar::new(b.int_compare(op, x, y), 1))
    }

    pub(super) fn float_comparison(&mut self, condition: FloatCondition, inst: &Inst, operands: &[Value]) -> Nodes {
        self.map_lanes(inst.ty, operands, |b, lanes: &[_; 2]| match condition {
            FloatCondition::False | FloatCondition::True => {
                Scalar::new(b.constant(Vt::I1, (condition == FloatCondition::True).into()), 1)
            }
            // The fourteen others are in the same order in both enums.
            _ => b.float_operation(Op::ALL[Op::FOeq as usize + condition as usize - 1], lanes, inst.flags),
        })
    }

    pub(super) fn select(&mut self, ty: Type, operands: &[Value]) -> Nodes {
        if self.ty(operands[0]).is_vector() {
            return self.map_lanes(ty, operands, |b, [condition, x, y]| {
                let words = x.words.iter().zip(&y.words).map(|(&x, &y)| build!(b, Select {condition.low()} x y));
                Scalar { words: words.collect(), bits: x.bits }
            });
        }
        let condition = self.node(operands[0]);
        self.map_parts(&operands[1..], |b, parts| build!(b, Select condition {parts[0]} {parts[1]}))
    }

    pub(super) fn cast(&mut self, op: CastOp, inst: &Inst, operand: Value) -> Nodes {
        let (from, to) = (self.ty(operand), inst.ty);
        if op == CastOp::Bitcast {
            let nodes = self.parts(operand);
            return self.b.bitcast(&nodes, from, to);
        }
        if [from, to].into_iter().any(|ty| is_fat(&self.b.module.types, ty)) {
            return self.cast_fat_pointer(op, to, operand);
        }
        let is_to_parameter = op == CastOp::AddrSpaceCast && to.address_space() == self.b.target.parameter_space();
        if is_to_parameter && self.is_in_copy(operand) {
            self.b.fail("only a kernel's argument has an address in the parameter space, and this is on the stack");
        }
        let bits = self.b.module.types.scalar_bits(to);
        self.map_lanes(to, &[operand], |b, [x]| match op {
            CastOp::SExt => b.resize(x, bits, Extension::Sign),
            CastOp::FpToSi | CastOp::FpToUi => b.float_to_int(x, op == CastOp::FpToSi, bits),
            CastOp::SiToFp | CastOp::UiToFp => b.int_to_float(x, op == CastOp::SiToFp, to.scalar()),
            CastOp::FpExt | CastOp::FpTrunc => b.convert_float(x, to.scalar()),
            CastOp::AddrSpaceCast => {
                let [from, to] = [from, to].map(|ty| ty.address_space().unwrap_or(0));
                Scalar::new(b.cast_address(x.low(), from, to), bits)
            }
            _ => b.resize(x, bits, Extension::Zero),
        })
    }

    /// Whether a flat pointer may be seen to point to an alloca, or to the copy that a `byval` argument is given.
    fn is_in_copy(&self, pointer: Value) -> bool {
        const MOST_VISITED: usize = 64;
        let (values, mut work) = (&self.body.values, vec![pointer]);
        for next in 0..MOST_VISITED {
            let Some(&value) = work.get(next) else { break };
            match values[value].op {
                ir::Op::Alloca { .. } => return true,
                ir::Op::Arg(index) if self.ty(value) == self.ty(pointer) => {
                    let attrs = self.b.own_function().params[index as usize];
                    if attrs.by_value().is_some() && !attrs.flags.contains(ParamFlags::GRID_CONSTANT) {
                        return true;
                    }
                }
                ir::Op::PtrAdd { .. } | ir::Op::Cast(CastOp::AddrSpaceCast) => work.push(values.operands(value)[0]),
                ir::Op::Select => work.extend(&values.operands(value)[1..]),
                ir::Op::Phi(_) => work.extend(values.operands(value).iter().take(MOST_VISITED)),
                _ => {}
            }
        }
        false
    }

    pub(super) fn pointer_sum(&mut self, ty: Type, operands: &[Value], scale: u64) -> Nodes {
        self.map_lanes(ty, operands, |b, [base, index]| {
            let mut sum = base.clone();
            let index = b.resize(index, base.bits.min(64), Extension::Sign).low();
            sum.words[0] = b.scaled_sum(base.low(), index, scale);
            sum
        })
    }
}

//! The target-independent intrinsics.

use super::FunctionTranslator;
use crate::legalize::Checked;
use crate::{Builder, Contraction, Extension, Nodes, Op, Scalar, Vt};
use smallvec::smallvec;
use warplow_ir::{Effects, Flags, Inst, Intrinsic, Reduction, Type, Value};

impl FunctionTranslator<'_, '_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, inst: &Inst, operands: &[Value]) -> Nodes {
        use Intrinsic::*;
        let ty = inst.ty;
        match intrinsic {
            MaskedLoad(align) | MaskedStore(align) | MaskedGather(align) | MaskedScatter(align) => {
                self.masked_access(intrinsic, align, operands)
            }
            MaskedExpandLoad(align) | MaskedCompressStore(align) => self.masked_access(intrinsic, align, operands),
            VaStart | VaCopy => self.start_variadic(operands[0], operands.get(1).copied()),
            StackSave | StackRestore => self.stack_pointer(ty, operands.first().copied()),
            Trap | DebugTrap => {
                self.b.ordered(if intrinsic == Trap { Op::Trap } else { Op::DebugTrap }, Effects::Any, &[], &[], 0);
                Nodes::new()
            }
            ReadCycleCounter => smallvec![self.b.ordered(Op::CycleCounter, Effects::Pinned, &[Vt::I64], &[], 0)],
            ReadSteadyCounter => smallvec![self.b.ordered(Op::SteadyCounter, Effects::Pinned, &[Vt::I64], &[], 0)],
            _ if !self.can_compute(ty, operands) => self.b.undefined(ty),
            Reduce(reduction) => self.reduce(reduction, inst, operands),
            _ if self.ty(operands[0]).is_float() => self.float_intrinsic(intrinsic, inst, operands),
            _ => self.int_intrinsic(intrinsic, inst, operands),
        }
    }

    /// The parts of the two members of a result, where `lane` gives a lane of each.
    fn map_lanes_to_pair<const N: usize>(
        &mut self,
        ty: Type,
        operands: &[Value],
        mut lane: impl FnMut(&mut Builder, &[Scalar; N], u32) -> (Scalar, Scalar),
    ) -> Nodes {
        let types = &self.b.module.types;
        let [first, second] = [0, 1].map(|index| types.member(ty, index).map_or(ty, |member| member.0));
        let mut seconds = Vec::new();
        let mut nodes = self.map_lanes(first, operands, |b, lanes| {
            let (first, other) = lane(b, lanes, types.scalar_bits(second));
            seconds.push(other);
            first
        });
        nodes.extend(self.b.build_lanes(second, |_, index| seconds[index as usize].clone()));
        nodes
    }

    fn int_intrinsic(&mut self, intrinsic: Intrinsic, inst: &Inst, operands: &[Value]) -> Nodes {
        use Intrinsic::*;
        let (ty, bits) = (inst.ty, self.b.module.types.scalar_bits(inst.ty));
        let op = match intrinsic {
            SMax => Op::SMax,
            SMin => Op::SMin,
            UMax => Op::UMax,
            UMin => Op::UMin,
            BitReverse => Op::BitReverse,
            BSwap => Op::BSwap,
            CtPop => Op::CtPop,
            Ctlz => Op::Ctlz,
            Cttz => Op::Cttz,
            FShl => Op::FShl,
            FShr => Op::FShr,
            SAddWithOverflow | UAddWithOverflow | SAddSat | UAddSat => Op::Add,
            SSubWithOverflow | USubWithOverflow | SSubSat | USubSat => Op::Sub,
            SMulWithOverflow | UMulWithOverflow => Op::Mul,
            SShlSat | UShlSat => Op::Shl,
            _ => Op::And,
        };
        let signed =
            matches!(intrinsic, SAddWithOverflow | SSubWithOverflow | SMulWithOverflow | SAddSat | SSubSat | SShlSat);
        let checked = Checked { op, signed };
        match intrinsic {
            SMax | SMin | UMax | UMin => self.int_lanes(op, inst, operands),
            Abs => self.map_lanes(ty, operands, |b, [x]| b.int_abs(x)),
            SCmp | UCmp => self.map_lanes(ty, operands, |b, [x, y]| b.int_order(intrinsic == SCmp, x, y, bits)),
            BitReverse | BSwap => self.map_lanes(ty, operands, |b, [x]| b.int_reverse(op, x)),
            CtPop | Ctlz | Cttz => self.map_lanes(ty, operands, |b, [x]| {
                let count = b.count_bits(op, x);
                b.resize(&Scalar::new(count, 32), bits, Extension::Zero)
            }),
            FShl | FShr => self.map_lanes(ty, operands, |b, [high, low, amount]| b.int_funnel(op, high, low, amount)),
            SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat => {
                self.map_lanes(ty, operands, |b, [x, y]| b.int_saturating(checked, x, y))
            }
            PtrMask => self.map_lanes(ty, operands, |b, [pointer, mask]| {
                // Bits of the pointer above the mask are kept.
                let cleared = b.int_with(Op::Xor, mask, -1);
                let cleared = b.resize(&cleared, bits, Extension::Zero);
                let kept = b.int_with(Op::Xor, &cleared, -1);
                b.int_binary(Op::And, pointer, &kept)
            }),
            _ => self.map_lanes_to_pair(ty, operands, |b, [x, y], _| {
                let (result, overflow) = b.int_checked(checked, x, y);
                (result, Scalar::new(overflow, 1))
            }),
        }
    }

    fn float_intrinsic(&mut self, intrinsic: Intrinsic, inst: &Inst, operands: &[Value]) -> Nodes {
        use Intrinsic::*;
        let (ty, bits) = (inst.ty, self.b.module.types.scalar_bits(inst.ty));
        let op = match intrinsic {
            FAbs => Op::FAbs,
            CopySign => Op::CopySign,
            Canonicalize => Op::Canonicalize,
            Sqrt => Op::Sqrt,
            FMulAdd if self.b.settings.contraction == Contraction::Off => {
                return self.map_lanes(ty, operands, |b, [x, y, z]| {
                    Scalar::new(build!(b, FAdd (FMul {x.low()} {y.low()}) {z.low()}), bits)
                });
            }
            Fma | FMulAdd => Op::Fma,
            MinNum | MinimumNum => Op::MinNum,
            MaxNum | MaximumNum => Op::MaxNum,
            Minimum => Op::Minimum,
            Maximum => Op::Maximum,
            Floor => Op::Floor,
            Ceil => Op::Ceil,
            Trunc => Op::FTrunc,
            RoundEven => Op::RoundEven,
            Round => Op::Round,
            Exp2 => Op::Exp2,
            Log2 => Op::Log2,
            Sin => Op::Sin,
            Cos => Op::Cos,
            Tanh => Op::Tanh,
            Exp | Exp10 | Log | Log10 | Pow => return self.by_base_two(intrinsic, inst, operands),
            LRound | LRint => {
                let op = if intrinsic == LRound { Op::Round } else { Op::RoundEven };
                return self.map_lanes(ty, operands, |b, [x]| {
                    let whole = build!(b, {op} {x.low()});
                    b.float_to_int(whole, true, bits)
                });
            }
            FpToSiSat | FpToUiSat => {
                return self.map_lanes(ty, operands, |b, [x]| {
                    b.float_to_int_saturating(x.low(), intrinsic == FpToSiSat, bits)
                });
            }
            IsFpClass => {
                let classes = self.body.values.as_bits(operands[1]).unwrap_or(0);
                return self.map_lanes(ty, operands, |b, [x]| Scalar::new(b.is_in_classes(x.low(), classes), 1));
            }
            Ldexp => {
                return self.map_lanes(ty, operands, |b, [x, exponent]| Scalar::new(b.ldexp(x.low(), exponent), bits));
            }
            Powi => {
                return self.map_lanes(ty, operands, |b, [x, exponent]| Scalar::new(b.powi(x.low(), exponent), bits));
            }
            _ => {
                return self.map_lanes_to_pair(ty, operands, |b, [x], exponent_bits| {
                    let (fraction, exponent) = b.frexp(x.low());
                    (
                        Scalar::new(fraction, x.bits),
                        b.resize(&Scalar::new(exponent, 32), exponent_bits, Extension::Sign),
                    )
                });
            }
        };
        self.float_lanes(op, inst, operands)
    }

    fn by_base_two(&mut self, intrinsic: Intrinsic, inst: &Inst, operands: &[Value]) -> Nodes {
        use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
        let (ty, flags) = (inst.ty, inst.flags);
        let (op, factor) = match intrinsic {
            Intrinsic::Exp => (Op::Exp2, LOG2_E),
            Intrinsic::Exp10 => (Op::Exp2, LOG2_10),
            Intrinsic::Log => (Op::Log2, LN_2),
            _ => (Op::Log2, LOG10_2),
        };
        if ty.scalar() == Type::DOUBLE || intrinsic == Intrinsic::Pow {
            let (name, ty_name) =
                (format!("{intrinsic:?}").to_lowercase(), self.b.module.types.display(ty).to_string());
            return self.refuse(ty, format!("no instruction computes `llvm.{name}` on `{ty_name}`"));
        }
        self.map_lanes(ty, operands, |b, [x]| {
            let single = build!(b, FpExt: {Vt::F32} {x.low()});
            let result =
                if op == Op::Exp2 { b.exponential(single, factor, flags) } else { b.logarithm(single, factor, flags) };
            Scalar::new(build!(b, FpTrunc: {b.vt(x.low())} result), x.bits)
        })
    }

    fn reduce(&mut self, reduction: Reduction, inst: &Inst, operands: &[Value]) -> Nodes {
        let op = match reduction {
            Reduction::Add => Op::Add,
            Reduction::Mul => Op::Mul,
            Reduction::And => Op::And,
            Reduction::Or => Op::Or,
            Reduction::Xor => Op::Xor,
            Reduction::SMax => Op::SMax,
            Reduction::SMin => Op::SMin,
            Reduction::UMax => Op::UMax,
            Reduction::UMin => Op::UMin,
            Reduction::FAdd => Op::FAdd,
            Reduction::FMul => Op::FMul,
            Reduction::FMax => Op::MaxNum,
            Reduction::FMin => Op::MinNum,
            Reduction::FMaximum => Op::Maximum,
            Reduction::FMinimum => Op::Minimum,
        };
        let mut terms = Vec::new();
        for &operand in operands {
            let (ty, nodes) = (self.ty(operand), self.parts(operand));
            terms.extend((0..ty.lanes().max(1)).map(|index| self.b.lane(ty, &nodes, index)));
        }
        let b = &mut *self.b;
        let mut combine = |x: &Scalar, y: &Scalar| match op {
            _ if op.is_float() => Scalar::new(b.make(op, b.vt(x.low()), &[x.low(), y.low()], inst.flags), x.bits),
            Op::And | Op::Or | Op::Xor if x.bits == 1 => Scalar::new(build!(b, {op} {x.low()} {y.low()}), 1),
            _ => b.int_binary(op, x, y),
        };
        if matches!(op, Op::FAdd | Op::FMul) && !inst.flags.contains(Flags::REASSOC) {
            terms = vec![terms[1..].iter().fold(terms[0].clone(), |sum, term| combine(&sum, term))];
        }
        while terms.len() > 1 {
            terms =
                terms.chunks(2).map(|pair| if let [x, y] = pair { combine(x, y) } else { pair[0].clone() }).collect();
        }
        self.b.build_lanes(inst.ty, |_, _| terms[0].clone())
    }
}

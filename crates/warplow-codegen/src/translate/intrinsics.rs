//! The target-independent intrinsics.

use super::FunctionTranslator;
use crate::legalize::{Checked, MathFunction};
use crate::{Builder, Contraction, Extension, Nodes, Op, Scalar, Vt};
use smallvec::smallvec;
use warplow_ir::{Effects, Flags, Inst, Intrinsic, Kind, Reduction, Type, Value};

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
            Trap => {
                self.abi.trap(self.b);
                Nodes::new()
            }
            DebugTrap => {
                self.b.ordered(Op::DebugTrap, Effects::Any, &[], &[], 0);
                Nodes::new()
            }
            ReadCycleCounter => smallvec![self.b.ordered(Op::CycleCounter, Effects::Pinned, &[Vt::I64], &[], 0)],
            ReadSteadyCounter => smallvec![self.b.ordered(Op::SteadyCounter, Effects::Pinned, &[Vt::I64], &[], 0)],
            Reduce(reduction) => self.reduce(reduction, inst, operands),
            _ if self.ty(operands[0]).is_float() => self.float_intrinsic(intrinsic, inst, operands),
            _ => self.int_intrinsic(intrinsic, inst, operands),
        }
    }

    /// The parts of the two members of a result, where `lane` gives a lane of each.
    pub(super) fn map_lanes_to_pair<const N: usize>(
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
            PtrMask if crate::parts::is_fat(&self.b.module.types, ty) => self.mask_fat_pointers(ty, operands),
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
                return self.map_lanes(ty, operands, |b, lanes: &[_; 3]| {
                    let product = b.float_operation(Op::FMul, &lanes[..2], Flags::empty());
                    b.float_operation(Op::FAdd, &[product, lanes[2].clone()], Flags::empty())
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
            Sin => return self.math(MathFunction::Sin, inst, operands),
            Cos => return self.math(MathFunction::Cos, inst, operands),
            Tanh => return self.math(MathFunction::Tanh, inst, operands),
            Exp => return self.math(MathFunction::Exp, inst, operands),
            Exp2 => return self.math(MathFunction::Exp2, inst, operands),
            Exp10 => return self.math(MathFunction::Exp10, inst, operands),
            Log => return self.math(MathFunction::Log, inst, operands),
            Log2 => return self.math(MathFunction::Log2, inst, operands),
            Log10 => return self.math(MathFunction::Log10, inst, operands),
            Pow => return self.math(MathFunction::Pow, inst, operands),
            LRound | LRint => {
                let op = if intrinsic == LRound { Op::Round } else { Op::RoundEven };
                return self.map_lanes(ty, operands, |b, lanes: &[_; 1]| {
                    let whole = b.float_operation(op, lanes, Flags::empty());
                    b.float_to_int(&whole, true, bits)
                });
            }
            FpToSiSat | FpToUiSat => {
                return self
                    .map_lanes(ty, operands, |b, [x]| b.float_to_int_saturating(x, intrinsic == FpToSiSat, bits));
            }
            IsFpClass => {
                let classes = self.body.values.as_bits(operands[1]).unwrap_or(0);
                return self.map_lanes(ty, operands, |b, [x]| Scalar::new(b.is_in_classes(x, classes), 1));
            }
            Ldexp => {
                return self.map_lanes(ty, operands, |b, [x, exponent]| b.ldexp(x, exponent));
            }
            Powi => {
                return self.map_lanes(ty, operands, |b, [x, exponent]| b.powi(x, exponent));
            }
            _ => {
                return self.map_lanes_to_pair(ty, operands, |b, [x], exponent_bits| {
                    let (fraction, exponent) = b.frexp(x);
                    (fraction, b.resize(&Scalar::new(exponent, 32), exponent_bits, Extension::Sign))
                });
            }
        };
        self.float_lanes(op, inst, operands)
    }

    /// The operands have the type of the first.
    pub(super) fn math(&mut self, function: MathFunction, inst: &Inst, operands: &[Value]) -> Nodes {
        let ty = self.ty(operands[0]);
        if ty.kind() == Kind::Fp128 {
            let name = format!("{function:?}").to_lowercase();
            return self.refuse(ty, format!("the function `{name}` is not supported on `fp128`"));
        }
        self.map_lanes(ty, &[operands[0], operands[operands.len() - 1]], |b, [x, y]| {
            Scalar::new(b.math(function, &[x.low(), y.low()][..operands.len()], inst.flags), x.bits)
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
            _ if !b.spend(1) => x.clone(),
            _ if op.is_float() => b.float_operation(op, &[x.clone(), y.clone()], inst.flags),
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

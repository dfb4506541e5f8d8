//! The signatures of the target-independent intrinsics.

use super::{is_int, is_scalar_int, is_scalar_pointer, mask_for};
use crate::{Intrinsic, Kind, Module, Reduction, Type, Value, Values};
use smallvec::SmallVec;

pub(super) fn is_well_typed(
    module: &Module,
    values: &Values,
    intrinsic: Intrinsic,
    operands: &[Value],
    ty: Type,
) -> bool {
    use Intrinsic::*;
    let given: SmallVec<[Type; 4]> = operands.iter().map(|&operand| values[operand].ty).collect();
    let takes = |count: usize| given.len() == count && given.iter().all(|&operand| operand == ty);
    let ends_in_immediate = || operands.last().is_some_and(|&last| values.as_bits(last).is_some());
    let pair = || {
        let member = |index| module.types.member(ty, index).map(|member| member.0);
        member(0).zip(member(1)).filter(|_| ty.kind() == Kind::Struct && module.types.member_count(ty) == 2)
    };
    let addresses_each_lane =
        |addresses: Type, data: Type| addresses.kind() == Kind::Ptr && addresses.lanes() == data.lanes();
    let masks = |mask: Type, data: Type| data.is_vector() && mask == mask_for(data);
    let void = ty == Type::VOID;

    match (intrinsic, &given[..]) {
        (BitReverse | CtPop, _) => is_int(ty) && takes(1),
        (BSwap, _) => ty.int_bits().is_some_and(|bits| bits % 16 == 0) && takes(1),
        (SMax | SMin | UMax | UMin | SAddSat | UAddSat | SSubSat | USubSat | SShlSat | UShlSat, _) => {
            is_int(ty) && takes(2)
        }
        (FShl | FShr, _) => is_int(ty) && takes(3),
        (Abs | Ctlz | Cttz, &[value, Type::I1]) => is_int(ty) && value == ty && ends_in_immediate(),
        (SCmp | UCmp, &[a, b]) => a == b && is_int(a) && ty.int_bits() >= Some(2) && a.lanes() == ty.lanes(),
        (
            SAddWithOverflow | UAddWithOverflow | SSubWithOverflow | USubWithOverflow | SMulWithOverflow
            | UMulWithOverflow,
            &[a, b],
        ) => a == b && is_int(a) && pair() == Some((a, mask_for(a))),
        (PtrMask, &[pointer, mask]) => pointer == ty && is_int(mask) && addresses_each_lane(pointer, mask),

        (FAbs | Canonicalize | Sqrt | Floor | Ceil | Trunc | RoundEven | Round, _) => ty.is_float() && takes(1),
        (Sin | Cos | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10, _) => ty.is_float() && takes(1),
        (CopySign | MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum | Pow, _) => {
            ty.is_float() && takes(2)
        }
        (Fma | FMulAdd, _) => ty.is_float() && takes(3),
        (LRound | LRint | FpToSiSat | FpToUiSat, &[value]) => {
            value.is_float() && is_int(ty) && value.lanes() == ty.lanes()
        }
        (IsFpClass, &[value, Type::I32]) => value.is_float() && ty == mask_for(value) && ends_in_immediate(),
        (Ldexp, &[value, power]) => ty.is_float() && value == ty && is_int(power) && power.lanes() == ty.lanes(),
        (Powi, &[value, power]) => ty.is_float() && value == ty && is_scalar_int(power),
        (Frexp, &[value]) => {
            let fits =
                |(fraction, power): (Type, Type)| fraction == value && is_int(power) && power.lanes() == value.lanes();
            value.is_float() && pair().is_some_and(fits)
        }

        (Reduce(reduction), &[ref start @ .., vector]) => {
            use Reduction::*;
            let start_fits = if matches!(reduction, FAdd | FMul) { start == [ty] } else { start.is_empty() };
            let on_floats = matches!(reduction, FAdd | FMul | FMax | FMin | FMaximum | FMinimum);
            start_fits
                && vector.is_vector()
                && vector.scalar() == ty
                && if on_floats { ty.is_float() } else { is_int(ty) }
        }
        (MaskedLoad(_) | MaskedExpandLoad(_), &[address, mask, other]) => {
            is_scalar_pointer(address) && masks(mask, ty) && other == ty
        }
        (MaskedGather(_), &[addresses, mask, other]) => {
            addresses_each_lane(addresses, ty) && masks(mask, ty) && other == ty
        }
        (MaskedStore(_) | MaskedCompressStore(_), &[data, address, mask]) => {
            void && is_scalar_pointer(address) && masks(mask, data)
        }
        (MaskedScatter(_), &[data, addresses, mask]) => {
            void && addresses_each_lane(addresses, data) && masks(mask, data)
        }

        (VaStart | StackRestore | LifetimeStart, &[pointer]) => void && is_scalar_pointer(pointer),
        (VaCopy, &[to, from]) => void && is_scalar_pointer(to) && is_scalar_pointer(from),
        (StackSave, []) => is_scalar_pointer(ty),
        (Trap | DebugTrap, []) | (Assume, [Type::I1]) => void,
        (ReadCycleCounter | ReadSteadyCounter, []) => ty == Type::I64,
        _ => false,
    }
}

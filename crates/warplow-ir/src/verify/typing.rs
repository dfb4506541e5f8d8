//! The typing rule of each operation.

use super::{fault, intrinsics, is_int, is_scalar_int, is_scalar_pointer, mask_for};
use crate::{
    Access, BinaryOp, Body, CallSite, CastOp, Error, InlineAsm, Inst, Kind, MemOp, Module, Op, Ordering, ParamAttrs,
};
use crate::{ParamFlags, Result, RmwOp, Span, Type, Types, Value, Values};

pub(super) fn check_constant(module: &Module, values: &Values, value: Value) -> Result<()> {
    check(module, values, None, value, &values[value], values.operands(value))
}

/// `body` is absent for constant expressions. `inst` and `operands` are those of `value`.
#[inline(always)]
pub(super) fn check(
    module: &Module,
    values: &Values,
    body: Option<&Body>,
    value: Value,
    inst: &Inst,
    operands: &[Value],
) -> Result<()> {
    let types = &module.types;
    let (ty, of) = (inst.ty, |operand: Value| values[operand].ty);
    let member = |aggregate: Value, path: Span| {
        values.indices[path.range()]
            .iter()
            .try_fold(of(aggregate), |ty, &index| Some(types.member(ty, index.into())?.0))
    };
    let well_typed = match (inst.op, operands) {
        (Op::Bits(_) | Op::Bytes(_) | Op::Zero | Op::Undef | Op::Global(_), []) => body.is_none(),
        (Op::Binary(op), &[left, right]) => {
            use BinaryOp::*;
            let on_floats = matches!(op, FAdd | FSub | FMul | FDiv | FRem);
            of(left) == ty && of(right) == ty && if on_floats { ty.is_float() } else { is_int(ty) }
        }
        (Op::FNeg, &[operand]) => of(operand) == ty && ty.is_float(),
        (Op::Freeze, &[operand]) => of(operand) == ty && types.is_sized(ty),
        (Op::Cast(op), &[operand]) => is_cast(module, op, of(operand), ty),
        (Op::ICmp(_), &[left, right]) => {
            of(left) == of(right) && matches!(of(left).kind(), Kind::Int | Kind::Ptr) && ty == mask_for(of(left))
        }
        (Op::FCmp(_), &[left, right]) => of(left) == of(right) && of(left).is_float() && ty == mask_for(of(left)),
        (Op::Select, &[condition, a, b]) => {
            of(a) == ty && of(b) == ty && types.is_sized(ty) && [Type::I1, mask_for(ty)].contains(&of(condition))
        }
        (Op::Phi(blocks), _) => {
            blocks.len == inst.operands.len && types.is_sized(ty) && operands.iter().all(|&operand| of(operand) == ty)
        }
        (Op::PtrAdd { .. }, &[base, index]) => {
            let (base, index) = (of(base), of(index));
            let lanes = base.lanes().max(index.lanes());
            let fits = |part: Type| part.lanes() == 0 || part.lanes() == lanes;
            base.kind() == Kind::Ptr && is_int(index) && fits(base) && fits(index) && ty == base.with_lanes(lanes)
        }
        (Op::Aggregate, _) if ty.is_vector() => {
            inst.operands.len == ty.lanes() && operands.iter().all(|&lane| of(lane) == ty.scalar())
        }
        (Op::Aggregate, _) => {
            let suits = |(&operand, index)| types.member(ty, index).is_some_and(|member| member.0 == of(operand));
            ty.is_aggregate() && types.member_count(ty) == operands.len() as u64 && operands.iter().zip(0..).all(suits)
        }
        (Op::ExtractElement, &[vector, index]) => {
            of(vector).is_vector() && of(vector).scalar() == ty && is_scalar_int(of(index))
        }
        (Op::InsertElement, &[vector, lane, index]) => {
            ty.is_vector() && of(vector) == ty && of(lane) == ty.scalar() && is_scalar_int(of(index))
        }
        (Op::ShuffleVector(mask), &[left, right]) => {
            let in_range = |&lane: &u32| lane == u32::MAX || lane < 2 * of(left).lanes();
            let same_vectors = of(left).is_vector() && of(left) == of(right);
            same_vectors && ty == of(left).with_lanes(mask.len) && values.indices[mask.range()].iter().all(in_range)
        }
        (Op::ExtractValue(path), &[aggregate]) => member(aggregate, path) == Some(ty),
        (Op::InsertValue(path), &[aggregate, new]) => of(aggregate) == ty && member(aggregate, path) == Some(of(new)),

        (Op::Alloca { .. }, &[count]) => is_scalar_pointer(ty) && is_scalar_int(of(count)),
        (Op::Load(access), &[address]) => {
            check_atomic(module, values, value, access, ty, [Ordering::Release, Ordering::AcqRel])?;
            is_scalar_pointer(of(address)) && types.is_sized(ty)
        }
        (Op::Store(access), &[address, stored]) => {
            check_atomic(module, values, value, access, of(stored), [Ordering::Acquire, Ordering::AcqRel])?;
            is_scalar_pointer(of(address)) && types.is_sized(of(stored))
        }
        (Op::AtomicRmw(op, access), &[address, operand]) => {
            use RmwOp::*;
            check_atomic(module, values, value, access, ty, [Ordering::Unordered; 2])?;
            let suits = match op {
                Xchg => !ty.is_vector(),
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => ty.is_float(),
                _ => is_scalar_int(ty),
            };
            is_scalar_pointer(of(address)) && of(operand) == ty && suits
        }
        (Op::CmpXchg(access), &[address, expected, new]) => {
            check_atomic(module, values, value, access, of(new), [Ordering::Unordered; 2])?;
            let comparable = is_scalar_int(of(new)) || is_scalar_pointer(of(new));
            is_scalar_pointer(of(address)) && of(expected) == of(new) && comparable
        }
        (Op::Fence(Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic, _), []) => {
            return fault(values, value, "a fence must be `acquire`, `release`, `acq_rel` or `seq_cst`");
        }
        (Op::VaArg, &[list]) => is_scalar_pointer(of(list)),
        (Op::MemOp { op, .. }, &[destination, source, length]) => {
            let source_suits = if op == MemOp::Set { of(source) == Type::I8 } else { is_scalar_pointer(of(source)) };
            is_scalar_pointer(of(destination)) && source_suits && is_scalar_int(of(length)) && ty == Type::VOID
        }

        (Op::Call(call), [arguments @ .., callee]) => {
            is_scalar_pointer(of(*callee))
                && body.is_some_and(|body| is_call(module, values, &body.calls[call], arguments, ty))
        }
        (Op::Intrinsic(intrinsic), _) => intrinsics::is_well_typed(module, values, intrinsic, operands, ty),
        (Op::TargetIntrinsic(_), _) => {
            ty == Type::VOID || ty == Type::TOKEN || ty == Type::OPAQUE || types.is_sized(ty)
        }
        (Op::Asm(asm), _) => {
            if !body.is_some_and(|body| constraints_fit(module, values, &body.asms[asm], operands.len(), ty)) {
                return fault(values, value, "these constraints do not match the assembly's arguments and results");
            }
            (ty == Type::VOID || types.is_sized(ty)) && operands.iter().all(|&operand| types.is_sized(of(operand)))
        }

        (Op::Branch(targets), []) => targets.len == 1,
        (Op::Branch(targets), &[condition]) => targets.len == 2 && of(condition) == Type::I1,
        (Op::Switch(targets), &[tested, ref cases @ ..]) => {
            check_cases(values, value, cases)?;
            let same_type = cases.iter().all(|&case| of(case) == of(tested));
            targets.len == inst.operands.len && is_scalar_int(of(tested)) && same_type
        }
        (Op::Return, [] | [_]) | (Op::Unreachable | Op::Fence(..), []) => true,
        _ => false,
    };
    if well_typed { Ok(()) } else { Err(ill_typed(module, values, value)) }
}

#[cold]
fn ill_typed(module: &Module, values: &Values, value: Value) -> Box<Error> {
    let (inst, types) = (&values[value], &module.types);
    let mut operands = values.operands(value);
    let name = match inst.op {
        Op::Intrinsic(intrinsic) => format!("`llvm.{}`", intrinsic.name()),
        Op::PtrAdd { .. } => "`getelementptr`".to_owned(),
        Op::AtomicRmw(op, _) => format!("`atomicrmw {}`", op.name()),
        Op::Call(_) => {
            operands = operands.split_last().map_or(operands, |split| split.1);
            "a call with this signature".to_owned()
        }
        op => format!("`{}`", op.name()),
    };
    let mut listed: Vec<String> = operands.iter().take(8).map(|&operand| types.quote(values[operand].ty)).collect();
    listed.extend((operands.len() > 8).then(|| "...".to_owned()));
    let takes = if listed.is_empty() { "no operands".to_owned() } else { listed.join(", ") };
    let gives = if inst.ty == Type::VOID { String::new() } else { format!(" and give {}", types.quote(inst.ty)) };
    Error::at(inst.pos, format!("{name} cannot take {takes}{gives}"))
}

fn is_cast(module: &Module, op: CastOp, from: Type, to: Type) -> bool {
    let types = &module.types;
    let (from_bits, to_bits) = (types.scalar_bits(from), types.scalar_bits(to));
    let (from_pointer, to_pointer) = (from.kind() == Kind::Ptr, to.kind() == Kind::Ptr);
    match op {
        CastOp::Bitcast if from_pointer || to_pointer => from.scalar() == to.scalar() && from.lanes() + to.lanes() == 1,
        CastOp::Bitcast => from != to && from_bits != 0 && types.bits(from) == types.bits(to),
        _ if from.lanes() != to.lanes() => false,
        CastOp::Trunc => is_int(from) && is_int(to) && from_bits > to_bits,
        CastOp::ZExt | CastOp::SExt => is_int(from) && is_int(to) && from_bits < to_bits,
        CastOp::FpTrunc => from.is_float() && to.is_float() && from_bits > to_bits,
        CastOp::FpExt => from.is_float() && to.is_float() && from_bits < to_bits,
        CastOp::FpToUi | CastOp::FpToSi => from.is_float() && is_int(to),
        CastOp::UiToFp | CastOp::SiToFp => is_int(from) && to.is_float(),
        CastOp::PtrToInt => from_pointer && is_int(to),
        CastOp::IntToPtr => is_int(from) && to_pointer,
        CastOp::AddrSpaceCast => from_pointer && to_pointer && from != to,
    }
}

#[inline(always)]
fn check_atomic(
    module: &Module,
    values: &Values,
    value: Value,
    access: Access,
    ty: Type,
    wrong: [Ordering; 2],
) -> Result<()> {
    if access.ordering == Ordering::NotAtomic {
        return Ok(());
    }
    atomic_fault(&module.types, access.ordering, ty, wrong).map_or(Ok(()), |message| fault(values, value, &message))
}

#[cold]
fn atomic_fault(types: &Types, ordering: Ordering, ty: Type, wrong: [Ordering; 2]) -> Option<String> {
    if wrong.contains(&ordering) {
        return Some(format!("this access cannot be `{}`", ordering.name()));
    }
    let bits = types.bits(ty);
    (bits < 8 || !bits.is_power_of_two()).then(|| format!("{} cannot be accessed atomically", types.quote(ty)))
}

fn check_cases(values: &Values, switch: Value, cases: &[Value]) -> Result<()> {
    let key = |&case: &Value| match values[case].op {
        Op::Bits(bits) => Some((bits, &[][..])),
        Op::Bytes(span) => Some((0, &values.bytes[span.range()])),
        _ => None,
    };
    let Some(mut keys) = cases.iter().map(key).collect::<Option<Vec<_>>>() else {
        return fault(values, switch, "the cases of a switch must be integer constants");
    };
    keys.sort_unstable();
    if keys.windows(2).any(|pair| pair[0] == pair[1]) {
        return fault(values, switch, "this switch has the same case twice");
    }
    Ok(())
}

pub(super) fn is_signature(module: &Module, result: Type, params: &[Type]) -> bool {
    let can_pass = |ty: Type| module.types.is_sized(ty) || ty == Type::OPAQUE;
    (result == Type::VOID || can_pass(result)) && params.iter().copied().all(can_pass)
}

pub(super) fn attributes_suit(ty: Type, attrs: &ParamAttrs) -> bool {
    let extends = attrs.flags.intersects(ParamFlags::SIGN_EXT | ParamFlags::ZERO_EXT);
    (attrs.pointee.is_none() || is_scalar_pointer(ty)) && (!extends || is_int(ty))
}

fn is_call(module: &Module, values: &Values, site: &CallSite, arguments: &[Value], ty: Type) -> bool {
    let Some((result, params, variadic)) = module.types.signature(site.signature) else { return false };
    let given = || arguments.iter().map(|&argument| values[argument].ty);
    let count_fits = arguments.len() == params.len() || variadic && arguments.len() > params.len();
    count_fits
        && result == ty
        && site.params.len() == arguments.len()
        && is_signature(module, result, params)
        && given().zip(params).all(|(argument, &param)| argument == param)
        && given().skip(params.len()).all(|extra| module.types.is_sized(extra))
        && given().zip(&site.params).all(|(argument, attrs)| attributes_suit(argument, attrs))
}

fn constraints_fit(module: &Module, values: &Values, asm: &InlineAsm, arguments: usize, ty: Type) -> bool {
    let (mut results, mut inputs) = (0, 0);
    let constraints = &values.bytes[asm.constraints.range()];
    for constraint in constraints.split(|&byte| byte == b',').filter(|_| !constraints.is_empty()) {
        match constraint {
            [] => return false,
            [b'~', ..] => {}
            [b'=', rest @ ..] if !rest.starts_with(b"*") => results += 1,
            _ => inputs += 1,
        }
    }
    inputs == arguments
        && match results {
            0 => ty == Type::VOID,
            1 => ty != Type::VOID && ty.kind() != Kind::Struct,
            _ => ty.kind() == Kind::Struct && module.types.member_count(ty) == results,
        }
}

//! What instructions cost, roughly in machine instructions, and where they may be moved or copied.

use crate::analysis::evaluate::{all_ones, word_bits};
use crate::edit::editor::Editor;
use warplow_ir::{BinaryOp, CastOp, Effects, Intrinsic, Op, Type, Value};

/// The 32-bit registers that a value takes.
pub(crate) fn words(f: &Editor, ty: Type) -> u32 {
    f.types.store_size(ty).div_ceil(4).min(1 << 12) as u32
}

pub(crate) fn cost(f: &Editor, value: Value) -> u32 {
    use {BinaryOp::*, Intrinsic::*};
    let has_constant = |index| f.is_constant(f.operand(value, index));
    let each = match f[value].op {
        op if op.is_marker() => 0,
        Op::Phi(_) | Op::Freeze | Op::ExtractValue(_) | Op::InsertValue(_) | Op::Aggregate => 0,
        Op::Cast(CastOp::Bitcast | CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr) | Op::FNeg => 0,
        Op::ExtractElement | Op::PtrAdd { .. } if has_constant(1) => 0,
        Op::InsertElement if has_constant(2) => 0,
        Op::Intrinsic(FAbs) | Op::ShuffleVector(_) => 0,
        Op::Binary(UDiv | SDiv | URem | SRem) if has_constant(1) => 4,
        Op::Binary(UDiv | SDiv | URem | SRem | FRem) | Op::ExtractElement => 24,
        Op::Binary(FDiv) => 10,
        Op::Intrinsic(SMin | SMax | UMin | UMax | Abs | Fma | FMulAdd | MinNum | MaxNum | CopySign | CtPop) => 1,
        Op::Intrinsic(_) | Op::Call(_) | Op::MemOp { .. } => 8,
        Op::TargetIntrinsic(_) | Op::Asm(_) => return 2,
        Op::Load(_) | Op::Store(_) => return 1,
        _ => 1,
    };
    let is_wide = f.types.scalar_bits(f[value].ty) > 64;
    each * f[value].ty.lanes().clamp(1, 256) * if is_wide { 4 } else { 1 }
}

/// Whether an instruction may run where the program would not have run it.
pub(crate) fn can_speculate(f: &Editor, value: Value) -> bool {
    match f[value].op {
        Op::Phi(_) | Op::Call(_) | Op::Asm(_) => false,
        Op::Binary(BinaryOp::UDiv | BinaryOp::URem | BinaryOp::SDiv | BinaryOp::SRem) => {
            let divisor = f.body.values.as_bits(f.operand(value, 1)).zip(word_bits(f[value].ty));
            divisor.is_some_and(|(divisor, bits)| divisor != 0 && divisor != all_ones(bits))
        }
        _ => f.effects(value) == Effects::None && f.types.is_sized(f[value].ty),
    }
}

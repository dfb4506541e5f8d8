//! The operations that the IR and the DAG both have.

use crate::Op;
use warplow_ir::{self as ir, BinaryOp, CastOp, FloatCondition, IntCondition, Intrinsic};

macro_rules! correspond {
    ($($kind:ident $of:ident: $($theirs:ident $(= $ours:ident)?)*;)*) => {
        /// What an instruction does, if it is one of these.
        #[inline(always)]
        pub fn operation(op: ir::Op) -> Option<Op> {
            Some(match op {
                ir::Op::Bits(_) => Op::Const,
                ir::Op::Undef => Op::Undef,
                ir::Op::Select => Op::Select,
                ir::Op::FNeg => Op::FNeg,
                $(ir::Op::$kind(which) => match which {
                    $($of::$theirs => correspond!(@ours $theirs $($ours)?),)*
                    #[allow(unreachable_patterns, reason = "some kinds are listed whole")]
                    _ => return None,
                },)*
                _ => return None,
            })
        }

        /// The instruction that does an operation. Those of `Abs`, `Ctlz` and `Cttz` take a further operand.
        #[inline]
        pub fn instruction(op: Op) -> Option<ir::Op> {
            Some(match op {
                Op::Select => ir::Op::Select,
                Op::FNeg => ir::Op::FNeg,
                $($(correspond!(@ours $theirs $($ours)?) => ir::Op::$kind($of::$theirs),)*)*
                _ => return None,
            })
        }
    };
    (@ours $same:ident) => { Op::$same };
    (@ours $theirs:ident $ours:ident) => { Op::$ours };
}

correspond! {
    Binary BinaryOp: Add Sub Mul UDiv SDiv URem SRem Shl LShr AShr And Or Xor FAdd FSub FMul FDiv FRem;
    Cast CastOp: Trunc ZExt SExt FpTrunc FpExt FpToUi FpToSi UiToFp SiToFp Bitcast;
    ICmp IntCondition: Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle;
    FCmp FloatCondition: Oeq = FOeq Ogt = FOgt Oge = FOge Olt = FOlt Ole = FOle One = FOne Ord = FOrd Uno = FUno
        Ueq = FUeq Ugt = FUgt Uge = FUge Ult = FUlt Ule = FUle Une = FUne;
    Intrinsic Intrinsic: SMin SMax UMin UMax Abs CtPop Ctlz Cttz BitReverse BSwap FAbs Floor Ceil Trunc = FTrunc Sqrt;
}

#[inline]
pub fn comparison(condition: IntCondition) -> Op {
    operation(ir::Op::ICmp(condition)).unwrap_or(Op::Eq)
}

//! How LLVM spells each operation, for the reader, the printer and messages.

use crate::{BinaryOp, CastOp, FloatCondition, IntCondition, Intrinsic, MemOp, Op, Ordering, Reduction, RmwOp};

macro_rules! spell {
    ($enum:ident: $($variant:ident $name:literal,)*) => {
        impl $enum {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            #[inline]
            pub fn named(name: &[u8]) -> Option<Self> {
                $(if name == $name.as_bytes() { return Some(Self::$variant); })*
                None
            }
        }
    };
}

spell! { BinaryOp:
    Add "add", Sub "sub", Mul "mul", UDiv "udiv", SDiv "sdiv", URem "urem", SRem "srem", Shl "shl", LShr "lshr",
    AShr "ashr", And "and", Or "or", Xor "xor", FAdd "fadd", FSub "fsub", FMul "fmul", FDiv "fdiv", FRem "frem",
}

spell! { CastOp:
    Trunc "trunc", ZExt "zext", SExt "sext", FpTrunc "fptrunc", FpExt "fpext", FpToUi "fptoui", FpToSi "fptosi",
    UiToFp "uitofp", SiToFp "sitofp", PtrToInt "ptrtoint", IntToPtr "inttoptr", Bitcast "bitcast",
    AddrSpaceCast "addrspacecast",
}

spell! { IntCondition:
    Eq "eq", Ne "ne", Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Sgt "sgt", Sge "sge", Slt "slt", Sle "sle",
}

spell! { FloatCondition:
    False "false", Oeq "oeq", Ogt "ogt", Oge "oge", Olt "olt", Ole "ole", One "one", Ord "ord", Uno "uno", Ueq "ueq",
    Ugt "ugt", Uge "uge", Ult "ult", Ule "ule", Une "une", True "true",
}

spell! { MemOp:
    Copy "memcpy", Move "memmove", Set "memset",
}

spell! { RmwOp:
    Xchg "xchg", Add "add", Sub "sub", And "and", Nand "nand", Or "or", Xor "xor", Max "max", Min "min", UMax "umax",
    UMin "umin", FAdd "fadd", FSub "fsub", FMax "fmax", FMin "fmin", FMaximum "fmaximum", FMinimum "fminimum",
    UIncWrap "uinc_wrap", UDecWrap "udec_wrap", USubCond "usub_cond", USubSat "usub_sat",
}

spell! { Ordering:
    NotAtomic "notatomic", Unordered "unordered", Monotonic "monotonic", Acquire "acquire", Release "release",
    AcqRel "acq_rel", SeqCst "seq_cst",
}

spell! { Reduction:
    Add "add", Mul "mul", And "and", Or "or", Xor "xor", SMax "smax", SMin "smin", UMax "umax", UMin "umin",
    FAdd "fadd", FMul "fmul", FMax "fmax", FMin "fmin", FMaximum "fmaximum", FMinimum "fminimum",
}

macro_rules! spell_intrinsics {
    ($($variant:ident $name:literal,)*) => {
        impl Intrinsic {
            /// Without `llvm.`, its types, or which reduction it is.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                    Self::Reduce(_) => "vector.reduce",
                    Self::MaskedLoad(_) => "masked.load",
                    Self::MaskedStore(_) => "masked.store",
                    Self::MaskedGather(_) => "masked.gather",
                    Self::MaskedScatter(_) => "masked.scatter",
                    Self::MaskedExpandLoad(_) => "masked.expandload",
                    Self::MaskedCompressStore(_) => "masked.compressstore",
                }
            }

            /// Finds those that a name alone describes.
            pub(crate) fn named(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

spell_intrinsics! {
    Abs "abs", SMax "smax", SMin "smin", UMax "umax", UMin "umin", SCmp "scmp", UCmp "ucmp", BitReverse "bitreverse",
    BSwap "bswap", CtPop "ctpop", Ctlz "ctlz", Cttz "cttz", FShl "fshl", FShr "fshr",
    SAddWithOverflow "sadd.with.overflow", UAddWithOverflow "uadd.with.overflow",
    SSubWithOverflow "ssub.with.overflow", USubWithOverflow "usub.with.overflow",
    SMulWithOverflow "smul.with.overflow", UMulWithOverflow "umul.with.overflow", SAddSat "sadd.sat",
    UAddSat "uadd.sat", SSubSat "ssub.sat", USubSat "usub.sat", SShlSat "sshl.sat", UShlSat "ushl.sat",
    PtrMask "ptrmask", FAbs "fabs", CopySign "copysign", Canonicalize "canonicalize", Sqrt "sqrt", Fma "fma",
    FMulAdd "fmuladd", MinNum "minnum", MaxNum "maxnum", Minimum "minimum", Maximum "maximum",
    MinimumNum "minimumnum", MaximumNum "maximumnum", Floor "floor", Ceil "ceil", Trunc "trunc",
    RoundEven "roundeven", Round "round", LRound "lround", LRint "lrint", FpToSiSat "fptosi.sat",
    FpToUiSat "fptoui.sat", IsFpClass "is.fpclass", Ldexp "ldexp", Frexp "frexp", Powi "powi", Sin "sin", Cos "cos",
    Tanh "tanh", Exp "exp", Exp2 "exp2", Exp10 "exp10", Log "log", Log2 "log2", Log10 "log10", Pow "pow",
    VaStart "va_start", VaCopy "va_copy", StackSave "stacksave", StackRestore "stackrestore", Trap "trap",
    DebugTrap "debugtrap", ReadCycleCounter "readcyclecounter", ReadSteadyCounter "readsteadycounter",
    Assume "assume", LifetimeStart "lifetime.start",
}

impl Op {
    pub fn name(self) -> &'static str {
        match self {
            Self::Arg(_) => "argument",
            Self::Bits(_) | Self::Bytes(_) | Self::Zero | Self::Undef | Self::Global(_) => "constant",
            Self::Binary(op) => op.name(),
            Self::Cast(op) => op.name(),
            Self::MemOp { op, .. } => op.name(),
            Self::Intrinsic(intrinsic) => intrinsic.name(),
            Self::Aggregate => "aggregate",
            Self::FNeg => "fneg",
            Self::ICmp(_) => "icmp",
            Self::FCmp(_) => "fcmp",
            Self::Select => "select",
            Self::Freeze => "freeze",
            Self::Phi(_) => "phi",
            Self::PtrAdd { .. } => "ptradd",
            Self::ExtractElement => "extractelement",
            Self::InsertElement => "insertelement",
            Self::ShuffleVector(_) => "shufflevector",
            Self::ExtractValue(_) => "extractvalue",
            Self::InsertValue(_) => "insertvalue",
            Self::Alloca { .. } => "alloca",
            Self::Load(_) => "load",
            Self::Store(_) => "store",
            Self::AtomicRmw(..) => "atomicrmw",
            Self::CmpXchg(_) => "cmpxchg",
            Self::Fence(..) => "fence",
            Self::VaArg => "va_arg",
            Self::Call(_) => "call",
            Self::TargetIntrinsic(_) => "call",
            Self::Asm(_) => "asm",
            Self::Branch(_) => "br",
            Self::Switch(_) => "switch",
            Self::Return => "ret",
            Self::Unreachable => "unreachable",
            Self::Removed => "removed",
        }
    }
}

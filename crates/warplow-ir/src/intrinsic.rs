//! The target-independent intrinsics.
//!
//! Those that mean nothing to a back end are not here. Readers drop debug records, `donothing`, `sideeffect`,
//! `prefetch` and the like, read `expect`, `ssa.copy`, `launder` and annotations as their operand, and answer
//! `is.constant` and `objectsize` with "not known".

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Abs,
    SMax,
    SMin,
    UMax,
    UMin,
    SCmp,
    UCmp,
    BitReverse,
    BSwap,
    CtPop,
    Ctlz,
    Cttz,
    FShl,
    FShr,
    SAddWithOverflow,
    UAddWithOverflow,
    SSubWithOverflow,
    USubWithOverflow,
    SMulWithOverflow,
    UMulWithOverflow,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    SShlSat,
    UShlSat,
    PtrMask,

    FAbs,
    CopySign,
    Canonicalize,
    Sqrt,
    Fma,
    FMulAdd,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    MinimumNum,
    MaximumNum,
    Floor,
    Ceil,
    Trunc,
    /// Also `rint` and `nearbyint`.
    RoundEven,
    Round,
    /// Also `llround`.
    LRound,
    /// Also `llrint`.
    LRint,
    FpToSiSat,
    FpToUiSat,
    IsFpClass,
    Ldexp,
    Frexp,
    Powi,
    Sin,
    Cos,
    Tanh,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Pow,

    /// `llvm.vector.reduce.*`. `fadd` and `fmul` take the start value first.
    Reduce(Reduction),
    /// `[address, mask, passthrough]`. The masked operations are read into this form from every LLVM's.
    MaskedLoad(crate::Align),
    /// `[value, address, mask]`
    MaskedStore(crate::Align),
    /// `[addresses, mask, passthrough]`
    MaskedGather(crate::Align),
    /// `[value, addresses, mask]`
    MaskedScatter(crate::Align),
    /// `[address, mask, passthrough]`
    MaskedExpandLoad(crate::Align),
    /// `[value, address, mask]`
    MaskedCompressStore(crate::Align),

    VaStart,
    VaCopy,
    StackSave,
    StackRestore,
    /// Also `ubsantrap`, without its operand.
    Trap,
    DebugTrap,
    ReadCycleCounter,
    ReadSteadyCounter,

    /// `[flag]`. This and the next are read only [for the optimiser](crate::Reading::keeps_promises), which removes them.
    Assume,
    /// `[alloca]`, whose content is undefined from here on.
    LifetimeStart,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMax,
    SMin,
    UMax,
    UMin,
    FAdd,
    FMul,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
}

/// What an operation may do besides computing its result, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Effects {
    /// It can be moved, shared and dropped.
    None,
    /// It reads memory. It can be dropped, but not moved past a write.
    Reads,
    /// It touches no memory that the program can see, but must run where it stands: a shuffle, a clock.
    Pinned,
    #[default]
    Any,
}

impl Intrinsic {
    pub fn effects(self) -> Effects {
        use Intrinsic::*;
        match self {
            MaskedLoad(_) | MaskedGather(_) | MaskedExpandLoad(_) => Effects::Reads,
            ReadCycleCounter | ReadSteadyCounter | Assume | LifetimeStart => Effects::Pinned,
            MaskedStore(_) | MaskedScatter(_) | MaskedCompressStore(_) => Effects::Any,
            VaStart | VaCopy | StackSave | StackRestore | Trap | DebugTrap => Effects::Any,
            _ => Effects::None,
        }
    }
}

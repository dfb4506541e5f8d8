//! The target-independent operations, with the signatures that patterns are checked against.

use crate::{Vt, VtSet};

/// Stands for the operation's type variable in a signature.
pub(crate) const T: VtSet = VtSet(0);
const VOID: VtSet = VtSet::of(&[Vt::Void]);
const I1: VtSet = VtSet::of(&[Vt::I1]);
const I32: VtSet = VtSet::of(&[Vt::I32]);
const I64: VtSet = VtSet::of(&[Vt::I64]);
const GLUE: VtSet = VtSet::of(&[Vt::Glue]);
const ANY: VtSet = VtSet::VALUE;
const WORD: VtSet = VtSet::POINTER;
const FLOAT: VtSet = VtSet::FLOAT;
const LANES: VtSet = WORD.or(VtSet::of(&[Vt::V2I16]));
const LOGIC: VtSet = WORD.or(I1);
const BITS: VtSet = VtSet::INT.or(VtSet::of(&[Vt::I1, Vt::I128]));

#[derive(Clone, Debug)]
pub(crate) struct Signature {
    /// What the type variable may be.
    pub variable: VtSet,
    pub params: Vec<VtSet>,
    /// The first result.
    pub result: VtSet,
    pub commutative: bool,
    /// Any number of operands may follow `params`.
    pub variadic: bool,
}

const COMMUTATIVE: u8 = 1;
const VARIADIC: u8 = 2;

macro_rules! operations {
    ($($(#[$doc:meta])* $op:ident $name:literal <$variable:ident>($($param:ident),*) -> $result:ident $($trait:ident)?;)*) => {
        /// What a node does. In a commutative operation the first two operands may trade places.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op),*];

            /// Its name in pattern files and messages.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$op => $name,)* }
            }

            #[inline(always)]
            const fn traits(self) -> u8 {
                match self { $(Self::$op => 0 $(| $trait)?,)* }
            }

            pub(crate) fn signature(self) -> Signature {
                let (variable, params, result) = match self { $(Self::$op => ($variable, vec![$($param),*], $result),)* };
                let variadic = self.traits() & VARIADIC != 0;
                Signature { variable, params, result, commutative: self.is_commutative(), variadic }
            }
        }
    };
}

impl Op {
    #[inline(always)]
    pub const fn is_commutative(self) -> bool {
        self.traits() & COMMUTATIVE != 0
    }

    pub const fn accesses_memory(self) -> bool {
        self as u8 >= Self::Load as u8 && self as u8 <= Self::CmpXchg as u8
    }

    pub const fn is_comparison(self) -> bool {
        self as u8 >= Self::Eq as u8 && self as u8 <= Self::FUne as u8
    }

    /// Whether it computes on floats, or converts to or from them.
    pub const fn is_float(self) -> bool {
        (self as u8 >= Self::FAdd as u8 && self as u8 <= Self::UiToFp as u8)
            || (self as u8 >= Self::FOeq as u8 && self as u8 <= Self::FUne as u8)
    }
}

operations! {
    /// Bits in the node's immediate. Constants belong to no block and are never selected: they become operands.
    Const "const" <ANY>() -> T;
    Undef "undef" <ANY>() -> T;
    /// A parameter of a block, which stands for a phi.
    Param "param" <ANY>() -> T;
    /// A further result of the nearest node before it that is not a `Result`.
    Result "result" <ANY>() -> T;
    /// A node or intrinsic that the target's pattern files declare.
    Target "target" <ANY>() -> T;
    /// The address of the global in the immediate, in the space where it lives.
    GlobalAddress "global_address" <WORD>() -> T;
    /// The address of the stack byte whose offset is the immediate.
    FrameAddress "frame_address" <WORD>() -> T;

    Add "add" <LANES>(T, T) -> T COMMUTATIVE;
    Sub "sub" <LANES>(T, T) -> T;
    Mul "mul" <LANES>(T, T) -> T COMMUTATIVE;
    UMulHi "umulhi" <WORD>(T, T) -> T COMMUTATIVE;
    SMulHi "smulhi" <WORD>(T, T) -> T COMMUTATIVE;
    UDiv "udiv" <WORD>(T, T) -> T;
    SDiv "sdiv" <WORD>(T, T) -> T;
    URem "urem" <WORD>(T, T) -> T;
    SRem "srem" <WORD>(T, T) -> T;
    And "and" <LOGIC>(T, T) -> T COMMUTATIVE;
    Or "or" <LOGIC>(T, T) -> T COMMUTATIVE;
    Xor "xor" <LOGIC>(T, T) -> T COMMUTATIVE;
    /// A shift by the width or more gives an unspecified value.
    Shl "shl" <WORD>(T, I32) -> T;
    LShr "lshr" <WORD>(T, I32) -> T;
    AShr "ashr" <WORD>(T, I32) -> T;
    /// The high word of `high:low`, shifted left by the amount modulo the width.
    FShl "fshl" <WORD>(T, T, I32) -> T;
    /// The low word of `high:low`, shifted right by the amount modulo the width.
    FShr "fshr" <WORD>(T, T, I32) -> T;
    SMin "smin" <LANES>(T, T) -> T COMMUTATIVE;
    SMax "smax" <LANES>(T, T) -> T COMMUTATIVE;
    UMin "umin" <LANES>(T, T) -> T COMMUTATIVE;
    UMax "umax" <LANES>(T, T) -> T COMMUTATIVE;
    Abs "abs" <WORD>(T) -> T;
    CtPop "ctpop" <WORD>(T) -> I32;
    /// Gives the width for zero, as does `Cttz`.
    Ctlz "ctlz" <WORD>(T) -> I32;
    Cttz "cttz" <WORD>(T) -> I32;
    BitReverse "bitreverse" <WORD>(T) -> T;
    BSwap "bswap" <WORD>(T) -> T;
    /// Starts a carry chain. The second result of these four is the carry, as glue.
    AddFirst "add_first" <WORD>(T, T) -> T COMMUTATIVE;
    AddNext "add_next" <WORD>(T, T, GLUE) -> T COMMUTATIVE;
    SubFirst "sub_first" <WORD>(T, T) -> T;
    SubNext "sub_next" <WORD>(T, T, GLUE) -> T;
    /// Extends the sign of the low bits; the second operand, a constant, says how many.
    SExtInReg "sext_inreg" <WORD>(T, I32) -> T;

    Trunc "trunc" <BITS>(BITS) -> T;
    ZExt "zext" <BITS>(BITS) -> T;
    SExt "sext" <BITS>(BITS) -> T;
    /// Widens, and leaves the new bits unspecified.
    AnyExt "anyext" <BITS>(BITS) -> T;
    Bitcast "bitcast" <ANY>(ANY) -> T;
    /// The upper half of an integer. `Trunc` gives the lower.
    High "high" <BITS>(BITS) -> T;
    /// An integer from its low and high halves.
    Pack "pack" <BITS>(T, T) -> BITS;
    /// A word from the low bytes of four, least significant first.
    PackBytes "pack_bytes" <I32>(T, T, T, T) -> T;
    Select "select" <ANY>(I1, T, T) -> T;

    FAdd "fadd" <FLOAT>(T, T) -> T COMMUTATIVE;
    FSub "fsub" <FLOAT>(T, T) -> T;
    FMul "fmul" <FLOAT>(T, T) -> T COMMUTATIVE;
    FDiv "fdiv" <FLOAT>(T, T) -> T;
    FRem "frem" <FLOAT>(T, T) -> T;
    Fma "fma" <FLOAT>(T, T, T) -> T COMMUTATIVE;
    FNeg "fneg" <FLOAT>(T) -> T;
    FAbs "fabs" <FLOAT>(T) -> T;
    CopySign "copysign" <FLOAT>(T, T) -> T;
    Canonicalize "canonicalize" <FLOAT>(T) -> T;
    Sqrt "sqrt" <FLOAT>(T) -> T;
    /// Prefers a number to a NaN, and orders -0 below +0.
    MinNum "minnum" <FLOAT>(T, T) -> T COMMUTATIVE;
    MaxNum "maxnum" <FLOAT>(T, T) -> T COMMUTATIVE;
    /// Prefers a NaN to a number, and orders -0 below +0.
    Minimum "minimum" <FLOAT>(T, T) -> T COMMUTATIVE;
    Maximum "maximum" <FLOAT>(T, T) -> T COMMUTATIVE;
    Floor "floor" <FLOAT>(T) -> T;
    Ceil "ceil" <FLOAT>(T) -> T;
    FTrunc "ftrunc" <FLOAT>(T) -> T;
    RoundEven "roundeven" <FLOAT>(T) -> T;
    Round "round" <FLOAT>(T) -> T;
    Exp2 "exp2" <FLOAT>(T) -> T;
    Log2 "log2" <FLOAT>(T) -> T;
    Sin "sin" <FLOAT>(T) -> T;
    Cos "cos" <FLOAT>(T) -> T;
    Tanh "tanh" <FLOAT>(T) -> T;
    /// Multiplies by a power of two.
    Ldexp "ldexp" <FLOAT>(T, I32) -> T;
    /// The two results of `frexp`. Zero, infinity and NaN keep their value and have the exponent zero.
    FrexpFraction "frexp_fraction" <FLOAT>(T) -> T;
    FrexpExponent "frexp_exponent" <FLOAT>(T) -> I32;
    /// The second operand has the bits of `llvm.is.fpclass`.
    FpClass "fpclass" <FLOAT>(T, I32) -> I1;
    FpExt "fpext" <FLOAT>(FLOAT) -> T;
    FpTrunc "fptrunc" <FLOAT>(FLOAT) -> T;
    /// Rounds toward zero. Out of range, the value is unspecified.
    FpToSi "fptosi" <WORD>(FLOAT) -> T;
    FpToUi "fptoui" <WORD>(FLOAT) -> T;
    SiToFp "sitofp" <FLOAT>(WORD) -> T;
    UiToFp "uitofp" <FLOAT>(WORD) -> T;

    Eq "eq" <WORD>(T, T) -> I1 COMMUTATIVE;
    Ne "ne" <WORD>(T, T) -> I1 COMMUTATIVE;
    Ugt "ugt" <WORD>(T, T) -> I1;
    Uge "uge" <WORD>(T, T) -> I1;
    Ult "ult" <WORD>(T, T) -> I1;
    Ule "ule" <WORD>(T, T) -> I1;
    Sgt "sgt" <WORD>(T, T) -> I1;
    Sge "sge" <WORD>(T, T) -> I1;
    Slt "slt" <WORD>(T, T) -> I1;
    Sle "sle" <WORD>(T, T) -> I1;
    FOeq "foeq" <FLOAT>(T, T) -> I1 COMMUTATIVE;
    FOgt "fogt" <FLOAT>(T, T) -> I1;
    FOge "foge" <FLOAT>(T, T) -> I1;
    FOlt "folt" <FLOAT>(T, T) -> I1;
    FOle "fole" <FLOAT>(T, T) -> I1;
    FOne "fone" <FLOAT>(T, T) -> I1 COMMUTATIVE;
    FOrd "ford" <FLOAT>(T, T) -> I1 COMMUTATIVE;
    FUno "funo" <FLOAT>(T, T) -> I1 COMMUTATIVE;
    FUeq "fueq" <FLOAT>(T, T) -> I1 COMMUTATIVE;
    FUgt "fugt" <FLOAT>(T, T) -> I1;
    FUge "fuge" <FLOAT>(T, T) -> I1;
    FUlt "fult" <FLOAT>(T, T) -> I1;
    FUle "fule" <FLOAT>(T, T) -> I1;
    FUne "fune" <FLOAT>(T, T) -> I1 COMMUTATIVE;

    /// One result for each element. An element narrower than its result is zero-extended.
    Load "load" <ANY>(WORD) -> T;
    /// The address, then the elements.
    Store "store" <ANY>(WORD) -> VOID VARIADIC;
    AtomicXchg "atomic_xchg" <ANY>(WORD, T) -> T;
    AtomicAdd "atomic_add" <WORD>(WORD, T) -> T;
    AtomicSub "atomic_sub" <WORD>(WORD, T) -> T;
    AtomicAnd "atomic_and" <WORD>(WORD, T) -> T;
    AtomicOr "atomic_or" <WORD>(WORD, T) -> T;
    AtomicXor "atomic_xor" <WORD>(WORD, T) -> T;
    AtomicSMax "atomic_smax" <WORD>(WORD, T) -> T;
    AtomicSMin "atomic_smin" <WORD>(WORD, T) -> T;
    AtomicUMax "atomic_umax" <WORD>(WORD, T) -> T;
    AtomicUMin "atomic_umin" <WORD>(WORD, T) -> T;
    AtomicInc "atomic_inc" <WORD>(WORD, T) -> T;
    AtomicDec "atomic_dec" <WORD>(WORD, T) -> T;
    AtomicFAdd "atomic_fadd" <FLOAT>(WORD, T) -> T;
    /// The same with subnormal operands and results flushed. Even where the target says that neither of the two does
    /// just what it should, this one must add, and may flush or not.
    AtomicFAddFtz "atomic_fadd_ftz" <FLOAT>(WORD, T) -> T;
    /// As `maxnum` and `minnum`.
    AtomicFMax "atomic_fmax" <FLOAT>(WORD, T) -> T;
    AtomicFMin "atomic_fmin" <FLOAT>(WORD, T) -> T;
    /// The address, the expected value and the new one. Gives the old value.
    CmpXchg "cmpxchg" <BITS>(WORD, T, T) -> T;
    Fence "fence" <ANY>() -> VOID;

    /// Takes bytes from the stack, at the alignment in the second operand.
    StackAllocate "stack_allocate" <WORD>(T, I32) -> T;
    StackSave "stack_save" <WORD>() -> T;
    StackRestore "stack_restore" <WORD>(T) -> VOID;
    CycleCounter "cycle_counter" <I64>() -> T;
    SteadyCounter "steady_counter" <I64>() -> T;
    Trap "trap" <ANY>() -> VOID;
    DebugTrap "debug_trap" <ANY>() -> VOID;

    /// The terminators. Their successors are the edges of their block.
    Jump "jump" <ANY>() -> VOID;
    /// Takes the first edge if true, else the second.
    Branch "branch" <ANY>(I1) -> VOID;
    /// Takes the edge that the operand numbers.
    JumpTable "jump_table" <ANY>(I32) -> VOID;
    Return "return" <ANY>() -> VOID VARIADIC;
    Unreachable "unreachable" <ANY>() -> VOID;
}

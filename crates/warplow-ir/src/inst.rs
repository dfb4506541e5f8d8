//! What defines a value: an argument, a constant or an instruction.

use crate::{Align, AsmId, CallId, GlobalId, Intrinsic, Pos, TargetIntrinsicId, Type};

/// A run of entries in one of a function's pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    /// Appends `items` to `pool` and returns where they are.
    pub fn append<T>(pool: &mut Vec<T>, items: impl IntoIterator<Item = T>) -> Self {
        let start = pool.len();
        pool.extend(items);
        Self { start: start as u32, len: (pool.len() - start) as u32 }
    }

    /// The same for a list that mostly has one or two items, for which a call of `memcpy` costs more than the copy.
    #[inline(always)]
    pub fn append_few<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let span = Self { start: pool.len() as u32, len: items.len() as u32 };
        match *items {
            [] => {}
            [x] => pool.push(x),
            [x, y] => pool.extend([x, y]),
            _ => pool.extend_from_slice(items),
        }
        span
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The type of the result, which is void if there is none.
    pub ty: Type,
    /// In [`Values::operands`](crate::Values).
    pub operands: Span,
    pub pos: Pos,
    pub flags: Flags,
}

/// An operation. Each variant lists its operands in brackets.
///
/// A constant is a value that stands in no block and is not an argument. A constant expression is an ordinary
/// operation that stands in no block and has only constants as operands. Equal constants need not be one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Arg(u32),
    /// A scalar integer, float or null pointer of at most 64 bits, as its bits, zero-extended.
    Bits(u64),
    /// The memory image of a wider scalar, or of an array of integers or floats, in [`Values::bytes`](crate::Values).
    Bytes(Span),
    /// `zeroinitializer` of a vector or aggregate, and the null of a pointer wider than 64 bits.
    Zero,
    /// `undef` or `poison`; also stands for a metadata or token operand.
    Undef,
    /// The address of a variable, function or alias.
    Global(GlobalId),
    /// `[members...]`: a vector, array or struct. In a block, its members need not be constants.
    Aggregate,

    /// `[left, right]`
    Binary(BinaryOp),
    /// `[value]`
    FNeg,
    /// `[value]`. Never a bitcast between equal types.
    Cast(CastOp),
    /// `[left, right]`
    ICmp(IntCondition),
    /// `[left, right]`
    FCmp(FloatCondition),
    /// `[condition, if true, if false]`
    Select,
    /// `[value]`
    Freeze,
    /// `[values...]`, one for each of these predecessors in [`Body::block_refs`](crate::Body).
    Phi(Span),
    /// `[base, index]`: `base + index * scale`, with the index sign-extended or truncated to the pointer's index
    /// width. Either operand may be a vector. A `getelementptr` is read as a chain of these.
    PtrAdd {
        scale: u64,
    },

    /// `[vector, index]`
    ExtractElement,
    /// `[vector, element, index]`
    InsertElement,
    /// `[left, right]`, with the mask in [`Values::indices`](crate::Values); `u32::MAX` is a poison lane.
    ShuffleVector(Span),
    /// `[aggregate]`, with the path in [`Values::indices`](crate::Values).
    ExtractValue(Span),
    /// `[aggregate, member]`, with the path in [`Values::indices`](crate::Values).
    InsertValue(Span),

    /// `[count]`: room for `count` elements of `size` bytes.
    Alloca {
        size: u64,
        align: Align,
    },
    /// `[address]`
    Load(Access),
    /// `[address, value]`
    Store(Access),
    /// `[address, value]`
    AtomicRmw(RmwOp, Access),
    /// `[address, expected, new]`. The access has the stronger of the success and failure orderings.
    CmpXchg(Access),
    Fence(Ordering, Scope),
    /// `[address of the list]`
    VaArg,

    /// `[arguments..., callee]`
    Call(CallId),
    /// `[arguments...]`, as LangRef lists them.
    Intrinsic(Intrinsic),
    /// `[destination, source or byte, length]`. Volatility is in the flags.
    MemOp {
        op: MemOp,
        dest_align: Align,
        source_align: Align,
    },
    /// `[arguments...]`: a call of an `llvm.*` function that is not an [`Intrinsic`].
    TargetIntrinsic(TargetIntrinsicId),
    /// `[arguments...]`
    Asm(AsmId),

    /// `[]` with one successor, or `[condition]` with two, in [`Body::block_refs`](crate::Body).
    Branch(Span),
    /// `[value, case constants...]`. The successors are the default, then one for each case.
    Switch(Span),
    /// `[]` or `[value]`
    Return,
    Unreachable,
    /// An instruction that a pass has taken out.
    Removed,
}

impl Op {
    pub fn is_terminator(self) -> bool {
        matches!(self, Self::Branch(_) | Self::Switch(_) | Self::Return | Self::Unreachable)
    }

    /// Whether it has no [effects](crate::Module::effects), whatever its flags and its callee.
    #[inline(always)]
    pub fn is_always_pure(self) -> bool {
        use Op::*;
        matches!(self, Aggregate | Binary(_) | FNeg | Cast(_) | ICmp(_) | FCmp(_) | Select | Freeze | Phi(_))
            || matches!(self, PtrAdd { .. } | ExtractElement | InsertElement | ShuffleVector(_))
            || matches!(self, ExtractValue(_) | InsertValue(_))
    }

    /// Whether it only tells the optimiser something, and can be left out.
    pub fn is_marker(self) -> bool {
        matches!(self, Self::Intrinsic(Intrinsic::Assume | Intrinsic::LifetimeStart))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntCondition {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

/// The discriminant is a set of outcomes: 1 equal, 2 greater, 4 less, 8 unordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatCondition {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MemOp {
    Copy,
    Move,
    Set,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RmwOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    UIncWrap,
    UDecWrap,
    USubCond,
    USubSat,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// The threads that an atomic operation synchronises with, whatever the target calls them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Thread,
    Wave,
    Block,
    Cluster,
    Device,
    #[default]
    System,
}

/// How memory is accessed. Volatility and hints are in the instruction's flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align: Align,
    pub ordering: Ordering,
    pub scope: Scope,
}

impl Access {
    pub fn aligned(align: Align) -> Self {
        Self { align, ..Self::default() }
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        const NUW = 1 << 0;
        /// Also `nusw`, which `inbounds` implies.
        const NSW = 1 << 1;
        const EXACT = 1 << 2;
        const DISJOINT = 1 << 3;
        const NNEG = 1 << 4;
        const INBOUNDS = 1 << 5;

        const NNAN = 1 << 6;
        const NINF = 1 << 7;
        const NSZ = 1 << 8;
        const ARCP = 1 << 9;
        const CONTRACT = 1 << 10;
        const AFN = 1 << 11;
        const REASSOC = 1 << 12;
        const FAST = 0x7f << 6;

        const VOLATILE = 1 << 13;
        /// The memory that a load reads does not change while the kernel runs.
        const INVARIANT = 1 << 14;
        const NONTEMPORAL = 1 << 15;
        /// A branch whose `!llvm.loop` forbids unrolling the loop that it closes.
        const NO_UNROLL = 1 << 16;
        /// `!fpmath` allows an error of at least 2.5 ulp.
        const LOOSE = 1 << 17;
        /// A float operation that is rounded by itself, whatever the options allow.
        const STRICT = 1 << 18;
        /// A call that must not make the stack grow. A return of its result follows it.
        const MUST_TAIL = 1 << 19;

        /// `!noalias.addrspace` says that a flat access is not to the stack.
        const NOT_STACK = 1 << 20;
        /// An operation may keep or flush subnormals, whatever the function's mode.
        const ANY_DENORMALS = 1 << 21;
        /// An atomic operation is not on the memory of the host or of another device.
        const NO_REMOTE_MEMORY = 1 << 22;
        /// An atomic operation is not on memory that is coherent with other devices while a kernel runs.
        const NO_FINE_GRAINED_MEMORY = 1 << 23;

        /// A call, or inline assembly, of which no pass may make a second copy.
        const NO_DUPLICATE = 1 << 24;
        /// A fence that orders only the accesses to the memory of the work-group.
        const SHARED_ONLY = 1 << 25;
        /// A read of shared memory that overlaps nothing that its function's intrinsics copy there. Only the code
        /// generator sets it.
        const APART_FROM_COPIES = 1 << 26;
        /// A branch whose `!llvm.loop` asks to unroll the loop that it closes: wholly, or by [`Flags::unroll_count`].
        const UNROLL = 1 << 27;
        const LOOP_HINTS = Self::NO_UNROLL.bits() | 0x1f << 27;
    }
}

impl Flags {
    /// Asks for so many copies of a loop's body. Beyond 16, that is taken to ask for as many as there are rounds.
    pub fn unrolling_by(count: u64) -> Self {
        match count {
            0 => Self::empty(),
            1 => Self::NO_UNROLL,
            2..=16 => Self::UNROLL | Self::from_bits_retain((count as u32 - 1) << 28),
            _ => Self::UNROLL,
        }
    }

    pub fn unroll_count(self) -> Option<u64> {
        Some(u64::from(self.bits() >> 28) + 1).filter(|&count| count > 1)
    }
}

//! A module after decoding.
//!
//! A register is a row of 32 values, one a thread, in a slot of its function's frame. Every kind of source operand
//! (register, literal, negated predicate, address, special register) has the one form `(slot + offset) & mask`.

use std::ops::Range;

use smallvec::SmallVec;

use super::spaces::Spaces;
use super::types::Type;
use crate::Launch;

pub const WARP_SIZE: usize = 32;

pub type Row = [u64; WARP_SIZE];

/// A set of a warp's threads.
pub type Mask = u32;

#[inline]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % WARP_SIZE);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The threads of `mask` that pass `test`.
#[inline]
pub fn lanes_where(mask: Mask, test: impl Fn(usize) -> bool) -> Mask {
    lanes(mask).fold(0, |passed, lane| passed | Mask::from(test(lane)) << lane)
}

/// The slots that every frame starts with.
pub mod slot {
    pub const ZERO: u32 = 0;
    pub const SINK: u32 = 1;
    pub const CARRY: u32 = 2;
    /// The local address of the frame's variables.
    pub const FRAME: u32 = 3;
    /// The height of the thread's stack before the call.
    pub const CALLER_STACK: u32 = 4;
    pub const FIRST_FREE: u32 = 5;
}

#[derive(Clone, Copy)]
pub struct Src {
    pub slot: u32,
    pub offset: u64,
    pub mask: u64,
}

impl Src {
    pub const CARRY: Self = Self { slot: slot::CARRY, offset: 0, mask: 1 };

    pub const fn constant(value: u64) -> Self {
        Self { slot: slot::ZERO, offset: value, mask: u64::MAX }
    }

    #[inline]
    pub fn get(self, registers: &[Row], lane: usize) -> u64 {
        registers[self.slot as usize][lane].wrapping_add(self.offset) & self.mask
    }
}

#[derive(Clone, Copy)]
pub struct Dst {
    pub slot: u32,
    pub mask: u64,
}

impl Dst {
    pub const SINK: Self = Self { slot: slot::SINK, mask: 0 };
    pub const CARRY: Self = Self { slot: slot::CARRY, mask: 1 };

    #[inline]
    pub fn set(self, registers: &mut [Row], lane: usize, value: u64) {
        registers[self.slot as usize][lane] = value & self.mask;
    }
}

/// A thread's mistake.
pub struct Trap {
    pub lane: usize,
    pub cause: String,
}

/// Runs `action` for each thread of `mask`, and blames the first for which it fails.
#[inline]
pub fn for_lanes(mask: Mask, mut action: impl FnMut(usize) -> Result<(), String>) -> Result<(), Trap> {
    lanes(mask).try_for_each(|lane| action(lane).map_err(|cause| Trap { lane, cause }))
}

pub type PlainFn = dyn Fn(&mut [Row], &mut Spaces<'_>, Mask) -> Result<(), Trap>;

/// Fills rows of outputs from rows of inputs, for the threads of the mask.
pub type ExchangeFn = dyn Fn(&[Row], &mut [Row], &mut Spaces<'_>, Mask) -> Result<(), Trap>;

pub enum Op {
    /// Anything that threads do by themselves, before they go on to the next instruction.
    Plain(Box<PlainFn>),
    Collective(Box<Collective>),
    Branch(u32),
    Switch(Src, Vec<u32>),
    Call(Box<Call>),
    Return,
    Exit,
    /// Stops the launch with this cause.
    Fail(String),
    /// Something that is not modelled. It is refused only when a thread reaches it.
    Unsupported(String),
}

impl Op {
    /// An operation that may touch memory or fail, a thread at a time.
    pub fn per_thread(action: impl Fn(&mut [Row], &mut Spaces<'_>, usize) -> Result<(), String> + 'static) -> Self {
        Self::Plain(Box::new(move |registers, spaces, mask| for_lanes(mask, |lane| action(registers, spaces, lane))))
    }

    /// An operation on registers alone.
    pub fn compute_many<const N: usize, const M: usize>(
        dsts: [Dst; M],
        srcs: [Src; N],
        compute: impl Fn([u64; N]) -> [u64; M] + 'static,
    ) -> Self {
        Self::Plain(Box::new(move |registers, _, mask| {
            for lane in lanes(mask) {
                let results = compute(std::array::from_fn(|index| srcs[index].get(registers, lane)));
                for index in 0..M {
                    dsts[index].set(registers, lane, results[index]);
                }
            }
            Ok(())
        }))
    }

    pub fn compute<const N: usize>(dst: Dst, srcs: [Src; N], compute: impl Fn([u64; N]) -> u64 + 'static) -> Self {
        Self::compute_many([dst], srcs, move |operands| [compute(operands)])
    }

    /// Like [`Self::compute`], on each half if `ty` is packed.
    pub fn map<const N: usize>(ty: Type, dst: Dst, srcs: [Src; N], each: impl Fn([u64; N]) -> u64 + 'static) -> Self {
        Self::compute(dst, srcs, move |operands| ty.map(operands, &each))
    }

    pub fn nothing() -> Self {
        Self::Plain(Box::new(|_, _, _| Ok(())))
    }
}

/// An instruction for which threads of a warp wait for each other.
pub struct Collective {
    /// The opcode and its modifiers. Threads at different instructions of the same name can meet.
    pub name: String,
    /// The threads to wait for, or `None` for those that happen to be converged.
    pub members: Option<Src>,
    /// Whether the threads must all be at this very instruction.
    pub aligned: bool,
    pub inputs: Vec<Src>,
    pub outputs: Vec<Dst>,
    pub action: Action,
}

pub enum Action {
    Exchange(Box<ExchangeFn>),
    /// Inputs: the barrier's number, its thread count (0 for all) and a predicate.
    Barrier {
        waits: bool,
        /// Gives the output from the number of true predicates and the number of threads.
        reduce: fn(u32, u32) -> u64,
    },
}

/// Where an argument or a result is, in the caller or in the callee.
#[derive(Clone, Copy)]
pub enum CallSlot {
    /// A register, or a literal whose size is left open.
    Register { src: Src, dst: Dst, size: Option<usize> },
    /// A `.param` variable.
    Frame { offset: u64, size: usize },
}

pub struct Call {
    /// The callee's address.
    pub target: Src,
    pub args: Vec<CallSlot>,
    pub results: Vec<CallSlot>,
}

/// What an instruction means to the registers of `wgmma`.
#[derive(Default)]
pub enum Wgmma {
    #[default]
    None,
    /// A `mov` of a whole value.
    Copy,
    Fence,
    /// It writes its accumulators. `shape` is N and K, and `fragment` has the slots of A.
    Product {
        shape: (usize, usize),
        fragment: Vec<u32>,
    },
}

/// The slots of the registers that an instruction names.
#[derive(Default)]
pub struct Accesses {
    pub reads: SmallVec<[u32; 4]>,
    pub writes: SmallVec<[u32; 4]>,
    pub wgmma: Wgmma,
}

pub struct Instruction {
    pub guard: Option<Src>,
    pub op: Op,
    /// Kept only in a module that may have `wgmma`.
    pub accesses: Option<Box<Accesses>>,
    /// Divergent threads at a lower rank run first. A post-dominator ranks above all that it post-dominates.
    pub rank: u32,
    /// Its place in the module's text.
    pub span: Range<usize>,
}

/// A thread's place in the launch, which is all that most special registers depend on.
pub struct Position<'a> {
    pub launch: &'a Launch,
    pub block: [u32; 3],
    /// Its index in the block.
    pub thread: u32,
}

/// A special register, which gets its value when a frame is made.
pub struct Special {
    pub slot: u32,
    pub axis: usize,
    pub value: fn(&Position<'_>, usize) -> u32,
}

pub struct Body {
    pub entry: u32,
    pub slots: u32,
    pub frame_size: u64,
    pub frame_align: u64,
    pub specials: Vec<Special>,
    pub params: Vec<CallSlot>,
    pub results: Vec<CallSlot>,
}

pub struct Function<'s> {
    pub name: &'s str,
    /// `None` for a declaration, and for the kernels that are not launched.
    pub body: Option<Body>,
}

/// Functions have addresses that no memory has.
const FUNCTION_BASE: u64 = 0xf << 48;
const FUNCTION_STRIDE: u64 = 16;

pub fn function_address(index: usize) -> u64 {
    FUNCTION_BASE + index as u64 * FUNCTION_STRIDE
}

pub struct LoadedPtx<'s> {
    pub text: &'s str,
    pub code: Vec<Instruction>,
    pub functions: Vec<Function<'s>>,
    pub kernel: usize,
}

impl LoadedPtx<'_> {
    pub fn function_at(&self, address: u64) -> Option<usize> {
        let index = (address.checked_sub(FUNCTION_BASE)? / FUNCTION_STRIDE) as usize;
        (index < self.functions.len() && function_address(index) == address).then_some(index)
    }
}

pub fn line_at(text: &str, offset: usize) -> usize {
    1 + text.as_bytes()[..offset].iter().filter(|&&byte| byte == b'\n').count()
}

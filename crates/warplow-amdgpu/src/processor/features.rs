//! The yes-or-no facts of a processor. Whether it has an instruction is not among them: its opcode table says that.

use super::Processor;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Features: u32 {
        /// Its target ID has `xnack`: an access can be replayed after a page fault.
        const XNACK = 1 << 0;
        /// Its target ID has `sramecc`.
        const SRAMECC = 1 << 1;
        /// It can start a kernel with arguments in registers.
        const KERNARG_PRELOAD = 1 << 2;
        /// Compute units come in pairs, over which a work-group may be spread.
        const WORKGROUP_PROCESSORS = 1 << 3;
        /// The mode register has the bits `ieee` and `dx10_clamp`. Without them, a minimum or maximum passes over any NaN.
        const IEEE_MODE = 1 << 4;
        /// Below the system's scope, every atomic operation works in fine-grained and in remote memory.
        const COHERENT_ATOMICS = 1 << 5;
        /// A hardware register counts cycles, in 20 bits.
        const SHADER_CYCLES = 1 << 6;
        /// A load into half of a register leaves the other half as it was.
        const D16_KEEPS_HALF = 1 << 7;
        /// One 64-bit multiply-add scales an index as fast as an extension, a shift and an addition do.
        const MULTIPLIES_INDICES = 1 << 8;
        /// A wave can give up its vector registers by a message.
        const RELEASES_REGISTERS = 1 << 9;
        /// A kernel gets its work-item IDs in three registers, and not ten bits each in one.
        const SEPARATE_ITEM_IDS = 1 << 10;
        /// The work-group's IDs, and the wave's within it, are in trap registers, where any function can read them.
        const IDS_IN_TRAP_REGISTERS = 1 << 11;
        /// Two loads from memory may write their results in either order.
        const UNORDERED_RESULTS = 1 << 12;
        /// An atomic sum of floats in memory keeps subnormals.
        const EXACT_ATOMIC_SUMS = 1 << 13;
        /// Two hardware registers count cycles, in 64 bits.
        const LONG_SHADER_CYCLES = 1 << 14;
        /// `s_getpc_b64` gives 48 bits, and leaves their sign to the program.
        const SHORT_PROGRAM_COUNTER = 1 << 15;
    }
}

bitflags::bitflags! {
    /// Where hardware departs from its manual. `docs/internals/amdgpu-processors.md` has each source and guard.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Errata: u32 {
        /// A dual instruction may miss a fresh result if the halves' like sources are both even or both odd.
        const DUAL_ISSUE_PARITY = 1 << 0;
        /// DPP permutes the second source of a reversed integer subtraction.
        const DPP_REVERSED_SUBTRACTION = 1 << 1;
        /// And that of a shift.
        const DPP_REVERSED_SHIFT = 1 << 2;
        /// A clause of more than 32 instructions can go wrong.
        const LONG_CLAUSE = 1 << 3;
        /// Only the SDWA conversions from fp8 and bf8 are reliable.
        const FP8_CONVERSION = 1 << 4;
        /// A 64-bit shift misreads an amount in the last register that the wave has.
        const SHIFT_AMOUNT_IN_LAST_REGISTER = 1 << 5;
        /// A 64-bit multiply-add writes part of its result before it has read all its sources.
        const MULTIPLY_ADD_OVERLAP = 1 << 6;
        /// A transcendental result is not interlocked.
        const TRANSCENDENTAL_USE = 1 << 7;
        /// A lane permute just after `v_cmpx` sees the old mask.
        const PERMUTE_AFTER_COMPARE = 1 << 8;
        /// `s_trap 2` may do nothing.
        const IGNORED_TRAP = 1 << 9;
        /// The initial scalar registers are wrong unless there are at least 16.
        const FEW_INITIAL_SGPRS = 1 << 10;
        /// A pair of scalar registers that a vector instruction has ever read loses its interlock.
        const SCALAR_WRITE = 1 << 11;
        /// In waves of 64, so does one that a vector instruction has just read as a mask.
        const MASK_WRITE = 1 << 12;
        /// In waves of 64, two fresh results are not both forwarded if the execution mask changed between them.
        const PARTIAL_FORWARDING = 1 << 13;
        /// A plain store at the system's scope can pass earlier accesses.
        const SYSTEM_STORE = 1 << 14;
        /// `s_denorm_mode` can reach an atomic on floats that was issued just before it.
        const EARLY_DENORMAL_MODE = 1 << 15;
    }
}

/// What [`Config::has`](super::Config::has) can be asked.
pub trait Fact {
    fn holds_for(self, processor: &Processor) -> bool;
}

impl Fact for Features {
    #[inline]
    fn holds_for(self, processor: &Processor) -> bool {
        processor.flags.contains(self)
    }
}

impl Fact for Errata {
    #[inline]
    fn holds_for(self, processor: &Processor) -> bool {
        processor.errata.contains(self)
    }
}

//! What the passes need to know of a target.

use std::ops::Range;
use warplow_ir::{Align, Function, Type};

pub trait TargetInfo: Sync {
    /// The address space whose pointers can reach all the others.
    fn flat_space(&self) -> u32;

    /// Where allocas live. One that arrives as a flat pointer is given this space.
    fn stack_space(&self) -> u32;

    /// Where variables that are declared in the flat space live. An `Op::Global` for one may be given this space.
    /// An address in it is its own flat address.
    fn global_space(&self) -> u32;

    /// What the flat pointers among a kernel's arguments, and inside its `byval` arguments, are known to point to.
    fn kernel_pointer_space(&self) -> Option<u32>;

    /// The read-only space in which `byval` arguments arrive, if the target has one.
    ///
    /// An `Op::Arg` that is given this space is only loaded from and copied from: at any offset in a kernel, and by
    /// loads at constant offsets elsewhere. For one that stays flat, the target must provide a generic address.
    /// An intrinsic that makes a pointer into this space from one flat pointer must be a cast.
    fn parameter_space(&self) -> Option<u32>;

    /// Whether a kernel may cast an address in the parameter space to a flat one, and load through that.
    fn has_flat_parameter_addresses(&self) -> bool {
        false
    }

    /// Whether nothing writes to this space while a kernel runs.
    fn is_constant_space(&self, space: u32) -> bool;

    /// Whether atomic and volatile accesses can name this space. If not, those through flat pointers stay flat.
    fn has_atomics(&self, space: u32) -> bool;

    /// The bytes in the widest load or store.
    fn widest_access(&self, space: u32) -> u32;

    /// The alignment that one access of this size needs, or `None` if there is no such access.
    fn access_alignment(&self, _space: u32, bytes: u32) -> Option<Align> {
        bytes.is_power_of_two().then(|| Align::covering(bytes.into()))
    }

    /// The offsets that an access can add to its base, if larger ones are dear.
    fn offset_reach(&self, _space: u32) -> Option<Range<i64>> {
        None
    }

    /// Whether no other compiler optimises the output, so that branches, loops, arrays and the addresses that they share
    /// are the passes' concern.
    fn is_last_optimiser(&self) -> bool {
        false
    }

    /// Whether an address is better computed from an earlier address than from its own 32-bit index. It is not where an
    /// access can add such an index to a base by itself.
    fn chains_addresses(&self) -> bool {
        true
    }

    /// Whether arithmetic on two of this type is better done by one instruction.
    fn packs_pairs_of(&self, _ty: Type) -> bool {
        false
    }

    /// Whether pointers into two different spaces, neither of them flat, can reach the same byte.
    fn may_alias(&self, _a: u32, _b: u32) -> bool {
        false
    }

    /// Whether every object in this space is far smaller than 2 GiB.
    fn is_small_space(&self, _space: u32) -> bool {
        false
    }

    /// One more than the greatest result of the named intrinsic in this function, if it is never negative.
    fn bound_of(&self, _intrinsic: &str, _function: &Function) -> Option<u64> {
        None
    }

    /// The most that the named intrinsic adds to its last operand, if it gives that of some running thread, or more.
    fn most_added_by(&self, _intrinsic: &str) -> Option<u64> {
        None
    }

    /// Whether the named intrinsic depends only on its operands and on which threads run it.
    fn repeats_in_block(&self, _intrinsic: &str) -> bool {
        false
    }

    /// The space that the named intrinsic tests its one operand, a flat pointer, for.
    fn space_tested_by(&self, _intrinsic: &str) -> Option<u32> {
        None
    }

    /// Whether this flat operand of the named intrinsic may be replaced by a pointer into `space`.
    fn accepts_narrowed_pointer(&self, _intrinsic: &str, _operand: usize, _space: u32) -> bool {
        false
    }
}

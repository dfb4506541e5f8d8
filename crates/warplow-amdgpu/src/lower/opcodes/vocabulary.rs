//! What the instruction names in the pattern files mean. The build script checks the rules by the same file.

use warplow_amdgpu_isa::{Op, Row, Traits};

macro_rules! vocabulary {
    ($(#[$meta:meta])* $ty:ident { $($(#[$doc:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $ty { $($(#[$doc])* $variant,)* }

        impl $ty {
            fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

vocabulary! {
    /// Each takes further operands, all constants, after the instruction's own and those of the suffix before it.
    Suffix {
        /// Whether each factor is signed.
        Signs "signs",
        Clamp "clamp",
        /// The control, the row and bank masks, and `bound_ctrl`.
        Dpp "dpp",
        /// The lane that each of eight reads, in three bits each.
        Dpp8 "dpp8",
        /// `fi` and `bound_ctrl`.
        Permute "permute",
        /// Whether the result goes in the upper half.
        Half "half",
        /// Whether a WMMA works on upper halves.
        Upper "upper",
        /// An MFMA's `cbsz`, `abid` and `blgp`.
        Broadcast "broadcast",
        /// The formats of a scaled product's factors, and which byte of each scale to take. The accumulator comes first.
        Scaled "scaled",
        /// The byte or half that a conversion reads, and the byte that it writes.
        FromByte "from_byte",
        FromHalf "from_half",
        ToByte "to_byte",
        /// The cache policy of a buffer intrinsic.
        Policy "policy",
        /// For each of three sources, whether it is a half.
        Mix "mix",
        /// The sources of a packed instruction to negate, a bit each.
        Negate "negate",
        /// It only ties the destination.
        Keep "keep",
        /// Which byte of the source to convert or, for a packed conversion, which half.
        Part "part",
        /// For each of two sources, the byte or half of it to take.
        Select "select",
        /// For each of three packed sources, which half gives each half of the result.
        Halves "halves",
        /// The cache policy of a load whose result goes to LDS, at M0.
        ToLds "to_lds",
    }
}

impl Suffix {
    pub fn operands(self) -> usize {
        match self {
            Self::Keep => 0,
            Self::Clamp | Self::Half | Self::Upper | Self::Policy | Self::ToLds | Self::Negate | Self::Part => 1,
            Self::FromByte | Self::FromHalf | Self::ToByte | Self::Dpp8 => 1,
            Self::Signs | Self::Permute | Self::Select => 2,
            Self::Broadcast | Self::Mix | Self::Halves => 3,
            Self::Dpp | Self::Scaled => 4,
        }
    }
}

/// In the order that they are written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Suffixes(pub(super) [Option<Suffix>; 2]);

impl Suffixes {
    pub const POLICY: Suffix = Suffix::Policy;

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Suffix> {
        self.0.into_iter().flatten()
    }

    #[inline]
    pub fn contains(self, suffix: Suffix) -> bool {
        self.0.contains(&Some(suffix))
    }

    /// Whether the first operand of an instruction with these is the old value of its destination.
    #[inline]
    pub fn ties(self, row: &Row) -> bool {
        use Suffix::*;
        row.traits.contains(Traits::TIED) && !self.contains(Mix)
            || self.iter().any(|suffix| matches!(suffix, Dpp | Permute | Half | Keep | Scaled | ToByte))
    }
}

vocabulary! {
    /// The instructions that are not real.
    Pseudo {
        Low "low",
        High "high",
        UpperHalf "upper_half",
        Pair "pair",
        Negated "negated",
        Absolute "absolute",
        /// The `v_perm_b32` selector for a byte of its second source and then one of its first.
        ByteSelector "byte_selector",
        /// Sets SCC if a flag is true in any active lane.
        AnyLane "any_lane",
        /// A flag's active lanes, as a 64-bit number.
        ActiveLanes "active_lanes",
        FirstLane "first_lane",
        WriteLane "write_lane",
        /// Its first operand in the active lanes, and its second in the others.
        SetInactive "set_inactive",
        /// Its operand, computed with all lanes on.
        WholeWave "whole_wave",
        /// To a value plus a constant.
        SetM0 "set_m0",
        SetVcc "set_vcc",
        Nothing "nothing",
        /// The scheduling hints, with the operands of their intrinsics.
        ScheduleBarrier "schedule_barrier",
        ScheduleGroup "schedule_group",
        Interleave "interleave",
        AsyncMark "async_mark",
        AsyncWait "async_wait",
        /// From the two hardware registers that count them.
        ReadCycles "read_cycles",
        Input "input",
        LoadArguments "load_arguments",
        Aperture "aperture",
        FrameAddress "frame_address",
        GlobalAddress "global_address",
        StackAllocate "stack_allocate",
        StackSave "stack_save",
        StackRestore "stack_restore",
        Fence "fence",
        Image "image",
        Call "call",
        InlineAsm "inline_asm",
        Jump "jump",
        Branch "branch",
        Return "return",
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    Real(Op, Suffixes),
    Pseudo(Pseudo),
}

impl Meaning {
    pub fn of(name: &str) -> Option<Self> {
        if let Some(pseudo) = Pseudo::from_name(name) {
            return Some(Self::Pseudo(pseudo));
        }
        let (mut pieces, mut suffixes) = (name.split('.'), Suffixes::default());
        let op = Op::from_name(pieces.next()?)?;
        for (index, piece) in pieces.enumerate() {
            *suffixes.0.get_mut(index)? = Some(Suffix::from_name(piece)?);
        }
        Some(Self::Real(op, suffixes))
    }
}

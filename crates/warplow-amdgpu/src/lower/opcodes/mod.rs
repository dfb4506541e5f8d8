//! The instructions that rules emit, and their other forms.

#[expect(dead_code, reason = "the build script uses the rest")]
mod vocabulary;

pub use vocabulary::{Meaning, Pseudo, Suffix, Suffixes};

use warplow_amdgpu_isa::Op;

impl Meaning {
    /// For an instruction that is not real, the file with the code that stands in for it.
    pub fn lowered_in(self) -> Option<&'static str> {
        match self {
            Self::Pseudo(Pseudo::Jump | Pseudo::Branch | Pseudo::Return) => Some("lower/control.rs"),
            Self::Pseudo(Pseudo::Fence) => Some("lower/memory.rs"),
            Self::Pseudo(Pseudo::InlineAsm) => Some("lower/asm.rs"),
            Self::Pseudo(Pseudo::Image) => Some("lower/resources.rs"),
            Self::Pseudo(_) => Some("lower/pseudo.rs"),
            _ => None,
        }
    }
}

/// By opcode of the pattern table. The build script finds them.
static MEANINGS: &[Meaning] = {
    use vocabulary::{Meaning::*, Pseudo::*, Suffix::*};
    use warplow_amdgpu_isa::Op::*;
    include!(concat!(env!("OUT_DIR"), "/meanings.rs"))
};

#[inline]
pub fn meaning_of(opcode: u16) -> Meaning {
    MEANINGS[usize::from(opcode)]
}

/// The instruction that gives the same result with its first two sources swapped.
pub fn commuted(op: Op) -> Option<Op> {
    use Op::*;
    Some(match op {
        VAddNcU32 | VAndB32 | VOrB32 | VXorB32 | VMinI32 | VMinU32 | VMaxI32 | VMaxU32 | VMulU32U24 | VMulI32I24 => op,
        VAddF32 | VMulF32 | VMinF32 | VMaxF32 | VAddF16 | VMulF16 | VMinF16 | VMaxF16 | VAddCoU32 | VAddCoCiU32 => op,
        VSubNcU32 => VSubrevNcU32,
        VSubF32 => VSubrevF32,
        VSubrevF32 => VSubF32,
        VSubCoU32 => VSubrevCoU32,
        VSubCoCiU32 => VSubrevCoCiU32,
        _ => return None,
    })
}

/// The store that takes the upper half of its register.
pub fn storing_upper_half(op: Op) -> Option<Op> {
    Some(match op {
        Op::GlobalStoreB16 => Op::GlobalStoreD16HiB16,
        Op::ScratchStoreB16 => Op::ScratchStoreD16HiB16,
        Op::FlatStoreB16 => Op::FlatStoreD16HiB16,
        Op::BufferStoreB16 => Op::BufferStoreD16HiB16,
        Op::GlobalStoreB8 => Op::GlobalStoreD16HiB8,
        Op::FlatStoreB8 => Op::FlatStoreD16HiB8,
        Op::BufferStoreB8 => Op::BufferStoreD16HiB8,
        Op::DsStoreB8 => Op::DsStoreB8D16Hi,
        Op::DsStoreB16 => Op::DsStoreB16D16Hi,
        _ => return None,
    })
}

//! What differs between processors beyond their instructions, and the options that choose among them.
//!
//! No code asks which processor it compiles for. It asks the row for a feature or a number, or the opcode table for an
//! instruction.

mod config;
mod features;
mod llvm_features;
mod pattern_features;
mod rows;
mod table_features;
mod target_id;

pub use config::{Config, Format};
pub use features::{Errata, Features};
pub use rows::PROCESSORS;
pub use table_features::table_has;
pub use target_id::{TargetId, is_own_triple, processor_of_triple};

use warplow_amdgpu_isa::Isa;
use warplow_ir::DataLayout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Processor {
    /// `gfx`, then its version: the major number in decimal, and a hexadecimal digit each for minor and stepping.
    pub name: &'static str,
    /// For a generic processor, the member of its family that device libraries take it for.
    pub stands_for: Option<&'static str>,
    /// `EF_AMDGPU_MACH`.
    pub elf_machine: u32,
    /// In its default waves. [`Config::isa`] has it in those that are compiled for.
    pub isa: Isa,
    pub flags: Features,
    pub errata: Errata,
    pub hazards: Hazards,
    pub cache_control: CacheControl,
    pub scratch_base: ScratchBase,
    /// In its default waves: the vector registers of one SIMD, how many a wave is given at a time, and how many a kernel
    /// descriptor counts as one.
    vector_registers: u32,
    register_granule: u32,
    descriptor_granule: u32,
    /// The most that one wave can have, accumulation registers included.
    pub registers_per_wave: u32,
    /// Those of one SIMD, if its waves share them out. Otherwise each wave has all that it can name.
    pub scalar_registers: Option<u32>,
    /// What a wave is charged for besides its numbered SGPRs: VCC, and perhaps FLAT_SCRATCH and XNACK_MASK.
    pub named_sgprs: u32,
    pub waves_per_simd: u32,
    pub simds_per_cu: u32,
    /// Of one compute unit, and the most for one work-group.
    pub lds_bytes: u32,
    /// The most for one wave.
    pub scratch_bytes: u32,
    /// How many cache lines of its code a kernel can ask to have fetched before it starts.
    pub prefetched_lines: Option<u32>,
    pub padding: Padding,
    pub timing: Timing,
}

impl Processor {
    pub fn find(name: &str) -> Option<Self> {
        PROCESSORS.iter().find(|processor| processor.name == name).copied()
    }

    /// As ROCm's device libraries number it: gfx90a is 9010.
    pub(crate) fn isa_version(&self) -> u64 {
        let digits =
            u64::from_str_radix(self.stands_for.unwrap_or(self.name).trim_start_matches("gfx"), 16).unwrap_or(0);
        let digit = |place: u32| digits >> (4 * place) & 15;
        (10 * digit(3) + digit(2)) * 1000 + digit(1) * 100 + digit(0)
    }
}

/// How instructions that depend on each other are kept apart. Each has a file in `finish/hazards/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazards {
    /// By so many other instructions, as the manual of that generation counts them.
    WaitStates(Cdna),
    /// By the hardware, but for matrix products and errata.
    Interlocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cdna {
    Two,
    Three,
    Four,
}

/// Where the address of a wave's scratch memory is kept. Unless the hardware sets it, the kernel must.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchBase {
    Architected,
    InScalarRegisters,
    InHardwareRegisters,
}

/// How an access or a fence gets past the caches. Each is a memory model of AMDGPUUsage, and an arm in `lower/memory.rs`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CacheControl {
    /// `glc` passes the first level. The second is written back and invalidated for the system: "Memory Model GFX90A".
    FirstLevel,
    /// `sc0` and `sc1` name the scope, and the second-level cache must be written back: "Memory Model GFX942".
    Scopes,
    /// Each level is invalidated by itself: "Memory Model GFX10-GFX11". `glc` passes the first. `dlc` passes the second
    /// on RDNA2, and on RDNA3, where `glc` does that too, it keeps out of the last.
    Levels { dlc_passes_second: bool },
    /// Each instruction has a scope and a temporal hint: "Memory Model GFX12".
    Hints,
}

/// What follows the last function, since the hardware fetches ahead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Padding {
    pub word: u32,
    /// Of the instruction cache. The code is filled up to a whole line, and then `words` follow.
    pub line_bytes: u64,
    pub words: u64,
}

impl Padding {
    pub const S_NOP: u32 = 0xbf80_0000;
    const S_CODE_END: u32 = 0xbf9f_0000;
}

/// Cycles until the next instruction can issue, and until the result can be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Delay {
    pub issue: u16,
    pub result: u16,
}

/// Round estimates, for the scheduler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    pub scalar: Delay,
    pub vector: Delay,
    /// Transcendentals and 32-bit integer products.
    pub slow: Delay,
    pub double: Delay,
    pub scalar_memory: Delay,
    pub lds: Delay,
    pub vector_memory: Delay,
    /// A vector instruction that writes scalar registers.
    pub to_scalar: Delay,
    /// What LDS and the vector cache deliver in a cycle.
    pub lds_bytes: u16,
    pub memory_bytes: u16,
    pub matrix_pass: u16,
    /// The wait states, in cycles, between a vector instruction and a matrix one that reads it, and the other way.
    pub before_matrix: u16,
    pub after_matrix: u16,
    /// Vector instructions can run beside a matrix one.
    pub has_matrix_unit: bool,
}

pub fn data_layout() -> Result<DataLayout, String> {
    DataLayout::parse(
        "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-\
         p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-A5",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_read_from_the_name() {
        let version = |name| Processor { name, ..PROCESSORS[0] }.isa_version();
        assert_eq!(
            ["gfx90a", "gfx942", "gfx1036", "gfx1102", "gfx1201"].map(version),
            [9010, 9402, 10306, 11002, 12001]
        );
    }
}

//! What the model knows of each processor, in cycles. The compiler's scheduler has a table of its own.
//!
//! Rates are those of AMD's instruction set manuals, white papers and matrix instruction calculator. No manual gives the
//! latency of memory: those are round figures, in the range that published microbenchmarks report.

use warplow_amdgpu_isa::{Isa, Op};

/// For how long an instruction keeps its pipe, and when its result can be read.
#[derive(Clone, Copy)]
pub struct Cost {
    pub busy: u64,
    pub latency: u64,
}

const fn cost(busy: u64, latency: u64) -> Cost {
    Cost { busy, latency }
}

pub struct Timing {
    pub isa: Isa,
    /// Between two instructions of a wave. A wait state is as long.
    pub issue: u64,
    /// What a taken branch, or a barrier that all waves have reached, adds to that.
    pub jump: u64,
    pub scalar: Cost,
    pub vector: Cost,
    /// A product of 32-bit integers.
    pub multiply: Cost,
    pub double: Cost,
    pub transcendental: Cost,
    /// Whether other vector instructions can run beside a transcendental one.
    pub has_transcendental_pipe: bool,
    /// Whether they can beside a matrix product.
    pub has_matrix_pipe: bool,
    /// A hit in the scalar cache.
    pub scalar_memory: u64,
    pub lds: u64,
    /// A hit in the last level of cache, where a tile that streams through a loop is at best.
    pub memory: u64,
    /// A hit in the second level.
    pub scratch: u64,
    /// Bytes a cycle, from LDS and from the vector cache. What goes to either takes twice and once as long.
    pub lds_bandwidth: u64,
    pub memory_bandwidth: u64,
    pub has_store_counter: bool,
    /// Whether scalar loads have a counter apart from that of LDS.
    pub has_scalar_counter: bool,
    /// Multiply-adds a cycle in a WMMA, of factors of 16, 8 and 4 bits.
    wmma_rates: [u64; 3],
    registers_per_simd: u32,
    register_granule: u32,
    waves_per_simd: u32,
    /// That of the four SIMDs which share a work-group.
    lds_bytes: u32,
}

pub const CDNA3: Timing = Timing {
    isa: Isa::GFX942,
    issue: 4,
    jump: 16,
    scalar: cost(4, 4),
    vector: cost(4, 4),
    multiply: cost(4, 4),
    double: cost(4, 8),
    transcendental: cost(16, 16),
    has_transcendental_pipe: false,
    has_matrix_pipe: true,
    scalar_memory: 48,
    lds: 64,
    memory: 500,
    scratch: 250,
    lds_bandwidth: 128,
    memory_bandwidth: 64,
    has_store_counter: false,
    has_scalar_counter: false,
    wmma_rates: [0; 3],
    registers_per_simd: 512,
    register_granule: 8,
    waves_per_simd: 8,
    lds_bytes: 64 << 10,
};

pub const RDNA3: Timing = Timing {
    isa: Isa::GFX1100,
    issue: 1,
    jump: 12,
    scalar: cost(1, 2),
    vector: cost(1, 5),
    multiply: cost(4, 8),
    double: cost(32, 36),
    transcendental: cost(4, 10),
    has_transcendental_pipe: true,
    has_matrix_pipe: false,
    scalar_memory: 40,
    lds: 40,
    memory: 400,
    scratch: 200,
    lds_bandwidth: 128,
    memory_bandwidth: 128,
    has_store_counter: true,
    has_scalar_counter: false,
    wmma_rates: [128, 128, 256],
    registers_per_simd: 1536,
    register_granule: 24,
    waves_per_simd: 16,
    lds_bytes: 128 << 10,
};

const CDNA2: Timing = Timing { isa: Isa::GFX90A, multiply: cost(16, 16), ..CDNA3 };

const CDNA4: Timing = Timing { isa: Isa::GFX950, lds_bandwidth: 256, lds_bytes: 160 << 10, ..CDNA3 };

const RDNA2: Timing =
    Timing { isa: Isa::GFX1030, double: cost(16, 20), registers_per_simd: 1024, register_granule: 16, ..RDNA3 };

const RDNA3_5: Timing = Timing { isa: Isa::GFX1150, ..RDNA3 };

const RDNA4: Timing = Timing { isa: Isa::GFX1200, has_scalar_counter: true, wmma_rates: [256, 512, 1024], ..RDNA3 };

impl Timing {
    pub fn of(cpu: &str) -> Option<&'static Self> {
        match cpu {
            "gfx90a" => Some(&CDNA2),
            "gfx942" => Some(&CDNA3),
            "gfx950" => Some(&CDNA4),
            "gfx1030" => Some(&RDNA2),
            "gfx1100" => Some(&RDNA3),
            "gfx1151" => Some(&RDNA3_5),
            "gfx1201" => Some(&RDNA4),
            _ => None,
        }
    }

    /// An MFMA takes four cycles a pass. A WMMA does 256 multiply-adds for each step of its depth, or half as many if it
    /// is sparse, and takes at least 8 cycles.
    pub fn matrix_cycles(&self, op: Op, passes: u8) -> u64 {
        let Some((kind, rest)) = op.name().split_once("_16x16x").filter(|_| !self.has_matrix_pipe) else {
            return 4 * u64::from(passes);
        };
        let depth = rest[..2].parse::<u64>().unwrap_or(16) >> u32::from(kind.starts_with("v_swmmac"));
        let rate = self.wmma_rates[["16", "8"].iter().position(|bits| rest.ends_with(bits)).unwrap_or(2)];
        (256 * depth / rate).max(8)
    }

    /// Waves a SIMD, for work-groups of so many lanes.
    pub fn occupancy(&self, registers: u32, lds_bytes: u32, lanes: u32) -> u32 {
        let by_registers = self.registers_per_simd / registers.max(1).next_multiple_of(self.register_granule);
        let by_lds = (self.lds_bytes / lds_bytes.max(1) * lanes.div_ceil(self.isa.wave_size())).div_ceil(4);
        self.waves_per_simd.min(by_registers).min(by_lds)
    }
}

//! The processors, a row each. `docs/internals/amdgpu-processors.md` says how to add one.

use super::{CacheControl, Cdna, Delay, Errata, Features, Hazards, Padding, Processor, ScratchBase, Timing};
use warplow_amdgpu_isa::Isa;

pub const PROCESSORS: &[Processor] = &[
    GFX90A,
    GFX942,
    GFX950,
    Processor {
        name: "gfx9-4-generic",
        stands_for: Some("gfx942"),
        elf_machine: 0x5f,
        isa: Isa::GFX9_4_GENERIC,
        hazards: GFX950.hazards,
        ..GFX942
    },
    rdna2("gfx1030", 0x36),
    rdna2("gfx1031", 0x37),
    rdna2("gfx1032", 0x38),
    rdna2("gfx1033", 0x39),
    rdna2("gfx1034", 0x3e),
    rdna2("gfx1035", 0x3d),
    rdna2("gfx1036", 0x45),
    Processor { stands_for: Some("gfx1030"), ..rdna2("gfx10-3-generic", 0x53) },
    rdna3("gfx1100", 0x41, (1536, 24), Errata::FEW_INITIAL_SGPRS),
    rdna3("gfx1101", 0x46, (1536, 24), Errata::empty()),
    rdna3("gfx1102", 0x47, (1024, 16), Errata::FEW_INITIAL_SGPRS),
    rdna3("gfx1103", 0x44, (1024, 16), Errata::empty()),
    rdna3_5("gfx1150", 0x43, (1024, 16)),
    rdna3_5("gfx1151", 0x4a, (1536, 24)),
    rdna3_5("gfx1152", 0x55, (1024, 16)),
    rdna3_5("gfx1153", 0x58, (1024, 16)),
    Processor { stands_for: Some("gfx1103"), ..rdna3("gfx11-generic", 0x54, (1024, 16), Errata::FEW_INITIAL_SGPRS) },
    rdna4("gfx1200", 0x48),
    rdna4("gfx1201", 0x4e),
    Processor { stands_for: Some("gfx1200"), ..rdna4("gfx12-generic", 0x59) },
];

const fn delay(issue: u16, result: u16) -> Delay {
    Delay { issue, result }
}

const GFX942: Processor = Processor {
    name: "gfx942",
    stands_for: None,
    elf_machine: 0x4c,
    isa: Isa::GFX942,
    flags: Features::XNACK
        .union(Features::SRAMECC)
        .union(Features::KERNARG_PRELOAD)
        .union(Features::COHERENT_ATOMICS)
        .union(Features::IEEE_MODE),
    errata: Errata::DPP_REVERSED_SUBTRACTION
        .union(Errata::DPP_REVERSED_SHIFT)
        .union(Errata::FP8_CONVERSION)
        .union(Errata::SHIFT_AMOUNT_IN_LAST_REGISTER),
    hazards: Hazards::WaitStates(Cdna::Three),
    cache_control: CacheControl::Scopes,
    scratch_base: ScratchBase::Architected,
    vector_registers: 512,
    register_granule: 8,
    descriptor_granule: 8,
    registers_per_wave: 512,
    scalar_registers: Some(800),
    named_sgprs: 6,
    waves_per_simd: 8,
    simds_per_cu: 4,
    lds_bytes: 65536,
    scratch_bytes: 0x1fff << 10,
    prefetched_lines: None,
    padding: Padding { word: Padding::S_NOP, line_bytes: 64, words: 256 },
    timing: Timing {
        scalar: delay(4, 4),
        vector: delay(4, 4),
        slow: delay(16, 16),
        double: delay(4, 8),
        scalar_memory: delay(4, 100),
        lds: delay(4, 80),
        vector_memory: delay(4, 500),
        to_scalar: delay(4, 12),
        lds_bytes: 128,
        memory_bytes: 64,
        matrix_pass: 4,
        before_matrix: 8,
        after_matrix: 16,
        has_matrix_unit: true,
    },
};

const GFX90A: Processor = Processor {
    name: "gfx90a",
    elf_machine: 0x3f,
    isa: Isa::GFX90A,
    flags: GFX942.flags.difference(Features::COHERENT_ATOMICS),
    errata: GFX942.errata.difference(Errata::FP8_CONVERSION),
    hazards: Hazards::WaitStates(Cdna::Two),
    cache_control: CacheControl::FirstLevel,
    scratch_base: ScratchBase::InScalarRegisters,
    timing: Timing { to_scalar: delay(4, 4), ..GFX942.timing },
    ..GFX942
};

const GFX950: Processor = Processor {
    name: "gfx950",
    elf_machine: 0x4f,
    isa: Isa::GFX950,
    errata: GFX942.errata.difference(Errata::FP8_CONVERSION),
    hazards: Hazards::WaitStates(Cdna::Four),
    lds_bytes: 160 << 10,
    timing: Timing { lds_bytes: 256, after_matrix: 20, ..GFX942.timing },
    ..GFX942
};

/// They differ in their register files, given with their granules, and in a few errata.
const fn rdna3(name: &'static str, elf_machine: u32, registers: (u32, u32), errata: Errata) -> Processor {
    Processor {
        name,
        stands_for: None,
        elf_machine,
        isa: Isa::GFX1100,
        flags: Features::WORKGROUP_PROCESSORS
            .union(Features::IEEE_MODE)
            .union(Features::SHADER_CYCLES)
            .union(Features::D16_KEEPS_HALF)
            .union(Features::RELEASES_REGISTERS)
            .union(Features::MULTIPLIES_INDICES),
        errata: errata
            .union(Errata::DUAL_ISSUE_PARITY)
            .union(Errata::DPP_REVERSED_SUBTRACTION)
            .union(Errata::LONG_CLAUSE)
            .union(Errata::MULTIPLY_ADD_OVERLAP)
            .union(Errata::TRANSCENDENTAL_USE)
            .union(Errata::PERMUTE_AFTER_COMPARE)
            .union(Errata::MASK_WRITE)
            .union(Errata::PARTIAL_FORWARDING)
            .union(Errata::IGNORED_TRAP),
        hazards: Hazards::Interlocked,
        cache_control: CacheControl::Levels { dlc_passes_second: false },
        scratch_base: ScratchBase::Architected,
        vector_registers: registers.0,
        register_granule: registers.1,
        descriptor_granule: 8,
        registers_per_wave: 256,
        scalar_registers: None,
        named_sgprs: 2,
        waves_per_simd: 16,
        simds_per_cu: 2,
        lds_bytes: 65536,
        scratch_bytes: 0x7fff << 8,
        prefetched_lines: Some(63),
        padding: Padding { word: Padding::S_CODE_END, line_bytes: 128, words: 96 },
        timing: Timing {
            scalar: delay(1, 2),
            vector: delay(1, 5),
            slow: delay(4, 10),
            double: delay(32, 38),
            scalar_memory: delay(1, 50),
            lds: delay(2, 40),
            vector_memory: delay(2, 400),
            to_scalar: delay(1, 5),
            lds_bytes: 128,
            memory_bytes: 128,
            matrix_pass: 8,
            before_matrix: 0,
            after_matrix: 0,
            has_matrix_unit: false,
        },
    }
}

const fn rdna3_5(name: &'static str, elf_machine: u32, registers: (u32, u32)) -> Processor {
    let older = rdna3(name, elf_machine, registers, Errata::empty());
    let mended = Errata::MULTIPLY_ADD_OVERLAP.union(Errata::TRANSCENDENTAL_USE).union(Errata::IGNORED_TRAP);
    Processor { isa: Isa::GFX1150, errata: older.errata.difference(mended), ..older }
}

const fn rdna2(name: &'static str, elf_machine: u32) -> Processor {
    let newer = rdna3(name, elf_machine, (1024, 16), Errata::empty());
    Processor {
        isa: Isa::GFX1030,
        flags: newer
            .flags
            .difference(Features::RELEASES_REGISTERS.union(Features::SHADER_CYCLES))
            .union(Features::SEPARATE_ITEM_IDS),
        errata: Errata::DPP_REVERSED_SUBTRACTION
            .union(Errata::DPP_REVERSED_SHIFT)
            .union(Errata::PERMUTE_AFTER_COMPARE)
            .union(Errata::EARLY_DENORMAL_MODE),
        cache_control: CacheControl::Levels { dlc_passes_second: true },
        scratch_base: ScratchBase::InHardwareRegisters,
        scratch_bytes: 0x1fff << 10,
        prefetched_lines: None,
        padding: Padding { line_bytes: 64, words: 48, ..newer.padding },
        timing: Timing { double: delay(16, 22), ..newer.timing },
        ..newer
    }
}

const fn rdna4(name: &'static str, elf_machine: u32) -> Processor {
    let older = rdna3(name, elf_machine, (1536, 24), Errata::empty());
    Processor {
        isa: Isa::GFX1200,
        flags: older
            .flags
            .difference(Features::IEEE_MODE.union(Features::SHADER_CYCLES))
            .union(Features::COHERENT_ATOMICS)
            .union(Features::IDS_IN_TRAP_REGISTERS)
            .union(Features::UNORDERED_RESULTS)
            .union(Features::EXACT_ATOMIC_SUMS)
            .union(Features::LONG_SHADER_CYCLES)
            .union(Features::SHORT_PROGRAM_COUNTER),
        errata: Errata::DPP_REVERSED_SUBTRACTION
            .union(Errata::LONG_CLAUSE)
            .union(Errata::PERMUTE_AFTER_COMPARE)
            .union(Errata::SCALAR_WRITE)
            .union(Errata::SYSTEM_STORE),
        cache_control: CacheControl::Hints,
        scratch_bytes: 0x3_ffff << 8,
        prefetched_lines: Some(255),
        timing: Timing { matrix_pass: 4, ..older.timing },
        ..older
    }
}

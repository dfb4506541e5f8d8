//! The processors that are simulated, a row each. The compiler has rows of its own, so that one can check the other.

use std::sync::LazyLock;

use warplow_amdgpu_isa::Isa;

use super::check::errata::*;
use super::timing;

/// The manual that a processor follows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Architecture {
    Cdna2,
    Cdna3,
    Cdna4,
    Rdna2,
    /// And RDNA3.5.
    Rdna3,
    Rdna4,
}

/// A processor in waves of one size.
#[derive(Clone, Copy)]
pub(super) struct Processor {
    pub name: &'static str,
    /// `EF_AMDGPU_MACH`.
    pub elf_machine: u32,
    pub architecture: Architecture,
    pub isa: Isa,
    /// The vector registers of a SIMD, and how many a wave is given at a time.
    pub register_file: (u32, u32),
    /// The most for a block.
    pub lds_bytes: u32,
    /// Those of its architecture, and its own.
    pub errata: [&'static [&'static Erratum]; 2],
    pub timing: &'static timing::Model,
}

impl Processor {
    pub fn is_cdna(&self) -> bool {
        matches!(self.architecture, Architecture::Cdna2 | Architecture::Cdna3 | Architecture::Cdna4)
    }

    /// Whether hardware tells a wave where its scratch is. Otherwise the kernel works that out.
    pub fn has_architected_scratch(&self) -> bool {
        !matches!(self.architecture, Architecture::Cdna2 | Architecture::Rdna2)
    }

    /// Whether a vector instruction runs on one half of the wave, and then on the other.
    pub fn runs_in_halves(&self) -> bool {
        !self.is_cdna() && self.isa.wave_size() == 64
    }

    pub fn in_waves_of(&'static self, lanes: u32) -> Option<&'static Processor> {
        static WIDENED: LazyLock<Vec<Processor>> = LazyLock::new(|| {
            let widened = |cpu: &Processor| {
                let (file, granule) = cpu.register_file;
                Some(Processor { isa: cpu.isa.in_waves_of(64)?, register_file: (file / 2, granule / 2), ..*cpu })
            };
            PROCESSORS.iter().filter(|cpu| cpu.isa.wave_size() == 32).filter_map(widened).collect()
        });
        [self].into_iter().chain(&*WIDENED).find(|cpu| cpu.name == self.name && cpu.isa.wave_size() == lanes)
    }
}

/// Each in its narrowest waves. A generic processor has the least resources, the longest waits and all the errata of
/// its family.
pub(super) const PROCESSORS: &[Processor] = &[
    Processor {
        name: "gfx90a",
        elf_machine: 0x3f,
        architecture: Architecture::Cdna2,
        isa: Isa::GFX90A,
        errata: [CDNA_ERRATA, &[]],
        ..GFX942
    },
    GFX942,
    Processor { name: "gfx950", elf_machine: 0x4f, isa: Isa::GFX950, lds_bytes: 160 << 10, ..CDNA4 },
    Processor { name: "gfx9-4-generic", elf_machine: 0x5f, isa: Isa::GFX9_4_GENERIC, ..CDNA4 },
    rdna2("gfx1030", 0x36),
    rdna2("gfx1031", 0x37),
    rdna2("gfx1032", 0x38),
    rdna2("gfx1033", 0x39),
    rdna2("gfx1034", 0x3e),
    rdna2("gfx1035", 0x3d),
    rdna2("gfx1036", 0x45),
    rdna2("gfx10-3-generic", 0x53),
    rdna3("gfx1100", 0x41, (1536, 24), GFX1100_ERRATA),
    rdna3("gfx1101", 0x46, (1536, 24), GFX1101_ERRATA),
    rdna3("gfx1102", 0x47, (1024, 16), GFX1100_ERRATA),
    rdna3("gfx1103", 0x44, (1024, 16), GFX1101_ERRATA),
    Processor { isa: Isa::GFX1150, ..rdna3("gfx1150", 0x43, (1024, 16), &[]) },
    Processor { isa: Isa::GFX1150, ..rdna3("gfx1151", 0x4a, (1536, 24), &[]) },
    Processor { isa: Isa::GFX1150, ..rdna3("gfx1152", 0x55, (1024, 16), &[]) },
    Processor { isa: Isa::GFX1150, ..rdna3("gfx1153", 0x58, (1024, 16), &[]) },
    rdna3("gfx11-generic", 0x54, (1024, 16), GFX1100_ERRATA),
    rdna4("gfx1200", 0x48),
    rdna4("gfx1201", 0x4e),
    rdna4("gfx12-generic", 0x59),
];

const GFX942: Processor = Processor {
    name: "gfx942",
    elf_machine: 0x4c,
    architecture: Architecture::Cdna3,
    isa: Isa::GFX942,
    register_file: (512, 8),
    lds_bytes: 64 << 10,
    errata: [CDNA_ERRATA, &[DOT_MODIFIERS, STORE_DATA, FP8_CONVERSION]],
    timing: &timing::CDNA,
};

const CDNA4: Processor =
    Processor { architecture: Architecture::Cdna4, errata: [CDNA_ERRATA, &[DOT_MODIFIERS, STORE_DATA]], ..GFX942 };

const fn rdna2(name: &'static str, elf_machine: u32) -> Processor {
    Processor {
        name,
        elf_machine,
        architecture: Architecture::Rdna2,
        isa: Isa::GFX1030,
        register_file: (1024, 16),
        lds_bytes: 64 << 10,
        errata: [RDNA2_ERRATA, &[]],
        timing: &timing::RDNA,
    }
}

const fn rdna3(
    name: &'static str,
    elf_machine: u32,
    register_file: (u32, u32),
    errata: &'static [&'static Erratum],
) -> Processor {
    let (architecture, isa) = (Architecture::Rdna3, Isa::GFX1100);
    Processor { architecture, isa, register_file, errata: [RDNA3_ERRATA, errata], ..rdna2(name, elf_machine) }
}

const fn rdna4(name: &'static str, elf_machine: u32) -> Processor {
    let (architecture, isa, register_file) = (Architecture::Rdna4, Isa::GFX1200, (1536, 24));
    Processor { architecture, isa, register_file, errata: [RDNA4_ERRATA, &[]], ..rdna2(name, elf_machine) }
}

const CDNA_ERRATA: &[&Erratum] = &[
    DPP_SUBTRACTION,
    DPP_SHIFT,
    DOT_ADDEND,
    DOT_CONSTANT,
    SCALAR_REPLAY,
    CLAUSE_REPLAY,
    SHIFT_AMOUNT,
    NEGATIVE_SCRATCH,
    STALE_VCCZ,
];

const RDNA2_ERRATA: &[&Erratum] =
    &[DPP_SUBTRACTION, DPP_SHIFT, MIXED_CLAUSE, DOT_ADDEND, DOT_CONSTANT, PERMUTE_AFTER_COMPARE, SCALAR_OVERWRITE];

const RDNA3_ERRATA: &[&Erratum] = &[
    DUAL_ISSUE_PARITY,
    DPP_SUBTRACTION,
    LONG_CLAUSE,
    MIXED_CLAUSE,
    DOT_ADDEND,
    DOT_MODIFIERS,
    DOT_CONSTANT,
    PERMUTE_AFTER_COMPARE,
    SCRATCH_CARRY,
    SCALAR_OVERWRITE,
    PARTIAL_FORWARDING,
    MASK_WRITE,
];

const RDNA4_ERRATA: &[&Erratum] = &[
    DUAL_ISSUE_OVERWRITE,
    DPP_SUBTRACTION,
    LONG_CLAUSE,
    MIXED_CLAUSE,
    DOT_ADDEND,
    DOT_MODIFIERS,
    DOT_CONSTANT,
    PERMUTE_AFTER_COMPARE,
    SCALAR_OVERWRITE,
    SGPR_READ,
];

const GFX1100_ERRATA: &[&Erratum] = &[MULTIPLY_ADD, TRANSCENDENTAL_USE, IGNORED_TRAP, FEW_INITIAL_SGPRS];
const GFX1101_ERRATA: &[&Erratum] = &[MULTIPLY_ADD, TRANSCENDENTAL_USE, IGNORED_TRAP];

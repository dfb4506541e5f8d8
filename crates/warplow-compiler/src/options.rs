//! What to compile for, and how.

use crate::Error;
use crate::target::Target;
use warplow_amdgpu::OPTIONAL_PASSES;
use warplow_codegen::{Contraction, Settings};

/// The options of a compilation. Start from [`Options::for_processor`] or the default, and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `-mcpu`, such as `sm_90`. Without it, the module's `target-cpu` is used.
    pub processor: Option<String>,
    /// `-mtriple` or `-march`. It replaces the module's triple.
    pub triple: Option<String>,
    /// `-mattr`, such as `+ptx87`.
    pub features: String,
    /// `-O`.
    pub opt_level: OptLevel,
    /// `--optimize`: inline and optimise first, as `opt -O2` would. It has no effect at `O0`.
    pub optimize: bool,
    /// `-filetype`.
    pub file_type: FileType,
    /// Fill [`Output::assembly`](crate::Output::assembly), which spares a second compilation for the text.
    pub with_assembly: bool,
    /// `-fp-contract`.
    pub fp_contract: FpContract,
    /// `-denormal-fp-math-f32=preserve-sign`: subnormal `float`s count as zero in each function that names no mode.
    pub flush_subnormals: bool,
    /// `-nvptx-short-ptr`: pointers into shared, constant and local memory have 32 bits.
    pub short_pointers: bool,
    /// `-nvptx-prec-divf32`: how NVIDIA divides `float`s, whatever the IR allows.
    pub nvptx_division: Option<Division>,
    /// `-nvptx-prec-sqrtf32`: whether NVIDIA's square roots of `float`s are correctly rounded, whatever the IR allows.
    pub nvptx_exact_sqrt: Option<bool>,
    /// `-nvptx-fma-level`: for NVIDIA, it replaces `fp_contract`.
    pub nvptx_fp_contract: Option<FpContract>,
    /// `--relax-cuda-atomics`: the atomic functions of clang's CUDA headers have CUDA's meaning, and no fences. The
    /// module must not have been through an inliner.
    pub relax_cuda_atomics: bool,
    /// `--amdhsa-code-object-version`. A module that states another is an error.
    pub code_object_version: Option<u32>,
    /// `-amdgpu-kernarg-preload-count`: how many of a kernel's first arguments to treat as `inreg`.
    pub preloaded_arguments: usize,
    /// `-amdgpu-early-inline-all`: on AMD, each function that is not `noinline` is inlined where it can be.
    pub inline_all: bool,
    /// `-amdgpu-function-calls=false`, which does the same.
    pub avoid_calls: bool,
    /// `-amdgpu-internalize-symbols`: on AMD, kernels are the only functions that stay visible.
    pub internalize: bool,
    /// `-function-sections`: in AMD's objects and assembly, each function has a section, which a linker can drop.
    pub function_sections: bool,
    /// `--define`: answers to `__nvvm_reflect`, such as `__CUDA_FTZ`, and values of AMD's control constants, such as
    /// `__oclc_finite_only_opt`.
    pub definitions: Vec<(String, u64)>,
    /// The most threads for a large module; zero for one a core. The output does not depend on it.
    pub threads: usize,
    /// `--time-passes`: fill [`Output::times`](crate::Output::times).
    pub time_passes: bool,
    /// `--print-after`: the [`stages`](crate::stages) to show in [`Output::dumps`](crate::Output::dumps).
    pub print_after: Vec<String>,
    /// `-verify-machineinstrs`: on AMD, check the machine code between passes, and the register allocation.
    pub verify_machine_code: bool,
    /// `--disable-pass`: the optional machine passes of the AMD target to leave out. Their names may change.
    pub disabled_passes: Vec<String>,
}

/// How much work goes into the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum OptLevel {
    /// Only the passes that correct code needs.
    O0,
    /// At present the same as `O2`.
    O1,
    /// All the passes of the back end.
    #[default]
    O2,
    /// At present the same as `O2`.
    O3,
}

/// The kind of output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Text: PTX, or AMD's assembly.
    #[default]
    Assembly,
    /// AMD: a relocatable ELF file.
    Object,
    /// AMD: the shared object that the runtime loads.
    Hsaco,
    /// What the vendor's runtime loads: `Hsaco` for AMD, and `Assembly` for NVIDIA.
    Loadable,
}

/// When a multiplication and an addition may be rounded as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FpContract {
    /// Only in `llvm.fma`.
    Off,
    /// Also where the IR allows it, by `contract` flags or `llvm.fmuladd`.
    #[default]
    On,
    /// Everywhere.
    Fast,
}

/// How exact a quotient is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Division {
    /// PTX's `div.approx`, which gives zero for a divisor beyond 2^126.
    Approximate,
    /// `div.full`: within 2 ulp.
    FullRange,
    /// Correctly rounded.
    Exact,
}

impl Options {
    pub(crate) fn optimizes(&self) -> bool {
        self.optimize && self.opt_level != OptLevel::O0
    }

    /// The default options for a processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }

    pub(crate) fn settings(&self, target: &Target) -> Settings {
        let own = self.nvptx_fp_contract.filter(|_| matches!(target, Target::Nvptx(_)));
        let contraction = match own.unwrap_or(self.fp_contract) {
            FpContract::Off => Contraction::Off,
            FpContract::On => Contraction::On,
            FpContract::Fast => Contraction::Fast,
        };
        Settings {
            level: self.opt_level as u8,
            optimize: self.optimizes(),
            contraction,
            threads: self.threads,
            verify_machine_code: self.verify_machine_code,
            disabled_passes: warplow_amdgpu::pass_bits(&self.disabled_passes),
        }
    }

    /// Fails unless the passes and stages that are named exist.
    pub(crate) fn check_names(&self) -> Result<(), Error> {
        if let Some(pass) = self.disabled_passes.iter().find(|pass| !OPTIONAL_PASSES.contains(&pass.as_str())) {
            return Err(Error::unknown("pass", pass, &OPTIONAL_PASSES));
        }
        match self.print_after.iter().find(|stage| !crate::stages().contains(&stage.as_str())) {
            Some(stage) => Err(Error::unknown("stage", stage, &crate::stages())),
            None => Ok(()),
        }
    }
}

//! What to compile for, and how.

use crate::Error;
use warplow_codegen::{Contraction, Settings};

/// The options of a compilation. Each is named after its flag in the command's `--help`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// `-mcpu`, such as `sm_90`. Without it, the module's `target-cpu` is used.
    pub processor: Option<String>,
    /// `-mtriple` or `-march`. It replaces the module's triple.
    pub triple: Option<String>,
    /// `-mattr`, such as `+ptx87`.
    pub features: String,
    pub opt_level: OptLevel,
    /// `--optimize`: inline and optimise first, as `opt -O2` would. It has no effect at `O0`.
    pub optimize: bool,
    pub file_type: FileType,
    pub fp_contract: FpContract,
    /// `-nvptx-short-ptr`: pointers into shared, constant and local memory have 32 bits.
    pub short_pointers: bool,
    /// `--define`: answers to `__nvvm_reflect`, such as `__CUDA_FTZ`, and values of AMD's control constants, such as
    /// `__oclc_finite_only_opt`.
    pub definitions: Vec<(String, u64)>,
    /// The most threads for a large module; zero for one a core. The output does not depend on it.
    pub threads: usize,
    pub time_passes: bool,
    /// Names from [`stages`](crate::stages).
    pub print_after: Vec<String>,
}

/// The levels above `O0` run the same passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OptLevel {
    O0,
    O1,
    #[default]
    O2,
    O3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    #[default]
    Assembly,
    /// AMD: a relocatable ELF file.
    Object,
    /// What the vendor's runtime loads: for AMD a shared object, and for NVIDIA PTX.
    Loadable,
}

/// When a multiplication and an addition may be rounded as one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FpContract {
    /// Only in `llvm.fma`.
    Off,
    /// Also where the IR allows it, by `contract` flags or `llvm.fmuladd`.
    #[default]
    On,
    /// Everywhere.
    Fast,
}

impl Options {
    /// The default options for a processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }

    pub(crate) fn settings(&self) -> Settings {
        let contraction = match self.fp_contract {
            FpContract::Off => Contraction::Off,
            FpContract::On => Contraction::On,
            FpContract::Fast => Contraction::Fast,
        };
        Settings { level: self.opt_level as u8, optimize: self.optimize, contraction, threads: self.threads }
    }

    pub(crate) fn checked_stages(&self) -> Result<Vec<String>, Error> {
        match self.print_after.iter().find(|stage| !crate::stages().contains(&stage.as_str())) {
            Some(stage) => Err(Error::unknown("stage", stage, &crate::stages())),
            None => Ok(self.print_after.clone()),
        }
    }
}

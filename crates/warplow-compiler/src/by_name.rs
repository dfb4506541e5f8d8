//! Options by their names, as text. The command, the C API and Python all set them here.

use crate::{Division, Error, FileType, FpContract, OptLevel, Options};
use warplow_amdgpu::OPTIONAL_PASSES;

const LEVELS: [(&str, OptLevel); 4] =
    [("0", OptLevel::O0), ("1", OptLevel::O1), ("2", OptLevel::O2), ("3", OptLevel::O3)];
const FILE_TYPES: [(&str, FileType); 4] = [
    ("asm", FileType::Assembly),
    ("obj", FileType::Object),
    ("hsaco", FileType::Hsaco),
    ("loadable", FileType::Loadable),
];
const CONTRACTIONS: [(&str, FpContract); 3] =
    [("off", FpContract::Off), ("on", FpContract::On), ("fast", FpContract::Fast)];
const DENORMAL_MODES: [(&str, bool); 2] = [("ieee", false), ("preserve-sign", true)];
const DIVISIONS: [(&str, Division); 3] =
    [("0", Division::Approximate), ("1", Division::FullRange), ("2", Division::Exact)];
const FMA_LEVELS: [(&str, FpContract); 3] = [("0", FpContract::Off), ("1", FpContract::Fast), ("2", FpContract::Fast)];
const CODE_OBJECT_VERSIONS: [(&str, u32); 3] = [("4", 4), ("5", 5), ("6", 6)];
const TRUTHS: [(&str, bool); 2] = [("true", true), ("false", false)];

impl Options {
    /// Sets an option by the name of its flag, without dashes. `define` and `disable-pass` add to what is there.
    ///
    /// ```
    /// # use warplow_compiler as warplow;
    /// let mut options = warplow::Options::default();
    /// options.set("fp-contract", "fast")?;
    /// assert_eq!(options.fp_contract, warplow::FpContract::Fast);
    /// assert_eq!(options.set("O", "4").unwrap_err().message, "it takes one of 0, 1, 2, 3");
    /// # Ok::<(), warplow::Error>(())
    /// ```
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        match name {
            "mcpu" => self.processor = Some(value.into()),
            "mtriple" => self.triple = Some(value.into()),
            "mattr" => self.features = value.into(),
            "O" => self.opt_level = choose(value, &LEVELS)?,
            "optimize" => self.optimize = choose(value, &TRUTHS)?,
            "nvptx-short-ptr" => self.short_pointers = choose(value, &TRUTHS)?,
            "filetype" => self.file_type = choose(value, &FILE_TYPES)?,
            "fp-contract" => self.fp_contract = choose(value, &CONTRACTIONS)?,
            "denormal-fp-math-f32" => self.flush_subnormals = choose(value, &DENORMAL_MODES)?,
            "nvptx-prec-divf32" => self.nvptx_division = Some(choose(value, &DIVISIONS)?),
            "nvptx-prec-sqrtf32" => self.nvptx_exact_sqrt = Some(choose(value, &TRUTHS)?),
            "nvptx-fma-level" => self.nvptx_fp_contract = Some(choose(value, &FMA_LEVELS)?),
            "relax-cuda-atomics" => self.relax_cuda_atomics = choose(value, &TRUTHS)?,
            "amdhsa-code-object-version" => self.code_object_version = Some(choose(value, &CODE_OBJECT_VERSIONS)?),
            "amdgpu-kernarg-preload-count" => self.preloaded_arguments = number(value)?,
            "amdgpu-early-inline-all" => self.inline_all = choose(value, &TRUTHS)?,
            "amdgpu-function-calls" => self.avoid_calls = !choose(value, &TRUTHS)?,
            "amdgpu-internalize-symbols" => self.internalize = choose(value, &TRUTHS)?,
            "function-sections" => self.function_sections = choose(value, &TRUTHS)?,
            "define" => {
                let parts = value.split_once('=').filter(|parts| !parts.0.is_empty());
                let definition = parts.and_then(|(name, number)| Some((name.to_owned(), number.parse().ok()?)));
                let misspelt = || Error::in_options("it takes NAME=NUMBER, as in __CUDA_FTZ=1");
                self.definitions.push(definition.ok_or_else(misspelt)?);
            }
            "verify-machineinstrs" => self.verify_machine_code = choose(value, &TRUTHS)?,
            "disable-pass" => {
                self.disabled_passes.push(choose(value, &OPTIONAL_PASSES.map(|pass| (pass, pass)))?.into())
            }
            "threads" => self.threads = number(value)?,
            _ => return Err(Error::in_options("there is no such option")),
        }
        Ok(())
    }

    /// The values that an option takes, if it takes one of a few.
    pub fn choices(name: &str) -> Vec<&'static str> {
        match name {
            "O" => names(&LEVELS),
            "optimize"
            | "nvptx-short-ptr"
            | "verify-machineinstrs"
            | "nvptx-prec-sqrtf32"
            | "relax-cuda-atomics"
            | "amdgpu-early-inline-all"
            | "amdgpu-function-calls"
            | "function-sections"
            | "amdgpu-internalize-symbols" => names(&TRUTHS),
            "nvptx-prec-divf32" => names(&DIVISIONS),
            "nvptx-fma-level" => names(&FMA_LEVELS),
            "amdhsa-code-object-version" => names(&CODE_OBJECT_VERSIONS),
            "disable-pass" => OPTIONAL_PASSES.into(),
            "filetype" => names(&FILE_TYPES),
            "fp-contract" => names(&CONTRACTIONS),
            "denormal-fp-math-f32" => names(&DENORMAL_MODES),
            _ => Vec::new(),
        }
    }
}

fn number(value: &str) -> Result<usize, Error> {
    value.parse().map_err(|_| Error::in_options("it takes a number"))
}

fn names<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
    choices.iter().map(|choice| choice.0).collect()
}

fn choose<T: Copy>(value: &str, choices: &[(&'static str, T)]) -> Result<T, Error> {
    let chosen = choices.iter().find(|choice| choice.0 == value).map(|choice| choice.1);
    chosen.ok_or_else(|| Error::in_options(format!("it takes one of {}", names(choices).join(", "))))
}

//! The options and inputs of a compilation, as a C caller gathers them.

use crate::result::{INVALID_ARGUMENT, OK, WarplowResult, WarplowStatus};
use std::ffi::CStr;
use warplow_compiler::{Compiler, Input, Options};

#[derive(Default)]
pub struct WarplowJob {
    options: Options,
    sources: Vec<Source>,
    /// The first call that failed. A caller that ignored its status must not get code for other options than it meant.
    mistake: Option<String>,
}

struct Source {
    name: String,
    /// The caller's, who may free them before the job.
    bytes: *const [u8],
    is_library: bool,
}

impl WarplowJob {
    pub fn set_option(&mut self, name: Option<&CStr>, value: Option<&CStr>) -> WarplowStatus {
        let outcome = match name.map(CStr::to_string_lossy).zip(value.map(CStr::to_string_lossy)) {
            Some((name, value)) => self
                .options
                .set(&name, &value)
                .map_err(|cause| format!("cannot set the option `{name}` to `{value}`: {cause}")),
            None => Err("an option's name or value is null".into()),
        };
        self.note(outcome)
    }

    pub fn add(&mut self, name: Option<&CStr>, bytes: Result<&[u8], &str>, is_library: bool) -> WarplowStatus {
        let name = name.map_or_else(|| format!("<input {}>", self.sources.len()), |name| name.to_string_lossy().into());
        let bytes = bytes.map_err(|cause| format!("cannot add {name}: {cause}"));
        let outcome = bytes.map(|bytes| self.sources.push(Source { name, bytes, is_library }));
        self.note(outcome)
    }

    fn note(&mut self, outcome: Result<(), String>) -> WarplowStatus {
        let Err(mistake) = outcome else { return OK };
        self.mistake.get_or_insert(mistake);
        INVALID_ARGUMENT
    }

    /// The bytes of each input must still be there.
    pub unsafe fn compile(&self, compiler: Option<&Compiler>) -> WarplowResult {
        if let Some(mistake) = &self.mistake {
            return WarplowResult::invalid(mistake);
        }
        let input = |source: &Source| {
            let bytes = unsafe { &*source.bytes };
            if source.is_library { Input::library(bytes) } else { Input::module(bytes) }
        };
        let inputs = Vec::from_iter(self.sources.iter().map(input));
        let outcome = match compiler {
            Some(compiler) => compiler.link_and_compile(&inputs, &self.options),
            None => warplow_compiler::link_and_compile(&inputs, &self.options),
        };
        match outcome {
            Ok(output) => WarplowResult::success(output),
            Err(error) => WarplowResult::failure(&error, self.sources.get(error.input).map_or("", |it| &it.name)),
        }
    }
}

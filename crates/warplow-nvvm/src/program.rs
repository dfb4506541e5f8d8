//! `nvvmProgram`: modules, and what was last made of them.

use crate::options;
use crate::status::Status;
use warplow_compiler::Input;

struct Module {
    name: String,
    bytes: Vec<u8>,
    is_lazy: bool,
}

#[derive(Default)]
pub struct Program {
    modules: Vec<Module>,
    /// Verifying compiles, so its options and its PTX are kept for the compilation that usually follows.
    verified: Option<(Vec<String>, Vec<u8>)>,
    pub result: Vec<u8>,
    pub log: Vec<u8>,
}

impl Program {
    pub fn add(&mut self, bytes: &[u8], name: Option<String>, is_lazy: bool) -> Status {
        // Text often comes with the zero that ends a C string, and bitcode has zeros all through.
        let bytes = bytes.strip_suffix(b"\0").filter(|text| !text.contains(&0)).unwrap_or(bytes);
        let mut copy = Vec::new();
        if copy.try_reserve_exact(bytes.len()).is_err() {
            return Status::OutOfMemory;
        }
        copy.extend(bytes);
        let name = name.filter(|name| !name.is_empty()).unwrap_or_else(|| "<unnamed>".into());
        self.modules.push(Module { name, bytes: copy, is_lazy });
        self.verified = None;
        Status::Success
    }

    /// A program is valid if Warplow can compile it.
    pub fn verify(&mut self, options: Vec<String>) -> Status {
        let outcome = self.make(&options, Status::InvalidIr).map(|ptx| self.verified = Some((options, ptx)));
        self.conclude(outcome)
    }

    pub fn compile(&mut self, options: Vec<String>) -> Status {
        self.result.clear();
        let ptx = match self.verified.take() {
            Some((same, ptx)) if same == options => Ok(ptx),
            _ => self.make(&options, Status::Compilation),
        };
        let outcome = ptx.map(|ptx| self.result = ptx);
        self.conclude(outcome)
    }

    fn conclude(&mut self, outcome: Result<(), (Status, String)>) -> Status {
        let (status, log) = outcome.err().unwrap_or((Status::Success, String::new()));
        self.log = log.replace('\0', " ").into();
        status
    }

    fn make(&self, options: &[String], failure: Status) -> Result<Vec<u8>, (Status, String)> {
        let options = options::parse(options).map_err(|report| (Status::InvalidOption, report))?;
        if self.modules.iter().all(|module| module.is_lazy) {
            return Err((Status::NoModule, "warplow: error: the program has no module that is not lazy".into()));
        }
        let inputs =
            self.modules.iter().map(|it| if it.is_lazy { Input::library(&it.bytes) } else { Input::module(&it.bytes) });
        let output = warplow_compiler::link_and_compile(&Vec::from_iter(inputs), &options)
            .map_err(|error| (failure, error.report(&self.modules[error.input].name)))?;
        Ok(output.bytes)
    }
}

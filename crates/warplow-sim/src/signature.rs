//! What a module says of its kernels' parameters, for a host that has only the module.

use crate::{Error, ModuleKind, amdgpu, ptx};

/// A kernel, with one parameter for each argument that a launch must give.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parameter {
    /// In bytes.
    pub size: u64,
    /// `None` where the module does not tell: for AMD's values, and for PTX's untyped bits and its plain `.u64`, which
    /// some compilers use for pointers.
    pub kind: Option<ParameterKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    Pointer,
    Integer,
    Float,
}

/// The kernels of PTX or of an AMD code object.
pub fn signatures(module: &[u8]) -> Result<Vec<Signature>, Error> {
    match ModuleKind::require(module)? {
        ModuleKind::Ptx => ptx::signatures(module),
        ModuleKind::CodeObject => amdgpu::signatures(module),
    }
}

//! What a front end says of a kernel for the runtime that launches it.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelInfo {
    /// `!reqd_work_group_size`: the code is right only in blocks of this shape.
    pub required_size: Option<[u32; 3]>,
    /// `!work_group_size_hint`
    pub size_hint: Option<[u32; 3]>,
    /// `!vec_type_hint`, as OpenCL spells the type.
    pub vector_hint: Option<String>,
    /// The name of the `!associated` variable, through which the device enqueues the kernel.
    pub runtime_handle: Option<Box<[u8]>>,
    /// `!llvm.amdgcn.lds.kernel.id`: its row in the tables of a module whose LDS LLVM has already laid out.
    pub lds_id: Option<u32>,
    /// It may be shorter than the list of parameters.
    pub params: Vec<ParamInfo>,
}

/// From OpenCL's `!kernel_arg_*`. What is not given is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ParamInfo {
    /// Without `!kernel_arg_name`, the IR's own name for it.
    pub name: String,
    pub type_name: String,
    /// The type behind any `typedef`.
    pub base_type: String,
    /// Such as `read_only`.
    pub access: String,
    /// Such as `const restrict`.
    pub qualifiers: String,
}

impl KernelInfo {
    pub(crate) fn param(&mut self, index: usize) -> &mut ParamInfo {
        self.params.resize_with(self.params.len().max(index + 1), ParamInfo::default);
        &mut self.params[index]
    }
}

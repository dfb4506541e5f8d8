//! `nvvmResult`.

use std::ffi::{CStr, c_int};

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub enum Status {
    Success = 0,
    OutOfMemory = 1,
    InvalidInput = 4,
    InvalidProgram = 5,
    InvalidIr = 6,
    InvalidOption = 7,
    NoModule = 8,
    Compilation = 9,
}

pub fn name(status: c_int) -> &'static CStr {
    const NAMES: [&CStr; 11] = [
        c"NVVM_SUCCESS",
        c"NVVM_ERROR_OUT_OF_MEMORY",
        c"NVVM_ERROR_PROGRAM_CREATION_FAILURE",
        c"NVVM_ERROR_IR_VERSION_MISMATCH",
        c"NVVM_ERROR_INVALID_INPUT",
        c"NVVM_ERROR_INVALID_PROGRAM",
        c"NVVM_ERROR_INVALID_IR",
        c"NVVM_ERROR_INVALID_OPTION",
        c"NVVM_ERROR_NO_MODULE_IN_PROGRAM",
        c"NVVM_ERROR_COMPILATION",
        c"NVVM_ERROR_CANCELLED",
    ];
    usize::try_from(status).ok().and_then(|index| NAMES.get(index)).unwrap_or(&c"unknown nvvmResult")
}

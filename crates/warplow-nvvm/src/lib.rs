//! libNVVM's C API, as NVIDIA's `nvvm.h` declares it and with what that asks of a caller.
//!
//! This file only crosses the boundary: it turns pointers into references, and null into an error. Compiling is all that
//! can panic, and the compiler turns that into an error.
#![expect(unsafe_code, reason = "the whole crate is a foreign interface")]

mod options;
mod program;
mod status;

use program::Program;
use status::Status;
use std::ffi::{CStr, c_char, c_int};
use std::mem::MaybeUninit;

/// Where a result goes.
type Out<'a, T> = Option<&'a mut MaybeUninit<T>>;

/// `string` is null or ends in a zero.
unsafe fn text(string: *const c_char) -> Option<String> {
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) }.to_string_lossy().into_owned())
}

/// `buffer` is null, or has `size` bytes.
unsafe fn add(
    program: Option<&mut Program>,
    buffer: *const u8,
    size: usize,
    name: *const c_char,
    is_lazy: bool,
) -> Status {
    let Some(program) = program else { return Status::InvalidProgram };
    if buffer.is_null() || size >= warplow_compiler::MAX_INPUT_BYTES {
        return Status::InvalidInput;
    }
    unsafe { program.add(std::slice::from_raw_parts(buffer, size), text(name), is_lazy) }
}

/// `options` is null, or has `count` strings.
unsafe fn with_options(
    program: Option<&mut Program>,
    count: c_int,
    options: *const *const c_char,
    work: fn(&mut Program, Vec<String>) -> Status,
) -> Status {
    let Some(program) = program else { return Status::InvalidProgram };
    let option = |index| (!options.is_null()).then(|| unsafe { text(*options.add(index)) })?;
    let options = usize::try_from(count).ok().and_then(|count| (0..count).map(option).collect());
    options.map_or(Status::InvalidOption, |options| work(program, options))
}

fn size_with_zero(bytes: Option<&Vec<u8>>, size: Out<usize>) -> Status {
    let Some(bytes) = bytes else { return Status::InvalidProgram };
    size.map(|size| size.write(bytes.len() + 1)).map_or(Status::InvalidInput, |_| Status::Success)
}

/// `buffer` is null, or has room for the bytes and a zero.
unsafe fn copy_with_zero(bytes: Option<&Vec<u8>>, buffer: *mut u8) -> Status {
    let Some(bytes) = bytes else { return Status::InvalidProgram };
    if buffer.is_null() {
        return Status::InvalidInput;
    }
    unsafe {
        buffer.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        buffer.add(bytes.len()).write(0);
    }
    Status::Success
}

/// Callers may give one place for all the numbers that they do not want, so these are no references.
unsafe fn tell<const N: usize>(places: [*mut c_int; N], numbers: [c_int; N]) -> Status {
    for (place, number) in places.into_iter().zip(numbers).filter(|(place, _)| !place.is_null()) {
        unsafe { place.write(number) };
    }
    Status::Success
}

#[unsafe(no_mangle)]
extern "C" fn nvvmGetErrorString(status: c_int) -> *const c_char {
    status::name(status).as_ptr()
}

/// The versions are those of CUDA 12.9, since clients choose the IR that they write by them.
#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmVersion(major: *mut c_int, minor: *mut c_int) -> Status {
    unsafe { tell([major, minor], [2, 0]) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmIRVersion(
    major: *mut c_int,
    minor: *mut c_int,
    debug_major: *mut c_int,
    debug_minor: *mut c_int,
) -> Status {
    unsafe { tell([major, minor, debug_major, debug_minor], [2, 0, 3, 2]) }
}

/// From CUDA 13. Warplow reads the IR of any release for any architecture, and has LLVM 22's intrinsics.
#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmLLVMVersion(architecture: *const c_char, major: *mut c_int) -> Status {
    let processor = unsafe { text(architecture) }.and_then(|name| options::processor(&name));
    processor.map_or(Status::InvalidInput, |_| unsafe { tell([major], [22]) })
}

#[unsafe(no_mangle)]
extern "C" fn nvvmCreateProgram(program: Out<Box<Program>>) -> Status {
    program.map(|program| program.write(Box::default())).map_or(Status::InvalidProgram, |_| Status::Success)
}

#[unsafe(no_mangle)]
extern "C" fn nvvmDestroyProgram(program: Option<&mut Option<Box<Program>>>) -> Status {
    program.and_then(Option::take).map_or(Status::InvalidProgram, |_| Status::Success)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmAddModuleToProgram(
    program: Option<&mut Program>,
    buffer: *const u8,
    size: usize,
    name: *const c_char,
) -> Status {
    unsafe { add(program, buffer, size, name, false) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmLazyAddModuleToProgram(
    program: Option<&mut Program>,
    buffer: *const u8,
    size: usize,
    name: *const c_char,
) -> Status {
    unsafe { add(program, buffer, size, name, true) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmVerifyProgram(
    program: Option<&mut Program>,
    count: c_int,
    options: *const *const c_char,
) -> Status {
    unsafe { with_options(program, count, options, Program::verify) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmCompileProgram(
    program: Option<&mut Program>,
    count: c_int,
    options: *const *const c_char,
) -> Status {
    unsafe { with_options(program, count, options, Program::compile) }
}

#[unsafe(no_mangle)]
extern "C" fn nvvmGetCompiledResultSize(program: Option<&Program>, size: Out<usize>) -> Status {
    size_with_zero(program.map(|program| &program.result), size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetCompiledResult(program: Option<&Program>, buffer: *mut u8) -> Status {
    unsafe { copy_with_zero(program.map(|program| &program.result), buffer) }
}

#[unsafe(no_mangle)]
extern "C" fn nvvmGetProgramLogSize(program: Option<&Program>, size: Out<usize>) -> Status {
    size_with_zero(program.map(|program| &program.log), size)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvvmGetProgramLog(program: Option<&Program>, buffer: *mut u8) -> Status {
    unsafe { copy_with_zero(program.map(|program| &program.log), buffer) }
}

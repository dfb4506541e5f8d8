//! The C API. `include/warplow.h` documents it, with what each function asks of its caller.
//!
//! This file only crosses the boundary: it turns pointers into references, and null into an error. `job` and `result`
//! do the work. Compiling is all that can panic, and the compiler turns that into an error.
#![expect(unsafe_code, reason = "the whole crate is a foreign interface")]

mod job;
mod result;

use job::WarplowJob;
use result::{INVALID_ARGUMENT, WarplowError, WarplowKernel, WarplowParameter, WarplowResult, WarplowStatus};
use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use warplow_compiler::Compiler;

/// `string` is null or ends in a zero.
unsafe fn text<'a>(string: *const c_char) -> Option<&'a CStr> {
    (!string.is_null()).then(|| unsafe { CStr::from_ptr(string) })
}

/// `start` is null, or has `size` bytes that outlive their use.
unsafe fn slice<'a>(start: *const c_void, size: usize) -> Result<&'a [u8], &'static str> {
    match size {
        _ if start.is_null() => Err("its bytes are null"),
        warplow_compiler::MAX_INPUT_BYTES.. => Err("it has 1 GiB or more"),
        _ => Ok(unsafe { std::slice::from_raw_parts(start.cast(), size) }),
    }
}

#[unsafe(no_mangle)]
extern "C" fn warplow_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn warplow_job_new() -> Box<WarplowJob> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn warplow_job_free(job: Option<Box<WarplowJob>>) {
    drop(job);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_job_set_option(
    job: Option<&mut WarplowJob>,
    name: *const c_char,
    value: *const c_char,
) -> WarplowStatus {
    job.map_or(INVALID_ARGUMENT, |job| unsafe { job.set_option(text(name), text(value)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_job_add_module(
    job: Option<&mut WarplowJob>,
    name: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> WarplowStatus {
    job.map_or(INVALID_ARGUMENT, |job| unsafe { job.add(text(name), slice(bytes, size), false) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_job_add_library(
    job: Option<&mut WarplowJob>,
    name: *const c_char,
    bytes: *const c_void,
    size: usize,
) -> WarplowStatus {
    job.map_or(INVALID_ARGUMENT, |job| unsafe { job.add(text(name), slice(bytes, size), true) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_compile(job: Option<&WarplowJob>) -> Box<WarplowResult> {
    Box::new(job.map_or_else(|| WarplowResult::invalid("the job is null"), |job| unsafe { job.compile(None) }))
}

#[unsafe(no_mangle)]
extern "C" fn warplow_compiler_new() -> Box<Compiler> {
    Box::default()
}

#[unsafe(no_mangle)]
extern "C" fn warplow_compiler_free(compiler: Option<Box<Compiler>>) {
    drop(compiler);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_compile_with(compiler: Option<&Compiler>, job: Option<&WarplowJob>) -> Box<WarplowResult> {
    Box::new(match compiler.zip(job) {
        Some((compiler, job)) => unsafe { job.compile(Some(compiler)) },
        None => WarplowResult::invalid("the compiler or the job is null"),
    })
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_free(result: Option<Box<WarplowResult>>) {
    drop(result);
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_status(result: Option<&WarplowResult>) -> WarplowStatus {
    result.map_or(INVALID_ARGUMENT, WarplowResult::status)
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_error(result: Option<&WarplowResult>) -> Option<&WarplowError> {
    result?.error.as_ref()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn warplow_result_output(result: Option<&WarplowResult>, size: *mut usize) -> *const c_void {
    let output = result.and_then(|result| result.terminated_output.as_deref());
    if !size.is_null() {
        unsafe { size.write(output.map_or(0, |output| output.len() - 1)) };
    }
    output.map_or(ptr::null(), |output| output.as_ptr().cast())
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_kernel_count(result: Option<&WarplowResult>) -> usize {
    result.map_or(0, |result| result.kernels.len())
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_kernel(result: Option<&WarplowResult>, kernel: usize) -> Option<&WarplowKernel> {
    Some(&result?.kernels.get(kernel)?.0)
}

#[unsafe(no_mangle)]
extern "C" fn warplow_result_parameter(
    result: Option<&WarplowResult>,
    kernel: usize,
    parameter: usize,
) -> Option<&WarplowParameter> {
    result?.kernels.get(kernel)?.1.get(parameter)
}

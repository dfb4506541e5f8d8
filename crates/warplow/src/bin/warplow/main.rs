//! The `warplow` program: the command, in a process that is set up to start and allocate quickly.
//! `docs/internals/architecture.md` has what each measure saves.
#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod heap;
mod small_blocks;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: small_blocks::SmallBlocks = small_blocks::SmallBlocks;

// With the unwinder linked in, there is one library less to load.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the block declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive")]
unsafe extern "C" {}

/// Only the progress bar calls the system's maths library. With this in its place, that is not loaded either.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "it has the name and the signature of C's function")]
#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}

/// Rust's own start reads `/proc/self/maps` to find the stack for its message on an overflow. Without it, an
/// overflow is a plain segmentation fault.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[expect(unsafe_code, reason = "this is the entry that the C library calls")]
#[unsafe(export_name = "main")]
extern "C" fn start() -> libc::c_int {
    // SAFETY: no handler is installed. A closed pipe is then an error to report, as in any Rust program.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let status = std::panic::catch_unwind(main).map_or(101, |status| i32::from(status != ExitCode::SUCCESS));
    // This flushes standard output.
    std::process::exit(status)
}

fn main() -> ExitCode {
    warplow_command::before_first_input(heap::prepare);
    warplow_command::main(std::env::args_os().skip(1))
}

//! The `warplow` command.

mod compile;
mod files;
mod flags;
mod heap;
mod output;
mod run;
mod small_blocks;

use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: small_blocks::SmallBlocks = small_blocks::SmallBlocks;

// With the unwinder linked in, there is one library less to load.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the block declares nothing")]
#[link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive")]
unsafe extern "C" {}

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1).peekable();
    if args.next_if(|command| command == "run").is_some() { run::main(args) } else { compile::main(args) }
}

//! The `warplow` command. It stands in the library so that the Python package can offer it too, and is no part of the
//! API: it prints, and tunes the whole process.

mod compile;
mod explain;
mod files;
mod flags;
mod heap;
mod output;
mod run;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs `warplow` with the arguments that follow the program's name.
pub fn main(args: impl Iterator<Item = OsString>) -> ExitCode {
    let mut args = args.peekable();
    if args.next_if(|command| command == "explain").is_some() {
        return explain::main(args);
    }
    if args.next_if(|command| command == "run").is_some() { run::main(args) } else { compile::main(args) }
}

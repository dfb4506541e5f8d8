//! The `warplow` command.

mod compile;
mod flags;
mod output;
mod run;

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1).peekable();
    if args.next_if(|command| command == "run").is_some() { run::main(args) } else { compile::main(args) }
}

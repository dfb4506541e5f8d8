//! `warplow-NAME ARGS` runs `warplow NAME ARGS`. rustc and build systems need a program with a name of its own, and one
//! that held the compiler too would double the time and the space that installing takes.

use std::env::{self, consts::EXE_SUFFIX};
use std::io::{self, Write};
use std::process::{Command, ExitCode};

pub fn to(name: &str) -> ExitCode {
    run(name).unwrap_or_else(|error| {
        _ = writeln!(
            io::stderr(),
            "warplow-{name}: error: cannot run `warplow`, which must be in the same folder: {error}"
        );
        ExitCode::FAILURE
    })
}

fn run(name: &str) -> io::Result<ExitCode> {
    let mut warplow = Command::new(env::current_exe()?.canonicalize()?.with_file_name(format!("warplow{EXE_SUFFIX}")));
    warplow.arg(name).args(env::args_os().skip(1));
    // In the same process, it gets the signals that are meant for it.
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut warplow));
    #[cfg(not(unix))]
    Ok(if warplow.status()?.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

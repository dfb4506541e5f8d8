//! Command lines in `llc`'s spelling.

use crate::option_flags::OptionFlags;
use crate::{streams, tuning_flags};
use clap::Parser;
use clap::error::ErrorKind;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

/// What each command that compiles takes.
#[derive(clap::Args)]
pub struct TargetFlags {
    #[command(flatten)]
    pub options: OptionFlags,
    /// A library, such as libdevice.10.bc or ocml.bc, from which only what is needed is taken
    #[arg(long, value_name = "FILE")]
    pub link: Vec<PathBuf>,
}

/// Parses a command line in which a long flag may have one dash or two. On failure, or after showing help, gives the
/// exit status.
pub fn parse<T: Parser>(name: &str, args: impl Iterator<Item = OsString>) -> Result<T, ExitCode> {
    try_parse(name, args).map_err(|error| {
        // Writing nothing finds a closed stream, which the parser's own printing takes for a success.
        let printed = error.print().map_err(|cause| format!("<stdout>: error: {cause}"));
        if error.use_stderr() { ExitCode::FAILURE } else { streams::exit_status(printed.and(streams::print(b""))) }
    })
}

pub fn try_parse<T: Parser>(name: &str, args: impl Iterator<Item = OsString>) -> Result<T, clap::Error> {
    let (mut spelled, mut only_files) = (vec![OsString::from(name)], false);
    for arg in args {
        let is_value = spelled.last().is_some_and(|last| last == "--mattr" || last == "-o");
        only_files |= arg == "--";
        spelled.push(match arg.as_encoded_bytes() {
            _ if is_value || only_files => arg,
            [b'-', b'-', b'O' | b'o'] | [b'-', b'-', b'O' | b'o', b'0'..=b'9' | b'=', ..] => {
                arg.to_string_lossy()[1..].into()
            }
            [b'-', b'O' | b'o', b'0'..=b'9' | b'=', ..] | [b'-', b'O', ..] => arg,
            [b'-', letter, _, ..] if letter.is_ascii_alphabetic() => {
                ["-".as_ref(), arg.as_os_str()].into_iter().collect()
            }
            _ => arg,
        });
    }
    match T::try_parse_from(&spelled) {
        // Most commands have none of these flags, and need not wait for so many to be set up.
        Err(error) if error.kind() == ErrorKind::UnknownArgument && T::command().get_arguments().any(is_processor) => {
            T::from_arg_matches(&T::command().args(tuning_flags::args()).try_get_matches_from(spelled)?)
        }
        parsed => parsed,
    }
}

fn is_processor(arg: &clap::Arg) -> bool {
    arg.get_id() == "mcpu"
}

/// Replaces each `@FILE` by the words in the file, which are quoted as for a shell. Adds the files to `read`.
pub fn expand_response_files(args: Vec<OsString>, read: &mut Vec<PathBuf>) -> Result<Vec<OsString>, String> {
    let (mut expanded, mut rest) = (Vec::new(), Vec::from_iter(args.into_iter().rev()));
    while let Some(arg) = rest.pop() {
        let Some(path) = arg.to_str().and_then(|arg| arg.strip_prefix('@')) else {
            expanded.push(arg);
            continue;
        };
        if read.contains(&path.into()) {
            return Err(format!("{path}: error: this response file is named twice"));
        }
        read.push(path.into());
        let text = std::fs::read_to_string(path).map_err(|error| format!("{path}: error: {error}"))?;
        let words =
            shlex::split(&text.replace("\r\n", "\n")).ok_or_else(|| format!("{path}: error: a quote is not closed"))?;
        rest.extend(words.into_iter().rev().map(OsString::from));
    }
    Ok(expanded)
}

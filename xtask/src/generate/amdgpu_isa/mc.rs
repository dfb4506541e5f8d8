//! `llvm-mc` as an oracle: many instructions in, one answer for each out.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use warplow_amdgpu_isa::Isa;

/// Separates the answers, since a rejected instruction prints nothing.
const MARKER_TEXT: &str = "s_mov_b32 s101, 0x13572468";

#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub cpu: &'a str,
    /// `None` is the processor's default.
    pub wave_size: Option<u32>,
}

impl From<Isa> for Target<'_> {
    fn from(isa: Isa) -> Self {
        Self { cpu: isa.table_name(), wave_size: Some(isa.wave_size()) }
    }
}

pub struct Answer {
    pub text: String,
    pub bytes: Vec<u8>,
}

/// The first instruction in each byte string, or `None` where there is no valid one.
pub fn disassemble(target: Target, inputs: &[Vec<u8>]) -> Result<Vec<Option<Answer>>> {
    let line = |bytes: &[u8]| format!("[{}]", bytes.iter().map(u8::to_string).collect::<Vec<_>>().join(","));
    let marker = run(target, "--assemble", MARKER_TEXT)?;
    let marker = marker.lines().find_map(answer).context("llvm-mc did not assemble the marker")?;
    ask(target, "--disassemble", inputs.iter().map(|bytes| line(bytes)), &line(&marker.bytes))
}

pub fn assemble(target: Target, lines: &[String]) -> Result<Vec<Option<Answer>>> {
    ask(target, "--assemble", lines.iter().cloned(), MARKER_TEXT)
}

fn ask(
    target: Target,
    mode: &str,
    lines: impl ExactSizeIterator<Item = String>,
    marker: &str,
) -> Result<Vec<Option<Answer>>> {
    let count = lines.len();
    let output = run(target, mode, &lines.map(|line| format!("{line}\n{marker}\n")).collect::<String>())?;
    let mut answers: Vec<_> = output.split(MARKER_TEXT).map(|part| part.lines().skip(1).find_map(answer)).collect();
    answers.pop();
    ensure!(answers.len() == count, "llvm-mc gave {} answers to {count} questions", answers.len());
    Ok(answers)
}

fn run(target: Target, mode: &str, input: &str) -> Result<String> {
    let mut file = tempfile::NamedTempFile::new()?;
    file.write_all(input.as_bytes())?;
    let mut command = Command::new(crate::tools::llvm("llvm-mc")?);
    command.args(["-triple=amdgcn-amd-amdhsa", "-show-encoding", mode, &format!("-mcpu={}", target.cpu)]);
    command.args(target.wave_size.map(|lanes| format!("-mattr=+wavefrontsize{lanes}"))).arg(file.path());
    // It exits with 1 whenever it rejects a line, so only its output counts.
    Ok(format!("\n{}", String::from_utf8(command.output().context("cannot run llvm-mc-22")?.stdout)?))
}

fn answer(line: &str) -> Option<Answer> {
    let (text, encoding) = line.split_once("; encoding: [")?;
    let bytes = encoding.trim_end_matches(']').split(',').map(|byte| u8::from_str_radix(byte.get(2..)?, 16).ok());
    // It puts two spaces after the name of an image instruction whose address is scattered.
    Some(Answer { text: text.trim().replacen("  ", " ", 1), bytes: bytes.collect::<Option<_>>()? })
}

//! A large module of many functions, on one thread and on two. Times are wall-clock times of whole processes.

use crate::corpus::{Compiler, Input, Selection, peak_megabytes};
use crate::tools;
use anyhow::{Context, Result, ensure};
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: Compiler,
    /// Each module's functions are repeated under new names until it has this size
    #[arg(long, default_value_t = 20)]
    megabytes: usize,
    /// The least of this many runs counts
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

/// The module must have no debug information, since two functions cannot share that.
fn enlarged(module: &str, bytes: usize) -> Result<String> {
    let start = module.find("\ndefine ").context("it defines no function")?;
    let functions = module[start..].split("\ndefine ").filter_map(|rest| rest.split_once("\n}\n")?.0.split_once('@'));
    let (mut text, mut copies) = (module[..start].to_owned(), (0..).zip(functions.cycle()));
    while let Some((number, (head, rest))) = copies.next().filter(|_| text.len() + module.len() - start < bytes) {
        let (head, quote) = (head.replace("internal ", ""), if rest.starts_with('"') { "\"" } else { "" });
        text +=
            &format!("\ndefine {head}@{quote}copy{number}_{}\n}}\n", rest[quote.len()..].replacen(" comdat ", " ", 1));
    }
    Ok(text + &module[start..])
}

pub fn run(args: &Args) -> Result<()> {
    let (warplow, llc, folder) = (args.compiler.path()?, tools::llvm("llc")?, tempfile::tempdir()?);
    for input in args.selection.by_vendor()?.into_iter().flat_map(|(_, inputs)| inputs) {
        let path = folder.path().join("large.ll");
        std::fs::write(&path, enlarged(&std::fs::read_to_string(&input.path)?, args.megabytes * 1_000_000)?)?;
        let large = |flag: Option<&'static str>| Input {
            path: path.clone(),
            label: input.label.clone(),
            cpu: input.cpu.clone(),
            flags: input.flags.iter().copied().chain(flag).collect(),
        };
        let (mut least, flags) = ([f64::INFINITY; 2], ["--threads=1", "--threads=2"]);
        let outputs = ["one", "two"].map(|name| folder.path().join(name));
        for (index, flag) in (0..args.runs).flat_map(|_| flags.into_iter().enumerate()) {
            let start = Instant::now();
            large(Some(flag)).time(&warplow, &outputs[index])?;
            least[index] = least[index].min(start.elapsed().as_secs_f64());
        }
        ensure!(std::fs::read(&outputs[0])? == std::fs::read(&outputs[1])?, "{}: the outputs differ", input.label);
        let peak = |flag, compiler| peak_megabytes(&large(flag).command(compiler, &outputs[0]));
        println!(
            "{}: {:.0} ms on one thread and {:.0} on two, {:.2} times as fast, to the same bytes; {:.0} MB against llc's {:.0}",
            input.label,
            1e3 * least[0],
            1e3 * least[1],
            least[0] / least[1],
            peak(Some(flags[0]), &warplow)?.max(peak(Some(flags[1]), &warplow)?),
            peak(None, &llc)?,
        );
    }
    Ok(())
}

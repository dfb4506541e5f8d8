//! Checks that a module gives the same bytes as bitcode and as text, and times the two.

use crate::corpus::{Compiler, Input, Selection, least_seconds, progress};
use crate::tools;
use anyhow::{Result, ensure};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    compiler: Compiler,
    /// Also time both forms, by the least of this many runs
    #[arg(long, value_name = "RUNS")]
    time: Option<u32>,
}

fn convert(tool: &str, input: &Input, output: &Path) -> Result<Input> {
    tools::run(Command::new(tools::llvm(tool)?).arg(&input.path).arg("-o").arg(output))?;
    Ok(Input { path: output.to_owned(), ..input.clone() })
}

/// `llvm-as` rewrites some old intrinsics into other code. Then the text to compare with is that of the bitcode.
fn check(text: &Input, warplow: &Path, folder: &Path) -> Result<Input> {
    let file = |extension| folder.join(format!("{}.{extension}", text.label.replace('/', "-")));
    let compile = |input: &Input| tools::output(&mut input.command(warplow, Path::new("-")), b"");
    let bitcode = convert("llvm-as", text, &file("bc"))?;
    let output = compile(&bitcode)?;
    if output != compile(text)? {
        let old = ["llvm.nvvm.atomic.load.", "llvm.nvvm.barrier0."];
        let source = String::from_utf8_lossy(&std::fs::read(&text.path)?).into_owned();
        ensure!(old.iter().any(|name| source.contains(name)), "the outputs differ");
        ensure!(output == compile(&convert("llvm-dis", &bitcode, &file("ll"))?)?, "the outputs differ");
        println!("{} is compared as llvm-as has rewritten it", text.label);
    }
    Ok(bitcode)
}

pub fn run(args: &Args) -> Result<()> {
    let (warplow, folder) = (args.compiler.path()?, tempfile::tempdir()?);
    tools::llvm("llvm-as")?;
    for (vendor, inputs) in args.selection.by_vendor()? {
        let bar = progress(vendor, inputs.len())?;
        let checked = inputs.par_iter().map(|input| {
            bar.inc(1);
            check(input, &warplow, folder.path()).inspect_err(|error| println!("{}: {error}", input.label)).ok()
        });
        let bitcodes: Vec<Input> = checked.flatten().collect();
        bar.finish_and_clear();
        println!("{}: {} of {} modules give the same bytes", vendor.name(), bitcodes.len(), inputs.len());
        ensure!(bitcodes.len() == inputs.len(), "some do not");
        if let Some(runs) = args.time {
            let mut sums = [0.0; 2];
            for (text, bitcode) in inputs.iter().zip(&bitcodes) {
                let times = least_seconds([(text, &warplow), (bitcode, &warplow)], runs, folder.path())?;
                sums.iter_mut().zip(times).for_each(|(sum, seconds)| *sum += 1e3 * seconds);
            }
            println!("  whole CPU time: {:.1} ms from text, {:.1} ms from bitcode", sums[0], sums[1]);
        }
    }
    Ok(())
}

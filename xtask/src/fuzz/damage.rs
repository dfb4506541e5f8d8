//! Damages one line of a module, and checks that Warplow refuses it, with a position, wherever `llvm-as` does.

use crate::corpus::{Compiler, Input, Selection, progress};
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
    /// How many damaged copies of each module
    #[arg(long, default_value_t = 3)]
    count: u64,
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

const TYPES: [&str; 8] = ["i1", "i8", "i32", "i64", "half", "float", "double", "ptr"];

/// The line cut short, dropped, or with another type in one place.
fn damage(line: &str, kind: u64, random: &mut fastrand::Rng) -> Option<String> {
    match kind % 3 {
        0 => line.get(..random.usize(1..line.len())).map(str::to_owned),
        1 => Some(String::new()),
        _ => {
            let mut words: Vec<&str> = line.split_inclusive(|c: char| !c.is_alphanumeric() && c != '.').collect();
            let old_type = |word: &str| TYPES.into_iter().find(|ty| word.trim_end_matches([' ', ',', ')', '>']) == *ty);
            let places: Vec<_> = (0..words.len()).filter_map(|at| Some((at, old_type(words[at])?))).collect();
            let (at, old) = random.choice(places)?;
            let new = words[at].replacen(old, random.choice(TYPES).filter(|&new| new != old)?, 1);
            words[at] = &new;
            Some(words.concat())
        }
    }
}

#[derive(PartialEq)]
enum Outcome {
    StillValid,
    Refused,

    Missed(String),
}

fn try_once(input: &Input, warplow: &Path, seed: u64) -> Result<Outcome> {
    let source = std::fs::read_to_string(&input.path)?;
    let mut lines: Vec<&str> = source.lines().collect();
    let mut random = fastrand::Rng::with_seed(seed ^ (source.len() as u64) << 20);
    let damaged = (0..1000).find_map(|_| {
        let at = random.usize(..lines.len());
        Some((at, damage(Some(lines[at]).filter(|line| line.len() > 1 && !line.starts_with(';'))?, seed, &mut random)?))
    });
    let Some((at, line)) = damaged else { return Ok(Outcome::StillValid) };
    let original = std::mem::replace(&mut lines[at], &line);
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, lines.join("\n"))?;

    let judge = tools::output(Command::new(tools::llvm("llvm-as")?).arg("--disable-output").arg(file.path()), b"");
    let ours = Input { path: file.path().to_owned(), ..input.clone() }.command(warplow, Path::new("-")).output()?;
    let said = String::from_utf8_lossy(&ours.stderr);
    let has_position = said.split(':').skip(1).take(2).filter(|part| part.parse::<u32>().is_ok()).count() == 2;
    let fault = match (ours.status.code(), &judge) {
        (Some(0 | 1), Ok(_)) if !said.contains("internal error") => return Ok(Outcome::StillValid),
        (Some(1), _) if has_position => return Ok(Outcome::Refused),
        (Some(0), _) => "accepted",
        _ => said.lines().next().unwrap_or("crashed"),
    };
    let verdict = judge.err().map_or(String::new(), |error| error.to_string().lines().next().unwrap_or("").to_owned());
    let place = format!("{}:{}", input.label, at + 1);
    Ok(Outcome::Missed(format!("{place}: {fault}\n  - {original:.200}\n  + {line:.200}\n  {verdict:.200}")))
}

pub fn run(args: &Args) -> Result<()> {
    let (warplow, mut failures) = (args.compiler.path()?, 0);
    tools::llvm("llvm-as")?;
    for (vendor, inputs) in args.selection.by_vendor()? {
        let seeds = args.seed..args.seed + args.count;
        let trials: Vec<_> = inputs.iter().flat_map(|input| seeds.clone().map(move |seed| (input, seed))).collect();
        let bar = progress(vendor, trials.len())?;
        let outcomes = trials.par_iter().map(|&(input, seed)| try_once(input, &warplow, seed).inspect(|_| bar.inc(1)));
        let outcomes = outcomes.collect::<Result<Vec<_>>>()?;
        bar.finish_and_clear();
        for outcome in &outcomes {
            if let Outcome::Missed(report) = outcome {
                println!("{report}");
                failures += 1;
            }
        }
        let count = |kind| outcomes.iter().filter(|&outcome| *outcome == kind).count();
        println!(
            "{}: llvm-as refuses {} of {} damaged modules. Warplow refuses {}",
            vendor.name(),
            outcomes.len() - count(Outcome::StillValid),
            outcomes.len(),
            count(Outcome::Refused)
        );
    }
    ensure!(failures == 0, "{failures} were not refused with a position");
    Ok(())
}

//! `cargo xtask prove`. `docs/internals/rules.md` says what it proves and what it trusts.

mod claims;
mod logic;
mod mutants;
mod selection;
mod semantics;
mod verdict;

use anyhow::{Result, ensure};
use claims::Claim;
use clap::{Parser, ValueEnum};
use logic::solver::Solver;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use verdict::Verdict;
use warplow_patterns::{algebra, read_sources};

const UNPROVED: &str = "xtask/prove/unproved.txt";

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Part {
    /// The algebraic rules
    Rules,
    /// The constant evaluator, known bits and ranges
    Analyses,
    /// The DAG of each integer operation
    Expansions,
    /// The integer selection patterns of both targets
    Patterns,
    /// What the proofs of patterns take instructions to do, against the simulators
    Instructions,
    /// Random functions, against the optimiser's output and against their DAGs
    Functions,
    /// Rules that are changed on purpose
    Mutants,
}

#[derive(Parser)]
#[command(name = "cargo xtask prove")]
struct Args {
    /// What to check [default: all]
    parts: Vec<Part>,
    /// Only the claims whose position or text holds this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Give the solver the claims that are listed as unproved too
    #[arg(long)]
    listed: bool,
    /// How many functions, and how many changed rules
    #[arg(long, default_value_t = 100)]
    count: u64,
    /// For those two
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The solver's limit for one question, in millions of its steps
    #[arg(long, default_value_t = 20)]
    steps: u64,
    /// Ignore the verdicts that earlier runs left in target/prove
    #[arg(long)]
    cold: bool,
    /// Show each claim and its time
    #[arg(long, short)]
    verbose: bool,
}

fn main() -> Result<()> {
    let args = Args::parse();
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))?;
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| "target".into(), PathBuf::from);
    let solver = Solver::new(&target.join("prove"), args.steps * 1_000_000, args.cold)?;
    let rules = algebra::parse(&read_sources(Path::new("crates/warplow-rules/rules"))?)?;
    let list = std::fs::read_to_string(UNPROVED)?;
    let listed: Vec<_> = list.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();

    let (mut has_passed, mut names) = (true, Vec::new());
    for &part in if args.parts.is_empty() { Part::value_variants() } else { &args.parts } {
        let mut claims = match part {
            Part::Rules => rules.iter().cloned().map(claims::rules::claim).collect(),
            Part::Analyses => claims::analyses::claims(),
            Part::Expansions => claims::expansions::claims(),
            Part::Patterns => selection::claims()?,
            Part::Functions => claims::programs::claims(args.seed..args.seed + args.count),
            _ if args.only.is_some() => continue,
            Part::Instructions => {
                has_passed &= selection::simulate()?;
                continue;
            }
            Part::Mutants => {
                let proved: Vec<_> = rules.iter().filter(|rule| !listed.contains(&&*rule.text)).cloned().collect();
                has_passed &= mutants::run(&proved, args.count as usize, args.seed, &solver, args.verbose);
                continue;
            }
        };
        claims.retain(|it| args.only.as_ref().is_none_or(|text| it.name.contains(text) || it.subject.contains(text)));
        has_passed &= judge(part, &claims, if args.listed { &[] } else { &listed }, &solver, args.verbose);
        names.extend(claims.into_iter().map(|claim| claim.name));
    }
    ensure!(args.only.is_none() || !names.is_empty(), "no claim has that text");
    if args.parts.is_empty() && args.only.is_none() {
        let stale: Vec<_> = listed.iter().filter(|line| !names.iter().any(|name| name == *line)).collect();
        ensure!(stale.is_empty(), "{UNPROVED} lists what does not exist: {stale:?}");
    }
    ensure!(has_passed, "a claim is refuted, or is undecided and not listed in {UNPROVED}");
    Ok(())
}

/// Says whether each claim was proved, or was listed and passed its tests.
fn judge(part: Part, claims: &[Claim], listed: &[&str], solver: &Solver, is_verbose: bool) -> bool {
    let (start, mut has_passed) = (Instant::now(), true);
    let judge = |claim: &Claim| {
        let (start, judge) =
            (Instant::now(), if listed.contains(&&*claim.name) { verdict::test } else { verdict::prove });
        let verdict = judge(claim, solver);
        if is_verbose {
            let mark = if matches!(verdict, Verdict::Proved) { "proved" } else { "" };
            println!("{:7.2} s  {mark:6}  {}", start.elapsed().as_secs_f64(), claim.name);
        }
        verdict
    };
    let verdicts: Vec<_> = claims.par_iter().with_max_len(1).map(judge).collect();
    let mut is_proved = BTreeMap::new();
    for (claim, verdict) in claims.iter().zip(&verdicts) {
        *is_proved.entry(&claim.subject).or_insert(true) &= matches!(verdict, Verdict::Proved);
        has_passed &= matches!(verdict, Verdict::Proved | Verdict::Tested(_));
        let place = if claim.subject == claim.name { String::new() } else { format!("{}: ", claim.subject) };
        match verdict {
            Verdict::Proved => {}
            Verdict::Tested(how) => println!("{place}not proved: {}: {how}", claim.name),
            Verdict::Refuted(example) => println!("{place}REFUTED: {}\n  {example}", claim.name),
            Verdict::Undecided(why) => println!("{place}UNDECIDED: {}\n  {why}", claim.name),
        }
    }
    if !claims.is_empty() {
        let (proved, count) = (is_proved.values().filter(|&&it| it).count(), is_proved.len());
        let expanded = verdicts.iter().filter(|verdict| matches!(verdict, Verdict::Proved)).count();
        let loops = (count != claims.len()).then(|| format!(", or {expanded} of {} with loops expanded", claims.len()));
        let (part, share) = (format!("{part:?}").to_lowercase(), 100.0 * proved as f64 / count as f64);
        println!(
            "{part}: {proved} of {count} proved ({share:.1}%){}, in {:.0?}",
            loops.unwrap_or_default(),
            start.elapsed()
        );
    }
    has_passed
}

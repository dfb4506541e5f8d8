//! Judges a claim.

use crate::claims::{Case, Claim, Widths};
use crate::logic::sample::edge_value;
use crate::logic::solver::{Answer, Model, Solver, value_in};
use crate::logic::term::{self, Term, all, truth};
use crate::logic::value::Program;
use anyhow::{Context, Result, ensure};

/// Where a claim has very many cases, so many go to the solver as one.
const BATCH: usize = 32;
/// Of each claim that is only tested. Its cases share them.
const SAMPLES: usize = 20_000;

pub enum Verdict {
    Proved,
    /// How it was checked instead.
    Tested(String),
    /// The counterexample.
    Refuted(String),
    /// Why.
    Undecided(String),
}

pub fn prove(claim: &Claim, solver: &Solver) -> Verdict {
    term::reset();
    let verdict = (claim.cases)(Widths::All).and_then(|cases| solve(&cases, solver));
    match verdict.unwrap_or_else(|error| Verdict::Undecided(format!("{error:#}"))) {
        // A counterexample may be easy to find all the same.
        Verdict::Undecided(_) if let refuted @ Verdict::Refuted(_) = test(claim, solver) => refuted,
        verdict => verdict,
    }
}

/// For what the solver does not finish: a proof at small widths, if it has such a form, and a test at the real ones.
pub fn test(claim: &Claim, solver: &Solver) -> Verdict {
    term::reset();
    let verdict = || {
        let small = (claim.cases)(Widths::Small)?;
        Ok(match (solve(&small, solver)?, sample(&(claim.cases)(Widths::All)?)?) {
            (Verdict::Proved, Verdict::Tested(how)) if !small.is_empty() => {
                Verdict::Tested(format!("proved at small widths, and {how}"))
            }
            (Verdict::Proved, verdict) | (verdict, _) => verdict,
        })
    };
    verdict().unwrap_or_else(|error: anyhow::Error| Verdict::Undecided(format!("{error:#}")))
}

fn goal(case: &Case) -> Term {
    case.premise.implies(case.conclusion)
}

fn solve(cases: &[Case], solver: &Solver) -> Result<Verdict> {
    let mut seen = rustc_hash::FxHashSet::from_iter([truth(true)]);
    let open: Vec<_> = cases.iter().filter(|case| seen.insert(goal(case))).collect();
    for batch in open.chunks(if open.len() >= 4 * BATCH { BATCH } else { 1 }) {
        if batch.len() > 1 && matches!(solver.decide(all(batch.iter().map(|case| goal(case))))?, Answer::Holds) {
            continue;
        }
        for case in batch {
            match solver.decide(goal(case))? {
                Answer::Holds => {}
                Answer::Fails(model) => return Ok(Verdict::Refuted(counterexample(case, &model))),
                Answer::Unknown => return Ok(Verdict::Undecided(format!("the solver gave up {}", case.label))),
            }
        }
    }
    Ok(Verdict::Proved)
}

fn sample(cases: &[Case]) -> Result<Verdict> {
    let (mut random, mut count) = (fastrand::Rng::with_seed(0), 0);
    for case in cases {
        let program = Program::new(&[case.premise, case.conclusion]);
        for _ in 0..SAMPLES.div_ceil(cases.len()) {
            let mut inputs = Vec::new();
            let truths = program.run(|name, width| {
                inputs.push(((name.to_owned(), width), edge_value(&mut random, width)));
                inputs[inputs.len() - 1].1
            });
            let truths = truths.context("it has an operation that cannot be computed")?;
            if truths[0] == 1 && truths[1] == 0 {
                return Ok(Verdict::Refuted(counterexample(case, &inputs.into_iter().collect())));
            }
            count += usize::from(truths[0] == 1);
        }
    }
    ensure!(count >= 100, "only {count} samples met its premise");
    Ok(Verdict::Tested(format!("tested on {count} edge values")))
}

fn counterexample(case: &Case, model: &Model) -> String {
    let line = |(name, term): &(String, Term)| {
        let value = value_in(model, *term)?;
        Some(match () {
            _ if name.contains(" is ") => (value == 1).then(|| name.clone())?,
            _ if name.starts_with("flags") => {
                let flags = Some(warplow_ir::Flags::from_bits_retain(value.as_u32())).filter(|it| !it.is_empty())?;
                format!("{name} = {}", flags.iter_names().map(|it| it.0.to_lowercase()).collect::<Vec<_>>().join(" | "))
            }
            _ if value < 100 => format!("{name} = {value}"),
            _ => format!("{name} = {value:#x}"),
        })
    };
    let lines = case.shown.iter().filter_map(line).map(|line| format!("\n    {line}"));
    case.label.clone() + &lines.collect::<String>()
}

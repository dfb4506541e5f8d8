//! Tests the prover: makes rules wrong by small changes, each of which it must refute or show to be harmless.

use crate::claims::rules;
use crate::logic::solver::Solver;
use crate::verdict::{self, Verdict};
use rayon::prelude::*;
use std::collections::BTreeMap;
use warplow_patterns::algebra::{Rule, Term};

/// Each may be changed to the next in its row.
const KIN: &[&[&str]] = &[
    &["==", "!=", "=="],
    &["<", "<=", ">=", ">", "<"],
    &["&&", "||", "&&"],
    &["+", "-", "+"],
    &["&", "|", "^", "&"],
    &["nuw", "nsw", "nuw"],
    &["add", "sub", "add"],
    &["and", "or", "xor", "and"],
    &["shl", "lshr", "ashr", "lshr"],
    &["zext", "sext", "zext"],
    &["udiv", "sdiv", "udiv"],
    &["urem", "srem", "urem"],
    &["umin", "smin", "smax", "umax", "umin"],
    &["eq", "ne", "eq"],
    &["ult", "ule", "sle", "slt", "ult"],
    &["ugt", "uge", "sge", "sgt", "ugt"],
    &["fadd", "fsub", "fadd"],
];

/// Each term that differs from this one in one place.
fn changes(term: &Term) -> Vec<Term> {
    let with_head = |head: String| Term { head, ..term.clone() };
    let kin = KIN.iter().flat_map(|row| row.windows(2)).find(|pair| pair[0] == term.head);
    let mut all: Vec<_> = kin.map(|pair| with_head(pair[1].into())).into_iter().collect();
    all.extend(term.head.parse::<i64>().map(|number| with_head((number + 1).to_string())));
    if term.head == "&&" {
        all.extend(term.operands.iter().cloned());
    }
    for (index, operand) in term.operands.iter().enumerate() {
        all.extend(changes(operand).into_iter().map(|changed| {
            let mut term = term.clone();
            term.operands[index] = changed;
            term
        }));
    }
    let flags = term.flags.iter().flat_map(|flags| changes(flags));
    all.extend(flags.map(|flags| Term { flags: Some(Box::new(flags)), ..term.clone() }));
    all
}

/// One that still compiles.
fn mutant(rule: &Rule, random: &mut fastrand::Rng) -> Option<Rule> {
    let with_condition = |condition| Rule { condition, ..rule.clone() };
    let mut all = match (random.u8(..4), &rule.condition) {
        (0, Some(_)) => vec![with_condition(None)],
        (1, Some(condition)) => changes(condition).into_iter().map(Some).map(with_condition).collect(),
        (2, _) => changes(&rule.pattern).into_iter().map(|pattern| Rule { pattern, ..rule.clone() }).collect(),
        _ => changes(&rule.result).into_iter().map(|result| Rule { result, ..rule.clone() }).collect(),
    };
    all.retain(|rule| rules::rewrites(rule).is_ok());
    let mut rule = random.choice(all)?;
    let condition = rule.condition.as_ref().map(|condition| format!(" if {condition}")).unwrap_or_default();
    rule.text = format!("{}{condition} => {}", rule.pattern, rule.result);
    Some(rule)
}

/// Says whether half were refuted and nine in ten decided. A new rule changes which are drawn, and should not fail for
/// one that is hard. Each line of a file is as likely to be drawn as any other.
pub fn run(rules: &[Rule], count: usize, seed: u64, solver: &Solver, is_verbose: bool) -> bool {
    let (mut random, mut mutants, mut lines) = (fastrand::Rng::with_seed(seed), Vec::<Rule>::new(), BTreeMap::new());
    rules.iter().for_each(|rule| lines.entry(&rule.position).or_insert_with(Vec::new).push(rule));
    for _ in 0..100 * count {
        let rule = random.choice(lines.values()).and_then(|line| random.choice(line));
        let new = rule.filter(|_| mutants.len() < count).and_then(|rule| mutant(rule, &mut random));
        mutants.extend(new.filter(|new| mutants.iter().all(|old| old.text != new.text)));
    }
    let prove = |rule: &Rule| verdict::prove(&rules::claim(rule.clone()), solver);
    let verdicts: Vec<_> = mutants.par_iter().with_max_len(1).map(prove).collect();
    let (mut refuted, mut right) = (0, 0);
    for (Rule { position, text, .. }, verdict) in mutants.iter().zip(verdicts) {
        match verdict {
            Verdict::Refuted(_) => refuted += 1,
            Verdict::Undecided(why) | Verdict::Tested(why) => println!("{position}: UNDECIDED: {text}: {why}"),
            Verdict::Proved => {
                right += 1;
                if is_verbose {
                    println!("{position}: still right: {text}");
                }
            }
        }
    }
    println!("mutants: {refuted} of {count} refuted, and {right} proved still right");
    2 * refuted >= count && 10 * (refuted + right) >= 9 * count
}

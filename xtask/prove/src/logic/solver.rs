//! Asks z3, and remembers its answers.
//!
//! Its work is limited by its own count of steps and not by time, so a busy machine gives the same verdicts.

use super::smt::Query;
use super::term::Term;
use super::value::Program;
use super::{abstraction, integers};
use anyhow::{Context, Result, bail};
use ethnum::U256;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Mutex;

/// For where z3 does not count its steps.
const MOST_MILLISECONDS: u32 = 600_000;

/// The value of each variable, by its name and width.
pub type Model = FxHashMap<(String, u32), U256>;

pub enum Answer {
    Holds,
    Fails(Model),
    Unknown,
}

pub struct Solver {
    steps: u64,
    /// By the hash of a query, whether it held or was given up; and the file that keeps that for later runs.
    known: Mutex<(FxHashMap<String, bool>, File)>,
}

thread_local! {
    static PROCESS: RefCell<Option<(Child, BufReader<ChildStdout>)>> = const { RefCell::new(None) };
}

impl Solver {
    pub fn new(folder: &Path, steps: u64, is_cold: bool) -> Result<Self> {
        fs::create_dir_all(folder)?;
        let path = folder.join("verdicts");
        let earlier = if is_cold { String::new() } else { fs::read_to_string(&path).unwrap_or_default() };
        let known = earlier.lines().filter_map(|line| line.split_once(' '));
        let known = known.map(|(hash, verdict)| (hash.into(), verdict == "holds")).collect();
        Ok(Self { steps, known: Mutex::new((known, File::options().append(true).create(true).open(path)?)) })
    }

    /// Whether a truth holds for all values of its variables.
    pub fn decide(&self, goal: Term) -> Result<Answer> {
        let weaker = abstraction::abstracted(goal).and_then(Query::of_bits).map(|query| (query, false, self.steps / 2));
        let arithmetic = integers::query(goal).map(|query| (query, true, self.steps / 4));
        let circuit = Query::of_bits(goal).map(|query| (query, true, self.steps));
        for (query, is_exact, steps) in [arithmetic, weaker, circuit].into_iter().flatten() {
            match self.ask(&query, steps, |model| is_exact || refutes(model, goal))? {
                Answer::Unknown => {}
                answer => return Ok(answer),
            }
        }
        Ok(Answer::Unknown)
    }

    fn ask(&self, query: &Query, steps: u64, is_real: impl Fn(&Model) -> bool) -> Result<Answer> {
        let hash = |limit: Option<u64>| {
            let half = |seed: u8| {
                let mut hasher = DefaultHasher::new();
                (seed, limit, &query.text).hash(&mut hasher);
                format!("{:016x}", hasher.finish())
            };
            half(0) + &half(1)
        };
        let (for_ever, at_this_limit) = (hash(None), hash(Some(steps)));
        let known = || self.known.lock().expect("no thread panics while it holds the lock");
        if let Some(held) = [&for_ever, &at_this_limit].into_iter().find_map(|hash| known().0.get(hash).copied()) {
            return Ok(if held { Answer::Holds } else { Answer::Unknown });
        }
        let options = format!("(reset)\n(set-option :rlimit {steps})\n(set-option :timeout {MOST_MILLISECONDS})");
        let (hash, holds) = match exchange(&format!("{options}\n{}", query.text))?.trim() {
            "unsat" => (for_ever, true),
            "sat" => match model(query)? {
                model if is_real(&model) => return Ok(Answer::Fails(model)),
                _ => (at_this_limit, false),
            },
            reply if reply == "unknown" || reply.contains("resource limit exceeded") => (at_this_limit, false),
            reply => bail!("z3 says: {reply}"),
        };
        let (verdicts, file) = &mut *known();
        file.write_all(format!("{hash} {}\n", if holds { "holds" } else { "unknown" }).as_bytes())?;
        verdicts.insert(hash, holds);
        Ok(if holds { Answer::Holds } else { Answer::Unknown })
    }
}

/// Where unknowns stood for operations, the solver may have given them results that the real ones do not have.
fn refutes(model: &Model, goal: Term) -> bool {
    value_in(model, goal) == Some(U256::ZERO)
}

/// A variable that the model leaves out is zero.
pub fn value_in(model: &Model, term: Term) -> Option<U256> {
    Some(Program::new(&[term]).run(|name, width| model.get(&(name.into(), width)).copied().unwrap_or_default())?[0])
}

fn model(query: &Query) -> Result<Model> {
    let value = |(name, width, spelled): &(String, u32, String)| {
        let reply = exchange(&format!("(set-option :rlimit 0)\n(eval {spelled} :completion true)"))?;
        let (digits, radix) = match reply.trim().split_at_checked(2) {
            Some(("#x", digits)) => (digits, 16),
            Some(("#b", digits)) => (digits, 2),
            _ => (reply.trim(), 10),
        };
        Ok(((name.clone(), *width), U256::from_str_radix(digits, radix).with_context(|| format!("z3 says: {reply}"))?))
    };
    query.variables.iter().map(value).collect()
}

/// Gives this thread's z3 some commands, and returns what it says to them. It ends when its input is closed.
fn exchange(commands: &str) -> Result<String> {
    PROCESS.with_borrow_mut(|process| {
        if process.is_none() {
            let started = Command::new("z3").arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
            let mut child = started.context("cannot start z3")?;
            *process = child.stdout.take().map(|output| (child, BufReader::new(output)));
        }
        let (child, output) = process.as_mut().context("z3 has no output")?;
        let input = child.stdin.as_mut().context("z3 has no input")?;
        input.write_all(format!("{commands}\n(echo \"done\")\n").as_bytes())?;
        let mut reply = String::new();
        while !reply.ends_with("done\n") {
            if output.read_line(&mut reply)? == 0 {
                *process = None;
                bail!("z3 has ended, after saying: {reply}");
            }
        }
        Ok(reply.trim_end_matches("done\n").into())
    })
}

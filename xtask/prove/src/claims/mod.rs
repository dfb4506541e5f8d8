//! What is to be proved.

pub mod analyses;
pub mod expansions;
pub mod programs;
pub mod rules;

use crate::logic::term::Term;
use anyhow::Result;

/// That the conclusion holds wherever the premise does.
pub struct Case {
    pub label: String,
    pub premise: Term,
    pub conclusion: Term,
    /// What a counterexample shows.
    pub shown: Vec<(String, Term)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Widths {
    /// All that the compiler uses.
    All,
    /// So few bits that the solver finishes. There is no case if the claim has no such form.
    Small,
}

type Cases = Box<dyn Fn(Widths) -> Result<Vec<Case>> + Send + Sync>;

pub struct Claim {
    /// What is counted. The claims of one line of a file have its position.
    pub subject: String,
    /// What the list of unproved claims calls it.
    pub name: String,
    pub cases: Cases,
}

impl Claim {
    pub fn new(name: String, cases: impl Fn(Widths) -> Result<Vec<Case>> + Send + Sync + 'static) -> Self {
        Self { subject: name.clone(), name, cases: Box::new(cases) }
    }

    /// One that has no form at small widths.
    pub fn as_it_is(name: String, cases: impl Fn() -> Result<Vec<Case>> + Send + Sync + 'static) -> Self {
        Self::new(name, move |widths| if widths == Widths::All { cases() } else { Ok(Vec::new()) })
    }
}

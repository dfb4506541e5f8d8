//! A target's rules as they are after checking, for the prover.

use super::check::{self, Scope};
use super::{Result, Source, parse, with_rules};
use crate::{Op, VtSet};

#[derive(Clone, Debug)]
pub struct Rule {
    /// `file:line:column`, which the rules of one loop share.
    pub position: String,
    pub text: String,
    pub features: Vec<String>,
    pub pattern: Pattern,
    pub output: Output,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub head: Head,
    pub binding: Option<String>,
    pub types: VtSet,
    pub predicates: Vec<String>,
    pub operands: Vec<Pattern>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Head {
    Any,
    Integer(i32),
    Generic(Op),
    Target(String),
    Splitter(String),
}

#[derive(Clone, Debug)]
pub enum Output {
    Integer(i32),
    Variable(String),
    Instruction(String, Vec<Output>),
}

pub fn rules(sources: &[Source]) -> Result<Vec<Rule>> {
    with_rules(sources, |scope, rules| {
        let rule = |rule: &check::CheckedRule| Rule {
            position: rule.pattern.at.to_string(),
            text: rule.text.into(),
            features: scope.feature_names(rule).map(String::from).collect(),
            pattern: pattern(scope, &rule.pattern),
            output: output(rule.output),
        };
        Ok(rules.iter().map(rule).collect())
    })
}

fn pattern(scope: &Scope, checked: &check::Pattern) -> Pattern {
    Pattern {
        head: match checked.head {
            check::Head::Any => Head::Any,
            check::Head::Integer(value) => Head::Integer(value),
            check::Head::Generic(op) => Head::Generic(op),
            check::Head::Target(index) => Head::Target(scope.nodes[index as usize].name.clone()),
            check::Head::Splitter(index) => Head::Splitter(scope.items.splitters[index as usize].0.clone()),
        },
        binding: checked.binding.clone(),
        types: checked.types,
        predicates: checked.predicates.iter().map(|&index| scope.items.predicates[index as usize].clone()).collect(),
        operands: checked.operands.iter().map(|operand| pattern(scope, operand)).collect(),
    }
}

fn output(term: &parse::Term) -> Output {
    match (&term.operands, term.integer()) {
        (Some(operands), _) => Output::Instruction(term.head.text.clone(), operands.iter().map(output).collect()),
        (None, Some(value)) => Output::Integer(value),
        (None, None) => Output::Variable(term.head.text.clone()),
    }
}

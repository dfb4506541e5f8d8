//! The syntax of algebraic rules. Definitions are put in where they are used.

use super::Types;
use crate::compile::lex::{Kind, lex};
use crate::compile::parse::Parser;
use crate::compile::{Result, Source};
use std::collections::HashMap;
use std::fmt;

/// A place where rules run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The pass `simplify`, before the operands of an operation are in any order.
    Prepare,
    Optimize,
    Ranges,
    Dag,
}

impl Stage {
    pub const ALL: [Self; 4] = [Self::Prepare, Self::Optimize, Self::Ranges, Self::Dag];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    /// `file:line:column`, which the rules of one loop share.
    pub position: String,
    pub text: String,
    pub stages: Vec<Stage>,
    pub pattern: Term,
    pub condition: Option<Term>,
    pub result: Term,
}

/// A name, a number, or an operation, function or operator with its operands.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Term {
    pub head: String,
    /// The name before `@`.
    pub binding: Option<String>,
    pub types: Option<Types>,
    pub flags: Option<Box<Term>>,
    pub operands: Vec<Term>,
}

/// From the loosest to the tightest, as in Rust.
const OPERATORS: &[&[&str]] = &[
    &["||"],
    &["&&"],
    &["==", "!=", "<", "<=", ">", ">="],
    &["|"],
    &["^"],
    &["&"],
    &["<<", ">>"],
    &["+", "-"],
    &["*"],
];

impl Term {
    pub fn new(head: &str, operands: Vec<Self>) -> Self {
        Self { head: head.into(), operands, ..Self::default() }
    }

    /// A number, or a name in capitals.
    pub fn is_constant(&self) -> bool {
        self.operands.is_empty() && !self.head.starts_with(|c: char| c.is_ascii_lowercase() || c == '_')
    }

    fn substituted(&self, names: &[String], values: &[Self]) -> Self {
        match names.iter().position(|name| *name == self.head && self.operands.is_empty()) {
            Some(index) => values[index].clone(),
            None => Self {
                operands: self.operands.iter().map(|it| it.substituted(names, values)).collect(),
                ..self.clone()
            },
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let ([left, right], true) = (&self.operands[..], OPERATORS.iter().any(|row| row.contains(&&*self.head))) {
            return write!(f, "({left} {} {right})", self.head);
        }
        self.binding.iter().try_for_each(|name| write!(f, "{name}@"))?;
        f.write_str(&self.head)?;
        self.flags.iter().try_for_each(|flags| write!(f, "[{flags}]"))?;
        let operands: Vec<_> = self.operands.iter().map(Self::to_string).collect();
        if operands.is_empty() { Ok(()) } else { write!(f, "({})", operands.join(", ")) }
    }
}

/// Each name's parameters and body.
type Definitions = HashMap<String, (Vec<String>, Term)>;

/// The rules of all files, in order. A definition holds from its place on, in later files too.
pub fn parse(sources: &[Source]) -> Result<Vec<Rule>> {
    let (mut rules, mut definitions) = (Vec::new(), Definitions::new());
    for source in sources {
        let tokens = lex(source)?;
        let mut parser = Parser { tokens: &tokens };
        while parser.peek().kind != Kind::End {
            if parser.eat("let") {
                let Term { head, operands, .. } = parser.primary(&Definitions::new())?;
                parser.expect("=")?;
                let body = parser.expression(0, &definitions)?;
                definitions.insert(head, (operands.into_iter().map(|name| name.head).collect(), body));
            } else {
                rules.push(parser.algebraic_rule(&definitions)?);
            }
            parser.expect(";")?;
        }
    }
    Ok(rules)
}

impl Parser<'_, '_> {
    fn algebraic_rule(&mut self, definitions: &Definitions) -> Result<Rule> {
        let start = self.tokens;
        let mut stages: Vec<_> = Stage::ALL.into_iter().filter(|stage| self.eat(&stage.name())).collect();
        if stages.is_empty() {
            stages = if self.eat("always") { Stage::ALL.into() } else { vec![Stage::Optimize, Stage::Dag] };
        }
        let pattern = self.primary(definitions)?;
        let condition = if self.eat("if") { Some(self.expression(0, definitions)?) } else { None };
        self.expect("=>")?;
        let result = self.expression(0, definitions)?;
        Ok(Rule { position: start[0].at.to_string(), text: self.text_since(start), stages, pattern, condition, result })
    }

    fn expression(&mut self, level: usize, definitions: &Definitions) -> Result<Term> {
        let Some(operators) = OPERATORS.get(level) else { return self.primary(definitions) };
        let mut left = self.expression(level + 1, definitions)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            left = Term::new(operator, vec![left, self.expression(level + 1, definitions)?]);
        }
        Ok(left)
    }

    fn primary(&mut self, definitions: &Definitions) -> Result<Term> {
        if let Some(operator) = ["!", "~"].into_iter().find(|operator| self.eat(operator)) {
            return Ok(Term::new(operator, vec![self.primary(definitions)?]));
        }
        if self.eat("(") {
            let inner = self.expression(0, definitions)?;
            return self.expect(")").map(|()| inner);
        }
        let name = self.name()?;
        let mut term = Term::new(&name.text, Vec::new());
        if self.eat("@") {
            term.binding = Some(std::mem::replace(&mut term.head, self.name()?.text));
        }
        let mut separator = ":";
        while self.eat(separator) {
            let Some(named) = Types::named(&self.peek().text) else { return self.expected("a type") };
            (term.types, separator) = (Some(term.types.map_or(named, |earlier| earlier.or(named))), "|");
            self.name()?;
        }
        if self.eat("[") {
            term.flags = Some(Box::new(self.expression(0, definitions)?));
            self.expect("]")?;
        }
        if self.eat("(") {
            while term.operands.is_empty() || self.eat(",") {
                term.operands.push(self.expression(0, definitions)?);
            }
            self.expect(")")?;
        }
        match definitions.get(&term.head) {
            Some((names, body)) if names.len() == term.operands.len() => Ok(body.substituted(names, &term.operands)),
            Some((names, _)) => name.at.error(format_args!("`{}` takes {} operands", term.head, names.len())),
            None => Ok(term),
        }
    }
}

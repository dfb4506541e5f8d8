//! The syntax of pattern files.

use super::groups::{self, Group};
use super::lex::{Kind, Token, spell};
use super::{Argument, Position, Result};
use crate::{Divergence, Effect, Param, Vt, VtSet};

#[derive(Debug, Default)]
pub struct Items<'a> {
    pub features: Vec<String>,
    pub predicates: Vec<String>,
    /// Each with the operands that it gives.
    pub splitters: Vec<(String, Vec<Argument>)>,
    pub domains: Vec<Domain<'a>>,
    pub nodes: Vec<Declaration<'a>>,
    pub rules: Vec<Rule<'a>>,
}

/// The values of an `immediate`, or the address spaces of a `pointer`.
#[derive(Debug)]
pub struct Domain<'a> {
    pub name: String,
    /// What its name stands for in a signature.
    pub param: Param,
    pub cases: Vec<DomainCase<'a>>,
}

#[derive(Debug)]
pub struct DomainCase<'a> {
    pub first: u32,
    pub last: u32,
    pub step: u16,
    pub text: Option<String>,
    pub features: Vec<Token<'a>>,
}

#[derive(Debug)]
pub struct Declaration<'a> {
    pub at: Position<'a>,
    pub name: String,
    pub intrinsic: bool,
    pub effect: Effect,
    pub divergence: Divergence,
    pub params: Vec<Param>,
    pub variadic: bool,
    pub results: Vec<Param>,
}

#[derive(Debug)]
pub struct Rule<'a> {
    pub priority: i32,
    pub pattern: Term<'a>,
    pub features: Vec<Token<'a>>,
    pub output: Term<'a>,
    /// The whole of it, or of the declaration that it ends.
    pub text: String,
}

/// Either side of a rule.
#[derive(Clone, Debug)]
pub struct Term<'a> {
    /// The name before `@`.
    pub binding: Option<String>,
    pub head: Token<'a>,
    pub types: Option<VtSet>,
    pub predicates: Vec<Token<'a>>,
    pub operands: Option<Vec<Term<'a>>>,
    /// `name...` is `(0, None)`, and `name[2..4]` is `(2, Some(4))`.
    pub run: Option<(u8, Option<u8>)>,
}

impl<'a> Term<'a> {
    fn bare(head: Token<'a>) -> Self {
        Self { binding: None, head, types: None, predicates: Vec::new(), operands: None, run: None }
    }

    /// `head(all...)`
    fn with_all_operands(head: Token<'a>) -> Self {
        let all = Token { kind: Kind::Word, text: "all".into(), ..head.clone() };
        Self { operands: Some(vec![Self { run: Some((0, None)), ..Self::bare(all) }]), ..Self::bare(head) }
    }

    pub fn integer(&self) -> Option<i32> {
        integer(&self.head)
    }
}

fn integer(token: &Token) -> Option<i32> {
    match token.text.strip_prefix("0x") {
        _ if token.kind != Kind::Word => None,
        Some(hex) => u32::from_str_radix(hex, 16).ok().map(|bits| bits as i32),
        None => token.text.parse().ok(),
    }
}

pub fn parse<'a>(tokens: &[Token<'a>], items: &mut Items<'a>) -> Result<()> {
    let mut parser = Parser { tokens };
    while parser.peek().kind != Kind::End {
        parser.item(items)?;
    }
    Ok(())
}

pub struct Parser<'t, 'a> {
    /// Never empty: `End` is not consumed.
    pub tokens: &'t [Token<'a>],
}

impl<'t, 'a> Parser<'t, 'a> {
    pub fn peek(&self) -> &'t Token<'a> {
        &self.tokens[0]
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.tokens = &self.tokens[usize::from(found)..];
        found
    }

    pub fn expected<T>(&self, what: &str) -> Result<T> {
        self.peek().at.error(format_args!("expected {what}, found `{}`", self.peek().text))
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn name(&mut self) -> Result<Token<'a>> {
        let token = self.peek();
        if !matches!(token.kind, Kind::Word | Kind::Quoted) {
            return self.expected("a name");
        }
        self.tokens = &self.tokens[1..];
        Ok(token.clone())
    }

    fn names(&mut self) -> Vec<Token<'a>> {
        std::iter::from_fn(|| self.name().ok()).collect()
    }

    fn number<T: TryFrom<i32>>(&mut self) -> Result<T> {
        match integer(self.peek()).and_then(|number| T::try_from(number).ok()) {
            Some(number) => self.name().map(|_| number),
            None => self.expected("a small number"),
        }
    }

    fn item(&mut self, items: &mut Items<'a>) -> Result<()> {
        let start = self.tokens;
        if self.eat("feature") {
            items.features.extend(self.names().into_iter().map(|name| name.text));
        } else if self.eat("predicate") {
            items.predicates.extend(self.names().into_iter().map(|name| name.text));
        } else if self.eat("splitter") {
            let name = self.name()?.text;
            self.expect("->")?;
            items.splitters.push((name, self.parts()?));
        } else if self.peek().is("immediate") || self.peek().is("pointer") {
            let domain = self.domain(&items.domains)?;
            items.domains.push(domain);
        } else if self.peek().is("node") || self.peek().is("intrinsic") {
            self.declaration(items)?;
        } else {
            let priority = if self.eat("priority") { self.number()? } else { 0 };
            let (pattern, features) = (self.term()?, self.features());
            self.expect("=>")?;
            let output = self.term()?;
            items.rules.push(Rule { priority, pattern, features, output, text: self.text_since(start) });
        }
        self.expect(";")
    }

    pub fn text_since(&self, start: &[Token]) -> String {
        spell(&start[..start.len() - self.tokens.len()])
    }

    fn features(&mut self) -> Vec<Token<'a>> {
        if self.eat("if") { self.names() } else { Vec::new() }
    }

    /// `immediate name: i32 = CASE, CASE` or `pointer name = CASE, CASE`
    fn domain(&mut self, earlier: &[Domain]) -> Result<Domain<'a>> {
        let (is_pointer, name) = (self.name()?.is("pointer"), self.name()?);
        if earlier.iter().any(|domain| domain.name == name.text) {
            return name.at.error(format_args!("`{}` is already declared", name.text));
        }
        let Ok(index) = u8::try_from(earlier.len()) else { return name.at.error("there can be only 256 domains") };
        let param = match is_pointer {
            true => Param::PointerIn(index),
            false => Param::ImmediateIn(self.expect(":").and_then(|()| self.value_type())?, index),
        };
        self.expect("=")?;
        let mut cases = vec![self.case()?];
        while self.eat(",") {
            cases.push(self.case()?);
        }
        Ok(Domain { name: name.text, param, cases })
    }

    /// `3`, `0..4` or `24..257 step 8`, then perhaps a text and features.
    fn case(&mut self) -> Result<DomainCase<'a>> {
        let (at, first): (_, u32) = (self.peek().at, self.number()?);
        let end: u32 = if self.eat("..") { self.number()? } else { first + 1 };
        let step: u16 = if self.eat("step") { self.number()? } else { 1 };
        if end <= first || step == 0 {
            return at.error("this range has no values");
        }
        let text = if self.peek().kind == Kind::Quoted { Some(self.name()?.text) } else { None };
        let last = end - 1 - (end - 1 - first) % u32::from(step);
        Ok(DomainCase { first, last, step, text, features: self.features() })
    }

    fn declaration(&mut self, items: &mut Items<'a>) -> Result<()> {
        let start = self.tokens;
        let intrinsic = self.name()?.is("intrinsic");
        let effects =
            [("pure", Effect::Pure), ("reads", Effect::Reads), ("pinned", Effect::Pinned), ("writes", Effect::Writes)];
        let Some((_, effect)) = effects.into_iter().find(|(word, _)| self.eat(word)) else {
            return self.expected("`pure`, `reads`, `pinned` or `writes`");
        };
        let stated = [("uniform", Divergence::Uniform), ("divergent", Divergence::Divergent)];
        let divergence = stated.into_iter().find(|(word, _)| self.eat(word)).map_or(Divergence::Usual, |it| it.1);
        let name = self.name()?;
        self.expect("(")?;
        let (params, groups) = self.params(&items.domains)?;
        let variadic = self.eat("...");
        self.expect(")")?;
        let results = if self.eat("->") { self.params(&items.domains)?.0 } else { Vec::new() };
        let features = self.features();
        if self.eat("=>") {
            let mut output = self.term()?;
            if output.operands.is_none() {
                output.head.text = groups::number_operands(&output.head, &groups)?;
            }
            output.operands = output.operands.or(Term::with_all_operands(name.clone()).operands);
            let (pattern, text) = (Term::with_all_operands(name.clone()), self.text_since(start));
            items.rules.push(Rule { priority: 0, pattern, features, output, text });
        }
        items.nodes.push(Declaration {
            at: name.at,
            name: name.text,
            intrinsic,
            effect,
            divergence,
            params,
            variadic,
            results,
        });
        Ok(())
    }

    /// `ptr, i32, sum: f32*4`. A domain is also the name of a parameter that has no other.
    fn params(&mut self, domains: &[Domain]) -> Result<(Vec<Param>, Vec<Group>)> {
        let (mut params, mut groups) = (Vec::new(), Vec::new());
        while self.eat(",") {}
        while self.peek().kind == Kind::Word && !self.peek().is("if") {
            let name = if self.tokens[1].is(":") { Some(self.name()?.text) } else { None };
            self.eat(":");
            let domain = domains.iter().find(|domain| self.eat(&domain.name));
            let param = match domain {
                Some(domain) => domain.param,
                None if self.eat("ptr") => Param::Pointer,
                None if self.eat("imm") => Param::Immediate,
                None => Param::Value(self.value_type()?),
            };
            let mut count = 1;
            while self.eat("*") {
                count *= usize::from(self.number::<u8>()?);
            }
            let places = params.len()..params.len() + count;
            if places.end >= usize::from(u8::MAX) {
                return self.peek().at.error("a list can have only 254 values");
            }
            let name = name.or(domain.map(|domain| domain.name.clone()));
            groups.extend(name.map(|name| Group { name, param, places }));
            params.extend(std::iter::repeat_n(param, count));
            // A loop variable that stands for nothing leaves two commas.
            while self.eat(",") {}
        }
        Ok((params, groups))
    }

    /// What a splitter gives: `i32|i64, imm`, or only how many.
    fn parts(&mut self) -> Result<Vec<Argument>> {
        if integer(self.peek()).is_some() {
            return Ok(vec![Argument::Unknown; self.number()?]);
        }
        let mut parts = Vec::new();
        while parts.is_empty() || self.eat(",") {
            parts.push(if self.eat("imm") { Argument::Constant } else { Argument::Value(self.value_types()?) });
        }
        Ok(parts)
    }

    /// `i32|i64`
    fn value_types(&mut self) -> Result<VtSet> {
        let mut types = vec![self.value_type()?];
        while self.eat("|") {
            types.push(self.value_type()?);
        }
        Ok(VtSet::of(&types))
    }

    fn value_type(&mut self) -> Result<Vt> {
        Vt::ALL.into_iter().find(|vt| self.eat(&vt.name())).map_or_else(|| self.expected("a type"), Ok)
    }

    fn term(&mut self) -> Result<Term<'a>> {
        let mut term = Term::bare(self.name()?);
        if self.eat("@") {
            term = Term { binding: Some(term.head.text), ..Term::bare(self.name()?) };
        }
        if self.eat("...") {
            term.run = Some((0, None));
        }
        if self.eat(":") {
            term.types = Some(self.value_types()?);
        }
        if self.eat("[") {
            if integer(self.peek()).is_some() {
                let from = self.number()?;
                term.run = Some((from, Some(if self.eat("..") { self.number()? } else { from + 1 })));
            } else {
                term.predicates = self.names();
            }
            self.expect("]")?;
        }
        if self.eat("(") {
            let mut operands = Vec::new();
            while !self.eat(")") {
                operands.push(self.term()?);
                if !self.peek().is(")") {
                    self.expect(",")?;
                }
            }
            term.operands = Some(operands);
        }
        Ok(term)
    }
}

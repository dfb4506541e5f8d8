//! A rule with its names resolved and its types inferred, for one form of code.

use super::types::Classes;
use super::{FLAGS, Level, Rule, Term, Types};
use crate::compile::{Error, Result};
use crate::{Op, Vt};

/// All that the generated code does for a rule, and all that the prover needs. Types are named by *class*: the values
/// of one class have one type. A matched value is named by its *slot*, and the root's is 0.
#[derive(Clone, Debug)]
pub struct Rewrite {
    pub level: Level,
    /// By slot. An operation comes before its operands.
    pub matched: Vec<Matched>,
    /// If the evaluator declines one, the rule does not apply.
    pub folds: Vec<Fold>,
    pub condition: Expr,
    pub result: Made,
    classes: Classes,
    /// What the pattern alone says of the types. The matcher tests the rest.
    implied: Classes,
}

#[derive(Clone, Debug)]
pub struct Matched {
    pub name: Option<String>,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Any,
    /// The value of an earlier slot.
    Same(usize),
    Constant,
    /// A negative one is cut to the type's width.
    Integer(i64),
    Float(f64),
    Undef,
    Operation(Op, Vec<usize>),
}

/// An operation on constants, with the classes of its first operand and of its result.
#[derive(Clone, Debug, PartialEq)]
pub struct Fold {
    pub op: Op,
    pub from: usize,
    pub to: usize,
    pub operands: Vec<Expr>,
}

/// A word of 64 bits that is known while compiling. It wraps, and is true unless it is zero.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(u64),
    /// The bits of a number in the float type of a class.
    Float(f64, usize),
    Fact(Fact, usize),
    /// Whether a slot holds this operation.
    Is(usize, Op),
    Folded(usize),
    Apply(Function, Vec<Expr>),
}

macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($(#[$meaning:meta])* $variant:ident $text:literal $arity:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$meaning])* $variant,)* }

        impl $name {
            fn of(term: &Term) -> Option<Self> {
                match (&*term.head, term.operands.len()) { $(($text, $arity) => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

named! {
    /// What a rule can ask about a matched value.
    Fact {
        /// Those of a constant, zero-extended.
        Bits "" 0,
        Width "width" 1,
        Flags "flags" 1,
        Zeros "zeros" 1,
        Ones "ones" 1,
        /// How many of the highest bits are known to be equal.
        Signs "signs" 1,
        /// The ends of its signed range.
        Lowest "lowest" 1,
        Highest "highest" 1,
        /// It is sure not to be poison.
        Defined "defined" 1,
        /// Operations are sure to take a subnormal operand of its type as it is.
        KeepsSubnormals "keeps_subnormals" 1,
    }
}

named! {
    /// Comparisons are unsigned, and a shift by 64 or more gives zero.
    Function {
        Either "||" 2, Both "&&" 2, Not "!" 1,
        Eq "==" 2, Ne "!=" 2, Lt "<" 2, Le "<=" 2, Gt ">" 2, Ge ">=" 2,
        Or "|" 2, Xor "^" 2, And "&" 2, Invert "~" 1, Shl "<<" 2, Shr ">>" 2, Add "+" 2, Sub "-" 2, Mul "*" 2,
        /// Extends the sign of so many low bits.
        Extend "extend" 2,
        TrailingZeros "trailing_zeros" 1,
        IsPowerOfTwo "is_power_of_two" 1,
    }
}

/// A value of the result, with its class unless it exists already.
#[derive(Clone, Debug)]
pub enum Made {
    Slot(usize),
    Undef(usize),
    /// Cut to the type's width.
    Constant(usize, Expr),
    Operation {
        op: Op,
        class: usize,
        flags: Expr,
        operands: Vec<Made>,
    },
}

fn operation(term: &Term) -> Option<Op> {
    Op::ALL.iter().copied().find(|op| op.name() == term.head).filter(|_| !term.operands.is_empty())
}

fn integer(text: &str) -> Option<i64> {
    text.strip_prefix("0x").map_or_else(|| text.parse().ok(), |hex| Some(u64::from_str_radix(hex, 16).ok()? as i64))
}

fn float(text: &str) -> Option<f64> {
    text.parse().ok().filter(|_| text.contains('.'))
}

const NATIVE_FLOATS: Types = Types::of(Vt::F32).or(Types::of(Vt::F64));

type Checked<T> = std::result::Result<T, String>;

impl Rewrite {
    pub fn new(rule: &Rule, level: Level) -> Result<Self> {
        let (classes, implied) = Default::default();
        let (matched, folds, condition, result) = (Vec::new(), Vec::new(), Expr::Number(1), Made::Slot(0));
        let mut rewrite = Self { level, matched, folds, condition, result, classes, implied };
        rewrite.check(rule).map_err(|cause| Error(format!("{}: {cause}", rule.position)))?;
        Ok(rewrite)
    }

    /// The first of those that have the same type. The class of a slot has the slot's number.
    pub fn class(&self, class: usize) -> usize {
        self.classes.find(class)
    }

    pub fn classes(&self) -> impl Iterator<Item = usize> {
        (0..self.classes.len()).filter(|&class| self.class(class) == class)
    }

    pub fn types(&self, class: usize) -> Types {
        self.classes.types(class)
    }

    /// Whether only the result makes a slot have the type of an earlier one.
    pub(super) fn must_compare_type(&self, slot: usize) -> bool {
        self.class(slot) != slot && self.implied.find(slot) == slot
    }

    fn check(&mut self, rule: &Rule) -> Checked<()> {
        operation(&rule.pattern).ok_or("a pattern must start with an operation")?;
        self.add_pattern(&rule.pattern)?;
        self.matched[0].name.get_or_insert("root".into());
        for slot in 0..self.matched.len() {
            match self.matched[slot].shape.clone() {
                Shape::Same(earlier) => self.classes.unite(slot, earlier),
                Shape::Operation(op, operands) if op.is_comparison() && self.classes.is_pointer(operands[0]) => {
                    self.classes.narrow(slot, Types::of(Vt::I1));
                    self.classes.unite(operands[0], operands[1]);
                }
                Shape::Operation(op, operands) => self.classes.constrain(op, self.level, slot, &operands),
                _ => {}
            }
        }
        self.implied = self.classes.clone();
        if let Some(condition) = &rule.condition {
            self.condition = self.expression(condition, None)?;
        }
        self.result = self.made(&rule.result, 0)?;
        if self.classes().any(|class| self.types(class).0 == 0) {
            return Err("no types fit this rule".into());
        }
        if self.classes().any(|class| class >= self.matched.len() && self.types(class).only().is_none()) {
            return Err("a type in the result is not settled; write it after a colon".into());
        }
        // Each use of an undefined value may see other bits, so a second use could see what the first did not.
        let mut used = Vec::new();
        self.list_uses(&self.result, &mut used);
        match (1..used.len()).find(|&index| self.level == Level::Ir && used[..index].contains(&used[index])) {
            Some(_) => Err("in the IR, a result may use each value only once".into()),
            None => Ok(()),
        }
    }

    fn list_uses(&self, made: &Made, used: &mut Vec<usize>) {
        match made {
            &Made::Slot(slot) => match &self.matched[slot].shape {
                Shape::Operation(_, operands) => operands.iter().for_each(|&it| self.list_uses(&Made::Slot(it), used)),
                &Shape::Same(earlier) => used.push(earlier),
                _ => used.push(slot),
            },
            Made::Operation { operands, .. } => operands.iter().for_each(|it| self.list_uses(it, used)),
            _ => {}
        }
    }

    fn slot(&self, term: &Term) -> Option<usize> {
        self.matched.iter().position(|it| it.name.as_ref() == Some(&term.head) && term.operands.is_empty())
    }

    fn operation(&self, term: &Term) -> Checked<Op> {
        let op = operation(term).ok_or_else(|| format!("`{}` is unknown here", term.head))?;
        match op.signature().params.len() {
            count if count == term.operands.len() => Ok(op),
            count => Err(format!("`{}` takes {count} operands, not {}", term.head, term.operands.len())),
        }
    }

    fn add_pattern(&mut self, term: &Term) -> Checked<usize> {
        let (shape, types) = match () {
            _ if term.flags.is_some() => return Err("a pattern asks for flags in its condition".into()),
            _ if !term.operands.is_empty() => (Shape::Operation(self.operation(term)?, Vec::new()), Types::ALL),
            _ if let Some(earlier) = self.slot(term) => (Shape::Same(earlier), Types::ALL),
            _ if let Some(value) = integer(&term.head) => (Shape::Integer(value), Types::INT),
            _ if let Some(value) = float(&term.head) => (Shape::Float(value), NATIVE_FLOATS),
            _ if term.head == "undef" => (Shape::Undef, Types::ALL),
            _ if term.is_constant() => (Shape::Constant, Types::CONSTANT),
            _ => (Shape::Any, Types::ALL),
        };
        let is_variable = matches!(shape, Shape::Any | Shape::Constant) && term.head != "_";
        let slot = self.classes.add(types);
        self.classes.narrow(slot, term.types.unwrap_or(Types::ALL));
        self.matched.push(Matched { name: term.binding.clone().or(is_variable.then(|| term.head.clone())), shape });
        let slots = term.operands.iter().map(|operand| self.add_pattern(operand)).collect::<Checked<_>>()?;
        if let Shape::Operation(_, operands) = &mut self.matched[slot].shape {
            *operands = slots;
        }
        Ok(slot)
    }

    /// Whether it is computed while compiling.
    fn is_known(&self, term: &Term) -> bool {
        match self.slot(term) {
            Some(slot) => self.matched[slot].shape == Shape::Constant,
            None if operation(term).is_some() => term.operands.iter().all(|operand| self.is_known(operand)),
            None => term.head != "undef",
        }
    }

    fn operand_classes(&mut self, op: Op, result: usize, count: usize) -> Vec<usize> {
        let classes: Vec<_> = (0..count).map(|_| self.classes.add(Types::ALL)).collect();
        self.classes.constrain(op, self.level, result, &classes);
        classes
    }

    fn made(&mut self, term: &Term, class: usize) -> Checked<Made> {
        self.classes.narrow(class, term.types.unwrap_or(Types::ALL));
        if self.is_known(term) {
            self.classes.narrow(class, Types::CONSTANT);
            return Ok(Made::Constant(class, self.expression(term, Some(class))?));
        }
        if let Some(slot) = self.slot(term) {
            self.classes.unite(slot, class);
            return if slot == 0 { Err("the result cannot use the root".into()) } else { Ok(Made::Slot(slot)) };
        }
        if term.head == "undef" {
            return Ok(Made::Undef(class));
        }
        let op = self.operation(term)?;
        let classes = self.operand_classes(op, class, term.operands.len());
        let operands = term.operands.iter().zip(classes).map(|(term, class)| self.made(term, class));
        let operands = operands.collect::<Checked<_>>()?;
        let flags = term.flags.as_ref().map_or(Ok(Expr::Number(0)), |flags| self.expression(flags, None))?;
        Ok(Made::Operation { op, class, flags, operands })
    }

    /// `class` is that of the constant that it becomes, if any.
    fn expression(&mut self, term: &Term, class: Option<usize>) -> Checked<Expr> {
        let subject = || term.operands.first().and_then(|it| self.slot(it)).ok_or(format!("`{term}` names no value"));
        Ok(match () {
            _ if let Some(value) = integer(&term.head) => Expr::Number(value as u64),
            _ if let Some((value, class)) = float(&term.head).zip(class) => {
                self.classes.narrow(class, NATIVE_FLOATS);
                Expr::Float(value, class)
            }
            _ if let Some(flag) = FLAGS.iter().find(|flag| flag.0 == term.head) => Expr::Number(flag.1),
            _ if let Some(slot) = self.slot(term).filter(|_| self.is_known(term)) => Expr::Fact(Fact::Bits, slot),
            _ if let Some(fact) = Fact::of(term) => match subject()? {
                0 if !matches!(fact, Fact::Width | Fact::Flags | Fact::KeepsSubnormals) => {
                    return Err("nothing is known of the root's value".into());
                }
                slot => Expr::Fact(fact, slot),
            },
            _ if let ("is", [_, name]) = (&*term.head, &term.operands[..]) => {
                let op = Op::ALL.iter().find(|op| op.name() == name.head);
                Expr::Is(subject()?, *op.ok_or_else(|| format!("`{name}` is no operation"))?)
            }
            _ if let Some(function) = Function::of(term) => {
                let operands = term.operands.iter().map(|operand| self.expression(operand, None));
                Expr::Apply(function, operands.collect::<Checked<_>>()?)
            }
            _ => self.fold(term, class)?,
        })
    }

    fn fold(&mut self, term: &Term, class: Option<usize>) -> Checked<Expr> {
        let op = self.operation(term)?;
        let to = class.unwrap_or_else(|| self.classes.add(Types::CONSTANT));
        let (classes, mut operands) = (self.operand_classes(op, to, term.operands.len()), Vec::new());
        for (operand, &class) in term.operands.iter().zip(&classes) {
            if let Some(slot) = self.slot(operand) {
                self.classes.unite(slot, class);
            }
            self.classes.narrow(class, if op.is_float() { NATIVE_FLOATS } else { Types::INT });
            operands.push(self.expression(operand, Some(class))?);
        }
        self.folds.push(Fold { op, from: classes[0], to, operands });
        Ok(Expr::Folded(self.folds.len() - 1))
    }
}

//! Writes rules as Rust: for each stage, one function that tests an operation's rules in order.
//!
//! A rule is a list of steps. Neighbours share the steps that they start with.

use super::{Expr, Fact, Function, Level, Made, Rewrite, Rule, Shape, Stage, Term, Types, parse};
use crate::Op;
use crate::compile::{Result, Source};
use std::fmt::Write;

/// Rust source with a function for each [`Stage`], over the `Host` of `warplow-rules`.
pub fn compile(sources: &[Source]) -> Result<String> {
    let (rules, mut out) = (parse(sources)?, String::new());
    for stage in Stage::ALL {
        let mut groups: Vec<(Op, usize, Vec<Vec<String>>)> = Vec::new();
        for rule in rules.iter().filter(|rule| rule.stages.contains(&stage)) {
            let level = if stage == Stage::Dag { Level::Dag } else { Level::Ir };
            for pattern in commuted(&rule.pattern, stage, true) {
                let rewrite = Rewrite::new(&Rule { pattern, ..rule.clone() }, level)?;
                let Shape::Operation(op, operands) = &rewrite.matched[0].shape else { continue };
                let steps = Writer::new(&rewrite).steps();
                match groups.iter_mut().find(|group| group.0 == *op) {
                    Some(group) => group.2.push(steps),
                    None => groups.push((*op, operands.len(), vec![steps])),
                }
            }
        }
        let parameters = "h: &mut H, op: Op, ty: H::Type, operands: &[H::Value], flags: Flags";
        _ = writeln!(out, "#[inline]\npub fn {}<H: Host>({parameters}) -> Option<H::Value> {{", stage.name());
        out += "match (op, operands) {\n";
        for (op, count, rules) in &groups {
            let names: Vec<_> = (0..*count).map(|index| format!("v{index}")).collect();
            _ = writeln!(out, "(Op::{op:?}, &[{}]) => {{", names.join(", "));
            names.iter().for_each(|name| _ = writeln!(out, "let {name}_op = h.op({name});"));
            nest(rules, 0, &mut out);
            out += "}\n";
        }
        out += "_ => {}\n}\nNone\n}\n";
    }
    Ok(out)
}

/// The pattern with the operands of commutative operations in each order that can match something new. Constants are
/// on the right, except where the IR is first prepared.
fn commuted(term: &Term, stage: Stage, is_root: bool) -> Vec<Term> {
    let mut all = vec![term.clone()];
    for (index, operand) in term.operands.iter().enumerate() {
        let with = |mut term: Term, form: &Term| {
            term.operands[index] = form.clone();
            term
        };
        let forms = commuted(operand, stage, false);
        all = all.iter().flat_map(|term| forms.iter().map(|form| with(term.clone(), form))).collect();
    }
    let is_variable = |term: &Term| term.operands.is_empty() && !term.is_constant();
    if let [left, right] = &term.operands[..]
        && Op::ALL.iter().any(|op| op.name() == term.head && op.is_commutative())
        && left.head != right.head
        && (!right.is_constant() || stage == Stage::Prepare)
        && !(is_root && is_variable(left) && is_variable(right))
    {
        all.extend_from_within(..);
        let half = all.len() / 2;
        all[half..].iter_mut().for_each(|term| term.operands.swap(0, 1));
    }
    all
}

fn nest(rules: &[Vec<String>], depth: usize, out: &mut String) {
    for run in rules.chunk_by(|a, b| a[depth] == b[depth]) {
        let step = &run[0][depth];
        if depth + 1 == run[0].len() {
            _ = writeln!(out, "{step}");
            continue;
        }
        _ = if step.starts_with("if") { writeln!(out, "{step} {{") } else { writeln!(out, "{{ {step};") };
        nest(run, depth + 1, out);
        *out += "}\n";
    }
}

struct Writer<'a> {
    rewrite: &'a Rewrite,
    /// By slot: a variable named after the way to it from the root.
    names: Vec<String>,
}

impl<'a> Writer<'a> {
    fn new(rewrite: &'a Rewrite) -> Self {
        let mut names = vec!["v".to_owned(); rewrite.matched.len()];
        for (slot, matched) in rewrite.matched.iter().enumerate() {
            if let Shape::Operation(_, operands) = &matched.shape {
                operands.iter().enumerate().for_each(|(index, &it)| names[it] = format!("{}{index}", names[slot]));
            }
        }
        Self { rewrite, names }
    }

    fn steps(&self) -> Vec<String> {
        let (rewrite, mut steps) = (self.rewrite, Vec::new());
        self.test_operands(0, &mut steps);
        for (slot, matched) in rewrite.matched.iter().enumerate() {
            let name = &self.names[slot];
            let bits = match matched.shape {
                Shape::Same(earlier) => {
                    steps.push(format!("if h.is_same({name}, {})", self.names[earlier]));
                    continue;
                }
                Shape::Integer(value @ 0..) => value.to_string(),
                Shape::Integer(value) => format!("{} & low({})", value as u64, self.width(slot)),
                Shape::Float(value) => self.word(&Expr::Float(value, slot)),
                _ => continue,
            };
            steps.push(format!("if h.bits({name}) == {bits}"));
        }
        for slot in 0..rewrite.matched.len() {
            if rewrite.must_compare_type(slot) {
                steps.push(format!("if h.type_of({}) == {}", self.names[slot], self.ty(slot)));
            } else if rewrite.class(slot) == slot && rewrite.types(slot) != Types::ALL {
                steps.push(format!("if h.kind({}).meets(Types({:#x}))", self.ty(slot), rewrite.types(slot).0));
            }
        }
        for (index, fold) in rewrite.folds.iter().enumerate() {
            let (from, to) = (self.width(fold.from), self.width(fold.to));
            let operands: Vec<_> = fold.operands.iter().map(|it| format!("{} & low({from})", self.word(it))).collect();
            let (op, operands) = (fold.op, operands.join(", "));
            steps.push(format!("if let Some(fold{index}) = evaluate(Op::{op:?}, {from}, {to}, &[{operands}])"));
        }
        self.test(&rewrite.condition, &mut steps);
        steps.push(format!("return Some({});", self.value(&rewrite.result)));
        steps
    }

    /// The last operand first, since most rules want a constant there.
    fn test_operands(&self, slot: usize, steps: &mut Vec<String>) {
        let Shape::Operation(_, operands) = &self.rewrite.matched[slot].shape else { return };
        for (index, &operand) in operands.iter().enumerate().rev() {
            let name = &self.names[operand];
            if slot != 0 {
                steps.push(format!("let {name} = h.operand({}, {index})", self.names[slot]));
            }
            let op = match self.rewrite.matched[operand].shape {
                Shape::Any | Shape::Same(_) => continue,
                Shape::Undef => Op::Undef,
                Shape::Operation(op, _) => op,
                _ => Op::Const,
            };
            steps.push(format!("if {}", self.truth(&Expr::Is(operand, op))));
            self.test_operands(operand, steps);
        }
    }

    fn test(&self, condition: &Expr, steps: &mut Vec<String>) {
        match condition {
            Expr::Number(1) => {}
            Expr::Apply(Function::Both, parts) => parts.iter().for_each(|part| self.test(part, steps)),
            _ => steps.push(format!("if {}", self.truth(condition))),
        }
    }

    fn ty(&self, class: usize) -> String {
        match self.rewrite.class(class) {
            0 => "ty".into(),
            slot if slot < self.names.len() => format!("h.type_of({})", self.names[slot]),
            _ => self.rewrite.types(class).only().map(|vt| format!("h.type_for(Vt::{vt:?})")).unwrap_or_default(),
        }
    }

    fn width(&self, class: usize) -> String {
        format!("h.width({})", self.ty(class))
    }

    fn truth(&self, expr: &Expr) -> String {
        use Function::*;
        match expr {
            &Expr::Is(slot, op) if self.names[slot].len() == 2 => format!("{}_op == Op::{op:?}", self.names[slot]),
            &Expr::Is(slot, op) => format!("h.op({}) == Op::{op:?}", self.names[slot]),
            Expr::Apply(Not, operands) => format!("!({})", self.truth(&operands[0])),
            Expr::Apply(function @ (Both | Either), operands) => {
                let operator = if *function == Both { "&&" } else { "||" };
                format!("({} {operator} {})", self.truth(&operands[0]), self.truth(&operands[1]))
            }
            _ => format!("{} != 0", self.word(expr)),
        }
    }

    fn word(&self, expr: &Expr) -> String {
        match expr {
            Expr::Number(value) => format!("{value}u64"),
            &Expr::Float(value, class) => format!("float_bits({value:?}, {})", self.width(class)),
            Expr::Folded(index) => format!("fold{index}"),
            Expr::Is(..) | Expr::Apply(Function::Not | Function::Both | Function::Either, _) => {
                format!("u64::from({})", self.truth(expr))
            }
            Expr::Apply(function, operands) => {
                let [a, b] = [0, operands.len() - 1].map(|index| self.word(&operands[index]));
                format!("apply(Function::{function:?}, {a}, {})", if operands.len() == 1 { "0" } else { &b })
            }
            &Expr::Fact(fact, slot) => {
                let name = &self.names[slot];
                match fact {
                    Fact::Bits => format!("h.bits({name})"),
                    Fact::Width => self.width(slot),
                    Fact::Flags if slot == 0 => "u64::from(flags.bits())".into(),
                    Fact::Flags => format!("u64::from(h.flags({name}).bits())"),
                    Fact::Zeros => format!("h.known({name}).zeros"),
                    Fact::Ones => format!("h.known({name}).ones"),
                    Fact::Signs => format!("h.known({name}).signs"),
                    Fact::Lowest => format!("(h.range({name}).0 as u64)"),
                    Fact::Highest => format!("(h.range({name}).1 as u64)"),
                    Fact::Defined => format!("u64::from(h.is_defined({name}))"),
                    Fact::KeepsSubnormals => format!("u64::from(h.keeps_subnormals({}))", self.ty(slot)),
                }
            }
        }
    }

    fn value(&self, made: &Made) -> String {
        match made {
            &Made::Slot(slot) => self.names[slot].clone(),
            &Made::Undef(class) => format!("h.undef({})", self.ty(class)),
            Made::Constant(class, bits) => format!("h.constant({}, {})", self.ty(*class), self.word(bits)),
            Made::Operation { op, class, flags, operands } => {
                let operands: Vec<_> = operands.iter().map(|operand| self.value(operand)).collect();
                let (ty, flags) = (self.ty(*class), format!("Flags::from_bits_retain({} as u32)", self.word(flags)));
                format!("{{ let made = [{}]; h.make(Op::{op:?}, {ty}, &made, {flags}) }}", operands.join(", "))
            }
        }
    }
}

//! That the result of each algebraic rule refines its pattern.

use super::{Case, Claim, Widths};
use crate::logic::symbol::{Unsigned, assume, each, explore};
use crate::logic::term::{Term, any, number, truth, variable, word};
use crate::semantics::{Machine, Type, Value, float_literal, is_ordinary, is_well_typed, possible_flags};
use anyhow::{Context, Result, bail, ensure};
use rustc_hash::FxHashMap;
use warplow_patterns::algebra::{Expr, Fact, Function, Level, Made, Rewrite, Rule, Shape, Stage, Types};
use warplow_patterns::{Op, Vt};
use warplow_rules::apply;

const SMALL_WIDTH: u32 = 6;

pub fn claim(rule: Rule) -> Claim {
    let subject = rule.position.clone();
    Claim { subject, ..Claim::new(rule.text.clone(), move |widths| cases(&rule, widths)) }
}

pub fn rewrites(rule: &Rule) -> Result<Vec<Rewrite>> {
    let runs_on = |level: &Level| rule.stages.iter().any(|&stage| (stage == Stage::Dag) == (*level == Level::Dag));
    [Level::Ir, Level::Dag].into_iter().filter(runs_on).map(|level| Ok(Rewrite::new(rule, level)?)).collect()
}

fn cases(rule: &Rule, widths: Widths) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for rewrite in rewrites(rule)?.iter().filter(|rewrite| widths == Widths::All || rewrite.level == Level::Ir) {
        for (premise, case) in explore(|| Instance::new(rewrite, widths)?.map(Instance::case).transpose()) {
            cases.extend(case?.map(|case| Case { premise, ..case }));
        }
    }
    ensure!(widths == Widths::Small || !cases.is_empty(), "it applies at no type");
    Ok(cases)
}

/// A rule at one type for each class.
struct Instance<'a> {
    rewrite: &'a Rewrite,
    types: FxHashMap<usize, Type>,
    /// By slot, all that the pattern leaves open.
    inputs: FxHashMap<usize, Value>,
    folds: Vec<Term>,
    shown: Vec<(String, Term)>,
}

impl<'a> Instance<'a> {
    /// `None` if the pattern cannot occur at the types of this run.
    fn new(rewrite: &'a Rewrite, widths: Widths) -> Result<Option<Self>> {
        let (types, inputs, folds, shown) = Default::default();
        let mut this = Self { rewrite, types, inputs, folds, shown };
        for class in rewrite.classes() {
            let choices = this.types_of(class, widths)?;
            if choices.is_empty() {
                return Ok(None);
            }
            this.types.insert(class, each(&choices));
        }
        for (slot, op, operands) in this.operations() {
            let is_possible = is_well_typed(op, rewrite.level, this.ty(operands[0]), this.ty(slot));
            if is_possible == truth(false) {
                return Ok(None);
            }
            assume(is_possible);
        }
        Ok(Some(this))
    }

    fn operations(&self) -> impl Iterator<Item = (usize, Op, &'a [usize])> + use<'a> {
        self.rewrite.matched.iter().enumerate().filter_map(|(slot, matched)| match &matched.shape {
            Shape::Operation(op, operands) => Some((slot, *op, &operands[..])),
            _ => None,
        })
    }

    fn types_of(&self, class: usize, widths: Widths) -> Result<Vec<Type>> {
        let (rewrite, set) = (self.rewrite, self.rewrite.types(class));
        let mut types: Vec<Type> = if !set.meets(Types::INT) && set.meets(Types::FLOAT) {
            // Vectors go lane by lane, which the bits of a constant would not.
            let is_constant = |slot| rewrite.class(slot) == class && rewrite.matched[slot].shape == Shape::Constant;
            let has_pairs = set.value_types().any(|vt| Type::of(vt).format.is_none());
            ensure!(!has_pairs || !(0..rewrite.matched.len()).any(is_constant), "a constant may be a pair of floats");
            let formats =
                if has_pairs { vec![Vt::F16, Vt::BF16, Vt::F32, Vt::F64] } else { set.value_types().collect() };
            formats.into_iter().filter(|_| widths == Widths::All).map(Type::of).collect()
        } else if rewrite.level == Level::Dag || !set.meets(Types::ODD.or(Types::POINTER).or(Types::OTHER)) {
            set.value_types().map(|vt| Type::int(vt.bits())).collect()
        } else if widths == Widths::Small {
            (1..=SMALL_WIDTH).map(Type::int).collect()
        } else if self.scales() {
            (1..=64).map(Type::int).collect()
        } else {
            vec![Type::any_int(&self.name(class))]
        };
        types.sort_by_key(|ty| ty.room);
        types.dedup();
        Ok(types)
    }

    /// Whether it multiplies or divides by a constant, which the solver can follow only at a fixed width.
    fn scales(&self) -> bool {
        self.operations().any(|(_, op, operands)| {
            matches!(op, Op::Mul | Op::UDiv | Op::URem | Op::SDiv | Op::SRem)
                && matches!(self.rewrite.matched[operands[1]].shape, Shape::Constant | Shape::Integer(_))
        })
    }

    fn ty(&self, class: usize) -> Type {
        self.types[&self.rewrite.class(class)]
    }

    fn name(&self, slot: usize) -> String {
        self.rewrite.matched.get(slot).and_then(|it| it.name.clone()).unwrap_or_else(|| format!("operand {slot}"))
    }

    fn show(&mut self, name: String, term: Term) -> Term {
        if !self.shown.iter().any(|shown| shown.0 == name) {
            self.shown.push((name, term));
        }
        term
    }

    fn case(mut self) -> Result<Case> {
        let rewrite = self.rewrite;
        for slot in 0..rewrite.matched.len() {
            if rewrite.class(slot) == slot {
                self.show(format!("width({})", self.name(slot)), self.ty(slot).width);
            }
            self.add_input(slot);
        }
        for fold in &rewrite.folds {
            let (from, to) = (self.ty(fold.from), self.ty(fold.to));
            let operands = fold.operands.iter().map(|it| Ok(from.cut(self.word(it)?))).collect::<Result<Vec<_>>>()?;
            let bits = if fold.op.is_float() {
                Machine::exactly(fold.op, from, to, operands[0], operands[operands.len() - 1])?
            } else {
                let (mut machine, values) = (Machine::new(Level::Ir), operands.iter().map(|&it| it.into()));
                machine.apply(fold.op, word(0), from, to, &values.collect::<Vec<_>>())?.bits
            };
            operands.iter().for_each(|&operand| assume(is_ordinary(operand, from)));
            assume(is_ordinary(bits, to));
            self.folds.push(bits.resize(64));
        }
        assume(!self.word(&rewrite.condition)?.is(0));

        let mut machine = Machine::new(rewrite.level);
        let result = self.made(&rewrite.result, &mut machine)?;
        let (mut ways, mut before) = (Vec::new(), None);
        for (allowed, way) in explore(|| {
            let mut source = Machine::replaced_by(&machine, result.bits);
            anyhow::Ok((self.matched(0, &mut source, result.bits)?, source.undefined))
        }) {
            let (value, undefined) = way?;
            ways.push(allowed & (undefined | (!machine.undefined & result.refines(value))));
            before.get_or_insert(value);
        }
        self.shown.extend(before.map(|value| ("before".into(), value.bits)));
        self.show("after".into(), result.bits);
        self.show("after is poison".into(), result.poison);
        self.show("after is undefined or ill-formed".into(), machine.undefined);
        let label = format!("in the {}", format!("{:?}", rewrite.level).to_uppercase());
        Ok(Case { label, premise: truth(true), conclusion: any(ways), shown: self.shown })
    }

    fn add_input(&mut self, slot: usize) {
        let (ty, name, level) = (self.ty(slot), self.name(slot), self.rewrite.level);
        let is_power = Expr::Apply(Function::IsPowerOfTwo, vec![Expr::Fact(Fact::Bits, slot)]);
        let value = match self.rewrite.matched[slot].shape {
            Shape::Any if level == Level::Ir => {
                let poison = self.show(format!("{name} is poison"), variable(&format!("{name} is poison"), 1));
                Value::new(ty.variable(&name), poison)
            }
            // Each by itself is a shift.
            Shape::Constant if self.rewrite.condition == is_power && self.scales() => {
                number(ty.room, 1u64 << each(&Vec::from_iter(0..ty.room))).into()
            }
            Shape::Any | Shape::Constant => ty.variable(&name).into(),
            Shape::Integer(value) => {
                let bits = ty.cut(word(value as u64));
                assume(truth(value < 0) | bits.resize(64).is(value));
                bits.into()
            }
            Shape::Float(value) => float_literal(value, ty).into(),
            Shape::Same(_) | Shape::Undef | Shape::Operation(..) => return,
        };
        if self.rewrite.matched[slot].name.is_some() {
            self.show(name, value.bits);
        }
        self.inputs.insert(slot, value);
    }

    fn flags(&mut self, slot: usize) -> Term {
        let name = format!("flags({})", self.name(slot));
        let possible = match self.rewrite.matched[slot].shape {
            Shape::Operation(op, _) => possible_flags(op, self.rewrite.level),
            _ => u64::MAX,
        };
        self.show(name.clone(), variable(&name, 64) & word(possible))
    }

    /// `wanted` is what it had best be, if it is free to choose.
    fn matched(&mut self, slot: usize, machine: &mut Machine, wanted: Term) -> Result<Value> {
        let (ty, rewrite) = (self.ty(slot), self.rewrite);
        match &rewrite.matched[slot].shape {
            &Shape::Same(earlier) => self.inputs.get(&earlier).copied().context("it names one operation twice"),
            Shape::Undef => Ok(ty.cut(machine.choose(ty.room, &[wanted, word(0)])).into()),
            Shape::Operation(op, slots) => {
                let (mut operands, wanted) = (Vec::new(), wanted.resize(ty.room));
                for (index, &operand) in (0..).zip(slots) {
                    let wanted = match op {
                        Op::Pack | Op::PackBytes => wanted >> number(ty.room, index * ty.room / slots.len() as u32),
                        Op::High => wanted.above(wanted),
                        _ => wanted,
                    };
                    operands.push(self.matched(operand, machine, wanted)?);
                }
                machine.apply(*op, self.flags(slot), self.ty(slots[0]), ty, &operands)
            }
            _ => Ok(self.inputs[&slot]),
        }
    }

    fn type_of(&self, made: &Made) -> Type {
        let (Made::Slot(class) | Made::Undef(class) | Made::Constant(class, _) | Made::Operation { class, .. }) = *made;
        self.ty(class)
    }

    fn made(&mut self, made: &Made, machine: &mut Machine) -> Result<Value> {
        let (ty, level) = (self.type_of(made), self.rewrite.level);
        match made {
            &Made::Slot(slot) => self.matched(slot, machine, word(0)),
            Made::Undef(_) => Ok(ty.cut(machine.choose(ty.room, &[])).into()),
            Made::Constant(_, bits) => Ok(ty.cut(self.word(bits)?).into()),
            &Made::Operation { op, ref flags, ref operands, .. } => {
                let values = operands.iter().map(|it| self.made(it, machine)).collect::<Result<Vec<_>>>()?;
                let from = self.type_of(&operands[0]);
                let flags = if level == Level::Dag && !op.is_float() { word(0) } else { self.word(flags)? };
                let possible = word(possible_flags(op, level));
                machine.undefined =
                    machine.undefined | !is_well_typed(op, level, from, ty) | !(flags & !possible).is(0);
                // One that is ill-typed whatever the values has no meaning.
                match is_well_typed(op, level, from, ty) == truth(false) {
                    true => Ok(number(ty.room, 0u8).into()),
                    false => machine.apply(op, flags & possible, from, ty, &values),
                }
            }
        }
    }

    fn word(&mut self, expr: &Expr) -> Result<Term> {
        Ok(match expr {
            &Expr::Number(value) => word(value),
            &Expr::Float(value, class) => float_literal(value, self.ty(class)).resize(64),
            &Expr::Folded(index) => self.folds[index],
            Expr::Is(slot, op) => variable(&format!("is({}, {})", self.name(*slot), op.name()), 1).resize(64),
            Expr::Apply(function, operands) => {
                let (a, b) = (self.word(&operands[0])?, self.word(&operands[operands.len() - 1])?);
                apply(*function, Unsigned(a), Unsigned(b)).0
            }
            &Expr::Fact(Fact::Width, slot) => self.ty(slot).width,
            &Expr::Fact(Fact::Flags, slot) => self.flags(slot),
            &Expr::Fact(Fact::KeepsSubnormals, slot) => {
                let keeps = self.ty(slot).format.context("it asks for the mode of an integer")?.keeps_operands();
                self.show(format!("keeps_subnormals({})", self.name(slot)), keeps).resize(64)
            }
            &Expr::Fact(fact, slot) => {
                let Some(&value) = self.inputs.get(&slot) else { bail!("it asks about the value of an operation") };
                let name = format!("{}({})", format!("{fact:?}").to_lowercase(), self.name(slot));
                let answer = true_fact(fact, &name, value, self.ty(slot));
                if fact == Fact::Bits { answer } else { self.show(name, answer) }
            }
        })
    }
}

/// Any answer that is true of the value, however little it says.
pub fn true_fact(fact: Fact, name: &str, value: Value, ty: Type) -> Term {
    let (free, bits) = (variable(name, 64), value.bits.resize(64));
    match fact {
        Fact::Zeros => ty.cut(free & !bits).resize(64),
        Fact::Ones => free & bits,
        Fact::Signs => {
            let count = Type::any_int(name).width;
            (count.ule(ty.width) & has_signs(value.bits, ty, count)).select(count, word(1))
        }
        Fact::Lowest | Fact::Highest => free.extreme(ty.extend(value.bits, 64, true), true, fact == Fact::Highest),
        Fact::Defined => (variable(name, 1) & !value.poison).resize(64),
        _ => bits,
    }
}

/// Whether so many of its highest bits are equal, where that is from 1 to its width.
pub fn has_signs(bits: Term, ty: Type, count: Term) -> Term {
    let high = ty.cut(!(ty.width.resize(8) - count.resize(8)).resize(ty.room).low_mask());
    (bits & high).is(0) | (!bits & high).is(0)
}

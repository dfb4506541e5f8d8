//! That the constant evaluator and the transfer functions agree with what operations mean. Their own code is run.

use super::rules::{has_signs, true_fact};
use super::{Case, Claim, Widths};
use crate::logic::symbol::{Signed, Unsigned, assume, each, explore};
use crate::logic::term::{Term, all, any, number, truth, variable, word};
use crate::semantics::{Machine, Type, Value, is_on_integers, is_well_typed, possible_flags};
use anyhow::Result;
use warplow_ir::Flags;
use warplow_patterns::Op;
use warplow_patterns::algebra::{Fact, Function, Level};
use warplow_rules::{ANALYSED_WIDTHS, Known, Operands, Range, apply, evaluate_integers, instruction};

const SMALL_WIDTH: u32 = 5;

fn integer_operations() -> impl Iterator<Item = Op> {
    let has_carry = |op: &Op| matches!(op, Op::AddFirst | Op::AddNext | Op::SubFirst | Op::SubNext);
    Op::ALL.iter().copied().filter(move |op| is_on_integers(*op) && !has_carry(op))
}

/// An operation on variables.
struct Application {
    op: Op,
    level: Level,
    from: Type,
    to: Type,
    operands: Vec<(Value, Type)>,
}

impl Application {
    /// `None` if the widths of this run do not fit it.
    fn new(op: Op, level: Level, widths: Widths, is_any_width: bool) -> Option<Self> {
        let int = |name: &str| match (widths, level) {
            (Widths::Small, _) => Type::int(each(&Vec::from_iter(1..=SMALL_WIDTH))),
            (_, Level::Ir) if op == Op::BSwap => Type::int(each(&[16, 32, 48, 64])),
            (_, Level::Ir) if is_any_width => Type::any_int(name),
            (_, Level::Ir) => Type::int(each(&ANALYSED_WIDTHS)),
            _ if matches!(op, Op::AnyExt | Op::High | Op::Pack) => Type::int(each(&[1, 16, 32, 64])),
            _ => Type::int(each(&[32, 64])),
        };
        let from = if op == Op::PackBytes { Type::int(32) } else { int("a") };
        let counter = if level == Level::Dag && widths == Widths::All { Type::int(32) } else { from };
        let (types, to) = match op {
            Op::Trunc | Op::ZExt | Op::SExt | Op::AnyExt | Op::High => (vec![from], int("the result")),
            Op::Abs | Op::BitReverse | Op::BSwap | Op::Bitcast => (vec![from], from),
            Op::CtPop | Op::Ctlz | Op::Cttz => (vec![from], counter),
            Op::Shl | Op::LShr | Op::AShr | Op::SExtInReg => (vec![from, counter], from),
            Op::FShl | Op::FShr => (vec![from, from, counter], from),
            Op::Pack => (vec![from; 2], Type::int(2 * from.room)),
            Op::PackBytes => (vec![from; 4], from),
            Op::Select => (vec![Type::int(1), from, from], from),
            _ => (vec![from; 2], if op.is_comparison() { Type::int(1) } else { from }),
        };
        let fits = is_well_typed(op, level, from, to) & truth(to.room <= 64);
        assume(fits);
        let operands = ["a", "b", "c", "d"].into_iter().zip(types).map(|(name, ty)| (ty.variable(name).into(), ty));
        (fits != truth(false)).then(|| Self { op, level, from, to, operands: operands.collect() })
    }

    /// Its bits, and whether it is neither undefined nor poison.
    fn outcome(&self, flags: Flags) -> Result<(Term, Term)> {
        let (mut machine, operands) = (Machine::new(self.level), self.operands.iter().map(|it| it.0));
        let result =
            machine.apply(self.op, word(flags.bits().into()), self.from, self.to, &Vec::from_iter(operands))?;
        Ok((result.bits, !machine.undefined & !result.poison))
    }

    fn assumed_result(&self, flags: Flags) -> Result<Term> {
        let (bits, is_defined) = self.outcome(flags)?;
        assume(is_defined);
        Ok(bits)
    }

    /// The ways through the code are one case, since they share nearly all of their terms.
    fn case(&self, ways: Vec<(Term, Term)>, mut shown: Vec<(String, Term)>) -> Case {
        shown.extend([("width".into(), self.from.width), ("width of the result".into(), self.to.width)]);
        shown.extend(["a", "b", "c", "d"].into_iter().zip(&self.operands).map(|(name, it)| (name.into(), it.0.bits)));
        let conclusion = all(ways.into_iter().map(|(premise, conclusion)| premise.implies(conclusion)));
        Case {
            label: format!("in the {}", format!("{:?}", self.level).to_uppercase()),
            premise: truth(true),
            conclusion,
            shown,
        }
    }

    fn evaluated(&self) -> Option<Unsigned> {
        let words: Vec<_> = self.operands.iter().map(|operand| Unsigned(operand.0.bits.resize(64))).collect();
        evaluate_integers(self.op, Unsigned(self.from.width), Unsigned(self.to.width), &words)
    }

    fn operand_ranges<const BITS: u32>(&self) -> [Range<Signed<BITS>>; 2] {
        let range =
            |index: usize| range_around(&index.to_string(), self.operands[index].0.bits, self.operands[index].1);
        [0, self.operands.len() - 1].map(range)
    }

    fn range<const BITS: u32>(&self, flags: &mut Flags) -> Option<Range<Signed<BITS>>> {
        let ([from, to], [a, b]) =
            ([self.from, self.to].map(|ty| Signed(ty.width.resize(BITS))), self.operand_ranges());
        Range::of(self.op, from, to, a, b, flags)
    }
}

fn claim(what: &str, op: Op, levels: Vec<Level>, judge: fn(&Application, Widths) -> Result<Case>) -> Claim {
    let is_any_width = what == "evaluation";
    Claim::new(format!("{what} of {}", op.name()), move |widths| {
        let runs = explore(|| Application::new(op, each(&levels), widths, is_any_width).map(|it| judge(&it, widths)));
        runs.into_iter().filter_map(|(premise, case)| Some(case?.map(|case| Case { premise, ..case }))).collect()
    })
}

fn simple(name: &str, state: fn() -> Term) -> Claim {
    let case = |(premise, conclusion)| Case { label: String::new(), premise, conclusion, shown: Vec::new() };
    Claim::as_it_is(name.into(), move || Ok(explore(state).into_iter().map(case).collect()))
}

/// The IR's form covers the DAG's, but for what the DAG defines or types otherwise.
fn levels(op: Op) -> Vec<Level> {
    match op {
        Op::Shl | Op::LShr | Op::AShr | Op::CtPop | Op::Ctlz | Op::Cttz => vec![Level::Ir, Level::Dag],
        _ => vec![if instruction(op).is_some() { Level::Ir } else { Level::Dag }],
    }
}

pub fn claims() -> Vec<Claim> {
    let mut claims = Vec::new();
    for op in integer_operations() {
        // Where the code says nothing about an operation, there is nothing to count.
        let ever = |says: fn(Application) -> bool| {
            explore(|| Application::new(op, levels(op)[0], Widths::All, true).is_some_and(says)).iter().any(|way| way.1)
        };
        if ever(|it| it.evaluated().is_some()) {
            claims.push(claim("evaluation", op, levels(op), evaluation));
        }
        if ever(|it| Known::of(it.op, Unsigned(it.to.width), &(&it, true)).zeros.0 != word(0)) {
            claims.push(claim("known bits", op, levels(op), known_bits));
        }
        if instruction(op).is_some() && ever(|it| it.range::<WIDE>(&mut Flags::empty()).is_some()) {
            claims.push(claim("range", op, vec![Level::Ir], range));
        }
        if op.is_comparison() {
            claims.push(claim("range given the truth", op, vec![Level::Ir], range_given));
        }
    }
    claims.push(simple("known bits of a constant", || {
        let ty = Type::int(each(&ANALYSED_WIDTHS));
        holds(Known::constant(Unsigned(ty.variable("a").resize(64)), Unsigned(ty.width)), ty.variable("a"), ty)
    }));
    claims.push(simple("known bits of a range", || {
        let ty = Type::int(each(&ANALYSED_WIDTHS));
        let a = ty.variable("a");
        let possible = range_around::<WIDE>("a", a, ty).possible_bits();
        possible.map_or(truth(true), |possible| (a & !possible.0.resize(ty.room)).is(0))
    }));
    claims.push(simple("union and meet of ranges", || {
        let ty = Type::int(each(&ANALYSED_WIDTHS));
        let a = ty.variable("a");
        let (own, also) = (range_around::<WIDE>("a", a, ty), range_around("also a", a, ty));
        let other = range_around("b", ty.variable("b"), ty);
        all([own.union(other), other.union(own), own.meet(also)].map(|range| contains(range, a, ty)))
    }));
    // The proofs of rules take the powers of two one at a time, and the operands of these in one order.
    claims.push(simple("is_power_of_two", || {
        let a = variable("a", 64);
        let is_power = any((0..64).map(|exponent| a.equals(word(1 << exponent))));
        apply(Function::IsPowerOfTwo, Unsigned(a), Unsigned(a)).0.equals(is_power.resize(64))
    }));
    claims.push(simple("commutative operations", || {
        let op = each(&Vec::from_iter(integer_operations().filter(|op| op.is_commutative())));
        let (from, flags) = (Type::any_int("a"), variable("flags", 64) & word(possible_flags(op, Level::Ir)));
        let to = if op.is_comparison() { Type::int(1) } else { from };
        let [a, b] = ["a", "b"].map(|name| from.variable(name).into());
        let [x, y] =
            [[a, b], [b, a]].map(|operands| Machine::new(Level::Ir).apply(op, flags, from, to, &operands).ok());
        x.zip(y).map_or(truth(false), |(x, y)| x.refines(y))
    }));
    claims
}

fn evaluation(of: &Application, _: Widths) -> Result<Case> {
    // Zeros are one of the things that it may be extended with.
    let result = if of.op == Op::AnyExt { of.operands[0].0.bits } else { of.assumed_result(Flags::empty())? };
    let ways = explore(|| of.evaluated().map_or(truth(true), |folded| folded.0.equals(result.resize(64))));
    Ok(of.case(ways, vec![("result".into(), result)]))
}

/// An application, and whether its second operand is known to be a constant.
impl Operands<Unsigned> for (&Application, bool) {
    fn known(&self, index: usize) -> Known<Unsigned> {
        let (value, ty) = self.0.operands[index];
        let fact = |fact| Unsigned(true_fact(fact, &format!("{fact:?} {index}"), value, ty));
        Known { zeros: fact(Fact::Zeros), ones: fact(Fact::Ones), signs: fact(Fact::Signs) }
    }

    fn amount(&self) -> Option<Unsigned> {
        self.1.then(|| Unsigned(self.0.operands[1].0.bits.resize(64)))
    }

    fn source_width(&self) -> Unsigned {
        Unsigned(self.0.from.width)
    }
}

fn holds(Known { zeros, ones, signs }: Known<Unsigned>, bits: Term, ty: Type) -> Term {
    let has_bits = (zeros.0 & (bits.resize(64) | !ty.width.low_mask())).is(0) & (ones.0 & !bits.resize(64)).is(0);
    has_bits & !signs.0.is(0) & signs.0.ule(ty.width) & has_signs(bits, ty, signs.0)
}

fn known_bits(of: &Application, _: Widths) -> Result<Case> {
    let result = of.assumed_result(Flags::empty())?;
    let is_constant = of.operands.len() == 2 && each(&[false, true]);
    let ways = explore(|| holds(Known::of(of.op, Unsigned(of.to.width), &(of, is_constant)), result, of.to));
    Ok(of.case(ways, vec![("result".into(), result)]))
}

/// As the compiler's.
const WIDE: u32 = 128;
/// Enough for any product at a small width.
const NARROW: u32 = 2 * SMALL_WIDTH + 2;

fn range_around<const BITS: u32>(name: &str, bits: Term, ty: Type) -> Range<Signed<BITS>> {
    let end = |which: &str, greatest| {
        let [free, own] = [ty.variable(&format!("{which} {name}")), bits].map(|it| ty.extend(it, ty.room, true));
        Signed(free.extreme(own, true, greatest).extend(BITS, true))
    };
    Range(end("least", false), end("greatest", true))
}

fn contains<const BITS: u32>(range: Range<Signed<BITS>>, bits: Term, ty: Type) -> Term {
    let value = ty.extend(bits, BITS, true);
    range.0.0.sle(value) & value.sle(range.1.0)
}

fn range(of: &Application, widths: Widths) -> Result<Case> {
    fn judge<const BITS: u32>(of: &Application) -> Result<Case> {
        let can_wrap = matches!(of.op, Op::Add | Op::Sub | Op::Mul | Op::Shl);
        let given = each(&[Flags::empty(), Flags::NSW][..1 + usize::from(can_wrap)]);
        let (result, [a, b]) = (of.assumed_result(given)?, of.operand_ranges::<BITS>());
        let ways = explore(|| {
            let mut flags = given;
            let found = of.range::<BITS>(&mut flags).map_or(truth(true), |range| contains(range, result, of.to));
            // The flags that it adds must make no poison.
            found & of.outcome(flags).map_or(truth(false), |outcome| outcome.1)
        });
        let ends = [("least a", a.0), ("greatest a", a.1), ("least b", b.0), ("greatest b", b.1)];
        let mut shown = ends.map(|(name, end)| (name.to_owned(), end.0)).to_vec();
        shown.extend([("result".into(), result), ("flags".into(), number(32, given.bits()))]);
        Ok(of.case(ways, shown))
    }
    if widths == Widths::Small { judge::<NARROW>(of) } else { judge::<WIDE>(of) }
}

fn range_given(of: &Application, _: Widths) -> Result<Case> {
    assume(of.assumed_result(Flags::empty())?);
    let [a, b] = of.operand_ranges::<WIDE>();
    Ok(of.case(explore(|| contains(a.given(of.op, b), of.operands[0].0.bits, of.from)), Vec::new()))
}

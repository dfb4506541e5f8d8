//! What each operation means. `docs/internals/rules.md` says the same in words.

mod floats;
pub mod function;
pub mod graph;

pub use floats::{float_literal, is_ordinary};

use crate::logic::symbol::each;
use crate::logic::term::{Format, Term, number, truth, variable, word};
use anyhow::{Result, bail};
use warplow_ir::Flags;
use warplow_patterns::algebra::Level;
use warplow_patterns::{Op, Vt};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Type {
    /// The width of the term that holds a value, whose bits past `width` are zero.
    pub room: u32,
    /// A word. It need not be a constant, so that one proof can serve all widths.
    pub width: Term,
    pub format: Option<Format>,
}

impl Type {
    pub fn int(width: u32) -> Self {
        Self { room: width, width: word(width.into()), format: None }
    }

    /// Of any width from 1 to 64.
    pub fn any_int(name: &str) -> Self {
        let width = variable(&format!("width of {name}"), 6).resize(7) + number(7, 1u8);
        Self { room: 64, width: width.resize(64), format: None }
    }

    /// Of a scalar.
    pub fn of(vt: Vt) -> Self {
        let is_float = matches!(vt, Vt::F16 | Vt::BF16 | Vt::F32 | Vt::F64);
        let format = is_float.then(|| Format(vt.bits() - 1 - vt.fraction_bits(), vt.fraction_bits()));
        Self { format, ..Self::int(vt.bits()) }
    }

    /// The low bits of a term.
    pub fn cut(self, bits: Term) -> Term {
        bits.resize(self.room) & self.width.resize(self.room).low_mask()
    }

    pub fn variable(self, name: &str) -> Term {
        self.cut(variable(name, self.room))
    }

    pub fn extend(self, bits: Term, room: u32, signed: bool) -> Term {
        if signed { bits.signed_from(self.width).extend(room, true) } else { bits.resize(room) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub bits: Term,
    pub poison: Term,
    /// The factors and the flags of a product of floats.
    factors: Option<[Term; 3]>,
}

impl Value {
    pub fn new(bits: Term, poison: Term) -> Self {
        Self { bits, poison, factors: None }
    }

    /// Whether it may take the other's place.
    pub fn refines(self, other: Self) -> Term {
        other.poison | (!self.poison & self.bits.equals(other.bits))
    }
}

impl From<Term> for Value {
    fn from(bits: Term) -> Self {
        Self::new(bits, truth(false))
    }
}

/// Computes some operations, and keeps what they leave open.
pub struct Machine {
    level: Level,
    /// Whether anything so far had undefined behaviour.
    pub undefined: Term,
    /// The variables that stand for what was left open.
    choices: Vec<Term>,
    /// Code that is replaced need match its replacement for only one of its choices. The solver is not asked to find
    /// that: each of these is tried.
    guesses: Option<Vec<Term>>,
}

pub fn has(flags: Term, flag: Flags) -> Term {
    flags.bit(flag.bits().ilog2())
}

/// Whether it computes from the bits of its operands alone.
pub fn is_on_integers(op: Op) -> bool {
    (Op::Add as u8..=Op::Select as u8).contains(&(op as u8)) || (op.is_comparison() && !op.is_float())
}

/// The flags that an operation may have.
pub fn possible_flags(op: Op, level: Level) -> u64 {
    let flags = match op {
        Op::UiToFp if level == Level::Ir => Flags::NNEG,
        _ if op.is_float() => Flags::FAST | Flags::LOOSE | Flags::STRICT | Flags::ANY_DENORMALS,
        _ if level == Level::Dag => Flags::empty(),
        Op::Select => Flags::FAST,
        Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
        Op::UDiv | Op::SDiv | Op::LShr | Op::AShr => Flags::EXACT,
        Op::Or => Flags::DISJOINT,
        Op::ZExt => Flags::NNEG,
        _ => Flags::empty(),
    };
    flags.bits().into()
}

/// Whether an operation can go between these widths. In the DAG, a conversion may leave its operand as it is.
pub fn is_well_typed(op: Op, level: Level, from: Type, to: Type) -> Term {
    let is_same = truth(level == Level::Dag && from == to);
    match op {
        Op::Trunc | Op::FpTrunc => to.width.ult(from.width) | is_same,
        Op::ZExt | Op::SExt | Op::AnyExt | Op::FpExt => from.width.ult(to.width) | is_same,
        Op::Bitcast => from.width.equals(to.width),
        Op::High => from.width.equals(to.width + to.width),
        Op::Pack => to.width.equals(from.width + from.width),
        _ => truth(true),
    }
}

fn negated_if(condition: Term, value: Term) -> Term {
    condition.select(-value, value)
}

pub fn magnitude(value: Term) -> Term {
    negated_if(value.is_negative(), value)
}

pub fn signed_quotient(a: Term, b: Term) -> Term {
    negated_if(a.is_negative() ^ b.is_negative(), magnitude(a) / magnitude(b))
}

pub fn signed_remainder(a: Term, b: Term) -> Term {
    negated_if(a.is_negative(), magnitude(a) % magnitude(b))
}

impl Machine {
    /// For code that must be right whatever it chooses.
    pub fn new(level: Level) -> Self {
        Self { level, undefined: truth(false), choices: Vec::new(), guesses: None }
    }

    /// For the code that `replacement` stands for, which gave `result`. It must run in `explore`.
    pub fn replaced_by(replacement: &Self, result: Term) -> Self {
        let guesses = replacement.choices.iter().copied().chain([result]).collect();
        Self { guesses: Some(guesses), ..Self::new(replacement.level) }
    }

    /// Any bits. `likely` are further guesses.
    pub fn choose(&mut self, room: u32, likely: &[Term]) -> Term {
        if let Some(guesses) = &self.guesses {
            return each(&[likely, guesses].concat()).resize(room);
        }
        self.choices.push(variable(&format!("choice {}", self.choices.len()), room));
        self.choices[self.choices.len() - 1]
    }

    /// `from` is the type of the first operand, and `flags` is a word.
    pub fn apply(&mut self, op: Op, flags: Term, from: Type, to: Type, operands: &[Value]) -> Result<Value> {
        if let (Op::Select, &[condition, yes, no]) = (op, operands) {
            let poison = condition.poison | condition.bits.select(yes.poison, no.poison);
            return Ok(Value::new(condition.bits.select(yes.bits, no.bits), poison));
        }
        let mut result = match op.is_float() {
            true => self.on_floats(op, flags, from, to, operands)?,
            false => self.on_integers(op, flags, from, to, operands)?,
        };
        result.bits = to.cut(result.bits);
        result.poison = operands.iter().fold(result.poison, |poison, operand| poison | operand.poison);
        Ok(result)
    }

    fn on_integers(&mut self, op: Op, flags: Term, from: Type, to: Type, operands: &[Value]) -> Result<Value> {
        let (a, last, room) = (operands[0].bits, operands[operands.len() - 1], from.room);
        let (b, width) = (last.bits, from.width.resize(room));
        let signed = |bits: Term| from.extend(bits, room, true);
        let mut poison = truth(false);
        let mut unless = |flag: Flags, holds: &dyn Fn() -> Term| {
            if has(flags, flag) != truth(false) {
                poison = poison | (has(flags, flag) & !holds());
            }
        };
        let bits = match op {
            Op::Add | Op::Sub | Op::Mul => {
                let compute = |a: Term, b: Term| match op {
                    Op::Add => a + b,
                    Op::Sub => a - b,
                    _ => a * b,
                };
                let (result, wide) = (from.cut(compute(a, b)), if op == Op::Mul { 2 * room } else { room + 1 });
                for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
                    let exact = |bits| from.extend(bits, wide, signed);
                    unless(flag, &|| compute(exact(a), exact(b)).equals(exact(result)));
                }
                result
            }
            Op::UMulHi | Op::SMulHi => {
                let exact = |bits| from.extend(bits, 2 * room, op == Op::SMulHi);
                (exact(a) * exact(b)) >> from.width.resize(2 * room)
            }
            Op::UDiv | Op::URem => {
                self.undefined = self.undefined | b.is(0) | last.poison;
                unless(Flags::EXACT, &|| (a % b).is(0));
                if op == Op::UDiv { a / b } else { a % b }
            }
            Op::SDiv | Op::SRem => {
                let is_least = a.equals(a.like(1) << (width - a.like(1))) | operands[0].poison;
                self.undefined = self.undefined | b.is(0) | last.poison | (is_least & signed(b).is(-1));
                unless(Flags::EXACT, &|| signed_remainder(signed(a), signed(b)).is(0));
                (if op == Op::SDiv { signed_quotient } else { signed_remainder })(signed(a), signed(b))
            }
            Op::And => a & b,
            Op::Or => {
                unless(Flags::DISJOINT, &|| (a & b).is(0));
                a | b
            }
            Op::Xor => a ^ b,
            Op::Shl | Op::LShr | Op::AShr => {
                let is_in_range = b.ult(from.width.resize(b.width()));
                let by = match self.level {
                    Level::Dag if is_in_range != truth(true) => {
                        is_in_range.select(b, self.choose(b.width(), &[b, b & b.like(i64::from(room) - 1)]))
                    }
                    _ => b,
                };
                let by = by.resize(room);
                let result = match op {
                    Op::Shl => from.cut(a << by),
                    Op::LShr => a >> by,
                    _ => signed(a).ashr(by),
                };
                unless(Flags::NUW, &|| (result >> by).equals(a));
                unless(Flags::NSW, &|| signed(result).ashr(by).equals(signed(a)));
                unless(Flags::EXACT, &|| (a & by.low_mask()).is(0));
                poison = poison | (truth(self.level == Level::Ir) & !is_in_range);
                result
            }
            Op::FShl | Op::FShr => {
                let (by, low) = ((b % from.width.resize(b.width())).resize(room), operands[1].bits);
                let left = if op == Op::FShl { by } else { width - by };
                a << left | low >> (width - left)
            }
            Op::SMin | Op::SMax => signed(a).extreme(signed(b), true, op == Op::SMax),
            Op::UMin | Op::UMax => a.extreme(b, false, op == Op::UMax),
            Op::Abs => magnitude(signed(a)),
            Op::CtPop => a.population(),
            Op::Ctlz => width - a.length(),
            Op::Cttz => a.is(0).select(width, a.trailing_zeros()),
            Op::BitReverse | Op::BSwap => {
                a.reversed(if op == Op::BSwap { 8 } else { 1 }) >> (number(room, room) - width)
            }
            Op::SExtInReg => {
                self.undefined = self.undefined | b.is(0) | from.width.ult(b.resize(64));
                a.signed_from(b)
            }
            Op::Trunc => {
                for (flag, signed) in [(Flags::NUW, false), (Flags::NSW, true)] {
                    let room = room.max(to.room);
                    unless(flag, &|| to.extend(to.cut(a), room, signed).equals(from.extend(a, room, signed)));
                }
                a
            }
            Op::ZExt => {
                unless(Flags::NNEG, &|| !signed(a).is_negative());
                a
            }
            Op::SExt => from.extend(a, to.room, true),
            Op::AnyExt => {
                let high = self.choose(to.room, &[a, from.extend(a, to.room, true)]);
                a.resize(to.room) | high & !from.width.resize(to.room).low_mask()
            }
            Op::Bitcast => a,
            Op::High => a >> to.width.resize(room),
            Op::Pack => b.above(a),
            Op::PackBytes => operands[1..].iter().fold(a.resize(8), |low, byte| byte.bits.resize(8).above(low)),
            Op::Eq => a.equals(b),
            Op::Ne => !a.equals(b),
            Op::Ugt => b.ult(a),
            Op::Uge => b.ule(a),
            Op::Ult => a.ult(b),
            Op::Ule => a.ule(b),
            Op::Sgt => signed(b).slt(signed(a)),
            Op::Sge => signed(b).sle(signed(a)),
            Op::Slt => signed(a).slt(signed(b)),
            Op::Sle => signed(a).sle(signed(b)),
            _ => bail!("the prover has no meaning for `{}`", op.name()),
        };
        Ok(Value::new(bits, poison))
    }
}

/// One step of a chain of additions or subtractions: the result, and the carry or borrow that it leaves.
pub fn with_carry(adds: bool, a: Term, b: Term, carry: Term) -> (Term, Term) {
    let width = a.width();
    let [a, b, carry] = [a, b, carry].map(|it| it.resize(width + 1));
    let exact = if adds { a + b + carry } else { a - b - carry };
    (exact.resize(width), exact.bit(width))
}

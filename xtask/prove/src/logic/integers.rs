//! Terms as arithmetic on unbounded integers, in which a product with a constant is linear. That is how division by
//! constants is proved: as a circuit it is too hard.
//!
//! A term of `n` bits becomes an integer that equals it modulo `2^n`. It is brought into range only where an operation
//! needs that, and its bounds do not show that it is.

use super::smt::Query;
use super::term::{Data, Kind, Term};
use ethnum::{I256, U256};
use rustc_hash::FxHashMap;

/// So that bounds fit.
const MOST_BITS: u32 = 200;

/// `None` unless each operation has a plain form as arithmetic, and one multiplies, divides or compares ranges.
pub fn query(goal: Term) -> Option<Query> {
    let list = Term::walk(&[goal]).0;
    let is_arithmetic = |data: &Data| {
        matches!(data.kind, Kind::Mul | Kind::UDiv | Kind::URem)
            || (data.kind == Kind::Slt && data.operands[0].width() >= 128)
    };
    if !list.iter().any(is_arithmetic) || list.iter().any(|data| data.width > MOST_BITS) {
        return None;
    }
    let declare = |name: &str, width| {
        format!("(declare-const {name} Int)\n(assert (and (<= 0 {name}) (< {name} {})))\n", power(width))
    };
    let mut bounds = FxHashMap::<Data, (I256, I256)>::default();
    let spell = |data: &Data, names: &[String]| {
        let operand = |(term, name): (&Term, &String)| {
            let (least, most) = bounds.get(&term.data()).copied().unwrap_or((I256::ZERO, power(term.width()) - 1));
            Integer { text: name.clone(), least, most }
        };
        let result = translate(data, &Vec::from_iter(data.operands.iter().zip(names).map(operand)))?;
        let result = if data.width == 1 { result.wrapped(I256::ZERO, 1) } else { result };
        bounds.insert(data.clone(), (result.least, result.most));
        Some(result.text)
    };
    // The older of its two solvers for arithmetic is by far the better at these.
    let commands = ("(set-option :smt.arith.solver 2)\n", "(check-sat-using (then simplify smt))");
    Query::new(goal, commands, declare, spell, "0")
}

fn power(exponent: u32) -> I256 {
    I256::ONE << exponent
}

fn literal(value: I256) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

#[derive(Clone)]
struct Integer {
    text: String,
    least: I256,
    most: I256,
}

impl Integer {
    fn constant(value: I256) -> Self {
        Self { text: literal(value), least: value, most: value }
    }

    fn flag(condition: String) -> Self {
        Self { text: format!("(ite {condition} 1 0)"), least: I256::ZERO, most: I256::ONE }
    }

    fn either(condition: String, yes: &Self, no: &Self) -> Self {
        let text = format!("(ite {condition} {} {})", yes.text, no.text);
        Self { text, least: yes.least.min(no.least), most: yes.most.max(no.most) }
    }

    fn plus(&self, other: &Self) -> Option<Self> {
        let (least, most) = (self.least.checked_add(other.least)?, self.most.checked_add(other.most)?);
        Some(Self { text: format!("(+ {} {})", self.text, other.text), least, most })
    }

    fn times(&self, factor: I256) -> Option<Self> {
        let (a, b) = (self.least.checked_mul(factor)?, self.most.checked_mul(factor)?);
        Some(Self { text: format!("(* {} {})", self.text, literal(factor)), least: a.min(b), most: a.max(b) })
    }

    /// Rounded down. The divisor is positive.
    fn over(&self, divisor: I256) -> Self {
        let (least, most) = (self.least.div_euclid(divisor), self.most.div_euclid(divisor));
        if least == most {
            Self::constant(least)
        } else {
            Self { text: format!("(div {} {divisor})", self.text), least, most }
        }
    }

    /// The one of the `2^bits` integers from `least` on that equals it modulo that.
    fn wrapped(&self, least: I256, bits: u32) -> Self {
        let (size, text) = (power(bits), &self.text);
        let (first, last) = ((self.least - least).div_euclid(size), (self.most - least).div_euclid(size));
        let less = |turns: I256| format!("(- {text} {})", literal(turns * size));
        let text = match last - first {
            I256::ZERO => {
                return Self { text: less(first), least: self.least - first * size, most: self.most - first * size };
            }
            I256::ONE => format!("(ite (< {text} {}) {} {})", literal(least + last * size), less(first), less(last)),
            _ => format!("(+ (mod (- {text} {0}) {size}) {0})", literal(least)),
        };
        Self { text, least, most: least + size - 1 }
    }
}

fn translate(data: &Data, operands: &[Integer]) -> Option<Integer> {
    if let Kind::Constant(value) = data.kind {
        return Some(Integer::constant(value.as_i256()).wrapped(-power(data.width - 1), data.width));
    }
    let (a, b, from) = (&operands[0], &operands[operands.len() - 1], data.operands[0].width());
    let constant = data.operands[operands.len() - 1].constant();
    let shift = || constant.filter(|&by| by < U256::from(from)).map(|by| power(by.as_u32()));
    let divisor = || constant.filter(|&divisor| divisor != 0).map(U256::as_i256);
    let (unsigned, signed) =
        (|it: &Integer| it.wrapped(I256::ZERO, from), |it: &Integer| it.wrapped(-power(from - 1), from));
    let relation = |name: &str, x: Integer, y: Integer| Integer::flag(format!("({name} {} {})", x.text, y.text));
    let is_set = |flag: &Integer| format!("(= {} 1)", flag.text);
    Some(match data.kind {
        Kind::Not if from == 1 => Integer::flag(format!("(not {})", is_set(a))),
        Kind::And if from == 1 => Integer::flag(format!("(and {} {})", is_set(a), is_set(b))),
        Kind::Or if from == 1 => Integer::flag(format!("(or {} {})", is_set(a), is_set(b))),
        Kind::Xor if from == 1 => Integer::flag(format!("(xor {} {})", is_set(a), is_set(b))),
        Kind::Not => a.times(I256::MINUS_ONE)?.plus(&Integer::constant(I256::MINUS_ONE))?,
        Kind::And if (a.least, a.most) == (I256::MINUS_ONE, I256::ZERO) => {
            Integer::either(format!("(< {} 0)", a.text), b, &Integer::constant(I256::ZERO))
        }
        Kind::And => {
            let (start, mask) = (constant?.trailing_zeros(), constant?);
            let count = ((mask >> start).count_ones() == (mask >> start).trailing_ones()).then(|| mask.count_ones())?;
            a.over(power(start)).wrapped(I256::ZERO, count).times(power(start))?
        }
        Kind::Add => a.plus(b)?,
        Kind::Sub => a.plus(&b.times(I256::MINUS_ONE)?)?,
        Kind::Mul => a.times(constant.and(Some(b.least))?)?,
        Kind::UDiv => unsigned(a).over(divisor()?),
        Kind::URem => Integer {
            text: format!("(mod {} {})", unsigned(a).text, divisor()?),
            least: I256::ZERO,
            most: divisor()? - 1,
        },
        Kind::Shl => a.times(shift()?)?,
        Kind::LShr => unsigned(a).over(shift()?),
        Kind::AShr => signed(a).over(shift()?),
        Kind::Eq if a.least < 0 && b.least < 0 => relation("=", signed(a), signed(b)),
        Kind::Eq => relation("=", unsigned(a), unsigned(b)),
        Kind::Ult => relation("<", unsigned(a), unsigned(b)),
        Kind::Slt => relation("<", signed(a), signed(b)),
        Kind::Ite => Integer::either(is_set(a), &operands[1], b),
        Kind::Extract(start) if start + 1 == from => relation("<", signed(a), Integer::constant(I256::ZERO)),
        Kind::Extract(start) => a.over(power(start)),
        Kind::Concat => a.times(power(data.width - from))?.plus(&b.wrapped(I256::ZERO, data.width - from))?,
        Kind::SignExtend => signed(a),
        _ => return None,
    })
}

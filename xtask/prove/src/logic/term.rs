//! Terms: bit vectors of up to 256 bits. A truth is a vector of one bit.
//!
//! They live in an arena of the thread, in which equal terms are one and operands come before their users.

use super::value::{compute, ones};
use ethnum::U256;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::ops;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(u32);

/// The bits of a float's exponent and of its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format(pub u32, pub u32);

/// As in SMT-LIB. Floats round to nearest, and a result that is a NaN is all ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(U256),
    Variable(String),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    Ite,
    /// From this bit up.
    Extract(u32),
    Concat,
    SignExtend,
    FAdd(Format),
    FMul(Format),
    FDiv(Format),
    /// From a float of the first format, or else from a signed integer.
    Convert(Option<Format>, Format),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Data {
    pub kind: Kind,
    pub width: u32,
    pub operands: Vec<Term>,
}

thread_local! {
    static ARENA: RefCell<(Vec<Data>, FxHashMap<Data, Term>)> = RefCell::default();
}

/// Forgets all of this thread's terms.
pub fn reset() {
    ARENA.take();
}

pub fn number(width: u32, value: impl Into<U256>) -> Term {
    Term::intern(Kind::Constant(value.into() & ones(width)), width, &[])
}

pub fn word(value: u64) -> Term {
    number(64, value)
}

pub fn truth(value: bool) -> Term {
    number(1, value)
}

pub fn variable(name: &str, width: u32) -> Term {
    Term::intern(Kind::Variable(name.into()), width, &[])
}

pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
    terms.into_iter().fold(truth(true), |a, b| a & b)
}

pub fn any(terms: impl IntoIterator<Item = Term>) -> Term {
    terms.into_iter().fold(truth(false), |a, b| a | b)
}

impl Term {
    fn intern(kind: Kind, width: u32, operands: &[Self]) -> Self {
        let data = Data { kind, width, operands: operands.into() };
        ARENA.with_borrow_mut(|(terms, index)| {
            *index.entry(data).or_insert_with_key(|data| {
                terms.push(data.clone());
                Self(terms.len() as u32 - 1)
            })
        })
    }

    /// Folds constants, and drops what plainly does nothing.
    pub fn new(kind: Kind, width: u32, operands: &[Self]) -> Self {
        use Kind::*;
        let values: Vec<_> = operands.iter().map(|operand| operand.constant()).collect();
        if let (Some(values), Some(first)) = (values.iter().copied().collect::<Option<Vec<_>>>(), operands.first())
            && let Some(value) = compute(&kind, width, first.width(), &values)
        {
            return number(width, value);
        }
        let is = |index: usize, value: U256| values[index] == Some(value);
        let exponent = || values[1].filter(|it| it.count_ones() == 1).map(|it| number(width, it.trailing_zeros()));
        match (&kind, operands) {
            (And | Or | Xor | Add | Mul | Eq, &[a, b]) if (values[0].is_some(), a) > (values[1].is_some(), b) => {
                Self::new(kind, width, &[b, a])
            }
            (Or | Xor | Add | Sub | Shl | LShr | AShr, &[a, _]) if is(1, U256::ZERO) => a,
            (And | Mul, &[_, b]) if is(1, U256::ZERO) => b,
            (And, &[a, b]) if a == b || is(1, ones(width)) => a,
            (Or, &[a, b]) if a == b || is(1, ones(width)) => b,
            (Mul, &[a, _]) if let Some(by) = exponent() => a << by,
            (Mul, &[a, b]) if values[1].is_some() && (-b).constant().is_some_and(|it| it.count_ones() == 1) => {
                -(a * -b)
            }
            (UDiv, &[a, _]) if let Some(by) = exponent() => a >> by,
            (URem, &[a, _]) if let Some(by) = exponent() => a & by.low_mask(),
            (Eq, &[a, b]) if a == b => truth(true),
            (Ite, &[_, a, b]) if a == b || is(0, U256::ONE) => a,
            (Ite, &[_, _, b]) if is(0, U256::ZERO) => b,
            (Extract(_) | SignExtend, &[a]) if a.width() == width => a,
            (&Extract(from), &[a]) if let Some(part) = a.part(from, width) => part,
            _ => Self::intern(kind, width, operands),
        }
    }

    /// Those bits, if they are all from one of its operands, or are masked off.
    fn part(self, from: u32, width: u32) -> Option<Self> {
        match (self.data().kind, &self.data().operands[..]) {
            (Kind::Concat, &[_, low]) | (Kind::SignExtend, &[low]) if from + width <= low.width() => {
                Some(low.bits(from, width))
            }
            (Kind::Concat, &[high, low]) if from >= low.width() => Some(high.bits(from - low.width(), width)),
            (Kind::Extract(start), &[whole]) => Some(whole.bits(start + from, width)),
            (Kind::LShr, &[a, by])
                if let Some(by) = by.constant().filter(|&by| by <= u128::from(a.width() - from - width)) =>
            {
                Some(a.bits(from + by.as_u32(), width))
            }
            (Kind::And, &[a, mask]) if mask.constant().is_some() => Some(a.bits(from, width) & mask.bits(from, width)),
            _ => None,
        }
    }

    pub fn data(self) -> Data {
        ARENA.with_borrow(|arena| arena.0[self.0 as usize].clone())
    }

    pub fn width(self) -> u32 {
        ARENA.with_borrow(|arena| arena.0[self.0 as usize].width)
    }

    pub fn constant(self) -> Option<U256> {
        ARENA.with_borrow(|arena| if let Kind::Constant(it) = arena.0[self.0 as usize].kind { Some(it) } else { None })
    }

    /// All that the roots are made of, operands first, and by each its place in the list.
    pub fn walk(roots: &[Self]) -> (Vec<Data>, FxHashMap<Self, usize>) {
        let (mut list, mut places, mut work) = (Vec::new(), FxHashMap::default(), roots.to_vec());
        while let Some(&term) = work.last() {
            let data = term.data();
            if let Some(&operand) = data.operands.iter().find(|operand| !places.contains_key(*operand)) {
                work.push(operand);
                continue;
            }
            work.pop();
            places.entry(term).or_insert_with(|| {
                list.push(data);
                list.len() - 1
            });
        }
        (list, places)
    }

    pub fn binary(self, kind: Kind, other: Self) -> Self {
        assert_eq!(self.width(), other.width(), "the operands of {kind:?}");
        let width = if matches!(kind, Kind::Eq | Kind::Ult | Kind::Slt) { 1 } else { self.width() };
        Self::new(kind, width, &[self, other])
    }

    /// A constant of its width.
    pub fn like(self, value: i64) -> Self {
        number(self.width(), ethnum::I256::from(value).as_u256())
    }

    pub fn is(self, value: i64) -> Self {
        self.equals(self.like(value))
    }

    pub fn equals(self, other: Self) -> Self {
        self.binary(Kind::Eq, other)
    }

    pub fn ult(self, other: Self) -> Self {
        self.binary(Kind::Ult, other)
    }

    pub fn ule(self, other: Self) -> Self {
        !other.ult(self)
    }

    pub fn slt(self, other: Self) -> Self {
        self.binary(Kind::Slt, other)
    }

    pub fn sle(self, other: Self) -> Self {
        !other.slt(self)
    }

    pub fn ashr(self, by: Self) -> Self {
        self.binary(Kind::AShr, by)
    }

    pub fn implies(self, other: Self) -> Self {
        !self | other
    }

    pub fn select(self, yes: Self, no: Self) -> Self {
        assert_eq!((self.width(), yes.width()), (1, no.width()));
        Self::new(Kind::Ite, yes.width(), &[self, yes, no])
    }

    /// The least or the greatest of two.
    pub fn extreme(self, other: Self, signed: bool, greatest: bool) -> Self {
        let is_less = if signed { self.slt(other) } else { self.ult(other) };
        if greatest { is_less.select(other, self) } else { is_less.select(self, other) }
    }

    pub fn bits(self, from: u32, count: u32) -> Self {
        assert!(from + count <= self.width());
        Self::new(Kind::Extract(from), count, &[self])
    }

    pub fn bit(self, index: u32) -> Self {
        self.bits(index, 1)
    }

    pub fn is_negative(self) -> Self {
        self.bit(self.width() - 1)
    }

    pub fn above(self, low: Self) -> Self {
        Self::new(Kind::Concat, self.width() + low.width(), &[self, low])
    }

    /// Truncated, or extended with zeros.
    pub fn resize(self, width: u32) -> Self {
        if width > self.width() { number(width - self.width(), 0u8).above(self) } else { self.bits(0, width) }
    }

    pub fn extend(self, width: u32, signed: bool) -> Self {
        if signed && width > self.width() { Self::new(Kind::SignExtend, width, &[self]) } else { self.resize(width) }
    }

    /// So many of the lowest bits.
    pub fn low_mask(self) -> Self {
        !(self.like(-1) << self)
    }

    /// With the sign of its low bits extended.
    pub fn signed_from(self, count: Self) -> Self {
        match count.constant().map(|count| count.as_u32()) {
            Some(count) if (1..=self.width()).contains(&count) => self.bits(0, count).extend(self.width(), true),
            _ => {
                let mask = count.resize(self.width()).low_mask();
                (self & mask & !(mask >> self.like(1))).is(0).select(self & mask, self | !mask)
            }
        }
    }

    pub fn population(self) -> Self {
        let width = self.width();
        match width {
            1 => self,
            _ => {
                let middle = width.next_power_of_two() / 2;
                let halves = [self.bits(0, middle), self.bits(middle, width - middle)];
                let [low, high] = halves.map(|half| half.population().resize(width.ilog2() + 1));
                (low + high).resize(width)
            }
        }
    }

    /// The place of the highest one, counted from 1.
    pub fn length(self) -> Self {
        self.first_one((0..self.width()).map(|index| (index, index + 1)), 0)
    }

    pub fn trailing_zeros(self) -> Self {
        self.first_one((0..self.width()).rev().map(|index| (index, index)), self.width())
    }

    /// The answer that goes with the last of these bits that is one.
    fn first_one(self, answers: impl Iterator<Item = (u32, u32)>, otherwise: u32) -> Self {
        let count = |value: u32| number(self.width().ilog2() + 1, value);
        let found = answers.fold(count(otherwise), |rest, (index, answer)| self.bit(index).select(count(answer), rest));
        found.resize(self.width())
    }

    /// With its groups of so many bits in the opposite order.
    pub fn reversed(self, group: u32) -> Self {
        (1..self.width() / group).fold(self.bits(0, group), |high, index| high.above(self.bits(index * group, group)))
    }
}

macro_rules! operators {
    ($($name:ident $method:ident $kind:ident,)*) => {$(
        impl ops::$name for Term {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(Kind::$kind, other)
            }
        }
    )*};
}

operators! {
    Add add Add, Sub sub Sub, Mul mul Mul, Div div UDiv, Rem rem URem,
    BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr LShr,
}

impl ops::Not for Term {
    type Output = Self;

    fn not(self) -> Self {
        let Data { kind, operands, width } = self.data();
        if kind == Kind::Not { operands[0] } else { Self::new(Kind::Not, width, &[self]) }
    }
}

impl ops::Neg for Term {
    type Output = Self;

    fn neg(self) -> Self {
        self.like(0) - self
    }
}

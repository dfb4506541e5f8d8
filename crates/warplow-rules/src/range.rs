//! Intervals of integers, and how they pass through each operation.

use crate::Op;
use std::ops::{Add, Div, Mul, Shl, Shr, Sub};
use warplow_ir::Flags;

/// A signed integer that is wide enough for the product of any two values, so that arithmetic on it is exact.
pub trait Number:
    Copy
    + PartialOrd
    + From<i8>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
    /// One that is not negative, with all the bits below its highest set.
    fn filled(self) -> Self;
}

impl Number for i128 {
    fn least(self, other: Self) -> Self {
        self.min(other)
    }

    fn greatest(self, other: Self) -> Self {
        self.max(other)
    }

    fn filled(self) -> Self {
        (self as u128 + 1).next_power_of_two() as i128 - 1
    }
}

/// The least and the greatest value, read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range<N = i128>(pub N, pub N);

impl<N: Number> Range<N> {
    pub fn of_width(bits: N) -> Self {
        let half = N::from(1) << (bits - 1.into());
        Self(N::from(0) - half, half - 1.into())
    }

    fn up_to(greatest: N) -> Self {
        Self(0.into(), greatest)
    }

    pub fn is_natural(self) -> bool {
        self.0 >= 0.into()
    }

    pub fn is_within(self, other: Self) -> bool {
        other.0 <= self.0 && self.1 <= other.1
    }

    /// The bits that its values may have, if none is negative.
    pub fn possible_bits(self) -> Option<N> {
        self.is_natural().then(|| self.1.filled())
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0.least(other.0), self.1.greatest(other.1))
    }

    /// Only code that never runs has an empty one, so there this is kept as it is.
    pub fn meet(self, other: Self) -> Self {
        Some(Self(self.0.greatest(other.0), self.1.least(other.1))).filter(|both| both.0 <= both.1).unwrap_or(self)
    }

    /// Of an operation that is monotonic in each operand.
    fn corners(self, other: Self, apply: impl Fn(N, N) -> N) -> Self {
        let point = |a, b| Self(apply(a, b), apply(a, b));
        let side = |a| point(a, other.0).union(point(a, other.1));
        side(self.0).union(side(self.1))
    }

    /// What is left of it where `self comparison other` holds.
    pub fn given(self, comparison: Op, other: Self) -> Self {
        let step = N::from(i8::from(matches!(comparison, Op::Ne | Op::Slt | Op::Ult | Op::Sgt | Op::Ugt)));
        self.meet(match comparison {
            Op::Eq => other,
            Op::Ne if other == Self(self.0, self.0) => Self(self.0 + step, self.1),
            Op::Ne if other == Self(self.1, self.1) => Self(self.0, self.1 - step),
            Op::Slt | Op::Sle => Self(self.0, other.1 - step),
            Op::Ult | Op::Ule if other.is_natural() => Self::up_to(other.1 - step),
            Op::Sgt | Op::Sge => Self(other.0 + step, self.1),
            Op::Ugt | Op::Uge if self.is_natural() && other.is_natural() => Self(other.0 + step, self.1),
            _ => self,
        })
    }

    /// The outcome of a comparison, if it is always the same.
    pub fn decide(self, comparison: Op, other: Self) -> Option<bool> {
        let (lesser, greater, holds_if_less) = match comparison {
            Op::Eq | Op::Ne if self.1 < other.0 || other.1 < self.0 => return Some(comparison == Op::Ne),
            Op::Eq | Op::Ne => return (self == other && self.0 == self.1).then_some(comparison == Op::Eq),
            Op::Ugt | Op::Uge | Op::Ult | Op::Ule if !self.is_natural() || !other.is_natural() => return None,
            Op::Ult | Op::Slt => (self, other, true),
            Op::Uge | Op::Sge => (self, other, false),
            Op::Ugt | Op::Sgt => (other, self, true),
            Op::Ule | Op::Sle => (other, self, false),
            _ => return None,
        };
        if lesser.1 < greater.0 { Some(holds_if_less) } else { (lesser.0 >= greater.1).then_some(!holds_if_less) }
    }

    /// Of an operation's result, unless that is poison. `from` and `bits` are the widths of the first operand and of
    /// the result. An operation with one operand ignores `b`. The flags that the operands justify are added to `flags`.
    pub fn of(op: Op, from: N, bits: N, a: Self, b: Self, flags: &mut Flags) -> Option<Self> {
        let (one, whole) = (N::from(1), Self::of_width(bits));
        let (shifts, are_natural) = (|| b.is_within(Self::up_to(bits - one)), || a.is_natural() && b.is_natural());
        let range = match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl => {
                let exact = match op {
                    Op::Add => Self(a.0 + b.0, a.1 + b.1),
                    Op::Sub => Self(a.0 - b.1, a.1 - b.0),
                    Op::Mul => a.corners(b, |a, b| a * b),
                    _ => shifts().then(|| a.corners(b, |a, b| a << b))?,
                };
                if !flags.contains(Flags::NSW) && !exact.is_within(whole) {
                    return None;
                }
                *flags |= if are_natural() && exact.is_natural() { Flags::NSW | Flags::NUW } else { Flags::NSW };
                whole.meet(exact)
            }
            Op::And | Op::UMin if are_natural() => Self::up_to(a.1.least(b.1)),
            Op::And | Op::UMin => Self::up_to([a, b].into_iter().find(|range| range.is_natural())?.1),
            Op::Or | Op::Xor if are_natural() => Self::up_to(a.1.greatest(b.1).filled()),
            Op::LShr if !a.is_natural() && shifts() => Self::up_to(((one << bits) - one) >> b.0),
            Op::LShr | Op::AShr if shifts() => a.corners(b, |a, b| a >> b),
            Op::UDiv | Op::SDiv if are_natural() => Self(a.0 / b.1.greatest(one), a.1 / b.0.greatest(one)),
            Op::SRem if !a.is_natural() && b.0 >= one => Self(one - b.1, b.1 - one),
            Op::URem | Op::SRem if b.is_natural() && b.1 >= one && (op == Op::URem || a.is_natural()) => {
                Self::up_to(b.1 - one)
            }
            Op::ZExt if !a.is_natural() => Self::up_to((one << from) - one),
            Op::ZExt | Op::SExt | Op::Trunc => a,
            Op::SMin => Self(a.0.least(b.0), a.1.least(b.1)),
            Op::SMax => Self(a.0.greatest(b.0), a.1.greatest(b.1)),
            Op::CtPop | Op::Ctlz | Op::Cttz => Self::up_to(bits),
            _ if op.is_comparison() => {
                let flag = N::from(-i8::from(a.decide(op, b)?));
                Self(flag, flag)
            }
            _ => return None,
        };
        range.is_within(whole).then_some(range)
    }
}

//! Known bits, and how they pass through each operation on integers of at most 64 bits.

use crate::{Op, Word, low};

/// What holds for every value that an integer may have. No bit past its width is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known<W = u64> {
    pub zeros: W,
    pub ones: W,
    /// How many of the highest bits are equal, which is at least one.
    pub signs: W,
}

/// The operands of an operation. Each is asked for only if it matters.
pub trait Operands<W = u64> {
    fn known(&self, index: usize) -> Known<W>;
    /// The second operand, if it is a constant.
    fn amount(&self) -> Option<W>;
    /// The width of the first.
    fn source_width(&self) -> W;
}

impl<W: Word> Known<W> {
    #[inline(always)]
    pub fn nothing() -> Self {
        Self::with_zeros(W::of(0))
    }

    #[inline(always)]
    fn with_zeros(zeros: W) -> Self {
        Self { zeros, ones: W::of(0), signs: W::of(1) }
    }

    #[inline(always)]
    pub fn constant(bits: W, width: W) -> Self {
        let (mask, flips) = (low(width), bits.extended(width) ^ bits.extended(width).left(W::of(1)));
        Self { zeros: !bits & mask, ones: bits, signs: width.plus(W::of(1)).minus((flips | W::of(1)).length()) }
    }

    /// What holds for a value that may be either.
    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, signs: self.signs.least(other.signs) }
    }

    /// Cut to a width, with the leading zeros counted as sign bits.
    #[inline(always)]
    pub fn within(self, width: W) -> Self {
        let mask = low(width);
        let signs = self.signs.greatest(width.minus((!self.zeros & mask).length())).greatest(W::of(1)).least(width);
        Self { zeros: self.zeros & mask, ones: self.ones & mask, signs }
    }

    /// Of an operation's result. It holds for any result that a shift out of range may give.
    #[inline(always)]
    pub fn of(op: Op, width: W, operands: &impl Operands<W>) -> Self {
        let (zero, one) = (W::of(0), W::of(1));
        let (a, b) = (|| operands.known(0), || operands.known(1));
        // How many bits an operand needs as an unsigned number.
        let length = |of: Self| (!of.zeros & low(width)).length();
        let trailing = |of: Self| (!of.zeros).trailing();
        // The bits below its lowest possible one.
        let floor = |of: Self| of.zeros & !of.zeros.plus(one);
        let less = |count: W, by: W| count.greatest(by).minus(by);
        let amount = || operands.amount().filter(|&by| by < width);
        let known = match op {
            Op::And => {
                let (a, b) = (a(), b());
                Self { zeros: a.zeros | b.zeros, ..a.or(b) }
            }
            Op::Or => {
                let (a, b) = (a(), b());
                Self { ones: a.ones | b.ones, ..a.or(b) }
            }
            Op::Xor => {
                let (a, b) = (a(), b());
                let (zeros, ones) = (a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros);
                Self { zeros, ones, ..a.or(b) }
            }
            Op::SMin | Op::SMax | Op::UMax => a().or(b()),
            Op::UMin => {
                let (a, b) = (a(), b());
                Self { zeros: a.zeros & b.zeros | !low(length(a).least(length(b))), ..a.or(b) }
            }
            Op::Select => b().or(operands.known(2)),
            Op::Add | Op::Sub => {
                let (a, b) = (a(), b());
                let high = if op == Op::Add { !low(length(a.or(b)).plus(one)) } else { zero };
                Self { zeros: high | floor(a.or(b)), ones: a.ones & floor(b), signs: a.or(b).signs.minus(one) }
            }
            Op::Mul => {
                let (a, b) = (a(), b());
                let zeros = !low(length(a).plus(length(b))) | low(trailing(a).plus(trailing(b)));
                Self { zeros, ones: zero, signs: less(a.signs.plus(b.signs), width.plus(one)) }
            }
            Op::UMulHi => Self::with_zeros(!low(less(length(a()).plus(length(b())), width))),
            Op::UDiv => Self::with_zeros(!low(length(a()))),
            Op::URem => Self::with_zeros(!low(length(a()).least(length(b())))),
            Op::Shl => match (a(), amount()) {
                (a, Some(by)) => {
                    Self { zeros: a.zeros.left(by) | low(by), ones: a.ones.left(by), signs: less(a.signs, by) }
                }
                (a, None) => Self::with_zeros(floor(a)),
            },
            Op::LShr => match (a(), amount()) {
                (a, Some(by)) => {
                    Self { zeros: a.zeros.right(by) | !low(width.minus(by)), ones: a.ones.right(by), signs: one }
                }
                (a, None) => Self::with_zeros(!low(length(a))),
            },
            Op::AShr => match (a(), amount()) {
                (a, Some(by)) => {
                    let shifted = Self { zeros: a.zeros.right(by), ones: a.ones.right(by), ..a };
                    shifted.extended(width.minus(by), a.signs.plus(by))
                }
                (a, None) => Self { signs: a.signs, ..Self::nothing() },
            },
            Op::SExtInReg if let Some(bits) = amount() => a().extended(bits, width.minus(bits).plus(one)),
            Op::CtPop | Op::Ctlz | Op::Cttz => Self::with_zeros(W::of(!127)),
            Op::AnyExt => Self { signs: one, ..a() },
            Op::ZExt => {
                let a = a();
                Self { zeros: a.zeros | !low(operands.source_width()), ones: a.ones, signs: one }
            }
            Op::SExt => {
                let (a, from) = (a(), operands.source_width());
                a.extended(from, a.signs.plus(width).minus(from))
            }
            Op::Trunc => {
                let a = a();
                Self { signs: less(a.signs, operands.source_width().minus(width)), ..a }
            }
            Op::High => {
                let a = a();
                Self { zeros: a.zeros.right(width), ones: a.ones.right(width), ..a }
            }
            Op::Pack => {
                let (a, b, half) = (a(), b(), width.right(one));
                Self { zeros: a.zeros | b.zeros.left(half), ones: a.ones | b.ones.left(half), ..b }
            }
            _ => return Self::nothing(),
        };
        known.within(width)
    }

    #[inline(always)]
    fn extended(self, bits: W, signs: W) -> Self {
        Self { zeros: self.zeros.extended(bits), ones: self.ones.extended(bits), signs }
    }
}

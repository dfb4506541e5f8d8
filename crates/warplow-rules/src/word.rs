//! Words of 64 bits, which are numbers in the compiler and symbols in the prover.

use std::ops::{BitAnd, BitOr, BitXor, Not};
use warplow_patterns::algebra::Function;

/// No operation fails. Arithmetic wraps, comparisons are unsigned, and a shift by 64 or more shifts everything out.
pub trait Word:
    Copy + PartialOrd + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    fn of(bits: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    /// The product in 128 bits, shifted right by at most 64.
    fn high_product(self, other: Self, shift: Self, signed: bool) -> Self;
    /// The quotient and the remainder. The divisor is not zero.
    fn divided(self, divisor: Self) -> (Self, Self);
    fn left(self, by: Self) -> Self;
    fn right(self, by: Self) -> Self;
    /// Extends the sign of the low bits, of which there are 1 to 64.
    fn extended(self, bits: Self) -> Self;
    fn population(self) -> Self;
    /// The place of the highest one, counted from 1.
    fn length(self) -> Self;
    /// How many of the lowest bits are zero.
    fn trailing(self) -> Self;
    /// With its groups of 1 or 8 bits in the opposite order.
    fn reversed(self, group: u32) -> Self;
    /// One if it is less, else zero.
    fn below(self, other: Self) -> Self;
    fn least(self, other: Self) -> Self;
    fn greatest(self, other: Self) -> Self;
}

macro_rules! inlined {
    ($(fn $name:ident($($parameter:tt)*) -> $result:ty $body:block)*) => {
        $(#[inline(always)] fn $name($($parameter)*) -> $result $body)*
    };
}

impl Word for u64 {
    inlined! {
        fn of(bits: u64) -> Self { bits }
        fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
        fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
        fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
        fn high_product(self, other: Self, shift: Self, signed: bool) -> Self {
            let wide = |word: u64| if signed { word as i64 as u128 } else { word.into() };
            (wide(self).wrapping_mul(wide(other)) >> shift) as u64
        }
        fn divided(self, divisor: Self) -> (Self, Self) { (self / divisor, self % divisor) }
        fn left(self, by: Self) -> Self { if by < 64 { self << by } else { 0 } }
        fn right(self, by: Self) -> Self { if by < 64 { self >> by } else { 0 } }
        fn extended(self, bits: Self) -> Self {
            let unused = 64u64.wrapping_sub(bits) & 63;
            ((self << unused) as i64 >> unused) as u64
        }
        fn population(self) -> Self { self.count_ones().into() }
        fn length(self) -> Self { (64 - self.leading_zeros()).into() }
        fn trailing(self) -> Self { self.trailing_zeros().into() }
        fn reversed(self, group: u32) -> Self { if group == 8 { self.swap_bytes() } else { self.reverse_bits() } }
        fn below(self, other: Self) -> Self { (self < other).into() }
        fn least(self, other: Self) -> Self { if self < other { self } else { other } }
        fn greatest(self, other: Self) -> Self { if self < other { other } else { self } }
    }
}

/// So many of the lowest bits.
#[inline(always)]
pub fn low<W: Word>(count: W) -> W {
    !W::of(u64::MAX).left(count)
}

/// An operator or function of a rule's conditions and constants. One with one operand ignores `b`.
#[inline(always)]
pub fn apply<W: Word>(function: Function, a: W, b: W) -> W {
    let (zero, one) = (W::of(0), W::of(1));
    match function {
        Function::Either => zero.below(a | b),
        Function::Both => zero.below(a) & zero.below(b),
        Function::Not => a.below(one),
        Function::Eq => (a ^ b).below(one),
        Function::Ne => zero.below(a ^ b),
        Function::Lt => a.below(b),
        Function::Le => b.below(a) ^ one,
        Function::Gt => b.below(a),
        Function::Ge => a.below(b) ^ one,
        Function::Or => a | b,
        Function::Xor => a ^ b,
        Function::And => a & b,
        Function::Invert => !a,
        Function::Shl => a.left(b),
        Function::Shr => a.right(b),
        Function::Add => a.plus(b),
        Function::Sub => a.minus(b),
        Function::Mul => a.times(b),
        Function::Extend => a.extended(b),
        Function::TrailingZeros => a.trailing(),
        Function::IsPowerOfTwo => a.minus(one).below(a ^ a.minus(one)),
    }
}

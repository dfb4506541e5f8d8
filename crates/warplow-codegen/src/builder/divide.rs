//! Cheaper forms of integer division.
//!
//! Division by a constant is a multiplication by its scaled reciprocal, after Granlund and Montgomery, "Division by
//! invariant integers using multiplication" (1994). Known leading zeros of the dividend often spare the fix-up.

use crate::dag::sign_extend;
use crate::{Builder, Node, Op, Vt};

/// The least `shift`, with `m = ceil(2^(width + shift) / divisor)`, for which `x * m >> (width + shift)` is the
/// quotient of every `x` up to `2^length`. `divisor` is not a power of two, and is less than `2^(width - 1)`.
fn reciprocal(divisor: u64, width: u32, length: u32) -> (u128, u32) {
    let mut shift = 0;
    loop {
        let scale = 1u128 << (width + shift);
        let multiplier = scale.div_ceil(divisor.into());
        // Each unit of `x` adds this error, and the sum must stay below one part in `divisor`.
        let excess = multiplier * u128::from(divisor) - scale;
        if excess < 1 << (width + shift - length) {
            return (multiplier, shift);
        }
        shift += 1;
    }
}

impl Builder<'_> {
    /// For what the rules have left, so a constant divisor is not zero, nor an unsigned one a power of two.
    pub(super) fn cheaper_division(&mut self, op: Op, vt: Vt, x: Node, y: Node) -> Option<Node> {
        let (divisor, b) = (self.dag.as_constant(y), self);
        Some(match op {
            Op::URem | Op::SRem => {
                let division = if op == Op::URem { Op::UDiv } else { Op::SDiv };
                let quotient = b.existing(division, vt, &[x, y]);
                let quotient = quotient.or_else(|| divisor.map(|_| build!(b, {division} x y)))?;
                build!(b, Sub x (Mul quotient y))
            }
            Op::UDiv => b.unsigned_quotient(vt, x, divisor?),
            _ => {
                let divisor = sign_extend(divisor?, vt.bits());
                let quotient = b.signed_quotient(vt, x, divisor.unsigned_abs());
                if divisor < 0 { build!(b, Sub 0 quotient) } else { quotient }
            }
        })
    }

    fn unsigned_quotient(&mut self, vt: Vt, x: Node, divisor: u64) -> Node {
        let b = self;
        if divisor >= vt.sign_bit() {
            return build!(b, ZExt: vt (Uge x divisor));
        }
        let width = vt.bits();
        let (multiplier, shift) = reciprocal(divisor, width, 64 - (!b.dag[x].zeros & vt.mask()).leading_zeros());
        let twos = divisor.trailing_zeros();
        if multiplier >> width == 0 {
            build!(b, LShr (UMulHi x {multiplier as u64}) shift)
        } else if twos > 0 {
            build!(b, UDiv (LShr x twos) {divisor >> twos})
        } else {
            // The multiplier has one bit too many, which stands for `x` itself. Halving keeps the sum in range.
            let high = build!(b, UMulHi x {multiplier as u64});
            build!(b, LShr (Add (LShr (Sub x high) 1) high) {shift - 1})
        }
    }

    fn signed_quotient(&mut self, vt: Vt, x: Node, divisor: u64) -> Node {
        let (b, width) = (self, vt.bits());
        if divisor.is_power_of_two() {
            let twos = divisor.trailing_zeros();
            return build!(b, AShr (Add x (LShr (AShr x {width - 1}) {width - twos})) twos);
        }
        let (multiplier, shift) = reciprocal(divisor, width, width - 1);
        let mut high = build!(b, SMulHi x {multiplier as u64});
        if multiplier as u64 & vt.sign_bit() != 0 {
            high = build!(b, Add high x);
        }
        build!(b, Add (AShr high shift) (LShr high {width - 1}))
    }
}

#[cfg(test)]
mod tests {
    use super::reciprocal;

    #[test]
    fn reciprocals_are_exact_for_every_short_dividend() {
        for divisor in (3..512u64).filter(|divisor| !divisor.is_power_of_two()) {
            let (multiplier, shift) = reciprocal(divisor, 10, 10);
            assert!(multiplier < 1 << 11);
            assert!((0..1024).all(|x| (x * multiplier) >> (10 + shift) == x / u128::from(divisor)), "{divisor}");

            let (multiplier, shift) = reciprocal(divisor, 10, 9);
            assert!(multiplier < 1 << 10);
            let quotient = |x: i128| ((x * multiplier as i128) >> (10 + shift)) + i128::from(x < 0);
            assert!((-512..512).all(|x| quotient(x) == x / i128::from(divisor)), "{divisor}");
        }
    }
}

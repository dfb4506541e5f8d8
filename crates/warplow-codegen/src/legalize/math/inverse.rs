//! The inverse trigonometric functions. Each is a number of right angles, plus or minus a small angle.

use super::coefficients::{ASIN, ATAN, HALF_PI};
use super::pair::Pair;
use super::{Polynomial, has_sign, negate_if};
use crate::{Builder, Node};

/// `count * pi / 2 + factor * (x + x * square * P(square))`. The factor is a power of two.
fn beside_right_angles(b: &mut Builder, count: Node, factor: Node, [x, square]: [Node; 2], tail: &Polynomial) -> Node {
    let [right, right_rest, _] = HALF_PI.terms(b.vt(x));
    let (whole, lead) = (build!(b, FMul count right), build!(b, FMul factor x));
    let Pair { high, low } = Pair::ordered_sum(b, whole, lead);
    build!(b, FAdd high (Fma (FMul lead square) {tail.at(b, square)} (Fma count right_rest low)))
}

/// Whether `x` is past a half, where `acos(|x|) = 2 asin(sqrt((1 - |x|) / 2))`; and the sine to invert and its square.
fn fold_sine(b: &mut Builder, x: Node) -> (Node, [Node; 2]) {
    let magnitude = build!(b, FAbs x);
    let (is_far, folded) = (build!(b, FOgt magnitude 0.5), build!(b, Fma magnitude {-0.5} 0.5));
    (is_far, [build!(b, Select is_far (Sqrt folded) magnitude), build!(b, Select is_far folded (FMul x x))])
}

pub fn asin(b: &mut Builder, x: Node) -> Node {
    let (vt, (is_far, sine)) = (b.vt(x), fold_sine(b, x));
    let (count, factor) = (build!(b, Select: vt is_far 1.0 0.0), build!(b, Select: vt is_far {-2.0} 1.0));
    build!(b, CopySign {beside_right_angles(b, count, factor, sine, &ASIN)} x)
}

pub fn acos(b: &mut Builder, x: Node) -> Node {
    let (vt, (is_far, sine), is_negative) = (b.vt(x), fold_sine(b, x), has_sign(b, x));
    let count = build!(b, Select is_far (Select: vt is_negative 2.0 0.0) 1.0);
    let factor = build!(b, Select: vt is_far 2.0 {-1.0});
    let factor = negate_if(b, is_negative, factor);
    beside_right_angles(b, count, factor, sine, &ASIN)
}

pub fn atan2(b: &mut Builder, y: Node, x: Node) -> Node {
    let (vt, rise, run) = (b.vt(x), build!(b, FAbs y), build!(b, FAbs x));
    let (is_steep, is_left) = (build!(b, FOgt rise run), has_sign(b, x));
    let quotient = build!(b, FDiv (Select is_steep run rise) (Select is_steep rise run));
    // Two zeros lie on the axis, and two infinities on the diagonal.
    let slope = build!(b, Select (FOeq rise run) (Select: vt (FOeq run 0.0) 0.0 1.0) quotient);
    let count = build!(b, Select is_steep 1.0 (Select: vt is_left 2.0 0.0));
    let (factor, square) = (build!(b, Select: vt (Xor is_steep is_left) {-1.0} 1.0), build!(b, FMul slope slope));
    build!(b, CopySign {beside_right_angles(b, count, factor, [slope, square], &ATAN)} y)
}

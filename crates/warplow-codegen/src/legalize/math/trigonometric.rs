//! Sine, cosine and tangent: an angle is reduced to a number of right angles and a rest, exactly enough at any size.

use super::coefficients::{COS, HALF_PI, SIN, TWO_OVER_PI};
use super::pair::Pair;
use super::{MathFunction, has_sign, nearest, negate_if};
use crate::dag::low_mask;
use crate::{Builder, Extension, Node, Nodes, Op, Scalar, Vt};
use smallvec::smallvec;

/// An angle as a count of right angles, of which the two low bits are right, and at most about half of one more.
struct Reduced {
    quadrant: Node,
    rest: Pair,
}

/// Subtracts the right angles in three pieces, as Cody and Waite do.
fn reduce(b: &mut Builder, angle: Node) -> Reduced {
    let vt = b.vt(angle);
    let [first, second, third] = HALF_PI.terms(vt).map(|term| b.float_constant(vt, -term));
    let count = build!(b, RoundEven (FMul angle {nearest(vt, std::f64::consts::FRAC_2_PI)}));
    let (coarse, correction) = (build!(b, Fma count first angle), Pair::product(b, count, second));
    let Pair { high, low } = Pair::sum(b, coarse, correction.high);
    let low = build!(b, Fma count third (FAdd low {correction.low}));

    let limit = 2f64.powi(if vt == Vt::F64 { 30 } else { 16 });
    let (is_large, quadrant) =
        (build!(b, And (FOge angle limit) (FOlt angle {f64::INFINITY})), build!(b, FpToSi: {Vt::I32} count));
    let parts = b.if_then(is_large, &[quadrant, high, low], |b| {
        let Reduced { quadrant, rest } = reduce_large(b, angle);
        smallvec![quadrant, rest.high, rest.low]
    });
    Reduced { quadrant: parts[0], rest: Pair::ordered_sum(b, parts[1], parts[2]) }
}

/// So many words of the fraction of `2 / pi`, from the bit after the first `skipped`, which is at least -64.
fn bits_of_two_over_pi(b: &mut Builder, vt: Vt, skipped: Node, count: usize) -> Scalar {
    let reached = ((vt.bias() - vt.fraction_bits() - 2) / 64) as usize + count + 1;
    let (zero, first) = (b.constant(Vt::I64, 0), build!(b, AShr skipped 6));
    // A loop over a chain of selections needs neither memory nor many registers.
    let mut state: Nodes = smallvec![zero; count + 1];
    state.insert(0, first);
    let state = b.do_while(&state, |b, state| {
        let pick = |found, (index, &word): (u32, &u64)| build!(b, Select (Eq {state[0]} index) word found);
        let word = (0..).zip(&TWO_OVER_PI[..reached]).fold(zero, pick);
        let mut next: Nodes = smallvec![build!(b, Add {state[0]} 1), word];
        next.extend_from_slice(&state[1..=count]);
        (next, build!(b, Ne (Sub {state[0]} first) {count as u32}))
    });
    let words = state[1..].windows(2).map(|pair| build!(b, FShl {pair[1]} {pair[0]} skipped)).collect();
    Scalar { words, bits: 64 * count as u32 }
}

/// Payne and Hanek's method: multiplies by only those bits of `2 / pi` that give neither whole turns nor dust.
fn reduce_large(b: &mut Builder, angle: Node) -> Reduced {
    let (vt, image) = (b.vt(angle), b.float_bits(angle));
    let (precision, count) = (vt.fraction_bits() + 1, if vt == Vt::F64 { 3 } else { 2 });
    let skipped = build!(b, Sub {b.exponent_field(vt, image)} {vt.bias() + precision + 1});
    let window = bits_of_two_over_pi(b, vt, skipped, count);
    let significand = build!(b, Or (And image {low_mask(precision - 1)}) {1u64 << (precision - 1)});
    let significand = b.resize(&Scalar::new(significand, vt.bits()), window.bits, Extension::Zero);
    let turns = b.int_binary(Op::Mul, &window, &significand);
    let quadrant = build!(b, LShr (Add (High {turns.top()}) {1 << 29}) 30);

    // No float is so near a multiple of a right angle that the top word of the rest is zero.
    let rest = b.int_with(Op::Shl, &turns, 2);
    let (is_negative, magnitude) = (b.is_negative(&rest), b.int_abs(&rest).words);
    let zeros = build!(b, Ctlz {magnitude[count - 1]});
    let top = build!(b, FShl {magnitude[count - 1]} {magnitude[count - 2]} zeros);
    let next = build!(b, FShl {magnitude[count - 2]} {magnitude[0]} zeros);
    let [high, low] = [(top, precision), (build!(b, FShl top next precision), 2 * precision)].map(|(word, depth)| {
        let digits = build!(b, UiToFp: vt (LShr word {64 - precision}));
        let exponent = build!(b, Sub {-(depth as i32)} zeros);
        let value = build!(b, FMul digits {b.power_of_two(vt, exponent)});
        negate_if(b, is_negative, value)
    });
    Reduced { quadrant, rest: Pair::constant(b, vt, HALF_PI).times(b, Pair { high, low }) }
}

/// An angle in half turns is reduced without error.
fn reduce_half_turns(b: &mut Builder, angle: Node) -> Reduced {
    let right_angles = build!(b, FMul (Fma (FTrunc (FMul angle 0.5)) {-2.0} angle) 2.0);
    let count = build!(b, RoundEven right_angles);
    let rest = build!(b, FSub right_angles count);
    let rest = Pair::constant(b, b.vt(angle), HALF_PI).times_float(b, rest);
    Reduced { quadrant: build!(b, FpToSi: {Vt::I32} count), rest }
}

fn sine_and_cosine(b: &mut Builder, Pair { high: x, low }: Pair) -> (Pair, Pair) {
    let (one, square) = (b.float_constant(b.vt(x), 1.0), Pair::product(b, x, x));
    let (z, drop) = (square.high, build!(b, FMul {square.high} {-0.5}));
    let sine = Pair { high: x, low: build!(b, Fma (FMul x z) {SIN.at(b, z)} (Fma drop low low)) };
    let head = Pair::ordered_sum(b, one, drop);
    let tail = build!(b, Fma (FMul z z) {COS.at(b, z)} (Fma (FNeg x) low (Fma {square.low} {-0.5} {head.low})));
    (sine, Pair { low: tail, ..head })
}

/// `Sin`, `Cos`, `Tan`, `SinPi` or `CosPi`.
pub fn circular(b: &mut Builder, function: MathFunction, x: Node) -> Node {
    use MathFunction::*;
    let (angle, in_half_turns) = (build!(b, FAbs x), matches!(function, SinPi | CosPi));
    let Reduced { quadrant, rest } = if in_half_turns { reduce_half_turns(b, angle) } else { reduce(b, angle) };
    let is_cosine = matches!(function, Cos | CosPi);
    let quadrant = build!(b, Add quadrant {u32::from(is_cosine)});
    let ((sine, cosine), is_odd) = (sine_and_cosine(b, rest), build!(b, Ne (And quadrant 1) 0));
    let (magnitude, is_negative) = if function == Tan {
        let (dividend, divisor) = (Pair::select(b, is_odd, cosine, sine), Pair::select(b, is_odd, sine, cosine));
        (dividend.over(b, divisor).rounded(b), is_odd)
    } else {
        (build!(b, Select is_odd {cosine.rounded(b)} {sine.rounded(b)}), build!(b, Ne (And quadrant 2) 0))
    };
    let mut result = negate_if(b, is_negative, magnitude);
    if in_half_turns {
        // An exact zero does not take the sign of its quadrant.
        result = build!(b, FAdd result 0.0);
    }
    let is_mirrored = if is_cosine { b.constant(Vt::I1, 0) } else { has_sign(b, x) };
    negate_if(b, is_mirrored, result)
}

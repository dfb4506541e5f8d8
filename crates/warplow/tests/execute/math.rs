//! The math library against the host's. `xtask/math/accuracy.py` measures it more finely, on many more operands.

use crate::{check_rows, pairs, run_rows};
use warplow_sim::float::{BF16, F16, F32, F64, Format, Round::NearestEven};

const FORMATS: [(Format, &str, &str); 4] =
    [(F16, "half", "f16"), (BF16, "bfloat", "bf16"), (F32, "float", "f32"), (F64, "double", "f64")];

fn specials(format: Format) -> Vec<u128> {
    let near = [0.5, 1.0, 2.0, 3.0, 2.5].map(|value| format.round_f64(value, NearestEven));
    let edges = [0, 1, format.one() - 1, format.largest(false), format.infinity(false), format.nan()];
    near.into_iter().chain(edges).flat_map(|bits| [bits, bits ^ format.sign_bit()]).map(u128::from).collect()
}

/// Special values, and random ones: of any size, near one, and up to where exponentials overflow.
fn operands(format: Format, seed: u64) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(seed);
    let reach = 1.1 * format.to_f64(format.largest(false)).ln();
    // The first is the float that is nearest to a multiple of a right angle.
    let hard = [16367173.0 * 2f64.powi(72), std::f64::consts::PI];
    let mut all = specials(format);
    all.extend(hard.map(|value| u128::from(format.round_f64(value, NearestEven))));
    for _ in 0..34 {
        let [small, large] =
            [2.0, reach].map(|bound| format.round_f64((2.0 * random.f64() - 1.0) * bound, NearestEven));
        all.extend([small, large, random.u64(..) >> (64 - format.bits())].map(u128::from));
    }
    all
}

/// Zeros, infinities and NaNs must be as the host's, and other results at most `ulps` values away.
fn compare(format: Format, got: u64, want: f64, ulps: u64) -> bool {
    let want = format.round_f64(want, NearestEven);
    match () {
        _ if format.is_nan(want) || format.is_nan(got) => format.is_nan(want) && format.is_nan(got),
        _ if format.is_zero(want) || format.is_infinite(want) => got == want,
        _ => got.abs_diff(want) <= if format.bits() == 16 { 1 } else { ulps },
    }
}

fn check_unary(name: &str, ulps: u64, host: fn(f64) -> f64) {
    for (format, ty, suffix) in FORMATS {
        let rows: Vec<_> = operands(format, 1).into_iter().map(|x| [x]).collect();
        let body = match name.split_once(':') {
            None => format!("%r = call {ty} @llvm.{name}.{suffix}({ty} %a)"),
            Some((name, member)) => format!(
                "%both = call {{{ty}, {ty}}} @llvm.{name}.{suffix}({ty} %a)
                 %r = extractvalue {{{ty}, {ty}}} %both, {member}"
            ),
        };
        run_rows(([ty], ty), "", &body, &rows, |[x], got, context| {
            let (x, got) = (format.to_f64(x as u64), got as u64);
            assert!(
                compare(format, got, host(x), ulps),
                "{:e}, not {:e}, from {x:e} {context}",
                format.to_f64(got),
                host(x)
            );
        });
    }
}

fn check_binary(name: &str, ulps: u64, host: fn(f64, f64) -> f64) {
    for (format, ty, suffix) in FORMATS {
        let mut rows = pairs(&specials(format), &specials(format));
        let (left, right) = (operands(format, 2), operands(format, 3));
        rows.extend(left.iter().zip(&right).chain(left.iter().zip(&right[1..])).map(|(&x, &y)| [x, y]));
        let body = format!("%r = call {ty} @llvm.{name}.{suffix}({ty} %a, {ty} %b)");
        run_rows(([ty; 2], ty), "", &body, &rows, |row, got, context| {
            let ([x, y], got) = (row.map(|bits| format.to_f64(bits as u64)), got as u64);
            let want = host(x, y);
            assert!(
                compare(format, got, want, ulps),
                "{:e}, not {want:e}, from {x:e}, {y:e} {context}",
                format.to_f64(got)
            );
        });
    }
}

#[test]
fn exponentials_and_logarithms() {
    check_unary("exp", 1, f64::exp);
    check_unary("exp2", 1, f64::exp2);
    check_unary("exp10", 1, |x| 10f64.powf(x));
    check_unary("log", 2, f64::ln);
    check_unary("log2", 1, f64::log2);
    check_unary("log10", 2, f64::log10);
    check_binary("pow", 1, f64::powf);
}

#[test]
fn circular_functions() {
    check_unary("sin", 1, f64::sin);
    check_unary("cos", 1, f64::cos);
    check_unary("tan", 1, f64::tan);
    check_unary("sincos:1", 1, f64::cos);
}

/// The host's libm need not get this one right.
#[test]
fn the_double_nearest_to_a_multiple_of_a_right_angle() {
    let (angle, cosine) = (6381956970095103.0 * 2f64.powi(797), -4.687165924254628e-19f64);
    let body = "%r = call double @llvm.cos.f64(double %a)";
    check_rows((["double"], "double"), body, &[[angle.to_bits().into()]], |_| Some(cosine.to_bits().into()));
}

#[test]
fn angles_in_half_turns() {
    fn sine(x: f64) -> f64 {
        let rest = x.abs() % 2.0;
        let folded = if rest < 0.5 {
            rest
        } else if rest < 1.5 {
            1.0 - rest
        } else {
            rest - 2.0
        };
        (folded * std::f64::consts::PI).sin() * x.signum()
    }
    check_unary("sincospi:0", 2, sine);
    check_unary("sincospi:1", 2, |x| sine(0.5 - (x.abs() % 2.0).min(2.0 - x.abs() % 2.0)));
}

#[test]
fn inverse_functions() {
    check_unary("asin", 2, f64::asin);
    check_unary("acos", 2, f64::acos);
    check_unary("atan", 2, f64::atan);
    check_binary("atan2", 2, f64::atan2);
}

#[test]
fn hyperbolic_functions() {
    check_unary("sinh", 2, f64::sinh);
    check_unary("cosh", 2, f64::cosh);
    check_unary("tanh", 2, f64::tanh);
}

#[test]
fn whole_and_fractional_parts() {
    check_unary("modf:0", 0, |x| if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x));
    check_unary("modf:1", 0, f64::trunc);
}

#[test]
fn powers_that_a_float_holds_are_exact() {
    for (format, ty, suffix) in &FORMATS[2..] {
        let exact = |value: i32| u128::from(format.round_f64(value.into(), NearestEven));
        let rows = pairs(&Vec::from_iter((-10..=10).map(exact)), &Vec::from_iter((0..=7).map(exact)));
        let body = format!("%r = call {ty} @llvm.pow.{suffix}({ty} %a, {ty} %b)");
        run_rows(([ty; 2], ty), "", &body, &rows, |row, got, context| {
            let [x, y] = row.map(|bits| format.to_f64(bits as u64) as i32);
            assert_eq!(got, exact(x.pow(y as u32)), "{x} to the {y} {context}");
        });
    }
}

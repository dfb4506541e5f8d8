//! `fp128`, against `rustc_apfloat`.

use crate::{check_rows, integers, pairs, run_rows, signed, singles};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

const TYPE: &str = "fp128";
const ONE: u128 = 0x3fff << 112;

fn quad(bits: u128) -> Quad {
    Quad::from_bits(bits)
}

/// Every class of value with both signs, neighbours that cancel, and ties.
fn values() -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut all = vec![0, 1, 1 << 112, (1 << 112) - 1, ONE, ONE + 1, ONE - 1, ONE | 1 << 111, ONE - (113 << 112)];
    all.extend([Quad::largest(), Quad::INFINITY, Quad::NAN].map(Quad::to_bits));
    all.extend([ONE + (3 << 112) + random.u128(..1 << 112), ONE + (70 << 112) + random.u128(..1 << 112)]);
    all.push(random.u128(..0x7fff << 112));
    all.into_iter().flat_map(|bits| [bits, bits ^ 1 << 127]).collect()
}

/// Random values whose exponents are within `spread` of that of one.
fn near_one(count: usize, spread: u128) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(2);
    let mut one = |_| {
        let bits = random.u128(ONE - (spread << 112)..ONE + (spread << 112)) ^ u128::from(random.bool()) << 127;
        bits & u128::MAX << random.u32(..112)
    };
    (0..count).map(&mut one).collect()
}

fn check<const N: usize, F: Float>(
    types: ([&str; N], &str),
    body: &str,
    rows: &[[u128; N]],
    answer: impl Fn([u128; N]) -> F,
) {
    run_rows(types, "", &body.replace('T', TYPE), rows, |row, got, context| {
        let want = answer(row);
        let agrees = got == want.to_bits() || (want.is_nan() && F::from_bits(got).is_nan());
        assert!(agrees, "{got:#x}, not {:#x}, from {row:#x?} {context}", want.to_bits());
    });
}

#[test]
fn arithmetic() {
    let mut rows = pairs(&values(), &values());
    rows.extend(near_one(240, 60).as_chunks::<2>().0);
    let binary = |op: &str, rows: &[[u128; 2]], answer: fn(Quad, Quad) -> Quad| {
        check(([TYPE; 2], TYPE), &format!("%r = {op}"), rows, |[a, b]| answer(quad(a), quad(b)));
    };
    binary("fadd T %a, %b", &rows, |a, b| (a + b).value);
    binary("fsub T %a, %b", &rows, |a, b| (a - b).value);
    binary("fmul T %a, %b", &rows, |a, b| (a * b).value);
    binary("call T @llvm.maximum.f128(T %a, T %b)", &rows, Quad::maximum);
    binary("call T @llvm.minnum.f128(T %a, T %b)", &rows, |a, b| match (a.is_nan(), b.is_nan()) {
        (false, false) => a.minimum(b),
        (is_nan, _) => [a, b][usize::from(is_nan)],
    });
    // The simulator takes long over these loops.
    let few: Vec<_> = rows.iter().copied().step_by(7).collect();
    binary("fdiv T %a, %b", &few, |a, b| (a / b).value);
    let is_quick = |&[a, b]: &[u128; 2]| {
        quad(a).ilogb().saturating_sub(quad(b).ilogb()) < 150 || !quad(a).is_finite() || quad(b).is_zero()
    };
    binary("frem T %a, %b", &Vec::from_iter(few.into_iter().filter(is_quick)), |a, b| a.c_fmod(b).value);
}

#[test]
fn a_fused_sum_rounds_once() {
    let (all, mut random) = (values(), fastrand::Rng::with_seed(3));
    let mut rows: Vec<_> = (0..256).map(|_| [(); 3].map(|()| all[random.usize(..all.len())])).collect();
    for &[a, b, c] in near_one(192, 40).as_chunks().0 {
        rows.extend([[a, b, c], [a, b, (-(quad(a) * quad(b)).value).to_bits()]]);
    }
    let body = "%r = call T @llvm.fma.f128(T %a, T %b, T %c)";
    check(([TYPE; 3], TYPE), body, &rows, |[a, b, c]| quad(a).mul_add(quad(b), quad(c)).value);
}

#[test]
fn no_neighbour_is_a_better_square_root() {
    let rows = singles(&[values(), near_one(34, 200)].concat());
    run_rows(([TYPE], TYPE), "", "%r = call fp128 @llvm.sqrt.f128(fp128 %a)", &rows, |[a], got, context| {
        let x = quad(a);
        if !x.is_finite_non_zero() || x.is_negative() {
            let is_kept = x.is_zero() || x == Quad::INFINITY;
            return assert!(if is_kept { got == a } else { quad(got).is_nan() }, "{got:#x} from {a:#x} {context}");
        }
        let scale = -quad(got).ilogb();
        let miss = |root| quad(root).scalbn(scale).mul_add(quad(root).scalbn(scale), -x.scalbn(2 * scale)).value.abs();
        assert!(miss(got) <= miss(got - 1) && miss(got) <= miss(got + 1), "{got:#x} from {a:#x} {context}");
    });
}

#[test]
fn comparisons() {
    let rows = pairs(&values(), &values());
    let names = ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule", "une"];
    for (name, outcomes) in names.into_iter().zip(1u128..) {
        check_rows(([TYPE; 2], "i1"), &format!("%r = fcmp {name} fp128 %a, %b"), &rows[..256], |[a, b]| {
            Some(outcomes >> quad(a).partial_cmp(&quad(b)).map_or(3, |order| [2, 0, 1][(order as i8 + 1) as usize]))
        });
    }
}

#[test]
fn rounding_and_scaling() {
    let halves = [1, 3, 5].map(|twice| Quad::from_u128(twice).value.scalbn(-1).to_bits());
    let all = [values(), near_one(60, 120), halves.into()].concat();
    for (name, mode) in [
        ("floor", Round::TowardNegative),
        ("ceil", Round::TowardPositive),
        ("trunc", Round::TowardZero),
        ("roundeven", Round::NearestTiesToEven),
        ("round", Round::NearestTiesToAway),
    ] {
        let body = format!("%r = call T @llvm.{name}.f128(T %a)");
        check(([TYPE], TYPE), &body, &singles(&all), |[a]| quad(a).round_to_integral(mode).value);
    }
    let rows =
        pairs(&values(), &[0, 3, -1, -16400, -16495, 32000, i32::MAX, i32::MIN].map(|power| power as u32 as u128));
    check(([TYPE, "i32"], TYPE), "%r = call T @llvm.ldexp.f128.i32(T %a, i32 %b)", &rows, |[a, b]| {
        quad(a).scalbn(b as i32)
    });
    let body = "%both = call {T, i32} @llvm.frexp.f128.i32(T %a)\n%r = extractvalue {T, i32} %both, 0";
    check(([TYPE], TYPE), body, &singles(&all), |[a]| quad(a).frexp(&mut 0));
    let body = "%r = call T @llvm.powi.f128.i32(T %a, i32 2)";
    check(([TYPE], TYPE), body, &singles(&all), |[a]| (quad(a) * quad(a)).value);
    check_rows(([TYPE], "i1"), "%r = call i1 @llvm.is.fpclass.f128(fp128 %a, i32 390)", &singles(&all), |[a]| {
        let (x, is_positive) = (quad(a), !quad(a).is_negative());
        Some((x.is_nan() || x == -Quad::INFINITY || (x.is_finite_non_zero() && is_positive)).into())
    });
}

fn check_conversions<F: Float + FloatConvert<Quad>>(ty: &str)
where
    Quad: FloatConvert<F>,
{
    let all = [values(), near_one(100, F::MAX_EXP as u128 + 30), near_one(100, 2)].concat();
    let narrow = |bits| -> F { quad(bits).convert(&mut false).value };
    check(([TYPE], ty), &format!("%r = fptrunc T %a to {ty}"), &singles(&all), |[a]| narrow(a));
    let narrowed: Vec<_> = all.iter().map(|&bits| narrow(bits).to_bits()).chain([1, 3]).collect();
    let widen = |[a]: [u128; 1]| -> Quad { F::from_bits(a).convert(&mut false).value };
    check(([ty], TYPE), &format!("%r = fpext {ty} %a to T"), &singles(&narrowed), widen);
}

#[test]
fn conversions() {
    check_conversions::<Half>("half");
    check_conversions::<BFloat>("bfloat");
    check_conversions::<Single>("float");
    check_conversions::<Double>("double");
    for bits in [8, 32, 47, 128] {
        let (int, rows) = (&*format!("i{bits}"), singles(&integers(bits)));
        check(([int], TYPE), &format!("%r = sitofp {int} %a to T"), &rows, |[a]| {
            Quad::from_i128(signed(a, bits)).value
        });
        check(([int], TYPE), &format!("%r = uitofp {int} %a to T"), &rows, |[a]| Quad::from_u128(a).value);
        let rows = singles(&[values(), near_one(60, u128::from(bits) + 2)].concat());
        let body = |op| format!("%r = call {int} @llvm.{op}.sat.{int}.f128(fp128 %a)");
        check_rows(([TYPE], int), &body("fptosi"), &rows, |[a]| Some(quad(a).to_i128(bits as usize).value as u128));
        check_rows(([TYPE], int), &body("fptoui"), &rows, |[a]| Some(quad(a).to_u128(bits as usize).value));
    }
}

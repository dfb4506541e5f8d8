use crate::{check_rows, integers, pairs, run_rows, signed, singles, unsigned};
use warplow_sim::float::{BF16, F16, F32, F64, Format, Round::NearestEven};

const FORMATS: [(Format, &str, &str); 4] =
    [(F16, "half", "f16"), (BF16, "bfloat", "bf16"), (F32, "float", "f32"), (F64, "double", "f64")];

/// Every class of value, with both signs, and the edges of conversions.
fn values(format: Format) -> Vec<u128> {
    let mut random = fastrand::Rng::with_seed(1);
    let near = |value| format.round_f64(value, NearestEven);
    let mut all = vec![0, 1, 1 << format.fraction_bits, format.largest(false), format.infinity(false), format.nan()];
    all.extend([near(0.5) - 1, near(1.0), near(2.5), near(255.5), near(2f64.powi(31)), near(2f64.powi(64)) - 1]);
    all.extend((0..3).map(|_| random.u64(..format.largest(false))));
    all.into_iter().flat_map(|bits| [bits, bits ^ format.sign_bit()]).map(u128::from).collect()
}

/// Like `check_rows` for a float result, where any NaN will do for another.
fn check_floats<const N: usize>(
    types: ([&str; N], &str),
    format: Format,
    body: &str,
    rows: &[[u128; N]],
    answer: impl Fn([u128; N]) -> u64,
) {
    run_rows(types, "", body, rows, |row, got, context| {
        let (got, want) = (got as u64, answer(row));
        assert!(
            got == want || (format.is_nan(got) && format.is_nan(want)),
            "{got:#x}, not {want:#x}, from {row:#x?} {context}"
        );
    });
}

#[test]
fn binary_operations() {
    for (format, ty, suffix) in FORMATS {
        let rows = pairs(&values(format), &values(format));
        let check = |body: &str, answer: fn(f64, f64) -> f64| {
            let body = format!("%r = {}", body.replace('T', ty).replace('S', suffix));
            let answer = |row: [u128; 2]| answer(format.to_f64(row[0] as u64), format.to_f64(row[1] as u64));
            check_floats(([ty; 2], ty), format, &body, &rows, |row| format.round_f64(answer(row), NearestEven));
        };
        check("frem T %a, %b", |a, b| a % b);
        check("fsub T %a, %b", |a, b| a - b);
        check("fmul T %a, %b", |a, b| a * b);
        check("fdiv T %a, %b", |a, b| a / b);
        check("call T @llvm.maximum.S(T %a, T %b)", |a, b| match a.is_nan() || b.is_nan() {
            true => f64::NAN,
            false => std::cmp::max_by(a, b, f64::total_cmp),
        });
        check("call T @llvm.round.S(T %a)", |a, _| a.round());
    }
}

#[test]
fn a_narrow_fma_rounds_once() {
    let mut random = fastrand::Rng::with_seed(2);
    for (format, ty, suffix) in &FORMATS[..2] {
        // 1.5 times an odd number is halfway between two values, so that the least addend decides.
        let half_more = u128::from(format.round_f64(1.5, NearestEven));
        let mut rows =
            vec![[half_more, u128::from(format.one()) + 1, 0x8001], [half_more, u128::from(format.one()) + 3, 1]];
        rows.extend((0..200).map(|_| [(); 3].map(|()| random.u128(..0x10000))));
        let body = format!("%r = call {ty} @llvm.fma.{suffix}({ty} %a, {ty} %b, {ty} %c)");
        check_floats(([ty; 3], ty), *format, &body, &rows, |[a, b, c]| {
            format.fma(a as u64, b as u64, c as u64, NearestEven)
        });
    }
}

#[test]
fn conversions_between_floats_round_once() {
    for (from, source, _) in FORMATS {
        for (to, ty, _) in FORMATS.into_iter().filter(|(to, ..)| to.bits() != from.bits()) {
            let mut inputs = values(from);
            let tie = from.round_f64(1.0 + 0.5f64.powi(to.fraction_bits as i32 + 1), NearestEven);
            inputs.extend([tie - 1, tie, tie + 1].map(u128::from));
            let body =
                format!("%r = {} {source} %a to {ty}", if to.bits() < from.bits() { "fptrunc" } else { "fpext" });
            check_floats(([source], ty), to, &body, &singles(&inputs), |[a]| from.convert(a as u64, to, NearestEven));
        }
    }
}

#[test]
fn integers_to_floats_round_once() {
    for (format, ty, _) in FORMATS {
        for bits in [8, 32, 47, 64, 100, 128] {
            let (int, mut inputs) = (&*format!("i{bits}"), integers(bits));
            let tie = (1u128 << (bits - 2)) + (1u128 << (bits - 2) >> (format.fraction_bits + 1));
            inputs.extend([tie - 1, tie, tie + 1]);
            check_floats(([int], ty), format, &format!("%r = sitofp {int} %a to {ty}"), &singles(&inputs), |[a]| {
                format.round_int(signed(a, bits), NearestEven)
            });
            check_floats(([int], ty), format, &format!("%r = uitofp {int} %a to {ty}"), &singles(&inputs), |[a]| {
                match i128::try_from(a) {
                    Ok(small) => format.round_int(small, NearestEven),
                    Err(_) => format.scale(format.round_int(((a / 2) | (a % 2)) as i128, NearestEven), 1, NearestEven),
                }
            });
        }
    }
}

#[test]
fn floats_to_integers() {
    for (format, ty, suffix) in FORMATS {
        for bits in [8, 32, 47, 64, 100, 128] {
            let (int, rows) = (&*format!("i{bits}"), singles(&values(format)));
            let check = |body: String, answer: &dyn Fn(f64) -> Option<u128>| {
                check_rows(([ty], int), &body, &rows, |[a]| answer(format.to_f64(a as u64)));
            };
            let (greatest, limit) = (i128::MAX >> (128 - bits), 2f64.powi(bits as i32 - 1));
            check(format!("%r = fptosi {ty} %a to {int}"), &|a| {
                (-limit..limit).contains(&a).then_some(a as i128 as u128)
            });
            check(format!("%r = fptoui {ty} %a to {int}"), &|a| (a > -1.0 && a < 2.0 * limit).then_some(a as u128));
            let saturating = |op| format!("%r = call {int} @llvm.{op}.sat.{int}.{suffix}({ty} %a)");
            check(saturating("fptosi"), &|a| Some((a as i128).clamp(!greatest, greatest) as u128));
            check(saturating("fptoui"), &|a| Some((a as u128).min(unsigned(u128::MAX, bits))));
        }
    }
}

#[test]
fn ldexp_rounds_once() {
    let powers = [0, 1, -1, 20, -24, -25, -126, -150, 277, -1023, -1075, 2097, -2098, i32::MAX, i32::MIN];
    for (format, ty, suffix) in FORMATS {
        let rows = pairs(&values(format), &powers.map(|power| u128::from(power as u32)));
        let body = format!("%r = call {ty} @llvm.ldexp.{suffix}.i32({ty} %a, i32 %b)");
        check_floats(([ty, "i32"], ty), format, &body, &rows, |[a, b]| {
            format.scale(a as u64, (b as i32).clamp(-5000, 5000), NearestEven)
        });
    }
}

#[test]
fn frexp() {
    for (format, ty, suffix) in FORMATS {
        let exponent = |a: u128| {
            let power = |power: i32| format.to_f64(format.scale(format.abs(a as u64), -power, NearestEven));
            (-1100..1100).find(|&guess| (0.5..1.0).contains(&power(guess))).unwrap_or(0)
        };
        let (rows, pair) = (singles(&values(format)), format!("{{{ty}, i32}}"));
        let body = |field| {
            format!("%both = call {pair} @llvm.frexp.{suffix}.i32({ty} %a)\n%r = extractvalue {pair} %both, {field}")
        };
        check_floats(([ty], ty), format, &body(0), &rows, |[a]| format.scale(a as u64, -exponent(a), NearestEven));
        check_rows(([ty], "i32"), &body(1), &rows, |[a]| format.is_finite(a as u64).then(|| exponent(a) as u128));
    }
}

#[test]
fn classes() {
    for (format, ty, suffix) in FORMATS {
        let class = |a: u64| {
            let from_zero = [format.is_zero(a), format.is_denormal(a), format.is_finite(a), true];
            match from_zero.iter().position(|&is| is).unwrap() {
                _ if format.is_nan(a) => (a >> (format.fraction_bits - 1) & 1) as usize,
                rank if format.is_negative(a) => 5 - rank,
                rank => 6 + rank,
            }
        };
        let rows = singles(&[values(format), vec![u128::from(format.infinity(false)) + 1]].concat());
        for mask in (0..10).map(|bit| 1 << bit).chain([0x3, 0x60, 0x90, 0x108, 0x1f8, 0x204, 0x3fc, 0x155, 0x3ff]) {
            let body = format!("%r = call i1 @llvm.is.fpclass.{suffix}({ty} %a, i32 {mask})");
            check_rows(([ty], "i1"), &body, &rows, |[a]| Some(mask >> class(a as u64) & 1));
        }
    }
}

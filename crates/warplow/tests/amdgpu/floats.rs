//! Operations that the hardware only approximates, at the edges of their range.

use crate::{Kernel, THREADS, scramble};

const FLUSHED: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;
const EDGES: [f32; 11] =
    [0.0, -0.0, 1e-45, 3e-39, f32::MIN_POSITIVE, 7e-31, 3.0, -1e30, f32::MAX, f32::INFINITY, f32::NAN];

/// Computes `%z` from each pair `%x` and `%y`, and wants it within `ulps` of the answer.
#[track_caller]
fn check(operation: &str, attributes: &str, pair: impl Fn(u32) -> [f32; 2], ulps: u32, want: impl Fn(f32, f32) -> f32) {
    let body = format!(
        "%px = getelementptr [2 x float], ptr addrspace(1) %in, i32 %t
        %py = getelementptr float, ptr addrspace(1) %px, i32 1
        %x = load float, ptr addrspace(1) %px
        %y = load float, ptr addrspace(1) %py
        {operation}
        %r = bitcast float %z to i32"
    );
    let input = (0..THREADS).flat_map(&pair).map(f32::to_bits).collect();
    Kernel { attributes, input, ..Kernel::new(&body, "") }.check_that(|t, _, got| {
        let ([x, y], got) = (pair(t), f32::from_bits(got));
        match want(x, y) {
            want if want.to_bits().abs_diff(got.to_bits()) <= ulps || (want.is_nan() && got.is_nan()) => Ok(()),
            want => Err(format!("`{operation}` of {x:e} and {y:e} gave {got:e}, not {want:e}")),
        }
    });
}

fn edges(t: u32) -> [f32; 2] {
    [t, t / 11].map(|index| EDGES[index as usize % 11])
}

fn anything(t: u32) -> [f32; 2] {
    [t, t * t + 500].map(|index| f32::from_bits(scramble(index)))
}

fn flush(x: f32) -> f32 {
    if x.is_subnormal() { 0f32.copysign(x) } else { x }
}

#[test]
fn division_is_exact() {
    for pair in [edges, anything] {
        check("%z = fdiv float %x, %y", "", pair, 0, |x, y| x / y);
        check("%z = fdiv float %x, %y", FLUSHED, pair, 0, |x, y| flush(flush(x) / flush(y)));
    }
}

#[test]
fn subnormals_are_flushed_again_around_a_division() {
    let operation = "%a = fmul float %x, 0.25\n%b = fdiv float %y, 3.0\n%z = fadd float %a, %b";
    check(operation, FLUSHED, edges, 0, |x, y| flush(flush(flush(x) * 0.25) + flush(flush(y) / 3.0)));
}

#[test]
fn square_roots_are_exact() {
    for pair in [edges, anything] {
        check("%z = call float @llvm.sqrt.f32(float %x)", "", pair, 0, |x, _| x.sqrt());
        check("%z = call float @llvm.sqrt.f32(float %x)", FLUSHED, pair, 0, |x, _| flush(x).sqrt());
    }
}

#[test]
fn doubles_are_divided_and_rooted_exactly() {
    let operation = "%a = fpext float %x to double
        %b = fpext float %y to double
        %quotient = fdiv double %a, %b
        %root = call double @llvm.sqrt.f64(double %quotient)
        %ordered = fcmp ord double %root, 0.0
        %shown = select i1 %ordered, double %root, double %b
        %bits = bitcast double %shown to i64
        %low = trunc i64 %bits to i16
        %z = uitofp i16 %low to float";
    check(operation, "", anything, 0, |x, y| {
        let root = (f64::from(x) / f64::from(y)).sqrt();
        f32::from(if root.is_nan() { y.into() } else { root }.to_bits() as u16)
    });
}

#[test]
fn exponentials_and_logarithms_reach_the_subnormals() {
    let call = |name| format!("%z = call float @llvm.{name}.f32(float %x)");
    for (name, base) in [("exp2", 2.0), ("exp", std::f64::consts::E), ("exp10", 10.0)] {
        let across = |t: u32| [((f64::from(t) * 2.27 - 155.0) / base.log2()) as f32, 0.0];
        check(&call(name), "", across, 3, |x, _| base.powf(x.into()) as f32);
        check(&call(name), "", edges, 3, |x, _| base.powf(x.into()) as f32);
    }
    for (name, log) in [("log2", f64::log2 as fn(f64) -> f64), ("log", f64::ln), ("log10", f64::log10)] {
        for pair in [edges, anything] {
            check(&call(name), "", pair, 3, |x, _| log(x.into()) as f32);
        }
    }
}

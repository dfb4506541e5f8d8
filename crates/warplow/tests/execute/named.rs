//! The intrinsics that the IR knows only by name.

use crate::{check_rows, integers, pairs, signed};

#[test]
fn fixed_point_and_carryless_arithmetic() {
    for bits in [7, 32, 60] {
        let (ty, rows) = (&*format!("i{bits}"), pairs(&integers(bits), &integers(bits)));
        let check = |name: &str, scale: &str, answer: &dyn Fn(u128, u128) -> Option<u128>| {
            let body = format!("%r = call {ty} @llvm.{name}.{ty}({ty} %a, {ty} %b{scale})");
            check_rows(([ty; 2], ty), &body, &rows, |[a, b]| answer(a, b));
        };
        let (greatest, int) = (i128::MAX >> (128 - bits), |word| signed(word, bits));
        let clamp = |value: i128| value.clamp(!greatest, greatest) as u128;
        check("smul.fix.sat", ", i32 3", &|a, b| Some(clamp((int(a) * int(b)) >> 3)));
        check("umul.fix", ", i32 3", &|a, b| Some((a * b) >> 3));
        check("sdiv.fix.sat", ", i32 3", &|a, b| (int(a) << 3).checked_div(int(b)).map(clamp));
        check("udiv.fix.sat", ", i32 3", &|a, b| Some((a << 3).checked_div(b)?.min((1 << bits) - 1)));
        check("clmul", "", &|a, b| Some((0..bits).filter(|bit| b >> bit & 1 == 1).fold(0, |sum, bit| sum ^ a << bit)));
    }
}

#[test]
fn lanes_are_rearranged() {
    let check = |result: &str, body: &str, answer: u128| {
        let body = body.replace('V', "<4 x i8>").replace('H', "<2 x i8>");
        check_rows((["<4 x i8>"; 2], result), &body, &[[0x0403_0201, 0x0807_0605]], |_| Some(answer));
    };
    let (whole, half) = ("<4 x i8>", "<2 x i8>");
    check(whole, "%r = call V @llvm.vector.reverse.v4i8(V %a)", 0x0102_0304);
    check(whole, "%r = call V @llvm.vector.splice.v4i8(V %a, V %b, i32 -1)", 0x0706_0504);
    check(half, "%r = call H @llvm.vector.extract.v2i8.v4i8(V %a, i64 2)", 0x0403);
    check(whole, "%r = call V @llvm.vector.insert.v4i8.v2i8(V %a, H <i8 9, i8 10>, i64 2)", 0x0a09_0201);
    check("<8 x i8>", "%r = call <8 x i8> @llvm.vector.interleave2.v8i8(V %a, V %b)", 0x0804_0703_0602_0501);
    check(half, "%p2 = call {H, H} @llvm.vector.deinterleave2.v4i8(V %a)\n%r = extractvalue {H, H} %p2, 1", 0x0402);
    check(whole, "%r = call V @llvm.stepvector.v4i8()", 0x0302_0100);
    check("<8 x i1>", "%r = call <8 x i1> @llvm.get.active.lane.mask.v8i1.i8(i8 -4, i8 -1)", 0b111);
    let body = "%set = icmp ugt V %a, splat (i8 2)\n%r = call i32 @llvm.experimental.cttz.elts.i32.v4i1(<4 x i1> %set, i1 false)";
    check("i32", body, 2);
}

#[test]
fn constrained_operations() {
    let modes = r#"metadata !"round.dynamic", metadata !"fpexcept.strict""#;
    let body = format!(
        "%x = call float @llvm.experimental.constrained.sitofp.f32.i32(i32 %a, {modes})
         %y = call float @llvm.experimental.constrained.fadd.f32(float %x, float 7.0, {modes})
         %z = call float @llvm.experimental.constrained.sqrt.f32(float %y, {modes})
         %r = call i32 @llvm.experimental.constrained.fptoui.i32.f32(float %z, metadata !\"fpexcept.strict\")"
    );
    check_rows((["i32"], "i32"), &body, &[[2], [74], [100]], |[a]| Some((a + 7).isqrt()));
}

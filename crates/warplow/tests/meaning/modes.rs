//! The hardware's modes on AMD: the float mode, the target ID, and where work-groups lie.

use crate::{AMD, assembly, check, compile_with, kernel, refused, values};
use warplow::Options;

fn empty_kernel(name: &str, attributes: &str) -> String {
    format!("define amdgpu_kernel void @{name}() {attributes} {{ ret void }}\n")
}

#[test]
fn each_half_of_the_denormal_mode_has_its_bit() {
    let modes = [
        ("ieee", "3"),
        ("preserve-sign", "0"),
        ("preserve-sign,ieee", "1"),
        ("ieee,preserve-sign", "2"),
        ("positive-zero,ieee", "3"),
        ("dynamic,preserve-sign", "2"),
    ];
    for (mode, bits) in modes {
        let text = assembly(&empty_kernel("k", &format!(r#""denormal-fp-math"="{mode}""#)), "gfx1100");
        let fields = [".amdhsa_float_denorm_mode_32", ".amdhsa_float_denorm_mode_16_64"];
        assert_eq!(fields.map(|field| values(&text, field)), [[bits]; 2], "{mode}");
    }
    refused(&empty_kernel("k", r#""denormal-fp-math"="positive-zero""#), &AMD, "`positive-zero` is not supported");
    refused(&empty_kernel("k", r#""denormal-fp-math-f32"="flush""#), &AMD, "not a denormal mode");
}

#[test]
fn the_mode_flags_reach_the_descriptor() {
    let source = empty_kernel("a", r#""amdgpu-ieee"="false""#) + &empty_kernel("b", r#""amdgpu-dx10-clamp"="false""#);
    let text = assembly(&source, "gfx942");
    assert_eq!([values(&text, ".amdhsa_ieee_mode"), values(&text, ".amdhsa_dx10_clamp")], [["0", "1"], ["1", "0"]]);
}

/// The quotient is an ordinary number, but the residuals that round it are subnormal. Whether the kernel's own mode
/// holds afterwards shows in the sum of two subnormals, which is added to the quotient's bits.
#[test]
fn a_division_is_exact_and_keeps_the_mode_whatever_its_function_expects() {
    let body = "%scaled = mul i32 %t, 104729
        %bits = add i32 %scaled, 218103809
        %x = bitcast i32 %bits to float
        %q = call float @divide(float %x, float 0x3FFB333340000000)
        %quotient = bitcast float %q to i32
        %low = add i32 %t, 1
        %tiny = bitcast i32 %low to float
        %twice = fadd float %tiny, %tiny
        %kept = bitcast float %twice to i32
        %r = add i32 %quotient, %kept";
    for own in ["ieee", "preserve-sign"] {
        for (linkage, expected) in [("", "dynamic"), ("internal", "dynamic"), ("", "ieee"), ("", "preserve-sign")] {
            let divide = format!(
                r#"define {linkage} float @divide(float %x, float %y) noinline "denormal-fp-math-f32"="{expected}" {{
                  %q = fdiv float %x, %y
                  ret float %q
                }}"#
            );
            check(&(kernel(body, &format!(r#""denormal-fp-math-f32"="{own}""#)) + &divide), &AMD, |t| {
                (f32::from_bits(t * 104_729 + 218_103_809) / 1.7).to_bits()
                    + if own == "ieee" { 2 * (t + 1) } else { 0 }
            });
        }
    }
}

#[test]
fn each_kernel_chooses_where_its_work_groups_lie() {
    let source = empty_kernel("a", r#""target-features"="+cumode""#)
        + &empty_kernel("b", "")
        + &empty_kernel("c", r#""target-features"="+cumode,-cumode""#);
    for (features, want) in [("", ["0", "1", "1"]), ("+cumode", ["0"; 3]), ("-cumode", ["1"; 3])] {
        let mut options = Options::for_processor("gfx1100");
        options.features = features.into();
        let text = String::from_utf8(compile_with(&source, &options).unwrap().bytes).unwrap();
        assert_eq!(values(&text, ".amdhsa_workgroup_processor_mode"), want, "{features}");
        assert_eq!(values(&text, ".workgroup_processor_mode"), want, "{features}");
    }
}

#[test]
fn the_target_id_follows_the_module() {
    let with = |name, features: &str| empty_kernel(name, &format!(r#""target-features"="{features}""#));
    let flag = r#"!llvm.module.flags = !{!0}  !0 = !{i32 1, !"amdgpu.sramecc", i32 1}"#;
    for (source, processor, id) in [
        (empty_kernel("a", "") + &with("b", "-xnack"), "gfx942", "gfx942:xnack-"),
        (with("a", "+xnack-support,+sramecc-support,-assembler-permissive-wavesize,+unheard-of"), "gfx942", "gfx942"),
        (with("a", "+xnack") + &with("b", "-xnack"), "gfx942", "gfx942"),
        (with("a", "-xnack"), "gfx942:xnack+", "gfx942:xnack+"),
        (with("a", "+xnack"), "gfx1100", "gfx1100"),
        (with("a", "+xnack") + flag, "gfx942", "gfx942:sramecc+:xnack+"),
    ] {
        assert_eq!(values(&assembly(&source, processor), ".amdgcn_target"), [format!("\"amdgcn-amd-amdhsa--{id}\"")]);
    }
    refused(&with("a", "+wavefrontsize32"), &["gfx942"], "`+wavefrontsize32`");
    refused(&with("a", "+precise-memory"), &AMD, "`+precise-memory`");
}

#[test]
fn canonicalizing_flushes_if_either_half_of_the_mode_does() {
    let body = "%bits = add i32 %t, 1
        %x = bitcast i32 %bits to float
        %y = call float @llvm.canonicalize.f32(float %x)
        %wide = zext i32 %bits to i64
        %u = bitcast i64 %wide to double
        %v = call double @llvm.canonicalize.f64(double %u)
        %short = trunc i32 %bits to i16
        %g = bitcast i16 %short to half
        %h = call half @llvm.canonicalize.f16(half %g)
        %a = bitcast float %y to i32
        %long = bitcast double %v to i64
        %b = trunc i64 %long to i32
        %half = bitcast half %h to i16
        %c = zext i16 %half to i32
        %ab = add i32 %a, %b
        %r = add i32 %ab, %c";
    for mode in ["ieee", "preserve-sign", "preserve-sign,ieee", "ieee,preserve-sign"] {
        for ieee in [true, false] {
            let attributes = format!(r#""denormal-fp-math"="{mode}" "amdgpu-ieee"="{ieee}""#);
            check(&kernel(body, &attributes), &AMD, |t| if mode == "ieee" { 3 * (t + 1) } else { 0 });
        }
    }
}

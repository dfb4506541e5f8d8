//! What means something that cannot be honoured is refused by its name.

use crate::{ALL, assembly, refused};

#[test]
fn attributes_of_functions() {
    for attribute in [
        "naked",
        "returns_twice",
        r#""instrument-function-entry-inlined"="enter""#,
        r#""patchable-function-entry"="2""#,
        r#""amdgpu-gds-size"="128""#,
    ] {
        let name = attribute.trim_start_matches('"').split('"').next().unwrap();
        refused(&format!("define void @f() {attribute} {{ unreachable }}"), &ALL, &format!("`{name}`"));
    }
    let hidden = r#"define KERNEL void @k(i32 inreg "amdgpu-hidden-argument" %count) { ret void }"#;
    refused(hidden, &ALL, "`amdgpu-hidden-argument`");
}

#[test]
fn a_call_that_must_not_be_left() {
    let declaration = r#"declare void @never() "dontcall-error"="too large""#;
    let caller = |condition| {
        format!(
            "define void @f() {{ br i1 {condition}, label %1, label %2\n call void @never()\n br label %2\n ret void }}"
        )
    };
    refused(&(caller(true) + declaration), &ALL, "`dontcall-error`: too large");
    assert!(!assembly(&(caller(false) + declaration), "gfx942").contains("never"));
}

#[test]
fn operand_bundles_and_the_tokens_of_loops() {
    refused(r#"define void @f() { call void @f() ["deopt"(i32 1)] ret void }"#, &ALL, "operand bundle `deopt`");
    let tokens = r#"define void @f() convergent {
          %all = call token @llvm.experimental.convergence.entry()
          call void @llvm.assume(i1 true) ["align"(ptr null, i32 4), "cold"()]
          call void @f() ["convergencectrl"(token %all)]
          br label %loop
        loop:
          ; HEART
          br label %loop
        }"#;
    assert!(assembly(tokens, "sm_80").contains("call"));
    let heart = r#"%round = call token @llvm.experimental.convergence.loop() ["convergencectrl"(token %all)]"#;
    refused(&tokens.replace("; HEART", heart), &ALL, "llvm.experimental.convergence.loop");
}

#[test]
fn properties_of_variables() {
    let fixed = "@x = addrspace(3) global i32 undef, !absolute_symbol !0\n!0 = !{i64 8, i64 9}";
    refused(fixed, &["sm_80"], "`!absolute_symbol`");
    refused("@x = thread_local addrspace(1) global i32 0", &ALL, "thread-local");
    refused("$x = comdat largest\n@x = addrspace(1) global i32 0, comdat", &ALL, "`comdat largest`");
}

#[test]
fn a_rounding_mode_that_is_not_the_default() {
    let source = r#"define float @f(float %x) strictfp {
          %y = call float @llvm.experimental.constrained.fadd.f32(float %x, float 1.0, metadata !"round.upward", metadata !"fpexcept.ignore")
          ret float %y
        }"#;
    refused(source, &ALL, "`round.upward`");
    assert!(assembly(&source.replace("upward", "dynamic"), "sm_80").contains("add.rn"));
}

//! What is refused, and what the command reports.

use crate::compile;
use expect_test::expect;
use std::process::Command;
use warplow::{ErrorKind, FileType, OptLevel};

/// The error for each module, one to a line.
fn refusals(processor: &str, sources: &[&str]) -> String {
    let refusal = |source: &&str| {
        let error = compile(source, processor, OptLevel::O2, FileType::Loadable).expect_err(source);
        assert_ne!(error.kind, ErrorKind::Internal, "{error}");
        error.message + "\n"
    };
    sources.iter().map(refusal).collect()
}

#[test]
fn an_unknown_processor_lists_the_known_ones() {
    let message = refusals("gfx803", &[""]);
    assert!(["`gfx803`", "gfx942", "gfx1100"].iter().all(|name| message.contains(name)), "{message}");
}

#[test]
fn bad_input_names_the_function_and_the_cause() {
    let sources = [
        "@own = addrspace(3) global [40000 x i8] poison
        @callees = addrspace(3) global [30000 x i8] poison
        define void @f() noinline { store i8 1, ptr addrspace(3) @callees  ret void }
        define amdgpu_kernel void @k() { store i8 1, ptr addrspace(3) @own  call void @f()  ret void }",
        "@set = addrspace(3) global i32 1
        define amdgpu_kernel void @k() { store i32 2, ptr addrspace(3) @set  ret void }",
        "define i32 @f(i32 %x) { %r = call i32 @llvm.amdgcn.permlane64.i32(i32 %x)  ret i32 %r }",
        "define amdgpu_ps void @shader() { ret void }",
        "define void @f(ptr %p) { atomicrmw add ptr %p, i128 1 monotonic  ret void }",
        "@k.kd = addrspace(1) global i8 1
        define amdgpu_kernel void @k() { ret void }",
        "declare void @missing()
        define amdgpu_kernel void @k() { call void @missing()  ret void }",
        "declare i32 @printf(ptr addrspace(4), ...)
        define amdgpu_kernel void @k(ptr addrspace(4) %s) { call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) %s)  ret void }",
    ];
    expect![[r#"
        the kernel `k` needs 70000 bytes of LDS, but gfx942 has 65536
        `set` is in LDS, which cannot be initialised
        no instruction for `amdgcn.permlane64.i32(i32) -> i32` (it needs permlane64), in function `f` for gfx942
        calling convention 89 is for graphics or another machine, and is not supported, in function `shader` for gfx942
        no instruction updates 128 bits atomically at an alignment of 16, in function `f` for gfx942
        `k.kd` has the name of a kernel's descriptor
        function `k` uses `missing`, which is not defined: an hsaco must hold all that it uses, so link its definition in or use `-filetype=obj`
        the format of OpenCL's `printf` must be a constant string of under 4096 bytes
    "#]].assert_eq(&refusals("gfx942", &sources));
}

#[test]
fn what_would_be_compiled_wrongly_is_refused() {
    let sources = [
        "define void @f(ptr addrspace(8) %p) { store i32 1, ptr addrspace(8) %p  ret void }",
        "define ptr @f(ptr addrspace(7) %p) { %r = addrspacecast ptr addrspace(7) %p to ptr  ret ptr %r }",
        "@address = addrspace(1) global ptr addrspacecast (ptr addrspace(3) null to ptr)",
        r#"define void @f() "target-features"="+wavefrontsize64" { ret void } define void @k() "target-features"="+wavefrontsize32" { ret void }"#,
        "define void @f(ptr %callee) { call amdgpu_gfx void %callee(i32 inreg 1)  ret void }",
        r#"define void @f() { call void asm sideeffect "s_nop 0", "{s32}"(i32 0)  ret void }"#,
        r#"define void @f() { call void asm sideeffect "s_nop ${0:x}", "i"(i32 1)  ret void }"#,
        r#"define void @f() { call void asm sideeffect "s_branch 1f", ""()  call void asm sideeffect "1:", ""()  ret void }"#,
        "define i64 @f(i64 %x) { %r = call i64 @llvm.amdgcn.rcp(i64 %x)  ret i64 %r }",
        r#"define i32 @f() { %r = call i32 asm "", "=a"()  ret i32 %r }"#,
    ];
    expect![[r#"
        access to address space 8 is not supported, in function `f` for gfx1100
        a pointer cannot be cast from address space 7 to 0, in function `f` for gfx1100
        this initialiser has an expression that is neither a number nor an address plus a number
        the feature `+wavefrontsize32` differs from the size of wave compiled for, in function `k` for gfx1100
        a call with calling convention 100 is not supported
        inline assembly claims s32, which points into the stack, in function `f` for gfx1100
        inline assembly has `${0:x}`, whose modifier is not supported, in function `f` for gfx1100
        inline assembly: line 1: s_branch: `1f` is not a label within reach in this text, in function `f` for gfx1100
        the intrinsic `llvm.amdgcn.rcp` is not supported, in function `f` for gfx1100
        the inline assembly constraint `a` is not supported for `i32`, in function `f` for gfx1100
    "#]]
    .assert_eq(&refusals("gfx1100", &sources));
}

#[test]
fn the_command_reports_resources_and_writes_nothing_on_failure() {
    let folder = tempfile::tempdir().unwrap();
    let run = |lds_bytes: u32| {
        let source = format!(
            "@lds = addrspace(3) global [{lds_bytes} x i8] poison
            define amdgpu_kernel void @k() {{
              %stack = alloca [100 x i8], addrspace(5)
              store volatile i8 1, ptr addrspace(5) %stack
              store i8 1, ptr addrspace(3) @lds
              call void asm sideeffect \"\", \"~{{v39}},~{{a7}},~{{s49}}\"()
              ret void
            }}"
        );
        std::fs::write(folder.path().join("k.ll"), source).unwrap();
        let arguments = ["-mcpu=gfx942", "-filetype=hsaco", "--resource-usage", "k.ll", "-o", "k.hsaco"];
        let output = Command::new(env!("CARGO_BIN_EXE_warplow")).args(arguments).current_dir(&folder).output().unwrap();
        (output.status.code(), folder.path().join("k.hsaco").exists(), String::from_utf8(output.stderr).unwrap())
    };
    let (status, written, report) = run(65537);
    assert_eq!((status, written), (Some(1), false));
    assert!(report.starts_with("k.ll:2:") && report.contains("`k` needs 65537 bytes of LDS"), "{report}");
    let (status, written, report) = run(65536);
    assert_eq!((status, written), (Some(0), true));
    expect![[r#"
        k: 56 SGPRs, 40 VGPRs, 8 AGPRs, 65536 bytes of LDS, 100 bytes of scratch, 0 SGPR spills, 0 VGPR spills, 4 waves per SIMD
    "#]].assert_eq(&report);
}

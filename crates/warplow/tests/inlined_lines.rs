//! Line information names the calls that inlined code comes through, whoever inlined them.

use warplow::{FileType, Options};

/// `kernel` calls `middle` on lines 21 and 22. The front end has inlined `leaf` on its line 11.
const MODULE: &str = r#"define internal void @middle(ptr addrspace(1) %p) {
  store volatile i32 1, ptr addrspace(1) %p, !dbg !10
  store volatile i32 2, ptr addrspace(1) %p, !dbg !12
  ret void, !dbg !12
}
define spir_kernel void @kernel(ptr addrspace(1) %p) {
  call void @middle(ptr addrspace(1) %p), !dbg !21
  call void @middle(ptr addrspace(1) %p), !dbg !22
  ret void, !dbg !23
}
!0 = !DIFile(filename: "k.cu", directory: "/src")
!1 = distinct !DISubprogram(name: "leaf", linkageName: "_Z4leaf", file: !0)
!2 = distinct !DISubprogram(name: "middle", file: !0)
!3 = distinct !DISubprogram(name: "kernel", file: !0)
!4 = distinct !DILexicalBlock(scope: !1, file: !0)
!10 = !DILocation(line: 2, column: 1, scope: !4, inlinedAt: !11)
!11 = distinct !DILocation(line: 11, column: 1, scope: !2)
!12 = !DILocation(line: 12, column: 1, scope: !2)
!21 = !DILocation(line: 21, column: 1, scope: !3)
!22 = !DILocation(line: 22, column: 1, scope: !3)
!23 = !DILocation(line: 23, column: 1, scope: !3)"#;

fn compile(module: &str, processor: &str, features: &str) -> Result<Vec<u8>, warplow::Error> {
    let mut options = Options::for_processor(processor);
    (options.optimize, options.file_type, options.features) = (true, FileType::Loadable, features.into());
    Ok(warplow::compile(module.as_bytes(), &options)?.bytes)
}

fn directives(module: &str, features: &str) -> String {
    let ptx = String::from_utf8(compile(module, "sm_80", features).unwrap()).unwrap();
    let is_wanted = |line: &&str| [".version", ".loc", "$L__", ".b8"].iter().any(|start| line.starts_with(start));
    ptx.lines().map(str::trim).filter(is_wanted).map(|line| format!("{line}\n")).collect()
}

#[test]
fn ptx_names_each_call_before_what_is_inlined_at_it() {
    expect_test::expect![[r#"
        .version 7.2
        .loc 1 21 1
        .loc 1 11 1, function_name $L__name1, inlined_at 1 21 1
        .loc 1 2 1, function_name $L__name0, inlined_at 1 11 1
        .loc 1 12 1, function_name $L__name1, inlined_at 1 21 1
        .loc 1 22 1
        .loc 1 11 1, function_name $L__name1, inlined_at 1 22 1
        .loc 1 2 1, function_name $L__name0, inlined_at 1 11 1
        .loc 1 12 1, function_name $L__name1, inlined_at 1 22 1
        .loc 1 23 1
        $L__name0:
        .b8 95,90,52,108,101,97,102,0
        $L__name1:
        .b8 109,105,100,100,108,101,0
    "#]]
    .assert_eq(&directives(MODULE, ""));
    assert!(!directives(MODULE, "+ptx71").contains("inlined_at"));
}

/// `cargo xtask launcher` has LLVM's symboliser follow the calls.
#[test]
fn dwarf_names_the_inlined_functions() {
    let object = compile(MODULE, "gfx942", "").unwrap();
    assert!(["_Z4leaf\0", "middle\0"].iter().all(|name| String::from_utf8_lossy(&object).contains(name)));
}

#[test]
fn an_error_in_inlined_code_has_the_line_of_the_original() {
    let module =
        MODULE.replace("store volatile i32 2, ptr addrspace(1) %p", "call void @llvm.nvvm.griddepcontrol.wait()");
    assert_eq!(compile(&module, "sm_80", "").unwrap_err().location.unwrap().line, 3);
}

#[test]
fn cycles_of_calls_and_of_scopes_end() {
    let module =
        MODULE.replace("column: 1, scope: !2)", "scope: !2, inlinedAt: !11)").replace("scope: !1,", "scope: !4,");
    assert!(directives(&module, "").contains(".loc 1 2 1"));
}

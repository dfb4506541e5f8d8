//! The command's flags and errors, as a user meets them.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

const KERNEL: &str = "define ptx_kernel void @k(ptr addrspace(3) %p, float %x) {
  %product = fmul float %x, %x
  %sum = fadd float %product, 1.0
  store float %sum, ptr addrspace(3) %p
  ret void
}
";

/// Runs `warplow` in a folder, checks its exit status, and gives what it printed.
#[track_caller]
fn warplow_in(folder: &std::path::Path, args: &str, input: &str, status: i32) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_warplow"));
    command.args(args.split_whitespace()).current_dir(folder);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The command may finish without reading.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([&output.stdout[..], &output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{args}: {printed}");
    assert!(status == 0 || output.stdout.is_empty(), "{printed}");
    printed
}

#[track_caller]
fn assert_prints(args: &str, input: &str, status: i32, part: &str) {
    let printed = warplow_in(&std::env::temp_dir(), args, input, status);
    assert!(printed.contains(part), "`{args}` printed no `{part}`:\n{printed}");
}

#[test]
fn flags_are_spelled_as_llcs() {
    for (args, part) in [
        ("-mcpu=sm_90", ".version 7.8\n.target sm_90\n"),
        ("--mcpu sm_90a - -o -", ".version 8.0\n.target sm_90a\n"),
        ("-mcpu sm_70 -mcpu=sm_120 -O3", ".version 8.7\n.target sm_120\n"),
        ("-mcpu=sm_80 -mattr=+ptx87 -filetype=asm -O0", ".version 8.7\n"),
        ("-mcpu=sm_80 --mattr +ptx71,+sm_80 -O=1", ".version 7.1\n"),
        ("-march=nvptx64", ".target sm_75\n"),
        ("-mtriple=nvptx64-nvidia-nvcl -mcpu=sm_80", "texmode_independent"),
        ("-mcpu=sm_80", "mul.rn.f32"),
        ("-mcpu=sm_80 -fp-contract=fast", "fma.rn.f32"),
        ("-mcpu=sm_80 -denormal-fp-math-f32=preserve-sign", "mul.rn.ftz.f32"),
        ("-mcpu=sm_80", ".param .u64 .ptr .shared"),
        ("-mcpu=sm_80 -nvptx-short-ptr", ".param .u32 .ptr .shared"),
        ("-mcpu=sm_80 --time-passes", "%  select\n"),
        ("-mcpu=sm_80 --print-after=verify", "; after verify\ndefine @k("),
        ("-mcpu=sm_80 --resource-usage", "k: 0 bytes of shared memory, 0 bytes of local frame;"),
        ("--version", concat!("warplow ", env!("CARGO_PKG_VERSION"))),
        ("-help", "sm_90a"),
        ("-mcpu=help", "sm_120\n"),
    ] {
        assert_prints(args, KERNEL, 0, part);
    }
}

#[test]
fn the_module_names_the_target_when_the_flags_do_not() {
    let module = r#"target triple = "nvptx64-nvidia-cuda"
        define void @f() "target-cpu"="sm_86" "target-features"="+ptx82,+sm_86" { ret void }"#;
    assert_prints("", module, 0, ".version 8.2\n.target sm_86\n");
    assert_prints("-mcpu=sm_90", module, 0, ".version 7.8\n.target sm_90\n");
}

#[test]
fn bad_flags_get_a_cause_or_a_suggestion() {
    for (args, part) in [
        ("-mcpu=sm90", "did you mean `sm_90`?"),
        ("-mcpuu=sm_90", "--mcpu"),
        ("-mcpu=sm_80 --print-after=selct", "did you mean `select`?"),
        ("-mcpu=sm_90 -mattr=+ptx70", "sm_90 needs +ptx78 or later"),
        ("-mcpu=sm_90 -mattr=+fast", "unknown feature `+fast`"),
        ("-mcpu=sm_90 -filetype=obj", "NVPTX has no object files"),
        ("-mcpu=sm_90 -filetype=hsaco", "NVPTX has no object files"),
        ("-mcpu=sm_90 -O4", "4"),
        ("-mtriple=x86_64-linux", "`x86_64-linux` is not supported"),
        ("", "name a processor with -mcpu"),
        ("-mcpu=sm_80 absent.ll", "absent.ll: error: "),
    ] {
        assert_prints(args, KERNEL, 1, part);
    }
}

#[test]
fn the_output_goes_beside_the_input_or_nowhere() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("k.ll"), KERNEL).unwrap();
    assert_eq!(warplow_in(folder.path(), "k.ll -mcpu=sm_80 -filetype=null", "", 0), "");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    assert_eq!(warplow_in(folder.path(), "k.ll -mcpu=sm_80", "", 0), "");
    assert_eq!(
        fs::read_to_string(folder.path().join("k.s")).unwrap(),
        warplow_in(folder.path(), "-mcpu=sm_80", KERNEL, 0)
    );
    assert!(warplow_in(folder.path(), "k.ll -mcpu=sm_80 -o absent/k.ptx", "", 1).starts_with("absent/k.ptx: error: "));
}

#[test]
fn a_bad_module_is_shown_and_leaves_the_output_alone() {
    let folder = tempfile::tempdir().unwrap();
    let (path, mut printed) = (|name| folder.path().join(name), String::new());
    for (from, to) in [
        ("fadd", "fad"),
        ("%product, 1.0", "%produce, 1.0"),
        ("store float %sum", "store i32 %sum"),
        ("%x, %x", "%x, %sum"),
        ("  ret void\n}\n", "  store float"),
        ("fadd float %product, 1.0", "call float @llvm.nvvm.no.such.thing(float %x)"),
        ("ret void", "call void @llvm.nvvm.griddepcontrol.wait()\n  ret void"),
        ("fadd float %product, 1.0", r#"call float asm "mov.b32 $0, $2;", "=f,f"(float %x)"#),
    ] {
        fs::write(path("k.ll"), KERNEL.replace(from, to)).unwrap();
        fs::write(path("old.ptx"), "old").unwrap();
        printed += &warplow_in(folder.path(), "k.ll -mcpu=sm_80 -o old.ptx", "", 1);
        warplow_in(folder.path(), "k.ll -mcpu=sm_80 -o new.ptx", "", 1);
        assert_eq!(fs::read_to_string(path("old.ptx")).unwrap(), "old");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    }
    expect_test::expect_file!["command.stderr"].assert_eq(&printed);
}

#[test]
fn the_output_does_not_depend_on_the_threads() {
    let steps: String = (0..4000).map(|step| format!("%v{} = mul i32 %v{step}, %v0\n", step + 1)).collect();
    let module: String =
        (0..16).map(|n| format!("define i32 @f{n}(i32 %v0) {{\n{steps}ret i32 %v{}\n}}\n", 10 + n)).collect();
    let compile = |threads| warplow_in(&std::env::temp_dir(), &format!("-mcpu=sm_80 --threads={threads}"), &module, 0);
    assert_eq!(compile(1), compile(4));
}

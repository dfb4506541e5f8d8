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
fn only_assembly_that_certainly_needs_it_raises_the_ptx_version_that_was_asked_for() {
    for (text, version) in [
        ("tcgen05.mma.cta_group::1.kind::mxf4.block_scale.block32 [t], a, b, i, [x], [y], p;", "8.8"),
        ("tcgen05.mma.cta_group::1.kind::mxf4.block_scale [t], a, b, i, [x], [y], p;", "8.6"),
        ("// tcgen05.ld.red", "8.6"),
    ] {
        let module = format!("define void @f() {{ call void asm sideeffect \"{text}\", \"\"()\nret void }}");
        assert_prints("-mcpu=sm_100a -mattr=+ptx86", &module, 0, &format!(".version {version}\n"));
    }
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
}

#[test]
fn a_missing_output_folder_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (command, output, missing) in
        [("", "absent/k.ptx", "absent"), ("", "absent/", "absent/"), ("explain", "a/b/k", "a/b")]
    {
        let printed = warplow_in(folder.path(), &format!("{command} -mcpu=sm_80 -o {output}"), KERNEL, 1);
        assert_eq!(printed, format!("{output}: error: the folder `{missing}` does not exist\n"));
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

/// Runs a line of the shell in a folder that has the kernel as `k.ll`, with `warplow` set to compile for sm_80. Gives
/// its exit status and standard error.
#[cfg(target_os = "linux")]
fn in_shell(folder: &std::path::Path, line: &str) -> (i32, String) {
    fs::write(folder.join("k.ll"), KERNEL).unwrap();
    let script = format!("warplow() {{ \"$0\" \"$@\" -mcpu=sm_80; }}; {line}");
    let output = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_warplow")]).current_dir(folder).output();
    let output = output.unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap())
}

#[cfg(target_os = "linux")]
#[test]
fn no_output_replaces_an_input() {
    for line in [
        "warplow k.ll -o k.ll",
        "warplow k.ll -o ./k.ll",
        "warplow empty.ll k.ll -o k.ll",
        "warplow empty.ll --link k.ll -o k.ll",
        "ln -s k.ll link && warplow k.ll -o link",
        "ln -s k.ll link && warplow link -o k.ll",
        "ln k.ll link && warplow k.ll -o link",
        "ln -s k.ll k.s && warplow k.ll",
        "ln -s k.ll empty.s && warplow empty.ll empty.s",
        "warplow -o k.ll < k.ll",
        "warplow k.ll -o - >> k.ll",
        "warplow explain k.ll -o k.ll",
        "ln -s k.ll k.html && warplow explain k.ll",
        "warplow linker k.ll -o k.ll",
        "ln -s k.ll libk.a && warplow linker empty.ll -L . -lk -o k.ll",
        "echo k.ll > arguments && warplow linker @arguments -o arguments",
        "echo '{ local: *; };' > script && warplow linker k.ll --version-script=script -o script",
    ] {
        let folder = tempfile::tempdir().unwrap();
        let (status, printed) = in_shell(folder.path(), &format!("touch empty.ll; {line}"));
        assert!(status == 1 && printed.contains("error: the output would replace the input `"), "{line}: {printed}");
        assert_eq!(fs::read_to_string(folder.path().join("k.ll")).unwrap(), KERNEL, "{line}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_is_written_through_links() {
    let folder = tempfile::tempdir().unwrap();
    for line in [
        "mkdir sub && ln -s ../new sub/link && warplow k.ll -o sub/link && test -L sub/link && grep -q entry new",
        "echo first > log && warplow k.ll -o /dev/stdout >> log && grep -q first log && grep -q entry log",
    ] {
        assert_eq!(in_shell(folder.path(), line), (0, String::new()), "{line}");
    }
    let (status, printed) = in_shell(folder.path(), "ln -s cycle cycle && warplow k.ll -o cycle");
    assert!(status == 1 && printed.starts_with("cycle: error: "), "{printed}");
}

#[cfg(target_os = "linux")]
#[test]
fn what_was_asked_for_is_written_or_the_command_fails() {
    let folder = tempfile::tempdir().unwrap();
    for command in [
        "warplow k.ll -o -",
        "warplow explain k.ll -o -",
        "warplow --help",
        "\"$0\" completions bash",
        "\"$0\" -mcpu=help",
    ] {
        for stream in ["> /dev/full", ">&-"] {
            let (status, printed) = in_shell(folder.path(), &format!("{command} {stream}"));
            assert!(status == 1 && printed.contains(": error: "), "{command} {stream}: {printed}");
            assert_eq!(in_shell(folder.path(), &format!("{command} {stream} 2> /dev/full")).0, 1);
        }
    }
    for flag in ["--resource-usage", "--time-passes", "--print-after=dag", "--unknown", "absent.ll"] {
        assert_eq!(in_shell(folder.path(), &format!("warplow k.ll {flag} 2> /dev/full")).0, 1, "{flag}");
        assert!(!folder.path().join("k.s").exists(), "{flag}");
    }
    assert_eq!(in_shell(folder.path(), "warplow k.ll 2> /dev/full").0, 0);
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

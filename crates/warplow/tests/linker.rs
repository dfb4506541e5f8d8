//! `warplow-linker`, with the arguments that rustc gives it. `cargo xtask rustc` has the real rustc give them.

use std::fs;
use std::process::Command;

const CRATE: &str = "@counter = addrspace(1) global i32 0
@unused_variable = addrspace(1) global i32 0
declare i32 @from_library(i32)
define i32 @unused_function(i32 %x) { ret i32 %x }
define hidden i32 @called_back(i32 %x) {
  %y = mul i32 %x, 1234
  ret i32 %y
}
define spir_kernel void @kernel(ptr %out) {
  %x = call i32 @from_library(i32 1000), !dbg !2
  store i32 %x, ptr %out, !dbg !2
  ret void
}
!0 = !DIFile(filename: \"lib.rs\", directory: \"/src\")
!1 = distinct !DISubprogram(name: \"kernel\", file: !0)
!2 = !DILocation(line: 7, column: 3, scope: !1)";

const LIBRARY: &str = "declare i32 @called_back(i32)
define i32 @from_library(i32 %x) {
  %y = call i32 @called_back(i32 %x)
  ret i32 %y
}
define spir_kernel void @library_kernel() { ret void }
define spir_kernel void @unused_kernel() { ret void }
define void @library_function() { ret void }";

const SCRIPT: &str = "{\n  global:\n    kernel;\n    kernel.kd;\n    counter;\n    library_kernel;\n    library_function;\n\
    \n  local:\n    *;\n};\n";
const NVPTX: &str = "--export-symbol kernel --export-symbol counter --export-symbol library_kernel --export-symbol \
    library_function crate.o -L nowhere --link libdep.a --target nvptx64-nvidia-cuda --target-cpu sm_80 -o out";
const AMDGPU: &str = "-flavor gnu --version-script=list --no-undefined-version crate.o --as-needed -L . -Bstatic -ldep \
    -Bdynamic --eh-frame-hdr -z noexecstack -plugin-opt=O3 -plugin-opt=mcpu=gfx942 -o out --gc-sections -shared -O1";

/// The output, or what was reported.
fn link(args: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let response = NVPTX.replace(' ', "\n").replace("crate.o", r"a\ b\\c.o");
    let files = [("crate.o", CRATE), (r"a b\c.o", CRATE), ("libdep.a", LIBRARY), ("list", SCRIPT), ("args", &response)];
    for (name, text) in files.into_iter().chain([("native.o", "\x7fELF"), ("glob", "{ global: k*; local: *; };")]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let mut linker = Command::new(env!("CARGO_BIN_EXE_warplow-linker"));
    let ended = linker.args(args.split_whitespace()).current_dir(&folder).output().unwrap();
    let output = fs::read(folder.path().join("out"));
    assert_eq!(ended.status.code(), Some(output.is_err().into()), "{ended:?}");
    output.map(|bytes| String::from_utf8_lossy(&bytes).into()).map_err(|_| String::from_utf8(ended.stderr).unwrap())
}

#[test]
fn only_what_is_exported_or_reached_is_kept() {
    for args in [&format!("{NVPTX} -O3"), &format!("{NVPTX} -O0"), AMDGPU, &AMDGPU.replace("=O3", "=O0")] {
        let output = link(args).unwrap();
        assert!(["counter", "library_kernel", "library_function"].iter().all(|name| output.contains(name)), "{args}");
        assert!(!output.contains("unused"), "{args}");
        assert_eq!(output.starts_with("\x7fELF"), args.contains("gfx942"));
    }
}

#[test]
fn the_optimiser_runs_above_level_zero() {
    for (args, is_folded) in [("-O0", false), ("-O1", true), ("-Oz", true), ("-plugin-opt=O0 -O1", false)] {
        let ptx = link(&format!("{NVPTX} {args}")).unwrap();
        assert_eq!(ptx.contains("1234000"), is_folded, "{args}");
        assert_eq!(ptx.matches(".visible .func").count(), 1, "{ptx}");
    }
}

#[test]
fn lines_are_kept_as_each_dialect_asks() {
    for (args, more, keeps) in [(NVPTX, "", false), (NVPTX, "--debug", true), (AMDGPU, "", true), (AMDGPU, "-s", false)]
    {
        assert_eq!(link(&format!("{args} {more}")).unwrap().contains("lib.rs"), keeps, "{args} {more}");
    }
}

#[test]
fn response_files_features_and_the_commands_flags_are_taken() {
    assert_eq!(link("@args").unwrap(), link(NVPTX).unwrap());
    assert!(
        link("@args --target-feature +ptx32,+ptx85,+ptx70,+sm_20 -mcpu=sm_90")
            .unwrap()
            .contains(".version 8.5\n.target sm_90")
    );
}

#[test]
fn mistakes_are_named() {
    for (args, part) in [
        ("@args --icf=all", "unexpected argument '--icf'"),
        ("@args -plugin-opt=jobs=2", "unexpected argument '--jobs'"),
        ("@args --export-symbol absent", "`absent` is to be exported, but no input defines it"),
        ("@args --target-cpu sm_30", "-Ctarget-cpu=sm_80"),
        ("@args --target-cpu", "`--target-cpu` needs a value"),
        ("@args native.o", "only with -Clinker-plugin-lto"),
        ("@args -lm", "no `-L` folder holds `libm.a`"),
        ("@args --version-script glob", "glob: only a version script of the form"),
        ("@absent", "error: absent: "),
        ("-o out", "there is no input file"),
        ("", "-Clinker=warplow-linker"),
    ] {
        let report = link(args).unwrap_err();
        assert!(report.contains(part), "{args}: {report}");
    }
}

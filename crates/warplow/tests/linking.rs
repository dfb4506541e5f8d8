//! Several inputs, libraries, and line information, as a user meets them.

use std::fs;
use std::process::{Command, Output, Stdio};
use warplow::{FileType, Input, OptLevel, Options};

const KERNEL: &str = "declare i32 @pick(i32)
define ptx_kernel void @k(ptr %out) {
  %x = load i32, ptr %out
  %y = call i32 @pick(i32 %x)
  store i32 %y, ptr %out
  ret void
}";

const NVIDIA_LIBRARY: &str = r#"@arch = private constant [12 x i8] c"__CUDA_ARCH\00"
declare i32 @__nvvm_reflect(ptr)
define void @unused() { ret void }
define i32 @pick(i32 %x) {
  %arch = call i32 @__nvvm_reflect(ptr @arch)
  %is_new = icmp uge i32 %arch, 900
  br i1 %is_new, label %new, label %old
new:
  call void @llvm.nvvm.griddepcontrol.wait()
  ret i32 2222
old:
  ret i32 1111
}"#;

const AMD_LIBRARY: &str = "@__oclc_ISA_version = external addrspace(4) constant i32
define i32 @pick(i32 %x) {
  %version = load i32, ptr addrspace(4) @__oclc_ISA_version
  ret i32 %version
}";

const WITH_LINES: &[u8] = br#"define ptx_kernel void @k(ptr %out) {
  store volatile i32 1, ptr %out, !dbg !2
  store volatile i32 2, ptr %out, !dbg !2
  store volatile i32 3, ptr %out, !dbg !3
  ret void
}
!0 = !DIFile(filename: "a\22b.cu", directory: "/src")
!1 = distinct !DISubprogram(name: "k", file: !0)
!2 = !DILocation(line: 7, column: 3, scope: !1)
!3 = !DILocation(line: 9, scope: !1)"#;

fn text(inputs: &[Input], options: &Options) -> String {
    String::from_utf8(warplow::link_and_compile(inputs, options).unwrap().bytes).unwrap()
}

#[test]
fn a_library_is_inlined_and_answered_at_every_level() {
    let inputs = [Input::library(NVIDIA_LIBRARY.as_bytes()), Input::module(KERNEL.as_bytes())];
    for (processor, level, answer) in [("sm_80", OptLevel::O0, "1111"), ("sm_90", OptLevel::O2, "2222")] {
        let mut options = Options::for_processor(processor);
        options.opt_level = level;
        let ptx = text(&inputs, &options);
        assert!(ptx.contains(answer) && !ptx.contains(".func") && !ptx.contains("arch"), "{ptx}");
    }
}

#[test]
fn reflection_needs_no_library_and_can_be_overridden() {
    let mut options = Options::for_processor("sm_90");
    options.definitions.push(("__CUDA_ARCH".into(), 750));
    let ptx = text(&[Input::module(NVIDIA_LIBRARY.as_bytes())], &options);
    assert!(ptx.contains("1111") && ptx.contains("unused") && !ptx.contains("reflect"), "{ptx}");
}

#[test]
fn control_constants_follow_the_processor() {
    let inputs = [Input::module(KERNEL.as_bytes()), Input::library(AMD_LIBRARY.as_bytes())];
    for (processor, version) in [("gfx942", 9402), ("gfx1100", 11000)] {
        let assembly = text(&inputs, &Options::for_processor(processor));
        assert!(assembly.contains(&format!("{version:#x}")) && !assembly.contains("oclc"), "{assembly}");
    }
}

#[test]
fn the_triple_may_name_the_processor() {
    let module = Input::module(b"target triple = \"amdgpu9.42-amd-amdhsa\"");
    assert!(text(&[module], &Options::default()).contains("--gfx942"));
}

#[test]
fn lines_reach_the_output() {
    for processor in ["sm_80", "gfx942"] {
        let assembly = text(&[Input::module(WITH_LINES)], &Options::for_processor(processor));
        let directives = |name| assembly.lines().filter_map(move |line| line.trim().strip_prefix(name));
        assert!(directives(".file ").eq([r#"1 "/src/a\042b.cu""#]), "{assembly}");
        assert!(directives(".loc ").eq(["1 7 3", "1 9 0"]), "{assembly}");
    }
    let mut options = Options::for_processor("gfx1100");
    options.file_type = FileType::Loadable;
    let has_table = |module| text_in(&warplow::compile(module, &options).unwrap().bytes, b".debug_line");
    assert!(has_table(WITH_LINES) && !has_table(b"define amdgpu_kernel void @k() { ret void }"));
}

fn text_in(file: &[u8], text: &[u8]) -> bool {
    file.windows(text.len()).any(|window| window == text)
}

fn run(files: &[(&str, &[u8])], args: &str, stdout: Stdio) -> Output {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_warplow"));
    command.args(args.split(' ')).current_dir(&folder).stdout(stdout).output().unwrap()
}

#[track_caller]
fn assert_fails(output: Output, start: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.starts_with(start), "{}: {said}", output.status);
}

#[test]
fn an_error_names_its_file() {
    let files = [
        ("k.ll", KERNEL.as_bytes()),
        ("good.ll", NVIDIA_LIBRARY.as_bytes()),
        ("bad.ll", b"define i32 @pick(i32 %x) {\n  %y = call i32 @llvm.nvvm.nothing()\n  ret i32 %y\n}"),
        ("amd.ll", b"target triple = \"amdgcn-amd-amdhsa\""),
        ("cut.bc", b"BC\xc0\xde\x35\x14\0\0\x05\0\0\0\0\0\0\0"),
    ];
    let run = |args: &str| run(&files, &format!("{args} -mcpu=sm_80 -o -"), Stdio::piped());
    assert!(text_in(&run("k.ll good.ll").stdout, b"unused("));
    assert_fails(run("k.ll --link bad.ll"), "bad.ll:2:8: error: the intrinsic");
    assert_fails(run("k.ll good.ll bad.ll"), "bad.ll:1:12: error: `@pick` is defined in two");
    assert_fails(run("k.ll --link amd.ll"), "amd.ll:1:17: error: this module is for");
    assert_fails(run("k.ll --link cut.bc"), "cut.bc:0x4: error: the bitcode is malformed");
    assert_fails(run("k.ll --link absent.bc"), "absent.bc: error: ");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_and_a_closed_pipe_are_clean_errors() {
    let files = [("k.ll", KERNEL.as_bytes())];
    let full = fs::File::options().write(true).open("/dev/full").unwrap();
    assert_fails(run(&files, "k.ll -mcpu=sm_80 -o -", full.into()), "-: error: No space left");
    let (_, writer) = std::io::pipe().unwrap();
    assert_fails(run(&files, "k.ll -mcpu=sm_80 -o -", writer.into()), "-: error: Broken pipe");
}

#[test]
fn a_huge_zero_variable_costs_nothing() {
    let module = Input::module(b"@g = addrspace(1) global [2000000000 x i8] zeroinitializer");
    for processor in ["sm_80", "gfx942"] {
        let mut options = Options::for_processor(processor);
        options.file_type = FileType::Loadable;
        assert!(warplow::link_and_compile(&[module], &options).unwrap().bytes.len() < 20_000);
    }
}

#[test]
fn a_compiler_that_is_kept_gives_what_single_calls_give() {
    let (changed, damaged) = (NVIDIA_LIBRARY.replace("1111", "3333"), NVIDIA_LIBRARY.replace("ret i32 2222", "oops"));
    let (ill_typed, foreign) =
        (NVIDIA_LIBRARY.replace("%x)", "%x, i8)"), format!("target triple = \"amdgcn-amd-amdhsa\"\n{NVIDIA_LIBRARY}"));
    let sized =
        "define i32 @pick(i32) { ret i32 ptrtoint (ptr getelementptr (ptr addrspace(3), ptr null, i32 999) to i32) }";
    let bitcode = include_bytes!("../../warplow-ir/tests/modules/meaning.bc");
    let libraries = [NVIDIA_LIBRARY, &changed, &damaged, &ill_typed, &foreign, AMD_LIBRARY, sized].map(str::as_bytes);
    let (compiler, mut outcomes) = (warplow::Compiler::new(), std::collections::HashSet::new());
    for round in 0..8 {
        for (library, processor) in libraries.iter().flat_map(|it| ["sm_80", "sm_90", "gfx942"].map(|cpu| (it, cpu))) {
            let mut options = Options::for_processor(processor);
            (options.optimize, options.short_pointers) = (round & 1 == 1, round & 2 == 2 && processor != "gfx942");
            let kernel = KERNEL.replace("ptx_kernel", "spir_kernel");
            let inputs = [Input::library(library), Input::module(kernel.as_bytes()), Input::library(bitcode)];
            let inputs = &inputs[..if round < 4 { 2 } else { 3 }];
            let [kept, single] =
                [compiler.link_and_compile(inputs, &options), warplow::link_and_compile(inputs, &options)]
                    .map(|result| result.map(|output| output.bytes).map_err(|error| format!("{error:?}")));
            assert_eq!(kept, single);
            outcomes.insert(kept);
        }
    }
    assert!(
        outcomes.iter().filter(|it| it.is_ok()).count() > 8 && outcomes.iter().filter(|it| it.is_err()).count() > 2
    );
}

//! The flags that tools pass to `llc`: each does what it says, or is refused.

use std::process::Command;

const FLOATS: &str = "define spir_kernel void @k(ptr addrspace(1) %p, float %x, float %y) {
  %quotient = fdiv FLAGS float %x, %y
  %root = call FLAGS float @llvm.sqrt.f32(float %quotient)
  %product = fmul float %root, %x
  %sum = fadd float %product, %y
  store float %sum, ptr addrspace(1) %p
  ret void
}";
const CALLS: &str = "define i32 @helper(i32 %x) { ret i32 %x }
define i32 @apart(i32 %x) noinline { ret i32 %x }
define i32 @unused() { ret i32 0 }
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %x, { i32, i32 } %pair, i32 %last) {
  %y = call i32 @helper(i32 %x)
  %z = call i32 @apart(i32 %y)
  store i32 %z, ptr addrspace(1) %p
  ret void
}";

/// All that was printed, as an error if the command failed.
fn warplow(args: &str, module: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let files = [
        ("k.ll", module),
        ("outer", "-O3 '@in ner'\r\n"),
        ("in ner", "\"-mcpu=sm_90\""),
        ("cycle", "@cycle"),
        ("open", "'"),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    let mut command = Command::new(env!("CARGO_BIN_EXE_warplow"));
    let ended = command.args(["k.ll", "-o", "-"]).args(args.split_whitespace()).current_dir(&folder).output().unwrap();
    let printed = String::from_utf8([ended.stdout, ended.stderr].concat()).unwrap();
    if ended.status.success() { Ok(printed) } else { Err(printed) }
}

/// Each part must be in the output with the flags, and not without them.
#[track_caller]
fn assert_bring(base: &str, module: &str, rows: &[(&str, &str)]) {
    let plain = warplow(base, module).unwrap();
    for (flags, part) in rows {
        let printed = warplow(&format!("{base} {flags}"), module).unwrap();
        assert!(printed.contains(part) && !plain.contains(part), "`{flags}` did not bring `{part}`:\n{printed}");
    }
}

#[test]
fn nvidias_precision_overrides_the_ir() {
    let rows = [
        ("-nvptx-prec-divf32=0", "div.approx.f32"),
        ("-nvptx-prec-divf32 1", "div.full.f32"),
        ("-nvptx-prec-sqrtf32=0", "sqrt.approx.f32"),
        ("-nvptx-fma-level=1", "fma.rn.f32"),
        ("-nvptx-fma-level=2 -fp-contract=off", "fma.rn.f32"),
        ("-asm-verbose", "// k: 0 bytes of shared memory"),
        ("@outer", ".target sm_90"),
    ];
    assert_bring("-mcpu=sm_80", &FLOATS.replace("FLAGS", ""), &rows);
    let rows = [
        ("-nvptx-prec-divf32=1", "div.full.f32"),
        ("-nvptx-prec-divf32=2", "div.rn.f32"),
        ("-nvptx-prec-sqrtf32", "sqrt.rn.f32"),
        ("-nvptx-fma-level=0", "mul.rn.f32"),
    ];
    assert_bring("-mcpu=sm_80 -fp-contract=fast", &FLOATS.replace("FLAGS", "afn"), &rows);
}

#[test]
fn precision_leaves_alone_the_divisions_inside_an_expansion() {
    let module = "define float @f(float %x) {\n%y = call float @llvm.tan.f32(float %x)\nret float %y }";
    assert_eq!(warplow("-mcpu=sm_80 -nvptx-prec-divf32=0", module), warplow("-mcpu=sm_80", module));
}

#[test]
fn amds_flags_are_honoured() {
    let rows = [
        ("--amdhsa-code-object-version=5", ".amdhsa_code_object_version 5"),
        ("-amdgpu-kernarg-preload-count=1", "kernarg_preload_length 2"),
        ("-amdgpu-kernarg-preload-count=16", "kernarg_preload_length 3"),
        ("-pass-remarks-analysis=kernel-resource-usage", "waves per SIMD"),
    ];
    assert_bring("-mcpu=gfx942", CALLS, &rows);
    for (flags, calls) in
        [("", 2), ("-amdgpu-function-calls", 2), ("-amdgpu-function-calls=false", 1), ("-amdgpu-early-inline-all", 1)]
    {
        assert_eq!(warplow(&format!("-mcpu=gfx942 {flags}"), CALLS).unwrap().matches("s_swappc").count(), calls);
    }
    let internal = warplow("-mcpu=gfx942 -amdgpu-internalize-symbols", CALLS).unwrap();
    assert!(internal.matches(".globl").count() == 1 && !internal.contains("unused"), "{internal}");
}

#[test]
fn functions_get_sections_until_they_are_linked() {
    use object::{Object, ObjectSection, ObjectSymbol};
    let compile = |file_type: &str, apart: &str| {
        let mut options = warplow::Options::for_processor("gfx1100");
        options.set("filetype", file_type).and(options.set("function-sections", apart)).unwrap();
        warplow::compile(CALLS.as_bytes(), &options).unwrap().bytes
    };
    assert_eq!(compile("hsaco", "true"), compile("hsaco", "false"));
    let (bytes, text) = (compile("obj", "true"), warplow("-mcpu=gfx1100 -function-sections", CALLS).unwrap());
    let file = object::File::parse(&bytes[..]).unwrap();
    for (name, relocations) in [("helper", 0), ("apart", 0), ("unused", 0), ("k", 4)] {
        let symbol = file.symbol_by_name(name).unwrap();
        let section = file.section_by_index(symbol.section_index().unwrap()).unwrap();
        assert_eq!((section.name().unwrap(), symbol.address()), (&*format!(".text.{name}"), 0));
        assert_eq!(section.relocations().filter(|it| it.0 < symbol.size()).count(), relocations);
        // Any of them may come last, so each ends in `s_code_end`.
        assert!(section.data().unwrap().ends_with(&0xbf9f_0000u32.to_le_bytes().repeat(64)));
        assert!(text.contains(&format!(".section \".text.{name}\", \"ax\"")), "{text}");
    }
}

#[test]
fn only_cudas_own_atomics_are_relaxed() {
    let has_fence = |flags, name| {
        let module =
            format!("define i32 @{name}(ptr %p) {{\n%old = atomicrmw add ptr %p, i32 1 seq_cst\nret i32 %old }}");
        warplow(&format!("-mcpu=sm_80 {flags}"), &module).unwrap().contains("fence")
    };
    assert!(has_fence("", "_ZL12__iAtomicAddPii") && !has_fence("--relax-cuda-atomics", "_ZL12__iAtomicAddPii"));
    for name in ["_ZL19__iAtomicAdd_systemPii", "_ZL11myAtomicAddPii", "_ZL13__myAtomicAddPii"] {
        assert!(has_fence("--relax-cuda-atomics", name), "{name}");
    }
}

#[test]
fn tuning_and_the_other_vendors_flags_change_nothing() {
    let common = "--relocation-model=pic --code-model small -data-sections -disable-verify -verify-machineinstrs=1 \
        -asm-verbose=false -nvptx-sched4reg -enable-post-misched=0 --lsr-drop-solution=1 -bonus-inst-threshold 2 \
        -pass-remarks-analysis=inline -float-abi=soft -emulated-tls=false -opt-bisect-limit=-1";
    let module = FLOATS.replace("FLAGS", "");
    for (base, flags) in [
        (
            "-mcpu=sm_80",
            "-mattr=+ptx42,+sm_52,+sm_80,-sm_90,+ptx87,-ptx87 --amdhsa-code-object-version=4 -amdgpu-internalize-symbols \
             -function-sections",
        ),
        (
            "-mcpu=gfx942",
            "-mattr=+dot1-insts,-fma-mix-insts,-tgsplit,-promote-alloca -nvptx-fma-level=2 -nvptx-prec-divf32=0",
        ),
        // Those of Zig, and of Julia.
        (
            "-mcpu=gfx1100",
            "-mtriple=amdgcn-amd-amdhsa-unknown -mattr=-wavefrontsize16,-wavefrontsize32,-wavefrontsize64",
        ),
        ("-mcpu=gfx1100", "-mtriple=amdgcn-amd-amdhsa -mattr=+wavefrontsize32,-wavefrontsize64 -filetype=asm"),
    ] {
        assert_eq!(warplow(&format!("{base} {common} {flags}"), &module).unwrap(), warplow(base, &module).unwrap());
    }
}

#[test]
fn what_cannot_be_honoured_is_refused() {
    let module = "!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"amdhsa_code_object_version\", i32 600}";
    for (flags, cause) in [
        ("--amdhsa-code-object-version=5", "is for code object version 6"),
        ("--amdhsa-code-object-version=3", "4, 5, 6"),
        ("--relocation-model=ropi", "static, pic"),
        ("--code-model=tiny", "small, medium"),
        ("-denormal-fp-math=preserve-sign", "ieee"),
        ("-nvptx-prec-divf32=3", "0, 1, 2"),
        ("-mattr=+tgsplit", "`+tgsplit` is not supported"),
        ("-mattr=+dot99-insts", "`+dot99-insts` is not supported"),
        ("-mcpu=sm_80 -mattr=+sm_90", "`+sm_90`"),
        ("-enable-post-mished", "--enable-post-misched"),
        ("-nvptx-force-min-byval-param-align", "unexpected argument"),
        ("@cycle", "named twice"),
        ("@open", "quote"),
        ("@absent", "absent: error"),
        ("@outer -o outer", "would replace the input"),
    ] {
        let report = warplow(&format!("-mcpu=gfx942 {flags}"), module).unwrap_err();
        assert!(report.contains(cause), "{flags}: {report}");
    }
}

//! Loads from memory straight into LDS.

use crate::{Kernel, compile, listing, repeat, scramble};
use warplow::{FileType, OptLevel};

const TILE: &str = "@tile = addrspace(3) global [2048 x i32] undef";
const SYNCHRONISE: &str = r#"fence syncscope("workgroup") release
    call void @llvm.amdgcn.s.barrier()
    fence syncscope("workgroup") acquire"#;

/// `load` fills the words at `%target`, from the buffer `%words` or from `%source`. Then each thread reads the word
/// that a thread of the other wave has loaded, `offset` bytes on.
fn body(load: &str, offset: u32) -> String {
    format!(
        "%words = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc(ptr addrspace(1) %in, i16 0, i64 8192, i32 822243328)
        %at = shl i32 %t, 2\n%source = getelementptr i32, ptr addrspace(1) %in, i32 %t
        %first = and i32 %t, 64\n%target = getelementptr i32, ptr addrspace(3) @tile, i32 %first
        {load}\n{SYNCHRONISE}
        %other = xor i32 %t, 64\n%word = getelementptr i32, ptr addrspace(3) @tile, i32 %other
        %moved = getelementptr i8, ptr addrspace(3) %word, i32 {offset}\n%r = load i32, ptr addrspace(3) %moved"
    )
}

fn kernel(body: &str) -> Kernel<'_> {
    Kernel {
        processors: &[("gfx90a", 64), ("gfx942", 64), ("gfx1030-w64", 64)],
        input: (0..2048).map(scramble).collect(),
        ..Kernel::new(body, TILE)
    }
}

#[test]
fn each_intrinsic_fills_lds_before_a_release() {
    for (size, offset) in [(4, 0), (4, 16), (4, 4096), (2, 8), (1, 4)] {
        let transfer = format!("ptr addrspace(3) %target, i32 {size}");
        for call in [
            format!("raw.ptr.buffer.load.lds(ptr addrspace(8) %words, {transfer}, i32 %at, i32 0"),
            format!("struct.ptr.buffer.load.lds(ptr addrspace(8) %words, {transfer}, i32 0, i32 %at, i32 0"),
            format!("global.load.lds(ptr addrspace(1) %source, {transfer}"),
            format!("load.to.lds.p1(ptr addrspace(1) %source, {transfer}"),
        ] {
            let body = body(&format!("call void @llvm.amdgcn.{call}, i32 {offset}, i32 0)"), offset);
            kernel(&body).check(|t, _| scramble((t ^ 64) + offset / 4) & u32::MAX >> (32 - 8 * size));
        }
    }
}

#[test]
fn a_processor_without_them_refuses() {
    let load = "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %source, ptr addrspace(3) %target, i32 4, i32 0, i32 0)";
    let error = compile(&kernel(&body(load, 0)).source(), "gfx1100", OptLevel::O2, FileType::Object).unwrap_err();
    assert!(error.to_string().contains("`llvm.amdgcn.global.load.lds` is not supported"), "{error}");
}

#[test]
fn inline_assembly_keeps_m0_and_counts_its_own_loads() {
    let load = |offset| {
        format!(
            r#"call ptr asm sideeffect "buffer_load_dword $1, $2, 0 offen offset:$3 lds", "=r,v,s,n,~{{memory}}"
            (i32 %at, ptr addrspace(8) %words, i32 {offset})"#
        )
    };
    let loads = format!(
        r#"%base = ptrtoint ptr addrspace(3) %target to i32
        call void asm sideeffect "s_mov_b32 m0, $0", "s,~{{memory}}"(i32 %base)
        {}
        call void asm sideeffect "s_add_u32 m0, $0, m0", "n,~{{memory}}"(i32 1024)
        {}
        call void asm sideeffect "s_waitcnt vmcnt($0)", "n,~{{memory}}"(i32 1)"#,
        load(0),
        load(4)
    );
    let body = body(&loads, 0);
    kernel(&body).check(|t, _| scramble(t ^ 64));
    assert!(!listing(&kernel(&body).source(), "gfx942").contains("vmcnt(0)"), "the second load stays in flight");
}

#[test]
fn gfx950_loads_four_words_a_lane() {
    let load = "%four = getelementptr [4 x i32], ptr addrspace(1) %in, i32 %t
        %place = getelementptr [4 x i32], ptr addrspace(3) @tile, i32 %first
        call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %four, ptr addrspace(3) %place, i32 16, i32 0, i32 0)";
    let body = body(load, 1024);
    Kernel { processors: &[("gfx950", 64)], ..kernel(&body) }.check(|t, _| scramble((t ^ 64) + 256));
    assert!(compile(&kernel(&body).source(), "gfx942", OptLevel::O2, FileType::Object).is_err());
}

#[test]
fn a_wait_for_marks_leaves_the_later_loads_in_flight() {
    let load = |stage: u32| {
        let transfer = format!("ptr addrspace(1) %source, ptr addrspace(3) %target, i32 4, i32 {}", 512 * stage);
        format!("call void @llvm.amdgcn.global.load.async.lds({transfer}, i32 0)\ncall void @llvm.amdgcn.asyncmark()")
    };
    for left in 0..3 {
        let body = format!(
            "%source = getelementptr i32, ptr addrspace(1) %in, i32 %t
            %first = and i32 %t, 64\n%target = getelementptr i32, ptr addrspace(3) @tile, i32 %first
            {}call void @llvm.amdgcn.wait.asyncmark(i16 {left})
            %word = getelementptr [128 x i32], ptr addrspace(3) @tile, i32 {}, i32 %t\n%r = load i32, ptr addrspace(3) %word",
            repeat(3, load),
            2 - left
        );
        kernel(&body).check(|t, _| scramble(t + 128 * (2 - left)));
        let text = listing(&kernel(&body).source(), "gfx942");
        assert_eq!(text.matches("vmcnt").count(), 1, "{text}");
        assert!(text.contains(&format!("vmcnt({left})")), "{text}");
    }
}

#[test]
fn a_read_waits_unless_its_scopes_exclude_every_load() {
    let scopes = "!0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}";
    let load =
        "call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %in, ptr addrspace(3) @tile, i32 4, i32 0, i32 0)";
    let (scoped, excludes) = (format!("{load}, !alias.scope !0"), ", !noalias !0");
    for (loads, tags, waits) in [
        (scoped.clone(), excludes, false),
        (scoped.clone(), "", true),
        (format!("{scoped}\n{load}"), excludes, true),
        (format!("call void @llvm.experimental.noalias.scope.decl(metadata !0)\n{scoped}"), excludes, true),
    ] {
        let body = format!(
            "{loads}\n%word = getelementptr i32, ptr addrspace(3) @tile, i32 %t\n%r = load i32, ptr addrspace(3) %word{tags}"
        );
        let text = listing(&Kernel::new(&body, &format!("{TILE}\n{scopes}")).source(), "gfx942");
        assert_eq!(text.split("ds_read").next().unwrap().contains("vmcnt"), waits, "{text}");
    }
}

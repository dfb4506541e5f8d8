//! What hardware may let pass, the simulator reports.

use crate::{check_error, launch, module, run, try_run};

const TILES: &str = ".shared .align 16 .b8 tile[64], next[64]; .extern .shared .b8 dynamic[]; .const .b32 one = 1;";

#[test]
fn a_fault_names_the_instruction_and_the_thread() {
    let text = module("", "mad.wide.u32 %d0, %t, 60, %base;\n st.global.b32   [%d0], 1;");
    assert_eq!(
        try_run(&text, &launch(1, 64)).unwrap_err().to_string(),
        "out-of-bounds write of 4 bytes at offset 2100 of argument 0 (out), which has 2048 bytes
  at line 9, in `k`: st.global.b32 [%d0], 1
  by thread (35, 0, 0) of block (0, 0, 0)"
    );
}

#[test]
fn bad_accesses() {
    for (body, cause) in [
        ("ld.global.b32 %r0, [%base+-4];", "at offset -4 of argument 0"),
        ("ld.b32 %r0, [0];", "in no allocation"),
        ("ld.global.v2.b32 {%r0, %r1}, [%base+4];", "misaligned"),
        ("ld.shared.b32 %r0, [tile+64];", "of `tile`, which has 64 bytes"),
        ("st.shared.b8 [dynamic+64], 0;", "of the dynamic shared memory"),
        ("mov.u64 %d0, tile; ld.b32 %r0, [%d0];", "in no allocation"),
        ("cvta.shared.u64 %d0, tile; ld.global.b32 %r0, [%d0];", "in no allocation"),
        ("cvta.const.u64 %d0, one; st.b32 [%d0], 0;", "write to constant memory"),
        ("mov.u64 %d0, out; cvta.param.u64 %d0, %d0; st.b32 [%d0], 0;", "write to a kernel's parameter"),
        (".local .align 4 .b8 a[16]; ld.local.b64 %d0, [a];", "misaligned"),
        (".local .b32 a; ld.local.b32 %r0, [a+4];", "of the stack"),
        (".local .b32 a; atom.add.u32 %r0, [a], 1;", "atomic access outside"),
        ("stacksave.u64 %d0; alloca.u64 %d1, 8; stackrestore.u64 %d0; st.local.b8 [%d1], 0;", "of the stack"),
        ("st.global.b8 [%base+3], 1; ld.global.nc.b32 %r0, [%base];", "non-coherent read"),
        ("mbarrier.arrive.shared.b64 _, [tile];", "not been initialised"),
    ] {
        check_error(TILES, body, 1, cause);
    }
}

#[test]
fn a_copy_must_be_waited_for() {
    let body = |wait| format!("cp.async.cg.shared.global [tile], [%base], 16; {wait} ld.shared.b32 %r0, [tile+12];");
    run(TILES, &body("cp.async.commit_group; cp.async.wait_group 0;"), 1);
    for too_weak in ["", "cp.async.wait_group 0;", "cp.async.commit_group; cp.async.wait_group 1;"] {
        check_error(TILES, &body(too_weak), 1, "before the wait");
    }
}

#[test]
fn bad_synchronisation() {
    let split = |threads, low, high| format!("setp.lt.u32 %p0, %t, {threads}; @%p0 bra low; {high} ret; low: {low}");
    check_error("", &split(32, "bar.sync 0;", "bar.sync 1;"), 64, "deadlock: the barrier");
    check_error("", "bar.sync 0, 96;", 64, "deadlock: the barrier");
    check_error("", &split(8, "bar.warp.sync -1;", "barrier.sync 0;"), 32, "deadlock: the lanes");
    check_error("", &split(8, "bar.sync 0;", "bar.sync 0;"), 32, "aligned");
    run("", &split(8, "barrier.sync 0;", "barrier.sync 0;"), 32);
    check_error("", "bar.warp.sync 0xffff;", 32, "not in its member mask");
    check_error("", "movmatrix.sync.aligned.m8n8.trans.b16 %r0, %t;", 31, "needs 32 threads");
}

#[test]
fn runaway_kernels() {
    check_error("", "again: bra again;", 1, "step limit of 200000");
    check_error(".func f() { call f; }", "call f;", 1, "stack overflow");
    check_error("", "alloca.u64 %d0, -1;", 1, "stack overflow");
    check_error("", "trap;", 1, "trapped");
    check_error("", "targets: .branchtargets end; brx.idx %t, targets; end:", 2, "beyond the 1 branch targets");
}

#[test]
fn bad_calls() {
    let f = ".func f(.param .b32 a) {} .extern .func missing();";
    check_error(f, "{ .param .b64 x; call f, (x); }", 1, "argument 0 has 8 bytes in the call, but 4 in `f`");
    check_error(f, "call f;", 1, "the call has 0 arguments");
    check_error(f, "call missing;", 1, "`missing` is not a device function that the module defines");
    check_error(f, "call %base;", 1, "not the address of a function");
}

#[test]
fn what_is_not_modelled_is_refused_by_name_when_reached() {
    for (instruction, name) in [
        ("wgmma.mma_async.sp.sync.aligned.m64n8k32.f16.f16.f16 {%r0, %r1}, %d0, %d0, %r2, 0, 1, 1, 1, 0, 0;", ".sp"),
        ("cp.async.bulk.tensor.3d.global.shared::cta.im2col_no_offs.bulk_group [%d0, {0, 0, 0}], [%r0];", "`.im2col"),
        ("tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d0, {%t}];", "textures"),
        ("add.rn.unheard.f32 %r0, %r0, %r0;", "`.unheard`"),
    ] {
        check_error("", instruction, 1, name);
        run("", &format!("ret; {instruction}"), 1);
    }
}

#[test]
fn registers_and_memory_start_as_garbage() {
    let body =
        ".local .b32 a; ld.local.b32 %r1, [a]; ld.shared.b32 %r2, [tile]; st.v4.b32 [%out], {%r0, %r1, %r2, %r3};";
    let words = run(TILES, body, 1);
    assert!(words[..4].iter().all(|&word| word > 0xffff), "{:x?}", &words[..4]);
}

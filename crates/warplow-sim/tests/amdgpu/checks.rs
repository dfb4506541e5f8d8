//! Each check can fail: working code stops working when one wait is taken out or one declaration is lowered.

use warplow_amdgpu_isa::Isa;

use crate::code_object::{self, Kernel, every_isa};

/// `body` has `@` where a wait belongs. It must run with `enough` there, and be reported with `too_little`.
#[track_caller]
pub fn needs(cpu: Isa, body: &str, enough: &str, too_little: &str, report: &str) {
    if let Err(error) = Kernel::new(cpu, &body.replace('@', enough)).run() {
        panic!("{body} with {enough}: {error}");
    }
    let outcome = Kernel::new(cpu, &body.replace('@', too_little)).run().map(drop).map_err(|error| error.to_string());
    assert!(outcome.as_ref().is_err_and(|error| error.contains(report)), "{body} with {too_little}: {outcome:?}");
}

/// The same, and the static check must agree.
#[track_caller]
pub fn always_needs(cpu: Isa, body: &str, enough: &str, too_little: &str, report: &str) {
    needs(cpu, body, enough, too_little, report);
    let check = |filling| warplow_sim::check_paths(&Kernel::new(cpu, &body.replace('@', filling)).bytes());
    check(enough).unwrap_or_else(|error| panic!("{body} with {enough}: {error}"));
    let outcome = check(too_little).map_err(|error| error.to_string());
    assert!(outcome.as_ref().is_err_and(|error| error.contains(report)), "{body} with {too_little}: {outcome:?}");
}

const LOAD_V3: &str = "global_load_b32 v3, v1, s[2:3]";
const LOAD_V4: &str = "global_load_b32 v4, v1, s[2:3]";
const USE_V3: &str = "v_mov_b32 v2, v3";
const FLAT_LDS: &str = "s_mov_b64 s[4:5], src_shared_base; v_mov_b32 v6, v1; v_mov_b32 v7, s5";

#[test]
fn a_result_needs_its_wait() {
    for cpu in every_isa().into_iter().filter(|cpu| !cpu.has_temporal_hints()) {
        for (body, enough, too_little) in [
            (format!("{LOAD_V3}; @; {USE_V3}"), "vmcnt(0)", "lgkmcnt(0)"),
            (format!("{LOAD_V3}; {LOAD_V4}; @; {USE_V3}"), "vmcnt(1)", "vmcnt(2)"),
            (format!("{LOAD_V3}; @; v_mov_b32 v3, 0"), "vmcnt(0)", "vmcnt(1)"),
            (format!("{LOAD_V3}; @; ds_load_b32 v3, v1"), "vmcnt(0)", "vmcnt(1)"),
            (format!("s_mov_b32 s4, 0; scratch_load_b32 v3, off, s4; @; {USE_V3}"), "vmcnt(0)", "lgkmcnt(0)"),
            (format!("ds_load_b32 v3, v1; ds_store_b32 v1, v1; @; {USE_V3}"), "lgkmcnt(1)", "lgkmcnt(2)"),
            (format!("ds_bpermute_b32 v3, v1, v1; @; {USE_V3}"), "lgkmcnt(0)", "vmcnt(0)"),
            (format!("{FLAT_LDS}; flat_load_b32 v3, v[6:7]; @; {USE_V3}"), "lgkmcnt(0)", "vmcnt(0)"),
            // Scalar loads return in any order, among themselves and past LDS.
            (
                "s_load_b32 s4, s[2:3], 0; s_load_b32 s5, s[2:3], 4; @; v_mov_b32 v2, s4".into(),
                "lgkmcnt(0)",
                "lgkmcnt(1)",
            ),
            (format!("ds_load_b32 v3, v1; s_load_b32 s4, s[2:3], 0; @; {USE_V3}"), "lgkmcnt(0)", "lgkmcnt(1)"),
        ] {
            needs(cpu, &body, &format!("s_waitcnt {enough}"), &format!("s_waitcnt {too_little}"), "missing wait: ");
        }
    }
    // Stores count on vmcnt only on gfx942.
    let body = format!("{LOAD_V3}; global_store_b32 v1, v0, s[2:3]; @; {USE_V3}");
    needs(Isa::GFX942, &body, "s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(2)", "needs s_waitcnt vmcnt(1)");
    needs(Isa::GFX1100, &body, "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", "needs s_waitcnt vmcnt(0)");
    let body = "s_mov_b32 m0, 0; s_nop 0; global_load_lds_dword v1, s[2:3]; @; ds_read_b32 v2, v1";
    needs(Isa::GFX942, body, "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)", "load into LDS");
}

#[test]
fn a_barrier_needs_the_stores_before_it_waited_for() {
    let lds = ("ds_store_b32 v1, v0", "ds_load_b32 v2, v3", "s_waitcnt lgkmcnt(0)");
    let global = ("global_store_b32 v1, v0, s[2:3]", "global_load_b32 v2, v3, s[2:3]", "s_waitcnt_vscnt null, 0");
    for (cpu, (store, load, wait)) in [(Isa::GFX942, lds), (Isa::GFX1100, lds), (Isa::GFX1100, global)] {
        // Reads a word of the thread's own, or of the other wave's.
        let kernel = |wait, flip| {
            let body = format!("{store}; {wait}; s_barrier; v_xor_b32 v3, {flip}, v1; {load}");
            Kernel { threads: 128, ..Kernel::new(cpu, &body) }
        };
        kernel(wait, 256).run().unwrap();
        kernel("", 0).run().unwrap();
        assert!(kernel("", 256).error().contains("before the barrier"));
    }
}

#[test]
fn gfx942_needs_each_wait_state() {
    let matrix = "v_mfma_f32_32x32x8_f16 a[0:15], v[4:5], v[6:7], a[16:31]";
    let double = "v_mfma_f64_16x16x4_f64 v[8:15], v[4:5], v[6:7], 0";
    let compare = "v_cmp_eq_u32 vcc, v0, v0";
    let narrow = "v_cmpx_eq_u32 vcc, v0, v0";
    let dot = "v_dot4_i32_i8 v3, v0, v0, v3";
    for (first, states, second) in [
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", 2, "s_getreg_b32 s4, hwreg(HW_REG_MODE)"),
        (compare, 5, "v_mov_b32 v2, src_vccz"),
        (compare, 4, "v_div_fmas_f32 v2, v0, v0, v0"),
        (compare, 2, "v_cndmask_b32 v2, v0, v1, vcc"),
        ("v_readfirstlane_b32 s4, v0", 4, "v_readlane_b32 s5, v0, s4"),
        ("v_readfirstlane_b32 s4, v0", 5, "scratch_load_dword v2, off, s4"),
        (narrow, 5, "v_mov_b32_dpp v2, v0 row_shr:1"),
        (narrow, 4, "v_readfirstlane_b32 s4, v0"),
        (narrow, 4, matrix),
        ("global_store_dwordx3 v1, v[4:6], s[2:3]", 2, "v_mov_b32 v5, 0"),
        ("s_mov_b32 m0, 0", 1, "s_movrels_b32 s4, s5"),
        ("v_mov_b32 v3, 1", 2, "v_mov_b32_dpp v2, v3 row_shr:1"),
        ("v_mov_b32 v3, 1", 1, "v_readfirstlane_b32 s4, v3"),
        ("v_mov_b32_sdwa v3, v0 dst_sel:WORD_1", 1, USE_V3),
        ("v_mad_u16 v3, v0, v0, v0 op_sel:[0,0,0,1]", 1, USE_V3),
        ("v_rcp_f32 v3, v0", 1, USE_V3),
        (&format!("{dot}; {dot}"), 3, USE_V3),
        ("v_mov_b32 v4, 0", 2, matrix),
        (matrix, 11, "v_accvgpr_read_b32 v2, a15"),
        (matrix, 11, "global_store_dword v1, a0, s[2:3]"),
        (matrix, 11, "v_accvgpr_write_b32 a3, 0"),
        (matrix, 11, "v_mfma_f32_16x16x16_f16 v[8:11], a[0:1], v[6:7], 0"),
        (matrix, 9, "v_mfma_f32_16x16x16_f16 a[32:35], v[4:5], v[6:7], a[4:7]"),
        (matrix, 7, "v_accvgpr_write_b32 a16, 0"),
        (
            "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[4:5], v[6:7], 0",
            2,
            "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[4:5], v[6:7], a[0:3]",
        ),
        ("v_mfma_f32_16x16x4_f32 v[8:11], v4, v6, 0", 10, "v_mov_b32 v2, v8"),
        (double, 11, "v_mov_b32 v2, v8"),
        (double, 18, "ds_write_b32 v1, v8"),
        (LOAD_V3, 1, "global_load_dword v1, v1, s[2:3]; s_waitcnt 0; v_lshlrev_b32 v1, 2, v0"),
    ] {
        let nops = |count| "s_nop 0;".repeat(count);
        needs(
            Isa::GFX942,
            &format!("s_nop 7; {first}; @ {second}"),
            &nops(states),
            &nops(states - 1),
            "missing wait states",
        );
    }
    needs(
        Isa::GFX942,
        &format!("{compare}; @; v_div_fmas_f32 v2, v0, v0, v0"),
        "s_nop 3",
        "s_nop 2",
        "needs 4, but there are 3",
    );
    // A branch is one wait state, and the hazard follows it.
    needs(
        Isa::GFX942,
        "v_mov_b32 v3, 1; @; s_branch far; s_nop 7; far: v_mov_b32_dpp v2, v3 row_shr:1",
        "s_nop 0",
        "",
        "DPP",
    );
}

#[test]
fn gfx90a_needs_its_own_wait_states() {
    let matrix = "v_mfma_f32_32x32x8f16 a[0:15], v[4:5], v[6:7], a[16:31]";
    let single = "v_mfma_f32_16x16x4f32 a[0:3], v4, v6, a[16:19]";
    let double = "v_mfma_f64_4x4x4f64 a[32:33], v[4:5], v[6:7], a[2:3]";
    for (first, states, second) in [
        (matrix, 19, "v_accvgpr_read_b32 v2, a15"),
        (matrix, 16, "v_mfma_f32_16x16x16f16 a[32:35], v[4:5], v[6:7], a[4:7]"),
        (matrix, 17, double),
        (matrix, 15, "v_accvgpr_write_b32 a16, 0"),
        (single, 11, "v_accvgpr_read_b32 v2, a0"),
        (single, 7, "v_accvgpr_write_b32 a16, 0"),
        (&format!("v_mov_b32 v3, 0; {double}"), 1, "ds_write_b32 v1, v3"),
        ("global_store_dwordx3 v1, v[4:6], s[2:3]", 1, "v_mov_b32 v5, 0"),
        ("v_readfirstlane_b32 s4, v0", 4, "v_readlane_b32 s5, v0, s4"),
    ] {
        let [enough, too_few] = [states, states - 1].map(|count| "s_nop 0;".repeat(count));
        always_needs(Isa::GFX90A, &format!("{first}; @ {second}"), &enough, &too_few, "missing wait states");
    }
    // It has interlocks that gfx942 lacks.
    for body in [
        "v_cmp_eq_u32 vcc, v0, v0; v_cndmask_b32 v2, v0, v1, vcc",
        "v_rcp_f32 v3, v0; v_mov_b32 v2, v3",
        "v_mov_b32 v3, 1; v_readfirstlane_b32 s4, v3",
        "v_mov_b32_sdwa v3, v0 dst_sel:WORD_1; v_mov_b32 v2, v3",
    ] {
        Kernel::new(Isa::GFX90A, body).run().unwrap();
        assert!(Kernel::new(Isa::GFX942, body).error().contains("missing wait states"));
    }
}

#[test]
fn gfx1100_needs_each_separation() {
    let report = "missing wait states";
    let (root, filler) = ("v_sqrt_f32 v3, v0; @; v_mov_b32 v2, v3", "v_mov_b32 v9, 0;");
    needs(Isa::GFX1100, root, "s_waitcnt_depctr depctr_va_vdst(0)", "s_nop 15", report);
    needs(Isa::GFX1100, root, &filler.repeat(6), &filler.repeat(5), report);
    needs(Isa::GFX1100, root, &"v_rcp_f32 v9, v0;".repeat(2), "v_rcp_f32 v9, v0", report);
    for cpu in [Isa::GFX1030, Isa::GFX1100, Isa::GFX1200] {
        always_needs(cpu, "v_cmpx_eq_u32 v0, v0; @; v_permlanex16_b32 v2, v0, 0, 0", filler, "v_nop", report);
    }
    let zeros: String = (8..16).map(|index| format!("v_mov_b32 v{index}, 0;")).collect();
    let product = |result, factor| format!("v_wmma_f32_16x16x16_f16 {result}, {factor}, v[8:15], 0");
    let chain = format!("{zeros} {}; @; {}", product("v[16:23]", "v[8:15]"), product("v[24:31]", "v[16:23]"));
    needs(Isa::GFX1100, &chain, "v_nop", "s_nop 7", report);
    needs(
        Isa::GFX1100,
        &format!("{zeros} @; {}", product("v[16:23]", "v[8:15]")),
        "",
        "v_mov_b32 v9, v0",
        "same matrices",
    );
    needs(Isa::GFX1100, "v_mad_u64_u32 v[2:3], null, @, v0, 0", "v4", "v3", "must not overlap");
    needs(Isa::GFX1100, "s_mov_b32 s4, 2; v_mov_b32 v3, @; scratch_load_u8 v2, v3, s4", "1", "2", "carry");
}

#[test]
fn declared_resources_are_limits() {
    let lowered = |cpu, body, lower: fn(&mut Kernel), report: &str| {
        let mut kernel = Kernel::new(cpu, body);
        kernel.run().unwrap();
        lower(&mut kernel);
        assert!(kernel.error().contains(report), "{}", kernel.error());
    };
    for cpu in Isa::ALL {
        lowered(cpu, "v_mov_b32 v56, 0", |kernel| kernel.vgprs = 56, "v56 is beyond the 56 VGPRs");
        lowered(cpu, "ds_store_b32 v1, v0 offset:768", |kernel| kernel.lds = 800, "of the declared LDS");
        lowered(
            cpu,
            "s_mov_b32 s4, 0; scratch_store_b32 off, v0, s4 offset:60",
            |kernel| kernel.scratch = 60,
            "of the declared scratch",
        );
    }
    lowered(Isa::GFX942, "v_accvgpr_write_b32 a8, 0", |kernel| kernel.agprs = 8, "a8 is beyond the 8 AGPRs");
    lowered(Isa::GFX942, "s_mov_b32 s26, 0", |kernel| kernel.sgprs = 32, "s26 is beyond the 26 SGPRs");
    lowered(Isa::GFX1100, "s_mov_b32 m0, 50; v_movrels_b32 v2, v8", |kernel| kernel.vgprs = 56, "v58 is beyond");
}

#[test]
fn bad_accesses_name_the_instruction_and_the_thread() {
    for cpu in Isa::ALL {
        let error = Kernel::new(cpu, "v_add_nc_u32 v1, 4000, v1; global_load_b32 v2, v1, s[2:3] offset:76").error();
        assert!(error.starts_with("out-of-bounds read of 4 bytes at offset 4096 of argument 0"), "{error}");
        assert!(
            error.contains("at k+0x") && error.contains(": global_load_") && error.contains("by thread (5, 0, 0)"),
            "{error}"
        );
        needs(cpu, "global_atomic_add_u32 v1, v0, s[2:3] offset:@", "4", "2", "misaligned");
        needs(cpu, "v_mov_b32 v3, 0; ds_add_u64 v3, v[4:5] offset:@", "8", "4", "misaligned");
        needs(cpu, "s_load_b32 s4, s[2:3], @", "4", "2", "misaligned");
        needs(cpu, "s_load_b64 s[4:5], s[2:3], @", "4088", "4096", "out-of-bounds");
        needs(cpu, "v_mov_b32 v3, 0; global_store_b32 v3, v0, @", "s[2:3]", "s[0:1]", "read-only");
        assert!(Kernel::new(cpu, "s_getpc_b64 s[4:5]; global_store_b8 v0, v0, s[4:5]").error().contains("writable"));
        assert!(Kernel::new(cpu, "s_setpc_b64 s[2:3]").error().contains("not an instruction"));
        assert!(Kernel::new(cpu, "s_trap 2").error().contains("trapped"));
    }
}

#[test]
fn waves_that_cannot_finish_are_stopped() {
    for cpu in Isa::ALL {
        // The second wave waits for a flag that the first sets, before its barrier or after.
        let set = "ds_store_b32 v3, v3";
        let body = |before, after| {
            format!(
                "v_mov_b32 v3, 0; v_readfirstlane_b32 s4, v0; s_cmp_eq_u32 s4, 0; s_cbranch_scc0 spin;
                 {before}; {barrier}; {after}; s_endpgm;
                 spin: ds_load_b32 v2, v3; s_waitcnt 0; v_cmp_ne_u32 {vcc}, 0, v2; s_cbranch_vccnz spin; {barrier}",
                barrier = if cpu.has_temporal_hints() { "s_barrier_signal -1; s_barrier_wait -1" } else { "s_barrier" },
                vcc = if cpu.has_agprs() { "vcc" } else { "vcc_lo" }
            )
        };
        let kernel = |body: String| Kernel { threads: 2 * cpu.wave_size(), ..Kernel::new(cpu, &body) };
        kernel(body(set, "")).run().unwrap();
        assert!(kernel(body("", set)).error().starts_with("deadlock at a barrier: wave 1 spins"));
        assert!(Kernel::new(cpu, "loop: s_add_u32 s4, s4, 1; s_branch loop").error().contains("step limit"));
    }
}

#[test]
fn everything_starts_as_garbage() {
    for cpu in Isa::ALL {
        for body in ["", "v_mov_b32 v2, s20", "ds_load_b32 v2, v1", "s_mov_b32 s4, 0; scratch_load_b32 v2, off, s4"] {
            assert!(Kernel::new(cpu, body).run().unwrap()[..32].iter().all(|word| *word > 0xffff), "{body}");
        }
    }
}

#[test]
fn a_better_schedule_takes_fewer_cycles() {
    for cpu in Isa::ALL {
        let stats = |body: String| {
            let kernel = Kernel::new(cpu, &body);
            code_object::run(&kernel.bytes(), &kernel.launch()).unwrap().1
        };
        let serial = stats(format!("{LOAD_V3}; s_waitcnt 0; {LOAD_V4}; s_waitcnt 0"));
        let overlapped = stats(format!("{LOAD_V3}; {LOAD_V4}; s_waitcnt 0; s_waitcnt 0"));
        assert_eq!(serial.instructions, overlapped.instructions);
        assert!(overlapped.cycles.unwrap() + 300 < serial.cycles.unwrap());
    }
}

#[test]
fn gfx950_needs_its_own_wait_states() {
    let matrix = "v_mfma_f32_32x32x16_f16 a[0:15], v[4:7], v[8:11], a[16:31]";
    let formats = "v_mfma_f32_16x16x128_f8f6f4 v[32:35], v[4:7], v[8:11], 0 cbsz:4 blgp:4";
    let swap = "v_permlane32_swap_b32 v3, v4";
    for (first, states, second) in [
        (matrix, 12, "v_accvgpr_read_b32 v2, a15"),
        (matrix, 10, "v_mfma_f32_16x16x16_f16 a[32:35], v[4:5], v[6:7], a[4:7]"),
        (formats, 8, "v_mov_b32 v2, v32"),
        ("v_mfma_f32_16x16x128_f8f6f4 v[32:35], v[4:11], v[12:15], 0 blgp:4", 12, "v_mov_b32 v2, v32"),
        ("v_mfma_f64_16x16x4_f64 v[8:15], v[4:5], v[6:7], 0", 19, "v_mov_b32 v2, v8"),
        ("v_mov_b32 v4, 1", 2, swap),
        ("v_cmpx_eq_u32 vcc, v0, v0", 4, swap),
    ] {
        let [enough, too_few] = [states, states - 1].map(|count| "s_nop 0;".repeat(count));
        needs(Isa::GFX950, &format!("s_nop 7; {first}; @ {second}"), &enough, &too_few, "missing wait states");
    }
}

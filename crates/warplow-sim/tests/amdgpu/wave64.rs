//! Waves of 64 on RDNA.

use warplow_amdgpu_isa::Isa;
use warplow_sim::target_of;

use crate::checks::always_needs;
use crate::code_object::{DESCRIPTOR, Kernel, SYMBOLS, wide};
use crate::instructions::check_lanes;

#[test]
fn permutes_reach_the_other_half_only_on_rdna4() {
    let [rdna2, rdna3, rdna4] = [Isa::GFX1030, Isa::GFX1100, Isa::GFX1200].map(wide);
    check_lanes(&[rdna2, rdna3], "ds_bpermute_b32 v2, v1, v0 offset:4", |lane| lane & 32 | ((lane + 1) % 32));
    check_lanes(&[rdna2, rdna3], "ds_permute_b32 v2, v1, v0 offset:4", |lane| lane & 32 | ((lane + 31) % 32));
    check_lanes(&[rdna4], "ds_bpermute_b32 v2, v1, v0 offset:4", |lane| (lane + 1) % 64);
    check_lanes(&[rdna2, rdna3, rdna4], "ds_swizzle_b32 v2, v0 offset:swizzle(REVERSE,32)", |lane| lane ^ 31);
    check_lanes(&[rdna2, rdna3, rdna4], "v_permlanex16_b32 v2, v0, 0, 0", |lane| lane & 48 ^ 16);
    check_lanes(&[rdna3, rdna4], "v_permlane64_b32 v2, v0", |lane| lane ^ 32);
    check_lanes(&[Isa::GFX1100], "v_permlane64_b32 v2, v0", |_| 99);
}

#[test]
fn registers_are_declared_in_fours_and_the_file_holds_half_as_many() {
    let kernel = Kernel { vgprs: 12, ..Kernel::new(wide(Isa::GFX1100), "v_mov_b32 v12, 0") };
    assert!(kernel.error().contains("beyond the 12 VGPRs"));
    Kernel { vgprs: 192, threads: 1024, ..kernel.clone() }.run().unwrap();
    assert!(Kernel { vgprs: 196, threads: 1024, ..kernel }.error().contains("more vector registers"));
}

#[test]
fn only_waves_of_32_need_16_initial_sgprs() {
    let mut object = Kernel::new(wide(Isa::GFX1100), "").bytes();
    object[DESCRIPTOR + 52] = 2 << 1;
    warplow_sim::check_paths(&object).unwrap();
}

#[test]
fn an_object_without_kernels_shows_its_waves_by_its_masks() {
    let target = |cpu, body| {
        let mut object = Kernel::new(cpu, body).bytes();
        assert_eq!(target_of(&object).unwrap(), ("gfx1100", cpu));
        // The descriptor's size.
        object[SYMBOLS + 64] = 0;
        target_of(&object).unwrap().1.wave_size()
    };
    assert_eq!(target(wide(Isa::GFX1100), "s_or_b64 exec, exec, s[4:5]"), 64);
    assert_eq!(target(Isa::GFX1100, "s_or_b32 exec_lo, exec_lo, s4; s_mov_b64 s[4:5], 0"), 32);
}

#[test]
fn results_from_both_sides_of_a_write_to_exec_need_a_wait() {
    let (cpu, filler, report) = (wide(Isa::GFX1150), "v_mov_b32 v9, 0;", "both sides of a write to exec");
    let body = |between: &str, before: &str| {
        format!(
            "v_mov_b32 v3, 1; {between} s_or_saveexec_b64 s[4:5], -1; v_mov_b32 v4, 2; {before} v_add_f32 v2, v3, v4"
        )
    };
    always_needs(cpu, &body("", "@"), "s_waitcnt_depctr depctr_va_vdst(0);", "s_nop 7;", report);
    always_needs(cpu, &body("@", ""), &filler.repeat(3), &filler.repeat(2), report);
    always_needs(cpu, &body(&filler.repeat(2), "@"), &filler.repeat(5), &filler.repeat(4), report);
    always_needs(
        cpu,
        &body("", "").replace("s_or_saveexec_b64 s[4:5], -1", "@"),
        "s_mov_b64 s[4:5], -1",
        "s_mov_b64 exec, -1",
        report,
    );
    for cpu in [Isa::GFX1150, wide(Isa::GFX1030), wide(Isa::GFX1200)] {
        Kernel::new(cpu, &body("", "")).run().unwrap();
    }
}

#[test]
fn a_write_to_what_was_a_mask_needs_a_wait() {
    let (cpu, select) = (wide(Isa::GFX1100), "v_cndmask_b32 v2, v0, v1, s[4:5]");
    let carry = "v_add_co_ci_u32 v2, vcc, v0, v1, vcc";
    for (first, write, counter, read) in [
        (select, "s_mov_b32 s5, 0", "sa_sdst", "s_mov_b32 s6, s5"),
        (select, "s_mov_b32 s4, 0", "sa_sdst", "v_mov_b32 v2, s4"),
        (select, "v_cmp_eq_u32 s[4:5], v0, v1", "va_sdst", select),
        (carry, carry, "va_vcc", carry),
        ("v_div_fmas_f32 v2, v0, v0, v0", "s_mov_b64 vcc, 0", "sa_sdst", "s_cbranch_vccz 0"),
    ] {
        let (body, cure) = (format!("{first}; {write}; @; {read}"), format!("s_waitcnt_depctr depctr_{counter}(0)"));
        always_needs(cpu, &body, &cure, "s_waitcnt_depctr depctr_va_vdst(0)", &format!("needs depctr_{counter}(0)"));
    }
    // Only a mask exposes a register, and only to one write.
    always_needs(cpu, "@; s_mov_b32 s4, 0; v_mov_b32 v2, s4", "v_mov_b32 v2, s4", select, "lane mask");
    let earlier = "s_mov_b32 s4, 1; s_waitcnt_depctr depctr_sa_sdst(0)";
    always_needs(cpu, &format!("{select}; @; s_mov_b32 s4, 0; v_mov_b32 v2, s4"), earlier, "", "lane mask");
}

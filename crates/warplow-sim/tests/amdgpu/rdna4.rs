//! What RDNA4 adds: split counters and barriers, IDs in trap registers, a hazard of SGPRs, and instructions.

use warplow_amdgpu_isa::Isa;
use warplow_sim::{Launch, check_paths};

use crate::checks::{always_needs, needs};
use crate::code_object::{DESCRIPTOR, Kernel, run, wide};
use crate::instructions::{NAN, ONE, TWO, check, check_lanes};

const CPU: Isa = Isa::GFX1200;
const LOAD: &str = "global_load_b32 v3, v1, s[2:3]";

#[test]
fn each_kind_of_load_has_its_counter() {
    let (lds, scalar, read) = ("ds_load_b32 v3, v1", "s_load_b32 s4, s[2:3], 0", "v_add_f32 v2, s4, v3");
    for (before, enough, too_little, after) in [
        (LOAD.into(), "loadcnt 0", "dscnt 0", read),
        (format!("{LOAD}; global_load_b32 v4, v1, s[2:3]"), "loadcnt 1", "loadcnt 2", read),
        (format!("{LOAD}; global_inv scope:SCOPE_DEV"), "loadcnt 1", "loadcnt 2", read),
        (format!("{LOAD}; global_store_b32 v1, v0, s[2:3]"), "loadcnt 0", "loadcnt 1", read),
        (format!("{LOAD}; ds_load_b32 v4, v1"), "loadcnt_dscnt 0x3f", "loadcnt_dscnt 0x100", read),
        (format!("{lds}; ds_store_b32 v1, v1"), "storecnt_dscnt 0x3f01", "storecnt_dscnt 2", read),
        (lds.into(), "dscnt 0", "kmcnt 0", read),
        (scalar.into(), "kmcnt 0", "dscnt 0", read),
        (format!("{scalar}; s_load_b32 s5, s[2:3], 0"), "kmcnt 0", "kmcnt 1", read),
        // Loads may write their registers in any order.
        (LOAD.into(), "loadcnt 0", "loadcnt 1", LOAD),
    ] {
        let body = format!("{before}; s_wait_@; {after}");
        always_needs(CPU, &body, enough, too_little, "missing wait: ");
    }
    needs(CPU, &format!("{LOAD}; @; {read}"), "s_wait_idle", "s_wait_samplecnt 0", "needs s_wait_loadcnt 0");
}

fn two_waves(body: &str) -> Kernel {
    Kernel { threads: 64, ..Kernel::new(CPU, body) }
}

#[test]
fn a_store_must_be_waited_for_before_the_signal() {
    let lds = ("ds_store_b32 v1, v0", "ds_load_b32 v2, v3", "s_wait_dscnt 0");
    let global = ("global_store_b32 v1, v0, s[2:3]", "global_load_b32 v2, v3, s[2:3]", "s_wait_storecnt 0");
    for (store, load, wait) in [lds, global] {
        let kernel = |early, late| {
            two_waves(&format!(
                "{store}; {early}; s_barrier_signal -1; {late}; s_barrier_wait -1; v_xor_b32 v3, 128, v1; {load}"
            ))
        };
        assert_eq!(kernel(wait, "").run().unwrap()[..2], [32, 33]);
        assert!(kernel("", wait).error().contains(&format!("needs {wait} before the barrier")));
    }
}

#[test]
fn a_signal_and_its_wait_come_in_turn() {
    let (signal, wait) = ("s_barrier_signal -1;", "s_barrier_wait -1;");
    two_waves(&[signal, "s_sleep 1;", wait, signal, wait].concat()).run().unwrap();
    assert!(two_waves(wait).error().contains("has not signalled"));
    assert!(two_waves(&signal.repeat(2)).error().contains("signals the barrier again"));
    assert!(two_waves(signal).error().contains("ends after it has signalled"));
    // A wave alone needs no barrier.
    Kernel::new(CPU, wait).run().unwrap();

    let first =
        |cure| two_waves(&format!("s_barrier_signal_isfirst -1; {cure} s_cselect_b32 s4, 1, 0; v_mov_b32 v2, s4"));
    assert_eq!(first(wait).run().unwrap()[31..33], [1, 0]);
    check_paths(&first(wait).bytes()).unwrap();
    assert!(first("").error().contains("needs s_wait_kmcnt 0"));
    assert!(check_paths(&first("").bytes()).unwrap_err().to_string().contains("missing wait"));
}

#[test]
fn ids_are_in_trap_registers() {
    let body = "s_bfe_u32 s4, ttmp8, 0x50019; v_lshl_or_b32 v2, s4, 8, ttmp7; v_lshl_or_b32 v2, ttmp9, 4, v2";
    let kernel = two_waves(body);
    // The last block's results stay. Without its bit in the descriptor, z is zero.
    for (enabled, want) in [(3, 0x3_0012), (1, 0x12)] {
        let mut module = kernel.bytes();
        module[DESCRIPTOR + 53] |= enabled;
        let (words, _) = run(&module, &Launch { grid: [2, 3, 4], ..kernel.launch() }).unwrap();
        assert_eq!(words[31..33], [want, want | 0x100]);
    }
    let mut module = kernel.bytes();
    module[DESCRIPTOR + 50] |= 0x80;
    assert!(run(&module, &kernel.launch()).unwrap_err().to_string().contains("IEEE mode"));
}

#[test]
fn a_write_to_what_the_vector_alu_has_read_needs_a_wait() {
    let (expose, select) = ("v_mov_b32 v2, s5", "v_cndmask_b32 v2, v0, v1, vcc_lo");
    for (first, write, counter, read) in [
        (expose, "s_mov_b32 s4, 0", "sa_sdst", "s_mov_b32 s6, s4"),
        (expose, "s_mov_b32 s5, 0", "sa_sdst", expose),
        (expose, "v_readfirstlane_b32 s5, v0", "va_sdst", expose),
        (select, "v_cmp_eq_u32 vcc_lo, v0, v1", "va_vcc", select),
    ] {
        let (body, cure) = (format!("{first}; {write}; @; {read}"), format!("s_wait_alu depctr_{counter}(0)"));
        always_needs(CPU, &body, &cure, "s_wait_alu depctr_va_vdst(0)", &format!("needs depctr_{counter}(0)"));
    }
    let body = |write| format!("{expose}; {write}; @; {expose}");
    always_needs(CPU, &body("s_mov_b32 s5, 0"), "s_load_b32 s8, s[2:3], 0", LOAD, "sa_sdst");
    always_needs(CPU, &body("v_readfirstlane_b32 s5, v0"), "s_mov_b32 s8, s9", "s_mov_b32 s8, 0", "va_sdst");
    always_needs(CPU, &format!("@; s_mov_b32 s5, 0; {expose}"), "v_mov_b32 v2, s6", "v_mov_b32 v2, s4", "sa_sdst");
    // The read of one trip exposes the write of the next.
    let trips = format!("s_mov_b32 s8, 1; top: s_mov_b32 s5, 0; @; {expose}; s_sub_u32 s8, s8, 1; s_cbranch_scc0 top");
    always_needs(CPU, &trips, "s_wait_alu 0xfffe", "", "sa_sdst");
}

#[test]
fn the_static_check_takes_everything_for_exposed_after_a_call() {
    let check = |before, after| {
        let body = format!(
            "v_mov_b32 v2, s6; s_mov_b32 s6, 0; {before}; s_swappc_b64 s[30:31], s[8:9]; s_mov_b32 s4, 0; {after}; s_mov_b32 s5, s4"
        );
        check_paths(&Kernel::new(CPU, &body).bytes()).map_err(|error| error.to_string())
    };
    let cure = "s_wait_alu 0xfffe";
    check(cure, cure).unwrap();
    assert!(check("", cure).unwrap_err().contains("s6 needs"));
    assert!(check(cure, "").unwrap_err().contains("s4 needs"));
}

#[test]
fn each_part_of_a_scalar_address_is_aligned() {
    needs(CPU, "s_mov_b32 s4, @; s_load_b32 s5, s[2:3], s4 offset:@", "4", "2", "misaligned");
    needs(CPU, "s_load_u16 s5, s[2:3], @", "2", "1", "misaligned");
    needs(CPU, "s_add_nc_u64 s[4:5], s[2:3], 8; s_load_b32 s6, s[4:5], @", "4", "-4", "negative");
}

#[test]
#[rustfmt::skip]
fn instructions() {
    const SIGNALLING: u32 = 0x7f80_0001;
    let atomic = |name: &str| &*format!("v_mov_b32 v1, 0; ds_store_b32 v1, v4; ds_{name} v1, v5; s_wait_idle; v_lshlrev_b32 v1, 2, v0; ds_load_b32 v2, v1").leak();
    check(&[CPU, wide(CPU)], &[
        ("s_add_nc_u64 s[4:5], s[4:5], 1; v_mov_b32 v2, s5", [u32::MAX, 7, 0], 8),
        ("s_cmp_eq_u32 0, 0; s_sub_nc_u64 s[4:5], s[4:5], 1; v_mov_b32 v2, src_scc", [5, 0, 0], 1),
        ("s_mul_u64 s[4:5], s[4:5], s[4:5]; v_mov_b32 v2, s5", [0x1_0000, 3, 0], 0x6_0001),
        ("s_load_i8 s4, s[2:3], 0x200; s_wait_kmcnt 0; v_mov_b32 v2, s4", [0; 3], 0xffff_ff80),
        ("s_load_u16 s4, s[2:3], 0x604; s_wait_kmcnt 0; v_mov_b32 v2, s4", [0; 3], 0x181),
        ("s_load_b96 s[4:6], s[2:3], 4084; s_wait_kmcnt 0; v_mov_b32 v2, s6", [0; 3], 1023),
        ("s_maximum_f32 s4, s4, s5; v_mov_b32 v2, s4", [ONE, NAN, 0], NAN),
        ("v_s_rcp_f32 s7, -s4 mul:2; v_mov_b32 v2, s7", [TWO, 0, 0], 0xbf80_0000),
        ("v_s_sqrt_f16 s7, s4; v_mov_b32 v2, s7", [0x1234_4400, 0, 0], 0x4000),
        ("v_minimum_f32 v2, v4, v5", [0, 0x8000_0000, 0], 0x8000_0000),
        ("v_minimum_f32 v2, v4, v5", [ONE, SIGNALLING, 0], 0x7fc0_0001),
        ("v_minimummaximum_f32 v2, v4, v5, v6", [ONE, TWO, 0], ONE),
        ("v_pk_maximum_f16 v2, v4, v5", [0x7e00_3c00, 0x3c00_4000, 0], 0x7e00_4000),
        ("v_max_num_f32 v2, v4, v5", [SIGNALLING, ONE, 0], ONE),
        ("v_max_num_f32 v2, v4, v4", [SIGNALLING, 0, 0], 0x7fc0_0001),
        ("v_add_f32 v2, v4, v5 clamp", [NAN, 0, 0], 0),
        ("v_cvt_f32_fp8 v2, v4 byte_sel:1", [0x7e_3840, 0, 0], ONE),
        ("v_cvt_f32_fp8 v2, v4 byte_sel:2", [0x7e_3840, 0, 0], 0x43e0_0000),
        ("v_cvt_pk_f32_bf8_e64 v[2:3], v4 op_sel:[1,0]", [0x3c40_0000, 0, 0], TWO),
        ("v_cvt_pk_fp8_f32 v2, v4, v5 op_sel:[0,0,1]", [ONE, TWO, 0], 0x4038_dddd),
        // A quarter of the way from 1.875 to 2.
        ("v_cvt_sr_fp8_f32 v2, v4, v5 byte_sel:1", [0x3ff4_0000, 0xbfff_ffff, 0], 0xdddd_3fdd),
        ("v_cvt_sr_fp8_f32 v2, v4, v5 byte_sel:2", [0x3ff4_0000, 0xc000_0000, 0], 0xdd40_dddd),
        ("v_dot4_f32_fp8_bf8 v2, v4, v5, v6", [0x4000_0038, 0x4000_003c, ONE], 0x40c0_0000),
        (atomic("cond_sub_u32"), [70, 100, 0], 70),
        (atomic("sub_clamp_u32"), [70, 100, 0], 0),
        ("v_mov_b32 v3, -4; scratch_store_b32 v3, v4, s5; scratch_load_b32 v2, off, off offset:4", [9, 8, 0], 9),
    ]);
    check_lanes(&[CPU, wide(CPU)], "v_not_b32 v3, v0; v_permlanex16_var_b32 v2, v0, v3", |lane| lane ^ 31);
    let fetch = |name| format!("s_mov_b32 exec_lo, 1; {name} v2, v1, v0 offset:20; s_mov_b32 exec_lo, -1");
    check_lanes(&[CPU], &fetch("ds_bpermute_fi_b32"), |lane| if lane == 0 { 5 } else { 99 });
    check_lanes(&[CPU], &fetch("ds_bpermute_b32"), |lane| if lane == 0 { 0 } else { 99 });
}

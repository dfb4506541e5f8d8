use super::loops::Loops;
use super::timing::{CDNA3, RDNA3, Timing};
use super::{code, downgrade, model};

const MFMA: &str = "v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]";

fn decode(timing: &Timing, text: &str) -> Vec<code::Instruction> {
    code::decode(timing.isa, &timing.isa.assemble(&text.replace("; ", "\n")).unwrap()).unwrap()
}

/// The cycles of a loop around `body`.
fn cycles(timing: &Timing, body: &str) -> f64 {
    let code = decode(timing, &format!("top:; {body}; s_cbranch_scc1 top; s_endpgm"));
    let [trip] = &Loops::new(&code).main_trips()[..] else { panic!("there is one loop") };
    model::steady_state(timing, &code, trip).cycles
}

#[test]
fn a_nop_takes_its_wait_states() {
    assert_eq!(cycles(&CDNA3, "s_nop 2"), 12.0 + 20.0);
    assert_eq!(cycles(&RDNA3, "s_nop 2; s_delay_alu instid0(VALU_DEP_1)"), 3.0 + 13.0);
}

#[test]
fn a_reader_waits_for_its_operand() {
    assert_eq!(cycles(&RDNA3, "v_mov_b32 v0, v1; v_mov_b32 v2, v3"), 2.0 + 13.0);
    assert_eq!(cycles(&RDNA3, "v_mov_b32 v0, v1; v_mov_b32 v2, v0"), 6.0 + 13.0);
    assert_eq!(cycles(&RDNA3, "v_exp_f32 v0, v1; v_mov_b32 v4, v5; v_exp_f32 v2, v3"), 5.0 + 13.0);
}

#[test]
fn work_hides_under_the_matrix_pipe_unless_it_is_packed() {
    assert_eq!(cycles(&CDNA3, &format!("{MFMA}; {MFMA}")), 64.0);
    assert_eq!(cycles(&CDNA3, &format!("{MFMA}; v_mul_f32 v4, v4, v4; v_mul_f32 v5, v5, v5; {MFMA}")), 64.0);
    assert_eq!(cycles(&CDNA3, &format!("{MFMA}; v_pk_mul_f32 v[4:5], v[4:5], v[4:5]; {MFMA}")), 68.0);
    let wmma = "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]";
    assert_eq!(cycles(&RDNA3, &format!("{wmma}; v_mov_b32 v20, v21; {wmma}")), 65.0);
}

#[test]
fn a_wait_lasts_until_the_counter_is_down() {
    let load = "global_load_dword v0, v1, s[0:1]";
    assert_eq!(cycles(&CDNA3, &format!("{load}; s_waitcnt vmcnt(0)")), 504.0 + 4.0 + 20.0);
    // Two loads are in flight, from one trip to the next.
    assert_eq!(cycles(&CDNA3, &format!("{load}; s_waitcnt vmcnt(1)")), 528.0 / 2.0);
    // The quicker load returns after the slower one.
    let both = format!("{load}; scratch_load_dword v2, off, s2; s_waitcnt vmcnt(1)");
    assert_eq!(cycles(&CDNA3, &both), 528.0);
    assert_eq!(cycles(&CDNA3, "ds_read_b128 v[0:3], v4; s_waitcnt lgkmcnt(0)"), 72.0 + 4.0 + 20.0);
}

#[test]
fn rdna4_waits_for_each_counter_apart() {
    let rdna4 = Timing::of("gfx1201").unwrap();
    let loads = "s_load_b32 s4, s[0:1], 0; ds_load_b32 v0, v1; global_load_b32 v2, v1, s[0:1]";
    // The wait ends 40 cycles after the first, 41 after the second or 401 after the third.
    for (wait, ends) in [("kmcnt 0", 40.0), ("dscnt 0", 42.0), ("loadcnt 0", 403.0), ("loadcnt_dscnt 0x3f00", 42.0)] {
        assert_eq!(cycles(rdna4, &format!("{loads}; s_wait_{wait}")), ends + 1.0 + 13.0, "{wait}");
    }
    assert_eq!(cycles(rdna4, "v_cmp_eq_u32 s4, v0, v1; s_wait_alu depctr_va_sdst(0)"), 6.0 + 13.0);
    assert_eq!(cycles(rdna4, "v_cmp_eq_u32 s4, v0, v1; s_wait_alu depctr_sa_sdst(0)"), 2.0 + 13.0);
}

#[test]
fn each_processor_has_its_rate_of_products() {
    for (cpu, product, want) in [
        ("gfx90a", "v_mfma_f32_32x32x8f16 a[0:15], v[0:1], v[2:3], a[0:15]", 64.0),
        ("gfx950", "v_mfma_f32_32x32x64_f8f6f4 a[0:15], v[0:7], v[0:7], a[0:15]", 64.0),
        ("gfx950", "v_mfma_f32_32x32x64_f8f6f4 a[0:15], v[0:3], v[0:3], a[0:15] cbsz:4 blgp:4", 32.0),
        ("gfx1151", "v_wmma_i32_16x16x16_iu8 v[0:7], v[8:11], v[8:11], v[0:7]", 32.0),
        ("gfx1201", "v_wmma_f32_16x16x16_f16 v[0:7], v[8:11], v[8:11], v[0:7]", 16.0),
        ("gfx1201", "v_swmmac_f32_16x16x32_fp8_bf8 v[0:7], v[8:9], v[8:11], v12", 8.0),
    ] {
        let [two, three] = [2, 3].map(|count| cycles(Timing::of(cpu).unwrap(), &vec![product; count].join("; ")));
        assert_eq!(three - two, want, "{product}");
    }
}

#[test]
fn the_main_loop_is_the_innermost_with_matrices() {
    let text = format!(
        "outer:; scratch_load_dword v9, off, s2; s_branch head; latch:; {MFMA}; s_cbranch_scc1 done; head:; s_nop 0; \
         copy:; s_cbranch_scc1 copy; s_branch latch; done:; s_cbranch_scc1 outer; scratch_load_dword v9, off, s2; s_endpgm"
    );
    let code = decode(&CDNA3, &text);
    let loops = Loops::new(&code);
    assert_eq!(loops.main_trips(), [[4, 5, 6, 2, 3]]);
    assert_eq!(loops.scratch_accesses(), 1);
}

#[test]
fn a_long_branch_closes_a_loop() {
    let text = "s_nop 0; s_getpc_b64 s[0:1]; s_add_u32 s0, s0, -8; s_addc_u32 s1, s1, -1; s_setpc_b64 s[0:1]";
    assert_eq!(Loops::new(&decode(&CDNA3, text)).main_trips(), [[0, 1, 2, 3, 4]]);
}

#[test]
fn registers_and_lds_limit_occupancy() {
    assert_eq!([128, 129].map(|registers| CDNA3.occupancy(registers, 0, 256)), [4, 3]);
    assert_eq!(CDNA3.occupancy(8, 32 << 10, 256), 2);
    assert_eq!([240, 256].map(|registers| RDNA3.occupancy(registers, 0, 256)), [6, 5]);
}

#[test]
fn later_spellings_become_those_of_llvm_22() {
    let text = "\"amdgpu11.00-amd-amdhsa\" [ -inf, f0x3F800000, +nan(0x3F) ] \"no-infs\"";
    let expected = "\"amdgcn-amd-amdhsa\" [ 0xFFF0000000000000, 0x3FF0000000000000, 0xR7FFF ] \"no-infs\"";
    assert_eq!(downgrade::for_llvm_22(text), expected);
}

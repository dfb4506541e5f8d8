//! Results worked out from the manuals, mostly for instructions that compiled test programs seldom reach.

use warplow_amdgpu_isa::Isa;

use crate::code_object::Kernel;

const ALL: &[Isa] = &Isa::ALL;

fn before_rdna4() -> Vec<Isa> {
    Isa::ALL.into_iter().filter(|cpu| !cpu.has_temporal_hints()).collect()
}

/// An instruction, the values of v4, v5 and v6 (and of s4, s5 and s6), and v2 afterwards. v2 starts as 0xdddddddd.
type Case = (&'static str, [u32; 3], u32);

pub fn check(cpus: &[Isa], cases: &[Case]) {
    for &cpu in cpus {
        for (text, inputs, want) in cases {
            let set = |(index, value)| format!("s_mov_b32 s{index}, {value}; v_mov_b32 v{index}, {value};");
            let setup: String = (4..).zip(inputs).map(set).collect();
            let got = Kernel::new(cpu, &format!("{setup} v_mov_b32 v2, 0xdddddddd; s_nop 7; {text}")).run();
            let got = got.unwrap_or_else(|error| panic!("{text}: {error}"))[0];
            assert_eq!(got, *want, "{text} on {cpu:?}: got {got:#x}, want {want:#x}");
        }
    }
}

pub const ONE: u32 = 0x3f80_0000;
pub const TWO: u32 = 0x4000_0000;
pub const NAN: u32 = 0x7fc0_0000;

#[test]
#[rustfmt::skip]
fn scalar_operations() {
    check(ALL, &[
        ("s_absdiff_i32 s4, s4, s5; v_mov_b32 v2, s4", [0x8000_0000, 1, 0], 0x7fff_ffff),
        ("s_bfe_i32 s4, s4, s5; v_mov_b32 v2, s4", [0xf00, 0x4_0008, 0], u32::MAX),
        ("s_bfm_b32 s4, s4, s5; v_mov_b32 v2, s4", [3, 4, 0], 0x70),
        ("s_cls_i32 s4, s4; v_mov_b32 v2, s4", [0xffff_3333, 0, 0], 16),
        ("s_wqm_b32 s4, s4; v_mov_b32 v2, s4", [0x102, 0, 0], 0xf0f),
        ("s_quadmask_b32 s4, s4; v_mov_b32 v2, s4", [0x102, 0, 0], 5),
        ("s_bitreplicate_b64_b32 s[4:5], s4; v_mov_b32 v2, s5", [0x5_0000, 0, 0], 0x33),
        ("s_bcnt0_i32_b64 s4, s[4:5]; v_mov_b32 v2, s4", [7, 1, 0], 60),
        ("s_add_i32 s4, s4, s5; v_mov_b32 v2, src_scc", [0x7fff_ffff, 1, 0], 1),
        ("s_add_u32 s4, s4, s5; v_mov_b32 v2, src_scc", [0x7fff_ffff, 1, 0], 0),
        ("s_lshl2_add_u32 s4, s4, s5; v_mov_b32 v2, src_scc", [0x4000_0000, 0, 0], 1),
        ("s_mov_b32 m0, 2; s_nop 0; s_movrels_b32 s7, s4; v_mov_b32 v2, s7", [1, 2, 3], 3),
        ("s_call_b64 s[8:9], f; s_branch end; f: v_mov_b32 v2, 7; s_setpc_b64 s[8:9]; end:", [0; 3], 7),
    ]);
    check(&before_rdna4(), &[
        ("s_cmpk_lt_i32 s4, 0xffff; v_mov_b32 v2, src_scc", [5, 0, 0], 0),
        ("s_cmpk_lt_u32 s4, 0xffff; s_cmovk_i32 s4, 0x8000; v_mov_b32 v2, s4", [5, 0, 0], 0xffff_8000),
    ]);
}

#[test]
#[rustfmt::skip]
fn integer_operations() {
    check(ALL, &[
        ("v_add_nc_u32 v2, v4, v5 clamp", [u32::MAX, 2, 0], u32::MAX),
        ("v_sub_nc_i32 v2, v4, v5 clamp", [0x8000_0000, 2, 0], 0x8000_0000),
        ("v_mad_i32_i24 v2, v4, v5, v6", [0x01ff_ffff, 5, 2], -3i32 as u32),
        ("v_mul_hi_i32_i24 v2, v4, v5", [0x80_0000, 0x40_0000, 0], -0x2000i32 as u32),
        ("v_mad_i32_i16 v2, v4, v5, v6 op_sel:[1,0,0,0]", [0xfffe_0000, 3, 0x1_0000], 0xfffa),
        ("v_qsad_pk_u16_u8 v[2:3], v[4:5], v6, 1", [0x0403_0201, 5, 0x0101_0001], 0xb_0008),
        ("v_mqsad_pk_u16_u8 v[2:3], v[4:5], v6, 1", [0x0403_0201, 5, 0x0101_0001], 0x8_0006),
        ("v_med3_i32 v2, v4, v5, v6", [9, u32::MAX, 4], 4),
        ("v_alignbyte_b32 v2, v4, v5, 5", [0x1122_3344, 0x5566_7788, 0], 0x4455_6677),
        ("v_perm_b32 v2, v4, v5, v6", [0x1122_3344, 0x5566_8788, 0x0c08_0704], 0x00ff_1144),
        ("v_sad_u8 v2, v4, v5, v6", [0x0a00_0103, 0x0000_0301, 100], 114),
        ("v_msad_u8 v2, v4, v5, v6", [0x0a00_0103, 0x0000_0301, 100], 104),
        ("v_lerp_u8 v2, v4, v5, v6", [0xff01, 0xff02, 1], 0xff02),
        ("v_cvt_pk_i16_i32 v2, v4, v5", [0x1_0000, -70_000i32 as u32, 0], 0x8000_7fff),
        ("v_dot4_u32_u8 v2, v4, v5, v6", [0xff02, 0x0203, 1], 517),
        ("v_pk_sub_i16 v2, v4, v5 op_sel:[1,0] op_sel_hi:[0,1] clamp", [0x8000_0005, 0x0001_0001, 0], 0x0004_8000),
        ("v_pk_lshlrev_b16 v2, 1, v4", [0x0101_8001, 0, 0], 0x0101_0002),
        ("v_swap_b32 v2, v4", [5, 0, 0], 5),
    ]);
    check(&[Isa::GFX942], &[
        ("v_add_u16 v2, v4, v5", [0x1_ffff, 2, 0], 1),
        ("v_mad_u16 v2, v4, v5, v6", [2, 3, 4], 0xdddd_000a),
        ("v_add_u32_sdwa v2, sext(v4), v5 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_2", [0xfd_0000, 1, 0], 0xffff_fe00),
        ("v_dot4c_i32_i8 v2, v4, v5", [0xff, 0xdd, 0], 0xdddd_de00),
        ("v_pk_mov_b32 v[2:3], v[4:5], v[6:7] op_sel:[1,0]; v_sub_u32 v2, v2, v3", [1, 20, 3], 17),
        ("s_set_gpr_idx_on 2, gpr_idx(SRC0); v_mov_b32 v2, v4; s_set_gpr_idx_off", [1, 2, 3], 3),
    ]);
    check(&[Isa::GFX1100], &[
        ("v_add_nc_u16 v2.h, v4.h, v5.l", [0x2_0000, 3, 0], 0x0005_dddd),
        ("v_dot4_i32_iu8 v2, v4, v5, v6 neg_lo:[1,0,0]", [0xff, 0xff, 0], -255i32 as u32),
        ("v_swap_b16 v2.h, v4.l", [0x1234, 0, 0], 0x1234_dddd),
        ("v_dual_mov_b32 v5, v4 :: v_dual_add_nc_u32 v2, v5, v6", [1, 20, 3], 23),
    ]);
}

#[test]
#[rustfmt::skip]
fn float_operations() {
    check(ALL, &[
        ("v_sub_f32 v2, -|v4|, v5", [ONE, TWO, 0], 0xc040_0000),
        ("v_add_f32 v2, v4, v5 clamp", [NAN, 0, 0], 0),
        ("v_min_f32 v2, v4, v5", [0, 0x8000_0000, 0], 0x8000_0000),
        ("v_max_f32 v2, v4, v5", [NAN, ONE, 0], ONE),
        ("v_med3_f32 v2, v4, v5, v6", [TWO, NAN, ONE], ONE),
        ("v_fract_f32 v2, v4", [0x8000_0001, 0, 0], ONE - 1),
        ("v_frexp_exp_i32_f32 v2, v4", [1, 0, 0], -148i32 as u32),
        ("v_cvt_u32_f32 v2, v4", [0xbf80_0000, 0, 0], 0),
        ("v_cvt_nearest_i32_f32 v2, v4", [0xbfc0_0000, 0, 0], u32::MAX),
        ("v_cvt_off_f32_i4 v2, v4", [8, 0, 0], 0xbf00_0000),
        ("v_cvt_pk_rtz_f16_f32 v2, v4, v5", [0x7f00_0000, ONE + 0x1fff, 0], 0x3c00_7bff),
        ("v_cvt_pk_norm_i16_f32 v2, v4, v5", [TWO, 0xbf80_0000, 0], 0x8001_7fff),
        ("v_cvt_pk_u8_f32 v2, v4, v5, v6", [0x4400_0000, 1, 0x1111_1111], 0x1111_ff11),
        ("v_mul_dx9_zero_f32 v2, v4, v5", [0, NAN, 0], 0),
        ("v_sin_f32 v2, v4", [0x3e80_0000, 0, 0], ONE),
        ("v_cos_f32 v2, v4", [0x3f00_0000, 0, 0], 0xbf80_0000),
        ("v_exp_f32 v2, v4", [0xc302_0000, 0, 0], 0),
        ("v_cubeid_f32 v2, v4, -v5, v6", [ONE, TWO, ONE], 0x4040_0000),
        ("v_cubesc_f32 v2, -v4, v5, v6", [TWO, 0, ONE], ONE),
        ("v_cubetc_f32 v2, v4, v5, v6", [ONE, ONE, TWO], 0xbf80_0000),
        ("v_cubema_f32 v2, v4, v5, v6", [ONE, TWO, 0], 0x4080_0000),
        ("v_trig_preop_f64 v[2:3], 1.0, 1", [0; 3], 0x9d5f_47d4),
        ("v_pk_fma_f16 v2, v4, v5, 1.0 op_sel_hi:[1,1,0] neg_hi:[1,0,0]", [0x4000_4000, 0x4200_4000, 0], 0xc500_4500),
        ("v_fma_mixhi_f16 v2, v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,0]", [0x4000_0000, TWO, ONE], 0x4500_dddd),
        ("v_dot2_f32_f16 v2, v4, v5, v6", [0x4000_3c00, 0x4200_4000, ONE], 0x4110_0000),
        // On the addend, `neg_hi` takes the absolute value and `neg_lo` then negates.
        ("v_dot2_f32_f16 v2, v4, v5, v6 neg_lo:[0,0,1]", [0, 0, 0xc000_0000], TWO),
        ("v_dot2_f32_f16 v2, v4, v5, v6 neg_lo:[0,0,1] neg_hi:[0,0,1]", [0, 0, 0xc000_0000], 0xc000_0000),
        // The modes: denormals kept and flushed, and rounding upwards.
        ("v_add_f32 v2, v4, v5", [1, 1, 0], 2),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0; v_add_f32 v2, v4, v5", [1, 1, 0], 0),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; v_add_f32 v2, v4, v5", [ONE, 1, 0], ONE + 1),
    ]);
    check(&before_rdna4(), &[
        ("v_max_f32 v2, v4, v5", [0x7f80_0001, ONE, 0], NAN + 1),
        // An output modifier works only with denormals and IEEE mode off.
        ("v_add_f32 v2, v4, v5 mul:2", [ONE, 0, 0], ONE),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 6), 0; v_add_f32 v2, v4, v5 mul:2", [ONE, 0, 0], TWO),
    ]);
    check(&[Isa::GFX942], &[
        ("v_cvt_pk_fp8_f32 v2, v4, v5 op_sel:[0,0,1]", [ONE, 0x4400_0000, 0], 0x8040_dddd),
        ("v_cvt_f32_bf8_sdwa v2, v4 src0_sel:BYTE_1", [0x4400, 0, 0], TWO),
        ("v_pk_mul_f32 v[2:3], v[4:5], v[4:5] op_sel:[1,1]", [ONE, TWO, 0], 0x4080_0000),
    ]);
}

#[test]
#[rustfmt::skip]
fn memory_operations() {
    check(ALL, &[
        ("ds_store_2addr_stride64_b32 v1, v4, v5 offset0:1 offset1:2; ds_load_b32 v2, v1 offset:512", [1, 2, 0], 2),
        ("ds_store_b32 v1, v4; ds_mskor_b32 v1, v5, v6; ds_load_b32 v2, v1", [0xfff, 0xf0, 0x1020], 0x1f2f),
        ("ds_store_b32 v1, v4; ds_dec_u32 v1, v5; ds_load_b32 v2, v1", [0, 9, 0], 9),
        ("ds_store_b32 v1, v4; ds_min_f32 v1, v5; ds_load_b32 v2, v1", [NAN, ONE, 0], ONE),
        ("scratch_store_d16_hi_b8 off, v4, s5; scratch_load_i8 v2, off, s5", [0x80_0000, 0, 0], 0xffff_ff80),
    ]);
    check(&[Isa::GFX942], &[
        ("ds_write_b32 v1, v4; ds_cmpst_b32 v1, v4, v5; ds_read_b32 v2, v1", [1, 2, 0], 2),
        ("global_load_short_d16_hi v2, v1, s[2:3] offset:8", [0; 3], 0x2_0000),
    ]);
    check(&[Isa::GFX1100], &[
        ("ds_store_b32 v1, v4; ds_cmpstore_b32 v1, v5, v4; ds_load_b32 v2, v1", [1, 2, 0], 2),
        ("global_load_d16_hi_b16 v2, v1, s[2:3] offset:8", [0; 3], 0x2_dddd),
    ]);
}

/// Checks v2 in every lane. v2 starts as 99.
#[track_caller]
pub fn check_lanes(cpus: &[Isa], body: &str, want: impl Fn(u32) -> u32) {
    for &cpu in cpus {
        let got = Kernel::new(cpu, &format!("v_mov_b32 v2, 99; s_nop 7; {body}")).run().unwrap();
        assert_eq!(got[..cpu.wave_size() as usize], (0..cpu.wave_size()).map(&want).collect::<Vec<_>>(), "{body}");
    }
}

#[test]
fn a_buffer_checks_the_range_of_each_dword() {
    let resource = "s_mov_b64 s[4:5], s[2:3]; s_movk_i32 s6, 40; s_mov_b32 s7, 0x31027000; s_mov_b32 s8, 0";
    let body =
        format!("{resource}; buffer_load_b64 v[4:5], v1, s[4:7], s8 offen; s_waitcnt 0; v_lshl_or_b32 v2, v5, 8, v4");
    check_lanes(ALL, &body, |lane| (u32::from(lane < 9) * (lane + 1)) << 8 | (u32::from(lane < 10) * lane));
}

#[test]
fn lanes_exchange_values() {
    check_lanes(ALL, "v_mov_b32_dpp v2, v0 quad_perm:[1,0,3,3]", |lane| lane & !3 | [1, 0, 3, 3][lane as usize % 4]);
    check_lanes(ALL, "v_mov_b32_dpp v2, v0 row_shl:3", |lane| if lane % 16 < 13 { lane + 3 } else { 99 });
    check_lanes(ALL, "v_mov_b32_dpp v2, v0 row_shr:1 bound_ctrl:1", |lane| if lane % 16 > 0 { lane - 1 } else { 0 });
    check_lanes(ALL, "v_mov_b32_dpp v2, v0 row_ror:1", |lane| if lane % 16 > 0 { lane - 1 } else { lane + 15 });
    check_lanes(ALL, "v_mov_b32_dpp v2, v0 row_mirror row_mask:0x2 bank_mask:0x1", |lane| {
        if lane / 4 == 4 { 47 - lane } else { 99 }
    });
    check_lanes(
        &[Isa::GFX942],
        "v_mov_b32_dpp v2, v0 row_bcast:31 row_mask:0xc",
        |lane| if lane < 32 { 99 } else { 31 },
    );
    check_lanes(&[Isa::GFX1100], "v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7);
    check_lanes(&[Isa::GFX1100], "s_mov_b32 s4, 0x11111111; v_permlanex16_b32 v2, v0, s4, 0", |lane| {
        (!lane & 16) + u32::from(lane % 16 < 8)
    });
    check_lanes(ALL, "ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4);
    check_lanes(ALL, "ds_swizzle_b32 v2, v0 offset:swizzle(ROTATE,0,1)", |lane| lane & 32 | ((lane + 1) % 32));
    check_lanes(&[Isa::GFX942], "ds_permute_b32 v2, v1, v0 offset:4", |lane| (lane + 63) % 64);
}

/// With A[i][k] = i + 1 and B[k][j] = j in every block, D[i][j] is K * (i + 1) * j, wherever the manual puts it.
#[test]
fn matrix_results_lie_where_the_manual_says() {
    let factors =
        |m: u32, convert| format!("v_and_b32 v6, {}, v0; v_add_nc_u32 v4, 1, v6; v_cvt_{convert}; s_nop 7", m - 1);
    let single = "f32_u32 v4, v4; v_cvt_f32_u32 v6, v6";
    let read = |register| format!("s_nop 15; s_nop 3; v_cvt_u32_f32 v2, {register}");
    let body = format!("{}; v_mfma_f32_32x32x2_f32 v[16:31], v4, v6, 0; {}", factors(32, single), read("v21"));
    check_lanes(&[Isa::GFX942], &body, |lane| 2 * (9 + lane / 32 * 4 + 1) * (lane % 32));
    let body = format!("{}; v_mfma_f32_4x4x1_16b_f32 v[16:19], v4, v6, 1.0; {}", factors(4, single), read("v18"));
    check_lanes(&[Isa::GFX942], &body, |lane| 3 * (lane % 4) + 1);
    let double = "f64_u32 v[4:5], v4; v_cvt_f64_u32 v[6:7], v6";
    let body = format!(
        "{}; v_mfma_f64_16x16x4_f64 v[16:23], v[4:5], v[6:7], 0; s_nop 15; v_cvt_u32_f64 v2, v[18:19]",
        factors(16, double)
    );
    check_lanes(&[Isa::GFX942], &body, |lane| 4 * (4 + lane / 16 + 1) * (lane % 16));

    let bytes = "u32_u16 v6, v6; v_mul_lo_u32 v4, v4, 0x01010101; v_mul_lo_u32 v8, v6, 0x01010101";
    let copies: String =
        (1..4).map(|index| format!("v_mov_b32 v{}, v4; v_mov_b32 v{}, v8;", 4 + index, 8 + index)).collect();
    let body = format!(
        "{}; {copies} v_wmma_i32_16x16x16_iu8 v[16:23], v[4:7], v[8:11], 0; v_mov_b32 v2, v19",
        factors(16, bytes)
    );
    check_lanes(&[Isa::GFX1100], &body, |lane| 16 * (6 + lane / 16 + 1) * (lane % 16));
}

#[test]
#[rustfmt::skip]
fn older_processors() {
    // Fused, the first would be 2^-24.
    check(&[Isa::GFX90A], &[
        ("v_mad_f32 v2, v4, v4, v5", [0x3f80_0800, 0xbf80_1000, 0], 0),
        ("v_mad_legacy_f32 v2, v4, v5, v6", [0, NAN, ONE], ONE),
        ("v_add_f16 v2, v4, v4", [0x3c00, 0, 0], 0x4000),
    ]);
    check(&[Isa::GFX1030], &[
        ("v_mullit_f32 v2, v4, v5, v6", [TWO, TWO, ONE], 0x4080_0000),
        ("v_mullit_f32 v2, v4, v5, v6", [TWO, TWO, 0], 0xff7f_ffff),
        ("v_add_f16 v2, v4, v4", [0x3c00, 0, 0], 0xdddd_4000),
        ("v_add_nc_u32_sdwa v2, v4, sext(v5) dst_sel:BYTE_1 dst_unused:UNUSED_PAD src1_sel:BYTE_1", [5, 0xff00, 0], 0x400),
        ("s_max_i32 s4, s4, s5; v_mov_b32 v2, src_scc", [5, 5, 0], 0),
    ]);
}

/// The random number's top bits are added below the last place, and the sum is truncated.
#[test]
#[rustfmt::skip]
fn stochastic_rounding() {
    check(&[Isa::GFX950], &[
        ("v_cvt_sr_bf16_f32 v2, v4, v5", [0xbf80_8000, 0x7fff_ffff, 0], 0xdddd_bf80),
        ("v_cvt_sr_bf16_f32 v2, v4, v5 op_sel:[0,0,1]", [0xbf80_8000, 0x8000_0000, 0], 0xbf81_dddd),
        ("v_cvt_sr_f16_f32 v2, v4, v5", [0x3300_0000, 0x8000_0000, 0], 0xdddd_0001),
        ("v_cvt_sr_f16_f32 v2, v4, v5", [0x477f_f000, 0x8000_0000, 0], 0xdddd_7c00),
        ("v_cvt_scalef32_sr_bf8_f32 v2, v4, v5, v6 op_sel:[0,0,1,0]", [0x4010_0000, 0x8000_0000, TWO], 0xdddd_3ddd),
        // Both are 1.25. The second item takes the generator's next number, which is small.
        ("v_cvt_scalef32_sr_pk_fp4_f16 v2, v4, v5, v6", [0x3d00_3d00, 0x8000_0000, ONE], 0xdddd_dd23),
    ]);
}

#[test]
#[rustfmt::skip]
fn scalar_floats() {
    check(&[Isa::GFX1150, Isa::GFX1200], &[
        ("s_sub_f32 s4, s4, s5; v_mov_b32 v2, s4", [ONE, TWO, 0], 0xbf80_0000),
        ("s_fmac_f32 s4, s5, s6; v_mov_b32 v2, s4", [ONE, TWO, TWO], 0x40a0_0000),
        ("s_fmamk_f32 s4, s4, 0x40400000, s5; v_mov_b32 v2, s4", [ONE, TWO, 0], 0x40a0_0000),
        ("s_cvt_hi_f32_f16 s4, s4; v_mov_b32 v2, s4", [0x4000_3c00, 0, 0], TWO),
        ("s_cmp_nlt_f32 s4, s5; v_mov_b32 v2, src_scc", [NAN, ONE, 0], 1),
    ]);
}

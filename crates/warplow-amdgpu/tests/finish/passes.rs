//! Waits, hazards and branches.

use crate::{KERNEL, build, run, storing};
use warplow_amdgpu::processor::Format;
use warplow_amdgpu_isa::Isa;

/// The kernel's instructions that only wait, in order.
fn waits(isa: Isa, body: &str) -> String {
    let text = build(isa, Format::Assembly, KERNEL, &[("k", &format!("{body}; s_endpgm"))]).unwrap().0;
    let text = String::from_utf8(text).unwrap();
    let only_waits = |line: &&str| ["s_wait", "s_nop", "v_nop"].iter().any(|start| line.starts_with(start));
    text.lines().map(str::trim).filter(only_waits).collect::<Vec<_>>().join("; ")
}

const A: &str = "global_load_b32 v2, v0, s[0:1]";
const B: &str = "global_load_b32 v3, v0, s[0:1]";
const USE_A: &str = "v_mov_b32 v4, v2";

#[test]
fn rdna4_counts_each_kind_apart() {
    let lds = "ds_load_b32 v5, v0";
    for (body, expected) in [
        (format!("{A}; {B}; {USE_A}"), "s_wait_loadcnt 0x1"),
        (format!("{lds}; ds_load_b32 v6, v0; s_load_b32 s4, s[0:1], 0; v_mov_b32 v4, v5"), "s_wait_dscnt 0x1"),
        (format!("s_load_b32 s4, s[0:1], 0; {lds}; s_mov_b32 s5, s4"), "s_wait_kmcnt 0x0"),
        (format!("{A}; {B}; {lds}; v_add_nc_u32 v4, v2, v5"), "s_wait_loadcnt_dscnt 0x100"),
        // Its loads may write their results in either order.
        (format!("{A}; {A}"), "s_wait_loadcnt 0x0"),
    ] {
        assert_eq!(waits(Isa::GFX1200, &body), expected, "{body}");
    }
}

#[test]
fn a_scalar_register_that_has_lost_its_interlock_is_waited_for() {
    let wide = Isa::GFX1100.in_waves_of(64).unwrap();
    let select = "v_cndmask_b32 v1, v2, v3, s[4:5]";
    for (isa, body, expected) in [
        // The example of the manual, and the same without the first read.
        (Isa::GFX1200, "v_mov_b32 v0, s5; s_mov_b32 s4, 1; s_mov_b32 s2, s4", "s_wait_alu 0xfffe"),
        (Isa::GFX1200, "s_mov_b32 s4, 1; s_mov_b32 s2, s4", ""),
        (Isa::GFX1200, "0:; v_readfirstlane_b32 s4, v0; v_mov_b32 v1, s4; s_cbranch_scc0 0", "s_wait_alu 0xf1ff"),
        (Isa::GFX1200, "v_mov_b32 v1, vcc_lo; v_cmp_eq_u32 vcc_lo, v0, v1; v_mov_b32 v1, vcc_lo", "s_wait_alu 0xfffd"),
        (wide, &format!("{select}; s_mov_b32 s5, 1; s_mov_b32 s2, s5"), "s_waitcnt_depctr 0xfffe"),
        (wide, &format!("{select}; v_cmp_eq_u32 s[4:5], v0, v1; {select}"), "s_waitcnt_depctr 0xf1ff"),
        (wide, "v_mov_b32 v0, s5; s_mov_b32 s5, 1; s_mov_b32 s2, s5", ""),
        (Isa::GFX1100, "v_cndmask_b32 v1, v2, v3, s4; s_mov_b32 s4, 1; s_mov_b32 s2, s4", ""),
    ] {
        assert_eq!(waits(isa, body), expected, "{body}");
    }
}

#[test]
fn results_from_both_sides_of_a_change_of_the_mask_are_waited_for() {
    let wide = Isa::GFX1100.in_waves_of(64).unwrap();
    let body = |change| format!("v_mov_b32 v1, 0; {change}; v_mov_b32 v2, 0; v_add_nc_u32 v3, v1, v2");
    assert_eq!(waits(wide, &body("s_mov_b64 exec, -1")), "s_waitcnt_depctr 0xfff");
    assert_eq!(waits(wide, &body("s_mov_b64 s[4:5], -1")), "");
    assert_eq!(waits(Isa::GFX1100, &body("s_mov_b32 exec_lo, -1")), "");
}

#[test]
fn counts_are_exact() {
    for isa in Isa::ALL.into_iter().filter(|&isa| isa != Isa::GFX1200) {
        for (body, expected) in [
            (format!("{A}; {B}; {USE_A}; {USE_A}; v_mov_b32 v3, 0"), "s_waitcnt vmcnt(1); s_waitcnt vmcnt(0)"),
            (format!("{A}; s_cbranch_execz 0; {B}; 0:; {USE_A}"), "s_waitcnt vmcnt(0)"),
            (format!("0:; {USE_A}; {A}; {B}; s_cbranch_scc0 0"), "s_waitcnt vmcnt(1)"),
            (format!("{A}; {A}"), ""),
            (format!("ds_load_b32 v2, v0; s_load_b32 s4, s[0:1], 0; {USE_A}"), "s_waitcnt lgkmcnt(0)"),
            (format!("flat_load_b32 v2, v[0:1]; {B}; {USE_A}"), "s_waitcnt vmcnt(0) lgkmcnt(0)"),
            (format!("s_waitcnt 0; {A}; s_waitcnt lgkmcnt(0); s_waitcnt vmcnt(0); {USE_A}"), "s_waitcnt vmcnt(0)"),
            (format!("asm {A} | s_waitcnt vmcnt(0); {USE_A}"), "s_waitcnt vmcnt(0)"),
            (
                format!("asm {A} | s_cbranch_scc0 1 | s_waitcnt vmcnt(0); {USE_A}"),
                "s_waitcnt vmcnt(0); s_waitcnt vmcnt(0)",
            ),
        ] {
            assert_eq!(waits(isa, &body), expected, "{body}");
        }
    }
    let store = format!("{A}; v_mov_b32 v9, 0; global_store_b32 v0, v0, s[0:1]; {USE_A}");
    assert_eq!([waits(Isa::GFX942, &store), waits(Isa::GFX1100, &store)], ["s_waitcnt vmcnt(1)", "s_waitcnt vmcnt(0)"]);
    assert_eq!(waits(Isa::GFX942, "global_load_lds_dword v0, s[0:1]; ds_load_b32 v2, v0"), "s_waitcnt vmcnt(0)");
}

#[test]
fn hazards_get_no_more_than_they_need() {
    let lane = "v_readfirstlane_b32 s0, v0";
    for (isa, body, expected) in [
        (Isa::GFX942, format!("{lane}; s_mov_b32 s9, 0; {A}"), "s_nop 3"),
        (Isa::GFX942, format!("{lane}; s_branch 0; 0:; {A}"), "s_nop 4"),
        (Isa::GFX942, format!("0:; {A}; {lane}; s_cbranch_scc0 0"), "s_nop 3"),
        (Isa::GFX942, format!("v_mfma_f32_32x32x2_f32 v[0:15], v20, v21, 0; {USE_A}"), "s_nop 15; s_nop 1"),
        (Isa::GFX942, format!("{A}; global_load_b32 v0, v1, s[0:1]"), "s_nop 0"),
        (Isa::GFX1100, format!("v_rcp_f32 v2, v0; {USE_A}"), "s_waitcnt_depctr 0xfff"),
        (Isa::GFX1100, format!("v_rcp_f32 v2, v0; {B}; {USE_A}"), ""),
    ] {
        assert_eq!(waits(isa, &body), expected, "{body}");
    }
}

const COMMON: &[&str] = &[
    "global_load_b32 V, V, P",
    "global_load_b128 Q, D, off",
    "global_store_b128 V, Q, P",
    "global_atomic_add_u32 V, V, P",
    "scratch_load_b32 V, off, S",
    "flat_load_b32 V, D",
    "flat_store_b32 D, V",
    "ds_load_b64 D, V",
    "ds_store_b32 V, V",
    "ds_bpermute_b32 V, V, V",
    "s_load_b32 S, P, 0",
    "s_load_b64 P, s[8:9], 0",
    "s_mov_b32 S, S",
    "v_add_f32 V, S, V",
    "v_fmac_f32 V, V, V",
    "v_rcp_f32 V, V",
    "v_sqrt_f64 D, D",
    "v_readlane_b32 S, V, S",
    "v_readfirstlane_b32 S, V",
    "v_writelane_b32 V, S, 1",
    "v_mov_b32_dpp V, V row_shr:1 row_mask:0xf bank_mask:0xf",
    "v_div_fmas_f32 V, V, V, V",
    "v_dot2_f32_f16 V, V, V, V",
    "s_cbranch_scc0 L",
    "s_cbranch_execz L",
    "s_cbranch_vccz L",
    "s_waitcnt vmcnt(1)",
    "s_nop 1",
];
const GFX942: &[&str] = &[
    "v_cmp_lt_f32 vcc, V, V",
    "v_cmpx_lt_f32 vcc, V, V",
    "v_addc_co_u32 V, vcc, V, V, vcc",
    "v_mfma_f32_16x16x16_f16 Q, D, D, Q",
    "v_mfma_f32_4x4x1_16b_f32 Q, V, V, Q",
    "v_mfma_f32_32x32x8_bf16 v[0:15], D, D, v[0:15]",
    "v_mfma_f64_16x16x4_f64 v[8:15], D, D, v[0:7]",
    "v_mfma_f64_4x4x4_4b_f64 D, D, D, D",
    "v_mov_b32_sdwa V, V dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE src0_sel:DWORD",
];
const GFX1100: &[&str] = &[
    "v_cmpx_lt_f32 V, V",
    "v_permlanex16_b32 V, V, S, S",
    "v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[8:15], v[0:7]",
    "v_wmma_f32_16x16x16_f16 v[8:15], v[0:7], v[0:7], v[8:15]",
    "v_nop",
];

struct Random(u64);

impl Random {
    fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % limit
    }

    /// Four labels among instructions whose V, D, Q, S, P and L become registers, tuples and labels.
    fn body(&mut self, templates: &[&str]) -> String {
        let mut text = String::new();
        for label in 0..4 {
            for _ in 0..self.below(12) {
                for word in templates[self.below(templates.len())].split(' ') {
                    let number = self.below(16);
                    text += &match word.trim_end_matches(',') {
                        "V" => word.replace('V', &format!("v{number}")),
                        "D" => word.replace('D', &format!("v[{}:{}]", number & !1, number | 1)),
                        "Q" => word.replace('Q', &format!("v[{}:{}]", number & !3, number | 3)),
                        "S" => word.replace('S', &format!("s{}", number % 8)),
                        "P" => word.replace('P', &format!("s[{}:{}]", number & 6, number & 6 | 1)),
                        "L" => (number % 4).to_string(),
                        _ => word.into(),
                    };
                    text.push(' ');
                }
                text.push(';');
            }
            text += &format!("{label}:;");
        }
        text
    }
}

#[test]
fn random_programs_pass_the_static_check() {
    let ir = format!("{KERNEL} define void @f() {{ ret void }}");
    for (isa, own) in [(Isa::GFX942, GFX942), (Isa::GFX1100, GFX1100)] {
        let templates = [COMMON, own, &["call f"]].concat();
        for seed in 0..300 {
            let mut random = Random(seed);
            // The check also judges code that cannot be reached, so a jump stands only just before a label.
            let mut body = |end| {
                let text = random.body(&templates);
                format!("s_cbranch_scc1 2; s_cbranch_scc1 1; {}; {end}", text.replace("1:;", "s_branch 3; 1:;"))
            };
            let (kernel, function) = (body("s_endpgm"), body("s_setpc_b64 s[30:31]"));
            let object = build(isa, Format::Object, &ir, &[("k", &kernel), ("f", &function)]).unwrap().0;
            warplow_sim::check_paths(&object).unwrap_or_else(|error| panic!("{isa:?}, seed {seed}: {error}"));
        }
    }
}

#[test]
fn the_static_check_finds_a_fault_on_a_path_that_is_not_run() {
    for (isa, first, cure) in [
        (Isa::GFX942, A, "s_waitcnt vmcnt(0)"),
        (Isa::GFX1100, A, "s_waitcnt vmcnt(0)"),
        (Isa::GFX942, "v_dot2_f32_f16 v2, v0, v0, v0", "s_nop 1"),
        (Isa::GFX1100, "v_rcp_f32 v2, v0", "s_waitcnt_depctr 0xfff"),
    ] {
        let body = format!("{first}; s_cbranch_execz 0; s_endpgm; 0:; {USE_A}; s_endpgm");
        let mut object = build(isa, Format::Loadable, KERNEL, &[("k", &body)]).unwrap().0;
        assert_eq!(warplow_sim::check_paths(&object).unwrap(), 6);
        let [cure, nothing] = [cure, "s_nop 0"].map(|text| isa.assemble(text).unwrap());
        let at = object.windows(4).position(|word| word == cure).unwrap();
        object[at..at + 4].copy_from_slice(&nothing);
        let error = warplow_sim::check_paths(&object).unwrap_err().to_string();
        assert!(error.contains("v4, v2`: missing wait"), "{error}");
    }
}

#[test]
fn branches_reach_past_128_kib() {
    let far = "v_add_nc_u32 v2, 0x1000, v2;".repeat(17_000);
    let body = storing(&format!(
        "v_mov_b32 v2, 0; s_mov_b32 s4, 0; 0:; s_add_u32 s4, s4, 1; s_cmp_eq_u32 s4, 2; s_cbranch_scc1 1; {far}
         1:; s_cmp_eq_u32 s4, 3; s_cbranch_scc1 2; s_branch 0; 2:"
    ));
    for isa in Isa::ALL {
        assert_eq!(run(&build(isa, Format::Loadable, KERNEL, &[("k", &body)]).unwrap().0), 2 * 17_000 * 0x1000);
    }
}

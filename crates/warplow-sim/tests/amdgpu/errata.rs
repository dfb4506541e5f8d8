//! Each erratum is found in code and met in a launch, and its guard clears it.

use warplow_amdgpu_isa::Isa;
use warplow_sim::{Error, check_paths};

use crate::code_object::{self, DESCRIPTOR, Kernel, wide};

fn names<T>(outcome: Result<T, Error>) -> Vec<&'static str> {
    match outcome {
        Ok(_) => Vec::new(),
        Err(Error::Errata { found, .. }) => found.iter().map(|entry| entry.0).collect(),
        Err(error) => panic!("{error}"),
    }
}

/// An erratum's name, code with `@`, and what makes that wrong and right.
type Case = (&'static str, Isa, String, &'static str, &'static str);

fn reported() -> Vec<Case> {
    let case = |name, cpu, body: &str, wrong, right| (name, cpu, body.to_owned(), wrong, right);
    let load = "global_load_b32 v3, v1, s[2:3];";
    let loads: String = (8..16).map(|index| format!("global_load_b32 v{index}, v1, s[2:3];")).collect();
    let resource = "s_mov_b64 s[4:5], s[2:3]; s_mov_b32 s6, 4096; s_mov_b32 s7, 0x27000; s_mov_b32 s8, 0;";
    let dual = "v_mov_b32 v4, 1; @ v_dual_add_f32 v2, v4, v5 :: v_dual_add_f32 v3, v6, v8";
    vec![
        case("dual-issue-parity", Isa::GFX1100, dual, "", "s_waitcnt_depctr depctr_va_vdst(0);"),
        case(
            "dual-issue-parity",
            Isa::GFX1100,
            "v_mov_b32 v5, 1; v_dual_add_f32 v2, v4, v5 :: v_dual_add_f32 v3, v7, @",
            "v7",
            "v6",
        ),
        case("dual-issue-overwrite", Isa::GFX1200, "v_dual_mov_b32 v2, v3 :: v_dual_add_f32 v3, v4, @", "v2", "v5"),
        case("scalar-overwrite", wide(Isa::GFX1030), "v_cmp_eq_u32 s[4:5], @, v0", "s4", "s5"),
        case("scalar-overwrite", wide(Isa::GFX1100), "v_add_co_ci_u32 v2, s[4:5], @, v0, s[4:5]", "s4", "s6"),
        case("long-clause", Isa::GFX1100, &format!("s_clause @; {}", load.repeat(33)), "32", "31"),
        case("mixed-clause", Isa::GFX1100, &format!("s_clause 2; {load} @; {load}"), "s_waitcnt 0", "s_nop 0"),
        case("fp8-conversion", Isa::GFX942, "v_cvt_f32_fp8 v2, v0 @", "", "src0_sel:BYTE_0"),
        case("fp8-conversion", Isa::GFX942, "v_cvt_f32_bf8@ v2, v0", "_e64", "_sdwa"),
        case("dot-modifiers", Isa::GFX1100, "v_dot2_f32_f16 v2, v0, v0, v0 @", "op_sel:[1,0,0]", ""),
        case("dot-modifiers", Isa::GFX1100, "v_dot4_i32_iu8 v2, v0, v0, v0 neg_lo:@", "[0,0,1]", "[1,1,0]"),
        case("dot-inline-constant", Isa::GFX1100, "v_dot2_f32_bf16 v2, @, v0, 1.0", "1.0", "0"),
        case(
            "scalar-load-replay",
            Isa::GFX942,
            "s_mov_b64 s[4:5], s[2:3]; s_load_@, s[4:5], 4",
            "b64 s[4:5]",
            "b32 s4",
        ),
        case("scalar-load-replay", Isa::GFX942, "s_mov_b32 s4, 0; s_load_b64 @, s[2:3], s4", "s[4:5]", "s[6:7]"),
        case(
            "scalar-load-replay",
            Isa::GFX942,
            &format!("{resource} s_buffer_load_b64 @, s[4:7], 0"),
            "s[6:7]",
            "s[8:9]",
        ),
        case("clause-replay", Isa::GFX942, "s_load_b32 s4, s[0:1], 8; @ s_load_b32 s1, s[2:3], 0", "", "s_nop 0;"),
        case(
            "clause-replay",
            Isa::GFX942,
            &format!("v_mov_b32 v5, 0; global_load_b32 v3, v5, s[2:3]; {loads} @ global_load_b32 v5, v1, s[2:3]"),
            "",
            "s_nop 0;",
        ),
        case(
            "buffer-store-data",
            Isa::GFX942,
            &format!("{resource} buffer_store_b128 v[4:7], off, s[4:7], s8; @ v_mov_b32 v5, 0"),
            "",
            "s_nop 0;",
        ),
        case(
            "shift-amount-in-last-register",
            Isa::GFX942,
            "v_lshlrev_b64 v[2:3], v63, v[4:5]; @",
            "",
            "v_mov_b32 v64, 0",
        ),
        case(
            "negative-scratch-offset",
            Isa::GFX942,
            "s_mov_b32 s4, 8; scratch_load_b32 v2, off, s4 offset:@",
            "-4",
            "4",
        ),
        case("stale-vccz", Isa::GFX942, "s_mov_b32 vcc_lo, 0; @ s_cbranch_vccz 0", "", "s_mov_b64 vcc, vcc;"),
        case("multiply-add-overlap", Isa::GFX1100, "v_mad_i64_i32 v[2:3], null, @, v0, 0", "v2", "v4"),
    ]
}

fn kernel(cpu: Isa, body: &str, filling: &str) -> Kernel {
    let vgprs = if filling.contains("v64") { 72 } else { 64 };
    Kernel { vgprs, ..Kernel::new(cpu, &body.replace('@', filling)) }
}

#[test]
fn the_static_check_finds_each_erratum() {
    let case = |name, cpu, body: &str, wrong, right| (name, cpu, body.to_owned(), wrong, right);
    let unreported = [
        case("dpp-reversed-subtraction", Isa::GFX942, "v_subrev_@ v2, v4, v5 row_shr:1", "u32", "f32"),
        case("dpp-reversed-subtraction", Isa::GFX1100, "v_@_nc_u32 v2, v4, v5 dpp8:[1,0,3,2,5,4,7,6]", "subrev", "sub"),
        case("dpp-reversed-shift", Isa::GFX942, "v_@_b32 v2, v4, v5 row_shr:1", "lshrrev", "and"),
        case("dot-addend", Isa::GFX942, "v_dot2_f32_f16 v2, v0, v0, v0 neg_lo:[0,0,1] @", "neg_hi:[0,0,1]", ""),
        case("dual-issue-parity", Isa::GFX1100, "v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, @", "v6", "v7"),
        case("scalar-load-replay", Isa::GFX942, "s_load_b64 @, s[0:1], 0", "s[0:1]", "s[4:5]"),
        case("ignored-trap", Isa::GFX1100, "s_trap 2; @", "", "s_sendmsg_rtn_b32 s4, sendmsg(MSG_RTN_GET_DOORBELL)"),
    ];
    for (name, cpu, body, wrong, right) in reported().into_iter().chain(unreported) {
        assert_eq!(names(check_paths(&kernel(cpu, &body, wrong).bytes())), [name], "{body}");
        assert_eq!(names(check_paths(&kernel(cpu, &body, right).bytes())), [""; 0], "{body}");
    }
    for (body, report) in [
        ("v_rcp_f32 v3, v0; v_mov_b32 v2, v3", "transcendental"),
        ("v_cmpx_eq_u32 v0, v0; v_permlane16_b32 v2, v0, 0, 0", "after v_cmpx"),
    ] {
        assert!(check_paths(&Kernel::new(Isa::GFX1100, body).bytes()).unwrap_err().to_string().contains(report));
    }
    // One user SGPR fewer.
    let mut object = Kernel::new(Isa::GFX1100, "").bytes();
    object[DESCRIPTOR + 52] -= 2;
    assert_eq!(names(check_paths(&object)), ["few-initial-sgprs"]);
}

#[test]
fn a_launch_reports_each_erratum_that_it_meets() {
    for (name, cpu, body, wrong, right) in reported() {
        assert_eq!(names(kernel(cpu, &body, wrong).run()), [name], "{body}");
        assert_eq!(names(kernel(cpu, &body, right).run()), [""; 0], "{body}");
    }
}

#[test]
fn replay_matters_only_with_xnack() {
    let kernel =
        Kernel::new(Isa::GFX942, "s_mov_b64 s[4:5], s[2:3]; s_load_b32 s6, s[4:5], 0; s_load_b64 s[4:5], s[4:5], 4");
    let mut object = kernel.bytes();
    assert_eq!(names(check_paths(&object)), ["clause-replay", "scalar-load-replay"]);
    // The flags of the header.
    object[49] ^= 3;
    assert_eq!(names(check_paths(&object)), [""; 0]);
    code_object::run(&object, &kernel.launch()).unwrap();
}

#[test]
fn only_the_errata_that_are_named_are_allowed() {
    let body = "v_cvt_f32_fp8 v3, v0; s_mov_b32 s4, 8; scratch_load_b32 v4, off, s4 offset:-4; v_mov_b32 v2, 9";
    let error = || Kernel::new(Isa::GFX942, body).run().unwrap_err();
    assert!(error().to_string().contains("erratum fp8-conversion: only the SDWA form"));
    assert_eq!(names(error().allowing(&["fp8-conversion"])), ["negative-scratch-offset"]);
    let outcome = error().allowing(&["fp8-conversion", "negative-scratch-offset"]).unwrap();
    assert_eq!(outcome.buffers[0].as_ref().unwrap()[0], 9);
    assert!(
        Kernel::new(Isa::GFX942, &format!("{body}; s_trap 2"))
            .run()
            .unwrap_err()
            .allowing(&["fp8-conversion"])
            .is_err()
    );
}

#[test]
fn dpp_permutes_the_second_source_of_reversed_operations() {
    // v0 is the lane and v1 four times that. Lane 2's neighbour is lane 3.
    let in_lane_2 =
        |cpu, name| Kernel::new(cpu, &format!("s_nop 1; v_{name} v2, v0, v1 quad_perm:[1,0,3,2]")).run().unwrap()[2];
    for cpu in Isa::ALL {
        assert_eq!(in_lane_2(cpu, "subrev_nc_u32"), 12 - 2);
        assert_eq!(in_lane_2(cpu, "subrev_f32"), 8 - 3);
    }
    assert_eq!(in_lane_2(Isa::GFX942, "lshlrev_b32"), 12 << 2);
    assert_eq!(in_lane_2(Isa::GFX1100, "lshlrev_b32"), 8 << 3);
}

#[test]
fn a_flat_atomic_in_scratch_is_reported() {
    for cpu in Isa::ALL {
        let kernel = |space, atomic| {
            let address = format!("s_mov_b64 s[4:5], src_{space}_base; v_mov_b32 v6, 0; v_mov_b32 v7, s5");
            Kernel::new(cpu, &format!("{address}; flat_atomic_{atomic}"))
        };
        for atomic in ["add_u32 v[6:7], v0", "cmpswap_b32 v[6:7], v[8:9]", "swap_b64 v[6:7], v[8:9]"] {
            kernel("shared", atomic).run().unwrap();
            assert!(kernel("private", atomic).error().contains("flat atomic on scratch"));
        }
    }
}

#[test]
fn a_block_must_have_the_required_shape() {
    let kernel = Kernel { required_block: Some([8, 8, 1]), threads: 64, ..Kernel::new(Isa::GFX942, "s_endpgm") };
    assert!(kernel.error().contains("requires a block of [8, 8, 1]"));
    code_object::run(&kernel.bytes(), &warplow_sim::Launch { block: [8, 8, 1], ..kernel.launch() }).unwrap();
}

#[test]
fn each_mode_of_the_descriptor_has_its_effect() {
    const SIGNALLING: u32 = 0x7f80_0001;
    let in_lds = |op| format!("v_mov_b32 v3, 0; ds_store_b32 v1, v4; ds_{op}_f32 v1, v5; ds_load_b32 v2, v1");
    // The result for each value of the two bits at some place in COMPUTE_PGM_RSRC1.
    let (denormals, clamp, ieee) = (16, 21, 23);
    for (at, text, [x, y], want) in [
        (denormals, "v_mul_f32 v2, v4, v5", [0x40_0000, 0x4000_0000], &[0, 0x80_0000, 0, 0x80_0000][..]),
        (denormals, "v_mul_f32 v2, v4, v5", [0x80_0000, 0x3f00_0000], &[0, 0, 0x40_0000, 0x40_0000]),
        (denormals, "v_max_f32 v2, v4, v4", [1, 0], &[0, 1, 0, 1]),
        (denormals, &in_lds("add"), [0x40_0000, 0x40_0000], &[0, 0x80_0000, 0, 0x80_0000]),
        (denormals, &in_lds("add"), [0xc0_0000, 0x8080_0000], &[0, 0, 0x40_0000, 0x40_0000]),
        (denormals, &in_lds("max"), [1, 2], &[1, 2, 1, 2]),
        (clamp, "v_add_f32 v2, v4, v5 clamp", [0x7fc0_0000, 0], &[0x7fc0_0000, 0]),
        (ieee, "v_max_f32 v2, v4, v5", [SIGNALLING, 0x3f80_0000], &[0x3f80_0000, 0x7fc0_0001]),
        (ieee, "v_max_f32 v2, v4, v4", [SIGNALLING, 0], &[SIGNALLING, 0x7fc0_0001]),
    ] {
        // RDNA4 has only the first kind of mode, and its LDS flushes what it compares.
        let cpus =
            Isa::ALL.into_iter().filter(|cpu| !cpu.has_temporal_hints() || at == denormals && !text.contains("ds_max"));
        for (cpu, (setting, &want)) in cpus.flat_map(|cpu| (0u8..).zip(want).map(move |it| (cpu, it))) {
            let kernel = Kernel::new(cpu, &format!("v_mov_b32 v4, {x}; v_mov_b32 v5, {y}; {text}"));
            let (mut object, mask) = (kernel.bytes(), if at == denormals { 3 } else { 1 });
            let byte = &mut object[DESCRIPTOR + 48 + at / 8];
            *byte = *byte & !(mask << (at % 8)) | setting << (at % 8);
            let got = code_object::run(&object, &kernel.launch()).unwrap().0[0];
            assert_eq!(got, want, "{text} on {cpu:?} with setting {setting}");
        }
    }
}

//! Scratch on the processors whose kernels must find it themselves.

use warplow_amdgpu_isa::Isa;

use crate::code_object::{Kernel, wide};

fn cpus() -> [Isa; 3] {
    [Isa::GFX90A, Isa::GFX1030, wide(Isa::GFX1030)]
}

/// Two waves, with the private segment buffer in s[0:3], the arguments in s[4:5] and the flat scratch init in s[6:7].
fn kernel(cpu: Isa, body: &str) -> Kernel {
    let text = format!(
        "{body}; s_load_b64 s[4:5], s[4:5], 0; v_lshlrev_b32 v1, 2, v0; s_waitcnt 0; global_store_b32 v1, v2, s[4:5]; s_endpgm"
    );
    Kernel { user_inputs: 0b10_1001, threads: 2 * cpu.wave_size(), ..Kernel::whole(cpu, &text) }
}

const RESOURCE: &str = "s_add_u32 s0, s0, s16; s_addc_u32 s1, s1, 0";

/// With this for the carry into the high word.
fn flat_scratch(cpu: Isa, carry: &str) -> String {
    let moves = match cpu.has_agprs() {
        true => "s_mov_b64 flat_scratch, s[6:7]",
        false => "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6; s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7",
    };
    format!("s_add_u32 s6, s6, s16; {carry}; {moves}")
}

const CARRY: &str = "s_addc_u32 s7, s7, 0";
const SCRATCH_LOAD: &str = "s_mov_b32 s9, 8; scratch_load_b32 v2, off, s9 offset:4";
const FLAT_LOAD: &str =
    "s_mov_b64 s[8:9], src_private_base; v_mov_b32 v4, 12; v_mov_b32 v5, s9; flat_load_b32 v2, v[4:5]";

#[test]
fn the_buffer_and_the_flat_instructions_reach_the_same_bytes() {
    for (cpu, load) in cpus().into_iter().flat_map(|cpu| [(cpu, SCRATCH_LOAD), (cpu, FLAT_LOAD)]) {
        // A scalar offset is not swizzled, so it counts the bytes of all lanes.
        let store = format!("s_mov_b32 s8, {}; buffer_store_b32 v0, off, s[0:3], s8 offset:8", 4 * cpu.wave_size());
        let kernel = kernel(cpu, &format!("{RESOURCE}; {}; {store}; {load}", flat_scratch(cpu, CARRY)));
        let words = kernel.run().unwrap();
        assert_eq!(words[..kernel.threads as usize], (0..kernel.threads).collect::<Vec<_>>(), "{cpu:?}");
    }
}

#[test]
fn flat_scratch_must_be_set_up() {
    for (cpu, load) in cpus().into_iter().flat_map(|cpu| [(cpu, SCRATCH_LOAD), (cpu, FLAT_LOAD)]) {
        for setup in ["", &flat_scratch(cpu, "")] {
            assert!(kernel(cpu, &format!("{setup}; {load}")).error().contains("FLAT_SCRATCH is not set up"));
        }
    }
}

#[test]
fn a_buffer_access_must_stay_in_the_threads_own_scratch() {
    for cpu in cpus() {
        let load = |setup, offset| kernel(cpu, &format!("{setup}; buffer_load_b32 v2, off, s[0:3], {offset}"));
        load(RESOURCE, "0 offset:60").run().unwrap();
        assert!(load(RESOURCE, "0 offset:64").error().contains("of the declared scratch"));
        assert!(load(RESOURCE, "4").error().contains("the thread's own scratch"));
        assert!(load("", "0").error().contains("the thread's own scratch"));
    }
    assert!(kernel(Isa::GFX942, "").error().contains("that this processor sets itself"));
}

//! The loader and the dispatch.

use warplow_amdgpu_isa::Isa;
use warplow_sim::{Arg, Launch};

use crate::code_object::{CODE, DATA, DESCRIPTOR, Kernel, NOTE, SYMBOLS, run};

#[test]
fn hidden_arguments_and_block_ids_are_set() {
    for cpu in Isa::ALL {
        let body = "s_load_b64 s[4:5], s[0:1], 8; s_waitcnt 0; s_pack_ll_b32_b16 s4, s4, s5; v_mov_b32 v2, s4;
                    v_lshl_add_u32 v1, s15, 8, v1";
        let body = &body.replace("s15", if cpu.has_temporal_hints() { "ttmp9" } else { "s15" });
        let kernel = Kernel { threads: 5, ..Kernel::new(cpu, body) };
        let (words, _) = run(&kernel.bytes(), &Launch { grid: [3, 1, 1], ..kernel.launch() }).unwrap();
        assert_eq!(words[132..134], [0x3_0005, 133]);
    }
}

#[test]
fn rdna2_has_a_register_for_each_coordinate() {
    let body = "v_lshl_or_b32 v3, v1, 2, v0; v_lshl_or_b32 v3, v2, 3, v3; v_lshlrev_b32 v1, 2, v3; s_load_b64 s[2:3], s[0:1], 0;
                s_waitcnt 0; global_store_b32 v1, v2, s[2:3]; s_endpgm";
    let kernel = Kernel::whole(Isa::GFX1030, body);
    let mut module = kernel.bytes();
    // All three are asked for.
    module[DESCRIPTOR + 53] |= 2 << 3;
    let (words, _) = run(&module, &Launch { block: [4, 2, 3], ..kernel.launch() }).unwrap();
    assert_eq!(words[..24], (0..24).map(|thread| thread / 8).collect::<Vec<_>>());
}

#[test]
fn relocations_are_applied() {
    let back = CODE + 20 - DATA;
    let body = format!(
        "s_getpc_b64 s[4:5]; s_load_b32 s6, s[4:5], -{back}; s_waitcnt 0; s_sub_u32 s4, s4, s6; v_mov_b32 v2, s4"
    );
    assert_eq!(Kernel::new(Isa::GFX1100, &body).run().unwrap()[0], 20);
}

#[test]
fn preloading_skips_the_prologue_that_loads() {
    let text = "s_trap 2;".repeat(64) + "v_lshlrev_b32 v1, 2, v0; global_store_dword v1, v1, s[2:3]; s_endpgm";
    assert_eq!(Kernel { preloaded: 2, ..Kernel::whole(Isa::GFX942, &text) }.run().unwrap()[..3], [0, 4, 8]);
}

#[test]
fn damage_is_named() {
    let kernel = Kernel::new(Isa::GFX1100, "");
    for (at, value, report) in [
        (16, 1, "not a shared object"),
        (18, 62, "not one for amdgcn"),
        (8, 1, "code object version 3"),
        (48, 0x30, "machine number 0x30"),
        (NOTE + 20, 0xc1, "its metadata"),
        (SYMBOLS + 48, 1, "does not export the descriptor `k.kd`"),
        (SYMBOLS + 96, 4, "relocations of type 4"),
        (DESCRIPTOR, 4, "LDS size is not the metadata's"),
        (DESCRIPTOR + 16, 4, "not aligned to 256"),
        (DESCRIPTOR + 52, 0x85, "at least 16"),
        (DESCRIPTOR + 57, 0, "wave size"),
        (CODE + 3, 0xff, "illegal instruction"),
        (CODE + 3, 0xf8, "does not model export"),
    ] {
        let mut module = kernel.bytes();
        module[at] = value;
        let error = run(&module, &kernel.launch()).unwrap_err().to_string();
        assert!(error.contains(report), "{report}: {error}");
    }
}

#[test]
fn a_launch_must_fit_the_kernel() {
    let kernel = Kernel::new(Isa::GFX942, "");
    for (launch, report) in [
        (Launch { kernel: "j".into(), ..kernel.launch() }, "no kernel `j`; it has: k"),
        (Launch { args: vec![], ..kernel.launch() }, "takes 1 arguments"),
        (Launch { args: vec![Arg::Value(vec![0; 4])], ..kernel.launch() }, "4 bytes"),
        (Launch { block: [257, 1, 1], ..kernel.launch() }, "at most 256 threads"),
        (Launch { shared_bytes: 65_000, ..kernel.launch() }, "66024 bytes of LDS"),
    ] {
        let error = run(&kernel.bytes(), &launch).unwrap_err().to_string();
        assert!(error.contains(report), "{error}");
    }
}

#[test]
fn processors_with_the_same_instructions_differ_in_registers_and_errata() {
    for (elf_flags, has_large_file, needs_16_sgprs) in
        [(0x41, true, true), (0x46, true, false), (0x47, false, true), (0x44, false, false)]
    {
        let kernel = Kernel { elf_flags, threads: 1024, ..Kernel::new(Isa::GFX1100, "v_mov_b32 v2, 0") };
        Kernel { vgprs: 128, ..kernel.clone() }.run().unwrap();
        let error = Kernel { vgprs: 136, ..kernel.clone() }.run().err();
        assert_eq!(error.is_some_and(|error| error.to_string().contains("more vector registers")), !has_large_file);

        let mut object = kernel.bytes();
        // Two user SGPRs.
        object[DESCRIPTOR + 52] = 2 << 1;
        assert_eq!(warplow_sim::check_paths(&object).is_err(), needs_16_sgprs);
    }
}

use super::{CDNA, RDNA, after, assert_text, edited};
use crate::occupancy::Occupancy;
use crate::processor::data_layout;
use crate::schedule::Scheduler;

fn scheduled(text: &str) -> String {
    scheduled_for(RDNA, text)
}

fn scheduled_for(processor: &str, text: &str) -> String {
    let ir = b"define amdgpu_kernel void @k() { ret void }";
    let module = warplow_ir::read(ir, &mut |_, _| Ok(data_layout().unwrap())).unwrap().module;
    let kernel = module.globals.values().find_map(|global| global.as_function()).unwrap();
    after(processor, text, |config, code| {
        Scheduler::default().run(config, &Occupancy::of(config, kernel, 0, false), code);
    })
}

const LOADS: &str = "
block(0)
  %v0 = v_not_b32 1
  %v1 = ds_load_b32 %v0 {load=1}
  %v2 = v_not_b32 %v1 {free}
  %v3 = ds_load_b32 %v0 {imm=4 load=1}
  ds_store_b32 %v2, %v3 {store=1}
  s_endpgm";

#[test]
fn a_load_starts_before_another_is_awaited() {
    let expected = "
        block(0)
          %v0 = v_not_b32 1
          %v1 = ds_load_b32 %v0 {load=1}
          %v3 = ds_load_b32 %v0 {imm=4 load=1}
          %v2 = v_not_b32 %v1 {free}
          ds_store_b32 %v2, %v3 {store=1}
          s_endpgm";
    assert_text(&scheduled(LOADS), expected);
}

#[test]
fn a_load_passes_neither_a_store_nor_a_change_of_lanes() {
    for barrier in ["ds_store_b32 %v2, %v2 {store=1}", "exec_lo = s_mov_b32 1"] {
        let text = edited(LOADS, "%v3 =", &format!("{barrier}\n%v3 ="));
        assert_text(&scheduled(&text), &text);
    }
}

#[test]
fn nothing_comes_between_a_carry_and_its_reader() {
    let text = "
        block(0)
          %s0 = s_load_b32 off, off, s0 {free}
          %s1 = s_add_u32 %s0, 1 {free}
          %s2 = s_addc_u32 2, 3 {free}
          %s3 = s_not_b32 4 {free}
          marker %s1, %s2, %s3
          s_endpgm";
    let expected = "
        block(0)
          %s0 = s_load_b32 off, off, s0 {free}
          %s3 = s_not_b32 4 {free}
          %s1 = s_add_u32 %s0, 1 {free}
          %s2 = s_addc_u32 2, 3 {free}
          marker %s1, %s2, %s3
          s_endpgm";
    assert_text(&scheduled(text), expected);
}

/// Whether the second load of [`LOADS`] starts before the first is awaited, with a line put before it.
fn load_passes(line: &str, edit: (&str, &str)) -> bool {
    let text = scheduled(&edited(LOADS, "%v3 =", &format!("{line}\n%v3 =")).replace(edit.0, edit.1));
    text.find("%v3 = ds_load") < text.find("%v2 = v_not")
}

#[test]
fn a_load_passes_a_store_to_other_bytes() {
    let passes = |store: &str| load_passes(store, ("imm=4 ", "imm=4 alias=1:2 "));
    assert!(passes("ds_store_b32 %v0, %v2 {imm=8 store=1}"));
    assert!(!passes("ds_store_b32 %v0, %v2 {imm=2 store=1}"));
    assert!(passes("ds_store_2addr_b32 %v0, %v2, %v2 {imm=512 store=1}"));
    assert!(!passes("ds_store_2addr_b32 %v0, %v2, %v2 {imm=256 store=1}"));
    assert!(passes("ds_store_b32 %v2, %v2 {store=1 alias=2:0}"));
    assert!(!passes("ds_store_b32 %v2, %v2 {store=1 alias=1:2}"));
}

#[test]
fn a_barrier_lets_the_classes_of_its_mask_pass() {
    for (mask, passes) in [(0x100, true), (0x80, true), (0x2, true), (0x200, false), (0x34, false)] {
        let text = scheduled(&edited(LOADS, "%v3 =", &format!("barrier({mask}) {{free}}\n%v3 =")));
        assert_eq!(text.find("%v3 = ds_load") < text.find("%v2 = v_not"), passes, "{mask:#x}:\n{text}");
    }
}

/// The letters of some instructions, in their order: `L` for a load, `M` for a product and `V` for arithmetic.
fn letters(text: &str) -> String {
    let letter =
        |line: &str| [("ds_load", 'L'), ("v_mfma", 'M'), ("v_not", 'V')].into_iter().find(|it| line.contains(it.0));
    text.lines().filter_map(letter).map(|it| it.1).collect()
}

/// Independent instructions, `count` of each kind, with more lines after them.
fn mixed(count: u32, kinds: &[&str], more: &str) -> String {
    let lines = |line: &str| (0..count).map(|index| line.replace('N', &index.to_string()) + "\n").collect::<String>();
    let body: String = kinds.iter().map(|&kind| lines(kind)).collect();
    format!("{}tuple %v0:2\nblock(0)\n%v0:2 = v_mov_b64 0\n{body}{more}\ns_endpgm", lines("tuple %v1N00:16"))
}

const PRODUCT: &str = "%v1N00:16 = v_mfma_f32_32x32x8_f16 %v0:2, %v0:2, 0 {early free}";
const LOAD: &str = "%v2N = ds_load_b32 %v0 {load=1}";

#[test]
fn groups_make_a_pipeline() {
    let groups = "group(256) {free members=1:0}\ngroup(8) {free members=2:0}\ngroup(256) {free members=3:0}\n\
                  group(8) {free members=2:0}";
    assert_eq!(letters(&scheduled_for(CDNA, &mixed(4, &[PRODUCT, LOAD], groups))), "LMMLLLMM");
    assert_eq!(letters(&scheduled_for(CDNA, &mixed(4, &[PRODUCT, LOAD], ""))), "MLLLLMMM");
}

#[test]
fn arithmetic_runs_under_the_matrix_unit() {
    let kinds = ["%v2N = v_not_b32 N {free}", "%v3N = v_not_b32 N {free}", "%v4N = v_not_b32 N {free}", PRODUCT];
    assert_eq!(letters(&scheduled_for(CDNA, &mixed(3, &kinds, ""))), "MVVVVVVVMVVM");
}

#[test]
fn after_allocation_a_reload_rises_to_the_last_reader_of_its_register() {
    let text = "
        block(0)
          %v0@0 = v_not_b32 0
          %v1@1 = v_not_b32 %v0@0 {free}
          %v2@2 = v_not_b32 %v1@1 {free}
          scratch_store_b32 off, %v2@2 {imm=4 spill}
          %v3@0 = scratch_load_b32 {spill}
          %v4@3 = scratch_load_b32 {imm=4 spill}
          s_endpgm";
    let text = after(RDNA, text, |config, code| Scheduler::default().run_after_allocation(config, code));
    let places = ["%v1@1 =", "%v3@0 =", "%v2@2 =", "scratch_store", "%v4@3 ="].map(|part| text.find(part));
    assert!(places.is_sorted(), "{text}");
}

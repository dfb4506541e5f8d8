//! Each test breaks valid code in one way.

use super::{CDNA, RDNA, config, edited, valid};
use crate::code::Code;
use crate::verify::validate;

const CODE: &str = "
function {labels=2}
vreg %v0 {fixed=0 pinned}
tuple %s1:4
vreg %s5 {mask}
vreg %s6 {mask}
tuple %s5:2
tuple %v9:3
tuple %s13:2
block(0)
  %s1:4 = s_load_b128 off, off, s0
  %v7 = v_add_f32 %s3, %v0
  %v8 = copy 1.0
  %v8 = v_fmac_f32 %v7, %v7 {tied}
  %s13:2 = v_cmp_eq_u32 0, %v8
  %s5:2 = s_and_saveexec_b64 %s13:2
  s_cbranch_execz(1)
block(1) {from=0}
  label(0)
  %v9:3 = global_load_b96 %v0, off, %s1:2
  %v12 = v_cvt_f32_f64 %v9:2
  s_cmp_eq_u32 %s3, %s4
  %s15 = s_cselect_b32 1, 2
block(2) {waits=0 from=1}
  label(1)
  exec_lo = s_mov_b64 %s5:2
  global_store_b32 %v0, %v8, %s1:2
  s_endpgm
";

#[track_caller]
fn assert_fault(old: &str, new: &str, cause: &str) {
    let isa = config(CDNA).isa();
    valid(CDNA, CODE);
    let fault = validate(isa, &Code::parse(isa, &edited(CODE, old, new)).unwrap()).unwrap_err().to_string();
    assert!(fault.contains(cause), "{fault}");
}

macro_rules! faults {
    ($($name:ident: $old:literal => $new:literal, $cause:literal;)*) => {$(
        #[test]
        fn $name() {
            assert_fault($old, $new, $cause);
        }
    )*};
}

faults! {
    class: "s_cmp_eq_u32 %s3" => "s_cmp_eq_u32 %v7", "wrong kind, at `s_cmp_eq_u32 %v7, %s4` in block 1";
    source_width: "f64 %v9:2" => "f64 %v9", "wrong width";
    result_width: "%v9:3 = global" => "%v9:2 = global", "wrong width";
    missing_source: "%s3, %v0" => "%s3", "a source is missing";
    scalar_alignment: "off, %s1:2" => "off, %s2:2", "misaligned";
    vector_alignment: "f64 %v9:2" => "f64 %v10:2", "even register";
    operand_across_tuples: "f64 %v9:2" => "f64 %v7:2", "one tuple";
    missing_tie: " {tied}" => "", "is not tied";
    tie_without_result: "%s3, %s4" => "%s3, %s4 {tied}", "has no destination";
    constant_bus: "%s3, %v0" => "%s3, %s4", "constant bus";
    instruction_of_another_processor: "v_cvt_f32_f64 %v9:2" => "v_permlane64_b32 %v9", "no such instruction";
    wide_copy: "%v12 = v_cvt_f32_f64" => "%v12 = copy", "one word";
    lane_without_register: "%s15 = s_cselect_b32 1, 2" => "%s15 = lane(0)", "no register has the lane";
    read_before_write: "%s3, %v0" => "%s3, %v8", "%v8 is read on a path that does not write it";
    tied_to_nothing: "%v8 = copy 1.0" => "", "%v8 is read on a path";
    written_on_one_path: "%v0, %v8, %s1:2" => "%v0, %v12, %s1:2", "%v12 is read on a path";
    mask_not_set: "%s5:2 = s_and_saveexec_b64" => "exec_lo = s_mov_b64", "%s5 is read on a path";
    condition_not_set: "s_cmp_eq_u32 %s3, %s4" => "", "SCC is read";
    carry_not_set: "v_cvt_f32_f64 %v9:2" => "v_cndmask_b32 0, %v9, vcc_lo", "VCC is read";
    branch_to_nowhere: "label(1)" => "", "the label is nowhere";
    repeated_label: "label(0)" => "label(1)", "repeated";
    no_end: "s_endpgm" => "", "past the last instruction";
    edge_from_no_block: "from=1" => "from=7", "comes from no block";
    edge_without_branch: "s_cbranch_execz" => "s_branch", "from block 0 to block 1 has no branch";
    block_without_edge: " {from=0}" => "", "no edge leads to block 1";
    lanes_never_join: "exec_lo = s_mov_b64 %s5:2" => "", "nothing lets them join";
    lanes_wait_behind_the_wave: "{from=0}" => "{from=0 waits=2}", "has passed";
}

#[test]
fn the_constant_bus_is_the_processors() {
    let text = "block(0)\n%s0 = copy 1\n%s1 = copy 2\n%v2 = v_fma_f32 %s0, %s1, %s0\ns_endpgm";
    let code = valid(RDNA, text);
    assert!(validate(config(CDNA).isa(), &code).unwrap_err().to_string().contains("constant bus"));
}

#[test]
fn the_end_may_follow_a_loop_without_an_exit() {
    let lines = [
        "function {labels=2}",
        "block(0)\ns_cbranch_execz(1)",
        "block(1) {from=0 from=2 depth=1}\nlabel(0)\ns_branch(0)",
        "block(2) {from=1 depth=1}",
        "block(3) {from=0}\nlabel(1)\ns_endpgm",
    ];
    valid(RDNA, &lines.join("\n"));
}

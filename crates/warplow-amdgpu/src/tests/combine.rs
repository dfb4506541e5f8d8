use super::{CDNA, RDNA, after, assert_text, blocks, edited};
use crate::code::{Code, Liveness};
use crate::combine::{fold_dpp, pair_lds, prefer_vcc};
use crate::processor::Config;

const DPP: &str = "
block(0)
  %v0 = v_not_b32 1 {free}
  %v1 = v_mov_b32 %v0 {BOUND_CTRL dpp=273:15:15 free}
  %v2 = v_add_f32 %v0, %v1 {free}
  s_endpgm";

#[test]
fn a_dpp_move_folds_into_its_reader() {
    let expected = "
        block(0)
          %v0 = v_not_b32 1 {free}
          marker {op=v_mov_b32 free}
          %v2 = v_add_f32 %v0, %v0 {BOUND_CTRL dpp=273:15:15 free}
          s_endpgm";
    assert_text(&after(CDNA, DPP, fold_dpp), expected);
}

#[test]
fn a_dpp_move_stays_if_folding_would_change_it() {
    let cases = [
        ("s_endpgm", "ds_store_b32 %v0, %v1\ns_endpgm"),
        ("%v2 =", "exec_lo = s_mov_b64 1\n%v2 ="),
        ("v_add_f32", "v_sub_nc_u32"),
    ];
    for text in cases.map(|(old, new)| edited(DPP, old, new)) {
        assert_text(&after(CDNA, &text, fold_dpp), &text);
    }
}

const LOADS: &str = "
block(0)
  %v0 = v_not_b32 1 {free}
  %v1 = ds_load_b32 %v0 {imm=4 load=1}
  %v2 = ds_load_b32 %v0 {imm=12 load=1}
  s_endpgm";

#[test]
fn lds_loads_meet_at_the_first() {
    let expected = "
        block(0)
          %v0 = v_not_b32 1 {free}
          %v3:2 = ds_load_2addr_b32 %v0 {imm=769 load=1}
          %v1 = copy %v3 {free joined}
          %v2 = copy %v4 {free}
          s_endpgm";
    assert_text(&after(RDNA, LOADS, |_, code| pair_lds(code)), expected);
}

#[test]
fn lds_loads_do_not_meet_across_a_store() {
    let text = edited(LOADS, "%v2 =", "ds_store_b32 %v1, %v1 {store=1}\n%v2 =");
    assert_text(&after(RDNA, &text, |_, code| pair_lds(code)), &text);
}

fn with_vcc(config: &Config, code: &mut Code) {
    let mut liveness = Liveness::of(code);
    prefer_vcc(config.isa(), code, &mut liveness);
    assert!(liveness.is_like(&Liveness::of(code)));
}

const FLAG: &str = "
block(0)
  %v0 = v_not_b32 1 {free}
  %s1 = v_cmp_eq_u32 0, %v0 {free}
  %v2 = v_cndmask_b32 0, %v0, %s1 {free}
  s_endpgm";

#[test]
fn a_short_lived_flag_goes_to_vcc() {
    assert_text(&after(RDNA, FLAG, with_vcc), blocks(&edited(FLAG, "%s1", "vcc_lo")));
}

#[test]
fn a_flag_stays_out_of_vcc_while_a_carry_goes_there() {
    let text = edited(FLAG, "%v2 =", "%v3, vcc_lo = v_add_co_u32 %v0, %v0 {free}\n%v2 =");
    assert_text(&after(RDNA, &text, with_vcc), &text);
}

use super::{CDNA, config};
use crate::code::{Code, Liveness};

#[test]
fn with_no_visits_left_a_value_is_live_through_its_outermost_loops() {
    let text = "
        block(0)
          %v0 = v_not_b32 0
        block(1) {from=0 from=4}
          s_nop
        block(2) {from=1 from=3}
          %v1 = v_not_b32 %v0
        block(3) {from=2}
          %v2 = v_not_b32 %v1
          ds_store_b32 %v2, %v2
        block(4) {from=2}
          s_nop
        block(5) {from=4}
          s_endpgm";
    let code = Code::parse(config(CDNA).isa(), text).unwrap();
    let spans = |liveness: Liveness| -> Vec<Vec<(u32, u32)>> {
        code.vregs.keys().map(|vreg| liveness.ranges(vreg).iter().map(|it| (it.start, it.end)).collect()).collect()
    };
    assert_eq!(spans(Liveness::of(&code)), [[(1, 12)], [(5, 7)], [(7, 9)]]);
    assert_eq!(spans(Liveness::within(&code, 0)), [[(0, 12)], [(2, 12)], [(7, 9)]]);
}

#[test]
fn a_range_follows_its_readers_when_they_change_places() {
    let code = |middle: &str| {
        let text = format!("block(0)\n%v0 = v_not_b32 0\n{middle}\nds_store_b32 %v1, %v2\ns_endpgm");
        Code::parse(config(CDNA).isa(), &text).unwrap()
    };
    let before = code("%v1 = v_not_b32 %v0 {free}\n%v2 = v_bfrev_b32 %v0 {free}");
    let after = code("%v2 = v_bfrev_b32 %v0 {free}\n%v1 = v_not_b32 %v0 {free}");
    let mut liveness = Liveness::of(&before);
    assert!(!liveness.is_like(&Liveness::of(&after)));
    liveness.follow(&after, &[0, 2, 1, 3, 4]);
    assert!(liveness.is_like(&Liveness::of(&after)));
}

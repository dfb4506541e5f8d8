use super::{CDNA, RDNA, after, assert_text, config, valid};
use crate::allocate::{Budget, TooFewRegisters, allocate};
use crate::code::Liveness;
use crate::frame::Frame;
use crate::verify::check_allocation;

const ROOMY: Budget = only(64);

const fn only(vectors: u32) -> Budget {
    Budget { scalars: 102, vectors, total: vectors, leeway: None }
}

#[track_caller]
fn allocated(processor: &str, text: &str, budget: Budget) -> String {
    after(processor, text, |config, code| {
        let before = code.clone();
        allocate(config.isa(), budget, code, Liveness::of(&before), &mut Frame::empty(&before)).unwrap();
        check_allocation(config.isa(), &before, code).unwrap();
    })
}

fn refusal(text: &str, budget: Budget) -> Option<TooFewRegisters> {
    let mut code = valid(RDNA, text);
    let (liveness, mut frame) = (Liveness::of(&code), Frame::empty(&code));
    allocate(config(RDNA).isa(), budget, &mut code, liveness, &mut frame).err()
}

/// So many values are live at once.
fn crowded(count: u32, write: &str, read: &str) -> String {
    let lines = |line: &str| (0..count).map(|index| line.replace('N', &index.to_string()) + "\n").collect::<String>();
    format!("block(0)\n{}{}s_endpgm", lines(write), lines(read))
}

fn crowded_vectors() -> String {
    crowded(12, "%vN = v_not_b32 N", "ds_store_b32 %vN, %vN")
}

#[test]
fn values_are_computed_into_their_aligned_tuple() {
    let text = "
        tuple %v3:2
        block(0)
          %v0 = v_not_b32 0
          %v1 = v_not_b32 1
          %v2 = v_not_b32 2
          %v3 = copy %v2
          %v4 = copy %v1
          ds_store_b64 %v0, %v3:2
          s_endpgm";
    let expected = "
        block(0)
          %v0@2 = v_not_b32 0
          %v1@1 = v_not_b32 1
          %v2@0 = v_not_b32 2
          %v3@0 = copy %v2@0
          %v4@1 = copy %v1@1
          ds_store_b64 %v0@2, %v3:2@0
          s_endpgm";
    assert_text(&allocated(CDNA, text, ROOMY), expected);
}

#[test]
fn a_value_that_crosses_a_call_gets_a_register_that_is_kept() {
    let text = "function {moves_stack}\nblock(0)\n%v0 = v_not_b32 0\ncall\n%v1 = v_not_b32 %v0\ns_endpgm";
    let expected = "block(0)\n%v0@40 = v_not_b32 0\ncall\n%v1@0 = v_not_b32 %v0@40\ns_endpgm";
    assert_text(&allocated(RDNA, text, ROOMY), expected);
}

#[test]
fn scalars_spill_to_lanes() {
    let text = allocated(RDNA, &crowded(110, "%sN = s_getreg_b32 {imm=N}", "s_cmp_eq_u32 %sN, 0"), ROOMY);
    assert!(text.contains("  lane(0) %s") && text.contains(" = lane(0)"), "{text}");
}

#[test]
fn vectors_spill_to_accumulators_or_else_to_scratch() {
    let tight = only(8);
    let text = allocated(CDNA, &crowded_vectors(), Budget { total: 40, ..tight });
    assert!(text.contains("copy %a") && !text.contains("scratch"), "{text}");
    let text = allocated(RDNA, &crowded_vectors(), tight);
    assert!(text.contains("scratch_store_b32") && text.contains("scratch_load_b32"), "{text}");
}

#[test]
fn an_operand_wider_than_the_budget_is_refused() {
    let text = "tuple %v0:4\nblock(0)\n%v0:4 = scratch_load_b128\nscratch_store_b128 off, %v0:4\ns_endpgm";
    assert_eq!(refusal(text, only(3)), Some(TooFewRegisters));
}

fn lines(count: u32, line: &str) -> String {
    (0..count).map(|index| line.replace('N', &index.to_string()) + "\n").collect()
}

/// The text of one block.
fn block(text: &str, index: u32) -> &str {
    let start = &text[text.find(&format!("block({index})")).unwrap()..];
    &start[..start[1..].find("block(").map_or(start.len(), |end| end + 1)]
}

/// Two sets of six values, each updated in a loop of its own.
fn two_loops() -> String {
    let update = |set: u32, label: u32| {
        let updates = lines(6, &format!("%v{set}N = v_not_b32 %v{set}N"));
        format!("label({label})\n{updates}s_cmp_eq_u32 0, 1\ns_cbranch_scc1({label})")
    };
    format!(
        "function {{labels=2}}
        block(0)\n{}
        block(1) {{from=0 from=1 depth=1}}\n{}
        block(2) {{from=1}}\ns_nop\ns_branch(1)
        block(3) {{from=2 from=3 depth=1}}\n{}
        block(4) {{from=3}}\ns_nop\n{}s_endpgm",
        lines(6, "%v1N = v_not_b32 N\n%v2N = v_not_b32 N") + "s_branch(0)",
        update(1, 0),
        update(2, 1),
        lines(6, "ds_store_b32 %v1N, %v2N"),
    )
}

#[test]
fn values_change_places_between_loops_and_not_in_them() {
    let text = allocated(RDNA, &two_loops(), only(8));
    assert!(block(&text, 2).contains("scratch_load") && block(&text, 2).contains("scratch_store"), "{text}");
    assert!(!block(&text, 1).contains("scratch") && !block(&text, 3).contains("scratch"), "{text}");
}

#[test]
fn the_value_whose_next_use_is_furthest_goes() {
    let text = format!("block(0)\n{}{}s_endpgm", lines(5, "%vN = v_not_b32 N"), lines(5, "ds_store_b32 %vN, %vN"));
    let text = allocated(RDNA, &text.replace("%v4 = v_not_b32 4", "%v4 = v_not_b32 %v0"), only(4));
    let moves: Vec<_> = text.lines().enumerate().filter(|(_, line)| line.contains("scratch")).map(|it| it.0).collect();
    // The fourth value is stored as soon as it is made, and only once.
    assert_eq!((moves.len(), moves[0]), (2, 5), "{text}");
}

#[test]
fn a_constant_is_made_again_and_not_stored() {
    let text = allocated(RDNA, &crowded(12, "%vN = copy N", "ds_store_b32 %vN, %vN"), only(4));
    assert!(!text.contains("scratch") && text.matches(" = copy ").count() == 12, "{text}");
}

#[test]
fn a_reload_starts_as_soon_as_a_register_is_free() {
    let text = crowded(5, "%vN = v_not_b32 N", "s_nop\ns_nop\nds_store_b32 %vN, %vN");
    let text = allocated(RDNA, &text, only(4));
    let line = |part: &str| text.lines().position(|line| line.contains(part)).unwrap();
    assert_eq!(line("scratch_load"), line("ds_store") + 1, "{text}");
}

#[test]
fn accumulators_and_loads_take_accumulation_registers_with_no_copy() {
    let tuples = lines(6, "tuple %v1N0:4");
    let made = lines(6, "%v1N0:4 = ds_load_b128 %v0");
    let summed = lines(6, "%v1N0:4 = v_mfma_f32_16x16x16_f16 %v2:2, %v2:2 {tied early}");
    let text = format!(
        "{tuples}tuple %v2:2\nblock(0)\n%v0 = v_not_b32 0\n%v2:2 = ds_load_b64 %v0\n{made}{summed}{}s_endpgm",
        lines(6, "ds_store_b128 %v0, %v1N0:4")
    );
    let text = allocated(CDNA, &text, Budget { total: 48, ..only(16) });
    assert!(text.contains("  %a") && !text.contains("copy") && !text.contains("scratch"), "{text}");
}

#[test]
fn a_value_stays_where_the_callee_does_not_reach() {
    let text =
        "function {moves_stack clobbers=35:3:0}\nblock(0)\n%v0 = v_not_b32 0\ncall\n%v1 = v_not_b32 %v0\ns_endpgm";
    assert!(allocated(RDNA, text, ROOMY).contains("%v0@3 = v_not_b32 0"));
}

//! Where the elements of RDNA's matrices lie, by the tables of the manuals and of AMD's matrix instruction calculator.

use warplow_amdgpu_isa::Isa;
use warplow_sim::float::{E4M3, F16, F32, Round};

use crate::checks::always_needs;
use crate::code_object::{Kernel, wide};
use crate::instructions::check_lanes;

/// The lane, less the row of A or the column of B, and the item, for a depth.
type Place = fn(usize) -> (usize, usize);

/// Sixteen lines of small numbers with no symmetry.
fn element(side: usize, line: usize, depth: usize) -> usize {
    (line * (3 + side) + depth * depth + depth / 5 + line * depth) % 7
}

/// Code that fills registers from `first` on with `items` of so many bits, given by lane and item.
fn fill(first: usize, bits: usize, items: impl Iterator<Item = (usize, usize, u64)>) -> String {
    let mut words = std::collections::BTreeMap::<_, u64>::new();
    for (lane, item, value) in items {
        *words.entry((first + item * bits / 32, lane)).or_default() |= value << (item * bits % 32);
    }
    words
        .iter()
        .map(|((register, lane), word)| format!("s_mov_b32 m0, {word}; v_writelane_b32 v{register}, m0, {lane};"))
        .collect()
}

/// Runs a product of A in v8 and B in v16, into v32. A sparse one keeps two of every four depths of A.
fn check_product(cpu: Isa, text: &str, bits: usize, depth: usize, places: [Place; 2]) {
    let is_sparse = text.starts_with("v_swmmac");
    let kept = |line: usize, at: usize| {
        if is_sparse { at / 2 * 4 + [[0, 1], [1, 3], [0, 2]][(line + at / 2) % 3][at % 2] } else { at }
    };
    let encode = |value: usize| match bits {
        16 => F16.round_int(value as i128, Round::Zero),
        8 if text.contains("fp8") => E4M3.round_int(value as i128, Round::Zero),
        _ => value as u64,
    };
    let cells = |depth: usize| (0..16).flat_map(move |line| (0..depth).map(move |at| (line, at)));
    let stored = depth >> usize::from(is_sparse);
    let at = |side: usize, line, depth| (line + places[side](depth).0, places[side](depth).1);
    let a = cells(stored).map(|(line, k)| (at(0, line, k).0, at(0, line, k).1, encode(element(0, line, k))));
    let b = cells(depth).map(|(line, k)| (at(1, line, k).0, at(1, line, k).1, encode(element(1, line, k))));
    // The indices are the second set of their register, where it has two.
    let set = if text.contains("index_key") { 1 + places[0](stored - 1).1 } else { 0 };
    let indices = cells(stored).map(|(line, k)| (at(0, line, k).0, set + at(0, line, k).1, kept(line, k) as u64 % 4));
    let zeros: String = (32..40).map(|index| format!("v_mov_b32 v{index}, 0;")).collect();
    let setup = [fill(8, bits, a), fill(16, bits, b), fill(24, 2, indices), zeros].concat();

    let lanes = cpu.wave_size() as usize;
    for item in 0..256 / lanes {
        let words = Kernel::new(cpu, &format!("{setup} {text}; v_mov_b32 v2, v{}", 32 + item)).run().unwrap();
        for (lane, &word) in words[..lanes].iter().enumerate() {
            let (row, column) = (lane / 16 % 2 * 8 + lane / 32 * 4 + item, lane % 16);
            let want: usize = (0..stored).map(|k| element(0, row, k) * element(1, column, kept(row, k))).sum();
            let got = if text.contains("_i32_") { word.into() } else { F32.to_f64(word.into()) };
            assert_eq!(got, want as f64, "{text} on {cpu:?}: row {row}, column {column}");
        }
    }
}

#[test]
#[rustfmt::skip]
fn rdna4_products() {
    let halves: Place = |k| (k / 4 % 2 * 16, k / 8 * 4 + k % 4);
    let eights: Place = |k| (k / 8 * 16, k % 8);
    let sixteens: Place = |k| (k / 16 * 16, k % 16);
    let cpu = Isa::GFX1200;
    check_product(cpu, "v_wmma_f32_16x16x16_f16 v[32:39], v[8:11], v[16:19], 0", 16, 16, [halves; 2]);
    check_product(cpu, "v_wmma_f32_16x16x16_fp8_fp8 v[32:39], v[8:9], v[16:17], 0", 8, 16, [eights; 2]);
    check_product(cpu, "v_wmma_i32_16x16x16_iu4 v[32:39], v8, v16, 0", 4, 16, [eights; 2]);
    check_product(cpu, "v_wmma_i32_16x16x32_iu4 v[32:39], v[8:9], v[16:17], 0", 4, 32, [sixteens; 2]);
    check_product(cpu, "v_swmmac_f32_16x16x32_f16 v[32:39], v[8:11], v[16:23], v24 index_key:1", 16, 32, [halves, |k| (k / 8 % 2 * 16, k / 16 * 8 + k % 8)]);
    check_product(cpu, "v_swmmac_i32_16x16x32_iu8 v[32:39], v[8:9], v[16:19], v24", 8, 32, [eights, sixteens]);
    check_product(cpu, "v_swmmac_i32_16x16x64_iu4 v[32:39], v[8:9], v[16:19], v24", 4, 64, [sixteens, |k| (k / 32 * 16, k % 32)]);

    let fours: Place = |k| (k / 4 * 16, k % 4);
    let crossed_fours: Place = |k| (k / 4 % 2 * 32 + k / 8 * 16, k % 4);
    let crossed_eights: Place = |k| (k / 8 % 2 * 32 + k / 16 * 16, k % 8);
    let cpu = wide(cpu);
    check_product(cpu, "v_wmma_f32_16x16x16_f16 v[32:35], v[8:9], v[16:17], 0", 16, 16, [fours; 2]);
    check_product(cpu, "v_wmma_i32_16x16x16_iu8 v[32:35], v8, v16, 0", 8, 16, [crossed_fours; 2]);
    check_product(cpu, "v_wmma_i32_16x16x16_iu4 v[32:35], v8, v16, 0", 4, 16, [eights; 2]);
    check_product(cpu, "v_swmmac_f32_16x16x32_f16 v[32:35], v[8:9], v[16:19], v24 index_key:1", 16, 32, [fours, eights]);
    check_product(cpu, "v_swmmac_i32_16x16x32_iu8 v[32:35], v8, v[16:17], v24", 8, 32, [crossed_fours, crossed_eights]);
    check_product(cpu, "v_swmmac_i32_16x16x32_iu4 v[32:35], v8, v16, v24 index_key:1", 4, 32, [eights, crossed_eights]);
}

/// A factor whose every element is the number of its line.
const HALVES: &str = "v_and_b32 v4, 15, v0; v_cvt_f16_u16 v4, v4; v_pack_b32_f16 v4, v4, v4; v_mov_b32 v5, v4;
                      v_mov_b32 v6, v4; v_mov_b32 v7, v4";

#[test]
fn rdna4_packs_a_result_of_halves() {
    // Both factors are the same, so D[i][j] is 16 i j. Item 3 is row 3, or 11.
    let body = format!("{HALVES}; v_wmma_f16_16x16x16_f16 v[8:11], v[4:7], v[4:7], 0; v_lshrrev_b32 v2, 16, v9");
    let want = |lane: u32| F16.round_int((16 * (3 + lane / 16 * 8) * (lane % 16)).into(), Round::NearestEven) as u32;
    check_lanes(&[Isa::GFX1200], &body, want);
}

#[test]
fn a_sparse_index_must_not_be_a_fresh_result() {
    let product = "v_swmmac_f16_16x16x32_f16";
    let body = format!("{product} v[8:11], v[4:7], v[16:23], v3; @; {product} v[12:15], v[4:7], v[16:23], v9");
    always_needs(Isa::GFX1200, &body, "v_nop", "s_nop 7", "WMMA result");
}

#[test]
fn rdna3_has_every_fourth_row_in_a_lane_of_a_wave_of_64() {
    let factor = "v_and_b32 v4, 15, v0; v_mul_lo_u32 v4, v4, 0x11111111; v_mov_b32 v5, v4";
    let product = "v_wmma_i32_16x16x16_iu4 v[8:11], v[4:5], v[4:5], 0; v_mov_b32 v2, v10";
    let cpu = wide(Isa::GFX1100);
    check_lanes(&[cpu], &format!("{factor}; {product}"), |lane| 16 * (8 + lane / 16) * (lane % 16));
    let spoilt = Kernel::new(cpu, &format!("{factor}; v_writelane_b32 v5, 0, 50; {product}"));
    assert!(spoilt.error().contains("same matrices"));
}

#[test]
fn gfx90a_flushes_small_halves() {
    let body = "v_mov_b32 v4, 1; v_mov_b32 v5, 0; v_mov_b32 v6, 0x3c00; v_mov_b32 v7, 0; s_nop 1;
                v_mfma_f32_4x4x4_16b_f16 v[8:11], v[4:5], v[6:7], 0; s_nop 7; v_mov_b32 v2, v8";
    check_lanes(&[Isa::GFX90A], body, |_| 0);
    check_lanes(&[Isa::GFX942], body, |_| 0x3380_0000);
    // Its older products take two bfloats a lane.
    let body =
        "v_mov_b32 v4, 0x40003f80; s_nop 1; v_mfma_f32_16x16x8bf16 v[8:11], v4, v4, 0; s_nop 15; v_cvt_u32_f32 v2, v9";
    check_lanes(&[Isa::GFX90A], body, |_| 20);
}

#[test]
fn transposed_loads_give_each_lane_a_column() {
    // Lane N reads words 4N to 4N + 3, of which the low halves are its even items.
    let load = |registers| {
        format!("v_lshlrev_b32 v3, 4, v0; global_load_tr_b128 {registers}, v3, s[2:3]; s_wait_idle; v_mov_b32 v2, v9")
    };
    let pair = |row: u32, lane: u32| {
        if lane.is_multiple_of(2) { (4 * (lane & 24 | row) + lane % 8 / 2) * 0x1_0001 + 0x4_0000 } else { 0 }
    };
    check_lanes(&[Isa::GFX1200], &load("v[8:11]"), |lane| pair(2, lane));
    check_lanes(&[wide(Isa::GFX1200)], &load("v[8:9]"), |lane| pair(2 + lane / 32 * 4, lane));

    // Every lane has its number in item 1, and zero in the others.
    let body =
        "v_mul_u32_u24 v3, 12, v0; v_lshlrev_b32 v4, 6, v0; v_mov_b32 v5, 0; v_mov_b32 v6, 0; ds_write_b96 v3, v[4:6];
                ds_read_b96_tr_b6 v[8:10], v3; s_waitcnt 0; v_lshrrev_b32 v2, 26, v10";
    check_lanes(&[Isa::GFX950], body, |lane| if lane % 16 == 1 { lane | 15 } else { 0 });
}

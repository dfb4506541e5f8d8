//! Whole-wave mode: scans and reductions among some lanes, while the others wait with values of their own.

use crate::{Kernel, compile, repeat, scramble};
use warplow::{FileType, OptLevel};

/// `%{name}`: the sum of `value` over the active lanes of each 16, up to the lane's own.
fn scan(name: &str, value: &str) -> String {
    let steps = repeat(4, |step| {
        format!(
            "%{name}.moved{step} = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %{name}.{step}, i32 {}, i32 15, i32 15, i1 {})
            %{name}.{} = add i32 %{name}.{step}, %{name}.moved{step}",
            0x110 + (1 << step),
            step % 2 == 0,
            step + 1
        )
    });
    format!(
        "%{name}.0 = call i32 @llvm.amdgcn.set.inactive.i32(i32 {value}, i32 0)\n{steps}
        %{name} = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %{name}.4)"
    )
}

fn scanned(t: u32, is_active: impl Fn(u32) -> bool, value: impl Fn(u32) -> u32) -> u32 {
    (t & !15..=t).filter(|&lane| is_active(lane)).map(value).fold(0, u32::wrapping_add)
}

fn takes_branch(t: u32) -> bool {
    t % 3 != 1
}

/// Two threads in three run `inside`, which gives `%got`. `words` others are live across it, and in the waiting lanes
/// as many again that are dead inside.
fn in_some_lanes(inside: &str, words: u32) -> String {
    let loads = repeat(2 * words, |index| {
        format!(
            "%at{index} = getelementptr i32, ptr addrspace(1) %own, i32 {index}
            %x{index} = load volatile i32, ptr addrspace(1) %at{index}"
        )
    });
    let phis = repeat(words, |index| format!("%y{index} = phi i32 [%t, %then], [%x{}, %entry]", words + index));
    let sums = repeat(words, |index| {
        format!("%both{index} = xor i32 %x{index}, %y{index}\n%sum{} = add i32 %sum{index}, %both{index}", index + 1)
    });
    format!(
        "%own = getelementptr i32, ptr addrspace(1) %in, i32 %t\n{loads}
        %third = urem i32 %t, 3\n%takes = icmp ne i32 %third, 1\nbr i1 %takes, label %then, label %join
        then:\n{inside}\nbr label %join
        join:\n%sum0 = phi i32 [%got, %then], [7, %entry]\n{phis}{sums}%r = add i32 %sum{words}, 0"
    )
}

fn with_others(t: u32, words: u32, got: u32) -> u32 {
    let other = |index| scramble(t + index) ^ if takes_branch(t) { t } else { scramble(t + words + index) };
    (0..words).map(other).fold(if takes_branch(t) { got } else { 7 }, u32::wrapping_add)
}

#[test]
fn a_scan_passes_through_waiting_lanes_and_leaves_their_values() {
    for (words, attributes) in [(1, ""), (20, ""), (40, r#""amdgpu-num-vgpr"="24""#), (150, "")] {
        let body = in_some_lanes(&scan("got", "%x0"), words);
        Kernel { attributes, ..Kernel::new(&body, "") }
            .check(|t, _| with_others(t, words, scanned(t, takes_branch, scramble)));
    }
}

#[test]
fn a_function_keeps_its_callers_inactive_lanes_and_a_call_keeps_whole_values() {
    let scanner = format!("define i32 @scanner(i32 %x) noinline {{\n{}\nret i32 %sum }}", scan("sum", "%x"));
    let body = in_some_lanes("%got = call i32 @scanner(i32 %x0)", 20);
    Kernel::new(&body, &scanner).check(|t, _| with_others(t, 20, scanned(t, takes_branch, scramble)));

    let around_call = scan("all", "%x0").replace("%all.moved2 =", "%inner = call i32 @scanner(i32 %t)\n%all.moved2 =");
    let body = in_some_lanes(&format!("{around_call}\n%got = xor i32 %all, %inner"), 20);
    Kernel::new(&body, &scanner)
        .check(|t, _| with_others(t, 20, scanned(t, takes_branch, scramble) ^ scanned(t, takes_branch, |lane| lane)));
}

#[test]
fn lanes_that_leave_a_loop_keep_what_their_last_round_gave() {
    let body = format!(
        "%rounds = and i32 %t, 3\nbr label %loop
        loop:\n%round = phi i32 [0, %entry], [%next, %loop]\n{}\n%next = add i32 %round, 1
        %again = icmp ult i32 %round, %rounds\nbr i1 %again, label %loop, label %done
        done:\n%r = add i32 %sum, 0",
        scan("sum", "%t")
    );
    Kernel::new(&body, "").check(|t, _| scanned(t, |lane| lane & 3 >= t & 3, |lane| lane));
}

#[test]
fn what_a_result_is_computed_from_runs_in_all_lanes() {
    // The neighbour may be waiting, and the product is also read in the usual way.
    let neighbour = "%product = mul i32 %t, %five\n%where = getelementptr i32, ptr addrspace(1) %in, i32 %product
        %word = load i32, ptr addrspace(1) %where\n%moved = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %word, i32 177, i32 15, i32 15, i1 true)
        %kept = call i32 @llvm.amdgcn.wwm.i32(i32 %moved)\n%got = add i32 %kept, %product";
    Kernel::new(&in_some_lanes(neighbour, 3), "")
        .check(|t, _| with_others(t, 3, scramble(5 * (t ^ 1)).wrapping_add(5 * t)));

    let wide = "%long = zext i32 %t to i64\n%filled = call i64 @llvm.amdgcn.set.inactive.i64(i64 %long, i64 4294967295)
        %more = add i64 %filled, 1\n%lane = call i64 @llvm.amdgcn.readlane.i64(i64 %more, i32 4)
        %kept = call i64 @llvm.amdgcn.strict.wwm.i64(i64 %lane)\n%high = lshr i64 %kept, 32\n%mixed = or i64 %high, %kept
        %got = trunc i64 %mixed to i32";
    Kernel::new(&in_some_lanes(wide, 3), "").check(|t, wave| {
        let lane = t / wave * wave + 4;
        with_others(t, 3, if takes_branch(lane) { lane + 1 } else { 1 })
    });
}

#[test]
fn a_value_filled_in_one_block_is_read_in_a_narrower_one() {
    let inside = scan("got", "%t");
    let (fill, rest) = inside.split_once('\n').unwrap();
    let body = in_some_lanes(rest, 5).replace("%third =", &format!("{fill}\n%third ="));
    Kernel::new(&body, "").check(|t, _| with_others(t, 5, scanned(t, |_| true, |lane| lane)));
}

#[test]
fn a_phi_of_filled_values_is_refused() {
    let body = "%filled = call i32 @llvm.amdgcn.set.inactive.i32(i32 %t, i32 0)\nbr label %loop
        loop:\n%x = phi i32 [%filled, %entry], [%y, %loop]\n%round = phi i32 [0, %entry], [%next, %loop]
        %y = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %x, i32 273, i32 15, i32 15, i1 true)\n%next = add i32 %round, 1
        %again = icmp ult i32 %next, %five\nbr i1 %again, label %loop, label %done
        done:\n%r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %y)";
    let error = compile(&Kernel::new(body, "").source(), "gfx942", OptLevel::O2, FileType::Object).unwrap_err();
    assert!(error.to_string().contains("whole-wave mode cannot pass through a phi"), "{error}");
}

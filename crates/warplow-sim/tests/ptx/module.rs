//! Variables, scopes, calls and the driver's functions.

use warplow_sim::Options;

use crate::{check, launch, module, run};

#[test]
fn initialisers_hold_numbers_and_addresses() {
    let outside = ".const .u16 grid[][3] = {{1, 2}, {4, 5, 6}};
        .global .f32 half = 0.5;
        .global .u64 ring[2] = {generic(ring)+8, generic(grid)+6};
        .global .align 4 .u8 packed[] = {0xFF(grid), 0xFF00(grid), 0xFF0000(grid), 0xFF000000(grid)};";
    let body = "ld.global.u64 %d0, [ring]; ld.u64 %d0, [%d0]; ld.u16 %r0, [%d0]; ld.const.u16 %r1, [grid+4];
        ld.global.u32 %r2, [packed]; ld.const.u16 %r2, [%r2+2]; ld.f32 %r3, [half];
        st.v4.b32 [%out], {%r0, %r1, %r2, %r3};";
    assert_eq!(run(outside, body, 1)[..4], [4, 0, 2, 0x3f00_0000]);
}

#[test]
fn scopes_hide_registers_and_labels() {
    let body = "mov.u32 %r0, 1; { .reg .b32 %r0; mov.u32 %r0, 2; bra skip; trap; skip: } { bra skip; trap; skip: }
        .loc 1 2 3, function_name $L__info+4, inlined_at 1 5 6\n";
    check(".file 1 \"a;b.cu\"\n.section .debug_str { $L__info: .b8 1, 2 }", body, 1, |_| 1);
}

#[test]
fn recursion_and_indirect_calls_may_diverge() {
    let outside = ".func (.param .b32 sum) total(.param .b32 n) {
            .reg .b32 %a, %b; .reg .pred %done; .local .b32 kept;
            ld.param.b32 %a, [n]; st.local.b32 [kept], %a; mov.b32 %b, 0; setp.eq.u32 %done, %a, 0; @%done bra end;
            { .param .b32 less, rest; sub.u32 %a, %a, 1; st.param.b32 [less], %a;
              call (rest), total, (less); ld.param.b32 %b, [rest]; }
            end: ld.local.b32 %a, [kept]; add.u32 %a, %a, %b; st.param.b32 [sum], %a; ret;
        }
        .func (.reg .b32 y) twice(.reg .b32 x) { add.u32 y, x, x; ret; }
        .func (.reg .b32 y) double(.reg .b32 x);
        .alias double, twice;
        .global .u64 table[2] = {total, double};";
    let body = "and.b32 %r1, %t, 1; mov.u64 %d0, table; mad.wide.u32 %d0, %r1, 8, %d0; ld.global.u64 %d0, [%d0];
        shape: .callprototype (.param .b32 _) _ (.param .b32 _); call (%r0), %d0, (%t), shape;";
    check(outside, body, 32, |t| if t % 2 == 0 { t * (t + 1) / 2 } else { 2 * t });
}

#[test]
fn a_branch_table_takes_each_thread_to_its_target() {
    let body = "mov.u32 %r0, 0; targets: .branchtargets two, none, one; brx.idx %t, targets;
        two: add.u32 %r0, %r0, 1; one: add.u32 %r0, %r0, 1; none:";
    check("", body, 3, |t| [2, 0, 1][t as usize]);
}

#[test]
fn vprintf_formats_as_c_does() {
    let format: String = "%d|%05u|%#llx|%-4c|%.2f|%e|%g|%.3s|%%\n\0".bytes().map(|byte| format!("{byte},")).collect();
    let outside = format!(
        ".extern .func (.param .b32 n) vprintf(.param .b64 f, .param .b64 v);
        .global .b8 format[] = {{{format}0}};
        .global .u64 values[] = {{0x2affffffff, 255, 65, 0d4004000000000000, 0d40C81C8000000000, 0d3EE4F8B588E368F1, generic(format)}};"
    );
    let text =
        module(&outside, "cvta.global.u64 %d0, format; cvta.global.u64 %d1, values; call (%r0), vprintf, (%d0, %d1);");
    let mut printed = String::new();
    let options = Options { print: Some(&mut |text| printed += text), ..Options::default() };
    warplow_sim::run(text.as_bytes(), &launch(1, 1), options).unwrap();
    assert_eq!(printed, "-1|00042|0xff|A   |2.50|1.234500e+04|1e-05|%d||%\n");
}

#[test]
fn stats_count_warps_and_threads() {
    let text = module("", "setp.lt.u32 %p0, %t, 4; @%p0 st.b32 [%out], 1; ret;");
    let stats = warplow_sim::run(text.as_bytes(), &launch(2, 40), Options::default()).unwrap().stats;
    assert_eq!((stats.instructions, stats.thread_instructions), (2 * 2 * 6, 2 * (40 * 5 + 4)));
}

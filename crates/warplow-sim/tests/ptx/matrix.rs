//! Matrix instructions, against products taken from matrices in memory.

use crate::run;

/// Fills shared memory with halves: `A`, 16 by 16, and then `B`, by columns. Element `i` of the whole is `i % 7`.
const FILL: &str = ".shared .align 32 .b16 tile[512];
    mov.u32 %r1, %t; mov.u32 %r20, tile;
    fill: rem.u32 %r2, %r1, 7; cvt.rn.f16.u32 %h0, %r2; mad.lo.u32 %r2, %r1, 2, %r20; st.shared.b16 [%r2], %h0;
    add.u32 %r1, %r1, 32; setp.lt.u32 %p0, %r1, 512; @%p0 bra fill; bar.sync 0;";

fn product(row: usize, column: usize) -> u32 {
    ((0..16).map(|k| (16 * row + k) % 7 * ((256 + 16 * column + k) % 7)).sum::<usize>() as f32).to_bits()
}

#[test]
fn ldmatrix_feeds_mma() {
    let body = "and.b32 %r1, %t, 15; and.b32 %r2, %t, 16; mad.lo.u32 %r1, %r1, 32, %r2; add.u32 %r1, %r1, %r20;
        ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r4, %r5, %r6, %r7}, [%r1];
        and.b32 %r1, %t, 7; and.b32 %r2, %t, 8; mad.lo.u32 %r1, %r1, 32, %r20; mad.lo.u32 %r1, %r2, 2, %r1;
        ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r8, %r9}, [%r1+512];
        mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
            {%r10, %r11, %r12, %r13}, {%r4, %r5, %r6, %r7}, {%r8, %r9}, {0.0, 0.0, 0.0, 0.0};
        mad.wide.u32 %d0, %t, 8, %base; st.v2.b32 [%d0], {%r10, %r11}; st.v2.b32 [%d0+256], {%r12, %r13};";
    let want: Vec<_> = (0..128).map(|index| product(index / 8, index % 8)).collect();
    assert_eq!(run("", &format!("{FILL} {body}"), 32)[..128], want);
}

#[test]
fn wmma_loads_multiplies_and_stores() {
    let [a, b, c] =
        ["a", "b", "c"].map(|name| (0..8).map(|index| format!("{name}{index}")).collect::<Vec<_>>().join(", "));
    let body = format!(
        "{FILL} .reg .b32 a<8>, b<8>, c<8>;
        wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {{{a}}}, [tile];
        wmma.load.b.sync.aligned.col.m16n16k16.shared.f16 {{{b}}}, [tile+512], 16;
        wmma.load.c.sync.aligned.row.m16n16k16.global.f32 {{{c}}}, [%base];
        wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {{{c}}}, {{{a}}}, {{{b}}}, {{{c}}};
        wmma.store.d.sync.aligned.col.m16n16k16.f32 [%base], {{{c}}};"
    );
    let want: Vec<_> = (0..256).map(|index| product(index % 16, index / 16)).collect();
    assert_eq!(run("", &body, 32)[..256], want);
}

#[test]
fn transposing_by_stmatrix_and_by_movmatrix_agree() {
    // Element (row, column) is 8 * row + column.
    let body = ".shared .align 16 .b8 tile[128]; mad.lo.u32 %r0, %t, 0x20002, 0x10000;
        mov.u32 %r1, tile; mad.lo.u32 %r2, %t, 16, %r1; stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%r2], {%r0};
        mad.lo.u32 %r2, %t, 4, %r1; ld.shared.b32 %r3, [%r2]; st.b32 [%out], %r3;
        movmatrix.sync.aligned.m8n8.trans.b16 %r3, %r0; st.b32 [%out+128], %r3;";
    let want: Vec<_> = (0..64).map(|t| t % 32 / 4 + t % 4 * 16).map(|low| (low + 8) << 16 | low).collect();
    assert_eq!(run("", body, 32)[..64], want);
}

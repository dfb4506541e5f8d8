//! One thread, an instruction or two, and the value that `%r0`, `%h0`, `%d0` or `%p0` should get.

use crate::run;

#[track_caller]
fn check(table: &[(&str, u64)]) {
    for &(code, want) in table {
        let destination = code.rsplit(';').next().unwrap().split_whitespace().nth(1).unwrap();
        let widen = match &destination[..3] {
            "%p0" => "selp.b64 %d0, 1, 0, %p0;",
            "%h0" => "cvt.u64.u16 %d0, %h0;",
            "%r0" => "cvt.u64.u32 %d0, %r0;",
            _ => "",
        };
        let words = run("", &format!("{code}; {widen} st.global.b64 [%out], %d0;"), 1);
        let got = u64::from(words[1]) << 32 | u64::from(words[0]);
        assert_eq!(got, want, "{code}: got {got:#x}, want {want:#x}");
    }
}

#[test]
fn integer_arithmetic() {
    check(&[
        ("add.sat.s32 %r0, 0x7fffffff, 5", 0x7fff_ffff),
        ("sub.sat.s32 %r0, -2147483647, 5", 0x8000_0000),
        ("add.u16x2 %r0, 0x0001ffff, 0x00010001", 0x0002_0000),
        ("mul.hi.s64 %d0, -1, 2", u64::MAX),
        ("mul.hi.u64 %d0, -1, -1", u64::MAX - 1),
        ("mul.wide.s16 %r0, -2, 3", 0xffff_fffa),
        ("mad.wide.u32 %d0, -1, 2, 2", 1 << 33),
        ("mul24.hi.s32 %r0, 0x12800000, 2", 0xffff_ff00),
        ("div.s32 %r0, -7, 2", 0xffff_fffd),
        ("rem.s16 %h0, -7, 2", 0xffff),
        ("abs.s32 %r0, 0x80000000", 0x8000_0000),
        ("min.s16x2 %r0, 0xffff0001, 0x00010002", 0xffff_0001),
        ("max.relu.s32 %r0, -3, -4", 0),
        ("sad.s32 %r0, -3, 4, 100", 107),
        ("dp4a.s32.u32 %r0, 0xff020304, 0x80010101, 1000", 881),
        ("dp2a.hi.s32.s32 %r0, 0xffff0002, 0x0503ffff, 0", 1),
        ("vsub4.u32.u32.u32.sat %r0, 0x01ff1005, 0x02011004, 0", 0x00fe_0001),
        ("mov.b32 %r1, 0x00090002; vabsdiff2.u32.u32.u32.add %r0, %r1.h01, %r1.h10, 1", 15),
    ]);
}

#[test]
fn carry_chains() {
    check(&[
        ("add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0", 6),
        ("add.cc.u64 %d1, -1, 1; addc.cc.u64 %d1, -1, 0; addc.u64 %d0, 0, 0", 1),
        ("sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 1, 1; subc.u32 %r0, 5, 0", 4),
        ("sub.cc.u32 %r1, 1, 1; subc.u32 %r0, 5, 0", 5),
        ("mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0", 0xffff_ffff),
    ]);
}

#[test]
fn bits() {
    check(&[
        ("shl.b32 %r0, 1, 32", 0),
        ("shr.s16 %h0, -2, 200", 0xffff),
        ("shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3),
        ("shf.r.clamp.b32 %r0, 1, 2, 33", 2),
        ("clz.b64 %r0, 1", 63),
        ("bfind.s32 %r0, -5", 2),
        ("bfind.shiftamt.u32 %r0, 0", 0xffff_ffff),
        ("brev.b32 %r0, 6", 0x6000_0000),
        ("fns.b32 %r0, 0xaaaaaaaa, 3, -2", 1),
        ("bfe.s32 %r0, 0x000000f0, 4, 4", 0xffff_ffff),
        ("bfe.s32 %r0, 0x80000000, 40, 1", 0xffff_ffff),
        ("bfe.u64 %d0, -1, 60, 0x108", 0xf),
        ("bfi.b32 %r0, 0xff, 0, 28, 8", 0xf000_0000),
        ("szext.wrap.s32 %r0, 0x1c, 36", 0xffff_fffc),
        ("bmsk.clamp.b32 %r0, 4, 99", 0xffff_fff0),
        ("prmt.b32 %r0, 0x03020180, 0x07060504, 0x7480", 0x0704_ff80),
        ("prmt.b32.b4e %r0, 0x03020100, 0x07060504, 1", 0x0607_0001),
        ("lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a),
        ("cnot.b32 %r0, 0", 1),
    ]);
}

#[test]
fn floating_point() {
    check(&[
        ("add.rp.f32 %r0, 1.0, 0f00000001", 0x3f80_0001),
        ("sub.rm.f64 %d0, 1.5, 1.5", 1 << 63),
        ("mul.ftz.f32 %r0, 0f80000001, 0f7F000000", 0x8000_0000),
        ("mul.rz.f32 %r0, 0f7F000000, 4.0", 0x7f7f_ffff),
        ("add.sat.f32 %r0, 0f7FC00000, 1.0", 0),
        ("fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x2880_0000),
        ("div.rz.f32 %r0, 1.0, 3.0", 0x3eaa_aaaa),
        ("div.approx.f32 %r0, 0f7F000000, 0f7F000000", 0),
        ("sqrt.rn.f32 %r0, -1.0", 0x7fff_ffff),
        ("rcp.approx.ftz.f64 %d0, 3.0", 0x3fd5_5555_0000_0000),
        ("ex2.approx.ftz.f32 %r0, 3.0", 0x4100_0000),
        ("min.f32 %r0, 0f00000000, 0f80000000", 0x8000_0000),
        ("max.f32 %r0, 0f7FC00000, -1.0", 0xbf80_0000),
        ("max.NaN.f32 %r0, 0f7FC00000, -1.0", 0x7fff_ffff),
        ("min.xorsign.abs.f32 %r0, -4.0, 2.0", 0xc000_0000),
        ("copysign.f32 %r0, -1.0, 2.0", 0xc000_0000),
        ("testp.normal.f32 %p0, 0f00000000", 1),
        ("fma.rn.relu.f16x2 %r0, 0xc0004000, 0x3c004000, 0x3c003c00", 0x4500),
        ("neg.bf16x2 %r0, 0x3f80bf80", 0xbf80_3f80),
    ]);
}

#[test]
fn comparison() {
    check(&[
        ("setp.lo.u32 %p0, -1, 0", 0),
        ("setp.ne.f32 %p0, 0f7FC00000, 1.0", 0),
        ("setp.neu.f32 %p0, 0f7FC00000, 1.0", 1),
        ("setp.eq.ftz.f32 %p0, 0f00000001, 0f80000000", 1),
        ("mov.pred %p1, 0; setp.lt.and.s32 %p0, -1, 0, !%p1", 1),
        ("setp.lt.f16x2 %p1|%p2, 0x3c004000, 0x40003c00; selp.b32 %r1, 1, 0, %p1; selp.b32 %r0, 2, %r1, %p2", 2),
        ("set.gt.f32.s32 %r0, 1, -1", 0x3f80_0000),
        ("set.gt.u32.f16x2 %r0, 0x3c004000, 0x40003c00", 0xffff),
        ("slct.b32.f32 %r0, 1, 2, 0f80000000", 1),
    ]);
}

#[test]
fn conversion() {
    check(&[
        ("cvt.s8.u32 %r0, 0x180", 0xffff_ff80),
        ("cvt.u16.s8 %r0, 0x80", 0xff80),
        ("cvt.sat.u8.s32 %h0, -5", 0),
        ("cvt.rni.s32.f32 %r0, 2.5", 2),
        ("cvt.rzi.u32.f32 %r0, 1e20", 0xffff_ffff),
        ("cvt.rzi.s32.f32 %r0, 0f7FC00000", 0),
        ("cvt.rzi.s32.f64 %r0, 0d7FF8000000000000", 0x8000_0000),
        ("cvt.rmi.f32.f32 %r0, -0.25", 0xbf80_0000),
        ("cvt.rz.f32.u64 %r0, -1", 0x5f7f_ffff),
        ("cvt.rn.f16x2.f32 %r0, 1.0, 2.0", 0x3c00_4000),
        ("cvt.rn.satfinite.f16.f32 %h0, -1e9", 0xfbff),
        ("cvt.rn.bf16.f32 %h0, 0f3F818000", 0x3f82),
        ("cvt.rna.tf32.f32 %r0, 0f3F801000", 0x3f80_2000),
        ("cvt.rn.satfinite.e4m3x2.f32 %h0, 1e9, -1.0", 0x7eb8),
        ("cvt.rn.f16x2.e5m2x2 %r0, 0x3cfc", 0x3c00_fc00),
        ("cvt.pack.sat.s8.s32.b32 %r0, 300, -300, 0x1234", 0x1234_7f80),
    ]);
}

#[test]
fn moves_and_memory() {
    check(&[
        ("mov.b64 {_, %r1}, 0x1122334455667788; mov.b64 %d0, {7, %r1}", 0x1122_3344_0000_0007),
        (".reg .b128 q; mov.b128 q, {1, 2}; st.global.b128 [%out], q; ld.global.b64 %d0, [%out+8]", 2),
        (".reg .v2 .b32 v; mov.b32 v.y, 9; mov.b32 v.x, 1; st.v2.b32 [%out], v; ld.b32 %r0, [%out+4]", 9),
        ("st.global.b8 [%out+1], 0x80; ld.global.s8 %d0, [%out+1]", 0xffff_ffff_ffff_ff80),
        ("st.b32 [%out], 5; atom.inc.u32 %r1, [%out], 5; ld.b32 %r0, [%out]", 0),
        ("red.global.add.f32 [%out], 0f00000001; ld.b32 %r0, [%out]", 0),
        (".reg .b128 a, b; mov.b128 a, {0, 1}; atom.cas.b128 b, [%out], a, a; ld.b64 %d0, [%out+8]", 0),
        ("alloca.u64 %d1, 16, 16; cvta.local.u64 %d1, %d1; isspacep.local %p0, %d1", 1),
        ("mov.b32 %r0, (1 << 4) + 2 * -3 | 0b1", 11),
    ]);
}

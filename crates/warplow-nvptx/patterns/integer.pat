// Integer arithmetic, logic, comparisons and changes of width.

for (t w) in (i32 32) (i64 64) {
    for (op name) in (add add.s) (sub sub.s) (mul mul.lo.s) (umulhi mul.hi.u) (smulhi mul.hi.s)
        (udiv div.u) (sdiv div.s) (urem rem.u) (srem rem.s) (smin min.s) (smax max.s) (umin min.u) (umax max.u)
        (and and.b) (or or.b) (xor xor.b) (shl shl.b) (lshr shr.u) (ashr shr.s)
        (add_first add.cc.u) (sub_first sub.cc.u)
    {
        <op>:<t>(a, b) => "<name><w>"(a, b);
    }
    add_next:<t>(a, b, _) => "addc.cc.u<w>"(a, b);
    sub_next:<t>(a, b, _) => "subc.cc.u<w>"(a, b);
    add:<t>(mul(a, b), c) => "mad.lo.s<w>"(a, b, c);
    sub:<t>(0, a) => "neg.s<w>"(a);
    xor:<t>(a, -1) => "not.b<w>"(a);
    abs:<t>(a) => "abs.s<w>"(a);
    bitreverse:<t>(a) => "brev.b<w>"(a);
    ctpop(a:<t>) => "popc.b<w>"(a);
    ctlz(a:<t>) => "clz.b<w>"(a);

    for (op name) in (eq eq.b) (ne ne.b) (ugt gt.u) (uge ge.u) (ult lt.u) (ule le.u)
        (sgt gt.s) (sge ge.s) (slt lt.s) (sle le.s)
    {
        <op>(a:<t>, b) => "setp.<name><w>"(a, b);
    }
}

// Products of two 32-bit numbers.
for (s word) in (s signed_word) (u unsigned_word) {
    mul:i64(<word>(a), <word>(b)) => "mul.wide.<s>32"(a, b);
    shl:i64(<word>(a), scale(b)) => "mul.wide.<s>32"(a, b);
    add:i64(mul(<word>(a), <word>(b)), c) => "mad.wide.<s>32"(a, b, c);
}

fshl:i32(high, low, amount) => "shf.l.wrap.b32"(low, high, amount);
fshr:i32(high, low, amount) => "shf.r.wrap.b32"(low, high, amount);
bswap:i32(a) => "prmt.b32"(a, 0, 0x0123);

for (op name) in (add add.s) (smin min.s) (smax max.s) (umin min.u) (umax max.u) {
    <op>:v2i16(a, b) if sm90 ptx80 => "<name>16x2"(a, b);
}

for op in and or xor {
    <op>:i1(a, b) => "<op>.pred"(a, b);
}
xor:i1(a, -1) => "not.pred"(a);

for (t w) in (i16 16) (f16 16) (bf16 16) (i32 32) (i64 64) (v2i16 32) (v2f16 32) (v2bf16 32) {
    select:<t>(condition, a, b) => "selp.b<w>"(a, b, condition);
}
select:f32(condition, a, b) => "selp.f32"(a, b, condition);
select:f64(condition, a, b) => "selp.f64"(a, b, condition);

// Registers have widths but no types.
bitcast(a) => a;

for (narrow n wide w) in (i16 16 i32 32) (i16 16 i64 64) (i32 32 i64 64) {
    trunc:<narrow>(a:<wide>) => "cvt.u<n>.u<w>"(a);
    zext:<wide>(a:<narrow>) => "cvt.u<w>.u<n>"(a);
    anyext:<wide>(a:<narrow>) => "cvt.u<w>.u<n>"(a);
    sext:<wide>(a:<narrow>) => "cvt.s<w>.s<n>"(a);
}
for (half whole w) in (i16 i32 32) (i32 i64 64) {
    high:<half>(a:<whole>) => "mov.b<w> {_, $d}, $0..1"(a);
    pack:<whole>(low:<half>, high) => "mov.b<w> $d, {$0..2}"(low, high);
}
// ptxas reads half of a register in place when it is unpacked, but spends an instruction on a `cvt`.
for t in f16 bf16 {
    bitcast:<t>(trunc(a:i32)) => "mov.b32 {$d, _}, $0"(a);
}
trunc:i64(a:i128) if ptx83 => "mov.b128 {$d, _}, $0"(a);
high:i64(a:i128) if ptx83 => "mov.b128 {_, $d}, $0"(a);
pack:i128(low:i64, high) if ptx83 => "mov.b128 $d, {$0..2}"(low, high);
anyext:i128(a:i64) if ptx83 => "mov.b128 $d, {$0..2}"(a, a);

for (t w) in (i32 32) (i64 64) {
    sext_inreg:<t>(a, 8) => "cvt.s<w>.s8"(a);
    sext_inreg:<t>(a, 16) => "cvt.s<w>.s16"(a);
    sext_inreg:<t>(a, bits) => "bfe.s<w>"(a, 0, bits);
}
sext_inreg:i32(lshr(a, start[leaves_a_byte]), 8) => "bfe.s32"(a, start, 8);
and:i32(lshr(a, start@const()), 0xff) => "bfe.u32"(a, start, 8);

pack_bytes(byte_source(a, i), byte_source(b, j), byte_source(c, k), byte_source(d, l))
    => "prmt.b32"("prmt.b32 $d, $0, $1, $bytes"(a, b, i, j), "prmt.b32 $d, $0, $1, $bytes"(c, d, k, l), 0x5410);

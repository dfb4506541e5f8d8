// Floating-point arithmetic and conversions. What is missing here, the legaliser computes in a wider type.
//
// `$rn` is `.rn` unless the node may be contracted: `ptxas` fuses only operations that name no rounding.

// The type, its suffix, how it flushes subnormals, and what most of its instructions need.
for (t s ftz needs) in (f32 f32 "$ftz" "") (f64 f64 "" "") (f16 f16 "$ftz" "") (v2f16 f16x2 "$ftz" "")
    (bf16 bf16 "" "sm90 ptx78") (v2bf16 bf16x2 "" "sm90 ptx78")
{
    for (op name) in (fadd add) (fsub sub) (fmul mul) {
        <op>:<t>(a, b) if <needs> => "<name>$rn<ftz>.<s>"(a, b);
    }
}

for (t s ftz needs) in (f32 f32 "$ftz" "") (f64 f64 "" "") (f16 f16 "$ftz" "") (v2f16 f16x2 "$ftz" "")
    (bf16 bf16 "" "sm80 ptx70") (v2bf16 bf16x2 "" "sm80 ptx70")
{
    fma:<t>(a, b, c) if <needs> => "fma.rn<ftz>.<s>"(a, b, c);
    fneg:<t>[may_lose_nan](a) if <needs> => "neg.<s>"(a);
    fadd:<t>[contract](fmul[contract](a, b), c) if <needs> => "fma.rn<ftz>.<s>"(a, b, c);
    fsub:<t>[contract](fmul[contract](a, b), c) if <needs> => "fma.rn<ftz>.<s>"(a, b, "neg.<s>"(c));
    fsub:<t>[contract](c, fmul[contract](a, b)) if <needs> => "fma.rn<ftz>.<s>"("neg.<s>"(a), b, c);
}

// Before sm_90, the only arithmetic on bfloat is `fma`.
for (t s b one minus_one minus_zero) in (bf16 bf16 b16 0x3f80 0xbf80 0x8000) (v2bf16 bf16x2 b32 0x3f803f80 0xbf80bf80 0x80008000) {
    priority -1 fadd:<t>(x, y) if sm80 ptx70 => "fma.rn.<s>"(x, "mov.<b>"(<one>), y);
    priority -1 fsub:<t>(x, y) if sm80 ptx70 => "fma.rn.<s>"(y, "mov.<b>"(<minus_one>), x);
    priority -1 fmul:<t>(x, y) if sm80 ptx70 => "fma.rn.<s>"(x, y, "mov.<b>"(<minus_zero>));
}

for (t s needs) in (f32 f32 "") (f64 f64 "") (f16 f16 "sm80 ptx70") (v2f16 f16x2 "sm80 ptx70")
    (bf16 bf16 "sm80 ptx70") (v2bf16 bf16x2 "sm80 ptx70")
{
    fabs:<t>[may_lose_nan](a) if <needs> => "abs.<s>"(a);
}
// `neg` and `abs` cost nothing where arithmetic reads them, but give an unspecified NaN. These change only the sign.
for (t b sign rest) in (f32 b32 0x80000000 0x7FFFFFFF) (f64 b64 "0x8000000000000000" "0x7FFFFFFFFFFFFFFF")
    (f16 b16 0x8000 0x7FFF) (bf16 b16 0x8000 0x7FFF) (v2f16 b32 0x80008000 0x7FFF7FFF) (v2bf16 b32 0x80008000 0x7FFF7FFF)
{
    priority -1 fneg:<t>(a) => "xor.<b> $d, $0..1, <sign>"(a);
    priority -1 fabs:<t>(a) => "and.<b> $d, $0..1, <rest>"(a);
}

for (op exact name) in (minnum minimum min) (maxnum maximum max) {
    <op>:f32(a, b) => "<name>$ftz.f32"(a, b);
    <op>:f64(a, b) => "<name>.f64"(a, b);
    <exact>:f32(a, b) if sm80 ptx70 => "<name>$ftz.NaN.f32"(a, b);
    for (t s) in (f16 f16) (v2f16 f16x2) (bf16 bf16) (v2bf16 bf16x2) {
        <op>:<t>(a, b) if sm80 ptx70 => "<name>.<s>"(a, b);
        <exact>:<t>(a, b) if sm80 ptx70 => "<name>.NaN.<s>"(a, b);
    }
}

for (t ftz) in (f32 "$ftz") (f64 "") {
    fdiv:<t>(a, b) => "div.rn<ftz>.<t>"(a, b);
    fdiv:<t>(_[is_one], b) => "rcp.rn<ftz>.<t>"(b);
    sqrt:<t>(a) => "sqrt.rn<ftz>.<t>"(a);
    fdiv:<t>[approximate](_[is_one], sqrt[approximate shared](a)) => "rsqrt.approx<ftz>.<t>"(a);
    copysign:<t>(magnitude, sign) => "copysign.<t>"(sign, magnitude);
}
fdiv:f32[approximate](_[is_one], b) => "rcp.approx$ftz.f32"(b);
fdiv:f32[approximate](a, b) => "div.approx$ftz.f32"(a, b);
fdiv:f32[loose](_[is_one], b) => "rcp.approx$ftz.f32"(b);
fdiv:f32[loose](a, b) => "div.full$ftz.f32"(a, b);
sqrt:f32[approximate](a) => "sqrt.approx$ftz.f32"(a);
// Its error is 2 ulp, which is what a math library promises.
exp2:f32(a) => "ex2.approx$ftz.f32"(a);
log2:f32[approximate](a) => "lg2.approx$ftz.f32"(a);
sin:f32[approximate](a) => "sin.approx$ftz.f32"(a);
cos:f32[approximate](a) => "cos.approx$ftz.f32"(a);
tanh:f32[approximate](a) if sm75 ptx70 => "tanh.approx.f32"(a);

for (t ftz setp_ftz needs) in (f32 "$ftz" "$ftz" "") (f64 "" "" "") (f16 "" "$ftz" "") (bf16 "" "" "sm90 ptx78") {
    for (op mode) in (floor rmi) (ceil rpi) (ftrunc rzi) (roundeven rni) {
        <op>:<t>(a) if <needs> => "cvt.<mode><ftz>.<t>.<t>"(a);
    }
    for (op name) in (foeq eq) (fogt gt) (foge ge) (folt lt) (fole le) (fone ne) (ford num)
        (funo nan) (fueq equ) (fugt gtu) (fuge geu) (fult ltu) (fule leu) (fune neu)
    {
        <op>(a:<t>, b) if <needs> => "setp.<name><setp_ftz>.<t>"(a, b);
    }
    for (int w) in (i32 32) (i64 64), (from to s) in (fptosi sitofp s) (fptoui uitofp u) {
        <from>:<int>(a:<t>) if <needs> => "cvt.rzi<ftz>.<s><w>.<t>"(a);
        <to>:<t>(a:<int>) if <needs> => "cvt.rn.<t>.<s><w>"(a);
    }
}

fpext:f64(a:f32) => "cvt$ftz.f64.f32"(a);
fptrunc:f32(a:f64) => "cvt.rn$ftz.f32.f64"(a);
for t in f32 f64 {
    fpext:<t>(a:f16) => "cvt.<t>.f16"(a);
    fptrunc:f16(a:<t>) => "cvt.rn.f16.<t>"(a);
}
fpext:f32(a:bf16) if sm80 ptx71 => "cvt.f32.bf16"(a);
fptrunc:bf16(a:f32) if sm80 ptx70 => "cvt.rn.bf16.f32"(a);
fpext:f64(a:bf16) if sm90 ptx78 => "cvt.f64.bf16"(a);
fptrunc:bf16(a:f64) if sm90 ptx78 => "cvt.rn.bf16.f64"(a);
for t in f16 bf16 {
    pack:i32(bitcast(fptrunc:<t>(low:f32)), bitcast(fptrunc:<t>(high:f32))) if sm80 ptx70 => "cvt.rn.<t>x2.f32"(high, low);
}

// Floating-point arithmetic and conversions. Division and square roots are in `src/expand.rs`.

for t in f16 f32 f64 {
    // These two cost nothing where the instruction that reads them has source modifiers.
    fneg:<t>(a) => negated(a);
    fabs:<t>(a) => absolute(a);

    fadd:<t>(a, b) => v_add_<t>(a, b);
    fsub:<t>(a, b) => v_add_<t>(a, negated(b));
    fmul:<t>(a, b) => v_mul_<t>(a, b);
    fma:<t>(a, b, c) => v_fma_<t>(a, b, c);
    fadd:<t>[contract](fmul[contract](a, b), c) => v_fma_<t>(a, b, c);
    fsub:<t>[contract](fmul[contract](a, b), c) => v_fma_<t>(a, b, negated(c));
    fsub:<t>[contract](c, fmul[contract](a, b)) => v_fma_<t>(negated(a), b, c);
    canonicalize:<t>(a) if canonical_max => v_max_<t>(a, a);
    for (op name) in (floor floor) (ceil ceil) (ftrunc trunc) (roundeven rndne) {
        <op>:<t>(a) => v_<name>_<t>(a);
    }
    for (op name) in (foeq eq) (fogt gt) (foge ge) (folt lt) (fole le) (fone lg) (ford o)
        (funo u) (fueq nlg) (fugt nle) (fuge nlt) (fult nge) (fule ngt) (fune neq)
    {
        <op>(a:<t>, b) => v_cmp_<name>_<t>(a, b);
    }
    fpclass(a:<t>, classes) => v_cmp_class_<t>(a, classes);
    // These give a NaN for a signalling one, so `minnum` quiets its operands first.
    for op in min max {
        node pure <op>_<t>(<t>, <t>) -> <t> => v_<op>_<t>;
    }
    node pure quieted_<t>(<t>, <t>) -> <t>;
    quieted_<t>(a[is_quiet], _) => a;
    quieted_<t>(a, _) if skips_nans => a;
    quieted_<t>(_, canonical) => canonical;
}
priority -1 canonicalize:f16(a) => v_mul_f16(a, 0x3c00);
priority -1 canonicalize:f32(a) => v_mul_f32(a, 0x3f800000);
priority -1 canonicalize:f64(a) => v_ldexp_f64(a, 0);
for op in min max {
    <op>_f32(<op>_f32(a, b), c) => v_<op>3_f32(a, b, c);
    <op>_f32(a, <op>_f32(b, c)) => v_<op>3_f32(a, b, c);
}
for op in minimum maximum {
    <op>:f32(a, b) if minimum3 => v_<op>3_f32(a, b, b);
    <op>:f32(<op>(a, b), c) if minimum3 => v_<op>3_f32(a, b, c);
    <op>:v2f16(a, b) if cdna4_additions => v_pk_<op>3_f16(a, b, b);
    <op>:v2f16(a, b) if rdna4_additions => v_pk_<op>_f16(a, b);
    for t in f16 f64 {
        <op>:<t>(a, b) if rdna4_additions => v_<op>_<t>(a, b);
    }
}
min_f32[is_clamp](max_f32(a, least@const()), most@const()) => v_med3_f32(a, least, most);

// A root that remembers its operand, for a division that can use the reciprocal root.
node pure square_root(f32, f32) -> f32;
square_root(root, _) => root;

for t in f32 f64 {
    ldexp:<t>(a, exponent) => v_ldexp_<t>(a, exponent);
    frexp_fraction:<t>(a) => v_frexp_mant_<t>(a);
    frexp_exponent(a:<t>) => v_frexp_exp_i32_<t>(a);
    for (from to s) in (fptosi sitofp i) (fptoui uitofp u) {
        <from>:i32(a:<t>) => v_cvt_<s>32_<t>(a);
        <to>:<t>(a:i32) => v_cvt_<t>_<s>32(a);
    }
}
uitofp:f32(and:i32(a, 0xff)) => v_cvt_f32_ubyte0(a);
uitofp:f32(lshr:i32(a, 24)) => v_cvt_f32_ubyte3(a);
for (op s range) in (sitofp i in_16_signed_bits) (uitofp u in_16_bits) {
    <op>:f32[has_field_operand](field:i32(a, i)) if sdwa => v_cvt_f32_<s>32.select(a, i, 6);
    fptrunc:f16(<op>:f32(a:i32[<range>])) => v_cvt_f16_<s>16(a);
}
for (start byte) in (8 1) (16 2) {
    uitofp:f32(and:i32(lshr(a, <start>), 0xff)) => v_cvt_f32_ubyte<byte>(a);
}
copysign:f32(magnitude, sign) => v_bfi_b32(0x7fffffff, magnitude, sign);
copysign:f16(magnitude, sign) => v_bfi_b32(0x7fff, magnitude, sign);
copysign:f64(magnitude, sign) => pair(low:i32(magnitude), v_bfi_b32:i32(0x7fffffff, high:i32(magnitude), high:i32(sign)));

fpext:f32(a:f16) => v_cvt_f32_f16(a);
fpext:f64(a:f32) => v_cvt_f64_f32(a);
fptrunc:f16(a:f32) => v_cvt_f16_f32(a);
pack:i32(kept, bitcast(fptrunc:f16(a:f32))) if half_results => low(v_cvt_f16_f32.half:f16(low:f16(kept), a, 1));
fptrunc:f32(a:f64) => v_cvt_f32_f64(a);
fptrunc:bf16(a:f32) if cdna4_additions => low(v_cvt_pk_bf16_f32:i32(a, 0));
for t in f16 bf16 {
    pack:i32(bitcast(fptrunc:<t>(a:f32)), bitcast(fptrunc:<t>(b:f32))) if cdna4_additions => v_cvt_pk_<t>_f32(a, b);
}

fadd:v2f16(a, b) => v_pk_add_f16(a, b);
fsub:v2f16(a, b) => v_pk_add_f16(a, negated(b));
fmul:v2f16(a, b) => v_pk_mul_f16(a, b);
fma:v2f16(a, b, c) => v_pk_fma_f16(a, b, c);
for (op name) in (fadd add) (fmul mul) {
    <op>:v2f16[has_swizzled_operand](swizzled(a, i), swizzled(b, j)) => v_pk_<name>_f16.halves(a, b, i, j, 0);
}
fma:v2f16[has_swizzled_operand](swizzled(a, i), swizzled(b, j), swizzled(c, k)) => v_pk_fma_f16.halves(a, b, c, i, j, k);
priority 1 fadd:v2f16[contract](fmul[contract](swizzled(a, i), swizzled(b, j)), swizzled(c, k))
    => v_pk_fma_f16.halves(a, b, c, i, j, k);
fsub:v2f16[contract](fmul[contract](a, b), c) => v_pk_fma_f16(a, b, negated(c));
fsub:v2f16[contract](c, fmul[contract](a, b)) => v_pk_fma_f16(negated(a), b, c);
for op in min max {
    priority 1 <op>num:v2f16(a, b) if skips_nans => v_pk_<op>_f16(a, b);
    <op>num:v2f16(a, b) if canonical_max => v_pk_<op>_f16(v_pk_max_f16(a, a), v_pk_max_f16(b, b));
}
fneg:v2f16|v2bf16(a) => v_xor_b32(a, 0x80008000);
fabs:v2f16|v2bf16(a) => v_and_b32(a, 0x7fff7fff);

// The mode that a float division needs, and back. The operand has the four bits of both denormal modes.
node pinned denormal_mode(imm);
denormal_mode(mode) => s_setreg_imm32_b32(mode, 0x1901);
denormal_mode(mode) if denorm_mode => s_denorm_mode(mode);

for (op name) in (fadd add) (fmul mul) {
    <op>:v2f32(a, b) if packed_f32 => v_pk_<name>_f32(a, b);
}
fsub:v2f32(a, b) if packed_f32 => v_pk_add_f32.negate(a, b, 2);
fma:v2f32(a, b, c) if packed_f32 => v_pk_fma_f32(a, b, c);
fadd:v2f32[contract](fmul[contract](a, b), c) if packed_f32 => v_pk_fma_f32(a, b, c);
fsub:v2f32[contract](fmul[contract](a, b), c) if packed_f32 => v_pk_fma_f32.negate(a, b, c, 4);
fsub:v2f32[contract](c, fmul[contract](a, b)) if packed_f32 => v_pk_fma_f32.negate(a, b, c, 1);

// Mixed precision: any source may be a half, and so may the result.
fma:f32[has_half_operand](widened(a, i), widened(b, j), widened(c, k)) => v_fma_mix_f32.mix(a, b, c, i, j, k);
fadd:f32[contract](fmul[contract has_half_operand](widened(a, i), widened(b, j)), widened(c, k))
    => v_fma_mix_f32.mix(a, b, c, i, j, k);
fptrunc:f16(fma:f32[contract](widened(a, i), widened(b, j), widened(c, k))) => v_fma_mixlo_f16.mix(a, b, c, i, j, k);
fptrunc:f16(fadd:f32[contract](fmul[contract](widened(a, i), widened(b, j)), widened(c, k)))
    => v_fma_mixlo_f16.mix(a, b, c, i, j, k);
pack:i32(kept, bitcast(fptrunc:f16(fma:f32[contract](widened(a, i), widened(b, j), widened(c, k)))))
    => low(v_fma_mixhi_f16.keep.mix:f16(low:f16(kept), a, b, c, i, j, k));
pack:i32(kept, bitcast(fptrunc:f16(fadd:f32[contract](fmul[contract](widened(a, i), widened(b, j)), widened(c, k)))))
    => low(v_fma_mixhi_f16.keep.mix:f16(low:f16(kept), a, b, c, i, j, k));

// Integer arithmetic, logic, comparisons and changes of width.

for (op s v) in (add s_add_i32 v_add_nc_u32) (sub s_sub_i32 v_sub_nc_u32) (mul s_mul_i32 v_mul_lo_u32)
    (umulhi s_mul_hi_u32 v_mul_hi_u32) (smulhi s_mul_hi_i32 v_mul_hi_i32)
    (and s_and_b32 v_and_b32) (or s_or_b32 v_or_b32) (xor s_xor_b32 v_xor_b32)
    (smin s_min_i32 v_min_i32) (smax s_max_i32 v_max_i32) (umin s_min_u32 v_min_u32) (umax s_max_u32 v_max_u32)
{
    priority 1 <op>:i32[scalar](a, b) => <s>(a, b);
    <op>:i32(a, b) => <v>(a, b);
}
for (t w) in (i32 32) (i64 64), (op s v) in (shl lshl_b lshlrev_b) (lshr lshr_b lshrrev_b) (ashr ashr_i ashrrev_i) {
    priority 1 <op>:<t>[scalar](a, b) => s_<s><w>(a, b);
    <op>:<t>(a, b) => v_<v><w>(b, a);
}

// Three operands at once.
mul:i32(a[in_24_bits], b[in_24_bits]) => v_mul_u32_u24(a, b);
mul:i32(a[in_24_signed_bits], b[in_24_signed_bits]) => v_mul_i32_i24(a, b);
add:i32(mul(a[in_24_bits], b[in_24_bits]), c) => v_mad_u32_u24(a, b, c);
for (outer inner name) in (add add v_add3_u32) (or or v_or3_b32) (or and v_and_or_b32) (add shl v_lshl_add_u32)
    (or shl v_lshl_or_b32) (add xor v_xad_u32) (smin smin v_min3_i32) (smax smax v_max3_i32) (umin umin v_min3_u32) (umax umax v_max3_u32)
{
    <outer>:i32(<inner>(a, b), c) => <name>(a, b, c);
}
xor:i32(xor(a, b), c) if xor3 => v_xor3_b32(a, b, c);
for (outer inner table) in (and and 0x80) (and or 0xa8) (and xor 0x28) (or xor 0xbe) (xor and 0x6a) (xor or 0x56) (xor xor 0x96) {
    <outer>:i32(<inner>(a, b), c) if cdna4_additions => v_bitop3_b32(a, b, c, <table>);
}
shl:i32(add(a, b), c) => v_add_lshl_u32(a, b, c);
and:i32(lshr(a, start@const()), low_field(width)) => v_bfe_u32(a, start, width);
add:i32(ctpop(a:i32), b) => v_bcnt_u32_b32(a, b);
xor:i32(and(mask, xor(a, b)), b) => v_bfi_b32(mask, a, b);
for (outer inner) in (smin smax) (smax smin) (umin smax) {
    <outer>:i32[is_clamp](<inner>(a, first@const()), second@const()) => v_med3_i32(a, first, second);
}
add:i32(mul(a[in_24_signed_bits], b[in_24_signed_bits]), c) => v_mad_i32_i24(a, b, c);

// Bytes and halves of words as operands.
for (op name) in (add add_nc_u32) (sub sub_nc_u32) (and and_b32) (or or_b32) (xor xor_b32) (smin min_i32) (smax max_i32)
    (umin min_u32) (umax max_u32)
{
    <op>:i32[has_field_operand](field(a, i), field(b, j)) if sdwa => v_<name>.select(a, b, i, j);
}
shl:i32[has_field_operand](field(a, i), field(b, j)) if sdwa => v_lshlrev_b32.select(b, a, j, i);

// 64-bit words are pairs.
for (op s sc v vc) in (add s_add_u32 s_addc_u32 v_add_co_u32 v_add_co_ci_u32) (sub s_sub_u32 s_subb_u32 v_sub_co_u32 v_sub_co_ci_u32) {
    for name in <op> <op>_first {
        priority 1 <name>:i64[scalar](a, b) => pair(<s>:i32(low:i32(a), low:i32(b)), <sc>:i32(high:i32(a), high:i32(b)));
        <name>:i64(a, b) => pair(<v>:i32(low:i32(a), low:i32(b)), <vc>:i32(high:i32(a), high:i32(b)));
    }
    <op>_next:i64[scalar](a, b, _) => pair(<sc>:i32(low:i32(a), low:i32(b)), <sc>:i32(high:i32(a), high:i32(b)));
    <op>_next:i64(a, b, _) => pair(<vc>:i32(low:i32(a), low:i32(b)), <vc>:i32(high:i32(a), high:i32(b)));
}
for op in add sub {
    priority 2 <op>:i64[scalar](a, b) if rdna4_additions => s_<op>_nc_u64(a, b);
}
add:i64(a, b) if lshl_add_u64 => v_lshl_add_u64(a, 0, b);
add:i64(shl(a, by[small_shift]), b) if lshl_add_u64 => v_lshl_add_u64(a, by, b);
for op in and or xor {
    <op>:i64[scalar](a, b) => s_<op>_b64(a, b);
    <op>:i64(a, b) => pair(v_<op>_b32:i32(low:i32(a), low:i32(b)), v_<op>_b32:i32(high:i32(a), high:i32(b)));
}
for (kind s) in (unsigned u) (signed i) {
    node pure <kind>_product(i32, i32) -> i64;
    <kind>_product[scalar](a, b) => pair(s_mul_i32:i32(a, b), s_mul_hi_<s>32:i32(a, b));
    <kind>_product(a, b) => v_mad_<s>64_<s>32(a, b, 0);
    add:i64(<kind>_product(a, b), c) => v_mad_<s>64_<s>32(a, b, c);
}

// One slow instruction takes as long as an extension, a shift and an addition.
for (extend s) in (sext i) (zext u) {
    add:i64(shl[shared](<extend>[shared](a:i32), power_of_two(scale)), base) if multiplies_indices => v_mad_<s>64_<s>32(a, scale, base);
}
// The estimate that starts a division, moved to the scalar unit if all lanes have the same.
node pure settle(i32) -> i32;
settle[scalar](a) => first_lane(a);
settle(a) => low(a);

// Bits.
abs:i32[scalar](a) => s_abs_i32(a);
abs:i32(a) => v_max_i32(a, v_sub_nc_u32(0, a));
bitreverse:i32[scalar](a) => s_brev_b32(a);
bitreverse:i32(a) => v_bfrev_b32(a);
bswap:i32(a) => v_perm_b32(0, a, 0x00010203);
fshr:i32(high, low, amount) => v_alignbit_b32(high, low, amount);
for (t w) in (i32 32) (i64 64) {
    ctpop[scalar](a:<t>) => s_bcnt1_i32_b<w>(a);
    ctlz[scalar](a:<t>) => s_min_u32(s_clz_i32_u<w>(a), <w>);
    cttz[scalar](a:<t>) => s_min_u32(s_ctz_i32_b<w>(a), <w>);
}
ctpop(a:i32) => v_bcnt_u32_b32(a, 0);
ctpop(a:i64) => v_bcnt_u32_b32(high(a), v_bcnt_u32_b32(low(a), 0));
for (op name near far) in (ctlz v_clz_i32_u32 high low) (cttz v_ctz_i32_b32 low high) {
    <op>(a:i32) => v_min_u32(<name>(a), 32);
    <op>(a:i64) => v_min3_u32(<name>(<near>(a)), v_or_b32(<name>(<far>(a)), 32), 64);
}

for (op name) in (add add_u16) (sub sub_u16) (mul mul_lo_u16) (smin min_i16) (smax max_i16) (umin min_u16) (umax max_u16) {
    <op>:v2i16(a, b) => v_pk_<name>(a, b);
    <op>:v2i16[has_swizzled_operand](swizzled(a, i), swizzled(b, j)) => v_pk_<name>.halves(a, b, i, j, 0);
}
priority 1 add:v2i16(mul(swizzled(a, i), swizzled(b, j)), swizzled(c, k)) => v_pk_mad_u16.halves(a, b, c, i, j, k);

// Flags are lane masks. Only the bits of active lanes mean anything.
for (wave b) in (wave32 b32) (wave64 b64) {
    for op in and or xor {
        <op>:i1(a, b) if <wave> => s_<op>_<b>(a, b);
    }
    for op in and or {
        <op>:i1(a, xor[shared](b, -1)) if <wave> => s_<op>_not1_<b>(a, b);
    }
}

// A scalar comparison leaves its result in SCC, where a select or a branch can take it at once.
for (op s v) in (eq eq_u eq_u) (ne lg_u ne_u) (ugt gt_u gt_u) (uge ge_u ge_u) (ult lt_u lt_u) (ule le_u le_u)
    (sgt gt_i gt_i) (sge ge_i ge_i) (slt lt_i lt_i) (sle le_i le_i)
{
    <op>(a:i32, b) => v_cmp_<v>32(a, b);
    <op>(a:i64, b) => v_cmp_<v>64(a, b);
    <op>[has_field_operand](field:i32(a, i), field(b, j)) if sdwa => v_cmp_<v>32.select(a, b, i, j);
}
for (op t s) in (eq i32 eq_u32) (ne i32 lg_u32) (eq i64 eq_u64) (ne i64 lg_u64) (ugt i32 gt_u32) (uge i32 ge_u32) (ult i32 lt_u32)
    (ule i32 le_u32) (sgt i32 gt_i32) (sge i32 ge_i32) (slt i32 lt_i32) (sle i32 le_i32)
{
    <op>[scalar](a:<t>, b) if wave32 => s_cselect_b32(-1, 0, s_cmp_<s>:glue(a, b));
    <op>[scalar](a:<t>, b) if wave64 => s_cselect_b64(-1, 0, s_cmp_<s>:glue(a, b));
    branch[scalar](<op>[scalar shared](a:<t>, b)) => branch(s_cmp_<s>:glue(a, b));
    select:i32[scalar](<op>[scalar shared](a:<t>, b), x, y) => s_cselect_b32(x, y, s_cmp_<s>:glue(a, b));
    select:i64[scalar](<op>[scalar shared](a:<t>, b), x, y) => s_cselect_b64(x, y, s_cmp_<s>:glue(a, b));
}
select:i16|f16|bf16|i32|f32[scalar](condition, x, y) => s_cselect_b32(x, y, any_lane:glue(condition));
select:i64|f64[scalar](condition, x, y) => s_cselect_b64(x, y, any_lane:glue(condition));
select:i16|f16|bf16|i32|f32(condition, x, y) => v_cndmask_b32(y, x, condition);
select:i64|f64(condition, x, y)
    => pair(v_cndmask_b32:i32(low:i32(y), low:i32(x), condition), v_cndmask_b32:i32(high:i32(y), high:i32(x), condition));

// Widths. A 16-bit value is the low half of a register.
bitcast(a) => a;
trunc:i16|i32(a) => low(a);
anyext:i32(a:i16) => low(a);
high:i32(a) => high(a);
pack:i64(low, high) => pair(low, high);
for op in zext anyext {
    <op>:i64(a:i32) => pair(a, 0);
}
anyext:i64(a:i16) => pair(a, 0);
zext:i64(a:i16) => pair(v_and_b32:i32(a, 0xffff), 0);
sext:i64[scalar](a:i32) => pair(a, s_ashr_i32:i32(a, 31));
sext:i64(a:i32) => pair(a, v_ashrrev_i32:i32(31, a));
zext:i32[scalar](a:i16) => s_and_b32(a, 0xffff);
zext:i32(a:i16) => v_and_b32(a, 0xffff);
sext:i32[scalar](a:i16) => s_sext_i32_i16(a);
sext:i32(a:i16) => v_bfe_i32(a, 0, 16);
high:i16[scalar](a) => s_lshr_b32(a, 16);
high:i16(a) => upper_half(a);
sext:i32(high:i16[shared](a)) => v_ashrrev_i32(16, a);
sext_inreg:i32[scalar](a, 8) => s_sext_i32_i8(a);
sext_inreg:i32[scalar](a, 16) => s_sext_i32_i16(a);
sext_inreg:i32(a, bits) => v_bfe_i32(a, 0, bits);
sext_inreg:i32(lshr(a, start[leaves_a_byte]), 8) => v_bfe_i32(a, start, 8);

priority 1 pack:i32[scalar](low, high) => s_pack_ll_b32_b16(low, high);
pack:i32(low, high) => v_perm_b32(high, low, 0x05040100);
pack:i32(0, high) => v_lshlrev_b32(16, high);
pack:i32(0, high:i16[shared](a)) => v_and_b32(a, 0xffff0000);
pack:i32(high:i16[shared](a), high) => v_perm_b32(high, a, 0x05040302);
pack:i32(low, high:i16[shared](b)) => v_perm_b32(b, low, 0x07060100);
pack:i32(high:i16[shared](a), high:i16[shared](b)) => v_perm_b32(b, a, 0x07060302);
pack_bytes(byte_source(a, i), byte_source(b, j), byte_source(c, k), byte_source(d, l))
    => v_perm_b32(v_perm_b32(d, c, byte_selector(k, l)), v_perm_b32(b, a, byte_selector(i, j)), 0x05040100);

// The `llvm.amdgcn` intrinsics that are one instruction. `src/intrinsics/` splits wider types into words.

// Lanes.
intrinsic pinned uniform amdgcn.readfirstlane.i32(i32) -> i32 => first_lane;
intrinsic pinned uniform amdgcn.readlane.i32(i32, i32) -> i32 => v_readlane_b32;
intrinsic pinned amdgcn.writelane.i32(i32, i32, i32) -> i32;
amdgcn.writelane.i32(value, lane, old) => write_lane(old, value, lane);
intrinsic pinned uniform amdgcn.ballot.i32(i1) -> i32;
intrinsic pinned uniform amdgcn.ballot.i64(i1) -> i64;
amdgcn.ballot.i32(flag) => low(active_lanes:i64(flag));
amdgcn.ballot.i64(flag) => active_lanes(flag);
// The move keeps a constant mask from being taken for a flag that all lanes share.
for w in 32 64 {
    intrinsic pinned amdgcn.inverse.ballot.i<w>(i<w>) -> i1;
}
amdgcn.inverse.ballot.i32(mask) if wave32 => s_mov_b32(mask);
amdgcn.inverse.ballot.i64(mask) if wave32 => s_mov_b32(low:i32(mask));
amdgcn.inverse.ballot.i32(mask) if wave64 => s_mov_b64(pair:i64(mask, 0));
amdgcn.inverse.ballot.i64(mask) if wave64 => s_mov_b64(mask);
for half in lo hi {
    intrinsic pure divergent amdgcn.mbcnt.<half>(i32, i32) -> i32 => v_mbcnt_<half>_u32_b32;
}
for name in bpermute permute {
    intrinsic pinned amdgcn.ds.<name>(i32, i32) -> i32;
    amdgcn.ds.<name>(address, value) => ds_<name>_b32(address, value, 0);
}
intrinsic pinned amdgcn.ds.swizzle(i32, imm) -> i32 => ds_swizzle_b32;
intrinsic pinned amdgcn.update.dpp.i32(i32, i32, imm, imm, imm, imm) -> i32 => v_mov_b32.dpp;
intrinsic pinned amdgcn.mov.dpp.i32(i32, imm, imm, imm, imm) -> i32;
amdgcn.mov.dpp.i32(value, controls...) => v_mov_b32.dpp(value, value, controls...);
for name in permlane16 permlanex16 {
    intrinsic pinned amdgcn.<name>.i32(i32*4, imm, imm) -> i32 if permlane16 => v_<name>_b32.permute;
    intrinsic pinned amdgcn.<name>.var(i32*3, imm, imm) -> i32 if rdna4_additions => v_<name>_var_b32.permute;
}
for n in 16 32 {
    intrinsic pinned amdgcn.permlane<n>.swap(i32, i32, imm, imm) -> i32, i32 if cdna4_additions => v_permlane<n>_swap_b32.permute;
}
intrinsic pinned amdgcn.permlane64.i32(i32) -> i32 if permlane64 => v_permlane64_b32;
intrinsic pinned amdgcn.mov.dpp8.i32(i32, imm) -> i32 if permlane16 => v_mov_b32.dpp8;

// Whole-wave mode, which `src/lower/whole_wave.rs` explains. `wwm` is the older name.
intrinsic pinned amdgcn.set.inactive.i32(i32, i32) -> i32 => set_inactive;
intrinsic pinned amdgcn.strict.wwm.i32(i32) -> i32 => whole_wave;

// The wave.
intrinsic writes amdgcn.s.barrier() if barrier => s_barrier();
amdgcn.s.barrier() if rdna4_additions => s_barrier_wait(s_barrier_signal:glue(-1), -1);
priority 1 amdgcn.s.barrier() if one_wave => nothing();
for name in signal wait {
    intrinsic writes amdgcn.s.barrier.<name>(imm) if rdna4_additions => s_barrier_<name>;
}
intrinsic writes uniform amdgcn.s.get.barrier.state(imm) -> i32 if rdna4_additions => s_get_barrier_state;
intrinsic pinned amdgcn.s.sleep.var(i32) if rdna4_additions => s_sleep_var;
for name in load store ds km exp sample bvh {
    intrinsic writes amdgcn.s.wait.<name>cnt(imm) if rdna4_additions => s_wait_<name>cnt;
}
intrinsic writes amdgcn.wave.barrier() => nothing();
intrinsic pinned amdgcn.sched.barrier(imm) => schedule_barrier;
intrinsic pinned amdgcn.sched.group.barrier(imm*3) => schedule_group;
intrinsic pinned amdgcn.iglp.opt(imm) => interleave;
intrinsic writes amdgcn.s.waitcnt(imm) => s_waitcnt;
for name in setprio sleep nop incperflevel decperflevel sethalt {
    intrinsic pinned amdgcn.s.<name>(imm) => s_<name>;
}
for name in sendmsg sendmsghalt {
    intrinsic writes amdgcn.s.<name>(imm, i32);
    amdgcn.s.<name>(message, payload) => s_<name>(set_m0:glue(payload, 0), message);
}
intrinsic pinned uniform amdgcn.s.getreg(imm) -> i32 => s_getreg_b32;
intrinsic pinned amdgcn.s.setreg(imm, i32);
amdgcn.s.setreg(field, value) => s_setreg_b32(value, field);
intrinsic pinned uniform amdgcn.s.getpc() -> i64 => s_getpc_b64();
for name in memtime memrealtime {
    intrinsic pinned uniform amdgcn.s.<name>() -> i64 if memtime => s_<name>();
}
intrinsic writes amdgcn.s.dcache.inv() => s_dcache_inv();
for (name op) in (wb wb) (wb.vol wb_vol) (inv.vol inv_vol) {
    intrinsic writes amdgcn.s.dcache.<name>() if scalar_stores => s_dcache_<op>();
}
for w in 32 64 {
    intrinsic pinned uniform amdgcn.s.sendmsg.rtn.i<w>(imm) -> i<w> if sendmsg_rtn => s_sendmsg_rtn_b<w>;
    for name in quadmask wqm {
        intrinsic pinned uniform amdgcn.s.<name>.i<w>(i<w>) -> i<w> => s_<name>_b<w>;
    }
}
intrinsic pinned uniform amdgcn.s.bitreplicate(i32) -> i64 => s_bitreplicate_b64_b32;
intrinsic writes amdgcn.unreachable() => nothing();
intrinsic writes amdgcn.endpgm() => s_endpgm();

// Buffer accesses that convert. The third operand is an offset, or for a structured buffer an index and an offset.
// The policy of a typed one also holds its format.
for t in "" t, size in "" _d16, lanes in x xy xyz xyzw {
    node reads <t>buffer_load<size>_format_<lanes>(i64, i64, ptr, i32, imm);
    node writes <t>buffer_store<size>_format_<lanes>(i64, i64, ptr, i32, imm, ...);
    <t>buffer_load<size>_format_<lanes>(low, high, buffer_offset(lane, offset), wave, policy)
        => <t>buffer_load<size>_format_<lanes>.policy(lane, low, high, wave, offset, policy);
    <t>buffer_store<size>_format_<lanes>(low, high, buffer_offset(lane, offset), wave, policy, values...)
        => <t>buffer_store<size>_format_<lanes>.policy(lane, values..., low, high, wave, offset, policy);
}

// Its number in the `Lowering`. The operands are the words of its data, address, resource and sampler, and its cache policy.
node writes image(...) => image;

// Buffer atomics, with the operands of a buffer store.
for (name op s) in (swap swap b) (cmpswap cmpswap b) (add add u) (sub sub u) (and and b) (or or b) (xor xor b)
    (smax max i) (smin min i) (umax max u) (umin min u) (inc inc u) (dec dec u)
{
    node writes buffer_<name>(i64, i64, ptr, i32, imm, ...);
    for w in 32 64 {
        buffer_<name>:i<w>(low, high, buffer_offset(lane, offset), wave, policy, values...)
            => buffer_atomic_<op>_<s><w>.policy(lane, values..., low, high, wave, offset, policy);
    }
}
for (name t op needs) in (fadd f32 add_f32 atomic_add_f32) (fadd f64 add_f64 atomic_add_f64) (fadd v2f16 pk_add_f16 atomic_add_v2f16)
    (fmax f32 max_f32 atomic_minmax_f32) (fmin f32 min_f32 atomic_minmax_f32) (fmax f64 max_f64 atomic_minmax_f64)
    (fmin f64 min_f64 atomic_minmax_f64) (sub_clamp i32 csub_u32 atomic_csub) (fadd v2bf16 pk_add_bf16 atomic_add_v2bf16)
{
    node writes buffer_<name>_<t>(i64, i64, ptr, i32, imm, ...);
    buffer_<name>_<t>(low, high, buffer_offset(lane, offset), wave, policy, value) if <needs>
        => buffer_atomic_<op>.policy(lane, value, low, high, wave, offset, policy);
}

// Arithmetic.
for t in f16 f32 f64 {
    for name in rcp rsq sqrt fract {
        intrinsic pure amdgcn.<name>.<t>(<t>) -> <t> => v_<name>_<t>;
    }
    intrinsic pure amdgcn.frexp.mant.<t>(<t>) -> <t> => v_frexp_mant_<t>;
    intrinsic pure amdgcn.div.fixup.<t>(<t>*3) -> <t> => v_div_fixup_<t>;
    intrinsic pure amdgcn.class.<t>(<t>, i32) -> i1 => v_cmp_class_<t>;
}
for t in f16 f32 {
    for (name op) in (exp2 exp) (log log) (sin sin) (cos cos) {
        intrinsic pure amdgcn.<name>.<t>(<t>) -> <t> => v_<op>_<t>;
    }
    intrinsic pure amdgcn.fmed3.<t>(<t>*3) -> <t> => v_med3_<t>;
}
for t in f32 f64 {
    intrinsic pure amdgcn.frexp.exp.i32.<t>(<t>) -> i32 => v_frexp_exp_i32_<t>;
    intrinsic pure amdgcn.ldexp.<t>(<t>, i32) -> <t> => v_ldexp_<t>;
    intrinsic pure amdgcn.div.scale.<t>(<t>, <t>, imm) -> <t>, i1;
    amdgcn.div.scale.<t>(dividend, divisor, -1) => v_div_scale_<t>(dividend, divisor, dividend);
    amdgcn.div.scale.<t>(dividend, divisor, 0) => v_div_scale_<t>(divisor, divisor, dividend);
    intrinsic pure amdgcn.div.fmas.<t>(<t>*3, i1) -> <t>;
    amdgcn.div.fmas.<t>(a, b, c, scaled) => v_div_fmas_<t>(a, b, c, set_vcc:glue(scaled));
}
intrinsic pure amdgcn.frexp.exp.i16.f16(f16) -> i16 => v_frexp_exp_i16_f16;
intrinsic pure amdgcn.trig.preop.f64(f64, i32) -> f64 => v_trig_preop_f64;
intrinsic pure amdgcn.fmul.legacy(f32, f32) -> f32 => v_mul_dx9_zero_f32;
intrinsic pure amdgcn.fma.legacy(f32*3) -> f32 if fma_legacy => v_fma_dx9_zero_f32;
for name in cubeid cubema cubesc cubetc {
    intrinsic pure amdgcn.<name>(f32*3) -> f32 => v_<name>_f32;
}
for (name op) in (perm perm_b32) (alignbyte alignbyte_b32) (lerp lerp_u8) (sad.u8 sad_u8) (sad.hi.u8 sad_hi_u8) (sad.u16 sad_u16)
    (msad.u8 msad_u8) (ubfe.i32 bfe_u32) (sbfe.i32 bfe_i32)
{
    intrinsic pure amdgcn.<name>(i32*3) -> i32 => v_<op>;
}
for s in u i {
    intrinsic pure amdgcn.mul.<s>24.i32(i32, i32) -> i32 => v_mul_<s>32_<s>24;
    intrinsic pure amdgcn.mulhi.<s>24(i32, i32) -> i32 => v_mul_hi_<s>32_<s>24;
    intrinsic pure amdgcn.cvt.pk.<s>16(i32, i32) -> v2i16 => v_cvt_pk_<s>16_<s>32;
    intrinsic pure amdgcn.cvt.pknorm.<s>16(f32, f32) -> v2i16 => v_cvt_pk_norm_<s>16_f32;
}
intrinsic pure amdgcn.sffbh.i32(i32) -> i32 => v_cls_i32;
intrinsic pure amdgcn.cvt.pkrtz(f32, f32) -> v2f16 => v_cvt_pk_rtz_f16_f32;
intrinsic pure amdgcn.cvt.pk.u8.f32(f32, i32, i32) -> i32 => v_cvt_pk_u8_f32;
for w in 16 32 {
    intrinsic pure amdgcn.bitop3.i<w>(i<w>*3, imm) -> i<w> if cdna4_additions => v_bitop3_b<w>;
}
intrinsic pure amdgcn.prng.b32(i32) -> i32 if cdna4_additions => v_prng_b32;
for s in u i {
    intrinsic pure amdgcn.ashr.pk.<s>8.i32(i32*3) -> i16 if cdna4_additions => v_ashr_pk_<s>8_i32;
}

// Dot products. The last flag clamps.
intrinsic pure amdgcn.fdot2(v2f16, v2f16, f32, imm) -> f32 => v_dot2_f32_f16.clamp;
for name in fdot2 fdot2c {
    intrinsic pure amdgcn.<name>.f32.bf16(i32, i32, f32, imm) -> f32 if dot2_f32_bf16 => v_dot2_f32_bf16.clamp;
}
intrinsic pure amdgcn.fdot2.f16.f16(v2f16, v2f16, f16) -> f16 if dot2_16_bit => v_dot2_f16_f16;
intrinsic pure amdgcn.fdot2.bf16.bf16(v2bf16, v2bf16, bf16) -> bf16 if dot2_16_bit => v_dot2_bf16_bf16;
for (n bits) in (4 8) (8 4) {
    intrinsic pure amdgcn.udot<n>(i32*3, imm) -> i32 => v_dot<n>_u32_u<bits>.clamp;
    intrinsic pure amdgcn.sdot<n>(i32*3, imm) -> i32 if dot_signed => v_dot<n>_i32_i<bits>.clamp;
    amdgcn.sdot<n>(a, b, c, clamp) if dot_mixed_signs => v_dot<n>_i32_iu<bits>.signs.clamp(a, b, c, 1, 1, clamp);
    intrinsic pure amdgcn.sudot<n>(imm, i32, imm, i32, i32, imm) -> i32;
    amdgcn.sudot<n>(x, a, y, b, c, clamp) if dot_mixed_signs => v_dot<n>_i32_iu<bits>.signs.clamp(a, b, c, x, y, clamp);
}
for a in fp8 bf8, b in fp8 bf8 {
    intrinsic pure amdgcn.dot4.f32.<a>.<b>(i32, i32, f32) -> f32 if rdna4_additions => v_dot4_f32_<a>_<b>;
}
for (sign s) in (s i) (u u) {
    intrinsic pure amdgcn.<sign>dot2(v2i16, v2i16, i32, imm) -> i32 if dot2_integer => v_dot2_<s>32_<s>16.clamp;
}

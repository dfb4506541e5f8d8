// Loads, stores, atomics and fences. Their cache policies and waits are added by `src/lower/memory.rs`.

for (n name) in (4 b32) (8 b64) (16 b128) {
    priority 1 load[scalar bytes_<n>](scalar_address_mode(base, index, offset)) => s_load_<name>(base, index, offset);
}
// Words of a kernel's argument segment: its address, and their offset.
node pure uniform load_arguments(i64, imm) => load_arguments;

for (space name mode) in (global global global_address_mode) (scratch scratch scratch_address_mode) {
    for (n loaded stored) in (1 u8 b8) (2 u16 b16) (4 b32 b32) (8 b64 b64) (12 b96 b96) (16 b128 b128) {
        load[in_<space> bytes_<n>](<mode>(lane, base, offset)) => <name>_load_<loaded>(lane, base, offset);
        store[in_<space> bytes_<n>](<mode>(lane, base, offset), values...) => <name>_store_<stored>(lane, values..., base, offset);
    }
    for (n bits) in (1 8) (2 16) {
        priority 2 sext_inreg:i32(load[in_<space> bytes_<n>](<mode>(lane, base, offset)), <bits>) => <name>_load_i<bits>(lane, base, offset);
    }
}
for (n loaded stored) in (1 u8 b8) (2 u16 b16) (4 b32 b32) (8 b64 b64) (12 b96 b96) (16 b128 b128) {
    load[in_lds bytes_<n>](lds_address_mode(address, offset)) => ds_load_<loaded>(address, offset);
    store[in_lds bytes_<n>](lds_address_mode(address, offset), values...) => ds_store_<stored>(address, values..., offset);
    // The hardware picks a flat access's memory before it adds the offset, so none is folded.
    load[in_flat bytes_<n>](address) => flat_load_<loaded>(address, 0);
    store[in_flat bytes_<n>](address, values...) => flat_store_<stored>(address, values..., 0);

    // The resource, the offsets of the lane and of the wave, and the cache policy.
    node reads buffer_load_<n>(i64, i64, ptr, i32, imm);
    node writes buffer_store_<n>(i64, i64, ptr, i32, imm, ...);
    buffer_load_<n>(low, high, buffer_offset(lane, offset), wave, policy) => buffer_load_<loaded>.policy(lane, low, high, wave, offset, policy);
    buffer_store_<n>(low, high, buffer_offset(lane, offset), wave, policy, values...)
        => buffer_store_<stored>.policy(lane, values..., low, high, wave, offset, policy);
}
for (n bits) in (1 8) (2 16) {
    priority 2 sext_inreg:i32(load[in_lds bytes_<n>](lds_address_mode(address, offset)), <bits>) => ds_load_i<bits>(address, offset);
}

// Each lane's value goes to one word of LDS or to four, from `target` on. The offset moves both addresses, so nothing is folded into it.
for (n name wide) in (1 u8 "") (2 u16 "") (4 b32 "") (12 b96 wide_loads_into_lds) (16 b128 wide_loads_into_lds) {
    node writes buffer_load_lds_<n>(i64, i64, ptr, i32, imm, imm, i32);
    buffer_load_lds_<n>(low, high, lane, wave, policy, offset, lds_address_mode(target, step)) if loads_into_lds <wide>
        => buffer_load_<name>.to_lds(set_m0:glue(target, step), lane, low, high, wave, offset, policy);
    node writes global_load_lds_<n>(i64, imm, imm, i32);
    global_load_lds_<n>(global_base(lane, base), policy, offset, lds_address_mode(target, step)) if lds_opcodes <wide>
        => global_load_lds_<name>.to_lds(set_m0:glue(target, step), lane, base, offset, policy);
}
for (n name) in (1 u8) (2 u16) (4 b32) {
    global_load_lds_<n>(global_base(lane, base), policy, offset, lds_address_mode(target, step)) if lds_flag
        => global_load_<name>.to_lds(set_m0:glue(target, step), lane, base, offset, policy);
}

intrinsic writes amdgcn.asyncmark() if loads_into_lds => async_mark;
intrinsic writes amdgcn.wait.asyncmark(imm) if loads_into_lds => async_wait;

// Each lane gets what others have read, so these must stay where they are.
for (bits w n) in (4 64 2) (6 96 3) (8 64 2) (16 64 2) {
    intrinsic writes amdgcn.ds.read.tr<bits>.b<w>(ptr) -> i32*<n>;
    amdgcn.ds.read.tr<bits>.b<w>(lds_address_mode(address, offset)) if cdna4_additions => ds_load_b<w>_tr_b<bits>(address, offset);
}

for (w bits n) in (32 64 2) (32 128 4) (64 64 1) (64 128 2) {
    intrinsic writes amdgcn.global.load.tr.b<bits>.w<w>(ptr) -> i32*<n>;
    amdgcn.global.load.tr.b<bits>.w<w>(global_address_mode(lane, base, offset)) if rdna4_additions wave<w>
        => global_load_tr_b<bits>(lane, base, offset);
}

// The pairs that `src/halves.rs` has found.
priority 3 load[bytes_2](fills_upper_half(low, address, offset)) => ds_load_u16_d16_hi.keep(low, address, offset);
priority 3 load[bytes_2](fills_lower_half(high, address, offset)) => ds_load_u16_d16.keep(high, address, offset);
priority 3 pack:i32(_, filled_by(both)) => low(both);

for (n stored) in (1 b8) (2 b16) {
    store[in_global bytes_<n>](global_address_mode(lane, base, offset), lshr:i32(a, 16))
        => global_store_<stored>(lane, upper_half:i32(a), base, offset);
    store[in_lds bytes_<n>](lds_address_mode(address, offset), lshr:i32(a, 16)) => ds_store_<stored>(address, upper_half:i32(a), offset);
    store[in_flat bytes_<n>](address, lshr:i32(a, 16)) => flat_store_<stored>(address, upper_half:i32(a), 0);
    buffer_store_<n>(low, high, buffer_offset(lane, offset), wave, policy, lshr:i32(a, 16))
        => buffer_store_<stored>.policy(lane, upper_half:i32(a), low, high, wave, offset, policy);
}

for (t w) in (i32 32) (i64 64) {
    for (op name ds s) in (xchg swap storexchg b) (add add add u) (sub sub sub u) (and and and b) (or or or b) (xor xor xor b)
        (smax max max i) (smin min min i) (umax max max u) (umin min min u) (inc inc inc u) (dec dec dec u)
    {
        atomic_<op>:<t>[in_lds](lds_address_mode(address, offset), value) => ds_<ds>_rtn_<s><w>(address, value, offset);
        atomic_<op>:<t>[in_flat](address, value) => flat_atomic_<name>_<s><w>(address, value, 0);
        priority -1 atomic_<op>:<t>(global_address_mode(lane, base, offset), value) => global_atomic_<name>_<s><w>(lane, value, base, offset);
    }
    for (op name) in (add add_u) (sub sub_u) (and and_b) (or or_b) (xor xor_b) (smax max_i) (smin min_i) (umax max_u) (umin min_u) {
        atomic_<op>:<t>[in_lds unused](lds_address_mode(address, offset), value) => ds_<name><w>(address, value, offset);
    }
    cmpxchg:<t>[in_lds](lds_address_mode(address, offset), expected, new) if ds_cmpst => ds_cmpst_rtn_b<w>(address, expected, new, offset);
    cmpxchg:<t>[in_lds](lds_address_mode(address, offset), expected, new) if ds_cmpstore => ds_cmpstore_rtn_b<w>(address, new, expected, offset);
    cmpxchg:<t>[in_flat](address, expected, new) => flat_atomic_cmpswap_b<w>(address, new, expected, 0);
    priority -1 cmpxchg:<t>(global_address_mode(lane, base, offset), expected, new)
        => global_atomic_cmpswap_b<w>(lane, new, expected, base, offset);
}
// `has_atomic` says in which spaces each of these is admitted.
atomic_fadd:f32[in_lds](lds_address_mode(address, offset), value) => ds_add_rtn_f32(address, value, offset);
atomic_fadd:f32[in_lds unused](lds_address_mode(address, offset), value) => ds_add_f32(address, value, offset);
priority -2 atomic_fadd:f32(lds_address_mode(address, offset), value) => ds_add_rtn_f32(address, value, offset);
atomic_fadd:f64[in_lds](lds_address_mode(address, offset), value) if lds_add_f64 => ds_add_rtn_f64(address, value, offset);
for t in f16 bf16 {
    atomic_fadd:v2<t>[in_lds](lds_address_mode(address, offset), value) if packed_atomics => ds_pk_add_rtn_<t>(address, value, offset);
}
for op in max min {
    for t in f32 f64 {
        atomic_f<op>:<t>[in_lds](lds_address_mode(address, offset), value) => ds_<op>_rtn_<t>(address, value, offset);
        atomic_f<op>:<t>[in_lds unused](lds_address_mode(address, offset), value) => ds_<op>_<t>(address, value, offset);
        // This makes it legal where only LDS has it.
        priority -2 atomic_f<op>:<t>(lds_address_mode(address, offset), value) => ds_<op>_rtn_<t>(address, value, offset);
    }
}
for (op t name needs flat) in (fadd_ftz f32 add_f32 atomic_add_f32 flat_add_f32) (fadd f32 add_f32 atomic_add_f32 flat_add_f32)
    (fadd f64 add_f64 atomic_add_f64 "") (fadd v2f16 pk_add_f16 atomic_add_v2f16 packed_atomics) (fadd v2bf16 pk_add_bf16 packed_atomics "")
    (fmax f32 max_f32 atomic_minmax_f32 "") (fmin f32 min_f32 atomic_minmax_f32 "")
    (fmax f64 max_f64 atomic_minmax_f64 "") (fmin f64 min_f64 atomic_minmax_f64 "")
{
    atomic_<op>:<t>[in_flat](address, value) if <needs> <flat> => flat_atomic_<name>(address, value, 0);
    priority -1 atomic_<op>:<t>(global_address_mode(lane, base, offset), value) if <needs> => global_atomic_<name>(lane, value, base, offset);
}

fence() => fence();

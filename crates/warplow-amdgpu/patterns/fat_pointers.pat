// Accesses through buffer fat pointers. As for other pointers, `src/lower/memory.rs` adds their cache policies and waits.

// The words of the resource, then an offset, or an index and an offset.
node pure buffer_address(i32*4, ptr) -> i32;

for place in "buffer_address[shared](x, y, z, w, buffer_offset(lane, offset))" {
    for (n loaded stored) in (1 u8 b8) (2 u16 b16) (4 b32 b32) (8 b64 b64) (12 b96 b96) (16 b128 b128) {
        priority 1 load[bytes_<n>](<place>) => buffer_load_<loaded>(lane, x, y, z, w, 0, offset);
        priority 1 store[bytes_<n>](<place>, values...) => buffer_store_<stored>(lane, values..., x, y, z, w, 0, offset);
    }
    for (n bits) in (1 8) (2 16) {
        priority 2 sext_inreg:i32(load[bytes_<n>](<place>), <bits>) => buffer_load_i<bits>(lane, x, y, z, w, 0, offset);
    }
    for bits in 32 64 {
        for (op name s) in (xchg swap b) (add add u) (sub sub u) (and and b) (or or b) (xor xor b) (smax max i) (smin min i)
            (umax max u) (umin min u) (inc inc u) (dec dec u)
        {
            priority 1 atomic_<op>:i<bits>(<place>, value) => buffer_atomic_<name>_<s><bits>(lane, value, x, y, z, w, 0, offset);
        }
        priority 1 cmpxchg:i<bits>(<place>, expected, new) => buffer_atomic_cmpswap_b<bits>(lane, new, expected, x, y, z, w, 0, offset);
    }
    for (op t name needs) in (fadd_ftz f32 add_f32 atomic_add_f32) (fadd f32 add_f32 atomic_add_f32)
        (fadd f64 add_f64 atomic_add_f64) (fadd v2f16 pk_add_f16 atomic_add_v2f16)
        (fadd v2bf16 pk_add_bf16 atomic_add_v2bf16) (fmax f32 max_f32 atomic_minmax_f32) (fmin f32 min_f32 atomic_minmax_f32)
        (fmax f64 max_f64 atomic_minmax_f64) (fmin f64 min_f64 atomic_minmax_f64)
    {
        priority 1 atomic_<op>:<t>(<place>, value) if <needs> => buffer_atomic_<name>(lane, value, x, y, z, w, 0, offset);
    }
}

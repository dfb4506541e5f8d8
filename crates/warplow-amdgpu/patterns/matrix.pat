// Matrix products.

// The intrinsic, the instruction, and the registers of both factors together and of the result.
for (name op factor n out m) in
    (f32.32x32x1f32 f32_32x32x1_2b_f32 f32 2 f32 32) (f32.16x16x1f32 f32_16x16x1_4b_f32 f32 2 f32 16) (f32.4x4x1f32 f32_4x4x1_16b_f32 f32 2 f32 4)
    (f32.32x32x2f32 f32_32x32x2_f32 f32 2 f32 16) (f32.16x16x4f32 f32_16x16x4_f32 f32 2 f32 4)
    (f32.32x32x4f16 f32_32x32x4_2b_f16 i32 4 f32 32) (f32.16x16x4f16 f32_16x16x4_4b_f16 i32 4 f32 16) (f32.4x4x4f16 f32_4x4x4_16b_f16 i32 4 f32 4)
    (f32.32x32x8f16 f32_32x32x8_f16 i32 4 f32 16) (f32.16x16x16f16 f32_16x16x16_f16 i32 4 f32 4)
    (f32.32x32x4bf16.1k f32_32x32x4_2b_bf16 i32 4 f32 32) (f32.16x16x4bf16.1k f32_16x16x4_4b_bf16 i32 4 f32 16)
    (f32.4x4x4bf16.1k f32_4x4x4_16b_bf16 i32 4 f32 4) (f32.32x32x8bf16.1k f32_32x32x8_bf16 i32 4 f32 16)
    (f32.16x16x16bf16.1k f32_16x16x16_bf16 i32 4 f32 4)
    (i32.32x32x4i8 i32_32x32x4_2b_i8 i32 2 i32 32) (i32.16x16x4i8 i32_16x16x4_4b_i8 i32 2 i32 16) (i32.4x4x4i8 i32_4x4x4_16b_i8 i32 2 i32 4)
    (f64.16x16x4f64 f64_16x16x4_f64 f64 2 f64 4) (f64.4x4x4f64 f64_4x4x4_4b_f64 f64 2 f64 1)
{
    intrinsic pinned amdgcn.mfma.<name>(<factor>*<n>, <out>*<m>, imm*3) -> <out>*<m> if mfma => v_mfma_<op>.broadcast;
}
for (name op out m) in (i32.32x32x8i8 i32_32x32x8_i8 i32 16) (i32.16x16x16i8 i32_16x16x16_i8 i32 4)
    (f32.32x32x2bf16 f32_32x32x2_2b_bf16_pairs f32 32) (f32.16x16x2bf16 f32_16x16x2_4b_bf16_pairs f32 16)
    (f32.4x4x2bf16 f32_4x4x2_16b_bf16_pairs f32 4) (f32.32x32x4bf16 f32_32x32x4_bf16_pairs f32 16) (f32.16x16x8bf16 f32_16x16x8_bf16_pairs f32 4)
{
    intrinsic pinned amdgcn.mfma.<name>(i32*2, <out>*<m>, imm*3) -> <out>*<m> if mfma_narrow => v_mfma_<op>.broadcast;
}
for (shape m) in (32x32x4 16) (16x16x8 4) {
    intrinsic pinned amdgcn.mfma.f32.<shape>.xf32(f32*4, f32*<m>, imm*3) -> f32*<m> if mfma_xf32 => v_mfma_f32_<shape>_xf32.broadcast;
}
for (shape m) in (32x32x16 16) (16x16x32 4) {
    intrinsic pinned amdgcn.mfma.i32.<shape>.i8(i64*2, i32*<m>, imm*3) -> i32*<m> if mfma_wide_i8 => v_mfma_i32_<shape>_i8.broadcast;
}
for a in fp8 bf8, b in fp8 bf8, (shape m) in (32x32x16 16) (16x16x32 4) {
    intrinsic pinned amdgcn.mfma.f32.<shape>.<a>.<b>(i64*2, f32*<m>, imm*3) -> f32*<m> if mfma_fp8 => v_mfma_f32_<shape>_<a>_<b>.broadcast;
}
for (t out small large) in (f16 f32 32 16) (bf16 f32 32 16) (i8 i32 64 32) {
    intrinsic pinned amdgcn.mfma.<out>.16x16x<small>.<t>(i32*8, <out>*4, imm*3) -> <out>*4 if mfma_long
        => v_mfma_<out>_16x16x<small>_<t>.broadcast;
    intrinsic pinned amdgcn.mfma.<out>.32x32x<large>.<t>(i32*8, <out>*16, imm*3) -> <out>*16 if mfma_long
        => v_mfma_<out>_32x32x<large>_<t>.broadcast;
}

// `src/intrinsics/matrix.rs` makes these. Each factor is padded to eight words, and the formats come last.
for (shape m) in (32x32x64 16) (16x16x128 4) {
    node pinned unscaled_<shape>(i32*16, f32*<m>, imm*3) -> f32*<m> if mfma_scaled => v_mfma_f32_<shape>_f8f6f4.broadcast;
    node pinned scaled_<shape>(f32*<m>, i32*18, imm*4) -> f32*<m> if mfma_scaled => v_mfma_scale_f32_<shape>_f8f6f4.scaled;
}

// Sparse ones, with the words of both factors and where the accumulator ends. The indices and their selectors follow it.
for (shape_16 shape_8 n m end stop needs) in (16x16x32 16x16x64 6 4 10 13 smfmac) (32x32x16 32x32x32 6 16 22 25 smfmac)
    (16x16x64 16x16x128 12 4 16 19 mfma_long) (32x32x32 32x32x64 12 16 28 31 mfma_long)
{
    for (name op out also) in (f32.<shape_16>.f16 f32_<shape_16>_f16 f32 "") (f32.<shape_16>.bf16 f32_<shape_16>_bf16 f32 "")
        (i32.<shape_8>.i8 i32_<shape_8>_i8 i32 "") (f32.<shape_8>.fp8.fp8 f32_<shape_8>_fp8_fp8 f32 mfma_fp8)
        (f32.<shape_8>.fp8.bf8 f32_<shape_8>_fp8_bf8 f32 mfma_fp8) (f32.<shape_8>.bf8.fp8 f32_<shape_8>_bf8_fp8 f32 mfma_fp8)
        (f32.<shape_8>.bf8.bf8 f32_<shape_8>_bf8_bf8 f32 mfma_fp8)
    {
        intrinsic pinned amdgcn.smfmac.<name>(i32*<n>, <out>*<m>, i32, imm*2) -> <out>*<m>;
        amdgcn.smfmac.<name>(all...) if <needs> <also> => v_smfmac_<op>.broadcast(all[<n>..<end>], all[0..<n>], all[<end>..<stop>], 0);
    }
}

// WMMA. `declared_name` adds the size of the wave to each name, and `repeated` for RDNA3's layout. A lane has `m` words of
// the result, or `h` if that is of halves.
for (w m end) in (32 8 24) (64 4 20), t in f16 bf16 {
    intrinsic pinned amdgcn.wmma.f32.16x16x16.<t>.repeated.w<w>(i32*16, f32*<m>) -> f32*<m> if repeated_wmma wave<w> => v_wmma_f32_16x16x16_<t>;
    intrinsic pinned amdgcn.wmma.<t>.16x16x16.<t>.repeated.w<w>(i32*<end>, imm) -> i32*<m> if repeated_wmma wave<w>
        => v_wmma_<t>_16x16x16_<t>.upper;
    intrinsic pinned amdgcn.wmma.<t>.16x16x16.<t>.tied.repeated.w<w>(i32*<end>, imm) -> i32*<m>;
    amdgcn.wmma.<t>.16x16x16.<t>.tied.repeated.w<w>(all...) if repeated_wmma wave<w> => v_wmma_<t>_16x16x16_<t>.keep.upper(all[16..<end>], all...);
}
for (w m h) in (32 8 4) (64 4 2) {
    for t in f16 bf16 {
        intrinsic pinned amdgcn.wmma.f32.16x16x16.<t>.w<w>(i32*<m>, f32*<m>) -> f32*<m> if wmma wave<w> => v_wmma_f32_16x16x16_<t>;
    }
    for a in fp8 bf8, b in fp8 bf8 {
        intrinsic pinned amdgcn.wmma.f32.16x16x16.<a>.<b>.w<w>(i32*<h>, f32*<m>) -> f32*<m> if wmma wave<w> => v_wmma_f32_16x16x16_<a>_<b>;
    }
}
for (w h end) in (32 4 12) (64 2 6), t in f16 bf16 {
    intrinsic pinned amdgcn.wmma.<t>.16x16x16.<t>.w<w>(i32*<end>, imm) -> i32*<h>;
    amdgcn.wmma.<t>.16x16x16.<t>.w<w>(all...) if wmma wave<w> => v_wmma_<t>_16x16x16_<t>(all[0..<end>]);
}
// Each factor has `n` words, after a flag for its sign. The second's flag is at `flag`, and the accumulator ends at `end`.
for (shape t way w needs n m flag b end) in
    (16 iu8 repeated.w 32 repeated_wmma 4 8 5 6 18) (16 iu4 repeated.w 32 repeated_wmma 2 8 3 4 14)
    (16 iu8 w 32 wmma 2 8 3 4 14) (16 iu4 w 32 wmma 1 8 2 3 12) (32 iu4 w 32 wmma 2 8 3 4 14)
    (16 iu8 repeated.w 64 repeated_wmma 4 4 5 6 14) (16 iu4 repeated.w 64 repeated_wmma 2 4 3 4 10)
    (16 iu8 w 64 wmma 1 4 2 3 8) (16 iu4 w 64 wmma 1 4 2 3 8) (32 iu4 w 64 wmma 1 4 2 3 8)
{
    intrinsic pinned amdgcn.wmma.i32.16x16x<shape>.<t>.<way><w>(imm, i32*<n>, imm, i32*<n>, i32*<m>, imm) -> i32*<m>;
    amdgcn.wmma.i32.16x16x<shape>.<t>.<way><w>(all...) if <needs> wave<w>
        => v_wmma_i32_16x16x<shape>_<t>.signs.clamp(all[1..<flag>], all[<b>..<end>], all[0], all[<flag>], all[<end>]);
}

// Sparse WMMA, as `src/intrinsics/matrix.rs` makes it: the accumulator, both factors in `n` words, and the indices.
for (w m h n bytes) in (32 8 4 12 6) (64 4 2 6 3) {
    for t in f16 bf16 {
        intrinsic pinned amdgcn.swmmac.f32.16x16x32.<t>.w<w>(f32*<m>, i32*<n>, i32) -> f32*<m> if wmma wave<w> => v_swmmac_f32_16x16x32_<t>;
        intrinsic pinned amdgcn.swmmac.<t>.16x16x32.<t>.w<w>(i32*<h>, i32*<n>, i32) -> i32*<h> if wmma wave<w> => v_swmmac_<t>_16x16x32_<t>;
    }
    for a in fp8 bf8, b in fp8 bf8 {
        intrinsic pinned amdgcn.swmmac.f32.16x16x32.<a>.<b>.w<w>(f32*<m>, i32*<bytes>, i32) -> f32*<m> if wmma wave<w>
            => v_swmmac_f32_16x16x32_<a>_<b>;
    }
}
for (k t w m n) in (32 iu8 32 8 6) (32 iu4 32 8 3) (64 iu4 32 8 6) (32 iu8 64 4 3) (32 iu4 64 4 2) (64 iu4 64 4 3) {
    intrinsic pinned amdgcn.swmmac.i32.16x16x<k>.<t>.w<w>(i32*<m>, i32*<n>, i32, imm*3) -> i32*<m> if wmma wave<w>
        => v_swmmac_i32_16x16x<k>_<t>.signs.clamp;
}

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

for t in f16 bf16 {
    intrinsic pinned amdgcn.wmma.f32.16x16x16.<t>(i32*16, f32*8) -> f32*8 if repeated_wmma wave32 => v_wmma_f32_16x16x16_<t>;
    intrinsic pinned amdgcn.wmma.<t>.16x16x16.<t>(i32*24, imm) -> i32*8 if repeated_wmma wave32 => v_wmma_<t>_16x16x16_<t>.upper;
}
for (t n b flag c end) in (iu8 4 6 5 10 18) (iu4 2 4 3 6 14) {
    intrinsic pinned amdgcn.wmma.i32.16x16x16.<t>(imm, i32*<n>, imm, i32*<n>, i32*8, imm) -> i32*8;
    amdgcn.wmma.i32.16x16x16.<t>(all...) if repeated_wmma wave32
        => v_wmma_i32_16x16x16_<t>.signs.clamp(all[1..<flag>], all[<b>..<end>], all[0], all[<flag>], all[<end>]);
}

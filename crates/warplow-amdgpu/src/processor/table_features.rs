//! The features of the pattern files that an opcode table decides. The build script checks the rules by the same file.

use warplow_amdgpu_isa::{Isa, Op, Traits};

/// `None` for a feature that depends on more than the table.
pub fn table_has(isa: Isa, feature: &str) -> Option<bool> {
    let factor_words = isa.row(Op::VWmmaF3216x16x16F16).map(|row| row.src[0].dwords);
    Some(match feature {
        "wave32" => isa.wave_size() == 32,
        "wave64" => isa.wave_size() == 64,
        "sdwa" => isa.row(Op::VMovB32).is_some_and(|row| row.traits.contains(Traits::SDWA)),
        "half_results" => {
            isa.row(Op::VCvtF16F32).is_some_and(|row| row.op_sel != 0 || row.traits.contains(Traits::SDWA))
        }
        "loads_into_lds" => isa.row(Op::BufferLoadB32).is_some_and(|row| row.traits.contains(Traits::TO_LDS)),
        "lds_flag" => isa.row(Op::GlobalLoadB32).is_some_and(|row| row.traits.contains(Traits::TO_LDS)),
        // On RDNA3, each run of 16 lanes holds all of both factors.
        "repeated_wmma" => factor_words == Some(8),
        "wmma" => factor_words.is_some_and(|words| words < 8),
        _ => isa.row(member_of(feature)?).is_some(),
    })
}

/// One of a group of instructions that processors have or lack together.
fn member_of(group: &str) -> Option<Op> {
    Some(match group {
        "memtime" => Op::SMemtime,
        "sendmsg_rtn" => Op::SSendmsgRtnB64,
        "denorm_mode" => Op::SDenormMode,
        "scalar_stores" => Op::SDcacheWb,
        "packed_f32" => Op::VPkAddF32,
        "xor3" => Op::VXor3B32,
        "lshl_add_u64" => Op::VLshlAddU64,
        "fma_legacy" => Op::VFmaDx9ZeroF32,
        "fp8_conversions" => Op::VCvtPkFp8F32,
        "permlane16" => Op::VPermlane16B32,
        "permlane64" => Op::VPermlane64B32,
        "ds_cmpst" => Op::DsCmpstRtnB32,
        "ds_cmpstore" => Op::DsCmpstoreRtnB32,
        "lds_add_f64" => Op::DsAddRtnF64,
        "atomic_add_f64" => Op::GlobalAtomicAddF64,
        "atomic_add_v2f16" => Op::BufferAtomicPkAddF16,
        "atomic_minmax_f32" => Op::BufferAtomicMaxF32,
        "atomic_minmax_f64" => Op::BufferAtomicMaxF64,
        "atomic_csub" => Op::BufferAtomicCsubU32,
        "dot_signed" => Op::VDot4I32I8,
        "dot_mixed_signs" => Op::VDot4I32Iu8,
        "dot2_integer" => Op::VDot2I32I16,
        "dot2_f32_bf16" => Op::VDot2F32Bf16,
        "dot2_16_bit" => Op::VDot2F16F16,
        "mfma" => Op::VMfmaF6416x16x4F64,
        "mfma_xf32" => Op::VMfmaF3216x16x8Xf32,
        "mfma_wide_i8" => Op::VMfmaI3216x16x32I8,
        "mfma_fp8" => Op::VMfmaF3216x16x32Fp8Fp8,
        "lds_opcodes" => Op::GlobalLoadLdsB32,
        "wide_loads_into_lds" => Op::GlobalLoadLdsB128,
        "mfma_long" => Op::VMfmaF3216x16x32F16,
        "mfma_scaled" => Op::VMfmaScaleF3216x16x128F8f6f4,
        "smfmac" => Op::VSmfmacF3216x16x32F16,
        "scaled_conversions" => Op::VCvtScalef32PkFp8F32,
        "minimum3" => Op::VMinimum3F32,
        "barrier" => Op::SBarrier,
        "mfma_narrow" => Op::VMfmaI3216x16x16I8,
        "atomic_add_f32" => Op::GlobalAtomicAddF32,
        "flat_add_f32" => Op::FlatAtomicAddF32,
        "packed_atomics" => Op::FlatAtomicPkAddBf16,
        "atomic_add_v2bf16" => Op::BufferAtomicPkAddBf16,
        "cdna4_additions" => Op::VBitop3B32,
        "rdna4_additions" => Op::SBarrierSignal,
        _ => return None,
    })
}

//! What a mnemonic says that probing cannot: its spelling on gfx11, its operands' types, and its kind of immediate.

/// gfx9 and gfx10 operations that gfx11 renamed outright.
#[rustfmt::skip]
const RENAMED: &[(&str, &str)] = &[
    ("s_ff1_i32_b32", "s_ctz_i32_b32"), ("s_ff1_i32_b64", "s_ctz_i32_b64"), ("s_flbit_i32_b32", "s_clz_i32_u32"),
    ("s_flbit_i32_b64", "s_clz_i32_u64"), ("s_flbit_i32", "s_cls_i32"), ("s_flbit_i32_i64", "s_cls_i32_i64"),
    ("v_ffbh_u32", "v_clz_i32_u32"), ("v_ffbl_b32", "v_ctz_i32_b32"), ("v_ffbh_i32", "v_cls_i32"),
    ("v_addc_co_u32", "v_add_co_ci_u32"), ("v_subb_co_u32", "v_sub_co_ci_u32"), ("v_subbrev_co_u32", "v_subrev_co_ci_u32"),
    ("v_add_u32", "v_add_nc_u32"), ("v_sub_u32", "v_sub_nc_u32"), ("v_subrev_u32", "v_subrev_nc_u32"),
    ("v_add_i32", "v_add_nc_i32"), ("v_sub_i32", "v_sub_nc_i32"), ("v_add_u16", "v_add_nc_u16"),
    ("v_sub_u16", "v_sub_nc_u16"), ("v_add_i16", "v_add_nc_i16"), ("v_sub_i16", "v_sub_nc_i16"),
    ("v_cvt_rpi_i32_f32", "v_cvt_nearest_i32_f32"), ("v_cvt_flr_i32_f32", "v_cvt_floor_i32_f32"),
    ("v_mul_legacy_f32", "v_mul_dx9_zero_f32"), ("v_dot2c_f32_f16", "v_dot2acc_f32_f16"),
    ("v_fma_legacy_f32", "v_fma_dx9_zero_f32"), ("v_fmac_legacy_f32", "v_fmac_dx9_zero_f32"),
    ("s_inst_prefetch", "s_set_inst_prefetch_distance"),
    ("global_load_dword_addtid", "global_load_addtid_b32"), ("global_store_dword_addtid", "global_store_addtid_b32"),
];

/// What gfx12 calls gfx11's operations, besides those to which it adds `_num`.
#[rustfmt::skip]
const RENAMED_SINCE: &[(&str, &str)] = &[
    ("s_add_co_u32", "s_add_u32"), ("s_add_co_i32", "s_add_i32"), ("s_add_co_ci_u32", "s_addc_u32"),
    ("s_sub_co_u32", "s_sub_u32"), ("s_sub_co_i32", "s_sub_i32"), ("s_sub_co_ci_u32", "s_subb_u32"),
    ("s_addk_co_i32", "s_addk_i32"), ("v_mad_co_u64_u32", "v_mad_u64_u32"), ("v_mad_co_i64_i32", "v_mad_i64_i32"),
    ("s_wait_alu", "s_waitcnt_depctr"), ("global_atomic_sub_clamp_u32", "global_atomic_csub_u32"),
    ("buffer_atomic_sub_clamp_u32", "buffer_atomic_csub_u32"),
];

/// Words that gfx11 respelled wherever they occur.
#[rustfmt::skip]
const RESPELLED: &[(&str, &str)] = &[
    ("andn1", "and_not0"), ("andn2", "and_not1"), ("orn1", "or_not0"), ("orn2", "or_not1"), ("tru", "t"),
    ("pknorm", "pk_norm"), ("pkrtz", "pk_rtz"), ("read", "load"), ("read2", "load_2addr"),
    ("read2st64", "load_2addr_stride64"), ("write", "store"), ("write2", "store_2addr"),
    ("write2st64", "store_2addr_stride64"), ("wrxchg", "storexchg"), ("wrxchg2", "storexchg_2addr"),
    ("wrxchg2st64", "storexchg_2addr_stride64"), ("byte", "b8"), ("ubyte", "u8"), ("sbyte", "i8"), ("short", "b16"),
    ("ushort", "u16"), ("sshort", "i16"), ("dword", "b32"), ("dwordx2", "b64"), ("dwordx3", "b96"), ("dwordx4", "b128"),
    ("dwordx8", "b256"), ("dwordx16", "b512"),
];

/// The name of the operation that a gfx12 mnemonic stands for.
pub fn from_newer(mnemonic: &str) -> String {
    let renamed = RENAMED_SINCE.iter().find(|(new, _)| *new == mnemonic);
    renamed.map_or_else(|| mnemonic.replace("_num_", "_"), |(_, old)| old.to_string())
}

/// gfx942's name for a product of gfx90a, such as `v_mfma_f32_32x32x4bf16_1k`, which does not count its blocks.
fn product_with_blocks(mnemonic: &str) -> Option<String> {
    let (result, rest) = mnemonic.strip_prefix("v_mfma_")?.split_once('_')?;
    let (shape, factors) = rest.split_at(rest.find(['f', 'b', 'i'])?);
    let sizes: Vec<u32> = shape.split('x').filter_map(|size| size.parse().ok()).collect();
    // A lane holds so many elements of each factor.
    let (factors, elements) = match factors {
        "bf16" => ("bf16_pairs", 2),
        "bf16_1k" => ("bf16", 4),
        "f32" | "f64" => (factors, 1),
        _ => (factors, 4),
    };
    Some(match 64 * elements / (sizes[0] * sizes[2]) {
        1 => format!("v_mfma_{result}_{shape}_{factors}"),
        blocks => format!("v_mfma_{result}_{shape}_{blocks}b_{factors}"),
    })
}

/// The name of the operation that a gfx9 or gfx10 mnemonic stands for. `ds_cmpst_*` keep theirs: gfx11's
/// `ds_cmpstore_*` take their operands in the other order.
pub fn from_older(cpu: &str, mnemonic: &str) -> String {
    if cpu == "gfx90a"
        && let Some(name) = product_with_blocks(mnemonic)
    {
        return name;
    }
    if let Some((_, new)) = RENAMED.iter().find(|(old, _)| *old == mnemonic) {
        return new.to_string();
    }
    if mnemonic.starts_with("v_accvgpr") {
        return mnemonic.into();
    }
    if let Some((space, rest)) =
        mnemonic.split_once("_atomic_").filter(|(_, rest)| !rest.contains("_f") && !rest.contains("pk_"))
    {
        let (name, bits) = rest.strip_suffix("_x2").map_or((rest, 32), |name| (name, 64));
        let (name, kind) = match name {
            "smin" | "smax" => (&name[1..], 'i'),
            "umin" | "umax" => (&name[1..], 'u'),
            "fmin" | "fmax" | "fcmpswap" => (&name[1..], 'f'),
            "add" | "sub" | "csub" | "inc" | "dec" => (name, 'u'),
            _ => (name, 'b'),
        };
        return format!("{space}_atomic_{name}_{kind}{bits}");
    }
    let mut words: Vec<&str> = mnemonic
        .split('_')
        .map(|word| RESPELLED.iter().find(|entry| entry.0 == word).map_or(word, |entry| entry.1))
        .collect();
    // Outside LDS, `d16` and `d16_hi` now come before the size.
    if let Some(at) = words.iter().position(|word| *word == "d16").filter(|_| words[0] != "ds") {
        let end = at + 1 + usize::from(words.get(at + 1) == Some(&"hi"));
        words[at - 1..end].rotate_left(1);
    }
    words.join("_")
}

pub fn has(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

/// Graphics, debugging, prefetching and address-translation instructions whose operands have no place in a row, and
/// the named barriers that `llvm-mc` takes for gfx1200, which has none.
pub fn is_left_out(name: &str) -> bool {
    has(name, &["s_prefetch", "s_buffer_prefetch", "_block", "ds_bvh_stack_push", "v_interp", "s_barrier_init", "s_barrier_join", "s_barrier_leave", "s_alloc_vgpr", "s_atc_probe", "s_version", "buffer_store_lds", "buffer_load_lds", "_cbranch_g_fork", "s_cbranch_join"])
        // It is the first half of a scaled product, and means nothing alone.
        || name == "v_mfma_ld_scale_b32"
}

/// Whether it is a conversion that puts a byte or a half in its destination, and keeps the rest.
pub fn is_partial(name: &str) -> bool {
    let is_narrow = has(name, &["_fp8_", "_bf8_", "_fp4_", "scalef32_f16_"]);
    name.contains("cvt_scalef32") && is_narrow || has(name, &["cvt_sr_f16", "cvt_sr_bf16"])
}

/// The operands of a scaled conversion are the data, a random number if it rounds by one, and the scale.
fn scaled_conversion_type(name: &str, slot: &str, dwords: u32, [to, from]: [&str; 2]) -> &'static str {
    let data = match slot {
        "d0" if is_partial(name) => return "b32",
        "d0" => to,
        "s0" => from,
        "s1" if name.contains("_sr_") => return "b32",
        _ => return "f32",
    };
    match (data, name.contains("_pk")) {
        ("f32", _) if dwords == 2 => "v2f32",
        ("f32", _) => "f32",
        ("f16", true) => "v2f16",
        ("f16", false) => "f16",
        ("bf16", true) => "v2bf16",
        ("bf16", false) => "bf16",
        _ => "b32",
    }
}

/// The type of an ALU operand that covers `dwords` registers. `slot` is `d0`, `s0` and so on.
pub fn operand_type(name: &str, slot: &str, dwords: u32) -> &'static str {
    let is_type = |word: &&str| {
        let digits = word.trim_start_matches(['b', 'f', 'i', 'u', 'p', 'x']);
        digits.len() < word.len() && digits.parse::<u8>().is_ok() || word.starts_with("ubyte")
    };
    let types: Vec<_> = name.split('_').filter(is_type).collect();
    let (first, last) = (*types.first().unwrap_or(&"b32"), *types.last().unwrap_or(&"b32"));
    let product = has(name, &["v_dot", "mfma", "wmma"]);
    let word = match slot {
        _ if name.contains("cvt_scalef32") => return scaled_conversion_type(name, slot, dwords, [first, last]),
        "s2" if has(name, &["smfmac", "swmmac"]) => return "b32",
        "d0" if has(name, &["cvt_pk_f32"]) => return "v2f32",
        "d0" if has(name, &["cvt_pk_", "cvt_sr_", "v_pack", "sad_"]) => "b32",
        "d0" if has(name, &["sat_pk", "ashr_pk"]) => "b16",
        "d0" => first,
        _ if has(name, &["sad_", "sat_pk"]) => "b32",
        _ if has(name, &["fma_mix"]) => "f16",
        "s1" if name == "v_ldexp_f16" || has(name, &["class_f16"]) => "b16",
        "s1" | "s2" if has(name, &["ldexp", "_class_", "trig_preop", "cvt_pk_u8", "cvt_sr_"]) => "b32",
        "s2" if product || name.starts_with("v_mad_") => first,
        "s0" | "s1" if has(name, &["mfma", "wmma"]) => return "b32",
        _ if name.starts_with("s_cvt_hi") => "b32",
        _ if name.starts_with("s_") && !last.ends_with("64") && !last.starts_with('f') => "b32",
        _ => last,
    };
    let packed = name.starts_with("v_pk_") || name.starts_with("v_dot2") && matches!(slot, "s0" | "s1");
    match word {
        "f16" if packed => "v2f16",
        "bf16" if packed => "v2bf16",
        "b16" | "i16" | "u16" if packed => "v2b16",
        "f32" | "b32" if packed => "v2f32",
        "f16" | "bf16" if dwords > 1 => {
            if word == "f16" {
                "v2f16"
            } else {
                "v2bf16"
            }
        }
        "f16" => "f16",
        "bf16" => "bf16",
        "b16" | "i16" | "u16" if !name.starts_with("s_") => "b16",
        "f32" => "f32",
        "f64" if dwords > 1 => "f64",
        "i64" if dwords == 2 => "i64",
        _ if dwords == 2 && !product => "b64",
        _ => "b32",
    }
}

/// The class of a vector ALU operand, where it is narrower than what its field could hold.
pub fn vector_class(name: &str, slot: &str, dwords: u32) -> Option<&'static str> {
    let matrix = has(name, &["mfma"]);
    Some(match slot {
        "d1" => "mask",
        "d0" if name.starts_with("v_cmp") => "mask",
        "d0" if name.starts_with("v_read") || name.starts_with("v_s_") => "sgpr",
        _ if name.starts_with("v_s_") => "scalar",
        _ if has(name, &["16_var_"]) => "vgpr",
        "d0" if has(name, &["accvgpr_write", "accvgpr_mov"]) => "agpr",
        "d0" if matrix => "vector",
        "d0" => "vgpr",
        "s0" if has(name, &["accvgpr_read", "accvgpr_mov"]) => "agpr",
        "s0" if has(name, &["v_read", "permlane", "v_swap", "v_movrels"]) => "vgpr",
        _ if dwords > 1 && name.contains("cvt_scalef32") => "vgpr",
        "s0" | "s1" if matrix => "vector",
        "s0" | "s1" if has(name, &["wmma"]) => "vgpr",
        "s2" if has(name, &["smfmac", "swmmac", "mqsad_u32"]) => "vgpr",
        "s2" if has(name, &["mfma", "wmma"]) => "accumulator",
        "s2" if has(name, &["cndmask", "_co_ci_"]) => "mask",
        _ if has(name, &["readlane", "writelane", "permlane"]) => "scalar",
        _ => return None,
    })
}

/// Whether the instruction reads its destination.
pub fn is_tied(name: &str) -> bool {
    let vector = [
        "fmac",
        "swmmac",
        "v_mac_",
        "dot2acc",
        "dot2c_",
        "dot4c_",
        "dot8c_",
        "pkaccum",
        "v_swap",
        "permlane16_swap",
        "permlane32_swap",
        "writelane",
        "fma_mixlo",
        "fma_mixhi",
    ];
    has(name, &vector) || is_partial(name) || has(name, &["s_addk", "s_mulk", "s_cmov", "s_bitset", "subvector_loop"])
}

/// The kind of a scalar instruction's immediate.
pub fn scalar_immediate(name: &str, format: &str) -> &'static str {
    match name {
        "s_waitcnt" => "waitcnt",
        "s_waitcnt_depctr" => "depctr",
        "s_delay_alu" => "delay",
        "s_endpgm" => "optional",
        _ if name.starts_with("s_wait_") => "hex",
        "s_clause" | "s_set_inst_prefetch_distance" | "s_round_mode" | "s_ttracedata_imm" => "hex",
        _ if has(name, &["branch", "s_call", "subvector_loop"]) => "branch",
        _ if has(name, &["etreg"]) => "hwreg",
        _ if has(name, &["sendmsg"]) => "message",
        _ if has(name, &["gpr_idx"]) => "gpr_index",
        _ if format == "sopk" => "hex",
        _ => "number",
    }
}

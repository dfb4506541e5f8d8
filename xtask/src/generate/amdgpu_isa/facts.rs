//! What the manuals say of an operation besides its operands: its pipeline, and the registers that it does not name.

use super::names::{has, is_partial};

/// The items of a table's line, for an operation by its name on gfx11.
pub fn items(cpu: &str, op: &str) -> Vec<String> {
    let list = |key: &str, registers: &[(bool, &str)]| {
        let names: Vec<_> = registers.iter().filter(|entry| entry.0).map(|entry| entry.1).collect();
        (!names.is_empty()).then(|| format!("{key}={}", names.join(",")))
    };
    let is_indexed = has(op, &["movrel", "swaprel", "gpr_idx_on"]);
    let changes_mask = has(op, &["_saveexec", "_wrexec", "subvector_loop", "_i_fork"]);
    let sets_index = has(op, &["gpr_idx_on", "gpr_idx_idx", "gpr_idx_mode"]);
    let takes_m0 = has(op, &["ds_load_addtid", "ds_store_addtid", "ds_append", "ds_consume", "_load_lds_"])
        || matches!(op, "s_sendmsg" | "s_sendmsghalt" | "s_ttracedata");
    let reads = [
        (has(op, &["s_addc_", "s_subb_", "s_cselect", "s_cmov", "s_cbranch_scc"]), "scc"),
        (has(op, &["v_div_fmas", "s_cbranch_vcc"]), "vcc"),
        (changes_mask || op.starts_with("s_cbranch_exec"), "exec"),
        (is_indexed || sets_index || takes_m0, "m0"),
    ];
    let writes = [
        (writes_scc(op) || op == "s_barrier_signal_isfirst", "scc"),
        (changes_mask || op.starts_with("v_cmpx"), "exec"),
        (sets_index, "m0"),
    ];
    let traits = [
        (op.contains("_atomic_") && ["f16", "f32", "f64"].iter().any(|ty| op.ends_with(ty)), "float"),
        (op.starts_with("v_") && op.contains("_swap_"), "swap"),
        (is_partial(op), "partial"),
        (op.ends_with("f8f6f4"), "formats"),
        (is_indexed, "indexed"),
    ];
    let traits = traits.into_iter().filter(|entry| entry.0).map(|entry| entry.1.to_string());
    traits.chain(pipeline(cpu, op)).chain(list("reads", &reads)).chain(list("writes", &writes)).collect()
}

fn writes_scc(op: &str) -> bool {
    const STEMS: &str = "abs absdiff add addc addk and ashr bcnt0 bcnt1 bfe bitcmp0 bitcmp1 cmp cmpk lshl lshl1 lshl2 \
                         lshl3 lshl4 lshr max min nand nor not or quadmask sub subb wqm xnor xor";
    let stem = op.strip_prefix("s_").and_then(|rest| rest.split('_').next());
    let leaves_it = op.ends_with("_f32") || op.ends_with("_f16") || op.contains("_nc_");
    stem.is_some_and(|stem| STEMS.split(' ').any(|known| known == stem) && (stem == "cmp" || !leaves_it))
}

/// Nothing for the pipeline that goes with the format.
fn pipeline(cpu: &str, op: &str) -> Option<String> {
    match op.strip_prefix("v_")?.trim_start_matches("s_").split('_').next()? {
        "exp" | "log" | "rcp" | "rsq" | "sqrt" | "sin" | "cos" => Some("pipeline=transcendental".into()),
        "mfma" | "smfmac" | "wmma" | "swmmac" => Some(matrix_pipeline(cpu, op)),
        word => word.starts_with("dot").then(|| "pipeline=dot".into()),
    }
}

/// The CDNA manuals' tables of passes, from a name such as `v_mfma_f32_32x32x4_2b_f16`.
fn matrix_pipeline(cpu: &str, op: &str) -> String {
    let unit = match op.rsplit('_').next() {
        Some("f64") => "dgemm",
        Some("f32") => "sgemm",
        _ => "xdl",
    };
    let rows = [("_32x", 32), ("_16x", 16)].into_iter().find(|size| op.contains(size.0)).map_or(4, |size| size.1);
    let passes = match unit {
        "dgemm" if rows == 4 => 4,
        // CDNA4 takes twice as long, and so may what a generic processor stands for.
        "dgemm" if !matches!(cpu, "gfx942" | "gfx90a") => rows,
        // CDNA2 takes as long for one block as for several.
        _ if cpu == "gfx90a" => rows / 2,
        "xdl" if !op.contains("b_") && !op.ends_with("f8f6f4") => rows / 4,
        _ => rows / 2,
    };
    format!("pipeline={unit} passes={passes}")
}

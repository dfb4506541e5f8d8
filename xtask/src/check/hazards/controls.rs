//! Code with a known wait or nop, which shows that LLVM's passes see what they are given.

use anyhow::{Result, bail, ensure};
use warplow_amdgpu_isa::Op;

use super::mir::{Function, Target};

/// Code with `@`, and the cure that belongs there.
fn controls(target: Target) -> Vec<(&'static str, &'static str)> {
    let (isa, table) = (target.isa, target.isa.table_name());
    let (is_split, is_gfx11) = (isa.row(Op::SWaitLoadcnt).is_some(), matches!(table, "gfx1100" | "gfx1150"));
    let wait = |joint, split| if is_split { split } else { joint };
    let (drain, settle) = ("s_waitcnt_depctr depctr_va_vdst(0)", "s_waitcnt_depctr depctr_sa_sdst(0)");
    let all = [
        (true, "global_load_b32 v1, v0, s[0:1]; @; v_not_b32 v2, v1", wait("s_waitcnt vmcnt(0)", "s_wait_loadcnt 0")),
        (true, "ds_load_b32 v1, v0; @; v_not_b32 v2, v1", wait("s_waitcnt lgkmcnt(0)", "s_wait_dscnt 0")),
        (true, "s_load_b32 s2, s[0:1], 0; @; v_not_b32 v2, s2", wait("s_waitcnt lgkmcnt(0)", "s_wait_kmcnt 0")),
        (isa.has_agprs(), "v_not_b32 v1, v0; @; v_mov_b32_dpp v2, v1 row_shr:1", "s_nop 1"),
        (
            isa.has_agprs(),
            "v_mfma_f32_4x4x4_16b_f16 v[4:7], v[0:1], v[0:1], 0; s_nop 3; @; v_not_b32 v2, v4",
            "s_nop 0",
        ),
        (is_gfx11 || is_split, "v_cmpx_eq_u32 v0, v0; @; v_permlane16_b32 v2, v0, 0, 0", "v_not_b32 v1, v0"),
        (table == "gfx1100", "v_rcp_f32 v1, v0; @; v_not_b32 v2, v1", drain),
        (
            target.has_mask_writes(),
            "v_not_b32 v1, v0; s_mov_b64 exec, -1; v_not_b32 v2, v0; @; v_or_b32 v3, v1, v2",
            drain,
        ),
        (
            target.has_mask_writes(),
            "v_cndmask_b32 v1, v0, v0, s[2:3]; s_mov_b32 s2, 0; s_nop 0; @; s_not_b32 s4, s2",
            settle,
        ),
        (is_split, "v_not_b32 v1, s3; s_mov_b32 s2, 0; @; s_not_b32 s4, s2", settle),
    ];
    all.into_iter().filter(|control| control.0).map(|control| (control.1, control.2)).collect()
}

/// Fails unless LLVM adds nothing to each control, and one thing when its cure is taken out.
pub fn check_the_judge(target: Target) -> Result<()> {
    let controls = controls(target);
    for (text, cure) in &controls {
        let missing = |filling| {
            let code = target.isa.assemble(&format!("{}; s_endpgm", text.replace('@', filling)).replace(';', "\n"))?;
            super::judge(target, &[Function::decode(target.isa, "control", true, &code)?])
        };
        match (&missing(cure)?[..], missing("")?) {
            ([], found) => ensure!(found.len() == 1, "{target}: `{text}` without its cure lacks {found:?}"),
            (found, _) => bail!("{target}: `{text}` with its cure lacks {found:?}"),
        }
    }
    println!("{target}: LLVM misses the wait or nop that is taken out of each of {} controls", controls.len());
    Ok(())
}

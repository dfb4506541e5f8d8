//! Branches, calls, waits, hardware registers and the other instructions that compute nothing.

use warplow_amdgpu_isa::{Op, Operand};

use super::Flow;
use crate::amdgpu::barrier::Arrival;
use crate::amdgpu::check::{Counter, count_awaited};
use crate::amdgpu::load::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::amdgpu::processor::Architecture;
use crate::amdgpu::program::{INDEXING, Step};
use crate::amdgpu::wave::Wave;
use crate::amdgpu::{Block, Stop, TRAPPED};

const MODE: i32 = 1;
const MEMORY_BASES: i32 = 15;
const FLAT_SCRATCH_LOW: i32 = 20;
const FLAT_SCRATCH_HIGH: i32 = 21;
const SHADER_CYCLES: i32 = 29;
const SHADER_CYCLES_HIGH: i32 = 30;
/// MODE's rounding, denormal and f16 overflow bits, and those of the clamp and IEEE modes.
const FLOAT_MODES: u32 = 0xff | 1 << 23;
const NAN_MODES: u32 = 0x300;
const WORK_GROUP_BARRIER: i16 = -1;
const DEBUG_TRAP: i32 = 3;
const INTERRUPT: i32 = 1;
const DEALLOCATE_VGPRS: i32 = 3;
const GET_REAL_TIME: i32 = 131;

pub(super) fn execute(block: &mut Block, wave: &mut Wave, step: &Step) -> Result<Flow, Stop> {
    let (cpu, inst, imm) = (block.cpu, &step.inst, step.inst.imm);
    let next = wave.pc + step.size;
    let branch =
        |taken| Ok(if taken { Flow::Jump(next.wrapping_add_signed(4 * i64::from(imm as i16))) } else { Flow::Next });
    let source = if inst.src[0].is_vector() { 0 } else { wave.scalar(inst.src[0], step.row.src[0], inst.literal) };
    let is_rdna4 = cpu.architecture == Architecture::Rdna4;
    let mut wait = |wave: &mut Wave, counter, count: usize| {
        wave.clock.wait_until(wave.scoreboard.wait(counter, count));
        block.lds_loads.retire(wave.index, &wave.scoreboard);
    };
    match inst.op {
        Op::SBranch => return branch(true),
        Op::SCbranchScc0 => return branch(!wave.scc),
        Op::SCbranchScc1 => return branch(wave.scc),
        Op::SCbranchVccz => return branch(wave.mask(Operand::VCC) == 0),
        Op::SCbranchVccnz => return branch(wave.mask(Operand::VCC) != 0),
        Op::SCbranchExecz => return branch(wave.exec() == 0),
        Op::SCbranchExecnz => return branch(wave.exec() != 0),
        Op::SGetpcB64 => wave.set_sgpr(inst.dst[0], 2, next),
        Op::SSetpcB64 => return Ok(Flow::Jump(source)),
        Op::SSwappcB64 | Op::SCallB64 => {
            wave.set_sgpr(inst.dst[0], 2, next);
            return if inst.op == Op::SCallB64 { branch(true) } else { Ok(Flow::Jump(source)) };
        }
        Op::SBarrier => return block.signal(wave).and_then(|_| block.wait_at_barrier(wave)),
        Op::SBarrierSignal | Op::SBarrierSignalIsfirst if source as i16 == WORK_GROUP_BARRIER => {
            let is_first = block.signal(wave)?;
            if inst.op == Op::SBarrierSignalIsfirst {
                wave.scc = is_first;
                wave.scoreboard.issue(cpu, step, Default::default(), wave.clock.completion);
            }
        }
        Op::SBarrierWait if imm as i16 == WORK_GROUP_BARRIER => {
            wave.scoreboard.pass_barrier();
            return block.wait_at_barrier(wave);
        }
        Op::SBarrierSignal | Op::SBarrierSignalIsfirst | Op::SBarrierWait => {
            return Err(Stop::Unsupported("barriers other than the work-group's".into()));
        }
        Op::SEndpgm if wave.arrival == Arrival::Signalled => {
            return Err("the wave ends after it has signalled the barrier, without waiting for it".into());
        }
        Op::SSleep | Op::SSleepVar => return Ok(Flow::Yield),
        Op::SEndpgm => {
            Counter::ALL.into_iter().for_each(|counter| wait(wave, counter, 0));
            return Ok(Flow::End);
        }
        Op::STrap if imm == DEBUG_TRAP => {}
        Op::STrap => return Err(TRAPPED.into()),
        Op::VIllegal => return Err("illegal instruction".into()),
        Op::SCodeEnd => return Err("execution ran past the end of the code".into()),

        Op::SWaitcnt
        | Op::SWaitcntVmcnt
        | Op::SWaitcntLgkmcnt
        | Op::SWaitcntVscnt
        | Op::SWaitIdle
        | Op::SWaitLoadcnt
        | Op::SWaitStorecnt
        | Op::SWaitDscnt
        | Op::SWaitKmcnt
        | Op::SWaitSamplecnt
        | Op::SWaitLoadcntDscnt
        | Op::SWaitStorecntDscnt => {
            for counter in Counter::ALL {
                count_awaited(cpu, step, counter).into_iter().for_each(|count| wait(wave, counter, count));
            }
        }

        Op::SGetregB32 => {
            let register = match imm & 63 {
                MODE => wave.mode,
                MEMORY_BASES if !is_rdna4 => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
                id @ (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH) if cpu.architecture == Architecture::Rdna2 => {
                    wave.flat_scratch[(id - FLAT_SCRATCH_LOW) as usize]
                }
                SHADER_CYCLES if is_rdna4 => wave.clock.now as u32,
                SHADER_CYCLES_HIGH if is_rdna4 => (wave.clock.now >> 32) as u32,
                SHADER_CYCLES if !cpu.is_cdna() => wave.clock.now as u32 & 0xf_ffff,
                _ => return Err(Stop::Unsupported("this hardware register".into())),
            };
            wave.set_sgpr(inst.dst[0], 1, ((register & field(imm)) >> (imm >> 6 & 31)).into());
        }
        Op::SSetregB32 | Op::SSetregImm32B32 => {
            let set = |old: u32| old & !field(imm) | (source as u32) << (imm >> 6 & 31) & field(imm);
            let modes = if is_rdna4 { FLOAT_MODES } else { FLOAT_MODES | NAN_MODES };
            let register = match imm & 63 {
                MODE if (set(wave.mode) ^ wave.mode) & !modes == 0 => &mut wave.mode,
                id @ (FLAT_SCRATCH_LOW | FLAT_SCRATCH_HIGH) if cpu.architecture == Architecture::Rdna2 => {
                    &mut wave.flat_scratch[(id - FLAT_SCRATCH_LOW) as usize]
                }
                _ => return Err(Stop::Unsupported("hardware settings other than the float modes".into())),
            };
            *register = set(*register);
        }
        Op::SRoundMode => wave.mode = wave.mode & !0xf | imm as u32 & 15,
        Op::SDenormMode => wave.mode = wave.mode & !0xf0 | (imm as u32 & 15) << 4,
        Op::SSetGprIdxOn | Op::SSetGprIdxIdx | Op::SSetGprIdxMode => {
            let changed = match inst.op {
                Op::SSetGprIdxIdx => 0xff,
                Op::SSetGprIdxMode => 0xf000,
                _ => 0xf0ff,
            };
            wave.set_sgpr(
                Operand::M0,
                1,
                u64::from(wave.m0()) & !changed | (source & 0xff | (imm as u64) << 12) & changed,
            );
            wave.mode |= if inst.op == Op::SSetGprIdxOn { INDEXING } else { 0 };
        }
        Op::SSetGprIdxOff => wave.mode &= !INDEXING,

        Op::SMemtime | Op::SMemrealtime | Op::SSendmsgRtnB32 | Op::SSendmsgRtnB64
            if step.unit.is_memory() || imm == GET_REAL_TIME =>
        {
            wave.set_sgpr(inst.dst[0], step.row.dst[0].dwords, wave.clock.now);
            wave.scoreboard.issue(cpu, step, Default::default(), wave.clock.completion);
        }
        Op::SSendmsg if imm == DEALLOCATE_VGPRS && (cpu.architecture == Architecture::Rdna3 || is_rdna4) => {}
        Op::SSendmsg if imm == INTERRUPT => return Ok(Flow::Interrupt),
        Op::SSendmsg => return Err(Stop::Unsupported("this message".into())),

        Op::GlobalInv | Op::GlobalWb | Op::GlobalWbinv => {
            wave.scoreboard.issue(cpu, step, Default::default(), wave.clock.completion);
        }

        // Hints, waits that `check` sees to, and the caches, which are not modelled.
        Op::SNop | Op::VNop | Op::SClause | Op::SDelayAlu | Op::SWaitcntDepctr | Op::SWaitcntExpcnt | Op::SSetprio => {}
        Op::SSetInstPrefetchDistance | Op::SWakeup | Op::SIncperflevel | Op::SDecperflevel | Op::SIcacheInv => {}
        Op::SDcacheInv | Op::SDcacheInvVol | Op::SDcacheWb | Op::SDcacheWbVol | Op::SGl1Inv | Op::DsNop => {}
        Op::BufferInv | Op::BufferWbl2 | Op::BufferGl0Inv | Op::BufferGl1Inv => {}
        Op::BufferInvl2 | Op::BufferWbinvl1 | Op::BufferWbinvl1Vol => {}
        Op::SWaitBvhcnt | Op::SWaitExpcnt => {}
        _ => return Err(step.unsupported()),
    }
    Ok(Flow::Next)
}

/// The bits of a hardware register that `hwreg(id, first, count)` names.
fn field(imm: i32) -> u32 {
    (u32::MAX >> (31 - (imm >> 11 & 31))) << (imm >> 6 & 31)
}

//! Immediates that are written with names: wait counts, delays, hardware registers, messages and swizzles.

use super::{call, integer, name_of, named, split_outside};
use crate::{Encoding, Immediate, Isa, Waitcnt};

/// The fields of `s_waitcnt_depctr`: name, first bit and largest value.
const DEPENDENCY_COUNTERS: [(&str, (i32, i32)); 7] = [
    ("depctr_hold_cnt", (7, 1)),
    ("depctr_sa_sdst", (0, 1)),
    ("depctr_va_vdst", (12, 15)),
    ("depctr_va_sdst", (9, 7)),
    ("depctr_va_ssrc", (8, 1)),
    ("depctr_va_vcc", (1, 1)),
    ("depctr_vm_vsrc", (2, 7)),
];
const NO_DEPENDENCY_WAIT: i32 = 0xff9f;

const DELAYS: &[&str] = &[
    "NO_DEP",
    "VALU_DEP_1",
    "VALU_DEP_2",
    "VALU_DEP_3",
    "VALU_DEP_4",
    "TRANS32_DEP_1",
    "TRANS32_DEP_2",
    "TRANS32_DEP_3",
    "FMA_ACCUM_CYCLE_1",
    "SALU_CYCLE_1",
    "SALU_CYCLE_2",
    "SALU_CYCLE_3",
];
const SKIPS: &[&str] = &["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];
/// A field of `s_delay_alu`: its first bit, its mask and the names of its values.
type DelayField = (i32, i32, &'static [&'static str]);
const DELAY_FIELDS: [(&str, DelayField); 3] =
    [("instid0", (0, 15, DELAYS)), ("instskip", (4, 7, SKIPS)), ("instid1", (7, 0x1ff, DELAYS))];

const INDEXED_OPERANDS: [(&str, i32); 4] = [("SRC0", 1), ("SRC1", 2), ("SRC2", 4), ("DST", 8)];

#[rustfmt::skip]
fn hardware_registers(isa: Isa) -> &'static [(&'static str, i32)] {
    match isa.encoding() {
        Encoding::Gfx9 if !isa.has_scope_bits() => &hardware_registers(Isa::GFX942)[..12],
        Encoding::Gfx9 => &[
            ("MODE", 1), ("STATUS", 2), ("TRAPSTS", 3), ("HW_ID", 4), ("GPR_ALLOC", 5), ("LDS_ALLOC", 6), ("IB_STS", 7),
            ("SH_MEM_BASES", 15), ("TBA_LO", 16), ("TBA_HI", 17), ("TMA_LO", 18), ("TMA_HI", 19), ("XCC_ID", 20),
            ("SQ_PERF_SNAPSHOT_DATA", 21), ("SQ_PERF_SNAPSHOT_DATA1", 22), ("SQ_PERF_SNAPSHOT_PC_LO", 23),
            ("SQ_PERF_SNAPSHOT_PC_HI", 24),
        ],
        Encoding::Gfx10 => &[
            ("MODE", 1), ("STATUS", 2), ("TRAPSTS", 3), ("GPR_ALLOC", 5), ("LDS_ALLOC", 6), ("IB_STS", 7),
            ("SH_MEM_BASES", 15), ("TBA_LO", 16), ("TBA_HI", 17), ("TMA_LO", 18), ("TMA_HI", 19), ("FLAT_SCR_LO", 20),
            ("FLAT_SCR_HI", 21), ("HW_ID1", 23), ("HW_ID2", 24), ("POPS_PACKER", 25), ("SHADER_CYCLES", 29),
        ],
        Encoding::Gfx12 => &[
            ("WAVE_MODE", 1), ("WAVE_STATUS", 2), ("WAVE_STATE_PRIV", 4), ("WAVE_GPR_ALLOC", 5), ("WAVE_LDS_ALLOC", 6),
            ("IB_STS", 7), ("PERF_SNAPSHOT_DATA", 10), ("PERF_SNAPSHOT_PC_LO", 11), ("PERF_SNAPSHOT_PC_HI", 12),
            ("PERF_SNAPSHOT_DATA1", 15), ("PERF_SNAPSHOT_DATA2", 16), ("WAVE_EXCP_FLAG_PRIV", 17),
            ("WAVE_EXCP_FLAG_USER", 18), ("WAVE_TRAP_CTRL", 19), ("WAVE_SCRATCH_BASE_LO", 20),
            ("WAVE_SCRATCH_BASE_HI", 21), ("WAVE_HW_ID1", 23), ("WAVE_HW_ID2", 24), ("WAVE_SCHED_MODE", 26),
            ("SHADER_CYCLES_LO", 29), ("SHADER_CYCLES_HI", 30), ("WAVE_DVGPR_ALLOC_LO", 31), ("WAVE_DVGPR_ALLOC_HI", 32),
        ],
        Encoding::Gfx11 => &[
            ("MODE", 1), ("STATUS", 2), ("TRAPSTS", 3), ("GPR_ALLOC", 5), ("LDS_ALLOC", 6), ("IB_STS", 7),
            ("SH_MEM_BASES", 15), ("PERF_SNAPSHOT_PC_LO", 18), ("PERF_SNAPSHOT_PC_HI", 19), ("FLAT_SCR_LO", 20),
            ("FLAT_SCR_HI", 21), ("HW_ID1", 23), ("HW_ID2", 24), ("PERF_SNAPSHOT_DATA", 27), ("SHADER_CYCLES", 29),
        ],
    }
}

/// The messages that take no operation. Those that do are for graphics, and are written as numbers.
#[rustfmt::skip]
fn messages(isa: Isa) -> &'static [(&'static str, i32)] {
    match isa.encoding() {
        Encoding::Gfx9 => &[
            ("INTERRUPT", 1), ("SAVEWAVE", 4), ("STALL_WAVE_GEN", 5), ("HALT_WAVES", 6), ("ORDERED_PS_DONE", 7),
            ("EARLY_PRIM_DEALLOC", 8), ("GS_ALLOC_REQ", 9), ("GET_DOORBELL", 10),
        ],
        Encoding::Gfx10 => &[
            ("INTERRUPT", 1), ("SAVEWAVE", 4), ("STALL_WAVE_GEN", 5), ("HALT_WAVES", 6), ("ORDERED_PS_DONE", 7),
            ("GS_ALLOC_REQ", 9), ("GET_DOORBELL", 10), ("GET_DDID", 11),
        ],
        Encoding::Gfx12 => &[
            ("INTERRUPT", 1), ("HS_TESSFACTOR", 2), ("DEALLOC_VGPRS", 3), ("GS_ALLOC_REQ", 9), ("RTN_GET_DOORBELL", 128),
            ("RTN_GET_DDID", 129), ("RTN_GET_TMA", 130), ("RTN_GET_REALTIME", 131), ("RTN_SAVE_WAVE", 132),
            ("RTN_GET_TBA", 133), ("RTN_GET_TBA_TO_PC", 134), ("RTN_GET_SE_AID_ID", 135),
        ],
        Encoding::Gfx11 => &[
            ("INTERRUPT", 1), ("HS_TESSFACTOR", 2), ("DEALLOC_VGPRS", 3), ("STALL_WAVE_GEN", 5), ("HALT_WAVES", 6),
            ("GS_ALLOC_REQ", 9), ("RTN_GET_DOORBELL", 128), ("RTN_GET_DDID", 129), ("RTN_GET_TMA", 130),
            ("RTN_GET_REALTIME", 131), ("RTN_SAVE_WAVE", 132), ("RTN_GET_TBA", 133), ("RTN_GET_TBA_TO_PC", 134),
        ],
    }
}

pub(super) fn print(isa: Isa, kind: Immediate, imm: i32) -> String {
    let symbolic = match kind {
        Immediate::Number if imm <= 64 => None,
        Immediate::Number | Immediate::Hex => Some(format!("{imm:#x}")),
        Immediate::Waitcnt => {
            let (counts, most) = (Waitcnt::from_imm(isa, imm), Waitcnt::none(isa));
            let fields =
                [("vmcnt", counts.vm, most.vm), ("expcnt", counts.exp, most.exp), ("lgkmcnt", counts.lgkm, most.lgkm)];
            Some(counters(&fields.map(|(name, count, most)| (name, count.into(), most.into()))))
        }
        Immediate::Depctr if imm & !NO_DEPENDENCY_WAIT != 0 => Some(format!("{imm:#x}")),
        Immediate::Depctr => {
            Some(counters(&DEPENDENCY_COUNTERS.map(|(name, (at, most))| (name, imm >> at & most, most))))
        }
        Immediate::Delay if imm != 0 => {
            let fields = DELAY_FIELDS.iter().filter(|(_, (at, mask, _))| imm >> at & mask != 0);
            let words = fields.map(|(name, (at, mask, values))| {
                values.get((imm >> at & mask) as usize).map(|value| format!("{name}({value})"))
            });
            words.collect::<Option<Vec<_>>>().map(|words| words.join(" | "))
        }
        Immediate::Hwreg => {
            let register = name_of(hardware_registers(isa), imm & 63);
            let register = register.map_or_else(|| (imm & 63).to_string(), |name| format!("HW_REG_{name}"));
            Some(match (imm >> 6 & 31, (imm >> 11) + 1) {
                (0, 32) => format!("hwreg({register})"),
                (first, count) => format!("hwreg({register}, {first}, {count})"),
            })
        }
        Immediate::Message => name_of(messages(isa), imm).map(|name| format!("sendmsg(MSG_{name})")),
        Immediate::GprIndex if imm < 16 => {
            let names: Vec<_> =
                INDEXED_OPERANDS.iter().filter(|entry| imm & entry.1 != 0).map(|entry| entry.0).collect();
            Some(format!("gpr_idx({})", names.join(",")))
        }
        Immediate::Swizzle => print_swizzle(imm),
        _ => None,
    };
    symbolic.unwrap_or_else(|| imm.to_string())
}

/// Names the counters that are waited for, or all of them if none is.
fn counters(fields: &[(&str, i32, i32)]) -> String {
    let all = fields.iter().all(|(_, count, most)| count == most);
    let shown = fields.iter().filter(|(_, count, most)| all || count != most);
    shown.map(|(name, count, _)| format!("{name}({count})")).collect::<Vec<_>>().join(" ")
}

/// `None` where no name would give these very bits back.
fn print_swizzle(imm: i32) -> Option<String> {
    let (and, or, xor) = (imm & 31, imm >> 5 & 31, imm >> 10 & 31);
    let group = 32 - and;
    let text = match imm {
        0xe000.. => format!("FFT,{and}"),
        0xc000.. => format!("ROTATE,{},{or}", xor & 1),
        0x8000.. => format!("QUAD_PERM,{},{},{},{}", imm & 3, imm >> 2 & 3, imm >> 4 & 3, imm >> 6 & 3),
        _ if and == 31 && or == 0 && xor.count_ones() == 1 => format!("SWAP,{xor}"),
        _ if and == 31 && or == 0 && xor > 0 && (xor + 1).count_ones() == 1 => format!("REVERSE,{}", xor + 1),
        _ if group > 1 && group.count_ones() == 1 && or < group && xor == 0 => format!("BROADCAST,{group},{or}"),
        _ => {
            let letter = |bit: i32| ['0', '1', 'p', 'i'][((and >> bit & 1) << 1 | (or | xor) >> bit & 1) as usize];
            format!("BITMASK_PERM,\"{}\"", (0..5).rev().map(letter).collect::<String>())
        }
    };
    (parse_swizzle(&text) == Some(imm)).then(|| format!("swizzle({text})"))
}

/// An integer from 0 to `most`.
fn bounded(text: &str, most: i32) -> Option<i32> {
    i32::try_from(integer(text)?).ok().filter(|value| (0..=most).contains(value))
}

fn parse_swizzle(text: &str) -> Option<i32> {
    let power = |text, most| bounded(text, most).filter(|size| size.count_ones() == 1);
    Some(match text.split(',').map(str::trim).collect::<Vec<_>>()[..] {
        ["FFT", mask] => 0xe000 | bounded(mask, 31)?,
        ["ROTATE", right, count] => 0xc000 | bounded(right, 1)? << 10 | bounded(count, 31)? << 5,
        ["QUAD_PERM", a, b, c, d] => {
            0x8000 | bounded(a, 3)? | bounded(b, 3)? << 2 | bounded(c, 3)? << 4 | bounded(d, 3)? << 6
        }
        ["SWAP", size] => 31 | power(size, 16)? << 10,
        ["REVERSE", size] => 31 | (power(size, 32)? - 1) << 10,
        ["BROADCAST", size, lane] => (32 - power(size, 32)?) | bounded(lane, power(size, 32)? - 1)? << 5,
        ["BITMASK_PERM", mask] if mask.len() == 7 => mask
            .trim_matches('"')
            .chars()
            .try_fold(0, |imm, letter| Some(imm << 1 | [0, 1 << 5, 1, 1 | 1 << 10]["01pi".find(letter)?]))?,
        _ => return None,
    })
}

pub(super) fn parse(isa: Isa, kind: Immediate, text: &str) -> Option<i32> {
    if let Some(value) = integer(text) {
        return (-0x8000..=0xffff).contains(&value).then_some(value as i32 & 0xffff);
    }
    // The `name(value)` items of a list.
    let mut fields = split_outside(text, |c| " \t&,|".contains(c)).map(|word| word.strip_suffix(')')?.split_once('('));
    match kind {
        Immediate::Waitcnt => {
            let mut counts = Waitcnt::none(isa);
            for field in fields {
                let (count, value) = match field? {
                    ("vmcnt", value) => (&mut counts.vm, value),
                    ("expcnt", value) => (&mut counts.exp, value),
                    ("lgkmcnt", value) => (&mut counts.lgkm, value),
                    _ => return None,
                };
                *count = bounded(value, (*count).into())? as u8;
            }
            Some(counts.to_imm(isa))
        }
        Immediate::Depctr => fields.try_fold(NO_DEPENDENCY_WAIT, |imm, field| {
            let (at, most) = named(&DEPENDENCY_COUNTERS, field?.0)?;
            Some(imm & !(most << at) | bounded(field?.1, most)? << at)
        }),
        Immediate::Delay => fields.try_fold(0, |imm, field| {
            let ((at, _, values), value) = (named(&DELAY_FIELDS, field?.0)?, field?.1);
            Some(imm | (values.iter().position(|name| *name == value)? as i32) << at)
        }),
        Immediate::Hwreg => {
            let arguments: Vec<_> = call(text, "hwreg")?.split(',').map(str::trim).collect();
            // gfx12 takes its registers' names without `WAVE_` too.
            let find = |name: &str| named(hardware_registers(isa), name);
            let by_name =
                arguments[0].strip_prefix("HW_REG_").and_then(|name| find(name).or(find(&format!("WAVE_{name}"))));
            let register = by_name.or(bounded(arguments[0], 63))?;
            match arguments[1..] {
                [] => Some(register | 31 << 11),
                [first, count] => Some(
                    register | bounded(first, 31)? << 6 | (bounded(count, 32).filter(|count| *count > 0)? - 1) << 11,
                ),
                _ => None,
            }
        }
        Immediate::Message => named(messages(isa), call(text, "sendmsg")?.strip_prefix("MSG_")?),
        Immediate::GprIndex => (call(text, "gpr_idx")?.split(',').filter(|name| !name.is_empty()))
            .try_fold(0, |imm, name| Some(imm | named(&INDEXED_OPERANDS, name.trim())?)),
        Immediate::Swizzle => parse_swizzle(call(text, "swizzle")?),
        _ => None,
    }
}

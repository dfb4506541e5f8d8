//! Checks the operands and results of what a rule emits against the opcode tables, as `lower/operands.rs` takes them.

use super::table_features::table_has;
use super::vocabulary::{Meaning, Pseudo, Suffixes};
use warplow_amdgpu_isa::{Class, Immediate, Inst, Isa, Row, Slot, Traits, Type};
use warplow_patterns::{Argument, Instruction, Output, Vt, VtSet};

type Verdict = Result<(), String>;

const GLUE: VtSet = VtSet::of(&[Vt::Glue]);

pub fn check(output: &Output) -> Verdict {
    for inst in &output.instructions {
        let verdict = match Meaning::of(inst.name) {
            Some(Meaning::Real(op, suffixes)) => {
                let mut rows = instruction_sets(output).filter_map(|isa| Some((isa, isa.row(op)?))).peekable();
                rows.peek().ok_or_else(|| format!("no table has `{}` with these features", inst.name))?;
                rows.try_for_each(|(isa, row)| {
                    check_operands(isa, row, suffixes, &inst.operands)?;
                    if output.predicates.contains(&"unused") { Ok(()) } else { check_results(isa, row, inst) }
                })
            }
            Some(Meaning::Pseudo(pseudo)) => check_pseudo(pseudo, &inst.operands),
            _ => Err("there is no such instruction, or no such suffix".into()),
        };
        verdict.map_err(|cause| format!("`{}`: {cause}", inst.name))?;
    }
    Ok(())
}

/// Every table, in every size of wave, that the rule's features allow.
fn instruction_sets(output: &Output) -> impl Iterator<Item = Isa> {
    let all = [32, 64].into_iter().flat_map(|lanes| Isa::ALL.into_iter().filter_map(move |isa| isa.in_waves_of(lanes)));
    all.filter(|&isa| output.features.iter().all(|feature| table_has(isa, feature) != Some(false)))
}

fn check_operands(isa: Isa, row: &Row, suffixes: Suffixes, all: &[Argument]) -> Verdict {
    let mut operands = all.iter().copied().filter(|&operand| operand != Argument::Value(GLUE)).peekable();
    if suffixes.ties(row) {
        fill(isa, row, row.dst[0], &mut operands).map_err(|cause| format!("the tied destination {cause}"))?;
    }
    for (index, slot) in row.src.into_iter().enumerate().filter(|(_, slot)| slot.is_present()) {
        let is_carry = slot.class == Class::Mask && row.dst[1].is_present();
        // The width of an address goes with the addressing mode.
        let is_address = row.format.is_vector_memory() && index == Inst::ADDRESS;
        if is_carry && operands.peek().is_none() || is_address && operands.next().is_some() {
            continue;
        }
        fill(isa, row, slot, &mut operands).map_err(|cause| format!("source {index} {cause}"))?;
    }
    let wanted = usize::from(!matches!(row.imm, Immediate::None | Immediate::Optional))
        + suffixes.iter().map(|suffix| suffix.operands()).sum::<usize>();
    let rest: Vec<_> = operands.collect();
    if rest.len() != wanted {
        return Err(format!("it takes {wanted} immediates after its sources, not {}", rest.len()));
    }
    rest.iter()
        .all(|&operand| operand == Argument::Constant)
        .then_some(())
        .ok_or("an immediate is not a constant".into())
}

/// Takes as many operands as make up the width of a position.
fn fill(isa: Isa, row: &Row, slot: Slot, operands: &mut impl Iterator<Item = Argument>) -> Verdict {
    let (mut filled, width) = (0, u32::from(slot.dwords));
    while filled < width {
        filled += match operands.next().ok_or("is missing")? {
            Argument::Unknown => width - filled,
            Argument::Constant => (width - filled).min(2),
            Argument::Value(types) => words(isa, row, slot, types)?,
        };
    }
    if filled == width { Ok(()) } else { Err(format!("has {width} words, not {filled}")) }
}

fn check_results(isa: Isa, row: &Row, inst: &Instruction) -> Verdict {
    let is_value = |types: &VtSet| types.and(VtSet::VALUE) == *types;
    let mut results = inst.results.iter().flatten().copied().filter(is_value).map(Argument::Value).peekable();
    let slots = if row.traits.contains(Traits::SWAP) { [row.dst[0], row.src[0]] } else { row.dst };
    for (index, slot) in slots.into_iter().enumerate().filter(|(_, slot)| slot.is_present()) {
        if results.peek().is_some() {
            fill(isa, row, slot, &mut results).map_err(|cause| format!("result {index} {cause}"))?;
        }
    }
    results.next().map_or(Ok(()), |_| Err("it has fewer results than the rule needs".into()))
}

/// How many words a value of any of these types has, if they all suit the position and agree.
fn words(isa: Isa, row: &Row, slot: Slot, types: VtSet) -> Result<u32, String> {
    if let Some(vt) = types.iter().find(|&vt| !suits(row, slot, vt)) {
        return Err(format!("cannot be {}", vt.name()));
    }
    let mut widths = types.iter().map(|vt| if vt == Vt::I1 { isa.wave_size() } else { vt.bits() }.div_ceil(32));
    widths.next().filter(|&first| widths.all(|other| other == first)).ok_or("may have several widths".into())
}

/// A position for floats takes that kind of float. One for pairs also takes their bits as a word.
fn suits(row: &Row, slot: Slot, vt: Vt) -> bool {
    match slot.ty {
        _ if slot.class == Class::Mask => vt == Vt::I1,
        _ if vt == Vt::I1 => row.format.is_scalar_alu(),
        Type::F16 => vt == Vt::F16 || vt == Vt::F32 && row.traits.contains(Traits::MIX),
        Type::Bf16 => vt == Vt::BF16,
        Type::F32 => vt == Vt::F32,
        Type::F64 => vt == Vt::F64,
        Type::V2f16 => matches!(vt, Vt::V2F16 | Vt::I32),
        Type::V2bf16 => matches!(vt, Vt::V2BF16 | Vt::I32),
        Type::V2b16 => matches!(vt, Vt::V2I16 | Vt::I32),
        Type::V2f32 => matches!(vt, Vt::V2F32 | Vt::F32),
        Type::B16 => vt.bits() == 16 || vt == Vt::I32,
        Type::B32 | Type::B64 | Type::I64 => true,
    }
}

fn check_pseudo(pseudo: Pseudo, operands: &[Argument]) -> Verdict {
    use Pseudo::*;
    let wanted = match pseudo {
        Call | InlineAsm | Image | Return => return Ok(()),
        Nothing | ReadCycles | Input | Aperture | FrameAddress | GlobalAddress | StackSave | Fence | Jump
        | AsyncMark => 0,
        Low | High | UpperHalf | Negated | Absolute | AnyLane | ActiveLanes | FirstLane | WholeWave => 1,
        ScheduleBarrier | Interleave | SetVcc | StackRestore | Branch | AsyncWait => 1,
        Pair | ByteSelector | SetM0 | LoadArguments | StackAllocate | SetInactive => 2,
        WriteLane | ScheduleGroup => 3,
    };
    let immediates = match pseudo {
        _ if operands.len() != wanted => return Err(format!("it takes {wanted} operands, not {}", operands.len())),
        ByteSelector | ScheduleBarrier | ScheduleGroup | Interleave | AsyncWait => operands,
        SetM0 | LoadArguments | StackAllocate => &operands[1..],
        _ => &[],
    };
    immediates
        .iter()
        .all(|&operand| operand == Argument::Constant)
        .then_some(())
        .ok_or("an immediate is not a constant".into())
}

//! Moves groups to the accumulation registers, where the vector ones are too few.
//!
//! Matrix instructions, loads and stores use those registers as they lie. Any other instruction needs a copy for each
//! word, so the groups go first that need the fewest copies for the room that they make.

use super::coalesce::{Group, Groups};
use super::pressure::Pressure;
use crate::code::{Bank, Code, Instr, Kind, Temp};
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use std::ops::Range;
use warplow_amdgpu_isa::{Class, Format, Isa, Slot, Traits};

/// The registers of each kind that are left for tuples that do not pack, and for spills.
const SPARE: i32 = 8;
/// A word that was copied out serves other readers for so many instructions.
const REUSE: usize = 24;

/// What moving a group would bring, weighted by frequency.
#[derive(Clone, Copy, Default)]
struct Balance {
    /// The words that would be used as they lie, and those that would have to be copied.
    direct: f32,
    copied: f32,
}

/// Says whether it has moved any. `spare` is how many accumulation registers cost no occupancy.
pub fn choose(isa: Isa, code: &mut Code, groups: &Groups, vectors: u32, spare: u32) -> bool {
    let profile = |bank| Pressure::profile(groups, bank, code.instrs.len());
    let vector_profile = profile(Bank::Vector);
    let is_crowded = vector_profile.iter().any(|&live| live > vectors as i32 - SPARE / 2);
    if !is_crowded && code.vregs.values().all(|data| data.bank != Bank::Accumulator) {
        return false;
    }
    let balances = weigh(isa, code, groups);
    let [mut left, mut moved] = [vector_profile, profile(Bank::Accumulator)].map(|profile| Pressure::new(&profile));
    let ranges = |index: usize| groups.ranges(&groups.groups[index]).map(|range| range.start..range.end);
    let is_candidate = |&index: &usize| {
        let (group, Balance { direct, copied }) = (&groups.groups[index], balances[index]);
        group.bank == Bank::Vector && group.fixed.is_none() && (copied < 0.0 || (is_crowded && direct > 0.0))
    };
    let price = |index: usize| {
        let room = ranges(index).map(|points| points.len()).sum::<usize>() as f32;
        (balances[index].copied + 0.5) / room
    };
    let mut candidates: Vec<(f32, usize)> =
        (0..groups.groups.len()).filter(is_candidate).map(|index| (price(index), index)).collect();
    candidates.sort_by(|a, b| a.0.total_cmp(&b.0));

    let mut is_moved = vec![false; groups.groups.len()];
    for (_, index) in candidates {
        let room = spare as i32 - groups.groups[index].width() as i32;
        let runs = runs_of(groups, &groups.groups[index]);
        let helps = runs.iter().any(|run| left.first_over(run.0.clone(), vectors as i32 - SPARE).is_some());
        let fits = || runs.iter().all(|run| moved.first_over(run.0.clone(), room).is_none());
        // The rest of a chain whose inline assembly asks for these registers follows it there.
        if balances[index].copied < 0.0 || (helps && fits()) {
            is_moved[index] = true;
            for (points, words) in runs {
                left.add(points.clone(), -words);
                moved.add(points, words);
            }
        }
    }
    let has_moved = is_moved.contains(&true);
    if has_moved {
        relocate(isa, code, groups, &is_moved);
    }
    has_moved
}

/// Where a group is live, and with how many words. The words of a tuple mostly live alike.
fn runs_of(groups: &Groups, group: &Group) -> Vec<(Range<u32>, i32)> {
    let mut changes: Vec<(u32, i32)> =
        groups.ranges(group).flat_map(|range| [(range.start, 1), (range.end, -1)]).collect();
    changes.sort_by_key(|change| change.0);
    let (mut runs, mut since, mut live) = (Vec::new(), 0, 0);
    for at_once in changes.chunk_by(|a, b| a.0 == b.0) {
        let change: i32 = at_once.iter().map(|change| change.1).sum();
        if change != 0 {
            runs.extend((live != 0).then_some((since..at_once[0].0, live)));
            (since, live) = (at_once[0].0, live + change);
        }
    }
    runs
}

/// The operands of an instruction, results first, and whether each may be in accumulation registers.
fn operands(isa: Isa, code: &Code, instr: &Instr) -> [(Temp, bool); 6] {
    let takes = |slot: Slot| matches!(slot.class, Class::Vector | Class::Accumulator);
    let row = isa.row(instr.inst.op).filter(|_| instr.kind == Kind::Machine);
    let allowed = match row {
        // A memory instruction has one bit for the bank of all its data.
        Some(row)
            if row.format != Format::Mai && row.dst.iter().chain(&row.src).filter(|&&slot| takes(slot)).count() > 1 =>
        {
            [false; 6]
        }
        Some(row) if row.traits.contains(Traits::ATOMIC) => [false; 6],
        Some(row) => [row.dst[0], row.dst[1], row.src[0], row.src[1], row.src[2], row.src[3]].map(takes),
        None if instr.kind == Kind::Copy => [!instr.inst.has_literal() && code.bank(instr.dst[0]) != Bank::Scalar; 6],
        None => [true; 6],
    };
    let temps = [instr.dst[0], instr.dst[1], instr.src[0], instr.src[1], instr.src[2], instr.src[3]];
    std::array::from_fn(|index| (temps[index], allowed[index]))
}

fn weigh(isa: Isa, code: &Code, groups: &Groups) -> Vec<Balance> {
    let mut balances = vec![Balance::default(); groups.groups.len()];
    for (block, data) in code.blocks.iter().enumerate() {
        let frequency = data.frequency();
        for instr in code.instrs[code.span(block)].iter().filter(|instr| !groups.is_coalesced(instr)) {
            let crosses = instr
                .as_copy()
                .is_some_and(|(to, from)| [to, from].iter().any(|&vreg| code.vregs[vreg].bank == Bank::Accumulator));
            for (temp, is_allowed) in operands(isa, code, instr).into_iter().filter(|operand| operand.0.is_present()) {
                let (balance, words) = (&mut balances[groups.home(temp.vreg(0)).0], frequency * f32::from(temp.len));
                match instr.kind {
                    _ if !is_allowed || code.vregs[temp.vreg(0)].pinned => balance.copied += words,
                    Kind::Machine => balance.direct += words,
                    _ if crosses => balance.copied -= words,
                    _ => {}
                }
            }
        }
    }
    balances
}

/// Changes the bank of the groups, and adds the copies for the operands that cannot follow.
fn relocate(isa: Isa, code: &mut Code, groups: &Groups, is_moved: &[bool]) {
    let known = code.vregs.len();
    let follows = |code: &Code, temp: Temp| {
        temp.is_present()
            && temp.vreg(0).index() < known
            && !code.vregs[temp.vreg(0)].pinned
            && is_moved[groups.home(temp.vreg(0)).0]
    };
    for vreg in code.vregs.keys().filter(|&vreg| follows(code, vreg.into())).collect::<Vec<_>>() {
        code.vregs[vreg].bank = Bank::Accumulator;
    }
    // By operand: its copy in vector registers, and the instruction that last used it.
    let mut copies = FxHashMap::<(u32, u8), (Temp, usize)>::default();
    code.rewrite(|code, old, at| {
        let mut instr = old[at];
        let move_of = |to, from| Instr { order: crate::code::Order::Free, ..Instr::copy(to, from) };
        let fresh = |code: &mut Code, temp: Temp| {
            let new = code.temp(Bank::Vector, temp.len.into());
            code.holders.iter_mut().for_each(|holders| holders.stand_in(new, temp));
            new
        };
        // A block's parameter is written in many places, and a waterfall loop's operands must outlast the loop.
        if instr.order == crate::code::Order::Fixed && !copies.is_empty() {
            copies = FxHashMap::default();
        }
        if !instr.dst.iter().chain(&instr.src).any(|&temp| follows(code, temp)) {
            return code.instrs.push(instr);
        }
        let stranded =
            operands(isa, code, &instr).map(|(temp, is_allowed)| (!is_allowed && follows(code, temp)).then_some(temp));
        for (source, temp) in
            instr.src.iter_mut().zip(&stranded[2..]).filter_map(|(source, temp)| Some((source, (*temp)?)))
        {
            *source = match copies.get(&(temp.first, temp.len)) {
                Some(&(copy, used)) if at - used < REUSE => copy,
                _ => {
                    let copy = fresh(code, temp);
                    code.instrs.extend(copy.vregs().zip(temp.vregs()).map(|(to, from)| move_of(to, from)));
                    copy
                }
            };
            copies.insert((temp.first, temp.len), (*source, at));
        }
        let Some(result) = stranded[0] else { return code.instrs.push(instr) };
        instr.dst[0] = fresh(code, result);
        let pairs = || instr.dst[0].vregs().zip(result.vregs());
        code.instrs.extend(pairs().filter(|_| instr.tied).map(|(to, from)| move_of(to, from)));
        code.instrs.push(instr);
        code.instrs.extend(pairs().map(|(from, to)| move_of(to, from)));
    });
}

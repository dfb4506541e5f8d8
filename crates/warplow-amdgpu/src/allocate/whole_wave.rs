//! The registers of whole-wave mode.
//!
//! A value that is written with all lanes on would overwrite what waiting lanes and callers keep in its register. So such
//! values share a few registers that nothing else ever has, and that a function saves in all lanes. They are never
//! spilled, and the rest of the allocator does not see them.

use crate::code::{Bank, Code, Instr, Kind, Order, Temp, VReg};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use warplow_amdgpu_isa::Op;

/// By the first of each tuple that is written so: the instructions that first and last mention it.
fn lives(code: &Code) -> FxHashMap<u32, [usize; 2]> {
    let mut lives = FxHashMap::default();
    for (at, instr) in code.instrs.iter().enumerate() {
        let written = instr.writes().filter(|&vreg| instr.is_whole_wave && code.vregs[vreg].bank != Bank::Scalar);
        written.for_each(|vreg| _ = lives.entry(code.vregs[vreg].tuple.first).or_insert([at; 2]));
        for vreg in instr.reads().chain(instr.writes()) {
            lives.entry(code.vregs[vreg].tuple.first).and_modify(|life| life[1] = at);
        }
    }
    lives
}

fn mentions(lives: &FxHashMap<u32, [usize; 2]>, code: &Code, temp: Temp) -> bool {
    temp.is_present() && lives.contains_key(&{ code.vregs[temp.vreg(0)].tuple.first })
}

/// Keeps the instructions that touch such values where they are, and their copies from the coalescer.
pub fn settle(code: &mut Code) {
    let lives = lives(code);
    for at in 0..code.instrs.len() {
        let mut instr = code.instrs[at];
        let is_scalar = |temp: Temp| !temp.is_present() || code.bank(temp) == Bank::Scalar;
        if instr.kind == Kind::Copy && is_scalar(instr.dst[0]) && is_scalar(instr.src[0]) {
            instr.is_whole_wave = false;
        } else if instr.is_whole_wave || instr.src.iter().any(|&temp| mentions(&lives, code, temp)) {
            instr.order = Order::Fixed;
            if instr.kind == Kind::Copy {
                instr.kind = Kind::Machine;
                instr.inst.op = if is_scalar(instr.dst[0]) { Op::VReadfirstlaneB32 } else { Op::VMovB32 };
            }
        }
        code.instrs[at] = instr;
    }
}

#[derive(Default)]
pub struct Pool {
    /// How many registers each of its places has.
    pub widths: Vec<u8>,
    /// Each tuple, and its place.
    tuples: Vec<(Temp, usize)>,
    /// The instructions that have stand-ins, in order.
    hidden: Vec<Instr>,
}

impl Pool {
    /// Gives each value a place, and puts stand-ins without those operands for the instructions that have them.
    pub fn take_from(code: &mut Code) -> Option<Self> {
        code.instrs.iter().find(|instr| instr.is_whole_wave)?;
        let (lives, mut pool) = (lives(code), Self::default());
        let block_of = |at: usize| code.blocks.partition_point(|block| block.start as usize <= at);
        // One that leaves its block keeps its place throughout, whichever way the wave goes.
        let widen = |life: [usize; 2]| if block_of(life[0]) == block_of(life[1]) { life } else { [0, usize::MAX] };
        let mut in_order: Vec<_> = lives.iter().map(|(&first, &life)| (widen(life), first)).collect();
        in_order.sort_unstable();
        // The places, by their width and the end of their last value.
        let mut places = BTreeSet::<(u8, usize, usize)>::new();
        for ([start, end], first) in in_order {
            let tuple = code.vregs[VReg::from_u32(first)].tuple;
            let free = places.range((tuple.len, 0, 0)..(tuple.len, start, 0)).next().copied();
            let place = free.inspect(|key| _ = places.remove(key)).map_or_else(
                || {
                    pool.widths.push(tuple.len);
                    pool.widths.len() - 1
                },
                |key| key.2,
            );
            places.insert((tuple.len, end, place));
            pool.tuples.push((tuple, place));
        }
        for at in 0..code.instrs.len() {
            let (instr, usual) =
                (code.instrs[at], |temp| if mentions(&lives, code, temp) { Temp::default() } else { temp });
            let (dst, src) = (instr.dst.map(usual), instr.src.map(usual));
            if instr.is_whole_wave || src != instr.src {
                let (tied, writes_early) = (instr.tied && dst[0].is_present(), instr.writes_early);
                code.instrs[at] =
                    Instr { dst, src, tied, writes_early, is_whole_wave: true, ..Instr::new(Kind::Machine, Op::SNop) };
                pool.hidden.push(instr);
            }
        }
        Some(pool)
    }

    /// `registers` has the first of each place.
    pub fn put_back(self, code: &mut Code, registers: &[u32]) {
        for (tuple, place) in self.tuples {
            for (vreg, register) in tuple.vregs().zip(registers[place]..) {
                (code.vregs[vreg].assigned, code.vregs[vreg].is_unread) = (Some(register as u8), false);
            }
        }
        for (stand_in, mut instr) in code.instrs.iter_mut().filter(|instr| instr.is_whole_wave).zip(self.hidden) {
            let operands = instr.dst.iter_mut().chain(&mut instr.src).zip(stand_in.dst.iter().chain(&stand_in.src));
            operands.filter(|(_, placed)| placed.is_present()).for_each(|(temp, placed)| *temp = *placed);
            *stand_in = instr;
        }
    }
}

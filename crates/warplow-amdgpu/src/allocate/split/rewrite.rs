//! Gives each mention its register, and adds the moves. None changes SCC or VCC.

use super::Split;
use super::homes::{Home, Homes, QUAD};
use super::moves::Turn;
use crate::allocate::coalesce::Groups;
use crate::code::{Bank, Code, Instr, Kind, Temp, VReg};
use warplow_amdgpu_isa::{Inst, Isa, Op, Operand};

/// A move, as the code needs it.
#[derive(Clone, Copy)]
struct Transfer {
    instr: u32,
    turn: Turn,
    bank: Bank,
    register: u32,
    home: Home,
    /// The virtual register whose value it is.
    vreg: VReg,
}

struct Rewriter<'a> {
    isa: Isa,
    groups: &'a Groups,
    splits: &'a [Option<Split>; 3],
    far_address: Option<u32>,
}

/// `far_address` is the vector register for offsets that an instruction cannot hold.
pub fn rewrite(
    isa: Isa,
    code: &mut Code,
    groups: &Groups,
    splits: &[Option<Split>; 3],
    homes: &Homes,
    far_address: Option<u32>,
) {
    let mut transfers = Vec::new();
    for Split { words, moves, .. } in splits.iter().flatten() {
        transfers.extend(moves.iter().filter_map(|step| {
            let (mention, bank) = (&words.mentions[step.mention as usize], words.bank);
            let (register, home) = (mention.register?.into(), homes.of(bank, mention.word));
            Some(Transfer { instr: step.instr, turn: step.turn, bank, register, home, vreg: mention.vreg })
        }));
    }
    transfers.sort_by_key(|transfer| (transfer.instr, transfer.turn));
    let (rewriter, mut rest) = (Rewriter { isa, groups, splits, far_address }, &transfers[..]);
    code.rewrite(|code, old, at| {
        let mut add_until = |code: &mut Code, turn| {
            let due;
            (due, rest) = rest.split_at(rest.iter().take_while(|it| (it.instr, it.turn) <= (at as u32, turn)).count());
            rewriter.transfer_all(code, due);
        };
        add_until(code, Turn::Reload);
        rewriter.rename(code, old[at], at as u32);
        add_until(code, Turn::StoreAfter);
    });
}

/// A new tuple in given registers, which holds the values of `vregs`.
fn stand_in(code: &mut Code, bank: Bank, first: u32, vregs: impl ExactSizeIterator<Item = VReg>) -> Temp {
    let temp = code.temp(bank, vregs.len());
    for ((new, old), register) in temp.vregs().zip(vregs).zip(first..) {
        code.vregs[new].assigned = Some(register as u8);
        if let Some(holders) = &mut code.holders {
            holders.stand_in(new.into(), old.into());
        }
    }
    temp
}

impl Rewriter<'_> {
    /// The register of an operand's first word, if that is of a split bank, and whether the word keeps it afterwards.
    fn register(&self, code: &Code, temp: Temp, at: u32) -> Option<(u32, bool)> {
        let words = &self.splits[code.vregs[temp.vregs().next()?].bank as usize].as_ref()?.words;
        let mention = words.mention_at(self.groups, temp.vreg(0), at)?;
        let is_remade = words.word_at(mention).written != super::words::Written::Values;
        let is_wasted = is_remade && words.gaps[mention as usize].is_cut;
        Some((words.mentions[mention as usize].register?.into(), is_wasted))
    }

    fn renamed(&self, code: &mut Code, temp: Temp, at: u32) -> Temp {
        let Some((first, _)) = self.register(code, temp, at) else { return temp };
        let new = stand_in(code, code.bank(temp), first, (0..temp.len.into()).map(|index| temp.vreg(index)));
        for (new, old) in new.vregs().zip(temp.vregs()) {
            let old = code.vregs[old];
            let data = &mut code.vregs[new];
            (data.pinned, data.is_mask, data.is_unread) = (old.pinned, old.is_mask, old.is_unread);
        }
        new
    }

    fn rename(&self, code: &mut Code, mut instr: Instr, at: u32) {
        if self.groups.is_coalesced(&instr) {
            return code.instrs.push(instr);
        }
        if instr.kind == Kind::Copy && self.register(code, instr.dst[0], at).is_some_and(|(_, is_wasted)| is_wasted) {
            return;
        }
        let old = instr.src;
        for (index, &temp) in old.iter().enumerate().filter(|(_, temp)| temp.is_present()) {
            instr.src[index] = match old[..index].iter().position(|&earlier| earlier == temp) {
                Some(earlier) => instr.src[earlier],
                None => self.renamed(code, temp, at),
            };
        }
        instr.dst = instr.dst.map(|temp| self.renamed(code, temp, at));
        if let Kind::Asm(index) = instr.kind {
            let operands = std::mem::take(&mut code.asm[index as usize].1);
            code.asm[index as usize].1 = operands.into_iter().map(|temp| self.renamed(code, temp, at)).collect();
        }
        code.instrs.push(instr);
    }

    fn transfer_all(&self, code: &mut Code, mut transfers: &[Transfer]) {
        while let Some(first) = transfers.first() {
            let follows = |&(words, next): &(u32, &Transfer)| {
                (next.turn, next.bank, next.register) == (first.turn, first.bank, first.register + words)
                    && matches!(first.home, Home::Scratch(offset) if next.home == Home::Scratch(offset + 4 * words))
            };
            let is_aligned = first.register % 2 == 0 || !self.isa.aligns_tuples();
            let together;
            let len = (0..).zip(transfers).take(if is_aligned { QUAD } else { 1 }).take_while(follows).count().max(1);
            (together, transfers) = transfers.split_at(len);
            self.transfer(code, together);
        }
    }

    fn transfer(&self, code: &mut Code, words: &[Transfer]) {
        let (Transfer { bank, register, home, vreg, .. }, reloads) = (words[0], words[0].turn == Turn::Reload);
        let temp = stand_in(code, bank, register, words.iter().map(|word| word.vreg));
        let instr = match home {
            Home::Constant(bits) => Instr::constant(temp.vreg(0), bits),
            Home::Lane(lane) if reloads => Instr::new(Kind::Lane(lane), Op::VReadlaneB32).writing(temp),
            Home::Lane(lane) => Instr::new(Kind::Lane(lane), Op::VWritelaneB32).reading(temp),
            Home::Accumulator(register) => {
                let home = stand_in(code, Bank::Accumulator, register, [vreg].into_iter()).vreg(0);
                if reloads { Instr::copy(temp.vreg(0), home) } else { Instr::copy(home, temp.vreg(0)) }
            }
            Home::Scratch(offset) => self.scratch_access(code, temp, offset, reloads),
        };
        code.instrs.push(instr);
    }

    fn scratch_access(&self, code: &mut Code, temp: Temp, offset: u32, loads: bool) -> Instr {
        let ops = match loads {
            true => [Op::ScratchLoadB32, Op::ScratchLoadB64, Op::ScratchLoadB96, Op::ScratchLoadB128],
            false => [Op::ScratchStoreB32, Op::ScratchStoreB64, Op::ScratchStoreB96, Op::ScratchStoreB128],
        };
        let mut instr = Instr { is_spill: true, ..Instr::new(Kind::Machine, ops[usize::from(temp.len) - 1]) };
        instr.inst.src[Inst::BASE] = code.frame_base.unwrap_or(Operand::NONE);
        *if loads { &mut instr.dst[0] } else { &mut instr.src[Inst::DATA] } = temp;
        match self.far_address.filter(|_| !self.isa.global_offsets().contains(&offset.into())) {
            Some(register) => {
                let address = code.temp(Bank::Vector, 1);
                code.vregs[address.vreg(0)].assigned = Some(register as u8);
                code.instrs.push(Instr::constant(address.vreg(0), offset));
                instr.src[Inst::ADDRESS] = address;
            }
            None => instr.inst.imm = offset as i32,
        }
        instr
    }
}

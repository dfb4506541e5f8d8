//! Writes a listing out as words.
//!
//! A branch reaches 2^15 words either way. If one falls short, the function is written a second time, with a jump
//! through VCC for each branch that would be out of range were all the others long. So there is never a third time.

use super::Reference;
use super::entry::{Entry, Results, Role, Separator};
use super::listing::{Listing, row};
use crate::code::instruction;
use crate::counters::{Counter, Wait};
use crate::processor::{Config, Errata, Features};
use std::fmt::Write;
use std::ops::Range;
use warplow_amdgpu_isa::{Bundle, Class, Error, Format, Inst, Isa, Op, Operand};
use warplow_ir::Pos;

/// The most words that the jump of a long branch takes.
const JUMP_WORDS: u32 = 11;

pub fn read_program_counter(config: &Config, pair: Operand) -> impl Iterator<Item = Inst> + use<> {
    let extension = instruction(Op::SSextI32I16, &[pair.plus(1)], &[pair.plus(1)]);
    let read = instruction(Op::SGetpcB64, &[pair], &[]);
    std::iter::once(read).chain(config.has(Features::SHORT_PROGRAM_COUNTER).then_some(extension))
}

fn drain(results: Results) -> Inst {
    Inst { imm: (!results.bits()).into(), ..instruction(Op::SWaitcntDepctr, &[], &[]) }
}

/// Gives `emit` the instructions that the passes put before an entry.
pub fn prelude(isa: Isa, entry: &Entry, mut emit: impl FnMut(Inst) -> Result<(), String>) -> Result<(), String> {
    if entry.wait != Wait::NONE {
        entry.wait.instructions(isa).try_for_each(&mut emit)?;
    }
    if !entry.drains.is_empty() {
        emit(drain(entry.drains))?;
    }
    let mut add = |op, dst: &[Operand], src: &[Operand], imm| emit(Inst { imm, ..row(isa, op)?.inst(dst, src) });
    if entry.refreshes_vccz {
        add(Op::SMovB64, &[Operand::VCC], &[Operand::VCC], 0)?;
    }
    match entry.separator {
        None => Ok(()),
        Some(Separator::Nops(states)) => {
            (0..states).step_by(16).try_for_each(|done| add(Op::SNop, &[], &[], i32::from((states - done).min(16)) - 1))
        }
        Some(Separator::VectorNop) => add(Op::VNop, &[], &[], 0),
        Some(Separator::VectorFiller) => add(Op::VCmpEqU32, &[Operand::NULL], &[Operand::ZERO; 2], 0),
    }?;
    if entry.releases_registers {
        const DEALLOC_VGPRS: i32 = 3;
        add(Op::SNop, &[], &[], 0)?;
        add(Op::SSendmsg, &[], &[], DEALLOC_VGPRS)?;
    }
    match (entry.delay, entry.clause) {
        (0, 0) => Ok(()),
        (0, length) => add(Op::SClause, &[], &[], i32::from(length) - 1),
        (delay, _) => add(Op::SDelayAlu, &[], &[], delay.into()),
    }
}

#[derive(Clone, Copy)]
struct Branch {
    /// The word that holds the distance: the branch, or a long one's literal.
    word: u32,
    /// For a long one, the word whose address its distance is added to.
    origin: u32,
    region: u32,
}

#[derive(Default)]
pub struct Encoder {
    words: Vec<u32>,
    references: Vec<Reference>,
    /// As the listing's, by word.
    pub lines: Vec<(u32, Pos)>,
    /// If the listing is recorded, the words of each entry, without its prelude.
    pub spans: Vec<Range<u32>>,
    branches: Vec<Branch>,
    /// For each region, its first word and the number of branches before it.
    regions: Vec<(u32, u32)>,
    /// For each branch. Empty while all are taken to be short.
    is_long: Vec<bool>,
}

impl Encoder {
    pub fn encode(&mut self, config: &Config, listing: &Listing) -> Result<(Vec<u32>, Vec<Reference>), String> {
        self.is_long.clear();
        self.write(config, listing)?;
        if self.branches.iter().any(|branch| i16::try_from(self.distance(branch)).is_err()) {
            let is_long = |(index, branch): (i64, &Branch)| {
                let crossed = i64::from(self.regions[branch.region as usize].1) - index;
                i16::try_from(self.distance(branch) + crossed * i64::from(JUMP_WORDS)).is_err()
            };
            self.is_long = (0..).zip(&self.branches).map(is_long).collect();
            self.write(config, listing)?;
        }
        for (index, branch) in self.branches.iter().enumerate() {
            let (distance, word) = (self.distance(branch), branch.word as usize);
            if self.is_long.get(index) == Some(&true) {
                self.words[word] = (4 * (distance + 1 + i64::from(branch.word - branch.origin))) as u32;
            } else {
                self.words[word] = self.words[word] & !0xffff | u32::from(distance as u16);
            }
        }
        Ok((self.words.clone(), self.references.clone()))
    }

    /// From the word after the one that holds it.
    fn distance(&self, branch: &Branch) -> i64 {
        i64::from(self.regions[branch.region as usize].0) - i64::from(branch.word) - 1
    }

    fn write(&mut self, config: &Config, listing: &Listing) -> Result<(), String> {
        let isa = config.isa();
        self.words.clear();
        self.references.clear();
        self.branches.clear();
        self.regions.clear();
        self.lines.clear();
        self.spans.clear();
        let (mut last_address, mut lines) = (0, &listing.lines[..]);
        for region in 0..listing.region_count() {
            self.regions.push((self.words.len() as u32, self.branches.len() as u32));
            for (entry, index) in listing.entries[listing.region(region)].iter().zip(listing.region(region)) {
                while let [(first, pos), ref rest @ ..] = *lines
                    && first as usize <= index
                {
                    // The first location also covers the prologue.
                    let word = if self.lines.is_empty() { 0 } else { self.words.len() as u32 };
                    self.lines.pop_if(|previous| previous.0 == word);
                    self.lines.push((word, pos));
                    lines = rest;
                }
                if entry.has_prelude() {
                    if entry.glued {
                        let text = isa.print(&entry.inst.into());
                        return Err(format!("inline assembly that reads its own address lacks a wait before `{text}`"));
                    }
                    prelude(isa, entry, |inst| self.shortest(isa, &inst))?;
                }
                let first_word = self.words.len() as u32;
                match entry.role {
                    Role::Plain => self.shortest(isa, &entry.inst)?,
                    Role::Empty => {}
                    Role::Verbatim => self.exactly(isa, entry.inst.into())?,
                    Role::Pair(index) => {
                        self.exactly(
                            isa,
                            Bundle { first: entry.inst, second: Some(listing.partners[index as usize]) },
                        )?;
                    }
                    Role::Branch(target) if self.is_long.get(self.branches.len()) == Some(&true) => {
                        self.long_branch(config, entry.inst.op, target, target as usize <= region)?;
                    }
                    Role::Branch(target) => {
                        self.branches.push(Branch { word: self.words.len() as u32, origin: 0, region: target });
                        self.exactly(isa, entry.inst.into())?;
                    }
                    Role::Reference { global, high } => {
                        self.exactly(isa, entry.inst.into())?;
                        let word = self.words.len() as u32 - 1;
                        self.references.push(Reference { word, global, high, addend: 4 * (word - last_address) });
                    }
                }
                if !listing.item_starts.is_empty() {
                    self.spans.push(first_word..self.words.len() as u32);
                }
                if entry.inst.op == Op::SGetpcB64 {
                    last_address = self.words.len() as u32;
                }
            }
        }
        Ok(())
    }

    /// As [`Isa::shortest`], without encoding the result again.
    #[inline]
    fn shortest(&mut self, isa: Isa, inst: &Inst) -> Result<(), String> {
        let row = row(isa, inst.op)?;
        // The commonest reasons are told without a try.
        let is_wide = inst.neg | inst.abs != 0
            || row.src[1].class == Class::Any && !inst.src[1].is_vgpr()
            || row.format == Format::Vopc && row.dst[0].is_present() && inst.dst[0] != Operand::VCC;
        let is_wide = is_wide && inst.extension.is_none() && row.vop3_code.is_some();
        match (!is_wide).then(|| isa.encode(inst)) {
            Some(Ok(encoded)) => encoded.words().iter().for_each(|&word| self.words.push(word)),
            _ => self.exactly(isa, Inst { wide: row.vop3_code.is_some(), ..*inst }.into())?,
        }
        Ok(())
    }

    fn exactly(&mut self, isa: Isa, bundle: Bundle) -> Result<(), String> {
        let encoded = isa
            .encode_bundle(&bundle)
            .map_err(|error| format!("the instruction `{}` is illegal: {error}", isa.print(&bundle)))?;
        self.words.extend(encoded.words().iter().copied());
        Ok(())
    }

    fn long_branch(&mut self, config: &Config, op: Op, region: u32, backwards: bool) -> Result<(), String> {
        let (isa, start) = (config.isa(), self.words.len());
        if op != Op::SBranch {
            let opposites = [
                [Op::SCbranchScc0, Op::SCbranchScc1],
                [Op::SCbranchVccz, Op::SCbranchVccnz],
                [Op::SCbranchExecz, Op::SCbranchExecnz],
            ];
            let pair = opposites.iter().find(|pair| pair.contains(&op));
            let pair = pair.ok_or_else(|| format!("`{}` cannot reach its target", op.name()))?;
            self.shortest(isa, &instruction(pair[usize::from(pair[0] == op)], &[], &[]))?;
        }
        let (low, high) = (Operand::VCC, Operand::VCC_HI);
        let sign = Operand::int(-i64::from(backwards)).unwrap_or(Operand::ZERO);
        // A load whose result is dead may still be on its way to VCC.
        Wait::until_done(isa, &[Counter::Scalar]).instructions(isa).try_for_each(|wait| self.shortest(isa, &wait))?;
        let sums = [
            instruction(Op::SAddU32, &[low], &[low, Operand::LITERAL]),
            instruction(Op::SAddcU32, &[high], &[high, sign]),
        ];
        let lacks_interlock =
            config.has(Errata::SCALAR_WRITE) || config.has(Errata::MASK_WRITE) && config.has_two_passes();
        let origin = self.words.len() as u32 + 1;
        for step in read_program_counter(config, low).chain(sums) {
            self.shortest(isa, &step)?;
            if step.op == Op::SAddU32 {
                self.branches.push(Branch { word: self.words.len() as u32 - 1, origin, region });
            }
            if lacks_interlock {
                self.shortest(isa, &drain(Results::OF_SCALAR_UNIT))?;
            }
        }
        self.shortest(isa, &instruction(Op::SSetpcB64, &[], &[low]))?;
        if op != Op::SBranch {
            self.words[start] |= (self.words.len() - start - 1) as u32;
        }
        Ok(())
    }
}

/// Each instruction, with the words that it takes.
pub fn disassemble(isa: Isa, words: &[u32]) -> Result<Vec<(Range<u32>, Bundle)>, Error> {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    let (mut bundles, mut at) = (Vec::new(), 0);
    while at < bytes.len() {
        let (bundle, length) = isa.decode(&bytes[at..])?;
        bundles.push(((at / 4) as u32..((at + length) / 4) as u32, bundle));
        at += length;
    }
    Ok(bundles)
}

pub fn dump(isa: Isa, words: &[u32]) -> String {
    let mut text = String::new();
    for (span, bundle) in disassemble(isa, words).unwrap_or_default() {
        _ = writeln!(text, "{:6x}:  {}", 4 * span.start, isa.print(&bundle));
    }
    text
}

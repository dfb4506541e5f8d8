//! The lives of the words of one bank. A *word* is one slot of a group, and so one variable.

use super::sites::Sites;
use crate::allocate::coalesce::Groups;
use crate::allocate::sets::DisjointSets;
use crate::code::{Bank, Code, Instr, Kind, Temp, VReg, ranges};
use smallvec::SmallVec;
use std::ops::Range;
use warplow_amdgpu_isa::Op;

pub const NONE: u32 = u32::MAX;

/// What the instructions write to a word.
#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    Nothing,
    /// Always this, so it needs no home.
    Constant(u32),
    Values,
}

pub struct Word {
    pub group: u32,
    pub slot: u32,
    pub ranges: SmallVec<[ranges::Range; 1]>,
    /// The first is a blank at the function's start.
    pub mentions: Range<u32>,
    pub written: Written,
    pub is_mask: bool,
    /// The web of a scalar on the edges where lanes wait. Any cut of the word cuts this too, since a register that
    /// the wave lends out or reloads is lost to those lanes.
    pub waiting: Option<u32>,
}

/// A site that reads or writes a word. One that does neither is a *border* of a loop, where the word can come and go
/// without a move in the loop.
#[derive(Clone, Copy)]
pub struct Mention {
    pub word: u32,
    pub vreg: VReg,
    /// The boundaries before and after the site, and the points at which the word must be in a register.
    pub before: u32,
    pub after: u32,
    pub start: u32,
    pub end: u32,
    /// It needs the value that the word had.
    pub reads: bool,
    pub writes: bool,
    /// What it writes is not undefined.
    pub defines: bool,
    pub is_late: bool,
    /// The mentions of one operand share this number, and must get registers in a row.
    pub operand: u32,
    /// The mention of another word whose register would make a copy needless, or an instruction shorter.
    pub partner: u32,
    pub register: Option<u8>,
}

impl Mention {
    pub fn is_border(&self) -> bool {
        self.before == self.after
    }
}

/// Gap `i` follows mention `i`.
#[derive(Clone, Copy)]
pub struct Gap {
    /// The first gap of its web, which stands for the web, and the next.
    pub web: u32,
    pub next: u32,
    /// The value goes on from the mention before it.
    pub has_source: bool,
    pub is_cut: bool,
    /// In the first gap of a web: what cutting the web costs.
    pub cost: f32,
    pub register: Option<u8>,
}

pub struct Words {
    pub bank: Bank,
    pub words: Vec<Word>,
    pub mentions: Vec<Mention>,
    pub gaps: Vec<Gap>,
    /// By group: its first word, unless it is of another bank or cannot be split.
    first_words: Vec<u32>,
}

impl Words {
    pub fn new(code: &Code, sites: &Sites, groups: &Groups, bank: Bank) -> Self {
        let mut this =
            Self { bank, words: Vec::new(), mentions: Vec::new(), gaps: Vec::new(), first_words: Vec::new() };
        this.words.reserve(groups.of_bank(bank).map(|(_, group)| group.width()).sum());
        for (index, group) in (0..).zip(&groups.groups) {
            let is_split = group.bank == bank && group.fixed.is_none() && !group.is_reserve && group.width() != 0;
            this.first_words.push(if is_split { this.words.len() as u32 } else { NONE });
            this.words.extend((0..).zip(groups.slots(group)).filter(|_| is_split).map(|(slot, ranges)| Word {
                group: index,
                slot,
                ranges: SmallVec::from_slice(ranges),
                mentions: 0..0,
                written: Written::Nothing,
                is_mask: false,
                waiting: None,
            }));
        }
        let (real, lasts) = this.find_mentions(code, sites, groups);
        // Each word has a blank too, and a few have borders.
        let room = (real.len() + this.words.len()) / 8 * 9;
        (this.mentions, this.gaps) = (Vec::with_capacity(room), Vec::with_capacity(room));
        let mut own = Vec::new();
        for (word, last) in (0..).zip(lasts) {
            own.clear();
            own.extend(std::iter::successors(real.get(last as usize), |later| real.get(later.partner as usize)));
            own.reverse();
            this.add_chain(sites, word, &own);
        }
        drop(real);
        this.find_webs(sites);
        this.find_partners(code, groups);
        this
    }

    pub fn of_group(&self, group: usize) -> Option<u32> {
        Some(self.first_words[group]).filter(|&first| first != NONE)
    }

    pub fn word_of(&self, groups: &Groups, vreg: VReg) -> Option<u32> {
        let (group, slot) = groups.home(vreg);
        self.of_group(group).map(|first| first + slot as u32)
    }

    /// The last mention of a word that starts before a point, and so the gap that leads to that point.
    pub fn before(&self, word: u32, point: u32) -> u32 {
        let own = &self.words[word as usize].mentions;
        let later = &self.mentions[own.start as usize + 1..own.end as usize];
        own.start + later.partition_point(|mention| mention.start < point) as u32
    }

    /// The mention that an instruction's operand is.
    pub fn mention_at(&self, groups: &Groups, vreg: VReg, instr: u32) -> Option<u32> {
        let word = self.word_of(groups, vreg)?;
        let own = &self.words[word as usize].mentions;
        let later = &self.mentions[own.start as usize + 1..own.end as usize];
        let found = own.start + later.partition_point(|mention| mention.before <= instr) as u32;
        Some(found).filter(|&found| instr < self.mentions[found as usize].after)
    }

    /// The mention that a gap leads to, if that needs the value.
    pub fn sink(&self, gap: u32) -> Option<u32> {
        self.mentions.get(gap as usize + 1).filter(|next| next.reads).map(|_| gap + 1)
    }

    pub fn gaps_of(&self, web: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(web), |&gap| Some(self.gaps[gap as usize].next).filter(|&next| next != NONE))
    }

    pub fn word_at(&self, mention: u32) -> &Word {
        &self.words[self.mentions[mention as usize].word as usize]
    }

    pub fn gap_points(&self, gap: u32) -> Range<u32> {
        let is_last = gap + 1 == self.word_at(gap).mentions.end;
        self.mentions[gap as usize].end..if is_last { u32::MAX } else { self.mentions[gap as usize + 1].start }
    }

    /// Where a word is live in a gap.
    pub fn gap_ranges(&self, gap: u32) -> impl Iterator<Item = Range<u32>> {
        self.word_at(gap).live_in(self.gap_points(gap))
    }

    pub fn web_ranges(&self, web: u32) -> impl Iterator<Item = Range<u32>> {
        self.gaps_of(web).flat_map(|gap| self.gap_ranges(gap))
    }

    /// The webs that cutting this one adds to those that are cut.
    pub fn cut_with(&self, web: u32) -> impl Iterator<Item = u32> {
        let waiting = self.word_at(web).waiting.filter(|&waiting| waiting != web);
        [web].into_iter().chain(waiting).filter(|&web| !self.gaps[web as usize].is_cut)
    }

    pub fn cost(&self, web: u32) -> f32 {
        self.cut_with(web).map(|web| self.gaps[web as usize].cost).sum()
    }

    pub fn own_cost(&self, web: u32) -> f32 {
        self.gaps[web as usize].cost
    }

    /// A gap's web, if that has other gaps too.
    pub fn shared_web(&self, gap: u32) -> u32 {
        let web = self.gaps[gap as usize].web;
        if self.gaps[web as usize].next == NONE { NONE } else { web }
    }

    pub fn set_cut(&mut self, web: u32, is_cut: bool) {
        let mut next = web;
        while let Some(gap) = self.gaps.get_mut(next as usize) {
            (gap.is_cut, next) = (is_cut, gap.next);
        }
    }

    /// The first register of a group whose words never leave one row.
    pub fn row_of(&self, group: usize, width: usize) -> Option<u32> {
        let (first, mut row) = (self.of_group(group)? as usize, None);
        for word in &self.words[first..first + width] {
            for index in word.mentions.clone().map(|index| index as usize) {
                let own = self.mentions[index].register.map(|register| i64::from(register) - i64::from(word.slot));
                if self.gaps[index].is_cut || own.is_some_and(|own| *row.get_or_insert(own) != own) {
                    return None;
                }
            }
        }
        u32::try_from(row?).ok().filter(|row| *row as usize + width <= 256)
    }

    /// Leaves a group out from now on, as if it could not be split.
    pub fn forget(&mut self, group: usize) {
        self.first_words[group] = NONE;
    }

    /// A border needs no register if the word has none on either side.
    pub fn is_resident(&self, mention: u32) -> bool {
        let at = mention as usize;
        match &self.mentions[at] {
            border if border.is_border() => border.reads && !(self.gaps[at - 1].is_cut && self.gaps[at].is_cut),
            _ => true,
        }
    }

    /// Gives them in the order of the code, and each word's last. For now, a mention's partner is the one before it.
    fn find_mentions(&mut self, code: &Code, sites: &Sites, groups: &Groups) -> (Vec<Mention>, Vec<u32>) {
        let (mut mentions, mut last) =
            (Vec::<Mention>::with_capacity(2 * self.words.len()), vec![NONE; self.words.len()]);
        let mut operands = DisjointSets::default();
        for (at, instr) in (0..).zip(&code.instrs).filter(|(_, instr)| !groups.is_coalesced(instr)) {
            let site = sites.at(at);
            let ([s0, s1, s2, s3], [d0, d1]) = (instr.src, instr.dst);
            let temps = [s0, s1, s2, s3, if instr.tied { d0 } else { Temp::default() }, d0, d1];
            for (place, &temp) in temps.iter().enumerate().filter(|(_, temp)| temp.is_present()) {
                let (writes, mut first) = (place >= 5, None);
                for vreg in temp.vregs().filter(|&vreg| instr.kind != Kind::Marker || !code.vregs[vreg].is_mask) {
                    let Some(word) = self.word_of(groups, vreg) else { break };
                    let index = &mut last[word as usize];
                    if mentions.get(*index as usize).is_none_or(|last| last.before != site.start) {
                        let partner = std::mem::replace(index, operands.add());
                        let start = if writes { 2 * at + 1 } else { 2 * site.start };
                        let blank = Mention::blank(word, vreg, site.start);
                        mentions.push(Mention { after: site.end, start, reads: !writes, partner, ..blank });
                    }
                    match first {
                        Some(first) => operands.join(first, *index),
                        None => first = Some(*index),
                    }
                    let (mention, word) = (&mut mentions[*index as usize], &mut self.words[word as usize]);
                    let end = if writes { 2 * site.end } else { 2 * at + 1 + u32::from(instr.writes_early) };
                    mention.end = mention.end.max(end);
                    word.is_mask |= code.vregs[vreg].is_mask;
                    if writes {
                        (mention.writes, mention.vreg) = (true, vreg);
                        let written = written_by(code, instr, vreg);
                        mention.defines |= written != Written::Nothing;
                        let rest = &code.instrs[at as usize..site.end as usize];
                        mention.is_late |=
                            rest.iter().find(|next| next.kind != Kind::Marker).is_some_and(|it| it.writes_late);
                        word.written = word.written.and(written);
                    }
                }
            }
        }
        (0..).zip(&mut mentions).for_each(|(index, mention)| mention.operand = operands.find(index));
        (mentions, last)
    }

    /// Adds a word's mentions, with the borders of the loops that they are in.
    fn add_chain(&mut self, sites: &Sites, index: u32, real: &[&Mention]) {
        let (word, first) = (&mut self.words[index as usize], self.mentions.len());
        // A word that lives in one block is at no border.
        let block_at = |point: u32| sites.at(point / 2).block;
        let is_local =
            word.ranges.first().zip(word.ranges.last()).is_none_or(|(a, b)| block_at(a.start) == block_at(b.end - 1));
        let blocks = real[..if is_local { 0 } else { real.len() }]
            .chunk_by(|a, b| sites.at(a.before).block == sites.at(b.before).block);
        let mut borders: Vec<u32> =
            blocks.flat_map(|own| sites.borders_around(sites.at(own[0].before).block)).collect();
        borders.sort_unstable();
        borders.dedup();
        let mut borders = borders.into_iter().filter(|&at| !word.is_mask && word.is_live(2 * at)).peekable();
        let any_vreg = real.first().map_or(VReg::from_u32(0), |first| first.vreg);
        let border = |at: u32, vreg| Mention { reads: true, ..Mention::blank(index, vreg, at) };
        self.mentions.push(Mention::blank(index, any_vreg, 0));
        for mention in real {
            while let Some(at) = borders.next_if(|&at| at <= mention.before) {
                let earlier = self.mentions[self.mentions.len() - 1].vreg;
                self.mentions.push(border(at, if mention.reads { mention.vreg } else { earlier }));
            }
            self.mentions.push(Mention { partner: NONE, ..**mention });
        }
        self.mentions.extend(borders.map(|at| border(at, real.last().map_or(any_vreg, |last| last.vreg))));
        word.mentions = first as u32..self.mentions.len() as u32;
        for (gap, mention) in (first as u32..).zip(&self.mentions[first..]) {
            // A block that falls through may end in a mention.
            let ends_block = mention.after != 0 && sites.is_block_end(mention.after);
            let has_source = (mention.reads || mention.writes) && (ends_block || word.is_live(mention.end));
            self.gaps.push(Gap { web: gap, next: NONE, has_source, is_cut: false, cost: 0.0, register: None });
        }
    }

    fn find_partners(&mut self, code: &Code, groups: &Groups) {
        for (at, instr) in (0..).zip(&code.instrs).filter(|(_, instr)| !groups.is_coalesced(instr)) {
            let source = match instr.inst.op {
                _ if instr.kind == Kind::Copy => instr.src[0],
                Op::VFmaF32 | Op::VFmaF64 => instr.src[2],
                _ => continue,
            };
            let mention = |temp: Temp| self.mention_at(groups, temp.vregs().next()?, at);
            if let (Some(to), Some(from)) = (mention(instr.dst[0]), mention(source)) {
                (self.mentions[to as usize].partner, self.mentions[from as usize].partner) = (from, to);
            }
        }
    }
}

impl Word {
    pub fn is_live(&self, point: u32) -> bool {
        self.live_in(point..point + 1).next().is_some()
    }

    pub fn live_in(&self, points: Range<u32>) -> impl Iterator<Item = Range<u32>> {
        let later = &self.ranges[self.ranges.partition_point(|range| range.end <= points.start)..];
        let clipped = later.iter().map(move |range| range.start.max(points.start)..range.end.min(points.end));
        clipped.take_while(|range| !range.is_empty())
    }
}

impl Mention {
    fn blank(word: u32, vreg: VReg, boundary: u32) -> Self {
        let (reads, writes, defines, is_late, register) = Default::default();
        let (before, after, start, end) = (boundary, boundary, 2 * boundary, 2 * boundary);
        Self {
            word,
            vreg,
            before,
            after,
            start,
            end,
            reads,
            writes,
            defines,
            is_late,
            operand: NONE,
            partner: NONE,
            register,
        }
    }
}

impl Written {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Nothing, written) | (written, Self::Nothing) => written,
            _ if self == other => self,
            _ => Self::Values,
        }
    }
}

fn written_by(code: &Code, instr: &Instr, vreg: VReg) -> Written {
    match instr.kind {
        Kind::Marker if !code.vregs[vreg].pinned => Written::Nothing,
        // An accumulation register takes no literal.
        _ if code.vregs[vreg].bank == Bank::Accumulator && instr.inst.has_literal() => Written::Values,
        _ => instr.copied_constant().map_or(Written::Values, Written::Constant),
    }
}

//! Joins the two sides of each copy, where they never hold different values at once.
//!
//! Virtual registers are joined into groups: rows of registers that are placed as one. Every tuple starts as a group. A
//! copy between two lays one over the other, so a value is computed straight into the tuple that needs it, and an
//! accumulator stays where it is from one round of a loop to the next.

use crate::code::ranges::{Range, RangeSet, find_conflict};
use crate::code::{Bank, Code, Instr, Liveness, VReg};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::Op;
use warplow_ir::Span;

#[derive(Clone, Debug)]
pub struct Group {
    pub bank: Bank,
    /// In [`Groups::slots`]. Empty once the group has joined another.
    slots: Span,
    /// Its first register must be `residue` more than a multiple of `align`, which is a power of two.
    pub align: u8,
    pub residue: u8,
    pub fixed: Option<u8>,
    /// A first register that would make a copy to or from a fixed one needless.
    pub hint: Option<u8>,
    /// A group, and a place in it, whose register would give an instruction its short form.
    pub follows: Option<(u32, i32)>,
    /// It holds no value, and only keeps a register from the others.
    pub is_reserve: bool,
    /// The group that it has joined, and its place there.
    parent: Option<(u32, i32)>,
    /// How many slots have been put before its first, which places do not count.
    shift: i32,
    /// How many tuples it has.
    size: u32,
}

impl Group {
    fn new(bank: Bank, slots: Span) -> Self {
        Self {
            bank,
            slots,
            align: 1,
            residue: 0,
            fixed: None,
            hint: None,
            follows: None,
            is_reserve: false,
            parent: None,
            shift: 0,
            size: 1,
        }
    }

    pub fn width(&self) -> usize {
        self.slots.len as usize
    }
}

pub struct Groups {
    pub groups: Vec<Group>,
    /// By virtual register: its group and its place there.
    homes: Vec<(u32, i32)>,
    /// When each register of each group is in use, and the pool of those ranges.
    slots: Vec<RangeSet>,
    pool: Vec<Range>,
}

impl Groups {
    pub fn new(code: &Code, liveness: &Liveness, aligns_vectors: bool) -> Self {
        let ((slots, pool), count) = (liveness.to_sets(), code.vregs.len());
        let mut this = Self { groups: Vec::with_capacity(count), homes: Vec::with_capacity(count), slots, pool };
        for (vreg, data) in code.vregs.iter() {
            let place = vreg.as_u32() - data.tuple.first;
            if place == 0 {
                let most = if data.bank == Bank::Scalar { 4 } else { 1 + u8::from(aligns_vectors) };
                let align = [1, 1, 2, 4][usize::from(data.tuple.len.min(3))].min(most);
                let slots = Span { start: data.tuple.first, len: data.tuple.len.into() };
                this.groups.push(Group { align, fixed: data.fixed, ..Group::new(data.bank, slots) });
            }
            this.homes.push((this.groups.len() as u32 - 1, place as i32));
        }
        let (mut with_fixed, mut sums) = (Vec::new(), Vec::new());
        for instr in &code.instrs {
            match instr.as_copy().map(|(to, from)| [to, from].map(|vreg| (vreg, &code.vregs[vreg]))) {
                Some([(_, to), (_, from)]) if to.bank != from.bank => {}
                Some([(a, to), (b, from)]) if to.fixed.or(from.fixed).is_none() => this.join(a, b),
                Some([(a, to), (b, from)]) => with_fixed.extend([(a, from.fixed), (b, to.fixed)]),
                None if matches!(instr.inst.op, Op::VFmaF32 | Op::VFmaF64) => sums.push([instr.dst[0], instr.src[2]]),
                None => {}
            }
        }
        for vreg in code.vregs.keys() {
            this.homes[vreg.index()] = this.find(vreg);
        }
        for (free, register) in with_fixed.into_iter().filter_map(|(free, fixed)| Some((free, fixed?))) {
            let (group, place) = this.home(free);
            this.groups[group].hint = this.groups[group].hint.or(register.checked_sub(place as u8));
        }
        for temps in sums.into_iter().filter(|&[_, addend]| addend.is_present() && code.bank(addend) == Bank::Vector) {
            let [(sum, place), (addend, other)] = temps.map(|temp| this.home(temp.vreg(0)));
            this.groups[sum].follows.get_or_insert((addend as u32, other as i32 - place as i32));
        }
        this
    }

    /// Adds a row of registers that nothing else may have, and gives its number.
    pub fn reserve(&mut self, bank: Bank, width: u8, range: Range) -> usize {
        let slot = RangeSet::new(Span::append(&mut self.pool, [range]));
        let slots = Span::append(&mut self.slots, std::iter::repeat_n(slot, width.into()));
        self.groups.push(Group { is_reserve: true, align: width.min(2), ..Group::new(bank, slots) });
        self.groups.len() - 1
    }

    /// Those of one bank, with their numbers.
    pub fn of_bank(&self, bank: Bank) -> impl Iterator<Item = (usize, &Group)> {
        self.groups.iter().enumerate().filter(move |(_, group)| group.bank == bank && group.slots.len != 0)
    }

    /// When each of a group's registers is in use.
    #[inline]
    pub fn slots(&self, group: &Group) -> impl ExactSizeIterator<Item = &[Range]> + Clone + use<'_> {
        self.slots[group.slots.range()].iter().map(|slot| slot.of(&self.pool))
    }

    pub fn ranges(&self, group: &Group) -> impl Iterator<Item = &Range> + use<'_> {
        self.slots(group).flatten()
    }

    /// A virtual register's group, and its place there.
    #[inline]
    pub fn home(&self, vreg: VReg) -> (usize, usize) {
        let (group, place) = self.homes[vreg.index()];
        (group as usize, place as usize)
    }

    /// Whether it is a copy whose two sides have been joined.
    pub fn is_coalesced(&self, instr: &Instr) -> bool {
        instr.as_copy().is_some_and(|(to, from)| self.homes[to.index()] == self.homes[from.index()])
    }

    fn find(&self, vreg: VReg) -> (u32, i32) {
        let (mut group, mut place) = self.homes[vreg.index()];
        while let Some((parent, offset)) = self.groups[group as usize].parent {
            (group, place) = (parent, place + offset);
        }
        (group, place + self.groups[group as usize].shift)
    }

    fn join(&mut self, a: VReg, b: VReg) {
        let (mut large, mut small) = (self.find(a), self.find(b));
        if self.groups[large.0 as usize].size < self.groups[small.0 as usize].size {
            std::mem::swap(&mut large, &mut small);
        }
        let Ok([kept, added]) = self.groups.get_disjoint_mut([large.0 as usize, small.0 as usize]) else { return };
        // Where the added group's first slot falls among the kept one's.
        let offset = large.1 - small.1;
        let (before, end) = ((-offset).max(0), (kept.width() as i32).max(offset + added.width() as i32));
        let added_residue = i32::from(added.residue) - offset;
        let agree = (i32::from(kept.residue) - added_residue) & i32::from(kept.align.min(added.align) - 1) == 0;
        // A group that grew wider than its tuples would be hard to place.
        let is_compact = before + end <= kept.width().max(added.width()).max(4) as i32;
        if kept.fixed.or(added.fixed).is_some() || !agree || !is_compact {
            return;
        }
        for (place, over) in (offset..).zip(&self.slots[added.slots.range()]) {
            if (0..kept.width() as i32).contains(&place) {
                let under = self.slots[(kept.slots.start + place as u32) as usize].of(&self.pool);
                if over.of(&self.pool).iter().any(|&range| find_conflict(under, range).is_some()) {
                    return;
                }
            }
        }

        let (align, residue) =
            if kept.align >= added.align { (kept.align, kept.residue.into()) } else { (added.align, added_residue) };
        (kept.align, kept.residue) = (align, (residue - before) as u8 & (align - 1));
        if before + end > kept.width() as i32 {
            let wider = Span::append(&mut self.slots, (-before..end).map(|_| RangeSet::default()));
            self.slots.copy_within(kept.slots.range(), (wider.start + before as u32) as usize);
            (kept.slots, kept.shift) = (wider, kept.shift + before);
        }
        let first = kept.slots.start as usize + (offset + before) as usize;
        for (under, over) in (first..).zip(std::mem::take(&mut added.slots).range()) {
            let over = self.slots[over];
            self.slots[under].absorb(&mut self.pool, over);
        }
        added.parent = Some((large.0, offset + before + added.shift - kept.shift));
        kept.size += added.size;
    }
}

//! Joins the two sides of each copy, where they never hold different values at once.
//!
//! Virtual registers are joined into groups: rows of registers that are placed as one. Every tuple starts as a group. A
//! copy between two lays one over the other, so a value is computed straight into the tuple that needs it, and an
//! accumulator stays where it is from one round of a loop to the next.

use crate::code::ranges::{Range, Ranges, find_conflict, insert};
use crate::code::{Bank, Code, Instr, Liveness, VReg};
use cranelift_entity::EntityRef;
use smallvec::{SmallVec, smallvec};
use warplow_amdgpu_isa::Op;

#[derive(Clone, Debug)]
pub struct Group {
    pub bank: Bank,
    /// When each of its registers is in use. Empty once the group has joined another.
    pub slots: SmallVec<[Ranges; 1]>,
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
    fn new(bank: Bank, slots: SmallVec<[Ranges; 1]>) -> Self {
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

    /// A row of registers that nothing else may have.
    pub fn reserve(bank: Bank, width: u8, range: Range) -> Self {
        Self { is_reserve: true, align: width.min(2), ..Self::new(bank, smallvec![smallvec![range]; width.into()]) }
    }

    pub fn ranges(&self) -> impl Iterator<Item = &Range> {
        self.slots.iter().flatten()
    }

    /// `None` if it is never live.
    pub fn start(&self) -> Option<u32> {
        match &self.slots[..] {
            [only] => only.first().map(|range| range.start),
            slots => slots.iter().filter_map(|slot| slot.first()).map(|range| range.start).min(),
        }
    }
}

pub struct Groups {
    pub groups: Vec<Group>,
    /// By virtual register: its group and its place there.
    homes: Vec<(u32, i32)>,
}

impl Groups {
    pub fn new(code: &Code, liveness: &Liveness, aligns_vectors: bool) -> Self {
        let mut this =
            Self { groups: Vec::with_capacity(code.vregs.len()), homes: Vec::with_capacity(code.vregs.len()) };
        for (_, data) in code.vregs.iter().filter(|(vreg, data)| data.tuple.vreg(0) == *vreg) {
            let (tuple, index) = (data.tuple, this.groups.len() as u32);
            let most = if data.bank == Bank::Scalar { 4 } else { 1 + u8::from(aligns_vectors) };
            // Most tuples are one word with one range, which needs no loop.
            let slot = |vreg| match liveness.ranges(vreg) {
                &[range] => Ranges::from_buf([range]),
                ranges => Ranges::from_slice(ranges),
            };
            let (slots, align) = if tuple.len == 1 {
                this.homes.push((index, 0));
                (SmallVec::from_buf([slot(tuple.vreg(0))]), 1)
            } else {
                this.homes.extend((0..tuple.len).map(|place| (index, i32::from(place))));
                (SmallVec::from_vec(tuple.vregs().map(slot).collect()), tuple.len.next_power_of_two().min(most))
            };
            this.groups.push(Group { align, fixed: data.fixed, ..Group::new(data.bank, slots) });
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
        let (before, end) = ((-offset).max(0), (kept.slots.len() as i32).max(offset + added.slots.len() as i32));
        let added_residue = i32::from(added.residue) - offset;
        let agree = (i32::from(kept.residue) - added_residue) & i32::from(kept.align.min(added.align) - 1) == 0;
        // A group that grew wider than its tuples would be hard to place.
        let is_compact = before + end <= kept.slots.len().max(added.slots.len()).max(4) as i32;
        if kept.fixed.or(added.fixed).is_some() || !agree || !is_compact {
            return;
        }
        let mut overlaid = (offset..)
            .zip(&added.slots)
            .filter_map(|(place, slot)| Some((kept.slots.get(usize::try_from(place).ok()?)?, slot)));
        if overlaid.any(|(under, over)| over.iter().any(|&range| find_conflict(under, range).is_some())) {
            return;
        }

        let (align, residue) =
            if kept.align >= added.align { (kept.align, kept.residue.into()) } else { (added.align, added_residue) };
        (kept.align, kept.residue) = (align, (residue - before) as u8 & (align - 1));
        (kept.slots.len()..end as usize).for_each(|_| kept.slots.push(Ranges::new()));
        (0..before).for_each(|_| kept.slots.insert(0, Ranges::new()));
        kept.shift += before;
        for (kept, added) in kept.slots[(offset + before) as usize..].iter_mut().zip(&added.slots) {
            added.iter().for_each(|&range| insert(kept, range));
        }
        added.slots.clear();
        added.parent = Some((large.0, offset + before + added.shift - kept.shift));
        kept.size += added.size;
    }
}

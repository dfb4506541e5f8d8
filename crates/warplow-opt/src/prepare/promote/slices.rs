//! Finds the allocas that can be promoted, and cuts them into pieces.
//!
//! The allocas are laid end to end in one imagined memory, so that a byte of any of them is one number and all pieces
//! form one sorted list.

use crate::analysis::pointer_flow::may_take_pointers;
use crate::edit::editor::{Editor, reset};
use cranelift_entity::EntityRef;
use std::ops::Range;
use warplow_ir::{Access, Block, CastOp, Flags, Kind, MemOp, Op, Type, Value};

/// A longer load, store or copy leaves its alloca in memory, so each costs bounded work.
const MAX_ACCESS_BYTES: u64 = 1024;
/// How many copies in a row the shape of an alloca is carried through.
const COPY_ROUNDS: u32 = 3;

/// An address is an alloca's index in its upper half, and an offset in its lower half.
pub(super) type Address = u64;
const NOT_PROMOTED: Address = u64::MAX;

/// A run of bytes that becomes one variable.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub start: Address,
    pub end: Address,
    pub ty: Type,
}

/// One access to promoted memory. A copy may be two.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub inst: Value,
    pub block: Block,
    pub start: Address,
    pub len: u64,
    pub writes: bool,
}

struct Candidate {
    alloca: Value,
    size: u64,
    escapes: bool,
}

#[derive(Default)]
pub(super) struct Slices {
    pub pieces: Vec<Piece>,
    /// In the order of the code, with a copy's read before its write.
    pub touches: Vec<Touch>,
    /// Whether promoting these might free another alloca.
    pub any_address_stored: bool,
    candidates: Vec<Candidate>,
    addresses: Vec<Address>,
    /// The scalars and vectors that are accessed, by their start.
    leaves: Vec<Piece>,
    /// The start and length of each access, and whether it is a copy or a fill.
    spans: Vec<(Address, u64, bool)>,
    cuts: Vec<Address>,
}

impl Slices {
    /// Says whether there is anything to promote.
    pub fn find(&mut self, f: &Editor) -> bool {
        if f.next_where(&mut f.all_code(), |inst| matches!(inst.op, Op::Alloca { .. })).is_none() {
            return false;
        }
        self.follow_addresses(f);
        self.collect_touches(f);
        if self.candidates.iter().all(|candidate| candidate.escapes) {
            return false;
        }
        self.touches.retain(|touch| !self.candidates[(touch.start >> 32) as usize].escapes);
        let is_over =
            |touches: &[Touch]| touches.iter().map(|touch| touch.len as usize).sum::<usize>() > super::allowance(f);
        if is_over(&self.touches) {
            self.touches.retain(|touch| !f[touch.inst].op.is_marker());
        }
        if is_over(&self.touches) {
            self.leave_long_accesses();
        }
        self.collect_leaves(f);
        self.cut(f);
        self.make_pieces(f);
        true
    }

    pub fn alloca_of(&self, piece: Piece) -> Value {
        self.candidates[(piece.start >> 32) as usize].alloca
    }

    /// Where a pointer points, if that is promoted.
    pub fn address(&self, pointer: Value) -> Option<Address> {
        let address = *self.addresses.get(pointer.index())?;
        self.candidates.get((address >> 32) as usize).is_some_and(|candidate| !candidate.escapes).then_some(address)
    }

    /// The pieces whose life a marker starts anew. It says nothing of a large alloca.
    pub fn pieces_renewed(&self, address: Address) -> Range<usize> {
        let size = self.candidates[(address >> 32) as usize].size;
        self.pieces_in(address >> 32 << 32, if size <= MAX_ACCESS_BYTES { size } else { 0 })
    }

    /// The pieces that overlap these bytes.
    pub fn pieces_in(&self, start: Address, len: u64) -> Range<usize> {
        let first = self.pieces.partition_point(|piece| piece.end <= start);
        first..first + self.pieces[first..].iter().take_while(|piece| len != 0 && piece.start < start + len).count()
    }

    fn follow_addresses(&mut self, f: &Editor) {
        self.candidates.clear();
        reset(&mut self.addresses, f.value_count(), NOT_PROMOTED);
        let mut rest = f.all_code();
        while let Some(value) = f.next_where(&mut rest, |inst| inst.ty.kind() == Kind::Ptr) {
            self.addresses[value.index()] = self.address_from(f, value).unwrap_or(NOT_PROMOTED);
        }
    }

    fn address_from(&mut self, f: &Editor, value: Value) -> Option<Address> {
        match f[value].op {
            Op::Alloca { size, .. } => {
                let size =
                    size.checked_mul(f.body.values.as_bits(f.operand(value, 0))?).filter(|&size| size < 1 << 31)?;
                self.candidates.push(Candidate { alloca: value, size, escapes: false });
                Some((self.candidates.len() as u64 - 1) << 32)
            }
            Op::Cast(CastOp::AddrSpaceCast) => self.address(f.operand(value, 0)),
            Op::PtrAdd { scale } => {
                let base = self.address(f.operand(value, 0))?;
                let step = f.body.values.as_signed(f.operand(value, 1))?.checked_mul(scale as i64)?;
                base.checked_add_signed(step).filter(|address| address >> 32 == base >> 32)
            }
            _ => None,
        }
    }

    fn collect_touches(&mut self, f: &Editor) {
        self.touches.clear();
        self.any_address_stored = false;
        let mut rest = f.all_code();
        while let Some(inst) = f.next_where(&mut rest, may_take_pointers) {
            for (position, &operand) in f.body.values.operands(inst).iter().enumerate().rev() {
                let Some(start) = self.address(operand) else { continue };
                if self.addresses[inst.index()] != NOT_PROMOTED {
                    continue;
                }
                let candidate = &mut self.candidates[(start >> 32) as usize];
                if f[inst].op.is_marker() {
                    let whole = Touch {
                        inst,
                        block: f.block_of(inst),
                        start: start >> 32 << 32,
                        len: candidate.size,
                        writes: true,
                    };
                    self.touches.extend((whole.len <= MAX_ACCESS_BYTES).then_some(whole));
                    continue;
                }
                match access_length(f, inst, position) {
                    Some(len) if len <= MAX_ACCESS_BYTES && (start & 0xffff_ffff) + len <= candidate.size => {
                        let writes = position == 0 && !matches!(f[inst].op, Op::Load(_));
                        self.touches.push(Touch { inst, block: f.block_of(inst), start, len, writes });
                    }
                    _ => {
                        candidate.escapes = true;
                        self.any_address_stored |= matches!(f[inst].op, Op::Store(_));
                    }
                }
            }
        }
    }

    /// Each byte of an access may become a piece, so only the allocas whose accesses are all short are kept.
    fn leave_long_accesses(&mut self) {
        const SHORT_BYTES: u64 = 32;
        for touch in self.touches.iter().filter(|touch| touch.len > SHORT_BYTES) {
            self.candidates[(touch.start >> 32) as usize].escapes = true;
        }
        self.touches.retain(|touch| !self.candidates[(touch.start >> 32) as usize].escapes);
    }

    fn collect_leaves(&mut self, f: &Editor) {
        self.leaves.clear();
        self.spans.clear();
        // Most accesses are like the last one to their alloca, and tell nothing new.
        let mut latest = vec![None; self.candidates.len()];
        for touch in self.touches.iter().filter(|touch| !f[touch.inst].op.is_marker()) {
            let ty = match f[touch.inst].op {
                Op::Load(_) => Some(f[touch.inst].ty),
                Op::Store(_) => Some(f[f.operand(touch.inst, 1)].ty),
                _ => None,
            };
            let shape = (touch.start, touch.len, ty);
            if latest[(touch.start >> 32) as usize].replace(shape) != Some(shape) {
                ty.inspect(|&ty| push_leaves(f, ty, touch.start, &mut self.leaves));
                self.spans.push((touch.start, touch.len, ty.is_none()));
            }
        }
        self.sort_leaves();
        // Copies between allocas pass their shapes on, both ways, so that values cross without being taken apart.
        let copies = self.touches.windows(2).filter(|pair| pair[0].inst == pair[1].inst);
        let copies: Vec<_> = copies.flat_map(|pair| [(pair[0], pair[1].start), (pair[1], pair[0].start)]).collect();
        for _ in 0..COPY_ROUNDS {
            let known = self.leaves.len();
            for &(from, to) in &copies {
                let first = self.leaves[..known].partition_point(|leaf| leaf.start < from.start);
                for index in first..known.min(first + MAX_ACCESS_BYTES as usize) {
                    let Piece { start, end, ty } = self.leaves[index];
                    if end > from.start + from.len {
                        break;
                    }
                    self.leaves.push(Piece { start: start - from.start + to, end: end - from.start + to, ty });
                }
            }
            self.sort_leaves();
            if self.leaves.len() == known {
                break;
            }
        }
    }

    /// Keeps one leaf for each run of bytes: a pointer if there is one, so that its space can be followed, and never a
    /// type with unused bits if there is another.
    fn sort_leaves(&mut self) {
        let has_unused_bits = |ty: Type| ty.int_bits().is_some_and(|bits| bits % 8 != 0);
        self.leaves.sort_by_key(|leaf| (leaf.start, leaf.end, leaf.ty.kind() != Kind::Ptr, has_unused_bits(leaf.ty)));
        self.leaves.dedup_by(|later, kept| {
            let same_bytes = (later.start, later.end) == (kept.start, kept.end);
            if same_bytes && later.ty != kept.ty && has_unused_bits(kept.ty) {
                kept.ty = Type::int((kept.end - kept.start) as u32 * 8);
            }
            same_bytes
        });
    }

    fn cut(&mut self, f: &Editor) {
        self.cuts.clear();
        self.cuts.extend(self.leaves.iter().flat_map(|leaf| [leaf.start, leaf.end]));
        self.cuts.extend(self.spans.iter().flat_map(|&(start, len, _)| [start, start + len]));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        // A vector that is cut at all is cut between all its lanes.
        let known = self.cuts.len();
        for leaf in
            self.leaves.iter().filter(|leaf| leaf.ty.is_vector() && f.types.scalar_bits(leaf.ty).is_multiple_of(8))
        {
            if self.cuts[self.cuts[..known].partition_point(|&cut| cut <= leaf.start)] < leaf.end {
                self.cuts.extend((leaf.start..leaf.end).step_by(f.types.scalar_bits(leaf.ty) as usize / 8));
            }
        }
        self.cuts.sort_unstable();
        self.cuts.dedup();
    }

    fn make_pieces(&mut self, f: &Editor) {
        self.spans.sort_unstable();
        let (mut spans, mut leaves) = (self.spans.iter().copied().peekable(), self.leaves.iter().peekable());
        let (mut touched_until, mut bytewise_until) = (0, 0);
        self.pieces.clear();
        for pair in self.cuts.windows(2) {
            let (mut start, end) = (pair[0], pair[1]);
            while let Some((from, len, bytewise)) = spans.next_if(|span| span.0 <= start) {
                touched_until = touched_until.max(from + len);
                bytewise_until = bytewise_until.max(if bytewise { from + len } else { 0 });
            }
            let mut exact = None;
            while let Some(leaf) = leaves.next_if(|leaf| leaf.start <= start) {
                exact = exact.or((leaf.start == start && leaf.end == end).then_some(leaf.ty));
                // A wider access sees every bit of the pieces inside it.
                bytewise_until = bytewise_until.max(if leaf.end > end { leaf.end } else { 0 });
            }
            if let Some(ty) = exact.filter(|&ty| f.types.bits(ty).is_multiple_of(8) || bytewise_until <= start) {
                self.pieces.push(Piece { start, end, ty });
                continue;
            }
            while start < end.min(touched_until) {
                let size = 1 << (end - start).ilog2().min(start.trailing_zeros()).min(3);
                self.pieces.push(Piece { start, end: start + size, ty: Type::int(size as u32 * 8) });
                start += size;
            }
        }
    }
}

/// How many bytes `inst` accesses through one of its operands, if that is all it does with it.
fn access_length(f: &Editor, inst: Value, position: usize) -> Option<u64> {
    let plain = |access: Access, ty: Type| {
        (access == Access::aligned(access.align) && has_few_members(f, ty, &mut 2048)).then(|| f.types.store_size(ty))
    };
    match f[inst].op {
        _ if f[inst].flags.contains(Flags::VOLATILE) => None,
        Op::Load(access) => plain(access, f[inst].ty),
        Op::Store(access) if position == 0 => plain(access, f[f.operand(inst, 1)].ty),
        Op::MemOp { op: MemOp::Set, .. } if f.body.values.as_bits(f.operand(inst, 1)).is_none() => None,
        Op::MemOp { .. } => f.body.values.as_bits(f.operand(inst, 2)),
        _ => None,
    }
}

/// A type of a few bytes can still have any number of empty members.
fn has_few_members(f: &Editor, ty: Type, budget: &mut u32) -> bool {
    *budget = budget.saturating_sub(1);
    *budget != 0 && members(f, ty).all(|(member, _)| has_few_members(f, member, budget))
}

/// The type and offset of each member of an array or struct.
pub(super) fn members<'a>(f: &Editor<'a>, ty: Type) -> impl Iterator<Item = (Type, u64)> + use<'a> {
    let types = f.types;
    (0..).map_while(move |index| types.member(ty, index))
}

fn push_leaves(f: &Editor, ty: Type, start: Address, leaves: &mut Vec<Piece>) {
    if ty.is_aggregate() {
        members(f, ty).for_each(|(member, offset)| push_leaves(f, member, start + offset, leaves));
    } else {
        leaves.push(Piece { start, end: start + f.types.store_size(ty), ty });
    }
}

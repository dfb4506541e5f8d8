//! Replaces the accesses to promoted memory, walking down the dominator tree with the current value of each piece.

use super::phis::Phis;
use super::slices::{Address, Piece, Slices, members};
use crate::analysis::members::known_member;
use crate::edit::editor::{Editor, Point};
use crate::edit::reinterpret::reinterpret;
use smallvec::SmallVec;
use warplow_ir::{Access, Align, BinaryOp, Block, Flags, Intrinsic, MemOp, Op, Span, Type, Value};

pub(super) fn run(f: &mut Editor, slices: &Slices, phis: &Phis) {
    let point = f.start_of(warplow_ir::Body::ENTRY);
    let mut rewriter = Rewriter { f, slices, current: vec![None; slices.pieces.len()], undo: Vec::new(), point };
    // The length of the undo log after each block on the path from the entry.
    let mut marks = Vec::new();
    for position in 0..rewriter.f.dominators.preorder().len() {
        let block = rewriter.f.dominators.preorder()[position];
        marks.truncate(rewriter.f.dominators.depth(block) as usize);
        for (piece, earlier) in rewriter.undo.drain(marks.last().copied().unwrap_or(0)..).rev() {
            rewriter.current[piece] = earlier;
        }
        phis.of(block).for_each(|(piece, phi)| rewriter.set(piece, phi));
        for index in rewriter.f.code_of(block) {
            rewriter.instruction(rewriter.f.body.code[index]);
        }
        rewriter.fill_phis_after(block, phis);
        marks.push(rewriter.undo.len());
    }
}

struct Rewriter<'r, 'a> {
    f: &'r mut Editor<'a>,
    slices: &'r Slices,
    current: Vec<Option<Value>>,
    undo: Vec<(usize, Option<Value>)>,
    point: Point,
}

impl Rewriter<'_, '_> {
    fn set(&mut self, piece: usize, value: Value) {
        self.undo.push((piece, self.current[piece].replace(value)));
    }

    fn get(&mut self, piece: usize) -> Value {
        self.current[piece].unwrap_or_else(|| self.f.undef(self.slices.pieces[piece].ty))
    }

    fn fill_phis_after(&mut self, block: Block, phis: &Phis) {
        let mut successors = SmallVec::<[Block; 4]>::from_slice(self.f.body.successors(block));
        successors.sort_unstable();
        for edges in successors.chunk_by(|a, b| a == b) {
            let first = self.f.dominators.cfg().predecessors(edges[0]).partition_point(|&from| from < block);
            for (piece, phi) in phis.of(edges[0]) {
                let value = self.get(piece);
                self.f.body.values.operands_mut(phi)[first..first + edges.len()].fill(value);
            }
        }
    }

    fn instruction(&mut self, inst: Value) {
        // Pointers that this round sets free were not analysed as such, so operands are taken as they were.
        let address = |position: usize| self.slices.address(self.f.body.values.operands(inst)[position]);
        let op = self.f[inst].op;
        let (first, second) = match op {
            Op::Load(_) | Op::Store(_) | Op::Intrinsic(Intrinsic::LifetimeStart) => (address(0), None),
            Op::MemOp { .. } => (address(0), address(1)),
            _ if self.slices.address(inst).is_some() => return self.f.remove(inst),
            _ => return,
        };
        (self.point, self.f.pos) = (self.f.before(inst), self.f[inst].pos);
        let length = || self.f.body.values.as_bits(self.f.operand(inst, 2)).unwrap_or(0);
        match (op, first, second) {
            (Op::Load(_), Some(from), _) => {
                let value = self.read(from, self.f[inst].ty);
                return self.f.replace(inst, value);
            }
            (Op::Store(_), Some(to), _) => self.write(to, self.f.operand(inst, 1)),
            (Op::Intrinsic(_), Some(slot), _) => {
                self.undo.extend(self.slices.pieces_renewed(slot).map(|piece| (piece, self.current[piece].take())))
            }
            (Op::MemOp { op: MemOp::Set, .. }, Some(to), _) => self.fill(to, length(), self.f.operand(inst, 1)),
            (Op::MemOp { .. }, Some(to), Some(from)) => self.copy_within(to, from, length()),
            (Op::MemOp { source_align, .. }, Some(to), None) => {
                self.copy_in(to, self.f.operand(inst, 1), source_align, length())
            }
            (Op::MemOp { dest_align, .. }, None, Some(from)) => {
                self.copy_out(self.f.operand(inst, 0), dest_align, from, length())
            }
            _ => return,
        }
        self.f.remove(inst);
    }

    fn emit(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.f.insert(self.point, op, ty, operands, Flags::empty())
    }

    fn convert(&mut self, value: Value, ty: Type) -> Value {
        reinterpret(self.f, self.point, value, ty)
    }

    fn shift(&mut self, op: BinaryOp, value: Value, bytes: u64) -> Value {
        if bytes == 0 || matches!(self.f[value].op, Op::Undef) {
            return value;
        }
        let (ty, amount) = (self.f[value].ty, self.f.bits(Type::I32, bytes * 8));
        let amount = self.convert(amount, ty);
        self.emit(Op::Binary(op), ty, &[value, amount])
    }

    /// The width of a lane, if a vector of this type is best handled lane by lane at this address.
    fn lane_bytes(&self, start: Address, ty: Type) -> Option<u64> {
        let bits = u64::from(self.f.types.scalar_bits(ty));
        let starts_piece = |at| self.slices.pieces[self.slices.pieces_in(at, 1)].iter().any(|piece| piece.start == at);
        let lanes_are_cut = || (0..ty.lanes().into()).all(|lane: u64| starts_piece(start + lane * bits / 8));
        (ty.lanes() > 1 && bits % 8 == 0 && lanes_are_cut()).then_some(bits / 8)
    }

    fn read(&mut self, start: Address, ty: Type) -> Value {
        let parts: SmallVec<[Value; 8]> = if ty.is_aggregate() {
            members(self.f, ty).map(|(member, offset)| self.read(start + offset, member)).collect()
        } else if let Some(step) = self.lane_bytes(start, ty) {
            (0..ty.lanes()).map(|lane| self.read(start + u64::from(lane) * step, ty.scalar())).collect()
        } else if self.is_in_many_words(start, ty) {
            return self.read_words(start, ty);
        } else {
            return self.read_bytes(start, ty);
        };
        if parts.is_empty() { self.f.undef(ty) } else { self.emit(Op::Aggregate, ty, &parts) }
    }

    fn is_in_many_words(&self, start: Address, ty: Type) -> bool {
        let bits = self.f.types.bits(ty);
        bits > 32 && bits.is_multiple_of(32) && self.slices.pieces_in(start, bits / 8).len() > 2
    }

    /// Arithmetic on words folds where that on wider integers does not.
    fn read_words(&mut self, start: Address, ty: Type) -> Value {
        let count = self.f.types.bits(ty) / 32;
        let word = |index: u64| match self.read_bytes(start + 4 * index, Type::I32) {
            word if self.f[word].op == Op::Undef => self.f.bits(Type::I32, 0),
            word => word,
        };
        let words: SmallVec<[Value; 8]> = (0..count).map(word).collect();
        let words = self.emit(Op::Aggregate, Type::I32.with_lanes(count as u32), &words);
        self.convert(words, ty)
    }

    /// Reads a scalar or vector from any bytes, whether or not pieces start and end there.
    fn read_bytes(&mut self, start: Address, ty: Type) -> Value {
        let len = self.f.types.store_size(ty);
        let (whole, mut bits) = (Type::int(len as u32 * 8), None);
        for index in self.slices.pieces_in(start, len) {
            // What was never written must not spread its undefinedness to its neighbours.
            let Some(value) = self.current[index].filter(|&value| self.f[value].op != Op::Undef) else { continue };
            let piece = self.slices.pieces[index];
            if (piece.start, piece.end) == (start, start + len) {
                return self.convert(value, ty);
            }
            let part = self.convert(value, Type::int((piece.end - piece.start) as u32 * 8));
            let part = self.shift(BinaryOp::LShr, part, start.saturating_sub(piece.start));
            let part = self.convert(part, whole);
            let part = self.shift(BinaryOp::Shl, part, piece.start.saturating_sub(start));
            bits = Some(bits.map_or(part, |bits| self.emit(Op::Binary(BinaryOp::Or), whole, &[bits, part])));
        }
        match bits {
            Some(bits) => self.convert(bits, ty),
            None => self.f.undef(ty),
        }
    }

    fn write(&mut self, start: Address, value: Value) {
        let ty = self.f[value].ty;
        if ty.is_aggregate() {
            for ((member_ty, offset), index) in members(self.f, ty).zip(0..) {
                let member = known_member(self.f, value, &[index], member_ty).unwrap_or_else(|| {
                    let path = Span::append(&mut self.f.body.values.indices, [index]);
                    self.emit(Op::ExtractValue(path), member_ty, &[value])
                });
                self.write(start + offset, member);
            }
        } else if let Some(step) = self.lane_bytes(start, ty) {
            for lane in 0..ty.lanes() {
                let part = self.f.extract_lane(self.point, value, lane);
                self.write(start + u64::from(lane) * step, part);
            }
        } else {
            let len = self.f.types.store_size(ty);
            let pieces = self.slices.pieces_in(start, len);
            let bits = if pieces.len() == 1 { value } else { self.convert(value, Type::int(len as u32 * 8)) };
            for index in pieces {
                let piece = self.slices.pieces[index];
                let part = self.shift(BinaryOp::LShr, bits, piece.start - start);
                let part = self.convert(part, piece.ty);
                self.set(index, part);
            }
        }
    }

    fn fill(&mut self, start: Address, len: u64, byte: Value) {
        let byte = self.f.body.values.as_bits(byte).unwrap_or(0) as u8;
        for index in self.slices.pieces_in(start, len) {
            let Piece { start, end, ty } = self.slices.pieces[index];
            let (size, bits_ty) = ((end - start) as usize, Type::int((end - start) as u32 * 8));
            let bits = if size <= 8 {
                self.f.bits(bits_ty, u64::from_le_bytes([byte; 8]))
            } else {
                let image = Span::append(&mut self.f.body.values.bytes, std::iter::repeat_n(byte, size));
                self.f.constant(Op::Bytes(image), bits_ty, &[])
            };
            let value = self.convert(bits, ty);
            self.set(index, value);
        }
    }

    /// Reads everything first, since the two may overlap.
    fn copy_within(&mut self, to: Address, from: Address, len: u64) {
        let (slices, pieces) = (self.slices, self.slices.pieces_in(to, len));
        let values: Vec<Value> =
            slices.pieces[pieces.clone()].iter().map(|piece| self.read(piece.start - to + from, piece.ty)).collect();
        pieces.zip(values).for_each(|(index, value)| self.set(index, value));
    }

    fn copy_in(&mut self, to: Address, source: Value, align: Align, len: u64) {
        for index in self.slices.pieces_in(to, len) {
            let Piece { start, ty, .. } = self.slices.pieces[index];
            let address = self.f.offset_address(self.point, source, (start - to) as i64);
            let value = self.emit(Op::Load(Access::aligned(align.at_offset(start - to))), ty, &[address]);
            self.set(index, value);
        }
    }

    fn copy_out(&mut self, destination: Value, align: Align, from: Address, len: u64) {
        for index in self.slices.pieces_in(from, len) {
            let (offset, value) = (self.slices.pieces[index].start - from, self.get(index));
            if self.f[value].op != Op::Undef {
                let address = self.f.offset_address(self.point, destination, offset as i64);
                self.emit(Op::Store(Access::aligned(align.at_offset(offset))), Type::VOID, &[address, value]);
            }
        }
    }
}

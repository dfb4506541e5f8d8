//! Moving bits between two divisions of the same memory image.
//!
//! A bitcast, a load, a store, a lane of a packed vector and an argument in registers are all the same problem: some
//! parts hold an image, and other parts of it are wanted.

use crate::parts::{is_fat, is_packed, scalar_vt};
use crate::{Builder, Extension, Node, Nodes, Op, Part, Scalar, Vt};
use warplow_ir::{Flags, Type};

impl Builder<'_> {
    /// The parts `to` of the image that `nodes` hold as the parts `from`. Bits that no part holds are unspecified,
    /// but those that round a part up to a byte are zero.
    pub fn regroup(&mut self, from: &[Part], nodes: &[Node], to: &[Part]) -> Nodes {
        to.iter().map(|&part| self.read_part(from, nodes, part)).collect()
    }

    pub fn read_part(&mut self, from: &[Part], nodes: &[Node], wanted: Part) -> Node {
        let first = from.partition_point(|part| part.end() <= wanted.offset);
        let count = from[first..].iter().take_while(|part| part.offset < wanted.end()).count();
        match &from[first..first + count] {
            [] => self.undef(wanted.vt),
            &[part] if part == wanted => nodes[first],
            parts => {
                let word = self.read_bits(parts, &nodes[first..], wanted);
                self.with_bits(wanted.vt, word)
            }
        }
    }

    /// The wanted bits in an integer, from the parts that overlap them.
    fn read_bits(&mut self, from: &[Part], nodes: &[Node], wanted: Part) -> Node {
        let (b, Part { bits, offset, .. }) = (self, wanted);
        let vt = Vt::word(bits);
        let piece = |b: &mut Self, vt, start: u32, most: u32| match bits.checked_sub(start) {
            None | Some(0) => b.undef(vt),
            Some(left) => {
                b.read_part(from, nodes, Part { vt, bits: left.min(most), offset: offset + u64::from(start) })
            }
        };
        let all_on =
            |grid: u64| from.iter().all(|part| part.offset.abs_diff(offset) % grid == 0 && part.bits.is_multiple_of(8));
        match from {
            &[part] if part.offset <= offset && (part.end() >= wanted.end() || part.bits.is_multiple_of(8)) => {
                b.field(nodes[0], (offset - part.offset) as u32, bits)
            }
            _ if bits > 32 => build!(b, Pack {piece(b, Vt::I32, 0, 32)} {piece(b, Vt::I32, 32, 32)}),
            _ if bits > 16 && all_on(16) => build!(b, Pack {piece(b, Vt::I16, 0, 16)} {piece(b, Vt::I16, 16, 16)}),
            _ if bits > 8 && all_on(8) => {
                let [x, y, z, w] = [0, 8, 16, 24].map(|start| piece(b, Vt::I32, start, 8));
                build!(b, PackBytes x y z w)
            }
            _ => from.iter().zip(nodes).fold(b.constant(vt, 0), |sum, (part, &node)| {
                let (start, end) = (part.offset.max(offset), part.end().min(wanted.end()));
                let field = b.field(node, (start - part.offset) as u32, (end - start) as u32);
                let field = b.resize_node(field, Vt::word((end - start) as u32), Extension::Any);
                let field = b.extend_word(field, (end - start) as u32, Extension::Zero);
                build!(b, Or sum (Shl field {start - offset}))
            }),
        }
    }

    /// A word, or half of one, whose low `bits` bits are those of `node` from `start` on.
    fn field(&mut self, node: Node, start: u32, bits: u32) -> Node {
        let (vt, b) = (self.vt(node), self);
        let int = if vt.is_int() { node } else { build!(b, Bitcast: {vt.as_int()} node) };
        if vt.bits() == 16 && bits == 16 {
            return int;
        }
        let word = b.resize_node(int, Vt::word(vt.bits()), Extension::Any);
        if let Some(bytes) = b.dag.matches::<4>(word, Op::PackBytes).filter(|_| start.is_multiple_of(8) && bits <= 8) {
            return bytes[start as usize / 8];
        }
        let shifted = match (b.vt(word), start) {
            (Vt::I64, 32..) => b.half(word, true, start - 32, bits),
            (Vt::I64, _) if start + bits <= 32 => b.half(word, false, start, bits),
            (Vt::I32, 16) if bits > 8 => return build!(b, High: {Vt::I16} word),
            (Vt::I32, 0) if bits == 16 => return build!(b, Trunc: {Vt::I16} word),
            _ => build!(b, LShr word start),
        };
        b.resize_node(shifted, Vt::word(bits), Extension::Any)
    }

    fn half(&mut self, word: Node, high: bool, start: u32, bits: u32) -> Node {
        let half = if high { build!(self, High word) } else { build!(self, Trunc: {Vt::I32} word) };
        self.field(half, start, bits)
    }

    pub fn bitcast(&mut self, nodes: &[Node], from: Type, to: Type) -> Nodes {
        let (from, to) = (self.parts(from), self.parts(to));
        self.regroup(&from, nodes, &to)
    }

    fn lane_part(&self, ty: Type, index: u32) -> Part {
        let bits = self.module.types.scalar_bits(ty);
        Part { vt: scalar_vt(ty.kind(), bits), bits, offset: u64::from(index * bits) }
    }

    /// One lane of a vector. A scalar is each of its own lanes. The words of a fat pointer are its parts.
    pub fn lane(&mut self, ty: Type, nodes: &[Node], index: u32) -> Scalar {
        let bits = self.module.types.scalar_bits(ty);
        if is_packed(&self.module.types, ty) {
            let word = self.field(nodes[(index * bits / 32) as usize], index * bits % 32, bits);
            return Scalar::new(self.with_bits(self.lane_part(ty, index).vt, word), bits);
        }
        let word_bits = if is_fat(&self.module.types, ty) { 32 } else { 64 };
        let (count, index) = (bits.div_ceil(word_bits) as usize, if ty.is_vector() { index as usize } else { 0 });
        match &nodes[index * count..][..count] {
            &[word] => Scalar::new(word, bits),
            words => Scalar { words: words.into(), bits },
        }
    }

    /// The parts of a scalar or vector, from what `lane` gives for each index.
    pub fn build_lanes(&mut self, ty: Type, mut lane: impl FnMut(&mut Self, u32) -> Scalar) -> Nodes {
        let mut nodes = Nodes::new();
        for index in 0..ty.lanes().max(1) {
            let lane = if self.spend(1) { lane(self, index) } else { self.undefined_lane(ty) };
            match lane.bits {
                1 => nodes.push(self.resize_node(lane.low(), Vt::I1, Extension::Any)),
                _ => lane.words.iter().for_each(|&word| nodes.push(word)),
            }
        }
        if is_packed(&self.module.types, ty) { self.pack_lanes(ty, &nodes) } else { nodes }
    }

    /// The words of a packed vector, from a node for each lane.
    #[inline(never)]
    fn pack_lanes(&mut self, ty: Type, nodes: &[Node]) -> Nodes {
        if self.module.types.scalar_bits(ty) == 16 && nodes.len().is_multiple_of(2) {
            return nodes.chunks(2).map(|pair| self.join_halves([pair[0], pair[1]])).collect();
        }
        let lanes: smallvec::SmallVec<[Part; 8]> = (0..ty.lanes()).map(|index| self.lane_part(ty, index)).collect();
        let words = self.parts(ty);
        self.regroup(&lanes, nodes, &words)
    }

    /// A word of two 16-bit lanes.
    fn join_halves(&mut self, lanes: [Node; 2]) -> Node {
        let halves = lanes.map(|lane| self.field(lane, 0, 16));
        self.make(Op::Pack, Vt::I32, &halves, Flags::empty())
    }

    #[cold]
    pub(crate) fn undefined_lane(&mut self, ty: Type) -> Scalar {
        Scalar { words: self.undefined(ty.scalar()), bits: self.module.types.scalar_bits(ty) }
    }

    /// Replaces one lane of a vector, and touches only the parts that hold it.
    pub(crate) fn set_lane(&mut self, ty: Type, nodes: &mut [Node], index: u32, lane: &[Node]) {
        if !is_packed(&self.module.types, ty) {
            return nodes[index as usize * lane.len()..][..lane.len()].copy_from_slice(lane);
        }
        let bits = self.module.types.scalar_bits(ty);
        let (word_type, word) = (ty.with_lanes(32 / bits), (index * bits / 32) as usize);
        if bits == 16 {
            let other = self.field(nodes[word], 16 * (!index & 1), 16);
            nodes[word] = self.join_halves(if index & 1 == 0 { [lane[0], other] } else { [other, lane[0]] });
            return;
        }
        nodes[word] = self.build_lanes(word_type, |b, place| match place == index % word_type.lanes() {
            true => Scalar::new(lane[0], bits),
            false => b.lane(word_type, &nodes[word..], place),
        })[0];
    }
}

//! `memcpy`, `memmove` and `memset`: straight code when short, else a loop over wide pieces and one over bytes.

use crate::{Address, Builder, Extension, Node, Nodes, Part, Vt};
use smallvec::smallvec;
use warplow_ir::{Access, Align};

/// The most bytes that are moved without a loop.
const STRAIGHT_BYTES: u64 = 128;

/// Where the bytes come from.
#[derive(Clone, Copy)]
enum Source {
    Memory(Address),
    /// A word with the byte in each of its places.
    Fill(Node),
}

impl Builder<'_> {
    /// Copies a known number of bytes between places that do not overlap.
    pub fn copy_bytes(&mut self, to: Address, from: Address, bytes: u64) {
        let length = self.constant(Vt::I64, bytes);
        if self.spend(1) {
            self.copy_memory(to, from, length, false);
        }
    }

    pub(crate) fn copy_memory(&mut self, to: Address, from: Address, length: Node, may_overlap: bool) {
        let flat = self.target.flat_space();
        let same_memory = to.space == from.space
            || to.space == flat
            || from.space == flat
            || self.target.may_alias(to.space, from.space);
        // Straight code loads everything before it stores anything.
        if !may_overlap || !same_memory || self.dag.as_constant(length).is_some_and(|bytes| bytes <= STRAIGHT_BYTES) {
            return self.transfer(to, Source::Memory(from), length, false);
        }
        let [x, y] = [to, from].map(|address| match to.space == from.space && to.resource.len == 0 {
            true => address.pointer,
            false => self.target.flat_address(self, address),
        });
        let backward = build!(self, Ugt x y);
        self.if_else(backward, |b, backward| {
            b.transfer(to, Source::Memory(from), length, backward);
            Nodes::new()
        });
    }

    pub(crate) fn fill_memory(&mut self, to: Address, byte: Node, length: Node) {
        let word = build!(self, Mul (And byte 0xff) 0x0101_0101);
        self.transfer(to, Source::Fill(word), length, false);
    }

    pub fn cast_address(&mut self, pointer: Node, from: u32, to: u32) -> Node {
        let target = self.target;
        if from == to { pointer } else { target.cast_address(self, pointer, from, to) }
    }

    fn transfer(&mut self, to: Address, from: Source, length: Node, backward: bool) {
        if let Some(bytes) = self.dag.as_constant(length).filter(|&bytes| bytes <= STRAIGHT_BYTES) {
            return self.move_piece(to, from, bytes);
        }
        let align =
            if let Source::Memory(from) = from { to.access.align.min(from.access.align) } else { to.access.align };
        let step = align.bytes().min(16);
        let (zero, whole) = (self.constant(self.vt(length), 0), build!(self, And length {!(step - 1)}));
        let mut runs = [(zero, whole, step), (whole, length, 1)];
        if backward {
            runs.reverse();
        }
        for (start, end, step) in runs {
            self.move_run(to, from, [start, end], step, backward);
        }
    }

    /// Moves the bytes from offset `start` to offset `end`, `step` at a time.
    fn move_run(&mut self, to: Address, from: Source, [start, end]: [Node; 2], step: u64, backward: bool) {
        let (any, (first, last)) = (build!(self, Ne start end), if backward { (end, start) } else { (start, end) });
        self.if_then(any, &[], |b| {
            b.do_while(&[first], |b, state| {
                let next = build!(b, Add {state[0]} {if backward { step.wrapping_neg() } else { step }});
                let mut at = |address: Address| {
                    let offset =
                        b.resize_node(if backward { next } else { state[0] }, b.vt(address.pointer), Extension::Zero);
                    let access = Access::aligned(Align::covering(step));
                    Address { pointer: build!(b, Add {address.pointer} offset), access, ..address }
                };
                let (to, from) =
                    (at(to), if let Source::Memory(from) = from { Source::Memory(at(from)) } else { from });
                b.move_piece(to, from, step);
                (smallvec![next], build!(b, Ne next last))
            });
            Nodes::new()
        });
    }

    fn move_piece(&mut self, to: Address, from: Source, bytes: u64) {
        // Parts no wider than the accesses spare packing bytes only to take them apart again.
        let align =
            if let Source::Memory(from) = from { to.access.align.max(from.access.align) } else { Align::covering(4) };
        let step = align.bytes().min(4);
        let part = |offset: u64| Part { vt: Vt::I32, bits: 8 * (bytes - offset).min(step) as u32, offset: 8 * offset };
        let parts: Vec<Part> = (0..bytes).step_by(step as usize).map(part).collect();
        let nodes = match from {
            Source::Memory(from) => self.load_parts(&parts, from),
            Source::Fill(word) => smallvec![word; parts.len()],
        };
        self.store_parts(&parts, &nodes, to);
    }
}

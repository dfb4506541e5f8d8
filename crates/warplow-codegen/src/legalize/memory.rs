//! Loads and stores of any type, in the widest pieces that the alignment allows.

use crate::{Alias, Builder, Mem, Node, Nodes, Op, Part, Vt};
use smallvec::{SmallVec, smallvec};
use warplow_ir::{Access, Align, Flags, Ordering, Span, Type};

/// A pointer, and how the memory there is accessed.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// Of a fat pointer, only the offset.
    pub pointer: Node,
    /// See [`Mem::resource`].
    pub resource: Span,
    pub space: u32,
    pub access: Access,
    pub flags: Flags,
    pub alias: Alias,
}

impl Address {
    pub fn new(pointer: Node, space: u32, align: Align) -> Self {
        let (resource, flags, alias) = Default::default();
        Self { pointer, resource, space, access: Access::aligned(align), flags, alias }
    }

    pub fn mem(&self, bytes: u32) -> Mem {
        Mem { space: self.space, bytes, access: self.access, alias: self.alias, resource: self.resource }
    }
}

/// One instruction's worth of a value: `count` elements like `first`.
struct Chunk {
    first: Part,
    count: u32,
}

impl Chunk {
    fn elements(&self) -> impl Iterator<Item = Part> + use<> {
        let first = self.first;
        (0..self.count).map(move |index| Part { offset: first.offset + u64::from(index * first.bits), ..first })
    }
}

impl Builder<'_> {
    /// What a pointer with these parts leads to.
    #[inline]
    pub fn address(&mut self, parts: &[Node], space: u32, align: Align) -> Address {
        let resource = Span::append(&mut self.dag.operands, parts[1..].iter().copied());
        Address { resource, ..Address::new(parts[0], space, align) }
    }

    pub fn offset_address(&mut self, address: Address, bytes: u64) -> Address {
        let pointer = if bytes == 0 { address.pointer } else { build!(self, Add {address.pointer} bytes) };
        Address {
            pointer,
            access: Access { align: address.access.align.at_offset(bytes), ..address.access },
            ..address
        }
    }

    /// Covers the bytes that hold parts. Padding is included only where that saves instructions.
    fn chunks(&mut self, parts: &[Part], address: Address) -> SmallVec<[Chunk; 2]> {
        let mut chunks = SmallVec::new();
        let end = parts.last().map_or(0, |last| last.end().div_ceil(8));
        let (mut offset, mut rest) = (0, parts);
        while let Some(next) = rest.iter().position(|part| part.end() > offset * 8) {
            rest = &rest[next..];
            offset = offset.max(rest[0].offset / 8);
            let bytes = self.target.access_bytes(address.space, address.access.align.at_offset(offset), end - offset);
            let mut inside = rest.iter().take_while(|part| part.offset < (offset + u64::from(bytes)) * 8);
            let wide = rest[0].offset == offset * 8 && rest[0].bits > 32 && bytes.is_multiple_of(8);
            let bits = if wide { 64 } else { 8 * bytes.min(4) };
            let vt = if inside.all(|part| part.vt == rest[0].vt && part.bits == bits && part.vt.bits() == bits) {
                rest[0].vt
            } else {
                Vt::word(bits)
            };
            chunks.push(Chunk { first: Part { vt, bits, offset: offset * 8 }, count: 8 * bytes / bits });
            offset += u64::from(bytes);
        }
        if address.access.ordering != Ordering::NotAtomic && !matches!(chunks[..], [Chunk { count: 1, .. }]) {
            let align = address.access.align.bytes();
            self.fail(format!("no instruction accesses {end} bytes atomically at an alignment of {align}"));
        }
        chunks
    }

    /// Whether one plain instruction moves the part as it is.
    #[inline]
    fn is_natural(parts: &[Part], address: Address) -> bool {
        matches!(parts, &[Part { bits: bits @ (8 | 16 | 32 | 64), offset: 0, .. }] if address.access.align.bytes() * 8 >= bits.into())
    }

    /// The one register that an atomic access of several parts can go through.
    fn atomic_register(&self, ty: Type, parts: &[Part], address: Address) -> Option<Vt> {
        if address.access.ordering == Ordering::NotAtomic || parts.len() < 2 {
            return None;
        }
        match self.module.types.bits(ty) {
            bits if bits > 8 * address.access.align.bytes() => None,
            64 => Some(Vt::I64),
            128 => (self.target.atomic_bits(Op::Load) >= 128).then_some(Vt::I128),
            _ => None,
        }
    }

    pub fn load(&mut self, ty: Type, address: Address) -> Nodes {
        let parts = self.parts(ty);
        if let Some(vt) = self.atomic_register(ty, &parts, address) {
            let whole =
                self.memory_node(Op::Load, &[vt], &[address.pointer], address.mem(vt.bits() / 8), address.flags);
            let words = self.split_words(whole);
            return self.bitcast(&words, Type::int(vt.bits()), ty);
        }
        self.load_parts(&parts, address)
    }

    /// A narrow value from the word around it, if the target prefers that.
    fn load_from_word(&mut self, part: Part, address: Address) -> Option<Node> {
        let (base, offset) = self.dag.base_and_offset(address.pointer);
        let inner = Part { offset: 8 * (offset & 3) as u64, ..part };
        let is_plain = address.access.ordering == Ordering::NotAtomic && !address.flags.contains(Flags::VOLATILE);
        (is_plain && inner.end() <= 32 && self.target.prefers_word_loads(&self.dag, base, address.space)).then(|| {
            let pointer = build!(self, Add base {offset & !3});
            let word =
                self.load(Type::I32, Address { pointer, access: Access::aligned(Align::covering(4)), ..address });
            self.read_part(&[Part { vt: Vt::I32, bits: 32, offset: 0 }], &word, inner)
        })
    }

    pub fn load_parts(&mut self, parts: &[Part], address: Address) -> Nodes {
        if let &[part @ Part { bits: ..32, offset: 0, .. }] = parts
            && let Some(node) = self.load_from_word(part, address)
        {
            return smallvec![node];
        }
        if Self::is_natural(parts, address) {
            let mem = address.mem(parts[0].bits / 8);
            return smallvec![self.memory_node(Op::Load, &[parts[0].vt], &[address.pointer], mem, address.flags)];
        }
        let (mut pieces, mut nodes) = (SmallVec::<[Part; 8]>::new(), Nodes::new());
        for chunk in self.chunks(parts, address) {
            let at = self.offset_address(address, chunk.first.offset / 8);
            let types: SmallVec<[Vt; 16]> = smallvec![chunk.first.vt; chunk.count as usize];
            let load = self.memory_node(Op::Load, &types, &[at.pointer], at.mem(chunk.first.bits / 8), at.flags);
            pieces.extend(chunk.elements());
            nodes.extend((0..types.len()).map(|index| load.result(index)));
        }
        self.regroup(&pieces, &nodes, parts)
    }

    pub fn store(&mut self, ty: Type, nodes: &[Node], address: Address) {
        let parts = self.parts(ty);
        let Some(vt) = self.atomic_register(ty, &parts, address) else {
            return self.store_parts(&parts, nodes, address);
        };
        let words = self.bitcast(nodes, ty, Type::int(vt.bits()));
        let operands = [address.pointer, self.join_words(&words)];
        self.memory_node(Op::Store, &[], &operands, address.mem(vt.bits() / 8), address.flags);
    }

    pub fn store_parts(&mut self, parts: &[Part], nodes: &[Node], address: Address) {
        if Self::is_natural(parts, address) {
            self.memory_node(
                Op::Store,
                &[],
                &[address.pointer, nodes[0]],
                address.mem(parts[0].bits / 8),
                address.flags,
            );
            return;
        }
        for chunk in self.chunks(parts, address) {
            let at = self.offset_address(address, chunk.first.offset / 8);
            let mut operands: SmallVec<[Node; 8]> = smallvec![at.pointer];
            operands.extend(chunk.elements().map(|element| self.read_part(parts, nodes, element)));
            self.memory_node(Op::Store, &[], &operands, at.mem(chunk.first.bits / 8), at.flags);
        }
    }
}

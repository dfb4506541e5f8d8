//! How arguments and results are split into 32-bit words, and where each word goes. These are LLVM's rules.

use crate::intrinsics::word_parts;
use crate::processor::Config;
use crate::space;
use warplow_amdgpu_isa::Operand;
use warplow_codegen::{Builder, Node, Nodes, Part};
use warplow_ir::{Align, ParamAttrs, ParamFlags, Type, Types};

/// A result of more words than this is returned through memory.
pub const RESULT_REGISTERS: usize = 32;
/// The last of the 32 carries the work-item IDs.
const ARGUMENT_VGPRS: u8 = 31;

/// The words of a value. Each lane of a vector has its own, except that 16-bit lanes go in pairs. The offsets of
/// fat pointers come after their resources.
pub fn split(types: &Types, ty: Type) -> Vec<Part> {
    let (mut words, mut pending) = (Vec::new(), vec![(ty, 0)]);
    while let Some((ty, start)) = pending.pop() {
        let (bits, count) =
            (u64::from(types.scalar_bits(ty)), if types.size(ty) == 0 { 0 } else { types.member_count(ty) });
        pending.extend(
            (0..count)
                .rev()
                .filter_map(|index| types.member(ty, index))
                .map(|(member, offset)| (member, start + 8 * offset)),
        );
        let (runs, run_bits) = if bits == 16 { (1, types.bits(ty)) } else { (u64::from(ty.lanes().max(1)), bits) };
        let first = words.len();
        for run in 0..runs {
            words.extend(
                word_parts(run_bits)
                    .into_iter()
                    .map(|word| Part { offset: start + run * run_bits + word.offset, ..word }),
            );
        }
        if ty.address_space() == Some(space::BUFFER_FAT) {
            words[first..].sort_by_key(|word| (word.offset - start).is_multiple_of(bits));
        }
    }
    words
}

/// The parts of a value, from what its words hold.
pub fn join(b: &mut Builder, words: impl Iterator<Item = (Part, Node)>, parts: &[Part]) -> Nodes {
    let mut words: Vec<_> = words.collect();
    words.sort_by_key(|word| word.0.offset);
    let (words, nodes): (Vec<_>, Vec<_>) = words.into_iter().unzip();
    b.regroup(&words, &nodes, parts)
}

#[derive(Clone, Copy, Debug)]
pub enum Location {
    Register(Operand),
    /// From the stack pointer at the call.
    Stack(u64),
}

pub enum Placement {
    Words(Vec<(Part, Location)>),
    /// A copy of a `byval` argument.
    Bytes {
        offset: u64,
        size: u64,
        align: Align,
    },
}

/// Hands out registers and stack to one argument after another.
pub struct Assigner {
    sgprs: u8,
    vgprs: u8,
    pub stack_bytes: u64,
}

impl Assigner {
    pub fn new(config: &Config) -> Self {
        // The first four may hold the resource for scratch memory.
        Self { sgprs: if config.passes_scratch_resource() { 4 } else { 0 }, vgprs: 0, stack_bytes: 0 }
    }

    pub fn place(&mut self, types: &Types, ty: Type, attrs: &ParamAttrs) -> Placement {
        if let Some(pointee) = attrs.by_value() {
            let (size, align) = (
                types.size(pointee),
                attrs.stack_align.or(attrs.align).unwrap_or(types.align(pointee)).max(Align::covering(4)),
            );
            return Placement::Bytes { offset: self.reserve(size.max(4), align), size, align };
        }
        Placement::Words(
            split(types, ty)
                .into_iter()
                .map(|word| (word, self.word(attrs.flags.contains(ParamFlags::IN_REG))))
                .collect(),
        )
    }

    fn word(&mut self, in_sgpr: bool) -> Location {
        // s4 to s15 carry the implicit inputs.
        let sgpr = if self.sgprs < 4 { self.sgprs } else { self.sgprs + 12 };
        if in_sgpr && sgpr < 30 {
            self.sgprs += 1;
            return Location::Register(Operand::sgpr(sgpr));
        }
        if self.vgprs < ARGUMENT_VGPRS {
            self.vgprs += 1;
            return Location::Register(Operand::vgpr(self.vgprs - 1));
        }
        Location::Stack(self.reserve(4, Align::covering(4)))
    }

    fn reserve(&mut self, size: u64, align: Align) -> u64 {
        let offset = align.round_up(self.stack_bytes);
        self.stack_bytes = offset.saturating_add(size);
        offset
    }
}

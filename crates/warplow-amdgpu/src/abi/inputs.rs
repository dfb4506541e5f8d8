//! What a kernel or function is given besides its arguments, and a kernel's arguments.

use super::Lowering;
use crate::hooks::node;
use crate::intrinsics::word_parts;
use crate::kernel::{ArgumentSegment, Inputs, max_group_size};
use crate::processor::Features;
use crate::space;
use smallvec::smallvec;
use warplow_amdgpu_isa::Operand;
use warplow_codegen::{Builder, Node, Nodes, Part, Vt, build};
use warplow_ir::{Align, Function, ParamFlags, Type};

/// Where a function gets each input. The three work-item IDs share a register, ten bits each.
pub const PASSED: [(Inputs, Operand); 9] = [
    (Inputs::DISPATCH, Operand::sgpr(4)),
    (Inputs::QUEUE, Operand::sgpr(6)),
    (Inputs::HIDDEN, Operand::sgpr(8)),
    (Inputs::DISPATCH_ID, Operand::sgpr(10)),
    (Inputs::GROUP_X, Operand::sgpr(12)),
    (Inputs::GROUP_Y, Operand::sgpr(13)),
    (Inputs::GROUP_Z, Operand::sgpr(14)),
    (Inputs::LDS_ID, Operand::sgpr(15)),
    (Inputs::ITEMS, Operand::vgpr(31)),
];

/// The most words of the argument segment that one instruction loads.
const WORDS_AT_ONCE: u64 = 8;

/// What a register holds on entry.
pub fn register(b: &mut Builder, register: Operand) -> Node {
    b.target_node(node::INPUT, &[Vt::I32], &[], register.code().into())
}

/// The wave's number within its work-group.
pub fn wave_id(b: &mut Builder) -> Node {
    build!(b, And (LShr {register(b, Operand::TTMP0.plus(8))} 25) 31)
}

fn id_in_trap_register(b: &mut Builder, input: Inputs) -> Node {
    let word = register(b, Operand::TTMP0.plus(if input == Inputs::GROUP_X { 9 } else { 7 }));
    match input {
        Inputs::GROUP_X => word,
        Inputs::GROUP_Y => build!(b, And word 0xffff),
        _ => build!(b, LShr word 16),
    }
}

impl Lowering {
    /// Of a kernel that has them in three registers. They are also packed, in case a callee wants them.
    fn receive_separate_ids(&mut self, b: &mut Builder, function: &Function) {
        let mut packed = b.constant(Vt::I32, 0);
        for (axis, input) in (0..).zip([Inputs::ITEM_X, Inputs::ITEM_Y, Inputs::ITEM_Z]) {
            if self.inputs.contains(input) {
                let id = register(b, Operand::vgpr(axis));
                b.assume_less(id, max_group_size(function).into());
                self.separate_ids[usize::from(axis)] = Some(id);
                packed = build!(b, Or packed (Shl id {10 * u32::from(axis)}));
            }
        }
        self.received.push((Inputs::ITEMS, packed));
    }

    /// Reads the registers in the entry block, so that any block can use the values.
    pub(super) fn receive_inputs(&mut self, b: &mut Builder, function: &Function) {
        for (input, passed) in PASSED.into_iter().chain([(Inputs::ARGUMENTS, Operand::NONE)]) {
            let first = match input {
                _ if !self.inputs.intersects(input) => continue,
                Inputs::ARGUMENTS if !self.is_kernel => continue,
                Inputs::HIDDEN if self.is_kernel => continue,
                Inputs::LDS_ID if self.is_kernel => {
                    let id = function.attrs.kernel.as_ref().and_then(|kernel| kernel.lds_id);
                    self.received.push((
                        input,
                        if let Some(id) = id { b.constant(Vt::I32, id.into()) } else { b.undef(Vt::I32) },
                    ));
                    continue;
                }
                _ if Inputs::GROUPS.contains(input) && self.config.has(Features::IDS_IN_TRAP_REGISTERS) => {
                    self.received.push((input, id_in_trap_register(b, input)));
                    continue;
                }
                _ if !self.is_kernel => passed,
                Inputs::ITEMS if self.config.has(Features::SEPARATE_ITEM_IDS) => {
                    self.receive_separate_ids(b, function);
                    continue;
                }
                Inputs::ITEMS => Operand::vgpr(0),
                _ => Operand::sgpr(self.inputs.register(input, &self.config, self.preloaded) as u8),
            };
            let low = register(b, first);
            let is_pointer = !input.intersects(Inputs::GROUPS | Inputs::ITEMS | Inputs::LDS_ID);
            if is_pointer && input != Inputs::DISPATCH_ID {
                b.assume_aligned(low, Align::covering(4));
            }
            self.received
                .push((input, if is_pointer { build!(b, Pack low {register(b, first.plus(1))}) } else { low }));
        }
        if let (true, Some(segment)) = (self.is_kernel, self.received(Inputs::ARGUMENTS)) {
            let hidden = build!(b, Add segment {ArgumentSegment::of(&b.module.types, function).hidden_offset()});
            self.received.push((Inputs::HIDDEN, hidden));
        }
        // A kernel that asks for only the first ID gets zeros for the others.
        if let Some(ids) =
            self.received(Inputs::ITEMS).filter(|_| self.is_kernel && self.inputs & Inputs::ITEMS == Inputs::ITEM_X)
        {
            b.assume_less(ids, max_group_size(function).into());
        }
    }

    pub(super) fn received(&self, input: Inputs) -> Option<Node> {
        self.received.iter().find(|entry| entry.0.intersects(input)).map(|entry| entry.1)
    }

    /// The value of the intrinsic that reads an input.
    pub(super) fn read_input(&self, b: &mut Builder, input: Inputs, ty: Type) -> Option<Nodes> {
        let value = match self.received(input) {
            Some(ids) if Inputs::ITEMS.contains(input) => {
                let axis = input.bits().trailing_zeros() - Inputs::ITEM_X.bits().trailing_zeros();
                self.separate_ids[axis as usize].unwrap_or_else(|| build!(b, And (LShr ids {10 * axis}) 0x3ff))
            }
            Some(value) => value,
            // Only a kernel has an argument segment.
            None => b.constant(Vt::I64, 0),
        };
        matches!(b.parts(ty)[..], [part] if part.vt == b.vt(value) && part.bits >= 32).then(|| smallvec![value])
    }

    /// The segment is loaded in aligned runs of words. Those that no used argument touches are dropped as dead.
    pub(super) fn kernel_arguments(&mut self, b: &mut Builder, function: &Function, types: &[Type]) -> Vec<Nodes> {
        let segment = ArgumentSegment::of(&b.module.types, function);
        let base = self.received(Inputs::ARGUMENTS).unwrap_or_else(|| b.constant(Vt::I64, 0));
        let total = segment.explicit_bytes.div_ceil(4);
        let mut loaded: rustc_hash::FxHashMap<u64, Node> = Default::default();
        let mut word = |b: &mut Builder, index: u64| {
            if index < self.preloaded.into() {
                return register(b, Operand::sgpr((self.inputs.user_sgprs(&self.config) + index as u32) as u8));
            }
            let mut count = WORDS_AT_ONCE;
            while index / count * count + count > total {
                count /= 2;
            }
            let first = index / count * count;
            let run = loaded.entry(first).or_insert_with(|| {
                let offset = b.constant(Vt::I32, 4 * first);
                b.target_node_with(
                    node::LOAD_ARGUMENTS,
                    warplow_ir::Effects::Reads,
                    &vec![Vt::I32; count as usize],
                    &[base, offset],
                    0,
                )
            });
            run.result((index - first) as usize)
        };
        let mut values = Vec::new();
        for ((&ty, attrs), argument) in types.iter().zip(&function.params).zip(&segment.arguments) {
            if attrs.by_value().is_some() || argument.offset >= 1 << 20 {
                b.fail("a kernel's argument can neither be `byval` nor lie past 1 MiB");
            }
            if attrs.flags.contains(ParamFlags::BY_REF) || b.has_failed() {
                let address = build!(b, Add base {argument.offset});
                values.push(smallvec![b.cast_address(
                    address,
                    space::CONSTANT,
                    ty.address_space().unwrap_or(space::CONSTANT)
                )]);
                continue;
            }
            let (parts, first) = (b.parts(ty), argument.offset / 4);
            let wanted: Vec<Part> =
                parts.iter().map(|&part| Part { offset: part.offset + argument.offset % 4 * 8, ..part }).collect();
            let count = wanted.last().map_or(0, |last| last.end().div_ceil(32));
            let words: Nodes = (first..first + count).map(|index| word(b, index)).collect();
            values.push(b.regroup(&word_parts(32 * count), &words, &wanted));
        }
        values
    }
}

//! Building and taking apart vectors, arrays and structs. Most of this makes no nodes: it only regroups parts.

use super::FunctionTranslator;
use crate::{Extension, Node, Nodes, Scalar};

use warplow_ir::{Op, Span, Type, Value};

impl FunctionTranslator<'_, '_> {
    pub(super) fn aggregate(&mut self, ty: Type, members: &[Value]) -> Nodes {
        let nodes: Nodes = members.iter().flat_map(|&member| self.parts(member)).collect();
        if !ty.is_vector() {
            return nodes;
        }
        let (words, bits) = (nodes.len() / members.len(), self.b.module.types.scalar_bits(ty));
        self.b.build_lanes(ty, |_, index| Scalar { words: nodes[index as usize * words..][..words].into(), bits })
    }

    /// The parts of a value, in a place where they may be changed. A chain of insertions keeps changing one place,
    /// so building a long vector takes linear time.
    fn own(&mut self, value: Value) -> Span {
        let span = self.span(value);
        let is_insertion = matches!(self.body.values[value].op, Op::InsertElement | Op::InsertValue(_));
        if is_insertion && self.tables.has_one_use(self.body, value) {
            return span;
        }
        self.b.spend(span.len as usize);
        self.tables.pool.extend_from_within(span.range());
        Span { start: self.tables.pool.len() as u32 - span.len, len: span.len }
    }

    /// A lane's index as a 32-bit word. One that does not fit picks a poison lane, so any will do.
    fn lane_index(&mut self, index: Value) -> Node {
        if self.ty(index) == Type::I32 {
            return self.node(index);
        }
        let (ty, words) = (self.ty(index), self.parts(index));
        let index = self.b.lane(ty, &words, 0);
        self.b.resize(&index, 32, Extension::Zero).low()
    }

    pub(super) fn extract_element(&mut self, operands: &[Value]) -> Nodes {
        let (ty, vector, index) = (self.ty(operands[0]), self.span(operands[0]), self.lane_index(operands[1]));
        let (b, vector) = (&mut *self.b, &self.tables.pool[vector.range()]);
        if let Some(index) = b.dag.as_constant(index) {
            return b.lane(ty, vector, index.min((ty.lanes() - 1).into()) as u32).words;
        }
        // Halve the candidates by each bit of the index.
        let mut candidates: Vec<Nodes> = (0..ty.lanes()).map(|lane| b.lane(ty, vector, lane).words).collect();
        for bit in 0..ty.lanes().next_power_of_two().trailing_zeros() {
            let odd = build!(b, Ne (And index {1u32 << bit}) 0);
            let choose = |pair: &[Nodes]| {
                pair[0].iter().zip(&pair[pair.len() - 1]).map(|(&x, &y)| build!(b, Select odd y x)).collect()
            };
            candidates = candidates.chunks(2).map(choose).collect();
        }
        candidates.swap_remove(0)
    }

    pub(super) fn insert_element(&mut self, operands: &[Value]) -> Span {
        let (ty, element, index) = (self.ty(operands[0]), self.parts(operands[1]), self.lane_index(operands[2]));
        let span = self.own(operands[0]);
        let (b, vector) = (&mut *self.b, &mut self.tables.pool[span.range()]);
        match b.dag.as_constant(index) {
            Some(index) => b.set_lane(ty, vector, index.min((ty.lanes() - 1).into()) as u32, &element),
            None => {
                let changed = b.build_lanes(ty, |b, place| {
                    let (old, here) = (b.lane(ty, vector, place), build!(b, Eq index place));
                    let words = element.iter().zip(&old.words).map(|(&new, &old)| build!(b, Select here new old));
                    Scalar { words: words.collect(), bits: old.bits }
                });
                vector.copy_from_slice(&changed);
            }
        }
        span
    }

    pub(super) fn shuffle(&mut self, ty: Type, operands: &[Value], mask: Span) -> Nodes {
        let (source, inputs) = (self.ty(operands[0]), [self.span(operands[0]), self.span(operands[1])]);
        let (mask, pool) = (&self.body.values.indices[mask.range()], &self.tables.pool);
        self.b.build_lanes(ty, |b, place| match inputs.get((mask[place as usize] / source.lanes()) as usize) {
            Some(input) => b.lane(source, &pool[input.range()], mask[place as usize] % source.lanes()),
            None => b.undefined_lane(ty),
        })
    }

    /// How many of an aggregate's parts come before the member at `path`.
    fn first_part(&mut self, ty: Type, path: Span) -> u32 {
        let step = |(ty, offset), &index: &u32| {
            self.b
                .module
                .types
                .member(ty, index.into())
                .map_or((ty, offset), |(member, start)| (member, offset + start))
        };
        let (_, offset) = self.body.values.indices[path.range()].iter().fold((ty, 0), step);
        self.b.parts(ty).partition_point(|part| part.offset < offset * 8) as u32
    }

    pub(super) fn extract_value(&mut self, ty: Type, aggregate: Value, path: Span) -> Span {
        let start = self.span(aggregate).start + self.first_part(self.ty(aggregate), path);
        match self.b.error {
            None => Span { start, len: self.b.parts(ty).len() as u32 },
            Some(_) => Span::default(),
        }
    }

    pub(super) fn insert_value(&mut self, operands: &[Value], path: Span) -> Span {
        let (member, whole) = (self.span(operands[1]), self.own(operands[0]));
        let start = whole.start + self.first_part(self.ty(operands[0]), path);
        self.tables.pool.copy_within(member.range(), start as usize);
        whole
    }
}

//! How each value differs between lanes, which decides its register bank and its instructions.

use super::Flow;
use crate::hooks::{TABLE, intrinsic, node};
use crate::space;
use cranelift_entity::EntityRef;
use smallvec::SmallVec;
use warplow_codegen::patterns::{Divergence, VtSet};
use warplow_codegen::{Dag, Label, Node, Op, Vt};
use warplow_ir::{Effects, Flags, Ordering};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// The same in all lanes, and computed by the scalar unit.
    Scalar,
    /// The same in all lanes, but only the vector unit can compute it.
    Uniform,
    Divergent,
}

impl Flow {
    /// The level of an operand, as its user at a place sees it. A uniform flag is a scalar mask, whoever made it.
    #[inline]
    pub fn level_at(&self, dag: &Dag, node: Node, user: u32) -> Level {
        match self.level(node) {
            Level::Divergent => Level::Divergent,
            _ if dag.is_floating(node) => Level::Scalar,
            _ if self.escapes(dag[node].block, user) => Level::Divergent,
            Level::Uniform if dag[node].vt == Vt::I1 => Level::Scalar,
            level => level,
        }
    }

    #[inline]
    fn highest_level(&self, dag: &Dag, operands: &[Node], user: u32) -> Level {
        let mut highest = Level::Scalar;
        for &operand in operands {
            match self.level_at(dag, operand, user) {
                Level::Divergent => return Level::Divergent,
                level => highest = highest.max(level),
            }
        }
        highest
    }

    /// Says whether any has risen.
    pub(super) fn level_params(&mut self, dag: &Dag, here: u32, all_diverge: bool) -> bool {
        let Some(label) = self.places[here as usize].label.filter(|&label| dag.blocks[label].params != 0) else {
            return false;
        };
        let edges: SmallVec<[_; 4]> = dag.edges_into(label).filter(|edge| self.place(edge.from).is_some()).collect();
        // Lanes that wait in one mask may have come by different edges.
        let latch = self.innermost_loop(here).filter(|around| around.header == here).map(|around| around.latch);
        let is_join =
            |place: u32| self.has_mask(place) && edges.iter().filter(|edge| self.target(edge) == place).count() > 1;
        // Even a constant that lanes take out of a loop must outlast the rounds that the others still run.
        let leaves_loop = edges.iter().any(|edge| self.escapes(edge.from, self.target(edge)));
        let joins = all_diverge || leaves_loop || is_join(here) || latch.is_some_and(is_join);
        let mut changed = false;
        for (index, param) in dag.params(label).enumerate() {
            let incoming = edges
                .iter()
                .map(|edge| self.level_at(dag, dag.operands[edge.args.start as usize + index], self.target(edge)));
            let level = if joins { Level::Divergent } else { incoming.fold(self.level(param), Level::max) };
            changed |= std::mem::replace(&mut self.levels[param.index()], level) != level;
        }
        changed
    }

    pub(super) fn level_nodes(&mut self, dag: &Dag, label: Label, here: u32) {
        for node in dag.block_nodes(label).skip(dag.blocks[label].params as usize) {
            let data = &dag[node];
            // Levels only rise, so an earlier sweep may have settled it.
            if data.uses == 0 && data.effects < Effects::Pinned || self.level(node) == Level::Divergent {
                continue;
            }
            let of_operands = |node| self.highest_level(dag, dag.operands(node), here);
            let level = match data.op {
                Op::Result => self.level(dag.producer(node)),
                Op::Target => target_level(dag, node, of_operands(node)),
                Op::Load => self.load_level(dag, node, here, of_operands(node)),
                // A carry cannot pass between the two units, so a whole chain stays on one.
                Op::AddFirst | Op::SubFirst => {
                    let next = |link: &Node| {
                        Some(link.result(2)).filter(|&next| matches!(dag[next].op, Op::AddNext | Op::SubNext))
                    };
                    let chain = std::iter::successors(Some(node), next).flat_map(|link| &dag.operands(link)[..2]);
                    chain.fold(Level::Scalar, |level, &operand| level.max(self.level_at(dag, operand, here)))
                }
                op if op.accesses_memory() => Level::Divergent,
                // The scalar unit would first have to make SCC of the comparison's mask.
                Op::Select if is_vector_choice(dag, node) => of_operands(node).max(Level::Uniform),
                _ if has_scalar_form(dag, node) => of_operands(node),
                _ => of_operands(node).max(Level::Uniform),
            };
            self.levels[node.index()] = level.max(self.level(node));
        }
    }

    /// The scalar cache does not see what vector stores write, so it serves only memory that has not been written.
    fn load_level(&self, dag: &Dag, node: Node, here: u32, address: Level) -> Level {
        let (data, mem) = (&dag[node], dag.mem(node));
        let bytes = mem.bytes * u32::from(data.results);
        let unwritten = data.flags.contains(Flags::INVARIANT) || (here, node.as_u32()) < self.first_write;
        let is_whole_words = mem.bytes >= 4 && bytes.is_power_of_two() && mem.access.align.bytes() >= 4;
        match mem.space {
            _ if data.effects != Effects::Reads => Level::Divergent,
            space::CONSTANT if is_whole_words => address,
            space::GLOBAL if is_whole_words && unwritten => address,
            space::CONSTANT | space::GLOBAL | space::LDS | space::BUFFER_FAT | space::BUFFER_STRIDED => {
                address.max(Level::Uniform)
            }
            _ => Level::Divergent,
        }
    }

    pub(super) fn find_first_write(&self, dag: &Dag) -> (u32, u32) {
        let writes = |&node: &Node| match dag[node].op {
            Op::Store if dag.mem(node).access.ordering == Ordering::NotAtomic => {
                !matches!(dag.mem(node).space, space::LDS | space::PRIVATE)
            }
            Op::Jump | Op::Branch | Op::Return | Op::Unreachable | Op::Trap => false,
            _ => dag[node].effects == Effects::Any,
        };
        let blocks = (0..).zip(&self.places).filter_map(|(here, place)| Some((here, place.label?)));
        match blocks.filter_map(|(here, label)| Some((here, dag.block_nodes(label).find(writes)?))).next() {
            _ if !self.is_kernel => (0, 0),
            None => (u32::MAX, 0),
            Some((here, node)) => {
                self.loops_around(here).last().map_or((here, node.as_u32()), |outermost| (outermost.header, 0))
            }
        }
    }
}

/// By operation, the types for which a rule keeps to the scalar unit. The build script finds them.
static SCALAR_FORMS: [VtSet; Op::ALL.len()] = include!(concat!(env!("OUT_DIR"), "/scalar_forms.rs"));

fn has_scalar_form(dag: &Dag, node: Node) -> bool {
    let op = dag[node].op;
    SCALAR_FORMS[op as usize].contains(dag[if op.is_comparison() { dag.operands(node)[0] } else { node }].vt)
}

fn is_vector_choice(dag: &Dag, select: Node) -> bool {
    matches!(*dag.operands(select), [flag, x, y] if dag[flag].op.is_float() && dag.is_floating(x) && dag.is_floating(y))
}

fn target_level(dag: &Dag, node: Node, of_operands: Level) -> Level {
    let data = &dag[node];
    match (data.target_op, TABLE.target_ops[data.target_op as usize].divergence) {
        // It is in a vector register.
        (node::INPUT, _) if data.imm >= 256 => Level::Divergent,
        (node::UNSIGNED_PRODUCT | node::SIGNED_PRODUCT | intrinsic::STRICT_WWM_I32, _) => of_operands,
        (node::SETTLE, _) if of_operands == Level::Uniform => Level::Scalar,
        (_, Divergence::Uniform) => Level::Scalar,
        (_, Divergence::Usual) if data.effects == Effects::None => of_operands.max(Level::Uniform),
        (_, Divergence::Usual | Divergence::Divergent) => Level::Divergent,
    }
}

//! `llvm.amdgcn.sched.barrier` and `sched.group.barrier`, which say where classes of instructions go.

use super::graph::{Graph, NONE, Region};
use crate::code::{Classes, Instr, Kind};
use crate::counters::is_wait;
use warplow_amdgpu_isa::{Isa, Pipeline};

/// The one class of an instruction, if it has code. Memory instructions that neither load nor store are in none.
pub fn class_of(isa: Isa, instr: &Instr) -> Classes {
    let row = match (instr.kind, isa.row(instr.inst.op)) {
        (Kind::Machine | Kind::Address(_), Some(row)) => row,
        (Kind::Asm(_) | Kind::Barrier(_), _) => return Classes::OTHER,
        _ => return Classes::empty(),
    };
    let (loads, stores) = (instr.dst[0].is_present() || row.dst[0].is_present(), row.src[1].is_present());
    match row.pipeline {
        Pipeline::Scalar if is_wait(row.op) => Classes::OTHER,
        Pipeline::Scalar => Classes::SCALAR,
        Pipeline::Matrix { .. } => Classes::MATRIX,
        Pipeline::Transcendental => Classes::TRANSCENDENTAL,
        Pipeline::Vector | Pipeline::Dot => Classes::VECTOR,
        Pipeline::Lds if loads => Classes::LDS_LOAD,
        Pipeline::Lds => Classes::LDS_STORE,
        Pipeline::VectorMemory | Pipeline::Flat if loads => Classes::MEMORY_LOAD,
        Pipeline::VectorMemory | Pipeline::Flat if stores => Classes::MEMORY_STORE,
        _ => Classes::OTHER,
    }
}

/// Fills the groups of a region, each with the first bundles of its classes that are left.
#[derive(Default)]
pub struct Pipeliner {
    first: usize,
    /// By bundle of the region: the one that its pipeline puts before it, and after it.
    pub earlier: Vec<u32>,
    pub later: Vec<u32>,
    is_taken: Vec<bool>,
    /// Bundles, each with how many of its links have been followed.
    path: Vec<(u32, usize)>,
}

impl Pipeliner {
    /// Chains the members of each pipeline, and makes `order` agree with the chains.
    pub fn run(&mut self, graph: &Graph, region: &Region, order: &mut [u32]) {
        self.first = region.bundles().start;
        for chain in [&mut self.earlier, &mut self.later] {
            chain.clear();
            chain.resize(if region.groups.is_empty() { 0 } else { order.len() }, NONE);
        }
        if region.groups.is_empty() {
            return;
        }
        self.reset(order.len());
        let mut groups = graph.groups[region.groups.clone()].to_vec();
        groups.sort_by_key(|group| group.pipeline);
        for pipeline in groups.chunk_by(|a, b| a.pipeline == b.pipeline) {
            // By class: how much of `order` has nothing more to offer.
            let (mut last, mut passed) = (NONE, [0; u16::BITS as usize]);
            for group in pipeline {
                for _ in 0..group.size {
                    let next_of = |bit: usize| {
                        let is_member = |bundle: u32| {
                            graph.bundles[bundle as usize].classes.bits() >> bit & 1 != 0
                                && !self.is_taken[bundle as usize - self.first]
                        };
                        passed[bit] += order[passed[bit]..].iter().take_while(|&&bundle| !is_member(bundle)).count();
                        // A group is filled from the code before it.
                        order.get(passed[bit]).filter(|&&bundle| bundle < group.bundle).map(|_| passed[bit])
                    };
                    let bits = (0..u16::BITS as usize).filter(|bit| group.classes.bits() >> bit & 1 != 0);
                    let Some(member) = bits.filter_map(next_of).min().map(|place| order[place]) else { break };
                    // What it waits for can be in no later group, so the chain makes no cycle.
                    self.take(graph, member, |_| {});
                    if last != NONE {
                        (self.earlier[member as usize - self.first], self.later[last as usize - self.first]) =
                            (last, member);
                    }
                    last = member;
                }
            }
        }
        self.reset(order.len());
        let mut chained = Vec::with_capacity(order.len());
        order.iter().for_each(|&bundle| self.take(graph, bundle, |bundle| chained.push(bundle)));
        order.copy_from_slice(&chained);
    }

    fn reset(&mut self, len: usize) {
        self.is_taken.clear();
        self.is_taken.resize(len, false);
    }

    /// Takes a bundle, after all that it waits for.
    fn take(&mut self, graph: &Graph, root: u32, mut visit: impl FnMut(u32)) {
        let mut next = Some(root);
        loop {
            if let Some(bundle) = next.filter(|&bundle| bundle != NONE)
                && !std::mem::replace(&mut self.is_taken[bundle as usize - self.first], true)
            {
                self.path.push((bundle, 0));
            }
            let Some((bundle, followed)) = self.path.last_mut() else { return };
            next = match followed.checked_sub(1) {
                None => Some(self.earlier[*bundle as usize - self.first]),
                Some(link) => graph.earlier(*bundle).get(link).map(|link| link.bundle),
            };
            *followed += 1;
            if next.is_none() {
                visit(*bundle);
                self.path.pop();
            }
        }
    }
}

//! Gives the accumulators of `wgmma` one register each, through tied operands and phis.
//!
//! `ptxas` removes most copies by itself. But it takes a copy of an accumulator for a use, and if the product that
//! writes it may still be running, it makes every product wait for the one before.
//!
//! Positions count two for each instruction: it reads at the first and writes at the second. Two registers may share
//! a place where they are known to hold the same value.

use crate::abi::{AsmText, Input};
use crate::hooks::node;
use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;
use warplow_codegen::{Dag, Label, MachineFunction, Op, Operand, Reg};

/// The steps that may be spent for each instruction. Copies that are left when they run out stay.
const STEPS_PER_INSTRUCTION: usize = 1024;

/// A register holds `value` from `first` to `last`, inclusive.
#[derive(Clone, Copy)]
struct Segment {
    first: u32,
    last: u32,
    value: Operand,
}

#[derive(Clone, Default)]
struct Web {
    members: SmallVec<[Reg; 2]>,
    segments: SmallVec<[Segment; 4]>,
}

struct Coalescer<'a> {
    dag: &'a Dag,
    /// The first and last position of each block.
    extents: SecondaryMap<Label, (u32, u32)>,
    /// By register: where it is defined, and one more than the index of its web if it is of interest.
    definitions: Vec<(Label, u32)>,
    homes: Vec<u32>,
    webs: Vec<Web>,
    steps_left: usize,
}

/// A copy that is made at a position.
struct Move {
    to: Reg,
    from: Operand,
    at: u32,
    /// How long `to` must keep the value before its own range starts.
    until: u32,
}

/// The sets of registers that can be one. A function without `wgmma` has none.
pub fn shared_registers(dag: &Dag, machine: &MachineFunction, asm: &AsmText) -> Vec<SmallVec<[Reg; 2]>> {
    if asm.all_text().is_empty() || memchr::memmem::find(asm.all_text(), b"wgmma.mma_async").is_none() {
        return Vec::new();
    }
    let count = machine.types.len();
    let mut coalescer = Coalescer {
        dag,
        extents: SecondaryMap::new(),
        definitions: vec![(dag.layout[0], 0); count],
        homes: vec![0; count],
        webs: Vec::new(),
        steps_left: STEPS_PER_INSTRUCTION * machine.insts.len(),
    };
    let (ties, phis, mut uses) = coalescer.scan(machine, asm);
    coalescer.find_candidates(&ties, &phis);
    uses.retain(|&(reg, ..)| coalescer.homes[reg.index()] != 0);
    uses.sort_unstable();
    if coalescer.find_ranges(&uses, ties.iter().chain(&phis)).is_none() {
        return Vec::new();
    }
    for copy in ties.iter().chain(&phis) {
        if let Operand::Reg(from) = copy.from {
            coalescer.merge(copy.to, from);
        }
    }
    coalescer.webs.into_iter().map(|web| web.members).filter(|members| members.len() > 1).collect()
}

impl Coalescer<'_> {
    /// The copies for tied operands and for phis, and every use.
    #[expect(clippy::type_complexity)]
    fn scan(&mut self, machine: &MachineFunction, asm: &AsmText) -> (Vec<Move>, Vec<Move>, Vec<(Reg, Label, u32)>) {
        let (dag, mut ties, mut phis, mut uses) = (self.dag, Vec::new(), Vec::new(), Vec::new());
        let mut at = 0;
        for (&block, insts) in dag.layout.iter().zip(&machine.blocks) {
            let mut note_use =
                |operand, at| uses.extend(if let Operand::Reg(reg) = operand { Some((reg, block, at)) } else { None });
            let first = at;
            dag.params(block).for_each(|param| self.definitions[param.index()] = (block, first));
            for inst in &machine.insts[insts.range()] {
                inst.results().for_each(|result| self.definitions[result.index()] = (block, at + 1));
                let data = &dag[inst.node];
                let is_asm = data.op == Op::Target && data.target_op == node::INLINE_ASM;
                for (index, &from) in machine.operands(inst).iter().enumerate() {
                    match is_asm.then(|| asm.statement(data.imm).1[index]) {
                        Some(Input::Tied(output)) => {
                            ties.push(Move { to: Reg::new(inst.first_result.index() + output), from, at, until: at });
                            note_use(from, at);
                        }
                        // Assembly may read an input after it has written an output.
                        input => note_use(from, at + u32::from(input.is_some())),
                    }
                }
                at += 2;
            }
            // The printer writes the parameters of all successors just before the terminator.
            for (param, arg) in dag.edges_from(block).iter().flat_map(|edge| dag.edge_copies(edge)) {
                let from = machine.operand_for(dag, arg);
                phis.push(Move { to: param.into(), from, at: at - 2, until: at - 1 });
                note_use(from, at - 2);
            }
            self.extents[block] = (first, at - 1);
        }
        (ties, phis, uses)
    }

    /// Gives a web of its own to each register that copies connect with a tied operand.
    fn find_candidates(&mut self, ties: &[Move], phis: &[Move]) {
        let both_ways = |copy: &Move| {
            if let Operand::Reg(from) = copy.from { Some([(copy.to, from), (from, copy.to)]) } else { None }
        };
        let mut links: Vec<_> = ties.iter().chain(phis).filter_map(both_ways).flatten().collect();
        links.sort_unstable();
        let mut pending: Vec<Reg> = ties.iter().map(|tie| tie.to).collect();
        while let Some(reg) = pending.pop() {
            if self.homes[reg.index()] == 0 {
                let at = self.definitions[reg.index()].1;
                let definition = Segment { first: at, last: at, value: Operand::Reg(reg) };
                self.webs
                    .push(Web { members: [reg].into_iter().collect(), segments: [definition].into_iter().collect() });
                self.homes[reg.index()] = self.webs.len() as u32;
                let own = links[links.partition_point(|link| link.0 < reg)..].iter().take_while(|link| link.0 == reg);
                pending.extend(own.map(|link| link.1));
            }
        }
    }

    /// Walks from each use back to the definition. `None` if that takes too long.
    fn find_ranges<'c>(&mut self, uses: &[(Reg, Label, u32)], copies: impl Iterator<Item = &'c Move>) -> Option<()> {
        let (mut live_in, mut pending) = (SecondaryMap::<Label, u32>::new(), Vec::new());
        for uses in uses.chunk_by(|x, y| (x.0, x.1) == (y.0, y.1)) {
            let (reg, block, last) = uses[uses.len() - 1];
            let (home, (defined_in, defined_at)) = (self.homes[reg.index()], self.definitions[reg.index()]);
            pending.push((block, last));
            while let Some((block, last)) = pending.pop() {
                self.steps_left = self.steps_left.checked_sub(1)?;
                let first = if block == defined_in { defined_at } else { self.extents[block].0 };
                self.webs[home as usize - 1].segments.push(Segment { first, last, value: Operand::Reg(reg) });
                if block != defined_in && std::mem::replace(&mut live_in[block], home) != home {
                    pending.extend(self.dag.edges_into(block).map(|edge| (edge.from, self.extents[edge.from].1)));
                }
            }
        }
        for copy in copies.filter(|copy| !matches!(copy.from, Operand::Undef(_))) {
            let Some(web) = self.homes[copy.to.index()].checked_sub(1) else { continue };
            let (segments, written) =
                (&mut self.webs[web as usize].segments, Segment { first: copy.at, last: copy.until, value: copy.from });
            self.steps_left = self.steps_left.checked_sub(segments.len())?;
            // A parameter whose old value is still wanted when the new one comes needs its stand-in.
            if segments.iter().any(|segment| segment.clashes_with(&written)) {
                self.homes[copy.to.index()] = 0;
            }
            segments.push(written);
        }
        Some(())
    }

    fn merge(&mut self, x: Reg, y: Reg) -> Option<()> {
        let [x, y] = [x, y].map(|reg| (self.homes[reg.index()] as usize).checked_sub(1));
        let [kept, other] = self.webs.get_disjoint_mut([x?.min(y?), x?.max(y?)]).ok()?;
        self.steps_left = self.steps_left.checked_sub(kept.segments.len() * other.segments.len())?;
        if !kept.segments.iter().any(|own| other.segments.iter().any(|segment| segment.clashes_with(own))) {
            let (home, other) = (self.homes[kept.members[0].index()], std::mem::take(other));
            other.members.iter().for_each(|member| self.homes[member.index()] = home);
            kept.members.extend(other.members);
            kept.segments.extend(other.segments);
        }
        Some(())
    }
}

impl Segment {
    fn clashes_with(&self, other: &Self) -> bool {
        self.first <= other.last && other.first <= self.last && self.value != other.value
    }
}

//! Branches, execution masks and block parameters: the code for the plan that `flow` has made.
//!
//! When the wave arrives at a place, `exec` has the lanes that came with it, and the mask of every place where lanes
//! may be waiting holds those lanes, if only none. An edge that brings no value for such a mask clears it.

use super::opcodes::Pseudo;
use super::{Lowerer, Value, Word, Words, words_of};
use crate::code::{Bank, Block, Instr, Kind, Predecessor, Temp, instruction};
use crate::flow::{Level, Loop, Waiting};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Op, Operand};
use warplow_codegen::{Edge, Label, Node, Vt};

/// An operand of an operation on masks.
#[derive(Clone, Copy)]
enum Mask {
    Exec,
    Empty,
    In(Temp),
}

const MOVE: [Op; 2] = [Op::SMovB32, Op::SMovB64];
const OR: [Op; 2] = [Op::SOrB32, Op::SOrB64];
const AND: [Op; 2] = [Op::SAndB32, Op::SAndB64];
const AND_NOT: [Op; 2] = [Op::SAndNot1B32, Op::SAndNot1B64];
const XOR: [Op; 2] = [Op::SXorB32, Op::SXorB64];
const SAVE_AND: [Op; 2] = [Op::SAndSaveexecB32, Op::SAndSaveexecB64];
const SAVE_AND_NOT: [Op; 2] = [Op::SAndNot0SaveexecB32, Op::SAndNot0SaveexecB64];

/// Each place has two labels: where the wave arrives, and for a header where each round starts.
fn arrival(place: u32) -> u32 {
    2 * place
}

fn round(place: u32) -> u32 {
    2 * place + 1
}

impl Lowerer<'_> {
    fn mask_op(&mut self, ops: [Op; 2], result: Mask, sources: &[Mask]) {
        let split = |mask| match mask {
            Mask::Exec => (Operand::EXEC, Temp::default()),
            Mask::Empty => (Operand::ZERO, Temp::default()),
            Mask::In(temp) => (Operand::NONE, temp),
        };
        let mut instr = Instr::new(Kind::Machine, ops[self.width(Vt::I1) - 1]);
        (instr.inst.dst[0], instr.dst[0]) = split(result);
        sources
            .iter()
            .enumerate()
            .for_each(|(index, &source)| (instr.inst.src[index], instr.src[index]) = split(source));
        self.push(instr);
    }

    fn mask(&mut self, place: u32) -> Mask {
        if !self.masks[place as usize].is_present() {
            let mask = self.code.temp(Bank::Scalar, self.width(Vt::I1));
            mask.vregs().for_each(|vreg| self.code.vregs[vreg].is_mask = true);
            self.masks[place as usize] = mask;
        }
        Mask::In(self.masks[place as usize])
    }

    fn label(&mut self, label: u32) {
        self.push(Instr::new(Kind::Label(label), Op::SNop));
    }

    /// Clears the masks that are `expected` but not `present`.
    fn clear_masks(&mut self, expected: &Waiting, present: &Waiting) {
        for absent in expected.difference(present).without(self.flow.end()).iter() {
            let mask = self.mask(absent.place);
            self.mask_op(MOVE, mask, &[Mask::Empty]);
        }
    }

    /// A latch that has nothing to do is skipped.
    fn is_idle_latch(&self, place: u32) -> bool {
        let Some(data) = self.flow.places.get(place as usize).filter(|data| data.label.is_none()) else { return false };
        let clears_nothing = |closed: &Loop| closed.waiting.difference(&data.waiting).is_empty();
        !data.may_be_empty && !self.flow.has_mask(place) && self.flow.innermost_loop(place).is_some_and(clears_nothing)
    }

    /// Makes ready for the wave to go to `place`, and gives the label for that.
    fn prepare_arrival(&mut self, place: u32, waiting: &Waiting) -> u32 {
        let flow = self.flow;
        let Some(data) = flow.places.get(place as usize) else { return arrival(place) };
        self.clear_masks(&data.waiting, waiting);
        flow.innermost_loop(place)
            .filter(|_| self.is_idle_latch(place))
            .map_or(arrival(place), |closed| round(closed.header))
    }

    fn branch(&mut self, op: Op, label: u32) {
        if label == arrival(self.flow.end()) {
            if op == Op::SBranch {
                return self.push_inst(instruction(Op::SEndpgm, &[], &[]));
            }
            self.branches_to_end.push(self.here);
        }
        self.push(Instr::new(Kind::Branch(label), op));
    }

    /// Goes to the nearest waiting lanes.
    fn skip(&mut self, op: Op, waiting: &Waiting) {
        let label = self.prepare_arrival(self.flow.next_stop(self.here, waiting), waiting);
        self.branch(op, label);
    }

    /// Lets the lanes that wait for this place join, and gives where the others wait.
    fn gather_lanes(&mut self) -> Waiting {
        let here = self.here;
        self.label(arrival(here));
        if self.flow.has_mask(here) {
            let (mask, place) = (self.mask(here), &self.flow.places[here as usize]);
            match place.has_direct_arrival && !place.reunites {
                true => self.mask_op(OR, Mask::Exec, &[Mask::Exec, mask]),
                false => self.mask_op(MOVE, Mask::Exec, &[mask]),
            }
        }
        self.flow.waiting_past(here)
    }

    pub(super) fn enter(&mut self, label: Label) {
        let (waiting, flow, dag, here) = (self.gather_lanes(), self.flow, self.dag, self.here);
        if flow.places[here as usize].may_be_empty {
            self.skip(Op::SCbranchExecz, &waiting);
        }
        if let Some(headed) = flow.innermost_loop(here).filter(|around| around.header == here) {
            self.clear_masks(&headed.waiting, &waiting);
            self.label(round(here));
            self.code.blocks[here as usize].predecessors.push(Predecessor { block: headed.latch, waits: false });
        }
        for param in dag.params(label).filter(|&param| dag[param].uses != 0) {
            let phi_temp = self.phi_temp(param);
            let value = if self.is_flag_in_word(param) {
                self.nonzero(Value::of(&words_of(phi_temp)))
            } else {
                let own = self.code.temp(self.code.bank(phi_temp), phi_temp.len.into());
                Value::of(&words_of(self.copy_into(own, &words_of(phi_temp))))
            };
            self.define(param.into(), value);
        }
    }

    pub(super) fn latch(&mut self) {
        let (flow, here) = (self.flow, self.here);
        let Some(closed) = flow.innermost_loop(here).filter(|_| !self.is_idle_latch(here)) else { return };
        let waiting = self.gather_lanes();
        self.clear_masks(&closed.waiting, &waiting);
        let may_be_empty = flow.places[here as usize].may_be_empty;
        self.branch(if may_be_empty { Op::SCbranchExecnz } else { Op::SBranch }, round(closed.header));
        // The masks of a loop's other entries must last into the next round.
        for entry in closed.waiting.iter().take_while(|wait| wait.place < here) {
            self.push(Instr::marker().reading(self.masks[entry.place as usize]));
        }
        if may_be_empty {
            self.skip(Op::SBranch, &waiting);
        }
    }

    pub(super) fn end_program(&mut self) {
        if self.branches_to_end.is_empty() {
            return;
        }
        // The latch of a loop without an exit may come last, and must stay empty for the wave to skip it.
        if self.flow.places.last().is_some_and(|last| last.label.is_none()) {
            let predecessors = self.branches_to_end.iter().map(|&block| Predecessor { block, waits: false }).collect();
            self.code.blocks.push(Block { start: self.code.instrs.len() as u32, predecessors, loop_depth: 0 });
        }
        self.label(arrival(self.flow.end()));
        self.push_inst(instruction(Op::SEndpgm, &[], &[]));
    }

    /// A mask is written whole, so a flag that lanes bring at different times comes in a vector register.
    fn is_flag_in_word(&self, param: Node) -> bool {
        self.dag[param].vt == Vt::I1 && self.flow.level(param) == Level::Divergent
    }

    fn phi_temp(&mut self, param: Node) -> Temp {
        let (bank, len) = match (self.dag[param].vt, self.flow.level(param)) {
            (Vt::I1, Level::Divergent) => (Bank::Vector, 1),
            (vt @ Vt::I1, _) | (vt, Level::Scalar) => (Bank::Scalar, self.width(vt)),
            (vt, _) => (Bank::Vector, self.width(vt)),
        };
        *self.phi_temps.entry(param).or_insert_with(|| self.code.temp(bank, len))
    }

    /// None of these copies changes SCC, which may hold the branch's condition.
    fn send_arguments(&mut self, edge: &Edge) {
        let dag = self.dag;
        for (param, arg) in dag.edge_copies(edge) {
            let mut value = self.value(self.machine.operand_for(dag, arg));
            if self.is_flag_in_word(param) {
                value = self.flag_as_word(value);
            }
            let (phi_temp, words) = (self.phi_temp(param), self.plain(&value));
            self.copy_into(phi_temp, &words);
            // Only the parameter of a loop's header has a value yet.
            for (&new, &old) in words.iter().zip(self.values[param.index()].words()) {
                if let (Word::VReg(new), Word::VReg(old)) = (new, old) {
                    self.code.vregs[new].replaces = old.into();
                }
            }
        }
    }

    fn note_edge(&mut self, target: u32, waits: bool) {
        if let Some(block) = self.code.blocks.get_mut(target as usize) {
            block.predecessors.push(Predecessor { block: self.here, waits });
        }
    }

    pub(super) fn leave(&mut self, terminator: Pseudo, operands: &[Value]) {
        let (dag, flow) = (self.dag, self.flow);
        let (label, waiting) = (dag[self.node].block, flow.waiting_within(self.here));
        if terminator == Pseudo::Return && !self.lowering.is_kernel {
            self.pass_in_registers(operands, (0..).map(Operand::vgpr));
            return self.push(Instr::new(Kind::Return, Op::SSetpcB64));
        }
        dag.edges_from(label).iter().for_each(|edge| self.send_arguments(edge));
        match dag.edges_from(label) {
            [first, second] if flow.diverges(dag, label) => {
                self.split(operands[0], [flow.target(first), flow.target(second)], waiting)
            }
            [first, second] => {
                if !operands[0].is_glue {
                    self.active_lanes(operands[0]);
                }
                self.choose([flow.target(first), flow.target(second)], &waiting);
            }
            edges => self.follow(edges.first().map_or(flow.end(), |edge| flow.target(edge)), waiting),
        }
    }

    /// Adds lanes to those that wait for a place. `lanes` gives them, in the mask that it is offered or in another.
    fn defer(&mut self, target: u32, waiting: &mut Waiting, lanes: impl FnOnce(&mut Self, Mask) -> Mask) {
        self.note_edge(target, true);
        if self.flow.places.get(target as usize).is_some_and(|place| !place.reunites) {
            let mask = self.mask(target);
            if waiting.contains(target) {
                let spare = Mask::In(self.code.temp(Bank::Scalar, self.width(Vt::I1)));
                let lanes = lanes(self, spare);
                self.mask_op(OR, mask, &[mask, lanes]);
            } else if let Mask::Exec = lanes(self, mask) {
                self.mask_op(MOVE, mask, &[Mask::Exec]);
            }
        }
        waiting.add(target, self.here);
    }

    /// Sends all active lanes to a place.
    fn follow(&mut self, target: u32, mut waiting: Waiting) {
        if waiting.is_direct(target) {
            self.note_edge(target, false);
            let label = self.prepare_arrival(target, &waiting);
            return self.branch(Op::SBranch, label);
        }
        self.defer(target, &mut waiting, |_, _| Mask::Exec);
        let next = &self.flow.places[self.flow.next_stop(self.here, &waiting) as usize];
        if next.has_direct_arrival && !next.reunites {
            self.mask_op(MOVE, Mask::Exec, &[Mask::Empty]);
        }
        self.skip(Op::SBranch, &waiting);
    }

    /// Repeats an access for each value of its `scalars` that some lane has, with the lanes that have it.
    pub(super) fn for_each_resource(
        &mut self,
        operands: &[Value],
        scalars: std::ops::Range<usize>,
        access: impl FnOnce(&mut Self, &[Value]) -> Words,
    ) -> Words {
        // What is computed in the loop is computed for some lanes only, so nothing else may be, or be remembered.
        let mut operands: Vec<Value> = operands.iter().map(|value| Value::of(&self.plain(value))).collect();
        let outside: Vec<Word> = operands.iter().flat_map(Value::words).copied().collect();
        let (width, top) = (self.width(Vt::I1), self.code.label_count);
        let [all, untried] = [(); 2].map(|()| self.code.temp(Bank::Scalar, width));
        self.mask_op(MOVE, Mask::In(all), &[Mask::Exec]);
        self.code.label_count += 1;
        self.label(top);
        self.forget_copies();
        let mut matching = Value::of(&[Word::Constant(u32::MAX); 2][..width]);
        for word in operands[scalars].iter_mut().flat_map(|value| &mut value.words[..value.len.into()]) {
            if self.is_vector(*word) {
                let own = std::mem::replace(word, Word::VReg(self.tuple(&[*word], Bank::Scalar).vreg(0)));
                let same = self.compute(Op::VCmpEqU32, &[Value::of(&[*word]), Value::of(&[own])]);
                matching = Value::of(&self.compute(AND[width - 1], &[matching, Value::of(&same)]));
            }
        }
        let matching = Mask::In(self.tuple(matching.words(), Bank::Scalar));
        self.mask_op(SAVE_AND, Mask::In(untried), &[matching]);
        let results = access(self, &operands);
        self.mask_op(XOR, Mask::Exec, &[Mask::Exec, Mask::In(untried)]);
        self.branch(Op::SCbranchExecnz, top);
        self.mask_op(MOVE, Mask::Exec, &[Mask::In(all)]);
        self.forget_copies();
        // Liveness does not see this loop, so it is told that the operands last to its end.
        for word in outside {
            if let Word::VReg(vreg) = word {
                self.push(Instr::marker().reading(vreg.into()));
            }
        }
        results
    }

    /// A uniform branch on SCC. The nearer target comes last, so that the wave may fall through to it.
    fn choose(&mut self, targets: [u32; 2], waiting: &Waiting) {
        let (first_is_latch, second_is_latch) = (self.is_idle_latch(targets[0]), self.is_idle_latch(targets[1]));
        let taken = usize::from(second_is_latch || (!first_is_latch && targets[1] > targets[0]));
        let [if_taken, if_not] =
            if taken == 0 { [Op::SCbranchScc1, Op::SCbranchScc0] } else { [Op::SCbranchScc0, Op::SCbranchScc1] };
        if waiting.is_direct(targets[taken]) {
            self.note_edge(targets[taken], false);
            let label = self.prepare_arrival(targets[taken], waiting);
            self.branch(if_taken, label);
        } else {
            let past = self.code.label_count;
            self.code.label_count += 1;
            self.branch(if_not, past);
            self.follow(targets[taken], waiting.clone());
            self.label(past);
        }
        self.follow(targets[1 - taken], waiting.clone());
    }

    /// A divergent branch. The lanes for the further target wait, and the wave goes on with the others.
    fn split(&mut self, condition: Value, targets: [u32; 2], mut waiting: Waiting) {
        let condition = Mask::In(self.tuple(condition.words(), Bank::Scalar));
        let (near, far) = (targets[0].min(targets[1]), targets[0].max(targets[1]));
        let [keep, part, save] =
            if near == targets[0] { [AND, AND_NOT, SAVE_AND] } else { [AND_NOT, AND, SAVE_AND_NOT] };
        let saves_all = self.flow.places[far as usize].reunites && !waiting.contains(far);
        self.defer(far, &mut waiting, |this, into| {
            this.mask_op(part, into, &[Mask::Exec, condition]);
            into
        });
        if saves_all {
            let mask = self.mask(far);
            self.mask_op(save, mask, &[condition]);
        } else {
            self.mask_op(keep, Mask::Exec, &[Mask::Exec, condition]);
        }
        self.follow(near, waiting);
    }
}

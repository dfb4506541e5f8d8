//! Whole-wave mode. What the operand of `strict.wwm` is computed from runs with all lanes on, back to each
//! `set.inactive`, phi, call or scalar.
//!
//! Such an instruction is lowered like any other, and marked. Only marked instructions read its vector results. The rest
//! read a copy, which the active lanes make at once. `allocate/whole_wave.rs` keeps the results apart from all other
//! values, and `resolve` turns the lanes on and off.

use super::opcodes::{Meaning, Pseudo, meaning_of};
use super::{Lowerer, Value, Word};
use crate::code::Bank;
use crate::flow::Level;
use crate::hooks::intrinsic;
use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use warplow_amdgpu_isa::{Op, Operand as Register};
use warplow_codegen::{MachineInst, Node, Operand, Reg, Vt};
use warplow_ir::{Effects, Error, Result};

#[derive(Default)]
pub(super) struct WholeWave {
    /// The first result of each instruction that runs so.
    marked: FxHashSet<Reg>,
    /// Their results, in all lanes.
    values: FxHashMap<Reg, Value>,
}

impl WholeWave {
    #[inline]
    pub fn has(&self, inst: &MachineInst) -> bool {
        !self.marked.is_empty() && inst.results != 0 && self.marked.contains(&inst.first_result)
    }
}

fn registers(operands: &[Operand]) -> impl Iterator<Item = Reg> {
    operands.iter().filter_map(|operand| if let Operand::Reg(reg) = *operand { Some(reg) } else { None })
}

impl Lowerer<'_> {
    /// `insts` has those of each place.
    #[inline]
    pub(super) fn find_whole_wave(&mut self, insts: &[&[MachineInst]]) -> Result<()> {
        if !self.lowering.has_whole_wave {
            return Ok(());
        }
        let (machine, filled) = (self.machine, self.filled_registers(insts)?);
        let mut wanted = FxHashSet::default();
        for (here, inst) in insts
            .iter()
            .enumerate()
            .rev()
            .flat_map(|(here, insts)| insts.iter().rev().map(move |inst| (here as u32, inst)))
        {
            let mut operands = machine.operands(inst);
            self.here = here;
            if !self.is_strict(inst) {
                let is_filled = inst.results().any(|reg| filled.contains(&reg));
                // All lanes see a scalar, unless it is made from what they alone have.
                let is_shared = !is_filled && self.flow.level(inst.node) == Level::Scalar;
                if is_shared || !inst.results().any(|reg| wanted.contains(&reg)) {
                    continue;
                }
                if !self.can_run_in_all_lanes(inst) {
                    if is_filled {
                        return Err(self.unsupported(inst.node));
                    }
                    continue;
                }
                self.whole_wave.marked.insert(inst.first_result);
                operands = &operands[usize::from(self.is_set_inactive(inst))..];
            }
            for reg in registers(operands) {
                if !self.escapes_to(reg, here) {
                    wanted.insert(reg);
                } else if filled.contains(&reg) && !self.is_strict(inst) {
                    return Err(self.unsupported(inst.node));
                }
            }
        }
        Ok(())
    }

    /// Those whose inactive lanes follow from a `set.inactive`. A phi would lose these.
    fn filled_registers(&mut self, insts: &[&[MachineInst]]) -> Result<FxHashSet<Reg>> {
        let mut filled = FxHashSet::default();
        for inst in insts.iter().copied().flatten() {
            let reads_filled = registers(self.machine.operands(inst)).any(|reg| filled.contains(&reg));
            if self.is_set_inactive(inst) || reads_filled && !self.is_strict(inst) {
                filled.extend(inst.results());
            }
        }
        let mut passed = self.dag.edges.iter().flat_map(|edge| self.dag.edge_copies(edge));
        let is_filled = |arg| registers(&[self.machine.operand_for(self.dag, arg)]).any(|reg| filled.contains(&reg));
        match passed.find(|&(_, arg)| is_filled(arg)) {
            Some((_, arg)) => Err(self.unsupported(arg)),
            None => Ok(filled),
        }
    }

    fn unsupported(&self, node: Node) -> Box<Error> {
        let message = "a value in whole-wave mode cannot pass through a phi, a call, inline assembly, an atomic or the exit of a divergent loop";
        Error::at(self.dag[node].pos, message)
    }

    fn is_strict(&self, inst: &MachineInst) -> bool {
        let data = &self.dag[inst.node];
        data.op == warplow_codegen::Op::Target && data.target_op == intrinsic::STRICT_WWM_I32
    }

    fn is_set_inactive(&mut self, inst: &MachineInst) -> bool {
        matches!(meaning_of(inst.opcode), Meaning::Pseudo(Pseudo::SetInactive))
    }

    fn can_run_in_all_lanes(&mut self, inst: &MachineInst) -> bool {
        self.node = inst.node;
        self.dag[inst.node].effects != Effects::Any
            && match meaning_of(inst.opcode) {
                Meaning::Real(op, suffixes) => {
                    self.divergent_resource(op, suffixes, self.machine.operands(inst).len()).is_none()
                }
                Meaning::Pseudo(Pseudo::Image) => self.divergent_image(self.dag[inst.node].imm as usize).is_none(),
                Meaning::Pseudo(pseudo) => !matches!(pseudo, Pseudo::Call | Pseudo::InlineAsm),
            }
    }

    #[cold]
    pub(super) fn in_whole_wave(&mut self, inst: &MachineInst) {
        self.node = inst.node;
        let operands = self.machine.operands(inst);
        // The active lanes' word, and which they are.
        let active = self.is_set_inactive(inst).then(|| {
            let (value, width) = (self.value(operands[0]), self.width(Vt::I1));
            let exec = Value::of(&[Word::Reserved(Register::EXEC); 2][..width]);
            [self.plain(&value), self.compute([Op::SMovB32, Op::SMovB64][width - 1], &[exec])]
                .map(|words| Value::of(&words))
        });
        let sources: Vec<(Reg, Value)> = registers(operands).map(|reg| (reg, self.value_in_all_lanes(reg))).collect();
        let usual: Vec<Value> = sources.iter().map(|&(reg, _)| self.values[reg.index()]).collect();
        sources.iter().for_each(|&(reg, value)| self.values[reg.index()] = value);

        // A copy that was made for some lanes does not serve all, and the other way round it would be read from afar.
        self.forget_copies();
        let (escaped, first) = (std::mem::take(&mut self.escaped), self.code.instrs.len());
        if let Some([word, lanes]) = active {
            let inactive = self.value(operands[1]);
            self.values[inst.first_result.index()] =
                Value::of(&self.compute(Op::VCndmaskB32, &[inactive, word, lanes]));
        } else {
            self.instruction(inst);
        }
        self.code.instrs[first..].iter_mut().for_each(|instr| instr.is_whole_wave = true);
        self.forget_copies();
        self.escaped = escaped;

        sources.iter().zip(usual).for_each(|(&(reg, _), value)| self.values[reg.index()] = value);
        for reg in inst.results() {
            let whole = self.values[reg.index()];
            self.whole_wave.values.insert(reg, whole);
            let usual = active.map_or_else(|| self.copied(whole, Bank::Vector), |[word, _]| word);
            self.define(reg, usual);
        }
    }

    fn value_in_all_lanes(&mut self, reg: Reg) -> Value {
        if let Some(&value) = self.whole_wave.values.get(&reg).filter(|_| !self.escapes_to(reg, self.here)) {
            return value;
        }
        let (value, node) = (self.value(Operand::Reg(reg)), Node::new(reg.index()));
        let is_uniform =
            self.dag.nodes.is_valid(node) && self.flow.level_at(self.dag, node, self.here) != Level::Divergent;
        if is_uniform { self.copied(value, Bank::Scalar) } else { value }
    }

    /// With its vector words copied to a bank, by the active lanes.
    fn copied(&mut self, mut value: Value, bank: Bank) -> Value {
        let (first, words) = (self.code.instrs.len(), value.words);
        if words.iter().any(|&word| self.is_vector(word)) {
            let copy = self.code.temp(bank, value.len.into());
            self.copy_into(copy, &words)
                .vregs()
                .zip(&mut value.words)
                .for_each(|(vreg, word)| *word = Word::VReg(vreg));
        }
        self.code.instrs[first..].iter_mut().for_each(|copy| copy.order = crate::code::Order::Free);
        value
    }
}

//! From selected instructions to machine code on virtual registers.
//!
//! Patterns say what to compute. Here each operand is brought to the bank and form that its position needs
//! (`operands`), branches become execution masks (`control`), and accesses get the memory model's flags and waits
//! (`memory`). Taking a pair apart, putting one together and negating a float cost nothing until a reader needs it.

mod asm;
mod control;
mod dead_code;
mod invariants;
mod memory;
mod opcodes;
mod operands;
mod order;
mod pseudo;
mod resources;
mod whole_wave;

use invariants::Invariants;
pub use opcodes::{commuted, meaning_of};

use crate::abi::Lowering;
use crate::code::{Bank, Code, FRAME_POINTER, Holders, Instr, Kind, STACK_POINTER, Temp, VReg};
use crate::flow::Flow;
use crate::processor::Config;
use crate::scratch;
use cranelift_entity::{EntityRef, PrimaryMap};
use opcodes::Meaning;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use warplow_amdgpu_isa::{self as isa, Operand as Register};
use warplow_codegen::{Dag, MachineFunction, MachineInst, Node, Op, Operand, Reg, Selected, Vt};
use warplow_ir::{Error, Result};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
enum Word {
    #[default]
    Undefined,
    Constant(u32),
    VReg(VReg),
    /// A scalar register that is never allocated.
    Reserved(Register),
}

type Words = SmallVec<[Word; 4]>;

/// Where a register of the selected code is.
#[derive(Clone, Copy, Debug, Default)]
struct Value {
    words: [Word; 2],
    /// Zero for glue, and for a position that stays empty.
    len: u8,
    /// It is the upper half of its word, which has yet to be shifted down.
    upper: bool,
    /// Source modifiers that are yet to be applied, `abs` first.
    abs: bool,
    neg: bool,
    /// The sign bits that they work on, in the last word.
    sign: u32,
    is_glue: bool,
}

impl Value {
    fn of(words: &[Word]) -> Self {
        Self {
            words: [0, 1].map(|index| words.get(index).copied().unwrap_or_default()),
            len: words.len() as u8,
            ..Self::default()
        }
    }

    fn number(bits: u32) -> Self {
        Self::of(&[Word::Constant(bits)])
    }

    fn words(&self) -> &[Word] {
        &self.words[..self.len.into()]
    }

    #[inline]
    fn to_words(self) -> Words {
        Words::from_buf_and_len([self.words[0], self.words[1], Word::Undefined, Word::Undefined], self.len.into())
    }

    fn is_modified(&self) -> bool {
        self.neg | self.abs | self.upper
    }

    fn as_number(&self) -> u32 {
        if let Word::Constant(bits) = self.words[0] { bits } else { 0 }
    }
}

#[inline(always)]
fn words_of(temp: Temp) -> Words {
    match temp.len {
        len @ ..=4 => Words::from_buf_and_len([0, 1, 2, 3].map(|index| Word::VReg(temp.vreg(index))), len.into()),
        _ => temp.vregs().map(Word::VReg).collect(),
    }
}

struct Lowerer<'a> {
    config: &'a Config,
    isa: isa::Isa,
    lowering: &'a Lowering,
    flow: &'a Flow,
    dag: &'a Dag,
    machine: &'a MachineFunction,
    code: Code,
    /// By register.
    values: Vec<Value>,
    /// Those of the instruction at hand.
    operands: Vec<Value>,
    /// For a scalar value that lanes read after leaving its loop at different times, its copy in vector registers.
    escaped: FxHashMap<Reg, Value>,
    /// By block parameter: where its predecessors put it.
    phi_temps: FxHashMap<Node, Temp>,
    /// Copies that this block has made lately, and when each was last used.
    recent: FxHashMap<(Bank, Words), (Temp, usize)>,
    /// The upper halves that this block has shifted down.
    shifted: FxHashMap<Word, Word>,
    invariants: Invariants,
    whole_wave: whole_wave::WholeWave,
    optimises: bool,
    /// By place.
    masks: Vec<Temp>,
    /// The places that have a branch to the end of the program.
    branches_to_end: Vec<u32>,
    /// The place that is being lowered, and the node.
    here: u32,
    node: Node,
    /// That of the latest inline assembly.
    asm: asm::Behaviour,
    error: Option<Box<Error>>,
}

pub fn lower(config: &Config, lowering: &Lowering, flow: &Flow, selected: &Selected, optimises: bool) -> Result<Code> {
    let (dag, machine) = (selected.dag, selected.machine);
    let has_dynamic_alloca =
        dag.nodes.values().any(|node| matches!(node.op, Op::StackAllocate | Op::StackSave | Op::StackRestore));
    let moves_stack = has_dynamic_alloca || !lowering.calls.is_empty();
    let code = Code {
        instrs: Vec::with_capacity(2 * machine.insts.len()),
        vregs: PrimaryMap::with_capacity(2 * machine.insts.len()),
        blocks: vec![Default::default(); flow.places.len()],
        label_count: 2 * flow.end() + 1,
        frame_base: (!lowering.is_kernel).then_some(if moves_stack { FRAME_POINTER } else { STACK_POINTER }),
        has_dynamic_alloca,
        moves_stack,
        kept_sgprs: scratch::kept_registers(config, lowering.is_kernel, lowering.inputs),
        ..Code::default()
    };
    let mut lowerer = Lowerer {
        config,
        isa: config.isa(),
        lowering,
        flow,
        dag,
        machine,
        code,
        values: vec![Value::default(); machine.types.len()],
        operands: Vec::new(),
        escaped: FxHashMap::default(),
        phi_temps: FxHashMap::default(),
        recent: FxHashMap::default(),
        shifted: FxHashMap::default(),
        invariants: Invariants::default(),
        whole_wave: Default::default(),
        optimises,
        masks: vec![Temp::default(); flow.places.len()],
        branches_to_end: Vec::new(),
        here: 0,
        node: Node::new(0),
        asm: asm::Behaviour::UNKNOWN,
        error: None,
    };
    lowerer.run()?;
    lowerer.code.holders = dag.is_recorded().then(|| lowerer.holders());
    let Lowerer { mut code, invariants, .. } = lowerer;
    invariants.insert_into(&mut code);
    if optimises {
        dead_code::remove(config.isa(), &mut code);
    }
    Ok(code)
}

impl Lowerer<'_> {
    fn run(&mut self) -> Result<()> {
        let (flow, machine) = (self.flow, self.machine);
        let mut insts: Vec<&[MachineInst]> = vec![&[]; flow.places.len()];
        for (&label, span) in self.dag.layout.iter().zip(&machine.blocks) {
            if let Some(place) = flow.place(label) {
                insts[place as usize] = &machine.insts[span.range()];
            }
        }
        self.find_escapes(&insts);
        self.find_whole_wave(&insts)?;
        for (here, (place, insts)) in (0..).zip(flow.places.iter().zip(insts)) {
            self.here = here;
            self.forget_copies();
            let block = &mut self.code.blocks[here as usize];
            (block.start, block.loop_depth) = (self.code.instrs.len() as u32, flow.depth(here) as u8);
            let Some(label) = place.label else {
                self.latch();
                continue;
            };
            self.enter(label);
            for inst in insts {
                if self.whole_wave.has(inst) {
                    self.in_whole_wave(inst)
                } else {
                    self.instruction(inst)
                }
                self.error.take().map_or(Ok(()), Err)?;
            }
        }
        self.end_program();
        Ok(())
    }

    #[cold]
    fn holders(&self) -> Holders {
        let mut holders = Holders::default();
        for node in self.dag.nodes.keys() {
            let Operand::Reg(home) = self.machine.operand_for(self.dag, node) else { continue };
            for word in self.values[home.index()].words() {
                if let Word::VReg(vreg) = *word {
                    holders.define(vreg, node, false);
                }
            }
        }
        for (&param, phi_temp) in &self.phi_temps {
            phi_temp.vregs().for_each(|vreg| holders.define(vreg, param, true));
        }
        holders
    }

    fn forget_copies(&mut self) {
        self.recent.clear();
        // Clearing takes as long as the table is large.
        self.recent.shrink_to(64);
        self.shifted.clear();
        self.shifted.shrink_to(64);
    }

    fn find_escapes(&mut self, insts: &[&[MachineInst]]) {
        for (here, insts) in (0..).zip(insts).skip(self.flow.first_escape() as usize) {
            let edges = self.flow.places[here as usize].label.map_or(&[][..], |label| self.dag.edges_from(label));
            let passed = edges
                .iter()
                .flat_map(|edge| self.dag.edge_copies(edge))
                .map(|(_, arg)| self.machine.operand_for(self.dag, arg));
            insts.iter().flat_map(|inst| self.machine.operands(inst)).copied().chain(passed).for_each(|operand| {
                if let Operand::Reg(reg) = operand
                    && self.escapes_to(reg, here)
                {
                    self.escaped.insert(reg, Value::default());
                }
            });
        }
    }

    #[inline]
    fn escapes_to(&self, reg: Reg, user: u32) -> bool {
        self.dag.nodes.get(Node::new(reg.index())).is_some_and(|node| self.flow.escapes(node.block, user))
    }

    fn fail(&mut self, message: String) {
        self.error.get_or_insert_with(|| Error::at(self.dag[self.node].pos, message));
    }

    fn instruction(&mut self, inst: &MachineInst) {
        self.node = inst.node;
        let first_instr = self.code.instrs.len();
        let mut operands = std::mem::take(&mut self.operands);
        operands.clear();
        for &operand in self.machine.operands(inst) {
            match operand {
                // A copy straight from the table is much quicker than one through a temporary.
                Operand::Reg(reg) if self.here < self.flow.first_escape() => operands.push(self.values[reg.index()]),
                _ => operands.push(self.value(operand)),
            }
        }
        let meaning = meaning_of(inst.opcode);
        match meaning {
            Meaning::Real(op, suffixes) => {
                let words = match self.divergent_resource(op, suffixes, operands.len()) {
                    Some(scalars) => self.for_each_resource(&operands, scalars, |this, operands| {
                        this.real(op, suffixes, operands, inst)
                    }),
                    None => self.real(op, suffixes, &operands, inst),
                };
                self.define_all(inst, &words);
            }
            Meaning::Pseudo(pseudo) => self.pseudo(pseudo, &operands, inst),
        }
        self.operands = operands;
        self.release_instrs(first_instr, meaning);
    }

    /// How many words a register of this type has.
    fn width(&self, vt: Vt) -> usize {
        let bits = if vt == Vt::I1 { self.isa.wave_size() } else { vt.bits() };
        usize::from(bits > 0) + usize::from(bits > 32)
    }

    #[inline(always)]
    fn value(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Reg(reg) if self.escaped.is_empty() || !self.escapes_to(reg, self.here) => {
                self.values[reg.index()]
            }
            Operand::Reg(reg) => self.escaped_value(reg),
            Operand::Imm(bits, vt) => {
                let bits = if vt == Vt::I1 { bits.wrapping_neg() } else { bits };
                Value::of(&[bits as u32, (bits >> 32) as u32].map(Word::Constant)[..self.width(vt)])
            }
            Operand::Undef(vt) => Value::of(&[Word::Undefined; 2][..self.width(vt)]),
            Operand::Symbol(node) => Value::of(self.frame_base(node).map(Word::Reserved).as_slice()),
        }
    }

    #[cold]
    fn escaped_value(&mut self, reg: Reg) -> Value {
        if self.machine.types[reg.index()] == Vt::I1 { self.nonzero(self.escaped[&reg]) } else { self.escaped[&reg] }
    }

    /// Shares out words among the results of an instruction.
    fn define_all(&mut self, inst: &MachineInst, mut words: &[Word]) {
        for reg in inst.results() {
            let vt = self.machine.types[reg.index()];
            let (own, rest) = words.split_at(self.width(vt).min(words.len()));
            self.define(reg, Value { is_glue: vt == Vt::Glue, ..Value::of(own) });
            words = rest;
        }
    }

    #[inline(always)]
    fn define(&mut self, reg: Reg, value: Value) {
        self.values[reg.index()] = value;
        if !self.escaped.is_empty() {
            self.keep_if_escaped(reg);
        }
    }

    fn keep_if_escaped(&mut self, reg: Reg) {
        if self.escaped.contains_key(&reg) {
            let value = self.values[reg.index()];
            let kept = if self.machine.types[reg.index()] == Vt::I1 {
                self.flag_as_word(value)
            } else {
                let copy = self.tuple(value.words(), Bank::Vector);
                Value { words: Value::of(&words_of(copy)).words, ..value }
            };
            self.escaped.insert(reg, kept);
        }
    }

    #[inline]
    fn push(&mut self, instr: Instr) {
        self.code.instrs.push_mut(instr).node = self.node.into();
    }

    fn push_inst(&mut self, inst: isa::Inst) {
        self.push(Instr { inst, ..Instr::new(Kind::Machine, inst.op) });
    }
}

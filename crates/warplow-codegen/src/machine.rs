//! Selected instructions, in SSA form. The blocks, their parameters and their edges are still those of the [`Dag`].

use crate::record::Match;
use crate::{Dag, Node, Op, Vt};
use cranelift_entity::{EntityRef, SecondaryMap, entity_impl};
use std::fmt::Write;
use warplow_ir::Span;
use warplow_patterns::Table;

/// A virtual register. Each node has the register of its own number; temporaries follow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(u32);
entity_impl!(Reg, "t");

impl From<Node> for Reg {
    fn from(node: Node) -> Self {
        Self::new(node.index())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// A constant. Whether the instruction can take it as it is, is for the target's later passes to settle.
    Imm(u64, Vt),
    Undef(Vt),
    /// The address or name that a node stands for, with no instruction to compute it.
    Symbol(Node),
}

impl Operand {
    /// A number that is part of an instruction, such as an offset.
    pub fn int(value: i64) -> Self {
        Self::Imm(value as u64, Vt::I64)
    }
}

impl From<Node> for Operand {
    fn from(node: Node) -> Self {
        Self::Reg(node.into())
    }
}

#[derive(Clone, Copy, Debug)]
pub struct MachineInst {
    /// In [`Table::opcodes`].
    pub opcode: u16,
    /// How many registers it defines, from `first_result` on.
    pub results: u16,
    pub first_result: Reg,
    /// In [`MachineFunction::operands`].
    pub operands: Span,
    /// The node that has its flags, memory access and position: the load that its pattern folded, or else the root.
    pub node: Node,
}

impl MachineInst {
    pub fn results(&self) -> impl ExactSizeIterator<Item = Reg> + use<> {
        (self.first_result.index()..self.first_result.index() + self.results as usize).map(Reg::new)
    }
}

#[derive(Clone, Debug, Default)]
pub struct MachineFunction {
    pub insts: Vec<MachineInst>,
    pub operands: Vec<Operand>,
    /// The instructions of each block of [`Dag::layout`], a terminator last.
    pub blocks: Vec<Span>,
    /// By register.
    pub types: Vec<Vt>,
    /// The features that the chosen rules need.
    pub features_used: u64,
    /// By node: the register that holds it, which is its own unless a rule made it an alias.
    pub(crate) homes: Vec<Reg>,
    /// By node: whether it has an effect, or an instruction or edge reads it.
    pub(crate) wanted: Vec<bool>,
    /// By root, if the graph is recorded.
    pub(crate) matches: SecondaryMap<Node, Option<Match>>,
}

impl MachineFunction {
    #[inline]
    pub fn operands(&self, inst: &MachineInst) -> &[Operand] {
        &self.operands[inst.operands.range()]
    }

    /// The operand that stands for a node, such as the argument of an edge.
    #[inline]
    pub fn operand_for(&self, dag: &Dag, node: Node) -> Operand {
        let data = &dag[node];
        match data.op {
            Op::Const => Operand::Imm(data.imm, data.vt),
            Op::Undef => Operand::Undef(data.vt),
            _ => Operand::Reg(self.homes[node.index()]),
        }
    }

    pub fn dump(&self, dag: &Dag, table: &Table) -> String {
        let mut out = String::new();
        for (label, insts) in dag.layout.iter().zip(&self.blocks) {
            _ = writeln!(out, "{label}:");
            for inst in &self.insts[insts.range()] {
                let results: String = inst.results().map(|reg| format!("{reg} ")).collect();
                let operands = self.operands(inst).iter().map(|operand| match operand {
                    Operand::Reg(reg) => reg.to_string(),
                    Operand::Imm(bits, _) => format!("{bits:#x}"),
                    Operand::Undef(_) => "undef".into(),
                    Operand::Symbol(node) => format!("&{node}"),
                });
                let operands = operands.collect::<Vec<_>>().join(", ");
                _ = writeln!(out, "  {results}= {:?}({operands})", table.text(table.opcodes[inst.opcode as usize]));
            }
        }
        out
    }
}

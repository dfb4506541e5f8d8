//! The pattern table, and the predicates and splitters that its rules name.

use crate::nan_bits::Readings;
use cranelift_entity::EntityRef;
use std::cell::OnceCell;
use warplow_codegen::{Contraction, Dag, Node, Op, Operand, Vt};
use warplow_ir::{Flags, GlobalId, Module};

include!(concat!(env!("OUT_DIR"), "/patterns.rs"));

pub struct Hooks<'a> {
    pub dag: &'a Dag,
    pub module: &'a Module,
    pub contraction: Contraction,
    /// Worked out only for a function that changes signs.
    pub readings: OnceCell<Readings>,
}

impl Hooks<'_> {
    fn contract(&self, node: Node) -> bool {
        self.contraction.allows(self.dag[node].flags)
    }

    fn may_lose_nan(&self, node: Node) -> bool {
        self.dag[node].flags.contains(Flags::NNAN)
            || self.readings.get_or_init(|| Readings::new(self.dag)).may_lose_nan(self.dag, node)
    }

    fn loose(&self, node: Node) -> bool {
        self.dag[node].flags & (Flags::LOOSE | Flags::AFN) == Flags::LOOSE
    }

    fn approximate(&self, node: Node) -> bool {
        self.dag[node].flags.contains(Flags::AFN)
    }

    fn is_one(&self, node: Node) -> bool {
        let vt = self.dag[node].vt;
        self.dag.as_constant(node) == Some(u64::from(vt.bias()) << vt.fraction_bits())
    }

    /// Of a shift of a word to the right. Past that, a signed extraction would fill with the sign and not with zeros.
    fn leaves_a_byte(&self, amount: Node) -> bool {
        self.dag.as_constant(amount).is_some_and(|amount| amount <= 24)
    }

    fn byte_access(&self, node: Node) -> bool {
        self.dag.mem(node).bytes == 1
    }

    fn half_access(&self, node: Node) -> bool {
        self.dag.mem(node).bytes == 2
    }

    /// A register or a name, and a 32-bit offset.
    fn address(&self, node: Node, _root: Node) -> Option<[Operand; 2]> {
        let fits = |&(_, offset): &(Node, i64)| offset.unsigned_abs() < 1 << 30;
        let (base, offset) = Some(self.dag.base_and_offset(node)).filter(fits).unwrap_or((node, 0));
        let data = &self.dag[base];
        let is_name = match data.op {
            Op::GlobalAddress => self.module.globals[GlobalId::new(data.imm as usize)].as_variable().is_some(),
            Op::FrameAddress => true,
            op => op == Op::Target && data.target_op == node::PARAMETER,
        };
        Some([if is_name { Operand::Symbol(base) } else { base.into() }, Operand::int(offset)])
    }

    /// The 32-bit value that a 64-bit one is the sign extension of.
    fn signed_word(&self, node: Node, _root: Node) -> Option<[Operand; 1]> {
        self.word(node).filter(|_| self.dag.fits_signed(node, 32))
    }

    fn unsigned_word(&self, node: Node, _root: Node) -> Option<[Operand; 1]> {
        self.word(node).filter(|_| self.dag.fits_unsigned(node, 32))
    }

    fn word(&self, node: Node) -> Option<[Operand; 1]> {
        match self.dag[node].op {
            Op::Const => Some([Operand::Imm(self.dag[node].imm & Vt::I32.mask(), Vt::I32)]),
            Op::ZExt | Op::SExt => {
                Some(self.dag.operands(node)[0]).filter(|&word| self.dag[word].vt == Vt::I32).map(|word| [word.into()])
            }
            _ => None,
        }
    }

    /// The factor that a constant shift stands for.
    fn scale(&self, amount: Node, _root: Node) -> Option<[Operand; 1]> {
        self.dag.as_constant(amount).filter(|&amount| amount < 31).map(|amount| [Operand::int(1 << amount)])
    }

    fn byte_source(&self, node: Node, _root: Node) -> Option<[Operand; 2]> {
        let (word, byte) = self.dag.low_byte_source(node);
        Some([word.into(), Operand::int(byte.into())])
    }
}

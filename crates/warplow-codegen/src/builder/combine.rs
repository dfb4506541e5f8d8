//! The combiner: folds a node to something simpler before it is made.
//!
//! Its rules are those of `warplow-rules` for the stage `dag`. Operands are already as simple as they get and constants
//! are on the right, so one look at them is enough.

use crate::{Builder, Node, Nodes, Op, Vt};
use warplow_ir::Flags;
use warplow_rules::{Host, Known, Types, evaluate_integers, stage};

impl Builder<'_> {
    #[inline]
    pub(super) fn combine(&mut self, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Option<Node> {
        let last = operands[operands.len() - 1];
        let is_fixed = self.dag.is_floating(last) && (self.dag.is_floating(operands[0]) || self.is_undef(last));
        if is_fixed && let Some(folded) = self.fold(op, vt, operands) {
            return Some(folded);
        }
        stage::dag(self, op, vt, operands, flags).or_else(|| match (op, operands) {
            (Op::UDiv | Op::URem | Op::SDiv | Op::SRem, &[x, y]) => self.cheaper_division(op, vt, x, y),
            _ => None,
        })
    }

    fn is_undef(&self, node: Node) -> bool {
        self.dag[node].op == Op::Undef
    }

    /// An undefined operand of arithmetic may be anything, and zero folds best.
    #[inline(never)]
    fn fold(&mut self, op: Op, vt: Vt, operands: &[Node]) -> Option<Node> {
        let (from, (&last, others)) = (self.vt(operands[0]), operands.split_last()?);
        let stays_undefined = self.is_undef(last) && matches!(op, Op::Trunc | Op::High | Op::AnyExt | Op::Pack);
        let is_word = |vt: Vt| vt.is_int() && vt != Vt::I128;
        if stays_undefined || op == Op::Select || !is_word(from) || !is_word(vt) {
            return None;
        }
        if others.iter().all(|&operand| self.dag.is_floating(operand)) {
            let mut bits = [0; 4];
            bits.iter_mut().zip(operands).for_each(|(bits, &operand)| *bits = self.dag[operand].imm);
            if let Some(bits) = evaluate_integers(op, from.bits().into(), vt.bits().into(), &bits) {
                return Some(self.constant(vt, bits));
            }
        }
        (self.is_undef(last) && op != Op::PackBytes).then(|| {
            let mut operands = Nodes::from_slice(others);
            operands.push(self.constant(self.vt(last), 0));
            self.make(op, vt, &operands, Flags::empty())
        })
    }
}

impl Host for Builder<'_> {
    type Value = Node;
    type Type = Vt;

    #[inline(always)]
    fn op(&self, node: Node) -> Op {
        self.dag[node].op
    }

    #[inline(always)]
    fn operand(&self, node: Node, index: usize) -> Node {
        self.dag.operands[self.dag[node].operands.start as usize + index]
    }

    #[inline(always)]
    fn bits(&self, constant: Node) -> u64 {
        self.dag[constant].imm
    }

    #[inline(always)]
    fn flags(&self, node: Node) -> Flags {
        self.dag[node].flags
    }

    #[inline(always)]
    fn is_same(&self, a: Node, b: Node) -> bool {
        a == b
    }

    #[inline(always)]
    fn type_of(&self, node: Node) -> Vt {
        self.vt(node)
    }

    #[inline(always)]
    fn type_for(&self, vt: Vt) -> Vt {
        vt
    }

    #[inline(always)]
    fn kind(&self, vt: Vt) -> Types {
        Types::of(vt)
    }

    #[inline(always)]
    fn width(&self, vt: Vt) -> u64 {
        vt.bits().into()
    }

    fn keeps_subnormals(&self, vt: Vt) -> bool {
        Builder::keeps_subnormals(self, vt)
    }

    #[inline(always)]
    fn known(&self, node: Node) -> Known {
        self.dag[node].known()
    }

    #[inline(always)]
    fn is_defined(&self, _: Node) -> bool {
        true
    }

    #[inline(always)]
    fn constant(&mut self, vt: Vt, bits: u64) -> Node {
        Builder::constant(self, vt, bits)
    }

    fn undef(&mut self, vt: Vt) -> Node {
        Builder::undef(self, vt)
    }

    /// The DAG's integers are never poison, so their operations have no flags.
    #[inline(always)]
    fn make(&mut self, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Node {
        Builder::make(self, op, vt, operands, if op.is_float() { flags } else { Flags::empty() })
    }
}

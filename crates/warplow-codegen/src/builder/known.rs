//! Known bits. Each integer node gets them once, from its operands, when it is made.

use crate::{Builder, Dag, Node, Op, Vt};
use warplow_ir::Align;
use warplow_rules::{Known, Operands};

struct Given<'a>(&'a Dag, &'a [Node]);

impl Operands for Given<'_> {
    #[inline(always)]
    fn known(&self, index: usize) -> Known {
        self.0[self.1[index]].known()
    }

    #[inline(always)]
    fn amount(&self) -> Option<u64> {
        self.0.as_constant(self.1[1])
    }

    /// Nothing is known of a wider one, so it serves as well as its low word.
    #[inline(always)]
    fn source_width(&self) -> u64 {
        self.0[self.1[0]].vt.bits().min(64).into()
    }
}

#[inline(always)]
pub fn known_bits(dag: &Dag, op: Op, vt: Vt, operands: &[Node], imm: u64) -> Known {
    match op {
        _ if !matches!(vt, Vt::I16 | Vt::I32 | Vt::I64) => Known::nothing(),
        Op::Const => Known::constant(imm, vt.bits().into()),
        _ => Known::of(op, vt.bits().into(), &Given(dag, operands)),
    }
}

impl Builder<'_> {
    pub fn assume_aligned(&mut self, address: Node, align: Align) {
        self.assume_zeros(address, align.bytes() - 1);
    }

    /// Notes that an integer is less than `bound`.
    pub fn assume_less(&mut self, node: Node, bound: u64) {
        self.assume_zeros(node, !(bound.next_power_of_two() - 1));
    }

    fn assume_zeros(&mut self, node: Node, zeros: u64) {
        let data = &mut self.dag.nodes[node];
        data.set_known(Known { zeros: data.zeros | zeros, ..data.known() }.within(data.vt.bits().into()));
    }
}

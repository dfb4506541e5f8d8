//! The pattern table, and the predicates and splitters that its rules name.

mod parts;
mod quiet;

pub use parts::SIGN_EXTENDS;
pub use quiet::is_quiet;

use crate::halves::Half;
use crate::space;
use rustc_hash::FxHashMap;
use warplow_amdgpu_isa::Isa;
use warplow_codegen::{Contraction, Dag, Node, Op, Operand, Vt};

include!(concat!(env!("OUT_DIR"), "/patterns.rs"));

/// A source position that stays empty.
pub const OFF: Operand = Operand::Undef(Vt::Void);

/// Where values lie. The stages that know this use the table, so they cannot be named here.
pub trait Whereabouts {
    /// Whether the scalar unit computes `node`.
    fn is_scalar(&self, node: Node) -> bool;

    /// Whether the instruction of `root` can read `node` from scalar registers.
    fn is_scalar_for(&self, node: Node, root: Node) -> bool;

    /// For the address of something on the stack, its offset from its base register.
    fn frame_offset(&self, address: Node) -> Option<i64>;
}

pub struct Hooks<'a> {
    pub isa: Isa,
    pub dag: &'a Dag,
    pub values: &'a dyn Whereabouts,
    pub halves: &'a FxHashMap<Node, Half>,
    pub contraction: Contraction,
}

macro_rules! accesses_of {
    ($($name:ident $bytes:literal),*) => {$(
        fn $name(&self, node: Node) -> bool {
            let count = if self.dag[node].op == Op::Load { self.dag[node].results.into() } else { self.dag[node].operands.len - 1 };
            self.dag.mem(node).bytes * count == $bytes
        }
    )*};
}

impl Hooks<'_> {
    fn scalar(&self, node: Node) -> bool {
        self.values.is_scalar(node)
    }

    fn contract(&self, node: Node) -> bool {
        self.contraction.allows(self.dag[node].flags)
    }

    fn unused(&self, node: Node) -> bool {
        self.dag[node].uses == 0
    }

    fn in_24_bits(&self, node: Node) -> bool {
        self.dag.fits_unsigned(node, 24)
    }

    fn in_24_signed_bits(&self, node: Node) -> bool {
        self.dag.fits_signed(node, 24)
    }

    fn in_16_bits(&self, node: Node) -> bool {
        self.dag.fits_unsigned(node, 16)
    }

    fn in_16_signed_bits(&self, node: Node) -> bool {
        self.dag.fits_signed(node, 16)
    }

    fn is_quiet(&self, node: Node) -> bool {
        is_quiet(self.dag, node, true)
    }

    fn small_shift(&self, node: Node) -> bool {
        self.dag.as_constant(node).is_some_and(|amount| amount <= 4)
    }

    /// Of a shift of a word to the right. Past that, a signed extraction would fill with the sign and not with zeros.
    fn leaves_a_byte(&self, amount: Node) -> bool {
        self.dag.as_constant(amount).is_some_and(|amount| amount <= 24)
    }

    fn in_lds(&self, node: Node) -> bool {
        self.dag.mem(node).space == space::LDS
    }

    fn in_global(&self, node: Node) -> bool {
        matches!(self.dag.mem(node).space, space::GLOBAL | space::CONSTANT)
    }

    fn in_flat(&self, node: Node) -> bool {
        self.dag.mem(node).space == space::FLAT
    }

    fn in_scratch(&self, node: Node) -> bool {
        self.dag.mem(node).space == space::PRIVATE
    }

    accesses_of!(bytes_1 1, bytes_2 2, bytes_4 4, bytes_8 8, bytes_12 12, bytes_16 16);

    fn offset_within(&self, address: Node, range: std::ops::Range<i64>) -> (Node, i64) {
        Some(self.dag.base_and_offset(address)).filter(|(_, offset)| range.contains(offset)).unwrap_or((address, 0))
    }

    fn global_address_mode(&self, node: Node, root: Node) -> Option<[Operand; 3]> {
        let (address, offset) = self.offset_within(node, self.isa.global_offsets());
        self.global_base(address, root).map(|[lane, base]| [lane, base, Operand::int(offset)])
    }

    /// A scalar base and a 32-bit offset for each lane, or else a whole address for each.
    fn global_base(&self, address: Node, root: Node) -> Option<[Operand; 2]> {
        let sums = self.dag.matches(address, Op::Add).into_iter().flat_map(|[x, y]| [(x, y), (y, x)]);
        let mut split = sums.filter_map(|(base, index)| {
            let [lane] = self.dag.matches(index, Op::ZExt)?;
            (self.dag[lane].vt == Vt::I32 && self.values.is_scalar_for(base, root))
                .then_some((lane.into(), base.into()))
        });
        let (lane, base) = match () {
            _ if self.dag[address].vt != Vt::I64 => return None,
            _ if let Some(split) = split.next() => split,
            _ if self.values.is_scalar_for(address, root) => (Operand::Imm(0, Vt::I32), address.into()),
            _ => (address.into(), OFF),
        };
        Some([lane, base])
    }

    /// The hardware drops the two low bits of the base and of the offset, each by itself.
    fn scalar_address_mode(&self, node: Node, _root: Node) -> Option<[Operand; 3]> {
        let (base, offset) =
            Some(self.offset_within(node, 0..1 << 20)).filter(|(_, offset)| offset % 4 == 0).unwrap_or((node, 0));
        Some([base.into(), OFF, Operand::int(offset)])
    }

    /// A base that might be negative cannot be parted from its offset.
    fn scratch_address_mode(&self, node: Node, root: Node) -> Option<[Operand; 3]> {
        let (base, offset) = self.offset_within(node, 0..self.isa.global_offsets().end);
        let in_frame = self.values.frame_offset(base).map(|start| start + offset);
        if let Some(offset) = in_frame.filter(|offset| self.isa.global_offsets().contains(offset)) {
            return Some([OFF, Operand::Symbol(base), Operand::int(offset)]);
        }
        let (base, offset) =
            if in_frame.is_some() || self.dag.is_nonnegative(base) { (base, offset) } else { (node, 0) };
        Some(if self.values.is_scalar_for(base, root) {
            [OFF, base.into(), Operand::int(offset)]
        } else {
            [base.into(), OFF, Operand::int(offset)]
        })
    }

    fn lds_address_mode(&self, node: Node, _root: Node) -> Option<[Operand; 2]> {
        if let Some(address) = self.dag.as_constant(node).filter(|&address| address < 1 << 16) {
            return Some([Operand::Imm(0, Vt::I32), Operand::int(address as i64)]);
        }
        let (base, offset) = self.offset_within(node, 0..1 << 16);
        Some([base.into(), Operand::int(offset)])
    }

    /// The sum is checked against the buffer's size before it wraps, so the base must not be negative, or else
    /// have room for the offset in its low bits.
    fn buffer_offset(&self, node: Node, _root: Node) -> Option<[Operand; 2]> {
        let (base, offset) = Some(self.offset_within(node, self.isa.buffer_offsets()))
            .filter(|&(base, offset)| {
                let data = &self.dag[base];
                data.vt == Vt::I32 && (self.dag.is_nonnegative(base) || offset as u64 & !data.zeros == 0)
            })
            .unwrap_or((node, 0));
        Some([base.into(), Operand::int(offset)])
    }

    /// The width of a mask of low bits.
    fn low_field(&self, node: Node, _root: Node) -> Option<[Operand; 1]> {
        let mask = self.dag.as_constant(node).filter(|&mask| mask < 1 << 31 && (mask + 1).is_power_of_two())?;
        Some([Operand::int(mask.count_ones().into())])
    }

    fn power_of_two(&self, shift: Node, _root: Node) -> Option<[Operand; 1]> {
        self.dag.as_constant(shift).filter(|&shift| shift < 31).map(|shift| [Operand::Imm(1 << shift, Vt::I32)])
    }

    /// Of a minimum and a maximum, one inside the other: their constants are in order, and one needs no register.
    fn is_clamp(&self, outer: Node) -> bool {
        let dag = self.dag;
        let &[inner, last] = dag.operands(outer) else { return false };
        let &[_, first] = dag.operands(inner) else { return false };
        let bounds = [first, last];
        let [Some(first), Some(second)] = bounds.map(|bound| dag.as_constant(bound).map(|bits| bits as u32)) else {
            return false;
        };
        let is_in_order = match dag[outer].op {
            Op::SMin => first as i32 <= second as i32,
            Op::SMax => first as i32 >= second as i32,
            Op::UMin => first <= second && second as i32 >= 0,
            // The median does not tell the zeros apart.
            _ => f32::from_bits(first) < f32::from_bits(second) && f32::from_bits(second) != 0.0,
        };
        is_in_order && bounds.into_iter().any(|bound| self.is_inline(bound))
    }
}

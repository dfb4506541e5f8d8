//! Read-modify-write operations. Those that the target lacks become loops around a compare-and-swap, on the
//! enclosing word if the value is narrower than one.

mod float;
mod stack;

use crate::dag::low_mask;
use crate::{Address, Builder, Extension, Node, Nodes, Op, Part, Scalar, Vt};
use smallvec::smallvec;
use warplow_ir::{Access, Align, Flags, Kind, Ordering, RmwOp, Type};

/// The register-sized memory that holds an atomic value.
struct Cell {
    address: Address,
    vt: Vt,
    /// For a value narrower than the cell: its position, and the cell's bits that are not its own.
    inner: Option<(Node, Node)>,
}

impl Builder<'_> {
    pub fn atomic_rmw(&mut self, op: RmwOp, ty: Type, address: Address, value: &[Node]) -> Nodes {
        self.apart_from_stack(address, |b, address| b.update(op, ty, address, value))
    }

    /// The old value's parts, then whether it was replaced.
    pub fn compare_exchange(&mut self, ty: Type, address: Address, expected: &[Node], new: &[Node]) -> Nodes {
        let mut old = self.apart_from_stack(address, |b, address| b.exchange(ty, address, expected, new));
        let replaced = self.are_equal(ty, &old, expected);
        old.push(replaced);
        old
    }

    pub(crate) fn atomic_load(&mut self, ty: Type, address: Address) -> Nodes {
        self.atomic_move(Op::Load, ty, address, |b, address| b.load(ty, address))
    }

    pub(crate) fn atomic_store(&mut self, ty: Type, value: &[Node], address: Address) {
        self.atomic_move(Op::Store, ty, address, |b, address| {
            b.store(ty, value, address);
            Nodes::new()
        });
    }

    fn are_equal(&mut self, ty: Type, x: &[Node], y: &[Node]) -> Node {
        let bits = self.module.types.bits(ty) as u32;
        let [x, y] = [x, y].map(|parts| Scalar { words: self.bitcast(parts, ty, Type::int(bits)), bits });
        self.int_compare(Op::Eq, &x, &y)
    }

    fn update(&mut self, op: RmwOp, ty: Type, address: Address, value: &[Node]) -> Nodes {
        if address.space == self.target.stack_space() {
            return self.update_private(ty, address, |b, old| b.rmw_result(op, ty, old, value));
        }
        if !self.check_atomic(ty, address) {
            return self.undefined(ty);
        }
        let native = match op {
            RmwOp::FAdd => self.native_float_add(ty, address, value),
            _ => self.native_rmw(op, ty, address, value),
        };
        native.unwrap_or_else(|| {
            let cell = self.cell(ty, address);
            let guess = self.read_cell(&cell);
            let last = self.do_while(&[guess], |b, state| {
                let old = b.value_in_cell(&cell, ty, state[0]);
                let new = b.rmw_result(op, ty, &old, value);
                let desired = b.cell_with(&cell, ty, state[0], &new);
                let (found, swapped) = b.swap_cell(&cell, state[0], desired);
                (smallvec![found], build!(b, Xor swapped 1))
            });
            self.value_in_cell(&cell, ty, last[0])
        })
    }

    fn exchange(&mut self, ty: Type, address: Address, expected: &[Node], new: &[Node]) -> Nodes {
        let is_expected = |b: &mut Self, old: &[Node]| b.are_equal(ty, old, expected);
        if address.space == self.target.stack_space() {
            self.update_private(ty, address, |b, old| {
                let matches = is_expected(b, old);
                new.iter().zip(old).map(|(&new, &old)| build!(b, Select matches new old)).collect()
            })
        } else if self.check_atomic(ty, address) {
            let cell = self.cell(ty, address);
            let attempt = |b: &mut Self, neighbours: Node| {
                let [expected, new] = [expected, new].map(|value| b.cell_with(&cell, ty, neighbours, value));
                b.swap_cell(&cell, expected, new).0
            };
            let found = match cell.inner {
                None => attempt(self, address.pointer),
                // A failure that only the neighbours caused is no failure.
                Some((_, others)) => {
                    let guess = self.read_cell(&cell);
                    self.do_while(&[guess], |b, state| {
                        let found = attempt(b, state[0]);
                        let old = b.value_in_cell(&cell, ty, found);
                        (
                            smallvec![found],
                            build!(b, And (Ne (And (Xor found {state[0]}) others) 0) {is_expected(b, &old)}),
                        )
                    })[0]
                }
            };
            self.value_in_cell(&cell, ty, found)
        } else {
            self.undefined(ty)
        }
    }

    fn check_atomic(&mut self, ty: Type, address: Address) -> bool {
        let (bits, align) = (self.module.types.bits(ty), address.access.align.bytes());
        let possible =
            bits.is_power_of_two() && (8..=self.target.atomic_bits(Op::CmpXchg).min(align * 8)).contains(&bits);
        if !possible {
            self.fail(format!("no instruction updates {bits} bits atomically at an alignment of {align}"));
        }
        possible
    }

    fn update_private(
        &mut self,
        ty: Type,
        address: Address,
        update: impl FnOnce(&mut Self, &[Node]) -> Nodes,
    ) -> Nodes {
        let old = self.load(ty, address);
        let new = update(self, &old);
        self.store(ty, &new, address);
        old
    }

    fn native_rmw(&mut self, op: RmwOp, ty: Type, address: Address, value: &[Node]) -> Option<Nodes> {
        let (&[mut operand], bits) = (value, self.module.types.bits(ty) as u32) else { return None };
        let held = self.vt(operand);
        let vt = match (op, ty.kind(), ty.lanes()) {
            (RmwOp::Xchg, ..) => Vt::word(bits),
            (_, Kind::Half, 2) => Vt::V2F16,
            (_, Kind::BFloat, 2) => Vt::V2BF16,
            _ => held,
        };
        let (mem, pointer) = (address.mem(bits / 8), self.vt(address.pointer));
        let works = |op| self.is_legal(op, vt, pointer) && self.target.has_atomic(op, vt, &mem, address.flags);
        let native = match op {
            RmwOp::Xchg => Op::AtomicXchg,
            RmwOp::Sub if works(Op::AtomicSub) => Op::AtomicSub,
            RmwOp::Add | RmwOp::Sub => Op::AtomicAdd,
            RmwOp::And => Op::AtomicAnd,
            RmwOp::Or => Op::AtomicOr,
            RmwOp::Xor => Op::AtomicXor,
            RmwOp::Max => Op::AtomicSMax,
            RmwOp::Min => Op::AtomicSMin,
            RmwOp::UMax => Op::AtomicUMax,
            RmwOp::UMin => Op::AtomicUMin,
            RmwOp::UIncWrap => Op::AtomicInc,
            RmwOp::UDecWrap => Op::AtomicDec,
            RmwOp::FAdd => Op::AtomicFAdd,
            RmwOp::FMax => Op::AtomicFMax,
            RmwOp::FMin => Op::AtomicFMin,
            _ => return None,
        };
        if vt.bits() != bits || !works(native) {
            return None;
        }
        if op == RmwOp::Sub && native == Op::AtomicAdd {
            operand = build!(self, Sub 0 operand);
        }
        let operand = build!(self, Bitcast: vt operand);
        let old = self.memory_node(native, &[vt], &[address.pointer, operand], mem, address.flags);
        Some(smallvec![build!(self, Bitcast: held old)])
    }

    fn cell(&mut self, ty: Type, address: Address) -> Cell {
        let bits = self.module.types.bits(ty) as u32;
        if bits >= 32 {
            return Cell { address, vt: Vt::int(bits), inner: None };
        }
        let misalignment = if address.access.align.bytes() >= 4 { 0 } else { 3 };
        let shift = build!(self, Shl (And (Trunc: {Vt::I32} {address.pointer}) misalignment) 3);
        let others = build!(self, Xor (Shl {low_mask(bits)} shift) {-1});
        let pointer = build!(self, And {address.pointer} {!misalignment});
        let access = Access { align: Align::covering(4), ..address.access };
        Cell { address: Address { pointer, access, ..address }, vt: Vt::I32, inner: Some((shift, others)) }
    }

    /// A first guess at the cell. It need not be atomic, since the swap checks it.
    fn read_cell(&mut self, cell: &Cell) -> Node {
        let access = Access { ordering: Ordering::NotAtomic, ..cell.address.access };
        let words = self.load(Type::int(cell.vt.bits()), Address { access, flags: Flags::empty(), ..cell.address });
        self.join_words(&words)
    }

    /// One register for an integer of up to 128 bits.
    pub fn join_words(&mut self, words: &[Node]) -> Node {
        if let &[low, high] = words { build!(self, Pack low high) } else { words[0] }
    }

    pub fn split_words(&mut self, node: Node) -> Nodes {
        match self.vt(node) {
            Vt::I128 => smallvec![build!(self, Trunc: {Vt::I64} node), build!(self, High node)],
            _ => smallvec![node],
        }
    }

    fn value_in_cell(&mut self, cell: &Cell, ty: Type, content: Node) -> Nodes {
        let content = cell.inner.map_or(content, |(shift, _)| build!(self, LShr content shift));
        let words = self.split_words(content);
        self.bitcast(&words, Type::int(cell.vt.bits()), ty)
    }

    /// The cell's content with `value` in its place, and the rest as in `neighbours`.
    fn cell_with(&mut self, cell: &Cell, ty: Type, neighbours: Node, value: &[Node]) -> Node {
        let Some((shift, others)) = cell.inner else {
            let words = self.bitcast(value, ty, Type::int(cell.vt.bits()));
            return self.join_words(&words);
        };
        let (parts, bits) = (self.parts(ty), self.module.types.bits(ty) as u32);
        let word = self.read_part(&parts, value, Part { vt: Vt::I32, bits, offset: 0 });
        build!(self, Or (And neighbours others) (Shl {self.extend_word(word, bits, Extension::Zero)} shift))
    }

    /// What the cell held, and whether that was `expected`.
    fn swap_cell(&mut self, cell: &Cell, expected: Node, new: Node) -> (Node, Node) {
        let (address, bits) = (cell.address, cell.vt.bits());
        let found = self.memory_node(
            Op::CmpXchg,
            &[cell.vt],
            &[address.pointer, expected, new],
            address.mem(bits / 8),
            address.flags,
        );
        let [x, y] = [found, expected].map(|content| Scalar { words: self.split_words(content), bits });
        (found, self.int_compare(Op::Eq, &x, &y))
    }

    fn rmw_result(&mut self, op: RmwOp, ty: Type, old: &[Node], value: &[Node]) -> Nodes {
        self.build_lanes(ty, |b, index| {
            let (x, y) = (&b.lane(ty, old, index), &b.lane(ty, value, index));
            let plain = match op {
                RmwOp::Xchg => return y.clone(),
                RmwOp::Nand | RmwOp::UIncWrap | RmwOp::UDecWrap | RmwOp::USubCond | RmwOp::USubSat => {
                    return b.composite_rmw_result(op, x, y);
                }
                RmwOp::Add => Op::Add,
                RmwOp::Sub => Op::Sub,
                RmwOp::And => Op::And,
                RmwOp::Or => Op::Or,
                RmwOp::Xor => Op::Xor,
                RmwOp::Max => Op::SMax,
                RmwOp::Min => Op::SMin,
                RmwOp::UMax => Op::UMax,
                RmwOp::UMin => Op::UMin,
                RmwOp::FAdd => Op::FAdd,
                RmwOp::FSub => Op::FSub,
                RmwOp::FMax => Op::MaxNum,
                RmwOp::FMin => Op::MinNum,
                RmwOp::FMaximum => Op::Maximum,
                RmwOp::FMinimum => Op::Minimum,
            };
            if plain.is_float() {
                let operands = [x, y].map(|operand| b.float_input(operand));
                b.float_operation(plain, &operands, Flags::STRICT)
            } else {
                b.int_binary(plain, x, y)
            }
        })
    }

    fn composite_rmw_result(&mut self, op: RmwOp, x: &Scalar, y: &Scalar) -> Scalar {
        let (zero, b) = (self.int(x.bits, 0), self);
        let (condition, if_true, if_false) = match op {
            RmwOp::Nand => {
                let both = b.int_binary(Op::And, x, y);
                return b.int_with(Op::Xor, &both, -1);
            }
            RmwOp::UIncWrap => (b.int_compare(Op::Uge, x, y), zero, b.int_with(Op::Add, x, 1)),
            // Zero less one is above every limit.
            RmwOp::UDecWrap => {
                let less_one = b.int_with(Op::Add, x, -1);
                (b.int_compare(Op::Uge, &less_one, y), y.clone(), less_one)
            }
            _ => {
                let otherwise = if op == RmwOp::USubCond { x.clone() } else { zero };
                (b.int_compare(Op::Uge, x, y), b.int_binary(Op::Sub, x, y), otherwise)
            }
        };
        b.int_select(condition, &if_true, &if_false)
    }
}

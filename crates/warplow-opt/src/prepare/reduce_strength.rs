//! Computes `(x + c) * stride + base` from an earlier value of the same block that differs only in `c`.
//!
//! Unrolled loops over the rows of a matrix are full of these. Each becomes one addition or multiply-add.
//! Where nothing wraps and the value is the index of an access, the whole address follows from the earlier access's.

use crate::analysis::linear::fills_low_zeros;
use crate::edit::editor::Editor;
use rustc_hash::FxHashMap;
use warplow_ir::{BinaryOp, CastOp, Flags, Inst, Op, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Family {
    x: Value,
    stride: Value,
    base: Option<Value>,
}

#[derive(Default)]
pub(crate) struct ReduceStrength {
    /// The products of this block, each with its `c`.
    products: FxHashMap<Value, (Family, u64)>,
    latest: FxHashMap<Family, (Value, u64)>,
    /// The members that are poison if they wrap.
    exact: FxHashMap<Value, (Family, u64)>,
    /// By the family of the index, the pointer that it is added to, and the size of an element.
    latest_addresses: FxHashMap<(Family, Value, u64), (Value, u64)>,
}

impl ReduceStrength {
    pub fn run(&mut self, f: &mut Editor) {
        let is_product = |inst: &Inst| matches!((inst.op, inst.ty), (Op::Binary(BinaryOp::Mul), Type::I32));
        let matters =
            |inst: &Inst| matches!(inst.op, Op::Binary(BinaryOp::Mul | BinaryOp::Add) | Op::Load(_) | Op::Store(_));
        for block in f.blocks() {
            let mut rest = f.code_of(block);
            if f.next_where(&mut rest, is_product).is_none() {
                continue;
            }
            rest.start -= 1;
            while let Some(value) = f.next_where(&mut rest, matters) {
                if let Some((family, c)) = self.classify(f, value) {
                    if f.target.chains_addresses() && self.is_exact(f, value, family) {
                        self.exact.insert(value, (family, c));
                    }
                    self.reduce(f, value, family, c);
                } else if !self.exact.is_empty() && matches!(f[value].op, Op::Load(_) | Op::Store(_)) {
                    self.reduce_address(f, value);
                }
            }
            if self.latest.capacity().max(self.exact.capacity()).max(self.latest_addresses.capacity()) > 256 {
                *self = Self::default();
            }
            self.products.clear();
            self.latest.clear();
            self.exact.clear();
            self.latest_addresses.clear();
        }
    }

    /// Wider products are left alone: they are often of two narrow numbers, which takes one instruction.
    #[inline]
    fn classify(&mut self, f: &Editor, value: Value) -> Option<(Family, u64)> {
        let (Op::Binary(op @ (BinaryOp::Mul | BinaryOp::Add)), Type::I32) = (f[value].op, f[value].ty) else {
            return None;
        };
        let &[a, b] = f.body.values.operands(value) else { return None };
        if f.is_constant(b) || f.is_constant(a) {
            return None;
        }
        if op == BinaryOp::Add {
            let with_base = |product, base| {
                self.products.get(&product).map(|&(family, c)| (Family { base: Some(base), ..family }, c))
            };
            return with_base(a, b).or_else(|| with_base(b, a));
        }
        let ((x, c), stride) = [(a, b), (b, a)]
            .into_iter()
            .find_map(|(sum, stride)| Some((offset(f, sum)?, stride)))
            .unwrap_or(((a, 0), b));
        let product = (Family { x, stride, base: None }, c);
        self.products.insert(value, product);
        Some(product)
    }

    fn reduce(&mut self, f: &mut Editor, value: Value, family: Family, c: u64) {
        let Some((earlier, earlier_c)) = self.latest.insert(family, (value, c)) else { return };
        let (point, none) = (f.before(value), Flags::empty());
        f.pos = f[value].pos;
        // The earlier value may have promised not to wrap, and this one may be needed where it did.
        for promised in [Some(earlier), self.product_in(f, earlier)].into_iter().flatten() {
            f.body.values[promised].flags = none;
        }
        let distance = f.bits(Type::I32, c.wrapping_sub(earlier_c));
        let step = f.insert(point, Op::Binary(BinaryOp::Mul), Type::I32, &[family.stride, distance], none);
        let sum = f.insert(point, Op::Binary(BinaryOp::Add), Type::I32, &[earlier, step], none);
        f.replace(value, sum);
    }

    fn is_exact(&self, f: &Editor, member: Value, family: Family) -> bool {
        let is_signed = |value: Value| f[value].flags.contains(Flags::NSW);
        let &[a, b] = f.body.values.operands(member) else { return false };
        let inner = if b == family.base.unwrap_or(family.stride) { a } else { b };
        is_signed(member)
            && match family.base {
                Some(_) => self.exact.contains_key(&inner),
                None => inner == family.x || is_signed(inner) || f[inner].op == Op::Binary(BinaryOp::Or),
            }
    }

    /// An address that has been accessed is not poison, so its index has not wrapped.
    fn reduce_address(&mut self, f: &mut Editor, access: Value) -> Option<()> {
        let (address, offset) = f.without_offset(f.operand(access, 0));
        let (Op::PtrAdd { scale }, &[pointer, mut index]) = (f[address].op, f.body.values.operands(address)) else {
            return None;
        };
        if f[index].op == Op::Cast(CastOp::SExt) {
            index = f.body.values.operands(index)[0];
        }
        let &(family, c) = self.exact.get(&index).filter(|_| f.types.index_type(f[address].ty) == Type::I64)?;
        let (reduced, earlier_c) = self.latest_addresses.entry((family, pointer, scale)).or_insert((address, c));
        let (point, steps) = (f.before(access), i64::from(c as i32) - i64::from(*earlier_c as i32));
        f.pos = f[access].pos;
        if steps != 0 {
            let op = Op::PtrAdd { scale: scale.wrapping_mul(steps as u64) };
            (*reduced, *earlier_c) =
                (f.insert(point, op, f[address].ty, &[*reduced, family.stride], Flags::empty()), c);
        }
        if *reduced != address {
            let address = f.offset_address(point, *reduced, offset);
            f.set_operand(access, 0, address);
        }
        Some(())
    }

    fn product_in(&self, f: &Editor, sum: Value) -> Option<Value> {
        f.body.values.operands(sum).iter().copied().find(|operand| self.products.contains_key(operand))
    }
}

/// `x` and `c`, if this is `x + c`.
fn offset(f: &Editor, sum: Value) -> Option<(Value, u64)> {
    let is_sum = match f[sum].op {
        // The flag alone will not do: where it fails the `or` is poison, which must not reach its relatives.
        Op::Binary(BinaryOp::Or) => fills_low_zeros(f, f.operand(sum, 0), f.operand(sum, 1)),
        op => op == Op::Binary(BinaryOp::Add),
    };
    is_sum.then(|| Some((f.operand(sum, 0), f.body.values.as_bits(f.operand(sum, 1))?))).flatten()
}

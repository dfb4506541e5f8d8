//! The bit, overflow and saturating operations, on integers of any width.

use crate::{Builder, Extension, Node, Nodes, Op, Scalar, Vt};

/// An operation that can overflow.
#[derive(Clone, Copy, Debug)]
pub struct Checked {
    /// `Add`, `Sub`, `Mul` or `Shl`.
    pub op: Op,
    pub signed: bool,
}

impl Builder<'_> {
    pub(crate) fn int_abs(&mut self, x: &Scalar) -> Scalar {
        let x = self.extend(x, Extension::Sign);
        if !x.is_wide() {
            return Scalar::new(build!(self, Abs {x.low()}), x.bits);
        }
        let negative = self.is_negative(&x);
        self.int_negate_if(negative, &x)
    }

    /// `CtPop`, `Ctlz` or `Cttz`, as a 32-bit word.
    pub(crate) fn count_bits(&mut self, op: Op, x: &Scalar) -> Node {
        let b = self;
        let mut words = b.extend(x, if op == Op::Cttz { Extension::Any } else { Extension::Zero }).words;
        let top = words.len() - 1;
        let spare = b.vt(words[top]).bits() - x.top_bits();
        if op == Op::Cttz {
            // A one past the end stops the count at the width.
            words[top] = build!(b, Or {words[top]} {if spare == 0 { 0 } else { 1u64 << x.top_bits() }});
            words.reverse();
        }
        let mut count = build!(b, {op} {words[0]});
        for &word in &words[1..] {
            count = match op {
                Op::CtPop => build!(b, Add count (CtPop word)),
                _ => build!(b, Select (Eq word 0) (Add count 64) ({op} word)),
            };
        }
        if op == Op::Ctlz { build!(b, Sub count spare) } else { count }
    }

    /// `BSwap` or `BitReverse`.
    pub(crate) fn int_reverse(&mut self, op: Op, x: &Scalar) -> Scalar {
        let words: Nodes =
            self.extend(x, Extension::Any).words.iter().rev().map(|&word| build!(self, {op} word)).collect();
        let whole = Scalar { bits: self.vt(words[0]).bits() * words.len() as u32, words };
        Scalar { bits: x.bits, ..self.int_with(Op::LShr, &whole, (whole.bits - x.bits).into()) }
    }

    /// `FShl` or `FShr`.
    pub(crate) fn int_funnel(&mut self, op: Op, high: &Scalar, low: &Scalar, amount: &Scalar) -> Scalar {
        let bits = high.bits;
        if bits == 32 || bits == 64 {
            let amount = self.resize_node(amount.low(), Vt::I32, Extension::Any);
            return Scalar::new(build!(self, {op} {high.low()} {low.low()} amount), bits);
        }
        if bits == 1 {
            return if op == Op::FShl { high } else { low }.clone();
        }
        let amount = match bits.is_power_of_two() {
            true => self.int_with(Op::And, amount, i64::from(bits) - 1),
            false => self.int_with(Op::URem, amount, bits.into()),
        };
        let last_bit = self.int(bits, i64::from(bits) - 1);
        let rest = self.int_binary(Op::Sub, &last_bit, &amount);
        let ((main, toward), (other, away)) = match op {
            Op::FShl => ((high, Op::Shl), (low, Op::LShr)),
            _ => ((low, Op::LShr), (high, Op::Shl)),
        };
        let (main, other) = (self.int_binary(toward, main, &amount), self.int_with(away, other, 1));
        let other = self.int_binary(away, &other, &rest);
        self.int_binary(Op::Or, &main, &other)
    }

    /// The wrapped result, and whether it overflowed.
    pub(crate) fn int_checked(&mut self, Checked { op, signed }: Checked, x: &Scalar, y: &Scalar) -> (Scalar, Node) {
        let (b, extension) = (self, Extension::of(signed));
        if op == Op::Mul && x.bits != 32 && x.bits != 64 {
            let (wide_x, wide_y) = (b.resize(x, 2 * x.bits, extension), b.resize(y, 2 * x.bits, extension));
            let exact = b.int_binary(op, &wide_x, &wide_y);
            let result = b.resize(&exact, x.bits, extension);
            let restored = b.resize(&result, exact.bits, extension);
            return (result, b.int_compare(Op::Ne, &exact, &restored));
        }
        let result = b.int_binary(op, x, y);
        let overflow = match (op, signed) {
            (Op::Mul, false) => build!(b, Ne (UMulHi {x.low()} {y.low()}) 0),
            (Op::Mul, true) => build!(b, Ne (SMulHi {x.low()} {y.low()}) (AShr {result.low()} {x.bits - 1})),
            (Op::Shl, _) => {
                let restored = b.int_binary(if signed { Op::AShr } else { Op::LShr }, &result, y);
                b.int_compare(Op::Ne, &restored, x)
            }
            (Op::Add, false) => b.int_compare(Op::Ult, &result, x),
            (_, false) => b.int_compare(Op::Ult, x, y),
            // The result moved the other way from the one that the sign of `y` says.
            (_, true) => {
                let moved = b.int_compare(if op == Op::Add { Op::Slt } else { Op::Sgt }, &result, x);
                build!(b, Xor moved {b.is_negative(y)})
            }
        };
        (result, overflow)
    }

    pub(crate) fn int_saturating(&mut self, checked: Checked, x: &Scalar, y: &Scalar) -> Scalar {
        if checked.op == Op::Sub && !checked.signed {
            let larger = self.int_binary(Op::UMax, x, y);
            return self.int_binary(Op::Sub, &larger, y);
        }
        let (result, overflow) = self.int_checked(checked, x, y);
        let limit = if checked.signed {
            let (negative, least, greatest) =
                (self.is_negative(x), self.int_min(x.bits, false), self.int_min(x.bits, true));
            self.int_select(negative, &least, &greatest)
        } else {
            self.int(x.bits, -1)
        };
        self.int_select(overflow, &limit, &result)
    }

    /// `Mul` or `SDiv`, on fixed-point numbers with `scale` bits of fraction. Rounding is down, or toward zero.
    pub(crate) fn fixed_point(
        &mut self,
        op: Op,
        [x, y]: &[Scalar; 2],
        scale: i64,
        signed: bool,
        saturates: bool,
    ) -> Scalar {
        let (b, bits, extension) = (self, x.bits, Extension::of(signed));
        let [x, y] = [x, y].map(|value| b.resize(value, 2 * bits, extension));
        let exact = if op == Op::Mul {
            let product = b.int_binary(op, &x, &y);
            b.int_with(if signed { Op::AShr } else { Op::LShr }, &product, scale)
        } else {
            let scaled = b.int_with(Op::Shl, &x, scale);
            b.int_binary(if signed { Op::SDiv } else { Op::UDiv }, &scaled, &y)
        };
        let limits = match (saturates, signed) {
            (false, _) => vec![],
            (true, false) => vec![(Op::UMin, b.int(bits, -1))],
            (true, true) => vec![(Op::SMin, b.int_min(bits, true)), (Op::SMax, b.int_min(bits, false))],
        };
        let clamped = limits.iter().fold(exact, |value, (op, limit)| {
            let limit = b.resize(limit, 2 * bits, extension);
            b.int_binary(*op, &value, &limit)
        });
        b.resize(&clamped, bits, Extension::Any)
    }

    /// A product in which no bit carries into the next.
    pub(crate) fn carryless_product(&mut self, x: &Scalar, y: &Scalar) -> Scalar {
        let (count, bits) = (x.words.len(), x.bits);
        let first = [self.int(bits, 0), self.extend(x, Extension::Any), self.extend(y, Extension::Zero)];
        let last = self.do_while(&first.into_iter().flat_map(|x| x.words).collect::<Nodes>(), |b, state| {
            let [sum, x, y] = [0, 1, 2].map(|index| Scalar { words: state[index * count..][..count].into(), bits });
            let (is_odd, flipped) = (build!(b, Ne (And {y.low()} 1) 0), b.int_binary(Op::Xor, &sum, &x));
            let next = [b.int_select(is_odd, &flipped, &sum), b.int_with(Op::Shl, &x, 1), b.int_with(Op::LShr, &y, 1)];
            let again = b.int_compare_with(Op::Ne, &next[2], 0);
            (next.into_iter().flat_map(|x| x.words).collect(), again)
        });
        Scalar { words: last[..count].into(), bits }
    }

    /// -1, 0 or 1.
    pub(crate) fn int_order(&mut self, signed: bool, x: &Scalar, y: &Scalar, bits: u32) -> Scalar {
        let less = self.int_compare(if signed { Op::Slt } else { Op::Ult }, x, y);
        let differs = self.int_compare(Op::Ne, x, y);
        let order = build!(self, Select less {-1} (ZExt: {Vt::I32} differs));
        self.resize(&Scalar::new(order, 32), bits, Extension::Sign)
    }
}

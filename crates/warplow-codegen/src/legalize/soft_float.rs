//! Floating-point arithmetic in integers. A float is unpacked, computed on with a sticky bit, and rounded once.

use crate::{Builder, Extension, Node, Nodes, Op, Scalar, Vt};

/// The exponent of zero: below any other, and far from overflow.
const ZERO_EXPONENT: i32 = -(1 << 20);

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub bits: u32,
    pub fraction_bits: u32,
}

impl Format {
    pub const QUAD: Self = Self { bits: 128, fraction_bits: 112 };

    pub fn of(vt: Vt) -> Self {
        Self { bits: vt.bits(), fraction_bits: vt.fraction_bits() }
    }

    fn bias(self) -> i32 {
        (1 << (self.bits - self.fraction_bits - 2)) - 1
    }

    /// The width of the integers that it is worked on in.
    fn width(self) -> u32 {
        self.bits.next_multiple_of(64)
    }

    /// The bits of a float with this exponent field and no fraction.
    pub fn with_exponent(self, b: &mut Builder, field: Node) -> Scalar {
        let field = b.resize(&Scalar::new(field, 32), self.width(), Extension::Zero);
        b.int_with(Op::Shl, &field, self.fraction_bits.into())
    }

    pub fn infinity(self, b: &mut Builder) -> Scalar {
        let field = b.constant(Vt::I32, 2 * self.bias() as u64 + 1);
        self.with_exponent(b, field)
    }

    /// The least quiet NaN.
    pub fn nan(self, b: &mut Builder) -> Scalar {
        let ones = b.int(self.width(), 4 * i64::from(self.bias()) + 3);
        b.int_with(Op::Shl, &ones, i64::from(self.fraction_bits) - 1)
    }
}

/// When a positive and a negative magnitude are rounded up. Each is a truth table, indexed by three bits: the last
/// that is kept, the first that is not, and whether there are more.
#[derive(Clone, Copy)]
pub(super) struct Rounding([u32; 2]);

impl Rounding {
    pub const TIES_TO_EVEN: Self = Self([0b1100_1000; 2]);
    pub const TIES_AWAY: Self = Self([0b1100_1100; 2]);
    pub const TOWARD_ZERO: Self = Self([0; 2]);
    pub const UP: Self = Self([0b1110_1110, 0]);
    pub const DOWN: Self = Self([0, 0b1110_1110]);
}

#[derive(Clone)]
pub(super) struct Number {
    pub is_negative: Node,
    /// Of the significand's highest bit.
    pub exponent: Node,
    /// Whole words, of which the highest bit is set unless all are zero. The lowest bit is sticky.
    significand: Scalar,
    pub is_infinite: Node,
    pub is_nan: Node,
}

fn with_low_bit(b: &mut Builder, mut x: Scalar, flag: Node) -> Scalar {
    x.words[0] = build!(b, Or {x.low()} (ZExt: {Vt::I64} flag));
    x
}

fn shift_right_sticky(b: &mut Builder, x: &Scalar, amount: Node) -> Scalar {
    let amount = Scalar::new(build!(b, UMin amount {x.bits - 1}), 32);
    let shifted = b.int_binary(Op::LShr, x, &amount);
    let restored = b.int_binary(Op::Shl, &shifted, &amount);
    let is_inexact = b.int_compare(Op::Ne, &restored, x);
    with_low_bit(b, shifted, is_inexact)
}

/// One step of long division: takes `divisor` from `rest` if it fits, and shifts that fact into `quotient`.
fn subtract_step(b: &mut Builder, rest: &Scalar, divisor: &Scalar, quotient: &Scalar) -> [Scalar; 2] {
    let (fits, less) = (b.int_compare(Op::Uge, rest, divisor), b.int_binary(Op::Sub, rest, divisor));
    let quotient = b.int_with(Op::Shl, quotient, 1);
    [b.int_select(fits, &less, rest), with_low_bit(b, quotient, fits)]
}

/// Runs `step` at least once and `count` times, on integers of one width.
fn repeat<const N: usize>(
    b: &mut Builder,
    count: Node,
    first: [Scalar; N],
    step: impl FnOnce(&mut Builder, [Scalar; N]) -> [Scalar; N],
) -> [Scalar; N] {
    let (length, bits) = (first[0].words.len(), first[0].bits);
    let split =
        |words: &[Node]| std::array::from_fn(|at| Scalar { words: words[at * length..][..length].into(), bits });
    let join = |state: [Scalar; N], count| state.into_iter().flat_map(|x| x.words).chain([count]).collect::<Nodes>();
    split(&b.do_while(&join(first, count), |b, state| {
        let remaining = build!(b, Sub {state[N * length]} 1);
        (join(step(b, split(state)), remaining), build!(b, Ne remaining 0))
    }))
}

impl Number {
    /// `significand` may have leading zeros.
    fn finite(b: &mut Builder, is_negative: Node, exponent: Node, significand: &Scalar) -> Self {
        let (zeros, no) = (b.count_bits(Op::Ctlz, significand), b.constant(Vt::I1, 0));
        let exponent = build!(b, Select (Eq zeros {significand.bits}) ZERO_EXPONENT (Sub exponent zeros));
        let amount = Scalar::new(build!(b, UMin zeros {significand.bits - 1}), 32);
        let significand = b.int_binary(Op::Shl, significand, &amount);
        Self { is_negative, exponent, significand, is_infinite: no, is_nan: no }
    }

    pub fn unpack(b: &mut Builder, format: Format, image: &Scalar) -> Self {
        let (is_negative, width) = (b.is_negative(image), format.width());
        let image = b.resize(image, width, Extension::Zero);
        let field = b.int_with(Op::LShr, &image, format.fraction_bits.into());
        let field = build!(b, And (Trunc: {Vt::I32} {field.low()}) {2 * format.bias() + 1});
        let mut significand = b.int_with(Op::Shl, &image, (width - 1 - format.fraction_bits).into());
        let top = significand.words.len() - 1;
        significand.words[top] = build!(b, And {significand.top()} {i64::MAX});
        let has_fraction = b.int_compare_with(Op::Ne, &significand, 0);
        significand.words[top] = build!(b, Or {significand.top()} (Select: {Vt::I64} (Eq field 0) 0 {i64::MIN}));
        let (exponent, is_special) =
            (build!(b, Sub (UMax field 1) {format.bias()}), build!(b, Eq field {2 * format.bias() + 1}));
        Self {
            is_infinite: build!(b, And is_special (Xor has_fraction 1)),
            is_nan: build!(b, And is_special has_fraction),
            ..Self::finite(b, is_negative, exponent, &significand)
        }
    }

    pub fn from_int(b: &mut Builder, x: &Scalar, signed: bool) -> Self {
        let (is_negative, magnitude) =
            if signed { (b.is_negative(x), b.int_abs(x)) } else { (b.constant(Vt::I1, 0), x.clone()) };
        let magnitude = b.resize(&magnitude, x.bits.next_multiple_of(64), Extension::Zero);
        let exponent = b.constant(Vt::I32, (magnitude.bits - 1).into());
        Self::finite(b, is_negative, exponent, &magnitude)
    }

    pub fn is_zero(&self, b: &mut Builder) -> Node {
        build!(b, Sge {self.significand.top()} 0)
    }

    /// With a significand of this many bits.
    fn at_width(&self, b: &mut Builder, bits: u32) -> Self {
        let (mut words, count) = (self.significand.words.clone(), bits as usize / 64);
        let dropped: Nodes = words.drain(..words.len().saturating_sub(count)).collect();
        words.insert_many(0, vec![b.constant(Vt::I64, 0); count - words.len()]);
        let mut significand = Scalar { words, bits };
        if !dropped.is_empty() {
            let is_inexact = build!(b, Ne {b.or_all(&dropped)} 0);
            significand = with_low_bit(b, significand, is_inexact);
        }
        Self { significand, ..*self }
    }

    /// The significand without its lowest `dropped` bits, which must be at least two.
    fn rounded_significand(&self, b: &mut Builder, dropped: Node, Rounding(tables): Rounding) -> Scalar {
        let amount = build!(b, Sub dropped 2);
        let shifted = shift_right_sticky(b, &self.significand, amount);
        let (table, index) =
            (build!(b, Select {self.is_negative} {tables[1]} {tables[0]}), build!(b, Trunc: {Vt::I32} {shifted.low()}));
        let step = Scalar::new(build!(b, And (LShr table (And index 7)) 1), 32);
        let (kept, step) = (b.int_with(Op::LShr, &shifted, 2), b.resize(&step, shifted.bits, Extension::Zero));
        b.int_binary(Op::Add, &kept, &step)
    }

    /// The bits of the nearest float.
    pub fn pack(&self, b: &mut Builder, format: Format) -> Scalar {
        let (width, above_least) = (format.width(), build!(b, Add {self.exponent} {format.bias() - 1}));
        let dropped = build!(b, Sub {width - 1 - format.fraction_bits} (SMin above_least 0));
        let significand = self.at_width(b, width).rounded_significand(b, dropped, Rounding::TIES_TO_EVEN);
        // The implied bit adds one to the field, and a carry out of the significand another.
        let field = build!(b, SMin (SMax above_least 0) {2 * format.bias()});
        let (scale, infinity, nan) = (format.with_exponent(b, field), format.infinity(b), format.nan(b));
        let mut image = b.int_binary(Op::Add, &scale, &significand);
        let overflows = build!(b, Or {self.is_infinite} {b.int_compare(Op::Ugt, &image, &infinity)});
        image = b.int_select(overflows, &infinity, &image);
        let top = image.words.len() - 1;
        image.words[top] =
            build!(b, Or {image.top()} (Select: {Vt::I64} {self.is_negative} {1u64 << ((format.bits - 1) % 64)} 0));
        image = b.int_select(self.is_nan, &nan, &image);
        b.resize(&image, format.bits, Extension::Any)
    }

    /// Rounded toward zero. Out of range, the value is unspecified.
    pub fn to_int(&self, b: &mut Builder, bits: u32) -> Scalar {
        let significand = self.at_width(b, bits.next_multiple_of(64).max(self.significand.bits)).significand;
        let amount = Scalar::new(build!(b, Sub {significand.bits - 1} {self.exponent}), 32);
        let (whole, zero) = (b.int_binary(Op::LShr, &significand, &amount), b.int(bits, 0));
        let (whole, is_fraction) = (b.resize(&whole, bits, Extension::Any), build!(b, Slt {self.exponent} 0));
        let magnitude = b.int_select(is_fraction, &zero, &whole);
        b.int_negate_if(self.is_negative, &magnitude)
    }

    fn select(b: &mut Builder, condition: Node, x: &Self, y: &Self) -> Self {
        Self {
            is_negative: build!(b, Select condition {x.is_negative} {y.is_negative}),
            exponent: build!(b, Select condition {x.exponent} {y.exponent}),
            significand: b.int_select(condition, &x.significand, &y.significand),
            is_infinite: build!(b, Select condition {x.is_infinite} {y.is_infinite}),
            is_nan: build!(b, Select condition {x.is_nan} {y.is_nan}),
        }
    }

    pub fn to_whole(&self, b: &mut Builder, rounding: Rounding) -> Self {
        let last = b.constant(Vt::I32, (self.significand.bits - 1).into());
        let dropped = build!(b, Sub last {self.exponent});
        let whole = self.rounded_significand(b, dropped, rounding);
        let (whole, is_whole) = (Self::finite(b, self.is_negative, last, &whole), build!(b, Slt dropped 2));
        Self::select(b, is_whole, self, &whole)
    }

    pub fn plus(&self, b: &mut Builder, other: &Self) -> Self {
        let (x, y) = (self, &other.at_width(b, self.significand.bits));
        let by_digits = b.int_compare(Op::Ult, &x.significand, &y.significand);
        let is_less = build!(b, Select (Eq {x.exponent} {y.exponent}) by_digits (Slt {x.exponent} {y.exponent}));
        let is_less = build!(b, Or {y.is_infinite} (And is_less (Xor {x.is_infinite} 1)));
        let (large, small) = (Self::select(b, is_less, y, x), Self::select(b, is_less, x, y));
        // One bit is left free for the carry.
        let (exponent, subtracts) = (build!(b, Add {large.exponent} 1), build!(b, Xor {x.is_negative} {y.is_negative}));
        let gap = build!(b, Sub exponent {small.exponent});
        let (first, second) =
            (b.int_with(Op::LShr, &large.significand, 1), shift_right_sticky(b, &small.significand, gap));
        let second = b.int_negate_if(subtracts, &second);
        let total = b.int_binary(Op::Add, &first, &second);
        let cancels =
            build!(b, And (And subtracts (Xor {large.is_infinite} 1)) {b.int_compare_with(Op::Eq, &total, 0)});
        let is_negative = build!(b, And {large.is_negative} (Xor cancels 1));
        Self {
            is_infinite: large.is_infinite,
            is_nan: build!(b, Or (Or {x.is_nan} {y.is_nan}) (And subtracts {small.is_infinite})),
            ..Self::finite(b, is_negative, exponent, &total)
        }
    }

    /// For a significand whose highest or second highest bit is set.
    fn normalized_by_one(self, b: &mut Builder) -> Self {
        let (is_normal, doubled) = (b.is_negative(&self.significand), b.int_with(Op::Shl, &self.significand, 1));
        Self {
            exponent: build!(b, Select is_normal {self.exponent} (Sub {self.exponent} 1)),
            significand: b.int_select(is_normal, &self.significand, &doubled),
            ..self
        }
    }

    /// Exact, with a significand twice as wide.
    pub fn times(&self, b: &mut Builder, other: &Self) -> Self {
        let (x, y) = (self, other);
        let [left, right] = [x, y].map(|factor| b.resize(&factor.significand, 2 * x.significand.bits, Extension::Zero));
        let is_infinite = build!(b, Or {x.is_infinite} {y.is_infinite});
        let product = Self {
            is_negative: build!(b, Xor {x.is_negative} {y.is_negative}),
            exponent: build!(b, Add (Add {x.exponent} {y.exponent}) 1),
            significand: b.int_binary(Op::Mul, &left, &right),
            is_infinite,
            is_nan: build!(b, Or (Or {x.is_nan} {y.is_nan}) (And is_infinite (Or {x.is_zero(b)} {y.is_zero(b)}))),
        };
        product.normalized_by_one(b)
    }

    /// The first `count` bits of the quotient of the significands, and the rest, at the scale of the divisor's.
    fn divide_significands(&self, b: &mut Builder, other: &Self, count: Node) -> [Scalar; 2] {
        let [dividend, divisor] = [self, other].map(|x| b.int_with(Op::LShr, &x.significand, 1));
        let zero = b.int(divisor.bits, 0);
        repeat(b, count, [zero, dividend], |b, [quotient, rest]| {
            let [rest, quotient] = subtract_step(b, &rest, &divisor, &quotient);
            [quotient, b.int_with(Op::Shl, &rest, 1)]
        })
    }

    pub fn over(&self, b: &mut Builder, other: &Self) -> Self {
        let (x, y, count) = (self, other, b.constant(Vt::I32, self.significand.bits.into()));
        let [quotient, rest] = x.divide_significands(b, y, count);
        let is_inexact = b.int_compare_with(Op::Ne, &rest, 0);
        let has_no_limit = build!(b, Or (And {x.is_infinite} {y.is_infinite}) (And {x.is_zero(b)} {y.is_zero(b)}));
        let quotient = Self {
            is_negative: build!(b, Xor {x.is_negative} {y.is_negative}),
            exponent: build!(b, Select {y.is_infinite} ZERO_EXPONENT (Sub {x.exponent} {y.exponent})),
            significand: with_low_bit(b, quotient, is_inexact),
            is_infinite: build!(b, Or {x.is_infinite} {y.is_zero(b)}),
            is_nan: build!(b, Or (Or {x.is_nan} {y.is_nan}) has_no_limit),
        };
        quotient.normalized_by_one(b)
    }

    /// C's `fmod`.
    pub fn remainder(&self, b: &mut Builder, other: &Self) -> Self {
        let (x, y) = (self, other);
        let is_nan = build!(b, Or (Or {x.is_nan} {y.is_nan}) (Or {x.is_infinite} {y.is_zero(b)}));
        let is_kept = build!(b, Or is_nan (Slt {x.exponent} {y.exponent}));
        let count = build!(b, Add (Select is_kept 0 (Sub {x.exponent} {y.exponent})) 1);
        let [_, rest] = x.divide_significands(b, y, count);
        let rest = Self::finite(b, x.is_negative, y.exponent, &rest);
        Self { is_nan, ..Self::select(b, is_kept, x, &rest) }
    }

    /// A bit at a time, each from two more bits of the operand.
    pub fn square_root(&self, b: &mut Builder) -> Self {
        const SPARE_BITS: u32 = 8;
        let (bits, is_odd) = (self.significand.bits, build!(b, Ne (And {self.exponent} 1) 0));
        let (halved, zero) = (b.int_with(Op::LShr, &self.significand, 1), b.int(bits, 0));
        let (digits, count) =
            (b.int_select(is_odd, &self.significand, &halved), b.constant(Vt::I32, (bits - SPARE_BITS).into()));
        let [_, rest, root] = repeat(b, count, [digits, zero.clone(), zero], |b, [digits, rest, root]| {
            let (mut rest, mut trial) = (b.int_with(Op::Shl, &rest, 2), b.int_with(Op::Shl, &root, 2));
            rest.words[0] = build!(b, Or {rest.low()} (LShr {digits.top()} 62));
            trial.words[0] = build!(b, Or {trial.low()} 1);
            let [rest, root] = subtract_step(b, &rest, &trial, &root);
            [b.int_with(Op::Shl, &digits, 2), rest, root]
        });
        let (root, is_inexact) = (b.int_with(Op::Shl, &root, SPARE_BITS.into()), b.int_compare_with(Op::Ne, &rest, 0));
        Self {
            exponent: build!(b, AShr {self.exponent} 1),
            significand: with_low_bit(b, root, is_inexact),
            is_nan: build!(b, Or {self.is_nan} (And {self.is_negative} (Xor {self.is_zero(b)} 1))),
            ..*self
        }
    }
}

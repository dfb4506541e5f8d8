//! Powers and logarithms of floats in other bases, from those in base two.
//!
//! Unless `afn` allows less, the change of base is done in twice the precision, so that the result is about as
//! accurate as the instruction is.

use crate::{Builder, Node, Op, Scalar, Vt};
use warplow_ir::Flags;

/// A constant as the sum of two floats.
fn split(constant: f64) -> (f64, f64) {
    let high = f64::from(constant as f32);
    (high, f64::from((constant - high) as f32))
}

impl Builder<'_> {
    /// `2^(x * factor)`.
    pub(crate) fn exponential(&mut self, x: Node, factor: f64, flags: Flags) -> Node {
        let (b, (high, low)) = (self, split(factor));
        if flags.contains(Flags::AFN) {
            let scaled = build!(b, FMul x high);
            return b.make(Op::Exp2, Vt::F32, &[scaled], flags);
        }
        // Past these bounds the result is zero or infinite. A NaN passes through.
        let x = build!(b, Select (FOlt x {-128.0}) {-128.0} (Select (FOgt x 128.0) 128.0 x));
        let product = build!(b, FMul x high);
        let error = build!(b, Fma x low (Fma x high (FNeg product)));
        let whole = build!(b, RoundEven product);
        let fraction = build!(b, FAdd (FSub product whole) error);
        let power = b.make(Op::Exp2, Vt::F32, &[fraction], Flags::AFN);
        let exponent = Scalar::new(build!(b, FpToSi: {Vt::I32} whole), 32);
        b.ldexp(power, &exponent)
    }

    /// `log2(x) * factor`.
    pub(crate) fn logarithm(&mut self, x: Node, factor: f64, flags: Flags) -> Node {
        let (b, (high, low)) = (self, split(factor));
        let binary = b.make(Op::Log2, Vt::F32, &[x], flags);
        if flags.contains(Flags::AFN) {
            return build!(b, FMul binary high);
        }
        build!(b, Select (FOlt (FAbs binary) {f64::INFINITY}) (Fma binary high (FMul binary low)) binary)
    }
}

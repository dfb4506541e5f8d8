//! Conversions among floats, and between floats and integers of any width. Each rounds once.

use crate::dag::low_mask;
use crate::parts::scalar_vt;
use crate::{Builder, Extension, Node, Op, Scalar, Vt};
use warplow_ir::Type;

impl Builder<'_> {
    pub(super) fn expand_conversion(&mut self, op: Op, vt: Vt, x: Node) -> Option<Node> {
        let (from, b) = (self.vt(x), self);
        Some(match (op, from, vt) {
            (Op::FpExt, Vt::BF16, Vt::F32) => build!(b, Bitcast: vt (Pack 0 (Bitcast: {Vt::I16} x))),
            (Op::FpExt, Vt::F16 | Vt::BF16, Vt::F64) | (Op::FpToSi | Op::FpToUi, Vt::F16 | Vt::BF16, _) => {
                let single = build!(b, FpExt: {Vt::F32} x);
                b.apply(op, Some(vt), &[single.into()])
            }
            (Op::FpTrunc, Vt::F32, Vt::BF16) => {
                let bits = b.float_bits(x);
                let rounded = build!(b, Add (Add bits (And (LShr bits 16) 1)) 0x7fff);
                build!(b, Bitcast: vt (High (Select (FUno x x) (Or bits 0x40_0000) rounded)))
            }
            (Op::FpTrunc, Vt::F64, Vt::F16 | Vt::BF16) => {
                let nearest = build!(b, FpTrunc: {Vt::F32} x);
                let restored = build!(b, FpExt: {Vt::F64} nearest);
                let (inexact, too_large) = (build!(b, FOne restored x), build!(b, FOgt (FAbs restored) (FAbs x)));
                build!(b, FpTrunc: vt {b.round_to_odd(nearest, inexact, too_large)})
            }
            (Op::SiToFp | Op::UiToFp, _, Vt::F16 | Vt::BF16) => {
                let signed = op == Op::SiToFp;
                let fits = |bits| if signed { b.dag.fits_signed(x, bits) } else { b.dag.fits_unsigned(x, bits) };
                // Whatever a float cannot hold exactly is too large for a half anyway.
                let exact = match () {
                    _ if vt == Vt::F16 || fits(24) => Vt::F32,
                    _ if fits(53) => Vt::F64,
                    _ => return Some(b.normalize_to_float(&Scalar::new(x, 64), signed, vt)),
                };
                build!(b, FpTrunc: vt {b.apply(op, Some(exact), &[x.into()])})
            }
            _ => return None,
        })
    }

    /// To a scalar type.
    pub(crate) fn int_to_float(&mut self, x: &Scalar, signed: bool, to: Type) -> Scalar {
        if to == Type::FP128 {
            return self.int_to_quad(x, signed);
        }
        let vt = scalar_vt(to.kind(), 0);
        if x.is_wide() {
            return Scalar::new(self.normalize_to_float(x, signed, vt), vt.bits());
        }
        let word = self.extend_word(x.low(), x.bits, Extension::of(signed));
        Scalar::new(self.apply(if signed { Op::SiToFp } else { Op::UiToFp }, Some(vt), &[word.into()]), vt.bits())
    }

    /// Converts the leading bits, with a sticky one for the rest, and scales the result.
    fn normalize_to_float(&mut self, x: &Scalar, signed: bool, vt: Vt) -> Node {
        let b = self;
        let magnitude = if signed { b.int_abs(x) } else { x.clone() };
        let whole = b.resize(&magnitude, x.bits.next_multiple_of(64), Extension::Zero);
        let zeros = b.count_bits(Op::Ctlz, &whole);
        let mut words = b.int_binary(Op::Shl, &whole, &Scalar::new(zeros, 32)).words;
        // For a narrower result, the double must be exact.
        let dropped = if vt == Vt::F64 { 0 } else { 11 };
        let last = words.len() - 1;
        let top = words[last];
        words[last] = build!(b, And top {low_mask(dropped)});
        let sticky = build!(b, ZExt: {Vt::I64} (Ne {b.or_all(&words)} 0));
        let leading = build!(b, UiToFp: {Vt::F64} (Or (LShr top dropped) sticky));
        let exponent = build!(b, SMin (Sub {whole.bits - 64 + dropped} zeros) {Vt::F64.bias()});
        let result = build!(b, FpTrunc: vt (FMul leading {b.power_of_two(Vt::F64, exponent)}));
        if signed { build!(b, Select {b.is_negative(x)} (FNeg result) result) } else { result }
    }

    /// Rounds toward zero. Out of range, the value is unspecified.
    pub(crate) fn float_to_int(&mut self, x: &Scalar, signed: bool, bits: u32) -> Scalar {
        if x.is_wide() {
            return self.quad_to_int(x, bits);
        }
        let (b, x) = (self, x.low());
        if bits <= 64 {
            return Scalar::new(
                b.apply(if signed { Op::FpToSi } else { Op::FpToUi }, Some(Vt::word(bits)), &[x.into()]),
                bits,
            );
        }
        let double = build!(b, FpExt: {Vt::F64} x);
        let image = b.float_bits(double);
        let shift = build!(b, Sub {b.exponent_field(Vt::F64, image)} {Vt::F64.bias() + 52});
        let significand = build!(b, Or (And image {low_mask(52)}) {1u64 << 52});
        let low = build!(b, Select (Sgt shift 0) significand (FpToUi: {Vt::I64} (FAbs double)));
        let widened = b.resize(&Scalar::new(low, 64), bits, Extension::Zero);
        let shift = Scalar::new(build!(b, SMax shift 0), 32);
        let magnitude = b.int_binary(Op::Shl, &widened, &shift);
        if !signed {
            return magnitude;
        }
        let negative = build!(b, Slt image 0);
        b.int_negate_if(negative, &magnitude)
    }

    /// Clamps to the integer's range, and gives zero for a NaN.
    pub(crate) fn float_to_int_saturating(&mut self, x: &Scalar, signed: bool, bits: u32) -> Scalar {
        let (b, magnitude_bits) = (self, bits - u32::from(signed));
        let x = &if x.bits == 16 { b.convert_float(x, Type::FLOAT) } else { x.clone() };
        let (mut result, zero) = (b.float_to_int(x, signed, bits), b.int(bits, 0));
        let [is_below, is_above, is_nan] = if x.is_wide() {
            b.quad_range(x, magnitude_bits, signed)
        } else {
            let (x, is_reached) = (x.low(), magnitude_bits <= b.vt(x.low()).bias());
            let limit = if is_reached { 2f64.powi(magnitude_bits as i32) } else { f64::INFINITY };
            let is_nan = if signed { build!(b, FUno x x) } else { b.constant(Vt::I1, 0) };
            [if signed { build!(b, FOle x {-limit}) } else { build!(b, FUle x 0.0) }, build!(b, FOge x limit), is_nan]
        };
        let (least, greatest) =
            if signed { (b.int_min(bits, false), b.int_min(bits, true)) } else { (zero.clone(), b.int(bits, -1)) };
        for (condition, limit) in [(is_above, &greatest), (is_below, &least), (is_nan, &zero)] {
            result = b.int_select(condition, limit, &result);
        }
        result
    }
}

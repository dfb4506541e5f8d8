//! Operations that take many instructions: 64-bit products, division, square roots, and wide conversions.

use crate::hooks::{intrinsic, is_quiet, node};
use crate::modes::denormal_bits;
use warplow_codegen::{Builder, Node, Op, Vt, build};
use warplow_ir::{Denormal, Flags};

const I32: Vt = Vt::I32;
const I64: Vt = Vt::I64;
const F32: Vt = Vt::F32;
const F64: Vt = Vt::F64;
const TWO_TO_32: f64 = 4_294_967_296.0;

pub fn expand(b: &mut Builder, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Option<Node> {
    let from = b.vt(operands[0]);
    Some(match (op, vt, operands) {
        (Op::Mul, I64, &[x, y]) => multiply(b, x, y),
        (Op::UMulHi, I64, &[x, y]) => high_product(b, x, y),
        (Op::SMulHi, I64, &[x, y]) => build!(b, Sub (Sub (UMulHi x y) (And (AShr x 63) y)) (And (AShr y 63) x)),
        (Op::UDiv | Op::URem, I64, &[x, y]) if b.dag.fits_unsigned(x, 32) => {
            let otherwise = if op == Op::UDiv { b.constant(I64, 0) } else { x };
            build!(b, Select (Eq (High y) 0) (ZExt: I64 ({op} (Trunc: I32 x) (Trunc: I32 y))) otherwise)
        }
        (Op::UDiv | Op::URem, _, &[x, y]) => divide(b, op, x, y),
        (Op::SDiv | Op::SRem, _, &[x, y]) => {
            let (unsigned, signs) = if op == Op::SDiv { (Op::UDiv, build!(b, Xor x y)) } else { (Op::URem, x) };
            let sign = build!(b, AShr signs {vt.bits() - 1});
            build!(b, Sub (Xor ({unsigned} (Abs x) (Abs y)) sign) sign)
        }
        (Op::FShl, I32, &[high, low, by]) => match b.dag.as_constant(by) {
            Some(by) => build!(b, FShr high low {32 - by % 32}),
            None => build!(b, FShr (LShr high 1) (FShr high low 1) (Xor by {-1})),
        },
        (Op::SExtInReg, I64, &[x, bits]) => match b.dag.as_constant(bits)? {
            bits @ ..=32 => build!(b, SExt: I64 (SExtInReg (Trunc: I32 x) bits)),
            bits => build!(b, Pack (Trunc: I32 x) (SExtInReg (High x) {bits - 32})),
        },
        (Op::SExt, I64, &[x]) if from == Vt::I16 => {
            let word = build!(b, SExt: I32 x);
            build!(b, Pack word (AShr word 31))
        }

        (Op::MinNum | Op::MaxNum, Vt::F16 | F32 | F64, &[x, y]) => {
            let nodes = if op == Op::MinNum {
                [node::MIN_F16, node::MIN_F32, node::MIN_F64]
            } else {
                [node::MAX_F16, node::MAX_F32, node::MAX_F64]
            };
            let operands = [x, y].map(|x| if flags.contains(Flags::NNAN) { x } else { quieted(b, x) });
            b.target_node(nodes[vt.bits() as usize / 32], &[vt], &operands, 0)
        }
        (Op::FDiv, F32, &[x, y]) if flags.contains(Flags::AFN) => {
            let is_root = b.dag[y].op == Op::Target && b.dag[y].target_op == node::SQUARE_ROOT;
            let inverse = if is_root { inverse_root(b, b.dag.operands(y)[1]) } else { unary(b, RCP, y) };
            if b.dag.as_constant(x) == Some(1f32.to_bits().into()) { inverse } else { build!(b, FMul x inverse) }
        }
        (Op::FDiv, F32, &[x, y]) if flags.contains(Flags::LOOSE) => {
            let fraction = build!(b, FrexpFraction y);
            build!(b, Ldexp (FMul (FrexpFraction x) {unary(b, RCP, fraction)}) (Sub (FrexpExponent x) (FrexpExponent y)))
        }
        (Op::FDiv, F32 | F64, &[x, y]) => float_divide(b, vt, x, y),
        (Op::Sqrt, F32, &[x]) => {
            let root = match flags.intersects(Flags::AFN | Flags::LOOSE) {
                true => of_scaled(b, intrinsic::SQRT_F32, x, 2f64.powi(-16)),
                false => square_root(b, vt, x),
            };
            b.target_node(node::SQUARE_ROOT, &[F32], &[root, x], 0)
        }
        (Op::Sqrt, F64, &[x]) => square_root(b, vt, x),
        // The instructions flush subnormals, so those are scaled into range where the function keeps them.
        (Op::Exp2, F32, &[x])
            if flags.contains(Flags::ANY_DENORMALS) || flushes(b.own_function().attrs.denormals.float.output) =>
        {
            single(b, intrinsic::EXP2_F32, x)
        }
        (Op::Log2, F32, &[x]) if flushes(b.own_function().attrs.denormals.float.input) => {
            single(b, intrinsic::LOG_F32, x)
        }
        (Op::Exp2, F32, &[x]) => {
            let tiny = build!(b, FOlt x {-126.0});
            let raised = build!(b, Select tiny (FAdd x 64.0) x);
            let power = single(b, intrinsic::EXP2_F32, raised);
            build!(b, Select tiny (FMul power {2f64.powi(-64)}) power)
        }
        (Op::Log2, F32, &[x]) => {
            let tiny = build!(b, FOlt x {f64::from(f32::MIN_POSITIVE)});
            let scaled = build!(b, Select tiny (FMul x TWO_TO_32) x);
            let logarithm = single(b, intrinsic::LOG_F32, scaled);
            build!(b, Select tiny (FAdd logarithm {-32.0}) logarithm)
        }
        // The instructions count in turns, so the error grows with the angle.
        (Op::Sin | Op::Cos, F32, &[x]) if flags.contains(Flags::AFN) => {
            let turns = build!(b, FMul x {f64::from(1.0 / std::f32::consts::TAU)});
            single(b, if op == Op::Sin { intrinsic::SIN_F32 } else { intrinsic::COS_F32 }, turns)
        }

        (Op::SiToFp | Op::UiToFp, F32 | F64, &[x]) if from == I64 => long_to_float(b, op, vt, x),
        (Op::FpToSi | Op::FpToUi, I64, &[x]) => {
            let whole = build!(b, FTrunc (FpExt: F64 x));
            let high = build!(b, Floor (FMul whole {1.0 / TWO_TO_32}));
            build!(b, Pack (FpToUi: I32 (Fma high {-TWO_TO_32} whole)) {b.apply(op, Some(I32), &[high.into()])})
        }
        _ => return None,
    })
}

/// The intrinsics for floats and for doubles.
type Typed = [u16; 2];
const RCP: Typed = [intrinsic::RCP_F32, intrinsic::RCP_F64];
const RSQ: Typed = [intrinsic::RSQ_F32, intrinsic::RSQ_F64];
const DIV_SCALE: Typed = [intrinsic::DIV_SCALE_F32, intrinsic::DIV_SCALE_F64];
const DIV_FMAS: Typed = [intrinsic::DIV_FMAS_F32, intrinsic::DIV_FMAS_F64];
const DIV_FIXUP: Typed = [intrinsic::DIV_FIXUP_F32, intrinsic::DIV_FIXUP_F64];

fn typed(b: &mut Builder, ops: Typed, results: &[Vt], operands: &[Node]) -> Node {
    b.target_node(ops[usize::from(results[0] == F64)], results, operands, 0)
}

fn unary(b: &mut Builder, ops: Typed, x: Node) -> Node {
    typed(b, ops, &[b.vt(x)], &[x])
}

fn single(b: &mut Builder, op: u16, x: Node) -> Node {
    b.target_node(op, &[F32], &[x], 0)
}

fn flushes(treatment: Denormal) -> bool {
    treatment == Denormal::PreserveSign
}

/// An instruction that flushes its operand. A subnormal one is made `2^32` times as large, which `factor` makes up for.
fn of_scaled(b: &mut Builder, op: u16, x: Node, factor: f64) -> Node {
    if flushes(b.own_function().attrs.denormals.float.input) {
        return single(b, op, x);
    }
    let tiny = build!(b, FOlt x {f64::from(f32::MIN_POSITIVE)});
    let result = build!(b, Select tiny (FMul x TWO_TO_32) x);
    let result = single(b, op, result);
    build!(b, Select tiny (FMul result factor) result)
}

/// It is within an ulp, which the approximate reciprocal of the exact root would not be.
fn inverse_root(b: &mut Builder, x: Node) -> Node {
    of_scaled(b, intrinsic::RSQ_F32, x, 2f64.powi(16))
}

/// If `x` comes from a phi, only the selector can tell, since it has all the edges.
fn quieted(b: &mut Builder, x: Node) -> Node {
    if is_quiet(&b.dag, x, false) {
        return x;
    }
    let (vt, canonical) = (b.vt(x), build!(b, Canonicalize x));
    let op = [node::QUIETED_F16, node::QUIETED_F32, node::QUIETED_F64][vt.bits() as usize / 32];
    b.target_node(op, &[vt], &[x, canonical], 0)
}

fn halves(b: &mut Builder, x: Node) -> [Node; 2] {
    [build!(b, Trunc: I32 x), build!(b, High x)]
}

fn product(b: &mut Builder, x: Node, y: Node) -> Node {
    match (b.dag.as_constant(x), b.dag.as_constant(y)) {
        (Some(0), _) | (_, Some(0)) => b.constant(I64, 0),
        _ => b.target_node(node::UNSIGNED_PRODUCT, &[I64], &[x, y], 0),
    }
}

fn multiply(b: &mut Builder, x: Node, y: Node) -> Node {
    let (low_x, low_y) = (build!(b, Trunc: I32 x), build!(b, Trunc: I32 y));
    let length = |node: Node| (1..=64).find(|&bits| b.dag.fits_unsigned(node, bits)).unwrap_or(64);
    if length(x) + length(y) <= 32 {
        return build!(b, ZExt: I64 (Mul low_x low_y));
    }
    if b.dag.fits_signed(x, 32) && b.dag.fits_signed(y, 32) {
        return b.target_node(node::SIGNED_PRODUCT, &[I64], &[low_x, low_y], 0);
    }
    let low = product(b, low_x, low_y);
    build!(b, Pack (Trunc: I32 low) (Add (Add (High low) (Mul low_x (High y))) (Mul (High x) low_y)))
}

fn high_product(b: &mut Builder, x: Node, y: Node) -> Node {
    let ([x0, x1], [y0, y1]) = (halves(b, x), halves(b, y));
    let first = build!(b, Add {product(b, x1, y0)} (ZExt: I64 (UMulHi x0 y0)));
    let second = build!(b, Add {product(b, x0, y1)} (ZExt: I64 (Trunc: I32 first)));
    build!(b, Add (Add {product(b, x1, y1)} (ZExt: I64 (High first))) (ZExt: I64 (High second)))
}

/// A float gives the reciprocal, scaled by `2^width` and a little too small, and a Newton step in integers brings it
/// within 2. The quotient that follows from it is at most 2 too small.
fn divide(b: &mut Builder, op: Op, x: Node, y: Node) -> Node {
    let vt = b.vt(x);
    let estimate = if vt == I32 {
        let divisor = build!(b, UiToFp: F32 y);
        build!(b, FpToUi: I32 (FMul {unary(b, RCP, divisor)} {TWO_TO_32 - 512.0}))
    } else {
        let divisor = build!(b, UiToFp: F64 y);
        let mut inverse = unary(b, RCP, divisor);
        for _ in 0..2 {
            inverse = build!(b, Fma (Fma (FNeg divisor) inverse 1.0) inverse inverse);
        }
        build!(b, FpToUi: I64 (FMul inverse {2f64.powi(64) - 2f64.powi(16)}))
    };
    let settle = |b: &mut Builder, word| b.target_node(node::SETTLE, &[I32], &[word], 0);
    let estimate = if vt == I32 {
        settle(b, estimate)
    } else {
        let [low, high] = halves(b, estimate).map(|half| settle(b, half));
        build!(b, Pack low high)
    };
    let inverse = build!(b, Add estimate (UMulHi estimate (Mul (Sub 0 y) estimate)));
    let mut quotient = build!(b, UMulHi x inverse);
    let mut remainder = build!(b, Sub x (Mul quotient y));
    for _ in 0..2 {
        let short = build!(b, Uge remainder y);
        (quotient, remainder) =
            (build!(b, Select short (Add quotient 1) quotient), build!(b, Select short (Sub remainder y) remainder));
    }
    if op == Op::UDiv { quotient } else { remainder }
}

/// Correctly rounded: Newton's iteration on operands that the hardware scales, and then unscales and fixes up.
fn float_divide(b: &mut Builder, vt: Vt, x: Node, y: Node) -> Node {
    let [divisor, dividend] = [0, 1].map(|which| {
        let which = b.constant(Vt::I1, which);
        typed(b, DIV_SCALE, &[vt, Vt::I1], &[x, y, which])
    });
    let (mut inverse, negated) = (unary(b, RCP, divisor), build!(b, FNeg divisor));
    let (quotient, error) = keeping_subnormals(b, vt, |b| {
        for _ in 0..vt.bits() / 32 {
            inverse = build!(b, Fma (Fma negated inverse 1.0) inverse inverse);
        }
        let mut quotient = build!(b, FMul dividend inverse);
        if vt == F32 {
            quotient = build!(b, Fma (Fma negated quotient dividend) inverse quotient);
        }
        (quotient, build!(b, Fma negated quotient dividend))
    });
    let rounded = typed(b, DIV_FMAS, &[vt], &[error, inverse, quotient, dividend.result(1)]);
    typed(b, DIV_FIXUP, &[vt], &[rounded, y, x])
}

/// Runs `steps` with subnormals of the type kept, and then restores the function's mode.
fn keeping_subnormals<T>(b: &mut Builder, vt: Vt, steps: impl FnOnce(&mut Builder) -> T) -> T {
    /// `hwreg(HW_REG_MODE, 4, 4)`
    const BOTH_MODES: u64 = 0x1901;
    let modes = b.own_function().attrs.denormals;
    let (float, other) = (denormal_bits(modes.float), denormal_bits(modes.other));
    if (if vt == F32 { float } else { other }) == Some(3) {
        return steps(b);
    }
    let set = |b: &mut Builder, bits: u32| {
        let bits = b.constant(I32, bits.into());
        b.target_node(node::DENORMAL_MODE, &[], &[bits], 0);
    };
    let Some(own) = float.zip(other).map(|(float, other)| float | other << 2) else {
        let field = b.constant(I32, BOTH_MODES);
        let saved = b.target_node(intrinsic::S_GETREG, &[I32], &[field], 0);
        set(b, 0xf);
        let result = steps(b);
        b.target_node(intrinsic::S_SETREG, &[], &[field, saved], 0);
        return result;
    };
    set(b, 0xf);
    let result = steps(b);
    set(b, own);
    result
}

/// Correctly rounded. Small operands are scaled up so that the residuals are not subnormal.
fn square_root(b: &mut Builder, vt: Vt, x: Node) -> Node {
    let (limit, scale) = if vt == F32 { (-64, 64) } else { (-767, 256) };
    let tiny = build!(b, FOlt x {2f64.powi(limit)});
    let x = build!(b, Ldexp x (Select tiny scale 0));
    let root = if vt == F32 {
        // The instruction is within an ulp, and the signs of two residuals say which way.
        let near = single(b, intrinsic::SQRT_F32, x);
        let [below, above] = [-1, 1].map(|step| build!(b, Bitcast: vt (Add (Bitcast: I32 near) step)));
        let lowered = build!(b, Select (FOle (Fma (FNeg below) near x) 0.0) below near);
        build!(b, Select (FOgt (Fma (FNeg above) near x) 0.0) above lowered)
    } else {
        let inverse = unary(b, RSQ, x);
        let (root, half) = (build!(b, FMul x inverse), build!(b, FMul inverse 0.5));
        let error = build!(b, Fma (FNeg half) root 0.5);
        let (root, half) = (build!(b, Fma root error root), build!(b, Fma half error half));
        (0..2).fold(root, |root, _| build!(b, Fma (Fma (FNeg root) root x) half root))
    };
    const ZERO_OR_POSITIVE_INFINITY: u32 = 0x260;
    build!(b, Select (FpClass x ZERO_OR_POSITIVE_INFINITY) x (Ldexp root (Select tiny {-scale / 2} 0)))
}

fn long_to_float(b: &mut Builder, op: Op, vt: Vt, x: Node) -> Node {
    let [mut low, high] = halves(b, x);
    if if op == Op::SiToFp { b.dag.fits_signed(x, 32) } else { b.dag.fits_unsigned(x, 32) } {
        return b.apply(op, Some(vt), &[low.into()]);
    }
    // Where the double could not be exact, the lowest bits collapse into a sticky one, so that it is.
    if vt == F32 {
        let is_large = if op == Op::SiToFp {
            build!(b, Ugt (Add high {1 << 20}) {1 << 21})
        } else {
            build!(b, Ugt high {1 << 20})
        };
        low = build!(b, Select is_large (And (Or low (Add (And low 0x7ff) 0x7ff)) {!0x7ff}) low);
    }
    build!(b, FpTrunc: vt (Fma {b.apply(op, Some(F64), &[high.into()])} TWO_TO_32 (UiToFp: F64 low)))
}

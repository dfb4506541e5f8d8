//! The operations on floats that rules name.

use super::{Machine, Type, Value, has};
use crate::logic::symbol::{assume, each};
use crate::logic::term::{Format, Kind, Term, any, number, truth, variable};
use anyhow::{Context, Result, bail};
use warplow_ir::Flags;
use warplow_patterns::Op;

impl Format {
    fn sign(self) -> Term {
        number(1 + self.0 + self.1, 1u64 << (self.0 + self.1))
    }

    /// Whether its exponent is all ones, or else all zeros, and whether it has a fraction.
    fn is(self, bits: Term, is_high: bool, has_fraction: bool) -> Term {
        bits.bits(self.1, self.0).is(-i64::from(is_high)) & (bits.bits(0, self.1).is(0) ^ truth(has_fraction))
    }

    fn is_nan(self, bits: Term) -> Term {
        self.is(bits, true, true)
    }

    fn is_zero(self, bits: Term) -> Term {
        self.is(bits, false, false)
    }

    fn flushed_if(self, condition: Term, bits: Term) -> Term {
        (condition & self.is(bits, false, true)).select(bits & self.sign(), bits)
    }

    /// Floats have a mode of their own, and all other formats share one.
    fn mode(self, what: &str) -> Term {
        variable(&format!("{what} of {}", if self == Self(8, 23) { "floats" } else { "other formats" }), 1)
    }

    pub fn keeps_operands(self) -> Term {
        self.mode("keeps subnormal operands")
    }
}

pub fn float_literal(value: f64, ty: Type) -> Term {
    number(ty.room, if ty.room == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
}

/// Whether it is neither a NaN nor subnormal. The evaluator takes and gives no others.
pub fn is_ordinary(bits: Term, ty: Type) -> Term {
    ty.format.map_or(truth(true), |format| !format.is_nan(bits) & !format.is(bits, false, true))
}

impl Machine {
    /// As IEEE 754 has it, whatever the modes and flags.
    pub fn exactly(op: Op, from: Type, to: Type, a: Term, b: Term) -> Result<Term> {
        let format = to.format.context("the result is no float")?;
        let convert = |source, bits| Term::new(Kind::Convert(source, format), to.room, &[bits]);
        Ok(match op {
            Op::FNeg => a ^ format.sign(),
            Op::FAbs => a & !format.sign(),
            Op::FAdd => a.binary(Kind::FAdd(format), b),
            Op::FSub => a.binary(Kind::FAdd(format), b ^ format.sign()),
            Op::FMul => a.binary(Kind::FMul(format), b),
            Op::FDiv => a.binary(Kind::FDiv(format), b),
            Op::FpExt | Op::FpTrunc => convert(from.format, a),
            Op::SiToFp | Op::UiToFp => convert(None, from.extend(a, 65, op == Op::SiToFp)),
            _ => bail!("the prover has no meaning for `{}`", op.name()),
        })
    }

    pub(super) fn on_floats(
        &mut self,
        mut op: Op,
        flags: Term,
        from: Type,
        to: Type,
        operands: &[Value],
    ) -> Result<Value> {
        let (mut a, mut b) = (operands[0].bits, operands[operands.len() - 1].bits);
        let format = to.format.context("the result is no float")?;
        let Some(source) = from.format else {
            let is_negative = from.extend(a, from.room, true).is_negative();
            return Ok(Value::new(Self::exactly(op, from, to, a, b)?, has(flags, Flags::NNEG) & is_negative));
        };
        if matches!(op, Op::FpExt | Op::FpTrunc) && from == to {
            return Ok(a.into());
        }
        // The other forms that its flags let replaced code take.
        match (op, operands[0].factors) {
            _ if self.guesses.is_none() => {}
            (Op::FDiv, _) if to.room >= 32 && each(&[false, true]) => {
                assume(has(flags, Flags::ARCP));
                (op, b) = (Op::FMul, Self::exactly(op, to, to, float_literal(1.0, to), b)?);
            }
            (Op::FMul, Some([x, y, inner])) if each(&[false, true]) => {
                assume(has(flags & inner, Flags::REASSOC));
                (a, b) = (x, Self::exactly(op, to, to, y, b)?);
            }
            _ => {}
        }
        let is_arithmetic = truth(!matches!(op, Op::FNeg | Op::FAbs));
        let [x, y] = [a, b].map(|bits| source.flushed_if(is_arithmetic & !source.keeps_operands(), bits));
        let exact = Self::exactly(op, from, to, x, y)?;

        // One choice settles whichever is open: a NaN's bits, whether a result is flushed, or a zero's sign.
        let choice = self.choose(to.room, &[exact]);
        let may_flush = is_arithmetic & format.mode("flushes subnormal results");
        let bits = format.flushed_if(may_flush & format.is_zero(choice), exact);
        let bits = (is_arithmetic & format.is_nan(bits) & format.is_nan(choice)).select(choice, bits);
        let bits = (has(flags, Flags::NSZ) & format.is_zero(bits)).select(choice & format.sign(), bits);

        let seen = [(source, a), (source, b), (format, exact)];
        let denied = |flag, is_nan| has(flags, flag) & any(seen.map(|(format, bits)| format.is(bits, true, is_nan)));
        let poison = denied(Flags::NNAN, true) | denied(Flags::NINF, false);
        Ok(Value { bits, poison, factors: (op == Op::FMul).then_some([a, b, flags]) })
    }
}

//! The values of terms.

use super::term::{Data, Format, Kind, Term};
use ethnum::U256;

pub fn ones(width: u32) -> U256 {
    U256::MAX >> (256 - width)
}

/// `from` is the width of the first operand. Of floats, it computes only those that Rust has.
pub fn compute(kind: &Kind, width: u32, from: u32, operands: &[U256]) -> Option<U256> {
    let (a, b) = (*operands.first()?, operands[operands.len() - 1]);
    let signed = |bits: U256| (bits << (256 - from)).as_i256() >> (256 - from);
    let shift = b.min(U256::from(from)).as_u32();
    let float = |bits: U256, format| match format {
        Format(8, 23) => Some(f64::from(f32::from_bits(bits.as_u32()))),
        Format(11, 52) => Some(f64::from_bits(bits.as_u64())),
        _ => None,
    };
    // Rounding the double of a sum, product or quotient of floats gives what one rounding would.
    let rounded = |value: f64, format| match format {
        _ if value.is_nan() => Some(U256::MAX),
        Format(8, 23) => Some((value as f32).to_bits().into()),
        Format(11, 52) => Some(value.to_bits().into()),
        _ => None,
    };
    let value = match *kind {
        Kind::Constant(_) | Kind::Variable(_) | Kind::Convert(None, _) => return None,
        Kind::Not => !a,
        Kind::And => a & b,
        Kind::Or => a | b,
        Kind::Xor => a ^ b,
        Kind::Add => a.wrapping_add(b),
        Kind::Sub => a.wrapping_sub(b),
        Kind::Mul => a.wrapping_mul(b),
        Kind::UDiv => a.checked_div(b).unwrap_or(U256::MAX),
        Kind::URem => a.checked_rem(b).unwrap_or(a),
        Kind::Shl => a.checked_shl(shift).unwrap_or_default(),
        Kind::LShr => a.checked_shr(shift).unwrap_or_default(),
        Kind::AShr => (signed(a) >> shift.min(255)).as_u256(),
        Kind::Eq => (a == b).into(),
        Kind::Ult => (a < b).into(),
        Kind::Slt => (signed(a) < signed(b)).into(),
        Kind::Ite => operands[if a == 1 { 1 } else { 2 }],
        Kind::Extract(start) => a >> start,
        Kind::Concat => a << (width - from) | b,
        Kind::SignExtend => signed(a).as_u256(),
        Kind::FAdd(format) => rounded(float(a, format)? + float(b, format)?, format)?,
        Kind::FMul(format) => rounded(float(a, format)? * float(b, format)?, format)?,
        Kind::FDiv(format) => rounded(float(a, format)? / float(b, format)?, format)?,
        Kind::Convert(Some(source), format) => rounded(float(a, source)?, format)?,
    };
    Some(value & ones(width))
}

/// Some terms, ready to be computed many times.
pub struct Program {
    /// Each with the places of its operands.
    steps: Vec<(Vec<usize>, Data)>,
    roots: Vec<usize>,
}

impl Program {
    pub fn new(roots: &[Term]) -> Self {
        let (list, places) = Term::walk(roots);
        let places_of = |terms: &[Term]| terms.iter().map(|term| places[term]).collect::<Vec<_>>();
        Self {
            steps: list.into_iter().map(|data| (places_of(&data.operands), data)).collect(),
            roots: places_of(roots),
        }
    }

    /// `input` is asked once for each variable, by its name and width.
    pub fn run(&self, mut input: impl FnMut(&str, u32) -> U256) -> Option<Vec<U256>> {
        let mut values: Vec<U256> = Vec::with_capacity(self.steps.len());
        for (operands, data) in &self.steps {
            values.push(match &data.kind {
                Kind::Constant(value) => *value,
                Kind::Variable(name) => input(name, data.width) & ones(data.width),
                kind => {
                    let given = [0, 1, 2].map(|index| values[operands[index.min(operands.len() - 1)]]);
                    compute(kind, data.width, self.steps[operands[0]].1.width, &given[..operands.len()])?
                }
            });
        }
        Some(self.roots.iter().map(|&root| values[root]).collect())
    }
}

//! An offset as a constant plus a sum of scaled, extended integers.
//!
//! An extension distributes over arithmetic only where that cannot wrap: `sext(add nsw x, c)` is `sext(x) + c`, and
//! likewise `zext` with `nuw`. Arithmetic that is as wide as the pointer's index may wrap freely.

use crate::analysis::known::trailing_zeros;
use crate::edit::editor::Editor;
use smallvec::SmallVec;
use warplow_ir::{BinaryOp, CastOp, Flags, Op, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Extension {
    /// The value is at least as wide as the index.
    None,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term {
    pub value: Value,
    pub extension: Extension,
    pub scale: u64,
}

/// All arithmetic on it is modulo 2^`index_bits`.
pub(crate) struct Linear {
    pub terms: SmallVec<[Term; 4]>,
    constant: u64,
    index_bits: u32,
    /// Whether to take apart only what holds a constant, and leave the rest as it is computed already.
    only_for_constants: bool,
    /// How many more operations may be looked into.
    budget: u32,
}

impl Linear {
    /// For comparing addresses: as many terms as can be told apart.
    pub fn canonical(f: &Editor, pointer: Value) -> Self {
        let index_bits = f.types.index_type(f[pointer].ty).int_bits().unwrap_or(64);
        Self { terms: SmallVec::new(), constant: 0, index_bits, only_for_constants: false, budget: 24 }
    }

    /// For rebuilding an address: as few terms as will set the constant free.
    pub fn minimal(f: &Editor, pointer: Value) -> Self {
        Self { only_for_constants: true, budget: 12, ..Self::canonical(f, pointer) }
    }

    /// A 32-bit integer, modulo 2^32.
    pub fn of_word(f: &Editor, word: Value) -> Self {
        let mut linear =
            Self { terms: SmallVec::new(), constant: 0, index_bits: 32, only_for_constants: true, budget: 12 };
        linear.add(f, word, Extension::None, 1);
        linear
    }

    /// Takes `address` apart, and returns the pointer that the offset is from.
    pub fn add_address(&mut self, f: &Editor, mut address: Value) -> Value {
        while matches!(f[address].op, Op::PtrAdd { .. }) && self.spend() {
            self.add_step(f, address);
            address = f.operand(address, 0);
        }
        address
    }

    /// Adds the offset of one `PtrAdd`.
    pub fn add_step(&mut self, f: &Editor, step: Value) {
        if let Op::PtrAdd { scale } = f[step].op {
            self.add(f, f.operand(step, 1), Extension::Signed, scale);
        }
    }

    pub fn constant(&self) -> i64 {
        let unused = 64 - self.index_bits;
        (self.constant << unused) as i64 >> unused
    }

    fn spend(&mut self) -> bool {
        self.budget.checked_sub(1).inspect(|&left| self.budget = left).is_some()
    }

    /// Says whether a constant was found.
    fn add(&mut self, f: &Editor, value: Value, extension: Extension, scale: u64) -> bool {
        let is_wide = f[value].ty.int_bits().is_some_and(|bits| bits >= self.index_bits);
        let extension = if is_wide { Extension::None } else { extension };
        if let Some(constant) = constant(f, value, extension) {
            self.constant = self.constant.wrapping_add(constant.wrapping_mul(scale));
            return true;
        }
        let count = self.terms.len();
        match self.add_operands(f, value, extension, scale) {
            Some(found) if found || !self.only_for_constants => return found,
            _ => self.terms.truncate(count),
        }
        self.terms.push(Term { value, extension, scale });
        false
    }

    fn add_operands(&mut self, f: &Editor, value: Value, extension: Extension, scale: u64) -> Option<bool> {
        let (op, flags) = (f[value].op, f[value].flags);
        if !matches!(op, Op::Binary(_) | Op::Cast(_)) || !self.spend() {
            return None;
        }
        let exact = match extension {
            Extension::None => true,
            Extension::Signed => flags.contains(Flags::NSW),
            Extension::Unsigned => flags.contains(Flags::NUW),
        };
        let (left, right) = (f.operand(value, 0), || f.operand(value, 1));
        Some(match op {
            Op::Binary(BinaryOp::Add) if exact => {
                self.add(f, left, extension, scale) | self.add(f, right(), extension, scale)
            }
            Op::Binary(BinaryOp::Or) if flags.contains(Flags::DISJOINT) || fills_low_zeros(f, left, right()) => {
                self.add(f, left, extension, scale) | self.add(f, right(), extension, scale)
            }
            Op::Binary(BinaryOp::Sub) if exact && (!self.only_for_constants || f.is_constant(right())) => {
                self.add(f, left, extension, scale) | self.add(f, right(), extension, scale.wrapping_neg())
            }
            Op::Binary(BinaryOp::Mul) if exact => {
                self.add(f, left, extension, scale.wrapping_mul(constant(f, right(), extension)?))
            }
            Op::Binary(BinaryOp::Shl) if exact => {
                let shift = f.body.values.as_bits(right()).filter(|&shift| shift < 64)?;
                self.add(f, left, extension, scale << shift)
            }
            Op::Cast(CastOp::SExt) if extension != Extension::Unsigned => self.add(f, left, Extension::Signed, scale),
            Op::Cast(CastOp::ZExt) => {
                let only_signed =
                    f[left].flags & (Flags::NSW | Flags::NUW) == Flags::NSW && matches!(f[left].op, Op::Binary(_));
                let as_signed = flags.contains(Flags::NNEG) && only_signed;
                self.add(f, left, if as_signed { Extension::Signed } else { Extension::Unsigned }, scale)
            }
            _ => return None,
        })
    }
}

fn constant(f: &Editor, value: Value, extension: Extension) -> Option<u64> {
    let bits = f.body.values.as_bits(value)?;
    Some(if extension == Extension::Unsigned { bits } else { f.body.values.as_signed(value)? as u64 })
}

/// Whether `left | right` is a sum, whatever its flags say.
pub(crate) fn fills_low_zeros(f: &Editor, left: Value, right: Value) -> bool {
    f.body.values.as_bits(right).is_some_and(|bits| u64::BITS - bits.leading_zeros() <= trailing_zeros(f, left))
}

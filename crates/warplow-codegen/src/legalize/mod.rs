//! The legaliser: methods of the builder that express in legal nodes what the target cannot do at once.
//!
//! Types are legalised by the translator, which holds every value as legal parts and computes on them through
//! [`Scalar`] and the bit images of `image`. Operations are legalised here: one that has no pattern is expanded.

mod atomic;
mod bulk;
mod convert;
mod float;
mod float_bits;
mod image;
mod integer;
mod math;
mod memory;
mod quad;
mod scalar;
mod soft_float;
mod wide;
mod word;

pub(crate) use integer::Checked;
pub(crate) use math::MathFunction;
pub use memory::Address;
pub use scalar::{Extension, Scalar};

use crate::{Builder, Node, Op, Vt};
use warplow_ir::Flags;

impl Builder<'_> {
    /// `None` leaves the node to the selector, which may have a special case for it and otherwise reports it.
    pub(crate) fn expand(&mut self, op: Op, vt: Vt, operands: &[Node], flags: Flags) -> Option<Node> {
        let (target, first) = (self.target, self.dag.nodes.len());
        let expansion = target.expand(self, op, vt, operands, flags).or_else(|| match op {
            Op::FpExt | Op::FpTrunc | Op::FpToSi | Op::FpToUi | Op::SiToFp | Op::UiToFp => {
                self.expand_conversion(op, vt, operands[0])
            }
            _ if op.is_float() => self.expand_float(op, vt, operands, flags),
            _ => self.expand_word(op, vt, operands),
        });
        if let Some(log) = &mut self.dag.log {
            log.expansions.push((op, vt, first..self.dag.nodes.len()));
        }
        expansion
    }
}

//! What the passes over the IR and the DAG builder both know about operations: the algebraic rules of `rules/`, the
//! constant evaluator, and how known bits and ranges pass through an operation.
//!
//! `cargo xtask prove` checks all of it with a solver. It reads the rules from their files, and runs the rest on
//! symbols, which is why that is generic over [`Word`] and [`Number`].

mod evaluate;
mod host;
mod known;
mod operations;
mod range;
mod word;

pub use evaluate::{evaluate, evaluate_integers, float_bits};
pub use host::Host;
pub use known::{Known, Operands};
pub use operations::{comparison, instruction, operation};
pub use range::{Number, Range};
pub use warplow_patterns::algebra::Types;
pub use warplow_patterns::{Op, Vt};
pub use word::{Word, apply, low};

/// The widths at which known bits and ranges are proved. Of other integers, nothing is taken to be known.
pub const ANALYSED_WIDTHS: [u32; 5] = [1, 8, 16, 32, 64];

/// The rules of each stage. Each function gives the value of an operation by the first rule that applies to it.
#[allow(clippy::all, unused_variables, unused_parens, unreachable_code, missing_docs, reason = "generated")]
pub mod stage {
    use crate::{Host, Op, Types, Vt, apply, evaluate, float_bits, low};
    use warplow_ir::Flags;
    use warplow_patterns::algebra::Function;

    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_rules_name_flags_as_the_ir_does() {
        for (name, bits) in warplow_patterns::algebra::FLAGS {
            assert_eq!(warplow_ir::Flags::from_name(&name.to_uppercase()).map(|flag| flag.bits().into()), Some(bits));
        }
    }
}

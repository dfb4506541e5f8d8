//! Algebraic rules. Each is parsed to a [`Rule`] and typed as a [`Rewrite`]. [`compile`] writes rewrites as Rust, and
//! `cargo xtask prove` hands the same ones to a solver.
//!
//! `docs/internals/rules.md` describes the language.

mod generate;
mod parse;
mod rewrite;
#[cfg(test)]
mod tests;
mod types;

pub use generate::compile;
pub use parse::{Rule, Stage, Term, parse};
pub use rewrite::{Expr, Fact, Fold, Function, Made, Matched, Rewrite, Shape};
pub use types::{Level, Types};

/// The flags that rules can name, with their bits in the IR.
pub const FLAGS: [(&str, u64); 11] = [
    ("nuw", 1),
    ("nsw", 1 << 1),
    ("exact", 1 << 2),
    ("disjoint", 1 << 3),
    ("nneg", 1 << 4),
    ("nnan", 1 << 6),
    ("ninf", 1 << 7),
    ("nsz", 1 << 8),
    ("arcp", 1 << 9),
    ("reassoc", 1 << 12),
    ("loose", 1 << 17),
];

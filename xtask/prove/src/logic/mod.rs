//! Formulas over bit vectors, and the ways to judge one.

pub mod abstraction;
pub mod integers;
pub mod sample;
pub mod smt;
pub mod solver;
pub mod symbol;
pub mod term;
pub mod value;

//! Joins instructions that patterns cannot, because they are not one expression or must not move in the graph.

mod carry;
mod lanes;
mod lds;

pub use carry::prefer_vcc;
pub use lanes::fold_dpp;
pub use lds::pair_lds;

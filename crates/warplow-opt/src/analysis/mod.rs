//! What the passes ask about a function.

pub(crate) mod conditions;
pub(crate) mod cost;
pub(crate) mod effects;
pub(crate) mod evaluate;
pub(crate) mod events;
pub(crate) mod induction;
pub(crate) mod known;
pub(crate) mod linear;
pub(crate) mod loops;
pub(crate) mod members;
pub(crate) mod memory;
pub(crate) mod objects;
pub(crate) mod offsets;
pub(crate) mod pointer_flow;
pub(crate) mod ranges;

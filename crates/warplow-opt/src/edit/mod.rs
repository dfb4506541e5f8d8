//! The tools with which passes change a function.

pub(crate) mod block_graph;
pub(crate) mod copy_blocks;
pub(crate) mod copy_loops;
pub(crate) mod copy_values;
pub(crate) mod editor;
pub(crate) mod reinterpret;
pub(crate) mod rules;

//! A bound on what a module may expand to.
//!
//! One instruction on a long vector or a wide integer can stand for millions, and a short initialiser for gigabytes.
//! So a module gets a number of steps, which is a constant and so many for each byte of its source, and is refused where
//! it runs out of them. A step is about the work of folding one node. They are counted and not timed, so a module is
//! compiled or refused alike on every machine.

use crate::Target;
use warplow_ir::{Body, GlobalId, Module, Pos};

const FIXED_STEPS: usize = 24 << 20;
const STEPS_PER_BYTE: usize = 64;

/// The steps for a value of the IR, on its way through the passes.
pub(crate) const VALUE_STEPS: usize = 24;
/// The same if the optimiser runs too.
pub(crate) const OPTIMIZED_VALUE_STEPS: usize = 72;

pub(crate) const EXHAUSTED: &str = "the module expands to far more code than its size accounts for; use loops in place \
    of very long vectors, wide integers or large aggregates";

/// About how many bytes a module was read from. Positions count them.
pub(crate) fn source_bytes(module: &Module, bodies: &[(GlobalId, Body)]) -> usize {
    let ends = bodies.iter().flat_map(|(_, body)| {
        body.blocks.keys().filter_map(|block| body.insts(block).last()).map(|&end| body.values[end].pos)
    });
    let positions =
        module.globals.values().map(|global| global.pos).chain(ends.map(|pos| module.lines.copies.origin(pos)));
    positions.filter(|&pos| pos != Pos::UNKNOWN).max().map_or(0, |last| last.0 as usize)
}

pub(crate) fn steps_for(source_bytes: usize) -> usize {
    FIXED_STEPS.saturating_add(source_bytes.saturating_mul(STEPS_PER_BYTE))
}

/// The steps for a node or a copy on an edge, with all that later stages do for it when it must be spilled.
pub(crate) fn node_steps(target: &dyn Target, is_recorded: bool) -> usize {
    let of_record = if is_recorded { 120 } else { 0 };
    of_record + if target.allocates_registers() { 72 } else { 10 }
}

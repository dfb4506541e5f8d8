//! Checks blocks, labels and edges.

use super::graph::{ends_path, writes_exec};
use super::{Fault, require};
use crate::code::{Code, Kind, Predecessor};
use warplow_amdgpu_isa::Isa;

pub fn check(isa: Isa, code: &Code) -> Result<(), Fault> {
    let starts = || code.blocks.iter().map(|block| block.start as usize);
    if starts().next() != Some(0) || !starts().chain([code.instrs.len()]).is_sorted() {
        return Err(Fault("the blocks do not divide the instructions".into()));
    }
    if !code.instrs.last().is_some_and(ends_path) {
        return Err(Fault("the wave can run past the last instruction".into()));
    }
    let mut labels = vec![None; code.label_count as usize];
    for (index, instr) in code.instrs.iter().enumerate() {
        let Kind::Label(label) = instr.kind else { continue };
        match labels.get_mut(label as usize) {
            Some(slot @ None) => *slot = Some(index),
            _ => return Err(Fault::at(isa, code, index, "the label is repeated, or beyond the count")),
        }
    }
    for (index, instr) in code.instrs.iter().enumerate() {
        if matches!(instr.kind, Kind::Branch(label) if !matches!(labels.get(label as usize), Some(Some(_)))) {
            return Err(Fault::at(isa, code, index, "the label is nowhere"));
        }
    }
    for (index, block) in code.blocks.iter().enumerate() {
        if index != 0 && block.predecessors.is_empty() && !code.span(index).is_empty() {
            return Err(Fault(format!("no edge leads to block {index}")));
        }
        for &edge in &block.predecessors {
            check_edge(isa, code, &labels, edge, index)
                .map_err(|cause| Fault(format!("the edge from block {} to block {index} {cause}", edge.block)))?;
        }
    }
    Ok(())
}

/// Whether the wave can bring lanes along an edge. `labels` has the index of each.
fn check_edge(
    isa: Isa,
    code: &Code,
    labels: &[Option<usize>],
    edge: Predecessor,
    to: usize,
) -> Result<(), &'static str> {
    require((edge.block as usize) < code.blocks.len(), "comes from no block")?;
    let (source, target) = (code.span(edge.block as usize), code.span(to));
    if edge.waits {
        require((edge.block as usize) < to, "makes lanes wait for a block that the wave has passed")?;
        return require(
            code.instrs[target].iter().any(|it| writes_exec(isa, it)),
            "leaves lanes waiting, and nothing lets them join",
        );
    }
    let leads_there =
        |kind| matches!(kind, Kind::Branch(label) if labels[label as usize].is_some_and(|at| target.contains(&at)));
    let falls_through = source.end == target.start && !code.instrs[source.clone()].last().is_some_and(ends_path);
    // The wave skips a latch that has no code.
    let is_skipped = source.is_empty() || target.is_empty();
    require(
        is_skipped || falls_through || code.instrs[source].iter().any(|instr| leads_there(instr.kind)),
        "has no branch",
    )
}

//! Joins instructions that patterns cannot, because they are not one expression or must not move in the graph.

mod carry;
mod lanes;
mod lds;

pub use carry::prefer_vcc;

use crate::code::{Code, Kind, Step};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::Processor;

pub fn run(isa: Processor, code: &mut Code) {
    if code.steps.iter().any(|step| step.inst.extension.is_dpp()) {
        lanes::fold(isa, code);
    }
    lds::pair(code);
}

/// By unit: how many operands read it, up to 255.
fn count_reads(code: &Code) -> Vec<u8> {
    let mut reads = vec![0u8; code.units.len()];
    for unit in code.steps.iter().flat_map(|step| &step.src).flat_map(|temp| temp.units()) {
        reads[unit.index()] = reads[unit.index()].saturating_add(1);
    }
    reads
}

/// Makes a step nothing, and leaves its place.
fn erase(step: &mut Step) {
    *step = Step { order: step.order, is_joined: step.is_joined, ..Step::new(Kind::Marker, step.inst.op) };
}

//! What this target adds to the record that `warplow explain` shows.
//!
//! `code/holders.rs` follows each node from the virtual registers that lowering gave it, through copies and spills.
//! After allocation, `allocate/record.rs` makes a [`Line`] of that for each item of the program, and the lines go with
//! the items up to the encoder. Their text is taken last, from the output itself.

use crate::abi::Lowering;
use crate::hooks::node;
use crate::lower::meaning_of;
use crate::occupancy::Occupancy;
use crate::output::{KernelResources, wave_limits};
use crate::processor::Config;
use crate::program::Usage;
use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;
use warplow_amdgpu_isa::Operand;
use warplow_codegen::record::{FunctionRecord, Line, Registers};
use warplow_codegen::{Op, Selected};
use warplow_ir::Module;

/// Adds what is known before the machine passes.
#[cold]
pub fn describe_selection(
    record: &mut FunctionRecord,
    config: &Config,
    module: &Module,
    lowering: &Lowering,
    selected: &Selected,
) {
    lowering.place_arguments(record, &module.types, selected.function);
    let roots = record.roots();
    for inst in &selected.machine.insts {
        if let Some(found) = roots[inst.node].and_then(|root| record.matches[root].as_mut()) {
            found.finished_by = found.finished_by.or(meaning_of(inst.opcode).lowered_in());
        }
    }
    for (node, data) in selected.dag.nodes.iter().filter(|(_, data)| data.op == Op::Target) {
        let detail = match data.target_op {
            node::INPUT => config.isa().register_name(Operand::sgpr(0).plus(data.imm as u16), 1).to_string(),
            node::INCOMING_ADDRESS | node::OUTGOING_ADDRESS => format!("stack+{}", data.imm),
            _ => continue,
        };
        record.nodes[node].iter_mut().for_each(|shown| shown.detail.clone_from(&detail));
    }
}

#[cold]
pub fn describe_usage(record: &mut FunctionRecord, config: &Config, occupancy: &Occupancy, usage: &Usage) {
    let accumulators = occupancy.budget - occupancy.vector_limit;
    record.registers = Some(Registers {
        banks: [("SGPR", config.isa().sgpr_count().into()), ("VGPR", occupancy.vector_limit), ("AGPR", accumulators)],
        usage: usage_list([usage.sgprs, usage.vgprs, usage.agprs, 0, usage.frame_bytes]),
        wave_limits: Vec::new(),
    });
}

fn usage_list(counts: [u32; 5]) -> Vec<(&'static str, u32)> {
    ["SGPRs", "VGPRs", "AGPRs", "bytes of LDS", "bytes of scratch"].into_iter().zip(counts).collect()
}

/// Adds each kernel's totals, and gives the lines their text, with the labels and directives between them.
#[cold]
pub fn describe_output(
    records: &mut [FunctionRecord],
    config: &Config,
    module: &Module,
    assembly: &[u8],
    kernels: &[KernelResources],
) {
    for (record, kernel) in records.iter_mut().filter(|record| record.is_kernel).zip(kernels) {
        if let Some((registers, function)) = record.registers.as_mut().zip(module.globals[record.id].as_function()) {
            registers.usage =
                usage_list([kernel.sgprs, kernel.vgprs, kernel.agprs, kernel.lds_bytes, kernel.scratch_bytes]);
            registers.wave_limits = wave_limits(config, function, kernel).into_iter().flatten().collect();
        }
    }
    let mut by_last_line: FxHashMap<Vec<u8>, &mut FunctionRecord> =
        records.iter_mut().map(|record| (format!(".Lend{}:", record.id.index()).into_bytes(), record)).collect();
    let mut function: Vec<&[u8]> = Vec::new();
    for text in assembly.split(|&byte| byte == b'\n') {
        if let Some(record) = by_last_line.remove(text) {
            let mut instructions = std::mem::take(&mut record.code).into_iter();
            record.code.extend(function.iter().map(|&text| {
                let is_instruction = text.starts_with(b"\t") && !text.starts_with(b"\t.");
                let line = if is_instruction { instructions.next() } else { None };
                Line { text: text.into(), ..line.unwrap_or_default() }
            }));
            debug_assert!(instructions.next().is_none(), "each instruction has a line");
            record.add_spilled_arguments();
        } else if text.is_empty() {
            function.clear();
        } else {
            function.push(text);
        }
    }
}

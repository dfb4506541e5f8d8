//! Turns allocated code into a [`Program`]: real instructions, with the prologue, the epilogues and inline assembly.

mod asm;
mod copies;
mod whole_wave;

pub use asm::{AsmError, assemble_with};

use crate::abi::Lowering;
use crate::code::{Async, Code, Kind, RETURN_ADDRESS, instruction, is_packed_float};
use crate::frame::Frame;
use crate::kernel::Inputs;
use crate::processor::Config;
use crate::program::{Item, Program, Usage};
use crate::scratch;
use warplow_amdgpu_isa::{Bundle, Inst, Isa, Op, Operand};
use warplow_codegen::Dag;
use warplow_ir::Pos;

/// The program and, if the code is recorded, the first item of each instruction. `usage` is the allocator's.
pub fn resolve(
    lowering: &Lowering,
    dag: &Dag,
    code: &Code,
    frame: &Frame,
    usage: Usage,
    pairs_copies: bool,
) -> Result<(Program, Vec<u32>), AsmError> {
    let (config, isa) = (&lowering.config, lowering.config.isa());
    let (mut items, mut names_spare_halves) = (Vec::with_capacity(code.instrs.len()), false);
    if lowering.preloaded != 0 {
        items.push(preload_header(config, lowering));
    }
    let sets_up_scratch = config.sets_up_scratch() && frame.is_used();
    if sets_up_scratch && lowering.is_kernel {
        scratch::set_up(config, lowering.inputs, lowering.preloaded, &mut |inst| items.push(Item::Inst(inst)));
    }
    let scaling = |inst: fn(Isa) -> Inst| (sets_up_scratch && config.passes_scratch_resource()).then(|| inst(isa));
    items.extend(scaling(scratch::unscale_pointer).filter(|_| !lowering.is_kernel).map(Item::Inst));
    frame.prologue(isa, &mut items);
    let mut positions = Vec::with_capacity(if code.has_lines { code.instrs.len() } else { 0 });
    let mut starts = Vec::new();
    let mut switch = whole_wave::Switch::new(isa, code);
    for instr in &code.instrs {
        if code.holders.is_some() {
            starts.push(items.len() as u32);
        }
        if code.has_lines
            && !matches!(instr.kind, Kind::Copy | Kind::Label(_) | Kind::Marker | Kind::Barrier(_) | Kind::Group { .. })
        {
            positions.push((items.len() as u32, instr.node.expand().map_or(Pos::UNKNOWN, |node| dag[node].pos)));
        }
        names_spare_halves |= is_packed_float(instr.inst.op);
        if instr.kind == Kind::Marker || code.is_idle_copy(instr) {
            continue;
        }
        switch.prepare_for(instr, &mut items);
        if instr.is_apart_from_copies {
            items.push(Item::Async(Async::Apart));
        }
        let inst = || instr.with_registers(isa, |temp| code.register(temp));
        match instr.kind {
            Kind::Machine if sets_up_scratch => {
                scratch::with_legal_addresses(isa, inst(), &mut |inst| items.push(Item::Inst(inst)))
            }
            Kind::Machine => {
                if let Item::Inst(inst) = items.push_mut(Item::Inst(instr.inst)) {
                    instr.put_registers(isa, inst, |temp| code.register(temp));
                }
            }
            Kind::Copy => copies::push(isa, inst(), pairs_copies, &mut items),
            Kind::Label(label) => items.push(Item::Label(label)),
            Kind::Branch(label) => items.push(Item::Branch(instr.inst.op, label)),
            Kind::Address(global) => items.push(Item::Address(inst().dst, global)),
            Kind::Asm(index) => {
                let (statement, operands) = &code.asm[index as usize];
                items.push(Item::Asm(asm::assemble(isa, code, frame, &lowering.asm[*statement], operands)?));
            }
            Kind::Async(step) => items.push(Item::Async(step)),
            Kind::Marker | Kind::Barrier(_) | Kind::Group { .. } => {}
            Kind::Call => {
                let call = Some(instruction(Op::SSwappcB64, &[RETURN_ADDRESS], &[RETURN_ADDRESS]));
                let steps = [scaling(scratch::scale_pointer), call, scaling(scratch::unscale_pointer)];
                items.extend(steps.into_iter().flatten().map(Item::Inst));
            }
            Kind::Return => {
                frame.epilogue(isa, &mut items);
                items.extend(scaling(scratch::scale_pointer).map(Item::Inst));
                items.push(Item::Inst(instruction(Op::SSetpcB64, &[], &[RETURN_ADDRESS])));
            }
            Kind::Lane(lane) => {
                let reloads = instr.dst[0].is_present();
                let register = if reloads { inst().dst[0] } else { inst().src[0] };
                items.push(Item::Inst(frame.lane_access(isa, register, lane, reloads)));
            }
        }
    }

    let granule = if names_spare_halves { 2 } else { 1 };
    let initial = if lowering.is_kernel { lowering.inputs.initial_sgprs(config, lowering.preloaded) } else { 0 };
    let has_reserved = code.has_stack_registers() || sets_up_scratch;
    let reserved = if has_reserved { u128::BITS - code.reserved_sgprs().leading_zeros() } else { 0 };
    let usage = Usage {
        sgprs: usage.sgprs.next_multiple_of(granule).max(initial).max(reserved),
        vgprs: usage.vgprs.next_multiple_of(granule),
        frame_bytes: frame.bytes().saturating_add(lowering.outgoing_bytes as u32),
        has_dynamic_alloca: code.has_dynamic_alloca,
        callees: lowering.calls.iter().filter_map(|call| call.direct).collect(),
        calls_indirectly: lowering.calls.iter().any(|call| call.direct.is_none()),
        ..usage
    };
    let (label_count, inputs) = (code.label_count, lowering.inputs);
    Ok((Program { items, positions, label_count, usage, inputs, ..Program::default() }, starts))
}

/// Firmware that preloads arguments enters a kernel 256 bytes in. Older firmware enters here, and loads them.
fn preload_header(config: &Config, lowering: &Lowering) -> Item {
    const HEADER_WORDS: usize = 64;
    let segment = Operand::sgpr(lowering.inputs.register(Inputs::ARGUMENTS, config, 0) as u8);
    let (first, mut loaded, mut header) = (lowering.inputs.user_sgprs(config), 0, Vec::new());
    while loaded < lowering.preloaded {
        let (register, left) = (first + loaded, lowering.preloaded - loaded);
        let log2 = left.ilog2().min(if register % 4 == 0 { 3 } else { register.trailing_zeros() });
        let op = [Op::SLoadB32, Op::SLoadB64, Op::SLoadB128, Op::SLoadB256][log2 as usize];
        let load = instruction(op, &[Operand::sgpr(register as u8)], &[Operand::NONE, Operand::NONE, segment]);
        header.push(Inst { imm: 4 * loaded as i32, ..load });
        loaded += 1 << log2;
    }
    let padding = HEADER_WORDS - 2 * header.len() - 2;
    header.extend([
        instruction(Op::SWaitcnt, &[], &[]),
        Inst { imm: padding as i32, ..instruction(Op::SBranch, &[], &[]) },
    ]);
    header.extend(std::iter::repeat_n(instruction(Op::SNop, &[], &[]), padding));
    Item::Asm(header.into_iter().map(Bundle::from).collect())
}

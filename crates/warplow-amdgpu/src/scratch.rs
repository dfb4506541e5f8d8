//! Scratch memory on the processors whose hardware does not set it up, which are those before CDNA3 and RDNA3.
//!
//! There LLVM reaches the stack through a buffer resource in s0 to s3, and its stack pointer counts the bytes of a whole
//! wave. Warplow uses scratch instructions, which see the same memory, and counts the bytes of one lane. So that the
//! two can call each other, the resource is passed along untouched, and the pointer is scaled at each call.
//! `+enable-flat-scratch` drops both, for LLVM as for Warplow.

use crate::code::{FRAME_POINTER, STACK_POINTER, instruction, with_constant};
use crate::kernel::Inputs;
use crate::processor::{Config, ScratchBase};
use warplow_amdgpu_isa::{Format, Inst, Isa, Op, Operand};

/// Holds zero in a kernel, whose frame starts there, if an access must have an address.
const ZERO_BASE: Operand = FRAME_POINTER;

/// The scalar registers that must not be given to values, a bit each.
pub fn kept_registers(config: &Config, is_kernel: bool, inputs: Inputs) -> u128 {
    let has_resource = config.passes_scratch_resource() && (!is_kernel || inputs.contains(Inputs::SCRATCH_RESOURCE));
    let has_zero = is_kernel && !config.isa().has_constant_scratch_addresses();
    (0xf * u128::from(has_resource)) | u128::from(has_zero) << ZERO_BASE.index()
}

/// What a kernel with a stack does first, while its initial registers are as the hardware has left them.
pub fn set_up(config: &Config, inputs: Inputs, preloaded: u32, push: &mut impl FnMut(Inst)) {
    let start = Operand::sgpr(inputs.register(Inputs::SCRATCH_START, config, preloaded) as u8);
    let wave_offset = Operand::sgpr(inputs.initial_sgprs(config, preloaded) as u8 - 1);
    let mut add_offset = |to: Operand, from: Operand| {
        push(instruction(Op::SAddU32, &[to], &[from, wave_offset]));
        push(instruction(Op::SAddcU32, &[to.plus(1)], &[from.plus(1), Operand::ZERO]));
    };
    if inputs.contains(Inputs::SCRATCH_RESOURCE) {
        add_offset(Operand::sgpr(0), Operand::sgpr(0));
    }
    if config.processor.scratch_base == ScratchBase::InScalarRegisters {
        add_offset(Operand::FLAT_SCRATCH, start);
    } else {
        /// `hwreg(HW_REG_FLAT_SCR_LO)`, which the high word follows.
        const FLAT_SCRATCH: i32 = 0xf814;
        add_offset(start, start);
        for half in 0..2 {
            push(Inst { imm: FLAT_SCRATCH + i32::from(half), ..instruction(Op::SSetregB32, &[], &[start.plus(half)]) });
        }
    }
    if !config.isa().has_constant_scratch_addresses() {
        push(instruction(Op::SMovB32, &[ZERO_BASE], &[Operand::ZERO]));
    }
}

/// Makes the stack pointer count the bytes of the wave, as a callee or the caller expects.
pub fn scale_pointer(isa: Isa) -> Inst {
    shift_pointer(isa, Op::SLshlB32)
}

pub fn unscale_pointer(isa: Isa) -> Inst {
    shift_pointer(isa, Op::SLshrB32)
}

fn shift_pointer(isa: Isa, op: Op) -> Inst {
    with_constant(instruction(op, &[STACK_POINTER], &[STACK_POINTER]), 1, isa.wave_size().ilog2())
}

/// Gives a scratch access as many addresses as it can have. Only a far spill has two, and its vector one is its own.
pub fn with_legal_addresses(isa: Isa, mut inst: Inst, push: &mut impl FnMut(Inst)) {
    if isa.row(inst.op).is_some_and(|row| row.format == Format::Scratch) {
        match (inst.src[Inst::ADDRESS], inst.src[Inst::BASE]) {
            (Operand::NONE, Operand::NONE) if !isa.has_constant_scratch_addresses() => inst.src[Inst::BASE] = ZERO_BASE,
            (Operand::NONE, _) | (_, Operand::NONE) => {}
            _ if isa.has_two_scratch_addresses() => {}
            (address, base) => {
                push(instruction(Op::VAddNcU32, &[address], &[base, address]));
                inst.src[Inst::BASE] = Operand::NONE;
            }
        }
    }
    push(inst);
}

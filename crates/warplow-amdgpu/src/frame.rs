//! The stack frame, and the code that sets it up and takes it down.
//!
//! A function saves the registers that its caller may rely on: scalar ones in lanes, vector ones in the frame. A
//! register whose lanes are written one by one is saved with all lanes on, since it loses inactive ones too.

use crate::abi::{Lowering, STACK_ALIGN};
use crate::code::{
    ALIGNED_POINTER, Bank, Code, FRAME_POINTER, RETURN_ADDRESS, STACK_POINTER, instruction, survives_calls,
    with_constant,
};
use crate::program::Item;
use warplow_amdgpu_isa::{Inst, Isa, Op, Operand};
use warplow_codegen::Dag;

#[derive(Default)]
pub struct Frame {
    is_kernel: bool,
    moves_stack: bool,
    /// The alignment of the allocas, if they have a base of their own.
    realignment: Option<u32>,
    locals_start: u32,
    locals_bytes: u32,
    /// The lanes that spills have, which come before those of the saved registers.
    spill_lanes: u32,
    saved_scalars: Vec<Operand>,
    lane_registers: Vec<Operand>,
    saved_vectors: Vec<Operand>,
    saves_start: u32,
}

impl Frame {
    /// One with no stack arguments and no allocas.
    pub fn empty(code: &Code) -> Self {
        Self { is_kernel: code.frame_base.is_none(), moves_stack: code.moves_stack, ..Self::default() }
    }

    pub fn new(lowering: &Lowering, dag: &Dag, code: &Code) -> Self {
        Self {
            realignment: lowering.realigns.then(|| dag.frame_align.bytes().min(1 << 30) as u32),
            locals_start: lowering.locals_start() as u32,
            locals_bytes: dag.frame_size as u32,
            ..Self::empty(code)
        }
    }

    /// Whether anything is addressed from the stack pointer or, in a kernel, lies in scratch memory.
    pub fn is_used(&self) -> bool {
        self.moves_stack || self.bytes() != 0
    }

    pub fn points_with(&self, register: Operand) -> bool {
        match register {
            STACK_POINTER => !self.is_kernel || self.moves_stack,
            FRAME_POINTER => self.moves_stack && !self.is_kernel,
            ALIGNED_POINTER => self.realignment.is_some(),
            _ => false,
        }
    }

    pub fn spills_start(&self) -> u32 {
        (self.locals_start + self.realignment.unwrap_or(0) + self.locals_bytes).next_multiple_of(4)
    }

    /// Every register from s30 on is kept, which callers from any LLVM are content with.
    pub fn choose_saved_scalars(&mut self, used: &[bool; 256], spill_lanes: u32) {
        let is_changed = |&register: &Operand| {
            register != STACK_POINTER && (self.points_with(register) || used[usize::from(register.index())])
        };
        let saved = (RETURN_ADDRESS.index()..106).map(Operand::sgpr).filter(is_changed).filter(|_| !self.is_kernel);
        (self.saved_scalars, self.spill_lanes) = (saved.collect(), spill_lanes);
    }

    pub fn lanes(&self) -> u32 {
        self.spill_lanes + self.saved_scalars.len() as u32
    }

    pub fn finish(&mut self, used: &[[bool; 256]; 3], lane_registers: &[u32], spills_end: u32) {
        self.lane_registers = lane_registers.iter().map(|&index| Bank::Vector.register(index)).collect();
        self.saves_start = spills_end;
        for bank in [Bank::Vector, Bank::Accumulator].into_iter().filter(|_| !self.is_kernel) {
            let kept = (0..256).filter(|&index| used[bank as usize][index as usize] && survives_calls(bank, index));
            self.saved_vectors.extend(
                kept.map(|index| bank.register(index)).filter(|register| !self.lane_registers.contains(register)),
            );
        }
    }

    /// Notes in the code which registers the frame takes care of.
    pub fn note_registers(&self, code: &mut Code) {
        code.lane_registers.clone_from(&self.lane_registers);
        code.saved_registers = [&self.saved_scalars[..], &self.saved_vectors].concat();
    }

    pub fn bytes(&self) -> u32 {
        let saved = if self.is_kernel { 0 } else { self.lane_registers.len() + self.saved_vectors.len() };
        (self.saves_start + 4 * saved as u32).next_multiple_of(if self.moves_stack {
            STACK_ALIGN.bytes() as u32
        } else {
            4
        })
    }

    /// Moves a scalar register to or from its lane.
    pub fn lane_access(&self, isa: Isa, register: Operand, lane: u32, reloads: bool) -> Inst {
        let holder = self.lane_registers[(lane / isa.wave_size()) as usize];
        let inst = if reloads {
            instruction(Op::VReadlaneB32, &[register], &[holder])
        } else {
            instruction(Op::VWritelaneB32, &[holder], &[register])
        };
        with_constant(inst, 1, lane % isa.wave_size())
    }

    pub fn prologue(&self, isa: Isa, out: &mut Vec<Item>) {
        let mut push = |inst| out.push(Item::Inst(inst));
        if self.is_kernel {
            if self.moves_stack {
                push(with_constant(instruction(Op::SMovB32, &[STACK_POINTER], &[]), 0, self.bytes()));
            }
            return;
        }
        self.transfer_vectors(isa, false, &mut push);
        (self.spill_lanes..)
            .zip(&self.saved_scalars)
            .for_each(|(lane, &register)| push(self.lane_access(isa, register, lane, false)));
        if let Some(align) = self.realignment {
            push(add(ALIGNED_POINTER, STACK_POINTER, self.locals_start + align - 1));
            push(with_constant(instruction(Op::SAndB32, &[ALIGNED_POINTER], &[ALIGNED_POINTER]), 1, !(align - 1)));
        }
        if self.moves_stack {
            push(instruction(Op::SMovB32, &[FRAME_POINTER], &[STACK_POINTER]));
            push(add(STACK_POINTER, STACK_POINTER, self.bytes()));
        }
    }

    pub fn epilogue(&self, isa: Isa, out: &mut Vec<Item>) {
        let mut push = |inst| out.push(Item::Inst(inst));
        if self.moves_stack {
            push(instruction(Op::SMovB32, &[STACK_POINTER], &[FRAME_POINTER]));
        }
        (self.spill_lanes..)
            .zip(&self.saved_scalars)
            .for_each(|(lane, &register)| push(self.lane_access(isa, register, lane, true)));
        self.transfer_vectors(isa, true, &mut push);
    }

    /// Saves or restores the vector registers. VCC, which is free on entry and on return, holds `exec` meanwhile.
    fn transfer_vectors(&self, isa: Isa, restores: bool, push: &mut impl FnMut(Inst)) {
        let is_far = !isa.global_offsets().contains(&self.bytes().into())
            && self.lane_registers.len() + self.saved_vectors.len() != 0;
        let mut offsets = (if is_far { 0 } else { self.saves_start as i32 }..).step_by(4);
        let mut access = |register: Operand| {
            let (op, dst, data) = if restores {
                (Op::ScratchLoadB32, register, Operand::NONE)
            } else {
                (Op::ScratchStoreB32, Operand::NONE, register)
            };
            Inst { imm: offsets.next().unwrap_or(0), ..instruction(op, &[dst], &[Operand::NONE, data, STACK_POINTER]) }
        };
        if is_far {
            push(add(STACK_POINTER, STACK_POINTER, self.saves_start));
        }
        if !self.lane_registers.is_empty() {
            let [save, copy] = if isa.wave_size() == 64 {
                [Op::SOrSaveexecB64, Op::SMovB64]
            } else {
                [Op::SOrSaveexecB32, Op::SMovB32]
            };
            push(with_constant(instruction(save, &[Operand::VCC], &[]), 0, u32::MAX));
            self.lane_registers.iter().for_each(|&register| push(access(register)));
            push(instruction(copy, &[Operand::EXEC], &[Operand::VCC]));
        }
        self.saved_vectors.iter().for_each(|&register| push(access(register)));
        if is_far {
            push(add(STACK_POINTER, STACK_POINTER, self.saves_start.wrapping_neg()));
        }
    }
}

fn add(result: Operand, base: Operand, bytes: u32) -> Inst {
    with_constant(instruction(Op::SAddI32, &[result], &[base]), 1, bytes)
}

//! Turns all lanes on around the instructions of whole-wave mode. It comes after allocation, so that the allocator's moves
//! touch only active lanes wherever they stand.

use crate::code::{Bank, Code, Instr, Kind, instruction, with_constant};
use crate::program::Item;
use warplow_amdgpu_isa::{Isa, Op, Operand};

pub struct Switch<'a> {
    code: &'a Code,
    /// The move of a mask, which unlike `s_or_saveexec` leaves SCC alone.
    op: Op,
    is_on: bool,
}

impl<'a> Switch<'a> {
    pub fn new(isa: Isa, code: &'a Code) -> Self {
        Self { code, op: if isa.wave_size() == 64 { Op::SMovB64 } else { Op::SMovB32 }, is_on: false }
    }

    #[inline]
    pub fn prepare_for(&mut self, instr: &Instr, items: &mut Vec<Item>) {
        let Some(keeper) = self.code.exec_keeper.filter(|_| instr.is_whole_wave != self.is_on) else { return };
        let is_scalar = |temp| self.code.bank(temp) == Bank::Scalar;
        let is_scalar_move = instr.kind == Kind::Copy
            && is_scalar(instr.dst[0])
            && if instr.src[0].is_present() { is_scalar(instr.src[0]) } else { instr.copied_constant().is_some() };
        if is_scalar_move {
            return;
        }
        self.is_on = instr.is_whole_wave;
        let copy = |to, from| instruction(self.op, &[to], &[from]);
        if self.is_on {
            items.extend(
                [copy(keeper, Operand::EXEC), with_constant(copy(Operand::EXEC, keeper), 0, u32::MAX)].map(Item::Inst),
            );
        } else {
            items.push(Item::Inst(copy(Operand::EXEC, keeper)));
        }
    }
}

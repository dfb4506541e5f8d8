//! Removes the instructions whose results nothing reads. They are halves of 64-bit operations, which patterns make whole.

use crate::code::{Code, Instr, Kind, Order};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Implicit, Isa, Operand};

pub fn remove(isa: Isa, code: &mut Code) {
    let mut reads = code.count_reads();
    // SCC and VCC, where an instruction further on needs them. Each is read in the block that writes it.
    let (mut needed, mut dead) = (Implicit::empty(), Vec::new());
    for (index, instr) in code.instrs.iter().enumerate().rev() {
        let (implicit_reads, implicit_writes) = flags(isa, instr);
        if matches!(instr.kind, Kind::Machine | Kind::Copy)
            && instr.order == Order::Free
            && instr.dst[0].is_present()
            && !needed.intersects(implicit_writes)
            && reads[instr.dst[0].vreg(0).index()] == 0
            && instr.writes().all(|vreg| reads[vreg.index()] == 0)
        {
            instr.reads().for_each(|vreg| reads[vreg.index()] -= 1);
            dead.push(index);
        } else {
            needed = needed.difference(implicit_writes) | implicit_reads;
        }
    }
    dead.reverse();
    for &index in &dead {
        // If it starts a bundle, the next instruction now does.
        if let [instr, next, ..] = &mut code.instrs[index..] {
            next.is_joined &= instr.is_joined;
        }
    }
    code.remove(&dead);
}

/// Which of SCC and VCC it reads and writes.
fn flags(isa: Isa, instr: &Instr) -> (Implicit, Implicit) {
    let Some(row) = isa.row(instr.inst.op).filter(|_| matches!(instr.kind, Kind::Machine | Kind::Branch(_))) else {
        return (Implicit::empty(), Implicit::empty());
    };
    let named = |operands: &[Operand]| if operands.contains(&Operand::VCC) { Implicit::VCC } else { Implicit::empty() };
    (row.reads | named(&instr.inst.src), row.writes | named(&instr.inst.dst))
}

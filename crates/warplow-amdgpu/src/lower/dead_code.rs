//! Removes the instructions whose results nothing reads. They are halves of 64-bit operations, which patterns make whole.

use crate::code::{Code, Instr, Kind, Order};
use cranelift_entity::EntityRef;
use warplow_amdgpu_isa::{Implicit, Isa, Operand};

pub fn remove(isa: Isa, code: &mut Code) {
    // What may move writes values that only later instructions read, so one walk finds all.
    let mut is_read = vec![false; code.vregs.len()];
    // SCC and VCC, where an instruction further on needs them. Each is read in the block that writes it.
    let (mut needed, mut dead) = (Implicit::empty(), Vec::new());
    for (index, instr) in code.instrs.iter().enumerate().rev() {
        let (implicit_reads, implicit_writes) = flags(isa, instr);
        if instr.dst[0].is_present()
            && !is_read[instr.dst[0].vreg(0).index()]
            && matches!(instr.kind, Kind::Machine | Kind::Copy)
            && instr.order == Order::Free
            && !instr.tied
            && !needed.intersects(implicit_writes)
            && instr.writes().all(|vreg| !is_read[vreg.index()])
        {
            dead.push(index);
        } else {
            instr.each_read(|vreg| is_read[vreg.index()] = true);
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
    let vcc_if = |is_named| if is_named { Implicit::VCC } else { Implicit::empty() };
    (
        row.reads | vcc_if(instr.inst.has_source(Operand::VCC)),
        row.writes | vcc_if(instr.inst.has_destination(Operand::VCC)),
    )
}

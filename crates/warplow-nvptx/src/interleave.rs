//! Computes each value where it is first needed, in a function that loads vectors too long for a thread's registers.
//!
//! The graph has all lanes of one operation before any of the next. `ptxas` repairs that only in part: it spills, and
//! takes time and memory that grow with the square of the length.

use cranelift_entity::EntityRef;
use warplow_codegen::{Dag, MachineFunction, MachineInst, Operand, Vt};
use warplow_ir::Effects;

/// Half of what a thread can have, since an operation has two operands.
pub const MOST_REGISTERS: usize = 128;

struct Order<'a> {
    machine: &'a MachineFunction,
    /// By register: the instruction that defines it, while that is put off.
    put_off: Vec<Option<u32>>,
    insts: Vec<MachineInst>,
    /// Instructions, each with the next of its operands to look at.
    stack: Vec<(u32, usize)>,
}

pub fn run(dag: &Dag, machine: &mut MachineFunction) {
    let (put_off, insts) = (vec![None; machine.types.len()], Vec::with_capacity(machine.insts.len()));
    let mut order = Order { machine, put_off, insts, stack: Vec::new() };
    for block in machine.blocks.iter().map(|block| block.start..block.start + block.len) {
        let (mut reads, mut pure) = (Vec::new(), Vec::new());
        for index in block.clone() {
            let inst = &machine.insts[index as usize];
            let is_last = index + 1 == block.end;
            let has_glue = inst.results().any(|result| machine.types[result.index()] == Vt::Glue)
                || dag.operands(inst.node).last().is_some_and(|&last| dag[last].vt == Vt::Glue);
            match dag[inst.node].effects {
                effects @ (Effects::None | Effects::Reads) if !is_last && !has_glue && inst.results != 0 => {
                    inst.results().for_each(|result| order.put_off[result.index()] = Some(index));
                    if effects == Effects::Reads { &mut reads } else { &mut pure }.push(index);
                }
                effects => {
                    order.place_operands(index);
                    if is_last {
                        pure.drain(..).for_each(|index| order.place_if_put_off(index));
                    }
                    if is_last || effects >= Effects::Pinned {
                        reads.drain(..).for_each(|index| order.place_if_put_off(index));
                    }
                    order.insts.push(*inst);
                }
            }
        }
    }
    machine.insts = order.insts;
}

impl Order<'_> {
    fn place_if_put_off(&mut self, index: u32) {
        if self.put_off[self.machine.insts[index as usize].first_result.index()].is_some() {
            self.place_operands(index);
            self.place(index);
        }
    }

    fn place_operands(&mut self, root: u32) {
        self.stack.push((root, 0));
        while let Some((index, next)) = self.stack.pop() {
            match self.machine.operands(&self.machine.insts[index as usize]).get(next) {
                Some(operand) => {
                    self.stack.push((index, next + 1));
                    if let Operand::Reg(reg) = operand {
                        self.stack.extend(self.put_off[reg.index()].map(|definition| (definition, 0)));
                    }
                }
                None if index != root => self.place(index),
                None => {}
            }
        }
    }

    fn place(&mut self, index: u32) {
        let inst = self.machine.insts[index as usize];
        inst.results().for_each(|result| self.put_off[result.index()] = None);
        self.insts.push(inst);
    }
}

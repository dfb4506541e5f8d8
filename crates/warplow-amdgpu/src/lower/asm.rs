//! Inline assembly: its operands' registers, and what the later passes must know of its instructions.

use super::{Lowerer, Value, Word, Words};
use crate::abi::{AsmInfo, AsmOperand};
use crate::code::{Bank, Instr, Kind, Order, Spaces, Temp};
use crate::counters::{Counter, Wait, is_wait};
use crate::resolve::assemble_with;
use warplow_amdgpu_isa::{Format, Immediate, Implicit, Inst, Isa, Op, Operand, Pipeline, Row, Traits};
use warplow_ir::Effects;

impl Lowerer<'_> {
    /// Outputs come to life before the statement and inputs die after it, so none shares a register with another.
    pub(super) fn inline_asm(&mut self, index: usize, operands: &[Value]) -> Words {
        let info = &self.lowering.asm[index];
        let words: Vec<Word> = operands.iter().flat_map(|value| self.plain(value)).collect();
        let (mut temps, mut rest) = (Vec::<Temp>::new(), &words[..]);
        for (place, &operand) in info.operands.iter().enumerate() {
            let temp = match operand {
                AsmOperand::Registers { fixed: Some(first), words, .. } => self.code.fixed_temp(first, words.into()),
                AsmOperand::Registers { bank, words, .. } => self.code.pinned_temp(bank, words.into()),
                AsmOperand::Tied(output) => temps[output],
                AsmOperand::Immediate(_) => Temp::default(),
            };
            if place >= info.outputs {
                self.copy_into(temp, rest);
                rest = &rest[temp.len.into()..];
            }
            temps.push(temp);
        }
        let is_tied = |&output: &usize| {
            info.operands.iter().any(|operand| matches!(*operand, AsmOperand::Tied(tied) if tied == output))
        };
        let clobbered: Vec<Temp> = info.clobbers.iter().map(|&register| self.code.fixed_temp(register, 1)).collect();
        for (output, &temp) in temps[..info.outputs].iter().enumerate() {
            self.push(Instr { tied: is_tied(&output), ..Instr::marker().writing(temp) });
        }
        clobbered.iter().for_each(|&temp| self.push(Instr::marker().writing(temp)));
        // Unrolled code repeats a statement many times.
        if self.code.asm.last().is_none_or(|&(last, _)| self.lowering.asm[last] != *info) {
            self.asm = Behaviour::of(self.isa, info);
        }
        let writes_late = self.asm.writes_late;
        self.push(Instr { writes_late, ..Instr::new(Kind::Asm(self.code.asm.len() as u32), Op::SNop) });
        temps.iter().chain(&clobbered).for_each(|&temp| self.push(Instr::marker().reading(temp)));
        let results = temps[..info.outputs].iter().flat_map(|&temp| self.copy_out(temp)).collect();
        self.code.asm.push((index, temps));
        results
    }
}

pub struct Behaviour {
    pub order: Order,
    writes_late: bool,
}

type Line = (Inst, &'static Row);

impl Behaviour {
    pub const UNKNOWN: Self = Self { order: Order::Fixed, writes_late: false };

    /// Found by assembling the statement with any registers. What is wrong with it is reported when it has its own.
    fn of(isa: Isa, statement: &AsmInfo) -> Self {
        let registers = trial_registers(statement);
        let Ok(bundles) = assemble_with(isa, statement, &registers) else { return Self::UNKNOWN };
        let insts = bundles.iter().flat_map(|bundle| [bundle.first].into_iter().chain(bundle.second));
        let lines: Vec<Line> = insts.filter_map(|inst| Some((inst, isa.row(inst.op)?))).collect();
        Self { order: order(statement, &lines), writes_late: writes_late(isa, &registers[..statement.outputs], &lines) }
    }
}

/// The first register of each operand, and how many it has.
fn trial_registers(statement: &AsmInfo) -> Vec<(Operand, u8)> {
    let (mut registers, mut next) = (Vec::new(), [0u32; 3]);
    for &operand in &statement.operands {
        registers.push(match operand {
            AsmOperand::Registers { fixed: Some(first), words, .. } => (first, words),
            AsmOperand::Registers { bank, words, .. } => {
                let align = u32::from(words).next_power_of_two().min(if bank == Bank::Scalar { 4 } else { 2 });
                let first = next[bank as usize].next_multiple_of(align);
                next[bank as usize] = first + u32::from(words);
                (bank.register(first), words)
            }
            AsmOperand::Tied(output) => registers[output],
            AsmOperand::Immediate(_) => (Operand::NONE, 0),
        });
    }
    registers
}

/// A statement with side effects keeps its place among accesses and among its like, as in LLVM. Arithmetic may pass it.
fn order(statement: &AsmInfo, lines: &[Line]) -> Order {
    let names_register = |operand: &AsmOperand| matches!(operand, AsmOperand::Registers { fixed: Some(_), .. });
    let first_with_scc = lines.iter().find(|(_, row)| (row.reads | row.writes).contains(Implicit::SCC));
    if !statement.clobbers.is_empty()
        || statement.operands.iter().any(names_register)
        || first_with_scc.is_some_and(|(_, row)| row.reads.contains(Implicit::SCC))
    {
        return Order::Fixed;
    }
    let declared = match statement.effects {
        Effects::None | Effects::Pinned => Order::Free,
        Effects::Reads => Order::Load(Spaces::ANY),
        Effects::Any => Order::Store(Spaces::ANY),
    };
    lines.iter().map(order_of_line).fold(declared, Order::and)
}

fn order_of_line((inst, row): &Line) -> Order {
    let is_named = |register: &Operand| (Operand::FLAT_SCRATCH..=Operand::EXEC_HI).contains(register);
    let is_shared = |register: &Operand| is_named(register) && !matches!(*register, Operand::M0 | Operand::NULL);
    let reads_state =
        |operand: &Operand| matches!(*operand, Operand::VCC | Operand::VCC_HI | Operand::VCCZ | Operand::SCC);
    if inst.dst.iter().any(is_shared)
        || inst.src.iter().any(reads_state)
        || row.reads.contains(Implicit::VCC)
        || row.writes.intersects(Implicit::VCC | Implicit::EXEC)
        || row.traits.contains(Traits::INDEXED)
        || row.imm == Immediate::Hwreg
    {
        return Order::Fixed;
    }
    // One statement may leave M0 for another.
    let has_m0 = inst.dst.contains(&Operand::M0)
        || inst.src.contains(&Operand::M0)
        || (row.reads | row.writes).contains(Implicit::M0);
    match (inst.op, row.format) {
        (op, _) if is_wait(op) || op == Op::SSleep => Order::Store(Spaces::ANY),
        (Op::SNop, _) => Order::Free,
        // Branches, modes, messages and clocks.
        (_, Format::Sopp) | (Op::SGetpcB64 | Op::SSetpcB64 | Op::SSwappcB64 | Op::SMemtime | Op::SMemrealtime, _) => {
            Order::Fixed
        }
        _ if has_m0 => Order::Store(Spaces::ANY),
        _ if row.pipeline == Pipeline::Scalar || row.pipeline.is_vector_alu() => Order::Free,
        // Even a load keeps its place, since the program may be counting them for a wait of its own.
        _ => Order::Store(Spaces::ANY),
    }
}

/// Whether a load into an output may still be in flight at the statement's end.
fn writes_late(isa: Isa, outputs: &[(Operand, u8)], lines: &[Line]) -> bool {
    let has_branch = lines.iter().any(|(_, row)| row.imm == Immediate::Branch);
    // The counters that such loads have raised, a bit each.
    let mut pending = 0u8;
    for (inst, row) in lines {
        let [start, end] = [inst.dst[0], inst.dst[0].plus(row.dst_dwords(inst, 0).into())];
        if outputs.iter().any(|&(first, words)| start < first.plus(words.into()) && first < end) {
            let raised = [
                (if row.samples() { Counter::Sample.on(isa) } else { Counter::Load }, row.pipeline.is_vector_memory()),
                (Counter::Lds, matches!(row.pipeline, Pipeline::Lds | Pipeline::Flat)),
                (Counter::Scalar.on(isa), row.pipeline == Pipeline::ScalarMemory),
            ];
            raised.into_iter().for_each(|(counter, is_raised)| pending |= u8::from(is_raised) << counter as u8);
        }
        if let Some(Wait(counts)) = Wait::of(isa, inst).filter(|_| !has_branch) {
            (0..).zip(counts).for_each(|(counter, count)| pending &= !(u8::from(count == 0) << counter));
        }
    }
    pending != 0
}

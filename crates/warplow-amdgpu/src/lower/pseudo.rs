//! The instructions of the pattern files that are not real: regrouping words, the stack and calls.

use super::opcodes::Pseudo;
use super::{Lowerer, Value, Word, Words, words_of};
use crate::abi::STACK_ALIGN;
use crate::code::{
    ALIGNED_POINTER, Async, Bank, Classes, Instr, Kind, RETURN_ADDRESS, STACK_POINTER, Temp, instruction, with_constant,
};
use crate::hooks::node;
use crate::space;
use cranelift_entity::EntityRef;
use smallvec::smallvec;
use warplow_amdgpu_isa::{Op, Operand};
use warplow_codegen::{MachineInst, Node, Vt};
use warplow_ir::GlobalId;

fn reserved(register: Operand) -> Value {
    Value::of(&[Word::Reserved(register)])
}

impl Lowerer<'_> {
    pub(super) fn pseudo(&mut self, pseudo: Pseudo, operands: &[Value], inst: &MachineInst) {
        let imm = self.dag[inst.node].imm;
        let words: Words = match pseudo {
            Pseudo::Negated | Pseudo::Absolute => return self.modify(pseudo, operands[0], inst),
            Pseudo::Jump | Pseudo::Branch | Pseudo::Return => {
                self.invariants.end_place(self.here, &self.code);
                return self.leave(pseudo, operands);
            }
            Pseudo::UpperHalf => {
                let word = Value::of(&self.plain(&operands[0]));
                return self.define(inst.first_result, Value { upper: true, ..word });
            }
            Pseudo::Low if operands[0].len == 2 => smallvec![operands[0].words[0]],
            Pseudo::Low | Pseudo::SetInactive | Pseudo::WholeWave => self.plain(&operands[0]),
            Pseudo::High => smallvec![self.plain(&operands[0])[1]],
            Pseudo::Pair => self.pair(operands),
            Pseudo::ByteSelector => {
                smallvec![Word::Constant(operands[0].as_number() | (4 + operands[1].as_number()) << 8)]
            }
            Pseudo::AnyLane => self.active_lanes(operands[0]),
            Pseudo::ActiveLanes => self.active_lanes(operands[0]).into_iter().chain([Word::Constant(0)]).collect(),
            Pseudo::FirstLane => {
                let words = self.plain(&operands[0]);
                if self.is_vector(words[0]) { words_of(self.tuple(&words, Bank::Scalar)) } else { words }
            }
            // The lane goes through M0, which does not count against the constant bus.
            Pseudo::WriteLane => {
                self.set_register(Operand::M0, &operands[2]);
                self.compute(Op::VWritelaneB32, &[operands[0], operands[1], reserved(Operand::M0)])
            }
            Pseudo::SetM0 => self.set_m0(&operands[0], operands[1].as_number()),
            Pseudo::SetVcc => self.set_register(Operand::VCC, &operands[0]),
            Pseudo::Nothing => self.issue(Instr::marker()),
            Pseudo::ScheduleBarrier => {
                self.issue(Instr::new(Kind::Barrier(Classes::of_mask(operands[0].as_number())), Op::SNop))
            }
            Pseudo::ScheduleGroup => {
                let [size, pipeline] = [1, 2].map(|index| operands[index].as_number().min(u16::MAX.into()) as u16);
                let classes = Classes::of_mask(operands[0].as_number());
                self.issue(Instr::new(Kind::Group { classes, size, pipeline }, Op::SNop))
            }
            // Each of its strategies spreads loads or arithmetic among the matrix instructions, as the scheduler does.
            Pseudo::Interleave => Words::new(),
            Pseudo::AsyncMark => self.issue(Instr::new(Kind::Async(Async::Mark), Op::SNop)),
            Pseudo::AsyncWait => {
                self.issue(Instr::new(Kind::Async(Async::Wait(operands[0].as_number() as u16)), Op::SNop))
            }
            Pseudo::ReadCycles => self.read_cycles(),
            // Nothing overwrites a trap register.
            Pseudo::Input if (self.isa.sgpr_count().into()..256).contains(&imm) => {
                self.compute(Op::SMovB32, &[reserved(Operand::sgpr(imm as u8))])
            }
            Pseudo::Input => {
                let register = self.code.fixed_temp(Operand::sgpr(0).plus(imm as u16), 1);
                self.copy_out(register)
            }
            Pseudo::LoadArguments => {
                let op =
                    [Op::SLoadB32, Op::SLoadB64, Op::SLoadB128, Op::SLoadB256][inst.results.trailing_zeros() as usize];
                self.compute(op, &[operands[0], Value::default(), operands[1]])
            }
            Pseudo::Aperture => {
                let base = if imm == space::LDS.into() { Operand::SHARED_BASE } else { Operand::PRIVATE_BASE };
                smallvec![self.compute(Op::SMovB64, &[Value::of(&[Word::Reserved(base); 2])])[1]]
            }
            Pseudo::FrameAddress => {
                let offset = Value::number(self.lowering.frame_offset(&self.dag[inst.node]).unwrap_or(0) as u32);
                self.frame_base(inst.node)
                    .map_or(offset.words().into(), |base| self.compute(Op::SAddI32, &[reserved(base), offset]))
            }
            Pseudo::GlobalAddress => {
                let address = self.code.temp(Bank::Scalar, 2);
                let spare = if self.config.replays() { self.code.temp(Bank::Scalar, 2) } else { Temp::default() };
                let instr = Instr::new(Kind::Address(GlobalId::new(imm as usize)), Op::SGetpcB64);
                self.push(Instr { dst: [address, spare], ..instr });
                words_of(address)
            }
            Pseudo::StackAllocate => self.allocate_stack(operands[0], operands[1].as_number()),
            Pseudo::StackSave => self.compute(Op::SMovB32, &[reserved(STACK_POINTER)]),
            Pseudo::StackRestore => self.set_register(STACK_POINTER, &operands[0]),
            Pseudo::Fence => self.fence(),
            Pseudo::Image => self.image(imm as usize, operands),
            Pseudo::Call => self.call(imm as usize, operands, inst.results.into()),
            Pseudo::InlineAsm => self.inline_asm(imm as usize, operands),
        };
        self.define_all(inst, &words);
    }

    fn modify(&mut self, pseudo: Pseudo, mut value: Value, inst: &MachineInst) {
        let sign = match self.machine.types[inst.first_result.index()] {
            Vt::F16 => 0x8000,
            Vt::V2F16 => 0x8000_8000,
            _ => 0x8000_0000,
        };
        if value.sign != sign && (value.neg || value.abs || sign != 0x8000) {
            value = Value::of(&self.plain(&value));
        }
        value.sign = sign;
        (value.abs, value.neg) = if pseudo == Pseudo::Absolute { (true, false) } else { (value.abs, !value.neg) };
        self.define(inst.first_result, value);
    }

    /// Two registers of one bank are put side by side at once, so that every reader shares the one pair.
    fn pair(&mut self, halves: &[Value]) -> Words {
        let words: Words = halves.iter().map(|half| self.plain(half)[0]).collect();
        match words[..] {
            [low @ Word::VReg(_), high @ Word::VReg(_)]
                if low != high && self.is_vector(low) == self.is_vector(high) =>
            {
                words_of(self.tuple(&words, if self.is_vector(low) { Bank::Vector } else { Bank::Scalar }))
            }
            _ => words,
        }
    }

    /// It also sets SCC if the result is not zero.
    pub(super) fn active_lanes(&mut self, flag: Value) -> Words {
        let exec = Value::of(&[Word::Reserved(Operand::EXEC); 2][..flag.len.into()]);
        self.compute(if flag.len == 2 { Op::SAndB64 } else { Op::SAndB32 }, &[flag, exec])
    }

    /// If the low word has wrapped between two readings of the high one, it was zero at some time between them.
    fn read_cycles(&mut self) -> Words {
        const LOW: u32 = 0xf81d;
        let [first, low, high] =
            [LOW + 1, LOW, LOW + 1].map(|field| Value::of(&self.compute(Op::SGetregB32, &[Value::number(field)])));
        self.compute(Op::SCmpEqU32, &[first, high]);
        smallvec![self.compute(Op::SCselectB32, &[low, Value::number(0)])[0], high.words[0]]
    }

    fn set_register(&mut self, register: Operand, value: &Value) -> Words {
        let words = self.plain(value);
        let (op, source) = (if words.len() == 2 { Op::SMovB64 } else { Op::SMovB32 }, self.tuple(&words, Bank::Scalar));
        self.push(Instr { inst: instruction(op, &[register], &[]), ..Instr::new(Kind::Machine, op) }.reading(source));
        Words::new()
    }

    fn set_m0(&mut self, base: &Value, step: u32) -> Words {
        let words = self.plain(base);
        let inst = match (words[0], step) {
            (Word::Constant(bits), _) => {
                self.push_inst(with_constant(
                    instruction(Op::SMovB32, &[Operand::M0], &[]),
                    0,
                    bits.wrapping_add(step),
                ));
                return Words::new();
            }
            (_, 0) => return self.set_register(Operand::M0, base),
            _ => with_constant(instruction(Op::SAddI32, &[Operand::M0], &[]), 1, step),
        };
        let source = self.tuple(&words, Bank::Scalar);
        self.push(Instr { inst, ..Instr::new(Kind::Machine, inst.op) }.reading(source));
        Words::new()
    }

    /// Frees fixed registers for other use at once.
    pub(super) fn copy_out(&mut self, fixed: Temp) -> Words {
        let bank = if self.code.bank(fixed) == Bank::Scalar { Bank::Scalar } else { Bank::Vector };
        let free = self.code.temp(bank, fixed.len.into());
        words_of(self.copy_into(free, &words_of(fixed)))
    }

    /// The register that the address of something on the stack counts from.
    pub(super) fn frame_base(&self, address: Node) -> Option<Operand> {
        match (self.dag[address].op, self.dag[address].target_op) {
            (warplow_codegen::Op::Target, node::OUTGOING_ADDRESS) => Some(STACK_POINTER),
            (warplow_codegen::Op::FrameAddress, _) if self.lowering.realigns => Some(ALIGNED_POINTER),
            _ => self.code.frame_base,
        }
    }

    fn allocate_stack(&mut self, size: Value, align: u32) -> Words {
        let mut round_up = |value: Value, more: Value, align: u32| {
            let sum = Value::of(&self.compute(Op::SAddI32, &[value, more]));
            let padded = Value::of(&self.compute(Op::SAddI32, &[sum, Value::number(align - 1)]));
            Value::of(&self.compute(Op::SAndB32, &[padded, Value::number(!(align - 1))]))
        };
        let start = round_up(reserved(STACK_POINTER), Value::number(0), align.max(1));
        let end = round_up(start, size, STACK_ALIGN.bytes() as u32);
        self.set_register(STACK_POINTER, &end);
        start.words().into()
    }

    /// Puts words in fixed registers, and keeps them there up to the next instruction.
    pub(super) fn pass_in_registers(&mut self, values: &[Value], registers: impl Iterator<Item = Operand>) {
        let words: Vec<Word> = values.iter().flat_map(|value| self.plain(value)).collect();
        let temps = words.into_iter().zip(registers).map(|(word, register)| {
            let fixed = self.code.fixed_temp(register, 1);
            self.copy_into(fixed, &[word])
        });
        temps.collect::<Vec<_>>().into_iter().for_each(|temp| self.push(Instr::marker().reading(temp)));
    }

    fn call(&mut self, index: usize, operands: &[Value], results: usize) -> Words {
        let arguments = self.lowering.calls[index].registers.iter().copied();
        self.pass_in_registers(operands, [RETURN_ADDRESS, RETURN_ADDRESS.plus(1)].into_iter().chain(arguments));
        self.push(Instr::new(Kind::Call, Op::SSwappcB64));
        let returned: Vec<Temp> =
            (0..results).map(|index| self.code.fixed_temp(Operand::vgpr(index as u8), 1)).collect();
        returned.iter().for_each(|&temp| self.push(Instr::marker().writing(temp)));
        self.forget_copies();
        returned.into_iter().flat_map(|temp| self.copy_out(temp)).collect()
    }
}

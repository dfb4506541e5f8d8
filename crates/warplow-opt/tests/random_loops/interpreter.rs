//! Runs functions on integers and pointers. It follows poison, so a flag that a pass sets or keeps wrongly shows.

use warplow_ir::{BinaryOp, Body, CastOp, Flags, GlobalId, IntCondition, Intrinsic, Op, Type, Unit, Value};

/// Sign-extended. `None` is poison or `undef`.
type Number = Option<i128>;

/// The program has undefined behaviour, or keeps poison in memory.
#[derive(Debug, PartialEq)]
pub struct Undefined(String);

/// The table is at address 0, and the argument's memory follows it.
const MEMORY: usize = 64;

/// The result of the function `@main`, and the memory that it was given.
pub fn run(unit: &Unit, table: &[u8], arguments: [i32; 2]) -> Result<(i128, Vec<u8>), Undefined> {
    let mut memory = table.to_vec();
    memory.resize(MEMORY, 0);
    memory.extend((0..32u8).map(|index| index.wrapping_mul(index).wrapping_mul(37)));
    let main = unit.module.globals.iter().find(|(_, global)| &*global.name == b"main").unwrap().0;
    let mut machine = Machine { unit, memory, fuel: 1 << 22 };
    let result = machine.call(main, &[MEMORY as i128, arguments[0].into(), arguments[1].into()].map(Some))?;
    Ok((defined(result, "the result")?, machine.memory[MEMORY..].to_vec()))
}

fn defined(number: Number, what: &str) -> Result<i128, Undefined> {
    number.ok_or_else(|| Undefined(format!("{what} is poison")))
}

fn signed(number: i128, bits: u32) -> i128 {
    number << (128 - bits) >> (128 - bits)
}

fn unsigned(number: i128, bits: u32) -> i128 {
    number & ((1 << bits) - 1)
}

fn width(ty: Type) -> u32 {
    ty.int_bits().unwrap_or(64)
}

struct Machine<'a> {
    unit: &'a Unit,
    /// The stack grows at its end.
    memory: Vec<u8>,
    fuel: u32,
}

impl Machine<'_> {
    fn call(&mut self, id: GlobalId, arguments: &[Number]) -> Result<Number, Undefined> {
        let (body, stack) = (&self.unit.bodies.iter().find(|entry| entry.0 == id).unwrap().1, self.memory.len());
        let start = |inst: &warplow_ir::Inst| match inst.op {
            Op::Arg(index) => arguments[index as usize],
            Op::Bits(bits) => Some(signed(bits.into(), width(inst.ty))),
            Op::Global(_) | Op::Zero => Some(0),
            _ => None,
        };
        let mut numbers: Vec<Number> = body.values.insts.values().map(start).collect();
        let (mut from, mut block, slot) = (Body::ENTRY, Body::ENTRY, |value: Value| value.as_u32() as usize);
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(Undefined("it does not end".into()))?;
            let entry = |&phi: &Value| Some((phi, numbers[slot(body.incoming(phi).find(|entry| entry.0 == from)?.1)]));
            let phis: Vec<_> = body.insts(block).iter().map_while(entry).collect();
            phis.iter().for_each(|&(phi, number)| numbers[slot(phi)] = number);
            for &inst in &body.insts(block)[phis.len()..] {
                let operands: Vec<Number> =
                    body.values.operands(inst).iter().map(|&each| numbers[slot(each)]).collect();
                let way = match body.values[inst].op {
                    Op::Return => {
                        self.memory.truncate(stack);
                        return Ok(operands[0]);
                    }
                    Op::Branch(_) => usize::from(defined(*operands.first().unwrap_or(&Some(1)), "a condition")? == 0),
                    Op::Switch(_) => {
                        let tested = Some(defined(operands[0], "a switch")?);
                        operands[1..].iter().position(|&case| case == tested).map_or(0, |case| case + 1)
                    }
                    _ => {
                        numbers[slot(inst)] = self.execute(body, inst, &operands)?;
                        continue;
                    }
                };
                (from, block) = (block, body.successors(block)[way]);
            }
        }
    }

    fn bytes(&mut self, address: Number, size: u64) -> Result<&mut [u8], Undefined> {
        let start = defined(address, "an address")? as usize;
        self.memory.get_mut(start..start.saturating_add(size as usize)).ok_or(Undefined("an address is wild".into()))
    }

    fn push(&mut self, bytes: &[u8]) -> Number {
        self.memory.extend(bytes);
        Some((self.memory.len() - bytes.len()) as i128)
    }

    fn execute(&mut self, body: &Body, inst: Value, operands: &[Number]) -> Result<Number, Undefined> {
        let (values, types) = (&body.values, &self.unit.module.types);
        let (ty, type_of) = (values[inst].ty, |index: usize| values[values.operands(inst)[index]].ty);
        let number = match values[inst].op {
            Op::Alloca { size, .. } => self.push(&vec![0xa5; size as usize]),
            Op::Load(_) => Some(
                self.bytes(operands[0], types.store_size(ty))?
                    .iter()
                    .rfold(0, |bits, &byte| bits << 8 | i128::from(byte)),
            ),
            Op::Store(_) => {
                let bytes =
                    defined(operands[1], "a stored value")?.to_le_bytes().into_iter().chain(std::iter::repeat(0));
                self.bytes(operands[0], types.store_size(type_of(1)))?
                    .iter_mut()
                    .zip(bytes)
                    .for_each(|(to, byte)| *to = byte);
                None
            }
            Op::MemOp { .. } => {
                let copied = self.bytes(operands[1], defined(operands[2], "a length")? as u64)?.to_vec();
                self.bytes(operands[0], copied.len() as u64)?.copy_from_slice(&copied);
                None
            }
            Op::Call(site) => {
                let Op::Global(callee) = values[values.operands(inst)[3]].op else { panic!("an indirect call") };
                let mut arguments = operands.to_vec();
                if body.calls[site].params[0].by_value().is_some() {
                    let copied = self.bytes(operands[0], 32)?.to_vec();
                    arguments[0] = self.push(&copied);
                }
                self.call(callee, &arguments)?
            }
            Op::Select => operands[0].and_then(|flag| operands[if flag != 0 { 1 } else { 2 }]),
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
                if operands[1].unwrap_or(0) == 0 =>
            {
                return Err(Undefined("a divisor is zero or poison".into()));
            }
            op => operands
                .iter()
                .copied()
                .collect::<Option<Vec<_>>>()
                .and_then(|all| compute(op, values[inst].flags, &all, width(type_of(0)))),
        };
        Ok(number.map(|number| signed(number, width(ty))))
    }
}

fn compute(op: Op, flags: Flags, operands: &[i128], bits: u32) -> Number {
    use {BinaryOp::*, IntCondition::*};
    let (a, b) = (operands[0], operands[operands.len() - 1]);
    let (x, y) = (unsigned(a, bits), unsigned(b, bits));
    let wrapping = |exact: fn(i128, i128) -> i128, b: i128| {
        let breaks_signed = flags.contains(Flags::NSW) && exact(a, b) != signed(exact(a, b), bits);
        let breaks_unsigned = flags.contains(Flags::NUW) && exact(x, y) != unsigned(exact(x, y), bits);
        (!breaks_signed && !breaks_unsigned).then(|| exact(a, b))
    };
    Some(match op {
        Op::Binary(Shl | LShr | AShr) if y >= bits.into() => return None,
        Op::Binary(Add) => wrapping(|a, b| a + b, b)?,
        Op::Binary(Sub) => wrapping(|a, b| a - b, b)?,
        Op::Binary(Mul) => wrapping(i128::wrapping_mul, b)?,
        Op::Binary(Shl) => wrapping(|a, b| a << b, y)?,
        Op::Binary(LShr) => x >> y,
        Op::Binary(AShr) => a >> y,
        Op::Binary(UDiv) => x / y,
        Op::Binary(URem) => x % y,
        Op::Binary(SDiv) => a / b,
        Op::Binary(SRem) => a % b,
        Op::Binary(And) => a & b,
        Op::Binary(Or) => a | b,
        Op::Binary(Xor) => a ^ b,
        Op::Cast(CastOp::ZExt) if flags.contains(Flags::NNEG) && a < 0 => return None,
        Op::Cast(CastOp::ZExt) => x,
        Op::Cast(_) => a,
        Op::PtrAdd { scale } => a + b * i128::from(scale as i64),
        Op::Intrinsic(Intrinsic::SMin) => a.min(b),
        Op::Intrinsic(Intrinsic::SMax) => a.max(b),
        Op::Intrinsic(Intrinsic::UMin) => x.min(y),
        Op::Intrinsic(Intrinsic::UMax) => x.max(y),
        Op::ICmp(condition) => i128::from(match condition {
            Eq => a == b,
            Ne => a != b,
            Ugt => x > y,
            Uge => x >= y,
            Ult => x < y,
            Ule => x <= y,
            Sgt => a > b,
            Sge => a >= b,
            Slt => a < b,
            Sle => a <= b,
        }),
        op => panic!("cannot run {op:?}"),
    })
}

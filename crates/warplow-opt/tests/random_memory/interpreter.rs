//! Runs the few operations that the random kernels use or turn into. A value is its memory image, of up to 16 bytes.
//! An access must be as aligned as it says, and in the address space that it names.

use warplow_ir::{Align, BinaryOp, Body, CastOp, MemOp, Op, Span, Type, Types, Unit, Value};

pub const GLOBAL: u128 = 0x100;
const SHARED: u128 = 0x200;
pub const PARAMETER: u128 = 0x300;
const STACK: u128 = 0x400;

/// Returns global and shared memory.
pub fn run(unit: &Unit, arguments: &[u128]) -> Result<Vec<u8>, String> {
    let (body, mut random) = (&unit.bodies[0].1, fastrand::Rng::with_seed(0));
    let (memory, results) = ((0..0x600).map(|_| random.u8(..)).collect(), vec![0; body.values.insts.len()]);
    let mut machine = Machine { types: &unit.module.types, body, arguments, memory, results, stack: STACK };
    let (mut from, mut block) = (Body::ENTRY, Body::ENTRY);
    loop {
        let incoming = |&phi: &Value| Some((phi, machine.get(body.incoming(phi).find(|entry| entry.0 == from)?.1)));
        let phis: Vec<_> = body.insts(block).iter().map_while(incoming).collect();
        phis.iter().for_each(|&(phi, bits)| machine.results[phi.as_u32() as usize] = bits);
        for &inst in &body.insts(block)[phis.len()..body.insts(block).len() - 1] {
            machine.results[inst.as_u32() as usize] =
                machine.execute(inst)? & mask(machine.width(body.values[inst].ty));
        }
        let condition = body.values.operands(body.terminator(block)).first().map_or(1, |&value| machine.get(value));
        match body.successors(block).get(1 - condition as usize) {
            Some(&next) => (from, block) = (block, next),
            None => return Ok(machine.memory[GLOBAL as usize..PARAMETER as usize].to_vec()),
        }
    }
}

fn mask(bits: u64) -> u128 {
    u128::MAX.checked_shr(128 - bits as u32).unwrap_or(0)
}

fn from_bytes(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

struct Machine<'a> {
    types: &'a Types,
    body: &'a Body,
    arguments: &'a [u128],
    memory: Vec<u8>,
    results: Vec<u128>,
    stack: u128,
}

impl Machine<'_> {
    fn width(&self, ty: Type) -> u64 {
        if ty.is_aggregate() { self.types.size(ty) * 8 } else { self.types.bits(ty) }
    }

    fn get(&self, value: Value) -> u128 {
        match self.body.values[value].op {
            Op::Arg(index) => self.arguments[index as usize],
            Op::Bits(bits) => bits.into(),
            Op::Bytes(span) => from_bytes(&self.body.values.bytes[span.range()]),
            Op::Global(_) => SHARED,
            _ => self.results[value.as_u32() as usize],
        }
    }

    fn signed(&self, value: Value) -> i128 {
        let unused = 128 - self.width(self.body.values[value].ty);
        (self.get(value) << unused) as i128 >> unused
    }

    /// The bit at which a lane or member starts.
    fn position(&self, ty: Type, index: u64) -> u64 {
        self.types.member(ty, index).map_or(index * u64::from(self.types.scalar_bits(ty)), |member| member.1 * 8)
    }

    /// The types and offsets of what is not padding.
    fn leaves(&self, ty: Type, start: u64) -> Vec<(Type, u64)> {
        let members = (0..).map_while(|index| self.types.member(ty, index));
        if ty.is_aggregate() {
            members.flat_map(|(ty, at)| self.leaves(ty, start + at)).collect()
        } else {
            vec![(ty, start)]
        }
    }

    fn check(&self, pointer: Value, align: Align) -> Result<usize, String> {
        let (address, space) = (self.get(pointer), self.body.values[pointer].ty.address_space());
        let actual = [0, 1, 3, 101, 5, 5][address as usize >> 8];
        if address % u128::from(align.bytes()) != 0 || space != Some(0) && space != Some(actual) {
            return Err(format!("{address:#x} is accessed in space {space:?} with {align:?}"));
        }
        Ok(address as usize)
    }

    fn execute(&mut self, inst: Value) -> Result<u128, String> {
        let values = &self.body.values;
        let (ty, operands) = (values[inst].ty, values.operands(inst));
        let get = |index: usize| self.get(operands[index]);
        let path = |span: Span| values.indices[span.range()][0].into();
        Ok(match values[inst].op {
            Op::Binary(BinaryOp::Add) => get(0).wrapping_add(get(1)),
            Op::Binary(BinaryOp::Or) => get(0) | get(1),
            Op::Binary(BinaryOp::And) => get(0) & get(1),
            Op::Binary(BinaryOp::Xor) => get(0) ^ get(1),
            Op::Binary(BinaryOp::Shl) => get(0) << get(1),
            Op::Binary(BinaryOp::LShr) => get(0) >> get(1),
            Op::Cast(CastOp::SExt) => self.signed(operands[0]) as u128,
            Op::Cast(_) => get(0),
            Op::ICmp(warplow_ir::IntCondition::Eq) => (get(0) == get(1)).into(),
            Op::Select => get(2 - get(0) as usize),
            Op::PtrAdd { scale } => get(0).wrapping_add_signed(self.signed(operands[1]) * i128::from(scale as i64)),
            Op::Aggregate => {
                (0..operands.len()).fold(0, |bits, index| bits | get(index) << self.position(ty, index as u64))
            }
            Op::ExtractElement => get(0) >> self.position(values[operands[0]].ty, get(1) as u64),
            Op::ExtractValue(span) => get(0) >> self.position(values[operands[0]].ty, path(span)),
            Op::Alloca { .. } => {
                self.stack += 64;
                self.stack
            }
            Op::Load(access) => from_bytes(&self.memory[self.check(operands[0], access.align)?..][..16]),
            Op::Store(access) => {
                let (address, bits) = (self.check(operands[0], access.align)?, get(1));
                for (leaf, offset) in self.leaves(values[operands[1]].ty, 0) {
                    let (bytes, size) =
                        ((bits >> (offset * 8) & mask(self.width(leaf))).to_le_bytes(), self.types.store_size(leaf));
                    self.memory[address + offset as usize..][..size as usize].copy_from_slice(&bytes[..size as usize]);
                }
                0
            }
            Op::MemOp { op, dest_align, source_align } => {
                let (to, byte, length) = (self.check(operands[0], dest_align)?, get(1) as u8, get(2) as usize);
                if op == MemOp::Set {
                    self.memory[to..to + length].fill(byte);
                } else {
                    let from = self.check(operands[1], source_align)?;
                    self.memory.copy_within(from..from + length, to);
                }
                0
            }
            op => return Err(format!("cannot run {op:?}")),
        })
    }
}

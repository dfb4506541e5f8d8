//! Runs the IR that the random programs use or turn into, sharing nothing with the passes.
//!
//! It follows poison, so a flag that a pass sets or keeps wrongly shows. An access must lie in one object, be as aligned
//! as it says, and name that object's address space or the flat one.

use std::collections::BTreeMap;
use warplow_ir::{Align, BinaryOp, Body, CastOp, Flags, GlobalId, Inst, IntCondition, Intrinsic, MemOp, Op};
use warplow_ir::{Span, Type, Types, Unit, Value};

/// A value's memory image, of up to 16 bytes, past which a stored constant has zeros. `None` is poison or `undef`.
type Bits = Option<u128>;

/// The program has undefined behaviour, or keeps poison in memory.
#[derive(Debug, PartialEq)]
pub struct Undefined(String);

/// What a caller can see of a run.
#[derive(Debug, PartialEq)]
pub struct Effects {
    result: Option<u128>,
    /// The caller's buffers in global memory, and the variables that may be written.
    memory: Vec<Vec<u8>>,
}

pub enum Argument {
    Number(u128),
    /// A pointer to so many bytes, aligned to 16, that are the same in every run.
    Buffer {
        space: u32,
        bytes: usize,
    },
    /// The same as an earlier argument.
    Alias(usize),
}

pub const GLOBAL: u32 = 1;
const STACK: u32 = 5;

pub fn run(unit: &Unit, function: &str, arguments: &[Argument]) -> Result<Effects, Undefined> {
    let (module, mut random) = (&unit.module, fastrand::Rng::with_seed(0));
    let mut garbage = |bytes: usize| (0..bytes).map(|_| random.u8(..)).collect::<Vec<_>>();
    let mut machine = Machine { unit, objects: BTreeMap::new(), variables: BTreeMap::new(), fuel: 1 << 22 };
    let (mut passed, mut visible) = (Vec::new(), Vec::new());
    for argument in arguments {
        passed.push(match *argument {
            Argument::Number(bits) => Some(bits),
            Argument::Alias(index) => passed[index],
            Argument::Buffer { space, bytes } => {
                let address = machine.allocate(space, Align::covering(16), garbage(bytes));
                visible.extend((space == GLOBAL).then_some(address));
                Some(address)
            }
        });
    }
    for (id, global) in module.globals.iter() {
        let Some(variable) = global.as_variable() else { continue };
        let bytes = match module.constants[variable.initializer.unwrap()].op {
            Op::Bytes(image) => module.constants.bytes[image.range()].to_vec(),
            Op::Undef => garbage(module.types.size(variable.ty) as usize),
            op => panic!("cannot initialise with {op:?}"),
        };
        let address = machine.allocate(global.address_space.max(GLOBAL), Align::covering(16), bytes);
        machine.variables.insert(id, address);
        visible.extend((!variable.constant).then_some(address));
    }
    let (id, _) = module.globals.iter().find(|(_, global)| *global.name == *function.as_bytes()).unwrap();
    let result = machine.call(id, &passed)?.map(|bits| defined(bits, "the result")).transpose()?;
    Ok(Effects { result, memory: visible.iter().map(|address| machine.objects[address].bytes.clone()).collect() })
}

fn defined(bits: Bits, what: &str) -> Result<u128, Undefined> {
    bits.ok_or_else(|| Undefined(format!("{what} is poison")))
}

fn mask(width: u32) -> u128 {
    u128::MAX.checked_shr(128 - width).unwrap_or(0)
}

fn signed(bits: u128, width: u32) -> i128 {
    (bits << (128 - width)) as i128 >> (128 - width)
}

fn from_bytes(bytes: &[u8]) -> u128 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u128::from(byte))
}

fn width(types: &Types, ty: Type) -> u32 {
    (if ty.is_aggregate() { types.size(ty) * 8 } else { types.bits(ty) }) as u32
}

/// The bit at which a lane or member starts.
fn position(types: &Types, ty: Type, index: u64) -> u64 {
    types.member(ty, index).map_or(index * u64::from(types.scalar_bits(ty)), |member| member.1 * 8)
}

/// The types and offsets of what is not padding.
fn leaves(types: &Types, ty: Type, start: u64) -> Vec<(Type, u64)> {
    if !ty.is_aggregate() {
        return vec![(ty, start)];
    }
    (0..).map_while(|index| types.member(ty, index)).flat_map(|(ty, at)| leaves(types, ty, start + at)).collect()
}

struct Object {
    space: u32,
    bytes: Vec<u8>,
}

struct Machine<'a> {
    unit: &'a Unit,
    /// By address. The stack's come last.
    objects: BTreeMap<u128, Object>,
    variables: BTreeMap<GlobalId, u128>,
    fuel: u32,
}

impl Machine<'_> {
    /// The object is no better aligned than it asks.
    fn allocate(&mut self, space: u32, align: Align, bytes: Vec<u8>) -> u128 {
        let end = self.objects.last_key_value().map_or(0, |(address, last)| address + last.bytes.len() as u128);
        let address = (end + 1).next_multiple_of(256) + u128::from(align.bytes());
        self.objects.insert(address, Object { space, bytes });
        address
    }

    fn access(&mut self, pointer: (Bits, Type), align: Align, size: u64) -> Result<&mut [u8], Undefined> {
        let (address, space) = (defined(pointer.0, "an address")?, pointer.1.address_space().unwrap());
        let wrong = || Undefined(format!("{size} bytes at {address:#x} are accessed in space {space} with {align:?}"));
        let (start, object) = self.objects.range_mut(..=address).next_back().ok_or_else(wrong)?;
        if address % u128::from(align.bytes()) != 0 || ![0, object.space].contains(&space) {
            return Err(wrong());
        }
        object
            .bytes
            .get_mut((address - start) as usize..)
            .and_then(|rest| rest.get_mut(..size as usize))
            .ok_or_else(wrong)
    }

    /// Gives the result, if the function has one.
    fn call(&mut self, id: GlobalId, arguments: &[Bits]) -> Result<Option<Bits>, Undefined> {
        let (body, objects) = (&self.unit.bodies.iter().find(|entry| entry.0 == id).unwrap().1, self.objects.len());
        let start = |inst: &Inst| match inst.op {
            Op::Arg(index) => arguments[index as usize],
            Op::Bits(bits) => Some(bits.into()),
            Op::Bytes(span) => Some(from_bytes(&body.values.bytes[span.range()])),
            Op::Global(id) => self.variables.get(&id).copied(),
            Op::Zero => Some(0),
            _ => None,
        };
        let mut results: Vec<Bits> = body.values.insts.values().map(start).collect();
        let (mut from, mut block, slot) = (Body::ENTRY, Body::ENTRY, |value: Value| value.as_u32() as usize);
        loop {
            self.fuel = self.fuel.checked_sub(1).ok_or(Undefined("it does not end".into()))?;
            let entry = |&phi: &Value| Some((phi, results[slot(body.incoming(phi).find(|entry| entry.0 == from)?.1)]));
            let phis: Vec<_> = body.insts(block).iter().map_while(entry).collect();
            phis.iter().for_each(|&(phi, bits)| results[slot(phi)] = bits);
            for &inst in &body.insts(block)[phis.len()..] {
                let operands: Vec<Bits> = body.values.operands(inst).iter().map(|&each| results[slot(each)]).collect();
                let way = match body.values[inst].op {
                    Op::Return => {
                        while self.objects.len() > objects {
                            self.objects.pop_last();
                        }
                        return Ok(operands.first().copied());
                    }
                    Op::Branch(_) => usize::from(defined(*operands.first().unwrap_or(&Some(1)), "a condition")? == 0),
                    Op::Switch(_) => {
                        let tested = Some(defined(operands[0], "a switch")?);
                        operands[1..].iter().position(|&case| case == tested).map_or(0, |case| case + 1)
                    }
                    _ => {
                        let bits = self.execute(body, inst, &operands)?;
                        let all = mask(width(&self.unit.module.types, body.values[inst].ty));
                        let range = body.promises.get(&inst).and_then(|promises| promises.range);
                        let above = |bits: u128, first: u64| bits.wrapping_sub(first.into()) & all;
                        let is_in_range = |&bits: &u128| {
                            range.is_none_or(|[first, end]| above(bits, first) < above(end.into(), first))
                        };
                        results[slot(inst)] = bits.map(|bits| bits & all).filter(is_in_range);
                        continue;
                    }
                };
                (from, block) = (block, body.successors(block)[way]);
            }
        }
    }

    fn execute(&mut self, body: &Body, inst: Value, operands: &[Bits]) -> Result<Bits, Undefined> {
        let (values, types) = (&body.values, &self.unit.module.types);
        let type_of = |index: usize| values[values.operands(inst)[index]].ty;
        let pointer = |index: usize| (operands[index], type_of(index));
        Ok(match values[inst].op {
            Op::Alloca { size, align } => Some(self.allocate(STACK, align, vec![0xa5; size as usize])),
            Op::Load(load) => {
                Some(from_bytes(self.access(pointer(0), load.align, types.store_size(values[inst].ty))?))
            }
            Op::Store(store) => {
                let bits = defined(operands[1], "a stored value")?;
                let memory = self.access(pointer(0), store.align, types.store_size(type_of(1)))?;
                for (leaf, offset) in leaves(types, type_of(1), 0) {
                    let image = bits.checked_shr(8 * offset as u32).unwrap_or(0) & mask(width(types, leaf));
                    let (bytes, size) = (image.to_le_bytes(), types.store_size(leaf));
                    memory[offset as usize..][..size as usize].copy_from_slice(&bytes[..size as usize]);
                }
                None
            }
            Op::MemOp { op, dest_align, source_align } => {
                let length = defined(operands[2], "a length")? as u64;
                let bytes = match op {
                    MemOp::Set => vec![defined(operands[1], "a stored byte")? as u8; length as usize],
                    _ => self.access(pointer(1), source_align, length)?.to_vec(),
                };
                self.access(pointer(0), dest_align, length)?.copy_from_slice(&bytes);
                None
            }
            Op::Call(site) => {
                let Op::Global(callee) = values[values.operands(inst)[operands.len() - 1]].op else {
                    panic!("an indirect call")
                };
                let mut arguments = operands.to_vec();
                for (index, parameter) in body.calls[site].params.iter().enumerate() {
                    let Some(ty) = parameter.by_value() else { continue };
                    let copied = self.access(pointer(index), Align::ONE, types.size(ty))?.to_vec();
                    arguments[index] = Some(self.allocate(STACK, types.align(ty), copied));
                }
                self.call(callee, &arguments)?.flatten()
            }
            Op::Intrinsic(Intrinsic::Assume) if operands[0] != Some(1) => {
                return Err(Undefined("an assumption is false".into()));
            }
            Op::Intrinsic(Intrinsic::Assume) => None,
            Op::Intrinsic(Intrinsic::LifetimeStart) => {
                self.objects.get_mut(&defined(operands[0], "an alloca")?).unwrap().bytes.fill(0xa5);
                None
            }
            Op::Freeze => operands[0].or(Some(0)),
            Op::Select => operands[0].and_then(|flag| operands[if flag != 0 { 1 } else { 2 }]),
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem)
                if operands[1].unwrap_or(0) == 0 =>
            {
                return Err(Undefined("a divisor is zero or poison".into()));
            }
            _ => operands.iter().copied().collect::<Option<Vec<_>>>().and_then(|all| compute(types, body, inst, &all)),
        })
    }
}

/// What an instruction without effects gives. The caller cuts it to its width.
fn compute(types: &Types, body: &Body, inst: Value, operands: &[u128]) -> Bits {
    use IntCondition::*;
    let (values, last) = (&body.values, operands.len() - 1);
    let type_of = |index: usize| values[values.operands(inst)[index]].ty;
    let (x, y, flags) = (operands[0], operands[last], values[inst].flags);
    let (a, b) = (signed(x, width(types, type_of(0))), signed(y, width(types, type_of(last))));
    let first_index = |span: Span| values.indices[span.range()][0].into();
    Some(match values[inst].op {
        Op::Binary(op) => binary(op, flags, x, y, width(types, type_of(0)))?,
        Op::Cast(CastOp::ZExt) if flags.contains(Flags::NNEG) && a < 0 => return None,
        Op::Cast(CastOp::SExt) => a as u128,
        Op::Cast(_) => x,
        Op::PtrAdd { scale } => x.wrapping_add_signed(b * i128::from(scale as i64)),
        Op::Intrinsic(Intrinsic::SMin) => a.min(b) as u128,
        Op::Intrinsic(Intrinsic::SMax) => a.max(b) as u128,
        Op::Intrinsic(Intrinsic::UMin) => x.min(y),
        Op::Intrinsic(Intrinsic::UMax) => x.max(y),
        Op::Aggregate => (0..).zip(operands).map(|(index, bits)| bits << position(types, values[inst].ty, index)).sum(),
        Op::ExtractElement => x >> position(types, type_of(0), y as u64),
        Op::ExtractValue(span) => x >> position(types, type_of(0), first_index(span)),
        Op::ICmp(condition) => u128::from(match condition {
            Eq => x == y,
            Ne => x != y,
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

fn binary(op: BinaryOp, flags: Flags, x: u128, y: u128, width: u32) -> Bits {
    use BinaryOp::*;
    let (a, b) = (signed(x, width), signed(y, width));
    // Takes the result, and what it would be for unsigned and for signed numbers that do not wrap.
    let wrapping = |result: u128, as_unsigned: Option<u128>, as_signed: Option<i128>| {
        let breaks_unsigned = flags.contains(Flags::NUW) && as_unsigned != Some(result & mask(width));
        let breaks_signed = flags.contains(Flags::NSW) && as_signed != Some(signed(result, width));
        (!breaks_unsigned && !breaks_signed).then_some(result)
    };
    Some(match op {
        Shl | LShr | AShr if y >= width.into() => return None,
        Add => wrapping(x.wrapping_add(y), x.checked_add(y), a.checked_add(b))?,
        Sub => wrapping(x.wrapping_sub(y), x.checked_sub(y), a.checked_sub(b))?,
        Mul => wrapping(x.wrapping_mul(y), x.checked_mul(y), a.checked_mul(b))?,
        Shl => wrapping(x << y, x.checked_mul(1 << y), Some(a << y).filter(|shifted| shifted >> y == a))?,
        LShr => x >> y,
        AShr => (a >> y) as u128,
        UDiv => x / y,
        URem => x % y,
        SDiv => (a / b) as u128,
        SRem => (a % b) as u128,
        And => x & y,
        Or if flags.contains(Flags::DISJOINT) && x & y != 0 => return None,
        Or => x | y,
        Xor => x ^ y,
        op => panic!("cannot run {op:?}"),
    })
}

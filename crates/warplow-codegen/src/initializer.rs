//! The initial contents of a variable, as bytes and the addresses among them.

use crate::dag::{low_mask, sign_extend};
use warplow_ir::{BinaryOp, CastOp, Error, GlobalId, Module, Op, Pos, Result, Value};

/// An address in an initialiser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    /// How many of the address's low bytes are stored.
    pub bytes: u32,
    pub global: GlobalId,
    pub addend: i64,
    /// The address space that the pointer is in.
    pub space: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Initializer {
    /// Up to the last byte that is not zero, so a huge `zeroinitializer` costs nothing.
    pub bytes: Vec<u8>,
    /// In order of offset.
    pub relocations: Vec<Relocation>,
}

/// A scalar constant expression: a number, plus perhaps the address of a global in some space.
type Sum = (i64, Option<(GlobalId, u32)>);

/// The most bytes up to the last one that is not zero.
const MAX_BYTES: u64 = 1 << 31;

impl Initializer {
    /// Lays out `value` of [`Module::constants`]. `pos` is the variable's, for errors.
    pub fn new(module: &Module, value: Value, pos: Pos) -> Result<Self> {
        Self::with_nulls(module, value, pos, |_| 0)
    }

    /// For a target where a null pointer, cast to some address space, is `null_in` that space and not zero.
    pub fn with_nulls(module: &Module, value: Value, pos: Pos, null_in: fn(u32) -> i64) -> Result<Self> {
        let mut layout = Layout { module, pos, null_in, out: Self::default() };
        layout.write(value, 0)?;
        let mut out = layout.out;
        out.bytes.truncate(out.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1));
        Ok(out)
    }

    pub fn is_zero(&self) -> bool {
        self.bytes.is_empty() && self.relocations.is_empty()
    }
}

struct Layout<'a> {
    module: &'a Module,
    pos: Pos,
    null_in: fn(u32) -> i64,
    out: Initializer,
}

impl Layout<'_> {
    /// Writes a constant at an offset in bits, since the lanes of a vector are packed bit to bit.
    fn write(&mut self, value: Value, offset: u128) -> Result<()> {
        let (constants, types) = (&self.module.constants, &self.module.types);
        let inst = &constants[value];
        match inst.op {
            Op::Zero | Op::Undef => Ok(()),
            Op::Bytes(span) => self.write_bytes(&constants.bytes[span.range()], offset),
            Op::Aggregate => (0..).zip(constants.operands(value)).try_for_each(|(index, &member)| {
                let lane = u128::from(index) * u128::from(types.scalar_bits(inst.ty));
                self.write(
                    member,
                    offset + types.member(inst.ty, index).map_or(lane, |(_, start)| 8 * u128::from(start)),
                )
            }),
            Op::Cast(CastOp::Bitcast) => self.write(constants.operands(value)[0], offset),
            _ => {
                let (bits, (number, address)) = (types.scalar_bits(inst.ty), self.evaluate(value)?);
                let Some((global, space)) = address else {
                    return self.write_bytes(
                        &(number as u64 & low_mask(bits)).to_le_bytes()[..bits.div_ceil(8) as usize],
                        offset,
                    );
                };
                if !bits.is_multiple_of(8) || !offset.is_multiple_of(8) || offset / 8 > MAX_BYTES.into() {
                    return Err(self.unsupported());
                }
                let offset = (offset / 8) as u64;
                self.out.relocations.push(Relocation { offset, bytes: bits / 8, global, addend: number, space });
                Ok(())
            }
        }
    }

    fn write_bytes(&mut self, bytes: &[u8], offset: u128) -> Result<()> {
        if bytes.iter().all(|&byte| byte == 0) {
            return Ok(());
        }
        if offset / 8 + bytes.len() as u128 > MAX_BYTES.into() {
            return Err(Error::at(self.pos, "this initialiser is larger than 2 GiB"));
        }
        let (start, shift) = ((offset / 8) as usize, offset % 8);
        let out = &mut self.out.bytes;
        out.resize(out.len().max(start + bytes.len() + 1), 0);
        for (index, &byte) in bytes.iter().enumerate() {
            let [low, high] = (u16::from(byte) << shift).to_le_bytes();
            out[start + index] |= low;
            out[start + index + 1] |= high;
        }
        Ok(())
    }

    fn evaluate(&self, value: Value) -> Result<Sum> {
        let (constants, types) = (&self.module.constants, &self.module.types);
        let inst = &constants[value];
        let bits = types.scalar_bits(inst.ty);
        if inst.ty.is_vector() || !(1..=64).contains(&bits) {
            return Err(self.unsupported());
        }
        let operand_bits = || types.scalar_bits(constants[constants.operands(value)[0]].ty);
        let operand_space = || constants[constants.operands(value)[0]].ty.address_space().unwrap_or(0);
        let operands =
            constants.operands(value).iter().map(|&operand| self.evaluate(operand)).collect::<Result<Vec<_>>>()?;
        let space = inst.ty.address_space().unwrap_or(0);
        let (number, address) = match (inst.op, &operands[..]) {
            (Op::Bits(bits), _) => (bits as i64, None),
            (Op::Zero | Op::Undef, _) => (0, None),
            (Op::Global(global), _) => (0, Some((global, space))),
            (Op::Cast(CastOp::AddrSpaceCast), &[(number, Some((global, _)))]) => (number, Some((global, space))),
            (Op::Cast(CastOp::AddrSpaceCast), &[(number, None)]) if number == (self.null_in)(operand_space()) => {
                ((self.null_in)(space), None)
            }
            (Op::Cast(CastOp::Bitcast | CastOp::SExt), &[(number, None)]) => (number, None),
            (Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr | CastOp::Trunc | CastOp::ZExt), &[(number, address)]) => {
                match address {
                    // Widening an address that was cut short does not bring its high bits back.
                    Some((_, space))
                        if bits > operand_bits() && operand_bits() < types.layout().pointer(space).bits =>
                    {
                        return Err(self.unsupported());
                    }
                    Some(_) => (number, address),
                    None => (number & low_mask(operand_bits()) as i64, None),
                }
            }
            (Op::PtrAdd { scale }, &[(base, address), (index, None)]) => {
                (base.wrapping_add(index.wrapping_mul(scale as i64)), address)
            }
            (Op::Binary(BinaryOp::Add), &[(x, address), (y, None)] | &[(x, None), (y, address)]) => {
                (x.wrapping_add(y), address)
            }
            (Op::Binary(BinaryOp::Sub), &[(x, address), (y, None)]) => (x.wrapping_sub(y), address),
            (Op::Binary(BinaryOp::Sub), &[(x, left), (y, right)]) if left == right => (x.wrapping_sub(y), None),
            (Op::Binary(BinaryOp::Mul), &[(x, None), (y, None)]) => (x.wrapping_mul(y), None),
            (Op::Binary(BinaryOp::Xor), &[(x, None), (y, None)]) => (x ^ y, None),
            _ => return Err(self.unsupported()),
        };
        Ok((sign_extend(number as u64, bits), address))
    }

    fn unsupported(&self) -> Box<Error> {
        Error::at(self.pos, "this initialiser has an expression that is neither a number nor an address plus a number")
    }
}

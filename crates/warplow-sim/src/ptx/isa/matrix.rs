//! The warp-wide matrix instructions.
//!
//! A [`Fragment`] says which element of a matrix each part of each thread's registers holds. Floating-point products
//! are summed in double precision and rounded once; the manual leaves the order and the rounding open.

use super::Decoded;
use super::access::write_le;
use super::float::{canonical_nan, rounding};
use super::warp::WHOLE_WARP;
use crate::Error;
use crate::float::{F16, F64, Round};
use crate::memory::{check_alignment, read_le};
use crate::ptx::code::{Action, Collective, Dst, Mask, Op, Row, Src, Trap, WARP_SIZE, for_lanes};
use crate::ptx::load::{Decoder, Width};
use crate::ptx::spaces::Spaces;
use crate::ptx::types::{Kind, Type};

const HALF: Type = Type { kind: Kind::Float(F16), bits: 16, packed: false };

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    A,
    B,
    Accumulator,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Shape {
    pub m: usize,
    pub n: usize,
    pub k: usize,
}

impl Shape {
    pub fn decode(d: &mut Decoder) -> Result<Self, Error> {
        let length = |text: &str| text.parse().ok().filter(|length: &usize| length.is_power_of_two() && *length <= 256);
        let shape = d.modifier(|name| {
            let (m, rest) = name.strip_prefix('m')?.split_once('n')?;
            let (n, k) = rest.split_once('k')?;
            let n = n.parse().ok().filter(|n: &usize| n.is_multiple_of(8) && (8..=256).contains(n))?;
            Some(Self { m: length(m)?, n, k: length(k)? })
        });
        shape.ok_or_else(|| d.unsupported())
    }
}

#[derive(Clone, Copy)]
pub struct Fragment {
    role: Role,
    ty: Type,
    rows: usize,
    columns: usize,
    registers: usize,
    /// Whether it belongs to `wmma`, whose layout programs may not rely on.
    opaque: bool,
}

impl Fragment {
    pub fn new(d: &Decoder, role: Role, ty: Type, Shape { m, n, k }: Shape) -> Result<Self, Error> {
        let (rows, columns) = match role {
            Role::A => (m, k),
            Role::B => (k, n),
            Role::Accumulator => (m, n),
        };
        let mut fragment = Self { role, ty, rows, columns, registers: 0, opaque: d.opcode == "wmma" };
        let per_register = WARP_SIZE * fragment.per_register();
        // The operands of `wmma` in `.f16` always fill eight registers, with elements repeated.
        let repeats = fragment.opaque && ty == HALF && role != Role::Accumulator;
        fragment.registers = if repeats { 8 } else { rows * columns / per_register };
        if ty.packed || fragment.registers == 0 || fragment.registers * per_register < rows * columns {
            return Err(d.unsupported());
        }
        Ok(fragment)
    }

    fn per_register(self) -> usize {
        (32 / self.ty.bits as usize).max(1)
    }

    fn register_type(self) -> Type {
        if self.ty.bits >= 32 { self.ty } else { Type::B32 }
    }

    pub fn srcs(self, d: &mut Decoder) -> Result<Vec<Src>, Error> {
        d.src_vector(self.registers, self.register_type(), Width::Exact)
    }

    pub fn dsts(self, d: &mut Decoder) -> Result<Vec<Dst>, Error> {
        d.dst_vector(self.registers, self.register_type(), Width::Exact)
    }

    /// Calls `visit` with the register, lane and shift of each part, and its element's row-major index.
    fn for_each(self, mut visit: impl FnMut(usize, usize, u32, usize)) {
        let each = self.per_register();
        let halves = self.rows / 8;
        for register in 0..self.registers {
            for lane in 0..WARP_SIZE {
                let (group, member) = (lane / 4, lane % 4);
                for part in 0..each {
                    let nth = register * each + part;
                    let along_k = |step: usize| (4 * step + member) * each + part;
                    let index = match self.role {
                        _ if self.opaque => (lane * self.registers * each + nth) % (self.rows * self.columns),
                        Role::A => (group + 8 * (register % halves)) * self.columns + along_k(register / halves),
                        Role::B => along_k(register) * self.columns + group,
                        Role::Accumulator => {
                            (group + 8 * (nth / 2 % 2)) * self.columns + nth / 4 * 8 + 2 * member + nth % 2
                        }
                    };
                    visit(register, lane, part as u32 * self.ty.bits, index);
                }
            }
        }
    }

    fn unpack(self, registers: &[Row]) -> Vec<u64> {
        let mut elements = vec![0; self.rows * self.columns];
        self.for_each(|register, lane, shift, index| {
            elements[index] = registers[register][lane] >> shift & self.ty.mask()
        });
        elements
    }

    fn pack(self, elements: &[u64], registers: &mut [Row]) {
        self.for_each(|register, lane, shift, index| {
            registers[register][lane] |= (elements[index] & self.ty.mask()) << shift
        });
    }

    /// The values of the matrix in `registers`, row by row.
    pub fn values(self, registers: &[Row]) -> Vec<f64> {
        self.unpack(registers).into_iter().map(|element| self.ty.factor(element)).collect()
    }
}

/// The arithmetic of `D = A * B + C`.
pub struct Product {
    shape: Shape,
    pub result: Fragment,
    round: Round,
    saturates: bool,
    /// On single bits, a product is otherwise an `and`.
    xors: bool,
}

impl Product {
    pub fn decode(d: &mut Decoder, shape: Shape, result: Type) -> Result<Self, Error> {
        let result = Fragment::new(d, Role::Accumulator, result, shape)?;
        let (round, saturates) = (rounding(d).unwrap_or_default(), d.flag("satfinite"));
        let xors = d.flag("popc") && d.required(&["xor", "and"])? == "xor";
        Ok(Self { shape, result, round, saturates, xors })
    }

    /// Fills the result's registers from three matrices, each given row by row.
    pub fn compute(&self, left: &[f64], right: &[f64], start: &[f64], outputs: &mut [Row]) {
        let Self { shape: Shape { n, k, .. }, result, round, saturates, xors } = *self;
        let element = |(index, &start): (usize, &f64)| {
            let terms = (0..k).map(|step| (left[index / n * k + step], right[step * n + index % n]));
            if result.ty.format() == Some(F64) {
                return terms.fold(start.to_bits(), |sum, (x, y)| F64.fma(x.to_bits(), y.to_bits(), sum, round));
            }
            let sum = terms.fold(start, |sum, (x, y)| sum + if xors { (x - y).abs() } else { x * y });
            match result.ty.format() {
                Some(format) if sum.is_nan() => canonical_nan(format),
                Some(format) => format.round_f64(sum, Round::NearestEven),
                None if saturates => result.ty.saturate(sum as i128),
                None => sum as i64 as u64,
            }
        };
        result.pack(&start.iter().enumerate().map(element).collect::<Vec<_>>(), outputs);
    }
}

/// An instruction that all 32 threads must reach together.
pub fn warp_wide(
    d: &mut Decoder,
    outputs: Vec<Dst>,
    inputs: Vec<Src>,
    action: impl Fn(&[Row], &mut [Row], &mut Spaces<'_>) -> Result<(), Trap> + 'static,
) -> Decoded {
    d.ignore(|name| matches!(name, "sync" | "aligned"));
    let action = Action::Exchange(Box::new(move |inputs, outputs, spaces, mask| match mask {
        Mask::MAX => action(inputs, outputs, spaces),
        _ => Err(Trap { lane: mask.trailing_zeros() as usize, cause: "the instruction needs 32 threads".into() }),
    }));
    let collective =
        Collective { name: d.name.into(), members: Some(WHOLE_WARP), aligned: true, inputs, outputs, action };
    Ok(Op::Collective(Box::new(collective)))
}

pub fn mma(d: &mut Decoder) -> Decoded {
    let shape = Shape::decode(d)?;
    let is_sparse_or_scaled = d.name.contains(".sp") || d.name.contains(".kind");
    if is_sparse_or_scaled || !matches!((shape.m, shape.n), (8 | 16, 8)) || !d.flag("row") || !d.flag("col") {
        return Err(d.unsupported());
    }
    let types = [d.ty()?, d.ty()?, d.ty()?, d.ty()?];
    multiply(d, shape, types)
}

/// `D = A * B + C`, with the types in that order.
fn multiply(d: &mut Decoder, shape: Shape, types: [Type; 4]) -> Decoded {
    let product = Product::decode(d, shape, types[0])?;
    let (a, b) = (Fragment::new(d, Role::A, types[1], shape)?, Fragment::new(d, Role::B, types[2], shape)?);
    let c = Fragment::new(d, Role::Accumulator, types[3], shape)?;
    let (outputs, inputs) = (product.result.dsts(d)?, [a.srcs(d)?, b.srcs(d)?, c.srcs(d)?].concat());
    warp_wide(d, outputs, inputs, move |inputs, outputs, _| {
        let (right, start) = inputs[a.registers..].split_at(b.registers);
        product.compute(&a.values(inputs), &b.values(right), &c.values(start), outputs);
        Ok(())
    })
}

pub fn wmma(d: &mut Decoder) -> Decoded {
    let (operation, shape) = (d.required(&["load", "store", "mma"])?, Shape::decode(d)?);
    if operation == "mma" {
        d.ignore(|name| matches!(name, "row" | "col"));
        let (first, second) = (d.ty()?, d.ty()?);
        let types = match d.modifier(Type::parse).filter(|ty| ty.bits <= 64) {
            Some(third) => [first, second, third, d.ty()?],
            None => [first, HALF, HALF, second],
        };
        return multiply(d, shape, types);
    }
    let role = match d.required(&["a", "b", "c", "d"])? {
        "a" => Role::A,
        "b" => Role::B,
        _ => Role::Accumulator,
    };
    let (by_rows, space, ty) = (d.required(&["row", "col"])? == "row", d.space(), d.ty()?);
    let fragment = Fragment::new(d, role, ty, shape)?;
    let loads = operation == "load";
    if !loads && ty.bits < 8 {
        return Err(d.unsupported());
    }
    let outputs = if loads { fragment.dsts(d)? } else { Vec::new() };
    let address = d.address(space, 0)?;
    let data = if loads { Vec::new() } else { fragment.srcs(d)? };
    let stride = d.src_or(Type::B32, if by_rows { fragment.columns } else { fragment.rows } as u64)?;
    warp_wide(d, outputs, [vec![address, stride], data].concat(), move |inputs, outputs, spaces| {
        let (address, stride) = (inputs[0][0], inputs[1][0]);
        for_lanes(Mask::MAX, |lane| match (inputs[0][lane], inputs[1][lane]) == (address, stride) {
            true => check_alignment(address | (stride * u64::from(ty.bits) / 8), 16),
            false => Err("the threads of a warp disagree on the matrix's address or stride".into()),
        })?;
        let mut elements =
            if loads { vec![0; fragment.rows * fragment.columns] } else { fragment.unpack(&inputs[2..]) };
        for (index, element) in elements.iter_mut().enumerate() {
            let (row, column) = ((index / fragment.columns) as u64, (index % fragment.columns) as u64);
            let bit = if by_rows { row * stride + column } else { column * stride + row } * u64::from(ty.bits);
            let address = address.wrapping_add(bit / 8);
            let done = match loads {
                true => spaces.read(space, address, ty.size(), 0).map(|bytes| *element = read_le(bytes) >> (bit % 8)),
                false => spaces.write(space, address, ty.size(), 0).map(|bytes| write_le(bytes, *element)),
            };
            done.map_err(|cause| Trap { lane: 0, cause })?;
        }
        if loads {
            fragment.pack(&elements, outputs);
        }
        Ok(())
    })
}

/// Which lane holds an element of an 8 by 8 matrix of 16-bit values, and at which shift.
fn holder(row: usize, column: usize) -> (usize, usize) {
    (4 * row + column / 2, 16 * (column % 2))
}

/// `ldmatrix` and `stmatrix`: thread `8 * i + r` gives the address of row `r` of matrix `i`.
pub fn transfer(d: &mut Decoder) -> Decoded {
    d.required(&["m8n8"])?;
    d.required(&["b16"])?;
    let count = usize::from(d.required(&["x1", "x2", "x4"])?.as_bytes()[1] - b'0');
    let (space, transposes, loads) = (d.space(), d.flag("trans"), d.opcode == "ldmatrix");
    let outputs = if loads { d.dst_vector(count, Type::B32, Width::Exact)? } else { Vec::new() };
    let mut inputs = vec![d.address(space, 0)?];
    if !loads {
        inputs.extend(d.src_vector(count, Type::B32, Width::Exact)?);
    }
    warp_wide(d, outputs, inputs, move |inputs, outputs, spaces| {
        for_lanes(Mask::MAX >> (32 - 8 * count), |lane| {
            let (matrix, row, address) = (lane / 8, lane % 8, inputs[0][lane]);
            let holders = (0..8).map(|column| if transposes { holder(column, row) } else { holder(row, column) });
            if loads {
                for (bytes, (lane, shift)) in spaces.read(space, address, 16, lane)?.chunks(2).zip(holders) {
                    outputs[matrix][lane] |= read_le(bytes) << shift;
                }
            } else {
                for (bytes, (lane, shift)) in spaces.write(space, address, 16, lane)?.chunks_mut(2).zip(holders) {
                    write_le(bytes, inputs[1 + matrix][lane] >> shift);
                }
            }
            Ok(())
        })
    })
}

/// `movmatrix`.
pub fn transpose(d: &mut Decoder) -> Decoded {
    d.ignore(|name| matches!(name, "m8n8" | "trans" | "b16"));
    let (dst, src) = (d.dst(Type::B32)?, d.src(Type::B32)?);
    warp_wide(d, vec![dst], vec![src], |inputs, outputs, _| {
        for (row, column) in (0..64).map(|index| (index / 8, index % 8)) {
            let ((to, to_shift), (from, from_shift)) = (holder(row, column), holder(column, row));
            outputs[0][to] |= (inputs[0][from] >> from_shift & 0xffff) << to_shift;
        }
        Ok(())
    })
}

//! The asynchronous matrix products of a warpgroup.
//!
//! Each of the four warps computes its own 16 rows of the result, in the fragments of `mma`, and waits for no other.

use super::Decoded;
use super::matrix::{Fragment, Product, Role, Shape, warp_wide};
use crate::Error;
use crate::ptx::code::{Row, Src, Trap, WARP_SIZE, Wgmma};
use crate::ptx::load::{Decoder, WrittenOperand};
use crate::ptx::shared::{CHUNK, swizzle};
use crate::ptx::spaces::Spaces;
use crate::ptx::types::Type;

const WARPS: usize = 4;
const ROWS: usize = 16;

/// The parts of a matrix descriptor, in bytes.
struct Descriptor {
    start: u64,
    leading_offset: u64,
    stride_offset: u64,
    /// The swizzle's span, which is also the distance between the 8 lines of its atom.
    span: u64,
    base_offset: u64,
}

impl Descriptor {
    fn new(bits: u64) -> Self {
        let [start, leading_offset, stride_offset] = [0, 16, 32].map(|shift| (bits >> shift & 0x3fff) << 4);
        let span = [CHUNK as u64, 128, 64, 32][(bits >> 62) as usize];
        Self { start, leading_offset, stride_offset, span, base_offset: bits >> 49 & 7 }
    }

    /// The manual's canonical layouts: the offset of a line's `chunk`th chunk, before swizzling. A line runs along K,
    /// or along M or N if the matrix is `transposed`.
    fn offset(&self, transposed: bool, line: u64, chunk: u64) -> u64 {
        let Self { leading_offset, stride_offset, span, .. } = *self;
        let (across, along) = match transposed && span == CHUNK as u64 {
            true => (leading_offset, stride_offset),
            false => (stride_offset, leading_offset),
        };
        let byte = chunk * CHUNK as u64;
        line / 8 * across + line % 8 * span + byte / span * along + byte % span
    }
}

/// A factor in shared memory.
#[derive(Clone, Copy)]
struct Tile {
    ty: Type,
    transposed: bool,
    /// Its extent along M or N, as far as one warp needs it, and along K.
    length: usize,
    depth: usize,
}

impl Tile {
    /// The values from `first` on along M or N, with K the inner index.
    fn read(self, descriptors: &Row, first: usize, spaces: &mut Spaces<'_>) -> Result<Vec<f64>, String> {
        if descriptors.iter().any(|&bits| bits != descriptors[0]) {
            return Err("the threads of a warp disagree on a matrix descriptor".into());
        }
        let descriptor = Descriptor::new(descriptors[0]);
        let start = spaces.device.shared.widen(descriptor.start)?;
        let (bits, mut values) = (self.ty.bits as usize, vec![0.0; self.length * self.depth]);
        let (each, outer, inner) = (8 * CHUNK / bits, first..first + self.length, 0..self.depth);
        let (lines, positions) = if self.transposed { (inner, outer) } else { (outer, inner) };
        for line in lines {
            for position in positions.clone().step_by(each) {
                let address = start + descriptor.offset(self.transposed, line as u64, (position / each) as u64);
                let (address, mut chunk) = (swizzle(address, descriptor.span, descriptor.base_offset), [0; CHUNK]);
                let hold = spaces.shared.start_read(spaces.device, address, &mut chunk)?;
                spaces.threads[0].products.add(hold);
                for part in 0..each {
                    let (row, k) = if self.transposed { (position + part, line) } else { (line, position + part) };
                    let element = (u128::from_le_bytes(chunk) >> (part * bits)) as u64 & self.ty.mask();
                    values[(row - first) * self.depth + k] = self.ty.factor(element);
                }
            }
        }
        Ok(values)
    }
}

pub fn wgmma(d: &mut Decoder) -> Decoded {
    let pending = match d.required(&["mma_async", "fence", "commit_group", "wait_group"])? {
        "mma_async" => return multiply(d),
        "fence" => {
            d.accesses.wgmma = Wgmma::Fence;
            return warp_wide(d, Vec::new(), Vec::new(), |_, _, _| Ok(()));
        }
        "commit_group" => None,
        _ => Some(d.immediate()?),
    };
    warp_wide(d, Vec::new(), Vec::new(), move |_, _, spaces| {
        let groups = &mut spaces.threads[0].products;
        match pending {
            Some(pending) => groups.wait(pending, spaces.shared),
            None => groups.committed += 1,
        }
        Ok(())
    })
}

/// An immediate operand that is `no` or `yes`.
fn choice(d: &mut Decoder, no: i32, yes: i32) -> Result<bool, Error> {
    match d.immediate()? as i32 {
        value if value == no || value == yes => Ok(value == yes),
        _ => Err(d.error(format_args!("needs {no} or {yes} here"))),
    }
}

fn multiply(d: &mut Decoder) -> Decoded {
    let (Shape { m, n, k }, [result, a, b]) = (Shape::decode(d)?, [d.ty()?, d.ty()?, d.ty()?]);
    if d.name.contains(".sp") || m != WARPS * ROWS || a.bits != b.bits || a.bits > 32 || k * a.bits as usize != 256 {
        return Err(d.unsupported());
    }
    let shape = Shape { m: ROWS, n, k };
    let (product, fragment) = (Product::decode(d, shape, result)?, Fragment::new(d, Role::A, a, shape)?);
    let outputs = product.result.dsts(d)?;
    let in_registers = matches!(d.peek(0), Some(WrittenOperand::Vector(_)));
    let left = if in_registers { fragment.srcs(d)? } else { vec![d.src(Type::B64)?] };
    let (right, accumulates) = (d.src(Type::B64)?, d.src(Type::PRED)?);
    let negates = a.format().is_some() && choice(d, 1, -1)? != choice(d, 1, -1)?;
    let transposes_a = a.bits == 16 && !in_registers && choice(d, 0, 1)?;
    let transposes_b = a.bits == 16 && choice(d, 0, 1)?;
    let a = Tile { ty: a, transposed: transposes_a, length: ROWS, depth: k };
    let b = Tile { ty: b, transposed: transposes_b, length: n, depth: k };

    let fragment_slots = left.iter().filter(|_| in_registers).map(|src| src.slot).collect();
    d.accesses.wgmma = Wgmma::Product { shape: (n, k), fragment: fragment_slots };
    let sums = outputs.iter().map(|dst| Src { slot: dst.slot, offset: 0, mask: dst.mask });
    let inputs = [d.warp_rank(), accumulates, right].into_iter().chain(sums).chain(left).collect();
    warp_wide(d, outputs, inputs, move |inputs, outputs, spaces| {
        let trap = |cause| Trap { lane: 0, cause };
        let (warp, accumulates, right) = (inputs[0][0] as usize % WARPS, inputs[1][0] != 0, &inputs[2]);
        let (sums, left) = inputs[3..].split_at(outputs.len());
        if inputs[1] != [u64::from(accumulates); WARP_SIZE] {
            return Err(trap("the threads of a warp disagree on whether to accumulate".into()));
        }
        let mut left =
            if in_registers { fragment.values(left) } else { a.read(&left[0], warp * ROWS, spaces).map_err(trap)? };
        if negates {
            left.iter_mut().for_each(|value| *value = -*value);
        }
        let columns = b.read(right, 0, spaces).map_err(trap)?;
        let right: Vec<_> = (0..k * n).map(|index| columns[index % n * k + index / n]).collect();
        let start = if accumulates { product.result.values(sums) } else { vec![0.0; ROWS * n] };
        product.compute(&left, &right, &start, outputs);
        Ok(())
    })
}

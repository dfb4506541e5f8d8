//! Tensor maps, which describe a tensor in global memory and the box of it that one copy moves.
//!
//! NVIDIA keeps their 128 bytes opaque, so the layout here is the simulator's own. Dimension 0 is the innermost.

use std::ops::Range;

use super::shared::CHUNK;
use super::types::Type;
use crate::memory::read_le;
use crate::{Arg, Element, Launch, Tiling};

pub const SIZE: usize = Tiling::MAP_BYTES as usize;
pub const MAX_RANK: usize = 5;

/// What `tensormap.replace` can set.
#[derive(Clone, Copy)]
pub struct Field {
    offset: usize,
    pub size: usize,
    pub is_per_dimension: bool,
}

const fn field(offset: usize, size: usize, is_per_dimension: bool) -> Field {
    Field { offset, size, is_per_dimension }
}

const ADDRESS: Field = field(0, 8, false);
/// In bytes, from dimension 1 on.
const STRIDE: Field = field(8, 8, true);
const LENGTH: Field = field(48, 4, true);
const BOX: Field = field(68, 4, true);
const STEP: Field = field(88, 4, true);
/// One less than the number of dimensions.
const RANK: Field = field(108, 4, false);
const TYPE: Field = field(112, 2, false);
const INTERLEAVE: Field = field(114, 2, false);
const SWIZZLE: Field = field(116, 2, false);
const ATOMICITY: Field = field(118, 2, false);
const FILL: Field = field(120, 2, false);

/// By the value of `.elemtype`. Those after these convert or unpack what they copy.
const TYPES: [&str; 11] = ["u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32", "f64", "bf16"];
const FLUSHED_F32: u64 = 8;

impl Field {
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name {
            "global_address" => ADDRESS,
            "global_stride" => STRIDE,
            "global_dim" => LENGTH,
            "box_dim" => BOX,
            "element_stride" => STEP,
            "rank" => RANK,
            "elemtype" => TYPE,
            "interleave_layout" => INTERLEAVE,
            "swizzle_mode" => SWIZZLE,
            "swizzle_atomicity" => ATOMICITY,
            "fill_mode" => FILL,
            _ => return None,
        })
    }

    fn bytes(self, dimension: usize) -> Range<usize> {
        self.offset + dimension * self.size..self.offset + (dimension + 1) * self.size
    }

    pub fn set(self, map: &mut [u8], dimension: usize, value: u64) {
        map[self.bytes(dimension)].copy_from_slice(&value.to_le_bytes()[..self.size]);
    }
}

/// The kernel's parameters in a valid launch: the `placed` arguments, with a map in place of each tensor's address.
pub fn encode_args(launch: &Launch, placed: &[Vec<u8>]) -> Vec<Vec<u8>> {
    let encode = |(arg, image): (&Arg, &Vec<u8>)| {
        let Arg::Tensor(buffer, tiling) = arg else { return image.clone() };
        let (mut map, element) = (vec![0; SIZE], buffer.initial.element);
        let kind = match element {
            Element::Float(_) => 'f',
            Element::Signed(4 | 8) => 's',
            _ => 'u',
        };
        let ty = TYPES.iter().position(|&name| name == format!("{kind}{}", 8 * element.size()));
        ADDRESS.set(&mut map, 0, read_le(image));
        RANK.set(&mut map, 0, tiling.tile.len() as u64 - 1);
        TYPE.set(&mut map, 0, ty.unwrap_or(TYPES.len()) as u64);
        SWIZZLE.set(&mut map, 0, (tiling.swizzle.max(CHUNK as u32).ilog2() - CHUNK.ilog2()).into());
        let mut stride = element.size() as u64;
        for (dimension, (&length, &side)) in buffer.initial.shape.iter().zip(&tiling.tile).rev().enumerate() {
            stride = stride.saturating_mul(length as u64);
            for (field, value) in [(LENGTH, length as u64), (STRIDE, stride), (BOX, side.into()), (STEP, 1)] {
                field.set(&mut map, dimension, value);
            }
        }
        map
    };
    launch.args.iter().zip(placed).map(encode).collect()
}

struct Dimension {
    length: u64,
    /// In bytes.
    stride: u64,
    /// The elements that a copy takes, and the distance from one to the next.
    count: u64,
    step: u64,
}

pub struct TensorMap {
    address: u64,
    dimensions: Vec<Dimension>,
    pub ty: Type,
    pub flushes: bool,
    /// The swizzle's span in bytes.
    pub span: u64,
    pub fills_with_nan: bool,
}

impl TensorMap {
    /// Reads a map for a copy of `rank` dimensions, and holds it to the rules of `cuTensorMapEncodeTiled`.
    pub fn decode(map: &[u8], rank: usize) -> Result<Self, String> {
        let get = |field: Field, dimension| read_le(&map[field.bytes(dimension)]);
        let require =
            |holds: bool, rule: &str| holds.then_some(()).ok_or_else(|| format!("invalid tensor map: {rule}"));
        let unmodelled = |what: &str| format!("the simulator does not model a tensor map with {what}");
        require(get(RANK, 0) + 1 == rank as u64, "its rank must be that of the copy")?;
        let ty = TYPES.get(get(TYPE, 0) as usize).and_then(|name| Type::parse(name));
        let ty = ty.ok_or_else(|| unmodelled("elements of tf32 or of less than a byte"))?;
        if get(INTERLEAVE, 0) != 0 || get(ATOMICITY, 0) != 0 || get(SWIZZLE, 0) > 3 {
            return Err(unmodelled("interleaving, or a swizzle that sm_90 lacks"));
        }
        let (address, span, fill) = (get(ADDRESS, 0), (CHUNK as u64) << get(SWIZZLE, 0), get(FILL, 0));
        require(address.is_multiple_of(CHUNK as u64), "its address must be a multiple of 16")?;
        require(fill == 0 || fill == 1 && ty.format().is_some(), "it must fill with zero, or floats with NaN")?;
        let mut dimensions = Vec::new();
        for index in 0..rank {
            let (length, side) = (get(LENGTH, index), get(BOX, index));
            let (stride, step) =
                if index == 0 { (ty.size() as u64, 1) } else { (get(STRIDE, index - 1), get(STEP, index)) };
            require(length != 0 && (1..=256).contains(&side), "a length must be at least 1, and a box 1 to 256")?;
            require((1..=8).contains(&step), "an element stride must be 1 to 8")?;
            let is_valid = index == 0 || stride.is_multiple_of(CHUNK as u64) && stride < 1 << 40;
            require(is_valid, "a stride must be a multiple of 16 below 2^40")?;
            dimensions.push(Dimension { length, stride, count: side.div_ceil(step), step });
        }
        let row = get(BOX, 0) * ty.size() as u64;
        require(row.is_multiple_of(CHUNK as u64), "a row of the box must be a multiple of 16 bytes")?;
        if span > CHUNK as u64 && row != span {
            require(row < span, "a row of the box must not be longer than the swizzle")?;
            return Err(unmodelled("rows that are shorter than its swizzle"));
        }
        Ok(Self { address, dimensions, ty, flushes: get(TYPE, 0) == FLUSHED_F32, span, fills_with_nan: fill == 1 })
    }

    /// The size of a box in shared memory.
    pub fn box_bytes(&self) -> u64 {
        self.dimensions.iter().map(|dimension| dimension.count).product::<u64>() * self.ty.size() as u64
    }

    /// The address of the `index`th element of the box at `corner`, if that is inside the tensor.
    pub fn element(&self, corner: &[i64], mut index: u64) -> Option<u64> {
        self.dimensions.iter().zip(corner).try_fold(self.address, |address, (dimension, &start)| {
            let at = start + (index % dimension.count * dimension.step) as i64;
            index /= dimension.count;
            let offset = (at as u64).wrapping_mul(dimension.stride);
            (0..dimension.length as i64).contains(&at).then(|| address.wrapping_add(offset))
        })
    }
}

//! The tensor memory accelerator: bulk copies and reductions, of plain bytes or of a tensor's box.
//!
//! A copy into shared memory reports to an mbarrier, and one out of it joins the thread's bulk group.

use super::access::{ignore_hints, skip_cache_policy, write_le};
use super::atomic::Operation;
use super::float::canonical_nan;
use super::matrix::warp_wide;
use super::{Decoded, control, mbarrier};
use crate::Error;
use crate::float::F32;
use crate::memory::{check_alignment, read_le};
use crate::ptx::code::{Mask, Op, Row, Src, for_lanes};
use crate::ptx::load::Decoder;
use crate::ptx::shared::{CHUNK, swizzle};
use crate::ptx::spaces::Spaces;
use crate::ptx::tensor_map::{self, Field, MAX_RANK, TensorMap};
use crate::ptx::types::{Space, Type};

/// The operands that say which global memory a copy reaches.
enum GlobalOperand {
    Bytes { address: Src, size: Src, ty: Type },
    Tensor { map: Src, corner: Vec<Src> },
}

/// That memory, for one thread's copy.
enum Region {
    Bytes { address: u64, size: u64, ty: Type },
    Tensor { map: TensorMap, corner: Vec<i64> },
}

impl GlobalOperand {
    fn resolve(&self, registers: &[Row], spaces: &mut Spaces<'_>, lane: usize) -> Result<Region, String> {
        match *self {
            Self::Bytes { address, size, ty } => {
                let (address, size) = (address.get(registers, lane), size.get(registers, lane));
                check_alignment(address, CHUNK)?;
                if !size.is_multiple_of(CHUNK as u64) {
                    return Err(format!("the size of a bulk copy must be a multiple of {CHUNK}, but is {size}"));
                }
                Ok(Region::Bytes { address, size, ty })
            }
            Self::Tensor { map, ref corner } => {
                let address = map.get(registers, lane);
                if matches!(Space::of(address), Space::Shared | Space::Local) {
                    return Err("a tensor map must be a kernel's parameter, or in global or constant memory".into());
                }
                check_alignment(address, 64)?;
                let bytes = spaces.read_unaligned(Space::Generic, address, tensor_map::SIZE, lane)?;
                let map = TensorMap::decode(bytes, corner.len())?;
                let corner: Vec<_> = corner.iter().map(|src| i64::from(src.get(registers, lane) as i32)).collect();
                if corner[0] * map.ty.size() as i64 % CHUNK as i64 != 0 {
                    return Err(format!("a box must start at a multiple of {CHUNK} bytes in its row"));
                }
                Ok(Region::Tensor { map, corner })
            }
        }
    }
}

impl Region {
    fn size(&self) -> u64 {
        match self {
            Self::Bytes { size, .. } => *size,
            Self::Tensor { map, .. } => map.box_bytes(),
        }
    }

    fn ty(&self) -> Type {
        match self {
            Self::Bytes { ty, .. } => *ty,
            Self::Tensor { map, .. } => map.ty,
        }
    }

    /// Each chunk's offset in the copy, and its address in the shared memory that starts at `start`.
    fn chunks(&self, start: u64) -> Result<impl Iterator<Item = (u64, u64)>, String> {
        let (align, span) = match self {
            Self::Bytes { .. } => (CHUNK, CHUNK as u64),
            Self::Tensor { map, .. } => (128, map.span),
        };
        let start = Space::Shared.resolve(start).1;
        check_alignment(start, align)?;
        Ok((0..self.size()).step_by(CHUNK).map(move |offset| (offset, swizzle(start + offset, span, 0))))
    }

    /// The global address of each element of the chunk at `offset`, or `None` for one outside the tensor.
    fn elements(&self, offset: u64) -> impl Iterator<Item = Option<u64>> {
        let size = self.ty().size();
        (offset..offset + CHUNK as u64).step_by(size).map(move |offset| match self {
            Self::Bytes { address, .. } => Some(address.wrapping_add(offset)),
            Self::Tensor { map, corner } => map.element(corner, offset / size as u64),
        })
    }
}

pub fn copy(d: &mut Decoder) -> Decoded {
    d.required(&["async"])?;
    d.required(&["bulk"])?;
    if d.flag("prefetch") {
        return control::hint(d);
    }
    if let Some(step) = d.one_of(&["commit_group", "wait_group"]) {
        d.flag("read");
        let pending = if step == "wait_group" { Some(d.immediate()?) } else { None };
        return Ok(Op::per_thread(move |_, spaces, lane| {
            let groups = &mut spaces.threads[lane].bulk_copies;
            match pending {
                Some(pending) => groups.wait(pending, spaces.shared),
                None => groups.committed += 1,
            }
            Ok(())
        }));
    }
    let loads = match (d.space(), d.space()) {
        (Space::Shared, Space::Global) if !d.name.contains(".reduce") => true,
        (Space::Global, Space::Shared) => false,
        _ => return Err(Error::Unsupported(format!("clusters (`{}`)", d.name))),
    };
    d.required(&[if loads { "mbarrier::complete_tx::bytes" } else { "bulk_group" }])?;
    let reduction = match d.flag("reduce") {
        true => Some(d.modifier(Operation::parse).ok_or_else(|| d.unsupported())?),
        false => None,
    };
    let rank = match d.flag("tensor") {
        true => Some(usize::from(d.required(&["1d", "2d", "3d", "4d", "5d"])?.as_bytes()[0] - b'0')),
        false => None,
    };
    let ty = if reduction.is_some() && rank.is_none() { d.ty()? } else { Type::B64 };
    d.ignore(|name| matches!(name, "tile" | "noftz" | "cta_group::1" | "L2::cache_hint"));
    // The other modes have other operands.
    d.finish_modifiers()?;

    let destination = if loads { Some(d.address(Space::Shared, 0)?) } else { None };
    let corner = rank.map(|rank| d.take_coordinates(rank)).transpose()?;
    let address = d.address(if rank.is_some() { Space::Generic } else { Space::Global }, 0)?;
    let shared = destination.map_or_else(|| d.address(Space::Shared, 0), Ok)?;
    let global = match corner {
        Some(corner) => GlobalOperand::Tensor { map: address, corner },
        None => GlobalOperand::Bytes { address, size: d.src(Type::B32)?, ty },
    };
    let barrier = if loads { Some(d.address(Space::Shared, 0)?) } else { None };
    skip_cache_policy(d)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let (region, shared) = (global.resolve(registers, spaces, lane)?, shared.get(registers, lane));
        match barrier {
            Some(barrier) => load(&region, shared, barrier.get(registers, lane), spaces, lane),
            None => store(&region, shared, reduction, spaces, lane),
        }
    }))
}

fn load(region: &Region, to: u64, barrier: u64, spaces: &mut Spaces<'_>, lane: usize) -> Result<(), String> {
    let fill = match region {
        Region::Tensor { map, .. } if map.fills_with_nan => map.ty.format().map_or(0, canonical_nan),
        _ => 0,
    };
    let mut holds = Vec::new();
    for (offset, address) in region.chunks(to)? {
        let mut chunk = [0; CHUNK];
        for (bytes, element) in chunk.chunks_mut(region.ty().size()).zip(region.elements(offset)) {
            match element {
                Some(from) => bytes.copy_from_slice(spaces.read(Space::Global, from, bytes.len(), lane)?),
                None => write_le(bytes, fill),
            }
        }
        holds.push(spaces.shared.start_write(spaces.device, address, &chunk)?);
    }
    mbarrier::find(spaces, Space::Shared, barrier, lane)?.copies.push_back((region.size() as i64, holds));
    Ok(())
}

fn store(
    region: &Region,
    from: u64,
    reduction: Option<Operation>,
    spaces: &mut Spaces<'_>,
    lane: usize,
) -> Result<(), String> {
    let ty = region.ty();
    let flushes = match region {
        Region::Bytes { .. } => ty.format() == Some(F32),
        Region::Tensor { corner, .. } if corner.iter().any(|&start| start < 0) => {
            return Err("a box that is stored must not start before its tensor".into());
        }
        Region::Tensor { map, .. } => map.flushes,
    };
    for (offset, address) in region.chunks(from)? {
        let mut chunk = [0; CHUNK];
        let hold = spaces.shared.start_read(spaces.device, address, &mut chunk)?;
        spaces.threads[lane].bulk_copies.add(hold);
        for (bytes, element) in chunk.chunks(ty.size()).zip(region.elements(offset)) {
            let Some(to) = element else { continue };
            let (target, value) = (spaces.write(Space::Global, to, bytes.len(), lane)?, read_le(bytes));
            write_le(target, reduction.map_or(value, |operation| operation.apply(ty, flushes, read_le(target), value)));
        }
    }
    Ok(())
}

pub fn tensormap(d: &mut Decoder) -> Decoded {
    if d.required(&["replace", "cp_fenceproxy"])? == "cp_fenceproxy" {
        return publish(d);
    }
    let (field, space) = (d.modifier(Field::parse).ok_or_else(|| d.unsupported())?, d.space());
    d.ignore(|name| matches!(name, "tile" | "b1024"));
    let (ty, address) = (d.ty()?, d.address(space, 0)?);
    let dimension = if field.is_per_dimension { d.immediate()? as usize } else { 0 };
    if dimension >= MAX_RANK || (ty.size() == 8) != (field.size == 8) {
        return Err(d.error("has the wrong type or dimension for its field"));
    }
    let value = d.src(ty)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let map = spaces.write(space, address.get(registers, lane), tensor_map::SIZE, lane)?;
        field.set(map, dimension, value.get(registers, lane));
        Ok(())
    }))
}

/// `tensormap.cp_fenceproxy`: each thread of the warp copies a word.
fn publish(d: &mut Decoder) -> Decoded {
    d.ignore(|name| matches!(name, "global" | "shared::cta" | "tensormap::generic"));
    ignore_hints(d);
    let addresses = vec![d.address(Space::Global, 0)?, d.address(Space::Shared, 0)?];
    if d.immediate()? != tensor_map::SIZE as u64 {
        return Err(d.error("copies 128 bytes"));
    }
    warp_wide(d, Vec::new(), addresses, |inputs, _, spaces| {
        for_lanes(Mask::MAX, |lane| {
            let [to, from] = [0, 1].map(|index| inputs[index][lane].wrapping_add(4 * lane as u64));
            let word = read_le(spaces.read(Space::Shared, from, 4, lane)?);
            spaces.write(Space::Global, to, 4, lane).map(|bytes| write_le(bytes, word))
        })
    })
}

//! Moves, loads and stores, addresses, the stack and asynchronous copies.
//!
//! Memory is sequentially consistent, so orderings, scopes and cache hints change nothing.

use super::Decoded;
use crate::Error;
use crate::memory::{check_alignment, read_le};
use crate::ptx::code::{Op, Src, Wgmma, slot};
use crate::ptx::load::{Decoder, Width, WrittenOperand};
use crate::ptx::spaces::STRAY_ADDRESS;
use crate::ptx::types::{Space, Type};

/// Drops what an access says about ordering and caches, apart from the operand of `.L2::cache_hint`.
pub fn ignore_hints(d: &mut Decoder) {
    d.ignore(|name| {
        let is_ordering = matches!(name, "weak" | "relaxed" | "acquire" | "release" | "acq_rel" | "volatile" | "mmio");
        let is_scope = matches!(name, "cta" | "cluster" | "gpu" | "sys");
        let is_cache = matches!(name, "ca" | "cg" | "cs" | "lu" | "cv" | "wb" | "wt");
        is_ordering || is_scope || is_cache || name.starts_with("L1::") || name.starts_with("L2::")
    });
}

fn has_ordering(d: &Decoder) -> bool {
    d.name.split('.').any(|modifier| matches!(modifier, "relaxed" | "acquire" | "release"))
}

/// The manual defines atomics, and accesses with an ordering, only on memory that threads share.
pub fn check_atomic(space: Space, address: u64) -> Result<(), String> {
    match space.resolve(address).0 {
        Space::Global | Space::Shared => Ok(()),
        _ => Err("atomic access outside global and shared memory".into()),
    }
}

pub fn skip_cache_policy(d: &mut Decoder) -> Result<(), Error> {
    if d.name.contains("cache_hint") { d.src(Type::B64).map(drop) } else { Ok(()) }
}

pub fn mov(d: &mut Decoder) -> Decoded {
    let (count, ty) = (d.vector_length(), d.any_type()?);
    if let Some(clock) = d.peek_name(1).filter(|name| name.starts_with("%clock") || name.starts_with("%globaltimer")) {
        let (dst, shift) = (d.dst(ty)?, if clock.ends_with("_hi") { 32 } else { 0 });
        d.operand()?;
        return Ok(Op::per_thread(move |registers, spaces, lane| {
            dst.set(registers, lane, spaces.device.time >> shift);
            Ok(())
        }));
    }
    // A side in braces splits the type evenly among its elements.
    let side = |d: &Decoder, index| match d.peek(index) {
        Some(WrittenOperand::Vector(parts)) if count == 1 => match parts.len() as u32 {
            parts @ (1 | 2 | 4) if ty.bits >= 8 * parts => Ok((parts as usize, Type::bits(ty.bits / parts))),
            _ => Err(d.error("cannot split its type into that many parts")),
        },
        _ => Ok((count, ty)),
    };
    let ((dst_count, to), (src_count, from)) = (side(d, 0)?, side(d, 1)?);
    let (dsts, srcs) = (d.dst_vector(dst_count, to, Width::Exact)?, d.src_vector(src_count, from, Width::Exact)?);
    if let ([dst], [src]) = (&dsts[..], &srcs[..]) {
        d.accesses.wgmma = Wgmma::Copy;
        return Ok(Op::compute(*dst, [*src], |[a]| a));
    }
    let (to, from) = (to.size().min(8), from.size().min(8));
    Ok(Op::per_thread(move |registers, _, lane| {
        let mut bytes = [0; 128];
        for (src, part) in srcs.iter().zip(bytes.chunks_mut(from)) {
            write_le(part, src.get(registers, lane));
        }
        for (dst, part) in dsts.iter().zip(bytes.chunks(to)) {
            dst.set(registers, lane, read_le(part));
        }
        Ok(())
    }))
}

#[inline]
pub fn write_le(bytes: &mut [u8], value: u64) {
    let value = value.to_le_bytes();
    match bytes.len() {
        4 => bytes.copy_from_slice(&value[..4]),
        8 => bytes.copy_from_slice(&value),
        len => bytes.copy_from_slice(&value[..len]),
    }
}

pub fn load(d: &mut Decoder) -> Decoded {
    let (space, count, ty, noncoherent) = (d.space(), d.vector_length(), d.any_type()?, d.flag("nc"));
    let polls = u32::from(d.one_of(&["volatile", "relaxed", "acquire", "cv", "cg"]).is_some());
    let is_atomic = has_ordering(d);
    d.reads_noncoherently = noncoherent;
    ignore_hints(d);
    let (size, part) = (count * ty.size(), ty.size().min(8));
    let (dsts, address) = (d.dst_vector(count, ty, Width::AtLeast)?, d.address(space, size)?);
    skip_cache_policy(d)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        spaces.device.polls += polls;
        let address = address.get(registers, lane);
        if is_atomic {
            check_atomic(space, address)?;
        }
        let bytes = match noncoherent {
            true => spaces.read_noncoherent(address, size, lane)?,
            false => spaces.read(space, address, size, lane)?,
        };
        for (index, dst) in dsts.iter().enumerate() {
            dst.set(registers, lane, ty.int(read_le(&bytes[index * part..][..part])) as u64);
        }
        Ok(())
    }))
}

pub fn store(d: &mut Decoder) -> Decoded {
    if d.one_of(&["async", "bulk"]).is_some() {
        return Err(d.unsupported());
    }
    let (space, count, ty, is_atomic) = (d.space(), d.vector_length(), d.any_type()?, has_ordering(d));
    ignore_hints(d);
    let (size, part) = (count * ty.size(), ty.size().min(8));
    let (address, srcs) = (d.address(space, size)?, d.src_vector(count, ty, Width::AtLeast)?);
    skip_cache_policy(d)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let address = address.get(registers, lane);
        if is_atomic {
            check_atomic(space, address)?;
        }
        let bytes = spaces.write(space, address, size, lane)?;
        for (index, src) in srcs.iter().enumerate() {
            write_le(&mut bytes[index * part..][..part], src.get(registers, lane));
        }
        Ok(())
    }))
}

pub fn cvta(d: &mut Decoder) -> Decoded {
    let (to_space, space, ty) = (d.flag("to"), d.space(), d.ty()?);
    if ty.bits != 64 {
        return Err(d.error("makes a 32-bit generic address in a module with `.address_size 64`"));
    }
    let (dst, src) = (d.dst(ty)?, d.src(ty)?);
    // An address outside the space has an undefined result, but is no fault until that is used.
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let address = src.get(registers, lane);
        let converted = match to_space {
            true => space.contains(address).then(|| address - space.window()),
            false if space == Space::Shared && spaces.device.shared.precedes_variable(address) => None,
            false => Some(address.wrapping_add(space.window())),
        };
        dst.set(registers, lane, converted.unwrap_or(STRAY_ADDRESS));
        Ok(())
    }))
}

pub fn isspacep(d: &mut Decoder) -> Decoded {
    let space = d.space();
    Ok(Op::compute(d.dst(Type::PRED)?, d.srcs(Type::B64)?, move |[a]| space.contains(a).into()))
}

pub fn stack(d: &mut Decoder) -> Decoded {
    let ty = d.ty()?;
    if d.opcode == "stackrestore" {
        let saved = d.src(ty)?;
        return Ok(Op::per_thread(move |registers, spaces, lane| {
            spaces.threads[lane].pop_to(saved.get(registers, lane))
        }));
    }
    let dst = d.dst(ty)?;
    if d.opcode == "stacksave" {
        return Ok(Op::per_thread(move |registers, spaces, lane| {
            dst.set(registers, lane, spaces.threads[lane].stack_pointer());
            Ok(())
        }));
    }
    let (size, align) = (d.src(ty)?, d.src_or(Type::B32, 8)?.offset.max(8));
    if !align.is_power_of_two() {
        return Err(d.error("needs an alignment that is a power of two"));
    }
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let address = spaces.threads[lane].push(size.get(registers, lane), align, &mut spaces.device.garbage)?;
        dst.set(registers, lane, address);
        Ok(())
    }))
}

/// A cache policy is opaque, and nothing here reads one.
pub fn createpolicy(d: &mut Decoder) -> Decoded {
    let dst = d.dst(Type::B64)?;
    d.ignore(|_| true);
    d.skip_operands();
    Ok(Op::compute(dst, [], |[]| 0))
}

pub fn copy_async(d: &mut Decoder) -> Decoded {
    d.required(&["async"])?;
    if let Some(step) = d.one_of(&["commit_group", "wait_group", "wait_all"]) {
        let commits = u64::from(step != "wait_group");
        let left = d.src_or(Type::B32, if step == "commit_group" { u64::MAX } else { 0 })?.offset;
        return Ok(Op::per_thread(move |_, spaces, lane| {
            let groups = &mut spaces.threads[lane].copies;
            groups.committed += commits;
            groups.wait(left, spaces.shared);
            Ok(())
        }));
    }
    if (d.space(), d.space()) != (Space::Shared, Space::Global) {
        return Err(d.unsupported());
    }
    ignore_hints(d);
    let (to, from) = (d.address(Space::Shared, 0)?, d.address(Space::Global, 0)?);
    let Src { slot: slot::ZERO, offset: size @ (4 | 8 | 16), .. } = d.src(Type::B32)? else {
        return Err(d.error("copies 4, 8 or 16 bytes"));
    };
    let (mut source_size, mut ignores_source) = (Src::constant(size), Src::constant(0));
    if d.next_is_predicate() {
        ignores_source = d.src(Type::PRED)?;
    } else if d.operands_left() > usize::from(d.name.contains("cache_hint")) {
        source_size = d.src(Type::B32)?;
    }
    skip_cache_policy(d)?;
    Ok(Op::per_thread(move |registers, spaces, lane| {
        let wanted = if ignores_source.get(registers, lane) == 1 { 0 } else { source_size.get(registers, lane) };
        if wanted > size {
            return Err(format!("the source size {wanted} is greater than the copy's size {size}"));
        }
        let (mut data, from, wanted) = ([0; 16], from.get(registers, lane), wanted as usize);
        if wanted > 0 {
            check_alignment(from, size as usize)?;
            data[..wanted].copy_from_slice(spaces.read_unaligned(Space::Global, from, wanted, lane)?);
        }
        let to = Space::Shared.resolve(to.get(registers, lane)).1;
        check_alignment(to, size as usize)?;
        spaces.threads[lane].copies.add(spaces.shared.start_write(spaces.device, to, &data[..size as usize])?);
        Ok(())
    }))
}

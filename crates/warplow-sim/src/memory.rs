//! Global memory: separate allocations with every access checked against its own.
//!
//! Each allocation has a 16 GiB slot of the address space to itself, so an address finds its allocation with a shift
//! and an overrun never lands in a neighbour. An allocation lies across a 4 GiB boundary and is aligned no better than
//! was asked, which exposes a dropped carry or an assumed alignment. All addresses are below 2^48.
//!
//! Errors are the cause of a fault; the simulator adds the instruction and the thread.

use std::ops::Range;

use crate::{Arg, Error, Launch};

const SLOT_BITS: u32 = 34;
const MAX_ALLOCATIONS: usize = (1 << (48 - SLOT_BITS)) - 1;
const MAX_TOTAL_BYTES: u64 = 1 << 32;
const BUFFER_ALIGN: u64 = 256;

struct Allocation {
    name: String,
    base: u64,
    bytes: Vec<u8>,
    writable: bool,
}

#[derive(Default)]
pub(crate) struct Memory {
    allocations: Vec<Allocation>,
    total_bytes: u64,
}

impl Memory {
    /// Makes a zeroed, writable allocation and returns its address. `name` is for messages.
    pub fn allocate(&mut self, name: String, size: u64, align: u64) -> Result<u64, Error> {
        if self.allocations.len() == MAX_ALLOCATIONS {
            return Err(Error::Unsupported(format!("more than {MAX_ALLOCATIONS} variables and buffers")));
        }
        self.total_bytes = self.total_bytes.saturating_add(size);
        if self.total_bytes > MAX_TOTAL_BYTES {
            return Err(Error::Unsupported(format!("more than 4 GiB of memory ({name} has {size} bytes)")));
        }
        if !align.is_power_of_two() || align > 1 << 30 {
            return Err(Error::Module(format!("{name} has the invalid alignment {align}")));
        }
        let boundary = ((self.allocations.len() as u64 + 1) << SLOT_BITS) + (1 << 32);
        let base = boundary - ((size / 2 / align) | 1) * align;
        self.allocations.push(Allocation { name, base, bytes: vec![0; size as usize], writable: true });
        Ok(base)
    }

    /// Makes the allocation at `address` read-only.
    pub fn protect(&mut self, address: u64) {
        if let Some(allocation) = self.allocations.get_mut(slot(address)) {
            allocation.writable = false;
        }
    }

    /// Allocates the launch's buffers. Returns each argument as the kernel gets it: an address or the value's bytes.
    pub fn place_args(&mut self, launch: &Launch) -> Result<Vec<Vec<u8>>, Error> {
        let mut addresses = vec![0; launch.args.len()];
        for (index, buffer) in launch.buffers() {
            let (name, data) = (format!("argument {index} ({})", buffer.name), &buffer.initial.bytes);
            addresses[index] = self.allocate(name, data.len() as u64, BUFFER_ALIGN)?;
            self.allocations[slot(addresses[index])].bytes.copy_from_slice(data);
        }
        Ok(launch.arg_images(&addresses))
    }

    /// Hands back the buffers that [`Self::place_args`] made, in the form of [`crate::Outcome::buffers`].
    pub fn into_buffers(mut self, launch: &Launch, placed: &[Vec<u8>]) -> Vec<Option<Vec<u8>>> {
        let take = |(arg, address): (&Arg, &Vec<u8>)| match arg {
            Arg::Buffer(_) | Arg::Tensor(..) => {
                Some(std::mem::take(&mut self.allocations[slot(read_le(address))].bytes))
            }
            _ => None,
        };
        launch.args.iter().zip(placed).map(take).collect()
    }

    #[inline]
    pub fn read(&self, address: u64, size: usize) -> Result<&[u8], String> {
        let range = self.locate(address, size, "read")?;
        Ok(&self.allocations[slot(address)].bytes[range])
    }

    #[inline]
    pub fn write(&mut self, address: u64, size: usize) -> Result<&mut [u8], String> {
        let range = self.locate(address, size, "write")?;
        let allocation = &mut self.allocations[slot(address)];
        if !allocation.writable {
            return Err(format!("write to {}, which is read-only", allocation.name));
        }
        Ok(&mut allocation.bytes[range])
    }

    #[inline]
    fn locate(&self, address: u64, size: usize, access: &str) -> Result<Range<usize>, String> {
        let Some(allocation) = self.allocations.get(slot(address)) else {
            return Err(format!("out-of-bounds {access} of {size} bytes at {address:#x}, which is in no allocation"));
        };
        let (offset, len) = (address.wrapping_sub(allocation.base), allocation.bytes.len());
        within(offset, size, len).ok_or_else(|| out_of_bounds(access, size, offset, &allocation.name, len))
    }
}

#[inline]
fn slot(address: u64) -> usize {
    ((address >> SLOT_BITS) as usize).wrapping_sub(1)
}

/// The range of an access, if it lies inside `len` bytes.
#[inline]
pub(crate) fn within(offset: u64, size: usize, len: usize) -> Option<Range<usize>> {
    let end = offset.checked_add(size as u64)?;
    (end <= len as u64).then_some(offset as usize..end as usize)
}

#[cold]
pub(crate) fn out_of_bounds(access: &str, size: usize, offset: u64, name: &str, len: usize) -> String {
    format!("out-of-bounds {access} of {size} bytes at offset {} of {name}, which has {len} bytes", offset as i64)
}

/// Checks `address` against `align`, a power of two.
#[inline]
pub(crate) fn check_alignment(address: u64, align: usize) -> Result<(), String> {
    match address & (align as u64 - 1) {
        0 => Ok(()),
        _ => Err(format!("misaligned access: address {address:#x} is not a multiple of {align}")),
    }
}

/// The little-endian value of up to 8 bytes.
#[inline]
pub(crate) fn read_le(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte)),
    }
}

/// The content of registers and memory that nothing has written. It is the same in every run.
pub(crate) struct Garbage(u64);

impl Default for Garbage {
    fn default() -> Self {
        Self(0x9e37_79b9_7f4a_7c15)
    }
}

impl Garbage {
    #[inline]
    pub fn word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        self.0 ^ self.0 >> 32
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(8) {
            chunk.copy_from_slice(&self.word().to_le_bytes()[..chunk.len()]);
        }
    }
}

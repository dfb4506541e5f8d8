//! The state spaces.
//!
//! Shared, constant, parameter and local addresses are 32 bits wide and lie in ranges that do not overlap, and each
//! space has a window of its own among the generic addresses. So an address used in the wrong space, or without its
//! `cvta`, is always out of bounds. Variables lie far apart, and are aligned no better than they ask to be.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::shared::{Groups, Shared};
use super::types::{Space, low_bits};
use crate::Error;
use crate::memory::{Garbage, Memory, check_alignment, out_of_bounds, within};

const WINDOW_BITS: u32 = 48;
const LOCAL_ORIGIN: u64 = 0x7000_0000;
/// What `cvta` makes of an address outside its space. No space has memory there, or anywhere near.
pub const STRAY_ADDRESS: u64 = 0xbad << WINDOW_BITS | 0x4_0000;
const MAX_STACK_BYTES: u64 = 512 << 10;

impl Space {
    /// What `cvta` adds to make a generic address.
    pub fn window(self) -> u64 {
        let index: u64 = match self {
            Self::Generic | Self::Global => 0,
            Self::Shared => 1,
            Self::Const => 2,
            Self::Param => 3,
            Self::Local => 4,
        };
        index << WINDOW_BITS
    }

    /// The space that a generic address points into.
    #[inline]
    pub fn of(generic: u64) -> Self {
        match generic >> WINDOW_BITS {
            1 => Self::Shared,
            2 => Self::Const,
            3 => Self::Param,
            4 => Self::Local,
            _ => Self::Global,
        }
    }

    /// Whether a generic address is in this space's window. That of the kernel's parameters is part of the global one.
    pub fn contains(self, generic: u64) -> bool {
        Self::of(generic) == self || (Self::of(generic), self) == (Self::Param, Self::Global)
    }

    /// The space and the address within it that an access in this space reaches.
    #[inline]
    pub fn resolve(self, address: u64) -> (Self, u64) {
        let short = address & u64::from(u32::MAX);
        match (self, Self::of(address)) {
            (Self::Generic, space) | (Self::Global, space @ Self::Param) => (space, address - space.window()),
            (Self::Global, _) => (self, address),
            // A device function's parameters are on the stack.
            (Self::Param, _) if short >= LOCAL_ORIGIN => (Self::Local, short),
            _ => (self, short),
        }
    }
}

struct Variable {
    name: String,
    base: u64,
    size: usize,
}

/// The layout of a space whose variables each have a slot of addresses to themselves.
pub struct Layout {
    space: &'static str,
    addresses: Range<u64>,
    slot_bits: u32,
    variables: Vec<Variable>,
    /// Where in its slot the last variable ends.
    top: u64,
}

impl Layout {
    fn new(space: &'static str, addresses: Range<u64>, slot_bits: u32) -> Self {
        Self { space, addresses, slot_bits, variables: Vec::new(), top: 0 }
    }

    pub fn declare(&mut self, name: String, size: u64, align: u64) -> Result<u64, Error> {
        let slot = self.addresses.start + ((self.variables.len() as u64) << self.slot_bits);
        let limit = 1 << (self.slot_bits - 1);
        if size > limit || align > limit / 2 {
            return Err(Error::Module(format!("{name} does not fit {} memory: it has {size} bytes", self.space)));
        }
        if slot >= self.addresses.end {
            return Err(Error::Unsupported(format!("more than {} {} variables", self.variables.len(), self.space)));
        }
        // While they fit, variables differ in their low bits too, which are all that a matrix descriptor keeps.
        let offset = Some((self.top.div_ceil(align) | 1) * align).filter(|offset| offset + size <= limit);
        let offset = offset.unwrap_or(align);
        self.variables.push(Variable { name, base: slot + offset, size: size as usize });
        self.top = offset + size;
        Ok(slot + offset)
    }

    pub fn size_of(&self, index: usize) -> usize {
        self.variables[index].size
    }

    /// The address in a variable that has these low bits.
    pub fn widen(&self, low: u64) -> Result<u64, String> {
        let mut found = self.variables.iter().filter_map(|variable| {
            let address = variable.base & !low_bits(self.slot_bits) | low;
            within(address.wrapping_sub(variable.base), 1, variable.size).map(|_| address)
        });
        match (found.next(), found.next()) {
            (Some(address), None) => Ok(address),
            (None, _) => Err(format!("the matrix descriptor's address {low:#x} is in no {} variable", self.space)),
            _ => Err("the simulator does not model matrix descriptors in a module with so much shared memory".into()),
        }
    }

    /// Whether an address lies a little before a variable. If that were the first, it would be outside the space.
    pub fn precedes_variable(&self, address: u64) -> bool {
        let near = address.wrapping_add(1 << (self.slot_bits - 2)).wrapping_sub(self.addresses.start);
        self.variables.get((near >> self.slot_bits) as usize).is_some_and(|variable| address < variable.base)
    }

    /// The variable that an access falls in, and its bytes there.
    #[inline]
    pub fn locate(&self, address: u64, size: usize, access: &str) -> Result<(usize, Range<usize>), String> {
        let index = (address.wrapping_sub(self.addresses.start) >> self.slot_bits) as usize;
        let Some(variable) = self.variables.get(index) else {
            let space = self.space;
            return Err(format!("out-of-bounds {access} of {size} bytes at {address:#x}, in no {space} variable"));
        };
        let offset = address.wrapping_sub(variable.base);
        match within(offset, size, variable.size) {
            Some(range) => Ok((index, range)),
            None => Err(out_of_bounds(access, size, offset, &variable.name, variable.size)),
        }
    }
}

/// A space that is filled before the launch and only read during it.
pub struct ReadOnly {
    layout: Layout,
    contents: Vec<Vec<u8>>,
}

impl ReadOnly {
    pub fn declare(&mut self, name: String, size: u64, align: u64) -> Result<u64, Error> {
        let address = self.layout.declare(name, size, align)?;
        self.contents.push(vec![0; size as usize]);
        Ok(address)
    }

    pub fn bytes(&mut self, address: u64, size: usize) -> Result<&mut [u8], String> {
        let (index, range) = self.layout.locate(address, size, "read")?;
        Ok(&mut self.contents[index][range])
    }
}

/// The memory that all blocks see.
pub struct Device {
    pub global: Memory,
    pub constants: ReadOnly,
    pub params: ReadOnly,
    pub shared: Layout,
    /// A bit for each global byte that the launch has written, by 64-byte line. Kept only if `ld.global.nc` occurs.
    pub written: Option<FxHashMap<u64, u64>>,
    /// Whether the module has `wgmma` or bulk copies, whose checks slow every other instruction.
    pub has_async_proxy: bool,
    pub garbage: Garbage,
    /// Writes to global and shared memory so far. Threads that spin make none.
    pub writes: u64,
    /// Instructions that a spinning thread would repeat, in the running warp's turn.
    pub polls: u32,
    /// Stands in for the clocks.
    pub time: u64,
}

impl Default for Device {
    fn default() -> Self {
        let read_only = |layout| ReadOnly { layout, contents: Vec::new() };
        Self {
            global: Memory::default(),
            shared: Layout::new("shared", 1 << 19..0x4000_0000, 19),
            constants: read_only(Layout::new("constant", 0x4000_0000..0x6000_0000, 17)),
            params: read_only(Layout::new("parameter", 0x6000_0000..LOCAL_ORIGIN, 16)),
            written: None,
            has_async_proxy: false,
            garbage: Garbage::default(),
            writes: 0,
            polls: 0,
            time: 0,
        }
    }
}

/// What is private to a thread, apart from registers.
#[derive(Default)]
pub struct Thread {
    stack: Vec<u8>,
    /// Those of `cp.async`.
    pub copies: Groups,
    pub bulk_copies: Groups,
    /// Those of `wgmma`, which a warp's first thread keeps for all.
    pub products: Groups,
}

impl Thread {
    pub fn stack_pointer(&self) -> u64 {
        LOCAL_ORIGIN + self.stack.len() as u64
    }

    /// Grows the stack by `size` bytes of garbage and returns their address, which is an odd multiple of `align`.
    pub fn push(&mut self, size: u64, align: u64, garbage: &mut Garbage) -> Result<u64, String> {
        let (old, address) = (self.stack.len(), (self.stack_pointer().div_ceil(align) | 1) * align);
        let height = (address - LOCAL_ORIGIN).saturating_add(size);
        if height > MAX_STACK_BYTES {
            return Err(format!("stack overflow: a thread has {MAX_STACK_BYTES} bytes of local memory"));
        }
        self.stack.resize(height as usize, 0);
        garbage.fill(&mut self.stack[old..]);
        Ok(address)
    }

    pub fn pop_to(&mut self, stack_pointer: u64) -> Result<(), String> {
        if !(LOCAL_ORIGIN..=self.stack_pointer()).contains(&stack_pointer) {
            return Err(format!("{stack_pointer:#x} is not an earlier value of the stack pointer"));
        }
        self.stack.truncate((stack_pointer - LOCAL_ORIGIN) as usize);
        Ok(())
    }

    #[inline]
    pub fn local(&mut self, address: u64, size: usize, access: &str) -> Result<&mut [u8], String> {
        let (offset, len) = (address.wrapping_sub(LOCAL_ORIGIN), self.stack.len());
        let range = within(offset, size, len).ok_or_else(|| out_of_bounds(access, size, offset, "the stack", len))?;
        Ok(&mut self.stack[range])
    }
}

/// All memory, as one warp sees it. An access of `size` bytes, a power of two, must be aligned to its size.
pub struct Spaces<'a> {
    pub device: &'a mut Device,
    pub shared: &'a mut Shared,
    pub threads: &'a mut [Thread],
}

impl Spaces<'_> {
    #[inline]
    pub fn read(&mut self, space: Space, address: u64, size: usize, lane: usize) -> Result<&[u8], String> {
        check_alignment(address, size)?;
        self.read_unaligned(space, address, size, lane)
    }

    #[inline]
    pub fn read_unaligned(&mut self, space: Space, address: u64, size: usize, lane: usize) -> Result<&[u8], String> {
        let (space, address) = space.resolve(address);
        Ok(match space {
            Space::Generic | Space::Global => self.device.global.read(address, size)?,
            Space::Const => self.device.constants.bytes(address, size)?,
            Space::Param => self.device.params.bytes(address, size)?,
            Space::Local => self.threads[lane].local(address, size, "read")?,
            Space::Shared => self.shared.read(self.device, address, size)?,
        })
    }

    /// A read through the cache that stores do not update.
    pub fn read_noncoherent(&mut self, address: u64, size: usize, lane: usize) -> Result<&[u8], String> {
        let line = self.device.written.as_ref().and_then(|written| written.get(&(address / 64)));
        if line.is_some_and(|line| line & bytes_in_line(address, size) != 0) {
            return Err("non-coherent read of memory that this launch has written".into());
        }
        self.read(Space::Global, address, size, lane)
    }

    #[inline]
    pub fn write(&mut self, space: Space, address: u64, size: usize, lane: usize) -> Result<&mut [u8], String> {
        check_alignment(address, size)?;
        match space.resolve(address) {
            (Space::Generic | Space::Global, address) => {
                self.device.writes += 1;
                if let Some(written) = &mut self.device.written {
                    *written.entry(address / 64).or_default() |= bytes_in_line(address, size);
                }
                self.device.global.write(address, size)
            }
            (Space::Shared, address) => self.shared.write(self.device, address, size),
            (Space::Local, address) => self.threads[lane].local(address, size, "write"),
            (Space::Const, _) => Err("write to constant memory".into()),
            (Space::Param, _) => Err("write to a kernel's parameter".into()),
        }
    }
}

fn bytes_in_line(address: u64, size: usize) -> u64 {
    low_bits(size as u32) << (address % 64)
}

//! A block's shared memory, and the asynchronous operations on it.
//!
//! Such an operation takes effect when it is issued, and then holds the words that it wrote or read until a thread has
//! waited for it. So a missing wait is a fault, and never a matter of timing.

use std::collections::VecDeque;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::spaces::Device;

#[derive(Clone, Copy, Default)]
struct Word {
    /// The asynchronous operations that write it and that read it, which nobody has waited for.
    writers: u32,
    readers: u32,
    /// One more than the block's proxy fences when a thread stored it, or 0 if a copy did.
    stored_at: u64,
}

#[derive(Default)]
struct Variable {
    /// Empty until first touched.
    bytes: Vec<u8>,
    /// The state of each 4 bytes. Empty until needed.
    words: Vec<Word>,
}

impl Variable {
    #[inline]
    fn any(&self, bytes: &Range<usize>, test: impl Fn(&Word) -> bool) -> bool {
        self.words.get(bytes.start / 4..bytes.end.div_ceil(4)).is_some_and(|words| words.iter().any(test))
    }

    fn update(&mut self, bytes: &Range<usize>, change: impl Fn(&mut Word)) {
        self.words.resize(self.bytes.len().div_ceil(4), Word::default());
        self.words[bytes.start / 4..bytes.end.div_ceil(4)].iter_mut().for_each(change);
    }
}

/// Bytes that an asynchronous operation is using.
pub struct Hold {
    variable: usize,
    bytes: Range<usize>,
    writes: bool,
}

/// A thread's asynchronous operations of one kind, which it commits and waits for in groups.
#[derive(Default)]
pub struct Groups {
    /// Oldest first, each with the number of its group.
    holds: VecDeque<(u64, Hold)>,
    pub committed: u64,
    pub completed: u64,
}

impl Groups {
    pub fn add(&mut self, hold: Hold) {
        self.holds.push_back((self.committed, hold));
    }

    /// Completes all but the last `pending` of the committed groups.
    pub fn wait(&mut self, pending: u64, shared: &mut Shared) {
        self.completed = self.completed.max(self.committed.saturating_sub(pending));
        let count = self.holds.partition_point(|&(group, _)| group < self.completed);
        self.holds.drain(..count).for_each(|(_, hold)| shared.release(hold));
    }

    /// Completes every operation, committed or not.
    pub fn flush(&mut self, shared: &mut Shared) {
        self.holds.drain(..).for_each(|(_, hold)| shared.release(hold));
    }
}

#[derive(Default)]
pub struct Mbarrier {
    pub phase: u64,
    pub expected: i64,
    pub pending: i64,
    pub transactions: i64,
    /// The bulk copies that have yet to report to it, oldest first, each with its size.
    pub copies: VecDeque<(i64, Vec<Hold>)>,
    /// What those that have reported hold, with the phase that they counted for.
    pub reported: VecDeque<(u64, Vec<Hold>)>,
}

#[derive(Default)]
pub struct Shared {
    variables: Vec<Variable>,
    pub mbarriers: FxHashMap<u64, Mbarrier>,
    /// How often a thread has run `fence.proxy.async`. Any thread's counts for the whole block.
    pub proxy_fences: u64,
}

impl Shared {
    #[inline]
    fn touch(
        &mut self,
        device: &mut Device,
        address: u64,
        size: usize,
        writes: bool,
    ) -> Result<(usize, Range<usize>), String> {
        let (index, range) = device.shared.locate(address, size, if writes { "write" } else { "read" })?;
        if self.variables.len() <= index {
            self.variables.resize_with(index + 1, Variable::default);
        }
        let variable = &mut self.variables[index];
        if variable.bytes.is_empty() {
            variable.bytes.resize(device.shared.size_of(index), 0);
            device.garbage.fill(&mut variable.bytes);
        }
        if !writes && variable.any(&range, |word| word.writers > 0) {
            return Err("read of shared memory that a `cp.async` writes, before the wait for it".into());
        }
        if writes && variable.any(&range, |word| word.readers > 0) {
            return Err("write to shared memory that a `wgmma` or a bulk copy reads, before the wait for it".into());
        }
        device.writes += u64::from(writes);
        Ok((index, range))
    }

    #[inline]
    pub fn read(&mut self, device: &mut Device, address: u64, size: usize) -> Result<&[u8], String> {
        let (index, range) = self.touch(device, address, size, false)?;
        Ok(&self.variables[index].bytes[range])
    }

    #[inline]
    pub fn write(&mut self, device: &mut Device, address: u64, size: usize) -> Result<&mut [u8], String> {
        let (index, range) = self.touch(device, address, size, true)?;
        if device.has_async_proxy {
            self.variables[index].update(&range, |word| word.stored_at = self.proxy_fences + 1);
        }
        Ok(&mut self.variables[index].bytes[range])
    }

    /// Writes `data`, which may not be read until the hold is released.
    pub fn start_write(&mut self, device: &mut Device, address: u64, data: &[u8]) -> Result<Hold, String> {
        let (index, bytes) = self.touch(device, address, data.len(), true)?;
        let variable = &mut self.variables[index];
        variable.bytes[bytes.clone()].copy_from_slice(data);
        variable.update(&bytes, |word| (word.writers, word.stored_at) = (word.writers + 1, 0));
        Ok(Hold { variable: index, bytes, writes: true })
    }

    /// Fills `data` through the async proxy, from bytes that may not be written until the hold is released.
    pub fn start_read(&mut self, device: &mut Device, address: u64, data: &mut [u8]) -> Result<Hold, String> {
        let (index, bytes) = self.touch(device, address, data.len(), false)?;
        let variable = &mut self.variables[index];
        if variable.any(&bytes, |word| word.stored_at > self.proxy_fences) {
            return Err("asynchronous read of shared memory with no `fence.proxy.async` since the store".into());
        }
        data.copy_from_slice(&variable.bytes[bytes.clone()]);
        variable.update(&bytes, |word| word.readers += 1);
        Ok(Hold { variable: index, bytes, writes: false })
    }

    pub fn release(&mut self, Hold { variable, bytes, writes }: Hold) {
        self.variables[variable]
            .update(&bytes, |word| *(if writes { &mut word.writers } else { &mut word.readers }) -= 1);
    }
}

/// The piece that swizzling moves, and the unit of every bulk copy.
pub const CHUNK: usize = 16;

/// Where a swizzle of `span` bytes puts the byte at `address`. Its pattern starts at line `first_line` of 128 bytes.
///
/// A span of [`CHUNK`] is no swizzle.
pub fn swizzle(address: u64, span: u64, first_line: u64) -> u64 {
    address ^ ((address >> 7).wrapping_sub(first_line) << 4 & (span - 1))
}

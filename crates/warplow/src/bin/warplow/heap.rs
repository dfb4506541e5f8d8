//! Spares page faults, which are dear in a virtual machine.
//!
//! This changes how the whole process allocates, so only this program does it, and no host of the library or of Python.

use warplow_command::Work;

/// Has the allocator keep all its memory in one heap of huge pages, if a source of this size pays for the first.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc's allocator is tuned through its C interface")]
pub fn prepare(Work { source_bytes, is_light }: Work) {
    const HUGE_PAGE: usize = 2 << 20;
    /// Only what is touched takes memory.
    const HEAP_FOR_EACH_BYTE: usize = 32;
    if source_bytes < if is_light { 48 << 10 } else { 16 << 10 } {
        // About what it will take. A page that is supplied and not used costs as much as one that is.
        let bytes = source_bytes as usize;
        return fill_pages(if is_light { (12 * bytes).min((24 << 10) + 3 * bytes) } else { 16 * bytes });
    }
    let bytes = (source_bytes.min(32 << 20) as usize * HEAP_FOR_EACH_BYTE).next_multiple_of(HUGE_PAGE) + 2 * HUGE_PAGE;
    // SAFETY: the command calls this before it starts a thread. The advice is for pages inside the block, and changes nothing in them.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
        libc::mallopt(libc::M_ARENA_MAX, 1);
        let block = std::hint::black_box(libc::malloc(bytes));
        if block.is_null() {
            return;
        }
        let before = (block as usize).next_multiple_of(HUGE_PAGE) - block as usize;
        libc::madvise(block.byte_add(before), bytes - HUGE_PAGE, libc::MADV_HUGEPAGE);
        // What lies before the first huge page is never freed, so that nothing else is put there.
        std::hint::black_box(libc::realloc(block, before.max(1)));
    }
}

/// Has the system supply the next pages of the heap in one call, which is cheaper than a fault for each.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "glibc's allocator is tuned through its C interface")]
fn fill_pages(bytes: usize) {
    const PAGE: usize = 4096;
    if bytes < 4 * PAGE {
        return;
    }
    // SAFETY: as above.
    unsafe {
        libc::mallopt(libc::M_MMAP_MAX, 0);
        libc::mallopt(libc::M_TRIM_THRESHOLD, -1);
        let block = std::hint::black_box(libc::malloc(bytes));
        if !block.is_null() {
            let before = (block as usize).next_multiple_of(PAGE) - block as usize;
            libc::madvise(block.byte_add(before), bytes - PAGE, libc::MADV_POPULATE_WRITE);
            libc::free(block);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare(_: Work) {}

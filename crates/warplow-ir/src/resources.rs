//! How every stage asks for memory and threads.

/// Empties a buffer and gives it room for `len` items. A vector that grew instead would copy what it no longer holds.
pub fn clear_for<T>(buffer: &mut Vec<T>, len: usize) {
    buffer.clear();
    if buffer.capacity() < len {
        *buffer = Vec::new();
        buffer.reserve(len);
    }
}

/// Zero stands for as many as the machine has. That takes several files to find out, so it is asked only for work
/// that is worth a thread.
pub fn most_threads(setting: usize) -> usize {
    if setting == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { setting }
}

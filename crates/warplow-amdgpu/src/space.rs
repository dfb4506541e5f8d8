//! AMDGPU's address spaces.

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LDS: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const PRIVATE: u32 = 5;
pub const CONSTANT_32: u32 = 6;
pub const BUFFER_FAT: u32 = 7;
pub const BUFFER_RESOURCE: u32 = 8;
pub const BUFFER_STRIDED: u32 = 9;

/// The null pointer of LDS and private memory, in which zero is an address.
pub const SEGMENT_NULL: i32 = -1;

/// What a null pointer becomes when it is cast to a space.
pub fn null(space: u32) -> i64 {
    if matches!(space, LDS | PRIVATE) { SEGMENT_NULL.into() } else { 0 }
}

/// Whether its pointers hold a buffer resource and an offset.
pub fn is_fat(space: u32) -> bool {
    matches!(space, BUFFER_FAT | BUFFER_STRIDED)
}

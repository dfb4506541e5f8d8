//! AMDGPU's address spaces.

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const LDS: u32 = 3;
pub const CONSTANT: u32 = 4;
pub const PRIVATE: u32 = 5;
pub const CONSTANT_32: u32 = 6;
pub const BUFFER_RESOURCE: u32 = 8;

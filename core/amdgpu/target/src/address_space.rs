//! The address spaces.

pub const FLAT: u32 = 0;
pub const GLOBAL: u32 = 1;
/// GDS.
pub const REGION: u32 = 2;
/// LDS.
pub const LOCAL: u32 = 3;
pub const CONSTANT: u32 = 4;
/// Scratch.
pub const PRIVATE: u32 = 5;
pub const CONSTANT_32_BIT: u32 = 6;
pub const BUFFER_FAT_POINTER: u32 = 7;
pub const BUFFER_RESOURCE: u32 = 8;
pub const BUFFER_STRIDED_POINTER: u32 = 9;

//! Alignment at an offset.

/// That of the place `offset` bytes after one with this alignment.
pub fn align_at(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

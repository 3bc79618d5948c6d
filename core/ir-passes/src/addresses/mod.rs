//! Passes that let neighbouring addresses and sums share work.

pub mod constant_offsets;
pub mod reassociate;
pub mod strength;

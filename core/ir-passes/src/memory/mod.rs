//! Passes that move and merge instructions past accesses to memory.

pub mod sink;
pub mod vectorize;

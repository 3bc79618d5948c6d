//! Passes on SSA form.

pub mod cse;
pub mod dead_code;
pub mod if_conversion;
pub mod peephole;
pub mod phi_cycles;
pub mod sink;

/// How far a chain of copies is followed. Only invalid input, in which one goes round, gets near it.
pub const CHAIN_LIMIT: usize = 4096;

//! Passes on SSA form.

pub mod cse;
pub mod dead_code;
pub mod peephole;
pub mod phi_cycles;
pub mod sink;

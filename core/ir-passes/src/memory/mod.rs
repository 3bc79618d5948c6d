//! Passes that move and merge instructions past accesses to memory.

pub mod aliasing;
pub(crate) mod dependence;
pub mod sink;
pub mod states;
pub mod translate;
pub mod vectorize;

//! Small passes over the whole module.

pub mod barrier_intrinsics;
pub mod constructors;
pub mod incompatible;
pub mod inline_marks;
pub mod memory_bound;
pub mod printf;
pub mod runtime_handles;

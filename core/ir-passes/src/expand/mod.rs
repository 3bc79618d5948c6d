//! Expansions of what the selector cannot take.

pub mod atomics;
pub mod intrinsics;
pub mod masked;
pub mod reductions;
pub mod wide;

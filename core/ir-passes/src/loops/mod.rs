//! Passes on loops.

pub mod closed;
pub mod freezes;
pub mod invariants;
pub mod prefetch;
pub mod reduce;
pub mod simplify;
mod shared_exit;

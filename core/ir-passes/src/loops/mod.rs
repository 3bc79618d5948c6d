//! Passes on loops.

mod assumed;
pub mod closed;
pub mod freezes;
pub mod invariants;
pub mod prefetch;
pub mod reduce;
mod shared_exit;
pub mod simplify;

//! Analyses, the verifier, the pass manager, and the passes that every target shares.

pub mod analysis;
pub mod cleanup;
pub mod edges;
pub mod frame;
pub mod invariants;
pub mod layout;
pub mod live_debug_values;
pub mod liveness;
pub mod manager;
pub mod redundant_debug_values;
pub mod regalloc;
pub mod ssa;
pub mod verifier;

pub use manager::{Context, Group, Keeps, Pass, WithoutBlocks};

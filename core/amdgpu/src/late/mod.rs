//! Passes that run after register allocation.

pub mod call_masks;
mod debug_values;
pub mod far_branches;
pub mod final_branches;
pub mod hazards;
pub mod idle;
pub mod memory_bundles;
pub mod memory_model;
pub mod preload_prologue;
pub mod rounding_mode;
pub mod sgpr_waits;
pub mod waits;

//! Passes that run after register allocation.

pub mod call_masks;
mod debug_values;
pub mod far_branches;
pub mod idle;
pub mod preload_prologue;

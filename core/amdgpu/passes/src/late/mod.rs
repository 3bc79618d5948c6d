//! Passes that run after register allocation.

pub mod alu_delays;
mod alu_waits;
pub mod call_masks;
mod debug_values;
pub mod dual_issue;
pub mod far_branches;
pub mod final_branches;
pub mod hard_clauses;
pub mod hazards;
pub mod idle;
pub mod last_peephole;
pub mod loop_alignment;
pub mod memory_bundles;
pub mod memory_model;
pub mod preload_prologue;
pub mod rounding_mode;
pub mod save_exec;
pub mod sgpr_waits;
pub mod vgpr_pages;
pub mod waits;
pub mod wave_priority;

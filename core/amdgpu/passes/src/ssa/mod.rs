//! Passes on SSA form.

pub mod dpp;
pub mod either_bank;
pub mod finalize_isel;
pub mod fix_sgpr_copies;
pub mod fold_operands;
mod invariants;
pub mod lane_masks;
pub mod merge_accesses;
mod peephole;
pub mod sdwa;
pub mod select_nothing;
mod selects;
pub mod values;

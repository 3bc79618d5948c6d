//! Passes on SSA form.

pub mod finalize_isel;
pub mod fix_sgpr_copies;
pub mod lane_masks;

//! Passes that prepare control flow for execution masks.

pub mod annotate;
pub mod exits;
pub mod undef_phis;
pub mod uniform_marks;

//! Rewrites that help instruction selection.

pub mod early;
pub mod late;

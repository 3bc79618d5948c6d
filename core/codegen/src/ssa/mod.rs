//! Passes on SSA form.

pub mod cse;

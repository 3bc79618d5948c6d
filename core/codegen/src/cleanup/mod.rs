//! Passes that remove or move single instructions once registers have been allocated.

pub mod copies;
mod copy_table;
pub mod repeats;
pub mod sink_copies;

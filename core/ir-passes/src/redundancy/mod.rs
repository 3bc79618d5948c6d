//! Passes that remove what is computed twice.

pub mod cse;
pub mod numbering;

//! Passes that give LDS variables their addresses.

pub mod barriers;
pub mod lower;
mod packing;
pub mod sanitized;
mod tables;
mod usage;

pub use usage::is_barrier;

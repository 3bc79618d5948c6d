//! How a kernel gets its arguments.

pub mod loads;
pub mod preload;

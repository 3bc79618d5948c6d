//! Passes that give LDS variables their addresses.

pub mod barriers;
pub mod lower;
pub mod sanitized;

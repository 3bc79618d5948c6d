//! Stack frames and spills.

mod shape;

pub use shape::*;

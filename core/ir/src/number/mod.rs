//! Exact integers and floats of any width.

mod float;
mod int;

pub use float::*;
pub use int::*;

//! The YAML that frames MIR.
//!
//! llc's reader is laxer than the standard about indentation inside brackets, and its writer has its own padding and
//! wrapping. Both show in what we must accept and print, so no general library fits. Block scalars stay in place: the
//! body's parser reads the input itself, and its errors need no mapping back.

mod fields;
mod read;
mod write;

pub use fields::*;
pub use read::*;
pub use write::*;

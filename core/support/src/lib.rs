//! What every part of the compiler shares: errors, llc's flags, and the settings of a compilation.

mod arrange;
mod error;
pub mod flags;
mod options;
pub mod suggest;

pub use arrange::Arrange;
pub use error::*;
pub use flags::Flag;
pub use options::*;

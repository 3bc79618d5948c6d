//! What every part of the compiler shares: errors, llc's flags, the settings of a compilation, and graphs.

mod arrange;
mod error;
pub mod flags;
pub mod graph;
mod options;
mod probability;
pub mod row;
mod store;
pub mod suggest;

pub use arrange::{Arrange, Gather};
pub use error::*;
pub use flags::Flag;
pub use options::*;
pub use probability::Probability;
pub use store::Store;

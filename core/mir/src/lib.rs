//! LLVM's Machine IR: the data model, its parser and printer, and the traits that a target implements.

mod error;
mod ids;
pub mod ir;

pub use error::*;
pub use ids::*;

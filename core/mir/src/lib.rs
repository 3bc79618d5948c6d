//! LLVM's Machine IR: the data model, its parser and printer, and the traits that a target implements.

mod arrange;
mod error;
pub mod facts;
mod ids;
pub mod ir;
mod model;
mod options;
pub mod parse;
pub mod print;
pub mod suggest;
pub mod target;
pub mod yaml;

pub use arrange::Arrange;
pub use error::*;
pub use facts::{Desc, DescFlags, Facts, Intrinsic, IntrinsicFlags, OperandInfo, RegMask, op};
pub use ids::*;
pub use model::*;
pub use options::*;

//! LLVM's Machine IR: the data model, its parser and printer, and the traits that a target implements.

pub mod facts;
mod ids;
mod model;
pub mod parse;
pub mod print;
pub mod table_order;
pub mod target;
pub mod yaml;

pub use facts::{Desc, DescFlags, Facts, OperandInfo, RegMask, op};
pub use ids::*;
pub use ir::{self, Intrinsic, IntrinsicFlags};
pub use model::*;
pub use support::{Arrange, Error, ErrorKind, Flag, Gather, Manager, Options, Result, Span, flags, graph, suggest};

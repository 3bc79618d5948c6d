//! Rules about single instructions, by subject.

mod branch;
pub(crate) mod commute;
pub mod constants;
mod effects;
mod kind;
mod legality;
pub(crate) mod size;

pub use effects::InstRules;
pub use kind::{InstKind, NamedOperands, modifier};
pub use legality::{OpcodeRules, OperandRules};

//! Rules about single instructions, by subject.

mod branch;
pub(crate) mod commute;
pub mod constants;
mod effects;
mod kind;
pub mod latency;
mod legality;
pub(crate) mod remat;
pub(crate) mod size;

pub use effects::InstRules;
pub use kind::{InstKind, NamedOperands, modifier};
pub use legality::{OpcodeRules, OperandRules};

//! Rules about single instructions, by subject.

pub mod address;
mod branch;
pub(crate) mod commute;
pub mod constants;
mod effects;
mod emit;
mod kind;
pub mod latency;
mod legality;
pub mod moves;
pub(crate) mod remat;
pub(crate) mod size;

pub use effects::InstRules;
pub use emit::EmitterRules;
pub use kind::{InstKind, NamedOperands, modifier};
pub use legality::{OpcodeRules, OperandRules};
mod reshape;
pub use reshape::Reshape;

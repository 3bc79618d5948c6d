//! Rules about single instructions, by subject.

pub mod address;
mod branch;
pub mod commute;
pub mod constants;
mod effects;
mod emit;
mod kind;
pub mod latency;
mod legality;
pub mod moves;
pub mod remat;
mod reshape;
pub mod size;
mod soft_waits;

pub use effects::InstRules;
pub use emit::EmitterRules;
pub use kind::{InstKind, NamedOperands, modifier};
pub use legality::{OpcodeRules, OperandRules};
pub use reshape::Reshape;
pub use soft_waits::hard_form;

/// The bit of [`asm_flags`](mir::InstData::asm_flags) that marks an `IMPLICIT_DEF` of a VGPR whose lanes take spilled SGPRs.
pub const SGPR_SPILL_MARK: u8 = 1;
/// The bit that marks a move which stands in for a spill or reload.
pub const RELOAD_REUSE_MARK: u8 = 2;

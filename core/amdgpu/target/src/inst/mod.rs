//! Rules about single instructions, by subject.

pub mod address;
mod branch;
mod cache_policy;
pub mod commute;
pub mod constants;
pub mod dpp;
mod effects;
mod emit;
mod hw_reg;
mod kind;
pub mod latency;
mod legality;
pub mod moves;
pub mod remat;
mod reshape;
pub mod size;
mod soft_waits;
pub mod sources;
mod wait_operands;

pub use cache_policy::{CacheHint, CachePolicy, CacheScope};
pub use effects::InstRules;
pub use emit::{EmitterRules, vector_add};
pub use hw_reg::HwReg;
pub use kind::{InstKind, NamedOperands, modifier};
pub use legality::{OpcodeRules, OperandRules};
pub use reshape::Reshape;
pub use soft_waits::hard_form;
pub use wait_operands::{DepCounter, DepCtr, Waitcnt};

/// The bit of [`asm_flags`](mir::InstData::asm_flags) that marks an `IMPLICIT_DEF` of a VGPR whose lanes take spilled SGPRs.
pub const SGPR_SPILL_MARK: u8 = 1;
/// The bit that marks a move which stands in for a spill or reload.
pub const RELOAD_REUSE_MARK: u8 = 2;

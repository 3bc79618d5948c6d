//! The data model: functions, blocks, instructions and operands, and the one API that changes them.
//!
//! Read through indexing (`func[inst]`, `func[block]`, `func[inst.op(1)]`). Change through [`Function`]'s methods,
//! which keep the use lists in order.

mod block;
mod branch;
mod build;
mod bundle;
mod cfg;
mod cfi;
mod debug_value;
mod edit;
mod emitter;
mod frame;
mod function;
pub mod inline_asm;
mod inst;
mod inst_regs;
mod layout;
mod llt;
mod memory;
mod operand;
mod reg_set;
mod registers;
mod remark;
mod use_list;

pub use block::*;
pub use build::*;
pub use bundle::*;
pub use cfi::*;
pub use emitter::*;
pub use frame::*;
pub use function::*;
pub use inst::*;
pub use inst_regs::*;
pub use layout::*;
pub use llt::*;
pub use memory::*;
pub use operand::*;
pub use reg_set::*;
pub use registers::*;
pub use remark::*;
pub use support::Probability;

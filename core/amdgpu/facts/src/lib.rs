//! The AMDGPU target's opcodes, registers and features, generated from LLVM 22.
//!
//! `generator/run` remakes `src/generated/`. The rest of the crate gives that data types and names.

pub mod assembly;
mod features;
mod flags;
pub mod forms;
pub mod image;
mod intrinsics;
mod operands;
#[cfg(any(test, target_arch = "wasm32"))]
mod packing;
mod storage;

#[rustfmt::skip]
#[allow(non_upper_case_globals, non_camel_case_types)]
mod generated {
    pub mod bank;
    pub mod class;
    pub mod cpu;
    pub mod feature;
    pub mod field;
    pub mod intrinsic;
    pub mod mask;
    pub mod name;
    pub mod op;
    pub mod reg;
    pub mod sub;
}

pub use features::FeatureSet;
pub use flags::{ClassFlags, InstFlags, Traits, inst_flags, is_always_uniform, is_source_of_divergence, traits};
pub use generated::cpu::Cpu;
pub use generated::feature::Feature;
pub use generated::name::Name;
pub use generated::{bank, class, intrinsic, mask, op, reg, sub};
pub use intrinsics::describe_intrinsic;
use mir::Facts;
pub use operands::{OperandType, has_operand, operand_index, operand_name, operand_type};

use crate::storage::{Table, blob, table};

static FACTS: Table<Facts> = table!(Facts::read(blob()));

#[inline]
pub fn facts() -> &'static Facts {
    &FACTS
}

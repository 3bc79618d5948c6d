//! The AMDGPU target: its rules for instructions and registers, its passes and its assembly printer.

// Opcodes keep their LLVM spelling, in patterns too.
#![allow(non_upper_case_globals)]

pub mod address_space;
pub mod asm;
mod delay_text;
pub mod expand;
mod fault;
pub mod frame;
mod hooks;
pub mod info;
pub mod inst;
pub mod late;
pub mod prelude;
pub mod regalloc;
pub mod regs;
pub mod schedule;
pub mod shrink;
pub mod ssa;
pub mod subtarget;
mod target;
pub mod valu;
mod verify;

pub use fault::Fault;
pub use hooks::new_context;
pub use subtarget::Subtarget;
pub use target::Gcn;

/// llc's flags that no single pass owns.
pub const FLAGS: &[mir::flags::Spec] = &[asm::UNKNOWN_CALL_STACK.spec, asm::DYNAMIC_STACK.spec];

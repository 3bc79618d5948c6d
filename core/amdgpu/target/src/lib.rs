//! The AMDGPU target: its subtargets, its functions' state, and its rules for instructions and registers.

// Opcodes keep their LLVM spelling, in patterns too.
#![allow(non_upper_case_globals)]

pub mod access;
pub mod address_space;
pub mod calls;
pub mod delay_text;
mod dialect;
pub mod families;
mod fault;
pub mod frame_shape;
pub mod info;
pub mod inst;
pub mod prelude;
pub mod regs;
pub mod subtarget;
mod target;
pub mod verify;

pub use fault::Fault;
pub use subtarget::Subtarget;
pub use target::Gcn;

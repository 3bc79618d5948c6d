//! AMDGPU's machine passes, and its answers to the generic ones.

// Opcodes keep their LLVM spelling, in patterns too.
#![allow(non_upper_case_globals)]

pub mod demand;
pub mod expand;
pub mod frame;
mod hooks;
pub mod late;
mod prelude;
pub mod regalloc;
pub mod schedule;
pub mod shrink;
pub mod ssa;
mod valu;

pub use hooks::new_context;

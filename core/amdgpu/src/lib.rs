//! The AMDGPU target.

pub mod asm;
pub mod subtarget;

pub use subtarget::Subtarget;

//! The AMDGPU target.

pub mod subtarget;

pub use subtarget::Subtarget;

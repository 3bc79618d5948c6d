//! Run AMDGPU Machine IR passes and print what llc 22 prints.

pub mod lit;
pub mod llc;

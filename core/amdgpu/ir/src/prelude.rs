//! What nearly every pass needs.

pub use amdgpu::address_space;
pub use ir_passes::prelude::*;

pub use crate::gcn::Gcn;

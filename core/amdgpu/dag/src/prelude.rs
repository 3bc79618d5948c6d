//! What nearly every file of this crate needs.

pub use amdgpu::prelude::{Feature, GcnFunction, Subtarget};
pub use dag::prelude::*;

pub use crate::hooks::Gcn;
pub use crate::node;

//! What nearly every pass needs: `use crate::prelude::*`.

pub use amdgpu::prelude::*;
pub use codegen::{Context, Group, Keeps, Pass, WithoutBlocks};

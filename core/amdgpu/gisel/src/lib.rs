//! The AMDGPU part of GlobalISel.

mod admission;
pub mod banks;
mod canonical;
pub mod combine;
pub mod divergence;
pub mod failure;
pub mod legalize;
pub mod localize;
pub mod mapping;
pub mod select;
pub mod translate;
mod uniformity;

/// The work of a pass, unless this is a build that only lists it, as the page's first download does.
const fn linked(run: codegen::manager::Run) -> codegen::manager::Run {
    if cfg!(feature = "passes") { run } else { |_, _| Err(mir::Error::unsupported("GlobalISel in this build")) }
}

mod prelude {
    pub use amdgpu::prelude::*;
    pub use amdgpu_facts::bank::{SGPR, VCC, VGPR};
    pub use amdgpu_facts::intrinsic;
    pub use codegen::manager::WithoutBlocks;
    pub use codegen::{Context, Group, Pass};
    pub use gisel::uniformity::Uniformity;
    pub use gisel::{Builder, Constants, Generic, Types};
    pub use mir::{Llt, RegBank};

    pub(crate) use crate::banks::{SGPR_32, VGPR_32, bank_of};
    pub(crate) use crate::linked;
    pub(crate) use crate::uniformity::Lanes;
}

//! Stack frames and spills.

mod access;
mod callable;
mod entry;
mod indices;
mod lanes;
pub mod locals;
pub mod lower_sgpr_spills;
mod other_bank;
pub mod prolog_epilog;
mod saves;
mod scalar_spills;
mod site;
mod spare;
mod stand_ins;

use amdgpu::frame_shape as shape;
pub use scalar_spills::park_in_lanes;
pub use shape::whole_wave_setup;

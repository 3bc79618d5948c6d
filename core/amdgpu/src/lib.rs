//! The AMDGPU target.

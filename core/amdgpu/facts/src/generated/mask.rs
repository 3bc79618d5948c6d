//! The register masks, as arguments of `Facts::reg_mask`. Generated from LLVM (see NOTICE); do not edit.

pub const AMDGPU_AllAGPRs: usize = 0;
pub const AMDGPU_AllAllocatableSRegs: usize = 1;
pub const AMDGPU_AllVGPRs: usize = 2;
pub const AMDGPU_AllVectorRegs: usize = 3;
pub const CSR_AMDGPU: usize = 4;
pub const CSR_AMDGPU_AGPRs: usize = 5;
pub const CSR_AMDGPU_CS_ChainPreserve: usize = 6;
pub const CSR_AMDGPU_GFX90AInsts: usize = 7;
pub const CSR_AMDGPU_NoRegs: usize = 8;
pub const CSR_AMDGPU_SGPRs: usize = 9;
pub const CSR_AMDGPU_SI_Gfx: usize = 10;
pub const CSR_AMDGPU_SI_Gfx_GFX90AInsts: usize = 11;
pub const CSR_AMDGPU_SI_Gfx_SGPRs: usize = 12;
pub const CSR_AMDGPU_VGPRs: usize = 13;

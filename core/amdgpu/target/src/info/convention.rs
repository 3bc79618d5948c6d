//! What a calling convention says about a function.

use amdgpu_facts::mask;
use mir::RegMask;
use mir::ir::CallingConv as Cc;

use crate::prelude::*;

#[easy_ext::ext(Convention)]
#[allow(clippy::wrong_self_convention, reason = "the trait is for one Copy type")]
pub impl Cc {
    fn is_kernel(self) -> bool {
        matches!(self, Cc::AMDGPU_KERNEL | Cc::SPIR_KERNEL)
    }

    /// A shader of a fixed stage of the graphics pipeline.
    fn is_graphics_stage(self) -> bool {
        matches!(self, Cc::AMDGPU_VS | Cc::AMDGPU_LS | Cc::AMDGPU_HS | Cc::AMDGPU_ES | Cc::AMDGPU_GS | Cc::AMDGPU_PS)
    }

    /// A function that is jumped to and never returns.
    fn is_chain(self) -> bool {
        matches!(self, Cc::AMDGPU_CS_CHAIN | Cc::AMDGPU_CS_CHAIN_PRESERVE)
    }

    fn is_shader(self) -> bool {
        self.is_graphics_stage() || self.is_chain() || self == Cc::AMDGPU_CS
    }

    /// A function that shaders call.
    fn is_shader_callable(self) -> bool {
        matches!(self, Cc::AMDGPU_GFX | Cc::AMDGPU_GFX_WHOLE_WAVE)
    }

    fn is_graphics(self) -> bool {
        self.is_shader() || self.is_shader_callable()
    }

    fn is_compute(self) -> bool {
        !self.is_graphics() || self == Cc::AMDGPU_CS
    }

    /// A function that the hardware starts.
    fn is_entry(self) -> bool {
        self.is_kernel() || self.is_graphics_stage() || self == Cc::AMDGPU_CS
    }

    /// A function that is entered from outside its module.
    fn is_module_entry(self) -> bool {
        self.is_entry() || self.is_chain() || self == Cc::AMDGPU_GFX
    }

    /// The mask that lists what a function of this convention saves.
    fn saved_regs(self, st: &Subtarget) -> Option<RegMask> {
        Some(facts().reg_mask(match (self, st.has_unified_vgprs()) {
            (Cc::C | Cc::FAST | Cc::COLD, true) => mask::CSR_AMDGPU_GFX90AInsts,
            (Cc::C | Cc::FAST | Cc::COLD, false) => mask::CSR_AMDGPU,
            (Cc::AMDGPU_GFX | Cc::AMDGPU_GFX_WHOLE_WAVE, true) => mask::CSR_AMDGPU_SI_Gfx_GFX90AInsts,
            (Cc::AMDGPU_GFX | Cc::AMDGPU_GFX_WHOLE_WAVE, false) => mask::CSR_AMDGPU_SI_Gfx,
            (Cc::AMDGPU_CS_CHAIN_PRESERVE, _) => mask::CSR_AMDGPU_CS_ChainPreserve,
            _ => return None,
        }))
    }

    /// The mask that a call to a function of this convention carries.
    fn call_mask(self, st: &Subtarget) -> Option<RegMask> {
        if self.is_chain() { Some(facts().reg_mask(mask::AMDGPU_AllVGPRs)) } else { self.saved_regs(st) }
    }
}

//! What the target knows about a function: its subtarget, limits, inputs, special registers and spill bookkeeping.

mod attributes;
mod convention;
mod from_ir;
mod inputs;
mod set_up;
mod text;

use std::collections::BTreeMap;

pub use attributes::*;
pub use convention::Convention;
pub use from_ir::*;
pub use inputs::{Input, Inputs, Place};
use mir::ir::CallingConv;
pub use set_up::{CODE_OBJECT_VERSION, code_object_version, implicit_arg_bytes, implicit_arg_bytes_of, set_up};
pub use text::{read_info, write_info};

use crate::prelude::*;
use crate::subtarget::Bounds;

/// The bit of [`mir::VirtReg::flags`] for a register that is used with all lanes on.
pub const WWM_REG: u8 = 1;

/// The floating-point mode on entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    pub ieee: bool,
    pub dx10_clamp: bool,
    pub fp32_input_denormals: bool,
    pub fp32_output_denormals: bool,
    pub fp64_fp16_input_denormals: bool,
    pub fp64_fp16_output_denormals: bool,
}

/// One lane of a VGPR, which holds 32 bits of a spilled SGPR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpillLane {
    pub vgpr: Reg,
    pub lane: u32,
}

/// The lanes given to SGPR spill slots, in virtual or in physical VGPRs.
#[derive(Clone, Debug, Default)]
pub struct LaneSpills {
    pub lanes: BTreeMap<FrameIndex, Vec<SpillLane>>,
    pub vgprs: Vec<Reg>,
    /// How many lanes have been given out.
    pub count: u32,
}

/// The registers of the other vector bank that stand in for a spill slot, one for each dword or `$noreg`.
#[derive(Clone, Debug, Default)]
pub struct BankSpill {
    pub regs: Vec<Reg>,
    pub is_complete: bool,
    pub is_dead: bool,
}

/// Where the prologue saves an SGPR such as the frame pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SgprSave {
    InSgpr(Reg),
    InLanes(FrameIndex),
    InMemory(FrameIndex),
}

/// What allocation and frame lowering have decided about spills. MIR text holds only a little of it.
#[derive(Clone, Debug, Default)]
pub struct Spills {
    pub has_sgpr_spills: bool,
    pub has_vgpr_spills: bool,
    pub num_spilled_sgprs: u32,
    pub num_spilled_vgprs: u32,
    pub virtual_lanes: LaneSpills,
    pub physical_lanes: LaneSpills,
    /// The VGPRs that are used with all lanes on, in the order in which they were reserved.
    pub wwm_regs: Vec<Reg>,
    /// The slots in which the prologue saves them.
    pub wwm_slots: Vec<(Reg, FrameIndex)>,
    /// While WWM registers are allocated: the VGPRs that they may not take.
    pub non_wwm_regs: RegSet,
    /// Sorted by register.
    pub prologue_saves: Vec<(Reg, SgprSave)>,
    /// Each block of 32 VGPRs that the prologue saves at once, with a bit for each VGPR that needs it.
    pub saved_blocks: Vec<(Reg, u32)>,
    pub in_other_bank: BTreeMap<FrameIndex, BankSpill>,
    /// The VGPRs that hold spilled AGPRs.
    pub vgprs_holding_agprs: Vec<Reg>,
    /// The AGPRs that hold spilled VGPRs.
    pub agprs_holding_vgprs: Vec<Reg>,
    /// The slot for a register that the scavenger must free.
    pub emergency_slot: Option<FrameIndex>,
}

#[derive(Clone, Debug)]
pub struct FunctionInfo {
    pub st: Subtarget,
    pub convention: CallingConv,
    /// What the MIR says, which tests often set on a function with the default convention.
    pub is_entry: bool,
    pub is_whole_wave: bool,
    pub has_init_whole_wave: bool,
    pub returns_void: bool,
    pub no_signed_zeros: bool,
    pub is_memory_bound: bool,
    pub needs_wave_limiter: bool,
    pub mode: Mode,
    /// MIR text knows denormals only as kept or flushed, and then counts instead of the attributes.
    pub is_mode_from_text: bool,

    pub explicit_kernarg_size: u64,
    pub max_kernarg_align: u64,
    pub lds_size: u32,
    pub gds_size: u32,
    /// The highest number of a named barrier that it uses. MIR text omits it.
    pub named_barriers: u32,
    pub dynamic_lds_align: u64,
    pub uses_dynamic_lds: bool,
    pub stack_argument_bytes: u32,
    pub inputs: Inputs,
    pub wave_dispatch_sgprs: u16,
    pub wave_dispatch_vgprs: u16,
    pub ps_input_addr: u32,
    pub ps_input_enable: u32,
    /// The top half of the address of PAL's global table, or `u32::MAX` to take it from the program counter.
    pub git_pointer_high: u32,
    pub high_address_bits: u32,

    pub work_group_sizes: Bounds,
    pub waves_per_eu: Bounds,
    pub occupancy: u32,
    pub max_cluster_dwords: u32,
    pub dynamic_vgpr_block: u32,
    /// `amdgpu-num-sgpr`.
    pub requested_sgprs: Option<u32>,
    /// `amdgpu-agpr-alloc`.
    pub requested_agprs: Option<Bounds>,
    /// How many vector registers it may use, of both kinds together.
    pub vector_budget: u32,

    /// These three are the placeholders `$private_rsrc_reg`, `$fp_reg` and `$sp_reg` unless the MIR names them.
    pub scratch_rsrc: Reg,
    pub frame_pointer: Reg,
    pub stack_pointer: Reg,
    pub long_branch_reg: Reg,
    pub vgpr_for_agpr_copy: Reg,
    pub sgpr_for_exec_copy: Reg,
    pub has_non_spill_stack_objects: bool,
    pub is_stack_realigned: bool,
    pub dynamic_vgpr_scratch: u32,
    pub spills: Spills,
    pub far_branches: Vec<FarBranch>,
}

#[derive(Clone, Copy, Debug)]
pub enum DistancePart {
    Whole,
    Low,
    High,
}

/// A symbol for the distance that a jump adds to the program counter. MIR text names it and omits its value.
#[derive(Clone, Copy, Debug)]
pub struct FarBranch {
    pub symbol: mir::Str,
    pub part: DistancePart,
    /// The label that the distance is measured from.
    pub base: mir::Str,
    pub target: mir::Block,
}

impl FunctionInfo {
    pub fn is_chain(&self) -> bool {
        self.convention.is_chain()
    }

    /// Whether no caller's frame lies below this function's.
    pub fn is_bottom_of_stack(&self) -> bool {
        self.is_entry || self.is_chain()
    }

    pub fn max_sgprs(&self) -> u32 {
        let reserved = self.st.reserved_sgprs(self.inputs.wants(Input::FlatScratchInit));
        self.st.sgpr_budget(self.waves_per_eu, self.requested_sgprs, self.inputs.preloaded_sgprs(), reserved)
    }

    pub fn max_vgprs_and_agprs(&self) -> (u32, u32) {
        self.st.split_vgpr_budget(self.vector_budget, self.requested_agprs)
    }

    /// The occupancies that the function's LDS and work-group sizes allow.
    pub fn occupancy_bounds(&self) -> Bounds {
        self.st.occupancy_for_lds(self.lds_size, self.work_group_sizes)
    }

    pub fn reserve_wwm_reg(&mut self, reg: Reg) {
        if !self.spills.wwm_regs.contains(&reg) {
            self.spills.wwm_regs.push(reg);
        }
    }
}

const NOT_SET_UP: &str = "the parser sets up every function";

#[easy_ext::ext(GcnFunction)]
pub impl Function {
    fn info(&self) -> &FunctionInfo {
        self.target_info().expect(NOT_SET_UP)
    }

    fn info_mut(&mut self) -> &mut FunctionInfo {
        self.target_info_mut().expect(NOT_SET_UP)
    }

    fn st(&self) -> Subtarget {
        self.info().st
    }

    /// The registers and opcodes for lane masks of this function's wave size.
    fn wave(&self) -> &'static Wave {
        if self.info().st.is_wave32() { &Wave::OF_32 } else { &Wave::OF_64 }
    }

    fn is_wwm_reg(&self, reg: Reg) -> bool {
        if reg.is_virt() { self[reg].flags & WWM_REG != 0 } else { self.info().spills.wwm_regs.contains(&reg) }
    }
}

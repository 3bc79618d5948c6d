//! The rules of the calling conventions that both selectors follow.

use std::ops::Range;

use amdgpu::calls::{Assigner, Part, PartKind};
use amdgpu::info::Input;
use amdgpu::prelude::{Convention, FunctionInfo, class, facts, reg};
use dag::build::Passing;
use ir::{CallingConv, Module, ValueId};
use mir::{Function, Reg, RegClass, RegMask};

use crate::prelude::*;

pub const WORK_ITEM_IDS: [Input; 3] = [Input::WorkItemIdX, Input::WorkItemIdY, Input::WorkItemIdZ];

/// The hardware makes only those of a pixel shader's first vector arguments that are asked for.
pub const PIXEL_INPUTS: Range<u32> = 0..16;

/// `ty` is the type of one register.
pub fn part(ty: Ty, passing: Passing) -> Part {
    let kind = match ty {
        Ty::I1 => PartKind::Bool,
        Ty::I16 => PartKind::Short,
        ty if ty.holds_ints() => PartKind::Int,
        _ => PartKind::Float,
    };
    Part {
        kind,
        is_scalar: passing.is_in_reg,
        is_extended: passing.extension != Extension::Any,
        copied: passing.copied,
    }
}

/// Says whether the hardware makes it.
pub fn ask_for_pixel_input(info: &mut FunctionInfo, number: u32, is_used: bool) -> bool {
    if is_used {
        info.ps_input_addr |= 1 << number;
        info.ps_input_enable |= 1 << number;
    }
    info.ps_input_addr & 1 << number != 0
}

/// The GPU hangs without an interpolation mode, and without a perspective one if W of the position is asked for.
pub fn add_interpolation_mode(info: &mut FunctionInfo, assigner: &mut Assigner) {
    const PERSPECTIVE: u32 = 0xf;
    const LINEAR: u32 = 0x70;
    const POSITION_W: u32 = 1 << 11;
    let hangs = |inputs: u32| inputs & PERSPECTIVE == 0 && (inputs & LINEAR == 0 || inputs & POSITION_W != 0);
    if hangs(info.ps_input_addr) {
        assigner.take(reg::VGPR0_VGPR1, class::VReg_64);
        info.ps_input_addr |= 1;
        info.ps_input_enable |= 1;
    }
    if info.st.is_pal() && hangs(info.ps_input_addr & info.ps_input_enable) {
        info.ps_input_enable |= 1 << info.ps_input_addr.trailing_zeros();
    }
}

fn may_use(ir: &Module, call: ValueId, what: &str) -> bool {
    !ir.call_has(call, &format!("amdgpu-no-{what}"))
}

/// The inputs in SGPRs that a call must hand on.
pub fn inputs_for(ir: &Module, call: ValueId) -> Vec<(Input, RegClass)> {
    const INPUTS: [(Input, &[&str], RegClass); 8] = [
        (Input::DispatchPtr, &["dispatch-ptr"], class::SGPR_64),
        (Input::QueuePtr, &["queue-ptr"], class::SGPR_64),
        (Input::ImplicitArgPtr, &["implicitarg-ptr"], class::SGPR_64),
        (Input::DispatchId, &["dispatch-id"], class::SGPR_64),
        (Input::WorkGroupIdX, &["workgroup-id-x", "cluster-id-x"], class::SGPR_32),
        (Input::WorkGroupIdY, &["workgroup-id-y", "cluster-id-y"], class::SGPR_32),
        (Input::WorkGroupIdZ, &["workgroup-id-z", "cluster-id-z"], class::SGPR_32),
        (Input::LdsKernelId, &["lds-kernel-id"], class::SGPR_32),
    ];
    let needed = INPUTS.into_iter().filter(|row| row.1.iter().any(|what| may_use(ir, call, what)));
    needed.map(|(input, _, class)| (input, class)).collect()
}

/// Which of the work-item's ids a call must hand on.
pub fn work_item_ids_for(ir: &Module, call: ValueId) -> [bool; 3] {
    ["workitem-id-x", "workitem-id-y", "workitem-id-z"].map(|what| may_use(ir, call, what))
}

/// Where a callee expects the descriptor of the scratch memory.
pub fn callee_resource(convention: CallingConv) -> Reg {
    if convention.is_chain() { reg::SGPR48_SGPR49_SGPR50_SGPR51 } else { reg::SGPR0_SGPR1_SGPR2_SGPR3 }
}

/// Whether `mask` preserves all that `other` does.
pub fn keeps_as_much(mask: RegMask, other: RegMask) -> bool {
    (1..facts().num_regs()).map(|number| Reg::phys(number as u16)).all(|reg| other.clobbers(reg) || !mask.clobbers(reg))
}

/// Where the arguments that the runtime adds start in the segment of a kernel's.
pub fn implicit_args_offset(func: &Function) -> u64 {
    let st = func.st();
    func.info().explicit_kernarg_size.next_multiple_of(st.implicit_arg_align().into())
        + u64::from(st.explicit_kernel_arg_offset())
}

/// The number by which functions look up this kernel's LDS variables.
pub fn lds_kernel_id(func: &Function) -> Option<u32> {
    let &[Some(number)] = func.ir.md_operands(func.ir.global_attachment(func.id, "llvm.amdgcn.lds.kernel.id")?) else {
        return None;
    };
    func.ir.md_uint(number)?.try_into().ok()
}

//! Chooses the stack pointer, the frame pointer, the scratch descriptor and the register that saves EXEC.

use crate::prelude::*;
use amdgpu::info::Input;
use amdgpu::regs::highest_sgprs;

pub fn assign(func: &mut Function) -> Result<()> {
    if func.info().is_entry {
        assign_for_entry(func)?;
    }
    let info = func.info_mut();
    let class = if info.st.is_wave32() { class::SGPR_32 } else { class::SGPR_64 };
    info.sgpr_for_exec_copy = highest_sgprs(info, class);
    info.occupancy = info.occupancy.min(info.waves_per_eu.1).min(info.occupancy_bounds().1);
    let chosen = [
        (reg::SP_REG, info.stack_pointer),
        (reg::PRIVATE_RSRC_REG, info.scratch_rsrc),
        (reg::FP_REG, info.frame_pointer),
    ];
    for (placeholder, reg) in chosen.into_iter().filter(|(placeholder, reg)| placeholder != reg) {
        func.replace_reg(placeholder, reg);
    }
    for inst in func.body().collect::<Vec<_>>() {
        func.fit_vcc_to_wave(inst);
    }
    if func.st().needs_aligned_vgprs() {
        func.virt_regs().for_each(|reg| func[reg].class = func[reg].class.map(aligned));
    }
    func.freeze_reserved();
    Ok(())
}

/// llc leaves out the AGPR tuples of 7 and of 9 to 12 registers.
fn aligned(class: RegClass) -> RegClass {
    let covered = |&bank: &Bank| bank == Bank::Vgpr || (bank == Bank::Agpr && !matches!(class.bits(), 224 | 288..=384));
    let bank = class.bank().filter(covered).filter(|bank| bank.class(class.bits(), false) == Some(class));
    bank.and_then(|bank| bank.class(class.bits(), true)).unwrap_or(class)
}

fn assign_for_entry(func: &mut Function) -> Result<()> {
    let has_objects = func.frame.has_objects();
    // The fast allocator spills whatever lives across blocks.
    let uses_stack = has_objects || func.frame.has_calls || func.options.level == 0;
    let is_free = |&reg: &Reg| !func.is_function_live_in(reg);
    let stack_pointer = Some(reg::SGPR32)
        .filter(is_free)
        .or_else(|| facts().class_regs(class::SGPR_32).find(is_free).filter(|_| !func.frame.has_calls));
    let stack_pointer = stack_pointer
        .ok_or_else(|| Error::crash("the shader has so many SGPR inputs that none is left for the stack pointer"))?;
    let needs_frame_pointer = func.has_frame_pointer();
    let info = func.info_mut();
    info.has_non_spill_stack_objects |= has_objects;
    info.stack_pointer = stack_pointer;
    if !info.st.has_flat_scratch() {
        let is_preloaded = uses_stack && (info.st.is_hsa() || (info.st.is_mesa() && !info.convention.is_shader()));
        info.scratch_rsrc = if is_preloaded {
            info.inputs.reg(Input::PrivateSegmentBuffer)
        } else {
            highest_sgprs(info, class::SGPR_128)
        };
    }
    if needs_frame_pointer {
        info.frame_pointer = reg::SGPR33;
    }
    Ok(())
}

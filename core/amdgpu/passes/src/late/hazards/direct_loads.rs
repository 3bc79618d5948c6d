//! The waits of the loads that bring interpolation parameters straight from LDS, from gfx11 on.

use amdgpu::inst::DepCounter;

use super::overwrites::drains_memory_sources;
use super::search::{Verdict, nearest, unshielded};
use crate::late::alu_waits::drain;
use crate::prelude::*;

/// A direct LDS load has fields that make it wait for earlier users of its result register.
pub fn guard(func: &mut Function, inst: Inst) {
    const NO_WAIT: u32 = 15;
    if !func[inst].is_lds_direct() {
        return;
    }
    let result = func[inst].named_reg(Name::Vdst);
    let mut has_met_trans = false;
    let user = nearest(func, inst, NO_WAIT, &mut |_, data| {
        has_met_trans |= data.is_valu() && data.is_trans();
        match data.is_valu() {
            true if touches(data, result) => Verdict::Cause,
            _ if is_memory(data) || data.is_export() => Verdict::Shield,
            is_vector => Verdict::Passes(is_vector.into()),
        }
    });
    // Transcendentals run beside other instructions, which makes the count meaningless.
    let count = if has_met_trans { 0 } else { user.map_or(NO_WAIT, |found| found.distance) };
    if let Some(at) = func.named(inst, Name::Waitvdst) {
        func.set_imm(at, count.into());
    }
    if let Some(user) = user {
        func.did(&[inst, user.cause], || {
            format!("Waits for {}, which uses the result's register.", func[user.cause].name())
        });
    }
    let Some(user) = memory_user(func, inst) else { return };
    let waiter = match func.named(inst, Name::Waitvsrc) {
        Some(at) => {
            func.set_imm(at, 0);
            inst
        }
        None => func.emit_for(inst, drain(&func.st(), &[DepCounter::VmVsrc])),
    };
    func.did(&[waiter, user], || format!("Waits until {} has read the result's register.", func[user].name()));
}

/// From gfx12 on, llc writes the wait into a field that the older loads lack.
pub fn check_forms(func: &Function) -> Result<()> {
    let is_old = |&inst: &Inst| func[inst].is_lds_direct() && !func[inst].has_operand(Name::Waitvsrc);
    let mut old_loads = func.whole_body().filter(is_old);
    if func.st().has_extended_wait_counts()
        && let Some(load) = old_loads.find(|&load| memory_user(func, load).is_some())
    {
        return Err(Error::crash("this is gfx11's load; from gfx12 on it is DS_PARAM_LOAD or DS_DIRECT_LOAD").on(load));
    }
    Ok(())
}

fn is_memory(data: &InstData) -> bool {
    data.is_vmem() || data.is_ds()
}

fn touches(data: &InstData, reg: Reg) -> bool {
    data.reads_reg(reg) || data.modifies_reg(reg)
}

/// A memory instruction that may not be done with the register that `load` writes.
fn memory_user(func: &Function, load: Inst) -> Option<Inst> {
    let result = func[load].named_reg(Name::Vdst);
    let is_shield = |it: &InstData| {
        drains_memory_sources(it) || it.is_export() || it.named(Name::Waitvsrc).is_some_and(|field| field.imm() == 0)
    };
    unshielded(func, load, &|_, it| is_memory(it) && touches(it, result), &is_shield)
}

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
    let touches = |data: &InstData| data.reads_reg(result) || data.modifies_reg(result);
    let is_memory = |data: &InstData| data.is_vmem() || data.is_ds();
    let mut has_met_trans = false;
    let user = nearest(func, inst, NO_WAIT, &mut |_, data| {
        has_met_trans |= data.is_valu() && data.is_trans();
        match data.is_valu() {
            true if touches(data) => Verdict::Cause,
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
    let is_shield = |it: &InstData| {
        drains_memory_sources(it) || it.is_export() || it.named(Name::Waitvsrc).is_some_and(|field| field.imm() == 0)
    };
    let Some(user) = unshielded(func, inst, &|_, it| is_memory(it) && touches(it), &is_shield) else { return };
    let waiter = match func.named(inst, Name::Waitvsrc) {
        Some(at) => {
            func.set_imm(at, 0);
            inst
        }
        None => func.emit_for(inst, drain(&func.st(), &[DepCounter::VmVsrc])),
    };
    func.did(&[waiter, user], || format!("Waits until {} has read the result's register.", func[user].name()));
}

//! Copies to an AGPR on gfx908, where only a VGPR or a constant can be written to one.
//!
//! ```text
//! $agpr1 = COPY $agpr0   =>   $vgpr63 = V_ACCVGPR_READ_B32_e64 $agpr0
//!                             $agpr1 = V_ACCVGPR_WRITE_B32_e64 killed $vgpr63
//! ```

use amdgpu::regs::vgpr_pressure_limit;
use amdgpu_facts::op::*;
use codegen::frame::scavenger::{Candidate, Scavenger};

use crate::prelude::*;

/// A VGPR cannot be read for two cycles after it is written, so neighbouring AGPRs take turns among this many.
const HELPERS: u32 = 3;

/// One dword of a copy.
pub(super) struct Dword {
    pub to: Reg,
    pub from: Reg,
    pub is_kill: bool,
    /// Whether the copy's two sides share a register.
    pub overlaps: bool,
    /// Implicit operands for the tuples that the two are part of.
    pub whole_result: Option<Operand>,
    pub whole_source: Option<Operand>,
}

pub(super) fn copy(out: &mut Emitter, dword: Dword) {
    let Dword { to, from, is_kill, whole_result, whole_source, .. } = dword;
    let write = build(V_ACCVGPR_WRITE_B32_e64).def(to);
    if !dword.overlaps
        && let Some(value) = reuse_written_value(out, from)
    {
        let inst = out.add(write.op(value).ops(whole_result).ops(whole_source));
        out.did(&[inst], || "writes the value that the copied AGPR was given, which needs no helper".into());
        return;
    }
    let helper = helper_for(out, to);
    let read = if out.is_agpr(from) { V_ACCVGPR_READ_B32_e64 } else { V_MOV_B32_e32 };
    out.add(build(read).def(helper).reg_with(from, RegFlags::KILL.when(is_kill)).ops(whole_source));
    let inst = out.add(write.killed(helper).ops(whole_result));
    out.did(&[inst], || "goes through a VGPR, since this CPU can write an AGPR from no other register".into());
}

/// The constant or VGPR that was last written to `agpr` in this block, if that is still at hand. It stays live.
fn reuse_written_value(out: &mut Emitter, agpr: Reg) -> Option<Operand> {
    let write = out.insts_before(out.origin).rev().find(|&inst| out[inst].modifies_reg(agpr))?;
    if out[write].opcode() != V_ACCVGPR_WRITE_B32_e64 || out[write].op(0).reg() != agpr {
        return None;
    }
    if let Some(vgpr) = out[write].op(1).as_reg() {
        let since: Vec<Inst> = out.insts_between(write, out.before(out.origin)).collect();
        if since.iter().any(|&inst| out[inst].modifies_reg(vgpr)) {
            return None;
        }
        for inst in since {
            out.clear_kills_of(inst, vgpr);
        }
    }
    Some(out[write].op(1))
}

/// The VGPR that is reserved for this, or a free one that costs no occupancy.
fn helper_for(out: &Emitter, agpr: Reg) -> Reg {
    let mut helper = out.info().vgpr_for_agpr_copy;
    let turn = agpr.hw_index() % HELPERS;
    if turn == 0 {
        return helper;
    }
    let mut scavenger = Scavenger::at_end(out, out.block_of(out.origin));
    while scavenger.cursor != out.after(out.origin) {
        scavenger.step_back(out);
    }
    for _ in 0..turn {
        match scavenger.search(out, class::VGPR_32, out.origin) {
            Some(Candidate::Free(vgpr)) if vgpr.hw_index() < vgpr_pressure_limit(out) => helper = vgpr,
            _ => break,
        }
        scavenger.live.add(helper);
    }
    helper
}

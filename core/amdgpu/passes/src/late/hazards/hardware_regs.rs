//! The hazards of gfx1250's hardware registers.

use amdgpu::inst::DepCounter;
use amdgpu::inst::HwReg;

use super::search::{Verdict, nearest};
use crate::late::alu_waits::drains;
use crate::prelude::*;

pub fn is_get_reg(data: &InstData) -> bool {
    matches!(data.opcode(), op::S_GETREG_B32 | op::S_GETREG_B32_const)
}

/// The whole register that `S_GETREG` or `S_SETREG` names.
pub fn register_of(data: &InstData) -> HwReg {
    HwReg::whole(HwReg::decode(data.named_imm(Name::Simm16)).id)
}

pub fn settle_status(func: &mut Function, inst: Inst) {
    let changing = [HwReg::STATUS, HwReg::PRIVILEGED_STATE, HwReg::PRIVILEGED_EXCEPTIONS, HwReg::USER_EXCEPTIONS];
    if is_get_reg(&func[inst]) && changing.contains(&register_of(&func[inst])) {
        let wait = func.emit_for(inst, build(op::S_WAITCNT_DEPCTR).imm(0));
        func.did(&[wait, inst], || "Earlier instructions may still change the status that is read next.".into());
    }
}

/// llc looks for the operand that names the lowest bit of the mode alone.
pub fn pad_mode_write(func: &mut Function, inst: Inst) {
    if func[inst].is_set_reg() && func[inst].named_imm(Name::Simm16) == HwReg::MODE.bits(0, 1).encode() {
        for _ in 0..2 {
            let nop = func.emit_for(inst, build(op::V_NOP_e32));
            func.did(&[nop, inst], || "A write of the mode needs two V_NOPs before it.".into());
        }
    }
}

pub fn write_over_scratch_base(func: &Function, inst: Inst) -> Option<Inst> {
    const SGPR_WRITES: u32 = 10;
    let data = &func[inst];
    let halves = [
        (reg::SRC_FLAT_SCRATCH_BASE_LO, HwReg::FLAT_SCRATCH_LOW, reg::SGPR102),
        (reg::SRC_FLAT_SCRATCH_BASE_HI, HwReg::FLAT_SCRATCH_HIGH, reg::SGPR103),
    ];
    let writes_sgpr = |it: &InstData| (it.is_salu() || it.is_valu()) && it.defs().any(|def| func.is_sgpr(def.reg()));
    halves.into_iter().find_map(|(source, register, sgpr)| {
        let is_read = data.reads_reg(source) || (is_get_reg(data) && register_of(data) == register);
        if !is_read {
            return None;
        }
        let found = nearest(func, inst, SGPR_WRITES, &mut |_, earlier| {
            if earlier.modifies_reg(sgpr) {
                Verdict::Cause
            } else if drains(earlier, DepCounter::SaSdst) && drains(earlier, DepCounter::VaSdst) {
                Verdict::Shield
            } else {
                Verdict::Passes(writes_sgpr(earlier).into())
            }
        });
        found.map(|found| found.cause)
    })
}

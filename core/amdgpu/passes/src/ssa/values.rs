//! Questions about values in SSA form that several passes ask.

use crate::prelude::*;
use amdgpu::inst::moves::part_of_constant;

/// How many instructions, and how many uses, the searches for a change of EXEC look at.
const SCAN_LIMIT: usize = 20;
const USE_LIMIT: usize = 10;

/// Whether the lanes that are on at `user` may differ from those at `def`.
pub fn lanes_may_change(func: &Function, def: Inst, user: Inst) -> bool {
    let after = func.insts_from(func.after(def)).without_debug().take(SCAN_LIMIT + 1);
    let mut steady = after.take_while(|&inst| inst == user || !func[inst].modifies_reg(reg::EXEC));
    !steady.any(|inst| inst == user)
}

/// Whether they may differ at any use of `reg`, which `def` defines.
pub fn lanes_may_change_before_uses(func: &Function, def: Inst, reg: Reg) -> bool {
    let mut left = func.uses(reg).take(USE_LIMIT + 1).count();
    if left == 0 || left > USE_LIMIT {
        return left != 0;
    }
    let after = func.insts_from(func.after(def)).without_debug().take(SCAN_LIMIT);
    for operand in after.flat_map(|inst| func[inst].operands()) {
        left -= usize::from(operand.is_use() && operand.reg() == reg);
        if left == 0 || operand.is_def() && facts().overlap(operand.reg(), reg::EXEC) {
            break;
        }
    }
    left != 0
}

/// The value of an immediate, or of a register that a move of one defines.
pub fn known_constant(func: &Function, operand: Operand) -> Option<i64> {
    if !operand.is_virt() {
        return operand.as_imm();
    }
    let def = func.def_of(operand.reg()).filter(|&def| func[def].is_move_imm())?;
    part_of_constant(func[def].op(1).as_imm()?, operand.sub())
}

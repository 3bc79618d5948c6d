//! Replaces the operands that a plan has chosen.

use codegen::analysis::Loops;
use rustc_hash::FxHashSet;

use super::plan::{Fold, Plan, describe, refuse};
use super::{VCC_REACH, algebra, packed};
use crate::prelude::*;
use crate::ssa::values::lanes_may_change;

/// Returns whether the plan held anything.
pub fn carry_out(func: &mut Function, plan: Plan) -> bool {
    plan.rewritten.iter().for_each(|&copy| func.add_descriptor_implicits(copy));
    let mut have_constants = Vec::new();
    for fold in &plan.folds {
        let (user, def, value) = (fold.at.inst, fold.source.def.inst, fold.source.value);
        if value.is_virt() && func[def].reads_reg(reg::EXEC) && lanes_may_change(func, def, user) {
            refuse(
                func,
                user,
                fold.source,
                "EXEC may change in between, and the move writes only the lanes that are on",
            );
            continue;
        }
        match replace(func, fold) {
            Ok(()) => {
                func.did(&[user, def], || format!("{} is folded into it", describe(func, fold.source)));
                if func.remarks.enabled && outruns_lanes(func, def, value, user) {
                    func.miscompiled(user, 203256);
                }
                if let Some(reg) = value.as_reg() {
                    func.clear_kills(reg);
                }
                have_constants.extend(value.is_imm().then_some(user));
            }
            Err(reason) => {
                refuse(func, user, fold.source, reason);
                _ = fold.is_commuted && func.swap_sources(user);
            }
        }
    }
    have_constants.dedup();
    for user in have_constants {
        algebra::evaluate(func, user);
    }
    !plan.folds.is_empty() || !plan.rewritten.is_empty()
}

fn replace(func: &mut Function, fold: &Fold) -> Result<(), &'static str> {
    let (at, new) = (fold.at, fold.source.operand());
    if !func[at.inst].op(at.index).is_reg() {
        return Err("an earlier fold has changed the instruction");
    }
    if let Some(value) = new.as_imm().filter(|&value| packed::can_select_halves(func, at, value)) {
        if packed::fold_inline(func, at, value) {
            return Ok(());
        }
    } else if fold.needs_short_form {
        return shorten_carry_op(func, at.inst);
    } else if new.is_reg() {
        return replace_register(func, at, new);
    } else if new.is_imm() && func[at].is_tied() {
        let untied = forms::mfma_early_clobber(func[at.inst].opcode()).ok_or("the operand is tied to the result")?;
        func.set_opcode(at.inst, untied);
        func.untie(at.inst.op(0));
        func.set_flag(at.inst.op(0), RegFlags::EARLY_CLOBBER, true);
    }
    // Another fold may have used up the instruction's literal since this one was planned.
    if new.is_imm()
        && let Some(objection) = func.objection_to(at, new)
    {
        return Err(objection);
    }
    func.set_operand(at, new);
    Ok(())
}

/// Only the 32-bit form has room for a literal, and it leaves its carry in VCC. A later run then folds the constant.
fn shorten_carry_op(func: &mut Function, inst: Inst) -> Result<(), &'static str> {
    let short = forms::e32(func[inst].opcode()).ok_or("it has no 32-bit form")?;
    if func.nearby_liveness(reg::VCC, func.before(inst), VCC_REACH) != Some(false) {
        return Err("only the 32-bit form takes a literal, and that writes VCC, which may be live");
    }
    let (carry, leftover) = (func[inst].op(1).reg(), func.new_reg(func.class(func[inst].op(0).reg())));
    let new = func.emit_short_form(inst, short);
    if func.has_uses(carry) {
        func.emitter(inst).put(op::COPY, carry, [reg::VCC.killed()]);
    }
    func.set_reg(inst.op(0), leftover);
    func.become_simpler(inst, op::IMPLICIT_DEF);
    func.swap_sources(new);
    Ok(())
}

fn replace_register(func: &mut Function, at: OpRef, new: Operand) -> Result<(), &'static str> {
    const WRONG_CLASS: &str = "the operand does not take a register of that class";
    if let Some(mut class) = func.operand_class(func[at.inst].opcode(), at.index) {
        if new.sub().is_some() {
            class = facts().matching_super_class(func.class(new.reg()), class, new.sub()).ok_or(WRONG_CLASS)?;
        }
        if new.is_virt() {
            func.constrain(new.reg(), class).ok_or(WRONG_CLASS)?;
        }
    }
    if func[at].sub() == sub::lo16 && func.is_sgpr(new.reg()) {
        func.set_sub(at, SubReg::default());
    }
    func.substitute(at, new.part());
    if new.is_virt() {
        func.set_undef(at, new.is_undef());
    }
    Ok(())
}

/// Whether `copy` keeps for each lane what the SGPR `value` was when that lane left a loop, and `user` is after the loop.
fn outruns_lanes(func: &Function, copy: Inst, value: Operand, user: Inst) -> bool {
    let ends_divergently =
        |block: Block| func.insts_from(func.before_terminators(block)).any(|it| func[it].opcode() == op::SI_LOOP);
    if !value.is_virt() || !func.is_sgpr(value.reg()) || !func[copy].is_copy() || func.is_sgpr(func[copy].op(0).reg()) {
        return false;
    }
    if func.block_of(copy) == func.block_of(user) || !func.blocks().any(ends_divergently) {
        return false;
    }
    let loops = Loops::of_function(func);
    let mut left = loops.enclosing(func.block_of(copy)).filter(|&id| !loops.contains(id, func.block_of(user)));
    left.any(|id| {
        let is_inside = |inst: Inst| loops.contains(id, func.block_of(inst));
        loops.exiting_blocks(func, id).any(ends_divergently) && depends_on_phi(func, value.reg(), &is_inside)
    })
}

/// Whether `reg` is computed from a PHI, by instructions that are all `is_inside`.
fn depends_on_phi(func: &Function, reg: Reg, is_inside: &dyn Fn(Inst) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![reg], FxHashSet::default());
    while let Some(reg) = pending.pop() {
        let Some(def) = func.def_of(reg).filter(|&def| is_inside(def) && seen.insert(def)) else { continue };
        if func[def].is_phi() {
            return true;
        }
        pending.extend(func[def].uses().filter(|used| used.is_virt()).map(|used| used.reg()));
    }
    false
}

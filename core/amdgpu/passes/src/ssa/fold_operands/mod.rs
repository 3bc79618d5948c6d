//! Puts the source of a move or copy straight into the instructions that use its result, and tidies up after that.
//!
//! ```text
//! %1 = S_MOV_B32 4
//! %2 = V_ADD_U32_e32 %1, %0   =>   %2 = V_ADD_U32_e32 4, %0
//! ```

mod agprs;
mod algebra;
mod apply;
mod output_modifiers;
mod packed;
mod plan;
mod tuples;

use amdgpu_facts::op::*;
use plan::{Plan, Source};

use crate::prelude::*;
use amdgpu::inst::moves::foldable_source;
use amdgpu::inst::vector_add;

/// How far the search for a use of VCC goes.
const VCC_REACH: usize = 16;

pub static PASS: Pass = Pass {
    name: "si-fold-operands",
    title: "SI Fold Operands",
    sentence: "Folds constants and copied registers into their users, and clamps and scalings into their producers.",
    optional: true,
    needs: Properties::SSA,
    without_blocks: WithoutBlocks::Crashes,
    run: |func, _| {
        for block in func.pre_order() {
            // A visit may erase its instruction. What it inserts just after that is not visited.
            let (mut next, mut m0) = (func.first_inst(block), None);
            while let Some(inst) = next.filter(|&inst| !func[inst].is_erased()) {
                next = func.next(inst);
                visit(func, inst, &mut m0);
            }
            agprs::share_phi_inputs(func, block);
        }
        Ok(())
    },
    ..Pass::BASE
};

/// `m0` is what M0 is known to hold.
fn visit(func: &mut Function, inst: Inst, m0: &mut Option<Operand>) {
    algebra::simplify_select(func, inst);
    if algebra::drop_idle_mask(func, inst) || agprs::stay_in_agprs(func, inst) {
        return;
    }
    if foldable_source(&func[inst]).is_none() {
        if func[inst].modifies_reg(reg::M0) {
            *m0 = None;
        }
        return output_modifiers::fold(func, inst);
    }
    let source = func[inst].op(1);
    if func[inst].op(0).reg() != reg::M0 {
        fold_move(func, inst);
    } else if *m0 == Some(source) {
        func.removed(&[inst], || "removed: M0 holds this value already".into());
        func.erase(inst);
    } else {
        *m0 = (!source.is_phys()).then_some(source);
    }
}

fn fold_move(func: &mut Function, inst: Inst) {
    let has_modifiers = func[inst].opcode() == V_MOV_B16_t16_e64;
    let (result, at) = (func[inst].op(0).reg(), inst.op(if has_modifiers { 2 } else { 1 }));
    let value = func[inst].op(at.index);
    let is_steady = value.is_virt() || value.is_phys() && facts().is_constant(value.reg());
    if !result.is_virt() || !(is_steady || plan::is_constant(value)) || has_modifiers && func[inst].has_modifiers_set()
    {
        return;
    }
    if func[inst].is_copy()
        && value.is_virt()
        && [result, value.reg()].iter().all(|&reg| func.class(reg) == class::SReg_32)
    {
        // The low half of an SGPR is read as the whole.
        func.set_sub(at, SubReg::default());
    }
    if func[inst].is_copy() && func[at].sub().is_none() && agprs::build_tuple_in_place(func, inst) {
        return;
    }

    let mut changed = false;
    if value.is_imm() {
        for user in func.users(result).collect::<Vec<_>>() {
            changed |= algebra::evaluate(func, user);
        }
    }
    let mut plan = Plan::default();
    for used in func.uses(result).collect::<Vec<_>>() {
        let sub = func[used.inst].op(used.index).sub();
        plan.consider(func, Source { def: at, value: func[at], sub }, used, 0);
    }
    changed |= apply::carry_out(func, plan);
    changed |= erase_unused_chain(func, inst);
    if !changed && value.is_virt() {
        compute_address_in_vgpr(func, inst);
    }
}

/// Erases a move that nothing reads any more, and so on up through the moves that fed it.
fn erase_unused_chain(func: &mut Function, last: Inst) -> bool {
    let mut next = Some(last);
    while let Some(inst) = next.filter(|&inst| !func.has_uses(func[inst].op(0).reg())) {
        let (is_move, source) = (foldable_source(&func[inst]).is_some(), func[inst].op(1));
        if is_move || func[inst].is_reg_sequence() {
            func.erase(inst);
        }
        next = (is_move && source.is_virt()).then(|| func.def_of(source.reg())).flatten();
    }
    func[last].is_erased()
}

/// Scalar arithmetic on a frame index whose only user copies it to a VGPR is done in the VGPR instead.
fn compute_address_in_vgpr(func: &mut Function, copy: Inst) -> Option<()> {
    let (result, scalar) = (func[copy].op(0).reg(), func[copy].op(1).reg());
    if !func.is_vgpr(result) || !func.is_sgpr(scalar) || !func.has_one_use(scalar) {
        return None;
    }
    let def = func.def_of(scalar)?;
    let data = &func[def];
    let index = [1, 2]
        .into_iter()
        .find(|&index| data.op(index).is_frame() && data.num_operands() == 4 && data.op(3).is_dead())?;
    let (slot, other) = (data.op(index), data.op(3 - index));
    let is_literal = other.is_imm() && !func.is_inline_at(def.op(3 - index));
    let [short, long] = match data.opcode() {
        S_ADD_I32 if func.st().has(Feature::AddNoCarryInsts) => [V_ADD_U32_e32, V_ADD_U32_e64],
        S_ADD_I32 => [V_ADD_CO_U32_e32, V_ADD_CO_U32_e64],
        S_OR_B32 => [V_OR_B32_e32, V_OR_B32_e64],
        S_AND_B32 => [V_AND_B32_e32, V_AND_B32_e64],
        S_MUL_I32 => [V_MUL_LO_U32_e64; 2],
        _ => return None,
    };
    let opcode = if is_literal { short } else { long };
    let flags = data.flags;
    let new = match opcode {
        V_ADD_CO_U32_e32 if func.nearby_liveness(reg::VCC, func.before(def), VCC_REACH) != Some(false) => return None,
        V_ADD_U32_e64 | V_ADD_CO_U32_e64 => vector_add(func, result, other, slot),
        _ => build(opcode).def(result).ops([other, slot]),
    };
    let new = func.emit_for(def, new.flags(flags).because_of(copy));
    if opcode == V_ADD_CO_U32_e32 {
        func.mark_dead(new, reg::VCC, false);
    }
    func.did(&[new], || "the address was wanted only in a VGPR, so it is computed there".into());
    func.erase(def);
    func.erase(copy);
    Some(())
}

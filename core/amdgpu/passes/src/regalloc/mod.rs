//! The target's passes around register allocation, and its answers to the generic ones.

pub mod basic_rounds;
pub mod control_flow;
pub mod exec_masks;
pub mod fast_rounds;
pub mod greedy_rounds;
pub mod image_addresses;
pub mod last_scratch_load;
pub mod long_branch;
pub mod matrix_copies;
pub mod memory_clauses;
pub mod partial_regs;
pub mod pre_ra;
pub mod stack_slots;
pub mod three_address;
pub mod vgpr_live_range;
pub mod wqm;
pub mod wwm;

use codegen::liveness::Liveness;
use codegen::regalloc::{Hooks, Spill, StackAccess};

use crate::prelude::*;

fn in_sgpr_round(func: &Function, reg: Reg) -> bool {
    func.is_sgpr(reg)
}

fn in_wwm_round(func: &Function, reg: Reg) -> bool {
    !func.is_sgpr(reg) && func.is_wwm_reg(reg)
}

/// The last round takes every vector register that is left.
fn in_vgpr_round(func: &Function, reg: Reg) -> bool {
    !func.is_sgpr(reg)
}

impl Hooks for crate::hooks::Answers {
    /// A block's prologue may read the result, to restore EXEC.
    fn phi_result_pos(&self, func: &Function, pos: Pos, result: Reg) -> Pos {
        // With nothing before `pos`, llc searches the whole block.
        let end = if pos == func.start(pos.block) { func.end(pos.block) } else { pos };
        let reader =
            func.insts_before(end).find(|&inst| !func[inst].is_phi() && func[inst].find_exact_use(result).is_some());
        reader.map_or(pos, |inst| func.before(inst))
    }

    /// A mask that a terminator defines can only be copied by another terminator.
    fn phi_input_copy(&self, func: &Function, pos: Pos, to: Reg, input: RegPart) -> (Pos, NewInst) {
        let defines_input = |&inst: &Inst| {
            matches!(func[inst].opcode(), op::SI_IF | op::SI_ELSE | op::SI_IF_BREAK)
                && func[inst].defines_reg(input.reg)
        };
        match pos.inst.filter(defines_input) {
            Some(def) => (func.after(def), build(func.wave().mov_term).def(to).reg(input).implicit_use(reg::EXEC)),
            None => (pos, build(op::COPY).def(to).reg(input)),
        }
    }

    fn untied_form(&self, func: &mut Function, inst: Inst, liveness: &mut Liveness) -> Option<Inst> {
        three_address::convert(func, inst, liveness)
    }

    fn latency(&self, func: &Function, inst: Inst) -> u32 {
        amdgpu::inst::latency::latency(func, inst)
    }

    fn store_to_slot(&self, func: &mut Function, pos: Pos, spill: Spill, is_kill: bool) -> Result<Inst> {
        stack_slots::store(func, pos, spill, is_kill)
    }

    fn load_from_slot(&self, func: &mut Function, pos: Pos, spill: Spill) -> Result<Inst> {
        stack_slots::load(func, pos, spill)
    }

    fn stack_access(&self, func: &Function, inst: Inst) -> Option<StackAccess> {
        stack_slots::access(&func[inst])
    }

    /// M0 and EXEC cannot be spilled directly.
    fn before_folding_copy(&self, func: &mut Function, copy: Inst) {
        let (to, from) = (func[copy].op(0).reg(), func[copy].op(1).reg());
        let reg = if to.is_virt() { to } else { from };
        for (wide, narrow) in [(class::SReg_32, class::SReg_32_XM0_XEXEC), (class::SReg_64, class::SReg_64_XEXEC)] {
            if to.is_virt() != from.is_virt() && facts().has_sub_class_or_same(wide, func.class(reg)) {
                func.constrain(reg, narrow);
            }
        }
    }

    fn split_copy(&self, func: &Function, reg: Reg) -> Opcode {
        if func.is_wwm_reg(reg) { op::WWM_COPY } else { op::COPY }
    }

    fn own_hints(&self, func: &Function, reg: Reg, partner: Option<Reg>, order: &[Reg]) -> Vec<Reg> {
        if func[reg].hint_kind == pre_ra::HINT_WHOLE_OF {
            return Vec::from_iter(
                partner.and_then(|half| facts().matching_super_reg(half, sub::lo16, class::VGPR_32)),
            );
        }
        let is_low_half = |&half: &Reg| facts().matching_super_reg(half, sub::lo16, class::VGPR_32).is_some();
        let low_half = partner.and_then(|whole| facts().sub_reg(whole, sub::lo16));
        low_half.map_or_else(|| order.iter().copied().filter(is_low_half).collect(), |half| vec![half])
    }

    fn first_save_cost(&self) -> u64 {
        100
    }

    /// Few registers will do for these classes, so they should not give way to those that have the choice.
    fn spill_weight_factor(&self, class: RegClass) -> f32 {
        if matches!(class, class::VGPR_32_Lo256 | class::VReg_64_Lo256_Align2) { 2.0 } else { 1.0 }
    }
}

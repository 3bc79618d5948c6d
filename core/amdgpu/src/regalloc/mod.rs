//! The target's passes around register allocation, and its answers to the generic ones.

pub mod control_flow;
pub mod exec_masks;
pub mod fast_rounds;
pub mod long_branch;
pub mod partial_regs;
pub mod pre_ra;
pub mod stack_slots;
pub mod three_address;
pub mod vgpr_live_range;
pub mod wqm;
pub mod wwm;

use codegen::liveness::Liveness;
use codegen::regalloc::{Hooks, Spill};

use crate::prelude::*;

impl Hooks for Gcn {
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
        crate::inst::latency::latency(func, inst)
    }

    fn store_to_slot(&self, func: &mut Function, pos: Pos, spill: Spill, is_kill: bool) -> Result<Inst> {
        stack_slots::store(func, pos, spill, is_kill)
    }

    fn load_from_slot(&self, func: &mut Function, pos: Pos, spill: Spill) -> Result<Inst> {
        stack_slots::load(func, pos, spill)
    }
}

//! How an instruction depends on EXEC and on its place in the block.

use crate::prelude::*;

#[easy_ext::ext(InstRules)]
pub impl Function {
    /// Descriptors name `$vcc`. In wave32 only `$vcc_lo` is meant.
    fn fit_vcc_to_wave(&mut self, inst: Inst) {
        if self.info().st.is_wave32() && !self[inst].is_inline_asm() {
            for index in self[inst].num_explicit()..self[inst].num_operands() {
                if self[inst].op(index).reg() == reg::VCC {
                    self.set_reg(inst.op(index), reg::VCC_LO);
                }
            }
        }
    }

    /// Whether the active lanes' results could change if other lanes were active too.
    fn result_depends_on_exec(&self, inst: Inst) -> bool {
        let data = &self[inst];
        if !data.is_compare() {
            return data.opcode() == op::V_READFIRSTLANE_B32;
        }
        // A comparison writes zeros for inactive lanes, which does not matter if every reader masks them out anyway.
        let masks = |user: Inst| match self[user].opcode() {
            op::S_AND_SAVEEXEC_B32 | op::S_AND_SAVEEXEC_B64 => true,
            op::S_AND_B32 | op::S_AND_B64 => self[user].find_exact_use(reg::EXEC).is_some(),
            _ => false,
        };
        let result = data.named_reg(Name::Sdst);
        !result.is_virt() || !self.users(result).all(masks)
    }

    fn may_read_exec(&self, inst: Inst) -> bool {
        let data = &self[inst];
        let is_scalar =
            if data.is_copy_like() { self.is_sgpr(data.op(0).reg()) } else { data.is_salu() && !data.is_call() };
        !data.is_meta() && (!is_scalar || data.reads_reg(reg::EXEC))
    }

    /// Whether `inst` does something even when no lane is active, so that it must be branched over.
    fn acts_without_lanes(&self, inst: Inst) -> bool {
        use op::*;
        let data = &self[inst];
        let signals = matches!(data.opcode(), S_SENDMSG | S_SENDMSGHALT | DS_ORDERED_COUNT | S_TRAP | S_WAIT_EVENT);
        let picks_lane =
            matches!(data.opcode(), V_READFIRSTLANE_B32 | V_READLANE_B32 | V_WRITELANE_B32) || data.is_lane_spill();
        (data.may_store() && data.is_smem())
            || data.is_return()
            || data.is_call()
            || data.is_inline_asm()
            || data.is_export()
            || data.is_wave_barrier_op()
            || data.desc().implicit_defs().any(|reg| reg == reg::MODE)
            || signals
            || picks_lane
    }

    /// Whether nothing may be scheduled across `inst`.
    fn is_scheduling_boundary(&self, inst: Inst) -> bool {
        use op::*;
        let data = &self[inst];
        let sets_state = matches!(
            data.opcode(),
            S_SETREG_IMM32_B32
                | S_SETREG_B32
                | S_SETPRIO
                | S_SETPRIO_INC_WG
                | S_SET_GPR_IDX_ON
                | S_SET_GPR_IDX_MODE
                | S_SET_GPR_IDX_OFF
        );
        let is_full_barrier = data.opcode() == SCHED_BARRIER && data.op(0).imm() == 0;
        data.is_terminator()
            || data.is_position()
            || data.opcode() == INLINEASM_BR
            || is_full_barrier
            || sets_state
            || data.modifies_reg(reg::EXEC)
    }

    /// Whether `inst` belongs with the code at the top of a block that sets up EXEC, and so runs before the lanes of
    /// the block are active. New vector code must go below it; a scalar def of `reg` need not.
    fn is_exec_prologue(&self, inst: Inst, reg: Reg) -> bool {
        let data = &self[inst];
        let (result, is_split) = (data.op(0).reg(), data.flags.contains(InstFlags::RANGE_SPLIT));
        let feeds_it = data.is_sgpr_spill()
            || data.is_wwm_spill()
            || ((is_split || data.is_implicit_def())
                && if self.is_sgpr(result) { is_split } else { self.is_wwm_reg(result) });
        !self.is_sgpr(reg) && (feeds_it || (!data.is_terminator() && !data.is_copy() && data.modifies_reg(reg::EXEC)))
    }

    /// The bytes of code that `inst` becomes, at most.
    fn code_size(&self, inst: Inst) -> u32 {
        super::size::of(self, inst)
    }
}

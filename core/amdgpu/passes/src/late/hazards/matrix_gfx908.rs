//! The wait states around AGPRs on gfx908, where only MFMAs and two kinds of move can reach them.

use amdgpu::inst::latency::latency;

use super::distances::reads_m0_early;
use super::recognizer::{Check, regs};
use super::search::Found;
use crate::prelude::*;

const READ: Opcode = op::V_ACCVGPR_READ_B32_e64;
const WRITE: Opcode = op::V_ACCVGPR_WRITE_B32_e64;
const REACH: u32 = 18;

/// Picks by the length of an MFMA: 4x4, 16x16 or 32x32.
fn by_size(passes: u32, [small, medium, large]: [u32; 3]) -> u32 {
    match passes {
        2 => small,
        8 => medium,
        _ => large,
    }
}

impl Check<'_> {
    pub fn gfx908_rules(&mut self) {
        let data = self.data;
        if data.is_mai() {
            self.vgpr_inputs();
            self.agpr_operands();
            if data.is_mfma() {
                self.pad_mfma();
            }
        } else if (data.is_vmem() || data.is_ds())
            && self.st.has_agprs()
            && !(self.is_in_place && reads_m0_early(&self.st, data))
        {
            self.memory_inputs();
        }
    }

    fn vgpr_inputs(&mut self) {
        let (func, data) = (self.func, self.data);
        if data.opcode() == READ {
            return;
        }
        let writes = |it: &InstData, reg| (it.is_valu() || it.is_inline_asm()) && it.modifies_reg(reg);
        self.after(4, "the matrix unit is used after a write of EXEC by the vector ALU", &|it| writes(it, reg::EXEC));
        for reg in regs(data.explicit_inputs()).filter(|&reg| func.is_vgpr(reg)) {
            self.after(2, "the matrix unit reads a VGPR that the vector ALU wrote", &|it| writes(it, reg));
        }
    }

    fn agpr_operands(&mut self) {
        let (func, data) = (self.func, self.data);
        for (index, operand) in data.indexed().take(data.num_explicit()) {
            let reg = operand.reg();
            if !func.is_agpr(reg) || (operand.is_def() && data.opcode() != WRITE) {
                continue;
            }
            let is_accumulator = data.index_of(Name::Src2) == Some(index);
            let (found, passes) = self.mfma_touching(REACH, &|mfma| {
                let result = mfma.op(0).reg();
                (result != reg).then(|| facts().overlap(result, reg))
            });
            let (states, rule) = match data.opcode() {
                _ if is_accumulator => (2, "an MFMA accumulates onto AGPRs that partly overlap the result of another"),
                READ => (by_size(passes, [4, 10, 18]), "the result of an MFMA is read"),
                WRITE => (by_size(passes, [1, 7, 15]), "the result of an MFMA is overwritten"),
                _ => (4, "an MFMA multiplies the result of another"),
            };
            self.require(states, rule, found);
            let found = self.find(REACH, &mut |_, it| it.opcode() == WRITE && facts().overlap(it.op(0).reg(), reg));
            self.require(if is_accumulator { 1 } else { 3 }, "an AGPR is used after v_accvgpr_write wrote it", found);
        }
        if data.opcode() == WRITE {
            let result = data.op(0).reg();
            let (found, passes) =
                self.mfma_touching(13, &|mfma| Some(facts().overlap(mfma.named_reg(Name::Src2), result)));
            let rule = "the accumulator input of an MFMA is overwritten while it is being read";
            self.require(by_size(passes, [0, 5, 13]), rule, found);
        }
    }

    /// The nearest MFMA that passes `test`. llc sizes the hazard by the longest of all that it met on the way, but for
    /// those of which `test` says nothing.
    fn mfma_touching(&self, reach: u32, test: &dyn Fn(&InstData) -> Option<bool>) -> (Option<Found>, u32) {
        let mut passes = 0;
        let found = self.find(reach, &mut |inst, earlier| {
            let Some(is_cause) = earlier.is_mfma().then(|| test(earlier)).flatten() else { return false };
            passes = passes.max(latency(self.func, inst));
            is_cause
        });
        (found, passes)
    }

    fn memory_inputs(&mut self) {
        let (func, data) = (self.func, self.data);
        for reg in regs(data.explicit_inputs()).filter(|&reg| func.is_vgpr(reg)) {
            self.after(2, "memory reads a VGPR that v_accvgpr_read wrote", &|it| {
                it.opcode() == READ && it.modifies_reg(reg)
            });
            if self.find(2, &mut |_, it| it.is_valu() && !it.is_mai() && it.modifies_reg(reg)).is_some() {
                let rule = "a move of an AGPR stands between the write of a VGPR and its use by memory";
                self.after(1, rule, &|it| matches!(it.opcode(), READ | WRITE));
            }
        }
    }
}

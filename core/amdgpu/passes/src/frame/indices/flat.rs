//! A frame index where scratch instructions address the stack, so that the frame register holds a plain byte address.
//!
//! ```text
//! $vgpr0 = V_OR_B32_e32 %stack.1, $vgpr1   =>   $sgpr4 = S_ADD_I32 $sgpr32, 16
//!                                               $vgpr0 = V_OR_B32_e32 killed $sgpr4, $vgpr1
//! ```

use amdgpu_facts::op::*;

use super::mention::{How, Mention};
use crate::frame::access::fits_offset;
use crate::frame::site::Site;
use crate::prelude::*;

impl Mention<'_> {
    pub(super) fn with_flat_scratch(&mut self) -> Result<How> {
        if self.func[self.inst].is_flat_scratch() && self.fold_into_access() {
            return Ok("its offset is folded into the instruction's");
        }
        let (base, offset) = (self.base, self.offset);
        if base.is_none() && self.takes_offset_as_constant(offset) {
            self.set(offset);
            return Ok("it becomes a constant");
        }
        self.set(reg::M0);
        let takes_sgpr = self.func.is_legal(self.at);
        if takes_sgpr && offset == 0 && base.is_some() {
            self.set(base);
            return Ok("the frame register stands for it");
        }
        let holder = if takes_sgpr { self.free_sgpr() } else { Some(self.take(class::VGPR_32)?) };
        self.set(holder.unwrap_or_default().killed());
        if let Some(holder) = holder.filter(|_| base.is_none() || offset == 0) {
            let address = base.some().map_or(Operand::Imm(offset), Operand::from);
            self.put(if takes_sgpr { S_MOV_B32 } else { V_MOV_B32_e32 }, holder, [address]);
            return Ok("its address is moved into a free register");
        }

        let keeps_scc = self.must_keep_scc();
        let sum = match if takes_sgpr { holder } else { Some(self.take(class::SReg_32_XM0)?) } {
            Some(sum) => sum,
            None if base.is_none() => return self.address_by_vgpr(),
            None => {
                self.set(base);
                base
            }
        };
        add_offset(self.func, self.site, sum, base, offset, keeps_scc);
        if let Some(vgpr) = holder.filter(|_| !takes_sgpr) {
            self.put(V_MOV_B32_e32, vgpr, ops![sum.killed()]);
        }
        if sum != base {
            return Ok(match keeps_scc {
                true => "the sum is made in a free SGPR, with the live SCC carried through its lowest bit",
                false => "the sum is made in a free SGPR",
            });
        }
        let after = Site { pos: self.func.after(self.inst), ..self.site };
        let keeps_scc = keeps_scc && !self.func[self.inst].has_dead_def(reg::SCC);
        add_offset(self.func, after, base, base, offset.wrapping_neg(), keeps_scc);
        Ok("no SGPR is free, so the frame register is borrowed for the sum and restored afterwards")
    }

    /// Moves what it can of the address into a scratch access itself. Returns whether that was all of it.
    fn fold_into_access(&mut self) -> bool {
        let (inst, st) = (self.inst, self.func.st());
        let Some(own_offset) = self.func.named(inst, Name::Offset) else { return false };
        let sum = self.offset.wrapping_add(self.func[own_offset].imm());
        if fits_offset(&st, true, sum) {
            self.func.set_imm(own_offset, sum);
            self.offset = 0;
            if self.base.is_some() {
                self.set(self.base);
                return true;
            }
        }
        let opcode = self.func[inst].opcode();
        let without_sgpr = match opcode.has_operand(Name::Vaddr) {
            true => forms::scratch_sv_from_svs(opcode),
            false => forms::scratch_st_from_ss(opcode).filter(|_| st.has_scratch_st_mode()),
        };
        let is_sgpr_address = self.func.named(inst, Name::Saddr) == Some(self.at);
        let Some(new) = without_sgpr.filter(|_| self.offset == 0 && is_sgpr_address) else { return false };
        let old_value = self.func.named(inst, Name::VdstIn).filter(|&at| self.func[at].is_tied());
        old_value.into_iter().for_each(|at| self.func.untie(at));
        self.func.remove_operand(self.at);
        old_value.into_iter().for_each(|at| self.func.tie(inst, 0, at.index - 1));
        self.func.set_opcode(inst, new);
        true
    }

    /// With no SGPR and no frame register to borrow, an access can still take its address from a VGPR.
    fn address_by_vgpr(&mut self) -> Result<How> {
        let data = &self.func[self.inst];
        let (value, policy) = (data.op(0), data.named_imm(Name::Cpol));
        let opcode = forms::scratch_sv_from_ss(data.opcode()).filter(|_| self.func.st().has_scratch_svs_mode());
        let opcode =
            opcode.ok_or_else(|| Error::crash("no SGPR is free for the address of this stack object").on(self.inst))?;
        let vgpr = self.take(class::VGPR_32)?;
        self.put(V_MOV_B32_e32, vgpr, ops![self.offset]);
        self.site.add(self.func, build(opcode).ops(ops![value, vgpr, 0, policy]));
        self.func.erase(self.inst);
        Ok("no SGPR is free, so a VGPR holds its address")
    }
}

/// `sum = base + offset`. Both are even, so SCC can be kept by adding it in, testing the lowest bit and clearing that.
fn add_offset(func: &mut Function, site: Site, sum: Reg, base: Reg, offset: i64, keeps_scc: bool) {
    site.put(func, if keeps_scc { S_ADDC_U32 } else { S_ADD_I32 }, sum, ops![base, offset]);
    if keeps_scc {
        site.add(func, build(S_BITCMP1_B32).reg(sum).imm(0));
        site.put(func, S_BITSET0_B32, sum, ops![0, sum]);
    }
}

//! A frame index where buffer instructions address the stack. The frame register then counts the bytes of the whole
//! wave, and an address that a lane can use is that divided by the wave size.
//!
//! ```text
//! $vgpr0 = V_MOV_B32_e32 %stack.1   =>   $vgpr0 = V_LSHRREV_B32_e64 5, $sgpr32
//!                                        $vgpr0 = V_ADD_U32_e32 16, killed $vgpr0
//! ```

use amdgpu_facts::op::*;

use super::super::access::fits_offset;
use super::super::other_bank;
use super::{How, Mention};
use crate::prelude::*;

/// The form of a plain buffer load or store that has no address register.
fn without_address(opcode: Opcode) -> Option<Opcode> {
    let stem = facts().opcode_name(opcode).strip_suffix("_OFFEN")?;
    let width = stem.strip_prefix("BUFFER_LOAD_").or_else(|| stem.strip_prefix("BUFFER_STORE_"))?;
    let width = width.trim_end_matches("_HI").trim_end_matches("_D16");
    let is_plain =
        matches!(width.trim_start_matches(['U', 'S']), "BYTE" | "HORT" | "DWORD" | "DWORDX2" | "DWORDX3" | "DWORDX4");
    facts().opcode_named(&format!("{stem}_OFFSET")).filter(|_| is_plain)
}

impl Mention<'_> {
    pub(super) fn with_buffers(&mut self) -> Result<How> {
        if self.func[self.inst].is_mubuf() {
            if self.fold_into_buffer_access() {
                return Ok("its offset is folded into the instruction's");
            }
        } else if !self.func.info().is_bottom_of_stack() {
            if self.func[self.inst].is_lifetime_marker() {
                let error =
                    Error::crash("llc crashes on a lifetime marker that reaches prologepilog in a callable function");
                let help = "remove the marker, or run stack-coloring, which -O0 leaves out";
                return Err(error.on(self.inst).with_help(help).because(Fault::LifetimeMarker));
            }
            return self.lane_address();
        }
        if self.takes_offset_as_constant(self.offset) {
            self.set(self.offset);
            return Ok("it becomes a constant");
        }
        self.set(self.offset);
        let vgpr = self.take(class::VGPR_32)?;
        self.put(V_MOV_B32_e32, vgpr, ops![self.offset]);
        self.set(vgpr.killed());
        Ok("the instruction cannot hold that offset, so a free VGPR does")
    }

    fn fold_into_buffer_access(&mut self) -> bool {
        let (func, inst) = (&mut *self.func, self.inst);
        if let Some((at, base)) = func.named(inst, Name::Soffset).zip(self.base.some()) {
            func.set_operand(at, base);
        }
        let sum = self.offset.wrapping_add(func[inst].named_imm(Name::Offset));
        let opcode = without_address(func[inst].opcode()).filter(|_| fits_offset(&func.st(), false, sum));
        let Some(opcode) = opcode else { return false };
        let value = func[inst].op(0);
        if other_bank::move_dword(func, self.site, self.slot, 0, value.without(RegFlags::KILL)).is_none() {
            let named = |name: Name| func[inst].named(name);
            let new = build(opcode).op(value).ops(named(Name::Srsrc)).ops(named(Name::Soffset)).ops(ops![sum, 0, 0]);
            let new = new.ops(named(Name::VdataIn)).mems(&func[inst].mems);
            self.site.add(func, new);
        }
        func.erase(inst);
        true
    }

    /// Computes the object's address within a lane, for an instruction that wants it as a value.
    fn lane_address(&mut self) -> Result<How> {
        let (inst, opcode) = (self.inst, self.func[self.inst].opcode());
        let is_scalar = self.func.operand_class(opcode, self.at.index).is_some_and(RegClass::is_sgpr);
        let in_sgprs = is_scalar && !self.must_keep_scc();
        let moved_to = matches!(opcode, V_MOV_B32_e32 | V_MOV_B32_e64 | S_MOV_B32).then(|| self.func[inst].op(0).reg());
        let mut result =
            moved_to.map_or_else(|| self.take(if in_sgprs { class::SReg_32 } else { class::VGPR_32 }), Ok)?;
        let (base, offset, shift) = (self.base, self.offset, self.func.st().wave_size_log2());
        let mut how = "the frame register is divided by the wave size, and the offset added";
        if !is_scalar {
            self.lane_address_in(result);
        } else if offset == 0 && in_sgprs {
            self.site.add_ignoring_scc(self.func, build(S_LSHR_B32).def(result).ops(ops![base, shift]));
        } else if offset == 0 {
            result = self.lane_address_sparing_scc(moved_to)?.1;
        } else {
            let sgpr = moved_to.or_else(|| self.free_sgpr());
            result = sgpr.unwrap_or(base);
            if in_sgprs {
                self.put(S_LSHR_B32, result, ops![base, shift]);
                self.put(S_ADD_I32, result, ops![result.killed(), offset]);
            } else {
                // llc 22 goes on with the VGPR here, and not with the SGPR that it has just read it into.
                result = self.lane_address_sparing_scc(moved_to)?.0;
            }
            if sgpr.is_none() {
                self.put(S_ADD_I32, base, ops![base.killed(), offset.wrapping_neg()]);
                self.put(S_LSHL_B32, base, ops![base, shift]);
                how = "no SGPR is free, so the frame register is borrowed; llc 22 restores it before the use";
            }
        }
        match moved_to {
            Some(_) => self.func.erase(inst),
            None => self.set(result.killed()),
        }
        Ok(how)
    }

    /// Returns the last instruction.
    fn lane_address_in(&mut self, vgpr: Reg) -> Inst {
        let shift = self.put(V_LSHRREV_B32_e64, vgpr, ops![self.func.st().wave_size_log2(), self.base]);
        if self.offset == 0 { shift } else { self.put(V_ADD_U32_e32, vgpr, ops![self.offset, vgpr.killed()]) }
    }

    /// Scalar arithmetic would change SCC, so the address is made in a VGPR and read back. Returns both registers.
    fn lane_address_sparing_scc(&mut self, sgpr: Option<Reg>) -> Result<(Reg, Reg)> {
        let vgpr = self.take(class::VGPR_32)?;
        let last = self.lane_address_in(vgpr);
        let sgpr = sgpr.map_or_else(|| self.spare.take(self.func, class::SReg_32_XM0, last), Ok)?;
        self.put(V_READFIRSTLANE_B32, sgpr, ops![vgpr]);
        Ok((vgpr, sgpr))
    }
}

//! A frame index where buffer instructions address the stack. The frame register then counts the bytes of the whole
//! wave, and an address that a lane can use is that divided by the wave size.
//!
//! ```text
//! $vgpr0 = V_MOV_B32_e32 %stack.1   =>   $vgpr0 = V_LSHRREV_B32_e64 5, $sgpr32
//!                                        $vgpr0 = V_ADD_U32_e32 16, killed $vgpr0
//! ```

use amdgpu_facts::op::*;

use super::mention::{How, Mention};
use crate::frame::access::fits_offset;
use crate::frame::site::dwords;
use crate::frame::stand_ins;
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
        if stand_ins::move_dword(func, self.site, self.slot, 0, value.without(RegFlags::KILL)).is_none() {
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
        let mut how = "the frame register is divided by the wave size, and the offset added";
        match self.vector_adder() {
            _ if self.offset == 0 && in_sgprs => {
                let shift = ops![self.base, self.func.st().wave_size_log2()];
                self.site.add_ignoring_scc(self.func, build(S_LSHR_B32).def(result).ops(shift));
            }
            _ if self.offset == 0 && is_scalar => {
                let vgpr = self.take(class::VGPR_32)?;
                let shift = self.divide(vgpr, self.base);
                result = self.read_back(vgpr, shift, moved_to)?;
            }
            _ if self.offset == 0 => _ = self.divide(result, self.base),
            Some(adder) if !is_scalar => {
                // The carry's register can hold the offset until the addition.
                let holder = adder
                    .carry()
                    .filter(|_| !self.func.st().is_inline_32(self.offset))
                    .map(|carry| dwords(self.func, carry)[0]);
                self.add_on_vector_unit(result, adder, holder);
            }
            _ => {
                let sgpr = moved_to.filter(|_| is_scalar).or_else(|| self.free_sgpr());
                result = self.sum_by_way_of(sgpr.unwrap_or(self.base), result, moved_to, is_scalar)?;
                if sgpr.is_none() {
                    let base = self.base;
                    self.put(S_ADD_I32, base, ops![base.killed(), self.offset.wrapping_neg()]);
                    self.put(S_LSHL_B32, base, ops![base, self.func.st().wave_size_log2()]);
                    how = "no SGPR is free, so the frame register is borrowed; llc 22 restores it before the use";
                }
            }
        }
        match moved_to {
            Some(_) => self.func.erase(inst),
            None => self.set(result.killed()),
        }
        Ok(how)
    }

    /// Makes the address in `sgpr`, or if SCC is live, in a VGPR from which it is read back. Returns the register that
    /// the instruction gets.
    fn sum_by_way_of(&mut self, sgpr: Reg, mut result: Reg, moved_to: Option<Reg>, is_scalar: bool) -> Result<Reg> {
        let mut sum = sgpr;
        if self.must_keep_scc() {
            sum = self.take(class::VGPR_32)?;
            let add = match self.vector_adder() {
                Some(adder) => self.add_on_vector_unit(sum, adder, adder.carry().map(|_| result)),
                None => self.multiply_add(sum),
            };
            result = self.read_back(sum, add, moved_to)?;
        } else {
            self.put(S_LSHR_B32, sum, ops![self.base, self.func.st().wave_size_log2()]);
            self.put(S_ADD_I32, sum, ops![sum.killed(), self.offset]);
        }
        if is_scalar {
            // llc 22 goes on with the VGPR here, and not with the SGPR that it has just read it into.
            return Ok(sum);
        }
        self.put(COPY, result, ops![sum.killed()]);
        Ok(result)
    }

    /// `None` if an addition must write a carry, and no register is free for that.
    fn vector_adder(&self) -> Option<Adder> {
        let func = &*self.func;
        if func.st().has(Feature::AddNoCarryInsts) {
            return Some(Adder::Plain);
        }
        if !self.spare.scavenger.is_used(func, reg::VCC) {
            return Some(Adder::WithCarry(reg::VCC));
        }
        self.spare.free(func, class::SReg_64, self.inst).map(Adder::WithCarry)
    }

    fn divide(&mut self, vgpr: Reg, value: Reg) -> Inst {
        self.put(V_LSHRREV_B32_e64, vgpr, ops![self.func.st().wave_size_log2(), value])
    }

    /// Returns the addition. It takes the offset from `holder`, if there is one.
    fn add_on_vector_unit(&mut self, vgpr: Reg, adder: Adder, holder: Option<Reg>) -> Inst {
        self.divide(vgpr, self.base);
        let mut offset = Operand::Imm(self.offset);
        if let Some(holder) = holder {
            self.put(S_MOV_B32, holder, [offset]);
            offset = holder.killed();
        }
        match adder.carry() {
            None => self.put(V_ADD_U32_e32, vgpr, [offset, vgpr.killed()]),
            Some(carry) => {
                let carry = carry.with(RegFlags::DEF | RegFlags::DEAD);
                self.put(V_ADD_CO_U32_e64, vgpr, ops![carry, offset, vgpr.killed(), 0])
            }
        }
    }

    /// Adds with no carry at all, by scaling the offset up first. Returns the addition.
    fn multiply_add(&mut self, vgpr: Reg) -> Inst {
        let mut offset = Operand::Imm(self.offset);
        if !self.func.st().is_inline_32(self.offset) {
            self.put(V_MOV_B32_e32, vgpr, [offset]);
            offset = vgpr.killed();
        }
        let add = self.put(V_MAD_U32_U24_e64, vgpr, ops![offset, self.func.st().wave_size(), self.base, 0]);
        self.divide(vgpr, vgpr);
        add
    }

    /// Reads `vgpr` into `sgpr`, or else into one that is free from `first` on.
    fn read_back(&mut self, vgpr: Reg, first: Inst, sgpr: Option<Reg>) -> Result<Reg> {
        let sgpr = sgpr.map_or_else(|| self.spare.take(self.func, class::SReg_32_XM0, first), Ok)?;
        self.put(V_READFIRSTLANE_B32, sgpr, ops![vgpr]);
        Ok(sgpr)
    }
}

/// How the vector unit adds two numbers.
#[derive(Clone, Copy)]
enum Adder {
    Plain,
    WithCarry(Reg),
}

impl Adder {
    fn carry(self) -> Option<Reg> {
        match self {
            Adder::Plain => None,
            Adder::WithCarry(carry) => Some(carry),
        }
    }
}

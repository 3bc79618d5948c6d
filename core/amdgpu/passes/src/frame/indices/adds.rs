//! A frame index in an addition, whose constant can take the object's offset.
//!
//! ```text
//! $sgpr4 = S_ADD_I32 %stack.1, 8   =>   $sgpr4 = S_ADD_I32 $sgpr32, 24
//! ```

use amdgpu_facts::op::*;

use super::mention::{How, Mention};
use crate::frame::locals::other_addend;
use crate::prelude::*;
use amdgpu::inst::constants::is_inline_int;

const RENAMABLE_DEF: RegFlags = RegFlags::DEF.union(RegFlags::RENAMABLE);
const SPLIT: How = "the base and the offset are added in separate steps";
const FOLDED: How = "its offset is folded into the addition";

impl Mention<'_> {
    /// Whether the base counts the bytes of the whole wave, and must be shifted to give one lane's address.
    fn base_is_scaled(&self) -> bool {
        self.base.is_some() && !self.func.st().has_flat_scratch()
    }

    /// `None` if the sum would need a literal that the instruction cannot have.
    pub(super) fn vector_add(&mut self) -> Result<Option<How>> {
        let (inst, st, other, data) =
            (self.inst, self.func.st(), other_addend(self.func, self.at), &self.func[self.inst]);
        let (opcode, result, num_defs) = (data.opcode(), data.op(0).reg(), data.num_explicit_defs());
        let carry = match opcode {
            V_ADD_CO_U32_e32 => Some(data.op(3)),
            V_ADD_CO_U32_e64 => Some(data.op(1)),
            _ => None,
        };
        let is_plain = carry.is_none_or(Operand::is_dead) && data.named_imm(Name::Clamp) == 0;
        let (is_vop3, second) = (data.is_vop3(), inst.op(num_defs + 1));
        let mut offset = self.offset;
        if let Some(constant) = self.func[other].as_imm() {
            let sum = constant.wrapping_add(offset);
            if is_vop3 && !st.has(Feature::Vop3Literal) && !is_inline_int(sum) {
                return Ok(None);
            }
            self.func.set_imm(other, sum);
            offset = 0;
        }

        let (mut base, mut temporary) = (Operand::from(self.base), None);
        if self.base_is_scaled() {
            let vgpr = *temporary.insert(self.take(class::VGPR_32)?);
            self.site.add(
                self.func,
                build(V_LSHRREV_B32_e64).ops(ops![vgpr.with(RENAMABLE_DEF), st.wave_size_log2(), base]),
            );
            base = vgpr.killed();
        }
        let addend = self.func[other];
        let needs_two_steps = self.base.is_some() && addend != Operand::Imm(0);
        if needs_two_steps {
            if st.has_flat_scratch() && !self.func.is_legal_at(second, addend) {
                let vgpr = *temporary.insert(self.take(class::VGPR_32)?);
                self.put(V_MOV_B32_e32, vgpr, [base]);
                base = vgpr.killed();
            }
            let add = build(opcode).reg_with(result, RENAMABLE_DEF).ops(carry.filter(|_| is_vop3));
            let add = add.ops(if temporary.is_some() { [addend, base] } else { [base, addend] });
            let add = self.site.add(self.func, add.when(is_vop3, |add| add.imm(0)));
            if opcode == V_ADD_CO_U32_e32 {
                self.func.set_dead(add.op(3), true);
            }
            self.func.set_operand(other, result.killed());
        } else if offset == 0 && is_plain {
            self.become_move(other, result);
            return Ok(Some("adding it changes nothing"));
        }
        self.set(offset);

        let (mut own, mut other) = (self.at, other);
        if !self.func.is_legal(second) && self.func.swap_sources(inst) {
            (own, other) = (other, own);
        }
        if let Some(illegal) = [own, other].into_iter().find(|&at| !self.func.is_legal(at)) {
            let vgpr = temporary.map_or_else(|| self.take(class::VGPR_32), Ok)?;
            self.put(V_MOV_B32_e32, vgpr, [self.func[illegal]]);
            self.func.set_operand(illegal, vgpr.killed());
        }
        if self.func[own] == Operand::Imm(0) && is_plain {
            if self.func[other].as_reg().is_some_and(|rest| rest != result) {
                self.put(COPY, result, [self.func[other]]);
            }
            self.func.erase(inst);
        }
        Ok(Some(if needs_two_steps { SPLIT } else { FOLDED }))
    }

    /// Makes a vector addition a move of its `kept` operand.
    fn become_move(&mut self, kept: OpRef, result: Reg) {
        if self.func[kept].as_reg() == Some(result) {
            return self.func.erase(self.inst);
        }
        self.func.set_opcode(self.inst, V_MOV_B32_e32);
        let last = self.func[self.inst].num_operands() - 1;
        (1..last)
            .rev()
            .filter(|&index| index != kept.index)
            .for_each(|index| self.func.remove_operand(self.inst.op(index)));
    }

    pub(super) fn scalar_add(&mut self) -> How {
        let (inst, other, data) = (self.inst, other_addend(self.func, self.at), &self.func[self.inst]);
        let (opcode, result, addend, is_scc_dead) =
            (data.opcode(), data.op(0).reg(), self.func[other], data.op(3).is_dead());
        // The result can hold a partial sum, unless it is also the other addend.
        let mut temporary = (addend.is_reg() && addend.reg() != result).then_some(result);
        let mut base = self.base.some();
        if self.base_is_scaled() {
            temporary = temporary.or_else(|| self.free_sgpr());
            base = temporary;
            if let Some(sgpr) = temporary {
                let shift = ops![sgpr.with(RENAMABLE_DEF), self.base, self.func.st().wave_size_log2()];
                self.site.add_ignoring_scc(self.func, build(S_LSHR_B32).ops(shift));
            }
        }
        let mut how = FOLDED;
        if let Some(constant) = addend.as_imm() {
            self.func.set_imm(other, constant.wrapping_add(self.offset));
            self.set(base.map_or(Operand::Imm(0), Operand::from));
        } else {
            let partial = base.and_then(|_| temporary.map(|_| result).or_else(|| self.free_sgpr()));
            if let Some((base, partial)) = base.zip(partial) {
                let add = build(opcode).reg_with(partial, RENAMABLE_DEF).killed(base).op(addend);
                let add = self.site.add(self.func, add);
                self.func.set_dead(add.op(3), is_scc_dead);
                self.func.set_operand(other, partial.with(RegFlags::KILL | RegFlags::RENAMABLE));
                how = SPLIT;
            } else if self.base.is_some() {
                self.func.declined(&[inst], || {
                    "no SGPR is free, and llc 22 then leaves the frame's base out of this sum".into()
                });
            }
            self.set(self.offset);
        }
        if let Some(zero) = [other, self.at].into_iter().find(|&at| is_scc_dead && self.func[at] == Operand::Imm(0)) {
            self.func.remove_operand(inst.op(3));
            self.func.remove_operand(zero);
            // llc judges by what now stands in the other source's old place, which may be an implicit operand.
            let data = &self.func[inst];
            let judged = if zero.index == 1 && data.num_operands() > 2 { data.op(2) } else { data.op(1) };
            self.func.set_opcode(inst, if judged.is_reg() { COPY } else { S_MOV_B32 });
        }
        how
    }
}

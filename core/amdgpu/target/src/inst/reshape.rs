//! Turning an instruction into another form of itself.

use super::commute;
use crate::prelude::*;

/// How many operands an instruction of this opcode has if none was added.
fn usual_operands(opcode: Opcode) -> usize {
    let desc = facts().desc(opcode);
    desc.num_operands() + desc.implicit_uses().len() + desc.implicit_defs().len()
}

#[easy_ext::ext(Reshape)]
pub impl Function {
    /// Changes the opcode, and drops the operands past those that the new one has.
    fn become_simpler(&mut self, inst: Inst, opcode: Opcode) {
        self.set_opcode(inst, opcode);
        self.truncate_operands(inst, usual_operands(opcode).min(self[inst].num_operands()));
    }

    /// The implicit operands that were added to those of the opcode.
    fn extra_operands(&self, inst: Inst) -> Vec<Operand> {
        self[inst].operands().get(usual_operands(self[inst].opcode())..).unwrap_or(&[]).to_vec()
    }

    fn remove_named(&mut self, inst: Inst, names: &[Name]) {
        let mut present: Vec<usize> = names.iter().filter_map(|&name| self[inst].index_of(name)).collect();
        present.arrange();
        present.into_iter().rev().for_each(|index| self.remove_operand(inst.op(index)));
    }

    /// Removes the operands that only the long encoding has. The caller then sets the opcode.
    fn remove_modifiers(&mut self, inst: Inst) {
        use Name::*;
        self.remove_named(inst, &[Src0Modifiers, Src1Modifiers, Src2Modifiers, Clamp, Omod, OpSel]);
    }

    /// Swaps the two sources, if that can be done.
    fn swap_sources(&mut self, inst: Inst) -> bool {
        commute::pair(&self[inst], [None; 2]).is_some_and(|pair| commute::commute(self, inst, pair))
    }

    /// Why a VOP3's sources and modifiers do not fit the 32-bit encoding, if they do not.
    fn objection_to_short_form(&self, inst: Inst) -> Option<&'static str> {
        use Name::*;
        use op::*;
        let data = &self[inst];
        let in_vgpr = |name: Name| data.named(name).is_none_or(|source| source.is_reg() && self.is_vgpr(source.reg()));
        let is_set = |names: &[Name]| names.iter().any(|&name| data.named_imm(name) != 0);
        let accumulates =
            matches!(data.opcode(), V_MAC_F16_e64 | V_MAC_F32_e64 | V_MAC_LEGACY_F32_e64 | V_FMAC_LEGACY_F32_e64)
                || matches!(
                    data.opcode(),
                    V_FMAC_F16_e64 | V_FMAC_F16_t16_e64 | V_FMAC_F16_fake16_e64 | V_FMAC_F32_e64 | V_FMAC_F64_e64
                );
        if !in_vgpr(Src1) {
            Some("its second source is not a VGPR")
        } else if matches!(data.opcode(), V_ADDC_U32_e64 | V_SUBB_U32_e64 | V_SUBBREV_U32_e64) {
            None
        } else if data.has_operand(Src2) && data.opcode() != V_CNDMASK_B32_e64 && !(accumulates && in_vgpr(Src2)) {
            Some("it has a third source")
        } else if is_set(&[Src0Modifiers, Src1Modifiers]) || accumulates && is_set(&[Src2Modifiers]) {
            Some("a source has a modifier")
        } else if is_set(&[Omod, Clamp, ByteSel, BoundCtrl, Fi]) {
            Some("it has an output modifier")
        } else {
            self.e32_form(data.opcode()).is_none().then_some("it has no 32-bit encoding on this CPU")
        }
    }

    /// Writes the 32-bit form `short` of a VOP3 ahead of it. A carry or condition becomes the implicit VCC.
    fn emit_short_form(&mut self, inst: Inst, short: Opcode) -> Inst {
        let data = &self[inst];
        let condition = data.index_of(Name::Src2).filter(|_| !short.has_operand(Name::Src2));
        let is_kept = |&index: &usize| {
            Some(index) != condition
                && !matches!(data.operand_type(index), OperandType::InputMods | OperandType::Immediate)
        };
        let kept =
            (0..facts().desc(short).num_defs()).chain((data.num_explicit_defs()..data.num_explicit()).filter(is_kept));
        let (new, condition) = (
            build(short).ops(kept.map(|index| data.op(index))).flags(data.flags),
            condition.map(|index| data.op(index)),
        );
        let new = self.emit_for(inst, new);
        let reads_vcc = |operand: Operand| {
            operand.is_implicit() && operand.is_use() && matches!(operand.reg(), reg::VCC | reg::VCC_LO)
        };
        if let Some((condition, index)) = condition.zip(self[new].find(reads_vcc)) {
            self.set_undef(new.op(index), condition.is_undef());
            self.set_kill(new.op(index), condition.is_kill());
        }
        self.fit_vcc_to_wave(new);
        new
    }
}

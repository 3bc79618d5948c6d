//! Which values an operand may hold: register classes, constants and the constant bus.

use smallvec::SmallVec;

use super::{constants, modifier};
use crate::prelude::*;

#[easy_ext::ext(OpcodeRules)]
pub impl Function {
    /// The class that `opcode` asks of its operand `index` on this function's CPU.
    fn operand_class(&self, opcode: Opcode, index: usize) -> Option<RegClass> {
        facts().desc(opcode).operand(index)?.class(self.hw_mode)
    }

    /// Whether `operand` is an immediate that needs no literal as operand `index` of `opcode`.
    fn is_inline_for(&self, opcode: Opcode, index: usize, operand: Operand) -> bool {
        operand.as_imm().is_some_and(|value| constants::is_inline(&self.info().st, value, opcode.operand_type(index)))
    }

    fn takes_literal(&self, opcode: Opcode, index: usize) -> bool {
        let ty = opcode.operand_type(index);
        ty == OperandType::Immediate
            || (ty.takes_literal() && (!opcode.is_vop3() || self.info().st.has(Feature::Vop3Literal)))
    }

    /// Whether the encoding has room for this immediate, frame index or symbol, whatever the other operands are.
    fn takes_constant(&self, opcode: Opcode, index: usize, operand: Operand) -> bool {
        if !self.is_inline_for(opcode, index, operand) {
            return self.takes_literal(opcode, index);
        }
        if opcode.is_mai()
            && self.info().st.has(Feature::MfmaInlineLiteralBug)
            && amdgpu_facts::operand_index(opcode, Name::Src2) == Some(index)
        {
            return false;
        }
        opcode.operand_type(index).is_source() || opcode.operand_type(index).is_accumulator()
    }

    /// Whether the register could be given the class of operand `index` of `opcode`.
    fn fits_class(&self, opcode: Opcode, index: usize, operand: Operand) -> bool {
        let (Some(wanted), Some(reg)) = (self.operand_class(opcode, index), operand.as_reg()) else { return false };
        match self[reg].class {
            None => wanted.contains(reg),
            Some(class) if operand.sub().is_none() => facts().common_sub_class(wanted, class).is_some(),
            Some(class) => facts()
                .matching_super_class(self.target.largest_legal_super_class(self, class), wanted, operand.sub())
                .is_some(),
        }
    }

    /// The e32 form of `opcode`, if this function's CPU has it.
    fn e32_form(&self, opcode: Opcode) -> Option<Opcode> {
        let st = &self.info().st;
        let dropped = opcode == op::V_MUL_LEGACY_F32_e64 && st.has(Feature::Gfx90aInsts);
        forms::e32(opcode).filter(|&short| !dropped && st.has_encoding(short))
    }

    /// The opcode that moves a constant into a register of `class`, or `COPY` if there is none.
    fn move_opcode(&self, class: RegClass) -> Opcode {
        match (class.bits(), class.is_sgpr()) {
            _ if class.is_agpr() => op::COPY,
            (16, false) => op::V_MOV_B16_t16_e64,
            (32, true) => op::S_MOV_B32,
            (32, false) => op::V_MOV_B32_e32,
            (64, true) => op::S_MOV_B64,
            (64, false) => op::V_MOV_B64_PSEUDO,
            _ => op::COPY,
        }
    }
}

#[easy_ext::ext(OperandRules)]
pub impl Function {
    /// The operand of this name, to change it.
    fn named(&self, inst: Inst, name: Name) -> Option<OpRef> {
        self[inst].index_of(name).filter(|&index| index < self[inst].num_operands()).map(|index| inst.op(index))
    }

    /// The class that the descriptor asks for, or where it asks for none the class of the register that is there.
    fn class_at(&self, at: OpRef) -> Option<RegClass> {
        let data = &self[at.inst];
        self.operand_class(data.opcode(), at.index)
            .filter(|_| !data.is_variadic())
            .or_else(|| self.class_of(self[at].reg()))
    }

    fn is_inline_at(&self, at: OpRef) -> bool {
        self.is_inline_for(self[at.inst].opcode(), at.index, self[at])
    }

    /// Whether a register operand of a vector instruction is read through the scalar constant bus.
    fn reg_uses_constant_bus(&self, operand: Operand) -> bool {
        match operand.reg() {
            reg if reg.is_virt() => self.is_sgpr(reg),
            reg::SGPR_NULL | reg::SGPR_NULL64 => false,
            reg if operand.is_implicit() => matches!(reg, reg::VCC | reg::VCC_LO | reg::M0),
            reg => class::SReg_32.contains(reg) || class::SReg_64.contains(reg),
        }
    }

    /// The same for any `operand`, were it to stand at `at`.
    fn uses_constant_bus(&self, at: OpRef, operand: Operand) -> bool {
        if operand.is_reg() {
            self.reg_uses_constant_bus(operand)
        } else {
            !self.is_inline_for(self[at.inst].opcode(), at.index, operand)
        }
    }

    /// The scalar register that a vector instruction reads without naming it, or `$noreg`.
    fn implicit_sgpr_read(&self, inst: Inst) -> Reg {
        let reads = self[inst].implicit().iter().filter(|operand| operand.is_use()).map(|operand| operand.reg());
        { reads }
            .find(|&reg| matches!(reg, reg::VCC | reg::VCC_LO | reg::VCC_HI | reg::M0 | reg::FLAT_SCR))
            .unwrap_or(Reg::NONE)
    }

    /// Whether the register `operand` could stand at `at`, leaving the constant bus aside.
    fn is_reg_legal_at(&self, at: OpRef, operand: Operand) -> bool {
        let (data, st) = (&self[at.inst], &self.info().st);
        let is_agpr = self.is_agpr(operand.reg());
        if !self.fits_class(data.opcode(), at.index, operand)
            || (is_agpr && !st.has_agprs())
            || !self.packed_source_reads_low(at, operand)
        {
            return false;
        }
        if !st.has_unified_vgprs() {
            let is_access = data.may_load_or_store() || data.is_ds() || data.is_mimg();
            let feeds_agpr =
                data.opcode() == op::V_ACCVGPR_WRITE_B32_e64 && data.index_of(Name::Src0) == Some(at.index);
            if is_agpr && is_access || feeds_agpr && self.is_sgpr(operand.reg()) {
                return false;
            }
        }
        if operand.reg() == reg::SRC_FLAT_SCRATCH_BASE_HI && !self.can_read_scratch_base_high(at.inst) {
            return false;
        }
        // The result and the data of a memory access share one bit that selects their bank.
        let stored = if data.is_ds() { Name::Data0 } else { Name::Vdata };
        let partners: &[Name] = match Some(at.index) {
            index if index == data.index_of(Name::Vdst) => &[stored],
            index if index == data.index_of(stored) => &[Name::Vdst, Name::Data1],
            _ => &[],
        };
        partners.iter().filter_map(|&name| data.named(name)?.as_reg()).all(|partner| self.is_agpr(partner) == is_agpr)
    }

    fn can_read_scratch_base_high(&self, inst: Inst) -> bool {
        let data = &self[inst];
        let is_wide = matches!(data.opcode(), op::S_BITCMP0_B64 | op::S_BITCMP1_B64)
            || data.named(Name::Sdst).is_some_and(|result| self.bits_of(result.reg()) == 64);
        !(self.info().st.has_scratch_base_high_hazard() && data.is_salu() && is_wide)
    }

    fn packed_source_reads_low(&self, at: OpRef, operand: Operand) -> bool {
        let data = &self[at.inst];
        let sources =
            [(Name::Src0, Name::Src0Modifiers), (Name::Src1, Name::Src1Modifiers), (Name::Src2, Name::Src2Modifiers)];
        let selects = |&(source, modifiers): &(Name, Name)| {
            data.index_of(source) == Some(at.index)
                && data.named_imm(modifiers) & (modifier::OP_SEL_0 | modifier::OP_SEL_1) != 0
        };
        !(self.info().st.packed_reads_low_sgpr_only()
            && data.traits().contains(OpTraits::PACKED_FP32)
            && self.is_sgpr(operand.reg())
            && sources.iter().any(selects))
    }

    /// Why `operand` could not stand at `at` among the instruction's other operands, if it could not.
    fn objection_to(&self, at: OpRef, operand: Operand) -> Option<&'static str> {
        let data = &self[at.inst];
        let (opcode, ty) = (data.opcode(), data.operand_type(at.index));
        let is_inline = self.is_inline_for(opcode, at.index, operand);
        if data.is_valu() && self.uses_constant_bus(at, operand) {
            if let Some(objection) = bus_objection(self, at, operand) {
                return Some(objection);
            }
        } else if data.is_salu() && !is_inline && !operand.is_reg() {
            let is_other_literal = |(index, other): (usize, Operand)| {
                let is_literal =
                    !other.is_reg() && other.as_reg_mask().is_none() && !self.is_inline_for(opcode, index, other);
                index != at.index && (other.is_frame() || (is_literal && other != operand))
            };
            if data.indexed().any(is_other_literal) {
                return Some("the instruction has room for only one literal");
            }
        } else if is_inline && self.info().st.lacks_f16_scalar_trans_constants() && is_f16_scalar_trans(opcode) {
            return Some("this instruction takes no inline constant on this CPU");
        }
        let has_class = self.operand_class(opcode, at.index).is_some();
        if operand.is_reg() {
            let fits = if has_class { self.is_reg_legal_at(at, operand) } else { ty == OperandType::Unknown };
            return (!fits).then_some("the operand does not take a register of that class");
        }
        if operand.as_imm().is_some_and(|value| !fits_wide_operand(&self.info().st, data, value, ty)) {
            return Some("a 32-bit literal cannot give this 64-bit value");
        }
        (has_class && !self.takes_constant(opcode, at.index, operand)).then_some(match is_inline {
            true => "the operand must be a register",
            false => "the operand takes no literal",
        })
    }

    fn is_legal_at(&self, at: OpRef, operand: Operand) -> bool {
        self.objection_to(at, operand).is_none()
    }

    /// Whether the operand that is at `at` may be there.
    fn is_legal(&self, at: OpRef) -> bool {
        self.is_legal_at(at, self[at])
    }
}

fn is_f16_scalar_trans(opcode: Opcode) -> bool {
    matches!(
        opcode,
        op::V_S_EXP_F16_e64 | op::V_S_LOG_F16_e64 | op::V_S_RCP_F16_e64 | op::V_S_RSQ_F16_e64 | op::V_S_SQRT_F16_e64
    )
}

/// An integer operand extends its literal with zeros or with the sign, and which is not known here.
fn fits_wide_operand(st: &Subtarget, data: &InstData, value: i64, ty: OperandType) -> bool {
    // Only an encoding of one word has room for a literal of two.
    let takes_64_bits = st.has(Feature::Has64BitLiterals) && data.desc().size() == 4;
    match ty {
        _ if st.is_inline_64(value) => true,
        OperandType::SrcFp64 => takes_64_bits || constants::fits_literal(value, true),
        OperandType::SrcInt64 | OperandType::SrcV2Int32 | OperandType::SrcV2Fp32 => {
            if constants::fits_literal(value, false) { value as i32 >= 0 } else { takes_64_bits }
        }
        _ => true,
    }
}

/// Counts the SGPRs and literals of a vector instruction, with `operand`, which is one of them, at `at`.
fn bus_objection(func: &Function, at: OpRef, operand: Operand) -> Option<&'static str> {
    let (data, st) = (&func[at.inst], &func.info().st);
    let literal_limit = usize::from(!data.is_vop3() || st.has(Feature::Vop3Literal));
    let mut sgprs: SmallVec<[RegPart; 4]> = operand.is_reg().then(|| operand.part()).into_iter().collect();
    let mut literals: SmallVec<[Operand; 2]> = (!operand.is_reg()).then_some(operand).into_iter().collect();
    for (index, other) in data.indexed().filter(|&(index, _)| index != at.index) {
        if other.is_reg() {
            if other.is_use() && func.reg_uses_constant_bus(other) && !sgprs.contains(&other.part()) {
                sgprs.push(other.part());
            }
        } else if data.operand_type(index).is_source()
            && !func.is_inline_at(at.inst.op(index))
            && literals.first() != Some(&other)
        {
            literals.push(other);
        }
    }
    if literals.len() > literal_limit {
        return Some(if literal_limit == 0 {
            "a VOP3 takes no literal on this CPU"
        } else {
            "the instruction has room for only one literal"
        });
    }
    (sgprs.len() + literals.len() > st.constant_bus_limit(data.opcode()) as usize)
        .then_some("it would read more SGPRs and literals than the constant bus carries")
}

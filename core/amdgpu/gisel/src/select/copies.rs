//! What only moves a value: copies, phis, and booleans between SCC, a register's lowest bit and a lane mask.

use super::prelude::*;

pub(super) fn copy(s: &mut Site) -> Option<()> {
    let (root, [result, source]) = (s.root, s.regs());
    s.set_opcode(root, COPY);
    if !s.is_lane_mask(result) {
        for reg in [result, source] {
            // Registers of a class that suits them ill are left to the verifier.
            _ = s.settle(reg);
        }
        Some(())
    } else if source == reg::SCC || s.is_lane_mask(source) {
        s.settle(result)
    } else {
        mask_of_lowest_bits(s, result, source)
    }
}

/// Nothing is known of the other bits of a boolean in a register.
fn mask_of_lowest_bits(s: &mut Site, mask: Reg, source: Reg) -> Option<()> {
    let (root, wave) = (s.root, s.wave());
    s.narrow(mask, wave.bool_class)?;
    let class = s.own_class(source).or(s.class_of(source))?;
    if let Some(number) = s.number(source) {
        s.put(wave.mov, mask, ops![if number != 0 { -1 } else { 0 }]);
    } else if class.bits() == 16 {
        let bit = s.value(class, V_AND_B16_t16_e64, ops![0, 1, 0, source, 0]);
        s.put(V_CMP_NE_U16_t16_e64, mask, ops![0, 0, 0, bit, 0]);
    } else {
        let bit = s.new_reg(class);
        let masking = s.put(if class.is_sgpr() { S_AND_B32 } else { V_AND_B32_e32 }, bit, ops![1, source]);
        s.ignore_implicit_results(masking);
        s.put(V_CMP_NE_U32_e64, mask, ops![0, bit]);
    }
    s.assume(source, class);
    s.erase(root);
    Some(())
}

/// A boolean one has been lowered by now.
pub(super) fn phi(s: &mut Site) -> Option<()> {
    let (root, [result]) = (s.root, s.regs());
    need!(s.type_of(result) != Some(Llt::S1));
    let class = s[result].class.or_else(|| s.own_class(result))?;
    for input in s.inputs(root) {
        if s.own_bank(input).is_some() {
            s.settle(input)?;
        }
    }
    s.set_opcode(root, PHI);
    s.narrow(result, class)
}

pub(super) fn undefined(s: &mut Site) -> Option<()> {
    let (root, [result]) = (s.root, s.regs());
    need!(s.own_class(result).is_some() || s.own_bank(result).is_none());
    s.settle(result)?;
    s.set_opcode(root, IMPLICIT_DEF);
    Some(())
}

pub(super) fn call_or_return(s: &mut Site) -> Option<()> {
    let (root, opcode) = (s.root, if s.opcode() == G_SI_CALL { SI_CALL } else { SI_WHOLE_WAVE_FUNC_RETURN });
    s.set_opcode(root, opcode);
    Some(())
}

pub(super) fn any_lane_set(s: &mut Site) -> Option<()> {
    let [result, mask] = s.regs();
    let test = if s.st().has_scalar_compare_64() {
        let opcode = if s.st().is_wave64() { S_CMP_LG_U64 } else { S_CMP_LG_U32 };
        s.put_bare(opcode, ops![mask, 0])
    } else {
        let unused = s.new_reg(class::SReg_64);
        s.put(S_OR_B64, unused, ops![mask, mask])
    };
    s.fit_all(test);
    from_scc(s, result, class::SReg_32)
}

pub(super) fn from_scc(s: &mut Site, result: Reg, class: RegClass) -> Option<()> {
    s.copy(result, reg::SCC);
    s.narrow(result, class)
}

pub(super) fn all_lanes_if(s: &mut Site) -> Option<()> {
    let (wave, [mask, condition]) = (s.wave(), s.regs());
    if let Some(number) = s.number(condition) {
        return constant_mask(s, mask, number != 0);
    }
    s.copy(reg::SCC, condition);
    s.fitted(wave.cselect, mask, ops![wave.exec, 0]);
    Some(())
}

/// The lanes that are on, or none.
pub(super) fn constant_mask(s: &mut Site, mask: Reg, is_set: bool) -> Option<()> {
    let wave = s.wave();
    if is_set {
        s.copy(mask, wave.exec);
    } else {
        s.put(wave.mov, mask, ops![0]);
    }
    s.narrow(mask, wave.bool_class)
}

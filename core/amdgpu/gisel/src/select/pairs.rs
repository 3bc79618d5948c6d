//! Two lanes of 16 bits in one register, where no rule joins them. The lanes may be the low halves of dwords.

use super::prelude::*;

/// The class of the result, if this is such a pair.
fn class_of_pair(s: &Site) -> Option<RegClass> {
    let [result, low] = s.regs();
    need!(s.type_of(result) == Some(Llt::V2S16) && (s.opcode() == G_BUILD_VECTOR || s.type_of(low) == Some(Llt::S32)));
    match s.bank(result)? {
        AGPR => None,
        VGPR => Some(class::VGPR_32),
        _ => Some(class::SReg_32),
    }
}

/// The low 16 bits of an integer or a float, beyond copies and any change of width.
fn bits_of(s: &Site, mut lane: Reg) -> Option<u32> {
    let mut path = Vec::new();
    while let Some(step) =
        [COPY, G_TRUNC, G_ANYEXT, G_SEXT, G_ZEXT, G_INTTOPTR].iter().find_map(|&it| s.made_by(lane, it))
    {
        path.push(step);
        lane = s.reg(step, 1);
    }
    let resize = |number: mir::ir::Int, &step: &Inst| match (s[step].opcode(), s.bits(s.reg(step, 0))) {
        (G_TRUNC, bits) => number.trunc(bits),
        (G_ZEXT, bits) => number.zext(bits),
        (G_SEXT | G_ANYEXT, bits) => number.sext(bits),
        _ => number,
    };
    Some(path.iter().rev().fold(s.plain_bits(lane)?, resize).trunc(16).to_u64()? as u32)
}

pub(super) fn constant_pair(s: &mut Site) -> Option<()> {
    let (class, [result, low, high]) = (class_of_pair(s)?, s.regs());
    let bits = bits_of(s, high)? << 16 | bits_of(s, low)?;
    s.put(if class.is_sgpr() { S_MOV_B32 } else { V_MOV_B32_e32 }, result, ops![bits]);
    s.narrow(result, class)
}

pub(super) fn pair(s: &mut Site) -> Option<()> {
    let (root, class, [result, low, high]) = (s.root, class_of_pair(s)?, s.regs());
    if s.made_by(s.beyond_copies(high), G_IMPLICIT_DEF).is_some() {
        s.turn_into(COPY, s.operands::<2>());
        return s.narrow_all(&[result, low], class);
    }
    if !class.is_sgpr() {
        let masked = s.new_reg(class);
        s.fitted(V_AND_B32_e32, masked, ops![0xffff, low]);
        s.fitted(V_LSHL_OR_B32_e64, result, ops![high, 16, masked]);
        return Some(());
    }
    let top_of = |lane: Reg| match s.pair_of(lane, G_LSHR)? {
        [register, amount] if s.has_one_use(lane) && s.own_number(amount) == Some(16) => Some(register),
        _ => None,
    };
    let (opcode, low, high) = match (top_of(low), top_of(high)) {
        (Some(low), Some(high)) => (S_PACK_HH_B32_B16, low, high),
        (None, Some(high)) => (S_PACK_LH_B32_B16, low, high),
        (Some(low), None) if bits_of(s, high) == Some(0) => {
            let inst = s.put_ignoring_scc(S_LSHR_B32, result, ops![low, 16]);
            s.fit_all(inst);
            return Some(());
        }
        (Some(low), None) if s.st().generation() >= amdgpu::subtarget::Generation::Gfx11 => {
            (S_PACK_HL_B32_B16, low, high)
        }
        _ => (S_PACK_LL_B32_B16, low, high),
    };
    s.turn_into(opcode, ops![s.source(0), low, high]);
    s.fit_all(root);
    Some(())
}

//! Truncations and extensions. Their booleans are lowest bits, and never lane masks.

use super::copies::copy;
use super::prelude::*;
use super::shapes::dwords;
use super::sources::high_half_of;

pub(super) fn truncation(s: &mut Site) -> Option<()> {
    let (root, [result, source]) = (s.root, s.regs());
    let (ty, bank) = (s.type_of(result)?, s.bank(source)?);
    need!(ty == Llt::S1 || s.is_on(bank, result));
    let (wide, narrow) = (s.widest_class(source)?, s.class_in(bank, ty.bits())?);
    s.narrow(source, wide)?;
    s.narrow(result, narrow)?;
    if narrow == class::VGPR_16 && s.bits(source) == 32 {
        s.copy(result, source.part(sub::lo16));
        return Some(());
    }
    if ty == Llt::V2S16 && s.type_of(source) == Some(Llt::V2S32) {
        low_halves(s, result, source, narrow);
        return Some(());
    }
    need!(ty.is_scalar());
    if s.bits(source) > 32 {
        let part = dwords(0, ty.bits().max(32) / 32 * 32)?;
        s.narrow(source, facts().sub_class_with_sub_reg(wide, part)?)?;
        s.set_sub(root.op(1), part);
    }
    s.set_opcode(root, COPY);
    Some(())
}

fn low_halves(s: &mut Site, result: Reg, pair: Reg, class: RegClass) {
    // As SDWA encodes them.
    const LOW_WORD: i64 = 4;
    const HIGH_WORD: i64 = 5;
    const KEEP_THE_REST: i64 = 2;
    let [low, high] = [sub::sub0, sub::sub1].map(|index| s.part(class, pair, index));
    if !class.is_sgpr() && s.st().has(Feature::Sdwa) {
        let moved = build(V_MOV_B32_sdwa).def(result).ops(ops![0, high, 0, HIGH_WORD, KEEP_THE_REST, LOW_WORD]);
        let inst = s.add(moved.implicit_use(low));
        let kept = s[inst].num_operands() - 1;
        return s.tie(inst, 0, kept);
    }
    let [shifted, masked, mask] = s.new_regs(class);
    if class.is_sgpr() {
        s.put_ignoring_scc(S_LSHL_B32, shifted, ops![high, 16]);
        s.put(S_MOV_B32, mask, ops![0xffff]);
        s.put_ignoring_scc(S_AND_B32, masked, ops![low, mask]);
        s.put_ignoring_scc(S_OR_B32, result, ops![shifted, masked]);
    } else {
        s.put(V_LSHLREV_B32_e64, shifted, ops![16, high]);
        s.put(V_MOV_B32_e32, mask, ops![0xffff]);
        s.put(V_AND_B32_e64, masked, ops![low, mask]);
        s.put(V_OR_B32_e64, result, ops![shifted, masked]);
    }
}

struct Extension {
    result: Reg,
    source: Reg,
    /// How many bits of the source count.
    bits: u32,
    is_signed: bool,
}

impl Extension {
    /// A mask that does it and needs no literal.
    fn inline_mask(&self) -> Option<u32> {
        let mask = u32::MAX.checked_shr(32u32.checked_sub(self.bits)?)?;
        (!self.is_signed && (-16..=64).contains(&(mask as i32))).then_some(mask)
    }
}

pub(super) fn extension(s: &mut Site) -> Option<()> {
    let [result, source] = s.regs();
    need!(s.type_of(result)?.is_scalar());
    let bank = s[source].class.map(|class| amdgpu::regs::bank_of_class(class, None)).or(s.own_bank(source))?;
    let bits = if s.opcode() == G_SEXT_INREG { s.source(2).imm() as u32 } else { s.bits(source) };
    let extension = Extension { result, source, bits, is_signed: s.opcode() != G_ZEXT };
    match (s.opcode(), bank, s.bits(result)) {
        (G_ANYEXT, _, ..=32) => copy(s),
        (G_ANYEXT, ..) => {
            let (narrow, wide) = (s.class_in(bank, bits)?, s.widest_class(result)?);
            let rest = s.value(narrow, IMPLICIT_DEF, []);
            s.join(result, source, rest);
            s.narrow(result, wide).and_then(|()| s.narrow(source, narrow))
        }
        (_, VGPR, ..=32) => {
            match extension.inline_mask() {
                Some(mask) => s.fitted(V_AND_B32_e32, result, ops![mask, source]),
                None => s.fitted(
                    if extension.is_signed { V_BFE_I32_e64 } else { V_BFE_U32_e64 },
                    result,
                    ops![source, 0, bits],
                ),
            };
            Some(())
        }
        (_, SGPR, ..=32) => to_scalar_dword(s, &extension),
        (_, SGPR, ..=64) => to_scalar_pair(s, &extension),
        _ => None,
    }
}

/// A scalar field has its width in the high half of the operand.
fn to_scalar_dword(s: &mut Site, extension: &Extension) -> Option<()> {
    let Extension { result, source, bits, is_signed } = *extension;
    s.narrow(source, class::SReg_32)?;
    let fills_dword = s.bits(result) == 32;
    match extension.inline_mask() {
        Some(mask) => s.put_ignoring_scc(S_AND_B32, result, ops![source, mask]),
        None if is_signed && fills_dword && bits == 8 => s.put(S_SEXT_I32_I8, result, ops![source]),
        None if is_signed && fills_dword && bits == 16 => s.put(S_SEXT_I32_I16, result, ops![source]),
        None => s.put(if is_signed { S_BFE_I32 } else { S_BFE_U32 }, result, ops![source, bits << 16]),
    };
    s.narrow(result, class::SReg_32)
}

fn to_scalar_pair(s: &mut Site, extension: &Extension) -> Option<()> {
    let Extension { result, source, bits, is_signed } = *extension;
    let is_in_place = s.opcode() == G_SEXT_INREG;
    s.narrow(source, if is_in_place { class::SReg_64 } else { class::SReg_32 })?;
    let low = source.part(if is_in_place { sub::sub0 } else { SubReg::NONE });
    if bits == 32 {
        let high = s.new_reg(class::SReg_32);
        if is_signed {
            s.put_ignoring_scc(S_ASHR_I32, high, ops![low, 31]);
        } else {
            s.put(S_MOV_B32, high, ops![0]);
        }
        s.join(result, low, high);
    } else {
        let (pair, rest) = (s.new_reg(class::SReg_64), s.value(class::SReg_32, IMPLICIT_DEF, []));
        s.join(pair, low, rest);
        s.put(if is_signed { S_BFE_I64 } else { S_BFE_U64 }, result, ops![pair, bits << 16]);
    }
    s.narrow(result, class::SReg_64)
}

pub(super) fn scalar_high_half(s: &mut Site) -> Option<()> {
    let [result, half] = s.regs();
    need!(s.st().has(Feature::SaluFloat) && s.is_on(SGPR, result));
    need!(s.type_of(result) == Some(Llt::S32) && s.type_of(half) == Some(Llt::S16));
    let register = high_half_of(s, half)?;
    s.put(S_CVT_HI_F32_F16, result, ops![register]);
    s.narrow(result, class::SReg_32)
}

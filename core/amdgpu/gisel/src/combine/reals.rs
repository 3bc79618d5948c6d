//! Floats, where the hardware has an instruction for two steps, or makes one needless.

use gisel::combine::Stage;

use super::prelude::*;
use crate::canonical::is_canonical;

const FROM_BYTE: [Opcode; 4] =
    [G_AMDGPU_CVT_F32_UBYTE0, G_AMDGPU_CVT_F32_UBYTE1, G_AMDGPU_CVT_F32_UBYTE2, G_AMDGPU_CVT_F32_UBYTE3];

pub(super) fn is_inline(c: Root, number: Float) -> bool {
    let bits = number.to_bits();
    let ty = match bits.bits() {
        16 => OperandType::SrcFp16,
        32 => OperandType::SrcFp32,
        _ => OperandType::SrcFp64,
    };
    bits.to_i64().is_some_and(|value| amdgpu::inst::constants::is_inline(&st(c), value, ty))
}

/// x * (c ? 2^j : 2^k) => ldexp(x, c ? j : k)
pub(super) fn times_chosen_power(c: Root) -> Option<Done> {
    let (mut x, select, ty) = (c.reg(1), c.op_behind(c.reg(2), G_SELECT)?, c.own_type());
    need!(matches!(ty.element(), S16 | S32 | S64) && c.is_used_once(select.result()));
    let (yes, no) = (c.uniform_float(select.reg(2))?, c.uniform_float(select.reg(3))?);
    need!(yes.is_negative() == no.is_negative() && !(ty.element() == S32 && is_inline(c, yes) && is_inline(c, no)));
    let power = |number: Float| {
        need!(number.is_finite() && !number.is_zero());
        Some(number.exponent()).filter(|&power| number.abs().scaled(-power).is(1.0))
    };
    let (j, k, powers) = (power(yes)?, power(no)?, ty.with_bits(32));
    let chosen = c.select(select.reg(1), c.int(powers, j), c.int(powers, k));
    if yes.is_negative() {
        x = c.with(c.maker(x).map_or(InstFlags::empty(), |def| def.own_flags())).fneg(x);
    }
    c.becomes_with(c.own_flags(), G_FLDEXP, &[x, chosen])
}

pub(super) fn byte_to_float(c: Root) -> Option<Done> {
    let x = c.reg(1);
    need!(c.stage == Stage::AfterLegalizer && matches!(c.own_type(), S16 | S32) && c.bits(x) >= 8);
    need!(c.known(|known| known.bits(x)).max_active_bits() <= 8);
    let dword = if c.ty(x) == S32 { x } else { c.resize(G_ANYEXT, S32, x) };
    match c.own_type() {
        S32 => c.becomes_with(c.own_flags(), FROM_BYTE[0], &[dword]),
        _ => c.becomes_with(c.own_flags(), G_FPTRUNC, &[c.flagged().op(FROM_BYTE[0], &[dword])]),
    }
}

/// A shift by whole bytes only changes which byte is converted. llc never goes back to the lowest.
pub(super) fn shifted_byte_to_float(c: Root) -> Option<Done> {
    let shifted = c.arg_of(c.reg(1), G_ZEXT).unwrap_or(c.reg(1));
    let up = || c.by_number(shifted, G_SHL).map(|(x, amount)| (x, amount.wrapping_neg()));
    let (x, down) = c.by_number(shifted, G_LSHR).or_else(up)?;
    let first = (8 * FROM_BYTE.iter().position(|&it| it == c.opcode())? as u32).wrapping_add(down as u32);
    need!(matches!(first, 8 | 16 | 24));
    let dword = if c.ty(x) == S32 { x } else { c.anyext(S32, x) };
    c.becomes_with(c.own_flags(), FROM_BYTE[first as usize / 8], &[dword])
}

/// rcp (sqrt x) and sqrt (rcp x) => rsq x
pub(super) fn reciprocal_of_root(c: Root) -> Option<Done> {
    let is_reciprocal = |it: Root| c.read(|func| func.intrinsic(it.inst)) == Some(intrinsic::RCP) && it.has_shape(1, 1);
    let is_root = |it: Root| it.opcode() == G_FSQRT;
    need!(is_reciprocal(c) || is_root(c));
    let inner = c.maker(c.last_reg())?;
    need!(if is_root(c) { is_reciprocal(inner) } else { is_root(inner) });
    need!(c.has(InstFlags::CONTRACT) && inner.has(InstFlags::CONTRACT));
    // llc takes the first result of what makes `x`, even if `x` is another.
    c.out().flagged().call(intrinsic::RSQ, &[c.maker(inner.last_reg())?.result()]);
    Some(Replaced)
}

/// y / sqrt x => rsq x * y
pub(super) fn half_divided_by_root(c: Root) -> Option<Done> {
    need!(c.stage == Stage::AfterLegalizer && c.own_type() == S16 && c.has(InstFlags::CONTRACT));
    let root = c.op_behind(c.reg(2), G_FSQRT).filter(|it| it.has(InstFlags::CONTRACT) && c.is_used_once(c.reg(2)))?;
    c.becomes_with(c.own_flags(), G_FMUL, &[c.flagged().call(intrinsic::RSQ, &[root.reg(1)]), c.reg(1)])
}

pub(super) fn already_canonical(c: Root) -> Option<Done> {
    need!(c.stage == Stage::AfterLegalizer && c.read(|func| is_canonical(func, c.reg(1))));
    c.is(c.reg(1))
}

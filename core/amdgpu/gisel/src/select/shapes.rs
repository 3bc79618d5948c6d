//! Values that are runs of registers: putting them together, and taking them apart.

use amdgpu::regs::channels;

use super::prelude::*;

/// The widest part that `G_EXTRACT` and `G_INSERT` can name.
const WIDEST_PART: u32 = 128;

/// The part with so many bits from `offset` on, if both are whole dwords.
pub(super) fn dwords(offset: u32, bits: u32) -> Option<SubReg> {
    need!(offset.is_multiple_of(32) && bits.is_multiple_of(32) && bits > 0 && offset + bits <= 1024);
    Some(channels(offset / 32, bits / 32)).filter(|&part| part != SubReg::NONE)
}

/// Piece number `index` of those with so many bits.
pub(super) fn piece(index: usize, bits: u32) -> Option<SubReg> {
    match bits {
        16 => [sub::lo16, sub::hi16].get(index % 2).map(|&half| match index / 2 {
            0 => half,
            dword => facts().compose(channels(dword as u32, 1), half),
        }),
        _ => dwords(index as u32 * bits, bits),
    }
}

pub(super) fn read_part(s: &mut Site) -> Option<()> {
    let (root, [result, whole], offset) = (s.root, s.regs(), u32::try_from(s.source(2).imm()).ok()?);
    // Half a dword takes all of one.
    let bits = if s.bits(result) == 16 { 32 } else { s.bits(result) };
    need!(offset % 32 == 0 && bits <= WIDEST_PART);
    s.narrow(result, s.own_class(result)?)?;
    let part = dwords(offset, bits / 32 * 32)?;
    s.fit(root.op(1), facts().sub_class_with_sub_reg(s.widest_class(whole)?, part)?);
    s.copy(result, s.reg(root, 1).part(part));
    Some(())
}

pub(super) fn write_part(s: &mut Site) -> Option<()> {
    let [result, whole, new] = s.regs();
    need!(s.bits(new) <= WIDEST_PART);
    let part = dwords(u32::try_from(s.source(3).imm()).ok()?, s.bits(new))?;
    let classes =
        [s.widest_class(result)?, facts().sub_class_with_sub_reg(s.widest_class(whole)?, part)?, s.widest_class(new)?];
    [result, whole, new].into_iter().zip(classes).try_for_each(|(reg, class)| s.narrow(reg, class))?;
    s.put(INSERT_SUBREG, result, ops![whole, new, part]);
    Some(())
}

pub(super) fn registers(s: &mut Site) -> Option<()> {
    let ([result, first], inputs) = (s.regs(), s[s.root].explicit_inputs().to_vec());
    need!(s.bits(first) >= 32);
    let class = s.widest_class(result)?;
    let as_part = |(index, input): (usize, &Operand)| {
        Some((input.reg().with(RegFlags::UNDEF.when(input.is_undef())), piece(index, s.bits(first))?))
    };
    let parts: Vec<_> = inputs.iter().enumerate().map(as_part).collect::<Option<_>>()?;
    s.sequence(result, parts);
    inputs.iter().try_for_each(|input| s.settle(input.reg()))?;
    s.narrow(result, class)
}

pub(super) fn split(s: &mut Site) -> Option<()> {
    let (results, whole) = (s.results(s.root), *s.inputs(s.root).first()?);
    let mut class = s.widest_class(whole)?;
    s.narrow(whole, class)?;
    for (index, &result) in results.iter().enumerate() {
        let part = piece(index, s.bits(result))?;
        s.copy(result, whole.part(part));
        class = facts().sub_class_with_sub_reg(class, part)?;
        s.narrow(whole, class)?;
        s.settle(result)?;
    }
    Some(())
}

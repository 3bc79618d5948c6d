//! Integers, where the hardware works on their halves.

use gisel::combine::Stage;

use super::prelude::*;

/// A 64-bit product of values that are extended from 32 bits.
pub(super) fn product_of_halves(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    need!(c.stage == Stage::AfterLegalizer && c.own_type() == S64);
    let opcode = c.known(|known| match [y, x] {
        both if both.iter().all(|&it| known.bits(it).leading_zeros() >= 32) => Some(G_AMDGPU_S_MUL_U64_U32),
        both if both.iter().all(|&it| known.sign_bits(it) > 32) => Some(G_AMDGPU_S_MUL_I64_I32),
        _ => None,
    })?;
    c.change_to(opcode, &[])
}

/// New dwords. llc numbers them from the last.
fn dwords<const N: usize>(c: Root) -> [Reg; N] {
    let mut dwords = [S32; N].map(|ty| c.fresh(ty));
    dwords.reverse();
    dwords
}

/// `and` or `or` with a constant that fills one half is done on the halves, where one of them is trivial.
pub(super) fn mask_of_a_half(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    let fills_a_half = |mask: Int| mask.is_shifted_mask() && mask.leading_ones().max(mask.trailing_ones()) >= 32;
    need!(c.own_type() == S64 && [x, y].into_iter().any(|it| c.constant(it).is_some_and(fills_a_half)));
    let [x_low, x_high, y_low, y_high, low, high] = dwords(c);
    c.becomes_sequence(&[
        (G_UNMERGE_VALUES, &[x_low, x_high], &[x.into()]),
        (G_UNMERGE_VALUES, &[y_low, y_high], &[y.into()]),
        (c.opcode(), &[low], &[x_low.into(), y_low.into()]),
        (c.opcode(), &[high], &[x_high.into(), y_high.into()]),
        (G_MERGE_VALUES, &[c.result()], &[low.into(), high.into()]),
    ])
}

/// x | zext y changes only the low half.
pub(super) fn or_into_low_half(c: Root) -> Option<Done> {
    need!(c.own_type() == S64);
    let narrow = |reg: Reg| c.args_behind(reg, G_ZEXT).filter(|&[y]| c.ty(y) == S32);
    let ([y], x) = both_ways(c.args()).into_iter().find_map(|[extended, x]| Some((narrow(extended)?, x)))?;
    let [x_low, x_high, low] = dwords(c);
    c.becomes_sequence(&[
        (G_UNMERGE_VALUES, &[x_low, x_high], &[x.into()]),
        (G_OR, &[low], &[x_low.into(), y.into()]),
        (G_MERGE_VALUES, &[c.result()], &[low.into(), x_high.into()]),
    ])
}

pub(super) fn sign_extended_buffer_load(c: Root) -> Option<Done> {
    let load = c.maker(c.reg(1)).filter(|_| c.stage == Stage::AfterLegalizer && c.is_used_once(c.reg(1)))?;
    load.set_opcode(match (load.opcode(), c.imm(2)) {
        (G_AMDGPU_BUFFER_LOAD_UBYTE, 8) => G_AMDGPU_BUFFER_LOAD_SBYTE,
        (G_AMDGPU_BUFFER_LOAD_USHORT, 16) => G_AMDGPU_BUFFER_LOAD_SSHORT,
        (G_AMDGPU_S_BUFFER_LOAD_UBYTE, 8) => G_AMDGPU_S_BUFFER_LOAD_SBYTE,
        (G_AMDGPU_S_BUFFER_LOAD_USHORT, 16) => G_AMDGPU_S_BUFFER_LOAD_SSHORT,
        _ => return None,
    });
    load.set_reg(0, c.result());
    Some(Replaced)
}

/// x << zext n => x << (anyext n & mask), since selection drops a mask that the shift does anyway.
pub(super) fn extended_amount(c: Root) -> Option<Done> {
    let [narrow] = c.args_behind(c.reg(2), G_ZEXT)?;
    let wide = (c.read(|func| bank_of(func, narrow))?, c.ty(c.reg(2)));
    let inputs =
        [c.anyext(wide, narrow), c.wide_int(wide, Int::low_ones(wide.1.element_bits, c.ty(narrow).element_bits))];
    c.becomes(c.opcode(), &[c.reg(1), c.to(wide).op(G_AND, &inputs)])
}

/// A pair with one half replaced by a byte or a word from memory is one load.
pub(super) fn load_into_a_half(c: Root) -> Option<Done> {
    const LOW: i64 = 0xffff;
    need!(st(c).d16_preserves_unused_bits());
    let is_copy_of = |reg: Reg, number: i64| c.arg_of(reg, COPY).and_then(|it| c.number(it)) == Some(number);
    let masked = |reg: Reg, mask: i64| {
        both_ways(c.args_of(reg, G_AND)?).into_iter().find_map(|[x, k]| is_copy_of(k, mask).then_some(x))
    };
    let kept = |reg: Reg, mask: i64| c.arg_of(masked(reg, mask)?, G_BITCAST);
    let raised = |reg: Reg| c.args_of(reg, G_SHL).filter(|&[_, amount]| is_copy_of(amount, 16)).map(|[x, _]| x);
    let ways = both_ways(c.args_of(c.reg(1), G_OR)?);
    let low = ways.into_iter().find_map(|[old, new]| Some((kept(old, !LOW)?, new)));
    let (pair, value) = low.or_else(|| ways.into_iter().find_map(|[old, new]| kept(old, LOW).zip(raised(new))))?;
    let load = c.op_of(value, G_ZEXTLOAD).or_else(|| c.op_of(masked(value, LOW)?, G_SEXTLOAD))?;
    let mem = load.mem(0)?;
    let [into_low, into_high] = match (load.opcode(), mem.size()?) {
        (G_ZEXTLOAD, 1) => [G_AMDGPU_LOAD_D16_LO_U8, G_AMDGPU_LOAD_D16_HI_U8],
        (G_ZEXTLOAD, 2) => [G_AMDGPU_LOAD_D16_LO, G_AMDGPU_LOAD_D16_HI],
        (G_SEXTLOAD, 1) => [G_AMDGPU_LOAD_D16_LO_I8, G_AMDGPU_LOAD_D16_HI_I8],
        _ => return None,
    };
    c.emit(build(if low.is_some() { into_low } else { into_high }).def(c.result()).reg(load.reg(1)).reg(pair).mem(mem));
    Some(Replaced)
}

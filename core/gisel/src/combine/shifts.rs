//! Shifts by constants.

use super::prelude::*;

/// (x << j) << k => x << (j + k)
pub fn two_shifts(c: Root) -> Option<Done> {
    let ([inner, k], opcode, bits) = (c.args(), c.opcode(), i64::from(c.own_type().element_bits));
    let [x, j] = c.args_of(inner, opcode)?;
    let sum = (c.constant(j)? + c.constant(k)?.to_u64()? as i64).to_u64()? as i64;
    match opcode {
        G_USHLSAT if sum >= bits => None,
        G_SHL | G_LSHR if sum >= bits => c.becomes_number(0),
        _ => c.change_to(opcode, &[x, c.int(c.ty(k), sum.min(bits - 1))]),
    }
}

/// ((x << j) | y) << k => (x << (j + k)) | (y << k)
pub fn shifts_around_logic(c: Root) -> Option<Done> {
    let ([value, k], opcode) = (c.args(), c.opcode());
    let logic = c.maker(value).filter(|logic| matches!(logic.opcode(), G_AND | G_OR | G_XOR))?;
    let outer = c.constant(k)?.to_u64().filter(|&outer| outer != 0 && c.is_used_once(value))?;
    let (first, j, y) = both_ways(logic.args()).into_iter().find_map(|[shifted, y]| {
        let first = c.op_of(shifted, opcode).filter(|_| c.is_used_once(shifted))?;
        Some((first, c.constant(first.reg(2))?, y))
    })?;
    let sum = outer.wrapping_add_signed(j.to_i64()?);
    need!(sum < c.own_type().element_bits.into());
    let left = c.op(opcode, &[first.reg(1), c.int(c.ty(k), sum)]);
    // Else the builder might find it for the other half.
    first.erase();
    let done = c.becomes(logic.opcode(), &[left, c.op(opcode, &[y, k])]);
    logic.erase();
    done
}

/// (x + j) << k => (x << k) + (j << k), and so for `or`
pub fn shifted_constant_term(c: Root) -> Option<Done> {
    let [value, k] = c.args();
    let inner = c.maker(value).filter(|inner| matches!(inner.opcode(), G_ADD | G_OR))?;
    let [x, j] = inner.args();
    need!(c.is_used_once(value) && c.int_or_splat(j).is_some() && c.int_or_splat(k).is_some());
    c.becomes(inner.opcode(), &[c.shl(x, k), c.shl(j, k)])
}

/// ext x << k => zext (x << k), where no bit is lost
pub fn shift_before_extension(c: Root) -> Option<Done> {
    let x = [G_ANYEXT, G_ZEXT, G_SEXT].into_iter().find_map(|opcode| c.arg_of(c.reg(1), opcode))?;
    let (k, ty) = (c.uniform(c.reg(2))?.to_i64()?, c.ty(x));
    need!(c.allows(G_SHL, &[ty, c.hooks.amount_type(ty)]) && k < ty.element_bits.into());
    need!(k <= c.known(|known| known.bits(x)).leading_zeros().into());
    c.becomes(G_ZEXT, &[c.flagged().shl(x, c.int(ty, k))])
}

/// A shift that leaves no bit in doubt, or goes past the width. As in llc, the last lane says which for all.
pub fn everything_shifted_out(c: Root) -> Option<Done> {
    let (amounts, bits) = (c.each_lane(c.reg(2), Root::int_behind)?, c.own_type().element_bits);
    let x = c.known(|known| known.bits(c.reg(1)));
    let (filled, fill) = match c.opcode() {
        G_SHL => (x.trailing_zeros(), 0),
        G_ASHR if x.is_negative() => (x.leading_ones(), -1),
        _ => (x.leading_zeros(), 0),
    };
    need!(amounts.iter().all(|amount| amount.limited(bits) >= bits - filled));
    if amounts.last()?.limited(bits) == bits { c.becomes_undef() } else { c.becomes_number(fill) }
}

/// trunc (x >> j) >> k => trunc (x >> (j + k)), with a mask if bits would come down that the truncation has dropped
pub fn shifts_around_truncation(c: Root) -> Option<Done> {
    let [narrow, k] = c.args();
    let inner = c.op_behind(c.op_behind(narrow, G_TRUNC)?.reg(1), G_LSHR)?;
    let (j, k) = (c.int_or_splat(inner.reg(2))?, c.int_or_splat(k)?);
    let (wide, bits, width) = (inner.own_type(), c.own_type().element_bits, j.bits().max(k.bits()));
    let sum = j.zext(width) + k.zext(width);
    need!(sum.limited(wide.element_bits) < wide.element_bits);
    let takes_the_top = j.limited(wide.element_bits) + bits == wide.element_bits;
    need!(takes_the_top || c.is_mentioned_once(narrow) && c.is_mentioned_once(inner.result()));
    let shifted = c.lshr(inner.reg(1), c.wide_int(c.ty(inner.reg(2)), sum));
    c.becomes(G_TRUNC, &[if takes_the_top { shifted } else { c.low_bits(shifted, bits - k.limited(bits)) }])
}

/// trunc (x << n) => trunc x << n. A shift to the right is only narrowed to 32 bits.
pub fn truncated_shift(c: Root) -> Option<Done> {
    let (shift, own) = (c.maker_behind(c.reg(1))?, c.own_type());
    need!(matches!(shift.opcode(), G_SHL | G_LSHR | G_ASHR) && c.is_used_once(c.reg(1)));
    let (ty, most) = if shift.opcode() == G_SHL {
        (own, own.element_bits - 1)
    } else {
        // llc keeps these for joining narrow stores.
        need!(!c.users(c.result()).iter().any(|user| user.opcode() == G_STORE));
        need!(shift.own_type().element_bits > 32 && own.element_bits < 32);
        (own.with_bits(32), 32 - own.element_bits)
    };
    let [x, amount] = shift.args();
    need!(c.known(|known| known.bits(amount)).max(false).limited(most + 1) <= most);
    need!(c.allows(shift.opcode(), &[ty, c.hooks.amount_type(ty)]));
    let narrow = c.op(shift.opcode(), &[c.trunc(ty, x), amount]);
    if ty == own { c.is(narrow) } else { c.becomes(G_TRUNC, &[narrow]) }
}

/// reverse (reverse x << n) => x >> n, and the other way round
pub fn shift_between_reversals(c: Root) -> Option<Done> {
    [(G_LSHR, G_SHL), (G_SHL, G_LSHR)].into_iter().find_map(|(found, opposite)| {
        let [reversed, amount] = c.args_behind(c.reg(1), found)?;
        let [x] = c.args_behind(reversed, G_BITREVERSE)?;
        need!(c.allows(opposite, &[c.ty(x), c.ty(amount)]));
        c.becomes_exactly(opposite, &[x.into(), amount.into()])
    })
}

/// A scalar of over 32 bits that is shifted by half its width or more needs only one of its halves.
pub fn one_half_shifted(c: Root) -> Option<Done> {
    let (x, ty, opcode) = (c.reg(1), c.own_type(), c.opcode());
    need!(!ty.is_vector() && ty.bits() > 32);
    let (amount, half) = (c.constant(c.reg(2))?.to_i64()? as u32, Llt::scalar(ty.bits() / 2));
    need!((half.bits()..ty.bits()).contains(&amount));
    let (halves, rest) = (c.edit(|b| b.split(half, x)), amount - half.bits());
    let shifted = |x: Reg, by: u32| if by == 0 { x } else { c.op(opcode, &[x, c.int(half, by)]) };
    let parts = match opcode {
        G_LSHR => [shifted(halves[1], rest), c.int(half, 0)],
        G_SHL => {
            let high = shifted(halves[0], rest);
            [c.int(half, 0), high]
        }
        _ => {
            let sign = shifted(halves[1], half.bits() - 1);
            [if amount == ty.bits() - 1 { sign } else { shifted(halves[1], rest) }, sign]
        }
    };
    c.becomes(G_MERGE_VALUES, &parts)
}

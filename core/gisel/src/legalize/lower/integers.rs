//! Integer operations in terms of simpler ones.

use super::super::prelude::*;
use super::like;

/// The product fits if its high half only extends the low one.
pub(super) fn checked_product(m: Site) -> Done {
    let ([result, overflow, x, y], is_signed) = (m.regs(), m.opcode() == G_SMULO);
    m.set_opcode(G_MUL);
    m.edit(|b| {
        b.remove_operand(m.inst.op(1));
        b.changed(m.inst);
    });
    let high = m.op(if is_signed { G_SMULH } else { G_UMULH }, &[x, y]);
    let zero = m.int(m.ty(x), 0);
    m.step();
    m.to(overflow).icmp("ne", high, if is_signed { m.ashr(result, m.bits(x) - 1) } else { zero });
    Changed
}

/// The result must be below `x` exactly if `y` takes something away.
pub(super) fn checked_sum(m: Site) {
    let [result, overflow, x, y] = m.regs();
    let (opcode, takes_away) = if m.opcode() == G_SADDO { (G_ADD, "slt") } else { (G_SUB, "sgt") };
    let sum = m.to(like(m, result)).op(opcode, &[x, y]);
    let (zero, test) = (m.int(m.ty(x), 0), m.to(m.ty(overflow)));
    let is_below = test.icmp("slt", sum, x);
    m.to(overflow).xor(test.icmp(takes_away, y, zero), is_below);
    m.copy(result, sum);
}

pub(super) fn high_product(m: Site) {
    let [result, x, y] = m.regs();
    let (extension, shift) = if m.opcode() == G_SMULH { (G_SEXT, G_ASHR) } else { (G_ZEXT, G_LSHR) };
    let bits = m.ty(x).element_bits;
    let wide = m.ty(x).with_bits(2 * bits);
    let product = m.mul(m.cast(extension, wide, x), m.cast(extension, wide, y));
    m.trunc(result, m.op(shift, &[product, m.int(wide, bits)]));
}

pub(super) fn min_max(m: Site) {
    let [result, x, y] = m.regs();
    let predicate = match m.opcode() {
        G_SMIN => "slt",
        G_SMAX => "sgt",
        G_UMIN => "ult",
        _ => "ugt",
    };
    m.to(result).select(m.icmp(predicate, x, y), x, y);
}

pub(super) fn abs(m: Site) {
    let [result, x] = m.regs();
    let sign = m.ashr(x, m.ty(x).element_bits - 1);
    m.to(result).xor(m.add(x, sign), sign);
}

pub(super) fn extend_sign(m: Site) {
    let ([result, x], ty) = (m.regs(), m.ty(m.reg(0)));
    let high = m.fresh(ty);
    let gap = m.int(ty, ty.element_bits - m.imm(2));
    m.to(result).ashr(m.to(high).shl(x, gap), gap);
}

/// With minimum and maximum, `y` is clamped to the room that `x` leaves. Without, an overflow chooses the limit.
pub(super) fn saturating_sum(m: Site) {
    let ([result, x, y], opcode) = (m.regs(), m.opcode());
    let (ty, bits) = (m.ty(x), m.ty(x).element_bits);
    let is_signed = matches!(opcode, G_SADDSAT | G_SSUBSAT);
    if !m.can_do(if is_signed { G_SMIN } else { G_UMIN }, &[ty]) {
        let checked = match opcode {
            G_UADDSAT => G_UADDO,
            G_USUBSAT => G_USUBO,
            G_SADDSAT => G_SADDO,
            _ => G_SSUBO,
        };
        let [sum, overflow] = m.carrying(checked, &[x, y]);
        let limit = match opcode {
            G_UADDSAT => m.int(ty, -1),
            G_USUBSAT => m.int(ty, 0),
            _ => m.add(m.ashr(sum, bits - 1), Int::min_signed(bits)),
        };
        m.to(result).select(overflow, limit, sum);
        return;
    }
    let limits = || [Int::max_signed(bits), Int::min_signed(bits)].map(|limit| m.wide_int(ty, limit));
    match opcode {
        G_UADDSAT => m.to(result).add(x, m.umin(m.not(x), y)),
        G_USUBSAT => m.to(result).sub(x, m.umin(x, y)),
        G_SADDSAT => {
            let ([most, least], zero) = (limits(), m.int(ty, 0));
            let (high, low) = (m.sub(most, m.smax(x, zero)), m.sub(least, m.smin(x, zero)));
            m.to(result).add(x, m.smin(m.smax(low, y), high))
        }
        _ => {
            let ([most, least], minus_one) = (limits(), m.int(ty, -1));
            let (low, high) = (m.sub(m.smax(x, minus_one), most), m.sub(m.smin(x, minus_one), least));
            m.to(result).sub(x, m.smin(m.smax(low, y), high))
        }
    };
}

/// It has overflowed if shifting back does not give `x`.
pub(super) fn saturating_shift(m: Site) {
    let [result, x, amount] = m.regs();
    let (ty, bits, shifted) = (m.ty(x), m.ty(x).element_bits, m.shl(x, amount));
    let (restored, limit) = if m.opcode() == G_SSHLSAT {
        let restored = m.ashr(shifted, amount);
        let [least, most] = [Int::min_signed(bits), Int::max_signed(bits)].map(|limit| m.wide_int(ty, limit));
        (restored, m.select(m.icmp("slt", x, 0), least, most))
    } else {
        (m.lshr(shifted, amount), m.int(ty, -1))
    };
    m.to(result).select(m.icmp("ne", x, restored), limit, shifted);
}

/// Whether each lane of `amount` is undefined, or a constant that is no multiple of `bits`.
fn always_moves(m: Site, amount: Reg, bits: u32) -> bool {
    let moves = |def: Site| match def.opcode() {
        G_IMPLICIT_DEF => true,
        G_CONSTANT => m.plain_int(def.reg(0)).is_some_and(|by| {
            let wide = by.bits().max(32);
            !by.zext(wide).urem(&Int::new(wide, bits)).is_zero()
        }),
        _ => false,
    };
    m.source(amount).is_some_and(|def| match def.opcode() {
        G_BUILD_VECTOR => def.inputs().into_iter().all(|lane| m.source(lane).is_some_and(moves)),
        _ => moves(def),
    })
}

/// A shift by the whole width is undefined. So where the amount may be 0, the opposite shift is done in two steps.
pub(super) fn funnel_shift(m: Site) {
    let ([result, x, y, amount], is_left) = (m.regs(), m.opcode() == G_FSHL);
    let (ty, counter, bits) = (m.ty(x), m.ty(amount), m.ty(x).element_bits);
    let (opposite, moves) = (if is_left { G_FSHR } else { G_FSHL }, always_moves(m, amount, bits));
    if m.action(opposite, &[ty, counter]) != Action::Lower && bits.is_power_of_two() {
        let inputs = if moves {
            [x, y, m.to(ty).sub(m.int(counter, 0), amount)]
        } else {
            let one = m.int(counter, 1);
            let middle = m.op(opposite, &[x, y, one]);
            if is_left { [m.lshr(x, one), middle, m.not(amount)] } else { [middle, m.shl(y, one), m.not(amount)] }
        };
        m.to(result).op(opposite, &inputs);
        return;
    }
    let (high, low) = if moves {
        let width = m.int(counter, bits);
        let forth = m.urem(amount, width);
        let back = m.sub(width, forth);
        if is_left { (m.shl(x, forth), m.lshr(y, back)) } else { (m.shl(x, back), m.lshr(y, forth)) }
    } else {
        let last = m.int(counter, bits - 1);
        let forth = if bits.is_power_of_two() { m.and(amount, last) } else { m.urem(amount, bits) };
        let back = if bits.is_power_of_two() { m.and(m.not(amount), last) } else { m.sub(last, forth) };
        let one = m.int(counter, 1);
        match is_left {
            true => (m.shl(x, forth), m.lshr(m.lshr(y, one), back)),
            false => (m.shl(m.shl(x, one), back), m.lshr(y, forth)),
        }
    };
    m.to(result).with(InstFlags::DISJOINT).or(high, low);
}

pub(super) fn rotate(m: Site) {
    let [result, x, amount] = m.regs();
    let (ty, counter, bits) = (m.ty(x), m.ty(amount), m.bits(x));
    let [funnel, opposite, forth, back] =
        if m.opcode() == G_ROTL { [G_FSHL, G_FSHR, G_SHL, G_LSHR] } else { [G_FSHR, G_FSHL, G_LSHR, G_SHL] };
    if m.can_do(funnel, &[ty, counter]) {
        m.to(result).op(funnel, &[x, x, amount]);
        return;
    }
    if m.can_do(opposite, &[ty, counter]) && bits.is_power_of_two() {
        m.to(result).op(opposite, &[x, x, m.neg(amount)]);
        return;
    }
    let (zero, last) = (m.int(counter, 0), m.int(counter, bits - 1));
    let (moved, wrapped) = if bits.is_power_of_two() {
        let negated = m.sub(zero, amount);
        (m.op(forth, &[x, m.and(amount, last)]), m.op(back, &[x, m.and(negated, last)]))
    } else {
        let amount = m.urem(amount, bits);
        let (moved, rest) = (m.op(forth, &[x, amount]), m.sub(last, amount));
        (moved, m.op(back, &[m.op(back, &[x, m.int(counter, 1)]), rest]))
    };
    m.to(result).with(InstFlags::DISJOINT).or(moved, wrapped);
}

/// The bytes change places in pairs, from the outside in.
pub(super) fn swap_bytes(m: Site) {
    let [result, x] = m.regs();
    let (ty, bytes) = (m.ty(x), m.bits(x).div_ceil(8));
    let span = m.int(ty, 8 * (bytes - 1));
    let first = m.shl(x, span);
    let mut swapped = m.or(m.lshr(x, span), first);
    for place in 1..bytes / 2 {
        let (mask, span) = (m.int(ty, 0xff << (8 * place)), m.int(ty, 8 * (bytes - 1) - 16 * place));
        swapped = m.or(swapped, m.shl(m.and(x, mask), span));
        swapped = m.or(swapped, m.and(m.lshr(x, span), mask));
    }
    if let Some(last) = m.def(swapped) {
        last.set_reg(0, result);
    }
}

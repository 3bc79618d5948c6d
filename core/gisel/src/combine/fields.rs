//! Bit fields, funnel shifts and rotations.

use super::prelude::*;

laws! {
    funnel_left_by_zero: (G_FSHL x y 0) => (COPY x);
    funnel_right_by_zero: (G_FSHR x y 0) => (COPY y);
}

fn has_fields(c: Root, opcode: Opcode) -> bool {
    c.can_do(opcode, &[c.own_type(), c.hooks.amount_type(c.own_type())])
}

fn becomes_field(c: Root, opcode: Opcode, x: Reg, first: i64, width: i64) -> Option<Done> {
    let ty = c.hooks.amount_type(c.own_type());
    let width = c.int(ty, width);
    c.becomes(opcode, &[x, c.int(ty, first), width])
}

fn width_of(c: Root) -> i64 {
    c.own_type().element_bits.into()
}

/// (x >> k) & mask
pub fn masked_shift(c: Root) -> Option<Done> {
    let ((x, first), mask) = (c.by_number(c.reg(1), G_LSHR)?, c.number(c.reg(2))?);
    need!(c.is_used_once(c.reg(1)) && has_fields(c, G_UBFX));
    need!(mask & mask.wrapping_add(1) == 0 && (0..width_of(c)).contains(&first));
    becomes_field(c, G_UBFX, x, first, width_of(c).min(mask.trailing_ones().into()))
}

/// (x & mask) >> k
pub fn shifted_mask(c: Root) -> Option<Done> {
    let ((x, mask), first, bits) = (c.with_number(c.reg(1), G_AND)?, c.number(c.reg(2))?, width_of(c));
    need!(c.is_used_once(c.reg(1)) && has_fields(c, G_UBFX) && (0..bits).contains(&first));
    if mask >> first == 0 {
        return c.becomes_number(0);
    }
    let filled = Int::new(bits as u32, mask) | Int::low_ones(bits as u32, first as u32);
    need!(filled.is_mask() && !(c.opcode() == G_ASHR && filled.is_all_ones()));
    becomes_field(c, G_UBFX, x, first, i64::from(filled.trailing_ones()) - first)
}

/// (x << j) >> k
pub fn shifted_up_and_down(c: Root) -> Option<Done> {
    let ((x, up), down) = (c.by_number(c.reg(1), G_SHL)?, c.number(c.reg(2))?);
    let opcode = if c.opcode() == G_ASHR { G_SBFX } else { G_UBFX };
    need!(c.is_used_once(c.reg(1)) && has_fields(c, opcode));
    need!((0..=down).contains(&up) && down < width_of(c) && !(opcode == G_SBFX && up == down));
    becomes_field(c, opcode, x, down - up, width_of(c) - down)
}

/// (x << k) >> k with a sign => sext_inreg x
pub fn sign_shifted_down(c: Root) -> Option<Done> {
    let [x, up] = c.args_of(c.reg(1), G_SHL)?;
    let amount = c.number_or_splat(up)?;
    need!(c.number_or_splat(c.reg(2))? == amount && c.allows(G_SEXT_INREG, &[c.ty(x)]));
    let inputs = [x.into(), Operand::Imm(width_of(c).wrapping_sub(amount))];
    c.several(G_SEXT_INREG, &[c.result().into()], &inputs);
    Some(Replaced)
}

/// sext_inreg (x >> k)
pub fn extended_shift(c: Root) -> Option<Done> {
    let (x, first) = [G_ASHR, G_LSHR].into_iter().find_map(|opcode| c.by_number(c.reg(1), opcode))?;
    let width = i64::from(c.imm(2));
    need!(c.is_used_once(c.reg(1)) && has_fields(c, G_SBFX) && (0..=width_of(c) - width).contains(&first));
    let ty = c.hooks.amount_type(c.own_type());
    c.becomes(G_SBFX, &[x, c.int(ty, first), c.int(ty, width)])
}

/// (x << j) | (y >> k), where `j + k` is the width
pub fn two_halves_of_a_funnel(c: Root) -> Option<Done> {
    let ([x, up], [y, down]) = both_ways(c.args())
        .into_iter()
        .find_map(|[left, right]| c.args_of(left, G_SHL).zip(c.args_of(right, G_LSHR)))?;
    let is_rest = |rest: Reg, amount: Reg| {
        c.args_of(rest, G_SUB).is_some_and(|[all, taken]| taken == amount && c.is_number(all, width_of(c)))
    };
    let (opcode, amount) = match c.number_or_splat(up).zip(c.number_or_splat(down)) {
        Some((j, k)) if j.wrapping_add(k) == width_of(c) => (G_FSHR, down),
        _ if is_rest(down, up) => (G_FSHL, up),
        _ if is_rest(up, down) => (G_FSHR, down),
        _ => return None,
    };
    need!(c.allows(opcode, &[c.own_type(), c.ty(amount)]));
    c.becomes(opcode, &[x, y, amount])
}

/// fshl(x, y, n) | (x << n) => fshl(x, y, n), and so to the right
pub fn funnel_with_its_half(c: Root) -> Option<Done> {
    both_ways(c.args()).into_iter().find_map(|[whole, half]| {
        let funnel = c.maker_behind(whole)?;
        let (own, [x, amount]) = match funnel.opcode() {
            G_FSHL => (funnel.reg(1), c.args_behind(half, G_SHL)?),
            G_FSHR => (funnel.reg(2), c.args_behind(half, G_LSHR)?),
            _ => return None,
        };
        need!(c.original(own) == c.original(x) && c.original(funnel.reg(3)) == c.original(amount));
        c.is_just(whole)
    })
}

pub fn funnel_of_one_value(c: Root) -> Option<Done> {
    let ([x, y, _], rotate) = (c.args(), if c.opcode() == G_FSHL { G_ROTL } else { G_ROTR });
    need!(x == y && c.allows(rotate, &[c.ty(x), c.ty(x)]));
    c.change(|b, inst| {
        b.set_opcode(inst, rotate);
        b.remove_operand(inst.op(2));
    })
}

pub fn funnel_past_the_width(c: Root) -> Option<Done> {
    let ([x, y, amount], bits) = (c.args(), c.own_type().bits());
    let number = c.constant(amount).filter(|number| number.limited(bits) == bits)?;
    c.becomes(c.opcode(), &[x, y, c.wide_int(c.ty(amount), number.urem(&Int::new(number.bits(), bits)))])
}

//! Arithmetic that also tells whether it has overflowed.

use ir_analysis::values::{Overflow, Range, without_wrapping};
use mir::ir::Op;

use super::prelude::*;

fn is_signed(c: Root) -> bool {
    matches!(c.opcode(), G_SADDO | G_SSUBO)
}

fn never_wraps(c: Root) -> InstFlags {
    if is_signed(c) { InstFlags::NO_SIGNED_WRAP } else { InstFlags::NO_UNSIGNED_WRAP }
}

fn carry(c: Root) -> Reg {
    c.reg(1)
}

/// The carry is a constant, and the value has been written.
fn carries(c: Root, carries: bool) -> Option<Done> {
    c.int(carry(c), carries);
    Some(Replaced)
}

fn with_inputs(c: Root, x: Reg, y: Reg) -> Option<Done> {
    c.several(c.opcode(), &[c.result().into(), carry(c).into()], &[x.into(), y.into()]);
    Some(Replaced)
}

fn lanes(c: Root, reg: Reg) -> Option<Vec<Int>> {
    c.each_lane(reg, |c, lane| c.constant(lane))
}

fn in_all_lanes(c: Root, reg: Reg) -> Option<Int> {
    lanes(c, reg).filter(|lanes| lanes.iter().all(|lane| *lane == lanes[0]))?.pop()
}

pub fn unused_carry(c: Root) -> Option<Done> {
    need!(!c.is_used(carry(c)) && c.allows(G_ADD, &[c.own_type()]));
    c.out().op(G_ADD, &c.args::<2>());
    c.undef(carry(c));
    Some(Replaced)
}

pub fn constant_term(c: Root) -> Option<Done> {
    let ([x, y], ty) = (c.args(), c.own_type());
    if lanes(c, x).is_some() && lanes(c, y).is_none() {
        return with_inputs(c, y, x);
    }
    let (k, has_constants) = (in_all_lanes(c, y)?, c.allows_constant(ty));
    let exact_sum = |j: &Int| without_wrapping(Op::Add, j, &k, is_signed(c));
    if c.allows_constant(c.ty(carry(c))) {
        if let Some(j) = in_all_lanes(c, x).filter(|_| has_constants) {
            c.wide_int(c.result(), &j + &k);
            return carries(c, exact_sum(&j).is_none());
        }
        if k.is_zero() {
            c.copy(c.result(), x);
            return carries(c, false);
        }
    }
    let inner = c.op_behind(x, G_ADD).filter(|inner| inner.has(never_wraps(c)))?;
    need!(c.is_used_once(c.result()) && has_constants);
    with_inputs(c, inner.reg(1), c.wide_int(ty, exact_sum(&in_all_lanes(c, inner.reg(2))?)?))
}

pub fn carry_known(c: Root) -> Option<Done> {
    let ([x, y], is_sum) = (c.args(), matches!(c.opcode(), G_UADDO | G_SADDO));
    let (opcode, op) = if is_sum { (G_ADD, Op::Add) } else { (G_SUB, Op::Sub) };
    need!(c.allows(opcode, &[c.own_type()]) && c.allows_constant(c.ty(carry(c))));
    let overflow = c.known(|known| {
        if c.opcode() == G_SADDO && known.sign_bits(y) > 1 && known.sign_bits(x) > 1 {
            return Overflow::Never;
        }
        let range = |reg: Reg| Range::from_known_bits(&known.bits(reg), is_signed(c));
        range(x).overflow(op, &range(y), is_signed(c))
    });
    need!(overflow != Overflow::Maybe);
    let flags = if overflow == Overflow::Never { never_wraps(c) } else { InstFlags::empty() };
    c.out().with(flags).op(opcode, &[x, y]);
    carries(c, overflow != Overflow::Never)
}

pub fn no_carry_in(c: Root) -> Option<Done> {
    need!(c.is_number(c.reg(4), 0));
    let opcode = match c.opcode() {
        G_UADDE => G_UADDO,
        G_SADDE => G_SADDO,
        G_USUBE => G_USUBO,
        _ => G_SSUBO,
    };
    c.change(|b, inst| {
        b.set_opcode(inst, opcode);
        b.remove_operand(inst.op(4));
    })
}

pub fn times_two(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    need!(c.is_number(y, 2));
    c.change_to(if c.opcode() == G_UMULO { G_UADDO } else { G_SADDO }, &[x, x])
}

pub fn times_zero(c: Root) -> Option<Done> {
    need!(c.is_number(c.reg(3), 0) && c.allows_constant(c.own_type()) && c.allows_constant(c.ty(carry(c))));
    c.int(c.result(), 0);
    carries(c, false)
}

//! Promoted operations whose result depends on the width: counting bits, overflow, saturation and funnel shifts.

use Extension::{Sign, Zero};

use super::Step;
use crate::prelude::*;
use crate::types::fixed_point;

pub(super) fn result(s: &Step) -> Option<Value> {
    let (at, next, extra) = (s.at, s.next, s.extra_bits());
    let wide = || s.one(s.arg(0));
    Some(match s.op {
        Op::Bswap | Op::Bitreverse => {
            let amount = at.shift_amount(next, extra);
            at.srl(at.unary(s.op, wide()), amount)
        }
        Op::Ctlz | Op::Ctls => {
            let surplus = at.int(next, extra);
            at.sub(at.unary(s.op, s.filled(if s.op == Op::Ctlz { Zero } else { Sign }, s.arg(0))), surplus)
        }
        Op::CtlzZeroUndef => at.unary(s.op, at.shift_by(Op::Shl, wide(), extra)),
        Op::CttzZeroUndef => at.unary(s.op, wide()),
        Op::Cttz => {
            let stop = at.constant(next, &Int::one_bit(next.scalar_bits(), s.ty.scalar_bits()));
            at.unary(Op::CttzZeroUndef, at.or(wide(), stop))
        }
        Op::Saddo => checked_sum(s, Op::Add, Sign),
        Op::Ssubo => checked_sum(s, Op::Sub, Sign),
        Op::Uaddo => checked_sum(s, Op::Add, Zero),
        Op::Usubo => checked_sum(s, Op::Sub, Zero),
        Op::Smulo | Op::Umulo => checked_product(s),
        Op::Uaddsat => {
            let [a, b] = s.both_filled(Zero);
            let most = at.constant(next, &Int::low_ones(next.scalar_bits(), s.ty.scalar_bits()));
            at.binary(Op::Umin, at.add(a, b), most)
        }
        Op::Saddsat | Op::Ssubsat => signed_saturation(s),
        Op::Sshlsat | Op::Ushlsat => {
            let amount = s.filled(Zero, s.arg(1));
            let result = at.binary(s.op, at.shift_by(Op::Shl, wide(), extra), amount);
            at.shift_by(if s.op == Op::Sshlsat { Op::Sra } else { Op::Srl }, result, extra)
        }
        Op::Fshl | Op::Fshr => funnel_shift(s),
        Op::Smulfix | Op::Umulfix | Op::Smulfixsat | Op::Umulfixsat => fixed_point_product(s),
        Op::Sdivfix | Op::Udivfix | Op::Sdivfixsat | Op::Udivfixsat => fixed_point::quotient(s)?,
        _ => return None,
    })
}

/// It has overflowed if the wide result is not an extension of the narrow one.
fn checked_sum(s: &Step, op: Op, extension: Extension) -> Value {
    let [a, b] = s.both_filled(extension);
    let result = s.at.binary(op, a, b);
    let narrow = super::fill_here(s, extension, result);
    s.replace(1, s.at.setcc(s.d.ty(s.node.result(1)), narrow, result, Cond::Ne));
    result
}

fn checked_product(s: &Step) -> Value {
    let (at, flag) = (s.at, s.d.ty(s.node.result(1)));
    let product = at.multi(s.op, [s.next, flag], s.both_filled(if s.op == Op::Smulo { Sign } else { Zero }));
    let (found, expected) = match s.op {
        Op::Smulo => (at.sign_extend_in_place(product, s.ty), product),
        _ => (at.shift_by(Op::Srl, product, s.ty.scalar_bits()), at.zero(s.next)),
    };
    s.replace(1, at.or(at.setcc(flag, found, expected, Cond::Ne), product.result(1)));
    product
}

/// At the top of the wider type if that saturates natively, or else clamped.
fn signed_saturation(s: &Step) -> Value {
    let (at, [a, b]) = (s.at, s.both_filled(Sign));
    if s.d.legal.is_native(s.op, s.next) {
        let [a, b] = [a, b].map(|it| at.shift_by(Op::Shl, it, s.extra_bits()));
        return at.shift_by(Op::Sra, at.binary(s.op, a, b), s.extra_bits());
    }
    let ends = [Int::min_signed, Int::max_signed];
    let [least, most] = ends.map(|end| at.constant(s.next, &end(s.ty.scalar_bits()).sext(s.next.scalar_bits())));
    let exact = at.binary(if s.op == Op::Saddsat { Op::Add } else { Op::Sub }, a, b);
    at.binary(Op::Smax, at.binary(Op::Smin, exact, most), least)
}

fn funnel_shift(s: &Step) -> Value {
    let (at, bits, extra) = (s.at, s.ty.scalar_bits(), s.extra_bits());
    let [high, low] = s.args().map(|arg| s.one(arg));
    let amount = s.filled(Zero, s.arg(2));
    let amount = at.binary(Op::Urem, amount, at.int(s.d.ty(amount), bits));
    if extra >= bits && s.d.int(amount).is_none() && !s.d.legal.is_native_or_custom(s.op, s.next) {
        let both = at.or(at.shift_by(Op::Shl, high, bits), at.zero_extend_in_place(low, s.ty));
        return if s.op == Op::Fshr { at.srl(both, amount) } else { at.shift_by(Op::Srl, at.shl(both, amount), bits) };
    }
    let low = at.shift_by(Op::Shl, low, extra);
    let amount = if s.op == Op::Fshr { at.add(amount, at.int(s.d.ty(amount), extra)) } else { amount };
    s.redo(s.next, [high, low, amount])
}

fn fixed_point_product(s: &Step) -> Value {
    let (extension, back) =
        if matches!(s.op, Op::Smulfix | Op::Smulfixsat) { (Sign, Op::Sra) } else { (Zero, Op::Srl) };
    let [a, b] = s.both_filled(extension);
    if matches!(s.op, Op::Smulfix | Op::Umulfix) {
        return s.redo(s.next, [a, b, s.arg(2)]);
    }
    let product = s.redo(s.next, [s.at.shift_by(Op::Shl, a, s.extra_bits()), b, s.arg(2)]);
    s.at.shift_by(back, product, s.extra_bits())
}

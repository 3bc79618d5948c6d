//! Fixed-point products of wide integers, and quotients of any that are illegal.

use Extension::{Sign, Zero};

use super::Step;
use crate::prelude::*;

fn is_signed(op: Op) -> bool {
    matches!(op, Op::Smulfix | Op::Smulfixsat | Op::Sdivfix | Op::Sdivfixsat)
}

fn saturates(op: Op) -> bool {
    matches!(op, Op::Smulfixsat | Op::Umulfixsat | Op::Sdivfixsat | Op::Udivfixsat)
}

fn scale(s: &Step) -> Option<u32> {
    s.d.u64(s.arg(2))?.try_into().ok()
}

/// In the type of the operands if that has room for the scale, or else in one twice as wide.
pub(super) fn quotient(s: &Step) -> Option<Value> {
    let (at, extension, scale) = (s.at, if is_signed(s.op) { Sign } else { Zero }, scale(s)?);
    let [a, b] = s.args().map(|arg| s.filled(extension, arg));
    let ty = s.d.ty(a);
    if let Some(quotient) = at.fixed_quotient(s.op, a, b, scale) {
        return Some(if ty == s.ty { quotient } else { clamped(s, quotient) });
    }
    let wide = ty.with_element(Ty::int(ty.scalar_bits() * 2));
    let quotient = at.fixed_quotient(s.op, at.extend(extension, wide, a), at.extend(extension, wide, b), scale)?;
    Some(at.truncate(ty, clamped(s, quotient)))
}

fn clamped(s: &Step, value: Value) -> Value {
    let (ty, bits) = (s.d.ty(value), s.ty.scalar_bits());
    let limit = |op, value, end: Int| s.at.binary(op, value, s.at.constant(ty, &end));
    let most = Int::low_ones(ty.scalar_bits(), bits - u32::from(is_signed(s.op)));
    match s.op {
        Op::Udivfixsat => limit(Op::Umin, value, most),
        Op::Sdivfixsat => limit(Op::Smax, limit(Op::Smin, value, most), Int::min_signed(bits).sext(ty.scalar_bits())),
        _ => value,
    }
}

/// The result is a window on the four halves of the whole product.
pub(super) fn product(s: &Step) -> Option<[Value; 2]> {
    let (at, bits, scale) = (s.at, s.next.width(), scale(s)?);
    if scale == 0 {
        return Some(s.cut(unscaled_product(s)));
    }
    let parts = at.long_product(is_signed(s.op), s.arg(0), s.arg(1)).map(|it| s.cut(it)).concat();
    let first = (scale / bits) as usize;
    let window = [first, first + 1].map(|part| match scale % bits {
        0 => parts[part],
        rest => s.at.node(Op::Fshr, s.next, [parts[part + 1], parts[part], at.shift_amount(s.next, rest)]),
    });
    if !saturates(s.op) || scale == s.ty.width() {
        return Some(window);
    }
    let (zero, all_ones, third, top) = (at.zero(s.next), at.all_ones(s.next), parts[2], parts[3]);
    if is_signed(s.op) {
        let [above, below] = signed_excess(s, scale, third, top);
        let high = at.select(above, at.constant(s.next, &Int::max_signed(bits)), window[1]);
        let low = at.select(above, all_ones, window[0]);
        let high = at.select(below, at.constant(s.next, &Int::min_signed(bits)), high);
        return Some([at.select(below, zero, low), high]);
    }
    let excess = match scale.checked_sub(bits) {
        None => at.or(at.shift_by(Op::Srl, third, scale), top),
        Some(0) => top,
        // llc looks at the third half here, not the fourth.
        Some(rest) => at.shift_by(Op::Srl, third, rest),
    };
    let above = at.compare(excess, zero, Cond::Ne);
    let high = at.select(above, all_ones, window[1]);
    Some([at.select(above, all_ones, window[0]), high])
}

/// Whether a product with these upper halves is too large, and whether it is too small.
fn signed_excess(s: &Step, scale: u32, third: Value, top: Value) -> [Value; 2] {
    let (at, half, bits) = (s.at, s.next, s.next.width());
    let (zero, all_ones) = (at.zero(half), at.all_ones(half));
    let bounds =
        |kept: u32| [Int::high_ones(bits, bits - kept), Int::low_ones(bits, kept)].map(|it| at.constant(half, &it));
    if scale > bits {
        let [least, most] = bounds(scale - bits - 1);
        return [at.compare(top, most, Cond::Gt), at.compare(top, least, Cond::Lt)];
    }
    let ties = if scale == bits {
        [(zero, Cond::Lt), (zero, Cond::Ge)]
    } else {
        let [least, most] = bounds(scale - 1);
        [(most, Cond::Ugt), (least, Cond::Ult)]
    };
    let beyond = |sign, cond, (bound, tie_break)| {
        let clearly = at.compare(top, sign, cond);
        at.or(clearly, at.and(at.compare(top, sign, Cond::Eq), at.compare(third, bound, tie_break)))
    };
    [beyond(zero, Cond::Gt, ties[0]), beyond(all_ones, Cond::Lt, ties[1])]
}

fn unscaled_product(s: &Step) -> Value {
    let (at, ty, [a, b]) = (s.at, s.ty, s.args());
    if !saturates(s.op) {
        return at.mul(a, b);
    }
    let product = at.multi(if is_signed(s.op) { Op::Smulo } else { Op::Umulo }, [ty, Ty::I1], [a, b]);
    let limit = if is_signed(s.op) {
        let [least, most, zero] =
            [Int::min_signed, Int::max_signed, Int::zero].map(|it| at.constant(ty, &it(ty.width())));
        at.select(at.compare(at.xor(a, b), zero, Cond::Lt), least, most)
    } else {
        at.all_ones(ty)
    };
    at.select(product.result(1), limit, product)
}

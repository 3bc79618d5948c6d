//! Quotients and remainders.

use super::common::*;
use super::magic::multiply_by_reciprocal;

rewrites! { pub(super) DIV(c, d, node, at, ty):
    fold_constants;
    on_vectors;
    by_minus_one(x, (Splat k)) if d.op(node) == Op::Sdiv && k.is_all_ones() => at.negate(x);
    by_largest(x, {divisor (Splat k)}) if if d.op(node) == Op::Sdiv { k.is_min_signed() } else { k.is_all_ones() }
        => at.select(at.compare(x, divisor, Cond::Eq), at.int(ty, 1), at.zero(ty));
    trivial() => c.apply(TRIVIAL, node)?;
    into_select;
    without_signs;
    without_dividing(x, y) => {
        let quotient = quotient(c, node)?;
        if let Some(rem) = reuse(d, partner(d.op(node)), &[ty], &[x, y])
            && !d.flags(node).contains(Flags::EXACT)
        {
            let product = at.mul(quotient, y);
            let rest = at.sub(x, product);
            c.revisit(product);
            c.replace(rem, [c.queued(rest)]);
        }
        quotient
    };
    with_remainder(_, y) if d.int_or_splat(y).is_none() => divide_once(c, node)?;
    unsigned_demands() if d.op(node) == Op::Udiv => demanded_bits(c, node)?;
}

rewrites! { pub(super) REM(c, d, node, at, ty):
    fold_constants;
    by_largest(x, {ones ONES}) if d.op(node) == Op::Urem => {
        let x = at.freeze(x);
        at.select(at.compare(x, ones, Cond::Eq), at.zero(ty), x)
    };
    trivial() => c.apply(TRIVIAL, node)?;
    into_select;
    without_signs;
    by_power_of_two(x, y) if d.op(node) == Op::Urem
        && (d.is_power_of_two(y) || matches!(d.op(y), Op::Shl | Op::Srl) && d.is_power_of_two(d.arg(y, 0)))
        => at.and(x, c.queued(at.add(y, at.all_ones(ty))));
    without_dividing(x, y) if d.is_never_zero(y) => {
        let quotient = quotient(c, node).filter(|it| it.node != node)?;
        if let Some(div) = reuse(d, partner(d.op(node)), &[ty], &[x, y]) {
            c.replace(div, [quotient]);
        }
        let product = at.mul(quotient, y);
        let rest = at.sub(x, product);
        c.revisit(quotient);
        c.revisit(product);
        rest
    };
    with_quotient() => divide_once(c, node)?.result(1);
    of_remainder({inner ((Srem Urem) x j)}, k) if d.op(inner) == d.op(node) => {
        let (j, k, is_signed) = (d.repeated_int(j)?, d.repeated_int(k)?, d.op(node) == Op::Srem);
        need!(!k.is_zero() && if is_signed { j.srem(&k).is_zero() && !k.is_all_ones() } else { j.urem(&k).is_zero() });
        at.binary(d.op(node), x, at.constant(ty, &k))
    };
}

rewrites! { TRIVIAL(c, d, node, at, ty):
    by_zero(_, y) if d.divides_by_zero(d.op(node), y) => at.undef(ty);
    undef_gives_zero;
    of_zero({x (Splat k)}, _) if k.is_zero() => x;
    by_itself(x, x) => at.int(ty, is_quotient(d.op(node)));
    by_one(x, y) if d.is_one_or_splat(y) || ty.scalar_bits() == 1
        => if is_quotient(d.op(node)) { x } else { at.zero(ty) };
}

fn is_quotient(op: Op) -> bool {
    matches!(op, Op::Sdiv | Op::Udiv)
}

/// The other result of the same division.
fn partner(op: Op) -> Op {
    match op {
        Op::Sdiv => Op::Srem,
        Op::Srem => Op::Sdiv,
        Op::Udiv => Op::Urem,
        _ => Op::Udiv,
    }
}

fn without_signs(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, [x, y]) = (c.d, c.d.op(node), c.d.first_args(node));
    need!(is_signed(op) && d.is_sign_bit_zero(y) && d.is_sign_bit_zero(x));
    Some(d.at(node).binary(if is_quotient(op) { Op::Udiv } else { Op::Urem }, x, y))
}

/// The quotient of a node's operands, by shifts or by a multiplication.
fn quotient(c: &Combiner, node: Node) -> Option<Value> {
    let by_shifts = c.apply(if is_signed(c.d.op(node)) { rules![signed_shifts] } else { UNSIGNED_SHIFTS }, node);
    by_shifts.or_else(|| multiply_by_reciprocal(c, node))
}

rewrites! { UNSIGNED_SHIFTS(c, d, node, at, ty):
    by_power_of_two(x, k) => at.srl(x, c.queued(d.as_shift_amount(ty, c.queued(at.log2(k)?))));
    by_shifted_power_of_two(x, (Shl k amount)) => {
        let log = c.queued(at.resize(Extension::Zero, d.ty(amount), c.queued(at.log2(k)?)));
        at.srl(x, c.queued(at.add(amount, log)))
    };
}

/// Division by a power of two or its negation. A negative dividend is raised first, so that it rounds towards zero.
fn signed_shifts(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, [x, k]) = (c.d, c.d.at(node), c.d.ty(node), c.d.first_args(node));
    need!(!d.flags(node).contains(Flags::EXACT) && !d.has_opaque_lane(k));
    need!(d.wide_lanes(k)?.iter().all(|lane| lane.abs().is_power_of_two()));
    let width = at.shift_amount(ty, ty.scalar_bits());
    let log = d.as_shift_amount(ty, at.unary(Op::Cttz, k));
    let rest = at.sub(width, log);
    need!(d.has_constant_lanes(rest));
    let sign = c.queued(at.shift_by(Op::Sra, x, ty.scalar_bits() - 1));
    let raised = c.queued(at.add(x, c.queued(at.srl(sign, rest))));
    let shifted = c.queued(at.sra(raised, log));
    let (one, minus_one) = (at.int(ty, 1), at.all_ones(ty));
    let is_unit = at.or(at.compare(k, one, Cond::Eq), at.compare(k, minus_one, Cond::Eq));
    let (magnitude, zero) = (at.select(is_unit, x, shifted), at.zero(ty));
    let negated = at.sub(zero, magnitude);
    Some(at.select(at.compare(k, zero, Cond::Lt), negated, magnitude))
}

/// Has one node give both the quotient and the remainder, if both are wanted.
fn divide_once(c: &Combiner, node: Node) -> Option<Value> {
    let (d, op, ty, [x, y]) = (c.d, c.d.op(node), c.d.ty(node), c.d.first_args(node));
    let (div, both) = if is_signed(op) { (Op::Sdiv, Op::Sdivrem) } else { (Op::Udiv, Op::Udivrem) };
    need!(!ty.is_vector() && d.legal.is_native_or_custom(both, ty) && !d.legal.is_native_or_custom(div, ty));
    let mut joined = None;
    for user in d.users(x) {
        if user == node || d.is_deleted(user) || d.use_count(user) == 0 || *d.args(user) != [x, y] {
            continue;
        }
        let kind = d.op(user);
        if joined.is_none() && kind == partner(op) {
            joined = Some(d.at(node).multi(both, [ty, ty], [x, y]));
        } else if joined.is_none() && kind == both {
            joined = Some(user.into());
        }
        if let Some(joined) = joined
            && kind == partner(op)
        {
            c.replace(user, [joined.result(usize::from(!is_quotient(kind)))]);
        }
    }
    joined
}

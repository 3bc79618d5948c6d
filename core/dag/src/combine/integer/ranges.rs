//! Saturation, averages, distances, minima and maxima.

use super::common::*;
use super::shifts::trivial_shift;

rewrites! { pub(super) SATURATING_ADD(c, d, node, at, ty):
    with_undef() => { undef_spreads(c, node)?; at.all_ones(ty) };
    fold_constants;
    constant_last;
    on_vectors;
    zero_is_neutral;
    never_saturates(a, b) if d.never_overflows(Op::Add, is_signed(d.op(node)), a, b) => at.add(a, b);
}

rewrites! { pub(super) SATURATING_SUB(c, d, node, at, ty):
    undef_gives_zero;
    minus_itself(x, x) => at.zero(ty);
    fold_constants;
    on_vectors;
    zero_is_neutral;
    never_saturates(a, b) if d.never_overflows(Op::Sub, is_signed(d.op(node)), a, b) => at.sub(a, b);
}

rewrites! { pub(super) SATURATING_SHIFT(c, d, node, at, ty):
    trivial_shift;
    fold_constants;
    never_saturates(x, {amount (Amount k)}) if c.allows_custom(Op::Shl, ty)
        && if is_signed(d.op(node)) { k < d.sign_bits(x) } else { k <= d.known_bits(x).leading_zeros() }
        => at.shl(x, amount);
}

rewrites! { pub(super) AVERAGE(c, d, node, at, ty):
    fold_constants;
    constant_last;
    on_vectors;
    with_undef(((Undef Poison)) ~ x) => x;
    with_itself(x, x) if c.has_legal_types() => x;
    signed_half(x ~ 0) if d.op(node) == Op::Avgfloors => at.shift_by(Op::Sra, x, 1);
    unsigned_half(x ~ 0) if d.op(node) == Op::Avgflooru => at.shift_by(Op::Srl, x, 1);
    rounds_up_instead(a, b) if d.op(node) == Op::Avgflooru && !c.has_legal_operations() => {
        let (x, y) = [(a, b), (b, a)].into_iter().find(|&(_, y)| d.is_never_zero(y))?;
        at.binary(Op::Avgceilu, x, at.add(y, at.all_ones(ty)))
    };
}

rewrites! { pub(super) DISTANCE(c, d, node, at, ty):
    fold_constants;
    constant_last;
    on_vectors;
    undef_gives_zero;
    from_itself(x, x) => at.zero(ty);
    signed_from_zero(x ~ 0) if d.op(node) == Op::Abds && c.allows(Op::Abs, ty) => at.unary(Op::Abs, x);
    unsigned_from_zero(x ~ 0) if d.op(node) == Op::Abdu => x;
    without_signs(a, b)
        if d.op(node) == Op::Abds && c.has(Op::Abdu, ty) && d.is_sign_bit_zero(a) && d.is_sign_bit_zero(b)
        => at.binary(Op::Abdu, b, a);
    before_extending(a, b) => {
        let (op, extension) = (d.op(node), extension_for(d.op(node)));
        let ([x], [y]) = (d.as_op(a, Op::extending(extension))?, d.as_op(b, Op::extending(extension))?);
        let narrow = d.ty(if bits_of(d, x) > bits_of(d, y) { x } else { y });
        need!(c.allows(op, narrow));
        let [x, y] = [x, y].map(|it| d.at(it).resize(extension, narrow, it));
        at.resize(Extension::Zero, ty, at.binary(op, x, y))
    };
}

rewrites! { pub(super) MIN_MAX(c, d, node, at, ty):
    fold_constants;
    with_itself(x, x) => x;
    constant_last;
    on_vectors;
    reassociate;
    other_signedness(a, b) => {
        let (op, other) = (d.op(node), with_other_sign(d.op(node)));
        // The IR's simplifier makes a signed clamp into umin(smax(..)).
        let (is_missing, is_clamp) = (!d.legal.is_native(op, ty), op == Op::Umin && d.op(a) == Op::Smax);
        need!(is_missing && is_clamp || (is_missing || is_clamp) && d.legal.is_native(other, ty));
        need!([a, b].into_iter().all(|it| d.is_undef(it) || d.is_sign_bit_zero(it)));
        at.binary(other, a, b)
    };
    join_reductions;
    demanded_bits;
}

rewrites! { pub(super) ABS(c, d, node, at, ty):
    fold_constants;
    never_negative(x) if d.op(x) == Op::Abs || d.is_sign_bit_zero(x) => x;
    of_difference() => c.as_distance(at, ty, node)?;
    before_extending((SignExtendInreg x (Type narrow))) if is_cheap_in(c, Op::Abs, ty, narrow)
        => at.extend(Extension::Zero, ty, at.unary(Op::Abs, at.truncate(narrow, x)));
}

/// Whether it costs nothing to do `op` in a narrower type, and to extend the result with zeros.
pub(super) fn is_cheap_in(c: &Combiner, op: Op, wide: Ty, narrow: Ty) -> bool {
    let d = c.d;
    d.is_truncation_free(wide, narrow)
        && d.is_zero_extension_free(narrow, wide)
        && d.is_type_desirable(op, narrow)
        && c.has(op, narrow)
}

impl Combiner<'_> {
    /// abs(x - y) => abd(x, y), truncated to `result`
    pub(crate) fn as_distance(&self, at: At, result: Ty, node: Node) -> Option<Value> {
        let (d, ty) = (self.d, self.d.ty(node));
        take!(d, node, (Abs {difference (Sub x y)}));
        let source = |value| match d.op(value) {
            Op::SignExtendInreg => d.named_type(d.arg(value, 1)),
            Op::SignExtend | Op::ZeroExtend => Some(d.ty(d.arg(value, 0))),
            _ => None,
        };
        let distance = if let (Some(left), Some(right), true) = (source(x), source(y), d.op(x) == d.op(y)) {
            let op = if d.op(x) == Op::ZeroExtend { Op::Abdu } else { Op::Abds };
            let narrow = if left.bits() > right.bits() { left } else { right };
            let are_free = (left == narrow || d.has_one_use(x)) && (right == narrow || d.has_one_use(y));
            if are_free && (!self.has_legal_types() || self.has(op, narrow)) {
                at.extend(Extension::Zero, ty, at.binary(op, at.truncate(narrow, x), at.truncate(narrow, y)))
            } else {
                need!(self.allows(op, ty));
                at.binary(op, x, y)
            }
        } else if self.has(Op::Abds, ty)
            && (d.flags(difference).contains(NSW) || d.never_overflows(Op::Sub, true, x, y))
        {
            at.binary(Op::Abds, x, y)
        } else {
            need!(self.has(Op::Abdu, ty) && d.is_sign_bit_zero(x) && d.is_sign_bit_zero(y));
            at.binary(Op::Abdu, x, y)
        };
        Some(at.resize(Extension::Zero, result, distance))
    }
}

pub(super) fn opposite(op: Op) -> Op {
    match op {
        Op::Smin => Op::Smax,
        Op::Smax => Op::Smin,
        Op::Umin => Op::Umax,
        _ => Op::Umin,
    }
}

fn with_other_sign(op: Op) -> Op {
    match op {
        Op::Smin => Op::Umin,
        Op::Umin => Op::Smin,
        Op::Smax => Op::Umax,
        _ => Op::Smax,
    }
}

/// The minimum or maximum that gives `x` where `x cond y` holds.
pub(super) fn picked_by(cond: Cond) -> Option<Op> {
    match cond {
        Cond::Lt | Cond::Le => Some(Op::Smin),
        Cond::Gt | Cond::Ge => Some(Op::Smax),
        Cond::Ult | Cond::Ule => Some(Op::Umin),
        Cond::Ugt | Cond::Uge => Some(Op::Umax),
        _ => None,
    }
}

/// The two values that a select compares, the two that it picks from, and the condition.
pub(super) fn as_choice(d: &Dag, value: Value) -> Option<([Value; 4], Cond)> {
    if d.op(value) == Op::SelectCc {
        return Some((d.first_args(value), d.cond(d.arg(value, 4))?));
    }
    take!(d, value, ((Select Vselect) (Setcc a b (Cond cond)) yes no));
    Some(([a, b, yes, no], cond))
}

/// A minimum or maximum, or a select that is one.
pub(super) fn as_min_max(d: &Dag, value: Value) -> Option<(Op, [Value; 2])> {
    if let op @ (Op::Smin | Op::Smax | Op::Umin | Op::Umax) = d.op(value) {
        return Some((op, d.first_args(value)));
    }
    let ([a, b, yes, no], cond) = as_choice(d, value)?;
    need!([yes, no] == [a, b] || [yes, no] == [b, a]);
    Some((picked_by(if yes == a { cond } else { cond.inverse(true) })?, [a, b]))
}

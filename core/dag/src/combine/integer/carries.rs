//! Sums and differences that give a carry, or take one.

use super::common::*;

rewrites! { pub(super) CHECKED_ADD(c, d, node, at, ty):
    flag_unused(a, b) if !d.is_used(node.result(1)) => c.replace(node, [at.add(a, b), at.undef(d.ty(node.result(1)))]);
    constant_last;
    plus_zero(x, 0) => without_overflow(c, node, x);
    never_overflows(a, b) if d.never_overflows(Op::Add, is_signed(d.op(node)), a, b)
        => without_overflow(c, node, at.add(a, b));
    signed_negation((Not x), 1) if d.op(node) == Op::Saddo => at.multi(Op::Ssubo, d.types(node), [at.zero(ty), x]);
    unsigned_negation((Not x), 1) => with_flipped_flag(c, node, at.multi(Op::Usubo, d.types(node), [at.zero(ty), x]));
    with_carry() if d.op(node) == Op::Uaddo && !ty.is_vector() => takes_carry(c, node)?;
}

both_ways! { takes_carry(c, d, node, at, ty):
    from_sum(x, (UaddoCarry y 0 carry)) if d.never_overflows(Op::Add, false, y, at.int(d.ty(y), 1))
        => at.multi(Op::UaddoCarry, d.types(node), [x, y, carry]);
    itself(x, y) if d.legal.is_native_or_custom(Op::UaddoCarry, ty) => {
        let carry = as_carry(d, y)?;
        at.multi(Op::UaddoCarry, d.types(node), [x, at.zero(ty), carry])
    };
}

rewrites! { pub(super) CHECKED_SUB(c, d, node, at, ty):
    flag_unused(a, b) if !d.is_used(node.result(1)) => c.replace(node, [at.sub(a, b), at.undef(d.ty(node.result(1)))]);
    minus_itself(x, x) => without_overflow(c, node, at.zero(ty));
    minus_constant(x, {constant (Int k)}) if d.op(node) == Op::Ssubo && !d.is_opaque(constant) && !k.is_min_signed()
        => at.multi(Op::Saddo, d.types(node), [x, at.constant(ty, &-k)]);
    minus_zero(x, 0) => without_overflow(c, node, x);
    never_overflows(a, b) if d.never_overflows(Op::Sub, is_signed(d.op(node)), a, b)
        => without_overflow(c, node, at.sub(a, b));
    complement({ones ONES}, x) if d.op(node) == Op::Usubo => without_overflow(c, node, at.xor(x, ones));
}

rewrites! { pub(super) ADD_WITH_CARRY(c, d, node, at, ty):
    constant_first({a (Int k)}, b, carry) if d.int(b).is_none()
        => at.multi(Op::UaddoCarry, d.types(node), [b, a, carry]);
    no_carry(a, b, carry) if d.is_zero(carry) && c.allows_custom(Op::Uaddo, ty)
        => at.multi(Op::Uaddo, d.types(node), [a, b]);
    only_carry(a, b, carry) if d.is_zero(a) && d.is_zero(b) => {
        let wide = c.queued(at.resize(Extension::Zero, ty, carry));
        without_overflow(c, node, at.and(wide, at.int(ty, 1)))
    };
    either_addend;
    mirror_image(a, b, carry) => {
        let twin = d.existing(Op::UaddoCarry, &d.types(node), &[b, a, carry])?;
        d.set_flags(twin, d.flags(twin) & d.flags(node));
        twin.into()
    };
}

both_ways! { either_addend(c, d, node, at, ty):
    subtracts((Not x), y) => {
        let borrow = flipped(d, d.arg(node, 2))?;
        with_flipped_flag(c, node, at.multi(Op::UsuboCarry, d.types(node), [y, x, borrow]))
    };
    absorbs_sum({sum ((Add Uaddo) x y)}, zero)
        if d.is_zero(zero) && sum.index == 0 && sum.result(1) != d.arg(node, 2) && !d.is_used(node.result(1))
        => at.multi(Op::UaddoCarry, d.types(node), [x, y, d.arg(node, 2)]);
    two_carries(x, y) => {
        let (first, second) = (as_carry(d, y)?, d.arg(node, 2));
        one_carry_for_two(c, node, x, first, second).or_else(|| one_carry_for_two(c, node, x, second, first))?
    };
}

rewrites! { pub(super) SUB_WITH_BORROW(c, d, node, at, ty):
    no_borrow(a, b, borrow) if d.is_zero(borrow) && c.allows_custom(Op::Usubo, ty)
        => at.multi(Op::Usubo, d.types(node), [a, b]);
}

rewrites! { pub(super) GLUED_ADD(c, d, node, at, ty):
    carry_unused(a, b) if !d.is_used(node.result(1)) => without_overflow(c, node, at.add(a, b));
    constant_first({a (Int k)}, b) if d.int(b).is_none() => at.multi(Op::Addc, d.types(node), [b, a]);
    plus_zero(x, 0) => without_overflow(c, node, x);
    never_carries(a, b) if d.never_overflows(Op::Add, false, a, b) => without_overflow(c, node, at.add(a, b));
}

rewrites! { pub(super) GLUED_SUB(c, d, node, at, ty):
    borrow_unused(a, b) if !d.is_used(node.result(1)) => without_overflow(c, node, at.sub(a, b));
    minus_itself(x, x) => without_overflow(c, node, at.zero(ty));
    minus_zero(x, 0) => without_overflow(c, node, x);
    complement({ones ONES}, x) => without_overflow(c, node, at.xor(x, ones));
}

rewrites! { pub(super) GLUED_CARRY(c, d, node, at, ty):
    constant_first({a (Int k)}, b, carry) if d.op(node) == Op::Adde && d.int(b).is_none()
        => at.multi(Op::Adde, d.types(node), [b, a, carry]);
    no_carry(a, b, (CarryFalse))
        => at.multi(if d.op(node) == Op::Adde { Op::Addc } else { Op::Subc }, d.types(node), [a, b]);
}

/// Replaces a node by its result and a flag that is not set.
pub(super) fn without_overflow(c: &Combiner, node: Node, result: Value) -> Value {
    let (at, ty) = (c.d.at(node), c.d.ty(node.result(1)));
    c.replace(node, [result, if ty == Ty::GLUE { at.node(Op::CarryFalse, ty, []) } else { at.zero(ty) }])
}

fn with_flipped_flag(c: &Combiner, node: Node, new: Value) -> Value {
    let (at, flag) = (c.d.at(node), new.result(1));
    c.replace(node, [new, at.xor(flag, at.int(c.d.ty(flag), 1))])
}

/// The opposite of a flag, if that will fold.
fn flipped(d: &Dag, flag: Value) -> Option<Value> {
    if fits!(d, flag, (Xor _ 1)) {
        return Some(d.arg(flag, 0));
    }
    let at = d.at(flag);
    (d.int(flag).is_some() || fits!(d, flag, (Xor _ (Splat k)))).then(|| at.xor(flag, at.int(d.ty(flag), 1)))
}

/// The carry or borrow that a value is, through the conversions that legalising puts around one.
pub(super) fn as_carry(d: &Dag, value: Value) -> Option<Value> {
    find_carry(d, value, |_| false)
}

/// `will_do` accepts another value on the way.
fn find_carry(d: &Dag, mut value: Value, will_do: impl Fn(Value) -> bool) -> Option<Value> {
    while !will_do(value) {
        match d.op(value) {
            Op::Truncate | Op::ZeroExtend => value = d.arg(value, 0),
            Op::And if d.is_one(d.arg(value, 1)) => value = d.arg(value, 0),
            op @ (Op::Uaddo | Op::Usubo | Op::UaddoCarry | Op::UsuboCarry) => {
                return (value.index == 1 && d.legal.is_native_or_custom(op, d.ty(value.node))).then_some(value);
            }
            _ => return None,
        }
    }
    Some(value)
}

/// `node` adds to `x` the carries of `a + b` and of adding one bit, before or after. Only one of them can be set.
fn one_carry_for_two(c: &Combiner, node: Node, x: Value, of_bit: Value, of_sum: Value) -> Option<Value> {
    let (d, at) = (c.d, c.d.at(node));
    let [a, b] = d.as_op(of_sum, Op::Uaddo)?;
    need!(of_bit.index == 1 && of_sum.index == 1);
    let bit = match d.op(of_bit) {
        Op::UaddoCarry if d.is_zero(d.arg(of_bit, 1)) => d.arg(of_bit, 2),
        Op::Uaddo if d.is_one(d.arg(of_bit, 1)) => at.int(d.ty(of_bit), 1),
        _ => return None,
    };
    let (before, after) = (d.arg(of_bit, 0), of_bit.result(0));
    let [a, b] = match () {
        () if before == of_sum.result(0) => [a, b],
        () if a == after => [before, b],
        () if b == after => [a, before],
        () => return None,
    };
    let whole = c.queued(at.multi(Op::UaddoCarry, d.types(of_bit), [a, b, bit]));
    Some(at.multi(Op::UaddoCarry, d.types(node), [x, at.zero(d.ty(x)), whole.result(1)]))
}

/// Logic on the carries of `a + b` and of adding a bit to that => the carry of one sum of all three
pub(super) fn joined_carries(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let (left, right) = (as_carry(d, d.arg(node, 0))?, as_carry(d, d.arg(node, 1))?);
    need!(d.op(left) == d.op(right) && d.ty(left) == ty && d.ty(right) == ty);
    let is_reversed = d.args(left).iter().any(|arg| arg.node == right.node);
    let [first, second] = if is_reversed { [right, left] } else { [left, right] }.map(|it| it.result(0));
    let (op, bit) = match (d.op(second), d.first_args(second)) {
        (Op::Uaddo, [x, bit] | [bit, x]) if x == first => (Op::UaddoCarry, bit),
        (Op::Usubo, [x, bit]) if x == first => (Op::UsuboCarry, bit),
        _ => return None,
    };
    need!(d.legal.is_native_or_custom(op, d.ty(first)));
    let bit = find_carry(d, bit, |it| d.ty(it) == Ty::I1 || d.op(it) == Op::And && d.is_one(d.arg(it, 1)))?;
    let [a, b] = d.first_args(first);
    let whole = at.multi(op, d.types(second), [a, b, at.resize(Extension::Zero, ty, bit)]);
    d.replace_value(second, whole);
    Some(if d.op(node) == Op::And { at.zero(ty) } else { whole.result(1) })
}

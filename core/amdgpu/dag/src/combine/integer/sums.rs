//! Sums and differences: with a product, with a condition as their carry, and with uniform terms together.

use super::dots::{dot_product, may_start_dot};
use super::*;
use crate::dwords;

rewrites! { pub(super) ADD(c, d, node, at, ty):
    multiply_add({product (Mul _ _)} ~ other) => multiply_and_add(d, node, product, other)?;
    uniform_terms_first;
    high_dword_only;
    dot_product;
    late_carry(a, b) if ty == Ty::I32 && c.is_final() && !may_start_dot(d, node) => {
        let (x, y) = if d.op(a).extension().is_some() || d.op(a) == Op::UaddoCarry { (b, a) } else { (a, b) };
        match d.as_op(y, Op::UaddoCarry) {
            Some([z, zero, carry]) if d.is_zero(zero) => at.multi(Op::UaddoCarry, d.types(y), [x, z, carry]),
            _ => with_condition(at, x, y, true)?,
        }
    };
}

rewrites! { pub(super) SUB(c, d, node, at, ty):
    high_dword_only;
    minus_condition(x, y) if ty == Ty::I32 => with_condition(at, x, y, false)?;
    into_borrow({first (UsuboCarry x 0 borrow)}, y) if ty == Ty::I32
        => at.multi(Op::UsuboCarry, d.types(first), [x, y, borrow]);
}

rewrites! { pub(super) WITH_CARRY(c, d, node, at, ty):
    absorbs({inner ((Add Sub) x y)}, 0, carry)
        if ty == Ty::I32 && (d.op(inner) == Op::Add) == (d.op(node) == Op::UaddoCarry)
        => at.multi(d.op(node), d.types(node), [x, y, carry]);
}

rewrites! { pub(super) POINTER_SUM(c, d, node, at, ty):
    plus_shifted_negation(base, {shift (Shl (Sub 0 x) amount)}) => {
        let never_wraps = d.flags(shift).contains(Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP);
        let flags = if never_wraps { Flags::NO_SIGNED_WRAP } else { Flags::empty() };
        at.sub(base, c.queued(at.flagged(flags).shl(x, amount)))
    };
    multiply_add(a, {b (Mul _ _)})
        => if d.op(a) == Op::Mul { multiply_and_add(d, node, a, b)? } else { multiply_and_add(d, node, b, a)? };
    high_dword_only;
    uniform_offset_first(base, {sum [Add x y]})
        if !d.is_divergent(base) && !d.is_int_constant(x) && !d.is_int_constant(y)
    => {
        let [uniform, divergent] = by_divergence(d, x, y)?;
        let at = at.flagged(d.flags(node) & d.flags(sum) & Flags::NO_UNSIGNED_WRAP);
        at.pointer_sum(c.queued(at.pointer_sum(base, uniform)), divergent)
    };
}

/// The uniform one and then the divergent one, if there is one of each.
fn by_divergence(d: &Dag, a: Value, b: Value) -> Option<[Value; 2]> {
    (d.is_divergent(a) != d.is_divergent(b)).then(|| if d.is_divergent(a) { [b, a] } else { [a, b] })
}

/// s op (t op v) => (s op t) op v, so that the scalar unit does one of the two
pub(super) fn uniform_terms_first(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, [a, b]) = (c.d, c.d.at(node), c.d.op(node), c.d.first_args(node));
    need!(matches!(d.ty(node), Ty::I32 | Ty::I64) && d.as_base_and_offset(node.into()).is_none());
    let [s, inner] = by_divergence(d, a, b)?;
    take!(d, inner, [({op}) x y]);
    let [t, v] = by_divergence(d, x, y)?;
    Some(at.binary(op, at.binary(op, s, t), v))
}

/// Adds or subtracts an extended condition as a carry.
fn with_condition(at: At, x: Value, extended: Value, adds: bool) -> Option<Value> {
    let d = at.d;
    let is_negative = d.op(extended).extension()? == Extension::Sign;
    let condition = d.arg(extended, 0);
    need!(is_lane_mask(d, condition));
    let op = if adds == is_negative { Op::UsuboCarry } else { Op::UaddoCarry };
    Some(at.multi(op, [Ty::I32, Ty::I1], [x, at.zero(Ty::I32), condition]))
}

/// A constant whose low dword is zero gives no carry.
fn high_dword_only(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at) = (c.d, c.d.at(node));
    take!(d, node, (() x (Int k)));
    need!(d.ty(node) == Ty::I64 && k.trailing_zeros() >= 32);
    let op = if d.op(node) == Op::Sub { Op::Sub } else { Op::Add };
    let high = at.like(node).binary(op, dwords::high(d, x), at.constant(Ty::I32, &k.extract(32, 32)));
    Some(at.node(Op::BuildPair, Ty::I64, [at.truncate(Ty::I32, x), high]))
}

/// A wide product plus `addend` => a multiply-add of the low dwords, and what the high ones contribute
fn multiply_and_add(d: &Dag, node: Node, product: Value, addend: Value) -> Option<Value> {
    let (at, ty, factors) = (d.at(node), d.ty(node), d.first_args::<2>(product));
    need!(
        is_from(d, Generation::Gfx7)
            && !ty.is_vector()
            && (33..=64).contains(&ty.bits())
            && !suits_scalar_multiply(d, node)
    );
    // Each sum repeats the multiplication.
    let users = d.users(product);
    let is_worthwhile = users.len() < 3 && users.iter().all(|&user| matches!(d.op(user), Op::Add | Op::Ptradd));
    need!(is_worthwhile || has(d, Feature::FullRate64Ops));
    if let Some(reduced) = reduction_step(at, product, addend) {
        return Some(reduced);
    }
    let is_short = factors.map(|it| d.known_bits(it).max_active_bits() <= 32);
    let is_signed = is_short != [true; 2] && factors.iter().all(|&it| d.significant_bits(it) <= 32);
    let [a, b, addend] = [factors[0], factors[1], addend].map(|it| at.extend(Extension::Any, Ty::I64, it));
    let one = at.int(Ty::I32, 1);
    let [low_a, low_b] = [a, b].map(|it| at.truncate(Ty::I32, it));
    let op = if is_signed { node::MAD_I64_I32 } else { node::MAD_U64_U32 };
    let mut sum = at.multi(op, [Ty::I64, Ty::I1], [low_a, low_b, addend]);
    if !is_signed && is_short != [true; 2] {
        let [low, mut high] = at.halves(sum, Ty::I32);
        let high_of = |factor| at.node(Op::ExtractElement, Ty::I32, [factor, one]);
        if !is_short[0] {
            high = at.add(at.mul(high_of(a), low_b), high);
        }
        if !is_short[1] {
            high = at.add(at.mul(low_a, high_of(b)), high);
        }
        sum = dwords::join(at, low, high);
    }
    Some(at.truncate(ty, sum))
}

/// (x >> 32) * -k + x, as in modular arithmetic. The constant's high dword cancels that of `x`.
fn reduction_step(at: At, product: Value, x: Value) -> Option<Value> {
    let d = at.d;
    take!(d, product, (~Mul {high (Srl (= x) 32)} (Int k)));
    need!(d.ty(x) == Ty::I64 && k.leading_ones() >= 32);
    let factor = at.constant(Ty::I32, &k.trunc(32));
    let args = [at.truncate(Ty::I32, high), factor, at.zero_extend_in_place(x, Ty::I32)];
    Some(at.multi(node::MAD_U64_U32, [Ty::I64, Ty::I1], args))
}
